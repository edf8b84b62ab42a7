//! A stream in each 32-bit lane, with no look-up in memory.
//!
//! Multiplying by alpha needs products of one byte of each word, which are looked
//! up by shuffles. To fill the register for that, the bytes of four consecutive steps, a *quad*,
//! are packed together first.

#![allow(dead_code, reason = "only some architectures have byte shuffles")]

use abreast_lanes::{Register, Shuffles, Simd, Vector, inlined, scope, unroll};

use super::substitution::Substitution;
use super::{DOWN, FIELD, Job, KernelFn, Phase, UP};
use crate::kernel::{Entry, token};
use crate::{Backend, Kernel};

type Words<A> = Simd<<A as Shuffles>::Reg, u32>;

pub(super) const fn entry<S: Substitution>(
    name: &'static str,
    backend: Backend,
) -> Entry<KernelFn> {
    Entry {
        kernel: Kernel::new::<S::Isa>(name, backend, Words::<S::Isa>::LANES, true),
        functions: run::<S>,
    }
}

const fn tables([a, b, c, d]: [u8; 4]) -> [[[u8; 16]; 2]; 4] {
    [FIELD.nibble_tables(a), FIELD.nibble_tables(b), FIELD.nibble_tables(c), FIELD.nibble_tables(d)]
}

/// For each of four words, the shuffle that takes `byte` of its lanes to that word's place.
const fn packing(byte: u8) -> [[u8; 16]; 4] {
    let (mut shuffles, mut at) = ([[0x80; 16]; 4], 0);
    while at < 16 {
        shuffles[at / 4][at] = 4 * (at % 4) as u8 + byte;
        at += 1;
    }
    shuffles
}

/// What each of `bytes` adds to the four bytes of its word, once it has been shifted out of that.
#[inline(always)]
pub fn multiples<A: Shuffles, const IS_UP: bool>(isa: A, bytes: A::Reg) -> [A::Reg; 4] {
    let (tables, [low, high]) =
        (const { tables(if IS_UP { UP } else { DOWN }) }, isa.nibbles(bytes));
    let byte =
        inlined!(|i: usize| isa.lookup(tables[i][0], low).xor(isa.lookup(tables[i][1], high)));
    [byte(0), byte(1), byte(2), byte(3)]
}

/// Joins bytes into words, where register `j` has byte `j` of each.
#[inline(always)]
pub fn interleave<A: Shuffles>(isa: A, bytes: [A::Reg; 4]) -> [A::Reg; 4] {
    let (even, odd) = (isa.zip_bytes(bytes[0], bytes[2]), isa.zip_bytes(bytes[1], bytes[3]));
    let ([a, b], [c, d]) = (isa.zip_bytes(even[0], odd[0]), isa.zip_bytes(even[1], odd[1]));
    [a, b, c, d]
}

/// For each of four words, the term that its shifted-out byte adds. That is the top byte when
/// multiplying by alpha (`IS_UP`), and the lowest when dividing.
#[inline(always)]
fn carries<A: Shuffles, const IS_UP: bool>(
    isa: A,
    word: impl Fn(usize) -> Words<A>,
) -> [A::Reg; 4] {
    let packing = const { packing(if IS_UP { 3 } else { 0 }) };
    let part = inlined!(|i: usize| isa.shuffle(word(i).0, isa.repeat(packing[i])).settled());
    interleave(isa, multiples::<A, IS_UP>(isa, part(0).xor3(part(1), part(2)).xor(part(3))))
}

/// One lap. `output` gets the index and the keystream of each four steps.
#[inline(always)]
fn lap<A: Shuffles, S: Substitution<Isa = A>, const SET_UP: bool>(
    isa: A,
    state: &mut [Words<A>; 18],
    mut output: impl FnMut(usize, [A::Reg; 4]),
) {
    let [s @ .., r1, r2] = state;
    unroll!(QUAD in 0..4 {
        let up = carries::<A, true>(isa, inlined!(|i: usize| s[4 * QUAD + i]));
        let down = carries::<A, false>(isa, inlined!(|i: usize| s[(4 * QUAD + i + 11) % 16]));
        let mut keystream = up;
        unroll!(I in 0..4 {
            const T: usize = 4 * QUAD + I;
            let shifted = s[T].shl(8).xor3(s[(T + 2) % 16], s[(T + 11) % 16].shr(8));
            let mut new = shifted.xor3(Simd::new(up[I]), Simd::new(down[I]));
            if SET_UP {
                new = new.xor3(s[(T + 15) % 16] + *r1, *r2);
            }
            (*r1, *r2, s[T]) = (s[(T + 5) % 16] + *r2, Simd::new(S::of_each(isa, r1.0)), new);
            keystream[I] = (new + *r1).xor3(*r2, s[(T + 1) % 16]).0.settled().swap_bytes::<u32>().settled();
        });
        output(QUAD, keystream);
    });
}

pub(super) fn run<S: Substitution>(jobs: &mut [Job<'_>], phase: Phase) {
    run_on::<_, S>(token(), jobs, phase);
}

#[inline(always)]
fn run_on<A: Shuffles, S: Substitution<Isa = A>>(isa: A, jobs: &mut [Job<'_>], phase: Phase) {
    scope!(isa, {
        let (base, last) = (isa.base(), jobs.len() - 1);
        let mut state = [Words::<A>::splat(base, 0); 18];
        for (at, words) in state.iter_mut().enumerate() {
            // Idle lanes repeat the last job, and are not written back.
            let word = inlined!(|lane: usize| jobs[lane.min(last)].state[at].to_le_bytes());
            let chunk = inlined!(|i: usize| bytemuck::cast([
                word(4 * i),
                word(4 * i + 1),
                word(4 * i + 2),
                word(4 * i + 3)
            ]));
            *words = Simd::new(A::Reg::from_chunks(base, chunk));
        }

        match phase {
            Phase::SetUp => {
                for _ in 0..2 {
                    lap::<A, S, true>(isa, &mut state, inlined!(|_, _| {}));
                }
            }
            Phase::Apply(count) => {
                for at in 0..count {
                    // This is indexed by the lane within its chunk, and then by the quad of steps.
                    let mut keystream = [[state[0].0; 4]; 4];
                    lap::<A, S, false>(
                        isa,
                        &mut state,
                        inlined!(|quad: usize, words| {
                            let lanes = Words::<A>::transpose(words);
                            unroll!(LANE in 0..4 { keystream[LANE][quad] = lanes[LANE] });
                        }),
                    );
                    unroll!(LANE in 0..16 {
                        if let Some(job) = jobs.get_mut(LANE).filter(|_| LANE < Words::<A>::LANES) {
                            let (data, _) = job.laps[at].as_chunks_mut::<16>();
                            for (first, data) in data.chunks_exact_mut(A::Reg::CHUNKS).enumerate() {
                                let chunk = inlined!(|i: usize| keystream[LANE % 4][first * A::Reg::CHUNKS + i].chunk(LANE / 4));
                                let sum = A::Reg::from_chunks(base, chunk).xor(A::Reg::read(base, data));
                                data.as_flattened_mut().copy_from_slice(bytemuck::bytes_of(&sum));
                            }
                        }
                    });
                }
            }
        }

        let words = Simd::words(&state);
        for (lane, job) in jobs.iter_mut().enumerate() {
            for (word, lanes) in job.state.iter_mut().zip(words.chunks(Words::<A>::LANES)) {
                *word = lanes[lane];
            }
        }
        state.fill(Words::<A>::splat(base, 0));
        zeroize::optimization_barrier(&state);
    });
}
