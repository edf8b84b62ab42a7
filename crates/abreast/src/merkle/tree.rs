//! Builds Merkle trees, a layer at a time, and gives their proofs.

use alloc::vec;
use alloc::vec::Vec;
use core::fmt;

use super::{LEAF_MARK, Merkle};
use crate::batch::digest_all;
use crate::messages::Layout;
use crate::output::Output;
use crate::{Digest, Engine, Error, FixedLen, Hasher, Messages};

/// A tree with all its nodes, which take about two digests for each leaf. See [`Merkle`] for an example.
#[derive(Clone)]
pub struct MerkleTree {
    merkle: Merkle,
    /// From the leaves to the root, each with its nodes back to back.
    layers: Vec<Vec<u8>>,
}

impl Merkle {
    /// The tree over `leaves`.
    ///
    /// # Errors
    /// Under the padded rule, if there is no leaf or one has not the length of a digest.
    pub fn tree<M: ?Sized>(&self, leaves: impl Messages<M>) -> Result<MerkleTree, Error> {
        let (bottom, mut layers) = (self.bottom(&leaves.layout())?, Vec::new());
        let top = self.build(&bottom, &mut |layer| layers.push(layer))?;
        Ok(MerkleTree {
            merkle: *self,
            layers: [bottom].into_iter().chain(layers).chain(top).collect(),
        })
    }

    fn bottom(&self, leaves: &dyn Layout) -> Result<Vec<u8>, Error> {
        let expected = self.engine.digest_len();
        let mut layer = vec![0; leaves.count() * expected];
        if !self.is_padded {
            self.hash_all(LEAF_MARK, leaves, &mut layer);
            return Ok(layer);
        }
        for (index, node) in layer.chunks_exact_mut(expected).enumerate() {
            let leaf = leaves.get(index);
            node.copy_from_slice(&self.node(leaf).ok_or(Error::LeafLength {
                index,
                len: leaf.len(),
                expected,
            })?);
        }
        Ok(layer)
    }

    fn hash_all(&self, mark: &[u8], messages: &dyn Layout, bytes: &mut [u8]) {
        let (mut prefix, len) = (Hasher::new(self.engine), self.engine.digest_len());
        prefix.update(mark);
        digest_all(
            self.engine,
            Some(&prefix),
            messages,
            Output { bytes, stride: len, digest_len: len },
        );
    }

    /// Returns the top layer, if there is one above `bottom`, and hands those between to `passed`.
    fn build(
        &self,
        bottom: &[u8],
        passed: &mut dyn FnMut(Vec<u8>),
    ) -> Result<Option<Vec<u8>>, Error> {
        let len = self.engine.digest_len();
        if FixedLen::new(bottom, len)?.count() == 0 && self.is_padded {
            return Err(Error::NoLeaves);
        }
        let (mut fillers, mut top) = (self.fillers(), None::<Vec<u8>>);
        while let children = top.as_deref().unwrap_or(bottom)
            && children.len() > len
        {
            let (pairs, odd) = children.split_at(children.len() - children.len() % (2 * len));
            let mut parents = vec![0; pairs.len() / 2 + odd.len()];
            let (whole, last) = parents.split_at_mut(pairs.len() / 2);
            self.hash_all(self.parent_mark(), &FixedLen { data: pairs, len: 2 * len }, whole);
            match fillers.next() {
                Some(filler) if !odd.is_empty() => last.copy_from_slice(&self.parent(odd, &filler)),
                _ => last.copy_from_slice(odd),
            }
            top.replace(parents).map(&mut *passed);
        }
        Ok(top)
    }

    /// Under the padded rule, each level's node that covers only filler.
    fn fillers(&self) -> impl Iterator<Item = Digest> {
        let zeros = self.node(&[0; 64][..self.engine.digest_len()]).filter(|_| self.is_padded);
        core::iter::successors(zeros, |node| Some(self.parent(node, node)))
    }

    fn root(&self, bottom: &[u8]) -> Result<Digest, Error> {
        let top = self.build(bottom, &mut drop)?;
        Ok(self.node(top.as_deref().unwrap_or(bottom)).unwrap_or_else(|| self.hash([&[]; 3])))
    }
}

impl MerkleTree {
    /// The number of leaves.
    pub fn size(&self) -> usize {
        self.layers[0].len() / self.merkle.engine.digest_len()
    }

    /// The root.
    pub fn root(&self) -> Digest {
        self.node(self.layers.len() - 1, 0).unwrap_or_else(|| self.merkle.hash([&[]; 3]))
    }

    /// What [`Merkle::verify_inclusion`] needs for the leaf at `index`, counted from 0.
    ///
    /// # Errors
    /// If there is no such leaf.
    pub fn prove_inclusion(&self, index: usize) -> Result<Vec<Digest>, Error> {
        let size = self.size();
        if index < size {
            Ok(self.path(0, index).collect())
        } else {
            Err(Error::NoSuchLeaf { index, size })
        }
    }

    /// What [`Merkle::verify_consistency`] needs for the tree of the first `old_size` leaves.
    ///
    /// # Errors
    /// Under the padded rule, or if `old_size` is zero or more than this tree has.
    pub fn prove_consistency(&self, old_size: usize) -> Result<Vec<Digest>, Error> {
        let (size, level) = (self.size(), old_size.trailing_zeros() as usize);
        if self.merkle.is_padded {
            return Err(Error::NoConsistencyProofs);
        } else if !(1..=size).contains(&old_size) {
            return Err(Error::NoSuchTree { old_size, size });
        } else if old_size == size {
            return Ok(Vec::new());
        }
        let index = (old_size - 1) >> level;
        Ok(self
            .node(level, index)
            .filter(|_| index > 0)
            .into_iter()
            .chain(self.path(level, index))
            .collect())
    }

    /// The siblings on the way from a node to the root.
    fn path(&self, level: usize, index: usize) -> impl Iterator<Item = Digest> {
        let levels =
            self.merkle.levels_with_sibling(index as u64, (self.size() as u64 - 1) >> level);
        let fillers: Vec<_> = self.merkle.fillers().take(self.layers.len()).collect();
        levels.map(move |up| {
            let level = level + up as usize;
            self.node(level, (index >> up) ^ 1).unwrap_or_else(|| fillers[level])
        })
    }

    fn node(&self, level: usize, index: usize) -> Option<Digest> {
        self.merkle.node(self.layers[level].chunks(self.merkle.engine.digest_len()).nth(index)?)
    }
}

impl fmt::Debug for MerkleTree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MerkleTree")
            .field("size", &self.size())
            .field("root", &self.root())
            .finish()
    }
}

/// The root of the [padded](Merkle::padded) tree over `leaves`, which are digests back to back.
///
/// ```
/// use abreast::{Algorithm::Sha256, hash, merkle_root};
///
/// let leaves = [hash(Sha256, "left").to_vec(), hash(Sha256, "right").to_vec()].concat();
/// assert_eq!(merkle_root(Sha256, &leaves)?, hash(Sha256, &leaves));
/// # Ok::<(), abreast::Error>(())
/// ```
///
/// # Errors
/// If there is no leaf, or the length is no multiple of the digest's.
#[inline(always)]
pub fn merkle_root(algorithm: impl Into<Engine>, leaves: &[u8]) -> Result<Digest, Error> {
    Merkle::padded(algorithm).root(leaves)
}

/// The layers above `leaves` in the tree of [`merkle_root`], from their parents up to the root.
///
/// Each has its nodes back to back, without those that cover only filler. One leaf has no layers.
///
/// ```
/// let layers = abreast::merkle_layers(abreast::Algorithm::Sha256, &[7; 5 * 32])?;
/// assert_eq!(layers.iter().map(|layer| layer.len() / 32).collect::<Vec<_>>(), [3, 2, 1]);
/// # Ok::<(), abreast::Error>(())
/// ```
///
/// # Errors
/// As [`merkle_root`].
#[inline(always)]
pub fn merkle_layers(algorithm: impl Into<Engine>, leaves: &[u8]) -> Result<Vec<Vec<u8>>, Error> {
    let mut layers = Vec::new();
    let top = Merkle::padded(algorithm).build(leaves, &mut |layer| layers.push(layer))?;
    layers.extend(top);
    Ok(layers)
}

/// The root of the tree of [RFC 6962](Merkle::rfc6962) over `entries`.
///
/// ```
/// use abreast::{Algorithm::Sha256, hash, merkle_tree_hash};
///
/// let children = [&[1], &*hash(Sha256, "\0left"), &*hash(Sha256, "\0right")].concat();
/// assert_eq!(merkle_tree_hash(Sha256, &["left", "right"]), hash(Sha256, children));
/// ```
#[inline(always)]
pub fn merkle_tree_hash<M: ?Sized>(
    algorithm: impl Into<Engine>,
    entries: impl Messages<M>,
) -> Digest {
    let merkle = Merkle::rfc6962(algorithm);
    let root = merkle.bottom(&entries.layout()).and_then(|bottom| merkle.root(&bottom));
    root.expect("this rule takes any entries")
}
