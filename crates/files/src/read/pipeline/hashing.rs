//! One batch in the lanes: a chunk of each of several files, read right here, mapped or read ahead.

use std::io;
use std::num::NonZeroUsize;
use std::ops::Range;

use super::opening::{Message, OpenFile, Report};
use super::queue::{TaskId, Work};
use super::read_ahead::Piece;
use super::{Digests, Ticket, result_of};
use crate::read::bytes::{Access, Buffer, End, HUGE_PAGE, Patience, Tally, faults};
use crate::read::method::{Method, Running};
use crate::read::waits::Waits;

/// A batch's chunks should still be in the second-level cache when they are hashed.
const BATCH_LEN: usize = 384 << 10;
/// Shorter reads cost more in system calls than they save in cache misses.
const MIN_CHUNK_LEN: usize = 32 << 10;
/// The memory that all threads together may have mapped. It is that of reading ahead, which is not
/// done at the same time.
const MAX_MAPPED: usize = 48 << 20;
/// Another thread repays its start only with this many bytes to hash.
const WORTH_A_HELPER: usize = 256 << 10;
/// A window's length is a multiple of this. A shorter one is slower than reading, and so with many
/// cores nothing is mapped.
const WINDOW_STEP: usize = 512 << 10;
/// For each core that works on it, a longer window gains nothing.
const MAX_WINDOW_LEN: usize = 8 << 20;
/// The threads that share one BLAKE3 file map this much each at a time.
const SHARED_WINDOW_LEN: usize = HUGE_PAGE;
/// They end after this many windows, so that the job can show its progress or be stopped.
const SHARED_WINDOWS: usize = 256;
const MAX_SHARERS: usize = MAX_MAPPED / SHARED_WINDOW_LEN;
const CACHE_LINE: usize = 64;

/// The number of messages that fill the widest kernel of `methods`.
pub fn lanes_of(methods: &[Method], are_mapped: bool) -> usize {
    methods.iter().map(|method| method.lanes(are_mapped)).max().unwrap_or(1)
}

/// What a thread is dealt to read for itself: cached files, or those that the system reads ahead.
pub struct CachedBatch<T> {
    pub files: Vec<OpenFile>,
    pub work: Vec<Work<T>>,
    /// How many files it may leave open besides `files`.
    pub may_open: usize,
    /// How many chunks it is expected to have.
    pub lanes: usize,
    /// How many threads may have batches at once, and how many cores this one may use.
    pub hashers: usize,
    pub cores: usize,
    /// Whether it may wait for `files`. It never waits for `work`.
    pub patience: Patience,
    /// Kept from batch to batch.
    pub buffer: Buffer,
}

impl<T: Ticket> CachedBatch<T> {
    /// Reads and hashes a chunk of each file, and of as many new ones as there is room for. Without
    /// patience, it stops reading as soon as the storage makes it wait.
    pub fn read_and_hash(self, access: &Access, report: &mut Report<T>) -> Buffer {
        let Self { mut files, work, may_open, lanes, hashers, cores, patience, mut buffer } = self;
        // A window is many chunks long, so beside the first chunks of new files it would have the
        // lanes to itself. While the system reads ahead, asking whether a window's last byte is
        // cached would fetch that byte, and the next answer would be a false yes.
        if access.may_map && work.is_empty() && patience == Patience::CachedOnly {
            let lanes = files.first().map_or(1, |file| lanes_of(&file.message.methods, true));
            let (mut all, room) =
                (std::mem::take(&mut files).into_iter(), MAX_MAPPED / hashers * cores);
            while all.len() > 0 {
                // A few files too many for the lanes take turns with the others.
                let count = if all.len() < 2 * lanes { all.len() } else { lanes };
                let group = all.by_ref().take(count);
                files.extend(hash_windows(group.collect(), room, cores, access, report));
            }
        }
        let chunk_len = (BATCH_LEN / lanes / MIN_CHUNK_LEN).max(1) * MIN_CHUNK_LEN;
        // Leave a cache line between chunks. Otherwise they would lie a power of two apart, and the
        // lanes would evict each other's bytes from the cache.
        let room = (lanes + 1) * (chunk_len + CACHE_LINE);
        if buffer.len() < room {
            buffer = Buffer::aligned(room);
        }

        let max_unfinished = files.len() + may_open;
        let mut unfinished: Vec<(OpenFile, Range<usize>)> = Vec::with_capacity(max_unfinished);
        let mut ended: Vec<(Message, End, Range<usize>)> = Vec::with_capacity(work.len());
        let (mut files, mut work, mut start) = (files.into_iter(), work.into_iter(), 0);
        while unfinished.len() < max_unfinished
            && start + chunk_len <= room
            && report.starved.is_none()
        {
            let patience = if files.len() > 0 { patience } else { Patience::CachedOnly };
            if patience == Patience::CachedOnly && report.tally.waits.any() {
                break;
            }
            let file = match files.next() {
                Some(file) => Some(file),
                None => match work.next() {
                    Some(work) => report.start(work, access),
                    None => break,
                },
            };
            let Some(mut file) = file else { continue };
            let chunk = &mut buffer[start..start + chunk_len];
            let filled = file.stream.fill(chunk, patience, access, &mut report.tally);
            let range = start..start + filled.len;
            start += filled.len.next_multiple_of(CACHE_LINE) + CACHE_LINE;
            match filled.end {
                // Dropping the stream closes the file, so small files hold no descriptor.
                Some(end) => ended.push((file.message, end, range)),
                None => unfinished.push((file, range)),
            }
        }
        report.unfinished.extend(files);
        report.unstarted.extend(work);

        let going_on = unfinished.iter_mut().map(|(file, range)| (&mut file.message, &*range));
        let ending = ended.iter_mut().map(|(message, _, range)| (message, &*range));
        absorb(going_on.chain(ending).map(|(message, range)| (message, &buffer[range.clone()])), 1);
        report.unfinished.extend(unfinished.into_iter().map(|(file, _)| file));
        finish(ended.into_iter().map(|(message, end, _)| (message, end)), &mut report.results);
        buffer
    }
}

/// Hashes a window of each file, with `room` bytes for all of them. Returns those that must be read.
fn hash_windows<T>(
    files: Vec<OpenFile>,
    room: usize,
    cores: usize,
    access: &Access,
    report: &mut Report<T>,
) -> Vec<OpenFile> {
    let most = (room / files.len()).min(MAX_WINDOW_LEN * cores);
    let most = most - most % if most < HUGE_PAGE { WINDOW_STEP } else { HUGE_PAGE };
    let (read_before, [waits, quick_faults]) = (report.tally.bytes_read, faults());
    let (mut passed, mut mapped, mut others) = (Vec::new(), Vec::new(), Vec::new());
    for mut file in files {
        let len_before = file.message.len;
        let end = share_among_cores(&mut file, cores, access, &mut report.tally);
        if file.message.len > len_before {
            passed.push((file, end));
        } else if let Some(window) = file.stream.map(most, access) {
            mapped.push((file, window));
        } else {
            others.push(file);
        }
    }
    absorb(mapped.iter_mut().map(|(file, window)| (&mut file.message, window.bytes())), cores);
    for (mut file, window) in mapped {
        let end = file.stream.pass(window, &mut report.tally);
        passed.push((file, end));
    }

    let is_long =
        |file: &OpenFile| file.stream.remaining().is_none_or(|len| len >= WORTH_A_HELPER as u64);
    if !passed.is_empty() || others.iter().any(is_long) {
        report.tally.could_map = Some(!passed.is_empty());
    }
    // Of threads that share a file, only this one's faults are seen. Those are enough to notice waits, and
    // too few to turn mapping off, which would leave the file to one core.
    let [all_waits, all_quick_faults] = faults();
    if all_waits > waits {
        report.tally.waits = Waits::of_certain_wait();
    }
    access.note_faults(all_quick_faults - quick_faults, report.tally.bytes_read - read_before);

    let mut ended = Vec::new();
    for (file, end) in passed {
        match end {
            Some(end) => ended.push((file.message, end)),
            None => report.unfinished.push(file),
        }
    }
    finish(ended.into_iter(), &mut report.results);
    others
}

/// If `file` is long and needs BLAKE3 alone, has each core map and hash windows of it. Returns how the
/// file has ended, if it has.
fn share_among_cores(
    OpenFile { message, stream }: &mut OpenFile,
    cores: usize,
    access: &Access,
    tally: &mut Tally,
) -> Option<End> {
    let [running] = &mut message.hashers[..] else { return None };
    let hasher = running.as_tree()?;
    let repaid = (stream.remaining()? / (2 * SHARED_WINDOW_LEN as u64)).min(MAX_SHARERS as u64);
    let threads = NonZeroUsize::new(cores.min(repaid as usize)).filter(|it| it.get() > 1)?;
    stream.lend_windows(SHARED_WINDOW_LEN, access, tally, |windows| {
        let windows = windows.take(SHARED_WINDOWS);
        let mut windows = windows.inspect(|it| message.len += it.as_ref().len() as u64).peekable();
        if windows.peek().is_some() {
            hasher.update_on_threads(windows, threads);
        }
    })
}

/// Hashes pieces that were read ahead. Returns the messages that go on, and all the buffers.
pub fn hash_pieces<T>(
    mut pieces: Vec<Piece>,
    cores: usize,
    report: &mut Report<T>,
) -> (Vec<Message>, Vec<Buffer>) {
    absorb(pieces.iter_mut().map(|Piece { message, chunk }| (message, chunk.bytes())), cores);
    let (mut going_on, mut ended, mut buffers) = (Vec::new(), Vec::new(), Vec::new());
    for Piece { message, chunk } in pieces {
        buffers.push(chunk.buffer);
        match chunk.filled.end {
            Some(end) => ended.push((message, end)),
            None => going_on.push(message),
        }
    }
    finish(ended.into_iter(), &mut report.results);
    (going_on, buffers)
}

fn absorb<'a>(chunks: impl Iterator<Item = (&'a mut Message, &'a [u8])>, cores: usize) {
    let pieces = chunks.flat_map(|(message, chunk)| {
        message.len += chunk.len() as u64;
        message.hashers.iter_mut().map(move |hasher| (hasher, chunk))
    });
    if cores == 1 {
        return Running::update_many(pieces);
    }
    let (long, short): (Vec<_>, Vec<_>) =
        pieces.partition(|(_, piece)| piece.len() >= WORTH_A_HELPER);
    Running::update_many(short.into_iter());
    Running::update_on_cores(long, cores);
}

fn finish(
    ended: impl Iterator<Item = (Message, End)>,
    results: &mut Vec<(TaskId, io::Result<Digests>)>,
) {
    let mut ended: Vec<_> = ended.collect();
    let hashers = ended.iter_mut().flat_map(|(message, _)| message.hashers.drain(..));
    let mut digests = Running::finalize_many(hashers).into_iter();
    results.extend(ended.into_iter().map(|(message, end)| {
        let digests = digests.by_ref().take(message.methods.len()).collect();
        let Message { id, len, is_repeatable, .. } = message;
        (id, result_of(end, Digests { digests, len, is_repeatable }))
    }));
}
