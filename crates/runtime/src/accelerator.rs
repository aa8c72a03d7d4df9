//! One device, with its present table, its memory and its queues.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, Once};

use gangway_abi::QUEUE_SYNC;

use crate::device::{Device, Kind, Stream};
use crate::error::{Error, Result};
use crate::events::{self, Construct, Detail, Event};
use crate::findings::Finding;
use crate::program::{self, Origin};
use crate::work::{Mark, QueueId, State, Work};
use crate::{lock, profile, report, selection, series};

/// The directive or call that is being carried out.
#[derive(Clone, Copy)]
pub struct Cause {
    pub origin: Origin,
    pub construct: Construct,
    /// `QUEUE_SYNC`, or a number from 0 up.
    pub queue: i64,
}

impl Cause {
    pub fn synchronous(origin: Origin, construct: Construct) -> Self {
        Self { origin, construct, queue: QUEUE_SYNC }
    }
}

pub struct Accelerator {
    pub kind: Kind,
    pub number: usize,
    pub device: Box<dyn Device>,
    /// Its latest large kernel took its gangs from last to first.
    pub went_back: AtomicBool,
    state: Mutex<State>,
    /// How many modules have mapped their `declare` data here, or `STOPPED`.
    started_modules: AtomicUsize,
    starting: Mutex<()>,
}

const STOPPED: usize = usize::MAX;

thread_local! {
    static STARTING: Cell<Option<&'static Accelerator>> = const { Cell::new(None) };
}

/// The device that this thread is starting. It stands in for the current one, so that `declare` data goes there.
#[inline]
pub fn starting() -> Option<&'static Accelerator> {
    STARTING.get()
}

extern "C" fn finish() {
    if !report::is_stopping() {
        selection::discovered().filter(|_| Finding::Leaks.is_wanted()).for_each(Accelerator::report_leaks);
        selection::discovered().for_each(|accelerator| accelerator.device.report_unfinished_work());
        profile::finish();
    }
}

impl Accelerator {
    pub fn new(kind: Kind, number: usize, device: Box<dyn Device>) -> Self {
        let state = Mutex::new(State::new(device.properties().memory));
        Self {
            kind,
            number,
            device,
            went_back: AtomicBool::new(false),
            state,
            started_modules: AtomicUsize::new(STOPPED),
            starting: Mutex::default(),
        }
    }

    /// Makes it ready for use, also by modules that were loaded since the last call.
    #[inline]
    pub fn start(&'static self, origin: Origin) -> Result<&'static Self> {
        if self.started_modules.load(Ordering::Acquire) != program::module_count() && starting().is_none() {
            STARTING.set(Some(self));
            let result = self.start_modules(origin);
            STARTING.set(None);
            result?;
        }
        Ok(self)
    }

    pub fn is_started(&self) -> bool {
        self.started_modules.load(Ordering::Acquire) != STOPPED
    }

    #[cold]
    fn start_modules(&self, origin: Origin) -> Result<()> {
        events::load_tools()?;
        let _one_starter = lock(&self.starting);
        let mut first = self.started_modules.load(Ordering::Acquire);
        if first == STOPPED {
            let cause = Cause::synchronous(origin, Construct::Init);
            events::span(Event::DeviceInitStart, self, &cause, Detail::EXPLICIT, || {
                profile::start_up(|| self.device.select())
            })?;
            static AT_EXIT: Once = Once::new();
            AT_EXIT.call_once(|| program::at_exit(finish));
            first = 0;
        }
        let count = program::module_count();
        (first..count).for_each(program::run_startup);
        self.started_modules.store(count, Ordering::Release);
        Ok(())
    }

    /// Ends every data lifetime and frees the memory. The next use starts the device afresh.
    pub fn shut_down(&self, origin: Origin) -> Result<()> {
        let _no_starter = lock(&self.starting);
        if self.started_modules.swap(STOPPED, Ordering::AcqRel) == STOPPED {
            return Ok(());
        }
        let cause = Cause::synchronous(origin, Construct::Shutdown);
        events::span(Event::DeviceShutdownStart, self, &cause, Detail::EXPLICIT, || {
            let mut work = self.work(cause)?;
            work.wait_for_all_queues()?;
            work.delete_everything()?;
            work.return_idle_memory()
        })
    }

    #[inline]
    fn state(&self) -> Result<MutexGuard<'_, State>> {
        if events::in_data_callback() {
            return Err(Error::InvalidArgument("a callback for a data event may not use data or queues".to_owned()));
        }
        Ok(lock(&self.state))
    }

    /// Locks the device, for work on the cause's queue.
    #[inline]
    pub fn work(&self, cause: Cause) -> Result<Work<'_>> {
        series::make_way(self, cause.queue)?;
        let mut state = self.state()?;
        // The CPU does everything at once, so one queue serves.
        let number = if self.kind.is_gpu() { cause.queue } else { QUEUE_SYNC };
        let queue = state.queues.open(number, || self.device.create_stream(number))?;
        Ok(Work { accelerator: self, state, queue, cause })
    }

    /// Does `body`'s work and then, on the synchronous queue, waits for it.
    #[inline]
    pub fn complete<T>(&self, cause: Cause, body: impl FnOnce(&mut Work) -> Result<T>) -> Result<T> {
        let mut work = self.work(cause)?;
        let value = body(&mut work)?;
        work.complete().map(|()| value)
    }

    /// Makes the host wait for the queues with these numbers, or for all.
    pub fn wait(&self, cause: Cause, numbers: Option<&[i64]>) -> Result<()> {
        for (queue, mark, stream) in self.busy_queues(numbers)? {
            self.wait_for(mark, stream, &Cause { queue, ..cause }, Detail::EXPLICIT)?;
        }
        Ok(())
    }

    /// Whether the queues with these numbers, or all, are empty.
    pub fn test(&self, numbers: Option<&[i64]>) -> Result<bool> {
        let mut all_idle = true;
        for (_, mark, stream) in self.busy_queues(numbers)? {
            if self.device.is_idle(stream)? {
                self.state()?.reached(mark);
            } else {
                self.device.hurry(stream)?;
                all_idle = false;
            }
        }
        Ok(all_idle)
    }

    /// The synchronous queue counts as busy, since the program's calls to CUDA's libraries may be on its stream.
    fn busy_queues(&self, numbers: Option<&[i64]>) -> Result<Vec<(i64, Mark, Stream)>> {
        let queues = &mut self.state()?.queues;
        let mut chosen = queues.select(numbers);
        chosen.retain(|&queue| queue == QueueId::SYNC || queues.is_busy(queue));
        Ok(chosen.into_iter().map(|queue| (queues.number(queue), queues.mark(queue), queues.stream(queue))).collect())
    }

    /// Other threads may use the device meanwhile.
    #[inline]
    pub fn wait_for(&self, mark: Mark, stream: Stream, cause: &Cause, detail: Detail) -> Result<()> {
        events::span(Event::WaitStart, self, cause, detail, || {
            self.device.synchronize(stream)?;
            self.state()?.reached(mark);
            Ok(())
        })
    }

    fn report_leaks(&self) {
        let Ok(state) = self.state.try_lock() else { return };
        for entry in state.table.entries().filter(|entry| entry.dynamic > 0 && !entry.is_declared) {
            let name = entry.name;
            let message = format!("`{name}` is still on the device at exit\n  help: add `exit data delete({name})`");
            Finding::Leaks.report(entry.holding().origin, name, message);
        }
    }

    /// What the pool keeps for reuse counts as free.
    pub fn free_bytes(&self) -> Result<usize> {
        if !self.kind.is_gpu() {
            return self.device.free_bytes();
        }
        let unusable = events::in_data_callback() || report::is_stopping();
        Ok(self.device.free_bytes()? + if unusable { 0 } else { self.state()?.memory.idle_bytes() })
    }
}
