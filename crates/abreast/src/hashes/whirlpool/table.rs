//! Whirlpool by table look-ups, a row to a little-endian word.
//!
//! The look-ups are indexed by the message, so this kernel is not constant-time.

use abreast_lanes::{Portable, unroll};

use super::{C, FIELD, Layout, S};

/// What a byte in column `j` contributes to its row, once substituted and multiplied.
static TABLES: [[u64; 256]; 8] = {
    let mut tables = [[0; 256]; 8];
    let mut at = 0;
    while at < 8 * 256 {
        let (byte, j) = (at / 8, at % 8);
        tables[0][byte] |= (FIELD.multiply(S[byte], C[j]) as u64) << (8 * j);
        at += 1;
    }
    at = 256;
    while at < 8 * 256 {
        let (j, byte) = (at / 256, at % 256);
        tables[j][byte] = tables[0][byte].rotate_left(8 * j as u32);
        at += 1;
    }
    tables
};

pub struct Table;

/// One round of `grid`, with `sum` as the key.
///
/// The matrix product is linear, so each byte's share in a row of the result can be tabulated,
/// substitution included. The column shift only decides which row gets that share.
#[inline(always)]
fn add_round(grid: [u64; 8], mut sum: [u64; 8]) -> [u64; 8] {
    unroll!(I in 0..8 {
        unroll!(J in 0..8 { sum[(I + J) % 8] ^= TABLES[J][usize::from((grid[I] >> (8 * J)) as u8)] });
    });
    sum
}

impl Layout for Table {
    type Isa = Portable;
    type Grid = [u64; 8];
    const USES_TABLES: bool = true;
    type Cipher = [[u64; 8]; 2];

    #[inline(always)]
    fn load(_: Portable, bytes: &[u8; 64]) -> [u64; 8] {
        core::array::from_fn(|i| u64::from_le_bytes(bytes.as_chunks().0[i]))
    }

    #[inline(always)]
    fn store(_: Portable, grid: [u64; 8]) -> [u8; 64] {
        bytemuck::cast(grid.map(u64::to_le_bytes))
    }

    #[inline(always)]
    fn xor(a: [u64; 8], b: [u64; 8]) -> [u64; 8] {
        core::array::from_fn(|i| a[i] ^ b[i])
    }

    #[inline(always)]
    fn cipher(key: [u64; 8], data: [u64; 8]) -> Self::Cipher {
        [key, data]
    }

    #[inline(always)]
    fn data([_, data]: Self::Cipher) -> [u64; 8] {
        data
    }

    #[inline(always)]
    fn round(_: Portable, [key, data]: Self::Cipher, round: usize) -> Self::Cipher {
        let key = add_round(key, [u64::from_le_bytes(S.as_chunks().0[round]), 0, 0, 0, 0, 0, 0, 0]);
        [key, add_round(data, key)]
    }
}
