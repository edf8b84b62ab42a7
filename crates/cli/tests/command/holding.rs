//! A refresh follows only evident edits, and forgets nothing.

use abreast::Algorithm::Sha256;

use crate::Folder;
use crate::refreshing::{FULL, REFRESH, collection};

/// The time of `t/a` in a [`collection`].
const TIME_OF_A: u64 = 1_123_456_789;
const HOUR: u64 = 3_600_000_000_000;

/// Every refresh must fail with `line`, until `accepted` is.
#[track_caller]
fn assert_held(folder: &Folder, line: &str, accepted: &str) {
    for args in ["--refresh list t --dry-run", REFRESH, REFRESH, FULL] {
        let out = folder.run(args).fails("kept, since the change may be damage");
        assert!(out.contains(line), "{args}: {out}");
    }
    folder.run("--audit list t").fails("");
    assert_eq!(folder.run(&format!("{REFRESH} --accept {accepted}")).status, Some(0));
    assert_eq!(folder.run(FULL).status, Some(0));
    for content in ["a", "b", "c", "sub/d", "sub/e"] {
        assert!(folder.list().contains(&abreast::hash(Sha256, content).to_string()), "{content}");
    }
}

#[test]
fn other_content_under_much_the_same_time_is_held() {
    for (content, time, line) in [
        ("cut", TIME_OF_A, "t/a: changed (it has another size, but its time is the same"),
        ("cut", HOUR + 2_000_000_000, "t/a: changed (it has another size"),
        ("x", 2_000_000_000, "t/a: corrupt\n"),
        ("x", TIME_OF_A + HOUR / 4, "t/a: corrupt\n"),
        ("", 77 * HOUR, "t/a: changed (it has been emptied; its entry is kept)"),
    ] {
        let folder = collection();
        folder.write_at("t/a", content, time);
        assert_held(&folder, line, "t/a");
    }
}

#[test]
fn a_change_among_reset_times_is_held() {
    for (script, name) in [
        ("touch t/* t/sub/*; echo x >t/a", "t/a"),
        ("touch t/sub/e; echo x >t/sub/d", "t/sub/d"),
        ("cp -r t/sub t/new; rm -r t/sub; printf sub/x >t/new/d", "t/new/d"),
    ] {
        let folder = collection();
        folder.shell(script).ok();
        assert_held(&folder, &format!("{name}: changed ("), name);
    }
}

#[test]
fn a_folder_that_is_empty_or_a_link_is_held() {
    for (script, line) in [
        ("rm t/sub/*", "t/sub/d: missing (its folder is empty"),
        ("rm t/sub/*; echo >t/sub/.DS_Store", "t/sub/d: missing (its folder is empty"),
        ("rm -r t/sub; ln -s nowhere t/sub", "t/sub/d: missing (a link or the like"),
    ] {
        let folder = collection();
        folder.shell(script).ok();
        assert_held(&folder, line, "t/sub");
    }
    let folder = collection();
    folder.shell("mv t/sub away; ln -s ../away t/sub").ok();
    assert!(folder.run(REFRESH).fails("").contains("t/sub/d: unreadable"));
    assert_eq!(folder.run("--refresh list t --accept t/sub").status, Some(0));
}

#[test]
fn ordinary_work_goes_through() {
    for script in [
        "rm -r t/sub t/a t/b",
        "mv t/sub/* t",
        "rm t/sub/d; mv t/sub/e t",
        "mv t/a t/a.1; : >t/a",
        "mv t/a t/b",
        "mv t/a x; mv t/b t/a; mv x t/b",
        "touch t/b; echo edit >t/a",
        "cp -p t/a t/a.old; echo edit >t/a",
        "echo 1 >t/sub/d; echo 2 >t/sub/e",
        "mv t/sub t/new; echo edit >t/new/d",
        "for f in t/? t/sub/?; do touch -r $f -d '1 hour' $f; done; echo edit >t/a",
    ] {
        let folder = collection();
        folder.shell(script).ok();
        for args in [REFRESH, FULL, "--audit list t"] {
            assert_eq!(folder.run(args).status, Some(0), "{script}, {args}");
        }
    }
}

#[test]
fn renumbered_frames_are_moves_even_without_a_full_read() {
    let folder = Folder::new();
    (1..=5).for_each(|frame| folder.write_at(&format!("t/{frame}"), &frame.to_string(), 5));
    folder.run(REFRESH).ok();
    folder.shell("cd t; for n in 5 4 3 2 1; do mv $n $((n + 1)); done").ok();
    assert!(folder.run(REFRESH).ok().contains("0 changed, 5 moved, 0 new, 0 missing"));
    folder.run("--audit list t").ok();
}

#[test]
fn a_copy_does_not_excuse_the_decay_of_its_original() {
    let folder = collection();
    folder.shell("cp -p t/a t/copy").ok();
    folder.decay("t/a");
    assert!(folder.run(FULL).fails("").starts_with("t/a: corrupt\nt/copy: new\n"));
}

#[test]
fn a_file_that_comes_back_is_judged_by_its_history() {
    for (restore, line) in
        [("cp -rp", "t/sub/d: corrupt\n"), ("cp -r", "t/sub/d: changed (its neighbours")]
    {
        let folder = collection();
        folder
            .shell("mv t/sub away; \"$0\" --refresh list t --quiet; \"$0\" -C t -c ../list --quiet")
            .ok();
        folder.run("--audit list t").ok();
        folder.decay("away/d");
        folder.shell(&format!("{restore} away t/sub")).ok();
        assert_held(&folder, line, "t/sub/d");
    }
}

#[test]
fn history_stays_until_it_is_pruned() {
    let folder = collection();
    folder.shell("echo edit >t/a; rm t/b; mv t/c t/z").ok();
    let before = folder.list();
    assert!(folder.run("--refresh list t --dry-run").ok().starts_with("t/a: changed\n"));
    assert_eq!(folder.list(), before);
    let history = |args| {
        assert_eq!(folder.run(args).status, Some(0));
        folder.list().matches(r#""retired":"20"#).count()
    };
    assert_eq!(
        [REFRESH, FULL, "--refresh list t --prune 1d", "--refresh list t --prune 0s"].map(history),
        [2, 2, 2, 0]
    );
    assert_eq!(folder.list().lines().count(), 4);
    folder.run("--refresh list t --prune 6m").fails("months or minutes");
}

#[test]
fn any_path_is_accepted_as_it_is_printed() {
    let folder = Folder::with(&["t/a\nb"]);
    folder.run(REFRESH).ok();
    folder.decay("t/a\nb");
    let out = folder.run(FULL).fails("");
    let (printed, _) = out.split_once(": corrupt").unwrap();
    folder.run(&format!("{REFRESH} --accept {printed}")).ok();
}

/// `keep` runs a command on a file, and leaves it its time.
const KEEP: &str = r#"keep() { touch -r "$1" time; eval "$2"; touch -r time "$1"; }"#;

#[test]
fn neither_a_copy_nor_a_move_hides_damage() {
    let refresh = "\"$0\" --refresh list t --quiet";
    for (script, name) in [
        ("cp -p t/sub/d t/copy; keep t/sub/d 'printf s >$1'", "t/sub/d"),
        ("cp t/a t/copy; : >t/a", "t/a"),
        ("cp t/a t/copy; touch t/* t/sub/*; echo x >t/a", "t/a"),
        ("keep t/a 'cat t/b >$1'; rm t/b", "t/a"),
        ("keep t/sub/d 'printf s >$1'; mv t/sub t/new", "t/new/d"),
        (": >t/sub/d; mv t/sub t/new", "t/new/d"),
        ("cp -r t/sub t/new; rm -r t/sub; printf s >t/new/d", "t/new/d"),
        (&format!("mv t/sub away; {refresh}; printf s >away/d; cp -r away t/new"), "t/new/d"),
        (
            &format!("mv t/sub away; {refresh}; keep away/d 'printf s >$1'; mv away t/new"),
            "t/new/d",
        ),
    ] {
        let folder = collection();
        folder.shell(&format!("{KEEP}; {script}")).ok();
        assert!(folder.run(FULL).fails("").contains(&format!("{name}: c")), "{script}");
        assert_held(&folder, &format!("{name}: c"), name);
    }
}

#[test]
fn what_a_killed_run_has_seen_counts() {
    for (before, name, after) in [
        ("keep t/a 'echo cut >$1'", "a", "mv t/b t/a"),
        ("echo edit >t/a", "a", "keep t/a 'printf e >$1'"),
        ("echo new >t/n", "n", "keep t/n 'printf e >$1'"),
        (": >t/a", "a", "echo junk >t/a"),
    ] {
        let folder = collection();
        let sighting = format!(
            r#"printf '{{"seen_path":"{name}","size":%s,"sha256":"%.64s","mtime_ns":"%s"}}\n' \
            $(stat -c %s t/{name}) "$(sha256sum t/{name})" $(date -r t/{name} +%s%N) >>list"#
        );
        folder.shell(&format!("{KEEP}; {before}; {sighting}; {after}")).ok();
        assert_held(&folder, &format!("t/{name}: "), &format!("t/{name}"));
    }
}

#[test]
fn a_file_that_was_unreadable_is_read_again() {
    let folder = collection();
    folder.shell(r#"sed -i '1s/}$/,"held":"unreadable"}/' list"#).ok();
    assert!(folder.run(REFRESH).ok().contains("read 1 file"));
    assert!(folder.run(REFRESH).ok().contains("read 0 files"));
}
