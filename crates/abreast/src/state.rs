//! What a hash remembers of a message between two blocks.
//!
//! A state is one or more [`Line`]s, as many as its family says, and the states of many messages
//! lie back to back. It is plain bytes that start with the digest-to-be, whatever a kernel's own
//! layout, so any kernel can carry on where another stopped. Counters and flags, in the hashes that
//! have them, follow the digest. Bytes past those are unspecified.

use abreast_lanes::Line;

/// The lines of the largest state, which is Keccak's or else BLAKE2b's.
pub(crate) const MAX_STATE_LINES: usize =
    if cfg!(feature = "sha3") { 4 } else { 1 + cfg!(feature = "blake2") as usize };

/// Copies a state. Most are one line, which is too little to repay a call of `memcpy`.
#[inline(always)]
pub(crate) fn copy_state(to: &mut [Line], from: &[Line]) {
    match (to, from) {
        ([to], [from]) => *to = *from,
        (to, from) => to.copy_from_slice(from),
    }
}

/// The state of message `index`, where `states` has one for each message or one for all.
#[inline(always)]
pub(crate) fn state_at(states: &[Line], lines: usize, index: usize) -> &[Line] {
    &states[(index * lines).min(states.len() - lines)..][..lines]
}
