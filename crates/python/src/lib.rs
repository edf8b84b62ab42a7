//! `abreast._native`. The public interface, with its types and documentation, is in `python/`.

#[allow(unsafe_code)]
mod arrow_capsules;
mod arrow_values;
mod batches;
#[allow(unsafe_code)]
mod buffer;
#[allow(unsafe_code)]
mod bulk;
mod cells;
mod ciphers;
mod column_job;
mod columns;
mod constructors;
mod digests;
mod file_settings;
mod files;
mod hasher;
mod items;
mod jobs;
#[allow(unsafe_code)]
mod memory;
mod merkle;
#[allow(unsafe_code)]
mod named_function;
#[allow(unsafe_code)]
mod new_bytes;
mod pool;
mod proofs;
mod report;
#[allow(unsafe_code)]
mod result_column;
mod secrecy;
mod shared;
mod so_far;
mod work;

use std::fmt::Display;

use abreast::Engine;
use abreast_files::Checksum;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

fn value_error(error: impl Display) -> PyErr {
    PyValueError::new_err(error.to_string())
}

/// Also takes the names with a length that files have, such as `blake2b-256`.
fn engine(name: &str) -> PyResult<Engine> {
    match name.parse().map_err(value_error)? {
        Checksum::Hash(algorithm) => Ok(Engine::new(algorithm)),
        Checksum::Resized { algorithm, len, .. } => {
            Engine::new(algorithm).with_digest_len(len.into()).map_err(value_error)
        }
        other => Err(value_error(format!("{other} is only for files; see hash_files"))),
    }
}

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use super::batches::{hash_many, pbkdf2_many};
    #[pymodule_export]
    use super::ciphers::{Cipher, Snow2, encrypt_cbc_many, snow2_many};
    #[pymodule_export]
    use super::column_job::ColumnJob;
    #[pymodule_export]
    use super::columns::{hash_arrow, hash_fixed, hash_rows};
    #[pymodule_export]
    use super::constructors::{Constructor, constructors, new};
    #[pymodule_export]
    use super::file_settings::FileSettings;
    #[pymodule_export]
    use super::files::{hash_files, list_tree, s3_etag};
    #[pymodule_export]
    use super::hasher::{Hash, update_many};
    #[pymodule_export]
    use super::jobs::{List, audit, compare, make_bag, refresh, tree_digest, validate_bag, verify};
    #[pymodule_export]
    use super::merkle::{merkle_root, merkle_tree_hash};
    #[pymodule_export]
    use super::pool::{Pool, Stream};
    #[pymodule_export]
    use super::proofs::{MerkleTree, verify_consistency, verify_inclusion};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn digest_len(algorithm: &str) -> PyResult<usize> {
        Ok(super::engine(algorithm)?.digest_len())
    }

    #[pyfunction]
    fn command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| abreast_cli::main(arguments))
    }
}
