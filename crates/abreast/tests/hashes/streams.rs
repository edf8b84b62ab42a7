//! Streams with keys, with two digests, on threads, and with endless output.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use abreast::Algorithm::{Blake2b, Blake2s, Blake3, Md5, Sha1, Sha224, Sha256, Shake128, Shake256};
use abreast::{Error, Hasher, Prefix, Xof};
use abreast_testkit::bytes;
use shake::digest::ExtendableOutput;

use crate::{oracle, pinned};

const KEY: &[u8; 32] = b"whats the Elvish word for friend";

#[test]
fn keyed_blake3_on_every_kernel() {
    let published = "92b2b75604ed3c761f9d6f62392c8a9227ad0ea3f09573e783f1498a4ed60d26";
    assert_eq!(Hasher::with_key(Blake3, KEY).unwrap().finalize().to_string(), published);
    let messages =
        [0, 1, 64, 65, 1023, 1024, 1025, 2048, 3000, 70_000].map(|len| bytes(len as u64, len));
    let expected = messages.each_ref().map(|message| *blake3::keyed_hash(KEY, message).as_bytes());
    for engine in pinned(Blake3) {
        let mut hasher = Hasher::with_key(engine, KEY).unwrap();
        assert_eq!(Prefix::from(hasher.clone()).hash_many(&messages), expected, "{engine:?}");
        assert_eq!(
            Prefix::from(hasher.clone()).hash_many(&[&messages[2]]),
            [expected[2]],
            "{engine:?}"
        );
        for (message, expected) in messages.iter().zip(expected) {
            hasher.reset();
            message.chunks(999).for_each(|piece| hasher.update(piece));
            assert_eq!(hasher.clone().finalize(), expected, "{engine:?}");
        }
    }
    for len in [0, 31, 33] {
        assert!(matches!(Hasher::with_key(Blake3, vec![0; len]), Err(Error::KeyLength { .. })));
    }
}

#[test]
fn a_reset_keeps_the_key() {
    for (algorithm, key) in [(Blake2b, &[7; 64][..]), (Blake2s, b"key"), (Blake2s, b"")] {
        let fresh = Hasher::with_parameters(algorithm, key, b"salt", b"me").unwrap();
        let mut used = fresh.clone();
        used.update([1; 300]);
        assert_eq!(used.position(), 300);
        used.reset();
        assert_eq!(used.finalize(), fresh.finalize());
    }
}

#[test]
fn md5_beside_sha() {
    let data = bytes(1, 5000);
    let pairs =
        pinned(Md5).into_iter().flat_map(|md5| [Sha1, Sha224, Sha256].map(|sha| (md5, sha)));
    for (md5, sha) in pairs {
        for piece_len in [1, 63, 64, 200, 5000] {
            let mut hashers = [Hasher::new(sha), Hasher::new(md5)];
            for piece in data.chunks(piece_len) {
                Hasher::update_many(hashers.iter_mut().map(|hasher| (hasher, piece)));
            }
            assert_eq!(
                hashers.map(|hasher| hasher.finalize().to_vec()),
                [sha, Md5].map(|it| oracle(it, &data)),
                "{md5:?}"
            );
        }
    }
}

#[test]
fn slow_one_tree_on_threads() {
    let data = bytes(2, 5_000_000);
    let cuts: [&[usize]; 4] =
        [&[1 << 20], &[1024], &[3072, 1024], &[0, 1, 1023, 2047, 2048, 2049, 700_001]];
    for (before, threads) in
        [(0, 2), (1, 3), (1023, 1), (1024, 2), (2048, 2), (300_000, usize::MAX)]
    {
        for lens in cuts {
            let (mut hasher, mut rest) = (Hasher::with_key(Blake3, KEY).unwrap(), &data[before..]);
            hasher.update(&data[..before]);
            let pieces = lens.iter().cycle().map_while(|&len| {
                (!rest.is_empty()).then(|| rest.split_off(..len.min(rest.len())).unwrap())
            });
            hasher.update_on_threads(pieces, threads.try_into().unwrap());
            assert_eq!(hasher.finalize(), *blake3::keyed_hash(KEY, &data).as_bytes(), "{lens:?}");
        }
    }
    let mut hasher = Hasher::new(Md5);
    hasher.update_on_threads(data.chunks(1 << 20), 2.try_into().unwrap());
    assert_eq!(hasher.finalize().to_vec(), oracle(Md5, &data));
}

/// A piece that runs a function as it is dropped, which is on the thread that has hashed it.
struct Watched<F: FnMut()>(F);

impl<F: FnMut()> AsRef<[u8]> for Watched<F> {
    fn as_ref(&self) -> &[u8] {
        &[0; 5000]
    }
}

impl<F: FnMut()> Drop for Watched<F> {
    fn drop(&mut self) {
        self.0();
    }
}

#[test]
fn slow_other_threads_go_on_past_a_stalled_one_but_not_far() {
    let (taken, lead) = (&AtomicUsize::new(0), &AtomicUsize::new(0));
    let pieces = (0..1000).map(|index| {
        taken.fetch_add(1, SeqCst);
        Watched(move || {
            if index == 0 {
                let nap = |millis| std::thread::sleep(std::time::Duration::from_millis(millis));
                (0..30_000).take_while(|_| taken.load(SeqCst) < 12).for_each(|_| nap(1));
                nap(100);
                lead.store(taken.load(SeqCst), SeqCst);
            }
        })
    });
    let mut hasher = Hasher::new(Blake3);
    hasher.update_on_threads(pieces, 3.try_into().unwrap());
    assert_eq!(hasher.finalize().to_vec(), oracle(Blake3, &vec![0; 5_000_000]));
    assert_eq!(lead.load(SeqCst), 12);
}

#[test]
fn slow_a_panic_on_any_thread_reaches_the_caller() {
    for bad in 0..20 {
        let pieces = (0..1000).map(|index| Watched(move || assert_ne!(index, bad)));
        let hash = || Hasher::new(Blake3).update_on_threads(pieces, 3.try_into().unwrap());
        assert!(std::panic::catch_unwind(hash).is_err());
    }
}

#[test]
fn many_streams_are_squeezed_in_any_pieces() {
    let seeds = Vec::from_iter((0..40).map(|index| bytes(index, index as usize * 11)));
    for engine in pinned(Shake128).into_iter().chain(pinned(Shake256)) {
        let mut streams = Vec::from_iter(seeds.iter().map(|seed| Xof::new(engine, seed).unwrap()));
        let mut outputs = vec![[0; 900]; seeds.len()];
        let mut left = Vec::from_iter(outputs.iter_mut().map(|output| &mut output[..]));
        for turn in 0..3 {
            let lens = [0, 1, 136, 168, 169, 300, 7].into_iter().cycle().skip(turn);
            let pieces =
                left.iter_mut().zip(lens).map(|(left, len)| left.split_off_mut(..len).unwrap());
            Xof::squeeze_many(streams.iter_mut().zip(pieces));
        }
        streams.iter_mut().zip(left).for_each(|(stream, left)| stream.squeeze(left));
        for (seed, output) in seeds.iter().zip(outputs) {
            let mut expected = [0; 900];
            let is_128 = engine.algorithm() == Shake128;
            if is_128 {
                shake::Shake128::digest_xof(seed, &mut expected)
            } else {
                shake::Shake256::digest_xof(seed, &mut expected)
            }
            assert_eq!(output, expected, "{engine:?}");
        }
    }
}
