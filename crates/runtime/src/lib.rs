//! The library that programs built by Gangway link.
//!
//! From the outside in: `entry` holds the exported functions, which turn C's records into Rust's. `directive` and
//! `region` carry out one directive each, on the `accelerator` that `selection` names. They open a `work`, the
//! locked view of one queue, on which `data` applies the clauses. Below that is the `device` trait, which knows
//! nothing of directives. So the emulator tests the very code that drives a GPU.
//!
//! Addresses are plain numbers. Those that a program names are trusted, as `memcpy` trusts them.

mod accelerator;
mod comparison;
mod copiers;
mod data;
mod device;
mod directive;
mod entry;
mod error;
mod events;
mod findings;
mod heap;
mod host_memory;
mod layout;
mod openmp;
mod profile;
mod program;
mod region;
mod report;
mod selection;
mod series;
mod settings;
mod shared_pages;
mod work;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic stops the program, so no lock is ever seen poisoned.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
