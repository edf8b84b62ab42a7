//! Says why a listed file may not have been found. A hint never makes a file pass.

use std::path::Path;

use bstr::ByteSlice;

use super::place::{Disk, Place};
use crate::Advice;
use crate::display_name;
use crate::names::is_windows_absolute;
use crate::parse::tidied;
use crate::platform::path_from_bytes;

/// Advice about `name`, which `list` has and `disk` lacks. If other files of the list were found,
/// the names as a whole are right, and only this one may be wrong.
pub fn about_missing(
    name: &[u8],
    list: &Path,
    disk: Disk<'_>,
    has_found_others: bool,
) -> Option<String> {
    let shown = |name: &[u8]| display_name(&path_from_bytes(name)).to_string();
    let exists = |disk: Disk<'_>, name: &[u8]| disk.has(&name.replace(b"\\", b"/"));
    let home = super::search::home_of(list);
    let bare = tidied(name.trim_with(|c| c == '`'));
    let is_separator = |at: usize| b"/\\".contains(&name[at]);
    let mut part_starts = (1..name.len()).filter(|&at| is_separator(at - 1) && !is_separator(at));

    Some(if !name.is_utf8() {
        format!(
            "some names are not UTF-8; name the list's encoding, as in {}",
            Advice::Encoding("windows-1252")
        )
    } else if bare != name && exists(disk, &bare) {
        format!(
            "spaces and quotes are part of a name; if {:?} has them by mistake, remove them",
            name.as_bstr()
        )
    } else if home != disk.base && exists(Disk::at(home), name) && disk.base.as_os_str().is_empty()
    {
        format!(
            "names are relative to the working folder, but {} exists beside the list; to check there, use {}",
            shown(name),
            Advice::Directory(&display_name(home).to_string())
        )
    } else if has_found_others {
        return None;
    } else if let Some(end) = part_starts.find(|&at| exists(disk, &name[at..])) {
        let prefix = shown(&name[..end]).replace(r"\\", r"\");
        format!(
            "{} is here without its start; {} removes that",
            shown(&name[end..]),
            Advice::StripPrefix(&prefix)
        )
    } else if is_windows_absolute(name) && !cfg!(windows) {
        format!(
            "the list has absolute paths of Windows; {} makes them relative",
            Advice::StripPrefix("FOLDER")
        )
    } else {
        return None;
    })
}
