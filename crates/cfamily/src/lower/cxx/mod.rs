//! What C++ adds to C. A reference is a pointer, `this` is a parameter, and a class holds its bases' members itself.

mod calls;
mod classes;
mod construction;
mod heap;
mod lambdas;
mod references;
mod standard;
mod statements;

use std::collections::HashSet;

use super::operand::Operand;
use crate::clang::Cursor;

/// What the names of the function at hand depend on.
#[derive(Default)]
pub struct Context {
    /// The object that `this` points to. In a lambda's body, the closure.
    pub receiver: Option<Operand>,
    pub in_lambda: bool,
    /// What a range-`for` is about to give its variable.
    pub element: Option<Operand>,
}

/// The functions that are worth no attempt to put their one expression in place of a call.
pub type Unexpandable<'a> = HashSet<Cursor<'a>>;
