//! MD5 and SHA-1 or SHA-256 of one message, in about the time of MD5 alone.
//!
//! MD5 is one chain, and the SHA instructions are a chain on other units. Interleaved, each runs while
//! the other waits. This is Nakajima and Matsui's three-block method for one message.

use core::num::Wrapping;
use core::slice;

#[cfg(arm)]
use abreast_lanes::arm::Sha;
#[cfg(x86)]
use abreast_lanes::x86::Sha;
use abreast_lanes::{Includes, Isa, Line, Portable, Rows, inlined, scope};

use super::Md5;
use crate::kernel::hardware::{Hardware, InFlight};
use crate::kernel::{Core, Kernel, Lanes, WordHash};

/// A kernel for one MD5 message, which lets other work run between its steps.
pub(super) trait OneBlock: Core {
    /// Calls `beside` once with each of 0 to 15, as [`WordHash::compress`] does.
    fn compress_block(
        isa: Self::Isa,
        state: &mut Self::States,
        block: &Line,
        beside: impl FnMut(usize),
    );
}

type Scalar = Lanes<Md5, Wrapping<u32>, Portable>;

impl OneBlock for Scalar {
    #[inline(always)]
    fn compress_block(
        isa: Portable,
        state: &mut Self::States,
        block: &Line,
        beside: impl FnMut(usize),
    ) {
        Md5::compress(isa, state, &mut Self::read_block(isa, slice::from_ref(block)), beside);
    }
}

/// Compresses `blocks` into the states of MD5 and of `H`. The CPU must have the SHA instructions.
/// `alone` is the kernel that MD5 would use by itself, which tells in which registers it runs best.
#[cfg_attr(arm, allow(unused_variables))]
pub(crate) fn compress<H: Hardware<Isa = Sha>>(
    alone: &Kernel,
    states: [&mut Line; 2],
    blocks: &[u8],
) {
    #[cfg(x86)]
    if alone.backend() == crate::Backend::Avx512
        && let Some(isa) = abreast_lanes::x86::Avx512Sha::detect()
    {
        return interleave::<super::solo::Solo, H, _>(isa, states, blocks);
    }
    let isa = Sha::detect().expect("the hash's own kernel uses the SHA instructions");
    interleave::<Scalar, H, _>(isa, states, blocks);
}

#[inline(always)]
fn interleave<M: OneBlock, H: Hardware, I: Includes<M::Isa> + Includes<H::Isa>>(
    isa: I,
    [md5, sha]: [&mut Line; 2],
    blocks: &[u8],
) {
    let (md5_isa, sha_isa): (M::Isa, H::Isa) = (isa.narrow(), isa.narrow());
    scope!(isa, {
        let mut words = M::load(md5_isa, slice::from_ref(md5));
        let mut quads = [H::load_state(sha_isa, sha)];
        // If the optimiser saw that both hashes read the same bytes, it would load them once, and
        // spend far more on moving MD5's words out of the SHA instructions' registers.
        let md5_blocks = core::hint::black_box(blocks).as_chunks().0;
        for (block, md5_block) in blocks.chunks_exact(64).zip(md5_blocks) {
            let rows = Rows::new(slice::from_ref(&block), 64);
            let mut flight = InFlight::<H, 1>::read(sha_isa, &quads, rows, 0, 0);
            let beside = inlined!(|part: usize| {
                let first = part * H::QUADS / 16;
                flight.four_rounds(first);
                if first + 1 < (part + 1) * H::QUADS / 16 {
                    flight.four_rounds(first + 1);
                }
            });
            M::compress_block(md5_isa, &mut words, md5_block, beside);
            flight.add_to(&mut quads);
        }
        M::store(md5_isa, &words, slice::from_mut(md5));
        sha[..32].copy_from_slice(H::store_state(sha_isa, quads[0]).as_flattened());
    });
}
