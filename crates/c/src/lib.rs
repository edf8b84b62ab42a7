//! The C interface. `include/abreast.h` is made from this crate, and states the rules for pointers
//! that every `unsafe` function here relies on.

#![allow(unsafe_code, clippy::missing_safety_doc)]
#![deny(unsafe_op_in_unsafe_fn)]

mod algorithm;
mod arguments;
mod cipher;
mod hash;
mod hasher;
mod pool;
mod status;

/// The library's version, such as "0.2.0", which lasts forever.
#[no_mangle]
pub extern "C" fn abreast_version() -> *const std::ffi::c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
