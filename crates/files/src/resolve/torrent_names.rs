//! The paths under which a client may have saved a torrent's files.
//!
//! A part of a torrent's path can be any bytes, such as `AC/DC` or `..`. Clients change those that
//! a file system would refuse or misread, and most clients are built on libtorrent. Every path made
//! here has only plain names for parts, so none can leave the folder.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use super::place::with_any_accents;
use crate::platform::path_from_bytes;

/// libtorrent cuts a name off at this length, but keeps an extension that is shorter than
/// [`MAX_EXTENSION_LEN`] with its dot.
const MAX_STEM_LEN: usize = 240;
const MAX_EXTENSION_LEN: usize = 10;

/// Which libtorrent saved the files, and where.
#[derive(Clone, Copy)]
struct Saver {
    /// Version 2.1 removes more characters than 2.0, and keeps a place for a part such as `..`.
    is_recent: bool,
    is_on_windows: bool,
}

/// The likeliest first.
const SAVERS: [Saver; 4] = [
    Saver { is_recent: true, is_on_windows: cfg!(windows) },
    Saver { is_recent: false, is_on_windows: cfg!(windows) },
    Saver { is_recent: true, is_on_windows: !cfg!(windows) },
    Saver { is_recent: false, is_on_windows: !cfg!(windows) },
];

impl Saver {
    /// What becomes of a character. `None` if it is left out.
    fn substitute(self, c: char) -> Option<char> {
        match c {
            '/' | '\\' | '\0' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' => None,
            '\u{61c}' | '\u{200b}'..='\u{200d}' | '\u{feff}' if self.is_recent => None,
            '\u{2060}'..='\u{2064}' | '\u{2066}'..='\u{2069}' if self.is_recent => None,
            '\u{7f}'..='\u{9f}' if self.is_recent => Some('_'),
            '?' | '<' | '>' | '"' | '|' | '*' | ':' if self.is_on_windows => Some('_'),
            '\u{1}'..='\u{1f}' => Some('_'),
            _ => Some(c),
        }
    }

    /// One part of a path. `None` if it is left out.
    fn name(self, part: &[u8]) -> Option<String> {
        let (mut name, mut rest, mut is_cut) = (String::new(), part, false);
        while let Some(&first) = rest.first() {
            // libtorrent believes the length that a first byte announces, even if the rest is not UTF-8.
            let len = match first.leading_ones() {
                ones @ 2..=5 => rest.len().min(ones as usize),
                _ => 1,
            };
            let c = str::from_utf8(&rest[..len]).ok().and_then(|text| text.chars().next());
            name.extend(self.substitute(c.unwrap_or('_')));
            rest = &rest[len..];
            let name_len =
                if self.is_on_windows && !is_cut { name.chars().count() } else { name.len() };
            if name_len >= MAX_STEM_LEN && !is_cut {
                let dot = rest.iter().rposition(|&byte| byte == b'.');
                let dot = dot.filter(|dot| rest.len() - dot < MAX_EXTENSION_LEN);
                (rest, is_cut) = (&rest[dot.unwrap_or(rest.len())..], true);
            }
        }
        if self.is_on_windows {
            name.truncate(name.trim_end_matches([' ', '.']).len());
        }
        match name.as_str() {
            "" | "." | ".." => (self.is_recent || part.is_empty()).then(|| "_".to_owned()),
            _ => Some(name),
        }
    }

    fn path(self, parts: &[&[u8]]) -> Option<PathBuf> {
        let names: Vec<_> = parts.iter().filter_map(|part| self.name(part)).collect();
        as_written(&names)
    }
}

/// The parts joined, if there are any and each is a plain name on this system.
fn as_written(parts: &[impl AsRef<[u8]>]) -> Option<PathBuf> {
    let mut path = PathBuf::new();
    for part in parts {
        let name = path_from_bytes(part.as_ref());
        let is_plain = name.components().next() == Some(Component::Normal(name.as_os_str()));
        if !is_plain || part.as_ref().contains(&0) {
            return None;
        }
        path.push(name);
    }
    (!parts.is_empty()).then_some(path)
}

/// The paths that `parts` may have become, the likeliest first. Some may be the same. There is at
/// least one, unless there are no parts.
pub fn spellings<'a>(parts: &'a [&[u8]]) -> impl Iterator<Item = PathBuf> + 'a {
    as_written(parts).into_iter().chain(SAVERS.iter().filter_map(|saver| saver.path(parts)))
}

/// The paths below `base` that a file or folder may have, the likeliest first.
pub fn candidates<'a>(
    base: &'a Path,
    parts: &'a [&[u8]],
    legacy_parts: &'a [&[u8]],
) -> impl Iterator<Item = PathBuf> + 'a {
    let accented = spellings(parts).take(1).filter(|path| !path.as_os_str().is_ascii());
    let accented = accented.filter_map(|path| with_any_accents(base, &path));
    spellings(parts)
        .chain(spellings(legacy_parts).take(1))
        .chain(accented)
        .map(|path| base.join(path))
}

/// The files that libtorrent renames, by their positions, since an earlier file or any folder has
/// the same path but for letter case. It makes `a.txt` into `a.1.txt`, then `a.2.txt`, and so on.
pub fn renamed<'a>(
    files: impl Iterator<Item = (usize, &'a [&'a [u8]])>,
) -> HashMap<usize, PathBuf> {
    let key = |path: &Path| path.as_os_str().to_ascii_lowercase();
    let paths: Vec<_> =
        files.filter_map(|(at, parts)| Some((at, SAVERS[0].path(parts)?))).collect();
    // Only a folder that has a file's path matters. Keeping every folder could take far more memory
    // than the torrent, as each would repeat the path of the one above it.
    let file_keys: HashSet<_> = paths.iter().map(|(_, path)| key(path)).collect();
    let folders: HashSet<_> = paths.iter().filter_map(|(_, path)| path.parent()).collect();
    let folders = folders.into_iter().flat_map(Path::ancestors).map(key);
    let mut taken: HashSet<_> = folders.filter(|folder| file_keys.contains(folder)).collect();

    let (mut counts, mut renamed) = (HashMap::new(), HashMap::new());
    for (at, path) in &paths {
        if taken.insert(key(path)) {
            continue;
        }
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
        let count = counts.entry(key(path)).or_insert(0_u64);
        loop {
            *count += 1;
            let numbered = path.with_file_name(format!("{stem}.{count}{extension}"));
            if taken.insert(key(&numbered)) {
                renamed.insert(*at, numbered);
                break;
            }
        }
    }
    renamed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_libtorrent_has_its_spelling() {
        let of = |parts: &[&[u8]]| spellings(parts).collect::<HashSet<_>>();
        assert_eq!(of(&[b"AC/DC", b"a"]), ["ACDC/a".into()].into());
        assert_eq!(of(&[b"..", b"a"]), ["_/a".into(), "a".into()].into());
        assert!(of(&[b"Why?.", b"a:b"]).contains(Path::new("Why_/a_b")));
    }

    #[test]
    fn no_spelling_leaves_the_folder() {
        let pieces: [&[u8]; 9] =
            [b"", b".", b"/", b"\\", b"\0", b"C:", b" ", "\u{200e}".as_bytes(), b"\xe9"];
        for number in 0..9_usize.pow(4) {
            let part = [1, 9, 81, 729].map(|place| pieces[number / place % 9]).concat();
            let paths: Vec<_> = spellings(&[&part, &part]).collect();
            let mut parts = paths.iter().flat_map(|path| path.components());
            assert!(!paths.is_empty() && parts.all(|part| matches!(part, Component::Normal(_))));
        }
    }
}
