//! The command line, under our own name and under GNU's.
//!
//! Flags are parsed into plain structs (`flags`), and lowered here, once, into a [`Mode`]. A flag
//! that would have no effect in that mode is refused, and so is one that is given two values.

mod flags;

use std::ffi::OsString;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};

use abreast::Algorithm;
use abreast_files::{CheckOptions, Checksum, Format, Layout, RefreshOptions};
use clap::error::ErrorKind;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, ArgMatches, Args as _, Command, FromArgMatches};

use crate::hash::{self, Destination};
use crate::help::{self, Page};
pub use flags::Subject;
use flags::{GnuFlags, OwnFlags};

/// The flag that chooses each mode, and the flags that have an effect in it. Hashing has no flag.
const MODES: [(&str, &str); 12] = [
    (
        "",
        "files subjects recursive files_from exclude output update etag multipart_threshold encoding \
         hashdeep json base64 tag binary text zero length",
    ),
    (
        "check",
        "files subjects recursive exclude strip_prefix encoding etag zero json quiet status strict \
         warn ignore_missing length",
    ),
    ("audit", "subjects exclude strip_prefix encoding etag zero json quiet status strict warn"),
    ("compare", "subjects exclude json quiet status"),
    ("refresh", "subjects exclude json quiet status full force scrub accept prune dry_run"),
    ("bag", "json quiet status"),
    ("torrent", "files json quiet status"),
    ("make_bag", "subjects quiet status"),
    ("tree_digest", "exclude base64"),
    ("benchmark", "subjects json"),
    ("completions", ""),
    ("man", ""),
];
/// The flags of every mode, and those of every mode that reads files.
const ALWAYS: &str = "directory no_progress";
const WHEN_READING: &str = "threads sequential direct";
/// The flags that may be given several values. Of any other, the last would silently win.
const REPEATABLE: &str = "files subjects files_from exclude accept";

pub struct Args {
    pub mode: Mode,
    pub reading: Reading,
    pub printing: Printing,
}

pub enum Mode {
    Hash(hash::Job),
    Check { lists: Vec<OsString>, options: CheckOptions },
    Audit { list: PathBuf, folder: PathBuf, options: CheckOptions },
    Compare { original: PathBuf, copy: PathBuf, checksums: Vec<Checksum> },
    Refresh { list: PathBuf, folder: PathBuf, options: RefreshOptions },
    Bag(PathBuf),
    Torrent { torrent: PathBuf, folder: PathBuf },
    MakeBag { folder: PathBuf, checksums: Vec<Checksum> },
    TreeDigest { folder: PathBuf, is_base64: bool },
    Benchmark(Vec<Subject>),
    Help(Page),
}

/// How files and lists are read.
pub struct Reading {
    pub directory: Option<PathBuf>,
    pub drops_leading_dot: bool,
    pub exclude: Vec<String>,
    pub strip_prefix: Option<OsString>,
    pub encoding: Option<String>,
    pub part_len: Option<NonZeroU64>,
    pub multipart_threshold: Option<NonZeroU64>,
    pub threads: Option<NonZeroUsize>,
    pub sequential: bool,
    pub direct: bool,
}

/// How results are shown.
#[derive(Clone, Copy)]
pub struct Printing {
    pub is_gnu: bool,
    pub json: bool,
    pub quiet: bool,
    pub status: bool,
    pub warn: bool,
    pub no_progress: bool,
}

/// The name that the program was invoked under.
#[derive(Clone, Copy, PartialEq)]
pub enum Persona {
    Own,
    Gnu(&'static str, Algorithm),
}

fn is_among(id: &str, ids: &str) -> bool {
    ids.split_whitespace().any(|known| known == id)
}

fn flag(id: &str) -> String {
    match id {
        "files" => "a file's name".into(),
        "subjects" => "--algorithm".into(),
        _ => format!("--{}", id.replace('_', "-")),
    }
}

impl Persona {
    pub fn of(program: Option<&OsString>) -> Self {
        const GNU: [(&str, Algorithm); 7] = [
            ("b2sum", Algorithm::Blake2b),
            ("md5sum", Algorithm::Md5),
            ("sha1sum", Algorithm::Sha1),
            ("sha224sum", Algorithm::Sha224),
            ("sha256sum", Algorithm::Sha256),
            ("sha384sum", Algorithm::Sha384),
            ("sha512sum", Algorithm::Sha512),
        ];
        let stem = program.and_then(|program| Path::new(program).file_stem()).unwrap_or_default();
        GNU.iter()
            .find(|(name, _)| stem == *name)
            .map_or(Self::Own, |&(name, algorithm)| Self::Gnu(name, algorithm))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Own => "abreast",
            Self::Gnu(name, _) => name,
        }
    }

    pub fn command(self) -> Command {
        let other = |arg: Arg| arg.help_heading(flags::GROUPS.last().copied());
        let command = Command::new(self.name()).args_override_self(true).max_term_width(100);
        let command = command.disable_help_flag(true).disable_version_flag(true);
        let version = Arg::new("version")
            .long("version")
            .help("Print the version")
            .action(ArgAction::Version);
        let command = match self {
            Self::Own => GnuFlags::augment_args(OwnFlags::augment_args(command))
                .version(env!("CARGO_PKG_VERSION"))
                .about(help::ABOUT)
                .override_usage(help::USAGES.join("\n       "))
                .after_help(help::closing_text())
                .arg(other(version.short('V')))
                // Every value is kept, so that a second one can be noticed.
                .mut_args(|arg| match arg.get_action() {
                    ArgAction::Set if !is_among(arg.get_id().as_str(), REPEATABLE) => arg.action(ArgAction::Append),
                    _ => arg,
                }),
            Self::Gnu(_, algorithm) => GnuFlags::augment_args(command)
                .args((algorithm == Algorithm::Blake2b).then(|| {
                    clap::arg!(-l --length <BITS> "The length of a digest: a multiple of 8, up to 512")
                        .value_parser(flags::blake2b_of_bits)
                }))
                .version(concat!("(abreast) ", env!("CARGO_PKG_VERSION")))
                .about("Print or verify checksums. This is abreast, standing in for GNU's tool of this name.")
                .arg(other(version))
                // Only here, where no later flag can make an abbreviation ambiguous.
                .infer_long_args(true)
                .mut_arg("zero", |zero| zero.conflicts_with("check")),
        };
        command.arg(other(clap::arg!(--help "Print all the flags").action(ArgAction::HelpShort)))
    }

    pub fn parse(self, arguments: Vec<OsString>) -> Result<Args, clap::Error> {
        let options_come_first = std::env::var_os("POSIXLY_CORRECT").is_some();
        let mut command =
            self.command().mut_arg("files", |files| files.trailing_var_arg(options_come_first));
        let matches = command.try_get_matches_from_mut(arguments)?;
        let gnu = GnuFlags::from_arg_matches(&matches)?;
        let own = match self {
            Self::Own => OwnFlags::from_arg_matches(&matches)?,
            Self::Gnu(_, algorithm) => {
                // When `b2sum` checks, each line has its own length.
                let shortened = matches.try_get_one("length").ok().flatten().filter(|_| !gnu.check);
                let checksum = shortened.copied().unwrap_or(algorithm.into());
                OwnFlags { subjects: vec![Subject::Hash(checksum)], ..OwnFlags::default() }
            }
        };
        let checked = if own.summary { Ok(()) } else { check_flags(&command, &matches) };
        let args = checked.and_then(|()| lower(self != Self::Own, gnu, own));
        args.map_err(|why| clap::Error::raw(ErrorKind::ArgumentConflict, why + "\n"))
    }
}

/// Refuses a flag that has no effect in the mode, or of whose values only one would have.
fn check_flags(command: &Command, matches: &ArgMatches) -> Result<(), String> {
    let is_given = |id: &&str| matches.value_source(id) == Some(ValueSource::CommandLine);
    let given: Vec<_> =
        command.get_arguments().map(|arg| arg.get_id().as_str()).filter(is_given).collect();
    let (mode, own_flags) =
        MODES.into_iter().find(|(id, _)| given.contains(id)).unwrap_or(MODES[0]);
    let reads_files = !is_among(mode, "benchmark completions man");
    for id in given.iter().copied() {
        if !is_among(id, REPEATABLE)
            && matches.get_raw_occurrences(id).is_some_and(|all| all.count() > 1)
        {
            return Err(format!("{} is given twice; run the command once for each", flag(id)));
        } else if id == mode
            || is_among(id, own_flags)
            || is_among(id, ALWAYS)
            || reads_files && is_among(id, WHEN_READING)
        {
            continue;
        }
        let homes = MODES.iter().filter(|(_, ids)| is_among(id, ids));
        let homes: Vec<_> = homes
            .map(|&(home, _)| home)
            .filter(|home| home.is_empty() || matches.try_contains_id(home).is_ok())
            .collect();
        return Err(match homes.first() {
            None | Some(&"") => format!("{} cannot be used with {}", flag(id), flag(mode)),
            Some(_) => {
                let homes: Vec<_> = homes.into_iter().map(flag).collect();
                format!("{} cannot be used here, but only with {}", flag(id), homes.join(" or "))
            }
        });
    }
    let has = |id| given.contains(&id);
    Err(if has("tag") && matches.index_of("text") > matches.index_of("tag") && has("text") {
        "--tag does not support --text mode"
    } else if has("check") && has("exclude") && !has("recursive") {
        "--exclude can be used with --check only with --recursive"
    } else if mode.is_empty() && has("encoding") && !has("update") {
        "--encoding is for reading lists, so when hashing it can be used only with --update"
    } else if mode.is_empty() && has("json") && has("zero") {
        "--zero cannot be used with --json"
    } else {
        return Ok(());
    }
    .into())
}

fn lower(is_gnu: bool, gnu: GnuFlags, own: OwnFlags) -> Result<Args, String> {
    let mut checksums = Vec::new();
    for subject in &own.subjects {
        match *subject {
            Subject::Hash(checksum) if !checksums.contains(&checksum) => checksums.push(checksum),
            Subject::Cipher(name) if !own.benchmark => {
                return Err(format!("{name} is a cipher, which only --benchmark takes"));
            }
            _ => {}
        }
    }
    let mut options = CheckOptions::default();
    options.checksums.clone_from(&checksums);
    (options.strict, options.zero_terminated, options.part_len) = (gnu.strict, gnu.zero, own.etag);
    let mut files = gnu.files;
    if files.is_empty() && own.files_from.is_empty() && own.torrent.is_none() {
        files.push(if own.recursive { "." } else { "-" }.into());
    }

    let mode = if own.summary {
        Mode::Help(Page::Summary)
    } else if gnu.check {
        (options.ignore_missing, options.recursive) = (gnu.ignore_missing, own.recursive);
        (options.dash_is_stdin, options.gnu) = (true, is_gnu);
        Mode::Check { lists: files, options }
    } else if let Ok([list, folder]) = <[_; 2]>::try_from(own.audit) {
        Mode::Audit { list, folder, options }
    } else if let Ok([original, copy]) = <[_; 2]>::try_from(own.compare) {
        Mode::Compare { original, copy, checksums }
    } else if let Ok([list, folder]) = <[PathBuf; 2]>::try_from(own.refresh) {
        if list.as_os_str() == "-" {
            return Err("--refresh needs a file for its list, and not a stream".into());
        }
        let mut options = RefreshOptions::default();
        (options.checksums, options.full, options.force) = (checksums, own.full, own.force);
        (options.scrub, options.accept) = (own.scrub, own.accept);
        (options.prune, options.dry_run) = (own.prune, own.dry_run);
        Mode::Refresh { list, folder, options }
    } else if let Some(folder) = own.bag {
        Mode::Bag(folder)
    } else if let Some(torrent) = own.torrent {
        if files.len() > 1 {
            return Err("--torrent takes one folder".into());
        }
        let folder = files.pop().map(PathBuf::from).filter(|folder| folder != Path::new("."));
        Mode::Torrent { torrent, folder: folder.unwrap_or_default() }
    } else if let Some(folder) = own.make_bag {
        Mode::MakeBag { folder, checksums }
    } else if let Some(folder) = own.tree_digest {
        Mode::TreeDigest { folder, is_base64: own.base64 }
    } else if own.benchmark {
        Mode::Benchmark(own.subjects)
    } else if let Some(shell) = own.completions {
        Mode::Help(Page::Completions(shell))
    } else if own.man {
        Mode::Help(Page::Manual)
    } else if own.etag.is_some() && checksums.len() > 1 {
        return Err("--etag takes one algorithm".into());
    } else {
        let layouts = [
            (own.json, Layout::Json),
            (own.hashdeep, Layout::Hashdeep),
            (gnu.tag, Layout::Tag),
            (gnu.binary, Layout::GnuBinary),
            (gnu.text, Layout::Gnu),
        ];
        let mut format = Format::new(&checksums);
        (format.zero_terminated, format.base64, format.part_len) = (gnu.zero, own.base64, own.etag);
        let is_list = |path: &PathBuf| {
            path.to_str().is_none_or(|it| !is_among(it, "- /dev/stdout /dev/fd/1 /proc/self/fd/1"))
        };
        let new_list = own.output.filter(is_list).map(Destination::NewList);
        Mode::Hash(hash::Job {
            files,
            files_from: own.files_from,
            recursive: own.recursive,
            destination: own
                .update
                .map(Destination::Update)
                .or(new_list)
                .unwrap_or(Destination::Stdout),
            format,
            layout: layouts.into_iter().find_map(|(is_set, layout)| is_set.then_some(layout)),
            ignores_change: is_gnu,
        })
    };
    let reading = Reading {
        drops_leading_dot: own.directory.is_some() && own.recursive,
        directory: own.directory,
        exclude: own.exclude,
        strip_prefix: own.strip_prefix,
        encoding: own.encoding,
        part_len: own.etag,
        multipart_threshold: own.multipart_threshold,
        threads: own.threads,
        sequential: own.sequential,
        direct: own.direct,
    };
    let GnuFlags { quiet, status, warn, .. } = gnu;
    let printing =
        Printing { is_gnu, json: own.json, quiet, status, warn, no_progress: own.no_progress };
    Ok(Args { mode, reading, printing })
}
