//! The chores that need more than a few lines.

pub mod diagnostics_page;
pub mod dist;
