//! The totals for each directive.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use gangway_abi::QUEUE_SYNC;

use super::{Activity, Sample};
use crate::accelerator::Cause;
use crate::device::Kind;
use crate::error::Bytes;
use crate::events::Construct;
use crate::program::Origin;
use crate::work::Direction;

#[derive(Default)]
pub struct Table {
    pub start_up: Duration,
    pub allocation: Duration,
    devices: BTreeSet<(usize, usize)>,
    /// By file and line, or by routine.
    directives: BTreeMap<(&'static [u8], u32), Directive>,
}

pub struct Directive {
    pub origin: Origin,
    pub construct: Construct,
    pub is_synchronous: bool,
    /// Of a compute construct.
    calls: u64,
    /// By line.
    pub kernels: BTreeMap<u32, Kernels>,
    pub transfers: BTreeMap<(&'static [u8], Direction), Total>,
}

pub struct Kernels {
    pub total: Total,
    pub device: Kind,
    /// The least and the most gangs, workers and lanes.
    pub shapes: [[u64; 2]; 3],
}

#[derive(Clone, Copy, Default)]
pub struct Total {
    pub count: u64,
    pub time: Duration,
    pub bytes: usize,
}

impl Total {
    fn add(&mut self, count: u32, time: Duration, bytes: usize) {
        *self =
            Self { count: self.count + u64::from(count), time: self.time + time * count, bytes: self.bytes + bytes };
    }
}

impl Directive {
    pub fn time(&self) -> Duration {
        self.kernels.values().map(|kernels| &kernels.total).chain(self.transfers.values()).map(|total| total.time).sum()
    }
}

impl Table {
    pub fn directives(&self) -> impl Iterator<Item = &Directive> {
        self.directives.values()
    }

    pub fn time(&self) -> Duration {
        self.directives().map(Directive::time).sum()
    }

    fn directive(&mut self, &Cause { origin, construct, queue }: &Cause) -> &mut Directive {
        let key = match origin {
            Origin::Directive(site) => (site.file.as_c_str().to_bytes(), site.line),
            Origin::Call(routine) => (routine.as_bytes(), 0),
        };
        let (calls, kernels, transfers) = Default::default();
        self.directives.entry(key).or_insert(Directive {
            origin,
            construct,
            is_synchronous: queue == QUEUE_SYNC,
            calls,
            kernels,
            transfers,
        })
    }

    pub fn add_call(&mut self, cause: &Cause) {
        self.directive(cause).calls += 1;
    }

    pub(super) fn add(&mut self, sample: &Sample, time: Duration) {
        let (device, number) = sample.device;
        self.devices.insert((device as usize, number));
        let directive = self.directive(&sample.cause);
        match sample.activity {
            Activity::Kernel { site, shape } => {
                let first = Kernels { total: Total::default(), device, shapes: shape.map(|count| [count; 2]) };
                let kernels = directive.kernels.entry(site.line).or_insert(first);
                kernels.total.add(sample.count, time, 0);
                kernels
                    .shapes
                    .iter_mut()
                    .zip(shape)
                    .for_each(|(range, count)| *range = [range[0].min(count), range[1].max(count)]);
            }
            Activity::Transfer { direction, name, bytes } => {
                directive.transfers.entry((name.as_c_str().to_bytes(), direction)).or_default().add(1, time, bytes);
            }
        }
    }
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        use strum::VariantArray;
        let devices: Vec<_> =
            self.devices.iter().map(|&(kind, number)| format!("{} {number}", Kind::VARIANTS[kind])).collect();
        let devices = if devices.is_empty() { "no device".to_owned() } else { devices.join(", ") };
        write!(f, "profile of {devices}; start-up took {:.3} ms", milliseconds(self.start_up))?;
        if !self.allocation.is_zero() {
            write!(f, ", and CUDA's allocator {:.3} ms", milliseconds(self.allocation))?;
        }
        write!(f, "\n  {:>12} {:>6} {:>8}", "ms", "share", "calls")?;
        let whole = milliseconds(self.time()).max(f64::MIN_POSITIVE);
        let mut row = |time, count: u64, text: String| {
            let (time, count) = (milliseconds(time), if count == 0 { String::new() } else { count.to_string() });
            write!(f, "\n  {time:>12.3} {:>5.1}% {count:>8}  {text}", 100.0 * time / whole)
        };
        for directive in self.directives() {
            row(directive.time(), directive.calls, format!("{}{}", directive.origin, title(directive.construct)))?;
            for (line, Kernels { total, shapes, .. }) in &directive.kernels {
                let [gangs, workers, vector] = shapes
                    .map(|[least, most]| if least == most { least.to_string() } else { format!("{least}-{most}") });
                row(
                    total.time,
                    total.count,
                    format!("  kernel at line {line}: gangs={gangs} workers={workers} vector={vector}"),
                )?;
            }
            for ((name, direction), total) in &directive.transfers {
                row(
                    total.time,
                    total.count,
                    format!("  {direction} {}: {}", String::from_utf8_lossy(name), Bytes(total.bytes)),
                )?;
            }
        }
        Ok(())
    }
}

fn title(construct: Construct) -> &'static str {
    match construct {
        Construct::Parallel => " compute",
        Construct::Data => " data",
        Construct::EnterData => " enter data",
        Construct::ExitData => " exit data",
        Construct::Update => " update",
        _ => "",
    }
}
