//! Lists that are on the heap if there is one.
//!
//! The same code runs with and without an allocator. It takes its work in windows, and [`most`] makes
//! those small enough for the stack where it has to.

use abreast_lanes::Line;
use abreast_lanes::secret::Wiped;

use crate::kernel::MAX_LANES;
use crate::state::MAX_STATE_LINES;

/// Without a heap, a list of more than `N` items is a bug that panics.
#[cfg(feature = "alloc")]
pub(crate) type List<T, const N: usize = MAX_LANES> = alloc::vec::Vec<T>;
#[cfg(not(feature = "alloc"))]
pub(crate) type List<T, const N: usize = MAX_LANES> = arrayvec::ArrayVec<T, N>;

/// A state for each item of a [`List`].
pub(crate) type States = Wiped<Line, { most(0, MAX_LANES * MAX_STATE_LINES) }>;

/// The one of two limits that suits this build.
pub(crate) const fn most(with_heap: usize, without: usize) -> usize {
    if cfg!(feature = "alloc") { with_heap } else { without }
}

/// An empty list that need not grow until it has `_capacity` items.
#[inline(always)]
pub(crate) fn with_room<T>(_capacity: usize) -> List<T> {
    #[cfg(feature = "alloc")]
    return List::with_capacity(_capacity);
    #[cfg(not(feature = "alloc"))]
    List::new()
}

/// Gives `work` all the items, in as few lists as can hold them.
pub(crate) fn in_windows<T>(items: impl IntoIterator<Item = T>, mut work: impl FnMut(&mut [T])) {
    let mut items = items.into_iter().fuse();
    loop {
        let mut window: List<T> = items.by_ref().take(most(usize::MAX, MAX_LANES)).collect();
        if window.is_empty() {
            return;
        }
        work(&mut window);
    }
}

/// Calls `work` on each set of `items` that are alike. It changes their order.
pub(crate) fn for_each_set<T>(
    mut items: &mut [T],
    are_alike: impl Fn(&T, &T) -> bool,
    mut work: impl FnMut(&mut [T]),
) {
    while !items.is_empty() {
        let mut count = 1;
        for index in 1..items.len() {
            if are_alike(&items[0], &items[index]) {
                items.swap(count, index);
                count += 1;
            }
        }
        let set;
        (set, items) = items.split_at_mut(count);
        work(set);
    }
}
