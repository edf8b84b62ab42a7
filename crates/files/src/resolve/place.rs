//! Where a list's files are looked for.

use std::path::{Component, Path, PathBuf};

use bstr::ByteSlice;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick, is_nfd_quick};

use super::search::Searched;
use crate::platform::{path_bytes, path_from_bytes};

/// Says which of a list's names are those of files.
pub trait Place: Sync {
    fn has(&self, name: &[u8]) -> bool;

    /// The name of the one file that differs from `name` only in how its accents are composed.
    fn with_other_accents(&self, name: &[u8]) -> Option<Vec<u8>>;
}

/// Whether Unicode has another way to write `name`.
pub fn has_accents(name: &[u8]) -> bool {
    let chars = || name.chars();
    !name.is_ascii()
        && [is_nfc_quick(chars()), is_nfd_quick(chars())] != [IsNormalized::Yes, IsNormalized::Yes]
}

/// The file system, seen from one folder.
#[derive(Clone, Copy)]
pub struct Disk<'a> {
    /// Empty for the working folder.
    pub base: &'a Path,
    /// If this is set, there is no file outside it.
    pub searched: Option<&'a Searched>,
}

impl<'a> Disk<'a> {
    pub fn at(base: &'a Path) -> Self {
        Self { base, searched: None }
    }

    pub fn path(&self, name: impl Into<Vec<u8>>) -> PathBuf {
        let name = path_from_bytes(name);
        if self.base.as_os_str().is_empty() {
            return name;
        }
        self.base.join(name.strip_prefix(".").unwrap_or(&name))
    }

    pub fn is_out_of_bounds(&self, name: &[u8]) -> bool {
        self.searched.is_some_and(|folders| folders.lack(name))
    }
}

impl Place for Disk<'_> {
    fn has(&self, name: &[u8]) -> bool {
        !self.is_out_of_bounds(name)
            && self.path(name).symlink_metadata().is_ok_and(|it| !it.is_dir())
    }

    fn with_other_accents(&self, name: &[u8]) -> Option<Vec<u8>> {
        let found = with_any_accents(self.base, &path_from_bytes(name))?;
        Some(path_bytes(&found).to_vec()).filter(|found| self.has(found))
    }
}

/// The path below `base` whose every part is that of `name`, or else is its one canonical equivalent.
pub fn with_any_accents(base: &Path, name: &Path) -> Option<PathBuf> {
    let exists = |path: &PathBuf| base.join(path).symlink_metadata().is_ok();
    name.components().try_fold(PathBuf::new(), |folder, part| {
        let literal = folder.join(part);
        if !matches!(part, Component::Normal(_)) || exists(&literal) {
            return Some(literal);
        }
        let text = part.as_os_str().to_str()?;
        let mut forms = vec![text.nfc().collect::<String>(), text.nfd().collect()];
        forms.dedup();
        let mut found = forms.into_iter().map(|form| folder.join(form)).filter(exists);
        found.next().filter(|_| found.next().is_none())
    })
}
