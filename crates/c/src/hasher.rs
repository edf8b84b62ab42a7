//! Messages that arrive in pieces.

use std::ffi::c_int;

use hashes::Hasher;

use crate::algorithm::known;
use crate::arguments::{
    free, hand_over, in_place, input, inputs, object, object_mut, objects_mut, put, put_sized,
};
use crate::status::guarded;

/// No saved state of one algorithm is longer.
#[allow(dead_code, reason = "it is for the header")]
pub const ABREAST_MAX_STATE_LEN: usize = 2048;

/// A message that arrives in pieces.
pub struct AbreastHasher(Hasher);

/// Starts a message, and sets `*hasher`. Free it with abreast_hasher_free.
#[no_mangle]
pub unsafe extern "C" fn abreast_hasher_new(
    algorithm: c_int,
    hasher: *mut *mut AbreastHasher,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe { hand_over(hasher, AbreastHasher(Hasher::new(known(algorithm)?))) })
}

/// Appends a piece to the message.
#[no_mangle]
pub unsafe extern "C" fn abreast_hasher_update(
    hasher: *mut AbreastHasher,
    piece: *const u8,
    piece_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        object_mut(hasher)?.0.update(input(piece, piece_len)?);
        Ok(())
    })
}

/// Appends a piece to each of `count` different messages, side by side.
#[no_mangle]
pub unsafe extern "C" fn abreast_hasher_update_many(
    hashers: *const *mut AbreastHasher,
    pieces: *const *const u8,
    lengths: *const usize,
    count: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        Hasher::update_many(
            objects_mut(hashers, count)?
                .into_iter()
                .map(|hasher| &mut hasher.0)
                .zip(inputs(pieces, lengths, count)?),
        );
        Ok(())
    })
}

/// Writes the digest of the message so far. More pieces may follow.
#[no_mangle]
pub unsafe extern "C" fn abreast_hasher_digest(
    hasher: *const AbreastHasher,
    digest: *mut u8,
    digest_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe { put(&object(hasher)?.0.clone().finalize(), digest, digest_len) })
}

/// Fills all `output_len` bytes of `output` with the SHAKE of the message so far. More pieces may
/// follow.
#[no_mangle]
pub unsafe extern "C" fn abreast_hasher_xof(
    hasher: *const AbreastHasher,
    output: *mut u8,
    output_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        Ok(object(hasher)?.0.clone().finalize_xof(in_place(output, output_len)?)?)
    })
}

/// Sets `*copy` to a hasher of the same message so far. Free it with abreast_hasher_free.
#[no_mangle]
pub unsafe extern "C" fn abreast_hasher_copy(
    hasher: *const AbreastHasher,
    copy: *mut *mut AbreastHasher,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe { hand_over(copy, AbreastHasher(object(hasher)?.0.clone())) })
}

/// Forgets the message so far.
#[no_mangle]
pub unsafe extern "C" fn abreast_hasher_reset(hasher: *mut AbreastHasher) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe { object_mut(hasher).map(|hasher| hasher.0.reset()) })
}

/// Writes the state for abreast_hasher_restore, and sets `*written` to its length. Any process, CPU or
/// later release can go on from it. It holds up to a block of the message in the clear.
#[no_mangle]
pub unsafe extern "C" fn abreast_hasher_save(
    hasher: *const AbreastHasher,
    state: *mut u8,
    state_len: usize,
    written: *mut usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe { put_sized(&object(hasher)?.0.save()?, state, state_len, written) })
}

/// Sets `*hasher` to the one that was saved as exactly these bytes. Free it with abreast_hasher_free.
#[no_mangle]
pub unsafe extern "C" fn abreast_hasher_restore(
    algorithm: c_int,
    state: *const u8,
    state_len: usize,
    hasher: *mut *mut AbreastHasher,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        hand_over(
            hasher,
            AbreastHasher(Hasher::restore(known(algorithm)?, input(state, state_len)?)?),
        )
    })
}

/// Frees a hasher. NULL is allowed.
#[no_mangle]
pub unsafe extern "C" fn abreast_hasher_free(hasher: *mut AbreastHasher) {
    // SAFETY: the header allows only NULL, or an object of ours that is not used again.
    unsafe { free(hasher) };
}
