//! Reads the `.mod` files that gfortran writes: a line with the format's version, then S-expressions, all gzipped.

mod constant;
mod convert;
mod node;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::io::Read;

use flate2::read::GzDecoder;

use crate::model::{Exports, Model, Symbol};
use convert::Converter;
use node::Node;

/// gfortran 12 writes the first and gfortran 16 the second. They differ in nothing that is read here.
const VERSIONS: [&str; 2] = ["15", "16"];

/// By gfortran's numbers for them. It has two of each comparison, for `==` and `.eq.`, and one for defined operators.
#[rustfmt::skip]
const OPERATORS: [&str; 27] = [
    "operator(+)", "operator(-)", "operator(+)", "operator(-)", "operator(*)", "operator(/)", "operator(**)",
    "operator(//)", "operator(.and.)", "operator(.or.)", "operator(.eqv.)", "operator(.neqv.)",
    "operator(==)", "operator(/=)", "operator(>)", "operator(>=)", "operator(<)", "operator(<=)",
    "operator(==)", "operator(/=)", "operator(>)", "operator(>=)", "operator(<)", "operator(<=)",
    "operator(.not.)", "", "assignment(=)",
];

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("it was not written by gfortran")]
    Foreign,
    #[error("it has format {0}, which Gangway cannot read; build the module again with gfortran 12 or later")]
    Version(String),
    #[error("it is damaged; build the module again")]
    Malformed,
}

/// Adds the module's types and procedures to `model`, and returns its public names.
pub fn read(bytes: &[u8], model: &mut Model) -> Result<Exports, Error> {
    let mut decoder = GzDecoder::new(bytes);
    let mut text = Vec::new();
    let unpacked = decoder.read_to_end(&mut text);
    unpacked.map_err(|_| if decoder.header().is_some() { Error::Malformed } else { Error::Foreign })?;
    read_text(&String::from_utf8_lossy(&text), model)
}

fn read_text(text: &str, model: &mut Model) -> Result<Exports, Error> {
    let (version, rest) =
        text.strip_prefix("GFORTRAN module version '").and_then(|rest| rest.split_once('\'')).ok_or(Error::Foreign)?;
    if !VERSIONS.contains(&version) {
        return Err(Error::Version(version.to_owned()));
    }
    let (_, body) = rest.split_once('\n').ok_or(Error::Malformed)?;
    exports(&node::parse(body)?, model).ok_or(Error::Malformed)
}

fn exports(file: &Node, model: &mut Model) -> Option<Exports> {
    let [intrinsic_operators, defined_operators, generics, commons, equivalences, .., symbols, names] = file.items()
    else {
        return None;
    };
    let entries = Entries::new(symbols)?;
    let mut converter = Converter::new(&entries, model, !equivalences.items().is_empty());
    commons.items().iter().try_for_each(|block| converter.add_common(block))?;

    let mut exports = Exports::new();
    for [name, _, id] in names.items().as_chunks().0 {
        let (name, entry) = (name.text(), entries.get(id)?);
        // gfortran's own names start with a mark. A type's starts with a capital, and its constructor's is generic.
        let is_constructor = entry.attributes.has("GENERIC") && entry.attributes.at(2).text() == "UNKNOWN-PROC";
        if name.starts_with(|first: char| first.is_ascii_alphabetic()) && !is_constructor {
            exports.extend(converter.symbol(entry)?.map(|symbol| (name.to_ascii_lowercase(), symbol)));
        }
    }

    let operators = OPERATORS.iter().filter(|name| !name.is_empty()).zip(intrinsic_operators.items());
    let operators = operators.map(|(name, members)| ((*name).to_owned(), members.items()));
    let defined = defined_operators.items().iter().map(|each| (format!("operator(.{}.)", each.at(0).text()), each));
    let named = generics.items().iter().map(|each| (each.at(0).text().to_owned(), each));
    // `(name module members...)`
    let listed = defined.chain(named).map(|(name, each)| (name, each.items().get(2..).unwrap_or_default()));
    for (name, members) in operators.chain(listed).filter(|(_, members)| !members.is_empty()) {
        let earlier = match exports.remove(&name) {
            Some(Symbol::Generic { specifics, .. }) => specifics,
            _ => Vec::new(),
        };
        exports.insert(name, converter.generic(members, earlier)?);
    }
    converter.finish()?;
    Some(exports)
}

/// The file's symbols, public or not, by their numbers.
struct Entries<'n>(HashMap<u32, Entry<'n>>);

struct Entry<'n> {
    id: u32,
    name: &'n str,
    module: &'n str,
    binding_label: &'n str,
    /// `(FLAVOUR INTENT PROCEDURE-KIND INTERFACE-SOURCE SAVE . extension-depth FLAGS...)`
    attributes: &'n Node<'n>,
    components: &'n Node<'n>,
    ty: &'n Node<'n>,
    next_in_common: &'n Node<'n>,
    dummies: &'n Node<'n>,
    value: &'n Node<'n>,
    shape: &'n Node<'n>,
    result: &'n Node<'n>,
    bindings: &'n Node<'n>,
}

/// What a variable and a component have in common.
#[derive(Clone, Copy)]
struct Entity<'n> {
    name: &'n str,
    attributes: &'n Node<'n>,
    ty: &'n Node<'n>,
    shape: &'n Node<'n>,
    value: &'n Node<'n>,
    is_procedure: bool,
}

impl<'n> Entries<'n> {
    fn new(symbols: &'n Node<'n>) -> Option<Self> {
        let entries =
            symbols.items().as_chunks().0.iter().map(|fields| Entry::new(fields).map(|entry| (entry.id, entry)));
        entries.collect::<Option<_>>().map(Self)
    }

    fn get(&self, id: &Node) -> Option<&Entry<'n>> {
        self.0.get(&id.number()?)
    }
}

impl<'n> Entry<'n> {
    fn new([id, name, module, label, _, body]: &'n [Node<'n>; 6]) -> Option<Self> {
        let (attributes, components) = (body.at(0), body.at(1));
        // Three fields are there only for some symbols.
        let ty = 2 + usize::from(!components.items().is_empty());
        let is_parameter = attributes.at(0).text() == "PARAMETER";
        let shape = ty + 4 + usize::from(is_parameter);
        let bindings = shape + 2 + usize::from(attributes.has("CRAY_POINTEE"));
        Some(Self {
            id: id.number()?,
            name: name.text(),
            module: module.text(),
            binding_label: label.text(),
            attributes,
            components,
            ty: body.at(ty),
            next_in_common: body.at(ty + 2),
            dummies: body.at(ty + 3),
            value: if is_parameter { body.at(ty + 4) } else { &node::EMPTY },
            shape: body.at(shape),
            result: body.at(shape + 1),
            bindings: body.at(bindings),
        })
    }

    fn flavour(&self) -> &'n str {
        self.attributes.at(0).text()
    }

    fn entity(&self) -> Entity<'n> {
        let Self { name, attributes, ty, shape, value, .. } = *self;
        Entity { name, attributes, ty, shape, value, is_procedure: self.flavour() == "PROCEDURE" }
    }

    fn linker_symbol(&self) -> String {
        if !self.binding_label.is_empty() {
            self.binding_label.to_owned()
        } else if self.attributes.has("EXTERNAL") && !self.attributes.has("MODULE_PROCEDURE") {
            format!("{}_", self.name)
        } else {
            format!("__{}_MOD_{}", self.module, self.name)
        }
    }
}

impl Entity<'_> {
    const ALTERNATE_RETURN: Self = {
        let none = &node::EMPTY;
        Self { name: "*", attributes: none, ty: none, shape: none, value: none, is_procedure: true }
    };
}

/// Each is `(id name type shape kind-expression parameters attributes access default)`.
fn components<'n>(ty: &Entry<'n>) -> impl Iterator<Item = Entity<'n>> {
    ty.components.items().iter().map(|each| Entity {
        name: each.at(1).text(),
        attributes: each.at(6),
        ty: each.at(2),
        shape: each.at(3),
        value: each.at(8),
        is_procedure: each.at(6).has("PROC_POINTER"),
    })
}
