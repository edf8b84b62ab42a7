//! Hashing a folder for a job whose result is wrong unless it covers every file.

use std::io;
use std::path::{MAIN_SEPARATOR_STR, Path};

use abreast::{Algorithm, Digest};
use bstr::ByteSlice;

use crate::error::About;
use crate::platform::path_bytes;
use crate::{Error, FileHasher, Hashed, Input, Outcome, Skip};

pub struct TreeFile<'a> {
    /// Its path within the folder, with `/` between the parts.
    pub name: &'a [u8],
    pub digests: &'a [Digest],
    pub len: u64,
}

pub fn not_a_file(why: Skip) -> io::Error {
    io::Error::other(format!("it is {why}, so it has no digest"))
}

impl FileHasher {
    /// Calls `visit` with each file below `folder`, in the byte order of their names. The first
    /// thing that has no digests ends the job with an error.
    pub(crate) fn hash_whole_tree(
        &self,
        algorithms: &[Algorithm],
        folder: &Path,
        mut visit: impl FnMut(TreeFile<'_>) -> io::Result<()> + Send,
    ) -> Result<(), Error> {
        folder.read_dir().about(folder)?;
        Ok(self.hash(algorithms, &[Input::Tree(folder.to_owned())], |files| {
            for Hashed { path, outcome } in files {
                let error = match outcome {
                    Outcome::Digests { digests, len, .. } => {
                        let inner = path_bytes(path.strip_prefix(folder).unwrap_or(&path));
                        let name = inner.replace(MAIN_SEPARATOR_STR, "/");
                        visit(TreeFile { name: &name, digests: &digests, len }).about(&path)?;
                        continue;
                    }
                    Outcome::Failed(error) => error,
                    Outcome::Skipped(why) => not_a_file(why),
                    Outcome::Changed(_) => io::Error::other("the file changed while it was read"),
                };
                return Err(Error::new(&path, error).into());
            }
            Ok(())
        })?)
    }
}
