//! The typed, structured program that front ends, passes and printers share.
//!
//! A [`Module`] is one source file's directives and the code under them. Each directive is a *launcher*: a
//! host function that the rewritten source calls. A front end fills launchers with [`Compute`] and
//! [`DataDirective`] statements, and adds the routines that they call. The passes turn each `Compute` into a
//! [`Region`] that launches *kernels*, whose threads and barriers are explicit, so that printers decide nothing.
//!
//! Expressions are pure, and statements hold all effects. There is no array type: an array is a pointer, and each
//! [`Access`] carries the bounds and strides of its subscripts. Inlining is then substitution, and an analysis
//! finds an array's shape at the place of use.
//!
//! Variables, records, globals and functions live in arenas. Expressions and statements are owned trees, because
//! passes clone, compare and match them.

mod arena;
mod directive;
mod expr;
mod fold;
mod meaning;
mod module;
mod scheduled;
mod stmt;
mod text;
mod threaded;
mod types;
mod verify;
mod visit;

pub use arena::{Arena, Id};
pub use directive::*;
pub use expr::*;
pub use gangway_abi::{Action, Control, DataOperation, ItemFlag, QUEUE_DEFAULT, QUEUE_SYNC, QUEUE_TASKS, device_type};
pub use gangway_diagnostics::Span;
pub use module::*;
pub use scheduled::*;
pub use stmt::*;
pub use text::ParseError;
pub use threaded::{Role, Threaded};
pub use types::*;
pub use verify::{Stage, Verified, VerifyError, verify};
pub use visit::*;
