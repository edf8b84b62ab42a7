//! What the sound files of a folder tell about the others in it.

use std::collections::HashMap;

use bstr::ByteSlice;

/// The folders above `name`, from the nearest to the top one, whose name is empty.
pub fn folders_of(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    name.rfind_iter("/").chain([0]).map(|end| &name[..end])
}

#[derive(Default)]
pub struct Folders {
    /// For each folder that has sound files below it, whether all of those have new times.
    are_reset: HashMap<Vec<u8>, bool>,
    /// The earlier name of each folder that sound files have come to. Both end in their `/`.
    origins: HashMap<Vec<u8>, Vec<u8>>,
}

impl Folders {
    /// Takes in a file that has the content that was listed under the name `former`.
    pub fn add(&mut self, name: &[u8], former: &[u8], has_new_time: bool) {
        for folder in folders_of(name) {
            match self.are_reset.get_mut(folder) {
                Some(are_all_new) if has_new_time || !*are_all_new => break,
                Some(are_all_new) => *are_all_new = false,
                None => _ = self.are_reset.insert(folder.into(), has_new_time),
            }
        }
        for (start, former_start) in starts(name).zip(starts(former)).take_while(|_| name != former)
        {
            if name[start..] != former[former_start..] || self.origins.contains_key(&name[..start])
            {
                break;
            }
            self.origins.insert(name[..start].into(), former[..former_start].into());
        }
    }

    /// Whether the nearest sound files around `name` have all had their times reset.
    pub fn are_reset_around(&self, name: &[u8]) -> bool {
        folders_of(name).find_map(|folder| self.are_reset.get(folder)) == Some(&true)
    }

    /// The name that a file has had, if it has moved as its neighbours have.
    pub fn former_name(&self, name: &[u8]) -> Option<Vec<u8>> {
        starts(name).find_map(|at| Some([self.origins.get(&name[..at])?, &name[at..]].concat()))
    }
}

/// Where each part of a path starts, from the last part to the first.
fn starts(name: &[u8]) -> impl Iterator<Item = usize> {
    name.rfind_iter("/").map(|slash| slash + 1).chain([0])
}
