//! The order in which small files are opened on slow storage. The output keeps its own order.
//!
//! Where reading is the slow part, as on a spinning disk, the order of the inodes shortens the
//! seeks. Where opening is, as on a network, the requests are spread over many folders, since many
//! file systems look up only one name at a time in each.

use std::path::Path;
use std::time::Duration;

use super::queue::{Queue, Queued, Work};
use super::{Content, Ticket};

/// Once a file of this size is seen, files are opened in the order of the output again. Reordering
/// gains little with large files, and could hold up the output for long.
const LARGE_LEN: u64 = 8 << 20;

#[derive(Default)]
pub struct OpeningOrder {
    /// The time that recent small files took to open and to read.
    opening: Duration,
    reading: Duration,
    has_seen_large_file: bool,
    is_rearranged: bool,
}

impl OpeningOrder {
    pub fn note_small_file(&mut self, opening: Duration, reading: Duration) {
        self.opening = self.opening - self.opening / 64 + opening;
        self.reading = self.reading - self.reading / 64 + reading;
    }

    /// Notes a file that needs several reads. A large one brings `queue` back into order.
    pub fn note_longer_file<T>(&mut self, len: Option<u64>, queue: &mut Queue<T>) {
        if len.is_some_and(|len| len >= LARGE_LEN) {
            self.has_seen_large_file = true;
            if std::mem::take(&mut self.is_rearranged) {
                queue.sort_fresh(0, Queued::position);
            }
        }
    }

    /// Arranges the fresh work from `start` on, which has just come from the source.
    pub fn arrange<T: Ticket>(&mut self, queue: &mut Queue<T>, start: usize) {
        if std::mem::take(&mut self.has_seen_large_file) {
            return;
        }
        self.is_rearranged = true;
        if self.reading > self.opening {
            return queue.sort_fresh(start, inode_of);
        }
        // First the first file of each folder, then the second of each, and so on.
        let (mut folder, mut rank) = (Vec::new(), 0);
        queue.sort_fresh(start, |queued| {
            let parent = path_of(queued).and_then(Path::parent).unwrap_or(Path::new(""));
            let parent = parent.as_os_str().as_encoded_bytes();
            rank = if folder == parent { rank + 1 } else { 0 };
            parent.clone_into(&mut folder);
            rank
        });
    }
}

fn inode_of<T>(queued: &Queued<T>) -> u64 {
    match queued {
        Queued::One(Work::Hash(_, task)) => match task.content {
            Content::Regular(_, inode) => inode,
            _ => 0,
        },
        _ => 0,
    }
}

fn path_of<T: Ticket>(queued: &Queued<T>) -> Option<&Path> {
    match queued {
        Queued::One(Work::Hash(_, task)) => task.content.path(),
        Queued::One(Work::LookUp(_, ticket)) => ticket.file(),
        Queued::Parts { .. } => None,
    }
}

#[cfg(test)]
mod tests {
    use super::super::Task;
    use super::super::queue::TaskId;
    use super::*;

    /// The positions of five files, in the order in which they are taken after `observe`.
    fn arranged(observe: impl Fn(&mut OpeningOrder, &mut Queue<()>)) -> Vec<u64> {
        let mut queue = Queue::new();
        let files = [("a/1", 50), ("a/2", 10), ("a/3", 40), ("b/1", 20), ("b/2", 30)];
        for (position, (path, inode)) in (0..).zip(files) {
            let task = Task { content: Content::Regular(path.into(), inode), methods: Vec::new() };
            queue.push_fresh(Queued::One(Work::Hash(TaskId { position, part: 0 }, task)));
        }
        observe(&mut OpeningOrder::default(), &mut queue);
        std::iter::from_fn(|| queue.pop()).map(|work| work.position()).collect()
    }

    #[test]
    fn the_order_follows_what_is_slow() {
        let (quick, slow) = (Duration::from_micros(9), Duration::from_millis(9));
        let after = |opening, reading| {
            move |order: &mut OpeningOrder, queue: &mut Queue<()>| {
                order.note_small_file(opening, reading);
                order.arrange(queue, 0);
            }
        };
        assert_eq!(arranged(after(quick, slow)), [1, 3, 4, 2, 0]);
        assert_eq!(arranged(after(slow, quick)), [0, 3, 1, 4, 2]);
        let large_file = arranged(|order, queue| {
            after(quick, slow)(order, queue);
            order.note_longer_file(Some(LARGE_LEN), queue);
            order.arrange(queue, 0);
        });
        assert_eq!(large_file, [0, 1, 2, 3, 4]);
    }
}
