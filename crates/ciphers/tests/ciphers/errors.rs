//! Bad arguments, and what `Debug` shows.

use abreast_ciphers::{Backend, Cipher, Snow2};

fn message<T: std::fmt::Debug>(result: Result<T, abreast_ciphers::Error>) -> String {
    result.unwrap_err().to_string()
}

#[test]
fn errors_name_the_right_length() {
    assert_eq!(message(Cipher::aes(&[0; 17])), "a key of AES has 16, 24 or 32 bytes, not 17");
    assert_eq!(message(Cipher::serpent(&[])), "a key of Serpent has 16, 24 or 32 bytes, not 0");
    assert_eq!(message(Cipher::fox128(&[0; 33])), "a key of FOX128 has 0 to 32 bytes, not 33");
    assert_eq!(
        message(Cipher::fox128_with_rounds(&[], 256)),
        "FOX128 has 12 to 255 rounds, not 256"
    );
    assert_eq!(
        message(Snow2::new(&[0; 24], &[0; 16])),
        "a key of SNOW 2.0 has 16 or 32 bytes, not 24"
    );
    assert_eq!(message(Snow2::new(&[0; 16], &[0; 12])), "an IV has 16 bytes, not 12");
    let missing = *Backend::ALL.iter().find(|backend| !backend.is_available()).unwrap();
    assert!(
        message(Cipher::aes(&[0; 16]).unwrap().with_backend(missing)).contains("lacks the backend")
    );
    assert!(
        message(Cipher::aes(&[0; 16]).unwrap().with_kernel("gfni")).contains("no kernel \"gfni\"")
    );
}

#[test]
fn a_failed_call_changes_nothing() {
    let (cipher, iv) = (Cipher::aes(&[0; 16]).unwrap(), &[0; 16][..]);
    let (mut whole, mut ragged) = ([7; 32], [7; 33]);
    for result in [
        cipher.encrypt_ecb(&mut ragged),
        cipher.decrypt_ecb(&mut ragged),
        cipher.encrypt_cbc(iv, &mut ragged),
        cipher.decrypt_cbc(iv, &mut ragged),
        Cipher::encrypt_cbc_many([(&cipher, iv, &mut whole[..]), (&cipher, iv, &mut ragged)]),
    ] {
        assert!(message(result).contains("a multiple of 16 bytes, not 33"));
    }
    for result in [
        cipher.encrypt_cbc(&iv[1..], &mut whole),
        cipher.decrypt_cbc(&iv[1..], &mut whole),
        cipher.ctr(&iv[1..]).map(drop),
        cipher.apply_ctr(&iv[1..], &mut []),
    ] {
        assert_eq!(message(result), "an IV has 16 bytes, not 15");
    }
    assert_eq!((whole, ragged), ([7; 32], [7; 33]));
}

#[test]
fn debug_shows_no_key() {
    let cipher = Cipher::serpent(&[1; 16]).unwrap().with_kernel("portable").unwrap();
    assert_eq!(
        format!("{:?}", cipher.ctr(&[2; 16]).unwrap()),
        "Ctr { cipher: Serpent { kernel: \"portable\", .. }, position: 0, .. }"
    );
    assert_eq!(
        format!("{:?}", Snow2::new(&[1; 16], &[2; 16]).unwrap().with_kernel("table").unwrap()),
        "Snow2 { kernel: \"table\", kernel_for_many: \"table\", .. }"
    );
}
