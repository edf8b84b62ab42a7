//! Whirlpool as Barreto and Rijmen define it. Each [`Layout`](super::Layout) is a tuned form of
//! [`round`].

use core::array::from_fn;

use abreast_lanes::ByteOrder::Big;

use super::{C, FIELD, ROUNDS, S};
use crate::Algorithm;
use crate::hashes::plain::{assert_kernels_agree, pad};

/// Eight rows of eight bytes.
type Grid = [[u8; 8]; 8];

fn xor(a: Grid, b: Grid) -> Grid {
    from_fn(|i| from_fn(|j| a[i][j] ^ b[i][j]))
}

/// The round function ρ.
fn round(a: Grid, key: Grid) -> Grid {
    // γ substitutes each byte.
    let b: Grid = from_fn(|i| from_fn(|j| S[usize::from(a[i][j])]));
    // π rotates column j down by j places.
    let c: Grid = from_fn(|i| from_fn(|j| b[(i + 8 - j) % 8][j]));
    // θ multiplies each row by the circulant matrix.
    let term = |i: usize, j: usize, k: usize| FIELD.multiply(c[i][k], C[(j + 8 - k) % 8]);
    let d: Grid = from_fn(|i| from_fn(|j| (0..8).fold(0, |sum, k| sum ^ term(i, j, k))));
    // σ adds the key.
    xor(d, key)
}

/// The block cipher W. Its key goes through the same rounds, with constants for keys.
fn encrypt(mut key: Grid, block: Grid) -> Grid {
    let mut data = xor(block, key);
    for r in 0..ROUNDS {
        let mut constant = [[0; 8]; 8];
        constant[0].copy_from_slice(&S[8 * r..8 * r + 8]);
        key = round(key, constant);
        data = round(data, key);
    }
    data
}

/// The Miyaguchi–Preneel construction: each block is encrypted with the state as the key.
fn whirlpool(message: &[u8]) -> Vec<u8> {
    let mut state = [[0; 8]; 8];
    for &block in pad(message, 64, 32, Big).as_chunks::<64>().0 {
        let block: Grid = bytemuck::cast(block);
        state = xor(encrypt(state, block), xor(state, block));
    }
    state.concat()
}

#[test]
fn kernels_agree_with_the_plain_form() {
    assert_kernels_agree(Algorithm::Whirlpool, whirlpool);
}
