//! Independent implementations: RustCrypto's crates, and the `blake3` crate.

use std::sync::LazyLock;

use abreast::Algorithm;
use sha2::digest::common::BlockSizeUser;
use sha2::digest::consts::{U32, U64, U136, U168};
use sha2::digest::{ExtendableOutput, FixedOutput, HashMarker, Output, OutputSizeUser, Update};

pub fn oracle(algorithm: Algorithm, message: &[u8]) -> Vec<u8> {
    with_oracle!(algorithm, H => <H as sha2::Digest>::digest(message).to_vec())
}

pub fn variant(algorithm: Algorithm) -> &'static str {
    static NAMES: LazyLock<Vec<String>> =
        LazyLock::new(|| Algorithm::ALL.iter().map(|it| format!("{it:?}")).collect());
    &NAMES[Algorithm::ALL.iter().position(|&it| it == algorithm).unwrap()]
}

/// Evaluates `$body` with `$H` as a type with RustCrypto's traits for the algorithm.
macro_rules! with_oracle {
    ($algorithm:expr, $H:ident => $body:expr) => {
        $crate::with_oracle!($algorithm, $H, $body,
            Md5 md5::Md5, Ripemd128 ripemd::Ripemd128, Ripemd160 ripemd::Ripemd160, Sha1 sha1::Sha1,
            Sha224 sha2::Sha224, Sha256 sha2::Sha256, Sha384 sha2::Sha384, Sha512 sha2::Sha512,
            Sha512_224 sha2::Sha512_224, Sha512_256 sha2::Sha512_256, Whirlpool whirlpool::Whirlpool,
            Sha3_224 sha3::Sha3_224, Sha3_256 sha3::Sha3_256, Sha3_384 sha3::Sha3_384,
            Sha3_512 sha3::Sha3_512, Keccak256 sha3::Keccak256,
            Shake128 $crate::oracles::Shake128, Shake256 $crate::oracles::Shake256,
            Blake2b blake2::Blake2b512, Blake2s blake2::Blake2s256, Blake3 $crate::oracles::Blake3)
    };
    ($algorithm:expr, $H:ident, $body:expr, $($name:ident $oracle:ty),+) => {
        // By name, as a build may lack some of the algorithms.
        match $crate::oracles::variant($algorithm) {
            $(stringify!($name) => {
                type $H = $oracle;
                $body
            })+
            other => panic!("no oracle for {other}"),
        }
    };
}
pub(crate) use with_oracle;

/// Gives a function of a whole message the traits that the oracles for HMAC and PBKDF2 want.
macro_rules! with_traits {
    ($name:ident, $digest_len:ty, $block_len:ty, $hash:expr) => {
        #[derive(Clone, Default)]
        pub struct $name(Vec<u8>);

        impl HashMarker for $name {}

        impl OutputSizeUser for $name {
            type OutputSize = $digest_len;
        }

        impl BlockSizeUser for $name {
            type BlockSize = $block_len;
        }

        impl Update for $name {
            fn update(&mut self, piece: &[u8]) {
                self.0.extend_from_slice(piece);
            }
        }

        impl FixedOutput for $name {
            fn finalize_into(self, digest: &mut Output<Self>) {
                $hash(&self.0, digest);
            }
        }
    };
}

with_traits!(Shake128, U32, U168, shake::Shake128::digest_xof);
with_traits!(Shake256, U64, U136, shake::Shake256::digest_xof);
with_traits!(Blake3, U32, U64, blake3_into);

fn blake3_into(message: &[u8], digest: &mut [u8]) {
    digest.copy_from_slice(blake3::hash(message).as_bytes());
}

#[cfg(feature = "sha3")]
pub fn shake_oracle(algorithm: Algorithm, message: &[u8], len: usize) -> Vec<u8> {
    let mut output = vec![0; len];
    match algorithm {
        Algorithm::Shake128 => shake::Shake128::digest_xof(message, &mut output),
        Algorithm::Shake256 => shake::Shake256::digest_xof(message, &mut output),
        other => panic!("{other} is no SHAKE"),
    }
    output
}

/// BLAKE2 with a digest of `len` bytes and a key, from the crates `blake2b_simd` and `blake2s_simd`.
#[cfg(feature = "blake2")]
pub fn blake2_oracle(algorithm: Algorithm, len: usize, key: &[u8], message: &[u8]) -> Vec<u8> {
    match algorithm {
        Algorithm::Blake2b => {
            blake2b_simd::Params::new().hash_length(len).key(key).hash(message).as_bytes().to_vec()
        }
        Algorithm::Blake2s => {
            blake2s_simd::Params::new().hash_length(len).key(key).hash(message).as_bytes().to_vec()
        }
        other => panic!("{other} is no BLAKE2"),
    }
}
