//! `declare mapper` and `declare variant`.

use gangway_ir::Action;

use super::clauses::Reader;
use super::{Leaf, selectors};
use crate::{Directive, Language, Syntax, Text};

/// The `map` clauses of its directive say what is mapped in the place of `var`.
#[derive(Clone, Debug, PartialEq)]
pub struct Mapper<V> {
    pub name: String,
    /// As it is written.
    pub ty: String,
    pub var: V,
}

/// A procedure that device code calls in the place of another.
#[derive(Clone, Debug, PartialEq)]
pub struct Variant {
    pub name: String,
    /// What must be around the call, besides `target`.
    pub constructs: Vec<Leaf>,
    /// The higher one is preferred.
    pub score: usize,
}

pub const DEFAULT_MAPPER: &str = "default";

impl<L: Language> Reader<'_, L> {
    pub fn mapper(&mut self, text: Text) {
        let Some((argument, clauses)) = text.bracketed() else {
            return self.parser.expected(text, "a type and a variable in parentheses");
        };
        let (name, declaration) =
            argument.split_at_colon().map_or((DEFAULT_MAPPER.into(), argument), |(name, rest)| (name.spelling(), rest));
        let name_length = declaration.bytes().iter().rev().take_while(|it| it.is_ascii_alphanumeric() || **it == b'_');
        let at = declaration.bytes().len() - name_length.count();
        let mut ty = declaration.before(at).spelling();
        if L::SYNTAX == Syntax::Fortran {
            ty.retain(|it| !matches!(it, ' ' | ':' | ')'));
            ty = ty.strip_prefix("type(").unwrap_or(&ty).to_owned();
        }
        if ty.is_empty() || declaration.after(at).is_empty() {
            return self.parser.expected(argument, "a type and a variable");
        }
        self.openmp.mapper = self.parser.var(declaration.after(at)).map(|var| Mapper { name, ty, var });
        self.clauses(clauses);
    }

    /// Tells whether device code may choose it.
    pub fn variant(&mut self, text: Text) -> bool {
        let parts = text.bracketed().and_then(|(name, rest)| Some((name, rest.strip_keywords("match")?.bracketed()?)));
        let Some((name, (selector, _))) = parts.filter(|(name, (_, rest))| rest.is_empty() && name.word().1.is_empty())
        else {
            self.unsupported(text, "this form of `declare variant`");
            return ["target", "teams", "device"].iter().any(|word| text.spelling().contains(word));
        };
        match selectors::read(selector) {
            Ok(Some(mut constructs)) => {
                let score = constructs.iter().filter(|leaf| **leaf != Leaf::Target).count() * 2 + selector.list().len();
                constructs.retain(|leaf| *leaf != Leaf::Target);
                self.openmp.variant = Some(Variant { name: name.spelling(), constructs, score });
            }
            Ok(None) => return false,
            Err(part) => self.unsupported(part, format!("the selector `{}`", part.spelling())),
        }
        true
    }
}

/// The variant of the highest score among those whose constructs are all `around` the call.
pub fn best_variant<'a, E: 'a, V: 'a>(
    directives: impl IntoIterator<Item = &'a Directive<E, V>>,
    around: &[Leaf],
) -> crate::Lowered<Option<&'a str>> {
    let mut variants = Vec::new();
    for directive in directives {
        directive.check_for_device()?;
        variants.extend(directive.openmp.as_ref().and_then(|openmp| openmp.variant.as_ref()));
    }
    variants.retain(|variant| variant.constructs.iter().all(|leaf| around.contains(leaf)));
    Ok(variants.into_iter().max_by_key(|variant| variant.score).map(|variant| variant.name.as_str()))
}

/// What becomes of an item that a mapper maps with `own`, in a clause that does `asked`. `None` if nothing does.
pub fn through_mapper(own: Action, asked: Action) -> Option<Action> {
    use Action::*;
    let (goes_in, goes_out) = (matches!(own, Copy | CopyIn), matches!(own, Copy | CopyOut));
    match asked {
        Copy => Some(own),
        CopyIn if !goes_in => Some(Create),
        CopyOut if !goes_out => Some(Create),
        UpdateDevice if !goes_in => None,
        UpdateHost if !goes_out => None,
        _ => Some(asked),
    }
}
