//! Tells a program, once, that it spends its time on copies that no clause asked for.
//!
//! The time is estimated from counts and sizes, so that the emulator says what a GPU would.

use std::time::Duration;

use crate::error::Bytes;
use crate::findings;
use crate::program::{Origin, Text};

/// Less is a scalar or a descriptor, which the program cannot help.
const LEAST_BYTES: usize = 4 << 10;
/// A few large copies are how the data gets there.
const LEAST_COPIES: u32 = 100;
const COPY_LATENCY: Duration = Duration::from_micros(25);
const BYTES_PER_NANOSECOND: usize = 20;
const NOTICEABLE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct ImplicitTraffic {
    copies: u32,
    bytes: usize,
    is_told: bool,
}

impl ImplicitTraffic {
    pub fn add(&mut self, origin: Origin, name: Text, bytes: usize) {
        if bytes < LEAST_BYTES || self.is_told {
            return;
        }
        self.copies += 1;
        self.bytes += bytes;
        let time = COPY_LATENCY * self.copies + Duration::from_nanos((self.bytes / BYTES_PER_NANOSECOND) as u64);
        self.is_told = self.copies >= LEAST_COPIES && time >= NOTICEABLE;
        if self.is_told {
            let (copies, bytes) = (self.copies, Bytes(self.bytes));
            let fact = format!("arrays with no data clause, such as `{name}`, have crossed the bus {copies} times");
            let advice = "keep them on the device with a `data` construct, or build with `-gpu=managed`";
            findings::note_once(origin, format_args!("{fact} ({bytes}); {advice}"));
        }
    }
}
