//! The four commands, as a user or a build system calls them.

mod build_systems;
mod building;
mod failures;
mod gangway;
mod gpu_code;
mod inputs;
mod linking;
mod models;
mod mpi;
mod multicore;
mod notes;
mod nvidia;
mod planted;
mod probes;
mod project;
mod series;
mod shipping;
