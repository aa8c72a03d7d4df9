//! Lets a procedure deallocate an argument that it declares `intent(in)`, as NVIDIA's compilers do.

use gangway_diagnostics::{Diagnostic, Diagnostics, Report, Span};

use super::Rewriter;
use super::edits::Generated;
use crate::syntax::{Attribute, DeclarationKind, Intent, StatementKind, Unit, any_statement};

/// The standard forbids a procedure to deallocate an allocatable argument that is `intent(in)`, and gfortran refuses
/// it. NVIDIA's compilers accept it, so in a file with directives Gangway drops that declaration's intent. Write
/// `intent(inout)`.
pub struct DeallocatedInput<'a> {
    pub name: &'a str,
    pub span: Span,
}

impl Diagnostic for DeallocatedInput<'_> {
    const CODE: &'static str = "deallocated-input";
    fn report(&self) -> Report {
        Report::warning(self.span, format!("`{}` is `intent(in)`, but its procedure deallocates it", self.name))
            .help("write `intent(inout)`")
    }
}

impl Rewriter<'_> {
    pub fn drop_broken_intents(&mut self, unit: &Unit, diagnostics: &mut Diagnostics) {
        unit.contains.iter().for_each(|inner| self.drop_broken_intents(inner, diagnostics));
        let deallocates = |name: &str| {
            any_statement(&unit.body, &|kind| match kind {
                StatementKind::Deallocate(arguments) => {
                    arguments.iter().any(|it| it.as_expr().and_then(|it| it.as_name()) == Some(name))
                }
                _ => false,
            })
        };
        for declaration in &unit.declarations {
            if let DeclarationKind::Entities(declared) = &declaration.kind
                && [Attribute::Intent(Intent::In), Attribute::Allocatable]
                    .iter()
                    .all(|it| declared.attributes.contains(it))
                && let Some(entity) = declared.entities.iter().find(|entity| deallocates(&entity.name.text))
            {
                diagnostics.emit(DeallocatedInput { name: &entity.name.text, span: declaration.span });
                self.drop_intent(declaration.span);
            }
        }
    }

    fn drop_intent(&mut self, span: Span) {
        let starts_there = |start: Span| (start.file, start.line, start.column) == (span.file, span.line, span.column);
        let Some(statement) = self.source.statements.iter().find(|it| starts_there(self.source.span(it.extent))) else {
            return;
        };
        let mut text = self.source.text(statement.text.clone()).to_vec();
        let packed: Vec<(usize, u8)> = text
            .iter()
            .map(u8::to_ascii_lowercase)
            .enumerate()
            .filter(|(_, byte)| !byte.is_ascii_whitespace())
            .collect();
        let attribute = b",intent(in)";
        if let Some(found) =
            packed.windows(attribute.len()).find(|window| window.iter().map(|(_, byte)| byte).eq(attribute))
        {
            text.drain(found[0].0..=found[attribute.len() - 1].0);
            self.edits.replace(statement.extent, vec![Generated::Statement(None, text)]);
        }
    }
}
