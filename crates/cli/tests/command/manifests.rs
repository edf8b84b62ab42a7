//! Lists that are tables or documents, or have more on a line than a name and a digest.

use std::fs;

use crate::{ABC_MD5, ABC_SHA256, Folder};

/// Each has `DIGEST` for the MD5 digest of `b.txt`, and is right about `a.txt`.
const MANIFESTS: &[&str] = &[
    "id,File Name,Size (bytes),MD5,notes\n1,a.txt,3,@,\"x,\ny\"\n2,b.txt,3,DIGEST,\n",
    "; made today\nnote;md5sum;path\n;@;a.txt\n;DIGEST;b.txt\n",
    "#R1\tR1_md5\tR2\tR2_md5\na.txt\t@\tb.txt\tDIGEST\n",
    "sep=;\nsample;fastq_1;fastq_2;md5_1;md5_2\n1;a.txt;b.txt;@;DIGEST\n",
    "; example.org\n;@ *gone\n@ ?MD5*a.txt\nDIGEST ?MD5*b.txt\n",
    "Size  File name  MD5\n3     a.txt      @\n3     b.txt      DIGEST\n",
    "file,B2,md5,commit_hash\na.txt,0.3,@,1234abc\nb.txt,0.4,DIGEST,1234abc\n",
    "run,fastq_md5,fastq_ftp\n1,@;DIGEST,example.org/x/a.txt;example.org/x/b.txt\n",
    "| File | MD5 |\n|---|---|\n| `a.txt` | `@` |\n| `b.txt` | `DIGEST` |\n",
    "@ 3 *a.txt\nDIGEST 3 *b.txt\n",
    "   3  @  a.txt\n   3  DIGEST  b.txt\n",
    "- a.txt - `@`\n- b.txt - `DIGEST`\n",
    "a.txt md5:@\nb.txt md5:DIGEST\n",
    "Hashes [hex] for a.txt:\n\tHash (md5):\t\t@\nHashes [hex] for b.txt:\n\tHash (md5):\t\tDIGEST\n",
    r#"[{"Path":"a.txt","Hashes":{"MD5":"@"}},{"Path":"b.txt","Hashes":{"MD5":"DIGEST"}}]"#,
    r#"{"Contents":[{"Key":"a.txt","ETag":"\"@\""}]} {"Contents":[{"Key":"b.txt","ETag":"DIGEST"}]}"#,
    r#"<hashlist version="2.0"><hashes><hash><path size="3">&#97;.txt</path><md5>@</md5></hash>
       <directoryhash><path>d</path><content><md5>@</md5></content></directoryhash>
       <hash><path size="3">b.txt</path><md5>DIGEST</md5></hash></hashes></hashlist>"#,
];

#[test]
fn a_manifest_passes_only_if_every_file_has_its_right_digest() {
    let folder = Folder::with(&["a.txt", "b.txt"]);
    fs::create_dir(folder.path("d")).unwrap();
    for manifest in MANIFESTS {
        let write =
            |digest| folder.write("list", manifest.replace('@', ABC_MD5).replace("DIGEST", digest));
        let zeros = "0".repeat(32);
        for digest in [&zeros, &ABC_MD5[1..], "pending", ""] {
            write(digest);
            assert_eq!(folder.run("-c list").status, Some(1), "{digest:?} in {manifest}");
        }
        write(ABC_MD5);
        let ran = folder.run("-c --strict list");
        assert_eq!(
            (ran.status, &*ran.out),
            (Some(0), "a.txt: OK\nb.txt: OK\n"),
            "{manifest}{ran:?}"
        );

        let before = fs::read(folder.path("list")).unwrap();
        folder.run("-r --update list").fails("left as it is");
        if !manifest.starts_with("Hashes") {
            folder.run("a.txt -o list").fails("left as it is");
        }
        assert_eq!(fs::read(folder.path("list")).unwrap(), before);
    }
}

#[test]
fn a_size_is_checked_but_a_name_as_written_wins() {
    let folder = Folder::with(&["d/a", "a"]);
    for list in [
        "@ 4 a\n",
        "file,size,md5\na,4,@\n",
        "file,size,md5\na,4.0,@\n",
        "file,size,md5\na,\"3,000\",@\n",
        r#"[{"name":"a","size":"4","md5":"@"}]"#,
        "<hashlist><hash><file>a</file><size>4</size><md5>@</md5></hash></hashlist>",
    ] {
        folder.write("list", list.replace('@', ABC_MD5));
        assert_eq!(folder.run("-c list").fails("NOT match"), "a: FAILED\n");
    }
    folder.write("list", format!("{ABC_MD5} {ABC_SHA256} a\n"));
    assert_eq!(folder.run("-c list").warns("without the size, digests"), "a: OK\n");
    folder.write("4 a", "abc");
    folder.write("list", format!("{ABC_MD5} 4 a\n"));
    assert_eq!(folder.run("-c list").ok(), "4 a: OK\n");
}

#[test]
fn a_broken_manifest_names_the_cause() {
    let folder = Folder::with(&["a"]);
    for (list, cause) in [
        ("file,md5,note\na,@,\"x\nb,@,\"y\"\n".to_owned(), "quote"),
        ("md5,size,file\n@,3,a,b\n".into(), "more cells"),
        ("[{\"path\":\"a\",\"md5\":\"@\"},".into(), "JSON is damaged"),
        ("```json\n{\n\"path\": \"a\",\n\"md5\": \"@\"\n}\n```\n".into(), "text around"),
        ("<?xml version=\"1.0\"?><Error/>".into(), "not a media hash list"),
        ("<hashlist><hash><file>&big;</file></hash></hashlist>".into(), "XML is damaged"),
        (format!("file,md5\na,@\n{},{}\n", "a;".repeat(1024), "@;".repeat(1024)), "improperly"),
        ("<hashlist><hash><file>a</file><md5>@</md5></hash>".into(), "XML is damaged"),
        (
            "<hashlist><hash><path>a</path><md5 action=\"failed\">@</md5></hash></hashlist>".into(),
            "earlier check",
        ),
    ] {
        folder.write("list", list.replace('@', ABC_MD5));
        folder.run("-c list").fails(cause);
    }
}

#[test]
fn an_encoding_is_named_and_never_guessed() {
    let folder = Folder::with(&["d/é"]);
    folder.write("list", [ABC_MD5.as_bytes(), b"  d/\xe9\n"].concat());
    folder.run("-c list").fails("--encoding");
    assert_eq!(folder.run("-c --encoding latin1 list").ok(), "d/é: OK\n");
    assert_eq!(folder.run("--encoding latin1 --audit list d").status, Some(0));
    folder.run("--encoding latin1 -r d --update list").fails("convert the list");
    folder.run("-c --encoding klingon list").fails("unknown encoding");
}

#[test]
fn a_document_may_have_64_levels_and_no_more() {
    let folder = Folder::with(&["a"]);
    let json = |depth: usize| {
        let (open, close) = ("{\"x\":".repeat(depth - 1), "}".repeat(depth - 1));
        format!("{open}\n{{\"name\":\"a\",\"md5\":\"{ABC_MD5}\"}}{close}")
    };
    let xml = |depth: usize| {
        let (open, close) = ("<x>".repeat(depth - 3), "</x>".repeat(depth - 3));
        format!("<hashlist>{open}<hash><file>a</file><md5>{ABC_MD5}</md5></hash>{close}</hashlist>")
    };
    for (allowed, too_deep) in [(json(64), json(65)), (xml(64), xml(65))] {
        folder.write("list", allowed);
        assert_eq!(folder.run("-c list").ok(), "a: OK\n");
        folder.write("list", too_deep);
        folder.run("-c list").fails("limit of 64 levels");
    }
}

#[test]
fn a_table_as_a_spreadsheet_saves_it() {
    let folder = Folder::with(&["a"]);
    let table = format!("Delivery 7,,\n,,\nSize ,MD5 ,Path \n3, {ABC_MD5}, a\n,,\nTotal:,,\n");
    for separator in [",", ";", "\t"] {
        folder.write("list", table.replace(',', separator));
        let ran = folder.run("-c list");
        assert_eq!((ran.status, &*ran.out), (Some(0), "a: OK\n"), "{ran:?}");
    }
    folder.write("list", format!("license,license_md5,path,md5\ngone,{ABC_MD5},a,{ABC_MD5}\n"));
    folder.run("-c list").fails("gone: No such file");
    folder.write("list", format!("path,size,md5\na,3,{ABC_MD5}\nTotal,3,\n"));
    assert_eq!(folder.run("-c list").status, Some(0));
    folder.write("list", format!("path,size,md5\na,3,{ABC_MD5}\nTotal.txt,3,\n"));
    folder.run("-c list").fails("no digest");
}

/// A list's name, the flags, and a list in which `@` is the value given, that of `123456789`.
const SHORT_VALUES: &[(&str, &str, &str, &str)] = &[
    ("x.sfv", "", "; 9 12:00.00 2026-12-26 a\n;a\na CBF43926\r\n#b c @\r\n", "CBF43926"),
    ("list", "", "; Generated by WIN-SFV32 v1\na cbf43926\n#b c @\n", "cbf43926"),
    ("list", "-a crc32c", "a\te3069283\n#b c\t@\n", "e3069283"),
    ("list", "", "CRC32  file\ncbf43926  a\n@  #b c\n", "cbf43926"),
    ("list", "", "Algorithm,Hash,Path\nCRC32,cbf43926,a\nCRC32,@,#b c\n", "cbf43926"),
    ("list", "-a crc32", "file,checksum\na,cbf43926\n#b c,@\n", "cbf43926"),
    ("list", "", "crc32:cbf43926 a\ncrc32:@ #b c\n", "cbf43926"),
    ("x.xxh", "", "8cb841db40e6ae83  a\n@  #b c\n", "8cb841db40e6ae83"),
    ("list", "", "XXH3_72dcb18b67a17dff  a\nXXH3_@  #b c\n", "72dcb18b67a17dff"),
    (
        "list",
        "",
        r##"[{"name":"a","crc32c":"4waSgw=="},{"name":"#b c","crc32c":"@"}]"##,
        "4waSgw==",
    ),
    (
        "list",
        "",
        "Hashes [hex] for a:\n\tHash (crc32c):\t\tE3069283\nHashes [hex] for #b c:\n\tHash (crc32c):\t\t@\n",
        "E3069283",
    ),
    (
        "list",
        "",
        "<hashlist><hash><file>a</file><xxhash64be>8cb841db40e6ae83</xxhash64be></hash>
         <hash><file>#b c</file><xxhash64>@</xxhash64></hash></hashlist>",
        "83aee640db41b88c",
    ),
];

#[test]
fn lists_of_crcs_and_xxhash_pass_only_if_every_value_is_right() {
    let folder = Folder::new();
    folder.write("a", "123456789");
    folder.write("#b c", "123456789");
    for (name, flags, list, right) in SHORT_VALUES {
        let check = |value: &str| {
            folder.write(name, list.replace('@', value));
            folder.run(&format!("-c --strict {flags} {name}"))
        };
        assert_eq!(check(right).ok(), "a: OK\n#b c: OK\n", "{list}");
        for wrong in [&format!("0{}", &right[1..]), &right[1..], "pending", ""] {
            folder.write(name, list.replace('@', wrong));
            let ran = folder.run(&format!("-c {flags} {name}"));
            assert_eq!(ran.status, Some(1), "{wrong:?} in {list}");
        }
    }
}

#[test]
fn a_short_number_alone_is_no_checksum() {
    let folder = Folder::new();
    folder.write("a.txt", "123456789");
    for list in ["a.txt cbf43926\n", "file,checksum\na.txt,cbf43926\n", "8cb841db40e6ae83  a.txt\n"]
    {
        folder.write("list", list);
        assert_eq!(folder.run("-c list").fails("name it with -a"), "");
    }
    folder.write("x.sfv", "Release 20261226\na.txt cbf43926\n");
    assert_eq!(folder.run("-c x.sfv").status, Some(0));
    for lost in ["Makefile 12345678", "b.txt 20261226", "my song"] {
        folder.write("x.sfv", format!("a.txt cbf43926\n{lost}"));
        assert_eq!(folder.run("-c x.sfv").status, Some(1), "{lost}");
    }
}

#[test]
fn a_table_is_read_up_to_its_limits() {
    let folder = Folder::with(&["a"]);
    let below_titles = |count| "Some title\n".repeat(count) + "file,md5,note\na,@,x\n";
    let with_columns = |count: usize| format!("file,md5{}\na,@,x\n", ",x".repeat(count - 2));
    let with_digests =
        |count| format!("file{},note\na{},x\n", ",md5".repeat(count), ",@".repeat(count));
    for (allowed, beyond) in [
        (below_titles(255), below_titles(256)),
        (with_columns(4096), with_columns(4097)),
        (with_digests(64), with_digests(65)),
    ] {
        for (list, status) in [(allowed, 0), (beyond, 1)] {
            folder.write("list", list.replace('@', ABC_MD5));
            assert_eq!(folder.run("-c list").status, Some(status), "{list}");
        }
    }
}

#[test]
fn a_listing_that_lacks_its_last_page_fails() {
    let folder = Folder::with(&["a"]);
    let page = |rest| {
        format!("{{\n\"Contents\": [{{\"Key\": \"a\", \"ETag\": \"{ABC_MD5}\"}}], {rest}}}\n")
    };
    for more in [r#""IsTruncated": true"#, r#""NextToken": "x""#, r#""nextPageToken": "x""#] {
        folder.write("list", page(more));
        folder.run("-c list").fails("more pages follow");
        folder.write("list", page(more) + &page(r#""IsTruncated": false, "NextToken": null"#));
        folder.run("-c list --strict").ok();
    }
}

#[test]
fn a_listing_of_azure_has_sizes_and_digests_among_the_properties() {
    let folder = Folder::with(&["a"]);
    let listing = |len| {
        let settings = r#"{"contentMd5": "kAFQmDzST7DWlj99KOF/cg==", "contentType": "text/plain"}"#;
        let properties =
            format!(r#""contentLength": {len}, "etag": "0x8D", "contentSettings": {settings}"#);
        format!(r#"[{{"name": "a", "properties": {{{properties}}}}}]"#)
    };
    folder.write("list", listing(3));
    assert_eq!(folder.run("-c list --strict").ok(), "a: OK\n");
    folder.write("list", listing(4));
    assert_eq!(folder.run("-c list").fails("NOT match"), "a: FAILED\n");
}
