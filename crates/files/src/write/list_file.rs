//! A checksum list on disk, to be made or extended.
//!
//! `guard` makes sure that the file is ours to replace, `promise` that its name suits its content,
//! and for an update `listed` knows the files that need no new entry.

use std::collections::HashSet;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use bstr::ByteSlice;

use super::guard;
use super::listed::{self, Listed};
use super::promise::Promise;
use super::rewrite::{Rewrite, saving_meanwhile};
use crate::error::{About, invalid};
use crate::jobs::hash::Recipe;
use crate::parse::ListName;
use crate::read::own_files::canonical;
use crate::read::verify::settle_guesses;
use crate::resolve::list::{Item, List};
use crate::{
    Cause, CheckOptions, Checksum, Error, FileHasher, Format, Hashed, Input, Layout, Note, Outcome,
};

/// The entries that are kept to find out a list's algorithm, and the most damaged lines.
const SAMPLES: usize = 256;

/// A checksum list to write with [`FileHasher::hash_into`].
#[derive(Debug)]
pub struct ListFile {
    file: Rewrite,
    /// For an update: the files that the list has, and the first of them by their paths.
    listed: Listed,
    samples: Vec<PathBuf>,
    /// That of the entries that it has. A list without any has a promise instead.
    format: Format,
    promise: Option<Promise>,
    is_algorithm_in_doubt: bool,
    has_etags: bool,
    has_crlf: bool,
    notes: Vec<Note>,
    /// Every size that the list has had on disk during this job.
    sizes: HashSet<u64>,
}

fn left_alone(why: impl std::fmt::Display) -> io::Error {
    invalid(format!("{why}, so it is left as it is"))
}

impl ListFile {
    /// A new list, which replaces any list at `path` once it is complete.
    ///
    /// # Errors
    /// If the file at `path` is not a regular one, may not be written, or has content that is no
    /// checksum list; if its folder cannot be written to; or if its name promises a format or an
    /// algorithm that we do not write.
    pub fn create(path: &Path) -> Result<Self, Error> {
        let mut list = Self::new(path, false).about(path)?;
        guard::check_is_list(path).and_then(|()| list.keep_promise()).about(path)?;
        Ok(list)
    }

    fn new(path: &Path, is_update: bool) -> io::Result<Self> {
        let file = Rewrite::new(path, is_update)?;
        Ok(Self {
            sizes: file.saved_len().into_iter().collect(),
            file,
            listed: Listed::default(),
            samples: Vec::new(),
            format: Format::new::<Checksum>(&[]),
            promise: None,
            is_algorithm_in_doubt: false,
            has_etags: false,
            has_crlf: false,
            notes: Vec::new(),
        })
    }

    fn keep_promise(&mut self) -> io::Result<()> {
        self.format = self.promise.insert(Promise::of(&self.file.name)?).format();
        Ok(())
    }

    /// The list at `path`, to be extended with the files that it lacks. It need not exist. It is
    /// saved every so often, so that a job that is killed can resume. UTF-16 becomes UTF-8.
    ///
    /// # Errors
    /// As [`create`](Self::create); and if the file cannot be read, is signed, is in a layout or an
    /// algorithm that we do not write, or has names that exist only from its own folder.
    pub fn update(path: &Path, hasher: &FileHasher) -> Result<Self, Error> {
        let mut list = Self::new(path, true).about(path)?;
        if list.file.saved_len().is_some() {
            list.read_entries(hasher).about(path)?;
            list.file.copy_old_text().about(path)?;
        }
        if list.samples.is_empty() {
            list.keep_promise().about(path)?;
        }
        Ok(list)
    }

    fn read_entries(&mut self, hasher: &FileHasher) -> io::Result<()> {
        if hasher.list_encoding.is_some_and(|encoding| encoding != encoding_rs::UTF_8) {
            return Err(invalid("new entries are in UTF-8, so convert the list to that first"));
        }
        // The name `-` is that of a file here.
        let (path, options) = (Path::new(".").join(&self.file.name), CheckOptions::default());
        let mut list = List::open(hasher, &path, &options)?;
        let (mut samples, mut has_text, mut error) = (Vec::new(), false, None);
        for item in &mut list {
            match item {
                Item::File(file) => {
                    self.listed.insert(&file.path);
                    self.has_etags |= file.content.claims.iter().any(|it| it.parts.is_some());
                    samples.extend((samples.len() < SAMPLES).then_some((file.path, file.content)));
                }
                Item::Note(Note { cause: Cause::Unreadable(cause), .. }) => error = Some(cause),
                Item::Note(note) => {
                    has_text = true;
                    let is_told = note.fails || matches!(note.cause, Cause::Respelled { .. });
                    if is_told && self.notes.len() < SAMPLES {
                        self.notes.push(Note { path: self.file.name.clone(), ..note });
                    }
                }
                Item::Stall => {}
            }
        }
        let zero_terminated = list.parser.is_zero_terminated();
        let is_empty = list.is_empty();
        let traits = list.parser.traits();
        if traits.is_signed {
            return Err(invalid("the list is signed, and adding to it would break that"));
        } else if traits.has_other_data
            || traits.layout.is_none() && (traits.has_header || !samples.is_empty())
        {
            return Err(left_alone("its layout is one that abreast reads but does not write"));
        }
        match error {
            None => {}
            Some(_) if is_empty && !has_text => return Ok(()),
            Some(error) if error.kind() == io::ErrorKind::InvalidData => {
                return Err(left_alone(error));
            }
            Some(error) => return Err(error),
        }

        let has_files = settle_guesses(hasher, &mut samples)?;
        let claims = samples.first().map_or(&[][..], |(_, content)| &content.claims);
        self.is_algorithm_in_doubt = has_files && claims.iter().any(|claim| claim.is_guess);
        self.format = Format {
            layout: traits.layout.unwrap_or_default(),
            base64: traits.is_base64,
            zero_terminated,
            ..Format::new(&Vec::from_iter(claims.iter().map(|claim| claim.algorithm)))
        };
        self.samples = samples.into_iter().map(|(path, _)| path).collect();
        let home = self.file.target.folder().to_owned();
        listed::check_base(hasher, &self.samples, [home], |_| "its own folder".into())
    }

    /// The format of the entries that the list has, or else the one that its name promises. It has
    /// no checksums if neither says which.
    pub fn format(&self) -> &Format {
        &self.format
    }

    /// Whether the algorithms of [`format`](Self::format) were guessed from the digests' length, and
    /// none of the files that were tried bears that out. Either those files have changed, or the
    /// list is in an algorithm that we lack.
    pub fn is_algorithm_in_doubt(&self) -> bool {
        self.is_algorithm_in_doubt
    }

    /// The first damaged lines that the list already has, which are kept, and how its names were
    /// respelled.
    pub fn notes(&self) -> &[Note] {
        &self.notes
    }

    /// `format`, but tagged if a reader would take its bare digests for those of another algorithm,
    /// because of the list's entries or its name.
    fn readable(&self, format: &Format) -> Format {
        let name = ListName::of(&self.file.name);
        let is_misread = |&new: &Checksum| {
            let is_lookalike = |&old: &Checksum| new != old && new.digest_len() == old.digest_len();
            name.misleads_about(new) || self.format.checksums.iter().any(is_lookalike)
        };
        let is_bare = matches!(format.layout, Layout::Gnu | Layout::GnuBinary);
        let needs_tags = is_bare && format.checksums.iter().any(is_misread);
        Format { layout: if needs_tags { Layout::Tag } else { format.layout }, ..format.clone() }
    }

    /// Prepares the list for new entries: ends its last line if that lacks a line break, and adds the
    /// header of `format` unless the existing entries have the same one.
    fn begin(&mut self, format: &Format) -> io::Result<()> {
        if let Some(promise) = &self.promise {
            promise.check(format)?;
        } else if self.format.zero_terminated != format.zero_terminated {
            return Err(invalid("a list cannot mix lines that end in NUL with others"));
        } else if self.has_etags && format.part_len.is_none() {
            return Err(invalid("it has ETags, so give the part size that they were made with"));
        }
        let (body, mut last) = (&mut self.file.body, Vec::new());
        let len = body.seek(SeekFrom::End(0))?;
        body.seek(SeekFrom::Start(len.saturating_sub(2)))?;
        body.read_to_end(&mut last)?;
        self.has_crlf = last == b"\r\n" && !format.zero_terminated;
        if last.last().is_some_and(|&byte| byte != format.line_end()) {
            body.write_all(&[format.line_end()])?;
        }
        if self.promise.is_some() || self.format.header() != format.header() {
            body.write_all(&format.header())?;
        }
        Ok(())
    }

    fn save(&mut self) -> io::Result<()> {
        self.file.save()?;
        self.sizes.extend(self.file.saved_len());
        Ok(())
    }

    /// Whether `file` is the list itself, named through a link. Its size rules out nearly every
    /// other file without a system call.
    fn is_itself(&self, file: &Hashed) -> bool {
        matches!(&file.outcome, Outcome::Digests { len, .. } if self.sizes.contains(len))
            && canonical(&file.path).is_ok_and(|path| path == self.file.target.path)
    }
}

impl FileHasher {
    /// Hashes `inputs` into `list`, leaving out the list itself and any file that it already has.
    ///
    /// `report` sees every file that is not left out. If none could be hashed, an existing list
    /// stays as it is.
    ///
    /// # Errors
    /// Those of `report`; those of writing the list; if the name of a new list promises another
    /// format; if no file was found to replace its entries; if the inputs would give the listed files
    /// other names; or if another program changes the list during an update.
    pub fn hash_into(
        &self,
        mut list: ListFile,
        format: &Format,
        inputs: &[Input],
        mut report: impl FnMut(Vec<Hashed>) -> io::Result<()> + Send,
    ) -> Result<(), Error> {
        let recipe = Recipe::new(self, &format.checksums, format.part_len)?;
        let (path, is_update) = (&list.file.name.clone(), list.file.is_update);
        let hasher = list.file.hidden_from(self);
        if !list.samples.is_empty() {
            listed::check_inputs(self, &list.samples, inputs).about(path)?;
        }
        let format = &list.readable(format);
        list.begin(format).about(path)?;
        let listed = std::mem::take(&mut list.listed);
        let is_wanted =
            |file: &Path| !hasher.filter.is_excluded_file(file) && !listed.contains(file);

        let list = Mutex::new(list);
        let lock = || list.lock().unwrap_or_else(PoisonError::into_inner);
        let mut has_failures = false;
        let mut hash = || {
            hasher.hash_where(&recipe, inputs, is_wanted, |mut files| {
                let mut list = lock();
                files.retain(|file| !list.is_itself(file));
                let mut lines = Vec::new();
                for file in &files {
                    format.write(&mut lines, file);
                    has_failures |=
                        matches!(file.outcome, Outcome::Failed(_) | Outcome::Changed(_));
                }
                // A line break in a name is escaped, so each one here ends a line.
                let lines = if list.has_crlf { lines.replace(b"\n", b"\r\n") } else { lines };
                list.file.append(&lines).about(path)?;
                drop(list);
                report(files)
            })
        };
        // If an error lasts, the save at the end reports it.
        let save =
            || _ = Some(lock()).filter(|list| list.file.is_unsaved).map(|mut list| list.save());
        let hashed = if is_update { saving_meanwhile(save, hash) } else { hash() };

        let mut list = lock();
        let is_worth_saving = list.file.is_unsaved || !(has_failures || path.exists());
        if is_worth_saving && (hashed.is_ok() || is_update) {
            list.save().about(path)?;
        } else if hashed.is_ok()
            && !is_update
            && !has_failures
            && path.metadata().about(path)?.len() > 0
        {
            return Err(Error::new(path, left_alone("no file was found")));
        }
        Ok(hashed?)
    }
}
