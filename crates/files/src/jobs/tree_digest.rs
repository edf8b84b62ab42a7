//! One digest for all the files of a folder.

use std::path::Path;

use abreast::{Algorithm, Digest, Hasher};

use crate::error::invalid;
use crate::{Error, FileHasher};

impl FileHasher {
    /// The digest of the names and contents of all files below `folder`: in-toto's `dirHash`, which
    /// in base64 is Go's `h1:` hash.
    ///
    /// It is the SHA-256 of a list with a line `SHA256  NAME` for each file. The names are relative
    /// to the folder, in byte order and not escaped. A link to a file counts as that file. Times,
    /// permissions, empty folders and what is [excluded](Self::excluding) do not count.
    ///
    /// # Errors
    /// If the digest could not cover all that is there: something cannot be read, changes meanwhile
    /// or is no file, or a name has a line feed in it.
    pub fn tree_digest(&self, folder: &Path) -> Result<Digest, Error> {
        let mut list = Hasher::new(self.engine(Algorithm::Sha256));
        self.hash_whole_tree(&[Algorithm::Sha256], folder, |file| {
            if file.name.contains(&b'\n') {
                return Err(invalid("a tree digest cannot take a name with a line feed"));
            }
            list.update(format!("{}  ", file.digests[0]));
            list.update(file.name);
            list.update("\n");
            Ok(())
        })?;
        Ok(list.finalize())
    }
}
