//! `gangway explain`: prints entries of the manual's page of diagnostics.

use crate::error::{self, Error, Result};

const PAGE: &str = include_str!("../../../docs/diagnostics.md");

/// With no code, lists them all.
pub fn explain(code: Option<&str>) -> Result<()> {
    let Some(code) = code else {
        return error::print(entries().map(|(code, _)| format!("{code}\n")).collect::<String>());
    };
    // People paste `error[unknown-clause]:` whole.
    let code = code.split(['[', ']']).nth(1).unwrap_or(code).to_lowercase();
    if let Some((code, text)) = entries().find(|(known, _)| *known == code) {
        return error::print(format!("{code}\n\n{}\n", text.trim()));
    }
    let likeness = |known: &&str| strsim::jaro_winkler(known, &code);
    let nearest = entries().map(|(known, _)| known).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    Err(Error::Message(format!(
        "no message has the code `{code}`\n  help: the nearest is `{}`; `gangway explain` lists them all",
        nearest.unwrap_or_default()
    )))
}

fn entries() -> impl Iterator<Item = (&'static str, &'static str)> {
    PAGE.split("\n## ").skip(1).filter_map(|entry| entry.split_once('\n'))
}
