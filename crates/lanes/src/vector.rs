//! The word vector that algorithms are written over.

use core::ops::{Add, BitAnd, BitOr, BitXor, Not, Sub};

use crate::{Isa, Line};

/// The content of one lane: `u32` or `u64`.
pub trait Word: bytemuck::Pod + Into<u64> + Send + Sync {
    /// Width in bits.
    const BITS: u32;
    /// Width in bytes.
    const LEN: usize = Self::BITS as usize / 8;
    /// Whether this is `u64`.
    const WIDE: bool = Self::BITS == 64;

    /// The low bits of `value`.
    fn truncate(value: u64) -> Self;
}

impl Word for u32 {
    const BITS: u32 = 32;

    #[inline(always)]
    fn truncate(value: u64) -> Self {
        value as u32
    }
}

impl Word for u64 {
    const BITS: u32 = 64;

    #[inline(always)]
    fn truncate(value: u64) -> Self {
        value
    }
}

/// How a word is laid out in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteOrder {
    /// Least significant byte first.
    Little,
    /// Most significant byte first.
    Big,
}

/// One word in each of [`LANES`](Self::LANES) lanes. Arithmetic wraps.
///
/// `Wrapping<u32>` and `Wrapping<u64>` are one-lane vectors. Shift and rotation counts lie between
/// 1 and the word's width less 1, and should be constants, which become immediates.
pub trait Vector:
    Copy
    + 'static
    + Add<Output = Self>
    + Sub<Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
{
    /// The content of a lane.
    type Word: Word;
    /// The token that the operations need.
    type Isa: Isa;
    /// The number of lanes.
    const LANES: usize;
    /// Whether the lanes are in ordinary integer registers.
    const SCALAR: bool;
    /// The number of registers that hold the lanes.
    const REGISTERS: usize = 1;
    /// Whether that is more than one.
    const IS_PAIR: bool = Self::REGISTERS > 1;
    /// Whether [`select`](Self::select) is a single instruction.
    const FAST_SELECT: bool;
    /// Whether [`ternary`](Self::ternary) is a single instruction.
    const FAST_TERNARY: bool = false;

    /// `word` in every lane.
    fn splat(isa: Self::Isa, word: Self::Word) -> Self;

    /// `word(lane)` in each lane.
    fn from_lanes(isa: Self::Isa, word: impl Fn(usize) -> Self::Word + Copy) -> Self;

    /// Shifts each lane left.
    fn shl(self, bits: u32) -> Self;

    /// Shifts each lane right, bringing in zeros.
    fn shr(self, bits: u32) -> Self;

    /// Rotates each lane left.
    fn rotl(self, bits: u32) -> Self;

    /// Rotates each lane right.
    #[inline(always)]
    fn rotr(self, bits: u32) -> Self {
        self.rotl(Self::Word::BITS - bits)
    }

    /// The bits of `ones` where `self` is set, and those of `zeros` elsewhere.
    fn select(self, ones: Self, zeros: Self) -> Self;

    /// The bits that are set in at least two of the three.
    fn majority(self, b: Self, c: Self) -> Self;

    /// `self ^ b ^ c`.
    fn xor3(self, b: Self, c: Self) -> Self;

    /// Bit `4a + 2b + c` of `TABLE`, for the bits `a` of `self`, `b` and `c` in each position.
    #[inline(always)]
    fn ternary<const TABLE: i32>(self, b: Self, c: Self) -> Self {
        by_minterms(TABLE, [self, b, c])
    }

    /// The same value, hidden from the optimiser at no cost in instructions.
    ///
    /// The optimiser reorders a sum without regard to which term is ready last. In `(a +
    /// k).settled() + f`, it must add `a + k` first, so that only one addition waits for `f`.
    ///
    /// Calls of this method also stay in their order. That keeps two interleaved computations
    /// interleaved, where the optimiser would otherwise emit first one and then the other.
    fn settled(self) -> Self;

    /// Converts each word between `order` and little-endian order.
    fn in_order(self, order: ByteOrder) -> Self;

    /// Reads the first `N` words of each lane's row, transposed: word `i` of all lanes goes to
    /// `part(&mut words[i])`. The words must fill 32, 64 or 128 bytes, and a row is the one or two
    /// lines that hold them.
    ///
    /// `part` lets the halves of a [`Pair`](crate::Pair) write straight to their places, so that
    /// the first half's words need not wait in registers.
    ///
    /// # Panics
    /// If there are too few lines.
    fn gather<T, const N: usize>(
        isa: Self::Isa,
        order: ByteOrder,
        lines: &[Line],
        words: &mut [T; N],
        part: impl Fn(&mut T) -> &mut Self + Copy,
    );

    /// The inverse of [`gather`](Self::gather): writes the words to the start of a line for each lane.
    ///
    /// # Panics
    /// If there are too few lines.
    fn scatter<const N: usize>(
        order: ByteOrder,
        word: impl Fn(usize) -> Self + Copy,
        lines: &mut [Line],
    );

    /// The little-endian words of the 32 bytes `piece(lane)`, transposed. Of 64-bit words, only the
    /// first four count. Unlike [`gather`](Self::gather), this reads from anywhere.
    fn read_words<'a>(isa: Self::Isa, piece: impl Fn(usize) -> &'a [u8; 32] + Copy) -> [Self; 8];

    /// Calls `put` with each lane's index and the 16 bytes that its little-endian `words` make. Of
    /// 64-bit words, only the first two count.
    fn write_words(words: [Self; 4], put: impl FnMut(usize, [u8; 16]));
}

/// The function of three bits whose truth table is `table`, as an OR of the table's true rows. This
/// is slow, and stands in for [`Vector::ternary`] where no instruction does it.
#[inline(always)]
pub(crate) fn by_minterms<V: Vector>(table: i32, [a, b, c]: [V; 3]) -> V {
    let pick = crate::inlined!(|input: V, is_set: usize| if is_set == 0 { !input } else { input });
    let mut sum = a & !a;
    crate::unroll!(ROW in 0..8 {
        if table >> ROW & 1 == 1 {
            sum = sum | (pick(a, ROW & 4) & pick(b, ROW & 2) & pick(c, ROW & 1));
        }
    });
    sum
}
