//! Histories of ASC media hash lists. `.ci/interop` compares the verdicts with those of `ascmhl`.

use abreast::Algorithm::{Md5, Sha512};

use crate::{ABC_MD5, Folder};

/// `c4`, and the SHA-512 digest in base 58.
fn c4(text: &str) -> String {
    const DIGITS: &[u8] = b"123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
    let (mut number, mut id) = (abreast::hash(Sha512, text).to_vec(), String::new());
    for _ in 0..88 {
        let mut rest = 0;
        for byte in &mut number {
            let both = rest << 8 | usize::from(*byte);
            (*byte, rest) = ((both / 58) as u8, both % 58);
        }
        id.insert(0, DIGITS[rest].into());
    }
    format!("c4{id}")
}

/// Writes a generation with each of `bodies`, and the chain. Returns a reference to the last.
pub fn write_history(folder: &Folder, root: &str, bodies: &[&str]) -> String {
    let (mut chain, mut last) = (String::new(), String::new());
    for (body, number) in bodies.iter().zip(1..) {
        let name = format!("{number:04}.mhl");
        let list =
            format!("<?xml version=\"1.0\"?>\n<hashlist version=\"2.0\">{body}</hashlist>\n");
        folder.write(format!("{root}/ascmhl/{name}"), &list);
        last = format!("{name}</path><c4>{}</c4>", c4(&list));
        chain += &format!("<hashlist sequencenr=\"{number}\"><path>{last}</hashlist>");
    }
    let chain = format!("<ascmhldirectory>{chain}</ascmhldirectory>");
    folder.write(format!("{root}/ascmhl/ascmhl_chain.xml"), chain);
    let inner = root.rsplit('/').next().unwrap();
    format!("<hashlistreference><path>{inner}/ascmhl/{last}</hashlistreference>")
}

fn hash(name: &str, more: &str) -> String {
    format!("<hash><path size=\"3\">{name}</path><md5>{ABC_MD5}</md5>{more}</hash>")
}

#[test]
fn each_file_is_verified_once_under_its_last_name_and_first_digest() {
    let folder = Folder::with(&["t/a", "t/new", "t/x.tmp"]);
    let bad = abreast::hash(Md5, "abd");
    let failed =
        format!("<hash><path size=\"3\">a</path><md5 action=\"failed\">{bad}</md5></hash>");
    let ignore = "<ignore><pattern>ascmhl</pattern><pattern>*.tmp</pattern></ignore>";
    let renamed = hash("new", "<previousPath>old</previousPath>") + ignore;
    write_history(&folder, "t", &[&(hash("a", "") + &hash("old", "")), &failed, &renamed]);
    assert_eq!(folder.run("-c -r t --exclude x.tmp").ok(), "t/a: OK\nt/new: OK\n");
    folder.run("--audit t/ascmhl/0001.mhl t").ok();

    folder.write("t/a", "abd");
    assert_eq!(folder.run("-c -r t --quiet").fails("did NOT match"), "t/a: FAILED\n");
}

#[test]
fn a_history_that_is_not_whole_fails() {
    for (damage, cause) in [
        ("rm -r card", "card/ascmhl/0001.mhl\", which is missing"),
        ("rm ascmhl/0001.mhl", "0001.mhl\", which is missing"),
        ("echo >>card/ascmhl/0001.mhl", "changed"),
        (": >ascmhl/ascmhl_chain.xml", "cut short"),
        ("echo '<ascmhldirectory/>' >ascmhl/ascmhl_chain.xml", "no generation"),
        ("rm ascmhl/ascmhl_chain.xml", "ascmhl_chain.xml: No such file"),
    ] {
        let folder = Folder::with(&["t/a", "t/card/clip"]);
        let reference = write_history(&folder, "t/card", &[&hash("clip", "")]);
        write_history(&folder, "t", &[&hash("a", ""), &reference]);
        assert_eq!(folder.run("-c -r t").ok(), "t/a: OK\nt/card/clip: OK\n");
        folder.shell(&format!("cd t; {damage}")).ok();
        for job in ["-c -r t", "-C t -c ascmhl/0002.mhl", "-C t/ascmhl --audit 0002.mhl .."] {
            folder.run(job).fails(cause);
        }
    }
}

#[test]
fn a_history_in_an_ignored_folder_is_verified_and_any_algorithm_can_be_asked_for() {
    let folder = Folder::with(&["t/a", "t/card/clip"]);
    write_history(&folder, "t/card", &[&hash("clip", "")]);
    let ignore = "<ignore><pattern>ascmhl</pattern><pattern>card</pattern></ignore>";
    let later =
        format!("<hash><path>a</path><sha512>{}</sha512></hash>", abreast::hash(Sha512, "abc"));
    write_history(&folder, "t", &[&hash("a", ""), &(later + ignore)]);
    assert!(folder.run("-c -r t -a sha512").out.starts_with("t/a: OK\n"));
    folder.write("t/card/clip", "abd");
    assert_eq!(folder.run("-c -r t --quiet").fails("did NOT match"), "t/card/clip: FAILED\n");
}
