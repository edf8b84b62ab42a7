//! `--json` in the verifying modes.

use std::os::unix::ffi::OsStrExt;

use abreast::Algorithm::{Md5, Sha1};
use serde_json::{Value, json};

use crate::{ABC_MD5, Folder, Ran};

/// The lines for the files, after a check that the summary agrees with them and the exit status.
#[track_caller]
fn files(ran: Ran) -> Vec<Value> {
    let mut lines: Vec<Value> =
        ran.out.lines().map(|it| serde_json::from_str(it).unwrap()).collect();
    let mut expected = json!({ "passed": ran.status == Some(0) });
    for status in ["ok", "changed", "corrupt", "missing", "moved", "new", "unreadable", "invalid"] {
        expected[status] = lines.iter().filter(|line| line["status"] == status).count().into();
    }
    let mut summary = lines.pop().unwrap()["summary"].take();
    let coverage = ["read", "trusted", "oldest_verification_seconds"];
    summary.as_object_mut().unwrap().retain(|key, _| !coverage.contains(&key.as_str()));
    assert_eq!(summary, expected, "{}", ran.out);
    lines.sort_by_key(|line| line["path"].to_string());
    lines
}

fn content(text: &str) -> Value {
    json!({ "size": text.len(), "md5": abreast::hash(Md5, text).to_string() })
}

#[test]
fn audits_comparisons_and_refreshes_agree() {
    let folder = Folder::new();
    for name in ["edit", "gone", "move", "same"] {
        folder.write(format!("t/{name}"), name);
    }
    folder.shell("cp -r t old; \"$0\" --refresh list t -a md5").ok();
    folder.shell("cd t; printf x >edit; rm gone; mv move here; printf new >new").ok();
    let expected = [
        json!({ "path": "t/edit", "status": "changed", "expected": content("edit"), "found": content("x") }),
        json!({ "path": "t/gone", "status": "missing", "expected": content("gone") }),
        json!({ "path": "t/here", "status": "moved", "moved_from": "t/move", "expected": content("move"), "found": content("move") }),
        json!({ "path": "t/new", "status": "new", "found": content("new") }),
        json!({ "path": "t/same", "status": "ok", "expected": content("same"), "found": content("same") }),
    ];
    for args in ["--audit list t", "--compare old t -a md5", "--refresh list t --full"] {
        assert_eq!(files(folder.run(&format!("{args} --json"))), expected, "{args}");
    }

    // A file that was not read has nothing found.
    let unread = json!({ "path": "t/same", "status": "ok", "expected": content("same") });
    assert_eq!(files(folder.run("--refresh list t --json"))[3], unread);
    folder.shell("printf SAME >x; touch -r t/same x; mv x t/same").ok();
    let corrupt = json!({ "path": "t/same", "status": "corrupt", "expected": content("same"), "found": content("SAME") });
    assert_eq!(files(folder.run("--audit list t --json"))[3], corrupt);
    let quiet = folder.run("--audit list t --json --quiet").fails("");
    assert!(quiet.lines().count() == 2 && quiet.contains(r#""ok":3"#), "{quiet}");
    assert_eq!(folder.run("--audit list t --json --status").fails(""), "");
}

#[test]
fn a_check() {
    let folder = Folder::with(&["a", "d/x"]);
    folder.write("b", "x");
    folder.write("list", ["a", "b", "c", "d"].map(|name| format!("{ABC_MD5}  {name}\n")).concat());
    let listed = json!({ "md5": ABC_MD5 });
    let expected = [
        json!({ "path": "a", "status": "ok", "expected": listed, "found": content("abc") }),
        json!({ "path": "b", "status": "changed", "expected": listed, "found": content("x") }),
        json!({ "path": "c", "status": "missing", "expected": listed }),
        json!({ "path": "d", "status": "missing", "expected": listed, "detail": "Is a directory" }),
    ];
    assert_eq!(files(folder.run("-c list --json")), expected);

    // The digest goes by the algorithm that matched, and not by the one that its length suggests.
    folder.run("-a blake3 a -o list").ok();
    let digest = abreast::hash(abreast::Algorithm::Blake3, "abc").to_string();
    assert_eq!(files(folder.run("-c list --json"))[0]["expected"], json!({ "blake3": digest }));

    let etag = |byte| {
        folder.write("parts", [byte; 2000]);
        folder.run("--etag=1KiB parts").out[..34].to_owned()
    };
    let (old, new) = (etag(0), etag(1));
    folder.write("list", format!("{old}  parts\n"));
    let file = &files(folder.run("-c list --json --etag=1KiB"))[0];
    assert_eq!([&file["expected"]["md5"], &file["found"]["md5"]], [&old, &new]);

    // A damaged line fails the check though every file is sound.
    folder.write("list", format!("{ABC_MD5}  a\n{}  b\n", &ABC_MD5[2..]));
    let ran = folder.run("-c list --json");
    assert!(ran.status == Some(1) && ran.err.contains("30 hex digits"), "{ran:?}");
    assert_eq!(files(ran).len(), 1);
}

#[test]
fn a_bag() {
    let folder = Folder::with(&["b/data/edit", "b/data/gone", "b/data/same"]);
    folder.write("b/bagit.txt", "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n");
    folder.shell("cd b; \"$0\" -a md5 -r data -o manifest-md5.txt").ok();
    assert_eq!(files(folder.run("--bag b --json")).len(), 3);

    folder.shell("cd b; printf x >data/edit; mv data/gone data/new; echo x >bag-info.txt").ok();
    let listed = json!({ "md5": ABC_MD5 });
    let expected = [
        json!({ "path": "b/bag-info.txt", "status": "invalid", "detail": "line 1: not a label, a colon and a value" }),
        json!({ "path": "b/data/edit", "status": "changed", "expected": listed, "found": content("x") }),
        json!({ "path": "b/data/gone", "status": "missing", "expected": listed }),
        json!({ "path": "b/data/new", "status": "new", "found": content("abc") }),
        json!({ "path": "b/data/same", "status": "ok", "expected": listed, "found": content("abc") }),
    ];
    assert_eq!(files(folder.run("--bag b --json")), expected);
}

#[test]
fn a_torrent() {
    let folder = Folder::with(&["t/a"]);
    folder.write("t/b", "abcd");
    let head = "d4:infod5:filesld6:lengthi3e4:pathl1:aeed6:lengthi3e4:pathl1:beed6:lengthi3e4:pathl1:ceee\
        4:name1:t12:piece lengthi3e6:pieces60:";
    let pieces = ["abc", "xyz", "abc"].map(|piece| abreast::hash(Sha1, piece).to_vec()).concat();
    folder.write("torrent", [head.as_bytes(), &pieces, b"ee"].concat());
    let size = |size| json!({ "size": size });
    let expected = [
        json!({ "path": "t/a", "status": "ok", "expected": size(3), "found": size(3) }),
        json!({ "path": "t/b", "status": "changed", "expected": size(3), "found": size(4), "bad_pieces": [[1, 1]] }),
        json!({ "path": "t/c", "status": "missing", "expected": size(3), "bad_pieces": [[2, 2]] }),
    ];
    assert_eq!(files(folder.run("--torrent torrent --json")), expected);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "other systems refuse names that are not UTF-8")]
fn names_stay_text() {
    let folder = Folder::with(&["a/\"\n\u{9b}"]);
    folder.write(std::ffi::OsStr::from_bytes(b"b/\xff"), "abc");
    let ran = folder.run("--compare a b --json");
    assert!(!ran.out.contains('\u{9b}'));
    let moved = &files(ran)[0];
    assert_eq!([&moved["path_base64"], &moved["moved_from"]], ["Yi//", "b/\"\n\u{9b}"]);
}
