//! Hashes, HMAC and PBKDF2.

use std::ffi::c_int;

use hashes::{Algorithm, Hmac, Prefix};

use crate::algorithm::known;
use crate::arguments::{in_place, input, inputs, output, put};
use crate::status::{guarded, Failure, ABREAST_MISMATCH};

/// The length of an algorithm's digests in bytes, or 0 if it is unknown.
#[no_mangle]
pub extern "C" fn abreast_digest_len(algorithm: c_int) -> usize {
    known(algorithm).map_or(0, Algorithm::digest_len)
}

/// Hashes one message.
#[no_mangle]
pub unsafe extern "C" fn abreast_hash(
    algorithm: c_int,
    message: *const u8,
    message_len: usize,
    digest: *mut u8,
    digest_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        put(&hashes::hash(known(algorithm)?, input(message, message_len)?), digest, digest_len)
    })
}

/// Hashes `count` messages of any lengths, and writes the digests back to back.
#[no_mangle]
pub unsafe extern "C" fn abreast_hash_many(
    algorithm: c_int,
    messages: *const *const u8,
    lengths: *const usize,
    count: usize,
    digests: *mut u8,
    digests_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        let algorithm = known(algorithm)?;
        let digests = output(digests, digests_len, count, algorithm.digest_len())?;
        Ok(hashes::hash_many_into(algorithm, &inputs(messages, lengths, count)?, digests)?)
    })
}

/// Hashes `count` messages that lie back to back in `data`. `message_len` must not be 0.
#[no_mangle]
pub unsafe extern "C" fn abreast_hash_fixed(
    algorithm: c_int,
    data: *const u8,
    message_len: usize,
    count: usize,
    digests: *mut u8,
    digests_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        let algorithm = known(algorithm)?;
        let digests = output(digests, digests_len, count, algorithm.digest_len())?;
        Ok(hashes::hash_fixed_into(
            algorithm,
            input(data, message_len.saturating_mul(count))?,
            message_len,
            digests,
        )?)
    })
}

/// Like abreast_hash_many, but hashes `prefix` followed by each message. The prefix may have any
/// length, and nothing is joined in memory.
#[no_mangle]
pub unsafe extern "C" fn abreast_hash_many_prefixed(
    algorithm: c_int,
    prefix: *const u8,
    prefix_len: usize,
    messages: *const *const u8,
    lengths: *const usize,
    count: usize,
    digests: *mut u8,
    digests_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        let algorithm = known(algorithm)?;
        let digests = output(digests, digests_len, count, algorithm.digest_len())?;
        let prefix = Prefix::new(algorithm, input(prefix, prefix_len)?);
        Ok(prefix.hash_many_into(&inputs(messages, lengths, count)?, digests)?)
    })
}

/// The same for messages that lie in `data`, as in a column of Arrow. Message `i` runs from
/// `offsets[i]` to `offsets[i + 1]`, so there are `count + 1` offsets. The prefix may be empty.
#[no_mangle]
pub unsafe extern "C" fn abreast_hash_offsets_prefixed(
    algorithm: c_int,
    prefix: *const u8,
    prefix_len: usize,
    data: *const u8,
    data_len: usize,
    offsets: *const i64,
    count: usize,
    digests: *mut u8,
    digests_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        let algorithm = known(algorithm)?;
        let digests = output(digests, digests_len, count, algorithm.digest_len())?;
        let offsets = input(offsets, if count == 0 { 0 } else { count + 1 })?;
        let prefix = Prefix::new(algorithm, input(prefix, prefix_len)?);
        Ok(prefix.hash_offsets_into(input(data, data_len)?, offsets, digests)?)
    })
}

/// The Merkle Tree Hash of RFC 6962 over `count` entries of any lengths.
#[no_mangle]
pub unsafe extern "C" fn abreast_merkle_tree_hash(
    algorithm: c_int,
    entries: *const *const u8,
    lengths: *const usize,
    count: usize,
    digest: *mut u8,
    digest_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        let root = hashes::merkle_tree_hash(known(algorithm)?, &inputs(entries, lengths, count)?);
        put(&root, digest, digest_len)
    })
}

/// Fills all `output_len` bytes of `output` with the SHAKE of one message.
#[no_mangle]
pub unsafe extern "C" fn abreast_xof(
    algorithm: c_int,
    message: *const u8,
    message_len: usize,
    output: *mut u8,
    output_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        let output = in_place(output, output_len)?;
        Ok(hashes::xof_into(known(algorithm)?, input(message, message_len)?, output)?)
    })
}

/// Writes `bytes_per_output` bytes of SHAKE for each of `count` messages, back to back.
#[no_mangle]
pub unsafe extern "C" fn abreast_xof_many(
    algorithm: c_int,
    messages: *const *const u8,
    lengths: *const usize,
    count: usize,
    bytes_per_output: usize,
    outputs: *mut u8,
    outputs_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        let outputs = output(outputs, outputs_len, count, bytes_per_output)?;
        let messages = inputs(messages, lengths, count)?;
        Ok(hashes::xof_many_into(known(algorithm)?, &messages, bytes_per_output, outputs)?)
    })
}

/// The HMAC of one message.
#[no_mangle]
pub unsafe extern "C" fn abreast_hmac(
    algorithm: c_int,
    key: *const u8,
    key_len: usize,
    message: *const u8,
    message_len: usize,
    mac: *mut u8,
    mac_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        put(
            &hashes::hmac(known(algorithm)?, input(key, key_len)?, input(message, message_len)?),
            mac,
            mac_len,
        )
    })
}

/// ABREAST_OK if `tag` is the whole HMAC of the message, compared in constant time.
#[no_mangle]
pub unsafe extern "C" fn abreast_hmac_verify(
    algorithm: c_int,
    key: *const u8,
    key_len: usize,
    message: *const u8,
    message_len: usize,
    tag: *const u8,
    tag_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        let mut hmac = Hmac::new(known(algorithm)?, input(key, key_len)?);
        hmac.update(input(message, message_len)?);
        if hmac.verify(input(tag, tag_len)?) {
            Ok(())
        } else {
            Err(Failure(ABREAST_MISMATCH))
        }
    })
}

/// The HMACs of `count` messages, back to back. `key_count` is 1 or `count`.
#[no_mangle]
pub unsafe extern "C" fn abreast_hmac_many(
    algorithm: c_int,
    keys: *const *const u8,
    key_lengths: *const usize,
    key_count: usize,
    messages: *const *const u8,
    lengths: *const usize,
    count: usize,
    macs: *mut u8,
    macs_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        let algorithm = known(algorithm)?;
        let macs = output(macs, macs_len, count, algorithm.digest_len())?;
        Ok(hashes::hmac_many_into(
            algorithm,
            &inputs(keys, key_lengths, key_count)?,
            &inputs(messages, lengths, count)?,
            macs,
        )?)
    })
}

/// Derives `bytes_per_key` bytes from each of `count` passwords, back to back. `salt_count` is 1 or `count`.
#[no_mangle]
pub unsafe extern "C" fn abreast_pbkdf2_many(
    algorithm: c_int,
    passwords: *const *const u8,
    lengths: *const usize,
    count: usize,
    salts: *const *const u8,
    salt_lengths: *const usize,
    salt_count: usize,
    iterations: u32,
    bytes_per_key: usize,
    keys: *mut u8,
    keys_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        let keys = output(keys, keys_len, count, bytes_per_key)?;
        let (passwords, salts) =
            (inputs(passwords, lengths, count)?, inputs(salts, salt_lengths, salt_count)?);
        Ok(hashes::pbkdf2_many_into(
            known(algorithm)?,
            &passwords,
            &salts,
            iterations,
            bytes_per_key,
            keys,
        )?)
    })
}
