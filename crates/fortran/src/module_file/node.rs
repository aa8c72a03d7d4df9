//! The S-expressions of a `.mod` file.

use super::Error;

/// Keeps every walk of a node within a thread's stack.
const MOST_DEPTH: usize = 1000;

/// A missing part reads as an empty list, as the file itself writes an absent one.
#[derive(Debug)]
pub enum Node<'t> {
    /// A number or a keyword.
    Atom(&'t str),
    /// Still with its doubled quotes and its escapes.
    Text(&'t str),
    List(Vec<Node<'t>>),
}

pub static EMPTY: Node = Node::List(Vec::new());

/// All of the text, as one list.
pub fn parse(text: &str) -> Result<Node<'_>, Error> {
    let (mut outer, mut items) = (Vec::new(), Vec::new());
    let mut rest = text.trim_ascii_start();
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix('(') {
            if outer.len() == MOST_DEPTH {
                return Err(Error::Malformed);
            }
            outer.push(std::mem::take(&mut items));
            rest = after;
        } else if let Some(after) = rest.strip_prefix(')') {
            let list = std::mem::replace(&mut items, outer.pop().ok_or(Error::Malformed)?);
            items.push(Node::List(list));
            rest = after;
        } else if let Some(after) = rest.strip_prefix('\'') {
            let length = quoted_length(after).ok_or(Error::Malformed)?;
            items.push(Node::Text(&after[..length]));
            rest = &after[length + 1..];
        } else {
            let (atom, after) = rest.split_at(rest.find([' ', '\n', '\r', '(', ')', '\'']).unwrap_or(rest.len()));
            items.push(Node::Atom(atom));
            rest = after;
        }
        rest = rest.trim_ascii_start();
    }
    if outer.is_empty() { Ok(Node::List(items)) } else { Err(Error::Malformed) }
}

fn quoted_length(text: &str) -> Option<usize> {
    let mut length = text.find('\'')?;
    while let Some(after) = text[length..].strip_prefix("''") {
        length += 2 + after.find('\'')?;
    }
    Some(length)
}

impl<'t> Node<'t> {
    pub fn items(&self) -> &[Node<'t>] {
        match self {
            Self::List(items) => items,
            _ => &[],
        }
    }

    pub fn at(&self, index: usize) -> &Node<'t> {
        self.items().get(index).unwrap_or(&EMPTY)
    }

    /// Empty for a list.
    pub fn text(&self) -> &'t str {
        match self {
            Self::Atom(text) | Self::Text(text) => text,
            Self::List(_) => "",
        }
    }

    pub fn number<T: std::str::FromStr>(&self) -> Option<T> {
        self.text().parse().ok()
    }

    /// Whether it is a list with this keyword in it.
    pub fn has(&self, keyword: &str) -> bool {
        self.items().iter().any(|item| matches!(item, Self::Atom(atom) if *atom == keyword))
    }
}
