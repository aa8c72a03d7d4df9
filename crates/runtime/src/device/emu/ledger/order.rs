//! Which earlier accesses a GPU would be sure to finish before the present one.

use std::sync::Arc;

use super::history::{Mark, Time};
use crate::program::Origin;

pub const WARP: usize = 32;

/// A task's place among all that its device was given.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    pub origin: Origin,
    pub queue: i64,
    pub serial: u64,
    pub stream: usize,
    /// How many tasks came before it on its stream.
    pub position: usize,
}

/// A task that ran while another was held back.
#[derive(Clone, Copy, Debug)]
pub struct Run {
    pub ticket: Ticket,
    pub start: Time,
    pub end: Time,
}

/// For each stream, how many of its tasks something has waited for. Streams past the end count as none.
pub type Awaited = Arc<Vec<usize>>;

/// How the running task stands to the others of its device.
#[derive(Clone, Copy)]
pub struct Standing<'a> {
    pub ticket: Ticket,
    pub awaited: &'a [usize],
    /// Those that ran after it was queued, oldest first. The host had waited for all earlier ones.
    pub runs: &'a [Run],
    /// Whether other streams hold tasks.
    pub has_rivals: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Rival {
    Thread,
    Task(Ticket),
}

#[derive(Default)]
pub struct Clock {
    now: Time,
    task_start: Time,
    gang_start: Time,
    barrier: Time,
    warp_operations: [Time; WARP],
    /// The running gang may see what finished gangs did.
    has_fenced: bool,
}

impl Clock {
    #[inline]
    pub fn now(&self) -> Time {
        self.now
    }

    fn tick(&mut self) -> Time {
        self.now = (self.now + 1).min(Mark::LAST_TIME);
        self.now
    }

    pub fn start_task(&mut self) -> Time {
        self.start_gang();
        self.task_start = self.now;
        self.now
    }

    pub fn start_gang(&mut self) {
        self.pass_barrier();
        (self.gang_start, self.has_fenced) = (self.now, false);
    }

    pub fn pass_barrier(&mut self) {
        self.barrier = self.tick();
    }

    pub fn pass_warp_operation(&mut self, warp: usize) {
        self.warp_operations[warp] = self.tick();
    }

    pub fn fence(&mut self) {
        self.has_fenced = true;
    }

    pub fn is_of_this_gang(&self, time: Time) -> bool {
        time >= self.gang_start
    }

    /// Whether a read now would leave this earlier one of the task on record, or replace it with its like.
    #[inline]
    pub fn keeps(&self, read: Mark) -> bool {
        read.time() == self.now || (read.time() < self.gang_start && !self.has_fenced)
    }

    /// Who made the mark, if they might as well come after `thread` of the running gang. When time has run out,
    /// which takes hours, nobody is a rival.
    #[inline]
    pub fn rival(&self, mark: Mark, thread: usize, standing: &Standing) -> Option<Rival> {
        let time = mark.time();
        if time < self.task_start {
            return standing.runs.first().filter(|first| time >= first.start).and_then(|_| standing.rival(time));
        }
        let is_ordered = if self.is_of_this_gang(time) {
            let warp = thread / WARP;
            mark.thread() == thread
                || time < self.barrier
                || (mark.thread() / WARP == warp && time < self.warp_operations[warp])
        } else {
            self.has_fenced
        };
        (!is_ordered && self.now < Mark::LAST_TIME).then_some(Rival::Thread)
    }
}

impl Standing<'_> {
    fn rival(&self, time: Time) -> Option<Rival> {
        let run = self.runs.get(self.runs.partition_point(|run| run.end < time)).filter(|run| run.start <= time)?;
        let Ticket { stream, position, .. } = run.ticket;
        let is_ordered =
            stream == self.ticket.stream || self.awaited.get(stream).is_some_and(|&count| position < count);
        (!is_ordered).then_some(Rival::Task(run.ticket))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticket(stream: usize, position: usize) -> Ticket {
        Ticket { origin: Origin::Call("test"), queue: 0, serial: 0, stream, position }
    }

    #[test]
    fn threads_are_ordered_by_barriers_warp_operations_and_fences_only() {
        let alone = Standing { ticket: ticket(0, 0), awaited: &[], runs: &[], has_rivals: false };
        let mut clock = Clock::default();
        let mark = Mark::new(clock.start_task(), 1, 0);
        let rivals = |clock: &Clock| [1, 2, 40].map(|thread| clock.rival(mark, thread, &alone).is_some());
        assert_eq!(rivals(&clock), [false, true, true]);
        clock.pass_warp_operation(1);
        assert_eq!(rivals(&clock), [false, true, true]);
        clock.pass_warp_operation(0);
        assert_eq!(rivals(&clock), [false, false, true]);
        clock.pass_barrier();
        assert_eq!(rivals(&clock), [false; 3]);
        clock.start_gang();
        assert_eq!(rivals(&clock), [true; 3]);
        clock.fence();
        assert_eq!(rivals(&clock), [false; 3]);
        clock.start_task();
        assert_eq!(rivals(&clock), [false; 3]);
    }

    #[test]
    fn tasks_are_ordered_by_their_stream_and_by_waits_only() {
        let mut clock = Clock::default();
        let runs = [ticket(1, 0), ticket(2, 0), ticket(2, 1), ticket(3, 0)].map(|ticket| {
            let start = clock.start_task();
            Run { ticket, start, end: start }
        });
        clock.start_task();
        let standing = Standing { ticket: ticket(1, 1), awaited: &[0, 0, 1], runs: &runs, has_rivals: false };
        let rivals = runs.map(|run| clock.rival(Mark::new(run.start, 0, 0), 0, &standing).is_some());
        assert_eq!(rivals, [false, false, true, true]);
    }
}
