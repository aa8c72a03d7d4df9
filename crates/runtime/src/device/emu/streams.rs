//! An emulated device's streams. What is put on an asynchronous one is held back until something waits for it.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use gangway_abi::QUEUE_SYNC;

use super::grid::Grid;
use super::ledger::{Awaited, Run, Standing, Ticket, ledger};
use crate::device::{Command, DEFAULT_STREAM, Label, Stream};
use crate::error::Result;
use crate::host_memory;
use crate::program::Origin;

pub enum Task {
    Command(Command),
    Launch(Grid),
    Claim(Range<usize>, Arc<Label>),
    Release(Arc<Label>),
    Stamp(Arc<OnceLock<Instant>>),
    After(Progress),
}

/// The point at which a stream has run so many tasks.
#[derive(Clone, Copy)]
pub struct Progress {
    stream: usize,
    tasks: usize,
}

struct Held {
    task: Task,
    ticket: Ticket,
    awaited: Awaited,
    /// How many runs were on record when it was queued.
    earlier_runs: usize,
}

#[derive(Default)]
struct Backlog {
    queue: i64,
    held: VecDeque<Held>,
    run: usize,
    /// What its next task will have waited for.
    awaited: Awaited,
}

pub struct Streams {
    backlogs: Vec<Backlog>,
    held: usize,
    serials: u64,
    /// The tasks that have run since no task was held.
    runs: Vec<Run>,
}

impl Streams {
    pub fn new() -> Self {
        Self { backlogs: vec![Backlog { queue: QUEUE_SYNC, ..Backlog::default() }], held: 0, serials: 0, runs: vec![] }
    }

    pub fn create(&mut self, queue: i64) -> Stream {
        self.backlogs.push(Backlog { queue, ..Backlog::default() });
        Stream(self.backlogs.len() - 1)
    }

    pub fn is_idle(&self, stream: Stream) -> bool {
        self.backlogs[stream.0].held.is_empty()
    }

    pub fn held_downloads(&self) -> impl Iterator<Item = Ticket> {
        let held = self.backlogs.iter().flat_map(|backlog| &backlog.held);
        held.filter(|held| matches!(held.task, Task::Command(Command::Download(_)))).map(|held| held.ticket)
    }

    fn end_of(&self, stream: Stream) -> Progress {
        let backlog = &self.backlogs[stream.0];
        Progress { stream: stream.0, tasks: backlog.run + backlog.held.len() }
    }

    /// Makes `stream` wait for what `other` holds now, and so for all that that waits for.
    pub fn follow(&mut self, stream: Stream, other: Stream, origin: Origin) -> Result<()> {
        let (end, streams) = (self.end_of(other), self.backlogs.len());
        let implied = self.backlogs[other.0].awaited.clone();
        let awaited = Arc::make_mut(&mut self.backlogs[stream.0].awaited);
        awaited.resize(streams, 0);
        awaited.iter_mut().zip(implied.iter()).for_each(|(count, &implied)| *count = implied.max(*count));
        awaited[other.0] = end.tasks;
        self.push(stream, origin, Task::After(end))
    }

    pub fn push(&mut self, stream: Stream, origin: Origin, task: Task) -> Result<()> {
        // Nothing waits for a release alone, so it is held only behind other tasks.
        let runs_now = stream == DEFAULT_STREAM || (matches!(task, Task::Release(_)) && self.is_idle(stream));
        let (position, backlog) = (self.end_of(stream).tasks, &mut self.backlogs[stream.0]);
        let ticket = Ticket { origin, queue: backlog.queue, serial: self.serials, stream: stream.0, position };
        backlog.held.push_back(Held { task, ticket, awaited: backlog.awaited.clone(), earlier_runs: self.runs.len() });
        (self.serials, self.held) = (self.serials + 1, self.held + 1);
        if runs_now { self.drain(stream) } else { Ok(()) }
    }

    pub fn drain_all(&mut self) -> Result<()> {
        (0..self.backlogs.len()).try_for_each(|stream| self.drain(Stream(stream)))
    }

    /// Runs what the stream's tasks need, and no more.
    pub fn drain(&mut self, stream: Stream) -> Result<()> {
        let mut goals = vec![self.end_of(stream)];
        while let Some(&goal) = goals.last() {
            let backlog = &mut self.backlogs[goal.stream];
            let Some(next) = backlog.held.pop_front_if(|_| backlog.run < goal.tasks) else {
                goals.pop();
                continue;
            };
            if let Task::After(other) = next.task
                && self.backlogs[other.stream].run < other.tasks
            {
                self.backlogs[goal.stream].held.push_front(next);
                goals.push(other);
                continue;
            }
            self.backlogs[goal.stream].run += 1;
            self.held -= 1;
            self.run(next)?;
        }
        Ok(())
    }

    fn run(&mut self, Held { task, ticket, awaited, earlier_runs }: Held) -> Result<()> {
        let has_rivals = self.held > self.backlogs[ticket.stream].held.len();
        let standing = Standing { ticket, awaited: &awaited, runs: &self.runs[earlier_runs..], has_rivals };
        let mut ledger = ledger();
        let start = ledger.clock.start_task();
        match task {
            Task::Command(command) => {
                ledger.command(command, &standing)?;
                command.run_on_host();
            }
            Task::Launch(grid) => grid.run(&mut ledger, standing)?,
            Task::Claim(block, label) => {
                host_memory::poison(block.start, block.len());
                ledger.claim(block, label);
            }
            Task::Release(label) => ledger.release(&label, &standing),
            Task::Stamp(time) => _ = time.set(Instant::now()),
            Task::After(_) => {}
        }
        match self.held {
            0 => self.runs.clear(),
            _ => self.runs.push(Run { ticket, start, end: ledger.clock.now() }),
        }
        Ok(())
    }
}
