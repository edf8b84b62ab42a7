//! The files that a job leaves out.

use std::io;
use std::path::{Path, is_separator};

use super::own_files::OwnFiles;
use crate::pattern::PathPattern;

#[derive(Clone, Default)]
pub struct Filter {
    patterns: Vec<PathPattern>,
    own_files: OwnFiles,
}

impl Filter {
    pub fn add_pattern(&mut self, text: &str) -> io::Result<()> {
        self.patterns.push(PathPattern::new(text)?);
        Ok(())
    }

    pub fn add_file(&mut self, path: &Path) {
        self.own_files.add(path);
    }

    /// Whether `path` itself is left out. A walk has already judged the folders above it.
    pub fn excludes(&self, path: &Path, is_folder: bool) -> bool {
        let matches = |pattern: &PathPattern| {
            (is_folder || !pattern.is_for_folders)
                && pattern.matches_by_part(&path.to_string_lossy()).last() == Some(true)
        };
        self.patterns.iter().any(matches) || self.is_excluded_file(path)
    }

    /// Whether a pattern matches `path`, or any folder above it up to and with `root`.
    pub fn matches_any_part(&self, path: &Path, root: &Path) -> bool {
        if self.patterns.is_empty() || !path.starts_with(root) {
            return false;
        }
        let (text, root_text) = (path.to_string_lossy(), root.to_string_lossy());
        let text = text.trim_end_matches(is_separator);
        let above_root = root_text.trim_end_matches(is_separator).matches(is_separator).count();
        let last = text.matches(is_separator).count();
        self.patterns.iter().any(|pattern| {
            let mut parts = pattern.matches_by_part(text).enumerate().skip(above_root);
            parts.any(|(index, is_match)| {
                is_match && (index < last || !pattern.is_for_folders || path.is_dir())
            })
        })
    }

    /// Whether `path` is one of the single files. Links under other names are not recognised.
    pub fn is_excluded_file(&self, path: &Path) -> bool {
        self.own_files.contains(path, false)
    }

    /// Whether `link` leads to one of the single files. This asks the file system.
    pub fn is_link_to_excluded_file(&self, link: &Path) -> bool {
        self.own_files.contains(link, true)
    }
}
