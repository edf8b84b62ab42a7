//! What users ask for. Each job that verifies takes the same four steps: it parses a list, resolves
//! its names, reads the files and judges them.

mod audit;
mod bag;
pub(crate) mod check;
mod compare;
pub(crate) mod hash;
pub(crate) mod inventory;
pub(crate) mod refresh;
mod torrent;
mod tree_digest;
mod whole_tree;
