//! A hasher as bytes. `docs/servers.md` specifies the format.

use abreast_lanes::Line;

use super::{Hasher, Kind};
use crate::{Engine, Error};

const MAGIC: &[u8; 7] = b"abreast";
const VERSION: u8 = 1;
const CHECK_LEN: usize = 8;
/// Nothing that is saved can be this long, and the arithmetic on a shorter length cannot overflow.
const MAX_LEN: u64 = 1 << 62;

/// The start of the plain digest of `bytes`. Using the state's own algorithm links no other.
fn check(engine: Engine, bytes: &[u8]) -> [u8; CHECK_LEN] {
    crate::hash(Engine::of_family(engine.algorithm(), engine.family()), bytes).as_chunks().0[0]
}

impl Hasher {
    /// The state as bytes, from which [`restore`](Self::restore) goes on in any process, on any CPU and
    /// in any later release. They are at most 2 KB, and hold up to a block of the message in the clear.
    ///
    /// ```
    /// use abreast::{Algorithm::Sha256, Hasher};
    ///
    /// let mut hasher = Hasher::new(Sha256);
    /// hasher.update("ab");
    /// let mut later = Hasher::restore(Sha256, &hasher.save()?)?;
    /// later.update("c");
    /// assert_eq!(later.finalize(), abreast::hash(Sha256, "abc"));
    /// # Ok::<(), abreast::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the hasher has a key, a salt or a personalisation.
    #[cfg(feature = "alloc")]
    pub fn save(&self) -> Result<alloc::vec::Vec<u8>, Error> {
        if self.kind != Kind::Plain {
            return Err(Error::SecretState);
        }
        let (engine, (state, buffer)) = (self.engine, self.memory.parts());
        let mut tree = self.tree.clone();
        if let Some(rules) = engine.family().tree {
            tree.settle(rules, &self.origin()[0], &mut crate::tree::Nodes::new(engine));
        }
        let mut saved = [
            MAGIC.as_slice(),
            &[VERSION, engine.algorithm() as u8, engine.digest_len() as u8],
            &self.len.to_le_bytes(),
            &tree.chunks().to_le_bytes(),
            &state.as_flattened()[..engine.family().state_len],
            &buffer[..self.buffered.into()],
            tree.nodes().as_flattened(),
        ]
        .concat();
        saved.extend(check(engine, &saved));
        Ok(saved)
    }

    /// The hasher that was saved as these bytes.
    ///
    /// Damage is noticed, but forgery is not: whoever can write the bytes can choose the digest.
    ///
    /// # Errors
    /// If the bytes are damaged, or are no state of this algorithm and length of digest.
    #[inline(always)]
    pub fn restore(algorithm: impl Into<Engine>, mut saved: &[u8]) -> Result<Self, Error> {
        let hasher = Self::restore_first(algorithm.into(), &mut saved)?;
        if saved.is_empty() { Ok(hasher) } else { Err(Error::DamagedState) }
    }

    /// The bytes of the message so far. After [`restore`](Self::restore), that is where to go on.
    pub fn position(&self) -> u64 {
        let has_key_block = self.kind == Kind::Keyed { has_key_block: true };
        self.len.wrapping_sub(if has_key_block { self.algorithm().block_len() as u64 } else { 0 })
    }

    /// Takes one saved state from the front of `saved`.
    pub(crate) fn restore_first(engine: Engine, saved: &mut &[u8]) -> Result<Self, Error> {
        let (all, family, algorithm) = (*saved, engine.family(), engine.algorithm());
        *saved = saved.strip_prefix(MAGIC).ok_or(Error::NotAState)?;
        let mut take = |len: usize| saved.split_off(..len).ok_or(Error::DamagedState);
        let version = take(1)?[0];
        if version != VERSION {
            return Err(Error::StateVersion { version });
        }
        if take(2)? != [algorithm as u8, engine.digest_len() as u8] {
            return Err(Error::ForeignState { algorithm, digest_len: engine.digest_len() });
        }
        let counts = take(16)?.as_chunks().0;
        let [len, chunks] = [counts[0], counts[1]].map(u64::from_le_bytes);
        let chunk_len = family.tree.map_or(MAX_LEN, |rules| rules.chunk_len as u64);
        // A first chunk stays open until more follows it.
        let open_len = chunks.checked_mul(chunk_len).and_then(|closed| len.checked_sub(closed));
        let open_len =
            open_len.filter(|&open| len < MAX_LEN && open <= chunk_len && (chunks, open) != (1, 0));
        // Only the last two blocks decide how much is buffered, and those fit a `usize`.
        let (open_len, block_len) =
            (open_len.ok_or(Error::DamagedState)?, algorithm.block_len() as u64);
        let last_len = open_len.min(open_len % block_len + block_len) as usize;
        let buffered = last_len - family.framing.body_len(last_len);

        let mut hasher = Self::new(engine);
        let (state, buffer): (&mut [Line], _) = hasher.memory.parts_mut();
        state.as_flattened_mut()[..family.state_len].copy_from_slice(take(family.state_len)?);
        buffer[..buffered].copy_from_slice(take(buffered)?);
        hasher.tree = crate::tree::Tree::settled(chunks, &mut take)?;
        (hasher.len, hasher.buffered) = (len, buffered as u8);
        let stated = take(CHECK_LEN)?;
        let is_intact = stated == check(engine, &all[..all.len() - saved.len() - CHECK_LEN]);
        if is_intact { Ok(hasher) } else { Err(Error::DamagedState) }
    }
}
