//! Gathers the ASC media hash lists of a folder, as the reference tool `ascmhl` does.
//!
//! A folder's generations lie in its subfolder `ascmhl`, beside a *chain* that has the digest of
//! each. Folders below it may have histories of their own, which its generations refer to.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use abreast::Algorithm::Sha512;

use super::listing::portable;
use crate::error::About;
use crate::parse::Fault;
use crate::parse::lines::decode;
use crate::parse::mhl::{History, read_chain, read_text};
use crate::platform::RealPath;
use crate::platform::{path_bytes, regular_len};
use crate::read::filter::Filter;
use crate::read::walk::{Found, Scouts, Walk};
use crate::{Checksum, Error, FileHasher};

const FOLDER: &str = "ascmhl";
const CHAIN: &str = "ascmhl_chain.xml";

/// The folder whose history `list` is a part of, if it is one.
pub fn root_of(list: &Path) -> Option<&Path> {
    let (folder, name) = (list.parent()?, list.file_name()?.as_encoded_bytes());
    // macOS keeps the attributes of `a.mhl` in `._a.mhl`, on disks that have no place for them.
    let is_part = name == CHAIN.as_bytes() || name.ends_with(b".mhl") && !name.starts_with(b"._");
    folder.parent().filter(|_| is_part && folder.ends_with(FOLDER))
}

/// The same, even if the path of `list` does not show the folder that it lies in.
pub fn real_root_of(list: &Path) -> Option<PathBuf> {
    let may_be_part = list.extension().is_some_and(|it| it == "mhl" || it == "xml");
    let real = || Some(root_of(&list.real_path().ok()?)?.to_owned());
    root_of(list).map(Path::to_owned).or_else(|| may_be_part.then(real)?)
}

/// The history of `root`, together with those of all the folders below it.
pub fn load(hasher: &FileHasher, root: &Path, wanted: &[Checksum]) -> Result<History, Error> {
    let root = if root.as_os_str().is_empty() { Path::new(".") } else { root };
    // For each folder that has a history, its generations in their order.
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for (path, found) in Walk::new(root, &Scouts::new(&hasher.reading, &Filter::default())) {
        hasher.reading.meter.count(0)?;
        let name = path.strip_prefix(root).unwrap_or(&path);
        if let Found::Unreadable(error) = found {
            return Err(Error::new(&path, error));
        } else if let Some(folder) = root_of(name) {
            folders.entry(folder.to_owned()).or_default().push(name.to_owned());
        }
    }

    let (mut history, mut references, mut digests) =
        (History::default(), Vec::new(), HashMap::new());
    history.keeps_all_algorithms = !wanted.is_empty();
    let text_of = |name: &Path| portable(path_bytes(name)).into_owned();
    for (folder, mut lists) in folders {
        let read = |name: &Path| {
            let path = root.join(name);
            regular_len(&path).and_then(|_| read_text(File::open(&path)?)).about(&path)
        };
        let decoded = |bytes: &[u8]| read_text(decode(bytes, None));
        let chain = folder.join(FOLDER).join(CHAIN);
        for (name, digest) in read_chain(&decoded(&read(&chain)?)?).about(&root.join(&chain))? {
            references.push(([text_of(&folder.join(FOLDER)), name].join(&b'/'), digest));
        }
        lists.retain(|list| *list != chain);
        for list in lists {
            let bytes = read(&list)?;
            digests.insert(text_of(&list), abreast::hash(hasher.engine(Sha512), &bytes));
            let added: io::Result<_> = history.add(&decoded(&bytes)?, &text_of(&folder));
            references.extend(added.about(&root.join(list))?);
        }
    }
    references.sort();
    references.dedup();
    for (name, digest) in references {
        if digest.is_none() || digests.get(&name) != digest.as_ref() {
            history.faults.push((0, Fault::OtherList(String::from_utf8_lossy(&name).into())));
        }
    }
    Ok(history)
}
