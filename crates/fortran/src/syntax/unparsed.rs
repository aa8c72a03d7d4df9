//! Finds what the parser did not understand.

use super::{Declaration, DeclarationKind, SourceFile, Statement, StatementKind, Unit, Unparsed};

impl SourceFile {
    pub fn unparsed(&self) -> Vec<&Unparsed> {
        let mut found = Vec::new();
        self.units.iter().for_each(|unit| in_unit(unit, &mut found));
        found
    }
}

fn in_unit<'t>(unit: &'t Unit, found: &mut Vec<&'t Unparsed>) {
    in_declarations(&unit.declarations, found);
    in_block(&unit.body, found);
    unit.contains.iter().for_each(|unit| in_unit(unit, found));
}

fn in_declarations<'t>(declarations: &'t [Declaration], found: &mut Vec<&'t Unparsed>) {
    for declaration in declarations {
        match &declaration.kind {
            DeclarationKind::Unparsed(unparsed) => found.push(unparsed),
            DeclarationKind::DerivedType(ty) => found.extend(&ty.unparsed),
            DeclarationKind::Interface(interface) => {
                found.extend(&interface.unparsed);
                interface.bodies.iter().for_each(|unit| in_unit(unit, found));
            }
            _ => {}
        }
    }
}

fn in_block<'t>(block: &'t [Statement], found: &mut Vec<&'t Unparsed>) {
    for statement in block {
        match &statement.kind {
            StatementKind::Unparsed(unparsed) => found.push(unparsed),
            StatementKind::Block(declarations, _) => in_declarations(declarations, found),
            _ => {}
        }
        statement.blocks().into_iter().for_each(|inner| in_block(inner, found));
    }
}

impl Unparsed {
    pub const TOO_DEEP: &str = "this expression is nested too deeply";
    pub const TOO_LONG: &str = "this expression is too long";

    pub fn is_past_the_limits(&self) -> bool {
        [Self::TOO_DEEP, Self::TOO_LONG].contains(&self.problem.as_str())
    }
}
