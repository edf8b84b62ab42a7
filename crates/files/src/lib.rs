//! Hashes and verifies many files at once, in SIMD lanes and on all cores.
//!
//! ```
//! use abreast::Algorithm;
//! use abreast_files::{FileHasher, Input, Outcome};
//!
//! FileHasher::new().hash(&[Algorithm::Sha256], &[Input::Tree("src".into())], |files| {
//!     for file in files {
//!         match file.outcome {
//!             Outcome::Digests { digests, .. } => println!("{}  {:?}", digests[0], file.path),
//!             other => eprintln!("{:?}: {other:?}", file.path),
//!         }
//!     }
//!     Ok(())
//! })?;
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! | job | method of [`FileHasher`] |
//! |---|---|
//! | digests of files and trees | [`hash`](FileHasher::hash), [`etags`](FileHasher::etags); [`Format`] makes them lines |
//! | write or extend a list on disk | [`hash_into`](FileHasher::hash_into) |
//! | verify lists | [`check`](FileHasher::check) |
//! | what changed in a folder | [`audit`](FileHasher::audit), [`compare`](FileHasher::compare) |
//! | keep a list current, and find decay | [`refresh`](FileHasher::refresh) |
//! | make or validate a BagIt bag | [`make_bag`](FileHasher::make_bag), [`validate_bag`](FileHasher::validate_bag) |
//! | one digest for a folder | [`tree_digest`](FileHasher::tree_digest) |
//! | share the work among machines | [`list_tree`](FileHasher::list_tree), [`read_list`](FileHasher::read_list) |
//! | verify a download | [`verify_torrent`](FileHasher::verify_torrent) |
//!
//! Every job that verifies hands its callback the same [`Event`]s, a [`FileReport`] for each file and a
//! [`Note`] for anything else, and returns a [`Summary`] that says whether it has passed.

// The way from a list to a verdict is `parse`, `resolve`, `read` and `judge`. The `jobs` take it.
mod advice;
mod catalogue;
mod checksum;
mod content;
mod error;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod hasher;
mod jobs;
mod judge;
mod names;
mod parse;
mod pattern;
mod platform;
mod read;
mod resolve;
mod write;

pub use advice::Advice;
pub use checksum::Checksum;
pub use content::Fingerprint;
pub use error::{Error, display_error};
pub use hasher::FileHasher;
pub use jobs::check::CheckOptions;
pub use jobs::hash::{Hashed, Outcome};
pub use jobs::inventory::ListContents;
pub use jobs::refresh::{Amount, RefreshOptions};
pub use judge::{Cause, Coverage, Event, FileReport, Note, Share, Status, Summary};
pub use names::{Escaping, display_name};
pub use parse::Fault;
pub use read::inputs::Input;
pub use read::progress::Progress;
pub use read::walk::Skip;
pub use write::format::{Format, Layout};
pub use write::json::write_json;
pub use write::list_file::ListFile;
