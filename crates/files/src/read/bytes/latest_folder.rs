//! Opens neighbouring files by way of their folder, so that the system looks up only their last part.

use std::fs::File;
use std::path::Path;

use crate::platform;

/// The folder of the file that was opened last, which is itself opened once a second file is in it.
#[derive(Default)]
pub(crate) struct LatestFolder {
    path: Vec<u8>,
    opened: Option<File>,
}

impl LatestFolder {
    /// `None` if the file is to be opened by its whole path, which also gives the right error.
    pub fn open(&mut self, path: &Path) -> Option<File> {
        let path = platform::path_bytes(path);
        let (folder, name) = path.split_at(path.iter().rposition(|&byte| byte == b'/')? + 1);
        if folder != self.path {
            folder.clone_into(&mut self.path);
            self.opened = None;
            return None;
        }
        if self.opened.is_none() {
            self.opened = platform::open_at(None, folder);
        }
        let file = platform::open_at(Some(self.opened.as_ref()?), name);
        // The folder may have taken the last descriptor.
        self.opened.take_if(|_| file.is_none());
        file
    }
}
