//! MD5 alone, which is all that most pages need.

#![cfg_attr(target_family = "wasm", no_std)]

abreast_wasm::module!(true);
