//! Every flag is honoured or refused, and the help describes them.

use crate::Folder;

#[test]
fn a_flag_that_would_be_lost_is_refused() {
    let folder = Folder::with(&["t/a", "u/a"]);
    folder.shell("\"$0\" --make-bag t; cd u; \"$0\" a -o ../list").ok();
    for (args, cause) in [
        ("--bag u --bag t", "--bag"),
        ("--audit gone --audit list u", "--audit"),
        ("u/a -o one -o two", "--output"),
        ("--bag t --compare t u", "--compare"),
        ("--bag t --exclude a", "--exclude"),
        ("--bag t -a md5", "--algorithm"),
        ("--compare u u --ignore-missing", "--ignore-missing"),
        ("u/a --strict", "--strict"),
    ] {
        assert_eq!(folder.run(args).fails(cause), "", "{args}");
    }
    folder.run("--bag t --quiet --quiet").ok();
}

#[test]
fn the_help_fits_a_terminal() {
    let (short, long) = (Folder::new().run("-h").ok(), Folder::new().run("--help").ok());
    assert!(short.lines().count() <= 24 && short.lines().all(|line| line.len() <= 80), "{short}");
    assert!(long.lines().all(|line| line.chars().count() <= 100), "{long}");
    let manual = Folder::new().run("--man").ok();
    assert!(manual.contains(".SH DESCRIPTION") && manual.contains("audit LIST DIR"), "{manual}");
}

#[test]
fn bash_completes_a_file_after_each_flag_that_takes_one() {
    let folder = Folder::with(&["place/a"]);
    folder.write("script", folder.run("--completions bash").ok());
    let flags = "-C -o --update --files-from --audit --compare --refresh --bag --make-bag \
        --torrent --tree-digest";
    for flag in flags.split(' ') {
        let script = format!(
            ". ./script; COMP_WORDS=(abreast {flag} pla); COMP_CWORD=2; compopt() {{ :; }}; \
             _abreast abreast pla {flag}; echo ${{COMPREPLY[*]}}"
        );
        let output = folder.command("bash").args(["-c", &script]).output().unwrap();
        assert_eq!(crate::Ran::from(output).ok(), "place\n", "{flag}");
    }
}
