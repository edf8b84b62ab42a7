//! BLAKE2 as RFC 7693 has it, and BLAKE3 as its specification has it. The tuned form of G is
//! [`mix`](super::mix).
//!
//! The two have the same rounds. BLAKE3 has fewer of them, and hashes a tree instead of one chain.

use std::num::Wrapping;

use abreast_lanes::ByteOrder::Little;
use abreast_lanes::{Vector, Word};

use super::Blake;
use crate::Algorithm;
use crate::hashes::plain::{assert_kernels_agree, words};

/// A word whose sums wrap. [`Vector`] gives it `rotr` for either width.
type W<H> = Wrapping<<H as Blake>::Word>;

/// The function G of RFC 7693, 3.1.
fn g<H: Blake>(v: &mut [W<H>; 16], [a, b, c, d]: [usize; 4], x: W<H>, y: W<H>)
where
    W<H>: Vector,
{
    let [r1, r2, r3, r4] = H::ROTATIONS;
    v[a] = v[a] + v[b] + x;
    v[d] = (v[d] ^ v[a]).rotr(r1);
    v[c] = v[c] + v[d];
    v[b] = (v[b] ^ v[c]).rotr(r2);
    v[a] = v[a] + v[b] + y;
    v[d] = (v[d] ^ v[a]).rotr(r3);
    v[c] = v[c] + v[d];
    v[b] = (v[b] ^ v[c]).rotr(r4);
}

/// All rounds on the working words `v`. A short `block` is filled up with zeros.
fn rounds<H: Blake>(v: &mut [W<H>; 16], block: &[u8])
where
    W<H>: Vector,
{
    let mut block = block.to_vec();
    block.resize(H::BLOCK_LEN, 0);
    let words = words(&block, H::Word::LEN, Little);
    for order in H::WORD_ORDERS {
        let m = order.map(|i| Wrapping(H::Word::truncate(words[i])));
        // The four columns.
        g::<H>(v, [0, 4, 8, 12], m[0], m[1]);
        g::<H>(v, [1, 5, 9, 13], m[2], m[3]);
        g::<H>(v, [2, 6, 10, 14], m[4], m[5]);
        g::<H>(v, [3, 7, 11, 15], m[6], m[7]);
        // The four diagonals.
        g::<H>(v, [0, 5, 10, 15], m[8], m[9]);
        g::<H>(v, [1, 6, 11, 12], m[10], m[11]);
        g::<H>(v, [2, 7, 8, 13], m[12], m[13]);
        g::<H>(v, [3, 4, 9, 14], m[14], m[15]);
    }
}

/// Cuts `message` into blocks. Even an empty message has one.
fn blocks(message: &[u8], block_len: usize) -> Vec<&[u8]> {
    if message.is_empty() { vec![message] } else { message.chunks(block_len).collect() }
}

#[cfg(feature = "blake2")]
mod two {
    use super::*;
    use crate::hashes::blake::two::{Blake2b, Blake2s};

    /// Section 3.3, with no key and the longest digest.
    fn blake2<H: Blake>(message: &[u8]) -> Vec<u8>
    where
        W<H>: Vector,
    {
        let word_len = H::Word::LEN;
        let mut h = H::IV.map(Wrapping);
        h[0] = h[0] ^ Wrapping(H::Word::truncate(0x0101_0000 ^ (8 * word_len as u64)));
        let mut t = 0;
        for block in blocks(message, H::BLOCK_LEN) {
            t += block.len();
            compress::<H>(&mut h, block, t as u128, t == message.len());
        }
        h.map(|word| u64::to_le_bytes(word.0.into())[..word_len].to_vec()).concat()
    }

    /// The function F of section 3.2. `t` counts the bytes up to the end of this block.
    fn compress<H: Blake>(h: &mut [W<H>; 8], block: &[u8], t: u128, is_last: bool)
    where
        W<H>: Vector,
    {
        let mut v: [W<H>; 16] = [*h, H::IV.map(Wrapping)].concat().as_chunks().0[0];
        v[12] = v[12] ^ Wrapping(H::Word::truncate(t as u64));
        v[13] = v[13] ^ Wrapping(H::Word::truncate((t >> H::Word::BITS) as u64));
        if is_last {
            v[14] = !v[14];
        }
        rounds::<H>(&mut v, block);
        for i in 0..8 {
            h[i] = h[i] ^ v[i] ^ v[i + 8];
        }
    }

    #[test]
    fn kernels_agree_with_the_plain_form() {
        assert_kernels_agree(Algorithm::Blake2b, blake2::<Blake2b>);
        assert_kernels_agree(Algorithm::Blake2s, blake2::<Blake2s>);
    }
}

#[cfg(feature = "blake3")]
mod three {
    use super::*;
    use crate::hashes::blake::IV_32 as IV;
    use crate::hashes::blake::three::{Blake3, CHUNK_END, CHUNK_START, PARENT, ROOT};

    const CHUNK_LEN: usize = 1024;

    /// The hash of the subtree over `input`, which starts with the chunk `index` of its message.
    /// `root` is the flag [`ROOT`] for the whole message, and zero for any smaller subtree.
    fn subtree(input: &[u8], index: u64, root: u8) -> Vec<u8> {
        let h = if input.len() <= CHUNK_LEN {
            chunk(input, index, root)
        } else {
            // The left child has the greatest power of two in chunks that leaves some input over.
            let left_chunks = input.len().div_ceil(CHUNK_LEN).next_power_of_two() / 2;
            let (left, right) = input.split_at(left_chunks * CHUNK_LEN);
            let children = [subtree(left, index, 0), subtree(right, index + left_chunks as u64, 0)];
            compress(IV, &children.concat(), 0, PARENT | root)
        };
        h.map(u32::to_le_bytes).concat()
    }

    fn chunk(input: &[u8], index: u64, root: u8) -> [u32; 8] {
        let (mut h, blocks) = (IV, blocks(input, 64));
        for (number, block) in blocks.iter().enumerate() {
            let start = if number == 0 { CHUNK_START } else { 0 };
            let end = if number + 1 == blocks.len() { CHUNK_END | root } else { 0 };
            h = compress(h, block, index, start | end);
        }
        h
    }

    fn compress(h: [u32; 8], block: &[u8], t: u64, flags: u8) -> [u32; 8] {
        let (t0, t1, len) = (t as u32, (t >> 32) as u32, block.len() as u32);
        let others = [IV[0], IV[1], IV[2], IV[3], t0, t1, len, flags.into()];
        let mut v = [h, others].concat().as_chunks::<16>().0[0].map(Wrapping);
        rounds::<Blake3>(&mut v, block);
        core::array::from_fn(|i| (v[i] ^ v[i + 8]).0)
    }

    #[test]
    fn kernels_agree_with_the_plain_form() {
        assert_kernels_agree(Algorithm::Blake3, |message| subtree(message, 0, ROOT));
    }
}
