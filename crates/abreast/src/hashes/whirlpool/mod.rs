//! Whirlpool, the final version of 2003 (ISO/IEC 10118-3).
//!
//! State and block are grids of 8 by 8 bytes. A round substitutes every byte, rotates column `j`
//! down by `j`, and multiplies each row by a circulant matrix, as `plain.rs` spells out. The
//! kernels differ in how they hold a grid, and each has its own tuned round. The ten-round cipher
//! around that is written once, here.

#[cfg(x86)]
mod gfni;
#[cfg(test)]
mod plain;
#[cfg(x86)]
mod shuffle;
mod table;

use core::marker::PhantomData;

use abreast_lanes::field::Field;
use abreast_lanes::{ByteOrder, Isa, Rows, scope, unroll};

use super::Family;
use crate::framing::Framing;
use crate::kernel::{Core, Line, Run, kernels, state_of};

pub static FAMILY: Family = Family::new(
    Framing::with_length(64, 32, ByteOrder::Big),
    64,
    kernels! {
        any: ["table" Portable at 0.1: SideBySide<table::Table, 1>,],
        x86: [
            "avx2" Avx2 at 0.32: SideBySide<shuffle::Shuffle, 1>,
            "avx2-x2" Avx2 at 0.33: SideBySide<shuffle::Shuffle, 2>,
            "gfni" Avx512 at 0.65 (Zen5 0.57): SideBySide<gfni::Gfni, 1>,
            "gfni-x2" Avx512 at 0.8 (Zen5 1.0): SideBySide<gfni::Gfni, 2>,
            "gfni-x4" Avx512 at 0.9 (Zen5 1.27): SideBySide<gfni::Gfni, 4>,
        ],
        arm: [],
        wasm: [],
    },
);

pub const INITIAL: Line = [0; 64];

const ROUNDS: usize = 10;

/// The 4-bit tables that the S-box is built from.
const E: [u8; 16] = [1, 11, 9, 12, 13, 6, 15, 3, 14, 8, 7, 4, 10, 2, 5, 0];
const R: [u8; 16] = [7, 12, 11, 13, 14, 4, 9, 15, 6, 3, 8, 10, 2, 5, 1, 0];
const E_INVERSE: [u8; 16] = {
    let mut inverse = [0; 16];
    let mut i = 0;
    while i < 16 {
        inverse[E[i] as usize] = i as u8;
        i += 1;
    }
    inverse
};

/// The S-box. Its first 80 bytes are also the first rows of the ten round constants.
const S: [u8; 256] = {
    let mut s = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        let (p, q) = (E[byte >> 4], E_INVERSE[byte & 15]);
        let t = R[(p ^ q) as usize];
        s[byte] = E[(p ^ t) as usize] << 4 | E_INVERSE[(q ^ t) as usize];
        byte += 1;
    }
    s
};

/// The first row of the circulant matrix. Each further row is the one above, rotated right.
const C: [u8; 8] = [1, 1, 4, 1, 8, 5, 2, 9];

/// Modulo `x^8 + x^4 + x^3 + x^2 + 1`.
const FIELD: Field = Field { reduction: 0x1d };

/// A way to hold a grid and run rounds on it.
trait Layout: 'static {
    type Isa: Isa;
    type Grid: Copy;
    const USES_TABLES: bool = false;
    /// The round key and the data, which go through the same rounds.
    type Cipher: Copy;

    fn load(isa: Self::Isa, bytes: &[u8; 64]) -> Self::Grid;
    fn store(isa: Self::Isa, grid: Self::Grid) -> [u8; 64];
    fn xor(a: Self::Grid, b: Self::Grid) -> Self::Grid;
    fn cipher(key: Self::Grid, data: Self::Grid) -> Self::Cipher;
    fn data(cipher: Self::Cipher) -> Self::Grid;
    /// `key = ρ(key) ^ constant; data = ρ(data) ^ key`.
    fn round(isa: Self::Isa, cipher: Self::Cipher, round: usize) -> Self::Cipher;
}

/// `N` messages at once, round by round.
struct SideBySide<L, const N: usize>(PhantomData<L>);

impl<L: Layout, const N: usize> Core for SideBySide<L, N> {
    type Isa = L::Isa;
    type States = [L::Grid; N];
    const LANES: usize = N;
    const BLOCK_LEN: usize = 64;
    const USES_TABLES: bool = L::USES_TABLES;

    #[inline(always)]
    fn load(isa: L::Isa, states: &[Line]) -> [L::Grid; N] {
        let mut grids = [L::load(isa, &states[0]); N];
        for (lane, grid) in grids.iter_mut().enumerate().skip(1) {
            *grid = L::load(isa, state_of(states, lane));
        }
        grids
    }

    #[inline(always)]
    fn store(isa: L::Isa, from: &[L::Grid; N], states: &mut [Line]) {
        for (grid, state) in from.iter().zip(states) {
            *state = L::store(isa, *grid);
        }
    }

    #[inline(always)]
    fn compress(isa: L::Isa, states: &mut [L::Grid; N], Run { rows, .. }: Run<'_>, _: Rows<'_>) {
        for block in 0..rows.len() / 64 {
            let mut ciphers = [L::cipher(states[0], states[0]); N];
            unroll!(LANE in 0..4 {
                if let (Some(h), Some(cipher)) = (states.get_mut(LANE), ciphers.get_mut(LANE)) {
                    let message = L::load(isa, &rows.get(LANE, 64 * block, 64).as_chunks().0[0]);
                    *cipher = L::cipher(*h, L::xor(*h, message));
                    *h = L::xor(*h, message);
                }
            });
            for round in 0..ROUNDS {
                unroll!(LANE in 0..4 {
                    if let Some(cipher) = ciphers.get_mut(LANE) {
                        scope!(isa, *cipher = L::round(isa, *cipher, round));
                    }
                });
            }
            for (h, cipher) in states.iter_mut().zip(&ciphers) {
                *h = L::xor(*h, L::data(*cipher));
            }
        }
    }
}
