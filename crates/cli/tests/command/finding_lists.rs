//! `-c -r`.

use crate::{ABC_MD5, ABC_SHA256, Folder};

fn ok_lines(names: &[&str]) -> String {
    names.iter().map(|name| format!("{name}: OK\n")).collect()
}

#[test]
fn each_list_is_checked_where_it_lies() {
    let names = ["t/a", "t/sub/-", "t/sub/b", "t/x/deep/c", "t/y/d"];
    let folder = Folder::with(&names);
    folder.write("t/a.md5", ABC_MD5);
    folder.write("t/sub/SHA256SUMS", format!("{ABC_SHA256}  -\n{ABC_SHA256}  ./b\n"));
    folder.write("t/x/checksums.txt", format!("{ABC_MD5}  deep/c\n"));
    folder.write("t/y/d.sha256", ABC_SHA256);
    assert_eq!(folder.run("-c -r t").ok(), ok_lines(&names));
    assert_eq!(folder.run("-c -r --strict").ok(), ok_lines(&names));
    assert_eq!(folder.run("-c -r t/x/checksums.txt t/y").ok(), ok_lines(&names[3..]));
    assert_eq!(
        folder.run("-c -r t --exclude sub --exclude a.md5").warns("1 file is in no list"),
        ok_lines(&names[3..])
    );
    folder.run("-c t/a.md5 --exclude sub").fails("only with --recursive");

    folder.write("t/x/deep/c", "abd");
    assert_eq!(folder.run("-c -r t --quiet").fails("did NOT match"), "t/x/deep/c: FAILED\n");
}

#[test]
fn a_file_elsewhere_does_not_stand_in() {
    let folder = Folder::with(&["a"]);
    folder.write("copy/MD5SUMS", format!("{ABC_MD5}  a\n"));
    folder.write("copy/a.md5", format!("{ABC_MD5}  {}\n", folder.path("a").display()));
    let missing = "copy/a: FAILED open or read\n";
    assert_eq!(folder.run("-c -r copy").fails("No such file"), missing.repeat(2));
}

#[test]
fn a_copied_list_of_absolute_paths_does_not_check_the_originals() {
    let folder = Folder::with(&["t/a", "t/b"]);
    folder.shell("\"$0\" -r \"$PWD/t\" -o t/SHA256SUMS; cp -r t copy; ln -s t link").ok();
    for root in ["t", "link", ". --exclude copy --exclude link", "t/SHA256SUMS"] {
        assert_eq!(folder.run(&format!("-c -r {root}")).ok().matches(": OK").count(), 2);
    }
    assert!(!folder.run("-c -r copy").fails("outside the searched folder").contains("OK"));
    let out = folder.shell("\"$0\" -c -r copy --strip-prefix \"$PWD/t\"").ok();
    assert_eq!(out, ok_lines(&["copy/a", "copy/b"]));
}

#[test]
fn names_may_be_spelled_from_above_or_for_windows() {
    let folder = Folder::with(&["t/sub/a", "t/x/deep/b"]);
    folder.write("t/sub/a.md5", format!("{ABC_MD5}  ./sub/a\n"));
    folder.write("t/x/MD5SUMS", format!("{ABC_MD5}  deep\\b\n"));
    assert_eq!(folder.run("-c -r t/sub").warns("./sub/a as a"), ok_lines(&["t/sub/a"]));
    assert_eq!(folder.run("-c -r t/x").warns("with / for"), ok_lines(&["t/x/deep/b"]));

    folder.write("t/sub/a.md5", format!("{ABC_MD5}  other/b\n"));
    folder.run("-c -r t").fails("t/sub/other/b: No such file");
}

#[test]
fn bags_and_media_hash_lists_are_found() {
    let folder = Folder::with(&["t/bag/a\nb", "t/card/clip"]);
    folder.run("--make-bag t/bag").ok();
    let hash = format!("<hash><path size=\"3\">clip</path><md5>{ABC_MD5}</md5></hash>");
    crate::media::write_history(&folder, "t/card", &[&hash]);
    let out = folder.run("-c -r t").ok();
    assert!(
        out.starts_with("\\t/bag/data/a\\nb: OK\n") && out.ends_with("t/card/clip: OK\n"),
        "{out}"
    );
}

#[test]
fn what_only_sounds_like_a_list_is_passed_over_and_finding_none_fails() {
    let folder = Folder::with(&["t/a", "t/md5.c", "t/hashes.txt", "t/._a.md5", "t/x.md5/b"]);
    folder.write("t/manifest.json", r#"{"name": "app", "icons": []}"#);
    folder.write("t/sha256sum", b"\x7fELF\0\0\0\0");
    folder.write(
        "t/SHA256SUMS.asc",
        "-----BEGIN PGP SIGNATURE-----\n\niQEz\n=abcd\n-----END PGP SIGNATURE-----\n",
    );
    folder.shell("mkfifo t/pipe.md5").ok();
    assert_eq!(folder.run("-c -r t").fails("t: no checksum list or sidecar was found"), "");
    folder.run("-c -r typo").fails("typo: No such file");

    folder.write("t/a.md5", ABC_MD5);
    assert_eq!(folder.run("-c -r t").warns("8 files are in no list"), "t/a: OK\n");
    folder.run("-c -r t t/x.md5").fails("t/x.md5: no checksum list");
}

#[test]
fn a_list_that_cannot_be_used_fails() {
    for (script, cause) in [
        ("touch t/b.md5".into(), "t/b.md5: no properly formatted"),
        (
            format!(r#"echo '[{{"name":"a","md5":"{ABC_MD5}"}},{{"na' > t/manifest.json"#),
            "t/manifest.json: line 2: the JSON is damaged",
        ),
        ("ln -s gone t/b.md5".into(), "t/b.md5: No such file"),
        (format!("echo '{ABC_SHA256}  a' > t/SM3SUMS"), "\"SM3\" is not supported"),
    ] {
        let folder = Folder::with(&["t/a"]);
        folder.write("t/a.md5", ABC_MD5);
        folder.shell(&script).ok();
        assert_eq!(folder.run("-c -r t").fails(cause), "t/a: OK\n");
    }
}

/// Root may read any folder, so root runs this as nobody.
#[cfg(target_os = "linux")]
#[test]
fn a_folder_that_cannot_be_searched_fails() {
    let folder = Folder::with(&["t/a", "t/closed/b"]);
    folder.write("t/a.md5", ABC_MD5);
    folder.shell("cp \"$0\" abreast; chmod -R a+rX .; chmod a-r t/closed").ok();
    let ran = folder.shell("[ $(id -u) = 0 ] && as='setpriv --reuid=65534'; $as ./abreast -cr t");
    folder.shell("chmod u+r t/closed").ok();
    assert_eq!(ran.fails("t/closed: Permission denied"), "t/a: OK\n");
}

#[test]
fn many_sidecars_keep_their_order() {
    let folder = Folder::new();
    let mut expected = String::new();
    for index in 0..1000 {
        let name = format!("t/{:02}/{index:04}", index / 30);
        folder.write(&name, if index == 700 { "rot" } else { &name });
        let digest = abreast::hash(abreast::Algorithm::Md5, &name);
        folder.write(format!("{name}.md5"), format!("{digest}  {index:04}\n"));
        expected += &format!("{name}: {}\n", if index == 700 { "FAILED" } else { "OK" });
    }
    assert!(folder.run("-c -r t").fails("1 computed checksum") == expected);
}

#[test]
fn a_file_is_covered_by_whatever_way_a_list_reaches_it() {
    let folder = Folder::with(&["t/a", "t/b", "t/unlisted"]);
    folder.write("t/sums/MD5SUMS", format!("{ABC_MD5}  ../a\n{ABC_MD5}  .././b\n"));
    folder.run("-c -r t").warns("1 file is in no list");
    folder.run("-c -r t --exclude unlisted").ok();
}
