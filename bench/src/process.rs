//! Races between whole processes.

use std::cell::OnceCell;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rustix::fs::{MemfdFlags, OFlags, fcntl_setfl, memfd_create};

use crate::machine;
use crate::options::Options;
use crate::timing::{self, Pace, Timing};

/// Runs `command` to its successful end, and returns what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {program}; see bench/README.md"))?;
    ensure!(output.status.success(), "{program} ended with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

/// The command to measure: the one that `--abreast` names, or else one built as a user would.
pub fn abreast(options: &Options) -> Result<&Path> {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    if let Some(path) = options.abreast.as_ref().or(BUILT.get()) {
        return Ok(path);
    }
    let target = crate::root().join("target");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(crate::root()).args(["build", "--release", "--package", "abreast-cli"]);
    machine::on_all_cores(|| output(cargo.arg("--target-dir").arg(&target)))?;
    Ok(BUILT.get_or_init(|| target.join("release/abreast")))
}

/// A command line that takes part in a race.
pub struct Program {
    name: String,
    command: Command,
    /// Work to do in this process, in place of the command.
    stand_in: Option<Box<dyn FnMut() -> Result<()>>>,
    cores: usize,
}

impl Program {
    /// Runs `executable` in `folder`, on one core.
    pub fn new(name: &str, executable: impl AsRef<OsStr>, folder: &Path) -> Self {
        let mut command = Command::new(executable);
        // `cargo run` adds its own folders, which each start of a program would have to search.
        command.current_dir(folder).stdin(Stdio::null()).env_remove("LD_LIBRARY_PATH");
        Self { name: name.to_owned(), command, stand_in: None, cores: 1 }
    }

    /// Work that is spared even the start of a process. It has no output to check.
    pub fn in_process(name: &str, work: impl FnMut() -> Result<()> + 'static) -> Self {
        Self { stand_in: Some(Box::new(work)), ..Self::new(name, "", Path::new("")) }
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub fn on_cores(self, cores: usize) -> Self {
        Self { cores, ..self }
    }

    /// The seconds from start to exit, and the output.
    fn run(&mut self) -> Result<(f64, String)> {
        // Reading a pipe would take turns with the program on its core, at every flush.
        let mut stdout = File::from(memfd_create("stdout", MemfdFlags::CLOEXEC)?);
        // Otherwise the processes of `xargs -P` could overwrite each other's lines.
        fcntl_setfl(&stdout, OFlags::APPEND)?;
        self.command.stdout(stdout.try_clone()?);
        machine::pin(self.cores)?;
        let start = Instant::now();
        let status = self.command.status();
        let seconds = start.elapsed().as_secs_f64();
        machine::pin(1)?;
        let status = status.with_context(|| format!("cannot run {}", self.name))?;
        ensure!(status.success(), "{} ended with {status}", self.name);
        stdout.rewind()?;
        Ok((seconds, io::read_to_string(stdout)?))
    }
}

/// Races `programs`, calling `prepare` before each run.
///
/// The `answer` in every output must be the same.
pub fn race<A: PartialEq>(
    pace: Pace,
    programs: Vec<Program>,
    prepare: impl Fn() -> Result<()>,
    answer: impl Fn(&str) -> A,
) -> Result<Vec<Timing>> {
    let first = OnceCell::new();
    race_checked(pace, programs, prepare, |_, output| {
        *first.get_or_init(|| answer(output)) == answer(output)
    })
}

/// Races programs whose outputs may differ. `is_right` judges each, given the program's index.
///
/// What `prepare` returns lives until the run that follows it has ended.
pub fn race_checked<G>(
    pace: Pace,
    mut programs: Vec<Program>,
    prepare: impl Fn() -> Result<G>,
    is_right: impl Fn(usize, &str) -> bool,
) -> Result<Vec<Timing>> {
    let names = programs.iter().map(|program| program.name.clone()).collect();
    timing::race(pace, names, |index| {
        let _prepared = prepare()?;
        if let Some(work) = &mut programs[index].stand_in {
            let start = Instant::now();
            return work().map(|()| start.elapsed().as_secs_f64());
        }
        let (seconds, output) = programs[index].run()?;
        ensure!(is_right(index, &output), "{} gives an unexpected answer", programs[index].name);
        Ok(seconds)
    })
}
