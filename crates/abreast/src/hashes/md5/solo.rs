//! One message in a vector register.
//!
//! AVX-512 computes any function of three inputs in one instruction. That makes the critical path
//! of every step four operations, where integer registers need five for half of the steps. It pays
//! on CPUs whose vector operations take one cycle.

use abreast_lanes::x86::{Avx512, Duo};
use abreast_lanes::{Rows, inlined, unroll};

use super::beside::OneBlock;
use super::{ROTATIONS, T, word};
use crate::kernel::{Core, Line, Run};

/// The truth tables of the three inputs. Applying a round's function to them gives that function's
/// own table, which is what the instruction takes.
const D: u8 = 0xf0;
const B: u8 = 0xcc;
const C: u8 = 0xaa;
const FUNCTIONS: [u8; 4] = [(B & C) | (!B & D), (B & D) | (C & !D), B ^ C ^ D, C ^ (B | !D)];

pub struct Solo;

impl Core for Solo {
    type Isa = Avx512;
    type States = [Duo<u32>; 4];
    const LANES: usize = 1;
    const BLOCK_LEN: usize = 64;

    #[inline(always)]
    fn load(isa: Avx512, states: &[Line]) -> Self::States {
        let words = states[0].as_chunks().0;
        [0, 1, 2, 3].map(|i| Duo::splat(isa, u32::from_le_bytes(words[i])))
    }

    #[inline(always)]
    fn store(_: Avx512, from: &Self::States, states: &mut [Line]) {
        let words = states[0].as_chunks_mut().0;
        unroll!(I in 0..4 { words[I] = from[I].words()[0].to_le_bytes() });
    }

    #[inline(always)]
    fn compress(isa: Avx512, state: &mut Self::States, Run { rows, .. }: Run<'_>, _: Rows<'_>) {
        for block in rows.get(0, 0, rows.len()).as_chunks::<64>().0 {
            Self::compress_block(isa, state, block, inlined!(|_| {}));
        }
    }
}

impl OneBlock for Solo {
    #[inline(always)]
    fn compress_block(
        isa: Avx512,
        state: &mut Self::States,
        block: &Line,
        mut beside: impl FnMut(usize),
    ) {
        let mut v = *state;
        unroll!(ROUND in 0..4 {
            unroll!(I in 0..16 {
                let (t, [a, b, c, d]) = (16 * ROUND + I, v);
                // A sum from integer registers would have to cross over, on the unit that the SHA
                // instructions need when they run beside this.
                let x = Duo::splat(isa, u32::from_le_bytes(block.as_chunks().0[word(t)])).settled();
                let early = a.plus(x.plus(Duo::splat(isa, T[t])).settled()).settled();
                let sum = early.plus(d.ternary::<{ FUNCTIONS[ROUND] as i32 }>(b, c));
                v = [d, b.plus(sum.rotr(Duo::splat(isa, 32 - ROTATIONS[ROUND][I % 4]))), b, c];
                if const { I.is_multiple_of(4) } {
                    beside(t / 4);
                }
            });
        });
        unroll!(I in 0..4 { state[I] = state[I].plus(v[I]).settled() });
    }
}
