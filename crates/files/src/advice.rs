//! How a message names a setting: by the command's flag, unless the program has its own names.

use std::sync::OnceLock;

/// A setting or job that a message advises, with any value to give it.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "each is the command's flag of that name")]
pub enum Advice<'a> {
    Accept,
    Algorithm,
    Audit,
    Directory(&'a str),
    Encoding(&'a str),
    Exclude,
    Force,
    PartSize,
    Refresh,
    StripPrefix(&'a str),
}

static WORDING: OnceLock<fn(Advice<'_>) -> String> = OnceLock::new();

impl Advice<'_> {
    /// Has all later messages of this process name settings by `wording`. Only the first call counts.
    pub fn set_wording(wording: fn(Advice<'_>) -> String) {
        WORDING.get_or_init(|| wording);
    }
}

impl std::fmt::Display for Advice<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(wording) = WORDING.get() {
            return f.write_str(&wording(*self));
        }
        match self {
            Self::Accept => write!(f, "--accept"),
            Self::Algorithm => write!(f, "-a"),
            Self::Audit => write!(f, "--audit"),
            Self::Directory(folder) => write!(f, "-C {folder}"),
            Self::Encoding(label) => write!(f, "--encoding {label}"),
            Self::Exclude => write!(f, "--exclude"),
            Self::Force => write!(f, "--force"),
            Self::PartSize => write!(f, "--etag=PART_SIZE"),
            Self::Refresh => write!(f, "--refresh"),
            Self::StripPrefix(prefix) => write!(f, "--strip-prefix '{prefix}'"),
        }
    }
}
