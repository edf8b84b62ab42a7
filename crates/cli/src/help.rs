//! What the command says about itself: its summary, its manual page and its completion scripts.

use std::io::{self, Write};

use clap::{Command, ValueHint};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};

use crate::args::Persona;

pub const ABOUT: &str = "Print or verify checksums, hashing many files at once in SIMD lanes";

pub const USAGES: [&str; 9] = [
    "abreast [OPTIONS] [FILE]...",
    "abreast -c [OPTIONS] [LIST]...",
    "abreast --audit LIST DIR",
    "abreast --compare ORIGINAL COPY",
    "abreast --bag DIR",
    "abreast --torrent TORRENT [DIR]",
    "abreast --refresh LIST DIR",
    "abreast --make-bag DIR",
    "abreast --tree-digest DIR",
];

/// What each of the usages does.
const PURPOSES: [&str; USAGES.len()] = [
    "print a checksum for each file",
    "verify lists, whatever their format",
    "what has changed, moved, come or gone",
    "how a copy differs",
    "validate a BagIt bag",
    "find the damaged pieces of a download",
    "keep a list current; --scrub finds decay",
    "turn a folder into a BagIt bag",
    "one digest for a whole folder",
];

const COMMON_FLAGS: &str = "\
  -a ALGO         sha256 (default), md5, sha1, sha512, blake3, crc32 and more
  -r              every file below each folder; with -c, every list there
  -o LIST         write to LIST, atomically
  --update LIST   add to LIST the files that it lacks
  -C DIR          work in DIR
  --exclude GLOB  leave out what matches
  --json          write JSON Lines
  --quiet         print nothing for files that match
  --help          print all the flags";

const DESCRIPTION: [&str; 3] = [
    "With no other job named, abreast prints a checksum for each FILE, in the format of sha256sum. \
     A FILE of -, or none, is standard input. It hashes many files side by side in the SIMD lanes of \
     each core, and fits its reading to the storage, be that a spinning disk, an SSD or a network.",
    "With -c it verifies the files that each LIST names. A list may be in the format of GNU, BSD, \
     OpenSSL, hashdeep or Windows, or be a table, a JSON document or a media hash list. The other \
     jobs that verify set a whole folder against a list, another folder, a bag or a torrent.",
    "MD5 and SHA-1 are broken: they catch accidents, not forgeries.",
];

const EXIT_STATUS: &str =
    "0 if every file was hashed, or if every list was whole and its files matched; 1 otherwise.";

const EXAMPLES: [(&str, &str); 6] = [
    ("abreast -r photos -o SHA256SUMS", "list every file below photos"),
    ("abreast -c SHA256SUMS", "verify the list"),
    ("abreast -r photos --update SHA256SUMS", "add the new files, or resume"),
    ("abreast --audit SHA256SUMS photos", "also find new and moved files"),
    ("abreast -a md5,sha256 --json *.bam", "two digests from one read"),
    ("abreast --etag backup.tar", "the ETag that S3 gives the upload"),
];

const ENVIRONMENT: [(&str, &str); 3] = [
    ("ABREAST_BACKEND", "at most portable, sse2, avx2, avx512 or neon"),
    ("ABREAST_SHA_INSTRUCTIONS", "off: work as on a CPU without SHA instructions"),
    ("ABREAST_TIMING", "off: choose kernels without timing them"),
];

/// Rows of two aligned columns.
fn table(rows: &[(&str, &str)]) -> String {
    let width = rows.iter().map(|(left, _)| left.len()).max().unwrap_or(0);
    rows.iter().map(|(left, right)| format!("  {left:width$}  {right}\n")).collect()
}

/// What follows the flags in `--help`.
pub fn closing_text() -> String {
    let (examples, environment) = (table(&EXAMPLES), table(&ENVIRONMENT));
    format!(
        "Examples:\n{examples}\nEnvironment:\n{environment}\nExit status: {EXIT_STATUS}\n{}",
        DESCRIPTION[2]
    )
}

pub enum Page {
    Summary,
    Manual,
    Completions(Shell),
}

impl Page {
    pub fn render(self) -> io::Result<Vec<u8>> {
        let (mut command, mut text) = (Persona::Own.command(), Vec::new());
        match self {
            Self::Summary => {
                let jobs = table(&Vec::from_iter(USAGES.into_iter().zip(PURPOSES)));
                writeln!(text, "{ABOUT}\n\n{jobs}\n  {COMMON_FLAGS}")?;
            }
            Self::Manual => write_manual(command, &mut text)?,
            Self::Completions(Shell::Bash) => write_bash_completions(command, &mut text)?,
            Self::Completions(shell) => {
                clap_complete::generate(shell, &mut command, "abreast", &mut text)
            }
        }
        Ok(text)
    }
}

/// The generated page would have one line of all the flags for a synopsis, and no description.
fn write_manual(command: Command, text: &mut Vec<u8>) -> io::Result<()> {
    let (man, mut start, mut end) = (Man::new(command), Roff::new(), Roff::new());
    start.control("SH", ["SYNOPSIS"]);
    for usage in USAGES {
        start.text([bold("abreast"), roman(usage.trim_start_matches("abreast"))]).control("br", []);
    }
    start.control("SH", ["DESCRIPTION"]);
    for paragraph in DESCRIPTION {
        start.control("PP", []).text([roman(paragraph)]);
    }
    end.control("SH", ["EXIT STATUS"]).text([roman(EXIT_STATUS)]);
    for (title, rows) in [("ENVIRONMENT", &ENVIRONMENT[..]), ("EXAMPLES", &EXAMPLES)] {
        end.control("SH", [title]);
        for &(term, meaning) in rows {
            end.control("TP", []).text([bold(term)]).text([roman(meaning)]);
        }
    }
    man.render_title(text)?;
    man.render_name_section(text)?;
    start.to_writer(text)?;
    man.render_options_section(text)?;
    end.to_writer(text)
}

/// The generated script would offer flags for a flag's second value, and for the files to hash.
fn write_bash_completions(mut command: Command, text: &mut Vec<u8>) -> io::Result<()> {
    command.build();
    let (mut flags, mut cases) = (Vec::new(), String::new());
    for arg in command.get_arguments().filter(|arg| !arg.is_positional()) {
        let short = arg.get_short().map(|letter| format!("-{letter}"));
        let names =
            Vec::from_iter(short.into_iter().chain(arg.get_long().map(|it| format!("--{it}"))));
        let is_path = matches!(arg.get_value_hint(), ValueHint::AnyPath | ValueHint::DirPath);
        if arg.get_action().takes_values() && !is_path && !arg.is_require_equals_set() {
            let values =
                Vec::from_iter(arg.get_possible_values().iter().map(|it| it.get_name().to_owned()));
            cases +=
                &format!("        {}) offer=(-W '{}') ;;\n", names.join("|"), values.join(" "));
        }
        flags.extend(names);
    }
    write!(
        text,
        r#"_abreast() {{
    local word=${{COMP_WORDS[COMP_CWORD]}} offer=(-f)
    [[ $word != -* ]] || offer=(-W '{}')
    case ${{COMP_WORDS[COMP_CWORD-1]}} in
{cases}    esac
    [[ $offer != -f ]] || compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen "${{offer[@]}}" -- "$word")
}}
complete -F _abreast abreast
"#,
        flags.join(" ")
    )
}
