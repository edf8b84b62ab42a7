//! Status codes, and the boundary that no panic crosses.

use std::ffi::{c_char, c_int};
use std::panic::{catch_unwind, AssertUnwindSafe};

/// Success.
pub const ABREAST_OK: c_int = 0;
/// A pointer is NULL.
pub const ABREAST_NULL_POINTER: c_int = 1;
/// The algorithm or cipher is none of the constants.
pub const ABREAST_UNKNOWN_ALGORITHM: c_int = 2;
/// The output is too short.
pub const ABREAST_SHORT_OUTPUT: c_int = 3;
/// A length or count is not one that the function takes.
pub const ABREAST_BAD_LENGTH: c_int = 4;
/// The key has a length that the cipher does not take.
pub const ABREAST_BAD_KEY_LENGTH: c_int = 5;
/// The IV does not have 16 bytes.
pub const ABREAST_BAD_IV_LENGTH: c_int = 6;
/// PBKDF2 was given zero iterations.
pub const ABREAST_NO_ITERATIONS: c_int = 7;
/// The tag is not the message's MAC.
pub const ABREAST_MISMATCH: c_int = 8;
/// One object is given twice in a call that changes each.
pub const ABREAST_REPEATED_OBJECT: c_int = 9;
/// A fault in abreast itself.
pub const ABREAST_INTERNAL_ERROR: c_int = 10;
/// Output of any length was asked of an algorithm other than SHAKE.
pub const ABREAST_NOT_EXTENDABLE: c_int = 11;
/// The bytes are no saved state, or a damaged one.
pub const ABREAST_DAMAGED_STATE: c_int = 12;
/// The saved state is of another algorithm, or of a later version of the format.
pub const ABREAST_FOREIGN_STATE: c_int = 13;

/// A status as text, which lasts forever and is never NULL.
#[no_mangle]
pub extern "C" fn abreast_status_text(status: c_int) -> *const c_char {
    let text = match status {
        ABREAST_OK => "success\0",
        ABREAST_NULL_POINTER => "a pointer is NULL\0",
        ABREAST_UNKNOWN_ALGORITHM => "unknown algorithm\0",
        ABREAST_SHORT_OUTPUT => "the output buffer is too short\0",
        ABREAST_BAD_LENGTH => "a length or count is not one that this function takes; see abreast.h\0",
        ABREAST_BAD_KEY_LENGTH => "wrong key length: AES and Serpent take 16, 24 or 32 bytes, FOX128 0 to 32, SNOW 2.0 16 or 32\0",
        ABREAST_BAD_IV_LENGTH => "an IV has 16 bytes\0",
        ABREAST_NO_ITERATIONS => "PBKDF2 needs at least one iteration\0",
        ABREAST_MISMATCH => "the tag does not match\0",
        ABREAST_REPEATED_OBJECT => "an object is given twice\0",
        ABREAST_INTERNAL_ERROR => "internal error in abreast\0",
        ABREAST_NOT_EXTENDABLE => "only SHAKE gives output of any length\0",
        ABREAST_DAMAGED_STATE => "the bytes are no saved state, or it is cut short, too long or changed\0",
        ABREAST_FOREIGN_STATE => "the saved state is of another algorithm, or of a later release\0",
        _ => "unknown status\0",
    };
    text.as_ptr().cast()
}

pub(crate) struct Failure(pub c_int);

impl From<hashes::Error> for Failure {
    fn from(error: hashes::Error) -> Self {
        Self(match error {
            hashes::Error::NoIterations => ABREAST_NO_ITERATIONS,
            hashes::Error::NotExtendable { .. } => ABREAST_NOT_EXTENDABLE,
            hashes::Error::NotAState | hashes::Error::DamagedState => ABREAST_DAMAGED_STATE,
            hashes::Error::ForeignState { .. } | hashes::Error::StateVersion { .. } => {
                ABREAST_FOREIGN_STATE
            }
            _ => ABREAST_BAD_LENGTH,
        })
    }
}

impl From<ciphers::Error> for Failure {
    fn from(error: ciphers::Error) -> Self {
        Self(match error {
            ciphers::Error::KeyLength { .. } => ABREAST_BAD_KEY_LENGTH,
            ciphers::Error::IvLength { .. } => ABREAST_BAD_IV_LENGTH,
            _ => ABREAST_BAD_LENGTH,
        })
    }
}

pub(crate) fn guarded(call: impl FnOnce() -> Result<(), Failure>) -> c_int {
    match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(())) => ABREAST_OK,
        Ok(Err(Failure(status))) => status,
        Err(_) => ABREAST_INTERNAL_ERROR,
    }
}
