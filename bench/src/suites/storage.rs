//! The command on files that are not in the page cache: on a simulated spinning disk, on a
//! simulated network file system, and on this machine's own disk.
//!
//! abreast gets no flag about the storage. Every program may use two cores.

use std::path::Path;
use std::process::Command;
use std::{fs, slice};

use abreast::Algorithm::{self, Md5, Sha256};
use anyhow::Result;
use tempfile::TempDir;

use super::files::{count_passed, digests};
use crate::corpus::Corpus;
use crate::options::Options;
use crate::process::{self, Program};
use crate::report::Report;
use crate::row::Measure;
use crate::slowfs::{Medium, Mount, Slowfs};
use crate::target::Target;
use crate::timing::Timing;

const CORES: usize = 2;
const COLD_TREE_FILES: usize = 62_000;
const SMALL_FILE_LEN: usize = 4 << 10;
const FILES_PER_FOLDER: usize = 10;

pub fn run(options: &Options, report: &mut Report) -> Result<()> {
    let mut suite = Storage { options, report, abreast: process::abreast(options)? };
    match Slowfs::build() {
        Ok(slowfs) => {
            suite.simulated_large_files(&slowfs)?;
            suite.simulated_small_files(&slowfs)?;
        }
        Err(error) => println!("Skipping the rows on simulated storage: {error:#}"),
    }
    suite.cold_tree()?;
    suite.cold_large_files()
}

struct Storage<'a> {
    options: &'a Options,
    report: &'a mut Report,
    abreast: &'a Path,
}

impl Storage<'_> {
    fn simulated_large_files(&mut self, slowfs: &Slowfs) -> Result<()> {
        let mebibytes = self.options.large_file_mebibytes();
        let on_disk = format!("spinning disk (simulated), 24 files of {mebibytes} MiB");
        let on_network = format!("network (simulated), 24 files of {mebibytes} MiB");
        let mut disk_algorithms = vec![Sha256, Md5];
        disk_algorithms.retain(|&algorithm| self.options.wants(&on_disk, algorithm));
        let wants_network = self.options.wants(&on_network, Md5);
        if disk_algorithms.is_empty() && !wants_network {
            return Ok(());
        }
        let (corpus, folder) = (Corpus::random(24, mebibytes << 20)?, slowfs.mount_point());

        for algorithm in disk_algorithms {
            let expected = digests(&gnu_list(algorithm, &corpus)?);
            let programs = vec![
                self.ours(algorithm, &folder).args(&corpus.files),
                rhash(algorithm, &folder).args(&corpus.files),
            ];
            let prepare = || warm_and_mount(slowfs, Medium::Disk, &corpus);
            let is_right = |_, output: &str| digests(output) == expected;
            let timings =
                process::race_checked(self.options.pace(3, 0), programs, prepare, is_right)?;
            self.add(&on_disk, algorithm, &timings, 0.9);
        }
        if wants_network {
            let prepare = || warm_and_mount(slowfs, Medium::Network, &corpus);
            let timings = self.race_cat("xargs -P24 cat", &corpus, &folder, prepare)?;
            self.add(&on_network, Md5, &timings, 0.95);
        }
        Ok(())
    }

    fn simulated_small_files(&mut self, slowfs: &Slowfs) -> Result<()> {
        let folders = if self.options.quick { 40 } else { 400 };
        let count = folders * FILES_PER_FOLDER;
        let work = |flag| format!("network (simulated), {count} small files, `{flag}`");
        let wants = |flag| self.options.wants(&work(flag), Sha256);
        let (wants_walks, wants_check) = (["-r", "--audit", "--bag"].map(wants), wants("-c"));
        if wants_walks == [false; 3] && !wants_check {
            return Ok(());
        }
        let corpus = Corpus::random_named(half_accented_names(count), SMALL_FILE_LEN)?;
        let list = gnu_list(Sha256, &corpus)?;
        make_bag(&corpus, &list)?;
        // Lists of names or digests are local files, for abreast as for its peer.
        let scratch = TempDir::new()?;
        let (list_path, names_path) = (scratch.path().join("list"), scratch.path().join("names"));
        fs::write(&list_path, &list)?;
        fs::write(&names_path, half_accented_names(count).collect::<Vec<_>>().join("\0"))?;

        let (expected, folder) = (digests(&list), slowfs.mount_point());
        let prepare = || warm_and_mount(slowfs, Medium::Network, &corpus);
        if wants_walks.contains(&true) {
            let mut programs = vec![
                self.ours(Sha256, &folder).args(["-r", "data"]),
                self.command(&folder).args(["--audit"]).args([&list_path]).args(["data"]),
                self.command(&folder).args(["--bag", "."]),
            ];
            let source = "find data -type f -print0";
            programs.extend(sha256sums("find | xargs -P64 sha256sum", source, &folder));
            // An audit or a bag that does not pass ends with status 1, and that stops the race.
            let is_right = |index, output: &str| match index {
                1 => output.contains(&format!(" {count} unchanged")),
                2 => output.contains(": valid ("),
                _ => digests(output) == expected,
            };
            let timings =
                process::race_checked(self.options.pace(3, 0), programs, prepare, is_right)?;
            let (ours, peers) = timings.split_at(3);
            for (ours, (flag, target)) in
                ours.iter().zip([("-r", 2.0), ("--audit", 1.5), ("--bag", 1.5)])
            {
                let race = [slice::from_ref(ours), peers].concat();
                self.add(&work(flag), Sha256, &race, target);
            }
        }
        if wants_check {
            let mut programs = vec![self.command(&folder).args(["-c"]).args([&list_path])];
            let peers = sha256sums("xargs -P64 sha256sum", r#"cat "$0""#, &folder);
            programs.extend(peers.map(|peer| peer.args([&names_path])));
            let is_right = |index, output: &str| match index {
                0 => count_passed(output) == count,
                _ => digests(output) == expected,
            };
            let timings =
                process::race_checked(self.options.pace(3, 0), programs, prepare, is_right)?;
            self.add(&work("-c"), Sha256, &timings, 0.9);
        }
        Ok(())
    }

    fn cold_tree(&mut self) -> Result<()> {
        let work = "local disk, source tree";
        if !self.options.wants(work, Sha256) {
            return Ok(());
        }
        let count = if self.options.quick { COLD_TREE_FILES / 20 } else { COLD_TREE_FILES };
        let corpus = Corpus::source_tree(&self.options.tree, count)?;
        if corpus.files.len() < count {
            println!("The source tree should have {count} files; name more folders with --tree.");
        }
        let expected = digests(&gnu_list(Sha256, &corpus)?);
        let programs = vec![
            self.ours(Sha256, corpus.folder()).args(["-r", "."]),
            rhash(Sha256, corpus.folder()).args(["-r", "."]),
        ];
        let is_right = |_, output: &str| digests(output) == expected;
        let pace = self.options.pace(3, 0);
        let timings = process::race_checked(pace, programs, || corpus.evict(), is_right)?;
        self.add(&format!("{work} of {} files", corpus.files.len()), Sha256, &timings, 2.5);
        Ok(())
    }

    fn cold_large_files(&mut self) -> Result<()> {
        let mebibytes = self.options.large_file_mebibytes();
        let work = format!("local disk, 64 files of {mebibytes} MiB");
        if self.options.wants(&work, Md5) {
            let corpus = Corpus::random(64, mebibytes << 20)?;
            let timings =
                self.race_cat("xargs -P8 cat", &corpus, corpus.folder(), || corpus.evict())?;
            self.add(&work, Md5, &timings, 0.9);
        }
        Ok(())
    }

    /// MD5 of the files as they appear in `folder`, against `cat`, which only reads them.
    fn race_cat<G>(
        &self,
        xargs_cat: &str,
        corpus: &Corpus,
        folder: &Path,
        prepare: impl Fn() -> Result<G>,
    ) -> Result<Vec<Timing>> {
        let expected = digests(&gnu_list(Md5, corpus)?);
        let one_file_each = xargs_cat.replace("xargs", "xargs -n1");
        let script = format!(r#"echo "$@" | {one_file_each} > /dev/null"#);
        let programs = vec![
            self.ours(Md5, folder).args(&corpus.files),
            shell(xargs_cat, &script, folder).args(["sh"]).args(&corpus.files),
        ];
        // All that can be checked of `cat` is its exit status.
        let is_right = |index, output: &str| index == 1 || digests(output) == expected;
        process::race_checked(self.options.pace(7, 0), programs, prepare, is_right)
    }

    fn command(&self, folder: &Path) -> Program {
        Program::new("abreast", self.abreast, folder).on_cores(CORES)
    }

    fn ours(&self, algorithm: Algorithm, folder: &Path) -> Program {
        self.command(folder).args(["-a", algorithm.name()])
    }

    fn add(&mut self, work: &str, algorithm: Algorithm, timings: &[Timing], target: f64) {
        let target = Target::new(target);
        self.report.add_race("storage", work, algorithm, Measure::Seconds, timings, target);
    }
}

/// The files behind the mount are cached, so that the only waits are the simulated ones.
fn warm_and_mount(slowfs: &Slowfs, medium: Medium, corpus: &Corpus) -> Result<Mount> {
    corpus.warm()?;
    slowfs.mount(medium, corpus.folder())
}

fn rhash(algorithm: Algorithm, folder: &Path) -> Program {
    let program = Program::new("rhash", "rhash", folder).on_cores(CORES);
    program.args(["--simple", &format!("--{algorithm}")])
}

fn shell(name: &str, script: &str, folder: &Path) -> Program {
    Program::new(name, "sh", folder).args(["-c", script]).on_cores(CORES)
}

/// 64 of `sha256sum` at once, on the names that the command `source` prints.
///
/// Few names for each process end the job evenly, and many save starts, so both take part.
fn sha256sums(name: &str, source: &str, folder: &Path) -> [Program; 2] {
    [20, 63].map(|names| {
        let script = format!("{source} | xargs -0 -P64 -n{names} sha256sum");
        shell(&format!("{name} (-n{names})"), &script, folder)
    })
}

/// The list that coreutils makes of `corpus`.
fn gnu_list(algorithm: Algorithm, corpus: &Corpus) -> Result<String> {
    let mut list = String::new();
    // Few enough for one command line.
    for files in corpus.files.chunks(2000) {
        let mut gnu = Command::new(format!("{algorithm}sum"));
        list += &process::output(gnu.current_dir(corpus.folder()).args(files))?;
    }
    Ok(list)
}

/// A name with accents may have been stored in another form, so a checker has more to do for it.
fn half_accented_names(count: usize) -> impl Iterator<Item = String> {
    (0..count).map(|index| {
        let stem = if index % 2 == 0 { "resume" } else { "résumé" };
        format!("data/{:03}/{stem}-{index:04}", index / FILES_PER_FOLDER)
    })
}

/// Adds the files that make a BagIt bag of `corpus`, whose files are all under `data/`.
fn make_bag(corpus: &Corpus, list: &str) -> Result<()> {
    let declaration = "BagIt-Version: 1.0\nTag-File-Character-Encoding: UTF-8\n";
    let info = format!("Payload-Oxum: {}.{}\n", corpus.bytes, corpus.files.len());
    for (name, text) in
        [("bagit.txt", declaration), ("bag-info.txt", &info), ("manifest-sha256.txt", list)]
    {
        fs::write(corpus.folder().join(name), text)?;
    }
    Ok(())
}
