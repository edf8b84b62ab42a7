//! 64-bit Arm: NEON and the SHA and AES instructions.

use crate::isa::token;

/// Runs intrinsics of the instruction set that the enclosing `impl` is for.
macro_rules! proven {
    ($intrinsics:expr) => {
        // SAFETY: the method was given a register or token of its instruction set, which exists
        // only once the features were detected. None of these intrinsics takes a pointer.
        unsafe { $intrinsics }
    };
}

mod bytes;
mod neon;
mod sha;

pub use neon::Q;

token!(
    /// Advanced SIMD.
    Neon, ["neon"]
);
token!(
    /// The SHA-1 and SHA-256 instructions of Armv8.0.
    Sha, ["neon", "sha2"], includes Neon
);
token!(
    /// The SHA-512 instructions of Armv8.2, which Rust counts under `sha3`.
    Sha512, ["neon", "sha2", "sha3"], includes Neon
);
token!(
    /// The AES instructions of Armv8.0.
    Aes, ["neon", "aes"], includes Neon
);
