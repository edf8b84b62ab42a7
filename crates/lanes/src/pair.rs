//! Two vectors as one.
//!
//! No operation on one half needs a result from the other, so the CPU works on one while it waits
//! for the other. Matsui and Fukuda call that register group separation. An array of vectors would
//! do the same, but with a loop in every operation, and such kernels take minutes to compile.

use core::ops::{Add, BitAnd, BitOr, BitXor, Not, Sub};

use crate::{ByteOrder, Includes, Line, Vector, Word, inlined};

/// The lanes of `A` followed by those of `B`. Pairs nest, and `B` may be a scalar.
#[derive(Clone, Copy)]
pub struct Pair<A, B = A>(pub A, pub B);

macro_rules! operator {
    ($($trait:ident $method:ident),+) => {$(
        impl<A: Vector, B: Vector> $trait for Pair<A, B> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0), self.1.$method(other.1))
            }
        }
    )+};
}
operator!(Add add, Sub sub, BitAnd bitand, BitOr bitor, BitXor bitxor);

impl<A: Vector, B: Vector> Not for Pair<A, B> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(!self.0, !self.1)
    }
}

impl<A: Vector, B: Vector<Word = A::Word>> Vector for Pair<A, B>
where
    A::Isa: Includes<B::Isa>,
{
    type Word = A::Word;
    type Isa = A::Isa;
    const LANES: usize = A::LANES + B::LANES;
    const SCALAR: bool = A::SCALAR;
    const REGISTERS: usize = A::REGISTERS + B::REGISTERS;
    const FAST_SELECT: bool = A::FAST_SELECT;
    const FAST_TERNARY: bool = A::FAST_TERNARY && B::FAST_TERNARY;

    #[inline(always)]
    fn splat(isa: A::Isa, word: A::Word) -> Self {
        Self(A::splat(isa, word), B::splat(isa.narrow(), word))
    }

    #[inline(always)]
    fn from_lanes(isa: A::Isa, word: impl Fn(usize) -> A::Word + Copy) -> Self {
        let second = B::from_lanes(isa.narrow(), inlined!(move |lane| word(A::LANES + lane)));
        Self(A::from_lanes(isa, word), second)
    }

    #[inline(always)]
    fn shl(self, bits: u32) -> Self {
        Self(self.0.shl(bits), self.1.shl(bits))
    }

    #[inline(always)]
    fn shr(self, bits: u32) -> Self {
        Self(self.0.shr(bits), self.1.shr(bits))
    }

    #[inline(always)]
    fn rotl(self, bits: u32) -> Self {
        Self(self.0.rotl(bits), self.1.rotl(bits))
    }

    #[inline(always)]
    fn select(self, ones: Self, zeros: Self) -> Self {
        Self(self.0.select(ones.0, zeros.0), self.1.select(ones.1, zeros.1))
    }

    #[inline(always)]
    fn majority(self, b: Self, c: Self) -> Self {
        Self(self.0.majority(b.0, c.0), self.1.majority(b.1, c.1))
    }

    #[inline(always)]
    fn xor3(self, b: Self, c: Self) -> Self {
        Self(self.0.xor3(b.0, c.0), self.1.xor3(b.1, c.1))
    }

    #[inline(always)]
    fn ternary<const TABLE: i32>(self, b: Self, c: Self) -> Self {
        Self(self.0.ternary::<TABLE>(b.0, c.0), self.1.ternary::<TABLE>(b.1, c.1))
    }

    #[inline(always)]
    fn settled(self) -> Self {
        Self(self.0.settled(), self.1.settled())
    }

    #[inline(always)]
    fn in_order(self, order: ByteOrder) -> Self {
        Self(self.0.in_order(order), self.1.in_order(order))
    }

    #[inline(always)]
    fn gather<T, const N: usize>(
        isa: A::Isa,
        order: ByteOrder,
        lines: &[Line],
        words: &mut [T; N],
        part: impl Fn(&mut T) -> &mut Self + Copy,
    ) {
        A::gather(
            isa,
            order,
            lines,
            words,
            #[inline(always)]
            move |word| &mut part(word).0,
        );

        B::gather(
            isa.narrow(),
            order,
            &lines[A::LANES * (N * A::Word::LEN).div_ceil(64)..],
            words,
            #[inline(always)]
            move |word| &mut part(word).1,
        );
    }

    #[inline(always)]
    fn scatter<const N: usize>(
        order: ByteOrder,
        word: impl Fn(usize) -> Self + Copy,
        lines: &mut [Line],
    ) {
        let (first, second) = lines.split_at_mut(A::LANES);
        A::scatter::<N>(order, inlined!(move |i| word(i).0), first);
        B::scatter::<N>(order, inlined!(move |i| word(i).1), second);
    }

    #[inline(always)]
    fn read_words<'a>(isa: A::Isa, piece: impl Fn(usize) -> &'a [u8; 32] + Copy) -> [Self; 8] {
        let first = A::read_words(isa, piece);
        let second = B::read_words(isa.narrow(), inlined!(move |lane| piece(A::LANES + lane)));
        let word = inlined!(|i: usize| Self(first[i], second[i]));
        [word(0), word(1), word(2), word(3), word(4), word(5), word(6), word(7)]
    }

    #[inline(always)]
    fn write_words([a, b, c, d]: [Self; 4], mut put: impl FnMut(usize, [u8; 16])) {
        A::write_words([a.0, b.0, c.0, d.0], &mut put);
        B::write_words([a.1, b.1, c.1, d.1], inlined!(|lane, chunk| put(A::LANES + lane, chunk)));
    }
}
