//! `--compare`, and audits by ETags.

use crate::Folder;

#[test]
fn a_comparison_reports_as_an_audit_does() {
    let folder = Folder::new();
    for name in ["same", "edit", "sub/move", "gone", "caf\u{e9}"] {
        folder.write(format!("a/{name}"), name);
    }
    folder.shell("cp -r a b; mv b/caf\u{e9} b/cafe\u{301}").ok();
    assert_eq!(
        folder.run("--compare a b").warns("accents"),
        "comparison passed: 5 unchanged, 0 changed, 0 moved, 0 new, 0 missing, 0 unreadable\n"
    );
    folder.shell("cd a; \"$0\" -r -o ../list; cd ../b; echo >edit; mv sub/move here; rm gone; echo new >new").ok();
    let audit = folder.run("--audit list b").fails("");
    assert!(audit.ends_with("2 unchanged, 1 changed, 1 moved, 1 new, 1 missing, 0 unreadable\n"));
    for flags in ["", "-j1", "--sequential", "-a crc32,md5"] {
        let out = folder.run(&format!("--compare a b {flags}")).fails("");
        assert_eq!(out, audit.replace("audit", "comparison"));
    }
}

#[test]
fn a_comparison_passes_only_what_it_verified() {
    let folder = Folder::with(&["a/sub/x", "a/y", "b/sub/x", "b/y"]);
    folder.shell("mkdir e f; ln -s a link").ok();
    folder.run("--compare a link").fails("compared with itself");
    folder.run("--compare e f").fails("neither folder has a file");
    folder.run("--compare a nowhere").fails("nowhere: No such file");
    folder.run("--compare a/y b").fails("a/y: Not a directory");
    assert!(folder.run("--compare e b").fails("").contains("2 new"));

    for closed in ["a/sub", "b/sub", "a/sub/x", "b/sub/x"] {
        folder.shell(&format!("chmod 000 {closed}")).ok();
        let out = folder.run_unprivileged("--compare a b").fails("");
        folder.shell(&format!("chmod 755 {closed}")).ok();
        assert!(out.contains(&format!("{closed}: unreadable (Permission denied)")), "{out}");
        assert!(out.contains("1 unchanged, 0 changed, 0 moved, 0 new, 0 missing"), "{out}");
    }
}

#[test]
fn an_audit_takes_etags() {
    const PARTS: &str = "--etag=3001";
    for flags in ["", "--json", "-a crc32 --tag", "-a sha256"] {
        let folder = Folder::with(&["t/small"]);
        for (seed, name) in (0..).zip(["same", "edit", "move", "gone"]) {
            folder.write(format!("t/{name}"), abreast_testkit::bytes(seed, 10_000));
        }
        folder.run(&format!("{PARTS} {flags} -r t -o list")).warns("5 MiB");
        let out = folder.run(&format!("--audit list t {PARTS}")).warns("5 MiB");
        assert!(out.starts_with("audit passed: 5 unchanged"), "{flags}: {out}");
        assert!(folder.run("--audit list t").fails("unusual part size").contains("4 changed"));

        folder.shell("cd t; mv move here; rm gone; echo >>edit; head -c 9999 same >new").ok();
        let expected = "t/edit: changed\nt/gone: missing\nt/here: moved from t/move\nt/new: new\n\
            audit FAILED: 2 unchanged, 1 changed, 1 moved, 1 new, 1 missing, 0 unreadable\n";
        assert_eq!(folder.run(&format!("--audit list t {PARTS}")).fails(""), expected, "{flags}");
    }
}

#[test]
fn an_audit_finds_a_usual_part_size() {
    let folder = Folder::new();
    folder.write("t/f", [b'A', b'B', b'C'].map(|letter| vec![letter; 5 << 20]).concat());
    folder.write("list", "\"b2add96cc9702bbf4efb0ccdfc6b7747-3\"  f\n");
    folder.run("--audit list t").ok();
    folder.shell("mv t/f t/g").ok();
    assert!(folder.run("--audit list t").fails("").starts_with("t/g: moved from t/f\n"));
}

#[test]
fn a_link_to_the_original_is_no_copy() {
    let folder = Folder::with(&["t/a", "t/b", "u/b"]);
    folder.shell("ln -s \"$PWD/t/b\" t/link; cp -P t/link u; ln -s ../t/a u/a").ok();
    let out = folder.run("--compare t u").fails("");
    let start =
        "u/a: unreadable (it is a link to its original, and no copy)\ncomparison FAILED: 2 un";
    assert!(out.starts_with(start), "{out}");
}
