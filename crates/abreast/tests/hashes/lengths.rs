//! Chosen lengths of output, and BLAKE2's keys.

use std::num::NonZeroUsize;

use abreast::Algorithm::{self, Blake2b, Blake2s, Blake3, Sha3_256, Sha256, Shake128, Shake256};
use abreast::{Digest, Engine, Error, Hasher, Pool, hash, hash_many, xof_into, xof_many_into};
use abreast_testkit::bytes;

use crate::oracles::{blake2_oracle, shake_oracle};

fn messages() -> Vec<Vec<u8>> {
    let lengths = [0, 1, 63, 64, 65, 127, 128, 129, 135, 136, 168, 256, 1500];
    lengths.iter().cycle().zip(0..35).map(|(&len, seed)| bytes(seed, len)).collect()
}

/// Checks one message at a time, both forms of batch, streams and a pool.
fn check_every_way(engine: Engine, messages: &[Vec<u8>], expected: &[Vec<u8>]) {
    let expected: Vec<_> =
        expected.iter().map(|bytes| Digest::from_bytes(bytes).unwrap()).collect();
    let singly: Vec<_> = messages.iter().map(|message| hash(engine, message)).collect();
    assert_eq!(singly, expected, "{engine:?}");
    assert_eq!(hash_many(engine, messages), expected, "{engine:?}");

    let mut packed = vec![0; messages.len() * engine.digest_len()];
    abreast::hash_many_into(engine, messages, &mut packed).unwrap();
    assert!(packed.chunks(engine.digest_len()).eq(expected.iter().map(Digest::as_bytes)));

    // A stream of the usual length shares the lanes with the others.
    let mut hashers = vec![Hasher::new(engine); messages.len()];
    hashers.push(Hasher::new(engine.algorithm()));
    Hasher::update_many(hashers.iter_mut().zip(messages.iter().map(Vec::as_slice)));
    let usual = hash(engine.algorithm(), "");
    assert_eq!(Hasher::finalize_many(hashers), [&expected[..], &[usual]].concat(), "{engine:?}");

    let mut stream = Pool::new(engine).stream();
    stream.update(&messages[12]);
    assert_eq!(stream.finalize(), expected[12], "{engine:?}");
}

#[test]
fn slow_every_digest_length() {
    let messages = messages();
    for (algorithm, most) in [(Blake2b, 64), (Blake2s, 32), (Shake128, 64), (Shake256, 64)] {
        for len in 1..=most {
            let oracle = |message: &Vec<u8>| match algorithm {
                Blake2b | Blake2s => blake2_oracle(algorithm, len, b"", message),
                _ => shake_oracle(algorithm, message, len),
            };
            let expected: Vec<_> = messages.iter().map(oracle).collect();
            let engine = Engine::new(algorithm).with_digest_len(len).unwrap();
            check_every_way(engine, &messages, &expected);
        }
    }
}

#[test]
fn blake2_with_a_key() {
    for (algorithm, most) in [(Blake2b, 64), (Blake2s, 32)] {
        for (key_len, len) in [(0, most), (1, 20), (most - 1, 1), (most, most)] {
            let (engine, key) =
                (Engine::new(algorithm).with_digest_len(len).unwrap(), bytes(9, key_len));
            for message in &messages()[..13] {
                let mut hasher = Hasher::with_key(engine, &key).unwrap();
                hasher.update(message);
                assert_eq!(
                    hasher.finalize().to_vec(),
                    blake2_oracle(algorithm, len, &key, message)
                );
            }
        }
    }
}

/// The values are those of Python's `hmac` and `hashlib`.
#[test]
fn hmac_and_pbkdf2_follow_the_length() {
    let engine = Engine::new(Blake2b).with_digest_len(20).unwrap();
    let key = [b'k'; 200];
    let macs = abreast::hmac_many(engine, &[key], &["", "abc"]).unwrap();
    assert_eq!(macs[0].to_string(), "2cc310f085549dd547b03c052fe9ffe38c34c2d6");
    assert_eq!(macs[1].to_string(), "d4021e1db72124b040243f0a3921fc5efa6912d7");
    assert_eq!(abreast::hmac(engine, key, "abc"), macs[1]);

    // One iteration of PBKDF2 is the HMAC of the salt and each piece's number.
    let mut derived = [0; 40];
    abreast::pbkdf2_into(engine, key, "salt", 1, &mut derived).unwrap();
    assert_eq!(derived[20..], *abreast::hmac(engine, key, "salt\0\0\0\x02"));
}

#[test]
fn shake_of_any_length() {
    let messages = messages();
    for algorithm in [Shake128, Shake256] {
        let block = algorithm.block_len();
        for len in [0, 1, 65, block - 1, block, block + 1, 3 * block + 7] {
            let expected: Vec<_> =
                messages.iter().flat_map(|message| shake_oracle(algorithm, message, len)).collect();
            let mut outputs = vec![0; expected.len()];
            xof_many_into(algorithm, &messages, len, &mut outputs).unwrap();
            assert!(outputs == expected, "{algorithm}, {len} bytes");
            let mut one = vec![0; len];
            xof_into(algorithm, &messages[12], &mut one).unwrap();
            assert_eq!(one, expected[12 * len..][..len]);
        }
    }
}

#[test]
fn slow_shake_past_one_window_on_threads() {
    let messages: Vec<_> = (0..1500).map(|seed| bytes(seed, seed as usize % 400)).collect();
    let expected: Vec<_> =
        messages.iter().flat_map(|message| shake_oracle(Shake256, message, 1000)).collect();
    let mut outputs = vec![0; expected.len()];
    let engine = Engine::new(Shake256).with_threads(NonZeroUsize::new(3).unwrap());
    xof_many_into(engine, &messages, 1000, &mut outputs).unwrap();
    assert!(outputs == expected);
}

#[test]
fn what_an_algorithm_lacks_is_an_error() {
    let error =
        |algorithm, len| Engine::new(algorithm).with_digest_len(len).unwrap_err().to_string();
    assert_eq!(error(Blake2s, 33), "blake2s has digests of 1 to 32 bytes, not 33");
    assert_eq!(error(Blake2b, 0), "blake2b has digests of 1 to 64 bytes, not 0");
    assert_eq!(error(Shake128, 257), "shake128 has digests of 1 to 64 bytes, not 257");
    assert_eq!(error(Sha256, 16), "sha256 has digests of 32 bytes, not 16");
    for &algorithm in Algorithm::ALL {
        assert!(Engine::new(algorithm).with_digest_len(algorithm.digest_len()).is_ok());
    }

    assert!(matches!(Hasher::with_key(Blake2s, [0; 33]), Err(Error::KeyLength { max: 32, .. })));
    assert!(matches!(Hasher::with_key(Sha256, [0; 32]), Err(Error::NotKeyed { .. })));

    let mut output = [7; 32];
    assert!(matches!(xof_into(Sha3_256, "", &mut output), Err(Error::NotExtendable { .. })));
    assert!(Hasher::new(Sha256).finalize_xof(&mut output).is_err());
    assert!(xof_many_into(Blake3, &[""], 32, &mut output).is_err());
    assert!(matches!(
        xof_many_into(Shake128, &[""], 31, &mut output),
        Err(Error::OutputLength { .. })
    ));
    assert_eq!(output, [7; 32]);

    assert!(Digest::from_bytes(&[]).is_err() && Digest::from_bytes(&[0; 65]).is_err());
    assert!(Digest::try_from(&[0; 5][..]).is_err());
}
