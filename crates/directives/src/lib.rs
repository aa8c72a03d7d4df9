//! One parser and one clause table for the directives of all languages, and their meaning in IR.
//!
//! [`parse`] checks a directive, resolves its `device_type` groups, and drops the differences between spellings. It
//! knows nothing of expressions: a front end's [`Language`] parses those. The methods of [`Directive`] and [`Loop`]
//! then build the IR, with a front end's [`Operands`] lowering the expressions and variables.

mod atomic;
mod build;
mod clauses;
mod errors;
mod lower;
mod model;
mod openmp;
mod parse;
mod table;
mod text;

pub use atomic::make_atomic;
pub use errors::*;
pub use lower::{Lowered, Operands};
pub use model::*;
pub use openmp::*;
pub use parse::{Language, parse};
pub use text::{Syntax, Text};
