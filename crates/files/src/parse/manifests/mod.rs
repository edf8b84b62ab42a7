//! Lists whose fields have names: tables with a header, JSON documents and media hash lists.
//!
//! Each syntax is read by its own library, and gives records of named fields. What a name means is
//! decided in `heading`, and how a record becomes entries in `schema`, the same for all of them.

mod heading;
pub(super) mod json;
pub(crate) mod mhl;
mod producers;
mod schema;
mod table;

use std::io;

use bstr::ByteSlice;

use super::lines::Lines;
use crate::error::invalid;
pub(super) use table::Table;

/// The size of the largest document, in bytes. A bucket's listing takes about 300 for each object.
const MAX_DOCUMENT_LEN: u64 = 1 << 30;
const TOO_LARGE: &str = "the document is larger than the limit of 1 GiB";
/// How deep a document's arrays, objects or elements may be nested.
const MAX_DEPTH: usize = 64;
const TOO_DEEP: &str = "the document is nested deeper than the limit of 64 levels";

/// The syntax of a list that cannot be read line by line.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Syntax {
    Json,
    Xml,
}

impl Syntax {
    /// The syntax of the list that begins with `start`, if it is a document.
    pub fn starting_with(start: &[u8]) -> Option<Self> {
        let start = start.trim_ascii_start();
        let is_below_comment = start.starts_with(b"<!--") && start.contains_str("<hashlist");
        if start.starts_with(b"<?xml ") || start.starts_with(b"<hashlist") || is_below_comment {
            return Some(Self::Xml);
        }
        starts_json_document(start).then_some(Self::Json)
    }
}

/// Whether `start` begins a document, unlike a line of JSON Lines or a name in brackets.
fn starts_json_document(start: &[u8]) -> bool {
    let mut marks = start.iter().filter(|byte| !byte.is_ascii_whitespace());
    let first_line = start.find_byteset(b"\n\r").map(|end| start[..end].trim_ascii());
    match (marks.next(), marks.next(), marks.next()) {
        (Some(b'['), None, _) | (Some(b'['), Some(b']'), None) => true,
        (Some(b'['), Some(b'{'), None | Some(b'"' | b'}')) => true,
        (Some(b'{'), None | Some(b'"'), _) => {
            let is_ours = start.starts_with(b"{\"path\":\"");
            !is_ours && !first_line.is_some_and(|line| line.ends_with(b"}"))
        }
        _ => false,
    }
}

/// Refuses a JSON document that opens with `line`, below other text such as a code fence. Read line
/// by line, it would seem to list files that are called `md5`.
pub(super) fn refuse_late_document(line: &[u8], lines: &mut Lines) -> io::Result<()> {
    let number = lines.number();
    let key = |next: &[u8]| next.trim_ascii_start().starts_with(b"\"").then_some(());
    if matches!(line.trim_ascii(), b"{" | b"[{") && lines.next_if(key)?.is_some() {
        return Err(invalid(format!(
            "line {number} is part of a JSON document; remove the text around the document"
        )));
    }
    Ok(())
}
