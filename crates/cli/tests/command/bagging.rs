//! `--make-bag`.

use std::fs;

use abreast::Algorithm::Md5;

use crate::writing::read;
use crate::{ABC_MD5, Folder, line};

/// The last three have names that the bag needs for itself.
const NAMES: [&str; 5] =
    ["t/.hidden", "t/sub/a", "t/bag-info.txt", "t/data/b", "t/manifest-md5.txt"];
const VALID: &str = "t: valid (5 files, 15 bytes)\n";

fn tree(folder: &Folder) -> String {
    folder.shell("cd t && find . | LC_ALL=C sort").ok()
}

#[test]
fn a_folder_becomes_a_bag() {
    let folder = Folder::with(&NAMES);
    assert_eq!(folder.run("--make-bag t -a sha256,md5").ok(), VALID);
    assert_eq!(folder.run("--bag t").ok(), VALID);
    let payload = [".hidden", "bag-info.txt", "data/b", "manifest-md5.txt", "sub/a"];
    let manifest = payload.map(|name| format!("{ABC_MD5}  data/{name}\n")).concat();
    assert_eq!(read(&folder, "t/manifest-md5.txt"), manifest);
    let tags = ["bag-info.txt", "bagit.txt", "manifest-md5.txt", "manifest-sha256.txt"];
    let tags = tags.map(|name| line(Md5, read(&folder, &format!("t/{name}")), name));
    assert_eq!(read(&folder, "t/tagmanifest-md5.txt"), tags.concat());
    assert!(read(&folder, "t/bagit.txt").starts_with("BagIt-Version: 1.0\n"));
    folder.shell(r"grep -qx 'Bagging-Date: 2...-..-..' t/bag-info.txt").ok();

    let before = tree(&folder);
    folder.run("--make-bag t").fails("it is a bag already");
    assert_eq!(tree(&folder), before);
}

#[test]
fn odd_names_and_inner_links_survive() {
    let folder = Folder::with(&["t/50% off", "t/a%0ab%25", "t/line\r\nbreak", "t/sub/ é "]);
    let made = folder.shell("ln -s '../50% off' t/sub/link; cd t/sub; \"$0\" -a md5 --make-bag ..");
    assert_eq!((made.status, made.err.matches("bagit.py").count()), (Some(0), 2));
    let written = ["50% off", "a%250ab%2525", "line%0D%0Abreak", "sub/ é ", "sub/link"];
    let manifest = written.map(|name| format!("{ABC_MD5}  data/{name}\n")).concat();
    assert_eq!(read(&folder, "t/manifest-md5.txt"), manifest);
    assert_eq!(folder.run("--bag t").ok(), VALID);
}

#[test]
fn a_refused_folder_stays_as_it_was() {
    for (script, flags, cause) in [
        ("ln -s nowhere t/x", "", "t/x: it is a broken link"),
        ("ln -s sub t/x", "", "t/x: it is a link to a folder"),
        ("ln -s ../t/sub/a t/x", "", "t/x: a link in a bag must be relative"),
        ("ln -s \"$PWD/t/sub/a\" t/x", "", "t/x: a link in a bag must be relative"),
        ("mkfifo t/x", "", "t/x: it is not a regular file"),
        ("mkdir t/.abreast-bagging; touch t/.abreast-bagging/mine", "", "needs this name"),
        ("", "-a blake3", "not blake3"),
        ("", "-a crc32", "not crc32"),
        ("", "--exclude a", "cannot be used"),
        #[cfg(target_os = "linux")]
        (r"touch t/$(printf '\377')", "", "must be UTF-8"),
        #[cfg(target_os = "linux")]
        ("touch t/log", "> t/log", "t/log: the output goes to this file"),
    ] {
        let folder = Folder::with(&NAMES);
        folder.shell(script).ok();
        let before = tree(&folder);
        folder.shell(&format!("\"$0\" --make-bag t {flags}")).fails(cause);
        assert_eq!(tree(&folder), before);
    }
}

/// Root may move anything, so root runs this as nobody.
#[cfg(target_os = "linux")]
#[test]
fn what_cannot_be_read_or_moved_leaves_the_folder_as_it_was() {
    for (change, name) in [("a-r t/sub/a", "t/sub/a"), ("a-w t/sub", "t/sub"), ("a-w t", "t")] {
        let folder = Folder::with(&NAMES);
        folder.shell(&format!("cp \"$0\" abreast; chmod -R a+rwX .; chmod {change}")).ok();
        let before = tree(&folder);
        let script = "[ $(id -u) = 0 ] && as='setpriv --reuid=65534'; $as ./abreast --make-bag t";
        folder.shell(script).fails(&format!("{name}: Permission denied"));
        assert_eq!(tree(&folder), before);
        folder.shell("chmod -R u+rwX t").ok();
    }
}

/// The steps of a run, done by hand, so that it can be cut off after each.
const STEPS: [&str; 15] = [
    "mkdir $S",
    "mkdir $S/data",
    "touch $S/bag-info.txt",
    "cp ../done/*.txt $S",
    "mv .hidden $S/data",
    "mv data $S/data",
    "mv bag-info.txt $S/data",
    "mv sub $S/data",
    "mv manifest-md5.txt $S/data",
    "mv $S/data .",
    "mv $S/bag-info.txt .",
    "mv $S/manifest-sha512.txt .",
    "mv $S/tagmanifest-sha512.txt .",
    "mv $S/bagit.txt .",
    "rmdir $S",
];

/// A folder with `t` after the first `steps`, and the tree that `t` should end up with.
fn interrupted(steps: usize) -> (Folder, String) {
    let folder = Folder::with(&NAMES);
    let done = folder
        .shell("cp -R t done; \"$0\" --make-bag done --status; cd done; find . | LC_ALL=C sort");
    folder.shell(&format!("set -e; cd t; S=.abreast-bagging; {}", STEPS[..steps].join(";"))).ok();
    (folder, done.ok())
}

#[test]
fn a_second_run_finishes_an_interrupted_one() {
    for steps in 1..STEPS.len() {
        let (folder, done) = interrupted(steps);
        assert_eq!(folder.run("--make-bag t").ok(), VALID, "after {steps} steps");
        assert_eq!(tree(&folder), done, "after {steps} steps");
        assert_eq!(folder.run("--bag t").ok(), VALID);
    }
}

#[test]
fn changes_between_two_runs_are_neither_lost_nor_passed() {
    let (folder, _) = interrupted(5);
    folder.write("t/.hidden", "new");
    folder.run("--make-bag t").fails("t/.hidden: it is in the way");
    assert_eq!(read(&folder, "t/.hidden"), "new");
    assert_eq!(read(&folder, "t/.abreast-bagging/data/.hidden"), "abc");

    let (folder, _) = interrupted(11);
    folder.write("t/data/sub/a", "new");
    assert!(folder.run("--make-bag t").fails("").contains("t: INVALID"));
}

#[test]
fn two_runs_at_once_do_not_mix() {
    let folder = Folder::with(&NAMES);
    let first = fs::File::open(folder.path("t")).unwrap();
    first.lock().unwrap();
    folder.run("--make-bag t").fails("another run");
}
