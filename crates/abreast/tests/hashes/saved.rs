//! Saved states.

use abreast::Algorithm::{self, Blake2s, Blake3, Md5, Sha224, Sha256};
use abreast::{Engine, Error, Hasher, Pool};
use abreast_testkit::bytes;

use crate::{oracle, pinned};

fn saved(engine: impl Into<Engine>, message: &[u8]) -> Vec<u8> {
    let mut hasher = Hasher::new(engine);
    hasher.update(message);
    hasher.save().unwrap()
}

#[test]
fn every_kernel_saves_the_same_bytes_and_goes_on_from_them() {
    let data = bytes(1, 5000);
    for &algorithm in Algorithm::ALL {
        for at in [0, 1, algorithm.block_len(), 1024, 2048, 3100] {
            let state = saved(algorithm, &data[..at]);
            for engine in pinned(algorithm) {
                assert_eq!(saved(engine, &data[..at]), state, "{engine:?} at {at}");
                let mut hasher = Hasher::restore(engine, &state).unwrap();
                assert_eq!(hasher.clone().finalize().to_vec(), oracle(algorithm, &data[..at]));
                hasher.update(&data[hasher.position() as usize..]);
                assert_eq!(
                    hasher.finalize().to_vec(),
                    oracle(algorithm, &data),
                    "{engine:?} at {at}"
                );
            }
        }
    }
}

#[test]
fn slow_a_tree_is_saved_after_every_piece() {
    let data = bytes(2, 1_200_000);
    for piece_len in [1024, 3000, 33 << 10, 100_000] {
        let mut hasher = Hasher::new(Blake3);
        for piece in data.chunks(piece_len).take(140) {
            hasher.update(piece);
            hasher = Hasher::restore(Blake3, &hasher.save().unwrap()).unwrap();
            assert_eq!(
                hasher.clone().finalize().to_vec(),
                oracle(Blake3, &data[..hasher.position() as usize])
            );
        }
    }
}

/// These are built as `docs/servers.md` says. A release must go on reading them.
#[test]
fn version_1_is_as_the_manual_has_it() {
    let state = |algorithm: Algorithm, number: u8, [len, chunks]: [u64; 2], rest: &[&[u8]]| {
        let head = [
            &b"abreast"[..],
            &[1, number, algorithm.digest_len() as u8],
            &len.to_le_bytes(),
            &chunks.to_le_bytes(),
        ];
        let bytes = [head.concat(), rest.concat()].concat();
        [&bytes, &oracle(algorithm, &bytes)[..8]].concat()
    };
    let hex = |text| const_hex::decode(text).unwrap();
    assert_eq!(
        saved(Md5, b"ab"),
        state(Md5, 0, [2, 0], &[&hex("0123456789abcdeffedcba9876543210"), b"ab"])
    );
    let iv = hex("6a09e667bb67ae853c6ef372a54ff53a510e527f9b05688c1f83d9ab5be0cd19");
    assert_eq!(saved(Sha256, b""), state(Sha256, 5, [0, 0], &[&iv]));

    use blake3::hazmat::HasherExt;
    let (data, iv) =
        (bytes(3, 3075), Vec::from_iter(iv.chunks(4).flat_map(|word| word.iter().rev().copied())));
    let node = |from: usize, to| {
        blake3::Hasher::new()
            .set_input_offset(from as u64)
            .update(&data[from..to])
            .finalize_non_root()
    };
    let parts: [&[u8]; 6] = [
        &iv,
        &3_u64.to_le_bytes(),
        &[1, 0, 0, 0, 2, 0, 0, 0],
        &data[3072..],
        &node(0, 2048),
        &node(2048, 3072),
    ];
    assert_eq!(saved(Blake3, &data), state(Blake3, 20, [3075, 3], &parts));
}

#[test]
fn any_damage_is_refused() {
    for algorithm in [Sha256, Blake3] {
        let state = saved(algorithm, &[5; 3100]);
        for at in 0..state.len() {
            for bit in [1, 0x80] {
                let mut changed = state.clone();
                changed[at] ^= bit;
                assert!(
                    Hasher::restore(algorithm, &changed).is_err()
                        && Hasher::restore(algorithm, &state[..at]).is_err()
                );
            }
        }
        assert_eq!(
            Hasher::restore(algorithm, &[&state[..], &[0]].concat()).unwrap_err(),
            Error::DamagedState
        );
    }
}

#[test]
fn foreign_and_keyed_states_are_refused() {
    assert_eq!(Hasher::restore(Md5, b"md5\x01 as Go saves it").unwrap_err(), Error::NotAState);
    assert!(matches!(
        Hasher::restore(Md5, b"abreast\x02"),
        Err(Error::StateVersion { version: 2, .. })
    ));
    assert!(matches!(
        Hasher::restore(Sha224, &saved(Sha256, b"")),
        Err(Error::ForeignState { .. })
    ));
    let short = Engine::new(Blake2s).with_digest_len(16).unwrap();
    assert!(matches!(
        Hasher::restore(Blake2s, &saved(short, b"")),
        Err(Error::ForeignState { .. })
    ));
    for algorithm in [Blake2s, Blake3] {
        assert_eq!(Hasher::with_key(algorithm, [1; 32]).unwrap().save(), Err(Error::SecretState));
    }
    let both = Pool::with_algorithms([Md5, Sha256]).unwrap();
    assert!(both.restore(&saved(Md5, b"a")).is_err());
    assert_eq!(
        both.restore(&[saved(Md5, b"a"), saved(Sha256, b"ab")].concat()).unwrap_err(),
        Error::DamagedState
    );
}
