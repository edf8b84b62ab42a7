//! Hashes as streams the messages that the scheduler leaves out, which only BLAKE has.

use core::slice;

use abreast_lanes::Line;

use super::Hasher;
use super::chunks::{end_trees, take_up_to_last_chunks};
use super::many::{Piece, end_all, update_all};
use crate::Engine;
use crate::kernel::MAX_LANES;
use crate::list::{List, most};
use crate::output::Output;
use crate::tree::TreeRules;

/// Enough streams to fill the lanes. Without a heap, each has kilobytes of tree on the stack.
const STREAM_WINDOW: usize = most(MAX_LANES, 2);

/// For a message's place, these give a hasher to carry on from and the message. One function that
/// returned both would copy each hasher, of hundreds of bytes, twice more.
type Streams<'a, 'm> = (&'a dyn Fn(usize) -> Hasher, &'a dyn Fn(usize) -> &'m [u8]);

/// This code is reached only through the families that need it, so that a program that names none
/// of them does not link it.
pub(crate) struct AsStreams {
    one: fn(Engine, &mut Line, &[u8]),
    many: fn(&[usize], Streams<'_, '_>, &mut Output<'_>),
    pub(super) update_one: fn(&mut Hasher, &[u8]),
    pub(super) take_up_to_last_chunks: fn(Engine, &TreeRules, &mut [Piece<'_, '_>]),
    pub(super) end_trees: fn(Engine, &TreeRules, &mut [&mut Hasher]),
}

pub(crate) static AS_STREAMS: AsStreams = AsStreams {
    one,
    many,
    update_one: |hasher, piece| update_all(&mut [(hasher, piece)]),
    take_up_to_last_chunks,
    end_trees,
};

pub(super) fn as_streams(engine: Engine) -> &'static AsStreams {
    engine.family().as_streams.expect("only hashes that flag their last block leave messages out")
}

/// Writes the first line of the message's final state to `end`.
pub(super) fn hash_as_stream(engine: Engine, end: &mut Line, message: &[u8]) {
    (as_streams(engine).one)(engine, end, message);
}

/// Hashes the messages at `places`, which a [`Batch`](crate::scheduler::Batch) left out.
pub(crate) fn digest_as_streams(
    engine: Engine,
    places: &[usize],
    streams: Streams<'_, '_>,
    output: &mut Output<'_>,
) {
    if !places.is_empty() {
        (as_streams(engine).many)(places, streams, output);
    }
}

fn one(engine: Engine, end: &mut Line, message: &[u8]) {
    let mut hasher = Hasher::new(engine);
    hasher.update(message);
    end_all(slice::from_mut(&mut &mut hasher));
    *end = hasher.memory.state()[0];
}

fn many(places: &[usize], (start, message): Streams<'_, '_>, output: &mut Output<'_>) {
    for places in places.chunks(STREAM_WINDOW) {
        let mut hashers: List<_, STREAM_WINDOW> = places.iter().copied().map(start).collect();
        let messages = places.iter().copied().map(message);
        update_all(&mut hashers.iter_mut().zip(messages).collect::<List<_>>());
        end_all(&mut hashers.iter_mut().collect::<List<_>>());
        for (&place, hasher) in places.iter().zip(&hashers) {
            output.put(place, hasher.memory.state());
        }
    }
}
