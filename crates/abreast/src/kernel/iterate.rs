//! The loop for chains and for PBKDF2, in a kernel's own layout.
//!
//! Every step hashes the digest of the one before. In the registers, that digest is already
//! laid out as the first words of a block. So the loop needs no transpose, byte swap or store.

use abreast_lanes::{align_stack_for, scope};

use super::{Core, Line, token};
use crate::framing::{Framing, MAX_BLOCK_LEN};

/// How to make a padded block of a digest: the block is `digest & mask | padding`.
pub(crate) struct DigestFrame {
    pub mask: [u8; MAX_BLOCK_LEN],
    pub padding: [u8; MAX_BLOCK_LEN],
}

impl DigestFrame {
    /// For a digest that follows `done` bytes in whole blocks. It must fit one block with its padding.
    pub fn new(framing: Framing, done: usize, digest_len: usize) -> Self {
        let (mut mask, mut padding) = ([0; MAX_BLOCK_LEN], [0; MAX_BLOCK_LEN]);
        let total_len = (done + digest_len) as u64;
        framing.write_tail(
            &mut padding[..framing.block_len()],
            [&[], &mask[..digest_len]],
            total_len,
        );
        mask[..digest_len].fill(0xff);
        Self { mask, padding }
    }
}

/// The progress of a chain in each lane.
pub(crate) struct Chains<'a> {
    /// The state that a step starts from, for each lane or for all.
    pub start: &'a [Line],
    /// The latest digests, from which a later call can go on.
    pub latest: &'a mut [Line],
    /// In PBKDF2, every second step starts from the states after HMAC's outer key block instead. The
    /// other field is the exclusive or of those steps' digests so far.
    pub pbkdf2: Option<(&'a [Line], &'a mut [Line])>,
}

/// A kernel's loop. The last argument is the number of hashes to do.
pub(crate) type IterateFn = fn(Chains<'_>, &DigestFrame, u32);

/// What a core needs to have a loop.
pub(crate) trait Iterate: Core {
    /// A [`DigestFrame`] in the core's own layout.
    type Frame;

    fn frame(isa: Self::Isa, frame: &DigestFrame) -> Self::Frame;
    /// Compresses into `states` the block that each lane's `digests` make.
    fn absorb(
        isa: Self::Isa,
        states: &mut Self::States,
        digests: &Self::States,
        frame: &Self::Frame,
    );
    fn xor(sums: &mut Self::States, terms: &Self::States);
}

#[inline(never)]
fn outlined_load<C: Core>(isa: C::Isa, states: &[Line]) -> C::States {
    scope!(isa, C::load(isa, states))
}

#[inline(never)]
fn outlined_store<C: Core>(isa: C::Isa, states: C::States, target: &mut [Line]) {
    scope!(isa, C::store(isa, &states, target))
}

#[inline]
pub(crate) fn iterate<C: Iterate>(chains: Chains<'_>, frame: &DigestFrame, steps: u32) {
    let isa = token::<C>();
    scope!(isa, {
        align_stack_for::<C::States>();
        let frame = C::frame(isa, frame);
        let mut sums = outlined_load::<C>(isa, chains.start);
        let mut starts = [sums; 2];
        if let Some((outer, so_far)) = &chains.pbkdf2 {
            (starts[1], sums) = (outlined_load::<C>(isa, outer), outlined_load::<C>(isa, so_far));
        }
        let mut digests = outlined_load::<C>(isa, chains.latest);
        // Writing two steps in one pass would compile the rounds twice.
        for step in 0..steps {
            let mut states = starts[step as usize % 2];
            C::absorb(isa, &mut states, &digests, &frame);
            digests = states;
            if step % 2 == 1 && chains.pbkdf2.is_some() {
                C::xor(&mut sums, &digests);
            }
        }
        outlined_store::<C>(isa, digests, chains.latest);
        if let Some((_, target)) = chains.pbkdf2 {
            outlined_store::<C>(isa, sums, target);
        }
    });
}
