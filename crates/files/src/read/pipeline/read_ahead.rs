//! The bytes that have been read and wait to be hashed, and which file to read from next.
//!
//! A small file is read whole by the thread that opens it. A large one is read a chunk at a time,
//! but only while it is among the *chosen* files, whose number is the [`Depth`]. It stays chosen
//! until it ends or hashing falls behind on it. So a spinning disk, with one chosen file, reads
//! long stretches, and if it outruns one lane then several files pile up and share the lanes.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use super::Ticket;
use super::dealing::MAX_TASKS;
use super::depth::{Arrival, Depth};
use super::opening::{Message, OpenFile, Report};
use super::queue::{TaskId, Work};
use crate::read::bytes::{Access, Buffer, Filled, Patience, Stream};
use crate::read::method::Method;

/// The memory for all that is read ahead.
const MAX_BYTES: usize = 48 << 20;
const CHUNK_LEN: usize = 256 << 10;
/// The system does not read ahead for direct reads, so each has to be worth its round trip.
const DIRECT_CHUNK_LEN: usize = 1 << 20;
/// How far one file may be ahead when it is read alone. Hashing has to catch up by half before the
/// file is read again, so a disk reads at least 4 MiB for each seek.
const MAX_LEAD: usize = 8 << 20;
const MIN_LEAD: usize = 1 << 20;
/// The memory that is counted for each buffer on top of its bytes, so that empty files count too.
const FILE_WEIGHT: usize = 1 << 10;
/// Hashing waits this long at most for enough files to fill the lanes.
pub const MAX_DELAY: Duration = Duration::from_millis(10);

pub struct Chunk {
    pub buffer: Buffer,
    pub filled: Filled,
}

impl Chunk {
    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.filled.len]
    }
}

/// A chunk, and the message that it is the next part of.
pub struct Piece {
    pub message: Message,
    pub chunk: Chunk,
}

/// One read of a large file, for a thread to wait for.
pub struct ChunkRequest {
    id: TaskId,
    stream: Stream,
    buffer: Option<Buffer>,
    len: usize,
}

pub struct ChunkAnswer {
    id: TaskId,
    /// `None` once the file has ended.
    stream: Option<Stream>,
    chunk: Chunk,
}

impl ChunkAnswer {
    pub fn is_last(&self) -> bool {
        self.stream.is_none()
    }
}

impl ChunkRequest {
    pub fn read<T>(self, access: &Access, report: &mut Report<T>) -> ChunkAnswer {
        let Self { id, mut stream, buffer, len } = self;
        let mut buffer = buffer.unwrap_or_else(|| Buffer::aligned(len));
        let filled = stream.fill(&mut buffer, Patience::Wait, access, &mut report.tally);
        let stream = filled.end.is_none().then_some(stream);
        ChunkAnswer { id, stream, chunk: Chunk { buffer, filled } }
    }
}

/// A small file, read whole.
pub struct Loaded {
    pub piece: Piece,
    /// The rest of the file, if it turned out to be longer than its size said.
    pub rest: Option<Stream>,
    /// How long it took to open, and to read.
    pub opening: Duration,
    pub reading: Duration,
}

/// Opens a file, and reads it whole if it is small. A large one is not read yet: on a spinning
/// disk, the start of every file would cost a seek of its own.
pub fn open_and_load<T: Ticket>(
    work: Work<T>,
    access: &Access,
    report: &mut Report<T>,
) -> Option<Loaded> {
    let start = Instant::now();
    let mut file = report.start(work, access)?;
    if let Err(error) = file.stream.learn_size(&mut report.tally) {
        report.results.push((file.message.id, Err(error)));
        return None;
    }
    let Some(len) = file.stream.remaining().filter(|&len| len <= CHUNK_LEN as u64) else {
        report.unfinished.push(file);
        return None;
    };
    let opening = start.elapsed();
    // With one byte to spare, the read itself shows that the file has ended.
    let mut buffer = Buffer::unaligned(len as usize + 1);
    let filled = file.stream.fill(&mut buffer, Patience::Wait, access, &mut report.tally);
    let rest = filled.end.is_none().then_some(file.stream);
    let piece = Piece { message: file.message, chunk: Chunk { buffer, filled } };
    Some(Loaded { piece, rest, opening, reading: start.elapsed().saturating_sub(opening) })
}

struct LargeFile {
    id: TaskId,
    /// `None` while a thread hashes a chunk.
    message: Option<Message>,
    /// `None` while a thread reads a chunk, and after the end.
    stream: Option<Stream>,
    chunks: VecDeque<Chunk>,
    is_chosen: bool,
    /// With fewer threads than chosen files, the file that has had the fewest reads goes next.
    reads: u64,
    /// When the read in flight began.
    asked_at: Option<Instant>,
}

impl LargeFile {
    fn can_be_hashed(&self) -> bool {
        self.message.is_some() && !self.chunks.is_empty()
    }
}

pub struct ReadAhead {
    small: VecDeque<Piece>,
    large: Vec<LargeFile>,
    depth: Depth,
    chunk_len: usize,
    /// The weight of all buffers that are being filled, are full, or are being hashed.
    bytes: usize,
    spare_buffers: Vec<Buffer>,
    chunks_in_flight: usize,
    /// Since when the storage has been working on the next chunk to arrive.
    busy_since: Instant,
    last_hashed: Instant,
}

impl ReadAhead {
    pub fn new(is_direct: bool) -> Self {
        Self {
            small: VecDeque::new(),
            large: Vec::new(),
            depth: Depth::new(is_direct),
            chunk_len: if is_direct { DIRECT_CHUNK_LEN } else { CHUNK_LEN },
            bytes: 0,
            spare_buffers: Vec::new(),
            chunks_in_flight: 0,
            busy_since: Instant::now(),
            last_hashed: Instant::now(),
        }
    }

    pub fn has_room(&self) -> bool {
        self.bytes < MAX_BYTES
    }

    pub fn file_count(&self) -> usize {
        self.small.len() + self.large.len()
    }

    pub fn chunks_in_flight(&self) -> usize {
        self.chunks_in_flight
    }

    pub fn depth(&self) -> &Depth {
        &self.depth
    }

    /// Takes in that a hashing thread has read `len` bytes for itself since `start`, in place of us.
    pub fn note_own_reads(&mut self, len: usize, start: Instant) {
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut self.busy_since, now).max(start);
        if self.depth.is_left_to_system() {
            self.depth.record(Arrival { len, gap, first_read_time: None, longest_wait: gap });
        }
    }

    /// How many chunks one file may be ahead.
    fn lead(&self) -> usize {
        ((MAX_LEAD / self.depth.get()).max(MIN_LEAD) / self.chunk_len).max(2)
    }

    pub fn add_loaded(&mut self, piece: Piece, rest: Option<Stream>) {
        self.bytes += weight(&piece.chunk.buffer);
        match rest {
            None => self.small.push_back(piece),
            Some(stream) => {
                self.add_large(OpenFile { message: piece.message, stream }, [piece.chunk].into());
            }
        }
    }

    fn add_large(&mut self, OpenFile { message, stream }: OpenFile, chunks: VecDeque<Chunk>) {
        // A torrent's piece may be made of many small files. Those are read fastest with many
        // requests in flight, even on a spinning disk.
        if stream.is_scattered() {
            self.depth.start_wide();
        }
        let (id, message, stream) = (message.id, Some(message), Some(stream));
        self.large.push(LargeFile {
            id,
            message,
            stream,
            chunks,
            is_chosen: false,
            reads: 0,
            asked_at: None,
        });
    }

    /// Makes as many files chosen as the depth allows. One that is too far ahead of hashing stops
    /// being chosen. Free places go to files that were read from before, and then to `resting`.
    pub fn choose_files(&mut self, resting: &mut VecDeque<OpenFile>) {
        let (depth, lead) = (self.depth.get(), self.lead());
        let mut chosen = 0;
        for file in self.large.iter_mut().filter(|file| file.is_chosen) {
            file.is_chosen = chosen < depth && file.chunks.len() < lead;
            chosen += usize::from(file.is_chosen);
        }
        for file in &mut self.large {
            let has_caught_up = file.stream.is_some() && file.chunks.len() <= lead / 2;
            if chosen < depth && !file.is_chosen && has_caught_up {
                file.is_chosen = true;
                chosen += 1;
            }
        }
        while chosen < depth
            && self.has_room()
            && let Some(file) = resting.pop_front()
        {
            self.add_large(file, VecDeque::new());
            let newest = self.large.len() - 1;
            self.large[newest].is_chosen = true;
            chosen += 1;
        }
    }

    /// Stops reading ahead, and moves to `resting` each file whose chunks have all been hashed.
    pub fn release_files(&mut self, resting: &mut VecDeque<OpenFile>) {
        self.large.retain_mut(|file| {
            file.is_chosen = false;
            if !file.chunks.is_empty() || file.message.is_none() || file.stream.is_none() {
                return true;
            }
            let halves = file.message.take().zip(file.stream.take());
            resting.extend(halves.map(|(message, stream)| OpenFile { message, stream }));
            false
        });
    }

    fn next_to_read(&self) -> Option<usize> {
        if !self.has_room() || self.chunks_in_flight >= self.depth.get() {
            return None;
        }
        let files = self.large.iter().enumerate();
        let idle = files.filter(|(_, file)| file.is_chosen && file.stream.is_some());
        idle.min_by_key(|(_, file)| file.reads).map(|(index, _)| index)
    }

    pub fn can_read(&self) -> bool {
        self.next_to_read().is_some()
    }

    pub fn request_chunk(&mut self) -> Option<ChunkRequest> {
        let index = self.next_to_read()?;
        let file = &mut self.large[index];
        let (id, stream) = (file.id, file.stream.take()?);
        file.reads += 1;
        let now = *file.asked_at.insert(Instant::now());
        if self.chunks_in_flight == 0 {
            self.busy_since = now;
        }
        self.chunks_in_flight += 1;
        self.bytes += self.chunk_len + FILE_WEIGHT;
        Some(ChunkRequest { id, stream, buffer: self.spare_buffers.pop(), len: self.chunk_len })
    }

    /// Takes in a chunk that was read. Its timing helps to choose the depth only if `is_telling`,
    /// which means that the bytes came from the storage and not from a cache.
    pub fn add_chunk(&mut self, answer: ChunkAnswer, is_telling: bool) {
        let ChunkAnswer { id, stream, chunk } = answer;
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut self.busy_since, now);
        let longest_wait =
            now - self.large.iter().filter_map(|it| it.asked_at).min().unwrap_or(now);
        // Reads that are left over from a greater depth would spoil the measurement.
        let is_telling = is_telling && self.chunks_in_flight <= self.depth.get();
        self.chunks_in_flight -= 1;
        let Some(file) = self.large.iter_mut().find(|file| file.id == id) else { return };
        let first_read_time = file.asked_at.take().filter(|_| file.reads == 1).map(|it| now - it);
        if is_telling {
            self.depth.record(Arrival {
                len: chunk.filled.len,
                gap,
                first_read_time,
                longest_wait,
            });
        }
        file.chunks.push_back(chunk);
        file.is_chosen &= stream.is_some();
        file.stream = stream;
    }

    /// The methods of something that can be hashed now.
    pub fn next_methods(&self) -> Option<&[Method]> {
        let large = || self.large.iter().find(|file| file.can_be_hashed())?.message.as_ref();
        let message = self.small.front().map(|piece| &piece.message).or_else(large);
        message.map(|message| &message.methods[..])
    }

    pub fn has_batch_of_small_files(&self) -> bool {
        self.small.len() >= MAX_TASKS / 2
    }

    /// How many large files one of `hashers` threads takes. They spread over the threads first.
    fn share(&self, hashers: usize, lanes: usize) -> usize {
        self.large.len().div_ceil(hashers).clamp(1, lanes)
    }

    /// Whether to hash what has been read now, instead of waiting for more files. Waiting is worth
    /// it because half-empty lanes use CPU time that the system may need to bring the data in.
    pub fn is_hashing_due(&self, hashers: usize, lanes: usize) -> bool {
        let ready = || self.large.iter().filter(|file| file.can_be_hashed());
        self.has_batch_of_small_files()
            || !self.has_room()
            || ready().count() >= self.share(hashers, lanes)
            || ready().any(|file| 2 * file.chunks.len() > self.lead())
            || self.last_hashed.elapsed() >= MAX_DELAY
    }

    /// A batch for one of `hashers` threads: small files, and a chunk each of the large files that
    /// are furthest ahead.
    pub fn take_pieces(&mut self, hashers: usize, lanes: usize) -> Vec<Piece> {
        self.last_hashed = Instant::now();
        let share = self.share(hashers, lanes);
        let mut pieces: Vec<_> = self.small.drain(..self.small.len().min(MAX_TASKS)).collect();
        let mut ready: Vec<_> = self.large.iter_mut().filter(|file| file.can_be_hashed()).collect();
        ready.sort_by_key(|file| std::cmp::Reverse(file.chunks.len()));
        for file in ready.into_iter().take(share) {
            let halves = file.message.take().zip(file.chunks.pop_front());
            pieces.extend(halves.map(|(message, chunk)| Piece { message, chunk }));
        }
        let ending =
            |id| pieces.iter().any(|it| it.message.id == id && it.chunk.filled.end.is_some());
        self.large.retain(|file| file.message.is_some() || !ending(file.id));
        pieces
    }

    /// Takes back what [`take_pieces`](Self::take_pieces) lent.
    pub fn return_pieces(&mut self, messages: Vec<Message>, buffers: Vec<Buffer>) {
        for message in messages {
            if let Some(file) = self.large.iter_mut().find(|file| file.id == message.id) {
                file.message = Some(message);
            }
        }
        for buffer in buffers {
            self.bytes -= weight(&buffer);
            if buffer.len() == self.chunk_len {
                self.spare_buffers.push(buffer);
            }
        }
    }
}

fn weight(buffer: &Buffer) -> usize {
    buffer.len() + FILE_WEIGHT
}
