//! Sorts the messages of a batch by how they are best hashed.
//!
//! Messages have the same *shape* if they have as many whole blocks and as long a tail. Lanes with
//! such messages start and end together, which is cheapest. So the batch is read a *window* of up
//! to 64 neighbours at a time, and a window of one shape is hashed at once. In a mixed window, each
//! short message goes into the *bucket* for its shape, which is hashed when it is full. Long
//! messages rarely match, so they share one bucket that is hashed by [refill](super::refill).

use core::iter::repeat_n;

use abreast_lanes::secret::Wiped;

use super::general::GeneralPath;
use super::refill::{MIN_LEN_FOR_TURNS, MIN_LEN_FROM_MEMORY};
use super::short::ShortPath;
use super::{Batch, Ending, Job, compress_all, finish_all};
use crate::framing::{MAX_BLOCK_LEN, write_joint};
use crate::kernel::MAX_LANES;
use crate::list::{List, States, most, with_room};
use crate::messages::{FixedLen, Layout, widest};
use crate::output::Output;
use crate::state::copy_state;

/// Messages of fewer whole blocks than this get a bucket for their shape. The limit grows with the
/// batch's `count`, since a larger batch can fill more buckets. Without a heap there are none.
fn short_blocks(count: usize) -> usize {
    most((count / 128).clamp(8, 64), 0)
}

/// Long messages are hashed this many at a time, which bounds the working memory.
const LONG_WINDOW: usize = most(1 << 14, MAX_LANES);

/// A *stretch* is neighbours that all fit one block, and this is the most that one call takes. Long
/// stretches pay because a call pads its first group before any rounds run, and only the later
/// groups during the rounds. The lanes of every short entry point divide this number.
const MAX_STRETCH: usize = most(12, 1) * MAX_LANES;

/// The numbers 0, 1, 2 and so on: the places of neighbours, counted from the first.
pub(super) static IN_ORDER: [usize; MAX_STRETCH] = {
    let (mut places, mut place) = ([0; MAX_STRETCH], 0);
    while place < MAX_STRETCH {
        places[place] = place;
        place += 1;
    }
    places
};

/// Messages that wait to be hashed together, and their indices in the batch.
#[derive(Default)]
struct Bucket<'m> {
    messages: List<&'m [u8]>,
    indices: List<usize>,
}

impl<'m> Bucket<'m> {
    #[inline(always)]
    fn push(&mut self, index: usize, message: &'m [u8], capacity: usize) {
        if self.messages.capacity() == 0 {
            (self.messages, self.indices) = (with_room(capacity), with_room(capacity));
        }
        self.messages.push(message);
        self.indices.push(index);
    }

    /// Hashes the messages, which must have one shape.
    fn digest_and_clear(&mut self, paths: &mut Paths<'_>, output: &mut Output<'_>) {
        let (len, places) = (self.messages[0].len(), (0, &self.indices[..]));
        let mut lens = self.messages.iter().map(|message| message.len());
        if paths.short.takes((len, len)) {
            let lens = lens.fold((len, len), |lens, len| widest(lens, (len, len)));
            paths.digest(&self.messages, lens, places, output);
        } else {
            paths.general.digest(&self.messages, lens.all(|other| other == len), places, output);
        }
        self.clear();
    }

    fn clear(&mut self) {
        self.messages.clear();
        self.indices.clear();
    }
}

/// The two ways to hash messages of one shape.
struct Paths<'a> {
    short: ShortPath<'a>,
    general: GeneralPath<'a>,
}

impl<'a> Paths<'a> {
    #[inline(always)]
    fn new(batch: &'a Batch<'a>, count: usize) -> Self {
        Self { short: ShortPath::new(batch, count), general: GeneralPath::new(batch) }
    }

    /// Hashes messages of one shape, whose least and greatest length are `lens`. The short path
    /// takes as many as it can, and [`GeneralPath::digest`] the rest. There may be more than
    /// [`MAX_LANES`] messages only if the short path takes those lengths.
    #[inline(always)]
    fn digest(
        &mut self,
        messages: &[&[u8]],
        lens @ (shortest, longest): (usize, usize),
        (base, indices): (usize, &[usize]),
        output: &mut Output<'_>,
    ) {
        let done = self.short.digest(messages, lens, (base, indices), output);
        if done < messages.len() {
            let places = (base, &indices[done..messages.len()]);
            self.general.digest(&messages[done..], shortest == longest, places, output);
        }
    }

    /// Starts a stretch with `window`, which holds the messages from index `first` on. Further
    /// windows are added while the short path can take them all together, up to `left` messages.
    /// Returns the stretch, and its least and greatest length.
    fn extend_stretch<'s, 'm>(
        &self,
        stretch: &'s mut List<&'m [u8]>,
        (window, mut lens): (&[&'m [u8]], (usize, usize)),
        (messages, first, left): (&'m dyn Layout, usize, usize),
    ) -> (&'s [&'m [u8]], (usize, usize)) {
        let most = left.min(MAX_STRETCH - MAX_STRETCH % window.len());
        stretch.truncate(most);
        stretch.extend(repeat_n([].as_slice(), most - stretch.len()));
        let mut count = window.len();
        stretch[..count].copy_from_slice(window);
        for next in stretch[count..].chunks_mut(window.len()) {
            let wider = widest(lens, messages.fill(first + count, next));
            if !self.short.takes(wider) {
                break;
            }
            (lens, count) = (wider, count + next.len());
        }
        (&stretch[..count], lens)
    }
}

impl Batch<'_> {
    /// Hashes message `first + i` for each place `i` in `output`. The places of those whose lengths are
    /// not among the [`chain_lens`](Self::chain_lens) go to `leave_out` instead.
    pub fn digest(
        &self,
        messages: &dyn Layout,
        first: usize,
        output: &mut Output<'_>,
        leave_out: &dyn Fn(&[usize], &mut Output<'_>),
    ) {
        let (framing, chain_lens, count) = (self.family.framing, self.chain_lens(), output.count());
        if let Some(FixedLen { data, len }) = messages.packed()
            && len < MIN_LEN_FOR_TURNS
            && chain_lens.contains(&len)
        {
            return self
                .digest_fixed(FixedLen { data: &data[first * len..][..count * len], len }, output);
        }
        let mut left_out = List::<_>::new();
        let mut paths = Paths::new(self, count);
        let capacity = self.capacity(cfg!(feature = "alloc"));
        let shape = |len: usize| framing.shape(self.head.len() + len);
        let short_shapes = 2 * short_blocks(count);
        let (mut buckets, mut long) = (List::<Bucket<'_>, 0>::new(), Bucket::default());
        let last_lanes = self.plan.kernel(count).lanes();
        let ends_evenly = count <= last_lanes || count.is_multiple_of(last_lanes);

        let mut window = [[].as_slice(); MAX_LANES];
        let (mut stretch, mut end) = (List::new(), 0);
        while end < count {
            let start = end;
            let window = &mut window[..capacity.min(count - start)];
            let lens @ (shortest, longest) = messages.fill(first + start, window);
            end += window.len();
            if end < count && paths.short.takes(lens) {
                let source = (messages, first + start, count - start);
                let (stretch, lens) = paths.extend_stretch(&mut stretch, (window, lens), source);
                paths.digest(stretch, lens, (start, &IN_ORDER), output);
                end = start + stretch.len();
                continue;
            }
            // Neighbours often have one shape, and can then be hashed right away, with no bucket.
            // The exception is long messages near the end of the batch. If the last of them would
            // leave lanes idle, they go to `refill`, where they take turns and all end together.
            let may_hash_now = longest < MIN_LEN_FOR_TURNS
                || longest < MIN_LEN_FROM_MEMORY
                    && (start + 2 * capacity <= count || ends_evenly && long.messages.is_empty());
            let are_all_chains = chain_lens.contains(&shortest) && chain_lens.contains(&longest);
            if shape(shortest) == shape(longest) && may_hash_now && are_all_chains {
                paths.digest(window, lens, (start, &IN_ORDER), output);
                continue;
            }
            buckets.extend((buckets.len()..short_shapes).map(|_| Bucket::default()));
            for (&message, index) in window.iter().zip(start..) {
                if !are_all_chains && !chain_lens.contains(&message.len()) {
                    left_out.push(index);
                    if left_out.len() == MAX_LANES {
                        leave_out(&left_out, output);
                        left_out.clear();
                    }
                } else if let Some(bucket) = buckets.get_mut(shape(message.len())) {
                    bucket.push(index, message, capacity);
                    if bucket.messages.len() == capacity {
                        bucket.digest_and_clear(&mut paths, output);
                    }
                } else {
                    long.push(index, message, capacity);
                    if long.messages.len() == LONG_WINDOW {
                        self.digest_by_refill(&mut long, output);
                    }
                }
            }
        }

        // Some buckets are left partly filled. One is hashed by itself if it fills the lanes a few
        // times, or if it is all that is left. The others join the long messages and share their
        // lanes.
        let left =
            long.messages.len() + buckets.iter().map(|bucket| bucket.messages.len()).sum::<usize>();
        for bucket in buckets.iter_mut().filter(|bucket| !bucket.messages.is_empty()) {
            if bucket.messages.len() == left || bucket.messages.len() >= 4 * self.plan.lanes() {
                bucket.digest_and_clear(&mut paths, output);
            } else {
                long.messages.extend(bucket.messages.iter().copied());
                long.indices.extend(bucket.indices.iter().copied());
            }
        }
        self.digest_by_refill(&mut long, output);
        leave_out(&left_out, output);
    }

    /// Hashes messages that need no sorting. Their length must be among the
    /// [`chain_lens`](Self::chain_lens). Up to [`MAX_LANES`] of them need no allocation.
    pub fn digest_fixed(&self, FixedLen { data, len }: FixedLen<'_>, output: &mut Output<'_>) {
        let count = output.count();
        let mut paths = Paths::new(self, count);
        let mut done = paths.short.digest_in_place(data, len, output);
        if done == count {
            return;
        }
        let is_large = cfg!(feature = "alloc") && count > MAX_LANES;
        let (mut few, mut many) = ([data; MAX_LANES], List::<_>::new());
        let mut rows = &mut few[..self.capacity(is_large)];
        if is_large && paths.short.takes((len, len)) {
            many.extend(repeat_n(data, count.min(MAX_STRETCH - MAX_STRETCH % rows.len())));
            rows = &mut many;
        }
        while let left @ 1.. = rows.len().min(count - done) {
            for (row, index) in rows[..left].iter_mut().zip(done..) {
                *row = &data[index * len..][..len];
            }
            paths.digest(&rows[..left], (len, len), (done, &IN_ORDER), output);
            done += left;
        }
    }

    /// [`digest_fixed`](Self::digest_fixed) for up to [`MAX_LANES`] messages that lie anywhere.
    pub fn digest_equal(&self, messages: &[&[u8]], output: &mut Output<'_>) {
        let (paths, len) = (&mut Paths::new(self, messages.len()), messages[0].len());
        let mut done = paths.short.digest(messages, (len, len), (0, &IN_ORDER), output);
        while done < messages.len() {
            let count = self.capacity(false).min(messages.len() - done);
            paths.general.digest(
                &messages[done..][..count],
                true,
                (done, &IN_ORDER[..count]),
                output,
            );
            done += count;
        }
    }

    /// Hashes messages of any shapes and empties the bucket. All joints go first, then all bodies,
    /// then all tails; [`framing`](crate::framing) explains those parts.
    fn digest_by_refill(&self, bucket: &mut Bucket<'_>, output: &mut Output<'_>) {
        if bucket.messages.is_empty() {
            return;
        }
        let (family, head, messages) = (self.family, self.head, &bucket.messages);
        let (framing, lines) = (family.framing, family.state_lines);
        let mut states = States::new(messages.len() * lines);
        for (state, &index) in states.chunks_exact_mut(lines).zip(&bucket.indices) {
            copy_state(state, self.start(index));
        }

        if !head.is_empty() {
            let mut joints = Wiped::<u8, { most(0, MAX_LANES * MAX_BLOCK_LEN) }>::new(
                messages.len() * framing.block_len(),
            );
            let blocks = joints.chunks_exact_mut(framing.block_len());
            let mut jobs = with_room(messages.len());
            for ((state, block), message) in
                states.chunks_exact_mut(lines).zip(blocks).zip(messages)
            {
                if let Some(joint) = framing.cut(head, message).joint {
                    write_joint(block, joint);
                    jobs.push(Job { state, blocks: block });
                }
            }
            compress_all(self.plan, family, jobs);
        }

        let bodies = states.chunks_exact_mut(lines).zip(messages);
        let bodies =
            bodies.map(|(state, message)| Job { state, blocks: framing.cut(head, message).body });
        compress_all(self.plan, family, bodies.collect());
        let endings = states.chunks_exact_mut(lines).zip(messages).map(|(state, message)| Ending {
            state,
            rest: framing.cut(head, message).rest,
            total_len: self.total_len(message.len()),
        });
        finish_all(self.plan, family, endings.collect());
        output.put_all(&bucket.indices, &states, lines);
        bucket.clear();
    }
}
