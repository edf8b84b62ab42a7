//! Verifying downloaded data against a torrent. Pieces, or in v2 their 16 KiB leaves, fill the
//! lanes as files would.

mod download;
mod pieces;

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use crate::error::{About, copy_of, invalid};
use crate::judge::Tally;
use crate::parse::torrent::Metainfo;
use crate::platform::{path_from_bytes, regular_len};
use crate::resolve::Resolved;
use crate::{Cause, Error, Event, FileHasher, FileReport, Fingerprint, Status, Summary};
use download::{Download, OnDisk};
use pieces::{Outcome, State};

const MAX_TORRENT_LEN: u64 = 256 << 20;

impl FileHasher {
    /// Verifies the data of a v1, v2 or hybrid torrent. `folder` holds the torrent's top-level name.
    ///
    /// A file that is not there under the torrent's own name for it is looked for as libtorrent saves
    /// it, which makes `AC/DC` into `ACDC`. No name in a torrent leads out of `folder`.
    ///
    /// # Errors
    /// If the torrent cannot be read, is malformed, or is past a limit: 256 MiB, 128 levels of
    /// nesting, pieces of 1 GiB, 1 PiB of data.
    pub fn verify_torrent(
        &self,
        torrent: &Path,
        folder: &Path,
        mut report: impl FnMut(Vec<Event>) -> io::Result<()> + Send,
    ) -> Result<Summary, Error> {
        let bytes = read_torrent(torrent).about(torrent)?;
        let parsed =
            Metainfo::parse(&bytes).map_err(|error| invalid(error.to_string())).about(torrent)?;
        let download = Download::new(&parsed, folder);
        let total = parsed.files.iter().map(|file| file.len).sum();
        let outcome = self.watched(Some(total), |hasher| pieces::verify(hasher, &download))?;

        let mut tally = Tally::new(self, &mut report);
        let causes = report_files(&download, outcome, &mut tally)?;
        tally.finish_with(torrent, causes)
    }
}

fn read_torrent(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if regular_len(path).is_ok_and(|len| len > MAX_TORRENT_LEN)
        || File::open(path)?.take(MAX_TORRENT_LEN + 1).read_to_end(&mut bytes)? as u64
            > MAX_TORRENT_LEN
    {
        return Err(invalid("not a torrent: it is larger than 256 MiB"));
    }
    Ok(bytes)
}

/// Reports on each file, and returns what there is to say of the whole torrent. A file has sizes but
/// no digests, since those of a torrent are of pieces.
fn report_files(
    download: &Download<'_>,
    outcome: Outcome,
    tally: &mut Tally<'_>,
) -> io::Result<Vec<Cause>> {
    let Outcome { states, mut errors } = outcome;
    let (mut respelled, mut has_files) = (None, false);
    let files = || download.torrent.files.iter().enumerate().filter(|(_, it)| !it.is_padding);
    let written =
        |index: usize| path_from_bytes(download.torrent.files[index].path.parts.join(&b'/'));
    let is_as_written = |index| download.on_disk(index).path == download.base.join(written(index));
    // One file never stands for two entries, and a name as it is written has the first right.
    let mut owners = HashMap::new();
    for (index, file) in files() {
        let owner = owners.entry(&download.on_disk(index).path).or_insert(&file.path.parts);
        if **owner != file.path.parts && is_as_written(index) {
            *owner = &file.path.parts;
        }
    }
    for (index, file) in files() {
        let OnDisk { path, len } = download.on_disk(index);
        let pieces_in = |state| {
            let states = &states;
            download.pieces_of(index).filter(move |&piece| states[piece as usize] == state)
        };
        let bad_pieces = runs(pieces_in(State::Bad));
        let is_sound_so_far =
            bad_pieces.is_empty() && len.as_ref().is_ok_and(|&len| len == file.len);
        let found = match (len, errors.remove(&index), pieces_in(State::Unreadable).next()) {
            (Err(error), ..) => Err(copy_of(error)),
            _ if *owners[path] != file.path.parts => Err(Resolved::twin_error()),
            (_, Some(error), _) => Err(error),
            (_, _, Some(piece)) if is_sound_so_far => Err(io::Error::other(format!(
                "it shares piece {piece} with a file that could not be read"
            ))),
            (Ok(len), ..) => Ok(Fingerprint::new(*len, [])),
        };
        has_files |= !download.on_disk(index).is_missing();
        if found.is_ok() && !is_as_written(index) {
            respelled.get_or_insert((0, written(index), path.clone())).0 += 1;
        }

        let mut report = FileReport::new(path.clone(), Some(Fingerprint::new(file.len, [])), found);
        if report.status == Status::Ok && !bad_pieces.is_empty() {
            report.status = Status::Changed;
            let is_shared = |piece| download.sources_of(piece).nth(1).is_some();
            let remark = "shared with other files, where the fault may lie";
            report.remark = pieces_in(State::Bad).all(is_shared).then(|| remark.into());
        }
        tally.file(FileReport { bad_pieces, ..report })?;
    }

    let how = "as a client would have saved it";
    let cause = |(count, written, read)| Cause::Respelled { count, how, written, read };
    let mut notes = Vec::from_iter(respelled.map(cause));
    for (state, what) in
        [(State::Bad, "damaged or missing"), (State::Unreadable, "could not be read")]
    {
        let count = states.iter().filter(|&&it| it == state).count() as u64;
        notes.extend((count > 0).then_some(Cause::Pieces { count, of: states.len() as u64, what }));
    }
    let hint = "no file was found; give the folder that holds the torrent's top-level name";
    notes.extend((!has_files).then(|| Cause::Hint(hint.into())));
    Ok(notes)
}

/// Rising numbers as ranges.
fn runs(numbers: impl Iterator<Item = u64>) -> Vec<Range<u64>> {
    let mut runs: Vec<Range<u64>> = Vec::new();
    for number in numbers {
        match runs.last_mut() {
            Some(run) if run.end == number => run.end += 1,
            _ => runs.push(number..number + 1),
        }
    }
    runs
}
