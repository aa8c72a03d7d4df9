//! A compute construct, from its start to its end.

use std::cell::Cell;
use std::ffi::CString;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use gangway_abi::Action;
use gangway_cuda::Nvtx;

use crate::accelerator::{Accelerator, Cause};
use crate::comparison::{Comparison, Elements};
use crate::data::{Clause, Lifetime};
use crate::device::{DEFAULT_STREAM, Kind, Launch, Purpose, Stream};
use crate::error::Result;
use crate::events::{self, Construct, Detail, Event, Span};
use crate::profile::{self, Activity, Timer};
use crate::program::{Module, Origin, Site, Text};
use crate::settings::settings;
use crate::work::{Block, Direction, QueueId, Transfer};
use crate::{lock, report, selection, series};

/// The lists of a region. A GPU's are reused, so that a launch allocates nothing, and the CPU's mostly stay empty.
#[derive(Default)]
struct Lists {
    clauses: Vec<Clause>,
    /// With its slot and its purpose.
    scratch: Vec<(Option<u32>, Text, Block)>,
}

static SPARE_LISTS: Mutex<Vec<Lists>> = Mutex::new(Vec::new());

pub struct Region {
    pub accelerator: &'static Accelerator,
    pub module: Module,
    pub scratch_budget: usize,
    pub is_in_series: bool,
    /// The device's count of commands, when the region began.
    commands: u64,
    cause: Cause,
    stream: Stream,
    /// The count of finished gangs: the queue's on a GPU, and its own on the CPU, where regions may run at once.
    device_counter: Option<usize>,
    host_counter: AtomicU32,
    lists: Lists,
    span: Span,
    /// If the profile is on.
    start: Option<Instant>,
    comparison: Option<Box<Comparison>>,
    has_run: bool,
    /// The next launch takes its gangs from last to first.
    goes_back: Cell<bool>,
}

impl Region {
    pub fn begin(site: Site, module: Module, offload: bool, queue: i64) -> Result<Self> {
        let origin = Origin::Directive(site);
        crate::openmp::follow_tasks(origin, queue)?;
        let accelerator =
            if offload { selection::current(origin) } else { selection::device(Kind::Host, 0)?.start(origin) }?;
        let cause = Cause { origin, construct: Construct::Parallel, queue: selection::queue(queue)? };
        Nvtx::attached().inspect(|nvtx| nvtx.push(&CString::new(site.to_string()).unwrap_or_default()));
        let span = Span::start(Event::ComputeStart, accelerator, &cause, Detail::EXPLICIT);
        let memory = accelerator.device.properties().memory;
        let mut region = Self {
            accelerator,
            module,
            scratch_budget: memory / 4,
            is_in_series: false,
            cause,
            stream: DEFAULT_STREAM,
            device_counter: None,
            commands: 0,
            host_counter: AtomicU32::new(0),
            lists: Lists::default(),
            span,
            start: profile::is_on().then(Instant::now),
            comparison: None,
            has_run: false,
            goes_back: Cell::new(false),
        };
        // A loop on the CPU may take less time than locking the device, and seldom needs that.
        if accelerator.kind.is_gpu() { region.join_queue() } else { series::make_way(accelerator, cause.queue) }?;
        Ok(region)
    }

    fn join_queue(&mut self) -> Result<()> {
        let mut work = self.accelerator.work(self.cause)?;
        let free = work.device().properties().memory - work.state.memory.used_bytes();
        self.scratch_budget = self.scratch_budget.min(free / 2);
        (self.is_in_series, self.stream) = (series::is_open(), work.stream());
        self.device_counter = Some(work.finished_counter()?);
        self.commands = work.state.commands;
        self.lists = lock(&SPARE_LISTS).pop().unwrap_or_default();
        Ok(())
    }

    pub fn origin(&self) -> Origin {
        self.cause.origin
    }

    /// Whether it is the GPU's turn to run the body, and on how many processors it runs.
    pub fn processors(&self) -> (bool, u32) {
        if self.is_rehearsing() {
            (false, 1)
        } else {
            (self.accelerator.kind.is_gpu(), self.accelerator.device.properties().processors)
        }
    }

    fn is_rehearsing(&self) -> bool {
        self.comparison.is_some() && !self.has_run
    }

    /// `-gpu=autocompare`. Gives the device bases for the body's next run: first on the CPU, then on the GPU.
    pub fn next_pass(&mut self, elements: impl Iterator<Item = Elements>) -> Result<Option<Vec<usize>>> {
        let clauses = &self.lists.clauses;
        if self.has_run {
            let comparison = self.comparison.take();
            comparison.map(|comparison| comparison.finish(&mut self.accelerator.work(self.cause)?)).transpose()?;
            return Ok(None);
        }
        if self.comparison.is_none() && self.accelerator.kind.is_gpu() {
            self.comparison =
                Comparison::start(&mut self.accelerator.work(self.cause)?, clauses, elements)?.map(Box::new);
            if let Some(comparison) = &self.comparison {
                return Ok(Some(comparison.bases.clone()));
            }
        }
        self.has_run = true;
        Ok(Some(clauses.iter().map(|clause| clause.device_base).collect()))
    }

    /// It is valid while the region stays where it is.
    pub fn finished_counter(&self) -> *mut u32 {
        self.device_counter
            .filter(|_| !self.is_rehearsing())
            .map_or(self.host_counter.as_ptr(), |address| address as *mut u32)
    }

    /// Gives the clauses back, with their device bases.
    pub fn map(&mut self, named: impl Iterator<Item = Result<Clause>>) -> Result<&[Clause]> {
        let (accelerator, cause, clauses) = (self.accelerator, self.cause, &mut self.lists.clauses);
        for clause in named {
            clauses.push(clause?);
        }
        events::span(Event::EnterDataStart, accelerator, &cause, Detail::IMPLICIT, || {
            if clauses.is_empty() {
                return Ok(());
            }
            let mut work = accelerator.work(cause)?;
            if accelerator.kind.is_gpu() {
                return work.enter(clauses, Lifetime::ComputeRegion).map(|()| work.check_fingerprints(clauses));
            }
            let mut private = clauses.iter_mut().filter(|clause| clause.action == Action::FirstPrivate);
            private.try_for_each(|clause| work.copy_privately(clause))
        })?;
        Ok(&self.lists.clauses)
    }

    /// Takes the place of what the slot had.
    pub fn scratch(&mut self, slot: Option<u32>, bytes: usize, purpose: Text) -> Result<usize> {
        if let Some(comparison) = self.comparison.as_mut().filter(|_| !self.has_run) {
            return Ok(comparison.scratch(slot, bytes));
        }
        // A short kernel on the CPU asks for none, and has no time for the pool.
        if bytes == 0 && !self.accelerator.kind.is_gpu() {
            return Ok(std::ptr::dangling::<u128>().addr());
        }
        let mut work = self.accelerator.work(self.cause)?;
        for (_, purpose, block) in self.lists.scratch.extract_if(.., |held| slot.is_some() && held.0 == slot) {
            // The kernels that used it are not counted yet.
            work.state.queues.submitted(work.queue);
            work.release(purpose, block)?;
        }
        let block = work.allocate(purpose, Purpose::Private, 0..bytes)?;
        let address = block.address;
        self.lists.scratch.push((slot, purpose, block));
        Ok(address)
    }

    pub fn fetch(&self, host: Range<usize>, device: usize) -> Result<()> {
        let (name, area) = (c"the loop's condition".into(), host.into());
        let transfer = Transfer { name, direction: Direction::Download, area, device, implicit: true };
        if !self.processors().0 {
            transfer.command(area.start, area.pitch).run_on_host();
            return Ok(());
        }
        self.accelerator.work(self.cause)?.transfer(transfer)?;
        self.accelerator.wait(self.cause, Some(&[self.cause.queue]))
    }

    /// Whether the next launch should go backward, as it should after one that went forward.
    pub fn turn(&self) -> bool {
        self.goes_back.set(!self.accelerator.went_back.load(Ordering::Relaxed));
        self.goes_back.get()
    }

    /// The device is not locked meanwhile, since on the CPU this runs the kernel.
    pub fn launch(&self, launch: &Launch) -> Result<()> {
        let Self { accelerator, stream, .. } = *self;
        if self.is_rehearsing() {
            return selection::device(Kind::Host, 0)?.device.launch(stream, launch);
        }
        // A small kernel leaves the cache much as it was.
        if launch.gangs() > accelerator.device.properties().processors.into() {
            accelerator.went_back.store(self.goes_back.take(), Ordering::Relaxed);
        }
        if settings().logs_launches {
            let (site, kind, gangs, shape) = (launch.site, accelerator.kind, launch.gangs(), launch.shape);
            report::log(format_args!(
                "launch {site} device={kind} gangs={gangs} workers={} vector={}",
                shape.workers, shape.vector
            ));
        }
        let cause = Cause { origin: Origin::Directive(launch.site), ..self.cause };
        events::span(Event::LaunchStart, accelerator, &cause, Detail::Launch(launch), || {
            if self.start.is_some() {
                accelerator.device.load(launch)?;
            }
            let shape = [launch.gangs(), launch.shape.workers.into(), launch.shape.vector.into()];
            let timer = Timer::start(accelerator, stream, self.cause, Activity::Kernel { site: launch.site, shape })?;
            accelerator.device.launch(stream, launch)?;
            timer.map_or(Ok(()), Timer::stop)
        })
    }

    pub fn end(self) -> Result<()> {
        let Self { accelerator, cause, mut lists, span, start, is_in_series, commands, .. } = self;
        let is_unseen = is_in_series && !lists.clauses.iter().any(Clause::may_share_memory);
        events::span(Event::ExitDataStart, accelerator, &cause, Detail::IMPLICIT, || {
            let holds_nothing = lists.clauses.is_empty() && lists.scratch.is_empty();
            if !accelerator.kind.is_gpu() && holds_nothing && !events::has_listeners() {
                return Ok(());
            }
            let mut work = accelerator.work(cause)?;
            work.state.queues.submitted(work.queue);
            lists.scratch.drain(..).try_for_each(|(_, purpose, block)| work.release(purpose, block))?;
            work.exit_region(&mut lists.clauses)?;
            let may_go_on = is_in_series && work.queue != QueueId::SYNC || is_unseen && work.state.commands == commands;
            series::leave_unfinished(may_go_on.then_some((accelerator, cause)));
            if may_go_on { Ok(()) } else { work.complete() }
        })?;
        start.inspect(|&start| profile::region(&cause, start));
        if accelerator.kind.is_gpu() {
            lists.clauses.clear();
            lock(&SPARE_LISTS).push(lists);
        }
        span.end(accelerator, &cause, Detail::EXPLICIT);
        Nvtx::attached().inspect(|nvtx| nvtx.pop());
        Ok(())
    }
}
