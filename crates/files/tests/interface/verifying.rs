//! The jobs that verify files.

use std::path::Path;
use std::{fs, io};

use abreast::Algorithm::{Md5, Sha1, Sha256};
use abreast_files::Status::{Changed, Invalid, Missing, Moved, New};
use abreast_files::{Cause, CheckOptions, Fault, FileHasher, Note, RefreshOptions, Status};

use crate::{ABC_MD5, ABC_SHA256, Folder, Job};

fn check(list: &Path, options: &CheckOptions) -> Job {
    Job::of(|sink| FileHasher::new().check(&[list.to_owned()], options, sink))
}

#[test]
fn a_check_reports_each_line_in_order() {
    let folder = Folder::with(&["a", "b"]);
    folder.write("b", "abd");
    let lines = ["a", "b", "gone"].map(|name| folder.line(ABC_MD5, name)).concat();
    let list = folder.write("list", format!("Our files\n{lines}"));
    let job = check(&list, &CheckOptions::default());
    assert!(!job.passed && job.statuses() == [Status::Ok, Changed, Missing], "{job:?}");
    let is_prose = matches!(
        job.notes[..],
        [Note { line: Some(1), cause: Cause::Line(Fault::Prose), fails: false, .. }]
    );
    assert!(is_prose, "{job:?}");
    assert_eq!(Status::ALL.map(|status| job.summary.count(status)), [1, 1, 0, 1, 0, 0, 0, 0]);
}

#[test]
fn options_decide_what_passes() {
    let folder = Folder::with(&["a"]);
    let good = folder.line(ABC_MD5, "a");
    let passes = |text: &str, set: fn(&mut CheckOptions)| {
        let (list, mut options) = (folder.write("list", text), CheckOptions::default());
        let by_default = check(&list, &options).passed;
        set(&mut options);
        (by_default, check(&list, &options).passed)
    };
    let with_missing = good.clone() + &folder.line(ABC_MD5, "gone");
    assert_eq!(passes(&with_missing, |options| options.ignore_missing = true), (false, true));
    assert_eq!(
        passes(&format!("Our files\n{good}"), |options| options.strict = true),
        (true, false)
    );
    assert_eq!(passes(&good, |options| options.checksums = vec![Sha256.into()]), (true, false));
    assert!(!FileHasher::new().check(&[], &CheckOptions::default(), |_| Ok(())).unwrap().passed());
}

#[test]
fn an_audit_names_each_difference() {
    let (folder, hasher) = (Folder::with(&["t/same", "t/edited"]), FileHasher::new());
    let old = |content| format!("{}  {content}\n", abreast::hash(Md5, content));
    let lines = format!("{ABC_MD5}  same\n{}{}{}", old("edited"), old("gone"), old("here"));
    let list = folder.write("list", lines + &folder.line(ABC_MD5, "outside"));
    folder.write("t/new", "new");
    folder.write("t/there", "here");

    let job =
        Job::of(|sink| hasher.audit(&list, &folder.path("t"), &CheckOptions::default(), sink));
    assert!(!job.passed && matches!(job.notes[..], [Note { cause: Cause::Outside(1), .. }]));
    let names = ["t/edited", "t/gone", "t/new", "t/same", "t/there"];
    assert_eq!(job.paths(), names.map(|name| folder.path(name)));
    assert_eq!(job.statuses(), [Changed, Missing, New, Status::Ok, Moved]);
    assert_eq!(job.files[4].moved_from, Some(folder.path("t/here")));
}

#[test]
fn an_audit_that_would_verify_nothing_is_an_error() {
    let folder = Folder::with(&["t/a", "u/a"]);
    let list = folder.write("list", folder.line(ABC_MD5, "t/a"));
    let audit = |hasher: FileHasher, name| {
        hasher.audit(&list, &folder.path(name), &CheckOptions::default(), |_| Ok(()))
    };
    assert!(audit(FileHasher::new(), "t").unwrap().passed());
    assert_eq!(audit(FileHasher::new(), "u").unwrap_err().cause.kind(), io::ErrorKind::InvalidData);
    let error = audit(FileHasher::new(), "gone").unwrap_err();
    assert_eq!(
        (error.path, error.cause.kind()),
        (Some(folder.path("gone")), io::ErrorKind::NotFound)
    );
    assert!(error.cause.raw_os_error().is_some());
    assert!(audit(FileHasher::new().excluding("a").unwrap(), "t").is_err());
}

#[test]
fn a_bag_is_audited_and_held_to_its_rules() {
    let (folder, hasher) = (Folder::with(&["b/data/a", "b/data/b"]), FileHasher::new());
    folder.write("b/bagit.txt", "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n");
    folder.write("b/manifest-sha256.txt", format!("{ABC_SHA256} data/a\n{ABC_SHA256} data/b\n"));
    let validate = || Job::of(|sink| hasher.validate_bag(&folder.path("b"), sink));
    assert!(validate().passed && validate().summary.payload() == Some((2, 6)));

    folder.write("b/data/a", "abd");
    fs::rename(folder.path("b/data/b"), folder.path("b/data/c")).unwrap();
    folder.write("b/tagmanifest-md5.txt", "");
    let job = validate();
    let names = ["b/data/a", "b/data/b", "b/data/c", "b/manifest-sha256.txt"];
    assert_eq!(job.paths(), names.map(|name| folder.path(name)));
    assert!(job.statuses() == [Changed, Missing, New, Invalid] && !job.passed, "{job:?}");
    assert!(hasher.validate_bag(&folder.path("gone"), |_| Ok(())).is_err());
}

#[test]
fn a_torrent_names_the_files_of_a_bad_piece() {
    let (folder, hasher) = (Folder::with(&["t/a", "t/b"]), FileHasher::new());
    let pieces = ["ab", "ca", "bc"].map(|piece| abreast::hash(Sha1, piece).to_vec()).concat();
    let head = "d4:infod5:filesld6:lengthi3e4:pathl1:aeed6:lengthi3e4:pathl1:beee\
        4:name1:t12:piece lengthi2e6:pieces60:";
    let torrent = folder.write("torrent", [head.as_bytes(), &pieces, b"ee"].concat());
    let verify = || Job::of(|sink| hasher.verify_torrent(&torrent, folder.0.path(), sink));
    assert!(verify().passed);

    folder.write("t/b", "xbc");
    let job = verify();
    assert_eq!(job.statuses(), [Changed; 2]);
    assert!(matches!(job.notes[..], [Note { cause: Cause::Pieces { count: 1, of: 3, .. }, .. }]));
    for file in &job.files {
        assert!(file.bad_pieces.iter().cloned().flatten().eq([1]), "{file:?}");
    }

    fs::remove_file(folder.path("t/b")).unwrap();
    fs::create_dir(folder.path("t/b")).unwrap();
    let job = verify();
    assert!(!job.passed && job.statuses() == [Changed, Missing], "{job:?}");

    let error =
        hasher.verify_torrent(&folder.path("t/a"), folder.0.path(), |_| Ok(())).unwrap_err();
    assert_eq!(error.cause.kind(), io::ErrorKind::InvalidData);
}

#[test]
fn a_refresh_and_a_comparison_report_on_every_file() {
    let (folder, hasher) = (Folder::with(&["t/a", "t/b", "u/a"]), FileHasher::new());
    let mut options = RefreshOptions::default();
    options.checksums = vec![Md5.into()];
    let refresh =
        || Job::of(|sink| hasher.refresh(&folder.path("list"), &folder.path("t"), &options, sink));
    assert_eq!(refresh().statuses(), [New; 2]);

    fs::rename(folder.path("t/b"), folder.path("t/c")).unwrap();
    let mut job = refresh();
    assert!(job.passed && job.statuses() == [Status::Ok, Moved], "{job:?}");
    let moved = job.files.pop().unwrap();
    assert_eq!((moved.path, moved.moved_from), (folder.path("t/c"), Some(folder.path("t/b"))));
    let found = moved.found.unwrap();
    assert_eq!(found.size(), Some(3));
    assert!(found.digests().eq([(Md5.into(), ABC_MD5.to_owned())]));

    let job = Job::of(|sink| hasher.compare(&folder.path("t"), &folder.path("u"), &[], sink));
    assert!(!job.passed && job.statuses() == [Status::Ok, Missing], "{job:?}");
}
