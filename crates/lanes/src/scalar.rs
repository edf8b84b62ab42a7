//! An integer as a vector of one lane.

use core::num::Wrapping;

use crate::{ByteOrder, Line, Portable, Vector, Word, inlined};

macro_rules! one_lane {
    ($word:ty) => {
        impl Vector for Wrapping<$word> {
            type Word = $word;
            type Isa = Portable;
            const LANES: usize = 1;
            const SCALAR: bool = true;
            const FAST_SELECT: bool = false;

            #[inline(always)]
            fn splat(_: Portable, word: $word) -> Self {
                Self(word)
            }

            #[inline(always)]
            fn from_lanes(_: Portable, word: impl Fn(usize) -> $word + Copy) -> Self {
                Self(word(0))
            }

            #[inline(always)]
            fn shl(self, bits: u32) -> Self {
                Self(self.0 << bits)
            }

            #[inline(always)]
            fn shr(self, bits: u32) -> Self {
                Self(self.0 >> bits)
            }

            #[inline(always)]
            fn rotl(self, bits: u32) -> Self {
                Self(self.0.rotate_left(bits))
            }

            #[inline(always)]
            fn select(self, ones: Self, zeros: Self) -> Self {
                ((ones ^ zeros) & self) ^ zeros
            }

            #[inline(always)]
            fn majority(self, b: Self, c: Self) -> Self {
                ((self ^ b) & (b ^ c)) ^ b
            }

            #[inline(always)]
            fn xor3(self, b: Self, c: Self) -> Self {
                self ^ b ^ c
            }

            #[inline(always)]
            #[allow(unsafe_code, asm_sub_register, unused_mut)]
            fn settled(mut self) -> Self {
                #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
                // SAFETY: the assembly is a comment and leaves its operand as it was.
                unsafe {
                    core::arch::asm!("/* {0} */", inout(reg) self.0, options(nomem, nostack, preserves_flags));
                }
                self
            }

            #[inline(always)]
            fn in_order(self, order: ByteOrder) -> Self {
                match order {
                    ByteOrder::Little => self,
                    ByteOrder::Big => Self(self.0.swap_bytes()),
                }
            }

            #[inline(always)]
            fn gather<T, const N: usize>(
                _: Portable,
                order: ByteOrder,
                lines: &[Line],
                words: &mut [T; N],
                part: impl Fn(&mut T) -> &mut Self + Copy,
            ) {
                let (bytes, _) = lines.as_flattened()[..N * <$word>::LEN].as_chunks();
                crate::unroll!(I in 0..16 {
                    if let Some(word) = words.get_mut(I) {
                        *part(word) = Self(match order {
                            ByteOrder::Little => <$word>::from_le_bytes(bytes[I]),
                            ByteOrder::Big => <$word>::from_be_bytes(bytes[I]),
                        });
                    }
                });
            }

            #[inline(always)]
            fn scatter<const N: usize>(
                order: ByteOrder,
                word: impl Fn(usize) -> Self + Copy,
                lines: &mut [Line],
            ) {
                let (bytes, _) = lines[0].as_chunks_mut();
                for (i, bytes) in bytes[..N].iter_mut().enumerate() {
                    *bytes = match order {
                        ByteOrder::Little => word(i).0.to_le_bytes(),
                        ByteOrder::Big => word(i).0.to_be_bytes(),
                    };
                }
            }

            #[inline(always)]
            fn read_words<'a>(_: Portable, piece: impl Fn(usize) -> &'a [u8; 32] + Copy) -> [Self; 8] {
                let (bytes, _) = piece(0).as_chunks();
                let word = inlined!(|i: usize| Self(<$word>::from_le_bytes(bytes[i % bytes.len()])));
                [word(0), word(1), word(2), word(3), word(4), word(5), word(6), word(7)]
            }

            #[inline(always)]
            fn write_words(words: [Self; 4], mut put: impl FnMut(usize, [u8; 16])) {
                let mut chunk = [0; 16];
                for (bytes, word) in chunk.as_chunks_mut().0.iter_mut().zip(words) {
                    *bytes = word.0.to_le_bytes();
                }
                put(0, chunk);
            }
        }
    };
}

one_lane!(u32);
one_lane!(u64);
