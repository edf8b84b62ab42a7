//! ETags and torrents. `.ci/interop` checks both against other programs.

use abreast::Algorithm::{Md5, Sha1, Sha256};
use abreast::{Algorithm, hash};
use abreast_testkit::bytes;
use base64::Engine;

use crate::{ABC_MD5, Folder};

fn digests(algorithm: Algorithm, data: &[u8], len: usize) -> Vec<u8> {
    data.chunks(len).flat_map(|piece| hash(algorithm, piece).to_vec()).collect()
}

#[test]
fn a_known_etag() {
    let (folder, etag) = (Folder::with(&["small"]), "b2add96cc9702bbf4efb0ccdfc6b7747-3");
    folder.write("f", [b'A', b'B', b'C'].map(|letter| vec![letter; 5 << 20]).concat());
    for flags in ["--etag=5MiB", "--etag=5mb -j1", "--etag=5242880 --sequential"] {
        assert_eq!(
            folder.run(&format!("{flags} f small")).ok(),
            format!("{etag}  f\n{ABC_MD5}  small\n")
        );
    }
    assert_eq!(folder.shell("cat f | \"$0\" --etag=5MiB").ok(), format!("{etag}  -\n"));
    for list in [format!("{etag}  f"), format!("\"{etag}\"  f"), format!("f,\"{etag}\"")] {
        folder.write("list", list);
        assert_eq!(folder.run("-c list").ok(), "f: OK\n");
    }
    for flags in [
        "--etag",
        "--etag=7MiB --json",
        "--etag=15MiB --tag",
        "--etag -a sha256",
        "--etag=6MiB -a sha1",
    ] {
        folder.run(&format!("{flags} f small -o list")).ok();
        assert_eq!(folder.run("-c list").ok(), "f: OK\nsmall: OK\n", "{flags}");
    }
    folder.write(
        "list",
        format!("{}  f\n{}  f\n", etag.replace("-3", "-2"), etag.replace("b2", "b3")),
    );
    assert_eq!(folder.run("-c list").fails("unusual part size"), "f: FAILED\nf: FAILED\n");
}

#[test]
fn etags_around_the_part_size() {
    let folder = Folder::new();
    for len in [0, 4095, 4096, 4097, 8192, 300_000] {
        let data = bytes(len as u64, len);
        folder.write("f", &data);
        for algorithm in [Md5, Sha256] {
            let digest = if len < 4096 {
                hash(algorithm, &data)
            } else {
                hash(algorithm, digests(algorithm, &data, 4096))
            };
            let text = if algorithm == Md5 {
                digest.to_string()
            } else {
                base64::prelude::BASE64_STANDARD.encode(digest)
            };
            let parts = if len < 4096 { String::new() } else { format!("-{}", len.div_ceil(4096)) };
            let script = format!("\"$0\" -a {algorithm} --etag=4KiB f - <f");
            assert_eq!(
                folder.shell(&script).warns("5 MiB"),
                format!("{text}{parts}  f\n{text}{parts}  -\n")
            );
            folder.write("list", format!("{text}{parts}  f\n"));
            assert_eq!(folder.run("-c --etag=4KiB list").warns("5 MiB"), "f: OK\n");
            folder.write("list", format!("{text}  f\n"));
            assert_eq!(folder.run("-c --etag=4KiB list").warns("5 MiB"), "f: OK\n");
        }
    }
    folder.run("--etag=8 f").fails("such as 16MiB");
    folder.run("--etag -a md5,sha1 f").fails("one algorithm");
}

#[test]
fn a_checksum_from_the_web_console_with_and_without_its_count() {
    let (folder, checksum) = (Folder::new(), "eS1aSUoSnbLv53dDOSSjmhilAUkzfJsEiZKg3+lCjBc=");
    folder.write("f", vec![0; 34_567_890]);
    folder.write("list", format!("{checksum}-3  f\n"));
    assert_eq!(folder.run("-c list").ok(), "f: OK\n");
    folder.write("list", format!("{checksum}  f\n"));
    assert_eq!(folder.run("-a sha256 -c --etag list").ok(), "f: OK\n");
    assert_eq!(folder.run("-a sha256 -c list").fails("did NOT match"), "f: FAILED\n");
    folder.write("f", vec![0; 20 << 20]);
    assert_eq!(folder.run("-c --etag list").fails("did NOT match"), "f: FAILED\n");
}

#[test]
fn part_sizes_that_s3_refuses_get_a_warning() {
    let folder = Folder::with(&["f"]);
    for len in [5_u64 << 20, 5 << 30] {
        folder.run(&format!("--etag={len} f")).ok();
    }
    for len in [(5_u64 << 20) - 1, (5 << 30) + 1] {
        let out = folder.run(&format!("--etag={len} f")).warns("from 5 MiB to 5 GiB");
        assert_eq!(out, format!("{ABC_MD5}  f\n"));
    }
}

const PIECE: usize = 32 << 10;
const FILES: [(&str, usize); 4] = [("a", 5 * PIECE - 100), ("b", 0), ("c", 20_000), ("d", 10)];

fn string(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [format!("{}:", bytes.as_ref().len()).as_bytes(), bytes.as_ref()].concat()
}

fn content(len: usize) -> Vec<u8> {
    bytes(len as u64, len)
}

fn v1(files: &[(&str, usize)]) -> Vec<u8> {
    let entries: String = files
        .iter()
        .map(|(name, len)| format!("d6:lengthi{len}e4:pathl{}:{name}ee", name.len()))
        .collect();
    let data: Vec<u8> = files.iter().flat_map(|&(_, len)| content(len)).collect();
    let head = format!("d4:infod5:filesl{entries}e4:name3:top12:piece lengthi{PIECE}e6:pieces");
    [head.as_bytes(), &string(digests(Sha1, &data, PIECE)), b"ee"].concat()
}

fn v2() -> Vec<u8> {
    let (mut tree, mut layers) = (Vec::new(), Vec::new());
    for (name, len) in FILES {
        tree.extend(format!("1:{name}d0:d6:lengthi{len}e").bytes());
        if len > 0 {
            let leaves = digests(Sha256, &content(len), 16 << 10);
            let root = abreast::merkle_root(Sha256, &leaves).unwrap();
            tree.extend([string("pieces root"), string(root)].concat());
            if len > PIECE {
                layers =
                    [string(root), string(&abreast::merkle_layers(Sha256, &leaves).unwrap()[0])]
                        .concat();
            }
        }
        tree.extend(b"ee");
    }
    let middle = format!("e12:meta versioni2e4:name3:top12:piece lengthi{PIECE}ee12:piece layersd");
    [b"d4:infod9:file treed", &tree[..], middle.as_bytes(), &layers, b"ee"].concat()
}

fn download(torrent: &[u8]) -> Folder {
    let folder = Folder::new();
    folder.write("t.torrent", torrent);
    FILES.iter().for_each(|&(name, len)| folder.write(format!("top/{name}"), content(len)));
    folder
}

#[test]
fn damaged_files_and_pieces_are_named() {
    let shared = "shared with other files, where the fault may lie";
    let v1_report = format!(
        "top/a: FAILED (pieces 1-2, 4)\ntop/c: FAILED (19999 bytes, should be 20000; pieces 4-5)\ntop/d: FAILED (piece 5; {shared})\n"
    );
    let v2_report =
        "top/a: FAILED (pieces 1-2)\ntop/c: FAILED (19999 bytes, should be 20000; piece 5)\n";
    for (torrent, report, summary) in
        [(v1(&FILES), &*v1_report, "4 of 6 pieces"), (v2(), v2_report, "3 of 7 pieces")]
    {
        let folder = download(&torrent);
        assert_eq!(
            folder.run("--torrent t.torrent").ok(),
            "top/a: OK\ntop/b: OK\ntop/c: OK\ntop/d: OK\n"
        );
        folder.run("--torrent t.torrent top").fails("give the folder that holds");

        let mut a = content(FILES[0].1);
        a[2 * PIECE - 1] ^= 1;
        a[2 * PIECE] ^= 1;
        folder.write("top/a", a);
        let mut c = content(20_000);
        c.pop();
        c[0] ^= 1;
        folder.write("top/c", c);
        assert_eq!(folder.run("--torrent t.torrent --quiet .").fails(summary), report);
    }
}

#[test]
fn extra_bytes_and_a_missing_empty_file_fail() {
    for torrent in [v1(&FILES), v2()] {
        let ran =
            download(&torrent).shell("echo >>top/d; rm top/b; \"$0\" --torrent t.torrent --quiet");
        assert_eq!(
            ran.fails("top/b: No such file"),
            "top/b: FAILED open or read\ntop/d: FAILED (11 bytes, should be 10)\n"
        );
    }
}

#[test]
fn absurd_torrents_are_refused() {
    let single = |len: &str, piece: &str| {
        format!("d4:infod6:lengthi{len}e4:name1:a12:piece lengthi{piece}e6:pieces0:ee").into_bytes()
    };
    let mut wrong_layer = v2();
    *wrong_layer.iter_mut().rev().nth(5).unwrap() ^= 1;
    let cases = [
        (b"d4:infod4:name1:a4:name1:bee".to_vec(), "a key is repeated"),
        (v1(&[(&"a".repeat(5000), 1)]), "longer than 4096"),
        (single("-1", "16384"), "negative"),
        (single("99999999999999999999999", "16384"), "past 1 PiB"),
        (single("1", "0"), "piece length"),
        (single("1000000000000", "1"), "33 million pieces"),
        (single("1", "16384"), "do not fit its length"),
        (wrong_layer, "does not give its file's root"),
        (["d4:infod9:file tree", &"d1:a".repeat(100_000)].concat().into_bytes(), "not a torrent"),
        (["d1:a", &"l".repeat(100_000)].concat().into_bytes(), "not a torrent"),
        (b"d4:info99999999999999999999:".to_vec(), "not a torrent"),
        (b"<html>".to_vec(), "not a torrent"),
    ];
    for (torrent, cause) in cases {
        assert_eq!(download(&torrent).run("--torrent t.torrent").fails(cause), "");
    }
}

#[test]
fn keys_may_be_unsorted_and_utf8_paths_win() {
    let torrent = [
        b"d4:infod6:pieces".as_slice(),
        &string(hash(Sha1, "abc")),
        b"10:name.utf-83:top4:name3:old12:piece lengthi016384e",
        b"5:filesld10:path.utf-8l2:\xc3\xa9e4:pathl1:ee6:lengthi3eeee1:ai1ee",
    ];
    let folder = Folder::with(&["top/\u{e9}"]);
    folder.write("t.torrent", torrent.concat());
    folder.write("top/e", "other");
    assert_eq!(folder.run("--torrent t.torrent").ok(), "top/\u{e9}: OK\n");
    // A client that knows only the older keys saves the file under those.
    folder.shell("rm -r top; mkdir old; printf abc >old/e").ok();
    assert_eq!(folder.run("--torrent t.torrent").warns("as old/e"), "old/e: OK\n");
}

#[test]
fn names_are_found_as_clients_save_them() {
    for (name, saved) in [
        ("AC/DC", "ACDC"),
        ("a\\b", "a\\b"),
        ("a\\b", "ab"),
        ("..", "_"),
        ("", "_"),
        ("/etc", "etc"),
        ("../outside", "..outside"),
        ("a\0\tb", "a_b"),
        ("why?", "why_"),
        ("cafe\u{301}", "caf\u{e9}"),
        (&format!("{}.flac", "a".repeat(300)), &format!("{}.flac", "a".repeat(240))),
    ] {
        let folder = Folder::new();
        folder.write("t.torrent", v1(&[(name, 5)]));
        folder.write("outside", content(5));
        folder.write("top/other", "");
        folder.run("--torrent t.torrent").fails("1 of 1 piece damaged or missing");
        folder.write(format!("top/{saved}"), content(5));
        let ran = folder.run("--torrent t.torrent");
        let out = if name == saved { ran.ok() } else { ran.warns("as a client would have") };
        assert_eq!(out, format!("top/{saved}: OK\n"));
    }
}

#[test]
fn one_file_does_not_stand_for_two() {
    let folder = Folder::new();
    folder.write("t.torrent", v1(&[("AC/DC.mp3", 5), ("ACDC.mp3", 5)]));
    folder.write("top/ACDC.mp3", content(5));
    let out = folder.run("--torrent t.torrent").fails("is another entry's");
    assert!(out.ends_with("FAILED open or read\ntop/ACDC.mp3: OK\n"), "{out}");
    folder.write("top/ACDC.1.mp3", content(5));
    assert_eq!(
        folder.run("--torrent t.torrent").warns("2 names"),
        "top/ACDC.mp3: OK\ntop/ACDC.1.mp3: OK\n"
    );
}

#[test]
fn a_read_error_is_not_called_damage() {
    // This file claims 4096 bytes and opens, but reading it fails.
    let broken = "/sys/class/net/lo/speed";
    if !std::fs::read(broken).is_err_and(|error| error.raw_os_error() == Some(22)) {
        return eprintln!("skipped: this system has no {broken}");
    }
    let folder = Folder::new();
    folder.write("t.torrent", v1(&[("a", PIECE + 9), ("b", 4096)]));
    folder.write("top/a", content(PIECE + 9));
    let ran = folder.shell(&format!("ln -s {broken} top/b; \"$0\" --torrent t.torrent"));
    for told in ["top/a: it shares piece 1 with a file", "1 of 2 pieces could not be read"] {
        assert!(ran.err.contains(told) && !ran.err.contains("damaged"), "{ran:?}");
    }
    assert_eq!(
        ran.fails("Invalid argument"),
        "top/a: FAILED open or read\ntop/b: FAILED open or read\n"
    );
}
