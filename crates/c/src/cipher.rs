//! The ciphers. All work in place.

use std::ffi::c_int;

use ciphers::{Cipher, Snow2};

use crate::arguments::{
    all_in_place, free, hand_over, in_place, input, object, object_mut, objects_mut,
};
use crate::status::{guarded, Failure, ABREAST_UNKNOWN_ALGORITHM};

/// AES, with a key of 16, 24 or 32 bytes.
pub const ABREAST_AES: c_int = 101;
/// Serpent in NESSIE's byte order, with a key of 16, 24 or 32 bytes.
pub const ABREAST_SERPENT: c_int = 102;
/// FOX128 with 16 rounds, and a key of 0 to 32 bytes.
pub const ABREAST_FOX128: c_int = 103;

/// A block cipher with its key.
pub struct AbreastCipher(Cipher);

/// A SNOW 2.0 keystream.
pub struct AbreastSnow2(Snow2);

/// Expands a key, and sets `*cipher`. Free it with abreast_cipher_free.
#[no_mangle]
pub unsafe extern "C" fn abreast_cipher_new(
    algorithm: c_int,
    key: *const u8,
    key_len: usize,
    cipher: *mut *mut AbreastCipher,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        let new = match algorithm {
            ABREAST_AES => Cipher::aes,
            ABREAST_SERPENT => Cipher::serpent,
            ABREAST_FOX128 => Cipher::fox128,
            _ => return Err(Failure(ABREAST_UNKNOWN_ALGORITHM)),
        };
        hand_over(cipher, AbreastCipher(new(input(key, key_len)?)?))
    })
}

/// Wipes the key and frees the cipher. NULL is allowed.
#[no_mangle]
pub unsafe extern "C" fn abreast_cipher_free(cipher: *mut AbreastCipher) {
    // SAFETY: the header allows only NULL, or an object of ours that is not used again.
    unsafe { free(cipher) };
}

/// Encrypts whole blocks of 16 bytes, each on its own.
#[no_mangle]
pub unsafe extern "C" fn abreast_encrypt_ecb(
    cipher: *const AbreastCipher,
    data: *mut u8,
    data_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe { Ok(object(cipher)?.0.encrypt_ecb(in_place(data, data_len)?)?) })
}

/// Decrypts whole blocks of 16 bytes, each on its own.
#[no_mangle]
pub unsafe extern "C" fn abreast_decrypt_ecb(
    cipher: *const AbreastCipher,
    data: *mut u8,
    data_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe { Ok(object(cipher)?.0.decrypt_ecb(in_place(data, data_len)?)?) })
}

/// Encrypts whole blocks in CBC mode, without padding.
#[no_mangle]
pub unsafe extern "C" fn abreast_encrypt_cbc(
    cipher: *const AbreastCipher,
    iv: *const u8,
    iv_len: usize,
    data: *mut u8,
    data_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        Ok(object(cipher)?.0.encrypt_cbc(input(iv, iv_len)?, in_place(data, data_len)?)?)
    })
}

/// Decrypts whole blocks in CBC mode.
#[no_mangle]
pub unsafe extern "C" fn abreast_decrypt_cbc(
    cipher: *const AbreastCipher,
    iv: *const u8,
    iv_len: usize,
    data: *mut u8,
    data_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        Ok(object(cipher)?.0.decrypt_cbc(input(iv, iv_len)?, in_place(data, data_len)?)?)
    })
}

/// Encrypts `count` messages in CBC mode, side by side, each with its cipher and its IV of 16 bytes.
#[no_mangle]
pub unsafe extern "C" fn abreast_encrypt_cbc_many(
    ciphers: *const *const AbreastCipher,
    ivs: *const *const u8,
    messages: *const *mut u8,
    lengths: *const usize,
    count: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        let jobs = input(ciphers, count)?
            .iter()
            .zip(input(ivs, count)?)
            .zip(all_in_place(messages, lengths, count)?);
        let jobs =
            jobs.map(|((&cipher, &iv), data)| Ok((&object(cipher)?.0, input(iv, 16)?, data)));
        Ok(Cipher::encrypt_cbc_many(jobs.collect::<Result<Vec<_>, Failure>>()?)?)
    })
}

/// Encrypts or decrypts in CTR mode, from `position` bytes into the stream. The IV is the first
/// block of a 128-bit big-endian counter.
#[no_mangle]
pub unsafe extern "C" fn abreast_ctr(
    cipher: *const AbreastCipher,
    iv: *const u8,
    iv_len: usize,
    position: u64,
    data: *mut u8,
    data_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        let mut ctr = object(cipher)?.0.ctr(input(iv, iv_len)?)?;
        ctr.seek(position);
        ctr.apply(in_place(data, data_len)?);
        Ok(())
    })
}

/// Starts a keystream from a key of 16 or 32 bytes, and sets `*stream`. Free it with abreast_snow2_free.
#[no_mangle]
pub unsafe extern "C" fn abreast_snow2_new(
    key: *const u8,
    key_len: usize,
    iv: *const u8,
    iv_len: usize,
    stream: *mut *mut AbreastSnow2,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        hand_over(stream, AbreastSnow2(Snow2::new(input(key, key_len)?, input(iv, iv_len)?)?))
    })
}

/// Encrypts or decrypts the next bytes of the stream. This is not constant-time.
#[no_mangle]
pub unsafe extern "C" fn abreast_snow2_apply(
    stream: *mut AbreastSnow2,
    data: *mut u8,
    data_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        object_mut(stream)?.0.apply(in_place(data, data_len)?);
        Ok(())
    })
}

/// Encrypts or decrypts the next bytes of `count` different streams, side by side.
#[no_mangle]
pub unsafe extern "C" fn abreast_snow2_apply_many(
    streams: *const *mut AbreastSnow2,
    messages: *const *mut u8,
    lengths: *const usize,
    count: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        Snow2::apply_many(
            objects_mut(streams, count)?
                .into_iter()
                .map(|stream| &mut stream.0)
                .zip(all_in_place(messages, lengths, count)?),
        );
        Ok(())
    })
}

/// Wipes and frees a stream. NULL is allowed.
#[no_mangle]
pub unsafe extern "C" fn abreast_snow2_free(stream: *mut AbreastSnow2) {
    // SAFETY: the header allows only NULL, or an object of ours that is not used again.
    unsafe { free(stream) };
}
