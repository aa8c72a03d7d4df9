//! Threads that share large copies between the program's memory and pinned buffers.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crossbeam_queue::SegQueue;

use crate::{host_memory, shared_pages};

/// Small pieces keep a thread that is late, or slow, from holding up the others.
const PIECE_BYTES: usize = 256 << 10;
/// A shorter copy is done before a sleeping thread has woken.
const LEAST_BYTES: usize = 2 << 20;
/// The threads stay awake between the chunks of one transfer, since waking them takes about as long as a chunk.
const WAKEFUL: Duration = Duration::from_millis(1);

struct Piece {
    to: usize,
    from: usize,
    bytes: usize,
    /// How many pieces of its copy are not done.
    left: Arc<AtomicUsize>,
}

static PIECES: SegQueue<Piece> = SegQueue::new();

/// How many threads it takes to copy as fast as a GPU's bus, or as many as this process may run.
pub fn threads() -> usize {
    static THREADS: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, |cores| cores.get().min(8)));
    *THREADS
}

/// Like [`copy`], into the program's memory.
pub fn overwrite(to: usize, from: usize, bytes: usize) {
    if bytes >= LEAST_BYTES {
        // A system that does not show its pages costs only time.
        let _ = shared_pages::drop_before_writing(to..to + bytes);
    }
    copy(to, from, bytes);
}

/// The ranges do not overlap.
pub fn copy(to: usize, from: usize, bytes: usize) {
    // The caller copies too, so a thread that cannot start costs only time.
    static HELPERS: LazyLock<Vec<Thread>> = LazyLock::new(|| {
        let start = |_| Some(thread::Builder::new().name("gangway-copy".into()).spawn(help).ok()?.thread().clone());
        (1..threads()).filter_map(start).collect()
    });
    if bytes < LEAST_BYTES || HELPERS.is_empty() {
        return host_memory::copy(to, from, bytes);
    }
    let left = Arc::new(AtomicUsize::new(bytes.div_ceil(PIECE_BYTES)));
    for at in (0..bytes).step_by(PIECE_BYTES) {
        PIECES.push(Piece { to: to + at, from: from + at, bytes: PIECE_BYTES.min(bytes - at), left: left.clone() });
    }
    HELPERS.iter().for_each(Thread::unpark);
    while left.load(Ordering::Acquire) > 0 {
        if !copy_a_piece() {
            thread::yield_now();
        }
    }
}

fn help() {
    let mut last_busy = Instant::now();
    loop {
        if copy_a_piece() {
            last_busy = Instant::now();
        } else if last_busy.elapsed() < WAKEFUL {
            std::hint::spin_loop();
        } else {
            thread::park();
        }
    }
}

/// Returns whether there was one.
fn copy_a_piece() -> bool {
    let Some(Piece { to, from, bytes, left }) = PIECES.pop() else { return false };
    host_memory::copy_past_the_cache(to, from, bytes);
    left.fetch_sub(1, Ordering::Release);
    true
}

#[cfg(test)]
mod tests {
    #[test]
    fn copies_from_several_threads_are_whole_and_stay_in_their_ranges() {
        std::thread::scope(|scope| {
            for seed in 1..4 {
                scope.spawn(move || {
                    let from: Vec<u8> =
                        (0..super::LEAST_BYTES + 1001 * seed).map(|at| (at * seed % 251) as u8).collect();
                    let mut to = vec![255; from.len() + 1];
                    super::copy(to.as_mut_ptr() as usize, from.as_ptr() as usize, from.len());
                    assert!(to[..from.len()] == from && to[from.len()] == 255);
                });
            }
        });
    }
}
