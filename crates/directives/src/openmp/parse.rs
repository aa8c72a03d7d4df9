//! The entry point, and the directives that are not a name with clauses.

use gangway_diagnostics::Diagnostics;

use super::clauses::Reader;
use super::names::strip_end;
use super::{Construct, InvalidOpenMp, Leaf, OpenMp, UnsupportedOpenMp, selectors};
use crate::parse::{Parser, nearest};
use crate::{Directive, Language, Name, Text};

/// Parses what follows the `omp` sentinel, as [`parse`](crate::parse()) does for OpenACC. It gives `None` for a
/// declaration that leaves nothing for a front end to do.
pub fn parse_openmp<L: Language<Expr: Clone>>(
    text: &[u8],
    language: &mut L,
    diagnostics: &mut Diagnostics,
) -> Option<Directive<L::Expr, L::Var>> {
    let whole = Text::new(text, 0..text.len(), L::SYNTAX);
    let (is_end, named) = strip_end(whole, L::SYNTAX);
    let (mut construct, mut rest) = Construct::read(named, L::SYNTAX);
    let mut mistakes = Diagnostics::default();
    let parser = Parser { language, diagnostics: &mut mistakes };
    let name = if construct.has(Leaf::Other) {
        named.word().0
    } else {
        whole.before(rest.range().start - whole.range().start)
    };
    let span = parser.span(name);
    if construct.has(Leaf::Metadirective) && !is_end {
        match selectors::choose(rest) {
            Ok(chosen) if chosen.is_empty() || chosen.spelling() == "nothing" => {}
            Ok(chosen) => (construct, rest) = Construct::read(chosen, L::SYNTAX),
            Err(part) => diagnostics.emit(UnsupportedOpenMp {
                span: parser.span(part),
                what: format!("`{}` in `metadirective`", part.spelling()),
            }),
        }
        construct.is_chosen = true;
    }
    // With `depend`, it stands alone.
    if construct.has(Leaf::Ordered) && rest.spelling().contains('(') {
        construct = Construct::read(rest, L::SYNTAX).0;
    }
    let directive = Directive { is_end, ..Directive::new(construct.name(), span) };
    let mut reader = Reader { parser, directive, openmp: OpenMp::new(construct) };
    let is_urgent = construct.is_offload() || construct.has(Leaf::Variant) && name.spelling().starts_with("begin");
    match construct.leaves()[..] {
        [Leaf::HostDeclaration] => return None,
        [Leaf::Other] if is_end => return None,
        [Leaf::Other] => match nearest(&name.spelling(), ["target".to_owned()].into_iter()) {
            None => reader.unsupported(name, format!("`{}`", whole.spelling())),
            Some(_) => {
                let problem = format!("unknown directive `{}`: did you mean `target`?", name.spelling());
                diagnostics.emit(InvalidOpenMp { span, problem });
                return None;
            }
        },
        [Leaf::Variant] if !reader.variant(rest) => return None,
        [Leaf::Variant] => {}
        [Leaf::Mapper] => reader.mapper(rest),
        [Leaf::Metadirective] => {}
        _ => reader.clauses(rest),
    }
    let Reader { mut directive, mut openmp, .. } = reader;
    match is_urgent || construct.is_chosen {
        true => mistakes.reports().iter().for_each(|report| diagnostics.emit(Box::new(report.clone()))),
        false => openmp.mistakes = mistakes.reports().to_vec(),
    }
    if construct.has(Leaf::DeclareTarget) {
        directive.name = if directive.data.is_empty() { Name::Routine } else { Name::Declare };
    }
    if let Some(mut inner) = openmp.use_device.take() {
        inner.condition = directive.condition.clone();
        inner.openmp = Some(Box::new(OpenMp { device: openmp.device.clone(), ..OpenMp::new(construct) }));
        openmp.use_device = Some(inner);
    }
    let has_work = openmp.shares_memory || openmp.is_fenced || !construct.has(Leaf::Requires);
    directive.openmp = Some(Box::new(openmp));
    has_work.then_some(directive)
}
