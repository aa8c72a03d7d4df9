//! A timeline in the Trace Event format, which Perfetto opens. Each line holds one event.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use gangway_abi::QUEUE_SYNC;

use super::{Activity, Sample};
use crate::accelerator::Cause;
use crate::program::Origin;
use crate::report;

/// A process of the format stands for the host or a device, and a thread for a host thread or a queue.
type Track = (usize, u64);

pub struct Trace {
    path: &'static Path,
    file: io::Result<BufWriter<File>>,
    tracks: BTreeSet<Track>,
}

impl Trace {
    pub fn create(path: &'static Path) -> Option<Self> {
        let mut trace = Self { path, file: File::create(path).map(BufWriter::new), tracks: BTreeSet::new() };
        trace.write(format_args!("["));
        trace.is_sound().then_some(trace)
    }

    pub fn add_region(&mut self, cause: &Cause, start: Duration, time: Duration) {
        static THREADS: AtomicU64 = AtomicU64::new(0);
        thread_local!(static THREAD: u64 = THREADS.fetch_add(1, Ordering::Relaxed));
        let thread = THREAD.with(|thread| *thread);
        self.name((1, thread + 1), "host", format_args!("thread {thread}"));
        self.event((1, thread + 1), "region", cause.origin, [start, time], cause.origin, format_args!(""));
    }

    pub(super) fn add(&mut self, sample: &Sample, start: Duration, time: Duration) {
        let ((kind, number), Cause { origin, queue, .. }) = (sample.device, sample.cause);
        let track = (1000 * (kind as usize + 1) + number, queue.abs_diff(QUEUE_SYNC) + 1);
        match queue {
            QUEUE_SYNC => self.name(track, format_args!("{kind} {number}"), "synchronous"),
            _ => self.name(track, format_args!("{kind} {number}"), format_args!("queue {queue}")),
        }
        match sample.activity {
            Activity::Kernel { site, shape: [gangs, workers, vector] } => {
                let shape = format_args!(r#","gangs":{gangs},"workers":{workers},"vector":{vector}"#);
                self.event(track, "kernel", site, [start, time], Origin::Directive(site), shape);
            }
            Activity::Transfer { direction, name, bytes } => {
                let details = format_args!(r#","variable":{},"bytes":{bytes}"#, Quoted(name));
                self.event(track, direction, format_args!("{direction} {name}"), [start, time], origin, details);
            }
        }
    }

    pub fn finish(mut self, advice: &[String]) {
        let advice: Vec<_> = advice.iter().map(|line| Quoted(line).to_string()).collect();
        self.write(format_args!(
            r#"{{"ph":"M","name":"advice","pid":1,"tid":1,"args":{{"advice":[{}]}}}}"#,
            advice.join(",")
        ));
        self.write(format_args!("]"));
        self.file = self.file.and_then(|mut file| file.flush().map(|()| file));
        self.is_sound();
    }

    fn name(&mut self, track @ (pid, tid): Track, process: impl Display, thread: impl Display) {
        if self.tracks.insert(track) {
            for (what, name) in [("process", Quoted(process).to_string()), ("thread", Quoted(thread).to_string())] {
                self.write(format_args!(
                    r#"{{"ph":"M","name":"{what}_name","pid":{pid},"tid":{tid},"args":{{"name":{name}}}}},"#
                ));
            }
        }
    }

    fn event(
        &mut self,
        (pid, tid): Track,
        category: impl Display,
        name: impl Display,
        times: [Duration; 2],
        origin: Origin,
        details: fmt::Arguments,
    ) {
        let ([start, time], name) = (times.map(|time| time.as_secs_f64() * 1e6), Quoted(name));
        let (file, line) = match origin {
            Origin::Directive(site) => (Quoted(site.file).to_string(), site.line),
            Origin::Call(routine) => (Quoted(routine).to_string(), 0),
        };
        let head = format_args!(r#""ph":"X","cat":"{category}","name":{name},"pid":{pid},"tid":{tid}"#);
        self.write(format_args!(
            r#"{{{head},"ts":{start:.3},"dur":{time:.3},"args":{{"file":{file},"line":{line}{details}}}}},"#
        ));
    }

    fn write(&mut self, line: fmt::Arguments) {
        if let Some(error) = self.file.as_mut().ok().and_then(|file| writeln!(file, "{line}").err()) {
            self.file = Err(error);
        }
    }

    /// Warns if it is not. The program's own work is worth more than its trace, so it goes on.
    fn is_sound(&self) -> bool {
        let warn = |error: &&io::Error| {
            report::log(format_args!("warning: cannot write the trace {}: {error}", self.path.display()))
        };
        self.file.as_ref().inspect_err(warn).is_ok()
    }
}

/// As a JSON string.
struct Quoted<T>(T);

impl<T: Display> Display for Quoted<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("\"")?;
        self.0.to_string().chars().try_for_each(|c| match c {
            '"' | '\\' | ..' ' => write!(f, "\\u{:04x}", c as u32),
            _ => c.fmt(f),
        })?;
        f.write_str("\"")
    }
}
