//! What a device that checks its kernels is told of a block of its memory.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::lock;
use crate::program::{Origin, Text};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// The copy of the host's data that starts at this address.
    CopyOf(usize),
    /// Private arrays and partial results of one construct.
    Private,
    /// The program manages it.
    Raw,
}

#[derive(Debug)]
pub struct Label {
    pub name: Text,
    pub origin: Origin,
    pub purpose: Purpose,
    /// The part of the block that is in use.
    pub range: Range<usize>,
    is_exposed: AtomicBool,
    is_shifted: AtomicBool,
    idle_copy: Mutex<Option<Origin>>,
}

impl Label {
    pub fn new(name: Text, origin: Origin, purpose: Purpose, range: Range<usize>) -> Self {
        let (is_exposed, is_shifted, idle_copy) = Default::default();
        Self { name, origin, purpose, range, is_exposed, is_shifted, idle_copy }
    }

    /// Notes that the program has its address, so that a library may read and write it unseen.
    pub fn expose(&self) {
        self.is_exposed.store(true, Ordering::Relaxed);
    }

    pub fn is_exposed(&self) -> bool {
        self.is_exposed.load(Ordering::Relaxed)
    }

    /// Notes that kernels reach it from a base that lies outside it.
    pub fn shift(&self) {
        self.is_shifted.store(true, Ordering::Relaxed);
    }

    pub fn is_shifted(&self) -> bool {
        self.is_shifted.load(Ordering::Relaxed)
    }

    /// The latest clause that would have sent the data, had it not been present. An upload makes it `None`.
    pub fn idle_copy(&self) -> Option<Origin> {
        *lock(&self.idle_copy)
    }

    pub fn set_idle_copy(&self, origin: Option<Origin>) {
        *lock(&self.idle_copy) = origin;
    }
}
