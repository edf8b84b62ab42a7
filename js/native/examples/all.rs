//! Every hash.

#![cfg_attr(target_family = "wasm", no_std)]

abreast_wasm::module!(false);
