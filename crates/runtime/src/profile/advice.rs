//! The few things most worth doing. They rest on counts and sizes, so the emulator gives a GPU's advice.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::time::Duration;

use super::table::{Directive, Table};
use crate::device::Kind;
use crate::error::Bytes;
use crate::events::Construct;

const MOST_ITEMS: usize = 5;
const NAMES_LISTED: usize = 4;
/// Fewer than this many of anything are no pattern.
const OFTEN: u64 = 10;
const LEAST_BYTES: usize = 4 << 10;
/// About what a launch and its wait cost on a GPU.
const SHORT_KERNEL: Duration = Duration::from_micros(10);
const MANY_LAUNCHES: u64 = 1000;

pub fn advise(table: &Table) -> Vec<String> {
    let mut traffic: Vec<_> = table.directives().filter_map(repeated_transfers).collect();
    traffic.sort_by_key(|&(bytes, _)| Reverse(bytes));
    let kernels = table.directives().flat_map(|directive| poor_kernels(directive, table.time()));
    traffic.into_iter().map(|(_, text)| text).chain(kernels).take(MOST_ITEMS).collect()
}

fn repeated_transfers(directive: &Directive) -> Option<(usize, String)> {
    let repeated = || {
        directive
            .transfers
            .iter()
            .filter(|(_, total)| total.count >= OFTEN && total.bytes / total.count as usize >= LEAST_BYTES)
    };
    let names: BTreeSet<_> = repeated().map(|((name, _), _)| format!("`{}`", String::from_utf8_lossy(name))).collect();
    let (count, bytes) =
        repeated().fold((0, 0), |(count, bytes), (_, total)| (count + total.count, bytes + total.bytes));
    let names: Vec<_> = names.into_iter().collect();
    let subject = match names.split_last()? {
        (only, []) => only.clone(),
        _ if names.len() > NAMES_LISTED => {
            format!("{} and {} more", names[..NAMES_LISTED].join(", "), names.len() - NAMES_LISTED)
        }
        (last, others) => format!("{} and {last}", others.join(", ")),
    };
    let mend = match directive.construct {
        Construct::Parallel => "put a `data` construct around the loop that repeats this construct",
        Construct::Data | Construct::EnterData | Construct::ExitData => {
            "move this directive out of the loop that repeats it"
        }
        _ => "move only the part that is needed, or do the host's work on the device",
    };
    Some((bytes, format!("{}: {subject} crossed the bus {count} times ({}): {mend}", directive.origin, Bytes(bytes))))
}

fn poor_kernels(directive: &Directive, whole: Duration) -> impl Iterator<Item = String> {
    directive.kernels.iter().filter(|(_, kernels)| kernels.device.is_gpu()).filter_map(move |(line, kernels)| {
        let (total, [gangs, workers, vector]) = (kernels.total, kernels.shapes.map(|[_, most]| most));
        let is_short = total.time.div_f64(total.count as f64) < SHORT_KERNEL;
        let text = if kernels.device == Kind::Nvidia
            && is_short
            && total.count >= MANY_LAUNCHES
            && directive.is_synchronous
        {
            "is too short to hide the wait after each launch: add `async`, and `wait` where the host needs the results"
        } else if is_short || total.time < whole / 10 || gangs > 1 {
            return None;
        } else if workers * vector == 1 {
            "runs on one thread: `-Minfo` says what keeps its loops sequential"
        } else {
            "runs as one gang, which leaves most of a GPU idle: `collapse` its loops, or spread one over `gang`"
        };
        Some(format!("{}: the kernel at line {line} {text}", directive.origin))
    })
}
