//! The stand-in for `hashlib`'s objects.

use abreast::{Algorithm, Engine, Hasher};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple, PyType};

use crate::buffer::Bytes;
use crate::constructors::Given;
use crate::digests::{check_output_len, feed, total_len};
use crate::items::Many;
use crate::memory::zeros;
use crate::secrecy::Secrecy;
use crate::shared::Shared;
use crate::so_far::SoFar;
use crate::work::GIL_LEN;
use crate::{digests, value_error, work};

/// An algorithm's name as hashlib spells it, such as `sha3_256` or `shake_128`.
pub fn python_name(algorithm: Algorithm) -> String {
    algorithm.name().replace('-', "_").replace("shake", "shake_")
}

/// A hash under way, with the methods and attributes of hashlib's objects. Make one with `new`.
///
/// It pickles as what `save` returns.
#[pyclass(frozen, module = "abreast")]
pub struct Hash {
    engine: Engine,
    so_far: Shared<SoFar>,
    secrecy: Secrecy,
}

impl Hash {
    pub fn empty(engine: Engine) -> Self {
        Self { engine, so_far: Shared::new(SoFar::EMPTY), secrecy: Secrecy::default() }
    }

    pub fn of(engine: Engine, hasher: Hasher, secrecy: Secrecy) -> Self {
        Self { engine, so_far: Shared::new(hasher.into()), secrecy }
    }

    /// A hash of `data`, after what `so_far` has.
    #[inline]
    pub fn start(py: Python<'_>, engine: Engine, mut so_far: SoFar, data: &[u8]) -> PyResult<Self> {
        if data.len() < GIL_LEN {
            so_far.update(engine, data);
        } else {
            so_far = extended(py, so_far.to_hasher(engine), data)?;
        }
        Ok(Self { engine, so_far: Shared::new(so_far), secrecy: Secrecy::default() })
    }

    /// Hands the digest so far to `convert`. As in hashlib, SHAKE needs a length and no other takes one.
    #[inline]
    fn finish<R>(
        &self,
        py: Python<'_>,
        length: Option<i64>,
        convert: impl FnOnce(&[u8]) -> R,
    ) -> PyResult<R> {
        match (length, self.engine.algorithm().is_extendable()) {
            (None, false) => {
                Ok(convert(&self.so_far.with_lock(py, |so_far| so_far.digest(self.engine))?))
            }
            (Some(len), true) => Ok(convert(&self.squeeze(py, len)?)),
            (None, true) => Err(PyTypeError::new_err(format!("{} needs a length", self.name()))),
            (Some(_), false) => {
                Err(PyTypeError::new_err(format!("{} takes no length", self.name())))
            }
        }
    }

    fn squeeze(&self, py: Python<'_>, len: i64) -> PyResult<Vec<u8>> {
        let len = len.try_into().map_err(|_| value_error("length must not be negative"))?;
        check_output_len(len)?;
        let hasher = self.so_far.with_lock(py, |so_far| so_far.to_hasher(self.engine))?;
        let mut output = zeros(1, len)?;
        work::run(py, len, |_| hasher.finalize_xof(&mut output).map_err(value_error))?;
        Ok(output)
    }
}

/// Appends `data` without the GIL. The hasher is a copy, so that an interrupted call changes nothing.
fn extended(py: Python<'_>, mut hasher: Hasher, data: &[u8]) -> PyResult<SoFar> {
    work::run(py, data.len(), |signals| digests::update(&mut hasher, data, signals))?;
    Ok(hasher.into())
}

#[pymethods]
impl Hash {
    #[new]
    #[pyo3(signature = (algorithm, state = Given(None), digest_size = None))]
    fn new(algorithm: &str, state: Given, digest_size: Option<usize>) -> PyResult<Self> {
        let engine = crate::engine(algorithm)?;
        let engine = digest_size
            .map_or(Ok(engine), |len| engine.with_digest_len(len))
            .map_err(value_error)?;
        let Some(state) = state.0 else { return Ok(Self::empty(engine)) };
        let state: Bytes = state.extract()?;
        Ok(Self::of(
            engine,
            Hasher::restore(engine, state.as_ref()).map_err(value_error)?,
            Secrecy::default(),
        ))
    }

    /// Return the state as bytes, from which `Hash(name, state=...)` goes on in any process.
    ///
    /// A hash with a key, a salt or a personalisation cannot be saved.
    fn save<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        self.secrecy.allow_saving()?;
        let hasher = self.so_far.with_lock(py, |so_far| so_far.to_hasher(self.engine))?;
        let state = hasher.save().map_err(|error| PyTypeError::new_err(error.to_string()))?;
        Ok(PyBytes::new(py, &state))
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyType>, Bound<'py, PyTuple>)> {
        let arguments = (self.name(), self.save(py)?, self.engine.digest_len());
        Ok((py.get_type::<Self>(), arguments.into_pyobject(py)?))
    }

    /// Append a bytes-like object to the message. An interrupted call appends nothing.
    #[pyo3(signature = (data, /))]
    fn update(&self, py: Python<'_>, data: Bytes) -> PyResult<()> {
        let data = data.as_ref();
        self.secrecy.note(py, data, self.engine)?;
        if data.len() < GIL_LEN {
            return self.so_far.with_lock(py, |so_far| so_far.update(self.engine, data));
        }
        let mut guard = self.so_far.lock(py)?;
        *guard.value = extended(py, guard.value.to_hasher(self.engine), data)?;
        Ok(())
    }

    /// Return the digest of the message so far. SHAKE, and only SHAKE, takes a length in bytes.
    #[pyo3(signature = (length = None))]
    pub fn digest<'py>(
        &self,
        py: Python<'py>,
        length: Option<i64>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        self.finish(py, length, |digest| PyBytes::new(py, digest))
    }

    /// Return the digest of the message so far, in hex.
    #[pyo3(signature = (length = None))]
    pub fn hexdigest<'py>(
        &self,
        py: Python<'py>,
        length: Option<i64>,
    ) -> PyResult<Bound<'py, PyString>> {
        self.finish(py, length, |digest| PyString::new(py, &const_hex::encode(digest)))
    }

    /// Return an independent copy.
    fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        let so_far = self.so_far.with_lock(py, |so_far| so_far.clone())?;
        Ok(Self { engine: self.engine, so_far: Shared::new(so_far), secrecy: self.secrecy.clone() })
    }

    // These two also copy a hash with a key, which pickling would refuse.
    fn __copy__(&self, py: Python<'_>) -> PyResult<Self> {
        self.copy(py)
    }

    fn __deepcopy__(&self, py: Python<'_>, _memo: &Bound<'_, PyAny>) -> PyResult<Self> {
        self.copy(py)
    }

    /// The algorithm's name, as hashlib spells it.
    #[getter]
    pub fn name(&self) -> String {
        python_name(self.engine.algorithm())
    }

    /// The length of a digest in bytes. As in hashlib, it is 0 for SHAKE.
    #[getter]
    pub fn digest_size(&self) -> usize {
        if self.engine.algorithm().is_extendable() { 0 } else { self.engine.digest_len() }
    }

    /// The length of a block in bytes.
    #[getter]
    pub fn block_size(&self) -> usize {
        self.engine.algorithm().block_len()
    }

    fn __repr__(&self) -> String {
        format!("<abreast.Hash {}>", self.name())
    }
}

/// Works on copies of the hashers, so that an interrupted call changes none of them.
#[pyfunction]
pub fn update_many(py: Python<'_>, hashes: Vec<Bound<'_, Hash>>, pieces: Many) -> PyResult<()> {
    let pieces = pieces.0;
    if hashes.len() != pieces.len() {
        return Err(value_error(format!(
            "there are {} pieces for {} hashes",
            pieces.len(),
            hashes.len()
        )));
    }
    let Some(engine) = hashes.first().map(|hash| hash.get().engine) else { return Ok(()) };
    let guards = hashes.iter().map(|hash| hash.get().so_far.try_lock());
    let mut guards = guards
        .collect::<Option<Vec<_>>>()
        .ok_or_else(|| value_error("a hash is given twice, or is in use by another thread"))?;
    let copies =
        guards.iter().zip(&hashes).map(|(guard, hash)| guard.value.to_hasher(hash.get().engine));
    let mut hashers: Vec<_> = copies.collect();
    work::run(py, total_len(&pieces), |signals| {
        feed(engine, &mut hashers, &pieces, signals, |all| Hasher::update_many(all))
    })?;
    for (guard, hasher) in guards.iter_mut().zip(hashers) {
        *guard.value = hasher.into();
    }
    Ok(())
}
