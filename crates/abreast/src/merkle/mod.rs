//! Binary Merkle trees: the two rules, and the checks of their proofs, which need no allocator.

#[cfg(feature = "alloc")]
mod tree;

#[cfg(feature = "alloc")]
pub use tree::{MerkleTree, merkle_layers, merkle_root, merkle_tree_hash};

use crate::{Digest, Engine, Hasher};

/// A rule for Merkle trees, with a hash. It builds trees, and checks their proofs.
///
/// A proof is a list of digests, from the leaves up. It shows something only about a root and a size
/// that are both trusted already.
///
/// ```
/// # #[cfg(feature = "alloc")] {
/// use abreast::{Algorithm::Sha256, Merkle};
///
/// let merkle = Merkle::rfc6962(Sha256);
/// let (old, new) = (merkle.tree(&["a", "b", "c"])?, merkle.tree(&["a", "b", "c", "d", "e"])?);
///
/// let proof = new.prove_inclusion(3)?;
/// assert!(merkle.verify_inclusion((&new.root(), 5), (b"d", 3), &proof));
/// assert!(!merkle.verify_inclusion((&new.root(), 5), (b"x", 3), &proof));
///
/// let proof = new.prove_consistency(3)?;
/// assert!(merkle.verify_consistency((&old.root(), 3), (&new.root(), 5), &proof));
/// # }
/// # Ok::<(), abreast::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Merkle {
    engine: Engine,
    is_padded: bool,
}

/// What RFC 6962 puts before an entry, and before two children.
const LEAF_MARK: &[u8] = &[0];
const PARENT_MARK: &[u8] = &[1];

impl Merkle {
    /// The rule of BitTorrent v2 and Ethereum's SSZ. Leaves are digests, and a parent is the hash of its
    /// two children joined. The leaves are filled up to a power of two with all-zero ones, which cost no
    /// time. One leaf is its own root.
    ///
    /// Nothing marks a leaf as a leaf, so a root identifies the leaves only together with their number.
    #[inline(always)]
    pub fn padded(algorithm: impl Into<Engine>) -> Self {
        Self { engine: algorithm.into(), is_padded: true }
    }

    /// The rule of Certificate Transparency. Leaves are entries of any length, and each is hashed as
    /// `0x00 ‖ entry`. A parent is the hash of `0x01 ‖ left ‖ right`, and a node without a sibling moves
    /// up as it is. The root of no entries is the hash of no bytes.
    #[inline(always)]
    pub fn rfc6962(algorithm: impl Into<Engine>) -> Self {
        Self { engine: algorithm.into(), is_padded: false }
    }

    /// Whether `proof` shows that `leaf` is at `index`, counted from 0, in the tree of this `root` and `size`.
    #[must_use]
    pub fn verify_inclusion(
        &self,
        (root, size): (&[u8], u64),
        (leaf, index): (&[u8], u64),
        proof: &[impl AsRef<[u8]>],
    ) -> bool {
        let node =
            if self.is_padded { self.node(leaf) } else { Some(self.hash([LEAF_MARK, leaf, &[]])) };
        let roots =
            node.filter(|_| index < size).and_then(|node| self.climb(node, index, size - 1, proof));
        roots.is_some_and(|[_, found]| *found == *root)
    }

    /// Whether `proof` shows that the old tree's leaves are the first of the new tree's. That is never
    /// so for an old tree without leaves, or under the padded rule.
    #[must_use]
    pub fn verify_consistency(
        &self,
        (old_root, old_size): (&[u8], u64),
        (new_root, new_size): (&[u8], u64),
        mut proof: &[impl AsRef<[u8]>],
    ) -> bool {
        if self.is_padded || !(1..=new_size).contains(&old_size) {
            return false;
        }
        if old_size == new_size {
            return proof.is_empty() && old_root == new_root && self.node(old_root).is_some();
        }
        // The proof starts at the old tree's last whole subtree, and leaves that out if it is the old root.
        let level = old_size.trailing_zeros();
        let start = if old_size.is_power_of_two() {
            Some(old_root)
        } else {
            proof.split_off_first().map(AsRef::as_ref)
        };
        let start = start.and_then(|start| self.node(start));
        let roots = start.and_then(|node| {
            self.climb(node, (old_size - 1) >> level, (new_size - 1) >> level, proof)
        });
        roots.is_some_and(|[old, new]| *old == *old_root && *new == *new_root)
    }

    /// From `node` and its siblings, the root of the tree that ends with it, and that of the whole tree.
    fn climb(
        &self,
        node: Digest,
        index: u64,
        last: u64,
        proof: &[impl AsRef<[u8]>],
    ) -> Option<[Digest; 2]> {
        let (mut old, mut new, mut proof) = (node, node, proof.iter());
        for level in self.levels_with_sibling(index, last) {
            let sibling = self.node(proof.next()?.as_ref())?;
            if index >> level & 1 == 1 {
                (old, new) = (self.parent(&sibling, &old), self.parent(&sibling, &new));
            } else {
                new = self.parent(&new, &sibling);
            }
        }
        proof.next().is_none().then_some([old, new])
    }

    /// The levels at which the path from node `index` has a sibling, counted from that node's own. `last`
    /// is the index of the last node there.
    fn levels_with_sibling(&self, index: u64, last: u64) -> impl Iterator<Item = u32> {
        let levels = 0..u64::BITS - last.leading_zeros();
        levels.filter(move |level| self.is_padded || (index >> level) ^ 1 <= last >> level)
    }

    fn node(&self, bytes: &[u8]) -> Option<Digest> {
        Digest::from_bytes(bytes).ok().filter(|node| node.len() == self.engine.digest_len())
    }

    fn parent_mark(&self) -> &'static [u8] {
        if self.is_padded { &[] } else { PARENT_MARK }
    }

    fn parent(&self, left: &[u8], right: &[u8]) -> Digest {
        self.hash([self.parent_mark(), left, right])
    }

    fn hash(&self, parts: [&[u8]; 3]) -> Digest {
        let mut hasher = Hasher::new(self.engine);
        parts.iter().for_each(|part| hasher.update(part));
        hasher.finalize()
    }
}
