//! Batches from an iterator.

use core::iter;

use crate::batch::digest_all;
use crate::kernel::MAX_LANES;
use crate::list::{List, most};
use crate::messages::Slices;
use crate::output::Output;
use crate::{Digest, Engine};

/// The most messages that are taken ahead. A batch ends early once it has this many bytes.
const MAX_COUNT: usize = most(1024, MAX_LANES);
const MAX_LEN: usize = 32 << 20;

/// Each message with its digest, in order. This suits a chunker, or rows as they are read.
///
/// Messages may be borrowed or owned. They are taken ahead in batches of up to 1,024, or until a batch
/// has 32 MiB, so an endless iterator needs bounded memory.
///
/// ```
/// use abreast::Algorithm::Sha256;
///
/// for (word, digest) in abreast::hash_each(Sha256, "one two three".split(' ')) {
///     assert_eq!(digest, abreast::hash(Sha256, word));
/// }
/// ```
#[inline(always)]
pub fn hash_each<M: AsRef<[u8]>>(
    algorithm: impl Into<Engine>,
    messages: impl IntoIterator<Item = M>,
) -> impl Iterator<Item = (M, Digest)> {
    let (engine, mut messages) = (algorithm.into(), messages.into_iter().fuse());
    let batches = iter::from_fn(move || {
        let (mut batch, mut len) = (List::<M>::new(), 0);
        while batch.len() < MAX_COUNT
            && len < MAX_LEN
            && let Some(message) = messages.next()
        {
            len += message.as_ref().len();
            batch.push(message);
        }
        let digests = digests_of(engine, &batch.iter().map(M::as_ref).collect::<List<_>>());
        (!batch.is_empty()).then(|| batch.into_iter().zip(digests))
    });
    batches.flatten()
}

fn digests_of(engine: Engine, messages: &[&[u8]]) -> List<Digest> {
    let fill = |output: Output<'_>| digest_all(engine, None, &Slices(messages), output);
    Digest::collect(engine.digest_len(), messages.len(), fill)
}
