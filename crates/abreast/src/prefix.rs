//! Batches whose messages all start with the same bytes.

use core::fmt;

use crate::batch::digest_all;
use crate::messages::Layout;
use crate::output::Output;
use crate::{AtOffsets, Engine, Error, FixedLen, Hasher, Messages};

/// Hashes `prefix ‖ message` for many messages, without joining them: for salts, tagged hashes and
/// Merkle leaves.
///
/// The prefix may have any length. Its whole blocks are compressed once, when the `Prefix` is made,
/// so keep it for the next batch. It is wiped on drop and stays out of `Debug`. Still, a secret
/// prefix does not make a MAC of MD5, SHA-1 or SHA-2; use [`hmac_many_into`](crate::hmac_many_into).
///
/// A [`Hasher`] converts into a `Prefix`. With one that [has a key](Hasher::with_key), that gives
/// batches of keyed BLAKE2 or BLAKE3.
///
/// ```
/// use abreast::{Algorithm, Prefix};
///
/// let salted = Prefix::new(Algorithm::Sha256, "salt:");
/// let digests = salted.hash_many(&["alice", "bob"]);
/// assert_eq!(digests[1], abreast::hash(Algorithm::Sha256, "salt:bob"));
/// ```
#[derive(Clone)]
pub struct Prefix(Hasher);

impl Prefix {
    /// Takes the bytes that go before each message.
    #[inline(always)]
    pub fn new(algorithm: impl Into<Engine>, prefix: impl AsRef<[u8]>) -> Self {
        let mut hasher = Hasher::new(algorithm).into_secret();
        hasher.update(prefix);
        Self(hasher)
    }

    /// [`hash_many`](crate::hash_many), with the prefix before each message.
    #[cfg(feature = "alloc")]
    pub fn hash_many<M: ?Sized>(
        &self,
        messages: impl Messages<M>,
    ) -> alloc::vec::Vec<crate::Digest> {
        let (engine, messages) = (self.0.engine(), messages.layout());
        crate::Digest::collect(engine.digest_len(), messages.count(), |output| {
            digest_all(engine, Some(&self.0), &messages, output);
        })
    }

    /// [`hash_many_into`](crate::hash_many_into), with the prefix before each message.
    ///
    /// # Errors
    /// As that function.
    pub fn hash_many_into<M: ?Sized>(
        &self,
        messages: impl Messages<M>,
        digests: &mut [u8],
    ) -> Result<(), Error> {
        let (engine, messages) = (self.0.engine(), messages.layout());
        let output = Output::packed(digests, messages.count(), engine.digest_len())?;
        digest_all(engine, Some(&self.0), &messages, output);
        Ok(())
    }

    /// [`hash_fixed_into`](crate::hash_fixed_into), with the prefix before each message.
    ///
    /// # Errors
    /// As that function.
    pub fn hash_fixed_into(
        &self,
        data: &[u8],
        message_len: usize,
        digests: &mut [u8],
    ) -> Result<(), Error> {
        self.hash_many_into(FixedLen::new(data, message_len)?, digests)
    }

    /// [`hash_offsets_into`](crate::hash_offsets_into), with the prefix before each message.
    ///
    /// # Errors
    /// As that function.
    pub fn hash_offsets_into<O: Copy + TryInto<usize> + Sync>(
        &self,
        data: &[u8],
        offsets: &[O],
        digests: &mut [u8],
    ) -> Result<(), Error> {
        self.hash_many_into(AtOffsets::new(data, offsets)?, digests)
    }
}

impl From<Hasher> for Prefix {
    /// The prefix is all that the hasher has been given.
    fn from(hasher: Hasher) -> Self {
        Self(hasher.into_secret())
    }
}

impl fmt::Debug for Prefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prefix").field("algorithm", &self.0.algorithm()).finish_non_exhaustive()
    }
}
