//! The way for a batch of a few messages of one block, as in a Merkle tree or a signature.
//!
//! The kernel takes 150 to 300 ns for those, so even the few steps of the other ways would show.

use abreast_lanes::secret::wipe;

use super::sorting::IN_ORDER;
use crate::Engine;
use crate::framing::MAX_BLOCK_LEN;
use crate::kernel::{MAX_LANES, OwnBlocks, ShortInput, ShortWork};
use crate::messages::Layout;
use crate::output::Output;

const MAX_COUNT: usize = if MAX_LANES < 16 { MAX_LANES } else { 16 };
/// The blocks of that many lanes of SHA-256, or half as many of SHA-512. A state is at most half a block.
const MAX_BLOCKS_LEN: usize = 1024;

/// Hashes `count` messages if they are few, have one length of up to a block, and their kernel has an
/// entry point for those. Returns whether it has.
#[inline(always)]
pub(crate) fn digest_directly(
    engine: Engine,
    messages: &dyn Layout,
    count: usize,
    output: &mut Output<'_>,
) -> bool {
    let mut rows = [[].as_slice(); MAX_COUNT];
    let Some(live) = rows.get_mut(..count) else { return false };
    let ((len, longest), kernel) =
        (messages.fill(0, live), engine.plan().kernel_for_one_block(count));
    if len != longest || len > kernel.block_len {
        return false;
    }
    if let Some(digest) = kernel.one_block.filter(|_| len < kernel.block_len) {
        let mut padding = [0; MAX_BLOCK_LEN];
        engine.framing().write_end_mark(&mut padding[..kernel.block_len], len, len as u64);
        digest(live, &padding, &IN_ORDER[..count], output);
        return true;
    }
    let (Some(entry), Some([after_half, after_whole])) =
        (&kernel.short, engine.family().last_blocks)
    else {
        return false;
    };
    // Idle lanes in the last group cost less than the way to a narrower kernel for it.
    let lanes =
        if count <= entry.lanes { entry.lanes } else { count.next_multiple_of(entry.lanes) };
    if lanes > MAX_COUNT {
        return false;
    }
    // Idle lanes repeat the first message.
    let first = rows[0];
    rows[count..lanes].fill(first);
    let (start, rows) = (&engine.initial_state()[0], &rows[..lanes]);
    let mut run = |blocks: OwnBlocks<'_>, last| {
        let work = ShortWork { start, input: ShortInput::InPlace(blocks), last };
        if output.is_packed(entry.state_len) && count == lanes {
            return (entry.digest)(&work, &mut [], output.bytes);
        }
        let states = &mut [0; MAX_BLOCKS_LEN / 2][..lanes * entry.state_len];
        (entry.digest)(&work, &mut [], states);
        output.put_packed((0, &IN_ORDER[..count]), states, entry.state_len);
        wipe(states);
    };

    if lanes * kernel.block_len > MAX_BLOCKS_LEN {
        return false;
    } else if len == kernel.block_len {
        run(OwnBlocks::Scattered(rows), Some(after_whole));
    } else if let Some(packed) =
        messages.packed().filter(|_| 2 * len == kernel.block_len && count == lanes)
    {
        run(OwnBlocks::Halves { firsts: packed.data, shared: after_half }, None);
    } else {
        let padding = engine.framing().short_padding((&[0; MAX_BLOCK_LEN], 0), 0, (len, len));
        let Some(padding) = padding.filter(|padding| !padding.needs_second_block()) else {
            return false;
        };
        let mut blocks = [0; MAX_BLOCKS_LEN];
        padding.write(rows, &mut blocks);
        run(OwnBlocks::Packed(&blocks), None);
        wipe(&mut blocks);
    }
    true
}
