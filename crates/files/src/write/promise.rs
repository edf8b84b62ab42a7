//! The name of a new list is a promise to the programs that will read it.

use std::io;
use std::path::Path;

use crate::error::bad_argument;
use crate::parse::ListName;
use crate::{Checksum, Format, Layout};

/// The extensions of formats that we do not write.
const OTHER_FORMATS: [&str; 14] = [
    "bz2", "csv", "gz", "html", "mhl", "par2", "sfv", "torrent", "tsv", "xls", "xlsx", "xml", "xz",
    "zip",
];

/// What a list's name says of its content.
#[derive(Debug)]
pub struct Promise {
    name: ListName,
    layout: Option<Layout>,
}

impl Promise {
    /// Fails if the name promises what we cannot write.
    pub fn of(list: &Path) -> io::Result<Self> {
        let name = ListName::of(list);
        let extension = list.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
        let layout = match &extension[..] {
            "json" | "jsonl" | "ndjson" => Some(Layout::Json),
            "hashdeep" => Some(Layout::Hashdeep),
            other if OTHER_FORMATS.contains(&other) => {
                let why =
                    format!("its name promises the format .{other}, which abreast does not write");
                return Err(bad_argument(why));
            }
            _ => None,
        };
        match name.family.filter(|_| name.checksums().is_empty()) {
            Some(family) => {
                Err(bad_argument(format!("its name promises {family}, which abreast lacks")))
            }
            None => Ok(Self { name, layout }),
        }
    }

    /// The format to write unless the caller wants another. It has no checksums if the name has none.
    pub fn format(&self) -> Format {
        let members = self.name.checksums();
        // Of a family such as SHA-3, the member with 256 bits is the usual one.
        let usual =
            members.iter().find(|it| it.digest_len() == 32 && self.name.family == Some("SHA3"));
        let checksums = Vec::from_iter(self.name.algorithm.or(usual.or(members.first()).copied()));
        Format { layout: self.layout.unwrap_or_default(), ..Format::new(&checksums) }
    }

    /// Fails if a list in `format` would break the promise.
    pub fn check(&self, format: &Format) -> io::Result<()> {
        let is_named = |it: &Checksum| self.name.algorithm_for(it.digest_len()) == Ok(Some(*it));
        let promised = match (self.layout, self.format().checksums.first()) {
            (Some(Layout::Json), _) if format.layout != Layout::Json => "JSON".into(),
            (Some(layout), _) if format.layout != layout => "hashdeep's format".into(),
            (_, Some(named)) if !format.checksums.iter().any(is_named) => named.to_string(),
            _ => return Ok(()),
        };
        Err(bad_argument(format!(
            "its name promises {promised}, which it would not get; give it another name"
        )))
    }
}
