//! Reads bencode (BEP 3) as leniently as libtorrent does: keys in any order, and numbers with
//! leading zeros.
//!
//! The crates that stream bencode refuse unsorted keys. Those that accept them build a tree, which
//! can take many times the torrent's size in memory.

use std::collections::BTreeSet;

use bstr::ByteSlice;

const MAX_DEPTH: usize = 128;

#[derive(Debug, thiserror::Error)]
#[error("{why} at byte {offset}")]
pub struct Malformed {
    why: &'static str,
    offset: usize,
}

/// Each method takes one value from the front of the input.
pub struct Reader<'a> {
    rest: &'a [u8],
    whole_len: usize,
    depth: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, whole_len: bytes.len(), depth: 0 }
    }

    fn error(&self, why: &'static str) -> Malformed {
        let why = if self.rest.is_empty() { "it is cut short" } else { why };
        Malformed { why, offset: self.whole_len - self.rest.len() }
    }

    fn take(&mut self, mark: u8) -> bool {
        let is_there = self.rest.first() == Some(&mark);
        self.rest = &self.rest[usize::from(is_there)..];
        is_there
    }

    /// Digits and the mark that ends them. The number is `None` if it is past 64 bits.
    fn digits(&mut self, end: u8, why: &'static str) -> Result<Option<u64>, Malformed> {
        let len = self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
        let digits;
        (digits, self.rest) = self.rest.split_at(len);
        if digits.is_empty() || !self.take(end) {
            return Err(self.error(why));
        }
        Ok(digits.to_str().ok().and_then(|digits| digits.parse().ok()))
    }

    /// `None` if it is negative or past 64 bits.
    pub fn integer(&mut self) -> Result<Option<u64>, Malformed> {
        const WHY: &str = "a number was expected";
        if !self.take(b'i') {
            return Err(self.error(WHY));
        }
        let is_negative = self.take(b'-');
        Ok(self.digits(b'e', WHY)?.filter(|_| !is_negative))
    }

    pub fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        let len = self.digits(b':', "a string was expected")?;
        let bytes = len.and_then(|len| self.rest.split_off(..usize::try_from(len).ok()?));
        bytes.ok_or_else(|| self.error("it is cut short in a string"))
    }

    /// Calls `read_item` until the list ends. Each call must take one value.
    pub fn list<E: From<Malformed>>(
        &mut self,
        read_item: impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        self.nested(b'l', "a list was expected", read_item)
    }

    /// Calls `read_value` with each key. It takes the value or leaves it to be skipped.
    ///
    /// Clients disagree on which value of a repeated key counts, so a key must not be taken twice.
    pub fn dictionary<E: From<Malformed>>(
        &mut self,
        mut read_value: impl FnMut(&'a [u8], &mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut taken = BTreeSet::new();
        self.nested(b'd', "a dictionary was expected", |reader| {
            let key = reader.bytes()?;
            let len_before = reader.rest.len();
            read_value(key, reader)?;
            if reader.rest.len() == len_before {
                reader.skip()?;
            } else if !taken.insert(key) {
                return Err(reader.error("a key is repeated").into());
            }
            Ok(())
        })
    }

    fn nested<E: From<Malformed>>(
        &mut self,
        start: u8,
        why: &'static str,
        mut read_item: impl FnMut(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        if self.depth == MAX_DEPTH {
            return Err(self.error("it has more than 128 levels").into());
        }
        if !self.take(start) {
            return Err(self.error(why).into());
        }
        self.depth += 1;
        while !self.take(b'e') {
            read_item(self)?;
        }
        self.depth -= 1;
        Ok(())
    }

    fn skip(&mut self) -> Result<(), Malformed> {
        match self.rest.first() {
            Some(b'i') => self.integer().map(drop),
            Some(b'l') => self.list(Self::skip),
            Some(b'd') => self.dictionary(|_, _| Ok(())),
            _ => self.bytes().map(drop),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_skipped_whole_and_no_part_of_it_passes() {
        let value = b"d1:bli-1ei007e0:de02:xye1:ai99999999999999999999999e1:alee";
        let mut reader = Reader::new(value);
        assert!(reader.skip().is_ok() && reader.rest.is_empty());
        for len in 0..value.len() {
            let error = Reader::new(&value[..len]).skip().unwrap_err();
            assert!(error.why.contains("cut short"), "{len}: {error}");
        }
    }
}
