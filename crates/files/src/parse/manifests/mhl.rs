//! Media hash lists, the XML that film productions send with their footage.
//!
//! Each `<hash>` element is a record. Version 1.1 has `<file>` and `<size>` in it, and version 2.0
//! (ASC MHL) has `<path size="...">`. Both call the element of a digest after its algorithm.
//!
//! Version 2.0 adds a list, a *generation*, each time that a folder is verified. A file must have
//! the digest that it was first listed with, whatever later generations found.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Read};

use abreast::Digest;
use bstr::ByteSlice;
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::heading::{Heading, Naming, Role};
use super::schema::{Cell, Schema, join};
use super::{MAX_DEPTH, MAX_DOCUMENT_LEN, TOO_DEEP, TOO_LARGE};
use crate::error::invalid;
use crate::parse::formats::{Parsed, algorithm_called};
use crate::parse::{Draft, Fault, Traits};
use crate::pattern::PathPattern;
use crate::platform::path_from_bytes;

/// The elements that are records, each with its fields directly within it.
const RECORDS: [&str; 5] = ["hash", "directoryhash", "hashlistreference", "hashlist", "ignore"];

struct Record {
    name: String,
    line: u64,
    /// The name and text of each field. Digests that failed their check are left out.
    fields: Vec<(String, String)>,
    has_failed: bool,
}

/// A list that another refers to: its path, and the SHA-512 digest that it must have.
pub type Reference = (Vec<u8>, Option<Digest>);

/// The files that are not listed on purpose. The patterns are as in `.gitignore`: the last that
/// matches decides, and one with `!` takes a file back in.
#[derive(Clone, Default)]
pub struct Ignored(Vec<(PathPattern, bool)>);

impl Ignored {
    fn of<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Self {
        let patterns = patterns.into_iter().filter_map(|text| {
            let (text, is_ignored) = text.strip_prefix('!').map_or((text, true), |it| (it, false));
            // `ascmhl` matches against absolute paths. So it lists what is under a pattern that
            // would have to match from the folder on, and those files must be verified.
            let is_anchored = text.trim_end_matches('/').contains('/') && !text.starts_with("**/");
            Some((PathPattern::new(text).ok().filter(|_| !is_anchored)?, is_ignored))
        });
        Self(patterns.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, name: &[u8]) -> bool {
        let matches = |pattern: &PathPattern| {
            let name = path_from_bytes(name);
            let parts: Vec<_> = pattern.matches_by_part(&name.to_string_lossy()).collect();
            parts[..parts.len() - usize::from(pattern.is_for_folders)].contains(&true)
        };
        self.0.iter().rev().find(|(pattern, _)| matches(pattern)).is_some_and(|it| it.1)
    }
}

/// What one or more generations say, taken together.
#[derive(Default)]
pub struct History {
    /// Each with its line, in the order in which they were first listed.
    files: Vec<(u64, Draft)>,
    positions: HashMap<Vec<u8>, usize>,
    folders: BTreeSet<Vec<u8>>,
    ignored: Option<Ignored>,
    /// The folders below the top one that have histories of their own, each with a `/` at its end.
    nested: BTreeSet<Vec<u8>>,
    /// Whether a file also gets the first digest by each further algorithm, for a caller to choose from.
    pub keeps_all_algorithms: bool,
    pub faults: Vec<(u64, Fault)>,
}

/// Each with the number of its line.
type Numbered<T> = Vec<(u64, T)>;

impl History {
    pub fn has_files(&self) -> bool {
        !self.files.is_empty()
    }

    /// Adds the next generation of `folder`, and returns the lists that it refers to. Only the
    /// patterns of the top folder count, whose name is empty.
    pub fn add(&mut self, text: &[u8], folder: &[u8]) -> io::Result<Vec<Reference>> {
        let mut references = Vec::new();
        self.nested.extend((!folder.is_empty()).then(|| [folder, b"/"].concat()));
        read_records(text, "hashlist", |record| {
            let path = |field| Some(join(folder, record.field(field)?.as_bytes()));
            // After a rename, the file keeps its first digest.
            let renamed = path("previousPath").zip(path("path"));
            match &record.name[..] {
                "hashlistreference" => {
                    references.push((path("path").unwrap_or_default(), record.c4()))
                }
                "ignore" if folder.is_empty() => {
                    self.ignored = Some(Ignored::of(record.fields.iter().map(|(_, it)| &it[..])));
                }
                "directoryhash" => {
                    renamed.inspect(|(old, _)| _ = self.folders.remove(old));
                    self.folders.extend(path("path"));
                }
                "hash" => {
                    if let Some((old, new)) =
                        renamed.filter(|(_, new)| !self.positions.contains_key(new))
                        && let Some(at) = self.positions.remove(&old)
                    {
                        self.files[at].1.name.clone_from(&new);
                        self.positions.insert(new, at);
                    }
                    self.add_file(&record, folder);
                }
                _ => {}
            }
        })?;
        Ok(references)
    }

    fn add_file(&mut self, record: &Record, folder: &[u8]) {
        let name = record.field("path").or(record.field("file")).unwrap_or_default();
        let name = join(folder, name.as_bytes());
        // A list of version 1.1 has no generations, so all that it says of a file must be true.
        if let (Some(&at), None) = (self.positions.get(&name), record.field("file")) {
            let known = &mut self.files[at].1.digests;
            if self.keeps_all_algorithms
                && !record.has_failed
                && let Some(Parsed::Entry(Draft { mut digests, .. })) = record.entries().pop()
            {
                digests.retain(|(tag, _)| known.iter().all(|(known, _)| known != tag));
                known.extend(digests);
            }
            return;
        }
        match record.entries().pop() {
            Some(Parsed::Entry(draft)) => {
                self.positions.insert(name.clone(), self.files.len());
                self.files.push((record.line, Draft { name, ..draft }));
            }
            _ if record.has_failed => {
                let why = "it failed an earlier check, and the list has no digest from before that";
                self.faults.push((record.line, Fault::unverifiable(&name, why)));
            }
            Some(Parsed::Fault(fault)) => self.faults.push((record.line, fault)),
            _ => {}
        }
    }

    /// The files and the faults. What else it has goes into `traits`.
    pub(in crate::parse) fn finish(
        mut self,
        traits: &mut Traits,
    ) -> (Numbered<Draft>, Numbered<Fault>) {
        let ignored = self.ignored.unwrap_or_else(|| Ignored::of(["ascmhl/"]));
        let is_ignored_folder = |name: &[u8]| ignored.contains(&join(name, b"x"));
        // A history within an ignored folder still vouches for its own files.
        self.nested.retain(|name| is_ignored_folder(name));
        let is_vouched_for = |name: &[u8]| self.nested.iter().any(|top| name.starts_with(top));
        self.files
            .retain(|(_, draft)| !ignored.contains(&draft.name) || is_vouched_for(&draft.name));
        self.folders.retain(|name| !is_ignored_folder(name));
        (traits.ignored, traits.folders, traits.has_other_data) =
            (ignored, Vec::from_iter(self.folders), true);
        (self.files, self.faults)
    }
}

/// The generations that a folder's `ascmhl_chain.xml` vouches for.
pub fn read_chain(text: &[u8]) -> io::Result<Vec<Reference>> {
    let mut chain = Vec::new();
    read_records(text, "ascmhldirectory", |record| {
        chain.extend(record.field("path").map(|path| (path.into(), record.c4())));
    })?;
    if chain.is_empty() { Err(invalid("the chain has no generation")) } else { Ok(chain) }
}

/// All of a document.
pub fn read_text(source: impl Read) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    source.take(MAX_DOCUMENT_LEN + 1).read_to_end(&mut text)?;
    if text.len() as u64 > MAX_DOCUMENT_LEN { Err(invalid(TOO_LARGE)) } else { Ok(text) }
}

fn attribute(element: &BytesStart<'_>, name: &str) -> Option<String> {
    Some(element.try_get_attribute(name).ok()??.value.into_owned())
}

/// A C4 ID is `c4` and then a SHA-512 digest in base 58. This gives the digest in hex.
fn hex_of_c4(id: &str) -> Option<String> {
    const DIGITS: &[u8] = b"123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
    let mut digest = [0; 64];
    for digit in id.strip_prefix("c4").filter(|digits| digits.len() == 88)?.bytes() {
        let mut carry = DIGITS.find_byte(digit)?;
        for byte in digest.iter_mut().rev() {
            carry += 58 * usize::from(*byte);
            (*byte, carry) = (carry as u8, carry >> 8);
        }
        if carry != 0 {
            return None;
        }
    }
    Some(const_hex::encode(digest))
}

/// The role of the element `name`, and its text in the form that other lists have.
fn field(name: &str, text: String) -> (Role, String) {
    let digest = |name: &str| match algorithm_called(name.as_bytes()) {
        Ok(algorithm) => Role::Digest(Some(algorithm)),
        Err(_) if name.starts_with("xxh") => Role::Unsupported("XXH32"),
        Err(_) => Role::Other,
    };
    match name {
        "file" | "path" => (Role::Name(Naming::Path), text),
        "size" => (Role::Size, text),
        "c4" => (digest("sha512"), hex_of_c4(text.trim()).unwrap_or(text)),
        "xxhash64be" => (digest("xxh64"), text),
        // This one has the least significant byte first.
        "xxhash64" => match const_hex::decode(text.trim()) {
            Ok(bytes) => {
                (digest("xxh64"), const_hex::encode(Vec::from_iter(bytes.into_iter().rev())))
            }
            Err(_) => (digest("xxh64"), text),
        },
        _ => (digest(name), text),
    }
}

impl Record {
    fn field(&self, name: &str) -> Option<&str> {
        self.fields.iter().find(|(field, _)| field == name).map(|(_, text)| &text[..])
    }

    fn c4(&self) -> Option<Digest> {
        hex_of_c4(self.field("c4")?.trim())?.parse().ok()
    }

    fn add_field(&mut self, element: &BytesStart<'_>) {
        self.fields.extend(attribute(element, "size").map(|size| ("size".into(), size)));
        let has_failed = attribute(element, "action").is_some_and(|action| action == "failed");
        self.has_failed |= has_failed;
        let name = if has_failed { String::new() } else { element.local_name().as_ref().into() };
        self.fields.push((name, String::new()));
    }

    fn entries(&self) -> Vec<Parsed> {
        let fields = self.fields.iter().map(|(name, text)| field(name, text.clone()));
        let (mut headings, texts): (Vec<_>, Vec<_>) =
            fields.map(|(role, text)| (Heading::new(role), text)).unzip();
        // With this column, which has no cell, a record without digests is reported as such.
        headings.push(Heading::new(Role::Digest(None)));
        let cells: Vec<_> =
            texts.iter().map(|it| Cell { text: it.as_bytes(), is_exact: true }).collect();
        match Schema::new(&headings) {
            Ok(schema) => schema.entries(&cells),
            Err(_) => vec![Parsed::Fault(Fault::Malformed)],
        }
    }
}

/// Hands `take` each record of a document whose outermost element must be called `root`.
fn read_records(text: &[u8], root: &str, mut take: impl FnMut(Record)) -> io::Result<()> {
    let mut xml = Reader::from_reader(text);
    xml.config_mut().expand_empty_elements = true;
    // The record that is being read, and the number of elements around it.
    let mut open = None::<(Record, usize)>;
    let (mut depth, mut line, mut counted, mut has_root) = (0, 1, 0, false);
    // What `<metadata>` holds is up to its writer, and is no record even if it is called `<hash>`.
    let mut metadata_depth = None;
    loop {
        let offset = (xml.buffer_position() as usize).clamp(counted, text.len());
        line += text[counted..offset].find_iter("\n").count() as u64;
        counted = offset;
        let damaged = |why: &dyn std::fmt::Display| {
            let why = why.to_string();
            let hint = if text.is_utf8() {
                String::new()
            } else {
                format!("; name its encoding with {}", crate::Advice::Encoding("LABEL"))
            };
            invalid(format!("the XML is damaged at line {line}: {}{hint}", why.escape_debug()))
        };
        let piece = match xml.read_event().map_err(|error| damaged(&error))? {
            Event::Start(element) => {
                match (element.local_name().as_ref(), &mut open) {
                    _ if depth == MAX_DEPTH => return Err(invalid(TOO_DEEP)),
                    (name, _) if depth == 0 && name != root => {
                        return Err(invalid("it is XML, but not a media hash list"));
                    }
                    (_, Some((record, above))) if depth == *above + 1 => record.add_field(&element),
                    (_, Some(_)) => {}
                    _ if depth == 0 || metadata_depth.is_some() => {}
                    ("metadata", _) => metadata_depth = Some(depth),
                    (name, _) if RECORDS.contains(&name) => {
                        let name = name.to_owned();
                        open = Some((
                            Record { name, line, fields: Vec::new(), has_failed: false },
                            depth,
                        ));
                    }
                    _ => {}
                }
                (depth, has_root) = (depth + 1, true);
                continue;
            }
            Event::End(_) => {
                depth = depth.saturating_sub(1);
                metadata_depth.take_if(|above| *above == depth);
                if let Some((record, _)) = open.take_if(|(_, above)| *above == depth) {
                    take(record);
                }
                continue;
            }
            Event::Text(piece) => piece.xml10_content(),
            Event::CData(piece) => piece.xml10_content(),
            // Only XML's own entities are known, so a document cannot make itself grow.
            Event::GeneralRef(name) => {
                let reference = format!("&{};", &*name);
                unescape(&reference).map_err(|error| damaged(&error))?.into_owned().into()
            }
            Event::Eof if depth > 0 || !has_root => return Err(damaged(&"it is cut short")),
            Event::Eof => return Ok(()),
            _ => continue,
        };
        if let Some((record, _)) = open.as_mut().filter(|(_, above)| depth == above + 2)
            && let Some((_, text)) = record.fields.last_mut()
        {
            text.push_str(&piece);
        }
    }
}
