//! The key schedule, with no table look-up. Eight bytes are held as one little-endian word.

use abreast_lanes::secret::{Wiped, wipe};

use super::{FIELD, finish_round, fold, matrix, ortho, substitute};
use crate::cipher::RoundKeys;
use crate::kernel::{Blocks, Plain};
use crate::{Block, Error};

/// The start of the fraction of e.
const PAD: [u8; 32] = *b"\xb7\xe1\x51\x62\x8a\xed\x2a\x6a\xbf\x71\x58\x80\x9c\xf4\xf3\xc7\
                         \x62\xe7\x16\x0f\x38\xb4\xda\x56\xa7\x84\xd9\x04\x51\x90\xcf\xef";

fn multiply(bytes: u64) -> u64 {
    let product = |row| {
        (0..8).fold(0, |sum, column| {
            sum ^ FIELD.multiply(bytes.to_le_bytes()[column], matrix(row, column))
        })
    };
    u64::from_le_bytes(std::array::from_fn(product))
}

fn round(quarters: [u32; 4], [k0, k1]: [u64; 2], ortho: impl Fn(u32) -> u32) -> [u32; 4] {
    finish_round(quarters, substitute(multiply(substitute(fold(quarters) ^ k0)) ^ k1) ^ k0, ortho)
}

fn words(bytes: &[u8; 32]) -> [u64; 4] {
    std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]))
}

/// The 32 bytes that the round keys are derived from. A shorter key is filled up from [`PAD`], and
/// then each byte is mixed with the two before it.
fn main_key(key: &[u8]) -> [u8; 32] {
    let mut main = [0; 32];
    main[..key.len()].copy_from_slice(key);
    if key.len() < 32 {
        main[key.len()..].copy_from_slice(&PAD[..32 - key.len()]);
        let mut before = [0x6a_u8, 0x76];
        for byte in &mut main {
            *byte ^= before[0].wrapping_add(before[1]);
            before = [before[1], *byte];
        }
    }
    main
}

pub fn expand(key: &[u8], rounds: usize) -> Result<RoundKeys, Error> {
    if key.len() > 32 {
        return Err(Error::KeyLength { cipher: "FOX128", allowed: "0 to 32", len: key.len() });
    }
    if !(12..=255).contains(&rounds) {
        return Err(Error::Rounds { rounds });
    }
    let mut main = main_key(key);
    let flip = if key.len() == 32 { u64::MAX } else { 0 };
    let mut counter = u32::from_be_bytes([0, 0x6a, rounds as u8, !(rounds as u8)]);
    let mut encrypt = Wiped::<Block>::new(rounds);
    for round_key in encrypt.iter_mut() {
        let mut masked = main;
        for bytes in masked.chunks_mut(3) {
            crate::xor_into(bytes, &counter.to_be_bytes()[1..]);
            counter = (counter << 1) ^ (0x100_001b * (counter >> 23));
        }
        let d = words(&masked);
        let y = d.map(|word| multiply(substitute(word)));
        let all = y[0] ^ y[1] ^ y[2] ^ y[3];
        let z: [u64; 4] = std::array::from_fn(|j| substitute(all ^ y[j] ^ words(&PAD)[j] ^ flip));
        let x = Plain(u128::from(z[0] ^ z[2]) | u128::from(z[1] ^ z[3]) << 64).words();
        *round_key =
            Plain::from_words(round(round(x, [d[0], d[1]], ortho), [d[2], d[3]], |same| same))
                .block(0);
        wipe(&mut masked);
    }
    wipe(&mut main);
    let mut decrypt = encrypt.clone();
    decrypt.reverse();
    Ok(RoundKeys { decrypt, encrypt })
}
