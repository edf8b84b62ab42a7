//! md5-simd, p3-sha256, p3-keccak and tape-sha256, from the library that `native/` makes of them.

#![allow(unsafe_code)]

use abreast::Algorithm::{self, Keccak256, Md5, Sha256};

use crate::contender::Contender;
use crate::workload::Workload;

type Entry = fn(&[&[u8]], &[u8], &[u64], &mut [u8]);

// SAFETY: `native/src/lib.rs` defines safe functions of this signature, and the same compiler builds it.
unsafe extern "Rust" {
    safe fn md5_simd_many(messages: &[&[u8]], data: &[u8], steps: &[u64], digests: &mut [u8]);
    safe fn p3_sha256_many(messages: &[&[u8]], data: &[u8], steps: &[u64], digests: &mut [u8]);
    safe fn p3_keccak_many(messages: &[&[u8]], data: &[u8], steps: &[u64], digests: &mut [u8]);
    safe fn tape_sha256_many(messages: &[&[u8]], data: &[u8], steps: &[u64], digests: &mut [u8]);
    safe fn tape_sha256_chains(messages: &[&[u8]], data: &[u8], steps: &[u64], digests: &mut [u8]);
}

pub fn contenders(algorithm: Algorithm, workload: &Workload) -> Vec<Contender<'_>> {
    let data = workload.packed().map(|(data, _)| data);
    let entries: [(&str, bool, Entry); 4] = [
        ("md5-simd", algorithm == Md5, md5_simd_many),
        ("p3-sha256", algorithm == Sha256 && data.is_some(), p3_sha256_many),
        ("p3-keccak", algorithm == Keccak256 && data.is_some(), p3_keccak_many),
        ("tape-sha256", algorithm == Sha256, tape_sha256_many),
    ];
    let able = entries.into_iter().filter(|&(_, is_able, _)| is_able);
    let contenders = able.map(|(name, _, entry)| {
        let (messages, data) = (workload.messages(), data.unwrap_or_default());
        Contender::new(name, move |digests| entry(&messages, data, &[], digests))
    });
    contenders.collect()
}

pub fn sha256_chains<'a>(seeds: &'a [u8], steps: &[u32]) -> Contender<'a> {
    let steps: Vec<u64> = steps.iter().copied().map(u64::from).collect();
    Contender::new("tape-sha256", move |ends| tape_sha256_chains(&[], seeds, &steps, ends))
}
