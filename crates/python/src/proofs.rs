//! Merkle trees that give proofs, and the checks of those.

use abreast::{Digest, Merkle};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::buffer::Bytes;
use crate::digests::total_len;
use crate::items::Many;
use crate::{value_error, work};

fn merkle(algorithm: &str, rule: &str) -> PyResult<Merkle> {
    match rule {
        "rfc6962" => Ok(Merkle::rfc6962(crate::engine(algorithm)?)),
        "padded" => Ok(Merkle::padded(crate::engine(algorithm)?)),
        _ => Err(value_error(format!("rule must be 'rfc6962' or 'padded', not {rule:?}"))),
    }
}

fn natural(number: i128, name: &str) -> PyResult<usize> {
    number
        .try_into()
        .map_err(|_| value_error(format!("{name} must not be negative or huge, as {number} is")))
}

fn listed(
    py: Python<'_>,
    proof: Result<Vec<Digest>, abreast::Error>,
) -> PyResult<Vec<Bound<'_, PyBytes>>> {
    Ok(proof.map_err(value_error)?.iter().map(|node| PyBytes::new(py, node)).collect())
}

/// A Merkle tree with all its nodes, which gives proofs.
///
/// The rule "rfc6962" is that of `merkle_tree_hash`, whose leaves are entries of any length. The rule
/// "padded" is that of `merkle_root`, whose leaves are digests.
#[pyclass(frozen, module = "abreast")]
pub struct MerkleTree(abreast::MerkleTree);

#[pymethods]
impl MerkleTree {
    #[new]
    #[pyo3(signature = (algorithm, leaves, *, rule = "rfc6962"))]
    fn new(py: Python<'_>, algorithm: &str, leaves: Many, rule: &str) -> PyResult<Self> {
        let (merkle, Many(leaves)) = (merkle(algorithm, rule)?, leaves);
        work::run(py, total_len(&leaves), |_| merkle.tree(&leaves).map(Self).map_err(value_error))
    }

    /// The root.
    #[getter]
    fn root<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.0.root())
    }

    fn __len__(&self) -> usize {
        self.0.size()
    }

    /// Return what `verify_inclusion` needs for the leaf at `index`, counted from 0.
    fn prove_inclusion<'py>(
        &self,
        py: Python<'py>,
        index: i128,
    ) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        listed(py, self.0.prove_inclusion(natural(index, "index")?))
    }

    /// Return what `verify_consistency` needs for the tree of the first `old_size` leaves.
    fn prove_consistency<'py>(
        &self,
        py: Python<'py>,
        old_size: i128,
    ) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        listed(py, self.0.prove_consistency(natural(old_size, "old_size")?))
    }
}

/// Return whether `proof` shows that `leaf` is at `index` in the tree of this `root` and `size`.
#[pyfunction]
#[pyo3(signature = (algorithm, proof, *, leaf, index, root, size, rule = "rfc6962"))]
pub fn verify_inclusion(
    algorithm: &str,
    proof: Many,
    leaf: Bytes,
    index: u64,
    root: Bytes,
    size: u64,
    rule: &str,
) -> PyResult<bool> {
    Ok(merkle(algorithm, rule)?.verify_inclusion(
        (root.as_ref(), size),
        (leaf.as_ref(), index),
        &proof.0,
    ))
}

/// Return whether `proof` shows that the old tree's leaves are the first of the new tree's, by RFC 6962.
#[pyfunction]
#[pyo3(signature = (algorithm, proof, *, old_root, old_size, root, size))]
pub fn verify_consistency(
    algorithm: &str,
    proof: Many,
    old_root: Bytes,
    old_size: u64,
    root: Bytes,
    size: u64,
) -> PyResult<bool> {
    Ok(merkle(algorithm, "rfc6962")?.verify_consistency(
        (old_root.as_ref(), old_size),
        (root.as_ref(), size),
        &proof.0,
    ))
}
