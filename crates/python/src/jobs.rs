//! The jobs that verify lists and folders, and a folder's digest.

use std::ffi::OsString;
use std::io;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::time::Duration;

use abreast::Digest;
use abreast_files::{
    CheckOptions, Error, Event, FileHasher, Fingerprint, ListContents, RefreshOptions, Summary,
};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::file_settings::{FileSettings, checksums, job_error, use_pythons_wording};
use crate::report::{Events, Report, Verification};
use crate::value_error;

type Sink<'a> = &'a mut (dyn FnMut(Vec<Event>) -> io::Result<()> + Send);

fn run(
    py: Python<'_>,
    settings: &FileSettings,
    job: impl FnOnce(FileHasher, Sink<'_>) -> Result<Summary, Error> + Send + 'static,
) -> PyResult<Events> {
    let events = settings.watch(py, |hasher, stop| {
        let mut events = Events::default();
        events.summary = job(hasher, &mut |more| {
            events.extend(more);
            stop.check()
        })?;
        Ok::<_, Error>(events)
    })?;
    events.map_err(|error| job_error(py, error))
}

/// Runs a job on a folder. Paths in the report lose `prefix`.
fn report(
    py: Python<'_>,
    settings: &FileSettings,
    prefix: impl AsRef<Path>,
    job: impl FnOnce(FileHasher, Sink<'_>) -> Result<Summary, Error> + Send + 'static,
) -> PyResult<Report> {
    let events = run(py, settings, |hasher, sink| job(hasher.reporting_only_findings(), sink))?;
    Ok(events.into_report(prefix.as_ref()))
}

fn check_options(algorithms: Vec<String>, part_len: Option<NonZeroU64>) -> PyResult<CheckOptions> {
    let mut options = CheckOptions::default();
    (options.checksums, options.part_len) = (checksums(algorithms)?, part_len);
    Ok(options)
}

/// To the library, `-` is standard input.
fn as_file(list: PathBuf) -> PathBuf {
    if list.as_os_str() == "-" { "./-".into() } else { list }
}

/// With `recursive`, `list` is a folder of lists.
#[pyfunction]
pub fn verify(
    py: Python<'_>,
    settings: &FileSettings,
    list: PathBuf,
    algorithms: Vec<String>,
    part_len: Option<NonZeroU64>,
    recursive: bool,
) -> PyResult<Verification> {
    let (mut options, lists) = (check_options(algorithms, part_len)?, [as_file(list)]);
    options.recursive = recursive;
    let events = run(py, settings, move |hasher, sink| hasher.check(&lists, &options, sink))?;
    events.into_verification(py, recursive)
}

/// A list whose files the caller has hashed elsewhere.
#[pyclass]
pub struct List(Option<ListContents>);

/// A file's digests and size, or its error.
type Found<'py> = (Vec<Vec<u8>>, u64, Option<Bound<'py, PyAny>>);

#[pymethods]
impl List {
    #[new]
    fn new(py: Python<'_>, list: PathBuf, algorithms: Vec<String>) -> PyResult<Self> {
        use_pythons_wording();
        let (options, list) = (check_options(algorithms, None)?, as_file(list));
        let read = move |hasher: FileHasher, _: &_| hasher.read_list(&list, &options);
        let contents = FileSettings::default().watch(py, read)?;
        Ok(Self(Some(contents.map_err(|error| job_error(py, error))?)))
    }

    /// The name of each file to hash, its size if the list has that, and its algorithms.
    fn files(&self) -> Vec<(OsString, Option<u64>, Vec<String>)> {
        let files = self.0.iter().flat_map(ListContents::files).map(|(path, listed)| {
            let algorithms = listed.digests().map(|(checksum, _)| checksum.to_string());
            (path.into(), listed.size(), algorithms.collect())
        });
        files.collect()
    }

    /// Takes what was found for each of the files, and uses the list up.
    fn judge(&mut self, py: Python<'_>, found: Vec<Found<'_>>) -> PyResult<Verification> {
        let contents = self.0.take().ok_or_else(|| value_error("the list has been judged"))?;
        let found =
            contents.files().iter().zip(found).map(|((_, listed), (digests, size, error))| {
                if let Some(error) = error {
                    return Err(PyErr::from_value(error).into());
                }
                let digests = digests.iter().filter_map(|digest| Digest::from_bytes(digest).ok());
                Ok(Fingerprint::new(size, listed.digests().map(|(it, _)| it).zip(digests)))
            });
        let found: Vec<_> = found.collect();
        let events = run(py, &FileSettings::default(), |_, sink| contents.judge(found, sink))?;
        events.into_verification(py, false)
    }
}

#[pyfunction]
pub fn audit(
    py: Python<'_>,
    settings: &FileSettings,
    list: PathBuf,
    folder: PathBuf,
    algorithms: Vec<String>,
    part_len: Option<NonZeroU64>,
) -> PyResult<Report> {
    let (options, list) = (check_options(algorithms, part_len)?, as_file(list));
    report(py, settings, "", move |hasher, sink| hasher.audit(&list, &folder, &options, sink))
}

#[pyfunction]
pub fn compare(
    py: Python<'_>,
    settings: &FileSettings,
    original: PathBuf,
    copy: PathBuf,
    algorithms: Vec<String>,
) -> PyResult<Report> {
    let checksums = checksums(algorithms)?;
    report(py, settings, "", move |hasher, sink| hasher.compare(&original, &copy, &checksums, sink))
}

/// The keywords of Python's `refresh`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Refreshing {
    algorithms: Vec<String>,
    full: bool,
    scrub: Option<String>,
    accept: Vec<PathBuf>,
    force: bool,
    prune: Option<Duration>,
    dry_run: bool,
}

#[pyfunction]
pub fn refresh(
    py: Python<'_>,
    settings: &FileSettings,
    list: PathBuf,
    folder: PathBuf,
    how: Refreshing,
) -> PyResult<Report> {
    let mut options = RefreshOptions::default();
    options.scrub = how
        .scrub
        .map(|text| text.parse())
        .transpose()
        .map_err(|why| value_error(format!("scrub: {why}")))?;
    (options.checksums, options.full, options.force) =
        (checksums(how.algorithms)?, how.full, how.force);
    (options.accept, options.prune, options.dry_run) = (how.accept, how.prune, how.dry_run);
    report(py, settings, "", move |hasher, sink| hasher.refresh(&list, &folder, &options, sink))
}

#[pyfunction]
pub fn make_bag(
    py: Python<'_>,
    settings: &FileSettings,
    folder: PathBuf,
    algorithms: Vec<String>,
) -> PyResult<Report> {
    let checksums = checksums(algorithms)?;
    report(py, settings, folder.clone(), move |hasher, sink| {
        hasher.make_bag(&folder, &checksums, sink)
    })
}

#[pyfunction]
pub fn validate_bag(py: Python<'_>, settings: &FileSettings, folder: PathBuf) -> PyResult<Report> {
    report(py, settings, folder.clone(), move |hasher, sink| hasher.validate_bag(&folder, sink))
}

#[pyfunction]
pub fn tree_digest<'py>(
    py: Python<'py>,
    settings: &FileSettings,
    folder: PathBuf,
) -> PyResult<Bound<'py, PyBytes>> {
    let digest = settings.watch(py, move |hasher, _| hasher.tree_digest(&folder))?;
    Ok(PyBytes::new(py, &digest.map_err(|error| job_error(py, error))?))
}
