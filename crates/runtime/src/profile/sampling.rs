//! Chooses the launches to time on a GPU. An event on each side of every small kernel would slow what it measures.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Sample;

/// Of one kernel with one shape, so many are all timed.
const FIRST_LAUNCHES: u64 = 16;
/// A prime, so that the launches that are timed take in every phase of a short cycle.
const INTERVAL: u64 = 11;

/// A kernel's line, and its gangs.
pub type Key = (&'static [u8], u32, u64);

#[derive(Default)]
pub struct Sampling(BTreeMap<Key, Launches>);

#[derive(Default)]
struct Launches {
    count: u64,
    /// Stands for those since the last that was timed.
    untimed: Option<Sample>,
    latest_time: Duration,
}

impl Sampling {
    /// Returns the sample if it is to be timed. It then stands for the untimed ones before it too.
    pub fn choose(&mut self, key: Key, mut sample: Sample) -> Option<Sample> {
        let launches = self.0.entry(key).or_default();
        launches.count += 1;
        sample.count += launches.untimed.take().map_or(0, |untimed| untimed.count);
        if launches.count <= FIRST_LAUNCHES || launches.count.is_multiple_of(INTERVAL) {
            return Some(sample);
        }
        launches.untimed = Some(sample);
        None
    }

    pub fn note_time(&mut self, key: Key, time: Duration) {
        self.0.entry(key).and_modify(|launches| launches.latest_time = time);
    }

    /// What no timed launch has followed, with the time of the last one before.
    pub fn take_rest(&mut self) -> impl Iterator<Item = (Sample, Duration)> {
        self.0.values_mut().filter_map(|launches| Some((launches.untimed.take()?, launches.latest_time)))
    }
}
