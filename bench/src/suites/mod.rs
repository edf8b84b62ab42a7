//! The suites. To add one, write its file and list it here. Rows appear on the pages in this order.

mod charts;
mod ciphers;
mod counts;
mod files;
mod limits;
mod memory;
mod papers;
mod pbkdf2;
mod pieces;
mod pool;
mod sha3_blake;
mod short;
mod small;
mod storage;
pub mod without_sha;

use anyhow::Result;

use crate::options::Options;
use crate::report::Report;

pub struct Suite {
    pub name: &'static str,
    pub run: fn(&Options, &mut Report) -> Result<()>,
}

pub const ALL: &[Suite] = &[
    Suite { name: "storage", run: storage::run },
    Suite { name: "files", run: files::run },
    Suite { name: "limits", run: limits::run },
    Suite { name: "sha3-blake-files", run: sha3_blake::files },
    Suite { name: "pieces", run: pieces::run },
    Suite { name: "memory", run: memory::run },
    Suite { name: "sha3-blake", run: sha3_blake::in_memory },
    Suite { name: "small", run: small::run },
    Suite { name: "short", run: short::run },
    Suite { name: "without-sha", run: without_sha::run },
    Suite { name: "pbkdf2", run: pbkdf2::run },
    Suite { name: "pool", run: pool::run },
    Suite { name: "ciphers", run: ciphers::run },
    Suite { name: "counts", run: counts::run },
    Suite { name: "charts", run: charts::run },
    Suite { name: "papers", run: papers::run },
];
