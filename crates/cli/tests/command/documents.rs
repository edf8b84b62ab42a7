//! JSON documents are read by their structure.

use crate::{ABC_MD5, Folder, Ran};

/// Checks `document`, in which `@` is the right digest and `!` a wrong one.
fn check(document: &str) -> Ran {
    let folder = Folder::with(&["a", "d/b c"]);
    folder.write("list", document.replace('@', ABC_MD5).replace('!', &"0".repeat(32)));
    folder.run("-c list")
}

#[test]
fn only_files_are_files() {
    for document in [
        r#"{"name":"set","md5":"!","authors":[{"name":"x","size":1}],"files":[{"name":"a","md5":"@"}]}"#,
        r#"{"licenses":[{"name":"CC0","path":"LICENSE.txt"}],"resources":[{"path":"a","hash":"@"}]}"#,
        r#"[{"Key":"a","ETag":"@","Metadata":{"filename":"upload.tmp","md5":"!"}}]"#,
        r#"{"has_more":0,"next":null,"files":[{"name":"a","md5":"@","generation":7,"deleted":"no"}]}"#,
        r#"[{"name":"a","md5":"@","versionId":"2","isCurrentVersion":true},
            {"name":"a","md5":"!","versionId":"1","isCurrentVersion":null}]"#,
        r#"[{"name":"a","md5":"@","acl":[{"object":"x","etag":"!"}]}]"#,
        r#"{"Versions":[{"Key":"a","ETag":"@","VersionId":"2","IsLatest":true},
            {"Key":"a","ETag":"!","VersionId":"1","IsLatest":false}],
            "DeleteMarkers":[{"Key":"gone","VersionId":"3","IsLatest":true}]}"#,
    ] {
        assert_eq!(check(document).ok(), "a: OK\n", "{document}");
    }
}

#[test]
fn a_name_gets_its_folder_and_loses_its_escapes() {
    for document in [
        r#"[{"directoryLabel":"d","dataFile":{"filename":"b c","md5":"@"}}]"#,
        r#"[{"type":"directory","name":"d","children":[{"name":"b c","md5":"@"}]}]"#,
        r#"[{"url":"https://example.org/d/b%20c?download=1","md5":"@"}]"#,
    ] {
        let ran = check(document);
        assert_eq!((ran.status, &*ran.out), (Some(0), "d/b c: OK\n"), "{document}: {ran:?}");
    }
}

#[test]
fn what_cannot_be_verified_fails_and_no_file_is_blamed() {
    for (document, cause) in [
        (
            r#"{"Contents":[{"Key":"a","ETag":"@"}],"CommonPrefixes":[{"Prefix":"d/"}]}"#,
            "folder \"d\"",
        ),
        (r#"[{"Path":"d","IsDir":true},{"Path":"a","Hashes":{"MD5":"@"}}]"#, "folder \"d\""),
        (r#"{"ContinuationToken":"x","Contents":[{"Key":"a","ETag":"@"}]}"#, "more pages"),
        (r#"{"links":{"next":"?page=2"},"files":[{"name":"a","md5":"@"}]}"#, "more pages"),
        (
            r#"[{"NextToken":"2","Contents":[{"Key":"a","ETag":"@"}]},
             {"ContinuationToken":"3","Contents":[{"Key":"d/b c","ETag":"@"}]}]"#,
            "more pages",
        ),
        (
            r#"{"files":[{"name":"a","md5":"@"}],"tags":[{"assets":[{"name":"x.zip","md5":"!"}]}]}"#,
            "\"tags\"",
        ),
        (
            r#"{"files":[{"name":"a","md5":"@"}],"metadata":{"path":"x.xml","md5":"!"}}"#,
            "\"metadata\"",
        ),
        (
            r#"{"files":[{"name":"a","md5":"@"}],"more":[{"title":"x.txt","checksum":"!"}]}"#,
            "\"more\"",
        ),
        (r#"[{"Key":"a","ETag":"!","ServerSideEncryption":"aws:kms"}]"#, "cannot be verified"),
        (r#"[{"path":"a","size":3,"xetHash":"!!"}]"#, "\"xetHash\""),
        (r#"{"files":{"a":"@"},"more":[{"name":"a","md5":"@"}]}"#, "the field \"a\""),
        (r#"[{"name":"a","md5":"@"},{"name":"d/b c"}]"#, "no digest"),
    ] {
        assert!(!check(document).fails(cause).contains("FAILED"), "{document}");
    }
}

#[test]
fn a_composite_checksum_is_verified_as_one() {
    let folder = Folder::new();
    folder.write("f", vec![0; 34_567_890]);
    let record = r#"[{"Key":"f","ChecksumType":"COMPOSITE",
        "ChecksumSHA256":"eS1aSUoSnbLv53dDOSSjmhilAUkzfJsEiZKg3+lCjBc="}]"#;
    folder.write("list", record);
    assert_eq!(folder.run("-c list").ok(), "f: OK\n");
    folder.write("f", vec![1; 34_567_890]);
    assert_eq!(folder.run("-c list").fails("did NOT match"), "f: FAILED\n");
}
