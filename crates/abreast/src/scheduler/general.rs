//! Hashes messages of one shape through a kernel's general entry point.
//!
//! They have as many whole blocks and as long a tail, so all lanes start and end together and none
//! is refilled. One call takes each message from its start state to its digest.

use core::mem::MaybeUninit;

use abreast_lanes::secret::Wiped;
use abreast_lanes::{Line, Rows, inlined};

use super::Batch;
use crate::framing::{Framing, MAX_BLOCK_LEN, MAX_TAIL_LEN, write_joint};
use crate::kernel::{MAX_LANES, Run, SharedBlock};
use crate::output::Output;
use crate::state::copy_state;

/// The fewest messages for which a shared block of padding is made and its schedule computed. That
/// takes as long as hashing a block, so fewer messages would not repay it.
pub(super) const MIN_MESSAGES_TO_EXPAND: usize = 16;

/// The last block of all messages of one length, with zeros in place of any bytes of theirs.
#[derive(Default)]
pub(super) struct LastBlock(Option<(usize, SharedBlock)>);

impl LastBlock {
    /// The block for messages of `len` bytes, which is kept until another length is asked for.
    #[inline(always)]
    pub fn for_len(&mut self, batch: &Batch<'_>, len: usize) -> &SharedBlock {
        if let Some(block) = Self::ready_made(batch, len) {
            return block;
        }
        if self.0.as_ref().is_some_and(|kept| kept.0 != len) {
            self.0 = None;
        }
        &self.0.get_or_insert_with(|| (len, Self::make(batch, len))).1
    }

    /// The block, if the compiler has made it.
    #[inline(always)]
    pub fn ready_made(batch: &Batch<'_>, len: usize) -> Option<&'static SharedBlock> {
        let [after_half, after_whole] = batch.family.last_blocks?;
        match batch.family.framing.block_len() {
            _ if batch.total_len(0) > 0 => None,
            block_len if len == block_len => Some(after_whole),
            block_len => (2 * len == block_len).then_some(after_half),
        }
    }

    #[inline(never)]
    fn make(batch: &Batch<'_>, len: usize) -> SharedBlock {
        let framing = batch.family.framing;
        let rest_len = batch.head.len() + len - framing.body_len(batch.head.len() + len);
        let mut buffer = [0; MAX_TAIL_LEN];
        let tail = &mut buffer[..framing.tail_len(rest_len)];
        framing.write_tail(tail, [&[], &[0; MAX_BLOCK_LEN][..rest_len]], batch.total_len(len));
        let last = &tail[tail.len() - framing.block_len()..];
        let mut bytes = [0; MAX_BLOCK_LEN];
        bytes[..last.len()].copy_from_slice(last);
        SharedBlock { bytes, schedule: batch.family.expand.map(|expand| expand(last)) }
    }
}

/// The bytes of a line for each lane.
pub(super) const LINE_EACH: usize = MAX_LANES * size_of::<Line>();

/// The buffers of this path, which are kept from one call to the next.
pub(super) struct GeneralPath<'a> {
    batch: &'a Batch<'a>,
    states: Wiped<Line, MAX_LANES>,
    joints: Wiped<u8, LINE_EACH>,
    tails: Wiped<u8, { 2 * LINE_EACH }>,
    last_block: LastBlock,
}

impl<'a> GeneralPath<'a> {
    #[inline(always)]
    pub fn new(batch: &'a Batch<'a>) -> Self {
        Self {
            batch,
            states: Wiped::default(),
            joints: Wiped::default(),
            tails: Wiped::default(),
            last_block: LastBlock::default(),
        }
    }

    /// Hashes 1 to [`Batch::capacity`] messages of one shape. The digest of `messages[i]` goes to the
    /// place `base + indices[i]`, and the indices must rise.
    pub fn digest(
        &mut self,
        messages: &[&[u8]],
        is_one_length: bool,
        (base, indices): (usize, &[usize]),
        output: &mut Output<'_>,
    ) {
        let batch @ Batch { plan, family, starts, head, .. } = *self.batch;
        let output = &mut Output { bytes: &mut output.bytes[base * output.stride..], ..*output };
        let (count, framing, lines) = (messages.len(), family.framing, family.state_lines);
        let block_len = framing.block_len();
        if is_one_length && self.digest_in_one_block(messages, indices, output) {
            return;
        }

        // The messages have one shape, so the first one's cut tells where all of them are cut.
        let cut = framing.cut(head, messages[0]);
        let body_start = cut.joint.map_or(0, |[_, first]| first.len());
        let rest_start = body_start + cut.body.len();
        let (tail_head, rest_len) = (cut.rest[0], cut.rest[0].len() + cut.rest[1].len());
        let tail_len = framing.tail_len(rest_len);

        // Two cases spare writing a last block for each message. A last block of BLAKE that is full
        // is read where it lies. A last block that is all padding is the same for every message.
        let ends_in_place =
            is_one_length && tail_head.is_empty() && framing.needs_no_padding(rest_len);
        let is_cheap = || LastBlock::ready_made(&batch, messages[0].len()).is_some();
        let shares_last_block = (count >= MIN_MESSAGES_TO_EXPAND || is_cheap())
            && is_one_length
            && framing.ends_in_pure_padding(rest_len);
        let last_block = if shares_last_block {
            Some(self.last_block.for_len(&batch, messages[0].len()))
        } else {
            None
        };
        let own_tail_len =
            if ends_in_place || shares_last_block { tail_len - block_len } else { tail_len };

        let (mut joint_rows, mut body_rows);
        let (mut joints, mut bodies): (&[&[u8]], _) = (&[], messages);
        if cut.joint.is_some() {
            (joint_rows, body_rows) = ([[].as_slice(); MAX_LANES], [[].as_slice(); MAX_LANES]);
            let buffers = self.joints.at_least(count * block_len).chunks_exact_mut(block_len);
            for (lane, (buffer, message)) in buffers.zip(messages).enumerate() {
                write_joint(buffer, [head, &message[..body_start]]);
                (joint_rows[lane], body_rows[lane]) = (buffer, &message[body_start..]);
            }
            (joints, bodies) = (&joint_rows[..count], &body_rows[..count]);
        }

        let mut tail_rows;
        let mut tails: &[&[u8]] = &[];
        if own_tail_len > 0 {
            tail_rows = [[].as_slice(); MAX_LANES];
            let (buffers, before) = (self.tails.zeroed(count * tail_len), batch.total_len(0));
            let write_tails = inlined!(|framing: Framing, head: &[u8]| {
                for (buffer, message) in buffers.chunks_exact_mut(tail_len).zip(messages) {
                    let total_len = before.wrapping_add(message.len() as u64);
                    framing.write_tail(buffer, [head, &message[rest_start..]], total_len);
                }
            });
            framing.specialised(tail_head, write_tails);
            for (row, buffer) in tail_rows.iter_mut().zip(self.tails.chunks_exact(tail_len)) {
                *row = buffer;
            }
            tails = &tail_rows[..count];
        }

        let mut rest_lens;
        let mut last_lens: &[u8] = &[];
        if framing.flags_last_block() {
            rest_lens = [rest_len as u8; MAX_LANES];
            if !is_one_length {
                for (len, message) in rest_lens.iter_mut().zip(messages) {
                    *len = (tail_head.len() + message.len() - rest_start) as u8;
                }
            }
            last_lens = &rest_lens[..count];
        }

        let states = self.states.at_least(count * lines);
        let start = if starts.len() == lines { Some(starts) } else { None };
        if start.is_none() {
            for (state, &index) in states.chunks_exact_mut(lines).zip(indices) {
                copy_state(state, batch.start(base + index));
            }
        }

        let joint = Run::new(joints, if joints.is_empty() { 0 } else { block_len });
        let (body, tail) = (Run::new(bodies, cut.body.len()), Run::new(tails, own_tail_len));
        let mut room = [MaybeUninit::uninit(); MAX_LANES];
        let runs: &[Run<'_>] = match last_block {
            Some(SharedBlock { bytes, schedule }) => {
                let rows = Rows::repeat(&mut room[..count], &bytes[..block_len]);
                &[joint, body, tail, Run { rows, schedule: schedule.as_ref(), last_lens }][..]
            }
            _ if ends_in_place => {
                &[joint, Run::new(bodies, cut.body.len() + block_len).ending(last_lens)][..]
            }
            _ => &[joint, body, tail.ending(last_lens)][..],
        };
        plan.run(states, start, &runs[usize::from(joints.is_empty())..]);
        output.outlined_put_rising(&indices[..count], states, lines);
    }

    /// Hashes messages of one length through the kernels' [entry point](crate::kernel::OneBlockFn) for a
    /// sponge's first block, if that takes them. Returns whether it has.
    #[inline(always)]
    fn digest_in_one_block(
        &mut self,
        messages: &[&[u8]],
        indices: &[usize],
        output: &mut Output<'_>,
    ) -> bool {
        let (Batch { plan, family, .. }, len) = (self.batch, messages[0].len());
        let block_len = family.framing.block_len();
        let fits = len < block_len
            && self.batch.total_len(0) == 0
            && output.digest_len <= size_of::<Line>();
        if !family.framing.is_sponge() || !fits {
            return false;
        }
        let mut padding = [0; MAX_BLOCK_LEN];
        family.framing.write_end_mark(&mut padding[..block_len], len, len as u64);
        let mut done = 0;
        while let left @ 1.. = messages.len() - done {
            let kernel = plan.kernel(left);
            let count = if left < kernel.lanes() { left } else { left - left % kernel.lanes() };
            let digest = kernel.one_block.expect("every kernel of a sponge has this entry point");
            digest(&messages[done..][..count], &padding, &indices[done..][..count], output);
            done += count;
        }
        true
    }
}

impl Batch<'_> {
    /// How many messages to pass to [`GeneralPath::digest`] at once: as many whole groups as fit in
    /// [`MAX_LANES`], or else in its buffers on the stack. Even narrow kernels get that many, because a
    /// kernel that loads a tail just after it was written has to wait for the stores to reach the cache.
    #[inline(always)]
    pub(super) fn capacity(&self, may_allocate: bool) -> usize {
        let lines =
            self.family.state_lines.max(self.family.framing.block_len() / size_of::<Line>());
        let most = if may_allocate { MAX_LANES } else { MAX_LANES >> lines.ilog2() };
        most - most % self.plan.lanes()
    }
}
