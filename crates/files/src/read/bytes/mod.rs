//! Getting the bytes of one file, pipe or range of files. Nothing here knows of threads or order.

mod buffer;
mod direct;
mod extents;
mod handle;
mod latest_folder;
#[allow(unsafe_code)]
#[cfg_attr(not(target_os = "linux"), path = "no_mapping.rs")]
mod mapping;
mod stream;

pub(crate) use buffer::Buffer;
pub(crate) use extents::{Extent, SharedFile};
pub(crate) use handle::{Access, CHANGED, HUGE_PAGE, Patience};
pub(crate) use mapping::{Window, faults};
pub(crate) use stream::{Content, End, Filled, Opened, Stream};

use super::waits::Waits;

/// What one thread's requests have shown since it last reported.
#[derive(Default)]
pub(crate) struct Tally {
    pub waits: Waits,
    pub bytes_read: u64,
    /// The sizes of the files that were started, for the estimate of a job's total.
    pub bytes_started: u64,
    /// Something of unknown size was read.
    pub has_pipe: bool,
    pub folder: latest_folder::LatestFolder,
    /// Whether any file was mapped, if that was tried.
    pub could_map: Option<bool>,
}
