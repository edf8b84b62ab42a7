//! `new`, and a constructor such as `sha256` for each row of the library's table of algorithms.
//!
//! They are native because a call through Python code would take longer than a short message's hash.

use std::convert::Infallible;

use abreast::{Algorithm, Engine, Hasher};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};

use crate::buffer::Bytes;
use crate::hasher::{Hash, python_name};
use crate::named_function::named_function;
use crate::so_far::SoFar;
use crate::value_error;

/// An argument that may be left out. Unlike with `Option`, Python's `None` is no way to leave it out,
/// so that `sha256(None)` is an error and not the digest of nothing.
pub struct Given<'py>(pub Option<Bound<'py, PyAny>>);

impl<'py> FromPyObject<'_, 'py> for Given<'py> {
    type Error = Infallible;

    #[inline]
    fn extract(object: Borrowed<'_, 'py, PyAny>) -> Result<Self, Infallible> {
        Ok(Self(Some(object.to_owned())))
    }
}

/// The value of an argument that has two names.
#[inline]
fn either<T>(first: Option<T>, second: Option<T>, names: &str) -> PyResult<Option<T>> {
    if first.is_some() && second.is_some() {
        return Err(PyTypeError::new_err(format!(
            "{names} are one argument; give only one of them"
        )));
    }
    Ok(first.or(second))
}

/// Whether the algorithm takes `digest_size`, `key`, `salt` and `person`, as only BLAKE2 does.
fn has_parameters(algorithm: Algorithm) -> bool {
    Hasher::with_key(algorithm, []).is_ok()
}

/// Checks one of hashlib's parameters for trees of BLAKE2, or a keyword that is unknown. A parameter
/// passes only with its default value, since any other would change the digest.
#[cold]
fn check_keyword(algorithm: Algorithm, keyword: &str, value: &Bound<'_, PyAny>) -> PyResult<()> {
    let name = python_name(algorithm);
    let unexpected =
        || PyTypeError::new_err(format!("{name}() got an unexpected keyword argument '{keyword}'"));
    let is_default = match keyword {
        _ if !has_parameters(algorithm) => return Err(unexpected()),
        "fanout" | "depth" => value.eq(1)?,
        "leaf_size" | "node_offset" | "node_depth" | "inner_size" | "last_node" => value.eq(0)?,
        _ => return Err(unexpected()),
    };
    if !is_default {
        return Err(PyTypeError::new_err(format!(
            "abreast's {name} does not support '{keyword}', only digest_size, key, salt and person; use hashlib.{name} for this hash"
        )));
    }
    Ok(())
}

#[inline(always)]
fn start(
    py: Python<'_>,
    engine: Engine,
    (data, string): (Given, Given),
    digest_size: Option<i64>,
    parameters: [Given; 3],
) -> PyResult<Hash> {
    let data = either(data.0, string.0, "data and string")?;
    // Nearly all calls have `bytes` and nothing else.
    if let (Some(data), None, [Given(None), Given(None), Given(None)]) =
        (&data, digest_size, &parameters)
        && let Ok(bytes) = data.cast_exact::<PyBytes>()
    {
        return Hash::start(py, engine, SoFar::EMPTY, bytes.as_bytes());
    }
    let data = data.map(|data| data.extract()).transpose()?;
    let [key, salt, person] = parameters.map(|given| given.0.map(|it| it.extract()).transpose());
    start_with_parameters(py, engine, data, digest_size, [key?, salt?, person?])
}

fn start_with_parameters(
    py: Python<'_>,
    mut engine: Engine,
    data: Option<Bytes>,
    digest_size: Option<i64>,
    parameters: [Option<Bytes>; 3],
) -> PyResult<Hash> {
    let has_any = parameters.iter().any(Option::is_some);
    if (digest_size.is_some() || has_any) && !has_parameters(engine.algorithm()) {
        let name = python_name(engine.algorithm());
        return Err(PyTypeError::new_err(format!(
            "{name} takes no digest_size, key, salt or person; BLAKE2 does"
        )));
    }
    if let Some(size) = digest_size {
        let size = size.try_into().map_err(|_| value_error("digest_size must not be negative"))?;
        engine = engine.with_digest_len(size).map_err(value_error)?;
    }
    let so_far = if has_any {
        let [key, salt, person] =
            parameters.each_ref().map(|it| it.as_ref().map_or(&[][..], Bytes::as_ref));
        Hasher::with_parameters(engine, key, salt, person).map_err(value_error)?.into()
    } else {
        SoFar::EMPTY
    };
    Hash::start(py, engine, so_far, data.as_ref().map_or(&[], Bytes::as_ref))
}

/// Start a hash, as `hashlib.new` does. `name` is another name for `algorithm`, and `string` for `data`.
///
/// BLAKE2 takes `digest_size`, `key`, `salt` and `person`. `usedforsecurity` is accepted and has no effect.
#[pyfunction]
#[pyo3(
    signature = (
        algorithm = None, data = Given(None), *, usedforsecurity = None, name = None,
        string = Given(None), digest_size = None, key = Given(None), salt = Given(None),
        person = Given(None)
    ),
    text_signature = "(algorithm=None, data=b'', *, usedforsecurity=True, name=None, string=b'', digest_size=None, key=b'', salt=b'', person=b'')"
)]
#[expect(clippy::too_many_arguments, reason = "they are hashlib's keywords")]
pub fn new(
    py: Python<'_>,
    algorithm: Option<&str>,
    data: Given,
    usedforsecurity: Option<&Bound<'_, PyAny>>,
    name: Option<&str>,
    string: Given,
    digest_size: Option<i64>,
    key: Given,
    salt: Given,
    person: Given,
) -> PyResult<Hash> {
    let _ = usedforsecurity;
    let name = either(algorithm, name, "algorithm and name")?
        .ok_or_else(|| PyTypeError::new_err("new() needs the name of an algorithm"))?;
    start(py, crate::engine(name)?, (data, string), digest_size, [key, salt, person])
}

/// The `self` of a constructor such as `sha256`, which is its one method under another name.
/// PyO3's errors about arguments name the class and the method, and so say `abreast.constructor()`.
#[pyclass(frozen, name = "abreast", module = "abreast._native")]
struct Starter(Engine);

#[pymethods]
impl Starter {
    #[pyo3(signature = (data = Given(None), *, usedforsecurity = None, string = Given(None)))]
    fn constructor(
        &self,
        py: Python<'_>,
        data: Given,
        usedforsecurity: Option<&Bound<'_, PyAny>>,
        string: Given,
    ) -> PyResult<Hash> {
        let _ = usedforsecurity;
        start(py, self.0, (data, string), None, [const { Given(None) }; 3])
    }

    /// Python pickles a bound method as `getattr(self, name)`. So this object is pickled as the
    /// package, which has the constructor under that name.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (&str,))> {
        Ok((py.import("importlib")?.getattr("import_module")?, ("abreast",)))
    }
}

/// Starts a BLAKE2 hash, as hashlib's constructors do. It takes the keywords of `new`.
#[pyclass(frozen, dict, weakref, module = "abreast")]
pub struct Constructor(Engine);

#[pymethods]
impl Constructor {
    #[pyo3(signature = (
        data = Given(None), *, usedforsecurity = None, string = Given(None), digest_size = None,
        key = Given(None), salt = Given(None), person = Given(None), **others
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are hashlib's keywords")]
    fn __call__(
        &self,
        py: Python<'_>,
        data: Given,
        usedforsecurity: Option<&Bound<'_, PyAny>>,
        string: Given,
        digest_size: Option<i64>,
        key: Given,
        salt: Given,
        person: Given,
        others: Option<&Bound<'_, PyDict>>,
    ) -> PyResult<Hash> {
        let _ = usedforsecurity;
        if let Some(others) = others {
            for (keyword, value) in others {
                check_keyword(self.0.algorithm(), keyword.extract()?, &value)?;
            }
        }
        start(py, self.0, (data, string), digest_size, [key, salt, person])
    }

    /// Pickles by name, as a function does.
    fn __reduce__(&self) -> String {
        python_name(self.0.algorithm())
    }

    fn __repr__(&self) -> String {
        format!("<abreast.{}>", python_name(self.0.algorithm()))
    }
}

/// All constructors by their names.
#[pyfunction]
pub fn constructors(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let all = PyDict::new(py);
    for &algorithm in Algorithm::ALL {
        let name = python_name(algorithm);
        if has_parameters(algorithm) {
            // As in hashlib, these have attributes, which a built-in function cannot have.
            let constructor = Bound::new(py, Constructor(algorithm.into()))?;
            constructor.setattr("__name__", &name)?;
            constructor.setattr("__qualname__", &name)?;
            constructor.setattr("MAX_DIGEST_SIZE", algorithm.digest_len())?;
            constructor.setattr("MAX_KEY_SIZE", algorithm.digest_len())?;
            constructor.setattr("SALT_SIZE", algorithm.digest_len() / 4)?;
            constructor.setattr("PERSON_SIZE", algorithm.digest_len() / 4)?;
            all.set_item(name, constructor)?;
        } else {
            let method = Bound::new(py, Starter(algorithm.into()))?.getattr("constructor")?;
            let doc = format!(
                "{name}(data=b'', *, usedforsecurity=True, string=b'')\n--\n\nStart a hash with {name}, as hashlib's constructors do."
            );
            all.set_item(&name, named_function(method.cast()?, &name, &doc)?)?;
        }
    }
    Ok(all)
}
