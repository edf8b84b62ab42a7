//! Pads many short messages to one block each, for a hash that ends with the message's length.
//!
//! Keys and IDs differ in length, so the CPU mispredicts a branch on the length, such as `memcpy`
//! has, every other time. Here all messages of a call are copied with the same number of moves of
//! the same size, which overlap as far as needed. With three moves of 16 bytes, for example, those
//! of a message of 40 bytes start at 0, 16 and 24, and those of one of 20 bytes at 0, 4 and 4. No
//! move reaches past its message.

use core::ops::RangeInclusive;

use abreast_lanes::{ByteOrder, Line};

use super::{EndMark, Framing, copy_short};

/// The lengths that [`Padding::write_usual`] takes. UUIDs, digests in hex and most e-mail addresses
/// are among them.
const USUAL_LENS: RangeInclusive<usize> = 16..=48;

/// How to make one block of each message, for messages within some range of lengths.
#[derive(Clone, Copy)]
pub(crate) struct Padding<'a> {
    /// A block of the head and zeros.
    template: &'a [u8],
    head_len: usize,
    /// The bytes before each message, the head included.
    before: u64,
    /// The order of the length's bytes, if the length has room in the block.
    order: Option<ByteOrder>,
    is_usual: bool,
    write: WriteFn,
}

type WriteFn = fn(&Padding<'_>, &[&[u8]], &mut [u8]);

impl Framing {
    /// How to pad messages of `shortest` to `longest` bytes. They follow `before` other bytes, of
    /// which the last `head_len` start the `template`.
    ///
    /// There is no such way if a message overflows the block. If it is only the length that has no
    /// room, the messages must be equally long, so that they can share a second block.
    #[inline(always)]
    pub fn short_padding(
        self,
        (template, head_len): (&[u8], usize),
        before: u64,
        (shortest, longest): (usize, usize),
    ) -> Option<Padding<'_>> {
        let EndMark::Length { count_len, order } = self.end_mark else { return None };
        let has_room = head_len + longest + usize::from(count_len) < self.block_len();
        let shares_length = shortest == longest && head_len + longest <= self.block_len();
        // Only the last eight bytes of the length are written.
        let length_fits = before < 1 << 60;
        if !length_fits || !(has_room || shares_length) {
            return None;
        }
        let write = match self.block_len() {
            64 => fewest_moves::<64>(shortest, longest),
            128 => fewest_moves::<128>(shortest, longest),
            _ => return None,
        };
        let is_usual = (self.block_len(), count_len, head_len) == (size_of::<Line>(), 8, 0)
            && USUAL_LENS.contains(&shortest)
            && USUAL_LENS.contains(&longest);
        let order = has_room.then_some(order);
        Some(Padding { template, head_len, before, order, is_usual, write })
    }
}

fn fewest_moves<const BLOCK_LEN: usize>(shortest: usize, longest: usize) -> WriteFn {
    match (shortest, longest) {
        (16.., ..=48) => write_blocks::<BLOCK_LEN, 16, 3>,
        (16.., ..=64) => write_blocks::<BLOCK_LEN, 16, 4>,
        (8.., ..=16) => write_blocks::<BLOCK_LEN, 8, 2>,
        (8.., ..=40) => write_blocks::<BLOCK_LEN, 8, 5>,
        (_, ..=16) => write_blocks::<BLOCK_LEN, 4, 4>,
        (_, ..=32) => write_blocks::<BLOCK_LEN, 4, 8>,
        _ => write_blocks::<BLOCK_LEN, 0, 0>,
    }
}

impl Padding<'_> {
    /// Whether the length is left for a second block.
    pub fn needs_second_block(&self) -> bool {
        self.order.is_none()
    }

    /// Writes a block for each message.
    #[inline(always)]
    pub fn write(&self, messages: &[&[u8]], blocks: &mut [u8]) {
        (self.write)(self, messages, blocks);
    }

    /// Whether [`write_usual`](Self::write_usual) takes every message.
    #[inline(always)]
    pub fn is_usual(&self) -> bool {
        self.is_usual
    }

    /// Writes one message's block in six stores and no call, which a kernel can place between its
    /// rounds. The kernel knows the `order` as a constant.
    #[inline(always)]
    pub fn write_usual(&self, order: ByteOrder, message: &[u8], block: &mut Line) {
        const MARK_AND_ZEROS: [u8; 16] = 0x80_u128.to_le_bytes();
        let len = message.len();
        assert!(USUAL_LENS.contains(&len));
        // Only the second half needs clearing. The message has at least 16 bytes, and the end mark
        // with its zeros another 16, so together they overwrite all of the first half.
        block[32..].fill(0);
        block[len..len + 16].copy_from_slice(&MARK_AND_ZEROS);
        let last = len - 16;
        for at in [0, last.min(16), last] {
            block[at..at + 16].copy_from_slice(&message[at..at + 16]);
        }
        block[56..].copy_from_slice(&self.length_field(order, len));
    }

    #[inline(always)]
    fn length_field(&self, order: ByteOrder, message_len: usize) -> [u8; 8] {
        let bits = (self.before + message_len as u64) << 3;
        match order {
            ByteOrder::Little => bits.to_le_bytes(),
            ByteOrder::Big => bits.to_be_bytes(),
        }
    }
}

/// Copies each message with `MOVES` moves of `SIZE` bytes, which must cover the longest. With no
/// moves, for lengths that differ too much, it makes an ordinary copy.
fn write_blocks<const BLOCK_LEN: usize, const SIZE: usize, const MOVES: usize>(
    padding: &Padding<'_>,
    messages: &[&[u8]],
    blocks: &mut [u8],
) {
    let template = padding.template.as_chunks::<BLOCK_LEN>().0[0];
    for (block, message) in blocks.as_chunks_mut().0.iter_mut().zip(messages) {
        *block = template;
        let (place, after) = block[padding.head_len..].split_at_mut(message.len());
        if MOVES == 0 {
            copy_short(place, message);
        } else if let Some(last) = message.len().checked_sub(SIZE) {
            for index in 0..MOVES {
                let at = if index + 1 < MOVES { last.min(index * SIZE) } else { last };
                place[at..][..SIZE].copy_from_slice(&message[at..][..SIZE]);
            }
        } else if SIZE == 4
            && let Some(last) = message.len().checked_sub(1)
        {
            // Only the smallest moves can be too large, so this is one to three bytes.
            for at in [0, last / 2, last] {
                place[at] = message[at];
            }
        }
        if let Some(mark) = after.first_mut() {
            *mark = 0x80;
        }
        if let Some(order) = padding.order {
            block[BLOCK_LEN - 8..].copy_from_slice(&padding.length_field(order, message.len()));
        }
    }
}
