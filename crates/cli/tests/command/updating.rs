//! `--update` extends a list in its own form, or refuses.

use std::time::Duration;

use abreast::Algorithm;

use crate::writing::{md5_lines, read};
use crate::{ABC_MD5, ABC_SHA256, BINARY, Folder, line, wait_for};

#[test]
fn an_update_adds_in_the_lists_own_format() {
    for flags in [
        "-a md5",
        "-a whirlpool",
        "-a md5,sha1 --tag",
        "--json",
        "-a md5,sha1 --hashdeep",
        "-z",
        "--base64",
        "--base64 --tag",
        "-b",
    ] {
        let folder = Folder::with(&["t/a"]);
        folder.run(&format!("{flags} -r t --update list")).ok();
        folder.write("t/b", "new");
        folder.run("-r ./t --update list").ok();
        let expected = folder.run(&format!("{flags} t/a ./t/b")).ok();
        assert_eq!(read(&folder, "list"), expected, "{flags}");
        // A file that has changed keeps its entry, or an audit could never notice.
        folder.write("t/a", "changed");
        folder.run("-r t --update list").ok();
        assert_eq!(read(&folder, "list"), expected, "{flags}");
    }
}

#[test]
fn an_update_spares_what_it_cannot_extend() {
    let folder = Folder::with(&["a", "b"]);
    folder.write("list", format!("A title\r\n{ABC_MD5}  a"));
    folder.run("--update list a b").ok();
    assert_eq!(read(&folder, "list"), format!("A title\r\n{}", md5_lines(&["a", "b"])));
    folder.write("notes", "not a list\n");
    folder.run("--update notes a").fails("left as it is");
    assert_eq!(read(&folder, "notes"), "not a list\n");
}

#[test]
fn a_killed_update_keeps_all_and_resumes() {
    let folder = Folder::with(&["a", "b", "c"]);
    folder.write("list", md5_lines(&["a"]));
    folder.shell("mkfifo slow").ok();
    let mut child =
        folder.command(BINARY).args(["--update", "list", "a", "b", "slow", "c"]).spawn().unwrap();
    wait_for(Duration::from_secs(20), || read(&folder, "list") == md5_lines(&["a", "b"]));
    child.kill().unwrap();
    child.wait().unwrap();
    folder.shell("printf x >slow & \"$0\" --update list a b slow c").ok();
    assert_eq!(
        read(&folder, "list"),
        md5_lines(&["a", "b"]) + &line(Algorithm::Md5, "x", "slow") + &md5_lines(&["c"])
    );
}

#[test]
fn an_update_keeps_the_line_ends_of_windows() {
    let folder = Folder::with(&["a", "b"]);
    folder.write("list", format!("{ABC_MD5}  a\r\n"));
    folder.run("--update list a b").ok();
    assert_eq!(read(&folder, "list"), md5_lines(&["a", "b"]).replace('\n', "\r\n"));
}

#[test]
fn a_form_that_we_do_not_write_is_not_extended() {
    let folder = Folder::with(&["a", "b"]);
    let other = "1".repeat(64);
    for (name, content, cause) in [
        ("list.csv", format!("a,{ABC_MD5}\n"), "does not write"),
        ("list.csv", format!("{ABC_MD5},a\n"), "does not write"),
        ("list.tsv", format!("{ABC_MD5}\ta\n"), "does not write"),
        ("a.md5", format!("{ABC_MD5}\n"), "does not write"),
        ("SM3SUMS", format!("{other}  a\n"), "\"SM3\" is not supported"),
        ("list", format!("{other}  a\n"), "its algorithm is unknown"),
    ] {
        folder.write(name, &content);
        folder.run(&format!("a b --update {name}")).fails(cause);
        assert_eq!(read(&folder, name), content);
    }
    folder.run("-a sha256 a b --update list").ok();
    assert_eq!(read(&folder, "list"), format!("{other}  a\n{ABC_SHA256}  b\n"));
}

#[test]
fn digests_are_tagged_in_a_list_that_is_named_after_another_algorithm() {
    let folder = Folder::with(&["a", "b"]);
    folder.write("B3SUMS", crate::line(abreast::Algorithm::Sha256, "abc", "a"));
    folder.run("b --update B3SUMS").ok();
    assert_eq!(folder.run("-c B3SUMS").ok(), "a: OK\nb: OK\n");
    assert!(read(&folder, "B3SUMS").contains("SHA256 (b) = "));
}

#[test]
fn an_update_never_lists_the_same_files_under_other_names() {
    for (first, second, cause) in [
        ("cd d; \"$0\" -r -o ../L", "\"$0\" -r d --update L", "relative to d;"),
        ("cd d; \"$0\" -r -o ../L", "\"$0\" d/* --update L", "relative to d;"),
        ("cd d; \"$0\" -r -o ../L", "\"$0\" -r --update L", "relative to ./d;"),
        ("\"$0\" -r d -o d/L; ln -s d/L L", "cd d; \"$0\" -r --update L", "relative to /"),
        ("\"$0\" -r d -o L; ln -s d link", "\"$0\" -r link --update L", "another path"),
    ] {
        let folder = Folder::with(&["README", "d/README", "d/a"]);
        folder.shell(first).ok();
        let before = read(&folder, "L");
        folder.shell(second).fails(cause);
        assert_eq!(read(&folder, "L"), before);
    }
}

/// A link stands in for a file system that finds one file under both spellings.
#[cfg(target_os = "linux")]
#[test]
fn two_spellings_of_an_accent_are_one_entry_only_if_they_are_one_file() {
    let (composed, decomposed) = ("caf\u{e9}", "cafe\u{301}");
    let folder = Folder::with(&[composed]);
    std::os::unix::fs::symlink(composed, folder.path(decomposed)).unwrap();
    folder.write("list", md5_lines(&[decomposed]));
    folder.run(&format!("{composed} --update list")).ok();
    assert_eq!(read(&folder, "list"), md5_lines(&[decomposed]));

    std::fs::remove_file(folder.path(decomposed)).unwrap();
    folder.write(decomposed, "abc");
    folder.run(&format!("{composed} --update list")).ok();
    assert_eq!(read(&folder, "list"), md5_lines(&[decomposed, composed]));
}
