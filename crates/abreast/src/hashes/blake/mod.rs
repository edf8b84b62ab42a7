//! What BLAKE2 and BLAKE3 share: the rounds, and a kernel that tells them of the last block.
//!
//! `plain.rs` has the specifications' own forms, where the counter and flags are arguments of the
//! compression function. Here they are part of the state, so that every lane can be at its own
//! place in its own message. A state is therefore twelve words: eight of chaining value, and four
//! for the counter and flags.

#[cfg(test)]
mod plain;
#[cfg(x86)]
mod solo;
#[cfg(feature = "blake3")]
pub mod three;
#[cfg(feature = "blake2")]
pub mod two;

use core::marker::PhantomData;
use core::ops::Range;

use abreast_lanes::{Includes, Line, Rows, Vector, Word, inlined, scope, unroll};

use crate::kernel::{Core, Run, words};

/// How far ahead of the block at hand each lane's message is requested from memory, in bytes.
const PREFETCH_DISTANCE: usize = 256;

trait Blake: 'static {
    type Word: Word;
    const BLOCK_LEN: usize = 16 * Self::Word::LEN;
    const STATE_LINES: usize = (12 * Self::Word::LEN).div_ceil(size_of::<Line>());
    const IV: [Self::Word; 8];
    /// The four rotations of G.
    const ROTATIONS: [u32; 4];
    /// For each round, the order in which it takes the words of a block.
    const WORD_ORDERS: &[[usize; 16]];

    /// The working words 12 to 15, for a block with `len` bytes of message. `is_last` is all ones
    /// for the last block, and zero otherwise. This also advances `counters` past the block.
    fn last_row<V: Vector<Word = Self::Word>>(
        isa: V::Isa,
        counters: &mut [V; 4],
        len: V,
        is_last: V,
    ) -> [V; 4];

    /// Whether the old chaining value is added to the new one.
    const FEEDS_FORWARD: bool;
}

/// The list of kernels for a [`Blake`]. There are none with interleaved vectors: the sixteen
/// working words already fill the registers, and the four Gs already run independently.
///
/// `solo` was measured only on Ice Lake. Elsewhere it is listed a little below `portable`, so that both are timed.
macro_rules! blake_kernels {
    (
        $hash:ty, $word:ty,
        portable: $portable:literal, sse2: $sse2:literal, avx2: $avx2:literal,
        avx512: $avx512:literal, solo: $solo:literal (IceLake $on_intel:literal), neon: $neon:literal
    ) => {{
        use $crate::hashes::blake::BlakeLanes;
        type Scalar = core::num::Wrapping<$word>;
        #[allow(dead_code, reason = "some architectures have no vectors")]
        type Words<R> = abreast_lanes::Simd<R, $word>;
        $crate::kernel::kernels! {
            any: ["portable" Portable at $portable: BlakeLanes<$hash, Scalar>,],
            x86: [
                "sse2" Sse2 at $sse2: BlakeLanes<$hash, Words<Xmm>>,
                "avx2" Avx2 at $avx2: BlakeLanes<$hash, Words<Ymm>>,
                "avx512" Avx512 at $avx512: BlakeLanes<$hash, Words<Zmm>>,
                "avx512-solo" Avx512 at $solo (IceLake $on_intel): super::solo::Solo<$hash>,
            ],
            arm: ["neon" Neon at $neon: BlakeLanes<$hash, Words<Q>>,],
            wasm: ["simd128" Simd128 at $sse2: BlakeLanes<$hash, Words<V128>>,],
        }
    }};
}
use blake_kernels;

/// The hash `H` with a message in each lane of `V`, compiled for the instruction set `I`.
struct BlakeLanes<H, V, I = <V as Vector>::Isa>(PhantomData<(H, V, I)>);

#[derive(Clone, Copy)]
struct Registers<V> {
    words: [V; 12],
    /// After the last block, the counter and flags need not be stored.
    has_ended: bool,
}

impl<H: Blake, V: Vector<Word = H::Word>, I: Includes<V::Isa>> Core for BlakeLanes<H, V, I> {
    type Isa = I;
    type States = Registers<V>;
    const LANES: usize = V::LANES;
    const BLOCK_LEN: usize = H::BLOCK_LEN;
    const STATE_LINES: usize = H::STATE_LINES;
    const FLAGS_LAST_BLOCK: bool = true;

    #[inline(always)]
    fn load(isa: I, states: &[Line]) -> Registers<V> {
        let z = V::splat(isa.narrow(), H::Word::truncate(0));
        let mut words = [z, z, z, z, z, z, z, z, z, z, z, z];
        words::load(isa.narrow(), states, H::STATE_LINES, &mut words);
        Registers { words, has_ended: false }
    }

    #[inline(always)]
    fn store(_: I, from: &Registers<V>, states: &mut [Line]) {
        if from.has_ended {
            words::store::<V, 8>(&from.words.as_chunks().0[0], states, H::STATE_LINES);
        } else {
            words::store(&from.words, states, H::STATE_LINES);
        }
    }

    #[inline(always)]
    fn compress(isa: I, state: &mut Registers<V>, run: Run<'_>, next: Rows<'_>) {
        let (isa, rows) = (isa.narrow(), run.rows);
        let splat = inlined!(|word: u64| V::splat(isa, H::Word::truncate(word)));
        let blocks = rows.len() / H::BLOCK_LEN;
        state.has_ended = !run.last_lens.is_empty();
        for block in 0..blocks {
            let offset = block * H::BLOCK_LEN;
            let m = read_block::<V>(isa, rows, offset);
            if V::LANES > 1 {
                prefetch::<V>([rows, next], offset);
            }
            let (len, is_last) = match run.last_lens.get(..V::LANES) {
                Some(lens) if block + 1 == blocks => {
                    let len = inlined!(|lane: usize| H::Word::truncate(lens[lane].into()));
                    (V::from_lanes(isa, len), splat(u64::MAX))
                }
                _ => (splat(H::BLOCK_LEN as u64), splat(0)),
            };
            compress::<H, V>(isa, &mut state.words, &m, len, is_last);
        }
    }
}

/// The sixteen words of the block at `offset` in each row.
#[inline(always)]
fn read_block<V: Vector>(isa: V::Isa, rows: Rows<'_>, offset: usize) -> [V; 16] {
    let block = inlined!(|lane| rows.get(lane, offset, 16 * V::Word::LEN).as_chunks::<32>().0);
    let piece = inlined!(|at: usize| V::read_words(isa, inlined!(|lane| &block(lane)[at])));
    let (p, q) = (piece(0), piece(1));
    if V::Word::WIDE {
        let (r, s) = (piece(2), piece(3));
        [
            p[0], p[1], p[2], p[3], q[0], q[1], q[2], q[3], r[0], r[1], r[2], r[3], s[0], s[1],
            s[2], s[3],
        ]
    } else {
        [
            p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], q[0], q[1], q[2], q[3], q[4], q[5],
            q[6], q[7],
        ]
    }
}

/// Asks for a later block of each lane. Near the end of `rows`, that is one of the `next` rows.
#[inline(always)]
fn prefetch<V: Vector>([rows, next]: [Rows<'_>; 2], offset: usize) {
    let ahead = offset + PREFETCH_DISTANCE.min(rows.len());
    let (rows, ahead) = if ahead < rows.len() { (rows, ahead) } else { (next, ahead - rows.len()) };
    let rows = rows.part(0, V::LANES);
    for lane in 0..V::LANES {
        rows.prefetch(lane, ahead);
        if V::Word::WIDE {
            rows.prefetch(lane, ahead + size_of::<Line>());
        }
    }
}

/// The function F of RFC 7693, 3.2.
#[inline(always)]
fn compress<H: Blake, V: Vector<Word = H::Word>>(
    isa: V::Isa,
    state: &mut [V; 12],
    m: &[V; 16],
    len: V,
    is_last: V,
) {
    const { assert!(H::WORD_ORDERS.len() <= 12) };
    let mut counters = [state[8], state[9], state[10], state[11]];
    let last = H::last_row(isa, &mut counters, len, is_last);
    unroll!(I in 0..4 { state[8 + I] = counters[I] });

    let iv = inlined!(|i: usize| V::splat(isa, H::IV[i]));
    let mut v = [
        [state[0], state[1], state[2], state[3]],
        [state[4], state[5], state[6], state[7]],
        [iv(0), iv(1), iv(2), iv(3)],
        last,
    ];
    unroll!(ROUND in 0..12 {
        if const { ROUND < H::WORD_ORDERS.len() } {
            // The working words take all the registers, so the block's words should be read from
            // memory where they are used. Without a `black_box` in each round, the optimiser loads
            // them all once, and then has to store them somewhere else.
            let m = if V::SCALAR { m } else { core::hint::black_box(m) };
            let word = inlined!(|i: usize| &m[H::WORD_ORDERS[ROUND % H::WORD_ORDERS.len()][i]]);
            mix::<H, V, 0>(isa, &mut v, [word(0), word(2), word(4), word(6)], [word(1), word(3), word(5), word(7)]);
            mix::<H, V, 1>(isa, &mut v, [word(8), word(10), word(12), word(14)], [word(9), word(11), word(13), word(15)]);
        }
    });
    unroll!(I in 0..8 {
        let sum = v[I / 4][I % 4] ^ v[2 + I / 4][I % 4];
        state[I] = if H::FEEDS_FORWARD { state[I] ^ sum } else { sum }.settled();
    });
}

/// The function G of RFC 7693, 3.1, on the four columns of `v` if `SLANT` is 0, and on its four
/// diagonals if it is 1.
///
/// The plain form does one whole G after another. But the four are independent, so here each line
/// of G is done for several of them before the next line, which gives the CPU work to overlap.
/// Integer registers do best with all four at once, and so do the instruction sets with 32 vector
/// registers, which are those with a fast select. With sixteen vector registers, two at once spill
/// fewer words (7% faster on Zen 3).
///
/// Every result is `settled`, so that the optimiser keeps this order. It also stops the optimiser
/// from turning `(x ^ y).rotr(n)` into two rotations.
#[inline(always)]
fn mix<H: Blake, V: Vector<Word = H::Word>, const SLANT: usize>(
    isa: V::Isa,
    v: &mut [[V; 4]; 4],
    x: [&V; 4],
    y: [&V; 4],
) {
    scope!(isa, {
        if const { V::SCALAR || V::FAST_SELECT } {
            half_g::<H, V, SLANT, 0>(v, x, 0..4);
            half_g::<H, V, SLANT, 1>(v, y, 0..4);
        } else {
            half_g::<H, V, SLANT, 0>(v, x, 0..2);
            half_g::<H, V, SLANT, 0>(v, x, 2..4);
            half_g::<H, V, SLANT, 1>(v, y, 0..2);
            half_g::<H, V, SLANT, 1>(v, y, 2..4);
        }
    });
}

/// The first or the last four lines of G, on the columns or diagonals whose word `b` is among
/// `which`. They are picked by `b` because G computes that word last, and the next G needs it
/// first.
#[inline(always)]
fn half_g<H: Blake, V: Vector<Word = H::Word>, const SLANT: usize, const HALF: usize>(
    [a, b, c, d]: &mut [[V; 4]; 4],
    m: [&V; 4],
    which: Range<usize>,
) {
    let (first, second) = (H::ROTATIONS[2 * HALF], H::ROTATIONS[2 * HALF + 1]);
    let rotated =
        inlined!(|x: V, bits| if V::SCALAR { x } else { x.settled() }.rotr(bits).settled());
    unroll!(STEP in 0..4 {
        unroll!(B in 0..4 {
            let [ia, ic, id] = [(B + 4 - SLANT) % 4, (B + SLANT) % 4, (B + 2 * SLANT) % 4];
            if which.start <= B && B < which.end {
                match STEP {
                    0 => a[ia] = ((a[ia] + *m[ia]).settled() + b[B]).settled(),
                    1 => d[id] = rotated(d[id] ^ a[ia], first),
                    2 => c[ic] = (c[ic] + d[id]).settled(),
                    _ => b[B] = rotated(b[B] ^ c[ic], second),
                }
            }
        });
    });
}

/// The initial words of SHA-256, which BLAKE2s and BLAKE3 borrow.
const IV_32: [u32; 8] = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];
