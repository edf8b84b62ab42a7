//! SHA-3 and SHAKE (FIPS 202), and Keccak with its original padding.
//!
//! All are one sponge. Each block is XORed into the front of a state of 25 words, which is then
//! permuted. They differ in the length of a block, the *rate*, and in the first byte of the
//! padding. `plain.rs` has the standard's own form.

mod one_block;
mod permutation;
#[cfg(test)]
mod plain;

use core::marker::PhantomData;

use abreast_lanes::{Includes, Line, Rows, Simd, Vector, align_stack_for, inlined, scope, unroll};

use super::Family;
use crate::framing::Framing;
use crate::kernel::{Core, Kernel, OneBlockFn, Run, kernels, words};
use permutation::permute;

/// The 200 bytes of a state.
const STATE_LINES: usize = 4;

pub const INITIAL: [Line; STATE_LINES] = [[0; 64]; STATE_LINES];

pub static SHA3_224: Family = family::<144>(0x06);
pub static SHA3_256: Family = family::<136>(0x06);
pub static SHA3_384: Family = family::<104>(0x06);
pub static SHA3_512: Family = family::<72>(0x06);
pub static KECCAK_256: Family = family::<136>(0x01);
pub static SHAKE_128: Family = family::<168>(0x1f);
pub static SHAKE_256: Family = family::<136>(0x1f);

const fn family<const RATE: usize>(suffix: u8) -> Family {
    Family::new(Framing::sponge(RATE, suffix), 200, Rate::<RATE>::KERNELS)
}

struct Rate<const RATE: usize>;

impl<const RATE: usize> Rate<RATE> {
    // A round has plenty of independent work and more words than there are registers, so a second
    // vector would gain nothing.
    // The speeds are SHA3-256's. Another rate changes them all alike.
    const KERNELS: &[Kernel] = kernels! {
        any: ["portable" Portable at 0.35: Sponge<RATE, Scalar>,],
        x86: [
            "sse2" Sse2 at 0.54: Sponge<RATE, Words<Xmm>>,
            "bmi" Avx2 at 0.43: Sponge<RATE, Scalar, Avx2>,
            "avx2" Avx2 at 1.16: Sponge<RATE, Words<Ymm>>,
            "avx512" Avx512 at 2.6: Sponge<RATE, Words<Zmm>>,
        ],
        arm: ["neon" Neon at 0.4: Sponge<RATE, Words<Q>>,],
        wasm: ["simd128" Simd128 at 0.5: Sponge<RATE, Words<V128>>,],
    };
}

type Scalar = core::num::Wrapping<u64>;
#[allow(dead_code, reason = "some architectures have no vectors")]
type Words<R> = Simd<R, u64>;

/// A message in each lane of `V`, compiled for the instruction set `I`.
struct Sponge<const RATE: usize, V, I = <V as Vector>::Isa>(PhantomData<(V, I)>);

impl<const RATE: usize, V: Vector<Word = u64>, I: Includes<V::Isa>> Core for Sponge<RATE, V, I> {
    type Isa = I;
    type States = [V; 25];
    const LANES: usize = V::LANES;
    const BLOCK_LEN: usize = RATE;
    const STATE_LINES: usize = STATE_LINES;
    const ONE_BLOCK: Option<OneBlockFn> = Some(one_block::digest::<V, I>);

    #[inline(always)]
    fn load(isa: I, states: &[Line]) -> [V; 25] {
        outlined_load(isa, states)
    }

    #[inline(always)]
    fn store(isa: I, from: &[V; 25], states: &mut [Line]) {
        outlined_store(isa, from, states);
    }

    #[inline(always)]
    fn compress(isa: I, state: &mut [V; 25], Run { rows, .. }: Run<'_>, _: Rows<'_>) {
        for block in 0..rows.len() / RATE {
            absorb::<RATE, V>(isa.narrow(), state, rows, block * RATE);
            outlined_permute(isa, state);
        }
    }
}

/// Adds the block at `offset` in each row to the state.
#[inline(always)]
fn absorb<const RATE: usize, V: Vector<Word = u64>>(
    isa: V::Isa,
    state: &mut [V; 25],
    rows: Rows<'_>,
    offset: usize,
) {
    const { assert!(RATE.is_multiple_of(8) && 32 <= RATE && RATE <= 6 * 32) };
    unroll!(PIECE in [0 1 2 3 4 5] {
        if const { 32 * PIECE < RATE } {
            // No rate is a multiple of 32 bytes. The last piece overlaps the one before it, so that
            // nothing is read past the block.
            let start = if 32 * PIECE + 32 <= RATE { 32 * PIECE } else { RATE - 32 };
            let block = inlined!(|lane| rows.get(lane, offset, RATE));
            let words = V::read_words(isa, inlined!(|lane| &block(lane)[start..].as_chunks().0[0]));
            unroll!(I in 0..4 {
                if start / 8 + I >= 4 * PIECE {
                    state[start / 8 + I] = state[start / 8 + I] ^ words[I];
                }
            });
        }
    });
}

// These three functions do not depend on the rate. They are not inlined, so that each is compiled
// once instead of once for each of the five rates.

#[inline(never)]
fn outlined_load<V: Vector<Word = u64>, I: Includes<V::Isa>>(isa: I, states: &[Line]) -> [V; 25] {
    scope!(isa, {
        let mut state = [V::splat(isa.narrow(), 0); 25];
        words::load(isa.narrow(), states, STATE_LINES, &mut state);
        state
    })
}

#[inline(never)]
fn outlined_store<V: Vector, I: Includes<V::Isa>>(isa: I, state: &[V; 25], states: &mut [Line]) {
    scope!(isa, words::store(state, states, STATE_LINES));
}

#[inline(never)]
fn outlined_permute<V: Vector<Word = u64>, I: Includes<V::Isa>>(isa: I, state: &mut [V; 25]) {
    scope!(isa, {
        align_stack_for::<V>();
        permute(isa.narrow(), state);
    });
}
