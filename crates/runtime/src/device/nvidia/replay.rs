//! Finds sequences of launches that repeat, so that the driver can be given each as one graph.
//!
//! Launches are cut into batches. One that starts as a recorded batch does is held back for as long as it follows it.

use std::collections::HashMap;
use std::collections::hash_map::DefaultHasher;
use std::hash::{Hash, Hasher};

/// A longer batch would leave the GPU idle for longer while it is gathered.
const MOST_LAUNCHES: usize = 60;
/// A graph of fewer costs as much as its launches.
const LEAST_LAUNCHES: usize = 3;
/// Recording a batch costs about as much as launching it a few times.
const SIGHTINGS_TO_RECORD: u32 = 3;
const MOST_GRAPHS: usize = 256;
const MOST_SIGHTINGS: usize = 4096;

/// What carries out launches of type `L`.
pub trait Launcher<L> {
    type Graph;
    type Error;
    fn launch(&self, launch: &L) -> Result<(), Self::Error>;
    fn record(&self, launches: &[L]) -> Result<Self::Graph, Self::Error>;
    fn replay(&self, graph: &Self::Graph, launches: &[L]) -> Result<(), Self::Error>;
}

pub struct Replay<L, G> {
    /// The first `length` are the batch. The rest are kept for their allocations.
    launches: Vec<L>,
    length: usize,
    sent: usize,
    hasher: DefaultHasher,
    /// By the hash of each start of a recorded batch: the graph, if that is the whole batch.
    starts: HashMap<u64, Option<(Vec<L>, G)>>,
    graphs: usize,
    sightings: HashMap<u64, u32>,
}

impl<L, G> Default for Replay<L, G> {
    fn default() -> Self {
        let (launches, hasher, starts, sightings) = Default::default();
        Self { launches, length: 0, sent: 0, hasher, starts, graphs: 0, sightings }
    }
}

impl<L: Clone + Default + Hash + PartialEq, G> Replay<L, G> {
    /// Adds the launch that `fill` writes over an old one.
    pub fn add<T: Launcher<L, Graph = G>>(&mut self, to: &T, fill: impl FnOnce(&mut L)) -> Result<(), T::Error> {
        if self.launches.len() == self.length {
            self.launches.push(L::default());
        }
        fill(&mut self.launches[self.length]);
        self.launches[self.length].hash(&mut self.hasher);
        self.length += 1;
        if self.length == MOST_LAUNCHES {
            self.flush(to)
        } else if self.sent > 0 || !self.starts.contains_key(&self.hasher.finish()) {
            self.send(to)
        } else {
            Ok(())
        }
    }

    pub fn last(&self) -> Option<&L> {
        self.launches[..self.length].last()
    }

    /// Ends the batch, and leaves nothing held back.
    pub fn flush<T: Launcher<L, Graph = G>>(&mut self, to: &T) -> Result<(), T::Error> {
        let (hash, batch) = (std::mem::take(&mut self.hasher).finish(), &self.launches[..self.length]);
        let result = match self.starts.get(&hash) {
            Some(Some((recorded, graph))) if self.sent == 0 && recorded == batch => to.replay(graph, batch),
            _ => self.send(to).and_then(|()| self.note(hash, to)),
        };
        (self.length, self.sent) = (0, 0);
        result
    }

    fn send<T: Launcher<L, Graph = G>>(&mut self, to: &T) -> Result<(), T::Error> {
        let first = std::mem::replace(&mut self.sent, self.length);
        self.launches[first..self.length].iter().try_for_each(|launch| to.launch(launch))
    }

    fn note<T: Launcher<L, Graph = G>>(&mut self, hash: u64, to: &T) -> Result<(), T::Error> {
        if self.length < LEAST_LAUNCHES || self.graphs == MOST_GRAPHS {
            return Ok(());
        }
        if self.sightings.len() == MOST_SIGHTINGS {
            self.sightings.clear();
        }
        let sightings = self.sightings.entry(hash).or_default();
        *sightings += 1;
        if *sightings == SIGHTINGS_TO_RECORD {
            let (batch, mut hasher) = (&self.launches[..self.length], DefaultHasher::new());
            for launch in batch {
                launch.hash(&mut hasher);
                self.starts.entry(hasher.finish()).or_default();
            }
            self.starts.insert(hash, Some((batch.to_vec(), to.record(batch)?)));
            self.graphs += 1;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};

    use super::*;

    #[derive(Default)]
    struct Log {
        run: RefCell<Vec<u32>>,
        calls: Cell<usize>,
    }

    impl Launcher<u32> for Log {
        type Graph = Vec<u32>;
        type Error = ();

        fn launch(&self, launch: &u32) -> Result<(), ()> {
            self.replay(&vec![*launch], &[])
        }

        fn record(&self, launches: &[u32]) -> Result<Vec<u32>, ()> {
            Ok(launches.to_vec())
        }

        fn replay(&self, graph: &Vec<u32>, _: &[u32]) -> Result<(), ()> {
            self.run.borrow_mut().extend(graph);
            self.calls.set(self.calls.get() + 1);
            Ok(())
        }
    }

    /// Zero stands for a flush. Returns how many calls the driver got.
    fn calls_for(steps: impl Iterator<Item = u32>) -> usize {
        let (mut replay, log, mut asked) = (Replay::default(), Log::default(), Vec::new());
        for step in steps.chain([0]) {
            if step == 0 {
                replay.flush(&log).unwrap();
                assert_eq!(*log.run.borrow(), asked);
            } else {
                replay.add(&log, |launch| *launch = step).unwrap();
                asked.push(step);
            }
        }
        log.calls.get()
    }

    #[test]
    fn a_repeated_sequence_takes_one_call() {
        assert_eq!(calls_for((0..100).flat_map(|_| [1, 2, 3, 4, 0])), 3 * 4 + 97);
    }

    #[test]
    fn a_long_loop_is_replayed_whatever_its_period() {
        for period in [1, 7, 10, 61] {
            assert!(calls_for((1..=period).cycle().take(100_000)) < 14_000, "{period}");
        }
    }

    #[test]
    fn sequences_that_part_from_a_recorded_one_keep_their_order() {
        let others = [&[1, 2, 3, 0][..], &[1, 2, 5, 4, 0], &[1, 2, 3, 4, 5, 0], &[2, 0]];
        let rounds = (0..40).flat_map(|round| [&[1, 2, 3, 4, 0], others[round % 4]].concat());
        assert!(calls_for(rounds) < 160);
    }
}
