//! What data clauses do on a device with memory of its own.

mod attach;
mod clause;
mod enter;
mod exit;
mod fingerprints;
mod table;
mod update;

pub use self::clause::Clause;
pub use self::fingerprints::Fingerprints;
pub use self::table::{Entry, Table};

/// How long a directive's hold on its data lasts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lifetime {
    /// From `enter data` to `exit data`.
    Dynamic,
    DataRegion,
    ComputeRegion,
}
