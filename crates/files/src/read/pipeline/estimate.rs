//! Estimates the bytes that a job has yet to start, from the names that it already has.
//!
//! The tree is not walked again. The pipeline takes in names as far as its backlog allows, and
//! once it has them all, the sizes of an even sample stand for the rest.

use std::path::PathBuf;

use super::ledger::Ledger;
use super::queue::{Queued, Work};
use super::{Content, Ticket};
use crate::read::look_ups::look_up_all;
use crate::read::settings::Settings;

const MAX_SAMPLE: usize = 1024;

pub struct Sample {
    /// The bytes that need no look-up.
    known: u64,
    paths: Vec<PathBuf>,
    /// How many files the paths stand for.
    files: usize,
}

impl Sample {
    /// A sample of the unstarted work, after `started` bytes. `None` if some of it is a pipe.
    pub fn of<T: Ticket>(ledger: &Ledger<T>, started: u64) -> Option<Self> {
        let mut known = started;
        let mut paths: Vec<_> = ledger.waiting_tickets().filter_map(Ticket::file).collect();
        for queued in ledger.queue.iter() {
            match queued {
                Queued::Parts { tasks, part_len, .. } => {
                    known = known.saturating_add(part_len.saturating_mul(tasks.len() as u64));
                }
                Queued::One(Work::LookUp(_, ticket)) => paths.extend(ticket.file()),
                Queued::One(Work::Hash(_, task)) => match &task.content {
                    Content::Named(path) | Content::Regular(path, _) => paths.push(path),
                    Content::Extents(extents) => {
                        known = known.saturating_add(extents.iter().map(|it| it.len).sum());
                    }
                    Content::Stdin => return None,
                },
            }
        }
        let step = paths.len().div_ceil(MAX_SAMPLE).max(1);
        let sample = paths.iter().step_by(step).map(|&path| path.to_owned()).collect();
        Some(Self { known, paths: sample, files: paths.len() })
    }

    pub fn total(&self, settings: &Settings) -> Option<u64> {
        let sizes = look_up_all(settings, &self.paths, |path| match path.metadata() {
            Ok(metadata) if metadata.is_file() => Some(u128::from(metadata.len())),
            Ok(metadata) if !metadata.is_dir() => None,
            _ => Some(0),
        });
        let sampled: u128 = sizes.into_iter().sum::<Option<_>>()?;
        let scaled = sampled * self.files as u128 / self.paths.len().max(1) as u128;
        u64::try_from(scaled).ok()?.checked_add(self.known)
    }
}
