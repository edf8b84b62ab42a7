//! The other libraries, each called in the fastest way that it offers.
//!
//! Where a library has several implementations, all that the CPU can run enter the race.

mod blake;
mod gcrypt;
mod hashtree;
pub mod ipsec_mb;
mod keccak_asm;
mod md5_many;
pub mod native;
pub mod openssl;
mod rhash;
pub mod rustcrypto;

use abreast::{Algorithm, Backend};

use crate::cipher::{Mode, Primitive};
use crate::contender::Contender;
use crate::workload::{Traffic, Workload};

/// Every peer that can hash `workload`.
pub fn all(algorithm: Algorithm, workload: &Workload) -> Vec<Contender<'_>> {
    let mut peers = ipsec_mb::contenders(algorithm, workload, Backend::best());
    peers.extend(hashtree::contenders(algorithm, workload));
    peers.extend(md5_many::contender(algorithm, workload));
    peers.extend(native::contenders(algorithm, workload));
    peers.extend(blake::contenders(algorithm, workload));
    peers.extend(keccak_asm::contender(algorithm, workload));
    peers.extend(openssl::contender(algorithm, workload));
    peers.extend(gcrypt::contender(algorithm, workload));
    peers.extend(rhash::contender(algorithm, workload));
    peers.extend(rustcrypto::contender(algorithm, workload));
    peers
}

/// Every peer that can encrypt `traffic`.
pub fn ciphers(primitive: Primitive, mode: Mode, traffic: &Traffic) -> Vec<Contender<'_>> {
    let mut peers = Vec::from_iter(gcrypt::cipher(primitive, mode, traffic));
    if primitive == Primitive::Aes {
        peers.extend(ipsec_mb::aes(mode, traffic));
        peers.extend(openssl::aes(mode, traffic));
    }
    peers
}

pub fn library_versions() -> [String; 4] {
    [
        format!("ipsec-mb {}", ipsec_mb::version()),
        format!("OpenSSL {}", openssl::version()),
        format!("libgcrypt {}", gcrypt::version()),
        format!("RHash {}", rhash::version()),
    ]
}

pub fn crate_versions() -> [String; 18] {
    let lock = concat!(include_str!("../../Cargo.lock"), include_str!("../../native/Cargo.lock"));
    let version = |name| {
        let (_, rest) = lock.rsplit_once(&format!("name = \"{name}\"\nversion = \""))?;
        rest.split('"').next()
    };
    [
        "blake2",
        "blake2b_simd",
        "blake2s_simd",
        "blake3",
        "hashtree-rs",
        "keccak-asm",
        "md5-many",
        "md-5",
        "md5-simd",
        "p3-keccak",
        "p3-sha256",
        "pbkdf2",
        "ripemd",
        "sha1",
        "sha2",
        "sha3",
        "tape-sha256",
        "whirlpool",
    ]
    .map(|name| format!("{name} {}", version(name).expect("a dependency is in Cargo.lock")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_peer_encrypts_as_abreast_does() {
        let traffic = Traffic::staggered(19);
        for primitive in [Primitive::Aes, Primitive::Serpent] {
            for mode in [Mode::Ctr, Mode::Cbc] {
                let mut ours = primitive.contender(mode, None, &traffic).unwrap();
                let expected = ours.applied_to(traffic.plaintext());
                for mut peer in ciphers(primitive, mode, &traffic) {
                    assert!(peer.applied_to(traffic.plaintext()) == expected, "{primitive}");
                }
            }
        }
    }

    #[test]
    fn every_peer_agrees_with_abreast() {
        for workload in [Workload::uniform(37, 64), Workload::log_uniform(300, 1, 65_534)] {
            for &algorithm in Algorithm::ALL {
                let len = workload.count() * algorithm.digest_len();
                let expected = Contender::hash(algorithm, &workload).output(len);
                for mut peer in all(algorithm, &workload) {
                    assert!(peer.output(len) == expected, "{algorithm}");
                }
            }
        }
    }
}
