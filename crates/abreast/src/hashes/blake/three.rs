//! BLAKE3, in its plain and its keyed mode.
//!
//! Words 8 and 9 of a state are the index of its chunk. Word 10 has the flags of the next block, and
//! word 11 those that the last block gets as well. So chunks, parents and roots differ only in the
//! state that they start from, and can share the lanes of one kernel.

use abreast_lanes::{Line, Vector};

use super::{Blake, IV_32, blake_kernels};
use crate::framing::Framing;
use crate::hashes::Family;
use crate::kernel::Kernel;
use crate::tree::TreeRules;

pub static FAMILY: Family = {
    const KERNELS: &[Kernel] = blake_kernels! {
        Blake3, u32, portable: 0.72, sse2: 1.6, avx2: 3.5, avx512: 7.0, solo: 0.6 (IceLake 1.15), neon: 1.4
    };
    let mut family = Family::new(Framing::with_flag(64), 48, KERNELS);
    family.tree = Some(&TREE);
    family
};

static TREE: TreeRules = TreeRules {
    chunk_len: 1024,
    start_chunks,
    forget_root: |state| state[LAST_FLAGS_AT] &= !ROOT,
    parent_start: |origin, is_root| start(origin, PARENT, if is_root { ROOT } else { 0 }),
    keyed_origin: |key| origin(key, KEYED_HASH),
};

/// The start of a message that is one chunk, without a key.
pub const INITIAL: Line = origin(
    &{
        let (mut key, mut at) = ([0; 32], 0);
        while at < key.len() {
            key[at] = IV_32[at / 4].to_le_bytes()[at % 4];
            at += 1;
        }
        key
    },
    0,
);

pub(super) const CHUNK_START: u8 = 1;
pub(super) const CHUNK_END: u8 = 2;
pub(super) const PARENT: u8 = 4;
pub(super) const ROOT: u8 = 8;
/// Every block of a keyed hash has this flag.
const KEYED_HASH: u8 = 16;

/// Where words 8, 10 and 11 lie in a state.
const INDEX_AT: usize = 32;
const NEXT_FLAGS_AT: usize = 40;
const LAST_FLAGS_AT: usize = 44;

/// The start of a message that is one chunk.
const fn origin(key: &[u8; 32], mode: u8) -> Line {
    let mut state = [0; 64];
    state.split_at_mut(INDEX_AT).0.copy_from_slice(key);
    (state[NEXT_FLAGS_AT], state[LAST_FLAGS_AT]) = (CHUNK_START | mode, CHUNK_END | ROOT);
    state
}

/// The start of another node in the message that starts at `origin`, with an index of zero.
fn start(origin: &Line, first_flags: u8, last_flags: u8) -> Line {
    let mut state = *origin;
    (state[NEXT_FLAGS_AT], state[LAST_FLAGS_AT]) =
        (first_flags | origin[NEXT_FLAGS_AT] & KEYED_HASH, last_flags);
    state
}

fn start_chunks(origin: &Line, states: &mut [Line], first_index: u64) {
    let start = start(origin, CHUNK_START, CHUNK_END);
    for (state, index) in states.iter_mut().zip(first_index..) {
        *state = start;
        state[INDEX_AT..][..8].copy_from_slice(&index.to_le_bytes());
    }
}

pub(super) struct Blake3;

impl Blake for Blake3 {
    type Word = u32;
    const IV: [u32; 8] = IV_32;
    const ROTATIONS: [u32; 4] = [16, 12, 8, 7];
    const FEEDS_FORWARD: bool = false;
    /// Each of the seven rounds takes the words of the one before in this order.
    const WORD_ORDERS: &[[usize; 16]] = &{
        const PERMUTATION: [usize; 16] = [2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8];
        let (mut orders, mut at) = ([[0; 16]; 7], 0);
        while at < 7 * 16 {
            let (round, i) = (at / 16, at % 16);
            orders[round][i] = if round == 0 { i } else { orders[round - 1][PERMUTATION[i]] };
            at += 1;
        }
        orders
    };

    #[inline(always)]
    fn last_row<V: Vector<Word = u32>>(
        isa: V::Isa,
        [low, high, next_flags, last_flags]: &mut [V; 4],
        len: V,
        is_last: V,
    ) -> [V; 4] {
        let flags = *next_flags | (*last_flags & is_last);
        *next_flags = *next_flags & V::splat(isa, KEYED_HASH.into());
        [*low, *high, len, flags]
    }
}
