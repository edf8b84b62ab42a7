//! Small batches and chains, as Merkle trees and signatures have them.

use abreast::Algorithm::{Keccak256, Md5, Sha256};
use abreast::Chain;
use anyhow::Result;

use super::memory::{self, Case, Targets};
use crate::contender::{self, Contender};
use crate::options::Options;
use crate::peers::native;
use crate::report::Report;
use crate::row::Measure;
use crate::target::Target;
use crate::workload::Workload;

const ALL: &Targets =
    &[(Md5, Target::PARITY), (Sha256, Target::PARITY), (Keccak256, Target::PARITY)];

pub fn run(options: &Options, report: &mut Report) -> Result<()> {
    let [four, sixteen, many] = [4, 16, 1024].map(|count| Workload::uniform(count, 64));
    let cases: &[Case] = &[
        ("4 × 64 B", &four, Contender::hash_fixed, ALL),
        ("16 × 64 B", &sixteen, Contender::hash_fixed, ALL),
        ("4 × 64 B by pointer", &four, Contender::hash_many, &ALL[..1]),
        ("16 × 64 B by pointer", &sixteen, Contender::hash_many, &ALL[..1]),
        ("1024 × 64 B", &many, Contender::hash_fixed, &ALL[2..]),
    ];
    memory::against_all_peers(options, report, "small", cases)?;

    let (seeds, mut rng) = (Workload::uniform(64, 32), fastrand::Rng::with_seed(7));
    let (seeds, _) = seeds.packed().expect("they have one length");
    let chains = [
        ("64 chains of 100 steps", vec![100; 64]),
        ("64 chains of 0 to 15 steps", (0..64).map(|_| rng.u32(..16)).collect()),
    ];
    for (work, steps) in chains.iter().filter(|row| options.wants(row.0, Sha256)) {
        let ours = Contender::new("abreast", |ends| {
            ends.copy_from_slice(seeds);
            Chain::new(Sha256).advance(ends, steps).expect("each chain has its steps");
        });
        let peers = vec![native::sha256_chains(seeds, steps)];
        let timings = contender::race(memory::pace(options), seeds.len(), ours, peers)?;
        let measure = Measure::Millions(f64::from(steps.iter().sum::<u32>()) / 1e6);
        report.add_race("small", work, Sha256, measure, &timings, Target::PARITY);
    }
    Ok(())
}
