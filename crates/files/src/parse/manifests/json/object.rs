//! What is kept of a JSON object until it closes.

use std::ops::Range;
use std::sync::Arc;

use crate::parse::Value;
use crate::parse::formats::{is_placeholder, looks_like_file};
use crate::parse::manifests::heading::{Heading, Naming, Role};
use crate::parse::manifests::producers::Flag;
use crate::parse::manifests::schema::says_folder;

pub struct Key {
    pub text: String,
    pub heading: Heading,
}

pub type Field = (Arc<Key>, String);

/// An object, or the sum of an array's elements.
#[derive(Default)]
pub struct Object {
    pub line: u64,
    /// Its own values, and those of the objects within it that are only more about it.
    pub fields: Vec<Field>,
    /// The entries within it.
    pub entries: Range<usize>,
    /// One of those is an object right under one of its keys.
    pub is_wrapper: bool,
    /// The key of something in it that may be a file, and is not read.
    pub doubt: Option<String>,
    /// Set if it is or has the last page so far: the token of the next, unless there is none.
    pub next_page: Option<Option<String>>,
}

pub enum Node {
    /// Any value that is no object or array. `null` is empty.
    Text(String),
    Object(Object),
    /// Its fields are the digests of the elements that name no file.
    Array(Object),
}

pub fn is_digest(text: &str) -> bool {
    Value::parse(text.trim_matches('"').as_bytes()).is_some()
}

impl Object {
    pub fn find(&self, test: impl Fn(&Heading) -> bool) -> Option<&Field> {
        self.fields.iter().find(|(key, text)| !text.is_empty() && test(&key.heading))
    }

    pub fn has(&self, role: Role) -> bool {
        self.find(|heading| heading.role == role && heading.subject.is_empty()).is_some()
    }

    pub fn digest(&self) -> Option<&Field> {
        self.fields.iter().find(|(key, text)| match key.heading.role {
            // Any web server has ETags, and most are no digests.
            Role::Etag => is_digest(text),
            role => role.is_digest() && !is_placeholder(text.as_bytes()),
        })
    }

    /// The best of its names, and how that names it.
    pub fn name(&self) -> Option<(Naming, &str)> {
        let names = self.fields.iter().filter_map(|(key, text)| match key.heading.role {
            Role::Name(Naming::Name) if !key.heading.subject.is_empty() => None,
            Role::Name(naming) if !text.is_empty() => {
                Some((!key.heading.subject.is_empty(), naming, &text[..]))
            }
            _ => None,
        });
        names.min_by_key(|&(has_subject, naming, _)| (has_subject, naming)).map(|it| (it.1, it.2))
    }

    /// Whether it has a file's name and a digest, and so may be a file wherever it stands.
    pub fn is_like_file(&self) -> bool {
        let is_name =
            |(key, text): &Field| !key.heading.role.is_digest() && looks_like_file(text.as_bytes());
        let has_name = self.fields.iter().any(is_name)
            || self.name().is_some_and(|(it, _)| it <= Naming::File);
        has_name
            && self
                .digest()
                .is_some_and(|(key, text)| key.heading.role != Role::Etag && is_digest(text))
    }

    pub fn is_folder(&self) -> bool {
        let is_kind =
            |(key, text): &Field| key.heading.role == Role::Kind && says_folder(text.as_bytes());
        self.fields.iter().any(is_kind)
    }

    /// The longest value that sets `flag`, since a token is longer than `true`.
    pub fn flag(&self, flag: Flag) -> Option<&str> {
        let fields = self.fields.iter().filter(|(key, _)| key.heading.role == Role::Flag(flag));
        let set = fields.map(|(_, text)| &text[..]).filter(|text| flag.is_set_by(text.as_bytes()));
        set.max_by_key(|text| text.len())
    }

    /// Takes over what an object or array within it has to say of the whole document.
    pub fn inherit(&mut self, inner: &mut Self) {
        self.doubt = self.doubt.take().or(inner.doubt.take());
        self.next_page = inner.next_page.take().or(self.next_page.take());
    }
}
