//! `--scrub`, and long reads that are watched or interrupted.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use crate::refreshing::{REFRESH, collection};
use crate::{BINARY, Folder, wait_for};

/// Ten files of 100 bytes.
fn even_collection() -> Folder {
    let folder = Folder::new();
    (0..10).for_each(|it| folder.write_at(&format!("t/{it}"), &it.to_string().repeat(100), 1 + it));
    folder.run(REFRESH).ok();
    folder
}

fn summary(folder: &Folder, flags: &str) -> Value {
    let out = folder.run(&format!("{REFRESH} --json {flags}")).out;
    out.lines().last().unwrap().parse::<Value>().unwrap()["summary"].take()
}

#[test]
fn a_scrub_reads_its_amount_and_at_least_one_file() {
    let folder = even_collection();
    for (amount, files) in
        [("10%", 1), ("35%", 3), ("100%", 10), ("499B", 4), ("1B", 1), ("1h", 10)]
    {
        let summary = summary(&folder, &format!("--scrub {amount}"));
        assert_eq!(summary["read"], json!({ "files": files, "bytes": 100 * files }), "{amount}");
        assert_eq!(summary["trusted"]["files"], 10 - files, "{amount}");
    }
    folder.run("--refresh list t --scrub 10").fails("such as 10%");
    folder.run("--refresh typo t --scrub 10%").fails("nothing to verify against");
    assert!(!folder.path("typo").exists());
}

#[test]
fn successive_scrubs_cover_everything() {
    let folder = even_collection();
    let dated = |entry: String| entry + r#","verified":"2001-01-01T00:00:00Z"}"#;
    folder.write(
        "list",
        folder.entries("list").into_iter().map(dated).collect::<Vec<String>>().join("\n"),
    );
    for run in 1..=5 {
        let age = summary(&folder, "--scrub 20%")["oldest_verification_seconds"].as_u64().unwrap();
        assert_eq!(age > 86_400, run < 5, "run {run}: {age}");
    }
    folder.decay("t/9");
    let passes = [(); 6].map(|()| summary(&folder, "--scrub 20%")["passed"] == true);
    assert_eq!(passes, [true, true, true, true, false, false]);
}

#[test]
fn a_scrub_ends_when_its_time_is_up() {
    let folder = collection();
    add_endless_file(&folder);
    assert!(summary(&folder, "--scrub 100ms")["trusted"]["files"].as_u64() >= Some(1));
}

/// Lists 2 TB of holes, which would take many minutes to read, as verified last.
fn add_endless_file(folder: &Folder) {
    let (mut list, digest) = (folder.list(), "0".repeat(64));
    let file = File::create(folder.path("t/z")).unwrap();
    file.set_len(2 << 40).and_then(|()| file.set_modified(std::time::UNIX_EPOCH)).unwrap();
    let date = list.rsplit_once(r#""verified":"#).unwrap().1.to_owned();
    list += &format!(
        r#"{{"path":"z","size":{},"sha256":"{digest}","mtime_ns":"0","verified":{date}"#,
        2_u64 << 40
    );
    folder.write("list", list);
}

#[test]
fn damage_is_printed_at_once_and_outlasts_a_kill() {
    for job in ["--audit list t", "--refresh list t --full", "--refresh list t --scrub 100%"] {
        let folder = collection();
        add_endless_file(&folder);
        folder.decay("t/a");
        let mut child =
            folder.command(BINARY).args(job.split(' ')).stdout(Stdio::piped()).spawn().unwrap();
        let first_line = BufReader::new(child.stdout.take().unwrap()).lines().next();
        let is_refresh = job.starts_with("--refresh");
        let has_saved = || {
            wait_for(Duration::from_secs(60), || {
                !is_refresh || folder.list().contains(r#""seen_path":"sub/e""#)
            })
        };
        let waited = std::panic::catch_unwind(std::panic::AssertUnwindSafe(has_saved));
        child.kill().and_then(|()| child.wait()).unwrap();
        waited.unwrap();
        assert_eq!(first_line.unwrap().unwrap(), "t/a: corrupt", "{job}");

        if is_refresh {
            folder.shell("touch t/a").ok();
            assert!(folder.run(REFRESH).fails("").starts_with("t/a: corrupt\n"), "{job}");
            assert!(!folder.list().contains("seen_path"));
        }
    }
}
