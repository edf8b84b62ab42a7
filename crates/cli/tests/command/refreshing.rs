//! `--refresh`, and `corrupt` in audits.

use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, SystemTime};

use abreast::Algorithm::{Md5, Sha256};

use crate::{ABC_MD5, ABC_SHA256, BINARY, Folder, Ran, wait_for};

pub const REFRESH: &str = "--refresh list t";
pub const FULL: &str = "--refresh list t --full";

impl Folder {
    /// Writes a file, and sets its time to `nanoseconds` after 1970.
    pub fn write_at(&self, name: &str, content: &str, nanoseconds: u64) {
        self.write(name, content);
        let time = SystemTime::UNIX_EPOCH + Duration::from_nanos(nanoseconds);
        File::open(self.path(name)).unwrap().set_modified(time).unwrap();
    }

    /// Changes a file's first byte, and neither its size nor its time.
    pub fn decay(&self, name: &str) {
        let time = self.path(name).metadata().unwrap().modified().unwrap();
        let mut content = fs::read(self.path(name)).unwrap();
        content[0] ^= 1;
        self.write(name, content);
        File::open(self.path(name)).unwrap().set_modified(time).unwrap();
    }

    pub fn list(&self) -> String {
        fs::read_to_string(self.path("list")).unwrap()
    }

    /// The current entries of a list, each up to its time.
    pub fn entries(&self, list: &str) -> Vec<String> {
        let text = fs::read_to_string(self.path(list)).unwrap();
        let lines = text.lines().filter(|line| line.starts_with(r#"{"path""#));
        lines.map(|line| line.split(r#","verified""#).next().unwrap().to_owned()).collect()
    }

    /// Runs the command as a user whom permissions bind, which root is not.
    pub fn run_unprivileged(&self, args: &str) -> Ran {
        self.shell(&format!(
            "ln \"$0\" abreast 2>/dev/null || cp -n \"$0\" abreast; chmod 777 .; chmod -f 666 list
            [ $(id -u) = 0 ] && as='setpriv --reuid=65534 --regid=65534 --clear-groups'
            $as ./abreast {args}"
        ))
    }
}

/// The folder `t` with five files, each holding its name, and their list.
pub fn collection() -> Folder {
    let folder = Folder::new();
    for (name, second) in ["a", "b", "c", "sub/d", "sub/e"].into_iter().zip(1..) {
        folder.write_at(&format!("t/{name}"), name, second * 1_000_000_000 + 123_456_789);
    }
    folder.run(REFRESH).ok();
    folder
}

#[test]
fn a_new_list_has_times_and_names_within_the_folder() {
    let folder = Folder::new();
    folder.write_at("t/sub/a", "abc", 1_700_000_000_000_000_001);
    assert_eq!(
        folder.run("--refresh t/list t -a md5,sha256").ok(),
        "t/sub/a: new\nrefresh done: 0 unchanged, 0 changed, 0 moved, 1 new, 0 missing, 0 unreadable; \
         read 1 file (3 B), trusted 0 files (0 B), oldest verification 0 seconds ago\n"
    );
    let digests = format!(r#""md5":"{ABC_MD5}","sha256":"{ABC_SHA256}""#);
    let line = format!(r#"{{"path":"sub/a","size":3,{digests},"mtime_ns":"1700000000000000001""#);
    assert_eq!(folder.entries("t/list"), [line]);

    fs::rename(folder.path("t"), folder.path("u")).unwrap();
    assert!(folder.run("--refresh u/list u").ok().starts_with("refresh done: 1 unchanged"));
    folder.run("--audit u/list u").ok();
    assert_eq!(folder.shell("cd u; \"$0\" -c list").ok(), "sub/a: OK\n");
}

#[test]
fn each_kind_of_change_goes_into_the_list() {
    let folder = collection();
    folder.shell("cd t; echo edit >a; rm b; mv c sub/c; echo >f").ok();
    let expected = "t/a: changed\nt/b: missing\nt/f: new\nt/sub/c: moved from t/c\n\
        refresh done: 2 unchanged, 1 changed, 1 moved, 1 new, 1 missing, 0 unreadable; read 3 files";
    assert!(folder.run(REFRESH).ok().starts_with(expected));
    folder.run("--refresh fresh t").ok();
    assert_eq!(folder.entries("list"), folder.entries("fresh"));

    // A new time alone is no change, but is noted.
    folder.write_at("t/sub/d", "sub/d", 77);
    assert!(folder.run(REFRESH).ok().starts_with("refresh done: 5 unchanged"));
    assert!(folder.list().contains(r#""mtime_ns":"77""#));
    assert_eq!(folder.shell("echo >t/g; \"$0\" --refresh list t --quiet").ok(), "");
}

#[test]
fn with_nothing_changed_nothing_is_read_or_written() {
    let folder = collection();
    let saved = || folder.path("list").metadata().unwrap().modified().unwrap();
    let before = saved();
    folder.shell("chmod 000 t/a t/b t/c t/sub/*").ok();
    assert!(folder.run_unprivileged(REFRESH).ok().starts_with("refresh done: 5 unchanged"));
    assert_eq!(saved(), before);
    folder.shell("chmod a+w . list").ok();
    for args in [FULL, REFRESH] {
        assert!(folder.run_unprivileged(args).fails("").contains("5 unreadable"));
    }
}

#[test]
fn decay_is_remembered_until_it_is_mended_or_accepted() {
    let folder = collection();
    let entries = folder.entries("list");
    folder.decay("t/a");
    folder.run(REFRESH).ok();
    let is_named = |args| {
        let out = folder.run(args).fails("");
        assert!(out.starts_with("t/a: corrupt\n") && out.contains(", 1 corrupt"), "{args}: {out}");
    };
    [FULL, REFRESH, "--refresh list t --force", "--audit list t"].into_iter().for_each(is_named);
    assert_eq!(folder.entries("list"), entries);
    folder.shell("touch t/a").ok();
    [REFRESH, "--audit list t"].into_iter().for_each(is_named);
    folder.write("t/a", "a");
    folder.run(REFRESH).ok();

    folder.decay("t/a");
    is_named(FULL);
    folder.run("--refresh list t --accept a").fails("as the report prints it");
    folder.run("--refresh list t --accept t/b").fails("its path to --accept");
    assert!(
        folder.run("--refresh list t --accept t/a").ok().starts_with("t/a: corrupt (accepted)\n")
    );
    folder.run(FULL).ok();
    assert!(folder.list().contains(&format!(
        r#""former_path":"a","size":1,"sha256":"{}""#,
        abreast::hash(Sha256, "a")
    )));
}

#[test]
fn no_move_launders_a_corrupt_file() {
    for (moves, place) in [
        ("mv a sub/other", "t/sub/other"),
        ("mv a z; echo other >a", "t/z"),
        ("mv a b", "t/b"),
        ("mv a x; mv b a; mv x b", "t/b"),
    ] {
        let folder = collection();
        folder.decay("t/a");
        folder.shell(&format!("cd t; {moves}")).ok();
        for args in ["--audit list t", REFRESH] {
            let out = folder.run(args).fails("");
            assert!(
                out.contains(&format!("{place}: corrupt (moved from t/a)\n")),
                "{moves}: {out}"
            );
        }
        assert!(folder.run(FULL).fails("").starts_with(&format!("{place}: corrupt\n")), "{moves}");
        // The old digest has stayed, so the file can be restored.
        folder.write(place, "a");
        assert!(folder.run(FULL).ok().starts_with("refresh done"), "{moves}");
    }
}

#[test]
fn a_sound_twin_does_not_take_the_entry_of_a_corrupt_one() {
    for (corrupt, time_of_y) in [("x", 1), ("y", 1), ("x", 2), ("y", 2)] {
        let folder = Folder::new();
        folder.write_at("t/old/x", "twin", 1);
        folder.write_at("t/old/y", "twin", time_of_y);
        folder.run(REFRESH).ok();
        folder.decay(&format!("t/old/{corrupt}"));
        folder.shell("mv t/old t/new").ok();
        let out = folder.run(REFRESH).fails("");
        assert!(
            out.contains(&format!("t/new/{corrupt}: corrupt (moved from t/old/{corrupt})")),
            "{out}"
        );
        assert!(out.contains("1 moved, 0 new, 0 missing, 0 unreadable, 1 corrupt"), "{out}");
    }
}

#[test]
fn a_copy_with_coarser_times_does_not_launder_either() {
    for time in [1_123_456_700, 1_120_000_000, 1_000_000_000] {
        let folder = collection();
        folder.write_at("t/a", "x", time);
        assert!(folder.run(REFRESH).fails("").starts_with("t/a: corrupt\n"));
        folder.shell("mv t/a t/z").ok();
        assert!(folder.run(REFRESH).fails("").starts_with("t/z: corrupt"));
    }
}

#[test]
fn nor_does_a_move_to_storage_with_coarser_times() {
    for (a, c) in
        [(1_123_456_700, 3_123_456_700), (1_000_000_000, 3_000_000_000), (0, 2_000_000_000)]
    {
        let folder = collection();
        folder.shell("rm t/a t/c").ok();
        folder.write_at("t/new/x", "x", a);
        folder.write_at("t/new/y", "c", c);
        let out = folder.run(REFRESH).fails("");
        assert!(
            out.starts_with("t/new/x: corrupt (moved from t/a)\nt/new/y: moved from t/c\n"),
            "{out}"
        );
    }
}

#[test]
fn what_cannot_be_read_keeps_its_entries() {
    let folder = collection();
    let entries = folder.list();
    folder.shell("mv t/a t/sub; chmod 000 t/sub; echo >t/z").ok();
    let out = folder.run_unprivileged(REFRESH).fails("1 entry is kept");
    assert!(out.contains("t/a: missing (it may have moved into something that cannot be read; its entry is kept)\nt/sub: unreadable"), "{out}");
    assert!(folder.list().starts_with(&entries) && folder.list().contains(r#""path":"z""#));
    folder.shell("chmod 755 t/sub").ok();
    assert!(folder.run(REFRESH).ok().starts_with("t/sub/a: moved from t/a\n"));

    // So do a link to a disk that is not mounted, and what is excluded.
    let entries = folder.list();
    folder.shell("ln -sf nowhere t/b").ok();
    folder.run("--refresh list t --exclude sub").fails("1 entry is kept");
    assert_eq!(folder.list(), entries);
    folder.run("--refresh list t --exclude sub --force").ok();
    assert_eq!(folder.entries("list").len(), 5);
    assert!(folder.run(FULL).warns("t/b: skipped").starts_with("refresh done: 5 unchanged"));
}

#[test]
fn the_wrong_folder_needs_force() {
    for loss in ["rm -r t/*", "rm -r t/*; for n in 1 2 3 4 5 6; do echo $n >t/$n; done"] {
        let folder = collection();
        let list = folder.list();
        folder.shell(loss).ok();
        assert_eq!(folder.run(REFRESH).fails("of its 5 files are gone"), "");
        assert_eq!(folder.list(), list);
        folder.run("--refresh list t --force").ok();
        assert!(!folder.list().contains(r#""path":"a""#));
    }
    let folder = collection();
    folder.shell("mv t inner; mkdir t; mv inner t").ok();
    assert!(folder.run(REFRESH).ok().contains("5 moved"));
    folder.run("--refresh list t/inner/sub").fails("only its part inner/sub/");
    folder.run("--refresh list nowhere --force").fails("nowhere: No such file");
}

#[test]
fn a_disk_that_took_its_list_with_it_does_not_pass() {
    let folder = Folder::new();
    fs::create_dir(folder.path("t")).unwrap();
    folder.run("--refresh t/list t").fails("t: it has no file");
    folder.run("--refresh - t --force").fails("needs a file");
    assert!(!folder.path("t/list").exists() && !folder.path("-").exists());
    folder.run("--refresh t/list t --force").ok();
    folder.run("--refresh t/list t").ok();
}

#[test]
fn a_list_with_times_is_not_replaced_by_one_without() {
    let folder = collection();
    let list = folder.list();
    folder.run("-r t --json -o list").fails("it has modification times");
    assert_eq!(folder.list(), list);
}

#[test]
fn a_list_without_times_is_verified_before_it_gains_any() {
    for script in ["\"$0\" --json -a md5 -r t -o list", "cd t; \"$0\" --json -a md5 -r -o ../list"]
    {
        let folder = Folder::with(&["t/a", "t/b", "t/c", "t/d", "t/e"]);
        folder.shell(script).ok();
        folder.decay("t/a");
        folder.decay("t/b");
        folder.shell("mv t/b t/z").ok();
        for _ in 0..2 {
            let out = folder.run(REFRESH).fails("2 entries are kept");
            assert!(
                out.starts_with("t/a: changed (its entry has no time")
                    && out.contains("t/b: missing (its"),
                "{out}"
            );
        }
        let list = folder.list();
        assert!(
            list.starts_with(&format!("{{\"path\":\"a\",\"size\":3,\"md5\":\"{ABC_MD5}\"}}\n"))
        );
        assert_eq!(list.matches("mtime_ns").count(), 4);

        folder.run("--refresh list t --force").ok();
        assert_eq!(folder.list().matches(&abreast::hash(Md5, "`bc").to_string()).count(), 2);
        folder.run("--audit list t").ok();
    }
}

#[test]
fn a_list_that_would_lose_something_is_left_alone() {
    let entry = format!(r#"{{"path":"a","size":3,"md5":"{ABC_MD5}""#);
    for (list, flags, cause) in [
        (format!("{ABC_MD5}  a\n"), "", "to convert it"),
        ("Dear diary\n".to_owned(), "", "no properly formatted"),
        (format!("{entry}}}\n# A note\n"), "", "has comments or other text"),
        (format!("{entry},\"owner\":\"me\"}}\n"), "", "left as it is"),
        (format!("{entry}}}\n{entry}\n"), "", "line 2: "),
        (format!("{}}}\n", entry.replace("\"a\"", "\"/elsewhere/a\"")), "", "outside the folder"),
        (format!("{entry}}}\n"), "-a sha1", "it has no sha1 digests"),
    ] {
        let folder = Folder::with(&["t/a"]);
        folder.write("list", &list);
        folder.run(&format!("--refresh list t --force {flags}")).fails(cause);
        assert_eq!(folder.list(), list);
    }
    Folder::with(&["t/a"]).run("-r t --full").fails("only with --refresh");
}

#[test]
fn naming_one_algorithm_keeps_the_others() {
    let folder = Folder::with(&["t/a"]);
    folder.run("--refresh list t -a md5,sha256").ok();
    folder.write("t/b", "abc");
    folder.run("--refresh list t -a md5").ok();
    assert_eq!(folder.list().matches(ABC_SHA256).count(), 2);
}

#[test]
fn any_name_survives() {
    let folder =
        Folder::with(&["t/-", "t/a\nb", "t/a\\b", "t/a/b", "t/ \"q\" ", "t/\u{1b}[0m", "t/t/-"]);
    if cfg!(target_os = "linux") {
        folder.write(std::ffi::OsStr::from_bytes(b"t/\xff"), "abc");
    }
    folder.run(REFRESH).ok();
    for args in [REFRESH, FULL] {
        assert!(folder.run(args).ok().starts_with("refresh done"));
    }
    folder.shell("cd t; \"$0\" --audit ../list . && \"$0\" -c ../list").ok();
    fs::remove_file(folder.path("t/a\\b")).unwrap();
    assert!(folder.run(REFRESH).ok().starts_with("t/a\\b: missing\n"));
}

#[test]
fn a_killed_refresh_loses_no_entry() {
    let folder = collection();
    let entries = folder.list();
    folder.decay("t/a");
    folder.shell("mv t/a t/A; rm t/b").ok();
    // Each of these is soon read, but all of them together would take hours.
    for number in 0..3000 {
        File::create(folder.path(format!("t/z{number:04}")))
            .unwrap()
            .set_len(number << 20)
            .unwrap();
    }
    let mut command = folder.command(BINARY);
    let mut child = command.args(REFRESH.split(' ')).arg("--sequential").spawn().unwrap();
    let has_saved = || wait_for(Duration::from_secs(120), || folder.list().contains("z0000"));
    let waited = std::panic::catch_unwind(std::panic::AssertUnwindSafe(has_saved));
    child.kill().and_then(|()| child.wait()).unwrap();
    waited.unwrap();

    let list = folder.list();
    assert!(entries.lines().all(|line| list.contains(line)), "{list}");
    assert!(
        list.contains(&format!(r#""z0000","size":0,"sha256":"{}""#, abreast::hash(Sha256, "")))
    );
    let out = folder.run("--refresh list t --exclude z*").fails("");
    assert!(out.starts_with("t/A: corrupt (moved from t/a)\nt/b: missing\n"), "{out}");
}
