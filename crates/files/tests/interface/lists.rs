//! Writing, extending and reading lists.

use std::{fs, io};

use abreast::Algorithm::{Md5, Sha256, Whirlpool};
use abreast_files::{
    CheckOptions, FileHasher, Fingerprint, Format, Input, Layout, ListFile, Status,
};

use crate::{ABC_MD5, ABC_SHA256, Folder, Job};

#[test]
fn a_list_in_each_layout_is_extended_and_read_back() {
    for layout in [Layout::Gnu, Layout::GnuBinary, Layout::Tag, Layout::Hashdeep, Layout::Json] {
        let (folder, hasher) = (Folder::with(&["t/a"]), FileHasher::new());
        let (list, tree) = (folder.path("t/list"), [Input::Tree(folder.path("t"))]);
        let mut format = Format::new(&[Md5, Sha256]);
        format.layout = layout;
        hasher.hash_into(ListFile::create(&list).unwrap(), &format, &tree, |_| Ok(())).unwrap();

        let (new, mut added) = (folder.write("t/b", "abc"), Vec::new());
        let update = ListFile::update(&list, &hasher).unwrap();
        assert_eq!(update.format(), &format);
        let note = |files: Vec<abreast_files::Hashed>| {
            added.extend(files.into_iter().map(|file| file.path));
            Ok(())
        };
        hasher.hash_into(update, &format, &tree, note).unwrap();
        assert_eq!(added, [new]);

        let entries = hasher.read_list(&list, &CheckOptions::default()).unwrap();
        let paths: Vec<_> = entries.files().iter().map(|(path, _)| path.clone()).collect();
        assert_eq!(paths, [folder.path("t/a"), folder.path("t/b")], "{layout:?}");
        let digests = [(Md5.into(), ABC_MD5.to_owned()), (Sha256.into(), ABC_SHA256.to_owned())];
        let len = matches!(layout, Layout::Hashdeep | Layout::Json).then_some(3);
        assert!(
            entries
                .files()
                .iter()
                .all(|(_, it)| it.digests().eq(digests.clone()) && it.size() == len)
        );
    }
}

#[test]
fn a_job_that_fails_leaves_the_old_list() {
    let folder = Folder::with(&["a"]);
    let old = folder.line(ABC_SHA256, "old");
    let (list, inputs) = (folder.write("list", &old), [Input::File(folder.path("a"))]);
    let (file, format) = (ListFile::create(&list).unwrap(), Format::new(&[Sha256]));
    let ended =
        FileHasher::new().hash_into(file, &format, &inputs, |_| Err(io::Error::other("no")));
    assert!(ended.is_err());
    assert_eq!(fs::read_to_string(list).unwrap(), old);
}

#[test]
fn an_unnamed_algorithm_is_settled_past_missing_and_changed_files() {
    let folder = Folder::with(&["changed"]);
    let large = vec![7; 2 << 20];
    folder.write("large", &large);
    let other = abreast::hash(Whirlpool, "other");
    let mut text: String =
        (0..300).map(|index| folder.line(other, &format!("gone{index}"))).collect();
    text += &folder.line(other, "changed");
    text += &folder.line(abreast::hash(Whirlpool, large), "large");
    let list =
        FileHasher::new().read_list(&folder.write("list", text), &CheckOptions::default()).unwrap();
    assert_eq!(list.files().len(), 302);
    assert!(list.files().iter().all(|(_, it)| it.digests().all(|(it, _)| it == Whirlpool.into())));
}

#[test]
fn reading_a_list_tells_of_its_damage() {
    let (folder, hasher) = (Folder::with(&["a"]), FileHasher::new());
    let damaged = folder.line(&ABC_MD5[1..], "b");
    let list = folder.write("list", folder.line(ABC_MD5, "a") + &damaged);
    let options = CheckOptions::default();
    let found = Fingerprint::new(3, [(Md5.into(), ABC_MD5.parse().unwrap())]);
    let job = Job::of(|sink| hasher.read_list(&list, &options)?.judge([Ok(found)], sink));
    assert!(!job.passed && job.statuses() == [Status::Ok] && job.notes[0].line == Some(2));

    for unusable in [damaged, folder.line(format!("{ABC_MD5}-2"), "a")] {
        let error = hasher.read_list(&folder.write("list", unusable), &options).unwrap_err();
        assert_eq!(error.cause.kind(), io::ErrorKind::InvalidData);
    }
}

#[test]
fn a_file_that_the_caller_has_not_read_fails() {
    let folder = Folder::with(&["a"]);
    let list = folder.write("list", folder.line(ABC_MD5, "a"));
    let contents = FileHasher::new().read_list(&list, &CheckOptions::default()).unwrap();
    let job = Job::of(|sink| contents.judge([], sink));
    assert!(!job.passed && job.statuses() == [Status::Unreadable]);
}
