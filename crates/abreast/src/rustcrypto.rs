//! The algorithms as types with RustCrypto's [`digest`] traits, for code that is generic over them.
//!
//! These traits take one message at a time, so they get the one-message kernels only.
//!
//! ```
//! use abreast::rustcrypto::{Sha256, digest::Digest};
//!
//! assert_eq!(Sha256::digest("abc")[..], *abreast::hash(abreast::Algorithm::Sha256, "abc"));
//! ```

pub use digest;

pub use crate::algorithm::table::adapters::*;

/// Makes the type for one row of the table of algorithms.
macro_rules! adapter {
    ($name:ident, $digest_len:literal, $block_len:literal) => {
        #[doc = concat!("[`Algorithm::", stringify!($name), "`](crate::Algorithm) with RustCrypto's traits.")]
        #[derive(Clone, Debug)]
        pub struct $name(crate::Hasher);

        impl Default for $name {
            fn default() -> Self {
                Self(crate::Hasher::new(crate::Algorithm::$name))
            }
        }

        impl digest::HashMarker for $name {}

        impl digest::OutputSizeUser for $name {
            type OutputSize = digest::typenum::U<$digest_len>;
        }

        impl digest::common::BlockSizeUser for $name {
            type BlockSize = digest::typenum::U<$block_len>;
        }

        impl digest::Update for $name {
            fn update(&mut self, piece: &[u8]) {
                self.0.update(piece);
            }
        }

        impl digest::FixedOutput for $name {
            fn finalize_into(self, digest: &mut digest::Output<Self>) {
                digest.copy_from_slice(&self.0.finalize());
            }
        }

        impl digest::Reset for $name {
            fn reset(&mut self) {
                self.0.reset();
            }
        }

        impl digest::FixedOutputReset for $name {
            fn finalize_into_reset(&mut self, digest: &mut digest::Output<Self>) {
                digest::FixedOutput::finalize_into(core::mem::take(self), digest);
            }
        }
    };
}
pub(crate) use adapter;
