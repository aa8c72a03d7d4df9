//! The four commands, as a user or a build system calls them.

mod building;
mod failures;
mod gangway;
mod linking;
mod project;
