//! The `abreast` command. The logic is in `abreast-files`; here are arguments, printing and the
//! exit status.
//!
//! It is a library only so that the Python package can carry the command. It has no stable interface.

mod args;
mod benchmark;
mod console;
mod hash;
mod help;
mod printer;
mod progress;
mod terminal;
#[cfg(unix)]
#[allow(unsafe_code)]
mod unix;
mod wildcards;

use std::env;
use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::path::Path;

use abreast_files::{Error, FileHasher};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::args::{Args, Mode, Persona, Reading};
use crate::console::Console;
use crate::printer::{Printer, Style};

// The examples in the manual are tests.
#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/ciphers.md")]
#[doc = include_str!("../../../docs/rust.md")]
#[doc = include_str!("../../../docs/servers.md")]
struct Manual;

#[cfg(unix)]
#[doc(hidden)]
pub use unix::keep_closed_descriptors_failing;

/// Runs the command, and returns its exit status. The first argument is its name.
#[doc(hidden)]
pub fn main(arguments: Vec<OsString>) -> u8 {
    #[cfg(unix)]
    unix::prepare();
    let persona = Persona::of(arguments.first());
    let mut console = Console::new(persona);
    let outcome = match persona.parse(arguments) {
        Ok(args) => run(args, &mut console),
        Err(help) if !help.use_stderr() => {
            console.print(help.render().to_string().as_bytes()).map(|()| true).map_err(Error::from)
        }
        Err(usage) => {
            // It quotes the arguments, which may be file names from `*`.
            let text =
                usage.render().to_string().replace(|c: char| c.is_control() && c != '\n', "?");
            let _ = io::stderr().write_all(text.as_bytes());
            Ok(false)
        }
    };
    let succeeded = outcome.unwrap_or_else(|error| {
        console.fail(&error);
        false
    });
    u8::from(!succeeded)
}

/// Whether all went well. An error is one that ends the run.
fn run(Args { mode, reading, printing }: Args, console: &mut Console) -> Result<bool, Error> {
    if let Some(folder) = &reading.directory {
        env::set_current_dir(folder).map_err(|error| Error::new(folder, error))?;
    }
    let mut hasher = configure(&reading)?;
    if !printing.no_progress
        && !printing.status
        && let Some(bar) = console.start_progress()
    {
        hasher = hasher.with_progress(move |progress| bar.show(progress));
    }
    // Other stores that speak S3's protocol have other limits, so this is no error.
    if reading.part_len.is_some_and(|len| !(5 << 20..=5 << 30).contains(&len.get()))
        && !printing.status
    {
        console.warn("WARNING: S3 takes only part sizes from 5 MiB to 5 GiB")?;
    }
    let expand = |names: Vec<OsString>| match cfg!(windows) {
        true => names.into_iter().flat_map(wildcards::expand).collect(),
        false => names,
    };
    let stdout = Path::new("/dev/stdout");

    match mode {
        Mode::Hash(job) => {
            hash::run(hash::Job { files: expand(job.files), ..job }, hasher, console)
        }
        Mode::Check { lists, options } => {
            let lists: Vec<_> = expand(lists).into_iter().map(Into::into).collect();
            if !printing.status && lists.contains(&"-".into()) && io::stdin().is_terminal() {
                let end = if cfg!(windows) { "Ctrl-Z" } else { "Ctrl-D" };
                console.hint(&format!("waiting for a list on standard input; {end} ends it"))?;
            }
            let printer = Printer::new(Style::Check, printing, console);
            printer.run(hasher, |hasher, print| hasher.check(&lists, &options, print))
        }
        Mode::Audit { list, folder, options } => Printer::new(Style::Audit, printing, console)
            .run(hasher, |hasher, print| hasher.audit(&list, &folder, &options, print)),
        Mode::Compare { original, copy, checksums } => {
            Printer::new(Style::Comparison, printing, console)
                .run(hasher, |hasher, print| hasher.compare(&original, &copy, &checksums, print))
        }
        Mode::Refresh { list, folder, options } => Printer::new(Style::Refresh, printing, console)
            .run(hasher, |hasher, print| hasher.refresh(&list, &folder, &options, print)),
        Mode::Bag(folder) => Printer::new(Style::Bag(&folder), printing, console)
            .run(hasher, |hasher, print| hasher.validate_bag(&folder, print)),
        Mode::Torrent { torrent, folder } => Printer::new(Style::Torrent, printing, console)
            .run(hasher, |hasher, print| hasher.verify_torrent(&torrent, &folder, print)),
        Mode::MakeBag { folder, checksums } => {
            if let (Ok(output), Ok(top)) = (stdout.canonicalize(), folder.canonicalize())
                && output.starts_with(top)
            {
                let why = "the output goes to this file, which would change after it was hashed";
                return Err(Error::new(output, io::Error::other(why)));
            }
            let printer = Printer::new(Style::Bag(&folder), printing, console);
            printer.run(hasher, |hasher, print| hasher.make_bag(&folder, &checksums, print))
        }
        Mode::TreeDigest { folder, is_base64 } => {
            let digest = hasher.excluding_file(stdout).tree_digest(&folder)?;
            let text = if is_base64 {
                format!("h1:{}\n", BASE64_STANDARD.encode(digest))
            } else {
                format!("{digest}\n")
            };
            Ok(console.print(text.as_bytes()).map(|()| true)?)
        }
        Mode::Benchmark(subjects) => {
            Ok(benchmark::run(&subjects, printing.json, &hasher, console)?)
        }
        Mode::Help(page) => Ok(console.print(&page.render()?).map(|()| true)?),
    }
}

fn configure(reading: &Reading) -> io::Result<FileHasher> {
    let mut hasher = FileHasher::new().with_signal_handler();
    if let Some(threads) = reading.threads {
        hasher = hasher.with_threads(threads);
    }
    if let Some(len) = reading.multipart_threshold {
        hasher = hasher.with_multipart_threshold(len.get());
    }
    if let Some(label) = &reading.encoding {
        hasher = hasher.with_list_encoding(label)?;
    }
    if let Some(prefix) = &reading.strip_prefix {
        hasher = hasher.stripping_prefix(prefix);
    }
    if reading.drops_leading_dot {
        hasher = hasher.without_leading_dot();
    }
    if reading.sequential {
        hasher = hasher.sequential();
    }
    if reading.direct {
        hasher = hasher.direct();
    }
    for pattern in &reading.exclude {
        hasher = hasher.excluding(pattern)?;
    }
    if let Some(name) = setting("ABREAST_BACKEND") {
        let chosen = name.parse().and_then(|backend| hasher.with_backend(backend));
        hasher = chosen.map_err(|error| io::Error::other(format!("ABREAST_BACKEND: {error}")))?;
    }
    match setting("ABREAST_SHA_INSTRUCTIONS").map(|value| value.to_ascii_lowercase()).as_deref() {
        None | Some("on" | "1") => Ok(hasher),
        Some("off" | "0") => Ok(hasher.without_sha_instructions()),
        Some(other) => Err(io::Error::other(format!(
            "ABREAST_SHA_INSTRUCTIONS: {other:?} is neither on nor off"
        ))),
    }
}

fn setting(name: &str) -> Option<String> {
    env::var_os(name)
        .filter(|value| !value.is_empty())
        .map(|value| value.to_string_lossy().into_owned())
}
