//! Streams of many threads that share lanes.

use abreast::Engine;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyString, PyTuple, PyType};

use crate::buffer::Bytes;
use crate::constructors::Given;
use crate::hasher::Hash;
use crate::secrecy::Secrecy;
use crate::shared::Shared;
use crate::value_error;

/// Hashes the streams of many threads together, while more of them are ready than there are cores.
///
/// Each stream has a digest for each of the algorithms. One pool should serve a whole process.
#[pyclass(frozen, module = "abreast")]
pub struct Pool {
    pool: abreast::Pool,
    names: Vec<String>,
    engines: Vec<Engine>,
}

/// A hash under way in a `Pool`. It acts like hashlib's object for the pool's first algorithm.
#[pyclass(frozen, module = "abreast")]
pub struct Stream {
    pool: Py<Pool>,
    stream: Shared<abreast::Stream>,
    secrecy: Secrecy,
}

#[pymethods]
impl Pool {
    #[new]
    #[pyo3(signature = (*algorithms))]
    fn new(algorithms: Vec<String>) -> PyResult<Self> {
        let engines =
            algorithms.iter().map(|name| crate::engine(name)).collect::<PyResult<Vec<_>>>()?;
        let pool = abreast::Pool::with_algorithms(engines.clone()).map_err(value_error)?;
        Ok(Self { pool, names: algorithms, engines })
    }

    /// Start a stream, as hashlib's constructors start a hash.
    #[pyo3(name = "new", signature = (data = Given(None), *, usedforsecurity = None), text_signature = "($self, data=b'', *, usedforsecurity=True)")]
    fn start(
        slf: &Bound<'_, Self>,
        data: Given,
        usedforsecurity: Option<&Bound<'_, PyAny>>,
    ) -> PyResult<Stream> {
        let _ = usedforsecurity;
        let stream = Stream::of(slf, slf.get().pool.stream(), Secrecy::default());
        if let Some(data) = data.0 {
            stream.update(slf.py(), data.extract()?)?;
        }
        Ok(stream)
    }

    /// Go on from what `Stream.save` has returned. The pool must have the same algorithms.
    fn restore(slf: &Bound<'_, Self>, state: Bytes) -> PyResult<Stream> {
        let stream = slf.get().pool.restore(state.as_ref()).map_err(value_error)?;
        Ok(Stream::of(slf, stream, Secrecy::default()))
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyType>, Bound<'py, PyTuple>)> {
        Ok((py.get_type::<Self>(), PyTuple::new(py, &self.names)?))
    }

    fn __repr__(&self) -> String {
        format!("<abreast.Pool {}>", self.names.join(", "))
    }
}

impl Stream {
    fn of(pool: &Bound<'_, Pool>, stream: abreast::Stream, secrecy: Secrecy) -> Self {
        Self { pool: pool.clone().unbind(), stream: Shared::new(stream), secrecy }
    }

    /// Any call may wait for other threads, so none holds the GIL.
    fn detached<R: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut abreast::Stream) -> R + Send,
    ) -> PyResult<R> {
        let mut guard = self.stream.lock(py)?;
        let stream = &mut *guard.value;
        Ok(py.detach(|| work(stream)))
    }

    fn empty(&self) -> Hash {
        Hash::empty(self.pool.get().engines[0])
    }
}

#[pymethods]
impl Stream {
    /// Append a bytes-like object to the message.
    #[pyo3(signature = (data, /))]
    fn update(&self, py: Python<'_>, data: Bytes) -> PyResult<()> {
        let data = data.as_ref();
        self.secrecy.note(py, data, self.pool.get().engines[0])?;
        self.detached(py, |stream| stream.update(data))
    }

    /// Return a `Hash` of the message so far for each of the pool's algorithms.
    fn hashes(&self, py: Python<'_>) -> PyResult<Vec<Hash>> {
        let hashers = self.detached(py, |stream| stream.hashers().to_vec())?;
        Ok(self
            .pool
            .get()
            .engines
            .iter()
            .zip(hashers)
            .map(|(&engine, hasher)| Hash::of(engine, hasher, self.secrecy.clone()))
            .collect())
    }

    /// Return the digest of the message so far.
    #[pyo3(signature = (length = None))]
    fn digest<'py>(&self, py: Python<'py>, length: Option<i64>) -> PyResult<Bound<'py, PyBytes>> {
        self.hashes(py)?[0].digest(py, length)
    }

    /// Return the digest of the message so far, in hex.
    #[pyo3(signature = (length = None))]
    fn hexdigest<'py>(
        &self,
        py: Python<'py>,
        length: Option<i64>,
    ) -> PyResult<Bound<'py, PyString>> {
        self.hashes(py)?[0].hexdigest(py, length)
    }

    /// Return an independent copy in the same pool.
    fn copy(&self, py: Python<'_>) -> PyResult<Self> {
        let state = self.detached(py, abreast::Stream::save)?;
        let stream = self.pool.get().pool.restore(&state).map_err(value_error)?;
        Ok(Self::of(self.pool.bind(py), stream, self.secrecy.clone()))
    }

    /// Return the state as bytes, for `Pool.restore` in any process.
    fn save<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        self.secrecy.allow_saving()?;
        Ok(PyBytes::new(py, &self.detached(py, abreast::Stream::save)?))
    }

    fn __reduce__<'py>(
        &self,
        py: Python<'py>,
    ) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyBytes>,))> {
        Ok((self.pool.bind(py).getattr("restore")?, (self.save(py)?,)))
    }

    /// The first algorithm's name, as hashlib spells it.
    #[getter]
    fn name(&self) -> String {
        self.empty().name()
    }

    /// The length of a digest in bytes.
    #[getter]
    fn digest_size(&self) -> usize {
        self.empty().digest_size()
    }

    /// The length of a block in bytes.
    #[getter]
    fn block_size(&self) -> usize {
        self.empty().block_size()
    }

    fn __repr__(&self) -> String {
        format!("<abreast.Stream {}>", self.pool.get().names.join(", "))
    }
}
