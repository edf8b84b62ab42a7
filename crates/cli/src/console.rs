//! Standard output and standard error, kept in order and in whole lines.

use std::borrow::Cow;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use abreast_files::{Error, Escaping, display_error, display_name};

use crate::args::Persona;
use crate::progress::Bar;
use crate::terminal::{Audience, Tone};

pub struct Console {
    program: &'static str,
    pub audience: Audience,
    bar: Option<Bar>,
    /// How names on standard output must be escaped.
    pub escaping: Escaping,
    /// Whole lines, until the next [`flush`](Self::flush).
    pub lines: Vec<u8>,
    /// The byte that ends each of the lines.
    pub line_end: u8,
    /// The most bytes to write at once, if standard output is a pipe.
    write_limit: Option<usize>,
}

impl Console {
    pub fn new(persona: Persona) -> Self {
        let escaping = if io::stdout().is_terminal() { Escaping::Terminal } else { Escaping::Gnu };
        #[cfg(unix)]
        let write_limit = crate::unix::atomic_write_len();
        #[cfg(not(unix))]
        let write_limit = None;
        Self {
            program: persona.name(),
            audience: Audience::of(persona),
            escaping,
            bar: None,
            lines: Vec::new(),
            line_end: b'\n',
            write_limit,
        }
    }

    /// A progress bar, if standard error is a terminal.
    pub fn start_progress(&mut self) -> Option<Bar> {
        self.bar = io::stderr().is_terminal().then(Bar::new);
        self.bar.clone()
    }

    /// Runs `write` with the bar out of the way.
    fn aside<R>(&self, write: impl FnOnce() -> R) -> R {
        match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    /// How much of `lines` to write at once. A pipe keeps only short writes whole when several
    /// programs write to it, as under `xargs -P`. A line that is longer than that goes out alone.
    fn piece_len(&self, lines: &[u8]) -> usize {
        let Some(limit) = self.write_limit.filter(|&limit| lines.len() > limit) else {
            return lines.len();
        };
        let is_end = |&byte: &u8| byte == self.line_end;
        let end = lines[..limit].iter().rposition(is_end).or_else(|| lines.iter().position(is_end));
        end.map_or(lines.len(), |end| end + 1)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if self.lines.is_empty() {
            return Ok(());
        }
        let write = || {
            if self.audience.sees_colour {
                // This also serves the consoles of Windows that know no escape codes.
                let mut terminal = anstream::stdout().lock();
                return terminal.write_all(&self.lines).and_then(|()| terminal.flush());
            }
            let mut rest = &self.lines[..];
            while !rest.is_empty() {
                let (piece, after) = rest.split_at(self.piece_len(rest));
                #[cfg(unix)]
                crate::unix::stdout().write_all(piece)?;
                #[cfg(not(unix))]
                io::stdout().write_all(piece).and_then(|()| io::stdout().flush())?;
                rest = after;
            }
            io::Result::Ok(())
        };
        let written = if self.escaping == Escaping::Terminal { self.aside(write) } else { write() };
        self.lines.clear();
        written.map_err(|error| {
            io::Error::new(error.kind(), format!("write error: {}", display_error(&error)))
        })
    }

    /// Keeps a long report from piling up in memory.
    pub fn flush_if_long(&mut self) -> io::Result<()> {
        if self.lines.len() >= 64 << 10 { self.flush() } else { Ok(()) }
    }

    pub fn print(&mut self, text: &[u8]) -> io::Result<()> {
        self.lines.extend_from_slice(text);
        self.flush()
    }

    /// `NAME: RESULT`. Off a terminal, GNU escapes a name here only if it has a newline.
    pub fn result(&mut self, path: &Path, tone: Tone, result: impl Display) {
        let raw = path.as_os_str().as_encoded_bytes();
        let name = if self.escaping == Escaping::Gnu && !raw.contains(&b'\n') {
            Cow::Borrowed(raw)
        } else {
            self.escaping.apply(path)
        };
        if matches!(name, Cow::Owned(_)) {
            self.lines.push(b'\\');
        }
        self.lines.extend_from_slice(&name);
        let _ = writeln!(self.lines, ": {}", self.audience.paint(tone, result));
    }

    /// A line on standard error, after what standard output has so far.
    pub fn warn(&mut self, message: impl Display) -> io::Result<()> {
        self.flush()?;
        // There is nowhere to report that standard error failed.
        let _ = self
            .aside(|| io::stderr().write_all(format!("{}: {message}\n", self.program).as_bytes()));
        Ok(())
    }

    pub fn warn_about(&mut self, path: &Path, message: impl Display) -> io::Result<()> {
        self.warn(format_args!("{}: {message}", display_name(path)))
    }

    /// Advice on standard error, if a person is there to read it.
    pub fn hint(&mut self, message: &str) -> io::Result<()> {
        if self.audience.sees_hints { self.warn(message) } else { Ok(()) }
    }

    /// Reports the error that ends the run.
    pub fn fail(&mut self, error: &Error) {
        let _ = self.flush();
        if error.cause.kind() != io::ErrorKind::BrokenPipe {
            let _ = self.warn(error);
        }
    }
}

/// "1 file" or "2 files".
pub fn count(number: u64, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}
