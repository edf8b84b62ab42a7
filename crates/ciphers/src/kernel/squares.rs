//! CBC encryption of many messages for 512-bit AES, where moving the blocks is most of the work.
//!
//! With four blocks to a register, one cache line from each of four messages makes a *square* of 4
//! by 4 blocks. It is loaded, transposed, encrypted a column at a time and stored, without leaving
//! the registers in between. Four squares are under way at once, each one column behind the one
//! before, so that one's shuffles overlap the others' rounds.

use std::cell::Cell;
use std::hint::black_box;

use abreast_lanes::x86::Zmm;
use abreast_lanes::{Line, inlined, scope, unroll};

use super::chained::{chained, lane_keys, wipe_keys};
use super::modes::{Chain, Functions, each, entry, registers, transform};
use super::{Blocks, Core, Entry, PerLane, token};
use crate::Backend;

const SIDE: usize = 4;
const LANES: usize = SIDE * SIDE;
/// Because the squares start one after another, each lane encrypts four blocks for nothing.
/// Messages of fewer blocks than this would not repay that.
const MIN_BLOCKS: usize = 16;

/// [`entry`], with CBC encryption by squares.
pub const fn entry_by_squares<C: Core<SIDE, Reg = Zmm> + Core<N>, const N: usize>(
    name: &'static str,
    backend: Backend,
) -> Entry<Functions> {
    let mut entry = entry::<C, N>(name, backend);
    entry.functions.chained = chained_by_squares::<C, N>;
    entry
}

/// Does the work of [`chained`]. Short chains, and the blocks after the last whole square, are
/// passed on to that function.
fn chained_by_squares<C: Core<SIDE, Reg = Zmm> + Core<N>, const N: usize>(
    chains: &mut [Chain<'_>],
    count: usize,
) {
    if count < MIN_BLOCKS {
        return chained::<C, N>(chains, count);
    }
    let whole = count - count % SIDE;
    let encrypt = match chains[0].keys.len() {
        11 => encrypt::<C, 11>,
        13 => encrypt::<C, 13>,
        _ => encrypt::<C, 15>,
    };
    for chains in chains.chunks_mut(LANES) {
        encrypt(chains, whole / SIDE);
    }
    if whole < count {
        let rests = chains.iter_mut().map(|Chain { keys, blocks, .. }| Chain {
            keys,
            last: blocks[whole - 1],
            blocks: &mut blocks[whole..],
        });
        chained::<C, N>(&mut rests.collect::<Vec<_>>(), count - whole);
    }
}

/// Encrypts `count` cache lines of each chain.
///
/// Idle lanes repeat the last chain, and write the same ciphertext over it again. That is harmless
/// because every square has loaded a line before any square stores it.
fn encrypt<C: Core<SIDE, Reg = Zmm>, const KEYS: usize>(chains: &mut [Chain<'_>], count: usize) {
    let isa = token::<C::Isa>();
    scope!(isa, {
        let (base, last) = (C::base(isa), chains.len() - 1);
        let mut keys = lane_keys::<C, SIDE>(isa, chains);
        let round_keys = &keys.as_chunks::<KEYS>().0[0];
        let iv = inlined!(|i: usize| Zmm::gather(
            base,
            inlined!(|at: usize| chains[(SIDE * i + at).min(last)].last)
        ));
        let ivs: [_; SIDE] = registers(iv);
        let mut lines: [&[Cell<Line>]; LANES] = [&[]; LANES];
        for (lane, chain) in chains.iter_mut().enumerate() {
            lines[lane..].fill(
                Cell::from_mut(chain.blocks.as_flattened_mut().as_chunks_mut().0)
                    .as_slice_of_cells(),
            );
        }
        let lines: [_; LANES] = registers(inlined!(|lane: usize| &lines[lane][..count]));
        let (mut state, mut squares) = (ivs, [ivs; SIDE]);
        // Before its first line and after its last, a square is encrypted for nothing.
        for index in 0..count + 1 {
            unroll!(STEP in 0..4 {
                let own = &lines[SIDE * STEP..];
                // Loads go first. On Intel's cores, one would wait for an earlier store to the same
                // place in another page.
                let rows = Zmm::transpose_chunks(squares[STEP]);
                if index < count {
                    let row = inlined!(|at: usize| Zmm::from_bytes(base, own[at][index].get()));
                    squares[STEP] = Zmm::transpose_chunks(registers(row));
                }
                if let Some(done) = index.checked_sub(1) {
                    each::<SIDE>(inlined!(|at: usize| own[at][done].set(rows[at].to_bytes())));
                } else {
                    state[STEP] = ivs[STEP];
                }
                let column = inlined!(|i: usize| (STEP + SIDE - i) % SIDE);
                let inputs = registers(inlined!(|i: usize| squares[i][column(i)].xor(state[i])));
                // `black_box` keeps the optimiser from making a needless copy of the keys on the stack.
                state = transform::<C, SIDE, false>(isa, inputs, PerLane(black_box(round_keys).as_slice()));
                each::<SIDE>(inlined!(|i: usize| squares[i][column(i)] = state[i]));
            });
        }
        wipe_keys(&mut keys, state[0].xor(state[0]));
    });
}
