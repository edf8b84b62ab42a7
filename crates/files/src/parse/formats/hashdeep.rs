//! hashdeep: `%%%% size,md5,sha256,filename` names the columns of the lines below it.

use bstr::ByteSlice;

use super::Parsed;
use crate::Layout;
use crate::checksum::Checksum;
use crate::parse::{Draft, Fault, Value};

/// The columns between size and name. Those of algorithms that we lack, such as Tiger, are `None`.
#[derive(Default)]
pub struct Columns(Vec<Option<Checksum>>);

/// More than any real list has. It keeps the work for a line in proportion to its length.
const MAX_COLUMNS: usize = 32;

impl Columns {
    pub fn parse(&mut self, line: &[u8]) -> Option<Parsed> {
        if let Some(header) = line.strip_prefix(b"%%%% ") {
            return self.parse_header(header.trim_ascii());
        }
        let mut cells = line.splitn(self.0.len() + 2, |&byte| byte == b',');
        let len = cells.next().filter(|_| !self.0.is_empty())?.to_str().ok()?.parse().ok()?;
        // We could not write a row under this header if it has a column that we lack.
        let layout = self.0.iter().all(Option::is_some).then_some(Layout::Hashdeep);
        let mut draft = Draft { len: Some(len), layout, ..Draft::default() };
        for &column in &self.0 {
            match (column, cells.next().map(|cell| Value::parse_as(cell, column?))) {
                (None, Some(_)) => {}
                (Some(_), Some(Some(value))) => draft.digests.push((column, value)),
                _ => return Some(Parsed::Fault(Fault::Malformed)),
            }
        }
        Some(match cells.next() {
            Some(name) if !name.is_empty() => Parsed::Entry(Draft { name: name.to_vec(), ..draft }),
            _ => Parsed::Fault(Fault::Malformed),
        })
    }

    fn parse_header(&mut self, header: &[u8]) -> Option<Parsed> {
        if header.starts_with(b"HASHDEEP-") {
            return Some(Parsed::Nothing);
        }
        let names = header.strip_prefix(b"size,")?.strip_suffix(b",filename")?;
        self.0 = names
            .split_str(",")
            .take(MAX_COLUMNS)
            .map(|name| super::tagged::algorithm(name).ok())
            .collect();
        Some(match self.0.iter().any(Option::is_some) {
            true => Parsed::Nothing,
            false => Parsed::Fault(Fault::UnknownAlgorithm(names.to_str_lossy().into_owned())),
        })
    }
}
