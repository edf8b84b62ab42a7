//! One stream, with no look-up in memory.
//!
//! The shift register does not depend on the state machine, so it runs a lap at a time, byte-sliced:
//! *plane* `j` holds byte `j` of the sixteen words. The state machine then takes one step after the
//! other, and only records R2. A second loop computes the keystream from both, many words at a time.

#![allow(dead_code, reason = "only some architectures have byte shuffles")]

use abreast_lanes::secret::wipe;
use abreast_lanes::{Includes, Register, Shuffles, Simd, inlined, scope, unroll};

use super::lanes::{self, interleave, multiples};
use super::substitution::{Reg, Substitution};
use super::{Job, KernelFn, Phase};
use crate::kernel::{Entry, token};
use crate::{Backend, Kernel};

/// The laps that the serial loop runs before their keystream is computed.
const WINDOW_LAPS: usize = 8;

/// `S` has registers of one chunk. `Wider` may offer better instructions for them.
pub(super) const fn entry<S: Substitution, Wider: Includes<S::Isa>>(
    name: &'static str,
    backend: Backend,
) -> Entry<KernelFn> {
    Entry { kernel: Kernel::new::<Wider>(name, backend, 1, true), functions: run::<S, Wider> }
}

type Planes<I> = [<I as Shuffles>::Reg; 4];

/// Word `t` of the result is word `t + BY` of `planes`, or zero if there is none.
#[inline(always)]
fn shift<I: Shuffles, const BY: i8>(isa: I, [a, b, c, d]: Planes<I>) -> Planes<I> {
    let indices = isa.repeat(
        const {
            let (mut indices, mut t) = ([0x80; 16], 0);
            while t < 16 {
                if let from @ 0..16 = t + BY {
                    indices[t as usize] = from as u8;
                }
                t += 1;
            }
            indices
        },
    );
    let shift = inlined!(|plane| isa.shuffle(plane, indices));
    [shift(a), shift(b), shift(c), shift(d)]
}

#[inline(always)]
fn xor<R: Register>([a, b, c, d]: [R; 4], [e, f, g, h]: [R; 4]) -> [R; 4] {
    [a.xor(e), b.xor(f), c.xor(g), d.xor(h)]
}

/// The sixteen words after `s`, by `s[t + 16] = α s[t] + s[t + 2] + s[t + 11] / α`.
///
/// From `t = 5` on, the last term is one of the new words. So each pass of the loop makes five more
/// of them right. Words 14 and 15 also need new words 0 and 1, but no word of this lap needs them.
#[inline(always)]
fn next_lap<I: Shuffles>(isa: I, s: Planes<I>) -> Planes<I> {
    let [a, b, c, d] = multiples::<I, true>(isa, s[3]);
    let known = xor([a, b.xor(s[0]), c.xor(s[1]), d.xor(s[2])], shift::<I, 2>(isa, s));
    let plus_quotients = inlined!(|sum: Planes<I>, words: Planes<I>| {
        let [a, b, c, d] = multiples::<I, false>(isa, words[0]);
        [
            sum[0].xor3(words[1], a),
            sum[1].xor3(words[2], b),
            sum[2].xor3(words[3], c),
            sum[3].xor(d),
        ]
    });
    let first = plus_quotients(known, shift::<I, 11>(isa, s));
    let known = xor(first, shift::<I, -14>(isa, first));
    let mut new = first;
    unroll!(_PASS in [0 1 2] { new = plus_quotients(known, shift::<I, -5>(isa, new)) });
    new
}

fn run<S: Substitution, Wider: Includes<S::Isa>>(jobs: &mut [Job<'_>], phase: Phase) {
    let Phase::Apply(count) = phase else { return lanes::run::<S>(jobs, phase) };
    let (wider, Job { state, laps }) = (token::<Wider>(), &mut jobs[0]);
    scope!(wider, {
        let isa: S::Isa = wider.narrow();
        let (mut s, mut r2_values) = ([0; 16 * (WINDOW_LAPS + 1)], [0; 16 * WINDOW_LAPS + 1]);
        s[..16].copy_from_slice(&state[..16]);
        let plane = inlined!(|j: usize| isa.repeat(std::array::from_fn(|t| s[t].to_le_bytes()[j])));
        let mut planes = [plane(0), plane(1), plane(2), plane(3)];
        let splat = inlined!(|word: u32| Reg::<S>::splat(isa.base(), word));
        let word_of = inlined!(|words| Simd::<_, u32>::words(&[Simd::new(words)])[0]);
        let (mut r1, mut r2) = (splat(state[16]), splat(state[17]));
        for window in laps[..count].chunks_mut(WINDOW_LAPS) {
            let steps = 16 * window.len().min(WINDOW_LAPS);
            r2_values[0] = word_of(r2);
            for first in (0..steps).step_by(16) {
                planes = next_lap(isa, planes);
                let new = interleave(isa, planes);
                s[first + 16..first + 32].copy_from_slice(bytemuck::cast_slice(&new));
                // `black_box` keeps these words in memory, from where they are cheaper to spread.
                let s = &std::hint::black_box(&mut s)[first..first + 32];
                let r2_values = &mut r2_values[first..=first + 16];
                unroll!(T in 0..16 {
                    (r1, r2) = (splat(s[T + 5]).add::<u32>(r2), S::of_equal(isa, r1));
                    r2_values[T + 1] = word_of(r2);
                });
            }
            let (words, _) = window.as_flattened_mut().as_chunks_mut::<4>();
            for (t, word) in words[..steps].iter_mut().enumerate() {
                let sum = s[t + 16].wrapping_add(s[t + 5]).wrapping_add(r2_values[t]);
                let keystream = sum ^ r2_values[t + 1] ^ s[t + 1];
                *word = (u32::from_ne_bytes(*word) ^ keystream.to_be()).to_ne_bytes();
            }
            s.copy_within(steps..steps + 16, 0);
        }
        state[..16].copy_from_slice(&s[..16]);
        (state[16], state[17]) = (word_of(r1), word_of(r2));
        wipe(&mut s);
        wipe(&mut r2_values);
    });
}
