//! SHA-3 as FIPS 202 has it. The tuned form of a round is in [`permutation`](super::permutation).

use core::array::from_fn;

use abreast_lanes::ByteOrder::Little;

use super::permutation::{ROTATIONS, ROUND_CONSTANTS};
use crate::Algorithm;
use crate::hashes::plain::{assert_kernels_agree, words};

/// `a[x][y]` is the word in column `x` and row `y`, which the standard calls a lane.
type State = [[u64; 5]; 5];

/// Section 3.2.1.
fn theta(a: State) -> State {
    let c: [u64; 5] = from_fn(|x| a[x][0] ^ a[x][1] ^ a[x][2] ^ a[x][3] ^ a[x][4]);
    let d: [u64; 5] = from_fn(|x| c[(x + 4) % 5] ^ c[(x + 1) % 5].rotate_left(1));
    from_fn(|x| from_fn(|y| a[x][y] ^ d[x]))
}

/// Section 3.2.2.
fn rho(a: State) -> State {
    from_fn(|x| from_fn(|y| a[x][y].rotate_left(ROTATIONS[x + 5 * y])))
}

/// Section 3.2.3.
fn pi(a: State) -> State {
    from_fn(|x| from_fn(|y| a[(x + 3 * y) % 5][x]))
}

/// Section 3.2.4.
fn chi(a: State) -> State {
    from_fn(|x| from_fn(|y| a[x][y] ^ (!a[(x + 1) % 5][y] & a[(x + 2) % 5][y])))
}

/// Section 3.2.5.
fn iota(mut a: State, round: usize) -> State {
    a[0][0] ^= ROUND_CONSTANTS[round];
    a
}

/// The sponge of section 4, for a digest that is no longer than the rate. `suffix` holds the bits
/// that tell the functions apart, and then the first bit of the padding.
fn sponge(rate: usize, suffix: u8, digest_len: usize, message: &[u8]) -> Vec<u8> {
    let mut padded = message.to_vec();
    padded.push(suffix);
    let len = padded.len().next_multiple_of(rate);
    padded.resize(len, 0);
    padded[len - 1] |= 0x80;

    let mut a = [[0; 5]; 5];
    for block in padded.chunks(rate) {
        for (i, word) in words(block, 8, Little).into_iter().enumerate() {
            a[i % 5][i / 5] ^= word;
        }
        for round in 0..24 {
            a = iota(chi(pi(rho(theta(a)))), round);
        }
    }
    (0..25).flat_map(|i| a[i % 5][i / 5].to_le_bytes()).take(digest_len).collect()
}

#[test]
fn kernels_agree_with_the_plain_form() {
    use Algorithm::*;
    for (algorithm, rate, suffix, digest_len) in [
        (Sha3_224, 144, 0x06, 28),
        (Sha3_256, 136, 0x06, 32),
        (Sha3_384, 104, 0x06, 48),
        (Sha3_512, 72, 0x06, 64),
        (Keccak256, 136, 0x01, 32),
        (Shake128, 168, 0x1f, 32),
        (Shake256, 136, 0x1f, 64),
    ] {
        assert_kernels_agree(algorithm, |message| sponge(rate, suffix, digest_len, message));
    }
}
