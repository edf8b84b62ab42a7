//! JSON that keeps any name, and is safe to show on a terminal.

use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, UNIX_EPOCH};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::Checksum;
use crate::content::Upkeep;
use crate::judge::Hold;
use crate::names::{path_bytes, steers_terminals};
use crate::parse::Form;

/// Appends `value` to `text` as JSON without line breaks. Unlike plain JSON, it has no character
/// that a terminal could take for a command.
///
/// # Errors
/// If the value cannot be JSON, as a map cannot whose keys are no strings.
pub fn write_json(text: &mut Vec<u8>, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(text, Harmless))?)
}

struct Harmless;

impl serde_json::ser::Formatter for Harmless {
    fn write_string_fragment<W: Write + ?Sized>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        let mut written = 0;
        for (at, control) in text.match_indices(steers_terminals) {
            let code = control.chars().next().map_or(0, u32::from);
            write!(out, "{}\\u{code:04x}", &text[written..at])?;
            written = at + control.len();
        }
        out.write_all(&text.as_bytes()[written..])
    }
}

/// Adds the member `key`. A name that is not UTF-8 also has its bytes in `key_base64`.
pub(crate) fn serialize_name<M: SerializeMap>(
    map: &mut M,
    key: &str,
    path: &Path,
) -> Result<(), M::Error> {
    map.serialize_entry(key, &path.to_string_lossy())?;
    if path.to_str().is_none() {
        map.serialize_entry(&format!("{key}_base64"), &BASE64_STANDARD.encode(path_bytes(path)))?;
    }
    Ok(())
}

/// The key of the name in each kind of line. Only an entry has a `path`, so no other program takes
/// the rest for entries.
pub(crate) const NAME_KEYS: [(Form, &str); 3] =
    [(Form::Exact, "path"), (Form::Former, "former_path"), (Form::Seen, "seen_path")];

/// A line of a list in [our own layout](crate::Layout::Json).
pub(crate) struct Line<'a> {
    pub form: Form,
    pub path: &'a Path,
    pub len: Option<u64>,
    pub digests: Vec<(Checksum, String)>,
    pub modified: Option<i64>,
    pub upkeep: Upkeep,
}

impl Line<'_> {
    pub fn append_to(&self, list: &mut Vec<u8>) {
        write_json(list, self).expect("a line has only strings for keys");
    }
}

impl Serialize for Line<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        let key = NAME_KEYS.iter().find(|(form, _)| *form == self.form).unwrap_or(&NAME_KEYS[0]).1;
        serialize_name(&mut map, key, self.path)?;
        self.len.iter().try_for_each(|len| map.serialize_entry("size", len))?;
        self.digests
            .iter()
            .try_for_each(|(algorithm, text)| map.serialize_entry(algorithm, text))?;
        // The time is a string, since many readers of JSON would round so large a number.
        self.modified
            .iter()
            .try_for_each(|time| map.serialize_entry("mtime_ns", &time.to_string()))?;
        if let Ok(date @ 1..) = u64::try_from(self.upkeep.date) {
            let date = humantime::format_rfc3339_millis(UNIX_EPOCH + Duration::from_nanos(date));
            let key = if self.form == Form::Former { "retired" } else { "verified" };
            map.serialize_entry(key, &format_args!("{date}"))?;
        }
        let hold = self.upkeep.hold.and_then(Hold::position);
        hold.iter().try_for_each(|&at| map.serialize_entry("held", Hold::LASTING[at].1))?;
        map.end()
    }
}
