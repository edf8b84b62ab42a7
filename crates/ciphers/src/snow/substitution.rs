//! SNOW's word substitution in registers: SubBytes and MixColumns of AES on each 32-bit word.

#![allow(dead_code, reason = "only some architectures have byte shuffles")]

use std::marker::PhantomData;

use abreast_lanes::{AesInstructions, Register, Shuffles, inlined, scope};

use crate::aes::table::{FIELD, S_BOXES};

pub type Reg<S> = <<S as Substitution>::Isa as Shuffles>::Reg;

/// Undoes ShiftRows, so that an AES round leaves each byte in its word.
pub const UNSHIFT: [u8; 16] = [0, 13, 10, 7, 4, 1, 14, 11, 8, 5, 2, 15, 12, 9, 6, 3];

pub trait Substitution: 'static {
    type Isa: Shuffles;

    fn of_each(isa: Self::Isa, words: Reg<Self>) -> Reg<Self>;

    /// The same, for a register in which all words are equal.
    #[inline(always)]
    fn of_equal(isa: Self::Isa, words: Reg<Self>) -> Reg<Self> {
        Self::of_each(isa, words)
    }
}

pub struct ByAes<A>(PhantomData<A>);

impl<A: AesInstructions> Substitution for ByAes<A> {
    type Isa = A;

    #[inline(always)]
    fn of_each(isa: A, words: A::Reg) -> A::Reg {
        Self::of_equal(isa, isa.shuffle(words, isa.repeat(UNSHIFT)))
    }

    /// If the same word is in every column, ShiftRows changes nothing.
    #[inline(always)]
    fn of_equal(isa: A, words: A::Reg) -> A::Reg {
        isa.round::<false>(words, [isa.repeat([0; 16]); 2])
    }
}

/// The S-box by look-ups of nibbles in registers, after Hamburg (CHES 2009).
///
/// A byte is written as `x = i t + k`, where `i` and `k` lie in the subfield of 16 elements, and
/// `t² = a t + a` for some `a` of that subfield. With `j = i + k`, let
///
/// ```text
/// 1/p = j + 1/(1/i + a/k)        1/q = i + 1/(1/j + a/k)
/// ```
///
/// Then `1/x = p (1 + t/a + t/a²) + q t/a²`, so only nibbles are ever inverted. The inverse of zero
/// is an index that a shuffle answers with zero, and so it behaves as infinity should.
pub struct ByNibbles<S>(PhantomData<S>);

struct Tables {
    /// The nibbles `i` and `k` that a byte's low and high nibble contribute.
    split: [[u8; 16]; 2],
    inverse: [u8; 16],
    a_over: [u8; 16],
    /// What `1/p` and `1/q` contribute to the S-box's value, less its constant, and to twice that.
    once: [[u8; 16]; 2],
    twice: [[u8; 16]; 2],
}

const fn divide(dividend: u8, divisor: u8) -> u8 {
    FIELD.multiply(dividend, FIELD.power(divisor, 254))
}

/// The subfield's element that a nibble stands for.
const fn element(nibble: u8) -> u8 {
    let (generator, mut sum, mut bit) = (FIELD.power(3, 17), 0, 0);
    while bit < 4 {
        sum ^= (nibble >> bit & 1) * FIELD.power(generator, bit);
        bit += 1;
    }
    sum
}

const TABLES: Tables = {
    let (mut elements, mut n) = ([0; 16], 0);
    while n < 16 {
        elements[n] = element(n as u8);
        n += 1;
    }
    // The conjugate of `t` is its 16th power. Their sum and their product must both be `a`.
    let mut t = 2;
    while t ^ FIELD.power(t, 16) != FIELD.power(t, 17) {
        t += 1;
    }
    let a = FIELD.power(t, 17);
    let (mut nibbles_of, mut n) = ([0; 256], 0);
    while n < 256 {
        nibbles_of[(FIELD.multiply(elements[n / 16], t) ^ elements[n % 16]) as usize] = n as u8;
        n += 1;
    }

    let t_over_a2 = divide(t, FIELD.multiply(a, a));
    let factors = [1 ^ divide(t, a) ^ t_over_a2, t_over_a2];
    let (zeros, infinities) = ([[0; 16]; 2], [0x80; 16]);
    let mut tables =
        Tables { split: zeros, inverse: infinities, a_over: infinities, once: zeros, twice: zeros };
    let mut at = 2;
    while at < 32 {
        let (n, side) = (at / 2, at % 2);
        tables.split[side][n] = nibbles_of[n << (4 * side)];
        tables.inverse[n] = nibbles_of[divide(1, elements[n]) as usize];
        tables.a_over[n] = nibbles_of[divide(a, elements[n]) as usize];
        // The S-box inverts its input, so this gives its linear part of `factor / element`.
        tables.once[side][n] = S_BOXES[0][divide(elements[n], factors[side]) as usize] ^ 0x63;
        tables.twice[side][n] = FIELD.multiply(tables.once[side][n], 2);
        at += 1;
    }
    tables
};

/// The shuffle that gives each byte the one `by` places later in its word.
const fn rotation(by: usize) -> [u8; 16] {
    let (mut indices, mut at) = ([0; 16], 0);
    while at < 16 {
        indices[at] = (at / 4 * 4 + (at + by) % 4) as u8;
        at += 1;
    }
    indices
}

impl<S: Shuffles> Substitution for ByNibbles<S> {
    type Isa = S;

    #[inline(always)]
    fn of_each(isa: S, words: S::Reg) -> S::Reg {
        scope!(isa, {
            let sum = inlined!(|[first, second]: [[u8; 16]; 2], [x, y]: [S::Reg; 2]| {
                isa.lookup(first, x).xor(isa.lookup(second, y))
            });
            let inverse = inlined!(|nibbles| isa.lookup(TABLES.inverse, nibbles));
            let [k, i] = isa.nibbles(sum(TABLES.split, isa.nibbles(words)));
            let (j, a_over_k) = (i.xor(k), isa.lookup(TABLES.a_over, k));
            let parts = [
                j.xor(inverse(inverse(i).xor(a_over_k))),
                i.xor(inverse(inverse(j).xor(a_over_k))),
            ];
            let (once, twice) = (sum(TABLES.once, parts), sum(TABLES.twice, parts));

            // The factors of MixColumns add up to one, so the S-box's constant comes through as it is.
            let [by_one, by_two] = const { [rotation(1), rotation(2)] };
            let next = isa.shuffle(once, isa.repeat(by_one));
            let far = isa.shuffle(once.xor(next), isa.repeat(by_two));
            let near = twice.xor3(isa.shuffle(twice, isa.repeat(by_one)), isa.repeat([0x63; 16]));
            near.xor3(next, far)
        })
    }
}
