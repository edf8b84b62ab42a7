//! Byte shuffles and AES on Arm.

use core::arch::aarch64::*;

use super::{Aes, Neon, Q};
use crate::{AesInstructions, Includes, Register, Shuffles};

macro_rules! shuffles {
    ($($token:ident)+) => {$(
        impl Shuffles for $token {
            type Reg = Q;

            #[inline(always)]
            fn base(self) -> Neon {
                self.narrow()
            }

            #[inline(always)]
            fn shuffle(self, table: Q, indices: Q) -> Q {
                Q::new(proven!(vqtbl1q_u8(table.view(), indices.view())))
            }

            #[inline(always)]
            fn zip_bytes(self, a: Q, b: Q) -> [Q; 2] {
                [Q::new(proven!(vzip1q_u8(a.view(), b.view()))), Q::new(proven!(vzip2q_u8(a.view(), b.view())))]
            }
        }
    )+};
}
shuffles!(Neon Aes);

impl AesInstructions for Aes {
    #[inline(always)]
    fn begin(self, block: Q, _: Q) -> Q {
        block
    }

    #[inline(always)]
    fn round<const DECRYPT: bool>(self, state: Q, [key, _]: [Q; 2]) -> Q {
        let (state, key) = (state.view(), key.view());
        Q::new(proven!(if DECRYPT {
            vaesimcq_u8(vaesdq_u8(state, key))
        } else {
            vaesmcq_u8(vaeseq_u8(state, key))
        }))
    }

    #[inline(always)]
    fn last_round<const DECRYPT: bool>(self, state: Q, [before, after]: [Q; 2]) -> Q {
        let (state, key) = (state.view(), before.view());
        Q::new(proven!(if DECRYPT { vaesdq_u8(state, key) } else { vaeseq_u8(state, key) }))
            .xor(after)
    }
}
