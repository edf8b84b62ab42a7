//! Files that are read as lines: checksum lists, and lists of names.

use std::fs::File;
use std::sync::Arc;

use crate::parse::lines::{Ending, Lines};
use crate::platform;

impl Lines {
    /// The lines of an open file, which may be a pipe or a terminal.
    pub fn of_file(
        file: File,
        ending: Ending,
        encoding: Option<&'static encoding_rs::Encoding>,
    ) -> Self {
        if file.metadata().is_ok_and(|metadata| metadata.is_file()) {
            return Self::new(file, ending, encoding);
        }
        let pipe = Arc::new(file);
        Self::new(pipe.clone(), ending, encoding).with_wait_test(move || platform::may_block(&pipe))
    }
}
