//! CTR mode (SP 800-38A, 6.5).

use std::fmt;

use abreast_lanes::secret::wipe;

use crate::kernel::modes::Parallel;
use crate::{Block, Cipher, xor_into};

/// A position in the keystream of CTR mode, from [`Cipher::ctr`]. The counter is all 128 bits of
/// the block, big-endian, and wraps.
///
/// ```
/// let mut ctr = abreast_ciphers::Cipher::aes(&[7; 16])?.ctr(&[0; 16])?;
/// let mut data = *b"skip this, read that";
/// ctr.apply(&mut data);
/// ctr.seek(11);
/// ctr.apply(&mut data[11..]);
/// assert_eq!(&data[11..], b"read that");
/// # Ok::<(), abreast_ciphers::Error>(())
/// ```
pub struct Ctr {
    cipher: Cipher,
    keystream: Keystream,
}

impl Ctr {
    pub(crate) fn new(cipher: Cipher, iv: Block) -> Self {
        Self { cipher, keystream: Keystream::new(iv) }
    }

    /// Encrypts or decrypts the next bytes of the stream, in place.
    pub fn apply(&mut self, data: &mut [u8]) {
        self.keystream.apply(&self.cipher, data);
    }

    /// Moves to this many bytes from the start of the stream.
    pub fn seek(&mut self, position: u64) {
        self.keystream.position = position.into();
    }

    /// The number of bytes from the start of the stream, modulo 2⁶⁴.
    pub fn position(&self) -> u64 {
        self.keystream.position as u64
    }
}

impl fmt::Debug for Ctr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ctr")
            .field("cipher", &self.cipher)
            .field("position", &self.keystream.position)
            .finish_non_exhaustive()
    }
}

/// A [`Ctr`] without its cipher.
pub(crate) struct Keystream {
    first_counter: u128,
    position: u128,
    /// The keystream of the block that was last used in part, and that block's index.
    partial: (Block, Option<u128>),
}

impl Keystream {
    pub fn new(iv: Block) -> Self {
        Self { first_counter: u128::from_be_bytes(iv), position: 0, partial: ([0; 16], None) }
    }

    pub fn apply(&mut self, cipher: &Cipher, data: &mut [u8]) {
        let to_boundary = (self.position as usize).wrapping_neg() % 16;
        let (head, data) = data.split_at_mut(to_boundary.min(data.len()));
        self.apply_within_block(cipher, head);
        let (mut blocks, tail) = data.as_chunks_mut();
        while !blocks.is_empty() {
            // Kernels add only to the counter's low 64 bits. So a run ends where those overflow,
            // and the next starts from the full 128-bit sum.
            let counter = self.first_counter.wrapping_add(self.position / 16);
            let until_carry = (1 << 64) - u128::from(counter as u64);
            let run;
            (run, blocks) = blocks.split_at_mut(until_carry.min(blocks.len() as u128) as usize);
            cipher.run(&mut Parallel::Ctr(counter), run);
            self.position += 16 * run.len() as u128;
        }
        self.apply_within_block(cipher, tail);
    }

    fn apply_within_block(&mut self, cipher: &Cipher, data: &mut [u8]) {
        if data.is_empty() {
            return;
        }
        let (index, (keystream, cached)) = (self.position / 16, &mut self.partial);
        if *cached != Some(index) {
            *cached = Some(index);
            *keystream = self.first_counter.wrapping_add(index).to_be_bytes();
            cipher.run(&mut Parallel::Encrypt, std::slice::from_mut(keystream));
        }
        xor_into(data, &keystream[self.position as usize % 16..]);
        self.position += data.len() as u128;
    }
}

impl Drop for Keystream {
    fn drop(&mut self) {
        wipe(&mut self.partial.0);
    }
}
