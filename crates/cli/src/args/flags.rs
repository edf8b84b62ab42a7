//! The flags as they are typed. Which of them go together is settled in `mod.rs`.

use std::ffi::OsString;
use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use abreast::Algorithm;
use abreast_files::{Amount, Checksum};
use clap::builder::{PossibleValue, TypedValueParser};
use clap::{Command, ValueHint};

// The groups of the help, in its order.
const HASHING: &str = "Hashing";
const VERIFYING: &str = "Verifying";
const REFRESHING: &str = "Keeping a list current";
const FOLDERS: &str = "Making something of a folder";
const READING: &str = "Reading files, in every job";
const OTHER: &str = "Other";
pub const GROUPS: [&str; 6] = [HASHING, VERIFYING, REFRESHING, FOLDERS, READING, OTHER];

/// The flags of GNU's checksum tools.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct GnuFlags {
    /// Files to hash, or with -c lists to verify; - or none means standard input
    #[arg(value_name = "FILE", value_hint = ValueHint::AnyPath)]
    pub files: Vec<OsString>,

    /// Verify the files named in checksum lists
    #[arg(short, long, help_heading = VERIFYING)]
    pub check: bool,

    /// Write "SHA256 (NAME) = DIGEST"
    #[arg(long, help_heading = HASHING)]
    pub tag: bool,
    /// Write "DIGEST *NAME"; files are always read as they are
    #[arg(short, long, help_heading = HASHING, overrides_with = "text")]
    pub binary: bool,
    /// Write "DIGEST  NAME" (the default)
    #[arg(short, long, help_heading = HASHING)]
    pub text: bool,
    /// End lines with NUL, and do not escape names
    #[arg(short, long, help_heading = HASHING)]
    pub zero: bool,

    /// With -c, pass over files that do not exist
    #[arg(long, help_heading = VERIFYING)]
    pub ignore_missing: bool,
    /// Print nothing for files that match
    #[arg(long, help_heading = VERIFYING, overrides_with_all = ["status", "warn"])]
    pub quiet: bool,
    /// Print no results; the exit status tells
    #[arg(long, help_heading = VERIFYING, overrides_with = "warn")]
    pub status: bool,
    /// Fail for any line that is no checksum, comment or blank
    #[arg(long, help_heading = VERIFYING)]
    pub strict: bool,
    /// Name every line that is no checksum
    #[arg(short, long, help_heading = VERIFYING)]
    pub warn: bool,
}

/// The flags that only `abreast` has.
#[derive(clap::Args, Default)]
#[command(about = None, long_about = None)]
pub struct OwnFlags {
    /// The checksum to use [default: sha256]; several, with commas between them, share one read
    #[arg(short = 'a', long = "algorithm", value_name = "ALGO", help_heading = HASHING, value_delimiter = ',', value_parser = SubjectParser)]
    pub subjects: Vec<Subject>,
    /// Hash every file below each folder, or below the working folder if none is named; with -c,
    /// find the lists and sidecars there, and check each where it lies
    #[arg(short, long, help_heading = HASHING)]
    pub recursive: bool,
    /// Also hash the files named in LIST, a line or a NUL after each; - is standard input
    #[arg(long, value_name = "LIST", help_heading = HASHING)]
    pub files_from: Vec<PathBuf>,
    /// Write to LIST, atomically, leaving LIST itself out; a name such as B3SUMS sets the algorithm
    #[arg(short, long, value_name = "LIST", help_heading = HASHING)]
    pub output: Option<PathBuf>,
    /// Add to LIST the files that it lacks, in its own algorithm and layout
    #[arg(long, value_name = "LIST", help_heading = HASHING, conflicts_with = "output")]
    pub update: Option<PathBuf>,
    /// Print S3's ETag, or with -a its checksum of that kind [default: 8MiB]; with -c or --audit,
    /// the part size to try first
    #[arg(long, value_name = "PART_SIZE", help_heading = HASHING, require_equals = true, num_args = 0..=1, default_missing_value = "8MiB", value_parser = part_len)]
    pub etag: Option<NonZeroU64>,
    /// With --etag, the size from which files are uploaded in parts [default: the part size]; AWS's
    /// tools stay at 8MiB if only their chunk size is changed
    #[arg(long, value_name = "SIZE", help_heading = HASHING, requires = "etag", value_parser = part_len)]
    pub multipart_threshold: Option<NonZeroU64>,
    /// Write hashdeep's format
    #[arg(long, help_heading = HASHING, conflicts_with_all = ["tag", "binary", "text", "json", "etag"])]
    pub hashdeep: bool,
    /// Write JSON Lines: a list or, when verifying, a result for each file; with --benchmark, JSON
    #[arg(long, help_heading = HASHING, conflicts_with_all = ["tag", "binary", "text"])]
    pub json: bool,
    /// Write digests in base64
    #[arg(long, help_heading = HASHING)]
    pub base64: bool,

    /// Name each file below DIR that has changed, moved, come or gone since LIST
    #[arg(long, value_names = ["LIST", "DIR"], num_args = 2, help_heading = VERIFYING)]
    pub audit: Vec<PathBuf>,
    /// Read two folders, and name each file in which COPY differs from ORIGINAL
    #[arg(long, value_names = ["ORIGINAL", "COPY"], num_args = 2, help_heading = VERIFYING)]
    pub compare: Vec<PathBuf>,
    /// Validate a BagIt bag
    #[arg(long, value_name = "DIR", help_heading = VERIFYING, value_hint = ValueHint::DirPath)]
    pub bag: Option<PathBuf>,
    /// Verify a download in DIR, the folder that holds the torrent's top-level name [default: .]
    #[arg(long, value_name = "TORRENT", help_heading = VERIFYING)]
    pub torrent: Option<PathBuf>,
    /// Take TEXT off the start of the list's names
    #[arg(long, value_name = "TEXT", help_heading = VERIFYING)]
    pub strip_prefix: Option<OsString>,
    /// Read lists in this encoding, such as windows-1252 or shift_jis
    #[arg(long, value_name = "LABEL", help_heading = VERIFYING)]
    pub encoding: Option<String>,

    /// Bring LIST up to date with DIR, or create it, reading only the files whose size or time is new
    #[arg(long, value_names = ["LIST", "DIR"], num_args = 2, help_heading = REFRESHING)]
    pub refresh: Vec<PathBuf>,
    /// Read every file, and so find those that are corrupt
    #[arg(long, help_heading = REFRESHING)]
    pub full: bool,
    /// Also read the files that were verified longest ago, up to 10%, 500GB, 2h or the like
    #[arg(long, value_name = "AMOUNT", help_heading = REFRESHING, conflicts_with = "full")]
    pub scrub: Option<Amount>,
    /// Take a corrupt or held file as it is now, or all those below a folder; may be repeated
    #[arg(long, value_name = "PATH", help_heading = REFRESHING)]
    pub accept: Vec<PathBuf>,
    /// Drop the history that is at least this old, such as 90d or 2y
    #[arg(long, value_name = "AGE", help_heading = REFRESHING, value_parser = age)]
    pub prune: Option<Duration>,
    /// Report, but save nothing
    #[arg(long, help_heading = REFRESHING)]
    pub dry_run: bool,
    /// Go on if the folder seems to be the wrong one, and accept all that is held but not corrupt
    #[arg(long, help_heading = REFRESHING)]
    pub force: bool,

    /// Turn DIR into a BagIt bag, with its files below DIR/data [default algorithm: sha512]
    #[arg(long, value_name = "DIR", help_heading = FOLDERS, value_hint = ValueHint::DirPath)]
    pub make_bag: Option<PathBuf>,
    /// Print one digest for all the files below DIR: in-toto's dirHash, or with --base64 Go's h1:
    #[arg(long, value_name = "DIR", help_heading = FOLDERS, value_hint = ValueHint::DirPath)]
    pub tree_digest: Option<PathBuf>,

    /// Work in DIR, which all other paths are then relative to; -r prints names without ./
    #[arg(short = 'C', long, value_name = "DIR", help_heading = READING, value_hint = ValueHint::DirPath)]
    pub directory: Option<PathBuf>,
    /// Leave out files and folders that match, such as '*.tmp' or .git; may be repeated
    #[arg(long, value_name = "GLOB", help_heading = READING)]
    pub exclude: Vec<String>,
    /// Use at most this many threads [default: one per core to hash, and more to wait for slow
    /// storage]
    #[arg(short = 'j', long, help_heading = READING, value_parser = thread_count)]
    pub threads: Option<NonZeroUsize>,
    /// Read one file at a time, as for tape; spinning disks need no flag
    #[arg(long, help_heading = READING)]
    pub sequential: bool,
    /// Read from the medium and not from the page cache; fail where that cannot be done
    #[arg(long, help_heading = READING)]
    pub direct: bool,
    /// Show no progress bar
    #[arg(long, help_heading = READING)]
    pub no_progress: bool,

    /// Measure each kernel of this CPU, for all algorithms or those of -a, which here may also be
    /// aes, serpent, fox128 or snow2
    #[arg(long, help_heading = OTHER)]
    pub benchmark: bool,
    /// Print a completion script
    #[arg(long, value_name = "SHELL", help_heading = OTHER)]
    pub completions: Option<clap_complete::Shell>,
    /// Print the manual page, in roff
    #[arg(long, help_heading = OTHER)]
    pub man: bool,
    /// Print a summary that fits a screen
    #[arg(short = 'h', help_heading = OTHER)]
    pub summary: bool,
}

/// What `-a` can name.
#[derive(Clone, Copy)]
pub enum Subject {
    Hash(Checksum),
    /// Only for `--benchmark`.
    Cipher(&'static str),
}

/// Takes any spelling of a name, and offers the usual ones to the help and to completion.
#[derive(Clone)]
struct SubjectParser;

impl TypedValueParser for SubjectParser {
    type Value = Subject;

    fn parse_ref(
        &self,
        command: &Command,
        arg: Option<&clap::Arg>,
        value: &std::ffi::OsStr,
    ) -> Result<Subject, clap::Error> {
        subject.parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(Checksum::all().map(|checksum| PossibleValue::new(checksum.to_string()))))
    }
}

/// The argument of `b2sum -l`, in bits. 0 means the usual length.
pub fn blake2b_of_bits(text: &str) -> Result<Checksum, &'static str> {
    let bits = text.trim_start().parse::<usize>().ok().filter(|bits| bits % 8 == 0);
    let checksum = bits.and_then(|bits| {
        Checksum::with_len(Algorithm::Blake2b, if bits == 0 { 64 } else { bits / 8 })
    });
    checksum.ok_or("the length must be a multiple of 8, and at most 512")
}

fn subject(text: &str) -> Result<Subject, abreast::Error> {
    let cipher = crate::benchmark::CIPHER_NAMES
        .into_iter()
        .find(|name| text.split('-').next().is_some_and(|text| name.eq_ignore_ascii_case(text)));
    cipher.map_or_else(|| text.parse().map(Subject::Hash), |name| Ok(Subject::Cipher(name)))
}

fn thread_count(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "give a whole number from 1")
}

/// As in AWS's tools, MB means MiB.
fn part_len(text: &str) -> Result<NonZeroU64, &'static str> {
    let len =
        parse_size::Config::new().with_binary().parse_size(text).ok().filter(|&len| len >= 1024);
    len.and_then(NonZeroU64::new).ok_or("give a size of 1KiB or more, such as 16MiB")
}

/// `6m` is six minutes, and whoever means months would lose nearly all of the history.
fn age(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(_) if text.ends_with('m') => Err("m is ambiguous; write months or minutes".into()),
        age => age.map_err(|error| error.to_string()),
    }
}
