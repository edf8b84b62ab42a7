//! Keeps the keys of Python's module `hmac` out of saved states.
//!
//! That module gives a key to ordinary hash objects, and its own objects pickle if those do. Nothing in
//! its calls marks the key, so it is known by who gives it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use abreast::Engine;
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;

/// Whether a hash has had such a key.
#[derive(Default)]
pub struct Secrecy(AtomicBool);

impl Secrecy {
    /// A key is always one whole block, so other pieces cost no more than this comparison.
    #[inline]
    pub fn note(&self, py: Python<'_>, piece: &[u8], engine: Engine) -> PyResult<()> {
        if piece.len() == engine.algorithm().block_len() && is_called_by_hmac(py)? {
            self.0.store(true, Relaxed);
        }
        Ok(())
    }

    pub fn allow_saving(&self) -> PyResult<()> {
        match self.0.load(Relaxed) {
            true => Err(PyTypeError::new_err(abreast::Error::SecretState.to_string())),
            false => Ok(()),
        }
    }
}

impl Clone for Secrecy {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

fn is_called_by_hmac(py: Python<'_>) -> PyResult<bool> {
    static GLOBALS: pyo3::sync::PyOnceLock<Py<PyAny>> = pyo3::sync::PyOnceLock::new();
    // A native call has no frame of its own, so these are the caller's. A thread without any has none.
    let Ok(globals) = GLOBALS.import(py, "builtins", "globals")?.call0() else { return Ok(false) };
    globals.get_item(intern!(py, "__name__")).map_or(Ok(false), |name| name.eq(intern!(py, "hmac")))
}
