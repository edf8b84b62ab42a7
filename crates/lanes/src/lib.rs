//! The lane layer of `abreast`: CPU tokens, vector types and transposes behind safe signatures.
//!
//! This crate is an implementation detail. The other `abreast` crates pin its exact version and
//! re-export nothing from it, and its interface may change in any release.
//!
//! Safety rests on one rule: a token (an [`Isa`]) comes only from detecting its CPU features, and
//! a vector only from a token or from another vector. Holding either proves that its instructions
//! can run.

#![no_std]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod bytes;
pub mod field;
mod inlining;
mod isa;
mod pair;
mod register;
mod rows;
mod scalar;
pub mod secret;
mod sha;
mod simd;
mod stack;
mod staging;
mod unroll;
mod vector;

// Targets for operating systems and firmware lack the vector registers, and get none of these.
#[cfg(all(target_arch = "aarch64", target_endian = "little", target_feature = "neon"))]
#[allow(unsafe_code)]
pub mod arm;
#[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
#[allow(unsafe_code)]
pub mod wasm;
#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[allow(unsafe_code)]
pub mod x86;

pub use bytes::{AesInstructions, Shuffles};
pub use isa::{Includes, Isa, Portable};
pub use pair::Pair;
pub use register::Register;
pub use rows::{Rows, prefetch};
pub use sha::{Sha1Instructions, Sha256Instructions};
pub use simd::Simd;
pub use stack::align_stack_for;
pub use staging::{Line, StagingBuffer, StagingRoom};
pub use vector::{ByteOrder, Vector, Word};
