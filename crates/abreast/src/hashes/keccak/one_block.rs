//! The [entry point](crate::kernel::OneBlockFn) for messages of one length that fit one block.
//!
//! The state starts as zeros, so after absorbing it is just the padded block. The padding is the same in
//! every lane and needs no transpose, and of the final state only the digest is written.

use abreast_lanes::{Includes, Rows, StagingRoom, Vector, align_stack_for, inlined, scope, unroll};

use super::outlined_permute;
use crate::framing::{MAX_BLOCK_LEN, copy_short};
use crate::kernel::words;
use crate::output::Output;

/// The most lanes that a kernel of Keccak has.
const LANES: usize = 8;

pub fn digest<V: Vector<Word = u64>, I: Includes<V::Isa>>(
    messages: &[&[u8]],
    padding: &[u8; MAX_BLOCK_LEN],
    places: &[usize],
    output: &mut Output<'_>,
) {
    const { assert!(V::LANES <= LANES) };
    let isa = I::detect().expect("an engine offers only kernels that the CPU supports");
    let len = messages[0].len();
    scope!(isa, {
        // With one lane too, the state is copied through wide registers.
        align_stack_for::<StagingRoom>();
        let (mut ends, mut digests) = ([[0; 32]; LANES], [[0; 64]; LANES]);
        for (group, places) in messages.chunks(V::LANES).zip(places.chunks(V::LANES)) {
            // Idle lanes repeat the first message.
            let mut rows = [group[0]; LANES];
            unroll!(LANE in 0..8 { rows[LANE] = group.get(LANE).unwrap_or(&group[0]) });
            let rows = Rows::new(&rows[..V::LANES], len);

            let mut state = [V::splat(isa.narrow(), 0); 25];
            for (word, bytes) in state.iter_mut().zip(padding.as_chunks().0) {
                *word = V::splat(isa.narrow(), u64::from_le_bytes(*bytes));
            }
            for (words, at) in state.as_chunks_mut::<4>().0.iter_mut().zip((0..len).step_by(32)) {
                let read = if at + 32 <= len {
                    V::read_words(
                        isa.narrow(),
                        inlined!(|lane| &rows.get(lane, at, 32).as_chunks().0[0]),
                    )
                } else {
                    for (lane, end) in ends[..V::LANES].iter_mut().enumerate() {
                        copy_short(end, rows.get(lane, at, len - at));
                    }
                    V::read_words(isa.narrow(), inlined!(|lane: usize| &ends[lane]))
                };
                unroll!(J in 0..4 { words[J] = words[J] ^ read[J] });
            }
            outlined_permute(isa, &mut state);

            if output.digest_len <= 32 {
                words::store::<V, 4>(&state.as_chunks().0[0], &mut digests, 1);
            } else {
                words::store::<V, 8>(&state.as_chunks().0[0], &mut digests, 1);
            }
            output.outlined_put_rising(places, &digests[..places.len()], 1);
        }
    });
}
