//! Writes `docs/diagnostics.md`, which `gangway explain` prints, from the comments on the `Diagnostic` types.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gangway_harness::repository;
use syn::{Attribute, Expr, ExprLit, ImplItem, Item, ItemImpl, Lit, Type};

const INTRODUCTION: &str = "\
<!-- Made by `cargo xtask docs` from the comments on the types that implement `Diagnostic`. Edit those. -->
# Errors and warnings of the compilers

Each message starts with a code that does not change, as in `error[unknown-clause]`. `gangway explain CODE` prints its entry.
";

pub fn path() -> PathBuf {
    repository().join("docs/diagnostics.md")
}

pub fn text() -> Result<String> {
    // Two front ends may find the same mistake, and then share a code.
    let mut entries: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for file in walkdir::WalkDir::new(repository().join("crates")).sort_by_file_name() {
        let path = file?.into_path();
        if path.extension().is_some_and(|suffix| suffix == "rs") {
            for (code, explanation) in explanations(&path).with_context(|| path.display().to_string())? {
                let known = entries.entry(code).or_default();
                if !known.contains(&explanation) {
                    known.push(explanation);
                }
            }
        }
    }
    let entries = entries.iter().map(|(code, texts)| format!("\n## {code}\n\n{}\n", texts.join("\n\n")));
    Ok(entries.fold(INTRODUCTION.to_owned(), |page, entry| page + &entry))
}

fn explanations(path: &Path) -> Result<Vec<(String, String)>> {
    let source = fs::read_to_string(path)?;
    if !source.contains("Diagnostic for") {
        return Ok(vec![]);
    }
    let items = syn::parse_file(&source)?.items;
    let attributes_of = |name: &syn::Ident| {
        items.iter().find_map(|item| match item {
            Item::Struct(item) if item.ident == *name => Some(&item.attrs[..]),
            Item::Enum(item) if item.ident == *name => Some(&item.attrs[..]),
            _ => None,
        })
    };
    let diagnostics = items.iter().filter_map(|item| if let Item::Impl(item) = item { diagnostic(item) } else { None });
    let explain = |(name, code)| {
        let explanation = doc_comment(attributes_of(name).unwrap_or_default());
        ensure!(!explanation.is_empty(), "`{name}` needs a `///` comment in this file, to explain `{code}` to users");
        Ok((code, explanation))
    };
    diagnostics.map(explain).collect()
}

/// The type and its code.
fn diagnostic(item: &ItemImpl) -> Option<(&syn::Ident, String)> {
    let Type::Path(ty) = &*item.self_ty else { return None };
    let code = item.items.iter().find_map(|member| match member {
        ImplItem::Const(constant) if constant.ident == "CODE" => string(&constant.expr),
        _ => None,
    });
    Some((&ty.path.segments.last()?.ident, code?))
}

fn doc_comment(attributes: &[Attribute]) -> String {
    let docs = attributes.iter().filter(|attribute| attribute.path().is_ident("doc"));
    let lines = docs.filter_map(|attribute| string(&attribute.meta.require_name_value().ok()?.value));
    lines.map(|line| line.strip_prefix(' ').unwrap_or(&line).to_owned()).collect::<Vec<_>>().join("\n")
}

fn string(expr: &Expr) -> Option<String> {
    if let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = expr { Some(text.value()) } else { None }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_page_is_up_to_date() {
        let page = std::fs::read_to_string(super::path()).unwrap();
        assert!(page == super::text().unwrap(), "docs/diagnostics.md is out of date: run `cargo xtask docs`");
    }
}
