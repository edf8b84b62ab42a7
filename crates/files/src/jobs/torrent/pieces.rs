//! Hashes each piece that is all there, and compares it.
//!
//! The files are looked for in the same pipeline, many at once. A piece is read as soon as its own
//! files have been found.

use std::collections::HashMap;
use std::io;
use std::ops::Range;

use abreast::Algorithm;

use super::download::Download;
use crate::FileHasher;
use crate::error::copy_of;
use crate::parse::torrent::{LEAF_LEN, filled_root};
use crate::read::method::Method;
use crate::read::pipeline::{self, Content, Digests, Extent, Next, Step, Task, Tasks, Ticket};

/// What became of a piece.
#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Good,
    /// Its content differs, or some of it is not on disk.
    Bad,
    /// One of its files could not be read, so nothing is known of its content.
    Unreadable,
}

pub struct Outcome {
    pub states: Vec<State>,
    /// The first error in reading each file, by the file's position.
    pub errors: HashMap<usize, io::Error>,
}

/// What goes through the pipeline.
struct TorrentTicket<'a> {
    download: &'a Download<'a>,
    stage: Stage,
}

enum Stage {
    /// The file at this position is to be looked for.
    Search(usize),
    /// A piece, and the range of its files that are not known to have been looked for.
    Waiting { piece: u64, files: Range<usize>, method: Method },
    /// A piece that has asked for its digests.
    Read(u64),
    /// A piece that is not worth reading.
    Unread(u64, State),
}

impl Ticket for TorrentTicket<'_> {
    fn next(&mut self, _: &mut io::Result<Digests>) -> Next {
        let download = self.download;
        match &mut self.stage {
            Stage::Search(index) if download.needs_search(*index) => Next::LookUp,
            Stage::Waiting { piece, files, method } => {
                if let Some(first) = files.clone().find(|&index| download.needs_search(index)) {
                    files.start = first;
                    return Next::Wait;
                }
                let (piece, method) = (*piece, *method);
                if let Some(state) = download.state_unread(piece) {
                    self.stage = Stage::Unread(piece, state);
                    return Next::Deliver;
                }
                self.stage = Stage::Read(piece);
                Next::Hash(download.tasks(piece, method))
            }
            _ => Next::Deliver,
        }
    }

    fn look_up(&mut self) {
        if let Stage::Search(index) = self.stage {
            self.download.on_disk(index);
        }
    }
}

impl Download<'_> {
    /// The bytes of a file that lie in `piece`.
    fn share_of(&self, index: usize, piece: u64) -> Range<u64> {
        let (placed, piece_len) = (&self.files[index], self.torrent.piece_len);
        let end = placed.end().min((piece + 1) * piece_len) - placed.start;
        (piece * piece_len).saturating_sub(placed.start)..end
    }

    /// The files from which `piece` is read.
    pub fn sources_of(&self, piece: u64) -> impl Iterator<Item = usize> + use<'_> {
        self.files_in(piece).filter(|&index| self.files[index].has_data())
    }

    /// The state of a piece that is not worth reading, as one of its files is short or out of reach.
    fn state_unread(&self, piece: u64) -> Option<State> {
        let mut state = None;
        for index in self.sources_of(piece) {
            let on_disk = self.on_disk(index);
            match on_disk.len {
                Ok(len) if len >= self.share_of(index, piece).end => {}
                Err(_) if !on_disk.is_missing() => state = Some(State::Unreadable),
                _ => return Some(State::Bad),
            }
        }
        state
    }

    fn extent(&self, index: usize, piece: u64) -> Extent {
        let file = self.files[index].has_data().then(|| self.shared_file(index));
        let share = self.share_of(index, piece);
        Extent { file, offset: share.start, len: share.end - share.start }
    }

    /// In v1 a piece is one message. In v2 it lies in one file, and each of its leaves is a message.
    fn tasks(&self, piece: u64, method: Method) -> Tasks {
        let task =
            move |extents| Task { content: Content::Extents(extents), methods: vec![method] };
        let files = self.files_in(piece).filter(|&index| self.files[index].file.len > 0);
        let mut extents: Vec<_> = files.map(|index| self.extent(index, piece)).collect();
        let is_v2 = self.torrent.v1_pieces.is_none();
        let Some(Extent { file, offset, len }) = extents.pop_if(|_| is_v2) else {
            return Tasks::One(task(extents));
        };
        let leaves = (0..len.div_ceil(LEAF_LEN) as usize).map(move |leaf| {
            let at = leaf as u64 * LEAF_LEN;
            let len = LEAF_LEN.min(len - at);
            task(vec![Extent { file: file.clone(), offset: offset + at, len }])
        });
        Tasks::Parts { tasks: Box::new(leaves), part_len: LEAF_LEN }
    }

    fn is_good(&self, piece: u64, found: &Digests) -> bool {
        let piece_len = self.torrent.piece_len;
        if let Some(digests) = self.torrent.v1_pieces {
            return *found.digests[0] == digests[20 * piece as usize..][..20];
        }
        let Some(placed) = self.sources_of(piece).next().map(|index| &self.files[index]) else {
            return false;
        };
        let leaves: Vec<u8> = found.digests.iter().flat_map(|leaf| leaf.iter().copied()).collect();
        // A file of one piece has a tree no larger than it needs.
        let width =
            (piece_len.min(placed.file.len).div_ceil(LEAF_LEN) as usize).next_power_of_two();
        let index = (piece - placed.start / piece_len) as usize;
        filled_root(&leaves, &[0; 32], width).as_deref()
            == placed.file.hashes.get(32 * index..32 * index + 32)
    }
}

/// Looks for each file, and then tells the state of each piece.
pub fn verify(hasher: &FileHasher, download: &Download<'_>) -> io::Result<Outcome> {
    let count = download.piece_count();
    let is_v1 = download.torrent.v1_pieces.is_some();
    let method = hasher.method(if is_v1 { Algorithm::Sha1 } else { Algorithm::Sha256 });

    // The search for each file stands just before its first piece.
    let mut searches = (0..download.files.len()).peekable();
    let mut pieces = (0..count as u64).map(|piece| (piece, download.files_in(piece))).peekable();
    let stages = std::iter::from_fn(|| {
        let needed = pieces.peek().map_or(usize::MAX, |(_, files)| files.end);
        match searches.next_if(|&index| index < needed) {
            Some(index) => Some(Stage::Search(index)),
            None => pieces.next().map(|(piece, files)| Stage::Waiting { piece, files, method }),
        }
    });
    let steps = stages.map(|stage| Step::Start(TorrentTicket { download, stage }));

    let mut states = vec![State::Bad; count];
    let mut failures: Vec<(u64, io::Error)> = Vec::new();
    pipeline::run(&hasher.reading, steps, |finished| {
        for (ticket, result) in finished {
            match (ticket.stage, result) {
                (Stage::Unread(piece, state), _) => states[piece as usize] = state,
                (Stage::Read(piece), Ok(found)) if download.is_good(piece, &found) => {
                    states[piece as usize] = State::Good;
                }
                (Stage::Read(piece), Err(error)) => {
                    states[piece as usize] = State::Unreadable;
                    // A large file that fails does so in many pieces, and one of them is enough.
                    let files = download.files_in(piece);
                    if failures.last().is_none_or(|(last, _)| download.files_in(*last) != files) {
                        failures.push((piece, error));
                    }
                }
                _ => {}
            }
        }
        Ok(())
    })?;
    Ok(Outcome { states, errors: find_culprits(hasher, download, failures)? })
}

/// Finds which of a piece's files its error came from, by reading each one's share alone. If they
/// can all be read now, they all get the piece's error.
fn find_culprits(
    hasher: &FileHasher,
    download: &Download<'_>,
    failures: Vec<(u64, io::Error)>,
) -> io::Result<HashMap<usize, io::Error>> {
    let shared = failures.iter().filter(|(piece, _)| download.sources_of(*piece).count() > 1);
    let shares =
        shared.flat_map(|&(piece, _)| download.sources_of(piece).map(move |at| (at, piece)));
    let steps = shares.map(|(index, piece)| {
        let content = Content::Extents(vec![download.extent(index, piece)]);
        let methods = vec![hasher.method(Algorithm::Sha1)];
        Step::Hash(Tasks::One(Task { content, methods }), index)
    });
    let mut errors = HashMap::new();
    pipeline::run(&hasher.reading, steps, |finished| {
        for (index, result) in finished {
            if let Err(error) = result {
                errors.entry(index).or_insert(error);
            }
        }
        Ok(())
    })?;
    for (piece, error) in failures {
        if download.sources_of(piece).all(|index| !errors.contains_key(&index)) {
            errors.extend(download.sources_of(piece).map(|index| (index, copy_of(&error))));
        }
    }
    Ok(errors)
}
