//! Declarations that are one statement, and the statements that start a procedure.

use super::cursor::{Cursor, Parsed};
use crate::syntax::{
    Attribute, CommonBlock, DataSet, DeclarationKind, Entity, GenericName, ImplicitRule, Name, Prefix, Procedure,
    Shape, StatementFunction, Use, UseName,
};

const PREFIXES: &[(&str, Prefix)] = &[
    ("elemental", Prefix::Elemental),
    ("impure", Prefix::Impure),
    ("module", Prefix::Module),
    ("non_recursive", Prefix::NonRecursive),
    ("pure", Prefix::Pure),
    ("recursive", Prefix::Recursive),
];

impl Cursor<'_> {
    pub fn declaration(&mut self) -> Parsed<DeclarationKind> {
        Ok(if self.eat("use") {
            DeclarationKind::Use(self.use_statement()?)
        } else if self.eat("import") {
            let _ = self.eat("::") || self.eat(", only :");
            DeclarationKind::Import(self.optional_list(Self::name)?)
        } else if self.eat("implicit none") {
            self.skip_brackets();
            DeclarationKind::ImplicitNone
        } else if self.eat("implicit") {
            DeclarationKind::Implicit(self.list(Self::implicit_rule)?)
        } else if self.eat("common") {
            DeclarationKind::Common(self.sequence(Self::common_block)?)
        } else if self.eat("data") {
            DeclarationKind::Data(self.sequence(Self::data_set)?)
        } else if self.eat("namelist") {
            DeclarationKind::Namelist(self.sequence(|group| Ok((group.slashed_name()?, group.group(Self::name)?)))?)
        } else if self.eat("equivalence") {
            DeclarationKind::Equivalence(self.list(|set| set.parenthesised_list(Self::operand))?)
        } else if self.eat("entry") {
            let name = self.name()?;
            DeclarationKind::Entry(name, Box::new(self.procedure_suffix(Procedure::default())?))
        } else if let Some(attribute) = self.statement_attribute()? {
            self.attribute_statement(attribute)?
        } else {
            DeclarationKind::Entities(self.entities()?)
        })
    }

    fn optional_list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        Ok(self.unless_at_end(|cursor| cursor.list(item))?.unwrap_or_default())
    }

    /// To the end of the statement, with optional commas between.
    fn sequence<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while !self.is_at_end() {
            self.eat(",");
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// A list that the next `/name/` ends.
    fn group<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") && !self.sees("/") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn slashed_name(&mut self) -> Parsed<Name> {
        self.expect("/")?;
        let name = self.name()?;
        self.expect("/")?;
        Ok(name)
    }

    fn common_block(&mut self) -> Parsed<CommonBlock> {
        let name = (!self.eat("/ /") && self.sees("/")).then(|| self.slashed_name()).transpose()?;
        Ok(CommonBlock { name, members: self.group(Self::bare_entity)? })
    }

    fn data_set(&mut self) -> Parsed<DataSet> {
        let objects = self.list(Self::operand)?;
        self.expect("/")?;
        Ok(DataSet { objects, values: self.data_values()? })
    }

    fn statement_attribute(&mut self) -> Parsed<Option<Attribute>> {
        Ok(if self.eat("dimension") {
            Some(Attribute::Dimension(Shape::Dimensions(Vec::new())))
        } else if self.eat("codimension") {
            Some(Attribute::Codimension(Shape::Dimensions(Vec::new())))
        } else {
            self.after("bind", Self::bind)?.map(Attribute::Bind).or_else(|| self.plain_attribute())
        })
    }

    fn attribute_statement(&mut self, attribute: Attribute) -> Parsed<DeclarationKind> {
        self.eat("::");
        Ok(match attribute {
            Attribute::Access(access) => DeclarationKind::Access(access, self.optional_list(Self::generic_name)?),
            Attribute::Pointer if self.sees("(") => DeclarationKind::CrayPointers(self.list(Self::cray_pointer)?),
            Attribute::Parameter if self.sees("(") => {
                DeclarationKind::Attribute(attribute, self.parenthesised_list(Self::entity)?)
            }
            _ => DeclarationKind::Attribute(attribute, self.optional_list(Self::entity_or_common_block)?),
        })
    }

    fn entity_or_common_block(&mut self) -> Parsed<Entity> {
        if !self.sees("/") {
            return self.entity();
        }
        Ok(Entity { name: self.common_block_name()?, shape: None, coshape: None, length: None, initial: None })
    }

    /// With its slashes.
    pub fn common_block_name(&mut self) -> Parsed<Name> {
        self.slashed_name().map(|Name { text, span }| Name { text: format!("/{text}/"), span })
    }

    fn cray_pointer(&mut self) -> Parsed<(Name, Entity)> {
        self.parenthesised(|inside| {
            let address = inside.name()?;
            inside.expect(",")?;
            Ok((address, inside.bare_entity()?))
        })
    }

    fn use_statement(&mut self) -> Parsed<Use> {
        let is_intrinsic = self.eat_one_of(&[(", intrinsic", true), (", non_intrinsic", false)]);
        self.eat("::");
        let module = self.name()?;
        let is_only = self.eat(", only :");
        self.eat(",");
        let names = self.optional_list(|cursor| {
            let local = cursor.generic_name()?;
            let remote = cursor.after("=>", Self::generic_name)?.unwrap_or_else(|| local.clone());
            Ok(UseName { local, remote })
        })?;
        Ok(Use { module, is_intrinsic, is_only, names })
    }

    pub fn generic_name(&mut self) -> Parsed<GenericName> {
        let start = self.mark();
        let name = self.name()?;
        if !self.sees("(") {
            return Ok(name);
        }
        let text = self.parenthesised(|inside| match name.text.as_str() {
            "operator" => Ok(inside.binary_operator()?.generic_name()),
            "assignment" => inside.expect("=").map(|()| "assignment(=)".to_owned()),
            other => Ok(format!("{other}({})", inside.name()?.text)),
        })?;
        Ok(Name { text, span: self.span_from(start) })
    }

    fn implicit_rule(&mut self) -> Parsed<ImplicitRule> {
        let mut ahead = self.clone();
        while ahead.word().is_some() {}
        let has_parameters = ahead.skip_brackets() && ahead.sees("(");
        let ty = if has_parameters { self.type_spec()? } else { self.spanned_type(|ty| ty.intrinsic_type(false))? };
        let letters = self.parenthesised_list(|range| {
            let first = range.letter()?;
            Ok((first, range.after("-", Self::letter)?.unwrap_or(first)))
        })?;
        Ok(ImplicitRule { ty, letters })
    }

    fn letter(&mut self) -> Parsed<u8> {
        match self.word() {
            Some(&[letter]) => Ok(letter),
            _ => self.fail("expected a letter"),
        }
    }

    pub fn statement_function(&mut self) -> Parsed<StatementFunction> {
        let (name, dummies) = (self.name()?, self.parenthesised_list(Self::name)?);
        self.expect("=")?;
        Ok(StatementFunction { name, dummies, value: self.expr()? })
    }

    /// A `subroutine` or `function` statement.
    pub fn procedure_heading(&mut self) -> Parsed<(Name, Procedure)> {
        let mut procedure = Procedure::default();
        procedure.is_function = loop {
            if let Some(is_function) = self.eat_one_of(&[("subroutine", false), ("function", true)]) {
                break is_function;
            }
            match self.eat_one_of(PREFIXES) {
                Some(prefix) => procedure.prefixes.push(prefix),
                None => procedure.result_type = Some(self.type_spec()?),
            }
        };
        if self.runs_on() {
            return self.fail("expected a procedure");
        }
        let name = self.name()?;
        if procedure.is_function && !self.sees("(") {
            return self.fail("expected the function's arguments");
        }
        Ok((name, self.procedure_suffix(procedure)?))
    }

    /// What follows the name.
    fn procedure_suffix(&mut self, mut procedure: Procedure) -> Parsed<Procedure> {
        if self.sees("(") {
            procedure.dummies = self.parenthesised_list(|dummy| {
                let start = dummy.mark();
                if dummy.eat("*") {
                    Ok(Name { text: "*".to_owned(), span: dummy.span_from(start) })
                } else {
                    dummy.name()
                }
            })?;
        }
        while !self.is_at_end() {
            if self.eat("result") {
                procedure.result = Some(self.parenthesised(Self::name)?);
            } else {
                self.expect("bind")?;
                procedure.bind = Some(self.bind()?);
            }
        }
        Ok(procedure)
    }
}
