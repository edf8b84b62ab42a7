//! What a job would cover, for callers that share it out themselves.

use std::path::{Path, PathBuf};
use std::{io, iter};

use crate::error::{About, invalid};
use crate::judge::Tally;
use crate::platform::regular_len;
use crate::read::inputs::{self, Source};
use crate::read::verify::settle_guesses;
use crate::read::walk::{self, Found};
use crate::resolve::list::{Item, List, Listed};
use crate::{
    Cause, CheckOptions, Error, Event, FileHasher, FileReport, Fingerprint, Input, Note, Summary,
};

/// The sizes of a tree's files are looked up for this many at once.
const FILES_AT_ONCE: usize = 2048;

/// A checksum list, read whole.
#[derive(Debug)]
pub struct ListContents {
    hasher: FileHasher,
    files: Vec<(PathBuf, Fingerprint)>,
    /// What is known without a read.
    events: Vec<Event>,
}

impl ListContents {
    /// The files to read, each with what it is listed with.
    pub fn files(&self) -> &[(PathBuf, Fingerprint)] {
        &self.files
    }

    /// Reports as [`check`](FileHasher::check) does, given what was `found` for each of the
    /// [`files`](Self::files) in their order. A file that `found` lacks fails.
    ///
    /// # Errors
    /// Only those of `report`.
    pub fn judge(
        self,
        found: impl IntoIterator<Item = io::Result<Fingerprint>>,
        mut report: impl FnMut(Vec<Event>) -> io::Result<()> + Send,
    ) -> Result<Summary, Error> {
        let mut tally = Tally::new(&self.hasher, &mut report);
        let found =
            found.into_iter().chain(iter::repeat_with(|| Err(io::Error::other("it was not read"))));
        for ((path, content), found) in self.files.into_iter().zip(found) {
            tally.file(FileReport::new(path, Some(content), found))?;
        }
        for event in self.events {
            match event {
                Event::File(file) => tally.file(file)?,
                Event::Note(note) => tally.note(note)?,
            }
        }
        tally.finish()
    }
}

impl FileHasher {
    /// The files that [`Input::Tree`] stands for, in its order, each with its size or with why it
    /// cannot be read. What a walk passes over is left out.
    pub fn list_tree(
        &self,
        root: &Path,
    ) -> impl Iterator<Item = (PathBuf, io::Result<u64>)> + use<'_> {
        let measure = |source: &Source| match source {
            Source::Walked(path, Found::Other) => match walk::examine(path) {
                Ok(None) if !self.filter.is_link_to_excluded_file(path) => Some(regular_len(path)),
                Ok(_) => None,
                Err(error) => Some(Err(error)),
            },
            Source::Named(path) | Source::Walked(path, Found::File(_)) => Some(regular_len(path)),
            _ => None,
        };
        let tree = iter::once(Input::Tree(root.to_owned()));
        let mut sources = inputs::sources(tree, &self.reading, &self.filter);
        let batches = iter::from_fn(move || {
            let batch: Vec<_> = sources.by_ref().take(FILES_AT_ONCE).collect();
            let sizes = self.look_up_all(&batch, measure);
            (!batch.is_empty()).then(|| iter::zip(batch, sizes))
        });
        batches.flatten().filter_map(|(source, size)| match source {
            Source::Walked(path, Found::Unreadable(error)) => Some((path, Err(error))),
            Source::Named(path) | Source::Walked(path, _) => Some((path, size?)),
            _ => None,
        })
    }

    /// Reads a list in any format that [`check`](Self::check) reads, but for ETags. If the
    /// algorithm has to be guessed from the digests' length, a few small files are hashed to settle it.
    ///
    /// # Errors
    /// If the list cannot be read, has no entry or has ETags.
    pub fn read_list(&self, list: &Path, options: &CheckOptions) -> Result<ListContents, Error> {
        let (mut files, mut events) = (Vec::new(), Vec::new());
        for item in List::open(self, list, options).about(list)? {
            match item {
                Item::File(file) if file.content.claims.iter().any(|it| it.parts.is_some()) => {
                    let why = "it has ETags, which only a plain check can verify";
                    return Err(Error::new(list, invalid(why)));
                }
                Item::File(Listed { path, content, obstacle: None, .. }) => {
                    files.push((path, content))
                }
                Item::File(Listed { path, content, obstacle: Some(why), .. }) => {
                    events.push(Event::File(FileReport::new(path, Some(content), Err(why))));
                }
                Item::Note(Note { cause: Cause::Unreadable(error), .. }) => {
                    return Err(error).about(list);
                }
                Item::Note(note) => events.push(Event::Note(note)),
                Item::Stall => {}
            }
        }
        self.watched(None, |hasher| settle_guesses(hasher, &mut files))?;
        Ok(ListContents { hasher: self.clone(), files, events })
    }
}
