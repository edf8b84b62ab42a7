//! A SIMD register as a vector of words, and the transposes between rows and lanes.
//!
//! In memory, each message's words lie together, in a *row*. The rounds need the opposite: word `i`
//! of every message in one register.
//!
//! Shuffles within a 16-byte chunk are cheap on every CPU, and a load can place a chunk anywhere in
//! a register. So the rows are loaded chunk by chunk, and then each square of 4 by 4 (or 2 by 2)
//! words is transposed within its chunk.

use core::marker::PhantomData;
use core::ops::{Add, BitAnd, BitOr, BitXor, Not, Sub};

use crate::{ByteOrder, Line, Register, Vector, Word, inlined, scope, unroll};

/// The register `R` holding words of type `W`.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Simd<R, W>(pub R, PhantomData<W>);

// SAFETY: a transparent wrapper of a register, which is `NoUninit` itself.
#[allow(unsafe_code)]
unsafe impl<R: Register, W: Word> bytemuck::NoUninit for Simd<R, W> {}

impl<R: Register, W: Word> Simd<R, W> {
    const CHUNK_WORDS: usize = 16 / W::LEN;

    /// Views `register` as words.
    #[inline(always)]
    pub fn new(register: R) -> Self {
        Self(register, PhantomData)
    }

    /// The words of `vectors`, vector after vector.
    #[inline(always)]
    pub fn words(vectors: &[Self]) -> &[W] {
        bytemuck::cast_slice(vectors)
    }

    /// Transposes the square in each chunk. Of 64-bit words, only the first two registers count.
    #[inline(always)]
    pub fn transpose([a, b, c, d]: [R; 4]) -> [R; 4] {
        let [ab_low, ab_high] = a.zip::<W>(b);
        if W::WIDE {
            return [ab_low, ab_high, c, d];
        }
        let [cd_low, cd_high] = c.zip::<W>(d);
        let ([w0, w1], [w2, w3]) = (ab_low.zip::<u64>(cd_low), ab_high.zip::<u64>(cd_high));
        [w0, w1, w2, w3]
    }

    /// Transposes 32 bytes of each row. The rows start `STRIDE` lines apart, and `half` says which
    /// half of a row's first line to take.
    #[inline(always)]
    fn gather_piece<const STRIDE: usize>(isa: R::Isa, lines: &[Line], half: usize) -> [R; 8] {
        scope!(isa, {
            let lines = &lines[..=STRIDE * (Self::LANES - 1)];
            let piece = inlined!(|lane: usize| &lines[STRIDE * lane].as_chunks().0[half % 2]);
            Self::transposed_pieces(isa, piece)
        })
    }

    /// The words that each lane's `piece` makes.
    #[inline(always)]
    fn transposed_pieces<'a>(isa: R::Isa, piece: impl Fn(usize) -> &'a [u8; 32] + Copy) -> [R; 8] {
        let pair = inlined!(|j| R::from_rows(isa, inlined!(|i| piece(Self::CHUNK_WORDS * i + j))));
        let (p, q) = (pair(0), pair(1));
        let (r, s) = if W::WIDE { (p, q) } else { (pair(2), pair(3)) };
        let [a, b, c, d] = Self::transpose([p[0], q[0], r[0], s[0]]);
        let [e, f, g, h] = Self::transpose([p[1], q[1], r[1], s[1]]);
        if W::WIDE { [a, b, e, f, a, b, e, f] } else { [a, b, c, d, e, f, g, h] }
    }

    /// Transposes 16 bytes' worth of words back, and calls `put` with each lane's index and bytes.
    #[inline(always)]
    fn put_chunks(words: [R; 4], mut put: impl FnMut(usize, [u8; 16])) {
        let square = Self::transpose(words);
        unroll!(LANE in 0..16 {
            if const { LANE < Self::LANES } {
                put(LANE, square[LANE % Self::CHUNK_WORDS].chunk(LANE / Self::CHUNK_WORDS));
            }
        });
    }

    /// Writes a square of words to the chunk `AT` of each lane's line.
    #[inline(always)]
    fn scatter_square<const AT: usize>(words: [R; 4], lines: &mut [Line]) {
        scope!(words[0].isa(), {
            let lines = &mut lines[..Self::LANES];
            let put = inlined!(|lane: usize, chunk| lines[lane].as_chunks_mut().0[AT] = chunk);
            Self::put_chunks(words, put);
        });
    }
}

macro_rules! operator {
    ($($trait:ident $method:ident $operation:expr),+) => {$(
        impl<R: Register, W: Word> $trait for Simd<R, W> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::new($operation(self.0, other.0))
            }
        }
    )+};
}
operator!(
    Add add R::add::<W>, Sub sub R::sub::<W>, BitAnd bitand R::and, BitOr bitor R::or,
    BitXor bitxor R::xor
);

impl<R: Register, W: Word> Not for Simd<R, W> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self::new(self.0.xor(R::splat(self.0.isa(), u32::MAX)))
    }
}

impl<R: Register, W: Word> Vector for Simd<R, W> {
    type Word = W;
    type Isa = R::Isa;
    const LANES: usize = R::CHUNKS * Self::CHUNK_WORDS;
    const SCALAR: bool = false;
    const FAST_SELECT: bool = R::FAST_SELECT;
    const FAST_TERNARY: bool = R::FAST_TERNARY;

    #[inline(always)]
    fn splat(isa: R::Isa, word: W) -> Self {
        Self::new(R::splat(isa, word))
    }

    #[inline(always)]
    fn from_lanes(isa: R::Isa, word: impl Fn(usize) -> W + Copy) -> Self {
        let mut words = [W::truncate(0); 16];
        unroll!(LANE in 0..16 {
            if const { LANE < Self::LANES } {
                words[LANE] = word(LANE);
            }
        });
        Self::new(R::read(isa, bytemuck::cast_slice(&words)))
    }

    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        Self::new(self.0.shl::<W>(bits))
    }

    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        Self::new(self.0.shr::<W>(bits))
    }

    #[inline(always)]
    fn rotl(self, bits: u32) -> Self {
        Self::new(self.0.rotl::<W>(bits))
    }

    #[inline(always)]
    fn select(self, ones: Self, zeros: Self) -> Self {
        Self::new(self.0.select(ones.0, zeros.0))
    }

    #[inline(always)]
    fn majority(self, b: Self, c: Self) -> Self {
        Self::new(self.0.majority(b.0, c.0))
    }

    #[inline(always)]
    fn xor3(self, b: Self, c: Self) -> Self {
        Self::new(self.0.xor3(b.0, c.0))
    }

    #[inline(always)]
    fn ternary<const TABLE: i32>(self, b: Self, c: Self) -> Self {
        Self::new(self.0.ternary::<TABLE>(b.0, c.0))
    }

    #[inline(always)]
    fn settled(self) -> Self {
        Self::new(self.0.settled())
    }

    #[inline(always)]
    fn in_order(self, order: ByteOrder) -> Self {
        match order {
            ByteOrder::Little => self,
            // Without `settled`, the optimiser merges the byte swap into the transpose before it,
            // and the result is more shuffles than the two take apart.
            ByteOrder::Big => scope!(self.0.isa(), Self::new(self.0.settled().swap_bytes::<W>())),
        }
    }

    #[inline(always)]
    fn gather<T, const N: usize>(
        isa: R::Isa,
        order: ByteOrder,
        lines: &[Line],
        words: &mut [T; N],
        part: impl Fn(&mut T) -> &mut Self + Copy,
    ) {
        const { assert!((N * W::LEN).is_multiple_of(32) && N * W::LEN <= 128) };
        unroll!(PIECE in 0..4 {
            if const { 32 * PIECE < N * W::LEN } {
                let piece = if const { N * W::LEN > 64 } {
                    Self::gather_piece::<2>(isa, &lines[PIECE / 2..], PIECE % 2)
                } else {
                    Self::gather_piece::<1>(isa, lines, PIECE)
                };
                unroll!(I in 0..8 {
                    if const { I < 2 * Self::CHUNK_WORDS } {
                        let index = 2 * Self::CHUNK_WORDS * PIECE + I;
                        *part(&mut words[index]) = Self::new(piece[I]).in_order(order);
                    }
                });
            }
        });
    }

    #[inline(always)]
    fn scatter<const N: usize>(
        order: ByteOrder,
        word: impl Fn(usize) -> Self + Copy,
        lines: &mut [Line],
    ) {
        const { assert!(N.is_multiple_of(Self::CHUNK_WORDS) && N * W::LEN <= 64) };
        unroll!(SQUARE in 0..4 {
            if const { SQUARE * Self::CHUNK_WORDS < N } {
                let first = SQUARE * Self::CHUNK_WORDS;
                let word = inlined!(|j| word(first + j % Self::CHUNK_WORDS).in_order(order).0);
                let (a, b) = (word(0), word(1));
                let (c, d) = if W::WIDE { (a, b) } else { (word(2), word(3)) };
                Self::scatter_square::<SQUARE>([a, b, c, d], lines);
            }
        });
    }

    #[inline(always)]
    fn read_words<'a>(isa: R::Isa, piece: impl Fn(usize) -> &'a [u8; 32] + Copy) -> [Self; 8] {
        let registers = Self::transposed_pieces(isa, piece);
        let word = inlined!(|i: usize| Self::new(registers[i]));
        [word(0), word(1), word(2), word(3), word(4), word(5), word(6), word(7)]
    }

    #[inline(always)]
    fn write_words([a, b, c, d]: [Self; 4], put: impl FnMut(usize, [u8; 16])) {
        Self::put_chunks([a.0, b.0, c.0, d.0], put);
    }
}
