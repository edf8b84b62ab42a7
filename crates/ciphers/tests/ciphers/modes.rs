//! Each mode on each kernel, against its definition written out over single blocks.

use abreast_ciphers::{Backend, Cipher};
use abreast_testkit::{bytes, seeded};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::{CIPHERS, after, variants};

/// One block through the first kernel, which shares no vector code with the others.
fn encrypt_block(cipher: &Cipher, block: u128) -> u128 {
    let plain = cipher.clone().with_kernel(cipher.kernels().next().unwrap().name()).unwrap();
    u128::from_be_bytes(
        after(&block.to_be_bytes(), |data| plain.encrypt_ecb(data)).try_into().unwrap(),
    )
}

fn ctr(cipher: &Cipher, iv: u128, data: &[u8]) -> Vec<u8> {
    let keystream =
        (0..).flat_map(|index| encrypt_block(cipher, iv.wrapping_add(index)).to_be_bytes());
    data.iter().zip(keystream).map(|(byte, key)| byte ^ key).collect()
}

fn cbc(cipher: &Cipher, mut last: u128, data: &[u8]) -> Vec<u8> {
    let blocks = data.as_chunks().0.iter().flat_map(|block| {
        last = encrypt_block(cipher, last ^ u128::from_be_bytes(*block));
        last.to_be_bytes()
    });
    blocks.collect()
}

#[test]
fn block_counts_around_every_width() {
    let data = bytes(1, 130 * 16);
    let fox_12: crate::New = |key| Cipher::fox128_with_rounds(key, 12);
    for new in CIPHERS.into_iter().chain([fox_12]) {
        let ciphers = variants(new(&bytes(2, 24)));
        let ecb: Vec<_> = data.chunks(16).flat_map(|block| cbc(&ciphers[0], 0, block)).collect();
        let (chained, iv) = (cbc(&ciphers[0], 5, &data), 5_u128.to_be_bytes());
        for cipher in &ciphers {
            for len in [0, 1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 49, 63, 64, 65, 130]
                .map(|blocks| 16 * blocks)
            {
                let plain = &data[..len];
                assert_eq!(
                    after(plain, |data| cipher.encrypt_ecb(data)),
                    ecb[..len],
                    "{cipher:?}, {len}"
                );
                assert_eq!(
                    after(&ecb[..len], |data| cipher.decrypt_ecb(data)),
                    plain,
                    "{cipher:?}, {len}"
                );
                assert_eq!(
                    after(plain, |data| cipher.encrypt_cbc(&iv, data)),
                    chained[..len],
                    "{cipher:?}, {len}"
                );
                assert_eq!(
                    after(&chained[..len], |data| cipher.decrypt_cbc(&iv, data)),
                    plain,
                    "{cipher:?}, {len}"
                );
            }
        }
    }
}

#[test]
fn the_counter_carries_across_32_64_and_128_bits() {
    let data = bytes(3, 150 * 16 + 5);
    for new in CIPHERS {
        let ciphers = variants(new(&bytes(4, 16)));
        for boundary in [1 << 32, 1 << 64, 0xabc << 96, 0_u128] {
            for iv in [1, 64, 71].map(|before| boundary.wrapping_sub(before)) {
                let expected = ctr(&ciphers[0], iv, &data);
                for cipher in &ciphers {
                    let found = after(&data, |data| {
                        cipher.ctr(&iv.to_be_bytes()).map(|mut ctr| ctr.apply(data))
                    });
                    assert!(found == expected, "{cipher:?}, {iv:x}");
                }
            }
        }
    }
}

/// Long runs of AES share their first rounds between counters that end in the same byte.
#[test]
fn long_aes_runs_from_any_last_byte_and_across_any_carry() {
    let data = bytes(5, 2500 * 16 + 7);
    let upper = u128::from_be_bytes(bytes(6, 16).try_into().unwrap());
    let last_bytes = [0, 1, 15, 16, 17, 31, 100, 224, 240, 255].map(|last| upper << 8 | last);
    let carries = [16, 24, 32, 40, 48, 64].map(|bits| (upper << bits) - 700);
    let keys = [16, 24, 32].into_iter().cycle();
    for (iv, key_len) in last_bytes.into_iter().chain(carries).chain([u128::MAX - 700]).zip(keys) {
        let ciphers = variants(Cipher::aes(&bytes(7, key_len)));
        let expected = ctr(&ciphers[0], iv, &data);
        for cipher in ciphers.iter().filter(|cipher| cipher.kernel().name().contains("aes")) {
            for len in [383 * 16, 384 * 16, 701 * 16, 2048 * 16, 2080 * 16, data.len()] {
                let found = after(&data[..len], |data| {
                    cipher.ctr(&iv.to_be_bytes()).map(|mut ctr| ctr.apply(data))
                });
                assert!(found == expected[..len], "{cipher:?}, {iv:x}, {len}");
            }
        }
    }
}

#[test]
fn seeking_to_the_far_end() {
    let cipher = Cipher::aes(&[1; 16]).unwrap();
    let (mut stream, mut data) = (cipher.ctr(&[0; 16]).unwrap(), [0; 40]);
    stream.seek(u64::MAX - 15);
    stream.apply(&mut data);
    assert_eq!(data[..], ctr(&cipher, (1 << 60) - 1, &[0; 40]));
    assert_eq!(stream.position(), 24);
}

#[cfg(unix)]
#[test]
fn nothing_is_touched_outside_the_data() {
    let mut memory = abreast_testkit::Guarded::new(1, 4096);
    for cipher in CIPHERS.into_iter().flat_map(|new| variants(new(&[1; 16]))) {
        let (end, before) = (memory.len(), memory.to_vec());
        for range in [0..1024, 0..48, end - 1024..end, end - 48..end] {
            let data = &mut memory[range];
            cipher.encrypt_cbc(&[2; 16], data).unwrap();
            cipher.decrypt_cbc(&[2; 16], data).unwrap();
            (0..2).for_each(|_| cipher.ctr(&[3; 16]).unwrap().apply(data));
        }
        assert!(memory[..] == before, "{cipher:?}");
    }
}

#[test]
fn every_default_is_constant_time() {
    for backend in Backend::available() {
        let stream =
            abreast_ciphers::Snow2::new(&[1; 16], &[2; 16]).unwrap().with_backend(backend).unwrap();
        assert!(stream.kernel().is_constant_time() && stream.kernel_for_many().is_constant_time());
    }
    for new in CIPHERS {
        for backend in Backend::available() {
            let cipher = new(&[1; 16]).unwrap().with_backend(backend).unwrap();
            let allowed = |other| {
                Backend::available()
                    .take_while(|&lower| lower != backend)
                    .chain([backend])
                    .any(|lower| lower == other)
            };
            assert!(allowed(cipher.kernel().backend()));
            assert!(cipher.kernels().all(|kernel| allowed(kernel.backend())));
            assert!(cipher.kernel().is_constant_time(), "{cipher:?}");
        }
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_split_and_order_of_a_ctr_stream(new in select(&CIPHERS[..]), variant: Index, iv: u128, lengths in vec(prop_oneof![0..40_usize, 0..1500_usize], 1..8)) {
        let ciphers = variants(new(&bytes(5, 32)));
        let data = bytes(6, lengths.iter().sum());
        let (mut stream, mut found) = (variant.get(&ciphers).ctr(&iv.to_be_bytes()).unwrap(), data.clone());
        let mut end = 0;
        for len in &lengths {
            stream.apply(&mut found[end..end + len]);
            end += len;
        }
        prop_assert_eq!(&found, &ctr(&ciphers[0], iv, &data));
        for len in lengths {
            stream.seek((end - len) as u64);
            stream.apply(&mut found[end - len..end]);
            end -= len;
        }
        prop_assert_eq!(found, data);
    }
}

/// One batch mixes every cipher, kernel and two key sizes, with more messages of each than lanes.
#[test]
fn many_cbc_messages() {
    let mut messages = Vec::new();
    for new in CIPHERS {
        for index in 0..75_u64 {
            let ciphers = variants(new(&bytes(index, if index % 9 == 0 { 32 } else { 16 })));
            let data = bytes(!index, 16 * (index * index % 23) as usize);
            let expected = cbc(&ciphers[0], index.into(), &data);
            messages.extend(ciphers.into_iter().map(|cipher| {
                (cipher, u128::from(index).to_be_bytes(), data.clone(), expected.clone())
            }));
        }
    }
    Cipher::encrypt_cbc_many(
        messages.iter_mut().map(|(cipher, iv, data, _)| (&*cipher, &iv[..], &mut data[..])),
    )
    .unwrap();
    for (cipher, iv, found, expected) in messages {
        assert_eq!(found, expected, "{cipher:?}, {iv:?}");
    }
}

#[test]
fn any_number_of_long_cbc_messages_with_a_key_each() {
    for (count, blocks, key_len) in
        [(2, 16, 16), (15, 17, 24), (16, 20, 32), (17, 23, 16), (35, 34, 32)]
    {
        for kernel in Cipher::aes(&[0; 16]).unwrap().kernels() {
            let mut messages: Vec<_> = (0..count)
                .map(|index| {
                    let cipher = Cipher::aes(&bytes(index, key_len))
                        .unwrap()
                        .with_kernel(kernel.name())
                        .unwrap();
                    let data = bytes(!index, 16 * blocks);
                    let expected = cbc(&cipher, index.into(), &data);
                    (cipher, u128::from(index).to_be_bytes(), data, expected)
                })
                .collect();
            let jobs =
                messages.iter_mut().map(|(cipher, iv, data, _)| (&*cipher, &iv[..], &mut data[..]));
            Cipher::encrypt_cbc_many(jobs).unwrap();
            for (cipher, iv, found, expected) in messages {
                assert_eq!(found, expected, "{cipher:?}, {count} messages, {iv:?}");
            }
        }
    }
}
