//! Compares two folders. The first one's files become the entries that the second is audited by.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use abreast::Algorithm;
use bstr::ByteSlice;

use crate::catalogue::{Catalogue, Contents};
use crate::error::{About, invalid};
use crate::judge::Tally;
use crate::judge::survey::Survey;
use crate::parse::Entry;
use crate::platform::RealPath;
use crate::read::verify::{Verifier, Verify};
use crate::resolve::listing::{Listing, Obstacle, Stamps};
use crate::resolve::pairing::{Base, Loaded};
use crate::{Cause, Checksum, Error, Event, FileHasher, FileReport, Note, Skip, Status, Summary};

impl FileHasher {
    /// Reads the files below both folders at once, and reports how `copy` differs from `original`
    /// as [`audit`](Self::audit) would with a list of `original`. No `checksums` means SHA-256.
    ///
    /// # Errors
    /// Those of `report`; if either is no folder, both are the same folder, or neither has a file.
    pub fn compare(
        &self,
        original: &Path,
        copy: &Path,
        checksums: &[Checksum],
        mut report: impl FnMut(Vec<Event>) -> io::Result<()> + Send,
    ) -> Result<Summary, Error> {
        let resolve =
            |folder: &Path| folder.read_dir().and_then(|_| folder.real_path()).about(folder);
        if resolve(original)? == resolve(copy)? {
            return Err(Error::new(copy, invalid("it would be compared with itself")));
        }
        let default = [Algorithm::Sha256.into()];
        let checksums = if checksums.is_empty() { &default } else { checksums };
        self.clone().stripping_prefix("").watched(None, |hasher| {
            let walk_copy =
                || Listing::walk(hasher, copy, Stamps::Unwanted, &AtomicBool::new(false));
            let (first, mut second) =
                Listing::walk_during(hasher, original, Stamps::Unwanted, walk_copy)?;
            block_links_to_originals(hasher, &first, &mut second);
            let mut listings = [first, second];
            let (entries, contents) = read_both(hasher, &mut listings, checksums)?;
            let [first, second] = listings;

            let mut tally = Tally::new(hasher, &mut report);
            let unknown = report_unread_originals(first, &second, &mut tally)?;
            let pairing =
                Loaded { hasher, list: None, entries }.pair(&second, &Base::inside(copy)?)?;
            let mut survey = Survey::new(second, pairing, |_| false);
            // The files of the copy that were read are those without an obstacle, in their order.
            for (content, file) in survey.unread().into_iter().map(|it| it as usize).enumerate() {
                let name = || survey.listing.names.get(file);
                let found = match !survey.is_listed(file) && is_within(&name(), &unknown) {
                    true => Err(io::Error::other("its original could not be read")),
                    false => Ok(contents.get(content)),
                };
                survey.record(file, found);
                if let Some(report) = survey.certain_damage(file) {
                    survey.report_now(file, report, &mut tally)?;
                }
            }
            drop(contents);
            survey.find_moves();
            survey.report_all(&mut tally, |_, _| {})?;
            match tally.finish_with(copy, survey.notes)? {
                summary if summary.passed() && summary.count(Status::Ok) == 0 => {
                    Err(Error::new(copy, invalid("neither folder has a file to compare")))
                }
                summary => Ok(summary),
            }
        })
    }
}

/// Whether `name`, or a folder above it, is one of `names`.
fn is_within(name: &[u8], names: &HashSet<Vec<u8>>) -> bool {
    name.find_iter("/").chain([name.len()]).any(|end| names.contains(&name[..end]))
}

/// A link to a file's original reads the same as a copy, but is lost when the original is deleted.
fn block_links_to_originals(hasher: &FileHasher, original: &Listing, copy: &mut Listing) {
    let files = copy.links();
    let are_links_back = hasher.look_up_all(&files, |&file| {
        let (path, counterpart) = (copy.path(file), original.path_of(copy.names.get(file)));
        let is_original = |target| Some(target) == counterpart.real_path().ok();
        path.is_symlink() && !counterpart.is_symlink() && path.real_path().is_ok_and(is_original)
    });
    for (file, _) in files.into_iter().zip(are_links_back).filter(|&(_, is_link_back)| is_link_back)
    {
        let why = io::Error::other("it is a link to its original, and no copy");
        copy.obstacles.insert(file, Obstacle::Failed(why));
    }
}

/// The original's files as entries, and the contents of the copy's. Failures become obstacles.
fn read_both(
    hasher: &FileHasher,
    listings: &mut [Listing; 2],
    checksums: &[Checksum],
) -> io::Result<(Catalogue, Contents)> {
    let verifier = Verifier::with_algorithms(hasher, checksums.iter().copied());
    let (verifier, sides) = (Arc::new(verifier), &*listings);
    let longer = sides[0].len().max(sides[1].len());
    // The folders take turns, which keeps two disks busy. A tape would only be made to seek.
    let side_and_file = |turn| match hasher.reading.is_sequential {
        true => (turn / longer, turn % longer),
        false => (turn % 2, turn / 2),
    };
    let tickets = (0..2 * longer).filter_map(|turn| {
        let (side, file) = side_and_file(turn);
        let listing =
            Some(&sides[side]).filter(|it| file < it.len() && !it.obstacles.contains_key(&file))?;
        Some(
            Verify::new(&verifier, turn as u64, listing.path(file), None)
                .of_walk(listing.inodes[file]),
        )
    });

    let (mut entries, mut contents, mut failures) =
        (Catalogue::default(), Contents::default(), Vec::new());
    verifier.run(tickets, |Verify { number, found, .. }| {
        match (side_and_file(number as usize), found) {
            ((0, file), Ok(found)) => entries.push(&Entry::new(sides[0].names.get(file), found)),
            (_, Ok(found)) => _ = contents.push(&found),
            (place, Err(error)) => failures.push((place, error)),
        }
        Ok(())
    })?;
    for ((side, file), error) in failures {
        listings[side].obstacles.insert(file, Obstacle::Failed(error));
    }
    Ok((entries, contents))
}

/// Reports what the original has that was not read, and returns the names of what may have content.
fn report_unread_originals(
    mut original: Listing,
    copy: &Listing,
    tally: &mut Tally<'_>,
) -> io::Result<HashSet<Vec<u8>>> {
    let is_linked_folder =
        |obstacle: &Obstacle| matches!(obstacle, Obstacle::Skipped(Skip::LinkToFolder));
    let links = copy.obstacles.iter().filter(|(_, obstacle)| is_linked_folder(obstacle));
    let links_in_copy: HashSet<_> = links.map(|(&file, _)| copy.names.get(file)).collect();
    let files = std::mem::take(&mut original.obstacles)
        .into_iter()
        .map(|(file, it)| (original.names.get(file), it));
    let folders =
        original.closed_folders.drain(..).map(|(name, error)| (name, Obstacle::Failed(error)));

    let mut unknown = HashSet::new();
    for (name, obstacle) in Vec::from_iter(files.chain(folders)) {
        let path = original.path_of(name.clone());
        tally.file(match obstacle {
            Obstacle::Failed(error) => FileReport::new(path, None, Err(error)),
            Obstacle::Skipped(Skip::LinkToFolder) if !links_in_copy.contains(&name) => {
                let path = copy.path_of(name.clone());
                let status = if path.is_dir() { Status::Unreadable } else { Status::Missing };
                let remark =
                    Some("its original is a link to a folder, which is not followed".into());
                FileReport { remark, ..FileReport::of_status(path, status) }
            }
            Obstacle::Skipped(why) => {
                tally.note(Note::new(path, Cause::Skipped(why)))?;
                continue;
            }
        })?;
        unknown.insert(name);
    }
    Ok(unknown)
}
