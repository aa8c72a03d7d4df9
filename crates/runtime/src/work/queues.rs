//! What the host knows of the progress of a device's queues. Each piece of work takes the next ticket of one clock.

use std::collections::{BTreeMap, VecDeque};

use gangway_abi::QUEUE_SYNC;

use crate::device::{DEFAULT_STREAM, Stream};
use crate::error::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct QueueId(usize);

impl QueueId {
    pub const SYNC: Self = Self(0);
}

/// A point in one queue's work.
#[derive(Clone, Copy, Debug)]
pub struct Mark {
    pub queue: QueueId,
    ticket: u64,
}

/// The work that may still use a block.
#[derive(Clone, Copy, Debug)]
pub enum Fence {
    Passed,
    Queue(Mark),
    AllQueues { ticket: u64 },
}

struct Queue {
    number: i64,
    stream: Stream,
    /// The tickets of its latest work, and of the latest known to be done.
    last: u64,
    done: u64,
    /// The program has its stream, so there may always be more work on it.
    exposed: bool,
    /// For each of its waits, the ticket and what it waits for.
    waits: VecDeque<(u64, Mark)>,
    finished_counter: Option<usize>,
}

impl Queue {
    fn new(number: i64, stream: Stream) -> Self {
        Self { number, stream, last: 0, done: 0, exposed: false, waits: VecDeque::new(), finished_counter: None }
    }
}

pub struct Queues {
    all: Vec<Queue>,
    by_number: BTreeMap<i64, QueueId>,
    clock: u64,
}

impl Queues {
    pub fn new() -> Self {
        let all = vec![Queue::new(QUEUE_SYNC, DEFAULT_STREAM)];
        Self { all, by_number: [(QUEUE_SYNC, QueueId::SYNC)].into(), clock: 0 }
    }

    #[inline]
    pub fn open(&mut self, number: i64, create_stream: impl FnOnce() -> Result<Stream>) -> Result<QueueId> {
        if let Some(&queue) = self.by_number.get(&number) {
            return Ok(queue);
        }
        let queue = QueueId(self.all.len());
        self.all.push(Queue::new(number, create_stream()?));
        self.by_number.insert(number, queue);
        Ok(queue)
    }

    /// Those of these numbers that were ever used, or all.
    pub fn select(&self, numbers: Option<&[i64]>) -> Vec<QueueId> {
        match numbers {
            Some(numbers) => numbers.iter().filter_map(|number| self.by_number.get(number)).copied().collect(),
            None => self.by_number.values().copied().collect(),
        }
    }

    pub fn number(&self, queue: QueueId) -> i64 {
        self.all[queue.0].number
    }

    pub fn stream(&self, queue: QueueId) -> Stream {
        self.all[queue.0].stream
    }

    pub fn set_stream(&mut self, queue: QueueId, stream: Stream) {
        self.all[queue.0].stream = stream;
    }

    pub fn expose(&mut self, queue: QueueId) {
        self.all[queue.0].exposed = true;
    }

    pub fn is_exposed(&self, queue: QueueId) -> bool {
        self.all[queue.0].exposed
    }

    /// The address of the device's count of finished gangs. Kernels of one queue take turns with it.
    pub fn finished_counter(&mut self, queue: QueueId) -> &mut Option<usize> {
        &mut self.all[queue.0].finished_counter
    }

    pub fn is_busy(&self, queue: QueueId) -> bool {
        let queue = &self.all[queue.0];
        queue.done < queue.last || queue.exposed
    }

    pub fn are_idle(&self) -> bool {
        self.has_passed(self.fence_all(), None)
    }

    /// Call it after the work is on the stream, or a thread that waits meanwhile would take it for done.
    pub fn submitted(&mut self, queue: QueueId) {
        self.clock += 1;
        self.all[queue.0].last = self.clock;
    }

    /// Notes that the latest work of `queue` waits for all that `other` holds.
    pub fn follows(&mut self, queue: QueueId, other: QueueId) {
        let wait = (self.all[queue.0].last, self.mark(other));
        self.all[queue.0].waits.push_back(wait);
    }

    /// The end of what the queue holds now.
    pub fn mark(&mut self, queue: QueueId) -> Mark {
        if self.is_exposed(queue) {
            self.submitted(queue);
        }
        Mark { queue, ticket: self.all[queue.0].last }
    }

    /// A fence after the work of `queue`. On the synchronous one, after all: a program that frees data before it has
    /// waited should not see another array's values in it.
    pub fn fence(&mut self, queue: QueueId) -> Fence {
        if queue == QueueId::SYNC { self.fence_all() } else { Fence::Queue(self.mark(queue)) }
    }

    pub fn fence_all(&self) -> Fence {
        Fence::AllQueues { ticket: self.clock }
    }

    /// Notes that everything up to `mark` is done, and so is whatever that waited for.
    pub fn reached(&mut self, mark: Mark) {
        let (mut next, mut implied) = (Some(mark), Vec::new());
        while let Some(Mark { queue, ticket }) = next {
            let queue = &mut self.all[queue.0];
            queue.done = queue.done.max(ticket);
            while let Some((_, awaited)) = queue.waits.pop_front_if(|wait| wait.0 <= ticket) {
                implied.push(awaited);
            }
            next = implied.pop();
        }
    }

    pub fn has_reached(&self, mark: Mark) -> bool {
        self.all[mark.queue.0].done >= mark.ticket
    }

    /// Whether the work before the fence is done, apart from that of `except`, which runs in order anyway.
    pub fn has_passed(&self, fence: Fence, except: Option<QueueId>) -> bool {
        match fence {
            Fence::Passed => true,
            Fence::Queue(mark) => except == Some(mark.queue) || self.has_reached(mark),
            Fence::AllQueues { ticket } => (self.all.iter().enumerate())
                .all(|(index, queue)| except == Some(QueueId(index)) || queue.done >= queue.last.min(ticket)),
        }
    }
}
