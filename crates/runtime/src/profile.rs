//! Where the time goes: `GANGWAY_TIME` and `GANGWAY_TRACE`. The device times its own work, and nothing waits for it.

mod advice;
mod sampling;
mod table;
mod trace;

use std::collections::BTreeMap;
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use gangway_abi::ModuleFlag;

use self::sampling::{Key, Sampling};
use self::table::Table;
use self::trace::Trace;
use crate::accelerator::{Accelerator, Cause};
use crate::device::{Kind, Stamp, Stream};
use crate::error::Result;
use crate::program::{self, Site, Text};
use crate::settings::settings;
use crate::work::Direction;
use crate::{lock, report, selection};

/// Stamps are read when this many more have gathered.
const BATCH: usize = 256;

#[derive(Clone, Copy)]
pub enum Activity {
    /// With its gangs, workers and vector length.
    Kernel {
        site: Site,
        shape: [u64; 3],
    },
    Transfer {
        direction: Direction,
        name: Text,
        bytes: usize,
    },
}

struct Sample {
    device: (Kind, usize),
    cause: Cause,
    activity: Activity,
    queued: Instant,
    /// How many such activities it stands for.
    count: u32,
}

impl Activity {
    fn key(&self) -> Option<Key> {
        let Self::Kernel { site, shape } = self else { return None };
        Some((site.file.as_c_str().to_bytes(), site.line, shape[0]))
    }
}

struct Profile {
    began: Instant,
    pending: Vec<(Sample, [Stamp; 2])>,
    next_reading: usize,
    /// When each queue of each device finished its latest sample.
    busy_until: BTreeMap<(usize, usize, i64), Instant>,
    sampling: Sampling,
    table: Table,
    trace: Option<Trace>,
}

static PROFILE: LazyLock<Mutex<Profile>> = LazyLock::new(|| {
    let (pending, busy_until, sampling, table) = Default::default();
    let trace = settings().trace_file.as_deref().and_then(Trace::create);
    Mutex::new(Profile { began: Instant::now(), pending, next_reading: BATCH, busy_until, sampling, table, trace })
});

fn prints_table() -> bool {
    settings().prints_profile || program::has_flag(ModuleFlag::Time)
}

#[inline]
pub fn is_on() -> bool {
    prints_table() || is_tracing()
}

#[inline]
pub fn is_tracing() -> bool {
    settings().trace_file.is_some()
}

/// Counts `body` as start-up time.
pub fn start_up<T>(body: impl FnOnce() -> T) -> T {
    on_host(body, |table| &mut table.start_up)
}

/// Counts `body` as time in the driver's allocator.
pub fn allocation<T>(body: impl FnOnce() -> T) -> T {
    on_host(body, |table| &mut table.allocation)
}

fn on_host<T>(body: impl FnOnce() -> T, total: fn(&mut Table) -> &mut Duration) -> T {
    if !is_on() {
        return body();
    }
    LazyLock::force(&PROFILE);
    let (start, value) = (Instant::now(), body());
    *total(&mut lock(&PROFILE).table) += start.elapsed();
    value
}

/// A compute construct has ended, as far as the host is concerned.
pub fn region(cause: &Cause, start: Instant) {
    let (time, profile) = (start.elapsed(), &mut *lock(&PROFILE));
    profile.table.add_call(cause);
    if let Some(trace) = &mut profile.trace {
        trace.add_region(cause, start - profile.began, time);
    }
}

pub struct Timer<'a> {
    accelerator: &'a Accelerator,
    stream: Stream,
    sample: Sample,
    start: Stamp,
}

impl<'a> Timer<'a> {
    /// `None` if the profile is off, or only counts this activity.
    #[inline]
    pub fn start(
        accelerator: &'a Accelerator,
        stream: Stream,
        cause: Cause,
        activity: Activity,
    ) -> Result<Option<Self>> {
        if !is_on() {
            return Ok(None);
        }
        let device = (accelerator.kind, accelerator.number);
        let sample = Sample { device, cause, activity, queued: Instant::now(), count: 1 };
        let chosen = match activity.key().filter(|_| accelerator.kind == Kind::Nvidia && !is_tracing()) {
            Some(key) => lock(&PROFILE).sampling.choose(key, sample),
            None => Some(sample),
        };
        chosen
            .map(|sample| Ok(Self { accelerator, stream, sample, start: accelerator.device.stamp(stream)? }))
            .transpose()
    }

    pub fn stop(self) -> Result<()> {
        let Self { accelerator, stream, sample, start } = self;
        let stamps = [start, accelerator.device.stamp(stream)?];
        let mut profile = lock(&PROFILE);
        profile.pending.push((sample, stamps));
        if profile.pending.len() >= profile.next_reading { profile.read_stamps() } else { Ok(()) }
    }
}

impl Profile {
    fn read_stamps(&mut self) -> Result<()> {
        for (sample, stamps) in std::mem::take(&mut self.pending) {
            let (kind, number) = sample.device;
            match selection::device(kind, number as i64)?.device.elapsed(&stamps[0], &stamps[1])? {
                Some(time) => self.add(&sample, &stamps[0], time),
                None => self.pending.push((sample, stamps)),
            }
        }
        self.next_reading = 2 * self.pending.len() + BATCH;
        Ok(())
    }

    fn add(&mut self, sample: &Sample, start: &Stamp, time: Duration) {
        self.table.add(sample, time);
        sample.activity.key().into_iter().for_each(|key| self.sampling.note_time(key, time));
        let Some(trace) = &mut self.trace else { return };
        let queue = (sample.device.0 as usize, sample.device.1, sample.cause.queue);
        let free = self.busy_until.entry(queue).or_insert(sample.queued);
        // A GPU gives only lengths of time. Its work starts when it is queued, or when the work before it ends.
        let exact = if let Stamp::Clock(start) = start { start.get().copied() } else { None };
        let start = exact.unwrap_or(sample.queued.max(*free));
        *free = start + time;
        trace.add(sample, start - self.began, time);
    }
}

/// At exit. Work that the program never waited for is left out.
pub fn finish() {
    if !is_on() {
        return;
    }
    let mut profile = lock(&PROFILE);
    if let Err(error) = profile.read_stamps() {
        report::log(format_args!("warning: the profile is not complete: {error}"));
    }
    let Profile { sampling, table, .. } = &mut *profile;
    sampling.take_rest().for_each(|(sample, time)| table.add(&sample, time));
    let advice = advice::advise(&profile.table);
    if let Some(trace) = profile.trace.take() {
        trace.finish(&advice);
    }
    if prints_table() {
        let advice: String = advice.iter().map(|line| format!("\n  advice: {line}")).collect();
        report::log(format_args!("{}{advice}", profile.table));
    }
}
