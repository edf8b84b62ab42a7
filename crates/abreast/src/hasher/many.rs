//! Many streams at once, side by side in lanes.

use core::ptr;

use super::Hasher;
use super::left_out::as_streams;
use crate::list::{List, for_each_set};
use crate::scheduler::{Job, compress_all, finish_all};
use crate::{Algorithm, Engine};

/// A stream, and the bytes that are still to be appended to it.
pub(super) type Piece<'h, 'p> = (&'h mut Hasher, &'p [u8]);

/// If these are MD5 and a hash on the SHA instructions at the same place of the same bytes, appends
/// those to both at once. Returns whether it has.
fn update_beside_md5((md5, bytes): &mut Piece<'_, '_>, (sha, same): &mut Piece<'_, '_>) -> bool {
    let Some(compress) = sha.engine.family().beside_md5 else { return false };
    let are_alike =
        md5.algorithm() == Algorithm::Md5 && ptr::eq(*bytes, *same) && md5.buffered == sha.buffered;
    if !are_alike || !sha.engine.single_kernel(0).uses_sha_instructions() {
        return false;
    }
    let alone = md5.engine.single_kernel(0);
    let both = |md5: Job<'_>, sha: Job<'_>| {
        compress(alone, [&mut md5.state[0], &mut sha.state[0]], md5.blocks)
    };
    both(md5.top_up(bytes), sha.top_up(same));
    both(md5.take_aligned(bytes), sha.take_aligned(same));
    true
}

pub(super) fn update_all(pieces: &mut [Piece<'_, '_>]) {
    if let [one, other] = pieces
        && (update_beside_md5(one, other) || update_beside_md5(other, one))
    {
        return;
    }
    let share_lanes =
        |one: &Piece<'_, '_>, other: &Piece<'_, '_>| one.0.engine.shares_lanes_with(other.0.engine);
    for_each_set(pieces, share_lanes, |pieces| {
        let engine = pieces[0].0.engine;
        // Count this work towards timing the wide kernels, unless it is a lone chain of blocks.
        // That uses a one-lane kernel, and `Engine::single_kernel` counts it.
        if pieces.len() > 1 || engine.family().tree.is_some() {
            let lens = pieces.iter().map(|(_, piece)| piece.len());
            engine.expect_work(lens.fold(0, usize::saturating_add));
        }
        if let Some(rules) = engine.family().tree {
            (as_streams(engine).take_up_to_last_chunks)(engine, rules, pieces);
        }
        extend_chains(engine, pieces);
    });
}

/// [`Hasher::extend_chain`] for streams that can share lanes.
pub(super) fn extend_chains(engine: Engine, pieces: &mut [Piece<'_, '_>]) {
    if pieces.iter().filter(|(_, piece)| !piece.is_empty()).count() < 2 {
        return pieces.iter_mut().for_each(|(hasher, piece)| hasher.extend_chain(piece));
    }
    let (plan, family) = (engine.plan(), engine.family());
    let unaligned = pieces.iter_mut().filter(|(hasher, _)| hasher.buffered > 0);
    compress_all(plan, family, unaligned.map(|(hasher, piece)| hasher.top_up(piece)).collect());
    compress_all(
        plan,
        family,
        pieces.iter_mut().map(|(hasher, piece)| hasher.take_aligned(piece)).collect(),
    );
}

/// Leaves each stream's digest in its state.
pub(super) fn end_all(hashers: &mut [&mut Hasher]) {
    for_each_set(
        hashers,
        |one, other| one.engine.shares_lanes_with(other.engine),
        |hashers| {
            let engine = hashers[0].engine;
            match engine.family().tree {
                Some(rules) => (as_streams(engine).end_trees)(engine, rules, hashers),
                None => {
                    end_chains(engine, hashers.iter_mut().map(|hasher| &mut **hasher).collect())
                }
            }
        },
    );
}

/// [`Hasher::end_chain`] for streams that can share lanes.
pub(super) fn end_chains(engine: Engine, mut hashers: List<&mut Hasher>) {
    match &mut hashers[..] {
        [] => {}
        [hasher] => hasher.end_chain(),
        _ => {
            let endings = hashers.into_iter().map(Hasher::ending);
            finish_all(engine.plan(), engine.family(), endings.collect());
        }
    }
}
