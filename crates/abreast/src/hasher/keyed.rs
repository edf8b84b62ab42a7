//! The keyed modes of BLAKE2 and BLAKE3.

use abreast_lanes::Line;

use super::{Hasher, Kind};
use crate::{Engine, Error};

impl Hasher {
    /// A hasher in the keyed mode of BLAKE2 (RFC 7693) or BLAKE3, which makes a MAC without HMAC.
    ///
    /// The key has exactly 32 bytes for BLAKE3. It has up to 64 for BLAKE2b and 32 for BLAKE2s, where an
    /// empty key is no key. The hasher is wiped on drop. Compare its digest with a tag in constant time,
    /// not with `==`. For a batch, convert it into a [`Prefix`](crate::Prefix).
    ///
    /// ```
    /// # #[cfg(feature = "blake2")] {
    /// use abreast::{Algorithm, Hasher};
    ///
    /// let mut hasher = Hasher::with_key(Algorithm::Blake2s, "key")?;
    /// hasher.update("message");
    /// assert_ne!(hasher.finalize(), abreast::hash(Algorithm::Blake2s, "message"));
    /// # }
    /// # Ok::<(), abreast::Error>(())
    /// ```
    ///
    /// # Errors
    /// For a key of another length, or an algorithm that has no keyed mode.
    #[inline(always)]
    pub fn with_key(algorithm: impl Into<Engine>, key: impl AsRef<[u8]>) -> Result<Self, Error> {
        Self::keyed(algorithm.into(), key.as_ref(), [&[], &[]])
    }

    /// As [`with_key`](Self::with_key), with BLAKE2's salt and personalisation. Each has up to 16 bytes
    /// for BLAKE2b and 8 for BLAKE2s, and is filled up with zeros.
    ///
    /// # Errors
    /// If one of the three is longer, or the algorithm does not take it.
    #[inline(always)]
    pub fn with_parameters(
        algorithm: impl Into<Engine>,
        key: &[u8],
        salt: &[u8],
        person: &[u8],
    ) -> Result<Self, Error> {
        Self::keyed(algorithm.into(), key, [salt, person])
    }

    fn keyed(engine: Engine, key: &[u8], salts: [&[u8]; 2]) -> Result<Self, Error> {
        let (algorithm, tree) = (engine.algorithm(), engine.family().tree);
        let (parameters, max) = (algorithm.parameters(), algorithm.digest_len());
        if parameters.is_none() && tree.is_none() {
            return Err(Error::NotKeyed { algorithm });
        }
        if key.len() > max || tree.is_some() && key.len() < max {
            return Err(Error::KeyLength { algorithm, len: key.len(), max });
        }
        let max = if tree.is_some() { 0 } else { max / 4 };
        if let Some(salt) = salts.iter().find(|salt| salt.len() > max) {
            return Err(Error::SaltLength { algorithm, len: salt.len(), max });
        }
        let mut hasher = Self::new(engine);
        if key.is_empty() && salts.iter().all(|salt| salt.is_empty()) {
            return Ok(hasher);
        }

        hasher.kind = Kind::Keyed { has_key_block: parameters.is_some() && !key.is_empty() };
        let (padded_key, origin) = hasher.memory.key_and_origin_mut();
        *padded_key = [0; 64];
        padded_key[..key.len()].copy_from_slice(key);
        origin.copy_from_slice(engine.initial_state());
        if let Some(rules) = tree {
            origin[0] = (rules.keyed_origin)(&padded_key.as_chunks().0[0]);
        } else if let Some(parameters) = parameters {
            (parameters.set_key_len)(origin, key.len() as u8);
            // The salt and the personalisation are the last two quarters of the parameter block.
            for (quarter, salt) in (2..).zip(salts) {
                origin[0][quarter * max..]
                    .iter_mut()
                    .zip(salt)
                    .for_each(|(byte, salt)| *byte ^= salt);
            }
        }
        hasher.reset();
        Ok(hasher)
    }

    /// The state that the message has started from.
    pub(super) fn origin(&self) -> &[Line] {
        match self.kind {
            Kind::Keyed { .. } => self.memory.key_and_origin().1,
            Kind::Plain | Kind::Secret => self.engine.initial_state(),
        }
    }

    /// Forgets the message. A key, a salt and a personalisation stay.
    ///
    /// ```
    /// use abreast::{Algorithm::Sha256, Hasher};
    ///
    /// let mut hasher = Hasher::new(Sha256);
    /// hasher.update("a false start");
    /// hasher.reset();
    /// hasher.update("abc");
    /// assert_eq!(hasher.finalize(), abreast::hash(Sha256, "abc"));
    /// ```
    pub fn reset(&mut self) {
        for line in 0..self.memory.state().len() {
            self.memory.state_mut()[line] = self.origin()[line];
        }
        (self.buffered, self.len, self.tree) = (0, 0, crate::tree::Tree::new());
        if let Kind::Keyed { has_key_block: true } = self.kind {
            let (key, block_len) = (*self.memory.key_and_origin().0, self.algorithm().block_len());
            self.update(key);
            self.update(&[0; 64][..block_len - key.len()]);
        }
    }
}
