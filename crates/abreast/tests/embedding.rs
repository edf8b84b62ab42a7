//! What needs no allocator. CI runs this with each set of features, so it uses nothing else.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use abreast::{Algorithm, AtOffsets, Chain, Digest, Engine, FixedLen, Hasher, Prefix, hash};
use abreast_testkit::bytes;

#[allow(dead_code, reason = "the other tests use more of it")]
#[path = "hashes/oracles.rs"]
mod oracles;
use oracles::{oracle, with_oracle};

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: `System` does the allocating.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: as for the caller.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: as for the caller.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn small_batches_of_one_length_do_not_allocate() {
    let (data, mut room) = (bytes(1, 64 * 1024), [0; 64 * 64]);
    for &algorithm in Algorithm::ALL {
        let prefix = Prefix::new(algorithm, [1]);
        for (count, len) in [1, 2, 4, 7, 16, 33, 64]
            .into_iter()
            .flat_map(|count| [20, 32, 60, 64, 128, 1000].map(|len| (count, len)))
        {
            let (data, digests) =
                (&data[..count * len], &mut room[..count * algorithm.digest_len()]);
            let rows = Vec::from_iter(data.chunks(len));
            let expected = Vec::from_iter(rows.iter().flat_map(|row| oracle(algorithm, row)));
            let before = ALLOCATIONS.get();
            abreast::hash_fixed_into(algorithm, data, len, digests).unwrap();
            assert_eq!(*digests, expected, "{algorithm}, {count} of {len}");
            prefix.hash_fixed_into(data, len, digests).unwrap();
            abreast::hash_many_into(algorithm, &rows, digests).unwrap();
            assert_eq!(
                (&*digests, ALLOCATIONS.get()),
                (&*expected, before),
                "{algorithm}, {count} of {len}"
            );
        }
    }
}

#[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
#[test]
fn the_cpu_is_detected() {
    assert_eq!(abreast::Backend::Avx2.is_available(), is_x86_feature_detected!("avx2"));
    assert_eq!(abreast::Backend::Avx512.is_available(), is_x86_feature_detected!("avx512bw"));
}

/// More messages than any window holds: of all lengths, then short ones, then alike ones.
fn offsets() -> Vec<usize> {
    let lens = (0..150)
        .map(|index| index * index * 37 % 5000)
        .chain((0..200).map(|index| index % 50))
        .chain([64; 150]);
    [0].into_iter()
        .chain(lens.scan(0, |end, len| Some(*end + len).inspect(|new| *end = *new)))
        .collect()
}

#[test]
fn every_call_takes_large_mixed_batches() {
    use hmac::{KeyInit, Mac, SimpleHmac};
    let (offsets, data) = (offsets(), bytes(2, 1 << 20));
    let (batch, rows) = (
        AtOffsets::new(&data, &offsets).unwrap(),
        Vec::from_iter(offsets.windows(2).map(|ends| &data[ends[0]..ends[1]])),
    );
    for &algorithm in Algorithm::ALL {
        let all = |digest: &dyn Fn(&[u8]) -> Vec<u8>| {
            Vec::from_iter(rows.iter().flat_map(|row| digest(row)))
        };
        let (plain, mut digests) =
            (all(&|row| oracle(algorithm, row)), vec![0; rows.len() * algorithm.digest_len()]);
        abreast::hash_many_into(algorithm, batch, &mut digests).unwrap();
        assert!(digests == plain, "{algorithm}");
        assert!(
            abreast::hash_each(algorithm, &rows)
                .flat_map(|(_, digest)| digest.to_vec())
                .eq(plain.iter().copied())
        );

        let mut hashers = vec![Hasher::new(algorithm); rows.len()];
        Hasher::update_many(hashers.iter_mut().zip(rows.iter().map(|row| &row[..row.len() / 3])));
        Hasher::update_many(hashers.iter_mut().zip(rows.iter().map(|row| &row[row.len() / 3..])));
        assert!(
            hashers
                .into_iter()
                .flat_map(|hasher| hasher.finalize().to_vec())
                .eq(plain.iter().copied())
        );

        Prefix::new(algorithm, "salt").hash_many_into(batch, &mut digests).unwrap();
        assert!(digests == all(&|row| oracle(algorithm, &[b"salt", row].concat())), "{algorithm}");
        Chain::new(algorithm).hash_many_into(batch, &[4], &mut digests).unwrap();
        assert!(
            digests == all(&|row| (0..4).fold(row.to_vec(), |it, _| oracle(algorithm, &it))),
            "{algorithm}"
        );

        let mac = |key: &[u8], row: &[u8]| with_oracle!(algorithm, H => SimpleHmac::<H>::new_from_slice(key).unwrap().chain_update(row).finalize().into_bytes().to_vec());
        abreast::hmac_many_into(algorithm, &rows, batch, &mut digests).unwrap();
        assert!(digests == all(&|row| mac(row, row)), "{algorithm}");
        abreast::hmac_many_into(
            algorithm,
            &["key"],
            FixedLen::new(&plain, algorithm.digest_len()).unwrap(),
            &mut digests,
        )
        .unwrap();
        assert!(digests == all(&|row| mac(b"key", &oracle(algorithm, row))), "{algorithm}");

        abreast::pbkdf2_many_into(algorithm, &rows, &rows, 2, algorithm.digest_len(), &mut digests)
            .unwrap();
        let derived = all(&|row| {
            let first = mac(row, &[row, &[0, 0, 0, 1]].concat());
            mac(row, &first).iter().zip(&first).map(|(a, b)| a ^ b).collect()
        });
        assert!(digests == derived, "{algorithm}");
        if algorithm.is_extendable() {
            abreast::xof_many_into(algorithm, batch, algorithm.digest_len(), &mut digests).unwrap();
            assert!(digests == plain, "{algorithm}");
        }
    }
}

#[test]
fn every_kernel_derives_more_keys_than_it_has_lanes() {
    let (passwords, mut keys) =
        (Vec::from_iter((0..70).map(|index| [index; 9])), [[0; 70 * 16]; 2]);
    abreast::pbkdf2_many_into(Algorithm::Md5, &passwords, &["salt"], 3, 16, &mut keys[0]).unwrap();
    for kernel in Engine::new(Algorithm::Md5).kernels() {
        let engine = Engine::new(Algorithm::Md5).with_kernel(kernel.name()).unwrap();
        abreast::pbkdf2_many_into(engine, &passwords, &["salt"], 3, 16, &mut keys[1]).unwrap();
        assert_eq!(keys[0], keys[1]);
    }
}

#[test]
fn one_long_message_whole_and_in_pieces() {
    let data = bytes(3, (1 << 20) + 1025);
    for &algorithm in Algorithm::ALL {
        let mut hasher = Hasher::new(Engine::new(algorithm));
        hasher.update(&data[..5000]);
        hasher.reset();
        data.chunks(70_001).for_each(|piece| hasher.update(piece));
        assert_eq!(hasher.position(), data.len() as u64);
        assert_eq!(
            [hasher.finalize().to_vec(), hash(algorithm, &data).to_vec()],
            [(); 2].map(|()| oracle(algorithm, &data))
        );
    }
}

#[test]
fn digests_are_text_and_arrays() {
    let (digest, text) = (hash(Algorithm::Md5, "abc"), "900150983cd24fb0d6963f7d28e17f72");
    assert_eq!((digest.to_string().as_str(), format!("0x{digest:X}").parse()), (text, Ok(digest)));
    let array = <[u8; 16]>::try_from(digest).unwrap();
    assert_eq!(digest, array);
    assert_eq!(array, digest);
    assert!(Digest::from(array) == digest && digest != [0x90, 0x01]);
    assert!(<[u8; 32]>::try_from(digest).is_err());
    for wrong in ["", "0x0x00", "9", &text.repeat(5)] {
        assert!(wrong.parse::<Digest>().is_err(), "{wrong}");
    }
}
