//! What a person sees. util-linux's `script` provides the terminal.

#![cfg(target_os = "linux")]

use std::io::{Read, Write};
use std::process::{Child, Stdio};

use crate::writing::md5_lines;
use crate::{ABC_MD5, BINARY, Folder};

/// Starts a shell script at a terminal. In it, `$A` is the command.
fn start(folder: &Folder, script: &str) -> Child {
    let mut command = folder.command("timeout");
    command.args(["120", "script", "-qec", script, "/dev/null"]);
    command.envs([("A", BINARY), ("SHELL", "/bin/sh"), ("TERM", "xterm")]);
    for name in ["NO_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "CI"] {
        command.env_remove(name);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}

fn wait_to_see(child: &mut Child, text: &str) {
    let (mut seen, mut byte) = (Vec::new(), [0]);
    while !seen.ends_with(text.as_bytes()) {
        let len = child.stdout.as_mut().unwrap().read(&mut byte).unwrap();
        assert_eq!(len, 1, "no {text:?} in {:?}", String::from_utf8_lossy(&seen));
        seen.push(byte[0]);
    }
}

fn type_in(child: &mut Child, text: &str) {
    child.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
}

/// The exit status, and all that has yet to be shown.
fn finish(mut child: Child) -> (Option<i32>, String) {
    let mut rest = String::new();
    child.stdout.take().unwrap().read_to_string(&mut rest).unwrap();
    (child.wait().unwrap().code(), rest.replace("\r\n", "\n"))
}

fn screen(folder: &Folder, script: &str) -> String {
    finish(start(folder, script)).1
}

/// `good` passes, and `bad` has a changed file too.
fn with_lists() -> Folder {
    let folder = Folder::with(&["t/a", "t/b"]);
    folder.write("t/c", "changed");
    folder.write("good", md5_lines(&["t/a", "t/b"]));
    folder.write("bad", md5_lines(&["t/a", "t/c"]));
    folder
}

#[test]
fn a_check_closes_with_a_count() {
    let folder = with_lists();
    folder.write("damaged", md5_lines(&["t/a"]) + &ABC_MD5[1..] + "  t/b\n");
    let plain = |flags: &str| screen(&folder, &format!("NO_COLOR=1 $A --no-progress -c {flags}"));
    assert_eq!(plain("good"), "t/a: OK\nt/b: OK\n2 OK\n");
    assert!(plain("good bad").ends_with("did NOT match\n3 OK, 1 FAILED\n"));
    assert!(plain("bad --quiet").ends_with("\n1 OK, 1 FAILED\n"));
    assert!(plain("damaged typo").ends_with("\n1 OK, 2 lists FAILED\n"));
    assert_eq!(plain("good --quiet") + &plain("bad --status"), "");
    assert!(plain("good --json").lines().all(|line| line.starts_with('{')));
}

#[test]
fn verdicts_have_colour() {
    let folder = with_lists();
    let (green, red, end) = ("\x1b[32m", "\x1b[1m\x1b[31m", "\x1b[0m");
    let checked = screen(&folder, "$A -c bad 2>/dev/null");
    let lines = format!("t/a: {green}OK{end}\nt/c: {red}FAILED{end}\n");
    assert_eq!(checked, format!("{lines}{green}1 OK{end}, {red}1 FAILED{end}\n"));
    let audited = screen(&folder, "$A --audit bad t");
    assert!(audited.contains(&format!("t/c: {red}changed{end}\n")));
    assert!(audited.contains(&format!("\naudit {red}FAILED{end}: 1 un")));
    assert!(screen(&folder, "$A --make-bag t").contains(&format!("t: {green}valid (")));
    assert!(!screen(&folder, "TERM=dumb $A --bag t").contains('\x1b'));
}

#[test]
fn pipes_and_the_names_of_gnu_get_nothing_extra() {
    let folder = with_lists();
    let expected = "t/a: OK\nt/b: OK\n";
    assert_eq!(screen(&folder, "CLICOLOR_FORCE=1 $A --no-progress -c good | cat"), expected);
    assert_eq!(screen(&folder, "ln -s $A md5sum; ./md5sum -c good 2>&1"), expected);
    assert_eq!(screen(&folder, "./md5sum t"), "md5sum: t: Is a directory\n");
    assert_eq!(folder.run("t").err, "abreast: t: Is a directory\n");
}

#[test]
fn a_folder_brings_up_the_flag_for_it_once() {
    let shown = screen(&with_lists(), "$A t t");
    let hint = "abreast: to hash the files below a folder, add -r\n";
    assert_eq!(shown, "abreast: t: Is a directory\n".repeat(2) + hint);
    assert!(screen(&with_lists(), "$A -c t").contains("add -r\n"));
}

#[test]
fn a_bare_check_says_that_it_waits() {
    let folder = with_lists();
    let mut child = start(&folder, "NO_COLOR=1 $A -c");
    wait_to_see(&mut child, "waiting for a list");
    type_in(&mut child, &(md5_lines(&["t/a"]) + "\x04"));
    let (status, rest) = finish(child);
    assert!(status == Some(0) && rest.contains("t/a: OK\n"), "{rest:?}");
    assert!(!screen(&folder, "$A -c < good").contains("waiting"));
}

#[test]
fn an_audit_of_a_huge_file_has_a_bar_that_ctrl_c_clears() {
    let folder = Folder::with(&["t/huge"]);
    folder.write("list", md5_lines(&["huge"]));
    let mut child = start(&folder, "truncate -s 500G t/huge; exec $A --audit list t");
    wait_to_see(&mut child, "B/s");
    type_in(&mut child, "\x03");
    let (status, rest) = finish(child);
    assert_eq!(status, Some(128 + 2));
    assert!(rest.contains("\r\x1b[J") && !rest.contains('\n'), "{rest:?}");
}
