//! Digests of files.

use std::ffi::OsString;
use std::io;
use std::num::NonZeroU64;
use std::path::PathBuf;

use abreast_files::{FileHasher, Format, Hashed, Input, Outcome};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::file_settings::{FileSettings, checksum, checksums, job_error, os_error};
use crate::work::{Stop, run_watched};

/// Why a file has no digest. The library also skips some files, but only those that it finds in a
/// folder, and these functions name each file.
fn failure(py: Python<'_>, Hashed { path, outcome, .. }: Hashed) -> PyErr {
    let error = match outcome {
        Outcome::Failed(error) => error,
        _ => io::Error::other("the file changed while it was read"),
    };
    os_error(py, Some(&path), error)
}

/// A file's digests, its size and its lines for a list; or its error.
type FileResult<'py> = (Vec<Bound<'py, PyBytes>>, u64, Bound<'py, PyBytes>, Option<PyErr>);

/// Names are taken relative to `base`, but appear in the lines as they are.
#[pyfunction]
pub fn hash_files<'py>(
    py: Python<'py>,
    settings: &FileSettings,
    algorithms: Vec<String>,
    names: Vec<PathBuf>,
    base: PathBuf,
) -> PyResult<Vec<FileResult<'py>>> {
    let checksums = checksums(&algorithms)?;
    let format = Format::new(&checksums);
    let inputs: Vec<_> = names.iter().map(|name| Input::File(base.join(name))).collect();
    let files = settings.watch(py, move |hasher, stop| {
        let mut all = Vec::new();
        hasher.hash(&checksums, &inputs, |files| {
            all.extend(files);
            stop.check()
        })?;
        io::Result::Ok(all)
    })??;
    let results = files.into_iter().zip(names).map(|(mut file, name): (Hashed, _)| {
        let mut lines = Vec::new();
        file.path = name;
        format.write(&mut lines, &file);
        let lines = PyBytes::new(py, &lines);
        match &file.outcome {
            Outcome::Digests { digests, len, .. } => {
                (digests.iter().map(|digest| PyBytes::new(py, digest)).collect(), *len, lines, None)
            }
            _ => (Vec::new(), 0, lines, Some(failure(py, file))),
        }
    });
    Ok(results.collect())
}

#[pyfunction]
pub fn s3_etag(
    py: Python<'_>,
    path: PathBuf,
    part_len: NonZeroU64,
    threshold: u64,
    algorithm: &str,
) -> PyResult<String> {
    let checksum = checksum(algorithm)?;
    let mut format = Format::new(&[checksum]);
    format.part_len = Some(part_len);
    let hashed = FileSettings::default().watch(py, move |hasher, _| {
        let (hasher, mut hashed) = (hasher.with_multipart_threshold(threshold), None);
        hasher.etags(checksum, part_len, &[Input::File(path)], |mut files| {
            hashed = files.pop().or(hashed.take());
            Ok(())
        })?;
        hashed.ok_or_else(|| io::Error::other("the file was not read"))
    })?;
    let file = hashed.map_err(|error| job_error(py, error))?;
    match &file.outcome {
        Outcome::Digests { digests, parts, .. } => Ok(format.value(&digests[0], *parts)),
        _ => Err(failure(py, file)),
    }
}

/// Each file's name and size, or its error.
#[pyfunction]
pub fn list_tree(py: Python<'_>, root: PathBuf) -> PyResult<Vec<(OsString, u64, Option<PyErr>)>> {
    let list = move |stop: Stop| {
        FileHasher::new().list_tree(&root).take_while(|_| !stop.is_set()).collect::<Vec<_>>()
    };
    let files = run_watched(py, list, || Ok(()))?.into_iter().map(|(path, len)| match len {
        Ok(len) => (path.into(), len, None),
        Err(error) => (path.clone().into(), 0, Some(os_error(py, Some(&path), error))),
    });
    Ok(files.collect())
}
