//! SHA-3, Keccak, BLAKE2 and BLAKE3 against their peers, in memory and on files.

use std::path::Path;

use abreast::Algorithm::{
    self, Blake2b, Blake2s, Blake3, Keccak256, Sha3_224, Sha3_256, Sha3_384, Sha3_512,
};
use anyhow::Result;

use super::files::digests;
use super::memory::{Case, Targets, against_all_peers};
use crate::contender::Contender;
use crate::corpus::{CACHED_TREE_FILES, Corpus};
use crate::options::Options;
use crate::process::{self, Program};
use crate::report::Report;
use crate::target::Target;
use crate::workload::Workload;

const KECCAK: Target = Target::avx512(4.5).elsewhere(2.2);
const ONE_MESSAGE: Target = Target::new(0.95);

const LONG_TARGETS: &Targets = &[
    (Sha3_256, KECCAK),
    (Keccak256, KECCAK.over("keccak-asm")),
    (Blake2b, Target::avx512(1.5).over("blake2b_simd")),
    (Blake2s, Target::avx512(1.5).over("blake2s_simd")),
];
const SHORT_TARGETS: &Targets = &[(Sha3_256, KECCAK), (Keccak256, KECCAK.over("keccak-asm"))];
const ONE_CHUNK_TARGETS: &Targets = &[(Blake3, Target::avx512(5.0).elsewhere(3.0))];
const FEW_CHUNKS_TARGETS: &Targets = &[(Blake3, Target::PARITY)];

const LARGE_FILE_TARGETS: &Targets = &[
    (Sha3_256, Target::avx512(3.5).elsewhere(1.9)),
    (Blake2b, Target::avx512(3.0).elsewhere(1.8)),
    (Blake3, Target::PARITY),
];
const TREE_TARGET: Target = Target::new(1.5);

pub fn in_memory(options: &Options, report: &mut Report) -> Result<()> {
    let long = Workload::uniform(64, 16 << 10);
    let [short, one_block, one_chunk] = [32, 64, 1024].map(|len| Workload::uniform(1024, len));
    let few_chunks = Workload::log_uniform(512, 1 << 10, 8 << 10);
    let single = Workload::uniform(1, 1 << 20);
    let single_targets =
        [Sha3_224, Sha3_256, Sha3_384, Sha3_512, Keccak256, Blake2b, Blake2s, Blake3]
            .map(|algorithm| (algorithm, ONE_MESSAGE));

    let cases: &[Case] = &[
        ("64 × 16 KiB", &long, Contender::hash_many, LONG_TARGETS),
        ("1024 × 32 B", &short, Contender::hash_many, SHORT_TARGETS),
        ("1024 × 64 B", &one_block, Contender::hash_many, ONE_CHUNK_TARGETS),
        ("1024 × 1 KiB", &one_chunk, Contender::hash_many, ONE_CHUNK_TARGETS),
        ("512 of 1 to 8 KiB", &few_chunks, Contender::hash_many, FEW_CHUNKS_TARGETS),
    ];
    against_all_peers(options, report, "batches", cases)?;
    let single: &[Case] = &[("1 × 1 MiB", &single, Contender::hash, &single_targets)];
    against_all_peers(options, report, "one-message", single)
}

pub fn files(options: &Options, report: &mut Report) -> Result<()> {
    let abreast = process::abreast(options)?;
    let mut race = |work: &str, corpus: &Corpus, (algorithm, target): (Algorithm, Target)| {
        let programs = programs(abreast, algorithm, corpus);
        let timings = process::race(options.pace(3, 3000), programs, || corpus.warm(), digests)?;
        report.add_race("files", work, algorithm, corpus.measure(), &timings, target);
        anyhow::Ok(())
    };

    let mebibytes = options.large_file_mebibytes();
    let work = format!("32 files of {mebibytes} MiB");
    let wanted: Vec<_> =
        LARGE_FILE_TARGETS.iter().filter(|row| options.wants(&work, row.0)).collect();
    if !wanted.is_empty() {
        let corpus = Corpus::random(32, mebibytes << 20)?;
        for &row in wanted {
            race(&work, &corpus, row)?;
        }
    }
    if options.wants("source tree", Blake3) {
        let corpus = Corpus::source_tree(&options.tree, CACHED_TREE_FILES)?;
        let work = format!("source tree of {} files, by name", corpus.files.len());
        race(&work, &corpus, (Blake3, TREE_TARGET))?;
    }
    Ok(())
}

/// Ours, then the peers. None of those can walk a folder, so all are given the files' names.
fn programs(abreast: &Path, algorithm: Algorithm, corpus: &Corpus) -> Vec<Program> {
    let peer = |name| Program::new(name, name, corpus.folder());
    let ours = Program::new("abreast", abreast, corpus.folder()).args(["-a", algorithm.name()]);
    let programs = match algorithm {
        Blake2b => vec![ours, peer("b2sum"), peer("openssl").args(["dgst", "-r", "-blake2b512"])],
        // Which way of reading is faster depends on the files, so both take part.
        Blake3 => {
            let reading = Program::new("b3sum (no mmap)", "b3sum", corpus.folder());
            vec![ours, peer("b3sum"), reading.args(["--no-mmap"])]
        }
        _ => vec![ours, peer("openssl").args(["dgst", "-r", &format!("-{algorithm}")])],
    };
    programs.into_iter().map(|program| program.args(&corpus.files)).collect()
}
