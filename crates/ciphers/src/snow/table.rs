//! One stream, by tables that secrets index, after Matsui and Fukuda. It is never chosen.

use abreast_lanes::{Portable, unroll};

use super::{DOWN, Job, KernelFn, Lap, Phase, State, UP, products};
use crate::aes::table::TABLES;
use crate::kernel::Entry;
use crate::{Backend, Kernel};

pub(super) const ENTRY: Entry<KernelFn> =
    Entry { kernel: Kernel::new::<Portable>("table", Backend::Portable, 1, false), functions: run };

/// The four products of each byte, as a word. With `cancels`, each entry is also XORed with its own
/// index; [`ALPHA`] says why.
const fn table(factors: [u8; 4], cancels: bool) -> [u32; 256] {
    let (mut table, mut at) = ([0; 256], 0);
    while at < 256 {
        table[at] = products(factors, at as u8) ^ if cancels { at as u32 } else { 0 };
        at += 1;
    }
    table
}

/// The tables for multiplying and dividing by alpha.
///
/// Multiplying needs `word << 8`, and `word >> 24` as an index. Matsui and Fukuda get both from one
/// rotation. That leaves the index in the lowest byte, and the table's entry XORs it out again.
static ALPHA: [[u32; 256]; 2] = [table(UP, true), table(DOWN, false)];

#[inline(always)]
fn low(word: u32) -> usize {
    usize::from(word as u8)
}

/// The shift register's next word.
#[inline(always)]
fn feedback([s0, s2, s11]: [u32; 3]) -> u32 {
    let rotated = s0.rotate_left(8);
    rotated ^ ALPHA[0][low(rotated)] ^ s2 ^ (s11 >> 8) ^ ALPHA[1][low(s11)]
}

/// One lap. `output` gets each step's index and keystream word.
#[inline(always)]
fn lap<const SET_UP: bool>(
    s: &mut [u32; 16],
    [r1, r2]: &mut [u32; 2],
    mut output: impl FnMut(usize, u32),
) {
    unroll!(T in 0..16 {
        let mut new = feedback([s[T], s[(T + 2) % 16], s[(T + 11) % 16]]);
        if SET_UP {
            new ^= s[(T + 15) % 16].wrapping_add(*r1) ^ *r2;
        }
        let q = &TABLES[0];
        let substituted = q[0][low(*r1)] ^ q[1][low(*r1 >> 8)] ^ q[2][low(*r1 >> 16)] ^ q[3][low(*r1 >> 24)];
        (*r1, *r2, s[T]) = (s[(T + 5) % 16].wrapping_add(*r2), substituted, new);
        output(T, new.wrapping_add(*r1) ^ *r2 ^ s[(T + 1) % 16]);
    });
}

/// This is not inlined, so that the shift register stays in memory behind its reference. The CPU
/// has too few registers for it, and instructions read an operand from memory at no extra cost.
#[inline(never)]
fn apply_lap(s: &mut [u32; 16], fsm: &mut [u32; 2], data: &mut Lap) {
    let (words, _) = data.as_chunks_mut::<4>();
    lap::<false>(s, fsm, |t, word| {
        words[t] = (u32::from_ne_bytes(words[t]) ^ word.to_be()).to_ne_bytes()
    });
}

fn parts(state: &mut State) -> (&mut [u32; 16], &mut [u32; 2]) {
    let (register, fsm) = state.as_chunks_mut();
    (&mut register[0], &mut fsm.as_chunks_mut().0[0])
}

fn run(jobs: &mut [Job<'_>], phase: Phase) {
    let Job { state, laps } = &mut jobs[0];
    let (s, fsm) = parts(state);
    match phase {
        Phase::SetUp => {
            for _ in 0..2 {
                lap::<true>(s, fsm, |_, _| {});
            }
        }
        Phase::Apply(count) => {
            for data in &mut laps[..count] {
                apply_lap(s, fsm, data);
            }
        }
    }
}
