//! A GPU in software. Its memory is apart from the host's and starts poisoned, and what is put on an asynchronous
//! stream is held back until something waits for it.

pub mod fibers;
mod grid;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Mutex;

use self::grid::Grid;
use super::{Command, DEFAULT_STREAM, Device, Launch, Memory, Properties, Space, Stream};
use crate::error::Result;
use crate::{host_memory, lock};

/// Few, so that small tests make gangs take several turns of a loop.
const MULTIPROCESSORS: u32 = 4;

pub struct Emulator {
    properties: Properties,
    allocations: Mutex<Allocations>,
    /// Held while work runs, so that kernels of one device never run at once.
    streams: Mutex<Streams>,
}

#[derive(Default)]
struct Allocations {
    sizes: BTreeMap<usize, usize>,
    total: usize,
}

enum Task {
    Command(Command),
    Poison { address: usize, bytes: usize },
    Launch(Grid),
    After(Progress),
}

/// The point at which a stream has run so many tasks.
#[derive(Clone, Copy)]
struct Progress {
    stream: usize,
    tasks: usize,
}

#[derive(Default)]
struct Backlog {
    held: VecDeque<Task>,
    run: usize,
}

struct Streams(Vec<Backlog>);

impl Streams {
    fn end_of(&self, stream: Stream) -> Progress {
        let backlog = &self.0[stream.0];
        Progress { stream: stream.0, tasks: backlog.run + backlog.held.len() }
    }

    fn push(&mut self, stream: Stream, task: Task) -> Result<()> {
        self.0[stream.0].held.push_back(task);
        if stream == DEFAULT_STREAM { self.drain(stream) } else { Ok(()) }
    }

    fn drain(&mut self, stream: Stream) -> Result<()> {
        self.advance(self.end_of(stream))
    }

    /// Runs what `goal` needs, and no more.
    fn advance(&mut self, goal: Progress) -> Result<()> {
        let mut goals = vec![goal];
        while let Some(&goal) = goals.last() {
            let backlog = &mut self.0[goal.stream];
            let Some(task) = backlog.held.pop_front_if(|_| backlog.run < goal.tasks) else {
                goals.pop();
                continue;
            };
            if let Task::After(other) = task
                && self.0[other.stream].run < other.tasks
            {
                self.0[goal.stream].held.push_front(task);
                goals.push(other);
                continue;
            }
            self.0[goal.stream].run += 1;
            match task {
                Task::Command(command) => command.run_on_host(),
                Task::Poison { address, bytes } => host_memory::poison(address, bytes),
                Task::Launch(grid) => grid.run()?,
                Task::After(_) => {}
            }
        }
        Ok(())
    }
}

impl Emulator {
    pub fn new(memory: usize) -> Self {
        Self {
            properties: Properties::of_software("Emulated GPU", memory, MULTIPROCESSORS),
            allocations: Mutex::default(),
            streams: Mutex::new(Streams(vec![Backlog::default()])),
        }
    }
}

impl Device for Emulator {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn free_bytes(&self) -> Result<usize> {
        Ok(self.properties.memory - lock(&self.allocations).total)
    }

    fn allocate(&self, space: Space, bytes: usize) -> Result<Option<usize>> {
        if space == Space::Pinned {
            return Ok(host_memory::allocate(bytes));
        }
        let mut allocations = lock(&self.allocations);
        let fits = bytes <= self.properties.memory - allocations.total;
        let Some(address) = fits.then(|| host_memory::allocate(bytes)).flatten() else { return Ok(None) };
        allocations.sizes.insert(address, bytes);
        allocations.total += bytes;
        Ok(Some(address))
    }

    /// Like CUDA's, it waits for the whole device.
    fn free(&self, _: Space, address: usize) -> Result<()> {
        let mut streams = lock(&self.streams);
        (0..streams.0.len()).try_for_each(|stream| streams.drain(Stream(stream)))?;
        let mut allocations = lock(&self.allocations);
        allocations.total -= allocations.sizes.remove(&address).unwrap_or(0);
        host_memory::free(address);
        Ok(())
    }

    fn memory_at(&self, address: usize) -> Result<Memory> {
        let allocations = lock(&self.allocations);
        let inside =
            allocations.sizes.range(..=address).next_back().is_some_and(|(start, bytes)| address - start < *bytes);
        Ok(if inside { Memory::Device } else { Memory::Pageable })
    }

    fn enqueue(&self, stream: Stream, command: Command) -> Result<()> {
        let mut streams = lock(&self.streams);
        let task = match command {
            Command::After(other) => Task::After(streams.end_of(other)),
            _ => Task::Command(command),
        };
        streams.push(stream, task)
    }

    fn launch(&self, stream: Stream, launch: &Launch) -> Result<()> {
        lock(&self.streams).push(stream, Task::Launch(Grid::new(launch)?))
    }

    fn forget_contents(&self, stream: Stream, address: usize, bytes: usize) -> Result<()> {
        lock(&self.streams).push(stream, Task::Poison { address, bytes })
    }

    fn create_stream(&self) -> Result<Stream> {
        let mut streams = lock(&self.streams);
        streams.0.push(Backlog::default());
        Ok(Stream(streams.0.len() - 1))
    }

    fn synchronize(&self, stream: Stream) -> Result<()> {
        lock(&self.streams).drain(stream)
    }

    fn is_idle(&self, stream: Stream) -> Result<bool> {
        Ok(lock(&self.streams).0[stream.0].held.is_empty())
    }

    fn hurry(&self, stream: Stream) -> Result<()> {
        self.synchronize(stream)
    }
}
