//! A GPU in software. Its memory is apart from the host's and starts poisoned, asynchronous work is held back until
//! something waits for it, and the ledger checks every access.

mod fibers;
mod grid;
mod heap;
mod hooks;
mod ledger;
mod memory;
mod streams;

use std::ops::Range;
use std::sync::{Arc, Mutex};

use self::grid::Grid;
use self::streams::{Streams, Task};
use super::{Command, Device, Label, Launch, Memory, Properties, Space, Stamp, Stream};
use crate::error::Result;
use crate::program::Origin;
use crate::{host_memory, lock};

/// Few, so that small tests make gangs take several turns of a loop.
const MULTIPROCESSORS: u32 = 4;

pub struct Emulator {
    number: usize,
    properties: Properties,
    used_bytes: Mutex<usize>,
    streams: Mutex<Streams>,
}

impl Emulator {
    pub fn new(number: usize, memory: usize) -> Self {
        let properties = Properties::of_software("Emulated GPU", memory, MULTIPROCESSORS);
        Self { number, properties, used_bytes: Mutex::default(), streams: Mutex::new(Streams::new()) }
    }
}

impl Device for Emulator {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn free_bytes(&self) -> Result<usize> {
        Ok(self.properties.memory - *lock(&self.used_bytes))
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Option<usize>> {
        let (mut used, counted) = (lock(&self.used_bytes), if space == Space::Device { bytes } else { 0 });
        let fits = counted <= self.properties.memory - *used;
        let Some(address) = fits.then(|| host_memory::allocate(bytes)).flatten() else { return Ok(None) };
        memory::add(address, bytes, space, self.number);
        *used += counted;
        Ok(Some(address))
    }

    /// Like CUDA's, it waits for the whole device.
    fn free(&self, space: Space, address: usize) -> Result<()> {
        lock(&self.streams).drain_all()?;
        let bytes = memory::remove(address);
        *lock(&self.used_bytes) -= if space == Space::Device { bytes } else { 0 };
        ledger::ledger().forget(address..address + bytes);
        host_memory::free(address);
        Ok(())
    }

    fn memory_at(&self, address: usize) -> Result<Memory> {
        Ok(match memory::space_at(address, self.number) {
            None if heap::block_at_or_before(address).is_some_and(|block| block.contains(&address)) => Memory::Device,
            None => Memory::Pageable,
            Some(Space::Pinned) => Memory::Pinned,
            Some(Space::Device | Space::Managed) => Memory::Device,
        })
    }

    fn enqueue(&self, stream: Stream, origin: Origin, command: Command) -> Result<()> {
        match command {
            Command::After(other) => lock(&self.streams).follow(stream, other, origin),
            _ => lock(&self.streams).push(stream, origin, Task::Command(command)),
        }
    }

    fn launch(&self, stream: Stream, launch: &Launch) -> Result<()> {
        lock(&self.streams).push(stream, Origin::Directive(launch.site), Task::Launch(Grid::new(launch)?))
    }

    fn guard_bytes(&self) -> Option<usize> {
        Some(memory::GUARD_BYTES)
    }

    fn claim(&self, stream: Stream, block: Range<usize>, label: Arc<Label>) -> Result<()> {
        lock(&self.streams).push(stream, label.origin, Task::Claim(block, label))
    }

    fn release(&self, stream: Stream, origin: Origin, label: Arc<Label>) -> Result<()> {
        lock(&self.streams).push(stream, origin, Task::Release(label))
    }

    fn report_unfinished_work(&self) {
        if let Ok(streams) = self.streams.try_lock() {
            streams.held_downloads().for_each(ledger::report_never_awaited);
        }
    }

    fn stamp(&self, stream: Stream) -> Result<Stamp> {
        let time = Arc::default();
        lock(&self.streams).push(stream, Origin::Call(""), Task::Stamp(Arc::clone(&time)))?;
        Ok(Stamp::Clock(time))
    }

    fn create_stream(&self, queue: i64) -> Result<Stream> {
        Ok(lock(&self.streams).create(queue))
    }

    fn synchronize(&self, stream: Stream) -> Result<()> {
        lock(&self.streams).drain(stream)
    }

    fn is_idle(&self, stream: Stream) -> Result<bool> {
        Ok(lock(&self.streams).is_idle(stream))
    }

    fn hurry(&self, stream: Stream) -> Result<()> {
        self.synchronize(stream)
    }
}
