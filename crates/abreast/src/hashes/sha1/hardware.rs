//! SHA-1 on the SHA instructions.

use core::marker::PhantomData;

use abreast_lanes::{Sha1Instructions, inlined};

use crate::kernel::Line;
use crate::kernel::hardware::Hardware;

pub struct Sha1On<S>(PhantomData<S>);

impl<S: Sha1Instructions> Hardware for Sha1On<S> {
    type Hash = super::Sha1;
    type Isa = S;
    type Quad = S::Quad;
    const QUADS: usize = 20;

    #[inline(always)]
    fn load_words(isa: S, bytes: [u8; 16]) -> S::Quad {
        isa.load(bytes)
    }

    #[inline(always)]
    fn load_state(isa: S, state: &Line) -> [S::Quad; 2] {
        let mut e = [0; 16];
        e[..4].copy_from_slice(&state[16..20]);
        [isa.load(state.as_chunks().0[0]), isa.load(e)]
    }

    #[inline(always)]
    fn store_state(isa: S, [abcd, e]: [S::Quad; 2]) -> [[u8; 16]; 2] {
        [isa.store(abcd), isa.store(e)]
    }

    #[inline(always)]
    fn state_words(_: S, state: [S::Quad; 2]) -> [S::Quad; 2] {
        state
    }

    #[inline(always)]
    fn four_rounds(isa: S, state: [S::Quad; 2], w: S::Quad, quad: usize) -> [S::Quad; 2] {
        isa.four_rounds(state, w, quad)
    }

    #[inline(always)]
    fn next_words(isa: S, w: [S::Quad; 4]) -> S::Quad {
        isa.next_words(w)
    }

    #[inline(always)]
    fn feed_forward(isa: S, before: [S::Quad; 2], after: [S::Quad; 2]) -> [S::Quad; 2] {
        isa.feed_forward(before, after)
    }

    #[inline(always)]
    fn compress_beside<V: abreast_lanes::Vector<Word = u32>>(
        isa: V::Isa,
        state: &mut [V; 8],
        w: &mut [V; 16],
        beside: impl FnMut(usize),
    ) {
        super::compress_beside(isa, state, w, inlined!(|_| {}), beside);
    }
}
