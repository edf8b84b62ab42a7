//! How much of the cached work one hashing thread takes for one batch. This is pure arithmetic.

/// A batch of small files takes at most this many.
pub const MAX_TASKS: usize = 128;

/// What there is to share out.
#[derive(Clone, Copy, Debug)]
pub struct Supply {
    pub hashers: usize,
    /// The messages that fill the widest kernel.
    pub lanes: usize,
    /// The files that stay open because they need more than one read.
    pub open: usize,
    /// Those among them that no thread holds now.
    pub resting: usize,
    /// The work that is not started, and whether that is all that will come.
    pub queued: usize,
    pub is_last: bool,
    /// The descriptors of the whole job, and those that are neither in use nor promised.
    pub descriptors: usize,
    pub free_descriptors: usize,
}

/// One thread's share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Share {
    pub files: usize,
    pub tasks: usize,
    /// How many of the tasks may be left open. Small files are closed at once, and do not count.
    pub may_open: usize,
}

impl Share {
    pub fn is_empty(self) -> bool {
        self.files + self.tasks == 0
    }
}

/// How much work to keep queued, so that every thread finds a whole batch.
pub fn queue_target(hashers: usize) -> usize {
    hashers * MAX_TASKS
}

pub fn deal(supply: Supply) -> Share {
    let Supply { hashers, open, resting, queued, free_descriptors, .. } = supply;
    let width = supply.lanes.min(supply.descriptors / hashers).max(1);

    // If the last few large files waited for free lanes, they would run at the end with most lanes
    // empty. So make room to open them now. They take turns with the others, and all end together.
    let is_last_wave =
        supply.is_last && (1..width * hashers).contains(&queued) && free_descriptors >= width;
    let most = if is_last_wave { width.saturating_sub(queued) } else { width };

    // A few large files spread over the threads before they share lanes.
    let files = open.div_ceil(hashers).min(most).min(resting);
    let may_open = (width - files).min(free_descriptors);
    // Taking more than a fair share of the tasks does no harm. The small files among them are soon
    // done, and the large ones come back after one read and are then spread.
    let wanted = queued.div_ceil(hashers).max(2 * supply.lanes).min(MAX_TASKS);
    let tasks = if may_open == 0 { 0 } else { wanted.min(queued) };
    Share { files, tasks, may_open: may_open.min(tasks) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn supply(hashers: usize, lanes: usize, descriptors: usize) -> Supply {
        let free_descriptors = descriptors;
        let (open, resting, queued, is_last) = (0, 0, 0, false);
        Supply { hashers, lanes, open, resting, queued, is_last, descriptors, free_descriptors }
    }

    /// Deals to every thread in turn, as if all were busy at once.
    fn deal_to_all(mut supply: Supply) -> Vec<Share> {
        let hashers = supply.hashers;
        let deal_one = |_| {
            let share = deal(supply);
            supply.resting -= share.files;
            supply.queued -= share.tasks;
            supply.free_descriptors -= share.may_open;
            share
        };
        (0..hashers).map(deal_one).collect()
    }

    fn for_all_machines(mut check: impl FnMut(usize, usize)) {
        for hashers in 1..=256 {
            for lanes in [1, 4, 8, 16, 32, 64] {
                check(hashers, lanes);
            }
        }
    }

    #[test]
    fn small_files_fill_every_thread_s_lanes_even_with_few_descriptors() {
        for_all_machines(|hashers, lanes| {
            let queued = queue_target(hashers);
            for share in deal_to_all(Supply { queued, ..supply(hashers, lanes, 500) }) {
                assert!(share.tasks >= lanes, "{hashers} threads, {lanes} lanes: {share:?}");
            }
        });
    }

    #[test]
    fn a_short_queue_fills_some_threads_and_leaves_the_others_idle() {
        for_all_machines(|hashers, lanes| {
            let shares = deal_to_all(Supply { queued: 256, ..supply(hashers, lanes, 100_000) });
            let half_empty = shares.iter().filter(|share| (1..lanes).contains(&share.tasks));
            assert!(half_empty.count() <= 1, "{hashers} threads, {lanes} lanes");
        });
    }

    #[test]
    fn many_large_files_fill_every_thread_s_lanes() {
        for_all_machines(|hashers, lanes| {
            for open in [0, hashers * lanes / 2, hashers * lanes] {
                let (resting, queued) = (open, queue_target(hashers));
                let all = Supply { open, resting, queued, ..supply(hashers, lanes, 100_000) };
                for share in deal_to_all(all) {
                    assert_eq!(share.files + share.may_open, lanes, "{all:?}");
                }
            }
        });
    }

    #[test]
    fn a_few_large_files_get_a_thread_each() {
        for_all_machines(|hashers, lanes| {
            let all = supply(hashers, lanes, 100_000);
            let all = Supply { open: hashers, resting: hashers, is_last: true, ..all };
            assert!(deal_to_all(all).iter().all(|share| share.files == 1), "{all:?}");
        });
    }

    #[test]
    fn with_one_descriptor_one_thread_reads() {
        for_all_machines(|hashers, lanes| {
            let shares = deal_to_all(Supply { queued: 9999, ..supply(hashers, lanes, 1) });
            assert_eq!(shares[0].may_open, 1);
            assert!(shares[1..].iter().all(|share| share.is_empty()));
        });
    }
}
