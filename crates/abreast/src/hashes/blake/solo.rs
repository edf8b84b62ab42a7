//! One message, with each row of the working words in a vector register.
//!
//! The four Gs then run as one. That pays on CPUs whose vector operations take one cycle, and that
//! have too few integer units for four Gs at once.

use core::marker::PhantomData;
use core::num::Wrapping;

use abreast_lanes::x86::{Avx512, InQuartets, Quartet};
use abreast_lanes::{Line, Portable, Rows, Vector, inlined, unroll};

use super::{Blake, BlakeLanes, Registers};
use crate::kernel::{Core, Run};

pub(super) struct Solo<H>(PhantomData<H>);

type Scalar<H> = Wrapping<<H as Blake>::Word>;

impl<H: Blake<Word = W>, W: InQuartets> Core for Solo<H>
where
    Wrapping<W>: Vector<Word = W, Isa = Portable>,
{
    type Isa = Avx512;
    type States = Registers<Scalar<H>>;
    const LANES: usize = 1;
    const BLOCK_LEN: usize = H::BLOCK_LEN;
    const STATE_LINES: usize = H::STATE_LINES;
    const FLAGS_LAST_BLOCK: bool = true;

    #[inline(always)]
    fn load(_: Avx512, states: &[Line]) -> Self::States {
        BlakeLanes::<H, Scalar<H>>::load(Portable, states)
    }

    #[inline(always)]
    fn store(_: Avx512, from: &Self::States, states: &mut [Line]) {
        BlakeLanes::<H, Scalar<H>>::store(Portable, from, states);
    }

    #[inline(always)]
    fn compress(isa: Avx512, state: &mut Self::States, run: Run<'_>, _: Rows<'_>) {
        let row =
            inlined!(|words: [Wrapping<W>; 4]| W::Quartet::new(isa, words.map(|word| word.0)));
        let word = inlined!(|word: u64| Wrapping(W::truncate(word)));
        let rows = state.words.as_chunks_mut().0;
        let mut chain = [row(rows[0]), row(rows[1])];
        let blocks = run.rows.len() / H::BLOCK_LEN;
        state.has_ended = !run.last_lens.is_empty();
        for index in 0..blocks {
            let (len, is_last) = match run.last_lens.first() {
                Some(&len) if index + 1 == blocks => (word(len.into()), word(u64::MAX)),
                _ => (word(H::BLOCK_LEN as u64), word(0)),
            };
            let block = run.rows.get(0, index * H::BLOCK_LEN, H::BLOCK_LEN);
            let iv = W::Quartet::new(isa, H::IV.as_chunks().0[0]);
            let last = row(H::last_row(Portable, &mut rows[2], len, is_last));
            let mut v = [chain[0], chain[1], iv, last];
            unroll!(ROUND in 0..12 {
                if const { ROUND < H::WORD_ORDERS.len() } {
                    v = round::<H, _>(isa, v, block, &H::WORD_ORDERS[ROUND % H::WORD_ORDERS.len()]);
                }
            });
            unroll!(I in 0..2 {
                let early = if H::FEEDS_FORWARD { chain[I].xor(v[2 + I]) } else { v[2 + I] };
                chain[I] = early.settled().xor(v[I]);
            });
        }
        unroll!(I in 0..2 { rows[I] = chain[I].words().map(Wrapping) });
    }
}

/// G on the columns, and then on the diagonals.
///
/// To line up the diagonals, three rows must turn. Row `b` is the one that stays, because G computes it
/// last and needs it first. So the diagonal in the first place is the RFC's last.
#[inline(always)]
fn round<H: Blake, Q: Quartet<H::Word>>(
    isa: Avx512,
    v: [Q; 4],
    block: &[u8],
    order: &[usize; 16],
) -> [Q; 4] {
    const BY_ONE: i32 = 0b00_11_10_01;
    const BY_TWO: i32 = 0b01_00_11_10;
    const BY_THREE: i32 = 0b10_01_00_11;
    // Otherwise the optimiser loads each word only once, and has no registers to keep them all in.
    let block = &core::hint::black_box(block)[..H::BLOCK_LEN];
    let half_g = inlined!(|[a, b, c, d]: [Q; 4], [i, j, k, l]: [usize; 4], half: usize| {
        let places = [order[i + half], order[j + half], order[k + half], order[l + half]];
        let a = a.plus(Q::pick(isa, block, places)).settled().plus(b);
        let d = d.xor(a).rotr(H::ROTATIONS[2 * half]);
        let c = c.plus(d);
        [a, b.xor(c).rotr(H::ROTATIONS[2 * half + 1]), c, d]
    });
    let g = inlined!(|v, firsts| half_g(half_g(v, firsts, 0), firsts, 1));
    let [a, b, c, d] = g(v, [0, 2, 4, 6]);
    let v = [a.shuffled::<BY_THREE>(), b, c.shuffled::<BY_ONE>(), d.shuffled::<BY_TWO>()];
    let [a, b, c, d] = g(v, [14, 8, 10, 12]);
    [a.shuffled::<BY_ONE>(), b, c.shuffled::<BY_THREE>(), d.shuffled::<BY_TWO>()]
}
