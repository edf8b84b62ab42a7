//! Streams of many threads that share lanes.

use std::ffi::c_int;

use hashes::{Pool, Stream};

use crate::algorithm::known;
use crate::arguments::{free, hand_over, input, object, object_mut, put, put_sized};
use crate::status::guarded;

/// Hashes the streams of many threads together, while more of them are ready than there are cores.
pub struct AbreastPool(Pool);

/// One message in a pool.
pub struct AbreastStream(Stream);

/// Sets `*pool` to a pool whose streams have a digest for each of `count` algorithms. Any number of
/// threads may use it at once. Free it with abreast_pool_free.
#[no_mangle]
pub unsafe extern "C" fn abreast_pool_new(
    algorithms: *const c_int,
    count: usize,
    pool: *mut *mut AbreastPool,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        let algorithms = input(algorithms, count)?.iter().map(|&algorithm| known(algorithm));
        hand_over(
            pool,
            AbreastPool(Pool::with_algorithms(algorithms.collect::<Result<Vec<_>, _>>()?)?),
        )
    })
}

/// Frees a pool. Its streams go on working. NULL is allowed.
#[no_mangle]
pub unsafe extern "C" fn abreast_pool_free(pool: *mut AbreastPool) {
    // SAFETY: the header allows only NULL, or an object of ours that is not used again.
    unsafe { free(pool) };
}

/// Starts a message, and sets `*stream`. Free it with abreast_stream_free.
#[no_mangle]
pub unsafe extern "C" fn abreast_stream_new(
    pool: *const AbreastPool,
    stream: *mut *mut AbreastStream,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe { hand_over(stream, AbreastStream(object(pool)?.0.stream())) })
}

/// Appends a piece to the message, and keeps no pointer to it. It may wait for other threads' calls.
#[no_mangle]
pub unsafe extern "C" fn abreast_stream_update(
    stream: *mut AbreastStream,
    piece: *const u8,
    piece_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        object_mut(stream)?.0.update(input(piece, piece_len)?);
        Ok(())
    })
}

/// Writes the digests of the message so far back to back, in the order of the pool's algorithms. More
/// pieces may follow.
#[no_mangle]
pub unsafe extern "C" fn abreast_stream_digests(
    stream: *mut AbreastStream,
    digests: *mut u8,
    digests_len: usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        let hashers = object_mut(stream)?.0.hashers().iter();
        put(
            &Vec::from_iter(hashers.flat_map(|hasher| hasher.clone().finalize().to_vec())),
            digests,
            digests_len,
        )
    })
}

/// As abreast_hasher_save, with a state for each of the pool's algorithms.
#[no_mangle]
pub unsafe extern "C" fn abreast_stream_save(
    stream: *mut AbreastStream,
    state: *mut u8,
    state_len: usize,
    written: *mut usize,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe { put_sized(&object_mut(stream)?.0.save(), state, state_len, written) })
}

/// As abreast_hasher_restore. The pool must have the same algorithms as the saved stream's.
#[no_mangle]
pub unsafe extern "C" fn abreast_stream_restore(
    pool: *const AbreastPool,
    state: *const u8,
    state_len: usize,
    stream: *mut *mut AbreastStream,
) -> c_int {
    // SAFETY: the caller keeps the header's rules for pointers, which is all that `arguments` needs.
    guarded(|| unsafe {
        hand_over(stream, AbreastStream(object(pool)?.0.restore(input(state, state_len)?)?))
    })
}

/// Frees a stream. NULL is allowed.
#[no_mangle]
pub unsafe extern "C" fn abreast_stream_free(stream: *mut AbreastStream) {
    // SAFETY: the header allows only NULL, or an object of ours that is not used again.
    unsafe { free(stream) };
}
