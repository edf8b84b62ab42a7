//! Published answers, and RustCrypto's.

use abreast_ciphers::Cipher;
use abreast_ciphers::rustcrypto::cipher::consts::{U1, U12, U16, U128};
use abreast_ciphers::rustcrypto::cipher::{BlockCipherDecrypt, BlockCipherEncrypt, KeyInit};
use abreast_ciphers::rustcrypto::{self as ours, cipher::array::Array};
use abreast_testkit::{Case, bytes, cases};
use aes_gcm::AesGcm;
use aes_gcm::aead::{Aead, Payload};
use xts_mode::Xts128;

use crate::{New, after, hex, variants};

fn check_ecb(new: New, key: &[u8], plaintext: &[u8], ciphertext: &[u8]) {
    for cipher in variants(new(key)) {
        assert_eq!(after(plaintext, |data| cipher.encrypt_ecb(data)), ciphertext, "{cipher:?}");
        assert_eq!(after(ciphertext, |data| cipher.decrypt_ecb(data)), plaintext, "{cipher:?}");
    }
}

/// From FIPS 197, NESSIE, and the IDEA NXT package.
#[test]
fn one_of_each() {
    let (counting, fox_key) = (
        hex("00112233445566778899aabbccddeeff"),
        hex("00112233445566778899aabbccddeeffffeeddccbbaa99887766554433221100"),
    );
    check_ecb(
        Cipher::aes,
        &(0..16).collect::<Vec<_>>(),
        &counting,
        &hex("69c4e0d86a7b0430d8cdb78070b4c55a"),
    );
    check_ecb(
        Cipher::serpent,
        &(1_u128 << 127).to_be_bytes(),
        &[0; 16],
        &hex("264e5481eff42a4606abda06c0bfda3d"),
    );
    // Only 16 and 32 are published. The other lengths are from a model of the specification.
    for (len, ciphertext) in [
        (0, "b494f7ec6fb8c1214d8704893ae017d0"),
        (1, "78fd913edb1e61db505c8edec8a8b137"),
        (16, "849e0f0682f50cd588ae073006a10bee"),
        (31, "417696a406fddef735c1a4ba09754d7f"),
        (32, "45ccb1030f67b768247f530266bc4996"),
    ] {
        check_ecb(
            Cipher::fox128,
            &fox_key[..len],
            &hex("0123456789abcdeffedcba9876543210"),
            &hex(ciphertext),
        );
    }
}

fn theirs<C: KeyInit + BlockCipherEncrypt<BlockSize = U16>>(
    key: &[u8],
    plaintext: &[u8],
) -> Vec<u8> {
    let mut data = plaintext.to_vec();
    C::new_from_slice(key).unwrap().encrypt_blocks(Array::slice_as_chunks_mut(&mut data).0);
    data
}

/// Every lane gets its own block.
#[test]
fn against_rustcrypto() {
    let (key, plaintext) = (bytes(1, 32), bytes(2, 131 * 16));
    for (len, aes) in [
        (16, theirs::<aes::Aes128> as fn(&[u8], &[u8]) -> _),
        (24, theirs::<aes::Aes192>),
        (32, theirs::<aes::Aes256>),
    ] {
        let key = &key[..len];
        check_ecb(Cipher::aes, key, &plaintext, &aes(key, &plaintext));
        check_ecb(Cipher::serpent, key, &plaintext, &theirs::<serpent::Serpent>(key, &plaintext));
    }
    assert_eq!(
        theirs::<ours::Serpent192>(&key[..24], &plaintext),
        theirs::<serpent::Serpent>(&key[..24], &plaintext)
    );
    let (cipher, mut data) = (
        ours::Fox128Key256::new_from_slice(&key).unwrap(),
        theirs::<ours::Fox128Key256>(&key, &plaintext),
    );
    cipher.decrypt_blocks(Array::slice_as_chunks_mut(&mut data).0);
    assert_eq!(data, plaintext);
}

fn check_file(new: New, file: &str) {
    for case in cases(file) {
        let (key, plaintext, ciphertext) =
            (case.bytes("KEY"), case.bytes("PLAINTEXT"), case.bytes("CIPHERTEXT"));
        if !case.has("IV") {
            check_ecb(new, &key, &plaintext, &ciphertext);
            continue;
        }
        let iv = case.bytes("IV");
        for cipher in variants(new(&key)) {
            if file.contains("CTR") {
                assert_eq!(
                    after(&plaintext, |data| cipher.apply_ctr(&iv, data)),
                    ciphertext,
                    "{cipher:?}, {file}"
                );
            } else {
                assert_eq!(
                    after(&plaintext, |data| cipher.encrypt_cbc(&iv, data)),
                    ciphertext,
                    "{cipher:?}, {file}"
                );
                assert_eq!(
                    after(&ciphertext, |data| cipher.decrypt_cbc(&iv, data)),
                    plaintext,
                    "{cipher:?}, {file}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs the public test files"]
fn block_modes() {
    for bits in [128, 192, 256] {
        for set in ["GFSbox", "KeySbox", "VarKey", "VarTxt", "MMT"] {
            check_file(Cipher::aes, &format!("aes/ECB{set}{bits}.rsp"));
            check_file(Cipher::aes, &format!("aes/CBC{set}{bits}.rsp"));
        }
        check_file(Cipher::serpent, &format!("serpent/nessie-{bits}.rsp"));
    }
    for name in ["ECB-sp800-38a", "CBC-sp800-38a", "CTR-sp800-38a", "CTR-rfc3686"] {
        check_file(Cipher::aes, &format!("aes/{name}.rsp"));
    }
    check_file(Cipher::fox128, "fox128/fox128.rsp");
}

/// CBC on zeros encrypts its IV over and over.
#[test]
#[ignore = "needs the public test files"]
fn slow_serpent_iterated() {
    for bits in [128, 192, 256] {
        let mut cases = cases(&format!("serpent/nessie-{bits}.rsp"));
        cases.retain(|case| case.has("ITER1000"));
        assert!(!cases.is_empty());
        let ciphers: Vec<_> =
            cases.iter().map(|case| variants(Cipher::serpent(&case.bytes("KEY")))).collect();
        let ivs: Vec<_> = cases.iter().map(|case| case.bytes("PLAINTEXT")).collect();
        for variant in 0..ciphers[0].len() {
            let mut chains = vec![vec![0; 16_000]; cases.len()];
            let messages = ciphers
                .iter()
                .zip(&ivs)
                .zip(&mut chains)
                .map(|((ciphers, iv), data)| (&ciphers[variant], &iv[..], &mut data[..]));
            Cipher::encrypt_cbc_many(messages).unwrap();
            for (chain, case) in chains.iter().zip(&cases) {
                assert_eq!(
                    [&chain[1584..1600], &chain[15_984..]],
                    [case.bytes("ITER100"), case.bytes("ITER1000")]
                );
            }
        }
    }
}

fn check_gcm<G: Aead>(gcm: G, case: &Case) {
    let (nonce, aad) = (Array::try_from(&case.bytes("IV")[..]).unwrap(), case.bytes("AAD"));
    let sealed = [case.bytes("CT"), case.bytes("Tag")].concat();
    let opened = gcm.decrypt(&nonce, Payload { msg: &sealed, aad: &aad }).ok();
    assert_eq!(opened, (!case.has("FAIL")).then(|| case.bytes("PT")));
    if let Some(plaintext) = opened {
        assert_eq!(gcm.encrypt(&nonce, Payload { msg: &plaintext, aad: &aad }).unwrap(), sealed);
    }
}

#[test]
#[ignore = "needs the public test files"]
fn gcm_on_our_kernels() {
    let files = [128, 192, 256].map(|bits| {
        [format!("aes/gcmEncryptExtIV{bits}.rsp"), format!("aes/gcmDecrypt{bits}.rsp")]
    });
    for case in files.as_flattened().iter().flat_map(|file| cases(file)) {
        for cipher in variants(Cipher::aes(&case.bytes("Key"))) {
            match (case.bytes("IV").len(), case.bytes("Tag").len()) {
                (1, 12) => check_gcm(AesGcm::<_, U1, U12>::from(cipher), &case),
                (1, 16) => check_gcm(AesGcm::<_, U1, U16>::from(cipher), &case),
                (12, 12) => check_gcm(AesGcm::<_, U12, U12>::from(cipher), &case),
                (12, 16) => check_gcm(AesGcm::<_, U12, U16>::from(cipher), &case),
                (128, 12) => check_gcm(AesGcm::<_, U128, U12>::from(cipher), &case),
                (128, 16) => check_gcm(AesGcm::<_, U128, U16>::from(cipher), &case),
                other => panic!("IV and tag of {other:?} bytes"),
            }
        }
    }
}

#[test]
#[ignore = "needs the public test files"]
fn xts_on_our_kernels() {
    for case in ["aes/XTSGenAES128.rsp", "aes/XTSGenAES256.rsp"].into_iter().flat_map(cases) {
        let (key, tweak) = (case.bytes("Key"), Array::try_from(&case.bytes("i")[..]).unwrap());
        let (data_key, tweak_key) = key.split_at(key.len() / 2);
        for (first, second) in
            variants(Cipher::aes(data_key)).into_iter().zip(variants(Cipher::aes(tweak_key)))
        {
            let (xts, mut data) = (Xts128::new(first, second), case.bytes("PT"));
            xts.encrypt_sector(&mut data, tweak);
            assert_eq!(data, case.bytes("CT"));
            xts.decrypt_sector(&mut data, tweak);
            assert_eq!(data, case.bytes("PT"));
        }
    }
}
