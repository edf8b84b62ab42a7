//! Step 3, read: finding files and reading them into the lanes.
//!
//! [`inputs`] and [`walk`] find the names, [`bytes`] reads one file, and [`pipeline`] keeps many of
//! them going at once. A job that verifies sends one kind of ticket through that, from [`verify`].

pub(crate) mod bytes;
pub(crate) mod etag;
pub(crate) mod filter;
mod guesses;
pub(crate) mod inputs;
pub(crate) mod look_ups;
pub(crate) mod method;
pub(crate) mod own_files;
pub(crate) mod pipeline;
pub(crate) mod progress;
pub(crate) mod settings;
mod text;
pub(crate) mod verify;
mod waits;
pub(crate) mod walk;
