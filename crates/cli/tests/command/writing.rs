//! Output formats, choosing files, and lists on disk.

use std::fs;
use std::os::unix::fs::symlink;

use crate::{ABC_MD5, ABC_SHA256, BINARY, Folder};

pub fn read(folder: &Folder, name: &str) -> String {
    fs::read_to_string(folder.path(name)).unwrap()
}

pub fn md5_lines(names: &[&str]) -> String {
    names.iter().map(|name| format!("{ABC_MD5}  {name}\n")).collect()
}

/// Stored lists must open in every later release, so these are the formats to the letter.
#[test]
fn each_format_to_the_letter() {
    let folder = Folder::with(&["a"]);
    let (md5, sha256) = (ABC_MD5, ABC_SHA256);
    for (flags, expected) in [
        ("", format!("{md5}  a\n{sha256}  a\n")),
        ("--tag", format!("MD5 (a) = {md5}\nSHA256 (a) = {sha256}\n")),
        (
            "--hashdeep",
            format!("%%%% HASHDEEP-1.0\n%%%% size,md5,sha256,filename\n3,{md5},{sha256},a\n"),
        ),
        (
            "--json",
            format!("{{\"path\":\"a\",\"size\":3,\"md5\":\"{md5}\",\"sha256\":\"{sha256}\"}}\n"),
        ),
        (
            "--base64",
            "kAFQmDzST7DWlj99KOF/cg==  a\nungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=  a\n".into(),
        ),
    ] {
        assert_eq!(folder.run(&format!("-a md5,sha256 {flags} a")).ok(), expected);
        folder.write("list", expected);
        assert_eq!(folder.run("-c list").ok(), "a: OK\n");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_terminal_gets_no_control_characters() {
    let folder = Folder::with(&["a\x1b[2Jb"]);
    for flags in ["-r .", "-r . --json", "-c list", "gone\x1b"] {
        folder.run("-r . -o list").ok();
        let shown = folder.shell(&format!("NO_COLOR=1 script -qc \"'$0' {flags}\" /dev/null")).out;
        assert!(
            !shown.contains('\x1b') && (shown.contains("\\x1b") || shown.contains("\\u001b")),
            "{flags}: {shown:?}"
        );
    }
}

#[test]
fn names_from_a_list() {
    let folder = Folder::with(&["a", "b c", "d/e"]);
    for list in ["a\nb c\n", "a\r\n\r\nb c", "a\0b c\0", "\u{feff}a\nb c\n"] {
        folder.write("names", list);
        assert_eq!(folder.run("-a md5 --files-from names").ok(), md5_lines(&["a", "b c"]));
    }
    assert_eq!(
        folder.shell("echo d | \"$0\" -a md5 -r a --files-from -").ok(),
        md5_lines(&["a", "d/e"])
    );
    folder.run("--files-from nowhere").fails("nowhere: No such file");
}

#[test]
fn exclusions() {
    let folder = Folder::with(&[".git/x", "a.tmp", "b", "raw/b", "raw/c.bak", "raw/deep/c.bak"]);
    for (pattern, left) in [
        ("*.tmp --exclude .git --exclude raw", &["./b"][..]),
        ("raw/*.bak --exclude .* --exclude b", &["./a.tmp", "./raw/deep/c.bak"]),
        ("raw/**/*.bak --exclude b/ --exclude ./.git/ --exclude a*", &["./b", "./raw/b"]),
    ] {
        assert_eq!(
            folder.run(&format!("-a md5 -r --exclude {pattern}")).ok(),
            md5_lines(left),
            "{pattern}"
        );
    }
    assert_eq!(folder.run("-a md5 --exclude raw b raw/b").ok(), md5_lines(&["b"]));
    folder.run("--exclude [a b").fails("bad pattern \"[a\"");
}

#[test]
fn a_list_never_lists_itself() {
    let folder = Folder::with(&["a"]);
    for script in [
        "-r . -o SUMS",
        "-r . -o SUMS",
        "-o ./SUMS ./*",
        #[cfg(target_os = "linux")]
        "-r . >SUMS",
    ] {
        assert_eq!(folder.shell(&format!("\"$0\" -a md5 {script}")).ok(), "");
        assert_eq!(read(&folder, "SUMS"), md5_lines(&["./a"]), "{script}");
    }
    assert_eq!(fs::read_dir(folder.path("")).unwrap().count(), 2);
}

#[test]
fn a_link_to_the_list_is_left_out_and_no_other_file_is() {
    let folder = Folder::with(&[".abreast-tmp-notes", "a"]);
    symlink("SUMS", folder.path("latest")).unwrap();
    let expected = md5_lines(&["./.abreast-tmp-notes", "./a"]);
    for flags in
        ["-r -o SUMS", "-r -o SUMS", "-r --update SUMS", "-o SUMS ./.ab* ./*", "--update SUMS ./*"]
    {
        folder.shell(&format!("\"$0\" -a md5 {flags}")).ok();
        assert_eq!(read(&folder, "SUMS"), expected, "{flags}");
    }
    assert_eq!(folder.run("--audit SUMS .").status, Some(0));
    folder.write(".abreast-tmp123456", "new");
    let ran = folder.run("--audit SUMS .");
    assert!(ran.status == Some(1) && ran.out.contains(".abreast-tmp123456: new"), "{ran:?}");
}

#[test]
fn a_file_called_dash_is_not_taken_for_standard_input() {
    let folder = Folder::with(&["-"]);
    folder.shell("echo - | \"$0\" -a md5 --files-from - -o list").ok();
    assert_eq!(read(&folder, "list"), md5_lines(&["./-"]));
    // Release 0.1.0 and other programs write the bare name.
    folder.write("list", md5_lines(&["-"]));
    assert_eq!(folder.run("-c list").ok(), "-: OK\n");
    assert_eq!(folder.shell("\"$0\" -c <list").ok(), "-: OK\n");
    folder.write("-", "changed");
    assert_eq!(folder.shell("printf abc | \"$0\" -c list").fails("NOT match"), "-: FAILED\n");
    symlink(BINARY, folder.path("md5sum")).unwrap();
    assert_eq!(folder.shell("printf abc | ./md5sum -c list").ok(), "-: OK\n");
}

#[test]
fn what_hashdeep_cannot_read_gets_a_warning() {
    let folder = Folder::with(&["a", "b\nc"]);
    folder.run("--hashdeep -a md5,sha1,sha256,whirlpool a").ok();
    for (flags, cause) in [
        ("-a md5,sha512 a", "sha512"),
        ("--base64 a", "base64"),
        ("-z a", "lines that end in NUL"),
        ("-r", "a name with a line break"),
    ] {
        let ran = folder.run(&format!("--hashdeep {flags}"));
        assert!(
            ran.status == Some(0) && ran.err.contains(&format!("hashdeep cannot read {cause}")),
            "{ran:?}"
        );
    }
}

#[test]
fn manual_and_completions_know_the_flags() {
    let folder = Folder::new();
    assert!(folder.run("--man").ok().contains("\\-\\-torrent"));
    assert!(folder.run("--help").ok().contains("Examples:"));
    for shell in ["bash", "zsh", "fish"] {
        assert!(folder.run(&format!("--completions {shell}")).ok().contains("files-from"));
    }
}

#[test]
fn a_new_lists_name_is_a_promise() {
    let folder = Folder::with(&["a"]);
    for (args, expected) in [
        ("-o B3SUMS", crate::line(abreast::Algorithm::Blake3, "abc", "a")),
        ("--update a.md5", md5_lines(&["a"])),
        ("-a md5 -o a.jsonl", format!("{{\"path\":\"a\",\"size\":3,\"md5\":\"{ABC_MD5}\"}}\n")),
    ] {
        folder.run(&format!("a {args}")).ok();
        assert_eq!(read(&folder, args.rsplit(' ').next().unwrap()), expected);
    }
    for (args, cause) in [
        ("-o SM3SUMS", "SM3"),
        ("-a crc32 -o a.sfv", "promises"),
        ("-o card.mhl", "promises"),
        ("--update x.csv", "promises"),
        ("-a md5 -o B2SUMS", "promises"),
        ("--tag -o x.json", "promises"),
    ] {
        folder.run(&format!("a {args}")).fails(cause);
        assert!(!folder.path(args.rsplit(' ').next().unwrap()).exists(), "{args}");
    }
}
