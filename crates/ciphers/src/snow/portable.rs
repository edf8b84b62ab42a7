//! Streams in plain integers with no table, for CPUs without byte shuffles.
//!
//! The word substitution is a column of the `aes` crate's bit-sliced round, which takes as long for
//! one word as for a few blocks of them. The inputs of two steps are known at the same time, so each
//! round serves two steps of every stream.

use abreast_lanes::secret::wipe;
use abreast_lanes::{Portable, unroll};
use aes::hazmat;

use super::substitution::UNSHIFT;
use super::{DOWN, Job, KernelFn, Phase, UP, products};
use crate::kernel::Entry;
use crate::{Backend, Block, Kernel};

/// The crate's round takes up to eight blocks, so `LANES` is at most 16.
pub(super) const fn entry<const LANES: usize>(name: &'static str) -> Entry<KernelFn> {
    Entry {
        kernel: Kernel::new::<Portable>(name, Backend::Portable, LANES, true),
        functions: run::<LANES>,
    }
}

/// The products of `byte` with four factors, as the sum of those of its bits.
#[inline(always)]
fn carry<const IS_UP: bool>(byte: u32) -> u32 {
    let mut sum = 0;
    unroll!(BIT in 0..8 {
        sum ^= const { products(if IS_UP { UP } else { DOWN }, 1 << BIT) } & (byte >> BIT & 1).wrapping_neg();
    });
    sum
}

/// Substitutes two words of each lane.
#[inline(always)]
fn substitute<const LANES: usize>(words: [[u32; LANES]; 2]) -> [[u32; LANES]; 2] {
    let (mut bytes, mut blocks) = ([[0; 4]; 32], hazmat::Block8::default());
    for (bytes, word) in bytes.iter_mut().zip(words.as_flattened()) {
        *bytes = word.to_le_bytes();
    }
    let plain: &[Block] = bytes.as_flattened().as_chunks().0;
    for (block, plain) in blocks.iter_mut().zip(plain).take(LANES.div_ceil(2)) {
        *block = UNSHIFT.map(|at| plain[usize::from(at)]).into();
    }
    if LANES <= 2 {
        hazmat::cipher_round(&mut blocks[0], &Default::default());
    } else {
        hazmat::cipher_round_par(&mut blocks, &Default::default());
    }
    let word = |at: usize| u32::from_le_bytes(blocks[at / 4].as_chunks().0[at % 4]);
    [0, LANES].map(|first| std::array::from_fn(|lane| word(first + lane)))
}

/// One lap, which leaves each step's keystream in `keystream`.
fn lap<const LANES: usize>(
    [s @ .., r1, r2]: &mut [[u32; LANES]; 18],
    is_set_up: bool,
    keystream: &mut [[u32; LANES]; 16],
) {
    let feeds_back = u32::from(is_set_up).wrapping_neg();
    for first in (0..16).step_by(2) {
        let next_r1 = std::array::from_fn(|lane| s[(first + 5) % 16][lane].wrapping_add(r2[lane]));
        for (t, substituted) in (first..).zip(substitute([*r1, next_r1])) {
            for lane in 0..LANES {
                let [s0, s1, s2, s5, s11, s15] =
                    [0, 1, 2, 5, 11, 15].map(|at| s[(t + at) % 16][lane]);
                let new = s0 << 8 ^ carry::<true>(s0 >> 24) ^ s2 ^ s11 >> 8 ^ carry::<false>(s11);
                let new = new ^ (s15.wrapping_add(r1[lane]) ^ r2[lane]) & feeds_back;
                (r1[lane], r2[lane], s[t][lane]) =
                    (s5.wrapping_add(r2[lane]), substituted[lane], new);
                keystream[t][lane] = new.wrapping_add(r1[lane]) ^ r2[lane] ^ s1;
            }
        }
    }
}

fn run<const LANES: usize>(jobs: &mut [Job<'_>], phase: Phase) {
    let (mut state, mut keystream) = ([[0; LANES]; 18], [[0; LANES]; 16]);
    for (lane, job) in jobs.iter().enumerate() {
        state.iter_mut().zip(&*job.state).for_each(|(lanes, &word)| lanes[lane] = word);
    }
    match phase {
        Phase::SetUp => (0..2).for_each(|_| lap(&mut state, true, &mut keystream)),
        Phase::Apply(count) => {
            for at in 0..count {
                lap(&mut state, false, &mut keystream);
                for (lane, job) in jobs.iter_mut().enumerate() {
                    for (word, lanes) in job.laps[at].as_chunks_mut().0.iter_mut().zip(&keystream) {
                        *word = (u32::from_be_bytes(*word) ^ lanes[lane]).to_be_bytes();
                    }
                }
            }
        }
    }
    for (lane, job) in jobs.iter_mut().enumerate() {
        job.state.iter_mut().zip(&state).for_each(|(word, lanes)| *word = lanes[lane]);
    }
    wipe(state.as_flattened_mut());
    wipe(keystream.as_flattened_mut());
}
