//! Standard hashes at several times the usual speed, by running many messages side by side in
//! SIMD lanes.
//!
//! ```
//! use abreast::Algorithm;
//!
//! let digests = abreast::hash_many(Algorithm::Sha256, &["alpha", "beta", "gamma"]);
//! assert_eq!(digests[1], abreast::hash(Algorithm::Sha256, "beta"));
//! println!("{}", digests[1]);
//! ```
//!
//! | you have | use |
//! |---|---|
//! | one message | [`hash`], or a [`Hasher`] for its pieces |
//! | many messages in memory | [`hash_many`], [`hash_many_into`] |
//! | messages back to back in one buffer | the same with [`FixedLen`] or [`AtOffsets`]; for short, [`hash_fixed_into`] and [`hash_offsets_into`] |
//! | an iterator of messages | [`hash_each`] |
//! | messages that all start alike | a [`Prefix`] |
//! | messages to hash again and again; double SHA-256, HASH160 | a [`Chain`] |
//! | many open streams | a [`Pool`], or [`Hasher::update_many`] |
//! | the leaves of a tree | [`Merkle`] for proofs; [`merkle_root`], [`merkle_layers`], [`merkle_tree_hash`] |
//! | a key | [`hmac()`], [`Hmac`], [`hmac_many`], [`hmac_verify_many`]; for BLAKE2 and BLAKE3, [`Hasher::with_key`] |
//! | passwords | [`pbkdf2_into`], [`pbkdf2_many_into`] |
//! | a length of output in mind | [`Engine::with_digest_len`]; for SHAKE, [`Xof`], [`xof_into`], [`xof_many_into`] |
//!
//! One message is a chain of dependent steps and runs about as fast as in any good library. The
//! gain comes with many messages in one call.
//!
//! MD5 and SHA-1 are broken; see [`Algorithm`].
//!
//! # Kernels
//!
//! A *kernel* is one implementation of a hash, such as for eight messages at once in AVX2. The CPU
//! is detected at run time, and its features decide which kernels are used at first.
//!
//! Once a process has put 32 MiB through a hash, the few kernels that could be faster are timed.
//! The call that reaches that amount takes about a millisecond longer, and so do those that reach
//! 256 MiB and 2 GiB. Hashing works without a clock, and none is read with
//! [`Engine::without_timing`] or with `ABREAST_TIMING=off` in the environment. An [`Engine`] can
//! also narrow the choice, or allow threads.
//!
//! # Cargo features
//!
//! | feature | default | adds |
//! |---|---|---|
//! | `std` | on | [`Pool`], threads, `io::Write`, timing, and detecting an Arm CPU; it includes `alloc` |
//! | `alloc` | on | all that returns a `Vec`. Without it nothing needs an allocator |
//! | `sha3` | on | SHA-3, Keccak-256 and SHAKE |
//! | `blake2` | on | BLAKE2b and BLAKE2s |
//! | `blake3` | on | BLAKE3 |
//! | `digest` | off | RustCrypto's traits, in the module `rustcrypto` |
//! | `all-kernels` | off | kernels that are never chosen, to be measured with [`Engine::with_kernel`] |
//!
//! Turning a hash off shortens the build. It is not needed for a small program: an optimised build
//! links only the hashes that it names, provided that the compiler can see which those are. Pass a
//! constant such as `Algorithm::Sha256`, or an [`Engine`] made from one. An `Algorithm` that is known
//! only at run time links them all. For PBKDF2 and chains, make the engine in the function that calls it.
//!
//! On x86-64, [`hash_many`] with SHA-256 adds about 380 KB to a stripped program, most of it kernels
//! for different CPUs. An optimised build of the crate takes about 25 s on two cores of a Zen 5.
//!
//! # Debug builds
//!
//! Unoptimised, the kernels are a hundred times slower or more. These lines in your workspace's
//! `Cargo.toml` optimise them alone, which is done once and leaves your own code as it was:
//!
//! ```toml
//! [profile.dev.package]
//! abreast = { opt-level = 3, debug = false, debug-assertions = false, overflow-checks = false }
//! abreast-lanes = { opt-level = 3, debug-assertions = false, overflow-checks = false }
//! ```
//!
//! Leaving out the kernels' debug information halves the time that this takes to build.

#![cfg_attr(not(test), no_std)]
#![forbid(unsafe_code)]
// The engine keeps its support for the families and kernels that are left out.
#![cfg_attr(
    not(all(
        feature = "std",
        feature = "sha3",
        feature = "blake2",
        feature = "blake3",
        feature = "all-kernels"
    )),
    allow(dead_code)
)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "std")]
extern crate std;

mod algorithm;
mod backend;
mod batch;
mod chain;
mod choice;
mod digest;
mod each;
mod engine;
mod error;
mod framing;
mod hasher;
mod hashes;
mod hmac;
mod kernel;
mod list;
mod merkle;
mod messages;
mod output;
mod pbkdf2;
#[cfg(feature = "std")]
mod pool;
mod prefix;
#[cfg(feature = "digest")]
pub mod rustcrypto;
mod scheduler;
mod state;
mod threads;
mod tree;
mod xof;

pub use algorithm::Algorithm;
pub use backend::Backend;
pub use batch::{hash_fixed_into, hash_many_into, hash_offsets_into};
pub use chain::Chain;
pub use digest::Digest;
pub use each::hash_each;
pub use engine::Engine;
pub use error::Error;
pub use hasher::{Hasher, hash};
pub use hmac::{Hmac, hmac, hmac_many_into};
pub use kernel::Kernel;
pub use merkle::Merkle;
pub use messages::{AtOffsets, FixedLen, Messages};
pub use pbkdf2::{pbkdf2_into, pbkdf2_many_into, pbkdf2_many_until};
#[cfg(feature = "std")]
pub use pool::{Pool, Stream};
pub use prefix::Prefix;
pub use xof::{Xof, xof_into, xof_many_into};
#[cfg(feature = "alloc")]
pub use {
    batch::hash_many,
    hmac::{hmac_many, hmac_verify_many},
    merkle::{MerkleTree, merkle_layers, merkle_root, merkle_tree_hash},
};
