//! Pads the ends of many messages, and compresses them side by side.

use abreast_lanes::Line;
use abreast_lanes::secret::Wiped;

use super::{Job, compress_all};
use crate::choice::Plan;
use crate::framing::MAX_TAIL_LEN;
use crate::hashes::Family;
use crate::kernel::{MAX_LANES, Run};
use crate::list::{List, States, most, with_room};
use crate::state::copy_state;

/// The end of a message, still to be padded.
pub(crate) struct Ending<'a> {
    pub state: &'a mut [Line],
    /// In two parts, as in a [`Cut`](crate::framing::Cut).
    pub rest: [&'a [u8]; 2],
    pub total_len: u64,
}

/// Pads and compresses the ends of messages, which leaves their digests in their states.
pub(crate) fn finish_all(plan: Plan, family: &Family, mut endings: List<Ending<'_>>) {
    let (framing, lines, count) = (family.framing, family.state_lines, endings.len());
    let rest_len = |ending: &Ending<'_>| ending.rest[0].len() + ending.rest[1].len();
    let last_lens: List<_> = endings.iter().map(|ending| rest_len(ending) as u8).collect();
    let mut tails = Wiped::<u8, { most(0, MAX_LANES * MAX_TAIL_LEN) }>::new(
        last_lens.iter().map(|&len| framing.tail_len(len.into())).sum(),
    );

    // Tails of two blocks have their first one compressed, and then all last blocks go together.
    let mut free = &mut tails[..];
    let (mut first_blocks, mut last_blocks) = (List::<_>::new(), with_room(count));
    for ending in &mut endings {
        let tail;
        (tail, free) = free.split_at_mut(framing.tail_len(rest_len(ending)));
        framing.write_tail(tail, ending.rest, ending.total_len);
        let (first, last) = tail.split_at(tail.len() - framing.block_len());
        if !first.is_empty() {
            first_blocks.push(Job { state: ending.state, blocks: first });
        }
        last_blocks.push(last);
    }
    compress_all(plan, family, first_blocks);

    let mut states = States::new(count * lines);
    for (state, ending) in states.chunks_exact_mut(lines).zip(&endings) {
        copy_state(state, ending.state);
    }
    let run = Run::new(&last_blocks, framing.block_len()).ending(&last_lens);
    plan.run(&mut states, None, &[run]);
    for (state, ending) in states.chunks_exact(lines).zip(endings) {
        copy_state(ending.state, state);
    }
}
