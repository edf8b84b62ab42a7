//! Writing lists: their lines (`format`, `json`), and their files on disk (`list_file`, `rewrite`).

pub(crate) mod format;
mod guard;
pub(crate) mod json;
pub(crate) mod list_file;
mod listed;
pub(crate) mod promise;
mod replace;
pub(crate) mod rewrite;
