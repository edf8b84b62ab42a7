//! Streams of a tree hash, whose chunks are independent messages and so can fill the lanes.
//!
//! A hasher has at most one *open* chunk, which is a chain of blocks as in any other hash. A piece
//! first completes that chunk. Then come its whole chunks, which go through the lanes together with
//! those of the other streams and never touch the hasher's own state. What is left opens a new chunk.
//!
//! A message of one chunk has no tree, and that chunk is hashed as the root. So the first chunk
//! stays open, even when it is full, until more of the message follows it.

use abreast_lanes::Line;

use super::Hasher;
use super::many::{Piece, end_chains, extend_chains};
use crate::Engine;
use crate::list::{List, with_room};
use crate::tree::{CHUNK_WINDOW, Nodes, Tree, TreeRules};

impl Hasher {
    fn open_chunk_len(&self, rules: &TreeRules) -> usize {
        (self.len - self.tree.chunks() * rules.chunk_len as u64) as usize
    }

    /// Whether `len` more bytes only extend the open chunk.
    pub(super) fn stays_in_chunk(&self, rules: &TreeRules, len: usize) -> bool {
        self.open_chunk_len(rules) + len <= rules.chunk_len
    }

    /// Adds the chunks whose final states are `ends` to the tree, and opens the next.
    pub(super) fn add_chunks(&mut self, rules: &TreeRules, ends: &[Line], nodes: &mut Nodes) {
        let origin = &{ self.origin()[0] };
        self.tree.extend(rules, origin, ends, nodes);
        (rules.start_chunks)(origin, self.memory.state_mut(), self.tree.chunks());
        self.buffered = 0;
    }
}

/// Hashes the front of each piece, up to where the stream's last chunk begins. What is left in
/// `pieces` then only extends an open chunk.
pub(super) fn take_up_to_last_chunks(
    engine: Engine,
    rules: &TreeRules,
    pieces: &mut [Piece<'_, '_>],
) {
    let mut pieces: List<_> = pieces
        .iter_mut()
        .filter(|(hasher, piece)| !hasher.stays_in_chunk(rules, piece.len()))
        .collect();
    if !pieces.is_empty() {
        let mut nodes = Nodes::new(engine);
        close_open_chunks(engine, rules, &mut pieces, &mut nodes);
        take_whole_chunks(rules, &mut pieces, &mut nodes);
    }
}

/// Completes each stream's open chunk, if it has one, and adds it to the tree. Every piece must
/// reach past the end of that chunk.
fn close_open_chunks(
    engine: Engine,
    rules: &TreeRules,
    pieces: &mut [&mut Piece<'_, '_>],
    nodes: &mut Nodes,
) {
    let mut fronts = List::<_>::new();
    for (hasher, piece) in pieces.iter_mut().map(|piece| &mut **piece) {
        if let open_len @ 1.. = hasher.open_chunk_len(rules) {
            let front;
            (front, *piece) = piece.split_at(rules.chunk_len - open_len);
            (rules.forget_root)(&mut hasher.memory.state_mut()[0]);
            fronts.push((&mut **hasher, front));
        }
    }
    extend_chains(engine, &mut fronts);
    end_chains(engine, fronts.iter_mut().map(|(hasher, _)| &mut **hasher).collect());
    for (hasher, _) in fronts {
        hasher.add_chunks(rules, &[hasher.memory.state()[0]], nodes);
    }
}

/// Hashes the whole chunks of all pieces in lanes, and adds them to their trees. No stream may have
/// an open chunk, and each must be known to have more than one chunk in all.
fn take_whole_chunks(rules: &TreeRules, mut pieces: &mut [&mut Piece<'_, '_>], nodes: &mut Nodes) {
    let whole_chunks = pieces.iter().map(|(_, piece)| piece.len() / rules.chunk_len);
    let window = whole_chunks.fold(0, usize::saturating_add).min(CHUNK_WINDOW);
    let (mut chunks, mut rows, mut counts) = (nodes.fresh(), with_room(window), List::<_>::new());
    while window > 0 && !pieces.is_empty() {
        let starts = chunks.starts(window);
        for (hasher, piece) in pieces.iter_mut().map(|piece| &mut **piece) {
            let count = (piece.len() / rules.chunk_len).min(window - rows.len());
            let whole;
            (whole, *piece) = piece.split_at(count * rules.chunk_len);
            (rules.start_chunks)(
                &hasher.origin()[0],
                &mut starts[rows.len()..][..count],
                hasher.tree.chunks(),
            );
            rows.extend(whole.chunks_exact(rules.chunk_len));
            counts.push(count);
            if piece.len() >= rules.chunk_len {
                break;
            }
        }

        let mut ends = chunks.hash(None, &rows, rules.chunk_len);
        let mut finished = 0;
        for ((hasher, piece), count) in pieces.iter_mut().zip(counts.drain(..)) {
            let own;
            (own, ends) = ends.split_at(count);
            hasher.len += (count * rules.chunk_len) as u64;
            hasher.add_chunks(rules, own, nodes);
            finished += usize::from(piece.len() < rules.chunk_len);
        }
        pieces = &mut pieces[finished..];
        rows.clear();
    }
}

/// Leaves each stream's digest in its state.
pub(super) fn end_trees(engine: Engine, rules: &TreeRules, hashers: &mut [&mut Hasher]) {
    let has_chain = |hasher: &Hasher| hasher.tree.is_empty() || hasher.open_chunk_len(rules) > 0;
    let chains = hashers.iter_mut().map(|hasher| &mut **hasher);
    end_chains(engine, chains.filter(|hasher| has_chain(hasher)).collect());
    if hashers.iter().all(|hasher| hasher.tree.is_empty()) {
        return;
    }

    let (mut nodes, mut trees) = (Nodes::new(engine), with_room(hashers.len()));
    for hasher in hashers.iter_mut().filter(|hasher| !hasher.tree.is_empty()) {
        let origin = hasher.origin()[0];
        if has_chain(hasher) {
            hasher.tree.extend(rules, &origin, hasher.memory.state(), &mut nodes);
        }
        hasher.memory.state_mut()[0] = origin;
        trees.push((&mut hasher.tree, &mut hasher.memory.state_mut()[0]));
    }
    Tree::find_roots(rules, trees, &mut nodes);
}
