//! Lets the sources of one command be compiled side by side, though each must start after the one before.

use std::sync::mpsc::{self, Sender};

use crate::guard;

/// The next job starts when this is dropped.
pub struct Baton {
    _next: Sender<()>,
}

/// Gives the results in order.
pub fn run<I: Send, T: Send>(jobs: impl IntoIterator<Item = I>, run: impl Fn(I, Baton) -> T + Sync) -> Vec<T> {
    let mut before = mpsc::channel().1;
    let legs = jobs.into_iter().map(|job| {
        let (_next, this) = mpsc::channel();
        (std::mem::replace(&mut before, this), job, Baton { _next })
    });
    guard::in_parallel(legs, |(before, job, baton)| {
        // Nothing is ever sent: this ends when the sender is gone.
        let _ = before.recv();
        run(job, baton)
    })
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use super::*;

    #[test]
    fn a_job_starts_only_when_the_one_before_lets_go() {
        let log = Mutex::new(vec![]);
        let results = run(0..50, |job, baton| {
            log.lock().unwrap().push(job);
            std::thread::yield_now();
            log.lock().unwrap().push(job);
            drop(baton);
            job * 2
        });
        assert_eq!(log.into_inner().unwrap(), (0..100).map(|entry| entry / 2).collect::<Vec<_>>());
        assert_eq!(results, (0..100).step_by(2).collect::<Vec<_>>());
    }
}
