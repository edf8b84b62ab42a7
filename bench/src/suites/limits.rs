//! The command on cached files, against the same hash in memory.
//!
//! The *limit* hashes as many bytes at the library's rate on messages in the CPU's cache. For a tree it
//! also walks the folders, and opens, reads and closes each file.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::Read;
use std::path::Path;

use abreast::Algorithm::{self, Blake3, Md5, Sha1, Sha256, Sha512};
use anyhow::Result;

use super::files::digests;
use super::memory;
use crate::contender::{self, Contender};
use crate::corpus::{CACHED_TREE_FILES, Corpus};
use crate::machine;
use crate::options::Options;
use crate::process::{self, Program};
use crate::report::Report;
use crate::row::Measure;
use crate::target::Target;
use crate::workload::Workload;

const LARGE_TARGETS: [(Algorithm, f64); 4] =
    [(Md5, 0.6), (Sha1, 0.85), (Sha256, 0.85), (Sha512, 0.85)];

pub fn run(options: &Options, report: &mut Report) -> Result<()> {
    let abreast = process::abreast(options)?;
    let ours = |corpus: &Corpus, algorithms: &str| {
        Program::new("abreast", abreast, corpus.folder()).args(["-a", algorithms])
    };
    let mut race = |work: &str, name: &str, corpus: &Corpus, programs, target| {
        // With two digests, MD5's comes first.
        let answer = |list: &str| {
            digests(list.lines().take(corpus.files.len()).collect::<Vec<_>>().join("\n").as_str())
        };
        let timings = process::race(options.pace(7, 1500), programs, || corpus.warm(), answer)?;
        report.add_race("limits", work, name, corpus.measure(), &timings, Target::new(target));
        anyhow::Ok(())
    };

    let work = format!("64 files of {} MiB", options.large_file_mebibytes());
    if LARGE_TARGETS.iter().any(|row| options.wants(&work, row.0)) {
        let corpus = Corpus::random(64, options.large_file_mebibytes() << 20)?;
        for (algorithm, target) in
            LARGE_TARGETS.into_iter().filter(|row| options.wants(&work, row.0))
        {
            let programs = vec![
                ours(&corpus, algorithm.name()).args(&corpus.files),
                limit(algorithm, &corpus, false),
            ];
            race(&work, algorithm.name(), &corpus, programs, target)?;
        }
    }
    for algorithm in [Md5, Sha256].into_iter().filter(|&it| options.wants("source tree", it)) {
        let corpus = Corpus::source_tree(&options.tree, CACHED_TREE_FILES)?;
        let programs = vec![
            ours(&corpus, algorithm.name()).args(["-r", "."]),
            limit(algorithm, &corpus, true),
        ];
        race(
            &format!("source tree of {} files", corpus.files.len()),
            algorithm.name(),
            &corpus,
            programs,
            0.85,
        )?;
    }
    let (one_core, all_cores) = ("one file of 256 MiB", "one file of 256 MiB, all cores");
    if options.wants(one_core, Md5) || options.wants(all_cores, Blake3) {
        let corpus = Corpus::random(1, 256 << 20)?;
        let peer = |name, executable: &Path| {
            Program::new(name, executable, corpus.folder()).args(&corpus.files)
        };
        for both in ["md5,sha1", "md5,sha256"] {
            let programs = vec![
                ours(&corpus, both).args(&corpus.files),
                peer("our MD5 alone", abreast).args(["-a", "md5"]),
            ];
            race(one_core, both, &corpus, programs, 0.9)?;
        }
        let programs =
            [ours(&corpus, "blake3").args(&corpus.files), peer("b3sum", Path::new("b3sum"))];
        race(
            all_cores,
            "blake3",
            &corpus,
            programs.map(|it| it.on_cores(machine::cores())).into(),
            0.95,
        )?;
    }
    beyond_the_caches(options, report)
}

fn limit(algorithm: Algorithm, corpus: &Corpus, reads: bool) -> Program {
    let (workload, folder, bytes) =
        (Workload::staggered(32, 16 << 10), corpus.folder().to_owned(), corpus.bytes);
    let mut buffer = vec![0; 128 << 10];
    Program::in_process("the limit", move || {
        let (messages, mut digests) = (workload.messages(), vec![0; 32 * algorithm.digest_len()]);
        for _ in 0..bytes / (32 * (16 << 10)) {
            abreast::hash_many_into(algorithm, black_box(&messages), black_box(&mut digests))?;
        }
        if reads { read_tree(&folder, &mut buffer) } else { Ok(()) }
    })
}

/// It takes any short read for a file's end, so a small file costs three system calls.
fn read_tree(folder: &Path, buffer: &mut [u8]) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            read_tree(&entry.path(), buffer)?;
        } else {
            let mut file = File::open(entry.path())?;
            while file.read(buffer)? == buffer.len() {}
        }
    }
    Ok(())
}

/// The library has the same trouble with a batch that comes from memory.
fn beyond_the_caches(options: &Options, report: &mut Report) -> Result<()> {
    let work = "`hash_many`, 64 × 4 MiB";
    for (algorithm, target) in LARGE_TARGETS.into_iter().filter(|row| options.wants(work, row.0)) {
        let (large, small) = (Workload::uniform(64, 4 << 20), Workload::staggered(32, 16 << 10));
        let messages = small.messages();
        let cached = Contender::new("the limit", |digests| {
            (0..512).for_each(|_| {
                abreast::hash_many_into(algorithm, black_box(&messages), digests).expect("it fits")
            });
        });
        let all = [(Contender::hash_many(algorithm, &large), &large), (cached, &small)];
        let all =
            all.map(|(contender, workload)| (contender, contender::digests(algorithm, workload)));
        let timings = contender::race_unlike(memory::pace(options), all.into())?;
        report.add_race(
            "limits",
            work,
            algorithm,
            Measure::Gigabytes(large.gigabytes()),
            &timings,
            Target::new(target),
        );
    }
    Ok(())
}
