//! One message, with the schedule computed four words at a time ahead of the scalar rounds
//! (Gaudet).
//!
//! Each 16-byte chunk of a register holds four words of one block. So a wider register computes the
//! schedules of a group of two or four blocks at once. While the rounds work through one group, the
//! vector units compute the schedules of the next.

use core::marker::PhantomData;
use core::num::Wrapping;

use abreast_lanes::{ByteOrder, Includes, Portable, Register, Rows, Simd, Vector, inlined, unroll};

use super::{K, Sha1, round};
use crate::kernel::{Core, Lanes, Line, Run, feed_forward};

pub struct Ahead<R>(PhantomData<R>);

type ScalarCore<R> = Lanes<Sha1, Wrapping<u32>, <R as Register>::Isa>;
/// A schedule, four words of each block to a register.
type Quads<R> = [Simd<R, u32>; 20];

/// Computes quad `q`, which is words `4 * q` to `4 * q + 3`, for the group of blocks from `first`
/// on. The words go to `w`, and their sums with the constant to `wk`. The message's last block
/// stands in for any past its end.
#[inline(always)]
fn extend_schedule<R: Register>(
    isa: R::Isa,
    blocks: &[[u8; 64]],
    first: usize,
    q: usize,
    w: &mut Quads<R>,
    wk: &mut Quads<R>,
) {
    let slide =
        inlined!(|a: Simd<R, u32>, b: Simd<R, u32>, count| Simd::new(a.0.slide(b.0, count)));
    w[q] = match q {
        0..4 => {
            let chunk =
                inlined!(|i: usize| blocks[(first + i).min(blocks.len() - 1)].as_chunks().0[q]);
            Simd::new(R::from_chunks(isa, chunk)).in_order(ByteOrder::Big)
        }
        // Word `t` needs word `t - 3`, so the quad's fourth word needs its first. That term is left
        // out of the sum, and XORed in afterwards.
        4..8 => {
            let zero = Simd::splat(isa, 0);
            let sum =
                w[q - 4].xor3(slide(w[q - 4], w[q - 3], 2), w[q - 2]) ^ slide(w[q - 1], zero, 1);
            sum.rotl(1) ^ slide(zero, sum, 1).rotl(2)
        }
        // From word 32 on, the recurrence can be applied to its own terms. That gives `W[t] =
        // ROTL2(W[t-6] ^ W[t-16] ^ W[t-28] ^ W[t-32])`, which needs no word of the same quad.
        _ => (w[q - 8].xor3(w[q - 7], w[q - 4]) ^ slide(w[q - 2], w[q - 1], 2)).rotl(2),
    };
    wk[q] = w[q] + Simd::splat(isa, K[q / 5]);
}

impl<R: Register<Isa: Includes<Portable>>> Core for Ahead<R> {
    type Isa = R::Isa;
    type States = [Wrapping<u32>; 8];
    const LANES: usize = 1;
    const BLOCK_LEN: usize = 64;

    #[inline(always)]
    fn load(isa: R::Isa, states: &[Line]) -> Self::States {
        ScalarCore::<R>::load(isa, states)
    }

    #[inline(always)]
    fn store(isa: R::Isa, from: &Self::States, states: &mut [Line]) {
        ScalarCore::<R>::store(isa, from, states);
    }

    #[inline(always)]
    fn compress(isa: R::Isa, state: &mut Self::States, Run { rows, .. }: Run<'_>, _: Rows<'_>) {
        let (blocks, _) = rows.get(0, 0, rows.len()).as_chunks::<64>();
        if blocks.is_empty() {
            return;
        }
        let zeros = [Simd::splat(isa, 0); 20];
        let (mut w, mut even, mut odd) = (zeros, zeros, zeros);
        let (mut current, mut next) = (&mut even, &mut odd);
        unroll!(Q in 0..20 { extend_schedule::<R>(isa, blocks, 0, Q, &mut w, current) });

        for block in 0..blocks.len() {
            let lane = block % R::CHUNKS;
            let wk = &Simd::words(current)[4 * lane..];
            let mut v = [state[0], state[1], state[2], state[3], state[4]];
            unroll!(QUARTER in 0..4 {
                // The twenty quads of the next group are spread evenly over the quarters of this
                // group's blocks.
                unroll!(Q in 0..20 {
                    if const { Q * R::CHUNKS / 5 % 4 == QUARTER } && Q * R::CHUNKS / 20 == lane {
                        extend_schedule::<R>(isa, blocks, block - lane + R::CHUNKS, Q, &mut w, next);
                    }
                });
                unroll!(I in 0..20 {
                    const T: usize = 20 * QUARTER + I;
                    v = round::<_, QUARTER>(v, Wrapping(wk[T / 4 * 4 * R::CHUNKS + T % 4]));
                });
            });
            feed_forward(state, &v);
            if lane + 1 == R::CHUNKS {
                (current, next) = (next, current);
            }
        }
    }
}
