//! Delete or damage any one file of a tree: every job names exactly that file, with the same status.

#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::fs;

use abreast::Algorithm::Sha256;
use abreast_testkit::bytes;
use serde_json::{Value, json};

use crate::{ABC_MD5, ABC_SHA256, Folder};

/// Each makes a twin of the name `N`, which a careless reader would take for that name. The twins
/// have three bytes, so a 3 could be their size.
const TWINS: [&str; 24] = [
    "3 N",
    "3  N",
    "3,N",
    "N 3",
    "#N",
    "# N",
    "; N",
    "\"N\"",
    "'N'",
    "`N`",
    "N ",
    " N",
    "N\t",
    "*N",
    "N\n",
    "N\r",
    "x\nN",
    "\\N",
    "d\\N",
    "d/N",
    "./N",
    "MD5 N",
    "SHA256 N",
    "N (3 bytes)",
];
const STEMS: [&str; 9] =
    ["a.txt", "b", "12", "Total", "md5", "MD5", "SHA256", "\u{e9}", "e\u{301}"];
const LAYOUTS: [&str; 8] =
    ["", "-b", "--tag", "--base64", "--hashdeep", "--json", "-z", "-a md5,crc32 --tag"];

/// Each name with its content. A stem has the same content as its twins.
fn tree(seed: u64) -> BTreeMap<String, String> {
    let mut files = BTreeMap::new();
    for dice in bytes(seed, 4 * (1 + seed as usize % 5)).chunks(4) {
        let pick = |die: u8, from: &[&'static str]| from[usize::from(die) % from.len()];
        let spelled = |text: &str| match text.split_once(' ').unwrap_or((text, "")) {
            ("MD5", _) => text.replacen("MD5", ABC_MD5, 1),
            ("SHA256", _) => text.replacen("SHA256", ABC_SHA256, 1),
            _ => text.replace("./", ". /"),
        };
        let stem = spelled(pick(dice[0], &STEMS));
        let twins = dice[1..3].iter().map(|&die| spelled(pick(die, &TWINS)).replace('N', &stem));
        let content = if dice[3] % 2 == 0 { "abc".into() } else { format!("{:03}", dice[0]) };
        files.extend(twins.chain([stem.clone()]).map(|name| (name, content.clone())));
    }
    files
}

/// Lists the folder `t` in every format, and returns the lists' names.
fn write_lists(folder: &Folder, files: &BTreeMap<String, String>) -> Vec<String> {
    let mut lists = Vec::new();
    for (number, layout) in LAYOUTS.iter().enumerate() {
        folder.write(number.to_string(), folder.run(&format!("-C t -r {layout}")).bytes);
        lists.push(number.to_string());
    }
    let (mut table, mut records) = ("path,size,sha256\r\n".to_owned(), Vec::new());
    for (name, content) in files {
        let (digest, size) = (abreast::hash(Sha256, content).to_string(), content.len());
        // As spreadsheets do, only the cells that need quotes get them.
        let cell = match name.contains([',', '"', '\n', '\r']) {
            true => format!("\"{}\"", name.replace('"', "\"\"")),
            false => name.clone(),
        };
        table += &format!("{cell},{size},{digest}\r\n");
        records.push(json!({ "name": name, "size": size, "sha256": digest }));
    }
    folder.write("table", table);
    folder.write("document", format!("{:#}", json!({ "files": records })));
    folder.run("--refresh timed t").ok();
    lists.extend(["table", "document", "timed"].map(String::from));
    lists
}

#[test]
fn every_job_names_the_one_file_that_is_lost_or_damaged() {
    for seed in 0..64 {
        let (folder, files) = (Folder::new(), tree(seed));
        for top in ["t", "original", "bag"] {
            files.iter().for_each(|(name, content)| folder.write(format!("{top}/{name}"), content));
        }
        assert_eq!(folder.run("--make-bag bag").status, Some(0));
        // Each job, with what its paths start with.
        let mut jobs =
            vec![("--compare original t".to_owned(), "t/"), ("--bag bag".into(), "bag/data/")];
        for list in write_lists(&folder, &files) {
            jobs.extend([(format!("-C t -c ../{list}"), ""), (format!("--audit {list} t"), "t/")]);
        }
        let assert_findings = |jobs: &[(String, &str)], expected: Option<(&str, &str)>| {
            for (job, top) in jobs {
                let ran = folder.run(&format!("{job} --json"));
                let lines = ran.out.lines().map(|line| line.parse::<Value>().unwrap());
                let (sound, others): (Vec<_>, Vec<_>) =
                    lines.filter(|it| it["path"].is_string()).partition(|it| it["status"] == "ok");
                let found: Vec<_> =
                    others.iter().map(|it| json!([it["path"], it["status"]])).collect();
                let expected =
                    expected.map(|(name, status)| json!([format!("{top}{name}"), status]));
                let context = format!("seed {seed}, {job}, {files:?}: {}", ran.err);
                assert_eq!(found, expected.as_slice(), "{context}");
                assert!(sound.len() + found.len() >= files.len(), "{context}");
                let fails = expected.is_some() && !job.starts_with("--refresh");
                assert_eq!(ran.status, Some(fails.into()), "{context}");
            }
        };
        assert_findings(&jobs, None);

        jobs.push(("--refresh timed t".into(), "t/"));
        let victim = files.keys().nth(seed as usize / 5 % files.len()).unwrap();
        let (copies, timed) =
            (["t", "bag/data"].map(|top| folder.path(top).join(victim)), folder.path("timed"));
        let listed = fs::read(&timed).unwrap();
        copies.iter().for_each(|path| fs::write(path, "damage").unwrap());
        assert_findings(&jobs, Some((victim, "changed")));
        fs::write(timed, listed).unwrap();
        copies.iter().for_each(|path| fs::remove_file(path).unwrap());
        assert_findings(&jobs, Some((victim, "missing")));
    }
}

#[test]
fn what_is_no_file_is_missing_to_every_job() {
    for stand_in in ["ln -s nowhere", "mkdir", "ln -s ."] {
        let folder = Folder::with(&["t/data/a", "t/data/b", "t/data/c", "original/a"]);
        folder.write("t/bagit.txt", "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n");
        folder.shell("cp t/data/* original; cd t; \"$0\" -r data -o manifest-sha256.txt").ok();
        folder
            .shell(&format!("\"$0\" --refresh timed t/data; rm t/data/a; {stand_in} t/data/a"))
            .ok();
        for job in [
            "-C t -c manifest-sha256.txt",
            "-C t --audit manifest-sha256.txt data",
            "--compare original t/data",
            "--refresh timed t/data",
            "--bag t",
        ] {
            let out = folder.run(&format!("{job} --json --quiet")).out;
            assert!(out.contains(r#"data/a","status":"missing""#), "{stand_in}, {job}: {out}");
        }
    }
}

#[test]
fn a_backslash_is_no_separator_in_a_copy_or_a_bag() {
    let folder = Folder::with(&["original/d\\x", "copy/d/x", "bag/d\\x", "bag/d/other"]);
    folder.shell("\"$0\" --make-bag bag; mv bag/data/d?x bag/data/d/x").ok();
    assert!(folder.run("--compare original copy").fails("").contains("moved from"));
    assert!(folder.run("--bag bag").fails("").contains("x: missing"));
}
