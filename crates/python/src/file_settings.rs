//! How files and lists are read, and how a job on them is watched.

use std::ffi::OsString;
use std::io;
use std::num::NonZeroUsize;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::{Arc, Mutex};

use abreast_files::{Advice, Checksum, Error, FileHasher, display_error};
use pyo3::exceptions::PyOSError;
use pyo3::prelude::*;

use crate::value_error;
use crate::work::{Stop, run_watched};

pub fn checksums(names: impl IntoIterator<Item: AsRef<str>>) -> PyResult<Vec<Checksum>> {
    names.into_iter().map(|name| checksum(name.as_ref())).collect()
}

pub fn checksum(name: &str) -> PyResult<Checksum> {
    // The library's own error lists only the hashes.
    name.parse().map_err(|_| {
        let known: Vec<_> = Checksum::all().map(|checksum| checksum.to_string()).collect();
        value_error(format!("unknown algorithm {name:?}; the algorithms are {}", known.join(", ")))
    })
}

/// The `OSError` that Python's own `open` would give. One that came from Python is given back.
pub fn os_error(py: Python<'_>, path: Option<&Path>, error: io::Error) -> PyErr {
    let error = match error.downcast::<PyErr>() {
        Ok(own) => return own,
        Err(error) => error,
    };
    // Python picks the subclass by the code, which the library's own errors lack.
    let class = PyErr::from(io::Error::from(error.kind())).get_type(py);
    let is_plain =
        error.raw_os_error().is_some() || !class.is_subclass_of::<PyOSError>().is_ok_and(|is| is);
    let class = if is_plain { py.get_type::<PyOSError>() } else { class };
    let (errno, winerror) =
        if cfg!(windows) { (None, error.raw_os_error()) } else { (error.raw_os_error(), None) };
    let arguments = (errno, display_error(&error), path.map(Path::as_os_str), winerror);
    class.call1(arguments).map_or_else(|error| error, PyErr::from_value)
}

/// A fault in the content or the arguments is a `ValueError`, and any other an `OSError`.
pub fn job_error(py: Python<'_>, error: impl Into<Error>) -> PyErr {
    let error = error.into();
    match error.cause.kind() {
        io::ErrorKind::InvalidData | io::ErrorKind::InvalidInput => value_error(error),
        _ => os_error(py, error.path.as_deref(), error.cause),
    }
}

/// Has the library's messages speak of Python's arguments. The command does not call this.
pub fn use_pythons_wording() {
    Advice::set_wording(|advice| match advice {
        Advice::Accept => "accept=".into(),
        Advice::Algorithm => "algorithm=".into(),
        Advice::Audit => "audit()".into(),
        Advice::Directory(folder) => format!("os.chdir({folder:?})"),
        Advice::Encoding(label) => format!("encoding={label:?}"),
        Advice::Exclude => "exclude".into(),
        Advice::Force => "force=True".into(),
        Advice::PartSize => "part_size=".into(),
        Advice::Refresh => "refresh()".into(),
        Advice::StripPrefix(prefix) => format!("strip_prefix={prefix:?}"),
    });
}

#[pyclass(frozen)]
#[derive(Default)]
pub struct FileSettings {
    hasher: FileHasher,
    progress: Option<Py<PyAny>>,
}

#[pymethods]
impl FileSettings {
    #[new]
    #[pyo3(signature = (
        progress = None, threads = None, direct = false, exclude = Vec::new(), encoding = None,
        strip_prefix = OsString::new(), hashing_threads = None
    ))]
    fn new(
        progress: Option<Py<PyAny>>,
        threads: Option<NonZeroUsize>,
        direct: bool,
        exclude: Vec<String>,
        encoding: Option<&str>,
        strip_prefix: OsString,
        hashing_threads: Option<NonZeroUsize>,
    ) -> PyResult<Self> {
        use_pythons_wording();
        let mut hasher = FileHasher::new().stripping_prefix(strip_prefix);
        if let Some(threads) = threads {
            hasher = hasher.with_threads(threads);
        }
        if let Some(threads) = hashing_threads {
            hasher = hasher.with_hashing_threads(threads);
        }
        if direct {
            hasher = hasher.direct();
        }
        for pattern in exclude {
            hasher = hasher.excluding(&pattern).map_err(value_error)?;
        }
        if let Some(label) = encoding {
            hasher = hasher.with_list_encoding(label).map_err(value_error)?;
        }
        Ok(Self { hasher, progress })
    }
}

impl FileSettings {
    /// Runs a job that Ctrl-C can stop, and tells `progress` how far it is.
    pub fn watch<R: Send + 'static>(
        &self,
        py: Python<'_>,
        job: impl FnOnce(FileHasher, &Stop) -> R + Send + 'static,
    ) -> PyResult<R> {
        let latest = Arc::new(Mutex::new((0, None)));
        let (workers_latest, hasher) = (latest.clone(), self.hasher.clone());
        let work = move |stop: Stop| {
            let their_stop = stop.clone();
            let hasher = hasher.with_progress(move |now| {
                if let Ok(mut latest) = workers_latest.lock() {
                    *latest = (now.done, now.total);
                }
                if their_stop.is_set() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            job(hasher, &stop)
        };
        let tell = || {
            let now = latest.lock().map_or((0, None), |latest| *latest);
            if let Some(progress) = &self.progress {
                progress.call1(py, now)?;
            }
            Ok(())
        };
        let result = run_watched(py, work, tell)?;
        tell()?;
        Ok(result)
    }
}
