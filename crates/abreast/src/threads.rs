//! Shares a batch in memory among threads.

use crate::Engine;
use crate::output::Output;

/// Hashing this many bytes takes a few times as long as starting a thread.
const MIN_LEN_PER_THREAD: u64 = 512 << 10;
/// What a message costs beside its bytes: about a block.
const MESSAGE_COST: u64 = 64;

/// The cost of `count` messages in bytes, judged by three of them. Adding up all their lengths would
/// slow down a batch of short ones.
fn estimate_total_len(count: usize, len: &dyn Fn(usize) -> usize) -> usize {
    if count == 0 {
        return 0;
    }
    let mean: usize = [0, count / 2, count - 1].into_iter().map(|index| len(index) / 3).sum();
    mean.saturating_add(MESSAGE_COST as usize).saturating_mul(count)
}

/// Cuts `output` into one part per thread, of equal total `len`, and calls `work` with each part
/// and the index of its first message.
///
/// Every batch in memory but a small one comes through here, so this also counts the work towards timing the
/// kernels. That may change the engine's plan, so `work` should ask for the plan itself.
pub(crate) fn split_among_threads(
    engine: Engine,
    output: Output<'_>,
    len: &dyn Fn(usize) -> usize,
    work: Work<'_>,
) {
    engine.expect_work(estimate_total_len(output.count(), len));
    #[cfg(feature = "std")]
    if let Some(split) = SPLIT.get().filter(|_| engine.threads() > 1) {
        return split(engine, output, len, work);
    }
    work(0, output);
}

type Work<'a> = &'a (dyn Fn(usize, Output<'_>) + Sync);
type Split = fn(Engine, Output<'_>, &dyn Fn(usize) -> usize, Work<'_>);

/// Only [`link`] refers to the code that starts threads, so a program that asks for none lacks it.
#[cfg(feature = "std")]
static SPLIT: once_cell::race::OnceRef<'static, Split> = once_cell::race::OnceRef::new();

#[cfg(feature = "std")]
pub(crate) fn link() {
    SPLIT.get_or_init(|| &(split as Split));
}

#[cfg(feature = "std")]
fn split(engine: Engine, mut output: Output<'_>, len: &dyn Fn(usize) -> usize, work: Work<'_>) {
    use std::sync::{Mutex, PoisonError};
    use std::thread;

    let count = output.count();
    let cost = |index| u128::from(MESSAGE_COST) + len(index) as u128;
    let total: u128 = (0..count).map(cost).sum();
    let threads = (total / u128::from(MIN_LEN_PER_THREAD)).clamp(1, engine.threads() as u128);

    let (mut parts, mut first, mut so_far) = (alloc::vec::Vec::new(), 0, 0);
    for index in 0..count {
        so_far += cost(index);
        if so_far * threads >= total * (parts.len() as u128 + 1) || index + 1 == count {
            parts.push((first, output.split_off(index + 1 - first)));
            first = index + 1;
        }
    }

    let helpers = parts.len().saturating_sub(1);
    let parts = Mutex::new(parts);
    let next = || parts.lock().unwrap_or_else(PoisonError::into_inner).pop();
    let drain = || {
        while let Some((first, output)) = next() {
            work(first, output);
        }
    };
    thread::scope(|scope| {
        start_helpers(scope, core::iter::repeat_n(drain, helpers));
        drain();
    });
}

/// Starts a thread for each helper, and sleeps until they all run. If one cannot be created, the others
/// must take its part.
///
/// Linux often queues a new thread behind its busy parent for milliseconds, even beside an idle core.
/// Sleeping lets it start, and the parent then wakes on another core. On Zen 3, two threads did 15 ms of work
/// in 7.7 ms instead of 12.8.
#[cfg(feature = "std")]
pub(crate) fn start_helpers<'s>(
    scope: &'s std::thread::Scope<'s, '_>,
    helpers: impl Iterator<Item: FnOnce() + Send + 's>,
) {
    let (starting, all_started) = std::sync::mpsc::channel::<()>();
    for help in helpers {
        let starting = starting.clone();
        let _ = std::thread::Builder::new().spawn_scoped(scope, move || {
            drop(starting);
            help();
        });
    }
    drop(starting);
    let _ = all_started.recv();
}
