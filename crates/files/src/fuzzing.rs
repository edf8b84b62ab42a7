//! The parsers, on bytes in memory, for `cargo fuzz`.

use std::io::Cursor;
use std::path::Path;

use crate::parse::lines::{Ending, Lines};
use crate::parse::{Parser, Record};

/// Reads a checksum list, under a name that says nothing and under names that call for short values.
pub fn list(bytes: &[u8]) {
    for name in ["list", "list.sfv", "list.xxh"] {
        count_entries(bytes, name);
    }
}

fn count_entries(bytes: &[u8], list_name: &str) -> usize {
    let lines = Lines::new(Cursor::new(bytes.to_vec()), Ending::Either, None);
    let mut count = 0;
    for record in Parser::new(lines, Path::new(list_name), &[]) {
        if let Ok(Record::Entry(entry)) = record {
            for entry in [Some(&entry), entry.other.as_deref()].into_iter().flatten() {
                let claims = &entry.content.claims;
                // The other two lists are named as sidecars are, and so may have a bare digest.
                assert!(!claims.is_empty() && (!entry.name.is_empty() || list_name != "list"));
                assert!(claims.iter().all(|it| it.algorithm.digest_len() == it.digest.len()));
            }
            count += 1;
        }
    }
    count
}

/// Reads a torrent.
pub fn torrent(bytes: &[u8]) {
    if let Ok(torrent) = crate::parse::torrent::Metainfo::parse(bytes) {
        for file in torrent.files.iter().filter(|file| !file.is_padding) {
            let paths: Vec<_> =
                crate::resolve::torrent_names::spellings(&file.path.parts).collect();
            let mut parts = paths.iter().flat_map(|path| path.components());
            assert!(!paths.is_empty());
            assert!(parts.all(|part| matches!(part, std::path::Component::Normal(_))));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::{fs, panic};

    use bstr::ByteSlice;

    use super::*;

    const ROUNDS: u64 = 1_000;

    /// The fuzzer's starting points, in a fixed order.
    fn seeds() -> Vec<Vec<u8>> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fuzz/seeds/list");
        let files = fs::read_dir(folder).unwrap();
        let mut seeds: Vec<_> = files.map(|file| fs::read(file.unwrap().path()).unwrap()).collect();
        seeds.sort();
        seeds
    }

    /// One of `seeds`, with a few stretches replaced by nothing, a byte or a stretch of any seed.
    fn mutant(seeds: &[Vec<u8>], round: u64) -> Vec<u8> {
        let noise = abreast_testkit::bytes(round, 128);
        let mut numbers =
            noise.chunks(2).map(|pair| usize::from(pair[0]) << 8 | usize::from(pair[1]));
        let mut below = |limit: usize| numbers.next().unwrap() % limit;
        let mut text = seeds[below(seeds.len())].clone();
        for _ in 0..=below(6) {
            let other = &seeds[below(seeds.len())];
            let replacement = match below(3) {
                0 => Vec::new(),
                1 => vec![below(256) as u8],
                _ => other.iter().skip(below(other.len())).take(below(40)).copied().collect(),
            };
            let start = below(text.len() + 1);
            text.splice(start..text.len().min(start + below(8)), replacement);
        }
        text
    }

    #[test]
    fn damaged_lists_cause_no_panic() {
        let seeds = seeds();
        for seed in &seeds {
            assert_eq!(count_entries(seed, "list"), 2, "{}", seed.as_bstr());
        }
        for round in 0..ROUNDS {
            let text = mutant(&seeds, round);
            assert!(panic::catch_unwind(|| list(&text)).is_ok(), "{:?}", text.as_bstr());
        }
    }
}
