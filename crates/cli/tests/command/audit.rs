//! `--audit` and `--bag`.

use std::fs;
use std::os::unix::fs::symlink;

use crate::{ABC_MD5, ABC_SHA256, Folder};

fn tree() -> Folder {
    let folder = Folder::new();
    for (name, content) in [
        ("same", "1"),
        ("edit", "2"),
        ("sub/move", "3"),
        ("gone", "4"),
        ("twin1", "5"),
        ("twin2", "5"),
    ] {
        folder.write(format!("t/{name}"), content);
    }
    folder
}

#[test]
fn each_kind_of_difference() {
    // Lists made outside the folder and inside it, in formats that do and do not name the algorithm.
    for script in [
        "\"$0\" -r t -o list",
        "cd t; \"$0\" -a ripemd160 -r -o ../list",
        "\"$0\" -a md5,sha1 --hashdeep -r \"$PWD/t\" -o list",
    ] {
        let folder = tree();
        folder.shell(script).ok();
        let clean =
            "audit passed: 6 unchanged, 0 changed, 0 moved, 0 new, 0 missing, 0 unreadable\n";
        assert_eq!(folder.run("--audit list t").ok(), clean);

        folder
            .shell(
                "cd t; echo >edit; mv sub/move here; rm gone twin1; cp same copy; mv twin2 twin3",
            )
            .ok();
        let ran = folder.run("--audit list t/");
        let expected = "t/edit: changed\nt/copy: new\nt/gone: missing\nt/here: moved from t/sub/move\nt/twin2: missing\n\
            t/twin3: moved from t/twin1\naudit FAILED: 1 unchanged, 1 changed, 2 moved, 1 new, 2 missing, 0 unreadable\n";
        assert_eq!((ran.status, ran.out.as_str()), (Some(1), expected), "{script}");
    }
}

#[test]
fn an_audit_passes_only_what_it_verified() {
    let folder = tree();
    folder.shell("cd t; \"$0\" -r -o SUMS; echo >x.tmp").ok();
    assert_eq!(folder.run("--audit t/SUMS t --exclude *.tmp --quiet").ok(), "");
    folder.shell("echo 0123456789abcdef0123  cut >>t/SUMS; \"$0\" --audit t/SUMS t --exclude *.tmp --exclude x.tmp").fails("20 hex digits");
    folder.write("empty", "");
    folder.run("--audit empty t").fails("no properly formatted");
    folder.run("--audit t/SUMS nowhere").fails("nowhere: No such file");
}

#[test]
fn names_that_fit_both_readings_fail() {
    let folder = Folder::with(&["r/r/a", "r/x/b"]);
    folder.shell("(cd r; \"$0\" -r -o ../list); \"$0\" --audit list r").ok();
    folder.shell("mv r/r/a r; rm -r r/r r/x").ok();
    let out =
        folder.run("--audit list r").fails("relative to the audited folder or to the working");
    assert!(out.starts_with("audit FAILED"), "{out}");

    // Each way out that the message offers settles it.
    let ran = folder.shell("cd r; \"$0\" --audit ../list .");
    assert!(
        ran.out.contains("1 moved, 0 new, 1 missing") && !ran.err.contains("relative"),
        "{ran:?}"
    );
    folder.run("--audit list r --exclude x").warns("1 listed file is outside");
    // With `x/b` in the working folder, the list is plainly one of two folders.
    folder.write("x/b", "abc");
    folder.run("--audit list r").warns("1 listed file is outside");

    let folder = Folder::with(&["r/a", "r/r/a"]);
    folder.run("r/a -o list").ok();
    folder.run("--audit list r").fails("relative to the audited folder or to the working");
}

#[test]
fn a_name_that_leaves_the_folder_and_comes_back_is_audited() {
    let folder = Folder::with(&["t/a", "t/b"]);
    let ran = folder.shell("cd t; \"$0\" a ../t/b -o ../list; rm b; \"$0\" --audit ../list .");
    assert!(ran.status == Some(1) && ran.out.starts_with("./b: missing\n"), "{ran:?}");
}

#[test]
fn an_audit_checks_a_listed_size() {
    let folder = Folder::with(&["t/a"]);
    folder.write("list", format!("{{\"path\":\"a\",\"size\":4,\"md5\":\"{ABC_MD5}\"}}\n"));
    assert!(folder.run("--audit list t").fails("").starts_with("t/a: changed\n"));
}

#[test]
fn names_are_found_as_other_systems_spell_them() {
    // The folder's name mixes both forms of an accent, so trying each pure form would not find it.
    let folder = Folder::with(&["b/data/\u{e9}te\u{301}/caf\u{e9}"]);
    folder.write("b/bagit.txt", "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n");
    for name in ["data/\u{e9}t\u{e9}/caf\u{e9}", "data/e\u{301}te\u{301}/cafe\u{301}"] {
        folder.write("list", format!("{ABC_MD5}  b\\{}\r\n", name.replace('/', "\\")));
        assert_eq!(folder.run("--audit list b/data --quiet").warns("with / for"), "");
        assert_eq!(
            folder.run("--audit list b/data/\u{e9}te\u{301} --quiet").warns("with / for"),
            ""
        );
        folder.write("b/manifest-md5.txt", format!("{ABC_MD5}  {name}\n"));
        assert_eq!(folder.run("--bag b").warns("accents"), "b: valid (1 file, 3 bytes)\n");
    }
    // With both forms listed, one of two files is gone.
    folder.shell("cd b; \"$0\" -a md5 -r data >>manifest-md5.txt").ok();
    assert!(folder.run("--bag b").fails("").contains(": missing"));
}

fn bag() -> Folder {
    let folder = Folder::with(&["b/data/a", "b/data/50%\n"]);
    folder.write("b/bagit.txt", "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n");
    folder.write("b/bag-info.txt", "Source: x\n  Payload-Oxum: wrapped\nPayload-Oxum: 6.2\n");
    for (algorithm, digest) in [("md5", ABC_MD5), ("sha256", ABC_SHA256)] {
        folder.write(
            format!("b/manifest-{algorithm}.txt"),
            format!("{digest} data/a\r\n{digest}\t data/50%25%0A\r\n"),
        );
    }
    folder.shell("cd b; \"$0\" -a sha1 bag*.txt manifest*.txt >tagmanifest-sha1.txt").ok();
    folder
}

#[test]
fn a_valid_bag() {
    assert_eq!(bag().run("--bag b").ok(), "b: valid (2 files, 6 bytes)\n");
}

#[test]
fn each_liberty_that_a_valid_bag_may_take() {
    let draft = "printf 'BagIt-Version : 0.97 \\nTag-File-Character-Encoding:UTF-8' >bagit.txt; \
        for f in manifest*; do sed s/%25/%/ $f >x; mv x $f; done";
    for change in [
        "echo 'payload-oxum: 006.02' >bag-info.txt",
        "printf 'A b: \\n\\nC:\\td: e\\r\\n\\tf\\n' >bag-info.txt",
        "printf 'https://example.org/a 3 data/a\\nurn:x\\t-  data/50%%25%%0A' >fetch.txt",
        "mv data/a real; ln -s ../real data/a",
        "sed 's/^900150983cd/900150983CD/' manifest-md5.txt >x; mv x manifest-md5.txt",
        "mkdir -p t/u; echo >t/u/v; mkfifo t/w; \"$0\" manifest* t/u/v >tagmanifest-sha256.txt",
        &format!("{draft}; echo 'Payload-Oxum  :6.2' >bag-info.txt"),
        &format!("{draft}; \"$0\" bagit.txt >tagmanifest-sha256.txt"),
    ] {
        let ran = bag().shell(&format!("(cd b; rm tagman*; {change}); \"$0\" --bag b"));
        assert_eq!(ran.out, "b: valid (2 files, 6 bytes)\n", "{change}: {ran:?}");
    }
}

#[test]
fn each_way_for_a_bag_to_be_invalid() {
    for (damage, expected) in [
        ("printf abd >data/a", "b/data/a: changed"),
        ("rm data/a", "b/data/a: missing"),
        ("touch data/extra", "b/data/extra: new"),
        (
            "head -1 manifest-sha256.txt >x; mv x manifest-sha256.txt",
            "not listed in the sha256 manifest",
        ),
        ("echo 'Payload-Oxum: 6.3' >bag-info.txt; rm tagman*", "its Payload-Oxum says \"6.3\""),
        ("echo >>bag-info.txt", "b/bag-info.txt: changed"),
        ("rm manifest*", "no payload manifest"),
        ("rm -r data manifest-md5.txt; : >manifest-sha256.txt", "b/data: No such file"),
        ("rm bagit.txt", "b/bagit.txt: No such file"),
        ("echo 'BagIt-Version: 1.0' >bagit.txt", "lacks the line Tag-File-Character-Encoding"),
        ("touch manifest-tiger.txt", "not supported, so it cannot be verified"),
        ("echo nonsense >>manifest-md5.txt", "line 3: not a digest"),
        ("head -1 manifest-md5.txt >x; cat x >>manifest-md5.txt", "listed twice"),
        (
            &format!("echo {ABC_MD5} data/../../outside >>manifest-md5.txt"),
            "the path leaves the bag",
        ),
        (&format!("echo {ABC_MD5} bagit.txt >>manifest-md5.txt"), "not below data/"),
        (
            "rm data/a; echo 'https://example.org/a 3 data/a' >fetch.txt",
            "b/data/a: not fetched yet",
        ),
        ("rm data/a; mkfifo data/a", "not a regular file"),
        (
            "sed 's/:/ :/' bagit.txt >x; mv x bagit.txt",
            "bagit.txt: line 1: the label starts or ends",
        ),
        ("sed 's/: U/:U/' bagit.txt >x; mv x bagit.txt", "bagit.txt: line 2: a space must follow"),
        (
            "sed 's/: /:  /' bagit.txt >x; mv x bagit.txt",
            "bagit.txt: line 1: white space surrounds",
        ),
        ("echo 'More: x' >>bagit.txt", "bagit.txt: line 3: a declaration has only two"),
        ("\"$0\" -a md5 --base64 data/a >manifest-md5.txt", "line 1: not a digest"),
        (&format!("echo '\"{ABC_MD5}\" data/a' >manifest-md5.txt"), "line 1: not a digest"),
        (&format!("echo '0x{} data/a' >manifest-md5.txt", &ABC_MD5[2..]), "line 1: not a digest"),
        (
            "\"$0\" bagit.txt manifest-md5.txt >tagmanifest-sha256.txt",
            "b/manifest-sha256.txt: not listed in the sha256 tag manifest",
        ),
        ("\"$0\" *.txt >tagmanifest-sha256.txt", "must not list a tag manifest"),
        ("rm bag-info.txt", "b/bag-info.txt: missing"),
        ("rm bag-info.txt; mkfifo bag-info.txt", "b/bag-info.txt: not a regular file"),
        ("echo 'no colon' >>bag-info.txt", "line 4: not a label, a colon and a value"),
        ("echo ': x' >>bag-info.txt", "line 4: the label is missing"),
        ("echo 'A : x' >>bag-info.txt", "line 4: the label starts or ends"),
        ("echo 'A:x' >>bag-info.txt", "line 4: a space must follow"),
        ("echo ' A: x' >bag-info.txt", "line 1: the label starts or ends"),
        ("echo 'Payload-Oxum: 6.2' >>bag-info.txt", "line 4: the Payload-Oxum is given twice"),
        ("echo ' 0' >>bag-info.txt", "its Payload-Oxum says \"6.2 0\""),
        ("echo 'Payload-Oxum: +6.2' >bag-info.txt", "its Payload-Oxum says"),
        ("printf '\\357\\273\\277A: x' >bag-info.txt", "must not have a byte-order mark"),
        (
            "rm data/5* *manifest*; \"$0\" -r data >manifest-sha256.txt; sed s/1.0/0.95/ bagit.txt >x; \
             mv x bagit.txt; echo Payload-Oxum: 1.1 >package-info.txt",
            "package-info.txt: its Payload-Oxum says",
        ),
        ("echo 'example.org/a 3 data/a' >fetch.txt", "line 1: the URL is not absolute"),
        ("echo 'https://example.org/a 3kB data/a' >fetch.txt", "line 1: the length is neither"),
        ("echo 'https://example.org/a data/a' >fetch.txt", "line 1: not a URL, a length and"),
        ("echo 'https://example.org/a - bagit.txt' >fetch.txt", "line 1: the path is not below"),
        ("mv data ..; ln -s ../data", "b/data: a link that leaves the bag"),
        (
            "rm tagman*; mv manifest-md5.txt ..; ln -s ../manifest-md5.txt",
            "md5.txt: a link that leaves",
        ),
    ] {
        let ran = bag().shell(&format!("(cd b; {damage}); \"$0\" --bag b"));
        // A broken rule is in brackets after the status.
        let has_rule = expected.split_once(": ").is_some_and(|(name, rule)| {
            ran.out.lines().any(|line| line.contains(&format!("{name}: ")) && line.contains(rule))
        });
        assert!(
            ran.status == Some(1)
                && (has_rule || ran.out.contains(expected))
                && ran.out.contains("b: INVALID"),
            "{damage}: {ran:?}"
        );
    }
    let folder = bag();
    fs::rename(folder.path("b/data/a"), folder.path("outside")).unwrap();
    symlink("../../outside", folder.path("b/data/a")).unwrap();
    assert!(folder.run("--bag b").out.contains("b/data/a: invalid (a link that leaves the bag)"));
}

#[test]
fn every_file_is_named_when_nearly_all_are_gone() {
    let folder = Folder::with(&["t/a"]);
    let gone = (0..3000).map(|number| format!("{ABC_MD5}  {number}\n"));
    folder.write("list", gone.collect::<String>() + &format!("{ABC_MD5}  a\n"));
    let out = folder.run("--audit list t").fails("");
    assert!(out.starts_with("t/0: missing\n") && out.matches(": missing\n").count() == 3000);
}
