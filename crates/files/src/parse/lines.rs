//! Cuts a stream into lines of bounded length.

use std::io::{self, BufRead, BufReader, Read};

use bstr::ByteSlice;
use encoding_rs_io::DecodeReaderBytesBuilder;

/// The longest line, in bytes: sixteen times the longest path on Linux.
pub const MAX_LINE_LEN: usize = 64 << 10;

/// What ends a line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// LF, CR LF or CR.
    Newline,
    Nul,
    /// Whichever of these comes first.
    Either,
    /// NUL if the first bytes to arrive have one. This suits names, which may have line breaks.
    NulIfAny,
}

pub struct Lines {
    reader: BufReader<Box<dyn Read + Send>>,
    /// Tells whether a read would wait. `None` for a source that never makes its reader wait.
    would_wait: Option<Box<dyn Fn() -> bool + Send>>,
    ending: Ending,
    after_cr: bool,
    break_before: &'static [u8],
    is_unterminated: bool,
    put_back: Option<Vec<u8>>,
    number: u64,
}

/// UTF-8 from a stream with a byte-order mark or in `encoding`. Any other passes as it is.
pub fn decode<R: Read>(
    bytes: R,
    encoding: Option<&'static encoding_rs::Encoding>,
) -> impl Read + use<R> {
    DecodeReaderBytesBuilder::new()
        .encoding(encoding)
        .bom_override(true)
        .utf8_passthru(true)
        .strip_bom(true)
        .build(bytes)
}

impl Lines {
    pub fn new(
        bytes: impl Read + Send + 'static,
        ending: Ending,
        encoding: Option<&'static encoding_rs::Encoding>,
    ) -> Self {
        let text = decode(bytes, encoding);
        let reader = BufReader::with_capacity(MAX_LINE_LEN, Box::new(text) as _);
        Self {
            reader,
            would_wait: None,
            ending,
            after_cr: false,
            break_before: b"",
            is_unterminated: false,
            put_back: None,
            number: 0,
        }
    }

    /// For a source such as a pipe: `would_wait` tells whether it has nothing to read just now.
    pub fn with_wait_test(self, would_wait: impl Fn() -> bool + Send + 'static) -> Self {
        Self { would_wait: Some(Box::new(would_wait)), ..self }
    }

    /// The number of the last line that was read, from 1.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Whether the input has ended in the middle of a line.
    pub fn is_unterminated(&self) -> bool {
        self.is_unterminated && self.put_back.is_none()
    }

    /// The line break above the last line that was read. Within quotes, it is part of a name.
    pub fn break_before(&self) -> &'static [u8] {
        self.break_before
    }

    pub fn ending(&self) -> Ending {
        self.ending
    }

    /// Whether [`next`](Self::next) might have to wait for a writer.
    pub fn may_block(&self) -> bool {
        let buffer = self.reader.buffer();
        let unread = buffer.strip_prefix(b"\n").filter(|_| self.after_cr).unwrap_or(buffer);
        self.put_back.is_none()
            && self
                .would_wait
                .as_ref()
                .is_some_and(|would_wait| self.ending.find(unread).is_none() && would_wait())
    }

    /// The first bytes to arrive, which stay unread. Call it only before the first line is read.
    pub fn peek_start(&mut self) -> io::Result<&[u8]> {
        // The decoder hands out the three bytes in which it sought a byte-order mark on their own,
        // so they are joined with those of the next read.
        let mut start = Vec::new();
        while start.len() <= 3 {
            let arrived = match self.reader.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Ok([]) => break,
                other => other?,
            };
            let len = arrived.len();
            start.extend_from_slice(arrived);
            self.reader.consume(len);
        }
        let mut rest = std::mem::replace(self.reader.get_mut(), Box::new(io::empty()));
        if start.len() <= 3 {
            // The input has ended, and a terminal must not be asked again.
            rest = Box::new(io::empty());
        }
        *self.reader.get_mut() = Box::new(io::Cursor::new(start).chain(rest));
        self.reader.fill_buf()
    }

    /// All the text that is left, for a list that is not made of lines.
    pub fn unread_text(&mut self) -> impl Read {
        &mut self.reader
    }

    /// The next line, without its ending.
    pub fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        let line = match self.put_back.take() {
            None => self.read()?,
            line => line,
        };
        self.number += u64::from(line.is_some());
        Ok(line)
    }

    /// The next line, if `parse` accepts it. Otherwise it stays the next line.
    pub fn next_if<T>(&mut self, parse: impl FnOnce(&[u8]) -> Option<T>) -> io::Result<Option<T>> {
        let Some(line) = self.next()? else { return Ok(None) };
        let parsed = parse(&line);
        if parsed.is_none() {
            self.put_back = Some(line);
            self.number -= 1;
        }
        Ok(parsed)
    }

    fn read(&mut self) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        self.break_before = if self.after_cr { b"\r" } else { b"\n" };
        loop {
            let buffer = match self.reader.fill_buf() {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                other => other?,
            };
            if buffer.is_empty() {
                self.is_unterminated |= !line.is_empty();
                return Ok((!line.is_empty()).then_some(line));
            }
            if std::mem::take(&mut self.after_cr) && buffer[0] == b'\n' {
                self.break_before = b"\r\n";
                self.reader.consume(1);
                continue;
            }
            if self.ending == Ending::NulIfAny && Ending::Either.find(buffer).is_some() {
                self.ending = if buffer.contains(&0) { Ending::Nul } else { Ending::Newline };
            }
            let end = self.ending.find(buffer);
            let len = end.unwrap_or(buffer.len());
            if line.len() + len > MAX_LINE_LEN {
                let message =
                    format!("line {} is longer than the limit of 64 KiB", self.number + 1);
                return Err(io::Error::new(io::ErrorKind::InvalidData, message));
            }
            line.extend_from_slice(&buffer[..len]);
            let ending = end.map(|end| buffer[end]);
            self.reader.consume(len + usize::from(end.is_some()));
            if let Some(ending) = ending {
                self.after_cr = ending == b'\r';
                if self.ending == Ending::Either {
                    // UTF-16 without its mark has a NUL within two bytes, and is no list of ours.
                    if ending == 0 && line.len() < 2 {
                        line.push(0);
                        self.ending = Ending::Newline;
                        continue;
                    }
                    self.ending = if ending == 0 { Ending::Nul } else { Ending::Newline };
                }
                return Ok(Some(line));
            }
        }
    }
}

impl Ending {
    fn find(self, bytes: &[u8]) -> Option<usize> {
        bytes.find_byteset(match self {
            Self::Newline => &b"\n\r"[..],
            Self::Nul => b"\0",
            Self::Either | Self::NulIfAny => b"\n\r\0",
        })
    }
}
