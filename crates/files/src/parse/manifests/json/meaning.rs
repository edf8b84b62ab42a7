//! Decides what each object of a JSON document is, as it closes.

use std::cell::Cell;
use std::sync::Arc;

use super::object::{Field, Key, Node, Object, is_digest};
use super::{Folder, Reader};
use crate::parse::Fault;
use crate::parse::algorithms::Algorithms;
use crate::parse::formats::{Parsed, has_extension};
use crate::parse::manifests::heading::{Heading, Naming, Role};
use crate::parse::manifests::producers::Flag;
use crate::parse::manifests::schema::{self, Schema};

/// The most keys whose meaning is remembered.
const KEYS_REMEMBERED: usize = 1024;
/// Past this many damaged records the document is refused, so that their faults fit in memory.
const MAX_FAULTS: usize = 10_000;

/// Why a document is refused.
type Refusal = String;

pub struct Walk<'a> {
    pub reader: &'a mut Reader,
    algorithms: &'a Algorithms,
    pub line: &'a Cell<u64>,
    /// The keys around the current value, with `None` for an array.
    pub path: Vec<Option<Arc<Key>>>,
    /// The key of a record that has only a bare word for a name, and stands in no array. Beside
    /// other records, it is likelier to be a program or a package than a file.
    stray: Option<String>,
}

impl<'a> Walk<'a> {
    pub fn new(reader: &'a mut Reader, algorithms: &'a Algorithms, line: &'a Cell<u64>) -> Self {
        Self { reader, algorithms, line, path: Vec::new(), stray: None }
    }

    pub fn end_document(&mut self, document: Node) -> Result<(), Refusal> {
        let (mut whole, is_object) = match document {
            Node::Text(_) => return Err("the JSON is damaged: a value stands on its own".into()),
            Node::Object(object) => (object, true),
            Node::Array(array) => (array, false),
        };
        if is_object
            && !self.close(&mut whole, true)?
            && whole.entries.is_empty()
            && whole.next_page.is_none()
        {
            self.note_if_file(&whole, self.reader.has_entries)?;
        }
        self.end_page(&whole);
        let stray = self.stray.take().filter(|_| whole.entries.len() > 1);
        let doubt = whole.doubt.or(stray);
        // It is a list, then, which a search for lists must not pass over.
        self.reader.has_entries |= doubt.is_some();
        match doubt {
            None => Ok(()),
            Some(key) => Err(format!(
                "the field {key:?} may be about a file, but it is not plain which, or what its digest \
                 is of; make JSON Lines of the document with jq"
            )),
        }
    }

    /// Notes whether another page has to follow this one, if it is a page.
    pub fn end_page(&mut self, page: &Object) {
        if let Some(token) = page.next_page.clone() {
            self.reader.next_page = token.map(|token| (self.line.get(), token));
        }
    }

    /// The key around the current value that says that it is no file, if there is one.
    pub fn skipped_key(&self) -> Option<&Arc<Key>> {
        self.path.iter().flatten().find(|key| key.heading.role == Role::NoFiles)
    }

    pub fn key(&mut self, text: &str) -> Arc<Key> {
        if let Some(key) = self.reader.keys.get(text) {
            return key.clone();
        }
        let key = Arc::new(Key { text: text.to_owned(), heading: Heading::of(text) });
        if self.reader.keys.len() < KEYS_REMEMBERED && text.len() <= 256 {
            self.reader.keys.insert(text.to_owned(), key.clone());
        }
        key
    }

    fn fault(&mut self, line: u64, fault: Fault) -> Result<(), Refusal> {
        self.reader.faults.push_back((line, fault));
        match self.reader.faults.front() {
            Some((_, first)) if self.reader.faults.len() > MAX_FAULTS => Err(format!(
                "it has more damaged records than the limit of 10,000; the first: {first}"
            )),
            _ => Ok(()),
        }
    }

    /// Notes that an object without a digest cannot be verified, if it is about a file. Returns
    /// whether it is settled what it is.
    pub fn note_if_file(&mut self, object: &Object, is_among_files: bool) -> Result<bool, Refusal> {
        let is_said =
            |(key, text): &Field| !text.is_empty() && !matches!(key.heading.role, Role::Flag(_));
        let is_for_digest =
            |(key, _): &Field| key.heading.role.is_digest() && key.heading.subject.is_empty();
        let is_file = match object.name() {
            _ if object.is_folder() || !object.fields.iter().any(is_said) => return Ok(true),
            _ if is_among_files => true,
            Some((Naming::Path | Naming::File, name)) if has_extension(name.as_bytes()) => true,
            name => {
                name.is_some()
                    && (object.has(Role::Size) || object.fields.iter().any(is_for_digest))
            }
        };
        if is_file && object.name().is_none() {
            self.fault(object.line, Fault::Malformed)?;
        } else if is_file {
            // An empty digest makes the schema say that there is none, unless it is an old version.
            let fields = [&object.fields[..], &[(self.key("checksum"), String::new())]].concat();
            self.add_entries(object.line, &fields)?;
        }
        Ok(is_file)
    }

    /// Returns whether the fields have a name and a digest.
    fn add_entries(&mut self, line: u64, fields: &[Field]) -> Result<bool, Refusal> {
        let keys = || fields.iter().map(|(key, _)| key);
        let is_same =
            |known: &[Arc<Key>]| known.iter().map(Arc::as_ptr).eq(keys().map(Arc::as_ptr));
        let known = self.reader.schema.take().filter(|(known, _)| is_same(known));
        let (_, schema) = self.reader.schema.insert(known.unwrap_or_else(|| {
            let headings: Vec<_> = keys().map(|key| key.heading.clone()).collect();
            (keys().cloned().collect(), Schema::new(&headings))
        }));
        let cell = |text| schema::Cell { text, is_exact: true };
        let cells: Vec<_> = fields.iter().map(|(_, text)| cell(text.as_bytes())).collect();
        let parsed = match schema {
            Ok(schema) => schema.entries(&cells),
            Err(Some(limit @ Fault::Limit(_))) => vec![Parsed::Fault(limit.clone())],
            Err(_) => return Ok(false),
        };
        for parsed in parsed {
            let entry = match parsed {
                Parsed::Entry(draft) => self.algorithms.complete(draft),
                Parsed::Fault(fault) => Err(fault),
                _ => continue,
            };
            match entry {
                Ok(entry) => {
                    self.reader.outline.add(&entry.name);
                    self.reader.entries.push(&entry);
                    self.reader.has_entries = true;
                }
                Err(fault) => self.fault(line, fault)?,
            }
        }
        Ok(true)
    }

    /// Judges an object that is no part of another's record. Returns whether it is a record.
    pub fn close(&mut self, object: &mut Object, is_root: bool) -> Result<bool, Refusal> {
        let has_entries = !object.entries.is_empty();
        let says_pages = |heading: &Heading| heading.role == Role::Flag(Flag::MorePages);
        if object.fields.iter().any(|(key, _)| says_pages(&key.heading)) {
            object.next_page = Some(object.flag(Flag::MorePages).map(str::to_owned));
        } else if has_entries && !object.is_wrapper {
            object.next_page.get_or_insert_default();
        }
        let awaited = self.reader.next_page.as_ref().map(|(_, token)| &token[..]);
        let token = object.flag(Flag::LaterPage).filter(|_| has_entries && self.path.len() <= 1);
        if token.is_some() && awaited != token && awaited != Some("true") {
            self.fault(object.line, Fault::MorePages)?;
        }

        let name = object.name();
        let own_name = name.filter(|_| object.is_folder()).map(|(_, name)| name);
        if has_entries {
            let field = object.find(|it| it.role == Role::Folder && it.subject.is_empty());
            match own_name.or(field.map(|(_, text)| &text[..])).map(Vec::from) {
                Some(name) if is_root && !object.is_wrapper => self.reader.root = Some(name),
                Some(name) => {
                    self.reader.folders.push(Folder { entries: object.entries.clone(), name })
                }
                None => {}
            }
            // A package has a name and a digest too. An archive that lists its content is a file.
            let is_file = |(naming, name): (_, &str)| {
                naming == Naming::File
                    || naming != Naming::Address && has_extension(name.as_bytes())
            };
            if !name.is_some_and(is_file) {
                return Ok(false);
            }
        } else if let Some(name) = own_name {
            // Within other folders a name is no path, and an empty folder is plain to see.
            if self.path.len() <= 2 {
                self.reader.outline.add_folder(object.line, name.as_bytes(), false);
            }
            return Ok(false);
        }

        // A field such as `xetHash` or `quickXorHash` is not of the file's bytes, or not only.
        let is_named = |subject: &str| {
            let mut headings = object.fields.iter().map(|(key, _)| &key.heading);
            headings.any(|it| it.subject == subject && !it.role.is_digest())
        };
        let is_unknown = |(key, _): &Field| {
            let Heading { role, subject } = &key.heading;
            *role == Role::Digest(None) && !subject.is_empty() && !is_named(subject)
        };
        let mut unknown = Vec::new();
        if object.fields.iter().any(is_unknown) {
            let known;
            (unknown, known) = object.fields.iter().cloned().partition(is_unknown);
            object.fields = known;
        }
        let Some((key, _)) = object.digest() else {
            let is_file = !has_entries && object.name().is_some() && object.has(Role::Size);
            let unknown = unknown.iter().find(|(_, text)| is_file && is_digest(text));
            object.doubt = object.doubt.take().or(unknown.map(|(key, _)| key.text.clone()));
            return Ok(false);
        };
        let is_record = self.add_entries(object.line, &object.fields)?;
        let is_telling = matches!(key.heading.role, Role::Digest(Some(_)))
            || object.has(Role::Size)
            || object.is_like_file();
        if !is_record && is_telling {
            let above = self.path.iter().flatten().next_back().unwrap_or(key).text.clone();
            object.doubt.get_or_insert(above);
        }
        Ok(is_record)
    }

    /// The digests of an object that stands under a key such as `hashes`. It has a key for each
    /// algorithm, or one for the algorithm and one for the value.
    pub fn digests_of(&mut self, object: Object) -> Vec<Field> {
        let is_label = |it: &Heading| {
            matches!(it.role, Role::Algorithm | Role::Kind | Role::Name(Naming::Name))
        };
        let label = object.find(is_label).map(|(_, label)| self.key(label));
        let is_value = |it: &Heading| {
            matches!(it.role, Role::Digest(None) | Role::Other) && it.subject.is_empty()
        };
        let fields = object.fields.into_iter().map(|(key, text)| match &label {
            Some(label) if is_value(&key.heading) => (label.clone(), text),
            _ => (key, text),
        });
        fields.filter(|(key, text)| key.heading.role.is_digest() || text == "COMPOSITE").collect()
    }

    /// Whether `object` stands under a key such as `hashes`, and names no file of its own.
    pub fn is_digests(&mut self, object: &Object) -> bool {
        let above = self.path.iter().flatten().next_back().map(|key| &key.heading);
        above.is_some_and(|it| it.role == Role::Digest(None) && it.subject.is_empty())
            && object.entries.is_empty()
            && object
                .name()
                .is_none_or(|(_, name)| Heading::of(name).role.is_digest() && !name.contains('.'))
    }

    /// Takes in the object `inner`, which stands under `key` in `outer`.
    pub fn add_member(
        &mut self,
        outer: &mut Object,
        key: &Key,
        mut inner: Object,
    ) -> Result<(), Refusal> {
        let is_more = matches!(key.heading.role, Role::Details | Role::Name(Naming::File));
        if self.is_digests(&inner) {
            outer.inherit(&mut inner);
            outer.fields.extend(self.digests_of(inner));
        } else if is_more
            && inner.entries.is_empty()
            && (inner.name().is_none()
                || inner.digest().is_none() && key.heading.role == Role::Details)
        {
            outer.inherit(&mut inner);
            for (field, text) in inner.fields {
                let is_odd = field.heading.role == Role::Other && is_digest(&text);
                let field =
                    if is_odd { self.key(&format!("{}.{}", key.text, field.text)) } else { field };
                let is_kept = match field.heading.role {
                    Role::Digest(_) => field.heading.subject.is_empty(),
                    role => {
                        matches!(role, Role::Size | Role::PartCount | Role::Flag(Flag::Encryption))
                    }
                };
                outer.fields.extend(is_kept.then_some((field, text)));
            }
        } else {
            let name = inner.name().map(|(naming, name)| (naming, name.to_owned()));
            if self.close(&mut inner, false)? {
                outer.is_wrapper = true;
                let (naming, name) = name.unwrap_or((Naming::Path, String::new()));
                // The key may be the file's name, and `name` that of its package.
                if has_extension(key.text.as_bytes()) && !name.ends_with(&key.text) {
                    inner.doubt = Some(key.text.clone());
                } else if naming == Naming::Name && !is_more && !has_extension(name.as_bytes()) {
                    self.stray = Some(key.text.clone());
                }
            } else if inner.entries.is_empty() {
                self.note_if_file(&inner, false)?;
            }
            outer.inherit(&mut inner);
        }
        Ok(())
    }
}
