//! Makes a kernel of a [`WordHash`] and any vector type.

use core::marker::PhantomData;

use abreast_lanes::{
    ByteOrder, Includes, Line, Rows, StagingBuffer, Vector, Word, inlined, scope, unroll,
};

use super::word_hash::decode;
use super::{
    Core, DigestFrame, Iterate, IterateFn, OwnBlocks, Run, Schedule, SharedBlock, Short,
    ShortEntry, WordHash, iterate,
};

/// The hash `H` with a message in each lane of `V`, compiled for the instruction set `I`.
pub(crate) struct Lanes<H, V, I = <V as Vector>::Isa>(PhantomData<(H, V, I)>);

impl<H: WordHash, V: Vector<Word = H::Word>, I: Includes<V::Isa>> Lanes<H, V, I> {
    /// A block of zeros, to be overwritten. Written out like this, the optimiser removes the
    /// stores. It would turn `[z; 16]` into a call of `memset`, and keep that.
    #[inline(always)]
    fn blank_block(isa: I) -> [V; 16] {
        let z = V::splat(isa.narrow(), H::Word::truncate(0));
        [z, z, z, z, z, z, z, z, z, z, z, z, z, z, z, z]
    }

    /// The words of a block for each lane.
    #[inline(always)]
    pub fn read_block(isa: I, blocks: &[Line]) -> [V; 16] {
        let mut w = Self::blank_block(isa);
        V::gather(
            isa.narrow(),
            H::ORDER,
            blocks,
            &mut w,
            #[inline(always)]
            |word| word,
        );
        w
    }

    /// Compresses `blocks` of one message, where `V` has one lane.
    #[inline(always)]
    pub fn compress_one_lane(isa: I, states: &mut [V; 8], blocks: &[u8]) {
        for block in blocks.chunks_exact(H::BLOCK_LEN) {
            let mut w = Self::read_block(isa, block.as_chunks().0);
            H::compress(isa.narrow(), states, &mut w, inlined!(|_| {}));
        }
    }
}

impl<H: WordHash, V: Vector<Word = H::Word>, I: Includes<V::Isa>> Core for Lanes<H, V, I> {
    type Isa = I;
    type States = [V; 8];
    const LANES: usize = V::LANES;
    const BLOCK_LEN: usize = H::BLOCK_LEN;
    const ITERATE: Option<IterateFn> = if !V::IS_PAIR || (V::FAST_TERNARY && H::IS_USUAL_FOR_PBKDF2)
    {
        Some(iterate::<Self>)
    } else {
        None
    };
    const SHORT: Option<ShortEntry> =
        if Self::HAS_SHORT_ENTRY { Some(ShortEntry::of::<Self>()) } else { None };
    const TAKES_SCHEDULE: bool = H::HAS_SCHEDULE;
    const IS_STAGED: bool = V::LANES > 1;

    #[inline(always)]
    fn load(isa: I, states: &[Line]) -> [V; 8] {
        let z = V::splat(isa.narrow(), H::Word::truncate(0));
        let mut words = [z, z, z, z, z, z, z, z];
        if V::LANES > 1
            && let [state] = states
        {
            let mut common = [H::Word::truncate(0); 8];
            decode::<H>(state, &mut common);
            unroll!(I in 0..8 { words[I] = V::splat(isa.narrow(), common[I]) });
        } else {
            V::gather(
                isa.narrow(),
                H::ORDER,
                states,
                &mut words,
                #[inline(always)]
                |word| word,
            );
        }
        // Setting the words that this hash does not have to zero lets the optimiser drop the
        // shuffles that loaded them.
        unroll!(I in 0..8 {
            if I >= H::STATE_WORDS {
                words[I] = z;
            }
        });
        words
    }

    #[inline(always)]
    fn store(_: I, from: &[V; 8], states: &mut [Line]) {
        if const { H::STATE_WORDS <= 4 } {
            V::scatter::<4>(H::ORDER, inlined!(|i| from[i]), states);
        } else {
            V::scatter::<8>(H::ORDER, inlined!(|i| from[i]), states);
        }
    }

    /// This is called only if `V` has one lane. Wider vectors use `compress_staged`.
    #[inline(always)]
    fn compress(isa: I, states: &mut [V; 8], Run { rows, .. }: Run<'_>, _: Rows<'_>) {
        Self::compress_one_lane(isa, states, rows.get(0, 0, rows.len()));
    }

    #[inline(always)]
    fn compress_staged(
        isa: I,
        states: &mut [V; 8],
        staging: &mut StagingBuffer<'_>,
        [rows, next]: [Rows<'_>; 2],
    ) {
        let blocks = rows.len() / H::BLOCK_LEN;
        for block in 1..blocks + 1 {
            let mut w = Self::read_block(isa, staging.lines());
            let (rows, offset) =
                if block < blocks { (rows, block * H::BLOCK_LEN) } else { (next, 0) };
            // Check the bounds once, up front. A check between rounds would be a branch, and the
            // compiler cannot move instructions across a branch.
            let rows = rows.part(0, V::LANES);
            rows.get(0, offset, H::BLOCK_LEN);
            H::compress(
                isa.narrow(),
                states,
                &mut w,
                inlined!(|part| staging.replace(rows, offset, part)),
            );
        }
    }

    #[inline(always)]
    fn compress_expanded(isa: I, states: &mut [V; 8], schedule: &Schedule) {
        H::compress_expanded(isa.narrow(), states, bytemuck::cast_slice(schedule));
    }
}

impl<H: WordHash, V: Vector<Word = H::Word>, I: Includes<V::Isa>> Iterate for Lanes<H, V, I> {
    /// The mask and the padding.
    type Frame = [[H::Word; 16]; 2];

    #[inline(always)]
    fn frame(_: I, frame: &DigestFrame) -> Self::Frame {
        let [mut mask, mut padding] = [[H::Word::truncate(0); 16]; 2];
        decode::<H>(&frame.mask, &mut mask);
        decode::<H>(&frame.padding, &mut padding);
        [mask, padding]
    }

    #[inline(always)]
    fn absorb(isa: I, state: &mut [V; 8], digest: &[V; 8], [mask, padding]: &Self::Frame) {
        let mut w = Self::blank_block(isa);
        unroll!(I in 0..16 { w[I] = V::splat(isa.narrow(), padding[I]) });
        unroll!(I in 0..8 {
            if I < H::STATE_WORDS {
                w[I] = w[I] | (digest[I] & V::splat(isa.narrow(), mask[I]));
            }
        });
        H::compress_digest(isa.narrow(), state, &mut w);
    }

    #[inline(always)]
    fn xor(sum: &mut [V; 8], term: &[V; 8]) {
        unroll!(I in 0..8 { sum[I] = sum[I] ^ term[I] });
    }
}

/// The unit in which short messages are read and transposed.
type Piece = [u8; 32];

impl<H: WordHash, V: Vector<Word = H::Word>, I: Includes<V::Isa>> Lanes<H, V, I> {
    /// Whether this kernel gets the [short entry point](ShortEntry). That is another copy of the
    /// rounds to compile, so only the kernels that today's CPUs use for batches have it.
    const HAS_SHORT_ENTRY: bool = {
        // NEON and SSE2 both have 16-byte registers, but only NEON has a fast select. So this
        // admits NEON, AVX2 and AVX-512. In WebAssembly it would make MD5's download too large.
        let register_len = V::LANES * H::Word::LEN / V::REGISTERS;
        let is_current = register_len > 16
            || (cfg!(wasm) && !V::SCALAR && H::STATE_WORDS > 4)
            || (register_len == 16 && V::FAST_SELECT);
        // Several vectors of a state of over four words fit only where there are 32 registers. Those
        // instruction sets are the ones with a fast select.
        let fits = H::STATE_WORDS <= 4 || V::REGISTERS == 1 || V::FAST_SELECT;
        H::HAS_SCHEDULE && is_current && fits
    };
    const PIECES: usize = H::BLOCK_LEN / size_of::<Piece>();

    /// Sets the words of the first `count` pieces of `w` from `piece(lane, index)`.
    #[inline(always)]
    fn read_pieces<'a>(
        isa: I,
        w: &mut [V; 16],
        count: usize,
        piece: impl Fn(usize, usize) -> &'a Piece + Copy,
    ) {
        let piece_words = size_of::<Piece>() / H::Word::LEN;
        unroll!(PIECE in 0..4 {
            if const { PIECE < Self::PIECES } && PIECE < count {
                let piece = inlined!(|lane| piece(lane, PIECE));
                let words = scope!(isa, V::read_words(isa.narrow(), piece));
                unroll!(I in 0..8 {
                    if I < piece_words {
                        w[PIECE * piece_words + I] = words[I].in_order(H::ORDER);
                    }
                });
            }
        });
    }

    /// [`read_pieces`](Self::read_pieces) from `bytes`, which has a block for each lane, or only the
    /// first half of one, back to back.
    ///
    /// `IS_HALF` is a constant so that each case has a scope of its own. The optimiser would leave
    /// a shared one as a call.
    #[inline(always)]
    fn read_packed<const IS_HALF: bool>(isa: I, w: &mut [V; 16], bytes: &[u8]) {
        let count = if IS_HALF { Self::PIECES / 2 } else { Self::PIECES };
        let pieces = &bytes.as_chunks().0[..V::LANES * count];
        Self::read_pieces(isa, w, count, inlined!(|lane: usize, i| &pieces[lane * count + i]));
    }
}

impl<H: WordHash, V: Vector<Word = H::Word>, I: Includes<V::Isa>> Short for Lanes<H, V, I> {
    const STATE_LEN: usize = H::STATE_WORDS * H::Word::LEN;
    const ORDER: ByteOrder = H::ORDER;
    const PADS_SLOWLY: bool = V::REGISTERS == 3;

    #[inline(always)]
    fn compress_own(isa: I, states: &mut [V; 8], blocks: OwnBlocks<'_>, beside: impl FnMut(usize)) {
        let mut w = Self::blank_block(isa);
        match blocks {
            OwnBlocks::Packed(bytes) => Self::read_packed::<false>(isa, &mut w, bytes),
            OwnBlocks::Scattered(rows) => {
                let rows = Rows::new(&rows[..V::LANES], H::BLOCK_LEN);
                let piece = inlined!(|lane, i: usize| {
                    &rows.get(lane, 0, H::BLOCK_LEN).as_chunks().0[i]
                });
                Self::read_pieces(isa, &mut w, Self::PIECES, piece);
            }
            OwnBlocks::Halves { firsts, shared } => {
                Self::read_packed::<true>(isa, &mut w, firsts);
                let mut words = [H::Word::truncate(0); 8];
                decode::<H>(&shared.bytes[H::BLOCK_LEN / 2..], &mut words);
                unroll!(I in 0..8 { w[8 + I] = V::splat(isa.narrow(), words[I]) });
            }
        }
        H::compress_only(isa.narrow(), states, &mut w, beside);
    }

    #[inline(always)]
    fn compress_shared(isa: I, states: &mut [V; 8], block: &SharedBlock) {
        let schedule = block.schedule.as_ref().expect("only hashes with a schedule have the entry");
        Self::compress_expanded(isa, states, schedule);
    }

    #[inline(always)]
    fn write(_: I, states: &[V; 8], digests: &mut [u8]) {
        let chunk_words = 16 / H::Word::LEN;
        let digests = &mut digests[..V::LANES * Self::STATE_LEN];
        unroll!(CHUNK in 0..4 {
            if const { 16 * CHUNK < Self::STATE_LEN } {
                // SHA-1's five words are written as two chunks that overlap.
                let first = (CHUNK * chunk_words).min(H::STATE_WORDS - chunk_words);
                let word = inlined!(|i: usize| states[first + i % chunk_words].in_order(H::ORDER));
                let put = inlined!(|lane: usize, chunk: [u8; 16]| {
                    let at = lane * Self::STATE_LEN + first * H::Word::LEN;
                    digests[at..at + 16].copy_from_slice(&chunk);
                });
                let (a, b) = (word(0), word(1));
                V::write_words(if H::Word::WIDE { [a, b, a, b] } else { [a, b, word(2), word(3)] }, put);
            }
        });
    }
}
