//! Step 1, parse: text in, entries and faults out.
//!
//! Nothing here can see the disk, so deleting a file never changes what a list says. Where the text
//! allows two readings, the entry carries both, and [`resolve`](crate::resolve) chooses one.
//!
//! Bytes become lines (`lines`), a parser for each format makes a line into a [`Draft`] (`formats`),
//! and the list's name and the caller's options give the draft its algorithms (`algorithms`). Tables
//! and documents, whose fields have names, give their drafts through `manifests`. The [`Parser`]
//! drives all of these.

mod algorithms;
pub(crate) mod bag;
mod fault;
mod formats;
pub(crate) mod lines;
pub(crate) mod list_name;
mod manifests;
mod reader;
pub(crate) mod torrent;
mod value;

use crate::content::Upkeep;
use crate::{Checksum, Fingerprint, Layout};
pub use fault::Fault;
pub(crate) use formats::tidied;
pub(crate) use list_name::ListName;
pub(crate) use manifests::mhl;
pub(crate) use reader::{Parser, Record, Traits};
pub(crate) use value::{MAX_PARTS, Value};

/// What a list says of one file.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    /// Empty in a sidecar that has only a digest.
    pub name: Vec<u8>,
    /// It has at least one digest.
    pub content: Fingerprint,
    pub form: Form,
    /// What else the same text may mean. Its form says how it differs.
    pub other: Option<Box<Self>>,
}

impl Entry {
    pub fn new(name: Vec<u8>, content: Fingerprint) -> Self {
        Self { name, content, form: Form::Plain, other: None }
    }
}

/// How an entry's name stands in the text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Plain,
    /// In a layout that abreast and GNU's tools write, where every byte counts.
    Exact,
    /// Between quotes or other marks that show where it ends.
    Quoted,
    /// It is where the file was downloaded from.
    Address,
    /// A refresh has replaced or dropped it, and keeps it as history.
    Former,
    /// It is no entry, but what a refresh has read on its way.
    Seen,
    // The rest are forms of a second reading.
    /// A size, further digests or the marks of Markdown are taken off it.
    WithoutExtras,
    /// Outer spaces and quotes are taken off it.
    Tidied,
    /// It is put together from two fields.
    Joined,
    /// Its percent signs are no escapes.
    Unescaped,
}

/// An entry as a line has it.
#[derive(Clone, Debug, Default)]
struct Draft {
    name: Vec<u8>,
    form: Form,
    digests: Vec<(Option<Checksum>, Value)>,
    len: Option<u64>,
    modified: Option<i64>,
    upkeep: Upkeep,
    /// The layout, if it is one that we write.
    layout: Option<Layout>,
    other: Option<Box<Self>>,
}

impl Draft {
    fn new(name: impl Into<Vec<u8>>, tag: Option<Checksum>, value: Value) -> Self {
        Self { name: name.into(), digests: vec![(tag, value)], ..Self::default() }
    }

    fn in_layout(self, layout: Layout) -> Self {
        Self { layout: Some(layout), ..self }
    }

    /// Adds the reading in which the file is called `name`, unless there is a second one already.
    fn or_named(self, name: Vec<u8>, form: Form) -> Self {
        if self.other.is_some() || name == self.name || name.is_empty() {
            return self;
        }
        Self { other: Some(Box::new(Self { name, form, ..self.clone() })), ..self }
    }

    /// Adds the reading without outer spaces and quotes, if the name has any.
    fn or_tidied(self) -> Self {
        let is_loose = |byte: Option<&u8>| matches!(byte, Some(b' ' | b'\t' | b'"'));
        if self.form != Form::Plain || !is_loose(self.name.first()) && !is_loose(self.name.last()) {
            return self;
        }
        let name = tidied(&self.name);
        self.or_named(name, Form::Tidied)
    }
}
