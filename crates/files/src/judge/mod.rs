//! Step 4, judge: from what was expected and what was found to a status, and from those to a verdict.
//!
//! Nothing here asks the disk. [`status`] is the one rule for a file, and [`Summary::passed`] the
//! one rule for a job. Jobs on a whole folder keep their facts in a `survey`, where `moves` and `holds`
//! can see them all at once.

mod folders;
mod holds;
mod moves;
mod note;
mod report;
mod stamp;
pub(crate) mod survey;
mod tally;

use std::io;

use crate::Fingerprint;
use crate::read::walk::leads_nowhere;
pub(crate) use holds::{Hold, Holds};
pub use note::{Cause, Note};
pub use report::{FileReport, Status};
pub(crate) use stamp::{SECOND_NS, Stamp};
pub(crate) use tally::Tally;
pub use tally::{Coverage, Event, Share, Summary};

/// How a file stands, given what it is listed with and what a read has shown.
pub(crate) fn status(
    expected: Option<&Fingerprint>,
    found: Result<&Fingerprint, &io::Error>,
) -> Status {
    match (expected, found) {
        (Some(_), Err(error)) if is_absence(error) => Status::Missing,
        (_, Err(_)) => Status::Unreadable,
        (None, Ok(_)) => Status::New,
        (Some(expected), Ok(found)) if expected.describes(found) => Status::Ok,
        // An edit gives a file a new time, and decay does not.
        (Some(expected), Ok(found)) => match Hold::between(expected, found) {
            Some(Hold::Corrupt) => Status::Corrupt,
            _ => Status::Changed,
        },
    }
}

/// Whether `error` says that no file has the name: there is nothing, or a folder, or a broken link.
pub(crate) fn is_absence(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidFilename, IsADirectory};
    leads_nowhere(error) || matches!(error.kind(), IsADirectory | InvalidFilename)
}

#[cfg(test)]
mod tests {
    use abreast::Algorithm::{Md5, Ripemd128};

    use super::*;
    use crate::Checksum;

    #[test]
    fn each_set_of_facts_has_its_status() {
        let content = |text: &str, modified| {
            let digests = [(Md5.into(), abreast::hash(Md5, text))];
            Fingerprint { modified, ..Fingerprint::new(text.len() as u64, digests) }
        };
        let listed = content("abc", Some(SECOND_NS + 5));
        for (found, expected) in [
            (Ok(content("abc", None)), Status::Ok),
            (Ok(content("abd", None)), Status::Changed),
            (Ok(content("abd", Some(7 * SECOND_NS))), Status::Changed),
            (Ok(content("abd", listed.modified)), Status::Corrupt),
            (Ok(content("abd", Some(SECOND_NS))), Status::Corrupt),
            (Ok(Fingerprint::new(3, [])), Status::Changed),
            (Err(io::ErrorKind::NotFound.into()), Status::Missing),
            (Err(io::ErrorKind::IsADirectory.into()), Status::Missing),
            (Err(crate::Skip::BrokenLink.into()), Status::Missing),
            (Err(io::Error::from(io::ErrorKind::PermissionDenied)), Status::Unreadable),
        ] {
            assert_eq!(status(Some(&listed), found.as_ref()), expected, "{found:?}");
        }
        assert_eq!(status(None, Ok(&listed)), Status::New);
    }

    #[test]
    fn only_a_hash_bears_out_a_guess() {
        let by = |checksum| Fingerprint::new(3, [(checksum, abreast::hash(Md5, "abc"))]);
        let mut listed = by(Md5.into());
        assert_eq!(status(Some(&listed), Ok(&by(Ripemd128.into()))), Status::Changed);
        listed.claims[0].is_guess = true;
        assert_eq!(status(Some(&listed), Ok(&by(Ripemd128.into()))), Status::Ok);
        assert_eq!(status(Some(&listed), Ok(&by(Checksum::Xxh128))), Status::Changed);
    }
}
