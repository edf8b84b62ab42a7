//! Plays random histories of a collection against a simple model of what a refresh owes its user.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::time::{Duration, UNIX_EPOCH};

use abreast::Algorithm::Sha256;
use abreast_files::{Amount, FileHasher, RefreshOptions, Status};

use crate::{Folder, Job};

const HISTORIES: u64 = 60;
const SECOND: u64 = 1_000_000_000;

#[derive(Clone, Debug)]
struct Model {
    content: String,
    time: u64,
    /// The content that it should have, if it has decayed since that was listed.
    good: Option<String>,
    /// A refresh has listed it with this content under this time, or one that a copy makes of it.
    is_listed: bool,
}

struct World {
    folder: Folder,
    files: BTreeMap<String, Model>,
    /// The files of the disk `d1`, while it is not mounted.
    away: BTreeMap<String, Model>,
    /// The digest of every content that a refresh has listed.
    digests: BTreeSet<String>,
    dice: std::vec::IntoIter<u8>,
    count: u64,
    log: Vec<String>,
}

impl World {
    fn roll(&mut self, sides: usize) -> usize {
        usize::from(self.dice.next().unwrap()) % sides
    }

    /// A time that is none of the earlier ones, however those are rounded or shifted.
    fn new_time(&mut self) -> u64 {
        self.count += 1;
        (1_000_000_000 + self.count * 200_003) * SECOND + 123_456_789
    }

    fn new_content(&mut self) -> String {
        self.count += 1;
        format!("{:08}", self.count)
    }

    fn new_name(&mut self) -> String {
        self.count += 1;
        format!(
            "d{}/{}",
            self.roll(2) * 2 + usize::from(self.away.is_empty() && self.count.is_multiple_of(2)),
            self.count
        )
    }

    fn put(&mut self, name: String, file: Model) {
        let path = self.folder.write(&format!("t/{name}"), &file.content);
        let opened = File::options().write(true).open(path).unwrap();
        opened.set_modified(UNIX_EPOCH + Duration::from_nanos(file.time)).unwrap();
        self.files.insert(name, file);
    }

    fn take(&mut self, name: &str) -> Model {
        fs::remove_file(self.folder.path(&format!("t/{name}"))).unwrap();
        self.files.remove(name).unwrap()
    }

    fn write_anew(&mut self, name: String) {
        let (content, time) = (self.new_content(), self.new_time());
        self.put(name, Model { content, time, good: None, is_listed: false });
    }

    fn step(&mut self) {
        let (at, kind) = (self.roll(self.files.len()), self.roll(12));
        let (name, file) =
            self.files.iter().nth(at).map(|(name, file)| (name.clone(), file.clone())).unwrap();
        self.log.push(format!("{kind} {name}"));
        match (kind, file.good.clone()) {
            (0, None) => self.write_anew(name),
            (1, _) => {
                let name = self.new_name();
                self.write_anew(name);
            }
            (2, None) if self.files.len() > 6 => drop(self.take(&name)),
            (3 | 4, None) if file.is_listed => {
                let content = self.new_content();
                self.put(name, Model { content, good: Some(file.content.clone()), ..file });
            }
            (5, _) => {
                let (file, name) = (self.take(&name), self.new_name());
                self.put(name, file);
            }
            // A backup is restored, with its own time.
            (6, Some(content)) => self.put(name, Model { content, good: None, ..file }),
            (7, _) if self.away.is_empty() => {
                let names =
                    Vec::from_iter(self.files.keys().filter(|it| it.starts_with("d1/")).cloned());
                if names.len() + 2 < self.files.len() {
                    self.away =
                        names.into_iter().map(|name| (name.clone(), self.take(&name))).collect();
                }
            }
            (7 | 8, _) => std::mem::take(&mut self.away)
                .into_iter()
                .for_each(|(name, file)| self.put(name, file)),
            (9, _) => self.kill_a_refresh(),
            (10 | 11, _) => {
                let mut options = RefreshOptions::default();
                let has_list = !self.digests.is_empty();
                options.full = has_list && self.roll(3) == 0;
                options.scrub = (has_list && !options.full && self.roll(2) == 0)
                    .then_some(Amount::Percent(30.0));
                self.refresh(&options);
            }
            _ => {}
        }
    }

    /// Leaves the list as a run does that is killed: with a sighting of each file that it has read.
    fn kill_a_refresh(&mut self) {
        let mut list = self.list();
        for (name, Model { content, time, .. }) in self.files.clone() {
            if self.roll(2) == 0 {
                let (size, digest) = (content.len(), abreast::hash(Sha256, content));
                list += &format!(
                    r#"{{"seen_path":"{name}","size":{size},"sha256":"{digest}","mtime_ns":"{time}"}}"#
                );
                list += "\n";
            }
        }
        self.folder.write("list", list);
    }

    fn list(&self) -> String {
        fs::read_to_string(self.folder.path("list")).unwrap_or_default()
    }

    fn refresh(&mut self, options: &RefreshOptions) {
        let (list, top) = (self.folder.path("list"), self.folder.path("t"));
        let job = Job::of(|sink| FileHasher::new().refresh(&list, &top, options, sink));
        self.log.push(format!("full: {}", options.full));
        for (name, file) in &mut self.files {
            let path = self.folder.path(&format!("t/{name}"));
            let report = job.files.iter().find(|report| report.path == path).unwrap();
            let context = || format!("{name}: {report:?} after {:?}", self.log);
            match &file.good {
                Some(_) => assert!(
                    !options.full || report.status == Status::Corrupt && report.fails(),
                    "{}",
                    context()
                ),
                None if report.fails() => assert!(!file.is_listed, "{}", context()),
                None => {
                    file.is_listed = true;
                    self.digests.insert(abreast::hash(Sha256, &file.content).to_string());
                }
            }
        }
        let text = self.list();
        assert!(self.digests.iter().all(|digest| text.contains(digest)), "{:?}", self.log);
    }
}

#[test]
fn no_good_digest_is_lost_and_no_decay_passes_a_full_read() {
    let mut full = RefreshOptions::default();
    full.full = true;
    for seed in 0..HISTORIES {
        let (files, away, digests, count) = Default::default();
        let (dice, log) =
            (abreast_testkit::bytes(seed, 4000).into_iter(), vec![format!("seed {seed}")]);
        let mut world = World { folder: Folder::with(&[]), files, away, digests, dice, count, log };
        for _ in 0..10 {
            let name = world.new_name();
            world.write_anew(name);
        }
        world.refresh(&RefreshOptions::default());
        (0..60).for_each(|_| world.step());
        world.refresh(&full);
    }
}
