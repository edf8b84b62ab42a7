//! The pool against a hasher for each stream: on threads, on tokio's tasks, and in a web server.

mod load;
mod server;

use std::fs;
use std::process::Command;

use abreast::Algorithm::{self, Md5, Sha256};
use anyhow::{Result, ensure};

use crate::options::Options;
use crate::report::Report;
use crate::row::{Measure, Row};
use crate::target::Target;
use crate::{machine, process, timing};
use load::{Load, Outcome};

const PLAIN: &str = "a Hasher each";
/// The bytes of one run.
const TOTAL_LEN: usize = 512 << 20;

type Contender<'a> = (&'a str, Box<dyn FnMut() -> Result<Outcome> + 'a>);

pub fn run(options: &Options, report: &mut Report) -> Result<()> {
    let cores = machine::cores();
    machine::pin(cores)?;
    let threads = [
        ("64 threads, objects of 4 MiB", 64, 4 << 20, Md5, 4.0),
        ("64 threads, objects of 4 MiB", 64, 4 << 20, Sha256, 1.5),
        ("64 threads, objects of 128 KiB", 64, 128 << 10, Md5, 2.5),
        ("twice as many threads as cores", 2 * cores, 4 << 20, Md5, 0.95),
        ("twice as many threads as cores", 2 * cores, 4 << 20, Sha256, 0.95),
        ("as many threads as cores", cores, 4 << 20, Md5, 0.95),
        ("one thread", 1, 4 << 20, Sha256, 0.95),
    ];
    for (work, streams, len, algorithm, target) in threads {
        if options.wants(work, algorithm) {
            let load = &Load::new(
                streams,
                len,
                TOTAL_LEN / if streams < 64 { 4 } else { 1 },
                &[algorithm],
            );
            let ours = || -> Contender { ("abreast", Box::new(|| load.on_threads(true))) };
            let plain: Contender = (PLAIN, Box::new(|| load.on_threads(false)));
            race(options, report, work, load, vec![ours(), plain], target)?;
            if algorithm == Md5 && streams == 64 {
                race(
                    options,
                    report,
                    &format!("{work}, against Go"),
                    load,
                    vec![ours(), minio(load)?],
                    1.0,
                )?;
            }
        }
    }

    let (tasks, server) =
        ("64 tasks in bursts of 16 pieces, by CPU time", "the example server, 64 clients");
    let both: &[Algorithm] = &[Md5, Sha256];
    if options.wants(tasks, Md5) {
        let load = &Load::new(64, 4 << 20, TOTAL_LEN, both);
        let all: [Contender; 2] = [
            ("abreast", Box::new(|| load.on_tasks(true))),
            (PLAIN, Box::new(|| load.on_tasks(false))),
        ];
        race(options, report, tasks, load, all.into(), 3.0)?;
    }
    for (work, clients, total) in
        [(server, 64, TOTAL_LEN), ("the example server, one client", 1, TOTAL_LEN / 8)]
    {
        if options.wants(work, Md5) {
            let load = &Load::new(clients, 4 << 20, total, both);
            let all: [Contender; 2] = [
                ("abreast", Box::new(|| server::upload(load, true))),
                ("RustCrypto", Box::new(|| server::upload(load, false))),
            ];
            race(options, report, work, load, all.into(), 1.0)?;
        }
    }
    Ok(())
}

fn race(
    options: &Options,
    report: &mut Report,
    work: &str,
    load: &Load,
    mut all: Vec<Contender>,
    target: f64,
) -> Result<()> {
    let (names, mut waits) =
        (all.iter().map(|it| it.0.to_owned()).collect(), [Vec::new(), Vec::new()]);
    let timings = timing::race(options.pace(7, 1000), names, |index| {
        let outcome = (all[index].1)()?;
        ensure!(outcome.digests == load.digests, "{} is wrong", all[index].0);
        waits[index].extend(outcome.waits);
        Ok(outcome.seconds)
    })?;
    let [ours, theirs] = waits.map(|mut waits| {
        waits.sort_by(f64::total_cmp);
        let at = |percent: usize| waits.get(waits.len() * percent / 100).map(|wait| wait * 1e3);
        at(50).zip(at(99)).map(|(median, worst)| format!("{median:.2} and {worst:.1} ms"))
    });
    let remark = ours
        .zip(theirs)
        .map(|(ours, theirs)| format!("waits {ours} against {theirs}"))
        .unwrap_or_default();
    let names = Vec::from_iter(load.algorithms.iter().map(|algorithm| algorithm.name()));
    let row = Row::over_fastest_peer(
        "pool",
        work,
        names.join(","),
        Measure::Gigabytes(load.gigabytes()),
        &timings,
    );
    report.add_judged(Row { remark, ..row }, &Target::new(target).judge_race(&timings));
    Ok(())
}

/// The program in `go/` times itself, so that its start does not count.
fn minio(load: &Load) -> Result<Contender<'_>> {
    let folder = tempfile::tempdir()?;
    let (program, data) = (folder.path().join("md5simd"), folder.path().join("data"));
    process::output(
        Command::new("go")
            .args(["build", "-o"])
            .arg(&program)
            .current_dir(crate::root().join("bench/go")),
    )?;
    fs::write(&data, &load.data)?;
    let numbers = [load.streams, load.objects, load.object_len]
        .into_iter()
        .chain(load.piece_lens.iter().copied());
    let numbers = Vec::from_iter(numbers.map(|number| number.to_string()));
    let run = move || {
        let printed =
            process::output(Command::new(&program).arg(&data).args(&numbers).current_dir(&folder))?;
        let (seconds, digests) = printed.split_once('\n').unwrap_or_default();
        let digests = digests.lines().map(|line| Ok(vec![line.parse()?])).collect::<Result<_>>()?;
        Ok(Outcome { seconds: seconds.parse()?, digests, waits: Vec::new() })
    };
    Ok(("minio/md5-simd", Box::new(run)))
}
