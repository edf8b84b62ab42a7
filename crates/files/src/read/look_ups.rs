//! Many look-ups at once, for a job that needs all the answers before it can go on.

use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Instant;

use super::settings::{Settings, thread_builder};
use super::waits::{WaitGauge, Waits};

/// What `look_up` gives for each of `items`, in their order.
///
/// While the answers come from a cache, the calling thread does all the work. Once the storage
/// makes it wait, other threads join in.
pub(crate) fn look_up_all<I: Sync, R: Send>(
    settings: &Settings,
    items: &[I],
    look_up: impl Fn(&I) -> R + Sync,
) -> Vec<R> {
    let (mut answers, mut gauge) = (Vec::with_capacity(items.len()), WaitGauge::default());
    while answers.len() < items.len() && !gauge.is_slow() {
        let (start, mut waits) = (Instant::now(), Waits::default());
        answers.push(look_up(&items[answers.len()]));
        waits.note_timed(start, 0);
        gauge.add(&waits);
    }
    let rest = &items[answers.len()..];
    if rest.is_empty() {
        return answers;
    }

    // Many file systems look up one name at a time in each folder. So the items that run side by
    // side are taken from all over, where they are likely to lie in different folders.
    let stride = rest.len().isqrt();
    let open = Mutex::new((0..stride).flat_map(|first| (first..rest.len()).step_by(stride)));
    let take = || open.lock().ok()?.next();
    let slots: Vec<_> = rest.iter().map(|_| Mutex::new(None)).collect();
    let work = || {
        while let Some(at) = take() {
            *slots[at].lock().unwrap_or_else(PoisonError::into_inner) = Some(look_up(&rest[at]));
        }
    };
    thread::scope(|scope| {
        for _ in 0..settings.limits().scouts.min(rest.len() - 1) {
            // A thread that cannot be created is done without.
            let _ = thread_builder().spawn_scoped(scope, work);
        }
        work();
    });
    answers.extend(slots.into_iter().filter_map(|slot| slot.into_inner().ok()?));
    answers
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::time::Duration;

    use super::*;

    #[test]
    fn slow_look_ups_share_threads_and_keep_their_order() {
        let numbers: Vec<_> = (0..200).collect();
        let slowly = |number: &i32| {
            thread::sleep(Duration::from_millis(2));
            (*number, thread::current().id())
        };
        let (answers, threads): (Vec<_>, HashSet<_>) =
            look_up_all(&Settings::default(), &numbers, slowly).into_iter().unzip();
        assert_eq!(answers, numbers);
        assert!(threads.len() > 1);
    }
}
