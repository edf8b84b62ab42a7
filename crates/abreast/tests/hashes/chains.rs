//! Messages that are hashed again and again.

use abreast::Algorithm::{self, Ripemd160, Sha256};
use abreast::{Chain, Digest, Error};
use abreast_testkit::bytes;

use crate::{oracle, pinned};

fn after(algorithm: Algorithm, message: &[u8], steps: u32) -> Vec<u8> {
    (0..steps).fold(message.to_vec(), |digest, _| oracle(algorithm, &digest))
}

#[test]
fn each_chain_takes_its_own_steps_on_every_kernel() {
    for &algorithm in Algorithm::ALL {
        let steps = Vec::from_iter((0..70).map(|index| index * 7 % 6));
        let (len, seeds) = (algorithm.digest_len(), bytes(1, 70 * algorithm.digest_len()));
        let expected = Vec::from_iter(
            seeds.chunks(len).zip(&steps).flat_map(|(seed, &steps)| after(algorithm, seed, steps)),
        );
        for engine in pinned(algorithm).into_iter().chain([algorithm.into()]) {
            let mut ends = seeds.clone();
            Chain::new(engine).advance(&mut ends, &steps).unwrap();
            assert!(ends == expected, "{engine:?}");
        }
    }
}

#[test]
fn slow_chains_start_from_any_messages() {
    let (messages, steps): (Vec<_>, Vec<_>) =
        (0..3000).map(|index| (bytes(index, index as usize % 200), 1 + index as u32 % 13)).unzip();
    let (engine, mut ends) =
        (abreast::Engine::new(Sha256).with_threads(3.try_into().unwrap()), vec![0; 3000 * 32]);
    Chain::new(engine).hash_many_into(&messages, &steps, &mut ends).unwrap();
    assert!(
        ends.into_iter().eq(messages
            .iter()
            .zip(steps)
            .flat_map(|(message, steps)| after(Sha256, message, steps)))
    );
}

/// The header of Bitcoin's first block, and the public key of the private key 1.
#[test]
fn bitcoin_s_two_hashes() {
    let hex = |text: &str| const_hex::decode(text).unwrap();
    let root = "3ba3edfd7a7b12b27ac72c3e67768f617fc81bc3888a51323a9fb8aa4b1e5e4a";
    let (header, mut id) =
        (hex(&format!("01000000{}{root}29ab5f49ffff001d1dac2b7c", "00".repeat(32))), [0; 32]);
    Chain::new(Sha256).hash_many_into(&[header], &[2], &mut id).unwrap();
    id.reverse();
    assert_eq!(
        Digest::from(id).to_string(),
        "000000000019d6689c085ae165831e934ff763ae46a2a6c172b3f1b60a8ce26f"
    );

    let (key, mut address) =
        (hex("0279be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798"), [0; 20]);
    Chain::new(Sha256).then(Ripemd160).hash_many_into(&[key], &[2], &mut address).unwrap();
    assert_eq!(Digest::from(address).to_string(), "751e76e8199196d454941c45d1b3a323f1433bd6");
}

#[test]
fn bad_steps_write_nothing() {
    let (chain, mut digests) = (Chain::new(Sha256), [7; 40]);
    assert!(matches!(
        chain.hash_many_into(&[""], &[0], &mut digests[..32]),
        Err(Error::TooFewSteps { least: 1, .. })
    ));
    assert!(matches!(
        chain.then(Ripemd160).hash_many_into(&["", ""], &[2, 1], &mut digests),
        Err(Error::TooFewSteps { least: 2, .. })
    ));
    assert!(matches!(chain.advance(&mut digests[..32], &[1, 1]), Err(Error::StepCount { .. })));
    assert!(matches!(chain.advance(&mut digests, &[1]), Err(Error::MessageLength { .. })));
    assert_eq!((digests, chain.advance(&mut [], &[])), ([7; 40], Ok(())));
}
