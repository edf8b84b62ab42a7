//! Peers that pick their code by the CPU that they are compiled for.
//!
//! `../build.rs` builds this library, and nothing else, for the CPU at hand. Each function has the same
//! signature: the messages, the buffer in which they lie back to back, the steps of each chain, and the
//! digests. Both sides are built by one compiler, so Rust's own calling convention serves.

use p3_symmetric::CryptographicHasher;

#[unsafe(no_mangle)]
pub fn md5_simd_many(messages: &[&[u8]], _: &[u8], _: &[u64], digests: &mut [u8]) {
    md5_simd::md5_many(messages, digests.as_chunks_mut().0);
}

#[unsafe(no_mangle)]
pub fn p3_sha256_many(_: &[&[u8]], data: &[u8], _: &[u64], digests: &mut [u8]) {
    p3_sha256::Sha256.hash_many(data, digests.as_chunks_mut().0);
}

#[unsafe(no_mangle)]
pub fn p3_keccak_many(_: &[&[u8]], data: &[u8], _: &[u64], digests: &mut [u8]) {
    p3_keccak::Keccak256Hash.hash_many(data, digests.as_chunks_mut().0);
}

#[unsafe(no_mangle)]
pub fn tape_sha256_many(messages: &[&[u8]], _: &[u8], _: &[u64], digests: &mut [u8]) {
    tape_sha256::hash_many(messages, digests.as_chunks_mut().0);
}

#[unsafe(no_mangle)]
pub fn tape_sha256_chains(_: &[&[u8]], seeds: &[u8], steps: &[u64], digests: &mut [u8]) {
    tape_sha256::hash_chains(seeds.as_chunks().0, steps, digests.as_chunks_mut().0);
}
