//! What there is to hash: named files, trees, and lists of names.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{io, iter};

use super::filter::Filter;
use super::look_ups::look_up_all;
use super::settings::Settings;
use super::walk::{Found, Scouts, Walk};
use crate::parse::lines::{Ending, Lines};
use crate::platform::{open_list, path_from_bytes};

/// Whether names are folders is looked up for this many at once.
const NAMES_AT_ONCE: usize = 256;

/// Something to hash.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Input {
    /// A file of any kind. Pipes and devices are opened and drained in the order given.
    File(PathBuf),
    /// Every file below a folder, in the byte order of their paths; or, if this is no folder, the
    /// file itself. Hidden files and links to files count. Links to folders are not followed, and
    /// devices and FIFOs are not opened.
    Tree(PathBuf),
    /// Standard input, which is reported as `-`.
    Stdin,
    /// A [`File`](Self::File) for each name in a list, which may be `-` for standard input. The
    /// names end in line breaks or in NUL.
    FilesFrom(PathBuf),
    /// The same with a [`Tree`](Self::Tree) for each name.
    TreesFrom(PathBuf),
}

/// One name that inputs lead to.
pub(crate) enum Source {
    /// A name that was given, and that is no tree.
    Named(PathBuf),
    Walked(PathBuf, Found),
    Stdin,
    /// A list of names could not be read.
    Failed(PathBuf, io::Error),
    /// The next name may take long to arrive.
    Stall,
}

/// A source, or a name that may turn out to be a tree of them.
enum Given {
    Source(Source),
    Root(PathBuf),
}

type Boxed<'a, T> = Box<dyn Iterator<Item = T> + Send + 'a>;

/// All the names that `inputs` lead to and `filter` lets through, in order.
pub(crate) fn sources<'a>(
    inputs: impl Iterator<Item = Input> + Send + 'a,
    settings: &'a Settings,
    filter: &Filter,
) -> impl Iterator<Item = Source> + Send + 'a {
    let scouts = Scouts::new(settings, filter);
    let mut given = inputs.flat_map(Input::given);
    let batches = iter::from_fn(move || {
        let mut batch = Vec::new();
        while batch.len() < NAMES_AT_ONCE
            && !matches!(batch.last(), Some(Given::Source(Source::Stall)))
            && let Some(next) = given.next()
        {
            batch.push(next);
        }
        (!batch.is_empty()).then(|| expand(batch, settings, scouts.clone()))
    });
    batches.flatten()
}

/// The sources of a batch, with a walk in the place of each folder.
fn expand(
    batch: Vec<Given>,
    settings: &Settings,
    scouts: Arc<Scouts>,
) -> impl Iterator<Item = Source> + Send + use<> {
    let roots: Vec<_> = batch
        .iter()
        .filter_map(|given| if let Given::Root(root) = given { Some(root) } else { None })
        .collect();
    let are_folders = look_up_all(settings, &roots, |root| root.is_dir());
    // Where a tree happens to lie is no reason to leave it out, so only its own name is matched.
    let is_walked = |root: &Path, scouts: &Scouts| !scouts.filter().matches_any_part(root, root);
    let walked =
        iter::zip(roots, &are_folders).filter(|(root, is)| **is && is_walked(root, &scouts));
    scouts.offer_roots(walked.map(|(root, _)| root.clone()));

    let mut are_folders = are_folders.into_iter();
    batch.into_iter().flat_map(move |given| {
        let (source, walk) = match given {
            Given::Root(root) if are_folders.next() == Some(true) => {
                (None, is_walked(&root, &scouts).then(|| Walk::new(&root, &scouts)))
            }
            Given::Root(path) | Given::Source(Source::Named(path)) => {
                let is_excluded = scouts.filter().matches_any_part(&path, Path::new(""));
                ((!is_excluded).then_some(Source::Named(path)), None)
            }
            Given::Source(source) => (Some(source), None),
        };
        let walked = walk.into_iter().flatten().map(|(path, found)| Source::Walked(path, found));
        source.into_iter().chain(walked)
    })
}

impl Input {
    fn given(self) -> Boxed<'static, Given> {
        let file = |path| Given::Source(Source::Named(path));
        match self {
            Self::Stdin => Box::new(iter::once(Given::Source(Source::Stdin))),
            Self::File(path) => Box::new(iter::once(file(path))),
            Self::Tree(path) => Box::new(iter::once(Given::Root(path))),
            Self::FilesFrom(list) => Box::new(listed(list, file)),
            Self::TreesFrom(list) => Box::new(listed(list, Given::Root)),
        }
    }
}

/// What `given` makes of each name in `list`.
fn listed(list: PathBuf, given: fn(PathBuf) -> Given) -> impl Iterator<Item = Given> + Send {
    let (mut lines, mut has_stalled, mut has_ended) = (None, false, false);
    iter::from_fn(move || {
        while !has_ended {
            // Opening a FIFO waits too.
            if !std::mem::take(&mut has_stalled) && lines.as_ref().is_none_or(Lines::may_block) {
                has_stalled = true;
                return Some(Given::Source(Source::Stall));
            }
            let line = match &mut lines {
                Some(lines) => lines.next(),
                None => open_list(&list).and_then(|file| {
                    lines.insert(Lines::of_file(file, Ending::NulIfAny, None)).next()
                }),
            };
            match line.transpose()? {
                Ok(name) if name.is_empty() => {}
                // In a checksum list, a bare `-` would mean standard input.
                Ok(name) if name == b"-" => return Some(given("./-".into())),
                Ok(name) => return Some(given(path_from_bytes(name))),
                Err(error) => {
                    has_ended = true;
                    return Some(Given::Source(Source::Failed(list.clone(), error)));
                }
            }
        }
        None
    })
}
