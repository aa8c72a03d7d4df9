//! The declarations at the start of a unit or a `block`, and those that take several statements.

use super::cursor::{Cursor, Parsed};
use super::keyword::{Keyword, Nest};
use super::{Head, Item, Open, Parser, directive};
use crate::syntax::{
    Attribute, Binding, Block, Declaration, DeclarationKind, DerivedType, Entity, Interface, Position, TypeKind,
    Unparsed,
};

impl<'s> Parser<'s, '_> {
    /// The declarations, where they end, and the statements. `has_host` says whether outer names are visible.
    pub(super) fn scope(&mut self, has_host: bool) -> (Vec<Declaration>, Position, Block) {
        let mut declarations = Vec::new();
        while let Some(declaration) = self.next_declaration(&declarations, has_host) {
            declarations.extend(declaration);
        }
        let start = match self.items.front() {
            Some(Item::Statement(head)) => head.extent.start,
            Some(Item::Directive(directive)) => directive.extent.start,
            None => self.last_end,
        };
        let outer = std::mem::take(&mut self.hoisted);
        let body = self.block();
        declarations.extend(std::mem::replace(&mut self.hoisted, outer));
        (declarations, start, body)
    }

    /// The inner `None` is for a `format` statement.
    fn next_declaration(&mut self, earlier: &[Declaration], has_host: bool) -> Option<Option<Declaration>> {
        if let Some(directive) = self.next_directive_if(directive::is_declarative) {
            return Some(Some(directive::declaration(directive)));
        }
        let head = self.peek()?;
        let is_declaration = match head.keyword {
            Keyword::Assignment => self.is_statement_function(head, earlier, has_host),
            Keyword::Format | Keyword::Unknown => true,
            keyword => declares(keyword),
        };
        let head = self.next_statement_if(|_| is_declaration)?;
        Some((head.keyword != Keyword::Format).then(|| self.declaration(&head)))
    }

    fn is_statement_function(&self, head: &Head, earlier: &[Declaration], has_host: bool) -> bool {
        let Ok(function) = head.cursor.clone().whole(Cursor::statement_function) else { return false };
        let may_be_imported = || {
            let imports =
                |each: &Declaration| matches!(each.kind, DeclarationKind::Use(_) | DeclarationKind::Unparsed(_));
            has_host || earlier.iter().any(imports)
        };
        let is_array = earlier.iter().flat_map(entities).filter(|(entity, _)| entity.name.text == function.name.text);
        match is_array.map(|(_, is_array)| is_array).max() {
            Some(is_array) => !is_array,
            None => !may_be_imported() || self.declaration_follows(),
        }
    }

    /// Past statements that may be statement functions. `data` and `entry` may stand anywhere, and so prove nothing.
    fn declaration_follows(&self) -> bool {
        let heads =
            self.items.iter().map_while(|item| if let Item::Statement(head) = item { Some(head) } else { None });
        let mut others = heads.filter(|head| head.cursor.clone().statement_function().is_err());
        others
            .next()
            .is_some_and(|head| declares(head.keyword) && !head.cursor.sees("data") && !head.cursor.sees("entry"))
    }

    pub(super) fn declaration(&mut self, head: &Head<'s>) -> Declaration {
        let parsed = match head.keyword {
            Keyword::Start(Nest::Type) => self.derived_type(head),
            Keyword::Start(Nest::Interface) => self.interface(head),
            Keyword::Start(Nest::Enum) => self.enumeration(),
            Keyword::Start(_) => Err(self.structure(head)),
            Keyword::Assignment => {
                head.parse(Cursor::statement_function).map(Box::new).map(DeclarationKind::StatementFunction)
            }
            _ if head.cursor.sees("include") => {
                Err(Unparsed { words: Vec::new(), ..head.unparsed("the included file was not found") })
            }
            _ => head.parse(Cursor::declaration),
        };
        Declaration { kind: parsed.unwrap_or_else(DeclarationKind::Unparsed), span: head.span() }
    }

    /// The next statement inside a type or the like, or `None` at its end.
    fn next_inside(&mut self, nest: Nest) -> Option<Head<'s>> {
        while let Some(directive) = self.next_directive_if(|_| true) {
            self.misplaced(&directive);
        }
        self.next_statement_if(|head| head.keyword != Keyword::End(Nest::Unit))
            .filter(|head| head.keyword != Keyword::End(nest))
    }

    fn derived_type(&mut self, head: &Head<'s>) -> Result<DeclarationKind, Unparsed> {
        let mut parsed = head.parse(Cursor::type_heading);
        // DEC's `type *, x` is an output statement.
        if head.cursor.clone().eat("type *") {
            return parsed.map(DeclarationKind::DerivedType);
        }
        let mut is_past_contains = false;
        while let Some(member) = self.next_inside(Nest::Type) {
            if member.keyword == Keyword::Contains {
                is_past_contains = true;
            } else if let Ok(ty) = &mut parsed {
                let part = if is_past_contains { Cursor::bindings } else { Cursor::components };
                let unparsed = member.parse(|cursor| part(cursor, ty)).err();
                ty.unparsed.extend(unparsed);
            }
        }
        parsed.map(DeclarationKind::DerivedType)
    }

    fn enumeration(&mut self) -> Result<DeclarationKind, Unparsed> {
        let heads: Vec<_> = std::iter::from_fn(|| self.next_inside(Nest::Enum)).collect();
        let lists = heads.iter().map(|head| {
            head.parse(|cursor| {
                cursor.expect("enumerator")?;
                cursor.eat("::");
                cursor.list(Cursor::entity)
            })
        });
        match lists.collect::<Result<Vec<_>, _>>() {
            Ok(lists) => Ok(DeclarationKind::Enum(lists.concat())),
            Err(unparsed) => {
                Err(Unparsed { words: heads.iter().flat_map(|head| head.cursor.words()).collect(), ..unparsed })
            }
        }
    }

    /// Passes over DEC's `structure`, whose fields must not be taken for variables.
    fn structure(&mut self, head: &Head<'s>) -> Unparsed {
        let mut depth = 1;
        while depth > 0 {
            match self.next_inside(Nest::Structure) {
                Some(field) => depth += usize::from(field.keyword == Keyword::Start(Nest::Structure)),
                None => depth -= 1,
            }
        }
        head.unparsed("DEC structures are not supported")
    }

    fn interface(&mut self, head: &Head<'s>) -> Result<DeclarationKind, Unparsed> {
        let heading = head.parse(|cursor| {
            let is_abstract = cursor.eat("abstract");
            cursor.expect("interface")?;
            Ok((is_abstract, cursor.unless_at_end(Cursor::generic_name)?))
        });
        let (bodies, procedures, unparsed) = Default::default();
        let mut interface = Box::new(Interface { generic: None, is_abstract: false, bodies, procedures, unparsed });
        self.within(Open::Nest(Nest::Interface), |parser| while parser.interface_member(&mut interface) {});
        (interface.is_abstract, interface.generic) = heading?;
        Ok(DeclarationKind::Interface(interface))
    }

    /// Returns whether there was one.
    fn interface_member(&mut self, interface: &mut Interface) -> bool {
        let mut directives = Vec::new();
        self.declarative_directives(&mut directives);
        let Some(head) = self.next_statement_if(|head| head.keyword != Keyword::End(Nest::Unit)) else { return false };
        let is_end = head.keyword == Keyword::End(Nest::Interface);
        let mut listed = head.cursor.clone();
        if head.cursor.clone().whole(Cursor::procedure_heading).is_err()
            && (listed.eat("module procedure") || listed.eat("procedure"))
        {
            listed.eat("::");
            match listed.whole(|cursor| cursor.list(Cursor::name)) {
                Ok(names) => interface.procedures.extend(names),
                Err(failure) => interface.unparsed.push(listed.unparsed(failure)),
            }
        } else if !is_end {
            match self.procedure(&head) {
                Ok(body) => interface.bodies.push(body),
                Err(unparsed) => interface.unparsed.push(unparsed),
            }
        }
        self.attach(directives, interface.bodies.last_mut());
        !is_end
    }
}

fn declares(keyword: Keyword) -> bool {
    matches!(
        keyword,
        Keyword::Declaration | Keyword::Start(Nest::Enum | Nest::Interface | Nest::Structure | Nest::Type)
    )
}

/// What it says the type or the shape of, and whether it makes that an array.
fn entities(declaration: &Declaration) -> Vec<(&Entity, bool)> {
    let (listed, has_dimension): (Vec<&Entity>, _) = match &declaration.kind {
        DeclarationKind::Entities(list) => {
            (list.entities.iter().collect(), list.attributes.iter().any(|each| matches!(each, Attribute::Dimension(_))))
        }
        DeclarationKind::Attribute(_, list) => (list.iter().filter(|entity| entity.shape.is_some()).collect(), false),
        DeclarationKind::Common(blocks) => (blocks.iter().flat_map(|block| &block.members).collect(), false),
        DeclarationKind::CrayPointers(pairs) => (pairs.iter().map(|(_, pointee)| pointee).collect(), false),
        _ => (Vec::new(), false),
    };
    listed.into_iter().map(|entity| (entity, has_dimension || entity.shape.is_some())).collect()
}

impl Cursor<'_> {
    fn type_heading(&mut self) -> Parsed<Box<DerivedType>> {
        self.expect("type")?;
        Ok(Box::new(DerivedType {
            attributes: self.attributes()?,
            name: self.name()?,
            parameters: self.unless_at_end(|cursor| cursor.parenthesised_list(Self::name))?.unwrap_or_default(),
            is_sequence: false,
            has_private_components: false,
            components: Vec::new(),
            bindings: Vec::new(),
            unparsed: Vec::new(),
        }))
    }

    fn components(&mut self, ty: &mut DerivedType) -> Parsed<()> {
        if self.eat("sequence") {
            ty.is_sequence = true;
        } else if self.eat("private") {
            ty.has_private_components = true;
        } else {
            ty.components.push(self.entities()?);
        }
        Ok(())
    }

    fn bindings(&mut self, ty: &mut DerivedType) -> Parsed<()> {
        if self.eat("generic") {
            self.attributes()?;
            let name = self.generic_name()?;
            self.expect("=>")?;
            ty.bindings.push(Binding::Generic { name, specifics: self.list(Self::name)? });
        } else if self.eat("final") {
            self.eat("::");
            ty.bindings.extend(self.list(Self::name)?.into_iter().map(Binding::Final));
        } else if !self.eat("private") {
            let interface = match self.attempt(Self::type_spec).map(|spec| spec.kind) {
                Some(TypeKind::Procedure(interface)) => interface,
                _ => self.expect("procedure").map(|()| None)?,
            };
            let attributes = self.attributes()?;
            ty.bindings.extend(self.list(|cursor| {
                let (name, procedure) = (cursor.name()?, cursor.after("=>", Self::name)?);
                Ok(Binding::Specific { name, procedure, interface: interface.clone(), attributes: attributes.clone() })
            })?);
        }
        Ok(())
    }
}
