//! Kernels on the SHA-1 and SHA-256 instructions.
//!
//! A round instruction takes several cycles to finish, but the CPU can start another every cycle or
//! two. One message cannot use that, as each round needs the one before. So the kernels here work
//! on other messages in between: on the same instructions, or in a vector of lanes.

use core::marker::PhantomData;

use abreast_lanes::{
    ByteOrder, Includes, Isa, Register, Rows, StagingBuffer, StagingRoom, Vector, inlined, scope,
    unroll,
};

use super::{
    Core, DigestFrame, Iterate, IterateFn, Lanes, Line, OwnBlocks, Run, Schedule, SharedBlock,
    Short, ShortEntry, WordHash, iterate, state_of,
};

/// The SHA instructions of x86 reach sixteen registers, and those of Arm thirty-two.
const HAS_FEW_REGISTERS: bool = cfg!(x86);

/// A hash on the SHA instructions, for one message.
///
/// The instructions work on *quads*, which are four 32-bit words in a 128-bit register. Each quad
/// of the message schedule serves four rounds.
pub(crate) trait Hardware: 'static {
    type Hash: WordHash<Word = u32>;
    type Isa: Isa;
    type Quad: Register;
    /// The quads in the schedule: a quarter of the number of rounds.
    const QUADS: usize;
    const TAKES_SCHEDULE: bool = false;

    fn load_words(isa: Self::Isa, bytes: [u8; 16]) -> Self::Quad;
    fn load_state(isa: Self::Isa, state: &Line) -> [Self::Quad; 2];
    fn store_state(isa: Self::Isa, registers: [Self::Quad; 2]) -> [[u8; 16]; 2];
    /// A state as the first words of a message.
    fn state_words(isa: Self::Isa, state: [Self::Quad; 2]) -> [Self::Quad; 2];
    fn four_rounds(
        isa: Self::Isa,
        state: [Self::Quad; 2],
        w: Self::Quad,
        quad: usize,
    ) -> [Self::Quad; 2];
    fn next_words(isa: Self::Isa, w: [Self::Quad; 4]) -> Self::Quad;
    fn feed_forward(
        isa: Self::Isa,
        before: [Self::Quad; 2],
        after: [Self::Quad; 2],
    ) -> [Self::Quad; 2];

    /// As [`Core::compress_expanded`].
    #[inline(always)]
    fn compress_expanded<const N: usize>(_: Self::Isa, _: &mut [[Self::Quad; 2]; N], _: &Schedule) {
    }

    /// [`WordHash::compress`] on vectors, which calls `beside(quad)` after every four rounds.
    fn compress_beside<V: Vector<Word = u32>>(
        isa: V::Isa,
        state: &mut [V; 8],
        w: &mut [V; 16],
        beside: impl FnMut(usize),
    );
}

/// One block of `N` messages, part of the way through its rounds.
pub(crate) struct InFlight<H: Hardware, const N: usize> {
    isa: H::Isa,
    states: [[H::Quad; 2]; N],
    /// The next sixteen schedule words.
    words: [[H::Quad; 4]; N],
}

impl<H: Hardware, const N: usize> InFlight<H, N> {
    /// `words(lane, i)` is quad `i` of a lane's block.
    #[inline(always)]
    fn new(
        isa: H::Isa,
        states: &[[H::Quad; 2]; N],
        words: impl Fn(usize, usize) -> H::Quad,
    ) -> Self {
        let mut flight = Self { isa, states: *states, words: [[states[0][0]; 4]; N] };
        unroll!(LANE in 0..4 {
            if let Some(w) = flight.words.get_mut(LANE) {
                unroll!(I in 0..4 { w[I] = words(LANE, I) });
            }
        });
        flight
    }

    #[inline(always)]
    pub fn read(
        isa: H::Isa,
        states: &[[H::Quad; 2]; N],
        rows: Rows<'_>,
        first_lane: usize,
        offset: usize,
    ) -> Self {
        let words = inlined!(|lane: usize, i: usize| H::load_words(
            isa,
            rows.get(first_lane + lane, offset, 64).as_chunks().0[i]
        ));
        Self::new(isa, states, words)
    }

    #[inline(always)]
    pub fn four_rounds(&mut self, quad: usize) {
        unroll!(LANE in 0..4 {
            if let (Some(state), Some(w)) = (self.states.get_mut(LANE), self.words.get_mut(LANE)) {
                *state = H::four_rounds(self.isa, *state, w[0], quad);
                // The last four quads that this computes lie past the end of the schedule. The
                // optimiser sees that they are not used, and drops them.
                *w = [w[1], w[2], w[3], H::next_words(self.isa, *w)];
            }
        });
    }

    #[inline(always)]
    pub fn add_to(self, states: &mut [[H::Quad; 2]; N]) {
        for (before, after) in states.iter_mut().zip(&self.states) {
            *before = H::feed_forward(self.isa, *before, *after);
        }
    }

    /// Does all the rounds, and adds the result to `states`.
    #[inline(always)]
    fn complete(mut self, states: &mut [[H::Quad; 2]; N]) {
        // Several messages need more registers than there are. `black_box` makes the optimiser keep
        // the saved states in memory, as they are not needed until the end. Left to choose, it
        // would put the working states there, and the first round would wait for them.
        let mut saved = *states;
        if const { N > 1 } {
            core::hint::black_box(&mut saved);
        }
        unroll!(QUAD in 0..20 {
            if const { QUAD < H::QUADS } {
                self.four_rounds(QUAD);
            }
        });
        self.add_to(&mut saved);
        *states = saved;
    }

    /// [`complete`](Self::complete) with all but each message's newest words held in memory.
    ///
    /// Three messages need twenty registers, and x86 has sixteen. In the short entry point, the
    /// optimiser would make room by moving states to memory, which holds up every round. On Zen 3 a
    /// block then takes 24 ns instead of 19.
    #[inline(always)]
    fn complete_with_words_in_memory(mut self, states: &mut [[H::Quad; 2]; N]) {
        let mut rings = self.words;
        unroll!(QUAD in 0..20 {
            if const { QUAD < H::QUADS } {
                core::hint::black_box(&mut rings);
                unroll!(LANE in 0..4 {
                    if let Some(ring) = rings.get_mut(LANE) {
                        let (state, newest) = (&mut self.states[LANE], &mut self.words[LANE][3]);
                        let (w0, w1, w2) = (ring[QUAD % 4], ring[(QUAD + 1) % 4], ring[(QUAD + 2) % 4]);
                        *state = H::four_rounds(self.isa, *state, w0, QUAD);
                        if const { QUAD + 4 < H::QUADS } {
                            *newest = H::next_words(self.isa, [w0, w1, w2, *newest]);
                            ring[QUAD % 4] = *newest;
                        }
                    }
                });
            }
        });
        self.add_to(states);
    }
}

/// `N` messages, at most four, with their instructions interleaved.
pub(crate) struct Interleaved<H, const N: usize>(PhantomData<H>);

impl<H: Hardware, const N: usize> Core for Interleaved<H, N> {
    type Isa = H::Isa;
    type States = [[H::Quad; 2]; N];
    const LANES: usize = N;
    const BLOCK_LEN: usize = 64;
    const USES_SHA_INSTRUCTIONS: bool = true;
    const ITERATE: Option<IterateFn> = Some(iterate::<Self>);
    // A block whose schedule is already known needs few registers. So on x86 the short entry point
    // of the three-message kernel takes a fourth message, which keeps the SHA unit busier. On Zen 3
    // that makes SHA-256 of 64 bytes at least 6% faster.
    const SHORT: Option<ShortEntry> = Some(if N == 3 && HAS_FEW_REGISTERS && H::TAKES_SCHEDULE {
        ShortEntry::of::<Interleaved<H, 4>>()
    } else {
        ShortEntry::of::<Self>()
    });
    const TAKES_SCHEDULE: bool = H::TAKES_SCHEDULE;

    #[inline(always)]
    fn load(isa: H::Isa, from: &[Line]) -> Self::States {
        let mut states = [H::load_state(isa, &from[0]); N];
        for (lane, registers) in states.iter_mut().enumerate() {
            *registers = H::load_state(isa, state_of(from, lane));
        }
        states
    }

    #[inline(always)]
    fn store(isa: H::Isa, from: &Self::States, states: &mut [Line]) {
        for (registers, state) in from.iter().zip(&mut states[..N]) {
            state[..32].copy_from_slice(H::store_state(isa, *registers).as_flattened());
        }
    }

    #[inline(always)]
    fn compress(isa: H::Isa, states: &mut Self::States, Run { rows, .. }: Run<'_>, _: Rows<'_>) {
        for block in 0..rows.len() / 64 {
            InFlight::<H, N>::read(isa, states, rows, 0, 64 * block).complete(states);
        }
    }

    #[inline(always)]
    fn compress_expanded(isa: H::Isa, states: &mut Self::States, schedule: &Schedule) {
        H::compress_expanded(isa, states, schedule);
    }
}

impl<H: Hardware, const N: usize> Iterate for Interleaved<H, N> {
    /// The mask and the padding.
    type Frame = [[H::Quad; 4]; 2];

    #[inline(always)]
    fn frame(isa: H::Isa, frame: &DigestFrame) -> Self::Frame {
        let words = inlined!(|bytes: &[u8]| {
            let word = inlined!(|i: usize| H::load_words(isa, bytes.as_chunks().0[i]));
            [word(0), word(1), word(2), word(3)]
        });
        [words(&frame.mask), words(&frame.padding)]
    }

    #[inline(always)]
    fn absorb(
        isa: H::Isa,
        states: &mut Self::States,
        digests: &Self::States,
        [mask, padding]: &Self::Frame,
    ) {
        let words = inlined!(|lane: usize, i: usize| match i {
            0 | 1 => H::state_words(isa, digests[lane])[i].and(mask[i]).or(padding[i]),
            _ => padding[i],
        });
        InFlight::<H, N>::new(isa, states, words).complete(states);
    }

    #[inline(always)]
    fn xor(sums: &mut Self::States, terms: &Self::States) {
        for (sum, term) in sums.as_flattened_mut().iter_mut().zip(terms.as_flattened()) {
            *sum = sum.xor(*term);
        }
    }
}

impl<H: Hardware, const N: usize> Short for Interleaved<H, N> {
    const STATE_LEN: usize = 4 * H::Hash::STATE_WORDS;
    const ORDER: ByteOrder = H::Hash::ORDER;

    #[inline(always)]
    fn compress_own(
        isa: H::Isa,
        states: &mut Self::States,
        blocks: OwnBlocks<'_>,
        mut beside: impl FnMut(usize),
    ) {
        // There is no need to spread this work between the rounds. They are so few instructions
        // that the CPU overlaps the two by itself.
        unroll!(PART in 0..16 { beside(PART) });
        // Find each block's address now, but load its words later. If they were loaded inside this
        // `match`, there would be too few registers to hold them.
        let mut halves = [[&[0; 32]; 2]; N];
        for (lane, halves) in halves.iter_mut().enumerate() {
            let (first, second) = match blocks {
                OwnBlocks::Packed(bytes) => bytes[..64 * N][64 * lane..].split_at(32),
                OwnBlocks::Scattered(rows) => rows[..N][lane][..64].split_at(32),
                OwnBlocks::Halves { firsts, shared } => {
                    (&firsts[..32 * N][32 * lane..], &shared.bytes[32..])
                }
            };
            *halves = [&first.as_chunks().0[0], &second.as_chunks().0[0]];
        }
        let words = inlined!(|lane: usize, i: usize| {
            H::load_words(isa, halves[lane][i / 2].as_chunks().0[i % 2])
        });
        let flight = InFlight::<H, N>::new(isa, states, words);
        if const { HAS_FEW_REGISTERS && N > 2 } {
            flight.complete_with_words_in_memory(states);
        } else {
            flight.complete(states);
        }
    }

    #[inline(always)]
    fn compress_shared(isa: H::Isa, states: &mut Self::States, block: &SharedBlock) {
        if const { H::TAKES_SCHEDULE } {
            let schedule = block.schedule.as_ref().expect("the hash expands its shared blocks");
            H::compress_expanded(isa, states, schedule);
        } else {
            let words = inlined!(|_, i: usize| H::load_words(isa, block.bytes.as_chunks().0[i]));
            InFlight::<H, N>::new(isa, states, words).complete(states);
        }
    }

    #[inline(always)]
    fn write(isa: H::Isa, states: &Self::States, digests: &mut [u8]) {
        let digests = &mut digests[..N * Self::STATE_LEN];
        for (digest, registers) in digests.chunks_exact_mut(Self::STATE_LEN).zip(states) {
            let state = H::store_state(isa, *registers);
            digest.copy_from_slice(&state.as_flattened()[..Self::STATE_LEN]);
        }
    }
}

/// A message in each lane of `V`, and two more on the SHA instructions. This is Nakajima and
/// Matsui's three-block method, with the SHA unit in the place of their scalar registers.
///
/// `V` must be 128 bits wide. The x86 SHA instructions have no VEX form, and beside 256-bit
/// registers this kernel ran thirty times slower than its parts (Zen 3).
pub(crate) struct VectorAndSha<V, H>(PhantomData<(V, H)>);

impl<V, H> Core for VectorAndSha<V, H>
where
    V: Vector<Word = u32>,
    H: Hardware<Isa: Includes<V::Isa>>,
{
    type Isa = H::Isa;
    type States = ([V; 8], [[H::Quad; 2]; 2]);
    const LANES: usize = V::LANES + 2;
    const BLOCK_LEN: usize = 64;
    const USES_SHA_INSTRUCTIONS: bool = true;

    #[inline(always)]
    fn load(isa: H::Isa, states: &[Line]) -> Self::States {
        let sha = Interleaved::<H, 2>::load(isa, &states[V::LANES.min(states.len() - 1)..]);
        (Lanes::<H::Hash, V, H::Isa>::load(isa, states), sha)
    }

    #[inline(always)]
    fn store(isa: H::Isa, (vector, sha): &Self::States, states: &mut [Line]) {
        Lanes::<H::Hash, V, H::Isa>::store(isa, vector, states);
        Interleaved::<H, 2>::store(isa, sha, &mut states[V::LANES..]);
    }

    #[inline(always)]
    fn compress(
        isa: H::Isa,
        (vector, sha): &mut Self::States,
        Run { rows, .. }: Run<'_>,
        _: Rows<'_>,
    ) {
        scope!(isa, {
            let mut room = StagingRoom::default();
            for block in 0..rows.len() / 64 {
                let staging = StagingBuffer::new(&mut room, V::LANES, 64, rows, 64 * block);
                let mut w = Lanes::<H::Hash, V, H::Isa>::read_block(isa, staging.lines());
                let mut flight = InFlight::<H, 2>::read(isa, sha, rows, V::LANES, 64 * block);
                H::compress_beside(
                    Includes::<V::Isa>::narrow(isa),
                    vector,
                    &mut w,
                    inlined!(|quad| flight.four_rounds(quad)),
                );
                flight.add_to(sha);
            }
        });
    }
}
