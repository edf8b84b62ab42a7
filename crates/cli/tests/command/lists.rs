//! Checksum files as people and other tools write them.

use std::fs;
use std::os::unix::fs::symlink;

use crate::{ABC_MD5, ABC_SHA256, BINARY, Folder, Ran};

const ABC_BASE64: &str = "ungWv48Bz+pBQUDeXa4iI7ADYaOWF3qctBD/YfIAFa0=";

/// One entry for `dir/a é.txt` in each format.
fn formats() -> Vec<String> {
    let (name, hex, upper) = ("dir/a é.txt", ABC_SHA256, ABC_SHA256.to_uppercase());
    let grouped = |text: &str, len| {
        text.as_bytes()
            .chunks(len)
            .map(|group| str::from_utf8(group).unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    vec![
        format!("{hex}  {name}\n"),
        format!("{upper} *{name}"),
        format!("{hex} {name}\n"),
        format!("{hex}\t{name}\n"),
        format!("{hex},{name}\n,\n"),
        format!("\"{hex}\";\"{name}\"\n"),
        format!("{hex} | {name}\n"),
        format!("{name}  {hex}\n"),
        format!("{name},{hex}\n"),
        format!("{name}: {hex}\n"),
        format!("{ABC_BASE64}  {name}\n"),
        format!("SHA256 ({name}) = {ABC_BASE64}\n"),
        format!("SHA2-256({name})= {hex}\n"),
        format!("sha256 ({name}) = {hex}\nMD5 ({name}) = {ABC_MD5}\n"),
        format!(
            "SHA256 hash of {name}:\n{hex}\nCertUtil: -hashfile command completed successfully.\n"
        ),
        format!("SHA256 hash of file {name}:\n{}\n", grouped(hex, 2)),
        format!("\nAlgorithm  Hash  Path\n---------  ----  ----\nSHA256     {upper}   {name}   \n"),
        format!("\"Algorithm\",\"Hash\",\"Path\"\n\"SHA256\",\"{upper}\",\"{name}\"\n"),
        format!(
            "Algorithm : SHA256\nHash      : {}\n            {}\nPath      : {name}\n",
            &upper[..50],
            &upper[50..]
        ),
        format!("{name}: {}\n   {}\n", grouped(&upper[..40], 8), grouped(&upper[40..], 8)),
        format!(
            "%%%% HASHDEEP-1.0\n%%%% size,tiger,sha256,filename\n## a note\n3,00,{hex},{name}\n"
        ),
        format!("{{\"path\":\"{name}\",\"size\":3,\"sha256\":\"{hex}\",\"other\":1}}\n"),
    ]
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(to_bytes).collect()
}

/// The same list as it is saved in many ways.
fn savings(list: &str) -> Vec<Vec<u8>> {
    let escaped = list.replace("\n---------", "\n- ---------");
    let signed = format!(
        "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA1\n\n{escaped}\n-----BEGIN PGP SIGNATURE-----\n\nAAAA\n=AAAA\n-----END PGP SIGNATURE-----\n"
    );
    let mut savings = vec![
        list.into(),
        list.replace('\n', "\r\n").into(),
        list.replace('\n', "\r").into(),
        format!("\u{feff}{list}").into(),
        format!("Checksums of release 2:\n\n# a comment\n{list}\n\n").into(),
        list.replace('é', "e\u{301}").into(),
        utf16(&list.replace('\n', "\r\n"), u16::to_le_bytes),
        utf16(&signed, u16::to_be_bytes),
    ];
    savings.extend(
        (!list.starts_with('{'))
            .then(|| utf16(&list.replace("dir/", ".\\dir\\"), u16::to_le_bytes)),
    );
    savings
}

#[test]
fn every_format_saved_in_every_way_passes_a_good_file_and_fails_a_bad_one() {
    let folder = Folder::new();
    for (content, status, result) in [("abc", 0, "OK"), ("abd", 1, "FAILED")] {
        folder.write("dir/a é.txt", content);
        for list in formats() {
            for (index, saved) in savings(&list).iter().enumerate() {
                folder.write("list", saved);
                let ran = folder.run("-c list");
                let seen = (ran.status, ran.out.trim_start_matches("./"));
                assert_eq!(
                    seen,
                    (Some(status), &*format!("dir/a é.txt: {result}\n")),
                    "{index} of {list}{}",
                    ran.err
                );
                assert_eq!(ran.err.contains("signature was not checked"), index == 7);
            }
        }
    }
}

#[test]
fn a_list_cut_within_an_entry_never_passes() {
    let folder = Folder::with(&["first", "two (1).txt"]);
    for style in ["", "--tag", "--json", "--base64", "--hashdeep"] {
        let list = folder.shell(&format!("\"$0\" -a md5 {style} first two*")).ok();
        let last_line = list.trim_end().rfind('\n').unwrap() + 1;
        for end in last_line + 1..list.len() - 1 {
            folder.write("list", &list[..end]);
            assert_eq!(folder.run("-c list").status, Some(1), "{}", &list[..end]);
        }
    }
}

#[test]
fn damage_fails_and_prose_only_warns() {
    let folder = Folder::with(&["a"]);
    symlink(BINARY, folder.path("md5sum")).unwrap();
    let run = |line: &str| {
        folder.write("list", format!("# first\n{line}\n{ABC_MD5}  a\n"));
        folder.run("-c list")
    };
    for (line, cause) in [
        (format!("{}  b", &ABC_MD5[1..]), "31 hex digits"),
        (format!("{}g{}  b", &ABC_MD5[..15], &ABC_MD5[16..]), "improperly formatted"),
        (format!("{}  b", &ABC_BASE64[1..]), "improperly formatted"),
        (format!("SHA256 (b) = {ABC_MD5}"), "has the length of md5, not of sha256"),
        (format!("SM3 (b) = {ABC_MD5}"), "\"SM3\" is not supported"),
        (format!("\\{ABC_MD5}  b\\q"), "unknown escape"),
        (format!("SHA256  {ABC_SHA256}  D:\\long\\pa..."), "truncated"),
        (ABC_MD5.into(), "file name is missing"),
        ("SHA256 hash of b:".into(), "no digest"),
        ("  b.bin".into(), "no digest"),
        ("b.bin 1234ABCD".into(), "name it with -a"),
        ("sha256sum: b: Permission denied".into(), "error message"),
        ("zeros \0\0\0".into(), "NUL"),
    ] {
        assert_eq!(run(&line).fails(cause), "a: OK\n", "{line}");
        let gnu = folder.shell("./md5sum -c list");
        assert_eq!(gnu.status, Some(0), "{line}");
    }
    for line in [
        "SHA256 checksums",
        "Release 1.2 (final) = good",
        "========",
        "Made: 2026",
        "Files:",
        "2026",
    ] {
        let ran = run(line);
        assert!(
            ran.status == Some(0) && ran.err.contains("list: 2: not a checksum line"),
            "{line}: {ran:?}"
        );
        folder.run("-c --strict list").fails("improperly formatted");
    }
}

#[test]
fn a_respelled_name_does_not_stand_in_for_a_lost_twin() {
    let folder = Folder::with(&["a"]);
    folder.write("list", format!("{ABC_MD5}  a \n"));
    let ran = folder.run("-c list");
    assert!(
        ran.status == Some(0) && ran.out == "a: OK\n" && ran.err.contains("without the spaces"),
        "{ran:?}"
    );
    folder.run("-c --strict list").fails("No such file");
    folder.write("list", format!("{ABC_MD5}  a \n{ABC_MD5}  a\n"));
    folder.run("-c list").fails("a : No such file");
}

#[test]
fn a_sidecar_belongs_to_the_file_beside_it() {
    let folder = Folder::with(&["sub/a.bin"]);
    for name in ["sub/a.bin.md5", "sub/a.bin.MD5SUM", "sub/a.bin.md5.txt"] {
        for content in [format!(" {ABC_MD5} \r\n"), format!("MD5: {ABC_MD5}")] {
            folder.write(name, content);
            assert_eq!(folder.run(&format!("-c {name}")).ok(), "sub/a.bin: OK\n");
        }
    }
    for path in ["C:\\x\\a.bin", "/build/a.bin", "./dist/a.bin", "a.bin"] {
        folder.write("sub/a.bin.md5", format!("{ABC_MD5}  {path}\n"));
        assert_eq!(folder.run("-c sub/a.bin.md5").warns("is named after"), "sub/a.bin: OK\n");
    }
    folder.run("-c --strict sub/a.bin.md5").fails("use -C sub");
    folder.write("sub/list", format!("{ABC_MD5}  a.bin\n"));
    folder.run("-c sub/list").fails("use -C sub");
}

#[test]
fn a_sidecar_made_from_a_pipe_means_the_file_that_it_is_named_after() {
    let folder = Folder::with(&["sub/a.bin"]);
    for content in
        ["DIGEST  -", "DIGEST *-", "MD5 (-) = DIGEST", "MD5(stdin)= DIGEST", "(stdin)= DIGEST"]
    {
        folder.write("sub/a.bin.md5", content.replace("DIGEST", ABC_MD5));
        assert_eq!(
            folder.run("-c sub/a.bin.md5").warns("is named after"),
            "sub/a.bin: OK\n",
            "{content}"
        );
    }
    folder.write("sub/a.bin.md5", format!("{ABC_MD5}  -\n"));
    symlink(BINARY, folder.path("md5sum")).unwrap();
    assert_eq!(folder.shell("printf abc | ./md5sum -c sub/a.bin.md5").ok(), "-: OK\n");
    fs::remove_file(folder.path("sub/a.bin")).unwrap();
    assert_eq!(folder.shell("printf abc | \"$0\" -c sub/a.bin.md5").ok(), "-: OK\n");
}

#[test]
fn a_compressed_or_binary_file_gets_one_line() {
    let folder = Folder::with(&["a"]);
    folder.write("random", abreast_testkit::bytes(1, 1 << 20));
    folder
        .shell("\"$0\" a >list; gzip <list >list.gz; tar cf list.tar list; cp \"$0\" program")
        .ok();
    for (name, cause) in [
        ("list.gz", "compressed (gzip)"),
        ("list.tar", "binary"),
        ("random", "binary"),
        ("program", "binary"),
        ("/dev/zero", "binary"),
    ] {
        let ran = folder.run(&format!("-c {name}"));
        assert_eq!(ran.err.lines().count(), 1, "{ran:?}");
        assert_eq!(ran.fails(cause), "");
    }
}

#[test]
fn a_list_named_after_an_algorithm_that_we_lack_says_so() {
    let folder = Folder::with(&["a"]);
    for (name, algorithm) in [
        ("SM3SUMS", "SM3"),
        ("a.sm3", "SM3"),
        ("streebog256sum.txt", "Streebog"),
        ("manifest-sm3.txt", "SM3"),
    ] {
        folder.write(name, format!("{ABC_SHA256}  a\n"));
        let cause = format!("the algorithm \"{algorithm}\" is not supported");
        assert_eq!(folder.run(&format!("-c {name}")).fails(&cause), "");
        folder.run(&format!("-a sha256 -c {name}")).ok();
    }
    for name in ["tiger.txt", "b2-backup", "sm3.sha256"] {
        folder.write(name, format!("{ABC_SHA256}  a\n"));
        folder.run(&format!("-c {name}")).ok();
    }
}

#[test]
fn the_escaped_separators_of_an_old_list_from_windows_are_followed() {
    let folder = Folder::with(&["d/a"]);
    for list in [
        r"\DIGEST  d\\a",
        r"\MD5 (d\\a) = DIGEST",
        r#"{"path":"d\\a","md5":"DIGEST"}"#,
        "DIGEST  d\\a\0",
    ] {
        folder.write("list", list.replace("DIGEST", ABC_MD5));
        let ran = folder.run("-c list");
        assert_eq!((ran.status, ran.out.as_str()), (Some(0), "d/a: OK\n"), "{list}");
    }
}

#[test]
fn an_endless_line_is_refused() {
    let folder = Folder::with(&["a"]);
    let script = format!("(echo '{ABC_MD5}  a'; yes | tr -d '\\n') | \"$0\" -c");
    assert_eq!(folder.shell(&script).fails("line 2 is longer than the limit of 64 KiB"), "a: OK\n");
}

#[test]
#[ignore = "needs the public test files"]
fn the_shared_cases() {
    run_cases("checkfiles", 47);
    run_cases("manifests", 22);
}

fn run_cases(set: &str, count: usize) {
    let cases =
        fs::read_dir(abreast_testkit::shared(set)).unwrap().map(|entry| entry.unwrap().path());
    let cases: Vec<_> = cases.filter(|path| path.is_dir()).collect();
    assert!(cases.len() >= count);
    for case in cases {
        let expect = fs::read_to_string(case.join("expect")).unwrap();
        let field = |name: &str| expect.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        let ran = Ran::from(
            Folder::new()
                .command(BINARY)
                .current_dir(&case)
                .args(field("args: ").split(' '))
                .output()
                .unwrap(),
        );
        let ok = ran.out.lines().filter(|line| line.ends_with(": OK")).count();
        assert_eq!(
            (ran.status, ok),
            (field("exit: ").parse().ok(), field("ok: ").parse().unwrap()),
            "{case:?}: {ran:?}"
        );
    }
}
