//! Messages that fit one block, through a kernel's [short entry point](crate::kernel::ShortEntry).
//!
//! A message of exactly one block is read where it lies, and so are messages of half a block that
//! lie back to back. The entry point pads any other. It writes whole states back to back. If the
//! output has just that layout, they go straight there, and otherwise through a buffer.

use abreast_lanes::Line;
use abreast_lanes::secret::Wiped;

use super::Batch;
use super::general::{LINE_EACH, LastBlock, MIN_MESSAGES_TO_EXPAND};
use crate::framing::{MAX_BLOCK_LEN, Padding};
use crate::kernel::{MAX_LANES, OwnBlocks, ShortEntry, ShortInput, ShortWork};
use crate::output::Output;

/// Two blocks for each lane, and a line to align them.
type Room = Wiped<u8, { 2 * LINE_EACH + size_of::<Line>() }>;

/// The buffers of this path, which are kept from one call to the next.
pub(super) struct ShortPath<'a> {
    batch: &'a Batch<'a>,
    is_usable: bool,
    /// A block of the batch's head and zeros, if it has a head.
    template: Wiped<u8, MAX_BLOCK_LEN>,
    room: Room,
    states: Wiped<u8, LINE_EACH>,
    last_block: LastBlock,
}

impl<'a> ShortPath<'a> {
    /// For a batch of `count` messages.
    #[inline(always)]
    pub fn new(batch: &'a Batch<'a>, count: usize) -> Self {
        // The entry point starts all lanes from one state. So it cannot serve an HMAC that has a
        // key for each message.
        let is_usable = batch.starts.len() == 1 && batch.short_entry(count).is_some();
        Self {
            batch,
            is_usable,
            template: Wiped::default(),
            room: Wiped::default(),
            states: Wiped::default(),
            last_block: LastBlock::default(),
        }
    }

    /// Whether messages with these least and greatest lengths can take this path together.
    #[inline(always)]
    pub fn takes(&self, lens: (usize, usize)) -> bool {
        self.is_usable && self.batch.short_padding(&[], lens).is_some()
    }

    /// Hashes as many of the first `messages` as it can, and returns their number. If it
    /// [`takes`](Self::takes) their lengths, it leaves fewer than a group. The digest of
    /// `messages[i]` goes to the place `base + indices[i]`, and the indices must rise.
    pub fn digest(
        &mut self,
        messages: &[&[u8]],
        lens @ (shortest, _): (usize, usize),
        (base, indices): (usize, &[usize]),
        output: &mut Output<'_>,
    ) -> usize {
        let (batch, total) = (self.batch, messages.len());
        let block_len = batch.family.framing.block_len();
        if !self.is_usable {
            return 0;
        }
        if !batch.head.is_empty() {
            self.template.at_least(block_len)[..batch.head.len()].copy_from_slice(batch.head);
        }
        let Some(padding) = batch.short_padding(&self.template, lens) else { return 0 };
        if padding.needs_second_block() && !batch.repays_last_block(shortest, output) {
            return 0;
        }
        let last = if padding.needs_second_block() {
            Some(self.last_block.for_len(batch, shortest))
        } else {
            None
        };
        let are_neighbours = indices[total - 1] - indices[0] < total;

        let mut done = 0;
        while let Some(mut entry) = batch.short_entry(total - done) {
            if entry.pads_slowly && shortest != block_len {
                entry = batch.short_entry(entry.lanes * 2 / 3).unwrap_or(entry);
            }
            let (left, lanes, state_len) = (total - done, entry.lanes, entry.state_len);
            let is_direct = are_neighbours && left >= lanes && output.is_packed(state_len);
            let most = if is_direct { left } else { left.min(LINE_EACH / state_len) };
            let count = if most < lanes { most } else { most - most % lanes };

            let mut rows = &messages[done..][..count];
            let mut repeated;
            if count < lanes {
                // Idle lanes repeat the first message.
                repeated = [rows[0]; MAX_LANES];
                repeated[..count].copy_from_slice(rows);
                rows = &repeated[..lanes];
            }
            let (input, room) = if shortest == block_len {
                (ShortInput::InPlace(OwnBlocks::Scattered(rows)), &mut [][..])
            } else {
                let room = line_aligned(&mut self.room, 2 * lanes * block_len);
                (ShortInput::Unpadded(rows, &padding), room)
            };

            let work = ShortWork { start: &batch.starts[0], input, last };
            if is_direct {
                let digests = &mut output.bytes[(base + indices[done]) * state_len..];
                (entry.digest)(&work, room, &mut digests[..count * state_len]);
            } else {
                let states = self.states.at_least(rows.len() * state_len);
                (entry.digest)(&work, room, states);
                output.put_packed((base, &indices[done..][..count]), states, state_len);
            }
            done += count;
        }
        done
    }

    /// Takes messages of `len` bytes that lie back to back in `data`. If the kernels can read them
    /// there and write straight to the output, hashes as many of the first as it can. Returns
    /// their number.
    #[inline(always)]
    pub fn digest_in_place(&mut self, data: &[u8], len: usize, output: &mut Output<'_>) -> usize {
        let (batch, total) = (self.batch, output.count());
        let block_len = batch.family.framing.block_len();
        let fits = batch.head.is_empty() && [block_len / 2, block_len].contains(&len);
        if !self.is_usable || !fits || !batch.repays_last_block(len, output) {
            return 0;
        }

        let mut done = 0;
        while let Some(entry) = batch.short_entry(total - done)
            && total - done >= entry.lanes
            && output.is_packed(entry.state_len)
        {
            let count = (total - done) / entry.lanes * entry.lanes;
            let (data, shared) = (&data[done * len..], self.last_block.for_len(batch, len));
            let (blocks, last) = if len == block_len {
                (OwnBlocks::Packed(data), Some(shared))
            } else {
                (OwnBlocks::Halves { firsts: data, shared }, None)
            };
            let work =
                ShortWork { start: &batch.starts[0], input: ShortInput::InPlace(blocks), last };
            let digests = &mut output.bytes[done * entry.state_len..][..count * entry.state_len];
            (entry.digest)(&work, &mut [], digests);
            done += count;
        }
        done
    }
}

impl Batch<'_> {
    #[inline(always)]
    fn repays_last_block(&self, len: usize, output: &Output<'_>) -> bool {
        LastBlock::ready_made(self, len).is_some() || output.count() >= MIN_MESSAGES_TO_EXPAND
    }

    /// The short entry point of the best kernel for `left` messages, if it has one and `left` is
    /// not zero.
    #[inline(always)]
    fn short_entry(&self, left: usize) -> Option<&'static ShortEntry> {
        if left == 0 { None } else { self.plan.kernel(left).short.as_ref() }
    }

    #[inline(always)]
    fn short_padding<'t>(&self, template: &'t [u8], lens: (usize, usize)) -> Option<Padding<'t>> {
        let template = if self.head.is_empty() { &[0; MAX_BLOCK_LEN] } else { template };
        self.family.framing.short_padding((template, self.head.len()), self.total_len(0), lens)
    }
}

/// `len` bytes of `buffer` that start on a cache line, so that no block straddles two.
#[inline(always)]
fn line_aligned(buffer: &mut Room, len: usize) -> &mut [u8] {
    let bytes = buffer.at_least(len + size_of::<Line>());
    let start = bytes.as_ptr().addr().wrapping_neg() % size_of::<Line>();
    &mut bytes[start..][..len]
}
