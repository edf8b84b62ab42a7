//! Validating BagIt bags (RFC 8493, section 3).
//!
//! A validation is an audit of the bag by all its manifests, together with the rules that only bags
//! have. A file that breaks one of those is [invalid](Status::Invalid).

mod make;
mod staging;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use abreast::Algorithm;
use bstr::ByteSlice;

use super::audit::read_files;
use crate::catalogue::{Catalogue, Contents};
use crate::error::About;
use crate::judge::Tally;
use crate::judge::survey::{State, Survey};
use crate::parse::bag::{self, BadLine, Declaration, Role, Version};
use crate::platform::RealPath;
use crate::platform::{path_from_bytes, regular_len};
use crate::read::filter::Filter;
use crate::read::verify::{Verifier, Verify};
use crate::resolve::listing::{Listing, Stamps};
use crate::resolve::pairing::{Base, Loaded, View};
use crate::resolve::place::Place;
use crate::{Error, Event, FileHasher, FileReport, Status, Summary, display_error};

const LEAVES_BAG: &str = "a link that leaves the bag";

/// What a bag's text files say.
#[derive(Default)]
struct Tags {
    /// The bag's folder, with its links resolved.
    root: PathBuf,
    /// The broken rules, by the name of the file that breaks them.
    problems: BTreeMap<Vec<u8>, Vec<String>>,
    entries: Catalogue,
    /// The algorithm of each payload manifest.
    algorithms: Vec<Algorithm>,
    to_fetch: Vec<Vec<u8>>,
    oxums: Vec<Vec<u8>>,
}

impl FileHasher {
    /// Checks that the bag in `folder` is complete and valid: its declaration, every manifest and
    /// tag manifest, `fetch.txt` and the Payload-Oxum. Nothing is fetched, and nothing outside the
    /// bag is read. It reports in the order of the paths.
    ///
    /// # Errors
    /// Those of `report`; or if the folder cannot be read.
    pub fn validate_bag(
        &self,
        folder: &Path,
        mut report: impl FnMut(Vec<Event>) -> io::Result<()> + Send,
    ) -> Result<Summary, Error> {
        let names =
            folder.read_dir().and_then(|all| all.map(|it| Ok(it?.file_name().into())).collect());
        let (mut top, base): (Vec<PathBuf>, _) = (names.about(folder)?, Base::inside(folder)?);
        top.sort();
        let mut tags = Tags { root: folder.real_path().about(folder)?, ..Tags::default() };
        let mut tally = Tally::new(self, &mut report);
        let mut hasher = self.clone().stripping_prefix("");
        hasher.filter = Filter::default();

        let Some((declaration, bad_lines)) = tags.read("bagit.txt", Declaration::read) else {
            tags.report_problems(folder, None, &mut tally)?;
            return tally.finish();
        };
        tags.note_lines("bagit.txt", bad_lines);
        tags.read_all(declaration, &top);
        hasher.watched(None, |hasher| {
            let (listing, read, contents) = read_payload(hasher, folder, &tags.algorithms)?;
            let view = View::new(&listing, &base[0]);
            tags.to_fetch.retain(|name| !view.has(name) && view.with_other_accents(name).is_none());
            let loaded = Loaded { hasher, list: None, entries: std::mem::take(&mut tags.entries) };
            let (pairing, links) = (loaded.pair(&listing, &base)?, listing.links());
            let mut survey = Survey::new(listing, pairing, |_| false);
            for (content, file) in read.into_iter().enumerate() {
                survey.record(file as usize, Ok(contents.get(content)));
            }
            drop(contents);
            tags.restrict(&mut survey, &links);
            let files = survey.unread();
            read_files(&mut survey, files, Verifier::new(hasher), |survey, ticket| {
                survey.record(ticket.number as usize, ticket.found);
                Ok(())
            })?;

            tally.summary.payload = Some(tags.check_payload(&survey, declaration));
            for item in survey.items() {
                let Some(mut report) = survey.report(item) else { continue };
                let name = survey.listing.names.get(item);
                tags.report_problems(folder, Some(&name), &mut tally)?;
                tags.amend(&name, &mut report, declaration.version);
                tally.file(report)?;
            }
            tags.report_problems(folder, None, &mut tally)?;
            tally.finish_with(folder, survey.notes)
        })
    }
}

/// Lists the bag, and reads the regular files of its payload as they are found. Also returns the
/// positions of those that could be read, and their contents.
fn read_payload(
    hasher: &FileHasher,
    folder: &Path,
    algorithms: &[Algorithm],
) -> Result<(Listing, Vec<u32>, Contents), Error> {
    let verifier =
        Arc::new(Verifier::with_algorithms(hasher, algorithms.iter().map(|&it| it.into())));
    let (data, mut read, mut contents) = (folder.join("data"), Vec::new(), Contents::default());
    let listing = Listing::walk_with(hasher, folder, Stamps::Unwanted, |files| {
        let tickets =
            files.filter(|(_, path, _)| path.starts_with(&data)).map(|(file, path, inode)| {
                Verify::new(&verifier, file as u64, path, None).of_walk(inode)
            });
        verifier.run(tickets, |Verify { number, found, .. }| {
            read.extend(found.map(|found| contents.push(&found)).map(|_| number as u32));
            Ok(())
        })
    })?;
    Ok((listing, read, contents))
}

impl Tags {
    fn note(&mut self, name: impl AsRef<[u8]>, problem: impl Into<String>) {
        let (known, problem) =
            (self.problems.entry(name.as_ref().into()).or_default(), problem.into());
        if known.last() != Some(&problem) {
            known.push(problem);
        }
    }

    fn note_lines(&mut self, name: &str, bad_lines: Vec<BadLine>) {
        bad_lines
            .into_iter()
            .for_each(|(line, why)| self.note(name, format!("line {line}: {why}")));
    }

    fn leaves_bag(&self, path: &Path) -> bool {
        path.real_path().is_ok_and(|target| !target.starts_with(&self.root))
    }

    /// What `read` makes of a text file at the top of the bag. If it fails, that is noted.
    fn read<T>(&mut self, name: &str, read: impl FnOnce(File) -> io::Result<T>) -> Option<T> {
        let path = self.root.join(name);
        let file = match self.leaves_bag(&path) {
            true => Err(io::Error::other(LEAVES_BAG)),
            false => regular_len(&path).and_then(|_| File::open(&path)),
        };
        file.and_then(read).inspect_err(|error| self.note(name, display_error(error))).ok()
    }

    /// Reads the manifests, `fetch.txt` and the metadata among the names at the `top` of the bag.
    fn read_all(&mut self, declaration: Declaration, top: &[PathBuf]) {
        for name in top.iter().filter_map(|name| name.to_str()) {
            let (mut to_fetch, mut oxums) = (Vec::new(), Vec::new());
            let bad_lines = match Role::of_manifest(name.as_ref()) {
                Some(kind) => self.read_manifest(name, kind, declaration, top),
                None if name == declaration.info_name => {
                    self.read(name, |file| declaration.read_info(file, &mut oxums))
                }
                None if name == "fetch.txt" => self.read(name, |file| {
                    let entry = |text: &[u8]| bag::fetch_line(text, declaration.version);
                    declaration.for_each_line(file, |it| entry(it).map(|it| to_fetch.push(it.name)))
                }),
                None => None,
            };
            self.note_lines(name, bad_lines.unwrap_or_default());
            self.to_fetch.extend(to_fetch);
            self.oxums.extend(oxums);
        }
        if self.algorithms.is_empty() {
            self.note("manifest-*.txt", "no payload manifest");
        }
        let data = self.root.join("data");
        match data.read_dir() {
            _ if self.leaves_bag(&data) => self.note("data", LEAVES_BAG),
            Err(error) => self.note("data", display_error(&error)),
            Ok(_) => {}
        }
    }

    fn read_manifest(
        &mut self,
        name: &str,
        (role, algorithm): (Role, &str),
        declaration: Declaration,
        top: &[PathBuf],
    ) -> Option<Vec<BadLine>> {
        let Ok(algorithm) = algorithm.parse::<Algorithm>() else {
            self.note(name, "its algorithm is not supported, so it cannot be verified");
            return None;
        };
        // The hash of each name, with that of its digest.
        let (version, hasher, mut listed) =
            (declaration.version, RandomState::new(), HashMap::new());
        let mut entries = std::mem::take(&mut self.entries);
        let bad_lines = self.read(name, |file| {
            declaration.for_each_line(file, |text| {
                let entry = bag::manifest_line(text, version, role, algorithm)?;
                let digest = hasher.hash_one(entry.content.claims[0].digest);
                match listed.insert(hasher.hash_one(&entry.name[..]), digest) {
                    None => entries.push(&entry),
                    Some(earlier) if earlier == digest && version == Version::Draft => {}
                    Some(_) => return Err("the path is listed twice"),
                }
                Ok(())
            })
        });
        self.entries = entries;
        if role == Role::Payload {
            self.algorithms.push(algorithm);
        } else if version == Version::Rfc {
            for other in
                top.iter().filter(|it| matches!(Role::of_manifest(it), Some((Role::Payload, _))))
            {
                let other = other.as_os_str().as_encoded_bytes();
                if !listed.contains_key(&hasher.hash_one(other)) {
                    self.note(other, format!("not listed in the {algorithm} tag manifest"));
                }
            }
        }
        bad_lines
    }

    /// Keeps the survey from what is none of the bag's business: the files outside it, and those
    /// beside the payload that no tag manifest lists.
    fn restrict(&mut self, survey: &mut Survey, links: &[usize]) {
        for item in 0..survey.states.len() {
            let name = survey.listing.names.get(item);
            match survey.states[item] {
                _ if Role::of(&name) == Role::Tag && !survey.is_listed(item) => {}
                State::Skipped(why) if !survey.is_listed(item) => {
                    self.note(name, format!("it is {why}, which cannot be payload"))
                }
                _ if links.binary_search(&item).is_ok()
                    && self.leaves_bag(&survey.listing.path(item)) =>
                {
                    self.note(name, LEAVES_BAG)
                }
                _ => continue,
            }
            survey.states[item] = State::LeftOut;
        }
    }

    /// Compares the payload with the Payload-Oxum, and returns its number of files and of bytes.
    fn check_payload(&mut self, survey: &Survey, declaration: Declaration) -> (u64, u64) {
        let is_payload = |&item: &usize| Role::of(&survey.listing.names.get(item)) == Role::Payload;
        let lens = (0..survey.listing.len()).filter(is_payload).filter_map(|file| {
            match survey.states[file] {
                State::Confirmed => Some(survey.lens[file]),
                _ => survey.differing(file)?.len,
            }
        });
        let (files, len) = lens.fold((0, 0), |(files, total), len| (files + 1, total + len));
        // If a file differs, the bag has failed already, and the Payload-Oxum would only repeat that.
        let is_sound =
            survey.states.iter().all(|it| matches!(it, State::Confirmed | State::LeftOut));
        for oxum in std::mem::take(&mut self.oxums) {
            if bag::oxum(&oxum).is_none_or(|stated| is_sound && stated != (len, files)) {
                let stated = oxum.trim_ascii().as_bstr();
                let why = "which is not the payload's bytes and files";
                self.note(
                    declaration.info_name,
                    format!("its Payload-Oxum says {stated:?}, {why}"),
                );
            }
        }
        let unfetched: HashSet<_> = self.to_fetch.drain(..).collect();
        unfetched.into_iter().for_each(|name| self.note(name, "not fetched yet"));
        (files, len)
    }

    /// Adds to the report on `name` the rules that it breaks.
    fn amend(&mut self, name: &[u8], report: &mut FileReport, version: Version) {
        // Since 1.0 each payload file must be in every payload manifest; before, in one.
        if let (Some(expected), Role::Payload, Version::Rfc) =
            (&report.expected, Role::of(name), version)
        {
            let lacks = |it: &&Algorithm| {
                expected.claims.iter().all(|claim| claim.algorithm != (**it).into())
            };
            if let Some(algorithm) = self.algorithms.iter().find(lacks).copied() {
                self.note(name, format!("not listed in the {algorithm} manifest"));
            }
        }
        if let Some(problems) = self.problems.remove(name) {
            report.remark = Some(problems.join("; "));
            report.status =
                if report.status == Status::Ok { Status::Invalid } else { report.status };
        }
    }

    /// Reports the problems of the names before `end`, or of all, which have no other report.
    fn report_problems(
        &mut self,
        folder: &Path,
        end: Option<&[u8]>,
        tally: &mut Tally<'_>,
    ) -> io::Result<()> {
        while let Some(first) =
            self.problems.first_entry().filter(|it| end.is_none_or(|end| it.key()[..] < *end))
        {
            let (name, problems) = first.remove_entry();
            let report = FileReport::of_status(folder.join(path_from_bytes(name)), Status::Invalid);
            tally.file(FileReport { remark: Some(problems.join("; ")), ..report })?;
        }
        Ok(())
    }
}
