//! Making a bag of BagIt 1.0 (RFC 8493) out of a folder.
//!
//! The files are hashed where they lie. So the part that takes long, and can fail in most ways,
//! changes nothing.

use std::io::{self, Write};
use std::path::{Component, Path};
use std::sync::atomic::AtomicBool;
use std::time::SystemTime;

use abreast::Algorithm::{self, Md5, Sha1, Sha224, Sha256, Sha384, Sha512};
use bstr::ByteSlice;

use super::staging::{DECLARATION, INFO, Stage, TagFile};
use crate::error::{About, bad_argument, invalid};
use crate::jobs::refresh::wait_out_tick;
use crate::jobs::whole_tree::not_a_file;
use crate::judge::Tally;
use crate::parse::bag::escape;
use crate::platform::RealPath;
use crate::platform::{nanoseconds, path_from_bytes};
use crate::read::filter::Filter;
use crate::resolve::listing::{Listing, Obstacle, Stamps};
use crate::{Cause, Checksum, Error, Event, FileHasher, Note, Summary};

/// The number of a payload's files, and of their bytes.
type Payload = (u64, u64);

/// For the others, programs do not agree on the manifest's name, or do not know them.
const ALGORITHMS: [Algorithm; 6] = [Md5, Sha1, Sha224, Sha256, Sha384, Sha512];

impl FileHasher {
    /// Turns `folder` into a bag of BagIt 1.0: all that it has moves into `data`, and manifests
    /// appear beside that. Nothing is [excluded](Self::excluding).
    ///
    /// `checksums` may be MD5, SHA-1 and SHA-224, -256, -384 and -512. If it is empty, SHA-512 is used.
    ///
    /// No error or kill loses a file, and the same call finishes an interrupted one. If that one
    /// had written its manifests for good, the bag is [validated](Self::validate_bag); only then can
    /// it fail. Otherwise `report` gets only a note on each name that `bagit.py` will misread.
    ///
    /// # Errors
    /// If the folder is a bag already, or has something that cannot be read, moved or be payload:
    /// a name that is not UTF-8, a special file, or a link other than a relative one to a file in
    /// the folder. Or if a file changes or moves meanwhile. The folder is then as it was, unless the error says otherwise.
    pub fn make_bag(
        &self,
        folder: &Path,
        checksums: &[Checksum],
        mut report: impl FnMut(Vec<Event>) -> io::Result<()> + Send,
    ) -> Result<Summary, Error> {
        let algorithms = chosen(checksums)?;
        // A path such as `..` would lead elsewhere once the working folder has moved.
        let (given, folder) = (folder, &folder.real_path().about(folder)?);
        folder.read_dir().about(folder)?;
        let stage = Stage::claim(folder)?;
        if stage.recover()? {
            let is_still_there = given.real_path().is_ok_and(|it| it == *folder);
            return self.validate_bag(if is_still_there { given } else { folder }, report);
        }
        if folder.join(DECLARATION).symlink_metadata().is_ok() {
            let why = "it has a bagit.txt, so it is a bag already";
            return Err(Error::new(folder, io::Error::new(io::ErrorKind::AlreadyExists, why)));
        }

        let mut hasher = self.clone();
        hasher.filter = Filter::default();
        let before = hasher.list_payload(folder)?;
        wait_out_tick(before.stamps.iter().copied(), nanoseconds(SystemTime::now()));
        let (manifests, payload) = hasher.manifests_of(&before, &algorithms)?;
        stage.make_bag(&hasher.tag_files(manifests, &algorithms, payload), |data| {
            let after = Listing::walk(&hasher, data, Stamps::Wanted, &AtomicBool::new(false))?;
            let is_same = |file| after.names.compare(file, &before.names.get(file)).is_eq();
            let is_whole = after.obstacles.is_empty() && after.closed_folders.is_empty();
            match is_whole && after.stamps == before.stamps && (0..after.len()).all(is_same) {
                true => Ok(()),
                false => Err(Error::new(folder, changed())),
            }
        })?;

        let mut tally = Tally::new(self, &mut report);
        tally.summary.payload = Some(payload);
        for name in
            (0..before.len()).map(|file| before.names.get(file)).filter(|it| confuses_bagit_py(it))
        {
            let hint = "the bag is valid, but bagit.py 1.9 misreads this name and will reject it";
            tally.note(Note::new(
                given.join("data").join(path_from_bytes(name)),
                Cause::Hint(hint.into()),
            ))?;
        }
        tally.finish()
    }

    /// Fails for anything that cannot be payload. This needs only a walk, so it comes before the
    /// hashing, which may take hours.
    fn list_payload(&self, folder: &Path) -> Result<Listing, Error> {
        let mut listing = Listing::walk(self, folder, Stamps::Wanted, &AtomicBool::new(false))?;
        if let Some((name, error)) = listing.closed_folders.pop() {
            return Err(Error::new(listing.path_of(name), error));
        }
        for file in 0..listing.len() {
            let name = listing.names.get(file);
            let fitness = match listing.obstacles.remove(&file) {
                Some(Obstacle::Failed(error)) => Err(error),
                Some(Obstacle::Skipped(why)) => Err(not_a_file(why)),
                None if !name.is_utf8() => Err(invalid("a bag's names must be UTF-8")),
                None if listing.inodes[file] == 0 => {
                    refuse_unfit_link(&listing.path(file), name.find_iter("/").count())
                }
                None => continue,
            };
            fitness.about(&listing.path(file))?;
        }
        Ok(listing)
    }

    /// The text of a manifest for each algorithm.
    fn manifests_of(
        &self,
        listing: &Listing,
        algorithms: &[Algorithm],
    ) -> Result<(Vec<Vec<u8>>, Payload), Error> {
        let mut manifests = vec![Vec::new(); algorithms.len()];
        let (mut files, mut len) = (0, 0);
        self.hash_whole_tree(algorithms, &listing.folder, |file| {
            if files == listing.len() || listing.names.compare(files, file.name).is_ne() {
                return Err(Error::new(&listing.folder, changed()).into());
            }
            (files, len) = (files + 1, len + file.len);
            let name = escape(file.name);
            for (manifest, digest) in manifests.iter_mut().zip(file.digests) {
                write!(manifest, "{digest}  data/")?;
                manifest.extend(&name);
                manifest.push(b'\n');
            }
            Ok(())
        })?;
        if files < listing.len() {
            return Err(Error::new(&listing.folder, changed()));
        }
        Ok((manifests, (files as u64, len)))
    }

    fn tag_files(
        &self,
        manifests: Vec<Vec<u8>>,
        algorithms: &[Algorithm],
        (file_count, len): Payload,
    ) -> Vec<TagFile> {
        let now = SystemTime::now().max(SystemTime::UNIX_EPOCH);
        let now = humantime::format_rfc3339_seconds(now).to_string();
        let info = format!(
            "Bag-Software-Agent: abreast {}\nBagging-Date: {now:.10}\nPayload-Oxum: {}.{}\n",
            env!("CARGO_PKG_VERSION"),
            len,
            file_count,
        );
        let declaration = "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n";
        let mut files = vec![
            TagFile { name: INFO.into(), content: info.into() },
            TagFile { name: DECLARATION.into(), content: declaration.into() },
        ];
        for (algorithm, content) in algorithms.iter().zip(manifests) {
            files.push(TagFile { name: format!("manifest-{algorithm}.txt"), content });
        }
        let listed = files.len();
        for &algorithm in algorithms {
            let line = |TagFile { name, content }: &TagFile| {
                format!("{}  {name}\n", abreast::hash(self.engine(algorithm), content))
            };
            let content = files[..listed].iter().map(line).collect::<String>().into();
            files.push(TagFile { name: format!("tagmanifest-{algorithm}.txt"), content });
        }
        files
    }
}

fn changed() -> io::Error {
    io::Error::other("its files changed while they were read")
}

/// `bagit.py` never undoes `%25`, undoes only two escapes of each other kind, strips white space off
/// its lines, and ends them wherever Python sees a line break.
fn confuses_bagit_py(name: &[u8]) -> bool {
    let written = escape(name);
    let is_break =
        |c| matches!(c, '\x0b' | '\x0c' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}');
    written.contains_str("%25")
        || ["\n", "\r"].iter().any(|end| name.find_iter(end).count() > 2)
        || written.chars().next_back().is_some_and(|c| c.is_whitespace() || c == '\x1f')
        || written.chars().any(is_break)
}

/// The algorithms that were asked for, each once, or else the one that section 2.4 recommends.
fn chosen(asked: &[Checksum]) -> io::Result<Vec<Algorithm>> {
    let is_known = |it: &&Checksum| it.algorithm().is_some_and(|it| ALGORITHMS.contains(&it));
    if let Some(other) = asked.iter().find(|it| !is_known(it)) {
        return Err(bad_argument(format!(
            "a bag takes md5, sha1, sha224, sha256, sha384 or sha512, not {other}"
        )));
    }
    if asked.is_empty() {
        return Ok(vec![Sha512]);
    }
    Ok(ALGORITHMS.into_iter().filter(|&algorithm| asked.contains(&algorithm.into())).collect())
}

/// A link that lies `depth` folders down must still lead to its file once both are in `data`.
fn refuse_unfit_link(link: &Path, mut depth: usize) -> io::Result<()> {
    if !link.is_symlink() {
        return Ok(());
    }
    for part in link.read_link()?.components() {
        match part {
            Component::CurDir => {}
            Component::Normal(_) => depth += 1,
            Component::ParentDir if depth > 0 => depth -= 1,
            _ => return Err(invalid("a link in a bag must be relative, and stay inside it")),
        }
    }
    Ok(())
}
