//! SHA-256 on the SHA instructions.

use core::marker::PhantomData;

use abreast_lanes::{Register, Sha256Instructions, inlined};

use super::{K256, Sha256};
use crate::kernel::hardware::Hardware;
use crate::kernel::{Line, Schedule};

pub struct Sha256On<S>(PhantomData<S>);

impl<S: Sha256Instructions> Hardware for Sha256On<S> {
    type Hash = Sha256;
    type Isa = S;
    type Quad = S::Quad;
    const QUADS: usize = 16;
    const TAKES_SCHEDULE: bool = true;

    #[inline(always)]
    fn load_words(isa: S, bytes: [u8; 16]) -> S::Quad {
        isa.quad(bytes).swap_bytes::<u32>()
    }

    #[inline(always)]
    fn load_state(isa: S, state: &Line) -> [S::Quad; 2] {
        let (quads, _) = state.as_chunks();
        isa.pack([Self::load_words(isa, quads[0]), Self::load_words(isa, quads[1])])
    }

    #[inline(always)]
    fn store_state(isa: S, registers: [S::Quad; 2]) -> [[u8; 16]; 2] {
        let [abcd, efgh] = isa.unpack(registers);
        [abcd.swap_bytes::<u32>().chunk(0), efgh.swap_bytes::<u32>().chunk(0)]
    }

    #[inline(always)]
    fn state_words(isa: S, state: [S::Quad; 2]) -> [S::Quad; 2] {
        isa.unpack(state)
    }

    #[inline(always)]
    fn four_rounds(isa: S, state: [S::Quad; 2], w: S::Quad, quad: usize) -> [S::Quad; 2] {
        let k = isa.quad(bytemuck::cast(K256.as_chunks::<4>().0[quad]));
        isa.four_rounds(state, w.add::<u32>(k))
    }

    #[inline(always)]
    fn next_words(isa: S, w: [S::Quad; 4]) -> S::Quad {
        isa.next_words(w)
    }

    #[inline(always)]
    fn feed_forward(_: S, before: [S::Quad; 2], after: [S::Quad; 2]) -> [S::Quad; 2] {
        [before[0].add::<u32>(after[0]), before[1].add::<u32>(after[1])]
    }

    #[inline(always)]
    fn compress_expanded<const N: usize>(
        isa: S,
        states: &mut [[S::Quad; 2]; N],
        schedule: &Schedule,
    ) {
        let mut after = *states;
        for &wk in &bytemuck::bytes_of(schedule).as_chunks().0[..Self::QUADS] {
            isa.four_rounds_in_each(&mut after, isa.quad(wk));
        }
        for (before, after) in states.iter_mut().zip(&after) {
            *before = Self::feed_forward(isa, *before, *after);
        }
    }

    #[inline(always)]
    fn compress_beside<V: abreast_lanes::Vector<Word = u32>>(
        isa: V::Isa,
        state: &mut [V; 8],
        w: &mut [V; 16],
        beside: impl FnMut(usize),
    ) {
        super::compress_beside::<Sha256, V, false>(isa, state, w, inlined!(|_| {}), beside);
    }
}
