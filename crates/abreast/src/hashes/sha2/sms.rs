//! One message by Gueron and Krasnov's n-SMS: simultaneous message scheduling.
//!
//! A block's schedule does not depend on the state. So the schedules of a group of `n` consecutive
//! blocks are computed in the `n` lanes of a vector. The rounds still take one block after another.
//! While they work through one group, the vector units, which would otherwise be idle, compute the
//! schedules of the next.

use core::marker::PhantomData;
use core::num::Wrapping;

use abreast_lanes::{
    ByteOrder, Includes, Portable, Register, Rows, Simd, Vector, Word, inlined, scope, unroll,
};

use super::{Sha2, next_word};
use crate::kernel::{Core, Lanes, Line, Run, WordHash, feed_forward};

pub struct Sms<H: Sha2, R, S = [Scalar<H>; 8]>(PhantomData<(H, R, S)>);

/// The working variables of one message.
pub(crate) trait Rounds<H: Sha2, I>: Copy + 'static {
    fn from_words(isa: I, words: [Scalar<H>; 8]) -> Self;
    fn words(&self) -> [Scalar<H>; 8];
    /// One round, given the sum of its schedule word and constant.
    fn round(&mut self, isa: I, wk: H::Word);
    /// Is called after rounds 0 and 1 of a block, with the variables that the block started from.
    #[inline(always)]
    fn after_early_round(&mut self, _t: usize, _start: &Self) {}
    /// Adds the variables at the end of a block.
    fn finish_block(&mut self, isa: I, end: Self);
}

impl<H: Sha2, I> Rounds<H, I> for [Scalar<H>; 8]
where
    Scalar<H>: Vector,
{
    #[inline(always)]
    fn from_words(_: I, words: Self) -> Self {
        words
    }

    #[inline(always)]
    fn words(&self) -> Self {
        *self
    }

    /// The operations of [`round`](super::round), in an order that suits this loop. It was the best
    /// of some two hundred on Zen 3, where it makes SHA-512 4% faster. Orders near it do as well.
    #[inline(always)]
    fn round(&mut self, _: I, wk: H::Word) {
        let ([a, b, c, d, e, f, g, h], [sigma0, sigma1]) = (*self, H::BIG_SIGMA);
        let rotated = inlined!(|x: Scalar<H>, bits| x.rotr(bits).settled());
        let t1 = ((h + Wrapping(wk)).settled() + (!e & g).settled()).settled();
        let part = (rotated(e, sigma1[1]) ^ rotated(e, sigma1[0])).settled();
        let sigma1 = (part ^ rotated(e, sigma1[2])).settled();
        let t1 = ((t1 + (e & f).settled()).settled() + sigma1).settled();
        let (first, second) = (rotated(a, sigma0[0]), rotated(a, sigma0[1]));
        let next_e = (d + t1).settled();
        let maj = a.majority(b, c).settled();
        let part = (first ^ second).settled();
        let sum = (t1 + maj).settled();
        let sigma0 = (part ^ rotated(a, sigma0[2])).settled();
        *self = [(sum + sigma0).settled(), a, b, c, next_e, e, f, g];
    }

    #[inline(always)]
    fn finish_block(&mut self, _: I, end: Self) {
        feed_forward(self, &end);
    }
}

type Scalar<H> = Wrapping<<H as Sha2>::Word>;
type Words<H, R> = Simd<R, <H as Sha2>::Word>;
/// The ordinary scalar kernel, for blocks that do not fill a group.
type ScalarCore<H, R> = Lanes<H, Scalar<H>, <R as Register>::Isa>;

/// The schedules of a group: a word for each round, with a block in each lane.
type Schedules<H, R> = [Words<H, R>; 80];

impl<H: Sha2, R: Register, S: Rounds<H, R::Isa>> Sms<H, R, S>
where
    Scalar<H>: Vector<Word = H::Word, Isa = Portable>,
    R::Isa: Includes<Portable>,
{
    const BLOCKS: usize = Words::<H, R>::LANES;
    const GROUP_LEN: usize = Self::BLOCKS * <H as WordHash>::BLOCK_LEN;
    /// The words of the next group's schedules that are computed during one pass of sixteen rounds.
    const WORDS_PER_PASS: usize = 16 / Self::BLOCKS;

    /// The first sixteen words of a group's schedule.
    #[inline(always)]
    fn begin(isa: R::Isa, group: &[u8], w: &mut Schedules<H, R>, wk: &mut Schedules<H, R>) {
        let (blocks, _) = group[..Self::GROUP_LEN].as_chunks();
        let first = &mut w.as_chunks_mut::<16>().0[0];
        Words::<H, R>::gather(
            isa,
            ByteOrder::Big,
            blocks,
            first,
            #[inline(always)]
            |word| word,
        );
        unroll!(T in 0..16 { wk[T] = w[T] + Simd::splat(isa, H::K[T]) });
    }

    /// Computes `w[16 + i]` from the sixteen words before it. Returns its sum with the constant
    /// `k[i]`.
    #[inline(always)]
    fn extend_schedule(isa: R::Isa, i: usize, w: &mut [Words<H, R>], k: &[H::Word]) -> Words<H, R> {
        w[16 + i] = next_word::<H, _>([w[i], w[i + 1], w[i + 9], w[i + 14]]);
        w[16 + i] + Simd::splat(isa, k[i])
    }

    /// Sixteen rounds of the block in `lane`. `start` is given only for a block's first pass.
    ///
    /// `beside(i)` is called once every [`BLOCKS`](Self::BLOCKS) rounds, to do a little of the
    /// vector work. Done all at once, that work would keep the rounds waiting.
    #[inline(always)]
    fn pass(
        isa: R::Isa,
        (v, start): (&mut S, Option<&S>),
        wk: &[Words<H, R>; 16],
        lane: usize,
        mut beside: impl FnMut(usize),
    ) {
        // `black_box` makes this address one pointer in one register. Otherwise the optimiser keeps
        // a base and an index, for which the rounds leave no room, and reloads them all the time.
        let wk = &core::hint::black_box(&Simd::words(wk)[lane..])[..=15 * Self::BLOCKS];
        unroll!(T in 0..16 {
            v.round(isa, wk[T * Self::BLOCKS]);
            if const { T < 2 } && let Some(start) = start {
                v.after_early_round(T, start);
            }
            if const { T.is_multiple_of(Self::BLOCKS) } {
                beside(T / Self::BLOCKS);
            }
        });
    }

    #[inline(never)]
    fn outlined(isa: R::Isa, words: &mut [Scalar<H>; 8], groups: &[u8]) {
        scope!(isa, {
            let mut state = S::from_words(isa, *words);
            let zeros = [Simd::splat(isa, H::Word::truncate(0)); 80];
            let (mut w, mut even, mut odd) = (zeros, zeros, zeros);
            let (mut current, mut next) = (&mut even, &mut odd);
            let (count, last_pass) = (groups.len() / Self::GROUP_LEN, H::K.len() / 16 - 1);

            // Each iteration computes the schedules of one group during the rounds of the group
            // before it. The first iteration has no rounds to run. The last has no group left, and
            // computes unused words, which costs less than a branch before each word.
            for group in 0..count + 1 {
                if group < count {
                    Self::begin(isa, &groups[group * Self::GROUP_LEN..], &mut w, next);
                }
                for t in 16..if group == 0 { H::K.len() } else { 0 } {
                    next[t] = Self::extend_schedule(isa, 0, &mut w[t - 16..], &H::K[t..]);
                }
                for lane in 0..if group == 0 { 0 } else { Self::BLOCKS } {
                    let (mut v, (passes, _)) = (state, current.as_chunks::<16>());
                    for (pass, wk) in passes[..last_pass].iter().enumerate() {
                        let t = 16 + (lane * last_pass + pass) * Self::WORDS_PER_PASS;
                        let (w, k) = (
                            &mut w[t - 16..t + Self::WORDS_PER_PASS],
                            &H::K[t..t + Self::WORDS_PER_PASS],
                        );
                        let ahead = &mut next[t..t + Self::WORDS_PER_PASS];
                        Self::pass(
                            isa,
                            (&mut v, (pass == 0).then_some(&state)),
                            wk,
                            lane,
                            inlined!(|i: usize| ahead[i] = Self::extend_schedule(isa, i, w, k)),
                        );
                    }
                    Self::pass(isa, (&mut v, None), &passes[last_pass], lane, inlined!(|_| {}));
                    state.finish_block(isa, v);
                }
                (current, next) = (next, current);
            }
            *words = state.words();
        });
    }
}

impl<H: Sha2, R: Register, S: Rounds<H, R::Isa>> Core for Sms<H, R, S>
where
    Scalar<H>: Vector<Word = H::Word, Isa = Portable>,
    R::Isa: Includes<Portable>,
{
    type Isa = R::Isa;
    type States = [Scalar<H>; 8];
    const LANES: usize = 1;
    const BLOCK_LEN: usize = <H as WordHash>::BLOCK_LEN;

    #[inline(always)]
    fn load(isa: R::Isa, states: &[Line]) -> Self::States {
        ScalarCore::<H, R>::load(isa, states)
    }

    #[inline(always)]
    fn store(isa: R::Isa, from: &Self::States, states: &mut [Line]) {
        ScalarCore::<H, R>::store(isa, from, states);
    }

    #[inline(always)]
    fn compress(isa: R::Isa, state: &mut Self::States, Run { rows, .. }: Run<'_>, _: Rows<'_>) {
        let (groups, rest) =
            rows.get(0, 0, rows.len()).split_at(rows.len() - rows.len() % Self::GROUP_LEN);
        if !groups.is_empty() {
            let mut copy = *state;
            Self::outlined(isa, &mut copy, groups);
            *state = copy;
        }
        ScalarCore::<H, R>::compress_one_lane(isa, state, rest);
    }
}
