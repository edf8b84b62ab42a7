//! The pipeline as a whole, on machines and storage that this one is not.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread::{self, ThreadId};
use std::time::Duration;

use abreast::Algorithm::{Md5, Sha256};
use abreast::Engine;

use super::*;
use crate::read::settings::Limits;

/// Hashes a file. With a delay it is looked up first, which makes the storage seem slow.
struct Delayed<'a> {
    path: &'a Path,
    delay: Option<Duration>,
    is_read: bool,
    threads: &'a Mutex<HashSet<ThreadId>>,
}

impl Ticket for Delayed<'_> {
    fn next(&mut self, _: &mut io::Result<Digests>) -> Next {
        if self.delay.is_some() {
            return Next::LookUp;
        }
        if std::mem::replace(&mut self.is_read, true) {
            return Next::Deliver;
        }
        let content = Content::Named(self.path.to_owned());
        Next::Hash(Tasks::One(Task {
            content,
            methods: [Md5, Sha256].map(|it| Method::Lanes(Engine::new(it))).into(),
        }))
    }

    fn look_up(&mut self) {
        thread::sleep(self.delay.take().unwrap());
        self.threads.lock().unwrap().insert(thread::current().id());
    }
}

/// Files of the sizes at which the way of reading changes, and small ones between them.
fn files(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let edges = [0, 32 << 10, 256 << 10, 384 << 10, 1 << 20, 3 << 20];
    let lens = edges.into_iter().flat_map(|len: usize| [len.saturating_sub(1), len, len + 1]);
    let lens = lens.flat_map(|len| [len].into_iter().chain((0..20).map(|index| index * 97)));
    let create = |(index, len)| {
        let (path, content) = (folder.join(format!("{index}")), abreast_testkit::bytes(index, len));
        fs::write(&path, &content).unwrap();
        (path, content)
    };
    (0..).zip(lens).map(create).collect()
}

/// Checks every digest and their order. Returns the number of threads that did look-ups.
fn hash_all(files: &[(PathBuf, Vec<u8>)], limits: Limits, is_slow: fn(usize) -> bool) -> usize {
    let threads = Mutex::default();
    let mut source = files.iter().enumerate().map(|(index, (path, _))| {
        let delay = is_slow(index).then_some(Duration::from_micros(300));
        Step::Start(Delayed { path, delay, is_read: false, threads: &threads })
    });
    let mut expected = files.iter();
    let mut sink = |finished: Vec<Finished<Delayed<'_>>>| {
        for ((ticket, read), (path, content)) in finished.into_iter().zip(&mut expected) {
            assert_eq!(ticket.path, path);
            let digests = [Md5, Sha256].map(|algorithm| abreast::hash(algorithm, content));
            assert_eq!(read.unwrap().digests, digests, "{path:?} with {limits:?}");
        }
        Ok(())
    };
    worker::run(&Settings::default(), limits, &mut source, &mut sink).unwrap();
    assert_eq!(expected.len(), 0);
    threads.into_inner().unwrap().len()
}

#[test]
fn results_are_right_on_any_machine_and_storage() {
    let folder = tempfile::tempdir().unwrap();
    let files = files(folder.path());
    for (cores, threads, open_files) in
        [(1, 1, 1), (1, 1, 100), (2, 2, 1), (2, 3, 3), (1, 999, 100), (7, 999, 9), (256, 999, 200)]
    {
        let limits = Limits::new(cores, threads, open_files);
        for is_slow in [|_| false, |_| true, |index| index % 150 < 4] {
            assert!(hash_all(&files, limits, is_slow) <= threads);
        }
    }
}

#[test]
fn slow_storage_gets_more_requests_than_there_are_cores() {
    let folder = tempfile::tempdir().unwrap();
    assert!(hash_all(&files(folder.path()), Limits::new(1, 999, 100), |_| true) > 1);
}

/// The first ticket ends only when all the others have.
struct Counted<'a> {
    index: usize,
    count: &'a Mutex<usize>,
    is_done: bool,
}

const BEHIND: usize = 60_000;

impl Ticket for Counted<'_> {
    fn weight(&self) -> usize {
        100
    }

    fn next(&mut self, _: &mut io::Result<Digests>) -> Next {
        match self {
            Self { is_done: true, .. } => Next::Deliver,
            Self { index: 0, .. } => Next::LookUpInTurn,
            _ => Next::LookUp,
        }
    }

    fn look_up(&mut self) {
        *self.count.lock().unwrap() += 1;
        for _ in 0..60_000 {
            if self.index > 0 || *self.count.lock().unwrap() > BEHIND {
                self.is_done = true;
                return;
            }
            thread::sleep(Duration::from_millis(1));
        }
        panic!("the tickets behind the first were held back");
    }
}

#[test]
fn one_slow_ticket_does_not_hold_back_sixty_thousand() {
    let (count, mut order) = (Mutex::new(0), Vec::new());
    let mut source =
        (0..=BEHIND).map(|index| Step::Start(Counted { index, count: &count, is_done: false }));
    let mut sink = |finished: Vec<Finished<Counted<'_>>>| {
        order.extend(finished.into_iter().map(|(ticket, _)| ticket.index));
        Ok(())
    };
    worker::run(&Settings::default(), Limits::new(2, 2, 100), &mut source, &mut sink).unwrap();
    assert!(order.into_iter().eq(0..=BEHIND));
}

#[test]
fn the_total_is_estimated_from_a_sample_of_the_queue() {
    let (folder, threads) = (tempfile::tempdir().unwrap(), Mutex::default());
    let paths = [100, 200, 600].map(|len| {
        let path = folder.path().join(format!("{len}"));
        fs::write(&path, vec![0; len]).unwrap();
        path
    });
    let total = |count| {
        let mut ledger = ledger::Ledger::new();
        for path in paths.iter().cycle().take(count) {
            let ticket = Delayed { path, delay: None, is_read: false, threads: &threads };
            ledger.add(Step::Start(ticket));
        }
        estimate::Sample::of(&ledger, 7).unwrap().total(&Settings::default()).unwrap()
    };
    assert_eq!(total(30), 7 + 30 * 300);
    assert!(total(5000).abs_diff(5000 * 300) < 5000 * 3);
}
