//! Files that are written to, or replaced, while the command runs.

#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::path::Path;
use std::process::Stdio;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use abreast::Algorithm::{Blake3, Md5, Sha1};

use crate::faults::{PATIENCE, figure, spawn};
use crate::{BINARY, Folder, Ran, line, wait_for};

const LEN: usize = 200 << 20;
const CHANGED: &str = "the file changed while it was read";
/// This alters bytes that have been read already, and leaves the size as it is.
const OVERWRITE: &str = "printf x | dd of=t/f conv=notrunc status=none";

/// Runs `script` while the command is stopped in the middle of `t/f`, which holds zeros.
fn run_with_change(folder: &Folder, command: &str, script: &str) -> Ran {
    let file = File::create(folder.path("t/f")).unwrap();
    file.set_len(LEN as u64).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    let mut shell = folder.command("sh");
    shell.args(["-c", &format!("exec {command}"), BINARY]);
    let child = shell.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let pid = rustix::process::Pid::from_child(&child);
    let process = Path::new("/proc").join(child.id().to_string());
    let is_mapped = || fs::read_to_string(process.join("maps")).unwrap().contains("/t/f\n");
    let has_ended = || fs::read_to_string(process.join("stat")).unwrap().contains(") Z ");
    wait_for(PATIENCE, || figure(&child, "io", "rchar:") > 1 << 20 || is_mapped() || has_ended());
    rustix::process::kill_process(pid, rustix::process::Signal::STOP).unwrap();
    wait_for(PATIENCE, || {
        has_ended() || fs::read_to_string(process.join("stat")).unwrap().contains(") T ")
    });
    let is_open = fs::read_dir(process.join("fd"))
        .into_iter()
        .flatten()
        .flatten()
        .any(|fd| fs::read_link(fd.path()).is_ok_and(|it| it.ends_with("t/f")));
    let was_in_time = is_open && figure(&child, "io", "rchar:") < LEN as u64 - (8 << 20);
    folder.shell(script).ok();
    rustix::process::kill_process(pid, rustix::process::Signal::CONT).unwrap();
    let ran = child.wait_with_output().unwrap().into();
    // On a busy machine, the command can finish before this thread gets to stop it.
    if was_in_time { ran } else { run_with_change(folder, command, script) }
}

#[test]
fn the_line_is_printed_and_the_run_fails() {
    let folder = Folder::with(&["t/a"]);
    for (script, len) in
        [(format!("truncate -s {} t/f", LEN + 1000), LEN + 1000), (OVERWRITE.into(), LEN)]
    {
        let printed = run_with_change(&folder, "\"$0\" -a sha1 t/f t/a", &script).fails(CHANGED);
        assert_eq!(printed, line(Sha1, vec![0; len], "t/f") + &line(Sha1, "abc", "t/a"));
        let printed = run_with_change(&folder, "\"$0\" --etag=1GiB t/f", &script).fails(CHANGED);
        assert!(printed.ends_with("  t/f\n"));
    }
    run_with_change(&folder, "\"$0\" -a sha1 <t/f", OVERWRITE).fails(CHANGED);
}

#[test]
fn a_file_that_shrinks_gets_no_line() {
    let folder = Folder::with(&["t/a"]);
    for len in [LEN - 1000, 0] {
        let printed =
            run_with_change(&folder, "\"$0\" -a sha1 t/f t/a", &format!("truncate -s {len} t/f"))
                .fails(CHANGED);
        assert_eq!(printed, line(Sha1, "abc", "t/a"));
    }
}

/// Each core maps windows of its own.
#[test]
fn a_lone_blake3_file_is_watched_as_any_other() {
    let (folder, content) = (Folder::with(&["t/a"]), abreast_testkit::bytes(1, 21_000_001));
    folder.write("whole", &content);
    assert_eq!(folder.run("-a blake3 whole").ok(), line(Blake3, &content, "whole"));

    let run =
        |script: &str| run_with_change(&folder, "\"$0\" -a blake3 t/f", script).fails(CHANGED);
    assert_eq!(run(OVERWRITE), line(Blake3, vec![0; LEN], "t/f"));
    for len in [LEN - 1000, 0] {
        assert_eq!(run(&format!("truncate -s {len} t/f")), "");
    }
}

/// A page that is lost from a mapping reads as zeros, which these files never hold.
#[test]
fn files_that_are_cut_again_and_again_kill_nothing_and_pass_nothing() {
    let (folder, content) = (Folder::new(), abreast_testkit::bytes(1, 4 << 20));
    let names = ["t/0", "t/1", "t/2", "t/3"];
    names.iter().for_each(|name| folder.write(name, &content));
    let (is_done, half) = (AtomicBool::new(false), &content[..2 << 20]);
    let runs = std::thread::scope(|scope| {
        scope.spawn(|| {
            for name in names.iter().cycle().take_while(|_| !is_done.load(Relaxed)) {
                // The whole file comes back under a new inode, so a reader sees it only shrink.
                File::options()
                    .write(true)
                    .open(folder.path(name))
                    .unwrap()
                    .set_len(half.len() as u64)
                    .unwrap();
                folder.write("new", &content);
                fs::rename(folder.path("new"), folder.path(name)).unwrap();
            }
        });
        let runs =
            Vec::from_iter((0..40).map(|_| spawn(&folder, "-a sha1 -r t").wait_with_output()));
        is_done.store(true, Relaxed);
        runs
    });
    let right = names.map(|name| line(Sha1, &content, name) + &line(Sha1, half, name)).concat();
    let runs = Vec::from_iter(runs.into_iter().map(|run| Ran::from(run.unwrap())));
    for Ran { status, out, err, .. } in &runs {
        assert!(out.lines().all(|line| right.contains(line)), "{out}");
        assert!(
            *status == Some(0) || *status == Some(1) && err.contains(CHANGED),
            "{status:?} {err}"
        );
    }
    assert!(runs.iter().any(|run| run.status == Some(1)), "no file was cut while it was read");
}

#[test]
fn no_list_records_it() {
    let folder = Folder::with(&["t/a"]);
    for flag in ["-o", "--update"] {
        run_with_change(&folder, &format!("\"$0\" -a sha1 -r t {flag} list"), OVERWRITE)
            .fails(CHANGED);
        assert_eq!(fs::read_to_string(folder.path("list")).unwrap(), line(Sha1, "abc", "t/a"));
    }
}

#[test]
fn no_check_passes_it_but_gnu_s() {
    let folder = Folder::with(&["t/f"]);
    folder.write("SHA1SUMS", line(Sha1, vec![0; LEN], "t/f"));
    let printed = run_with_change(&folder, "\"$0\" -c SHA1SUMS", OVERWRITE).fails(CHANGED);
    assert_eq!(printed, "t/f: FAILED open or read\n");
    let audit = run_with_change(&folder, "\"$0\" --audit SHA1SUMS t", OVERWRITE);
    assert!(audit.status == Some(1) && (audit.out + &audit.err).contains(CHANGED));

    std::os::unix::fs::symlink(BINARY, folder.path("sha1sum")).unwrap();
    assert_eq!(run_with_change(&folder, "./sha1sum -c SHA1SUMS", OVERWRITE).ok(), "t/f: OK\n");
}

#[test]
fn a_new_link_or_other_permissions_are_no_change() {
    let folder = Folder::with(&["t/f"]);
    run_with_change(&folder, "\"$0\" -a sha1 t/f", "ln -f t/f link; chmod 600 t/f").ok();
}

/// The walk has listed the folder by the time the first line is out. The full pipe then stops the
/// only thread, long before it reaches the last file.
#[test]
fn a_file_that_turns_into_a_fifo_hangs_nothing() {
    let folder = Folder::with(&["t/z"]);
    for index in 0..3000 {
        folder.write(format!("t/{index:0200}"), "");
    }
    let mut child = spawn(&folder, "-j1 -a md5 -r t");
    std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    folder.shell("rm t/z; mkfifo t/z").ok();
    let printed =
        Ran::from(child.wait_with_output().unwrap()).fails("t/z: it is no longer a regular");
    assert!(printed.ends_with(&line(Md5, "", &format!("t/{:0200}", 2999))));
}
