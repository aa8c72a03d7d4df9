//! The threads of one block as fibers, which meet at barriers and shuffles.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::sync::Mutex;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::grid::scrambled;
use super::ledger::WARP;
use crate::error::{Error, Result};
use crate::host_memory::POISON;
use crate::lock;

/// A CUDA thread may have 512 KiB of locals. Pages that are never touched cost nothing.
const STACK_BYTES: usize = 1 << 20;

/// Why a thread stopped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Request {
    Barrier,
    Shuffle { value: u64, lane: u32, members: u32 },
}

thread_local! {
    /// The running fiber's way back to its scheduler.
    static YIELDER: Cell<*const Yielder<u64, Request>> = const { Cell::new(std::ptr::null()) };
}

/// Stops the calling thread of a kernel until its request is met. Gives a shuffle's value.
pub fn suspend(request: Request) -> Result<u64> {
    let yielder = YIELDER.replace(std::ptr::null());
    // SAFETY: it is set only while its fiber runs, and that fiber is the caller.
    let running = unsafe { yielder.as_ref() };
    let answer =
        running.ok_or_else(|| Error::Internal("a kernel synchronizes without saying so".to_owned()))?.suspend(request);
    YIELDER.set(yielder);
    Ok(answer)
}

/// Stacks with guard pages, on loan from those that earlier launches made.
pub struct Stacks(Vec<DefaultStack>);

static SPARE: Mutex<Vec<DefaultStack>> = Mutex::new(Vec::new());

impl Stacks {
    pub fn take(count: usize) -> Result<Self> {
        let mut spare = lock(&SPARE);
        let stacks = (0..count).map(|_| spare.pop().map_or_else(|| DefaultStack::new(STACK_BYTES), Ok));
        let stacks = stacks.collect::<std::io::Result<_>>();
        stacks.map(Self).map_err(|error| Error::System(format!("cannot make stacks for emulated threads: {error}")))
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        lock(&SPARE).append(&mut self.0);
    }
}

/// Threads that have all arrived, and are about to go on.
pub enum Meeting {
    Block,
    Warp(usize),
}

/// Two threads of one warp, each waiting for the other.
#[derive(Debug, PartialEq)]
pub struct Deadlock {
    pub at_barrier: usize,
    pub at_shuffle: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Ready(u64),
    Waiting(Request),
    Returned,
}

struct Thread<'a> {
    fiber: Coroutine<u64, Request, (), &'a mut DefaultStack>,
    state: State,
}

impl<'a> Thread<'a> {
    fn new(stack: &'a mut DefaultStack, body: impl FnOnce() + 'a) -> Self {
        let start = move |yielder: &Yielder<u64, Request>, _| {
            YIELDER.set(yielder);
            body();
            YIELDER.set(std::ptr::null());
        };
        // SAFETY: the fiber borrows its stack for `'a` too, so it cannot be resumed once `body`'s borrows end.
        Self { fiber: unsafe { Coroutine::with_stack_unchecked(stack, start) }, state: State::Ready(0) }
    }

    /// The lanes that it waits to shuffle with.
    fn members(&self) -> Option<u32> {
        match self.state {
            State::Waiting(Request::Shuffle { members, .. }) => Some(members),
            _ => None,
        }
    }

    fn resume(&mut self) {
        if let State::Ready(answer) = self.state {
            self.state = match self.fiber.resume(answer) {
                CoroutineResult::Yield(request) => State::Waiting(request),
                CoroutineResult::Return(()) => State::Returned,
            };
        }
    }
}

/// Runs `body` for as many threads as there are stacks. `turn` varies their order.
pub fn run_block(
    stacks: &mut Stacks,
    turn: usize,
    body: &dyn Fn(usize),
    meet: &dyn Fn(Meeting),
) -> std::result::Result<(), Deadlock> {
    let threads = stacks.0.iter_mut().enumerate().map(|(index, stack)| Thread::new(stack, move || body(index)));
    let mut threads: Vec<_> = threads.collect();
    let result = schedule(&mut threads, turn, meet);
    if result.is_err() {
        // Dropping a stopped fiber would unwind through the kernel.
        std::mem::forget(threads);
    }
    result
}

/// Each warp runs as far ahead as it can, which is what shows a missing barrier.
fn schedule(threads: &mut [Thread], mut turn: usize, meet: &dyn Fn(Meeting)) -> std::result::Result<(), Deadlock> {
    while threads.iter().any(|thread| thread.state != State::Returned) {
        for warp in scrambled(threads.len().div_ceil(WARP), turn) {
            let (first, end) = (warp * WARP, threads.len().min((warp + 1) * WARP));
            run_warp(&mut threads[first..end], first, turn, meet)?;
        }
        meet(Meeting::Block);
        for thread in threads.iter_mut().filter(|thread| thread.state != State::Returned) {
            thread.state = State::Ready(0);
        }
        turn += 1;
    }
    Ok(())
}

/// Runs until each lane has returned or reached a barrier.
fn run_warp(
    lanes: &mut [Thread],
    first: usize,
    mut turn: usize,
    meet: &dyn Fn(Meeting),
) -> std::result::Result<(), Deadlock> {
    loop {
        scrambled(lanes.len(), turn).for_each(|lane| lanes[lane].resume());
        // A part of the warp goes first, since the whole waits for it.
        let groups = lanes.iter().enumerate().filter_map(|(at, lane)| Some((at, lane.members()?)));
        let Some((at_shuffle, members)) = groups.min_by_key(|(_, members)| members.count_ones()) else { return Ok(()) };
        let is_missed = |at: &usize| members >> at & 1 == 1 && lanes[*at].state == State::Waiting(Request::Barrier);
        if let Some(at_barrier) = (0..lanes.len()).find(is_missed) {
            return Err(Deadlock { at_barrier: first + at_barrier, at_shuffle: first + at_shuffle });
        }
        exchange(lanes, members);
        meet(Meeting::Warp(first / WARP));
        turn += 1;
    }
}

/// On a GPU the value of an absent lane is undefined, so here it is poison.
fn exchange(lanes: &mut [Thread], members: u32) {
    let mut values = [u64::from(POISON) << 32 | u64::from(POISON); WARP];
    for (slot, thread) in values.iter_mut().zip(&*lanes).filter(|(_, thread)| thread.members() == Some(members)) {
        if let State::Waiting(Request::Shuffle { value, .. }) = thread.state {
            *slot = value;
        }
    }
    for thread in lanes.iter_mut().filter(|thread| thread.members() == Some(members)) {
        if let State::Waiting(Request::Shuffle { lane, .. }) = thread.state {
            thread.state = State::Ready(values[lane as usize % WARP]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(threads: usize, body: impl Fn(usize)) -> std::result::Result<(), Deadlock> {
        run_block(&mut Stacks::take(threads).unwrap(), 0, &body, &|_| ())
    }

    fn barrier() {
        suspend(Request::Barrier).unwrap();
    }

    fn shuffle(value: u64, lane: usize) -> u64 {
        suspend(Request::Shuffle { value, lane: lane as u32, members: u32::MAX }).unwrap()
    }

    /// How many threads miss what their neighbour wrote.
    fn stale_reads(between: fn()) -> usize {
        let (written, stale) = (vec![Cell::new(false); 100], Cell::new(0));
        let body = |thread: usize| {
            written[thread].set(true);
            between();
            stale.update(|stale| stale + usize::from(thread > 0 && !written[thread - 1].get()));
        };
        run(100, body).unwrap();
        stale.get()
    }

    #[test]
    fn a_barrier_orders_the_block_and_a_missing_one_shows() {
        assert_eq!(stale_reads(barrier), 0);
        assert!(stale_reads(|| ()) > 0);
        assert!(stale_reads(|| _ = shuffle(0, 0)) > 0, "a warp operation does not order warps");
    }

    #[test]
    fn shuffles_stay_in_their_warp_and_returned_threads_hold_nobody_up() {
        let sums = vec![Cell::new(0); 64];
        let body = |thread: usize| {
            if let Some(sum) = sums.get(thread) {
                sum.set(
                    [16, 8, 4, 2, 1].iter().fold(thread as u64, |sum, bit| sum + shuffle(sum, (thread % WARP) ^ bit)),
                );
                barrier();
            }
        };
        run(70, body).unwrap();
        assert_eq!((sums[3].get(), sums[63].get()), ((0..32).sum(), (32..64).sum()));
    }

    #[test]
    fn a_warp_split_between_a_barrier_and_a_shuffle_is_a_deadlock() {
        let body = |thread| if thread < 40 { barrier() } else { _ = shuffle(0, 0) };
        assert_eq!(run(64, body), Err(Deadlock { at_barrier: 32, at_shuffle: 40 }));
    }
}
