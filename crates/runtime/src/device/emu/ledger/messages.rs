//! What the user is told. Each message says what happened, and then the mend.

use std::ops::Range;

use gangway_abi::{QUEUE_SYNC, Touch};

use super::{Access, Ticket};
use crate::device::{Label, Purpose};
use crate::error::Bytes;
use crate::findings::Finding;
use crate::program::{Origin, Site, Text};

pub enum Stray<'a> {
    Outside(&'a Label),
    Deleted(&'a Label, Origin),
    Host,
}

pub fn stray(name: Text, access: &Access, stray: Stray) -> String {
    let verb = if matches!(access.touch, Touch::Read | Touch::AtomicRead) { "reads" } else { "writes" };
    let subject = if name.as_c_str().is_empty() { "memory".to_owned() } else { format!("`{name}`") };
    let address = access.bytes.start;
    match stray {
        Stray::Outside(label) => {
            let Label { name, origin, range, .. } = label;
            let help = match label.purpose {
                Purpose::CopyOf(_) => "check the subscript, or name a larger section in that clause",
                Purpose::Private | Purpose::Raw => "check the subscript against the size",
            };
            let (base, size, unit) = match access.base {
                0 => (range.start, 1, "byte"),
                base => (base, access.bytes.len().max(1), "element"),
            };
            let offset = |address: usize| (address.wrapping_sub(base) as isize).div_euclid(size as isize);
            format!(
                "the kernel {verb} {subject} outside its device memory: at {unit} offset {}, where the device has \
                 offsets {} to {}\n  note: that memory is `{name}`, from {origin}\n  help: {help}",
                offset(address),
                offset(range.start),
                offset(range.end) - 1
            )
        }
        Stray::Deleted(Label { name, .. }, origin) => format!(
            "the kernel {verb} {subject} in the device's copy of `{name}`, which was deleted at {origin}\n  help: \
             keep that data on the device until this construct has run, or attach the pointer again"
        ),
        Stray::Host if address < 1 << 16 => format!("the kernel {verb} {subject} through a null pointer"),
        Stray::Host => format!(
            "the kernel {verb} {subject} at {address:#x}, which is not device memory\n  help: if a pointer inside \
             other data leads there, name its target in a data clause too; if not, check the subscript"
        ),
    }
}

pub fn copy_outside(label: &Label, bytes: &Range<usize>, origin: Origin) -> String {
    format!(
        "the copy of {} that {origin} asked for runs past the end of `{}`, which has {} from there on",
        Bytes(bytes.len()),
        label.name,
        Bytes(label.range.end - bytes.start)
    )
}

#[derive(Clone, Copy)]
pub enum Race {
    Writes,
    Update,
    /// With whether the second access is the write.
    Dependence {
        writes: bool,
    },
}

pub fn race(name: Text, race: Race, other: Site, kernel: Origin) -> String {
    let (what, help) = match race {
        Race::Writes => (
            format!("two threads write different values to one element, here and at {other}"),
            format!(
                "if each iteration needs its own `{name}`, add `private({name})` to the loop; if any one value will \
                 do, write it under `atomic write`"
            ),
        ),
        Race::Update => (
            format!("a thread reads an element here while another updates it at {other}"),
            format!("add a `reduction` clause for `{name}` to the loop, or put `atomic update` before the statement"),
        ),
        Race::Dependence { writes } => {
            let (this, that) = if writes { ("writes", "reads") } else { ("reads", "writes") };
            (
                format!("a thread {this} an element here while another {that} it at {other}"),
                "the iterations depend on each other: write the results to another array, mark the loop `seq`, or \
                 end the construct between the two accesses"
                    .to_owned(),
            )
        }
    };
    format!("race on `{name}`: {what}\n  note: in the kernel at {kernel}\n  help: {help}")
}

pub fn unset(name: Text, label: &Label, has_rivals: bool) -> String {
    let start = format!("the kernel reads an element of `{name}` that was never written on the device");
    let queues = if has_rivals { "\n  note: other queues still hold work, so a `wait` may be missing" } else { "" };
    let origin = label.origin;
    match label.purpose {
        Purpose::CopyOf(_) => format!(
            "{start}\n  note: its device copy is from {origin}{}{queues}\n  help: use `copy` or `copyin` there, or add \
             `update device({name})` once the host has set it",
            idle_copy(label)
        ),
        Purpose::Private => format!("{start}\n  help: a private array starts undefined: set it, or use `firstprivate`"),
        Purpose::Raw => {
            format!("{start}\n  note: its memory is from {origin}{queues}\n  help: copy values to it first")
        }
    }
}

pub fn stale(name: Text, label: &Label) -> String {
    format!(
        "the kernel reads an old value of `{name}`: the host has changed it since it was sent\n  note: its device \
         copy is from {}{}\n  help: add `update device({name})` after the host's change",
        label.origin,
        idle_copy(label)
    )
}

fn idle_copy(label: &Label) -> String {
    let note = |origin| format!("\n  note: the clause at {origin} moved nothing, because the data was present already");
    label.idle_copy().map_or_else(String::new, note)
}

pub fn discarded(label: &Label, written: Site) -> String {
    let name = label.name;
    format!(
        "`{name}` is deleted from the device, and what a kernel wrote to it at {written} was never used\n  help: if \
         the host needs those values, use `copy` or `copyout`, or add `update self({name})` before this"
    )
}

/// The wait belongs before whichever was queued later.
pub fn report_missing_wait(name: Text, one: Ticket, other: Ticket) {
    let (first, second) = if one.serial < other.serial { (one, other) } else { (other, one) };
    let (origin, queue) = (first.origin, first.queue);
    if queue == QUEUE_SYNC {
        return;
    }
    let message = format!(
        "a wait is missing: this uses `{name}` while the work that {origin} put on queue {queue} may still do so, and \
         one of them changes it\n  help: add `wait({queue})` here, or use `async({queue})` for both"
    );
    Finding::Waits.report(second.origin, origin, message);
}

pub fn report_never_awaited(Ticket { origin, queue, .. }: Ticket) {
    let message = format!(
        "a wait is missing: the program ended before these results reached the host\n  help: add `wait({queue})` \
         before the host uses them"
    );
    Finding::Waits.report(origin, "exit", message);
}
