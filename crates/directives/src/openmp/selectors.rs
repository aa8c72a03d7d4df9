//! Context selectors, which `metadirective` and `declare variant` choose by, as device code sees them.

use super::Leaf;
use crate::Text;

/// What device code is, whichever device runs it.
const TRAITS: &[(&str, &[&str])] =
    &[("kind", &["any", "nohost", "gpu"]), ("arch", &["nvptx", "nvptx64"]), ("isa", &[]), ("vendor", &["nvidia"])];

/// The constructs that must be around for a selector to match, or `Ok(None)` if it never does in device code.
/// The error is the part that is not understood.
pub(super) fn read(selector: Text) -> Result<Option<Vec<Leaf>>, Text> {
    let (mut constructs, mut holds) = (Vec::new(), true);
    for set in selector.list() {
        let (name, rest) = set.word();
        let braced = Some(rest).filter(|rest| rest.bytes().starts_with(b"=")).ok_or(set)?.after(1);
        let [b'{', inside @ .., b'}'] = braced.bytes() else { return Err(set) };
        for entry in braced.before(inside.len() + 1).after(1).list() {
            let (word, properties) = entry.word();
            match (name.spelling().as_str(), properties.bracketed()) {
                ("construct", None) => {
                    constructs.push(word.spelling().replace("do", "for").parse().map_err(|_| entry)?)
                }
                ("device" | "implementation", Some((properties, _))) => {
                    let (_, own) = TRAITS.iter().find(|(name, _)| *name == word.spelling()).ok_or(entry)?;
                    let is_own = |property: &Text| own.contains(&property.spelling().trim_matches(['"', '\'']));
                    holds &= properties.list().iter().all(is_own);
                }
                _ => return Err(entry),
            }
        }
    }
    Ok(holds.then_some(constructs))
}

/// Of a `metadirective`'s clauses, the directive that device code gets, which may be empty.
pub(super) fn choose(mut clauses: Text) -> Result<Text, Text> {
    let mut fallback = clauses.before(0);
    while !clauses.is_empty() {
        let (keyword, rest) = clauses.word();
        let (argument, rest) = rest.bracketed().ok_or(clauses)?;
        match (keyword.spelling().as_str(), argument.split_at_colon()) {
            ("default" | "otherwise", _) => fallback = argument,
            ("when", Some((selector, directive))) => match read(selector)?.as_deref() {
                Some([] | [Leaf::Target]) => return Ok(directive),
                Some(_) => return Err(selector),
                None => {}
            },
            _ => return Err(keyword),
        }
        clauses = rest;
    }
    Ok(fallback)
}
