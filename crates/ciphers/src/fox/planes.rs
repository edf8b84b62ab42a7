//! FOX128 bit-sliced in plain integers, for CPUs without byte shuffles.
//!
//! Eight blocks are rearranged into eight *planes*: plane `i` has bit `i` of every byte. A plane has
//! the shape of a block, so the steps that move whole bytes work on it as they do on a block. The
//! S-box and the products become logic between planes, and no address depends on a secret.

use std::array::from_fn;

use abreast_lanes::{Portable, unroll};

use super::{FIELD, ONES, finish_round, fold, inverse_ortho, look_up, ortho};
use crate::Block;
use crate::kernel::{Core, Keys, Plain, outlined};

/// Eight bytes of each block, as planes.
type Bytes = [u64; 8];
type Nibbles = [u64; 4];

#[inline(always)]
fn xor<const N: usize>(a: [u64; N], b: [u64; N]) -> [u64; N] {
    from_fn(|i| a[i] ^ b[i])
}

/// One of the S-box's tables as a polynomial. Entry `i` has the bits of the output into which the
/// product of the input's bits `i` is XORed.
const fn polynomial(table: usize) -> [u8; 16] {
    let (mut terms, mut at) = ([0; 16], 0);
    while at < 256 {
        let (term, input) = (at / 16, at % 16);
        if input & !term == 0 {
            terms[term] ^= look_up(table, input as u64) as u8;
        }
        at += 1;
    }
    terms
}

/// The terms are grouped by their two high factors, so that the compiler can share the groups.
#[inline(always)]
fn apply_table<const TABLE: usize>([a, b, c, d]: Nibbles) -> Nibbles {
    let terms = const { polynomial(TABLE) };
    let (low, high, mut output) = ([!0, a, b, a & b], [!0, c, d, c & d], [0; 4]);
    unroll!(AT in 0..16 {
        let (bit, group, mut sum) = (AT / 4, AT % 4, 0);
        unroll!(I in 0..4 {
            if terms[4 * group + I] >> bit & 1 == 1 {
                sum ^= low[I];
            }
        });
        output[bit] ^= sum & high[group];
    });
    output
}

#[inline(always)]
fn substitute([l0, l1, l2, l3, h0, h1, h2, h3]: Bytes) -> Bytes {
    let ortho = |[a, b, c, d]: Nibbles| [a ^ c, b ^ d, a, b];
    let (mut low, mut high) = ([l0, l1, l2, l3], [h0, h1, h2, h3]);
    unroll!(TABLE in [0 1 2] {
        let t = apply_table::<TABLE>(xor(high, low));
        (high, low) = (if TABLE < 2 { ortho(xor(high, t)) } else { xor(high, t) }, xor(low, t));
    });
    from_fn(|i| if i < 4 { low[i] } else { high[i - 4] })
}

/// `plane` if the field's polynomial has the term `x^power`, and otherwise zero.
#[inline(always)]
fn reduction(plane: u64, power: usize) -> u64 {
    if FIELD.reduction >> power & 1 == 1 { plane } else { 0 }
}

#[inline(always)]
fn double(v: Bytes) -> Bytes {
    from_fn(|i| if i == 0 { v[7] } else { v[i - 1] ^ reduction(v[7], i) })
}

#[inline(always)]
fn halve(v: Bytes) -> Bytes {
    from_fn(|i| if i == 7 { v[0] } else { v[i + 1] ^ reduction(v[0], i + 1) })
}

/// Multiplies by the matrix. With the first seven bytes in reverse order, each factor of
/// [`CYCLE`](super::CYCLE) lies on a diagonal, so its products reach their rows by one rotation.
#[inline(always)]
fn multiply(v: Bytes) -> Bytes {
    let (one, last) = (v.map(|plane| plane.swap_bytes() >> 8), v.map(|plane| plane >> 56));
    let (two, half, twice_last) = (double(one), halve(one), double(last));
    let (four, quarter) = (double(two), halve(half));
    let products = [one, xor(one, two), xor(half, quarter), two, four, half, quarter];
    let mut mixed = [0; 8];
    unroll!(I in 0..8 {
        let mut rows = last[I] * ONES;
        unroll!(K in [0 1 2 3 4 5 6] {
            rows ^= products[K][I] << (8 * (K + 1)) ^ products[K][I] >> (8 * (6 - K));
        });
        let sum = [32, 16, 8].iter().fold(v[I], |sum, shift| sum ^ sum >> shift);
        mixed[I] = rows << 8 | (sum & 0xff) ^ twice_last[I];
    });
    mixed
}

pub struct Planes;

impl Core<8> for Planes {
    type Isa = Portable;
    type Reg = Plain;
    const IS_CONSTANT_TIME: bool = true;

    #[inline(always)]
    fn base(isa: Portable) -> Portable {
        isa
    }

    /// Transposes 8 by 8 bits at each byte's position.
    fn enter(_: Portable, x: &mut [Plain; 8]) {
        for (distance, mask) in [(1, 0x55), (2, 0x33), (4, 0x0f)] {
            for i in (0..8).filter(|i| i & distance == 0) {
                let mask = u128::from_le_bytes([mask; 16]);
                let swapped = (x[i].0 >> distance ^ x[i + distance].0) & mask;
                x[i].0 ^= swapped << distance;
                x[i + distance].0 ^= swapped;
            }
        }
    }

    fn leave(isa: Portable, x: &mut [Plain; 8]) {
        Self::enter(isa, x);
    }

    #[inline(always)]
    fn spread(_: Portable, key: &Block, index: usize) -> Plain {
        let bits = u128::from_le_bytes(*key) >> index & u128::from_le_bytes([1; 16]);
        Plain((bits << 8).wrapping_sub(bits))
    }

    #[inline(always)]
    fn rounds<const DECRYPT: bool>(isa: Portable, x: &mut [Plain; 8], keys: impl Keys<Self, 8>) {
        outlined!(isa, {
            for round in 0..keys.count() {
                let key: [_; 8] = from_fn(|i| keys.get(isa, round, i).0);
                let (k0, k1) = (key.map(|key| key as u64), key.map(|key| (key >> 64) as u64));
                let f = function(x.map(|plane| fold(plane.words())), k0, k1);
                let is_last = round + 1 == keys.count();
                let ortho = |quarter| match (is_last, DECRYPT) {
                    (true, _) => quarter,
                    (_, true) => inverse_ortho(quarter),
                    (_, false) => ortho(quarter),
                };
                *x = from_fn(|i| Plain::from_words(finish_round(x[i].words(), f[i], ortho)));
            }
        });
    }
}

fn function(input: Bytes, k0: Bytes, k1: Bytes) -> Bytes {
    xor(substitute(xor(multiply(substitute(xor(input, k0))), k1)), k0)
}
