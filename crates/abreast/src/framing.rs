//! How a message is cut into blocks and ended. Nothing else in the engine knows either.
//!
//! A message is its *body*, the whole blocks that are compressed where they lie, and then its
//! *rest*. The rest is padded to make the *tail*, which is one block or two. With SHA-256, for
//! example, 150 bytes are a body of 128 and a rest of 22, and the tail is one block of 64.
//!
//! If a prefix goes before the message, the prefix's own rest is the *head*. The head and the first
//! bytes of the message are copied together into one block, the *joint*, and the body starts after
//! those bytes.

mod short;

use core::ops::RangeInclusive;

use abreast_lanes::ByteOrder;

pub(crate) use short::Padding;

/// The longest block of any hash, which is SHAKE128's.
pub(crate) const MAX_BLOCK_LEN: usize = 168;
/// The longest tail of any hash, which is two blocks of SHA-512.
pub(crate) const MAX_TAIL_LEN: usize = 256;

/// How a hash marks the end of a message.
#[derive(Clone, Copy)]
enum EndMark {
    /// A one bit, zeros, and the length in bits in a field of `count_len` bytes (Merkle–Damgård).
    Length { count_len: u8, order: ByteOrder },
    /// The byte `suffix`, zeros, and a one in the block's last bit (Keccak).
    Sponge { suffix: u8 },
    /// Zeros only. The kernel is told which block is the last, and how much of it is message
    /// (BLAKE). So a whole block stays in the rest until more of the message follows it.
    Flag,
}

/// A hash's way to cut a message and end it.
#[derive(Clone, Copy)]
pub(crate) struct Framing {
    block_len: u8,
    end_mark: EndMark,
}

/// The parts of a message that follows a *head*: bytes of a prefix that are not yet compressed.
pub(crate) struct Cut<'a> {
    /// The head and the message's first bytes, if they make a block that is not part of the tail.
    pub joint: Option<[&'a [u8]; 2]>,
    pub body: &'a [u8],
    /// The first part is the head, unless the joint has taken that.
    pub rest: [&'a [u8]; 2],
}

impl Framing {
    const fn new(block_len: usize, end_mark: EndMark) -> Self {
        assert!(block_len <= MAX_BLOCK_LEN && MAX_BLOCK_LEN <= u8::MAX as usize);
        Self { block_len: block_len as u8, end_mark }
    }

    pub const fn with_length(block_len: usize, count_len: usize, order: ByteOrder) -> Self {
        assert!(8 <= count_len && count_len < block_len && 2 * block_len <= MAX_TAIL_LEN);
        Self::new(block_len, EndMark::Length { count_len: count_len as u8, order })
    }

    pub const fn sponge(block_len: usize, suffix: u8) -> Self {
        Self::new(block_len, EndMark::Sponge { suffix })
    }

    pub const fn with_flag(block_len: usize) -> Self {
        Self::new(block_len, EndMark::Flag)
    }

    #[inline(always)]
    pub const fn block_len(self) -> usize {
        self.block_len as usize
    }

    /// Whether kernels must be told of the last block, by [`Run::last_lens`](crate::kernel::Run).
    #[inline(always)]
    pub const fn flags_last_block(self) -> bool {
        matches!(self.end_mark, EndMark::Flag)
    }

    /// Whether a finished state gives another block of output for each block of zeros it takes.
    pub const fn is_sponge(self) -> bool {
        matches!(self.end_mark, EndMark::Sponge { .. })
    }

    /// The number of whole blocks in `len` bytes. A division would show in the time of short
    /// messages, so it is left to the hashes that need it.
    #[inline(always)]
    pub fn whole_blocks(self, len: usize) -> usize {
        if self.block_len.is_power_of_two() {
            len >> self.block_len.trailing_zeros()
        } else {
            len / self.block_len()
        }
    }

    #[inline(always)]
    fn body_blocks(self, len: usize) -> usize {
        self.whole_blocks(len.saturating_sub(usize::from(self.flags_last_block())))
    }

    /// The length of the body of a message of `len` bytes.
    #[inline(always)]
    pub fn body_len(self, len: usize) -> usize {
        self.body_blocks(len) * self.block_len()
    }

    /// A message's body and its rest.
    #[inline(always)]
    pub fn split(self, message: &[u8]) -> (&[u8], &[u8]) {
        message.split_at(self.body_len(message.len()))
    }

    /// [`split`](Self::split) for a lone message. Those are often shorter than a block, and testing
    /// for that is cheaper than working out the length of the body.
    #[inline(always)]
    pub fn split_likely_short(self, message: &[u8]) -> (&[u8], &[u8]) {
        if message.len() < self.block_len() { (&[], message) } else { self.split(message) }
    }

    /// Cuts `head ‖ message`, where `head` is a rest that [`split`](Self::split) left.
    #[inline(always)]
    pub fn cut<'a>(self, head: &'a [u8], message: &'a [u8]) -> Cut<'a> {
        if head.is_empty() || self.body_len(head.len() + message.len()) == 0 {
            let (body, rest) = self.split(message);
            return Cut { joint: None, body, rest: [head, rest] };
        }
        let (first, others) = message.split_at(self.block_len() - head.len());
        let (body, rest) = self.split(others);
        Cut { joint: Some([head, first]), body, rest: [&[], rest] }
    }

    /// The lengths of message that can follow `done` compressed bytes and a head of `head_len`.
    ///
    /// That is any length, with one exception. If BLAKE has compressed all that came before, an
    /// empty message would make the latest block the last, and it is too late to flag it.
    pub fn lens_after(self, done: u64, head_len: usize) -> RangeInclusive<usize> {
        usize::from(self.flags_last_block() && done > 0 && head_len == 0)..=usize::MAX
    }

    /// The *shape* of a message of `len` bytes: a number that is the same for two lengths if their
    /// bodies are equally long and so are their tails. It is twice the blocks of the body, plus one
    /// if the tail has two blocks.
    #[inline(always)]
    pub fn shape(self, len: usize) -> usize {
        match self.end_mark {
            EndMark::Length { count_len, .. } => {
                self.whole_blocks(len) + self.whole_blocks(len + usize::from(count_len))
            }
            EndMark::Sponge { .. } | EndMark::Flag => 2 * self.body_blocks(len),
        }
    }

    /// The length of the tail that `rest_len` bytes make.
    #[inline(always)]
    pub fn tail_len(self, rest_len: usize) -> usize {
        match self.end_mark {
            EndMark::Length { count_len, .. } => {
                let spills = rest_len + usize::from(count_len) >= self.block_len();
                self.block_len() << usize::from(spills)
            }
            EndMark::Sponge { .. } | EndMark::Flag => self.block_len(),
        }
    }

    /// Whether the last block of that tail holds no byte of the message.
    #[inline(always)]
    pub fn ends_in_pure_padding(self, rest_len: usize) -> bool {
        rest_len <= self.tail_len(rest_len) - self.block_len()
    }

    /// Whether a rest of `rest_len` bytes is its own tail, and so need not be copied.
    #[inline(always)]
    pub fn needs_no_padding(self, rest_len: usize) -> bool {
        rest_len == self.block_len()
    }

    /// Calls `work(self, head)`, but with constants for the usual cases. If `work` is inlined, it
    /// is compiled once for each case, and a loop over [`write_tail`](Self::write_tail) in it loses
    /// that function's branches.
    #[inline(always)]
    pub fn specialised<'h>(self, head: &'h [u8], mut work: impl FnMut(Self, &'h [u8])) {
        use ByteOrder::{Big, Little};
        let counted = |order| Self { end_mark: EndMark::Length { count_len: 8, order }, ..self };
        match (self.end_mark, head) {
            (EndMark::Length { count_len: 8, order: Little }, []) => work(counted(Little), &[]),
            (EndMark::Length { count_len: 8, order: Big }, []) => work(counted(Big), &[]),
            (_, []) => work(self, &[]),
            _ => work(self, head),
        }
    }

    /// Writes the tail of a message of `total_len` bytes into `tail`, which is of
    /// [`tail_len`](Self::tail_len) and all zeros. The rest comes in two parts, as in a [`Cut`].
    #[inline(always)]
    pub fn write_tail(self, tail: &mut [u8], [head, rest]: [&[u8]; 2], total_len: u64) {
        copy_short(tail, head);
        copy_short(&mut tail[head.len()..], rest);
        self.write_end_mark(tail, head.len() + rest.len(), total_len);
    }

    /// The part of [`write_tail`](Self::write_tail) that follows the rest.
    #[inline(always)]
    pub const fn write_end_mark(self, tail: &mut [u8], rest_len: usize, total_len: u64) {
        let end = tail.len();
        match self.end_mark {
            EndMark::Length { count_len, order } => {
                tail[rest_len] = 0x80;
                let bits = match order {
                    ByteOrder::Little => (total_len << 3).to_le_bytes(),
                    ByteOrder::Big => (total_len << 3).to_be_bytes(),
                };
                tail.split_at_mut(end - 8).1.copy_from_slice(&bits);
                if count_len > 8 {
                    tail[end - 9] = (total_len >> 61) as u8;
                }
            }
            EndMark::Sponge { suffix } => {
                tail[rest_len] = suffix;
                tail[end - 1] |= 0x80;
            }
            EndMark::Flag => {}
        }
    }
}

/// Writes the two parts of a [`Cut`]'s joint to `block`.
#[inline(always)]
pub(crate) fn write_joint(block: &mut [u8], [head, first]: [&[u8]; 2]) {
    copy_short(block, head);
    copy_short(&mut block[head.len()..], first);
}

/// Copies `from` to the start of `to`.
///
/// `memcpy` branches on the length, and for keys and IDs of mixed lengths the CPU mispredicts that
/// every other time. So 16 to 64 bytes are always copied as four moves that may overlap.
#[inline(always)]
pub(crate) fn copy_short(to: &mut [u8], from: &[u8]) {
    let to = &mut to[..from.len()];
    if let 16..=64 = from.len() {
        for start in [0, 16, 32, 48].map(|start: usize| start.min(from.len() - 16)) {
            to[start..start + 16].copy_from_slice(&from[start..start + 16]);
        }
    } else if !from.is_empty() {
        to.copy_from_slice(from);
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use crate::Algorithm;

    fn tail(algorithm: Algorithm, total_len: u64) -> Vec<u8> {
        let framing = algorithm.family().framing;
        let mut tail = vec![0; framing.tail_len(0)];
        framing.write_tail(&mut tail, [&[], &[]], total_len);
        tail
    }

    #[test]
    fn lengths_past_32_and_64_bits_are_counted() {
        for len in [1 << 29, 1 << 32, (1 << 40) + 128, 1 << 61, u64::MAX - 127] {
            let bits = u128::from(len) * 8;
            assert!(tail(Algorithm::Md5, len).ends_with(&(bits as u64).to_le_bytes()));
            assert!(tail(Algorithm::Sha256, len).ends_with(&(bits as u64).to_be_bytes()));
            assert!(tail(Algorithm::Sha512, len).ends_with(&bits.to_be_bytes()));
            assert!(tail(Algorithm::Whirlpool, len).ends_with(&bits.to_be_bytes()));
        }
    }
}
