//! How each kind of checksum is computed. Hashes go side by side in lanes. CRCs and xxHash are
//! faster than memory with one message already, so they come from their own crates.

use std::hash::Hasher as _;
use std::sync::{Mutex, PoisonError};
use std::thread;

use abreast::{Algorithm, Digest, Engine, Hasher};
use crc_fast::CrcAlgorithm;
use twox_hash::{XxHash3_64, XxHash3_128, XxHash64};

use super::settings::start_on_a_core;

#[derive(Clone, Copy)]
pub(crate) enum Method {
    Lanes(Engine),
    /// With the length of its values.
    Crc(CrcAlgorithm, usize),
    Xxh64,
    Xxh3,
    Xxh128,
}

/// The state of one checksum of one message.
#[allow(
    clippy::large_enum_variant,
    reason = "that one is the usual, and a box would cost each file a call"
)]
pub(crate) enum Running {
    Lanes(Hasher),
    Crc(Box<crc_fast::Digest>, usize),
    Xxh64(XxHash64),
    Xxh3(Box<XxHash3_64>),
    Xxh128(Box<XxHash3_128>),
}

impl Method {
    /// The number of messages that reach its full speed.
    pub fn lanes(self, are_mapped: bool) -> usize {
        match self {
            // One file fills BLAKE3's lanes by itself, and then gets longer reads, which were 10%
            // faster on Zen 3.
            Self::Lanes(engine) if engine.algorithm() != Algorithm::Blake3 => {
                if are_mapped {
                    engine.lanes_from_memory()
                } else {
                    engine.kernel_for(usize::MAX).lanes()
                }
            }
            _ => 1,
        }
    }

    pub fn start(self) -> Running {
        match self {
            Self::Lanes(engine) => Running::Lanes(Hasher::new(engine)),
            Self::Crc(crc, len) => Running::Crc(Box::new(crc_fast::Digest::new(crc)), len),
            Self::Xxh64 => Running::Xxh64(XxHash64::with_seed(0)),
            Self::Xxh3 => Running::Xxh3(Box::default()),
            Self::Xxh128 => Running::Xxh128(Box::default()),
        }
    }
}

impl Running {
    pub fn update(&mut self, piece: &[u8]) {
        match self {
            Self::Lanes(hasher) => hasher.update(piece),
            Self::Crc(crc, _) => crc.update(piece),
            Self::Xxh64(state) => state.write(piece),
            Self::Xxh3(state) => state.write(piece),
            Self::Xxh128(state) => state.write(piece),
        }
    }

    pub fn finalize(self) -> Digest {
        let (number, len): (u128, _) = match self {
            Self::Lanes(hasher) => return hasher.finalize(),
            Self::Crc(crc, len) => (crc.finalize().into(), len),
            Self::Xxh64(state) => (state.finish().into(), 8),
            Self::Xxh3(state) => (state.finish().into(), 8),
            Self::Xxh128(state) => (state.finish_128(), 16),
        };
        Digest::from_bytes(&number.to_be_bytes()[16 - len..]).expect("4 to 16 bytes are a digest")
    }

    /// The hasher, if several threads can share its one message.
    pub fn as_tree(&mut self) -> Option<&mut Hasher> {
        let Self::Lanes(hasher) = self else { return None };
        (hasher.algorithm() == Algorithm::Blake3).then_some(hasher)
    }

    /// Appends a piece to each of many messages.
    pub fn update_many<'a>(pieces: impl Iterator<Item = (&'a mut Self, &'a [u8])>) {
        Hasher::update_many(pieces.filter_map(|(running, piece)| match running {
            Self::Lanes(hasher) => Some((hasher, piece)),
            other => {
                other.update(piece);
                None
            }
        }));
    }

    /// As [`update_many`](Self::update_many) for a few long pieces, which share out `cores` cores.
    pub fn update_on_cores(pieces: Vec<(&mut Self, &[u8])>, cores: usize) {
        let threads = cores.min(pieces.len());
        let pieces = Mutex::new(pieces);
        let next = || pieces.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let drain = || {
            while let Some((running, piece)) = next() {
                running.update(piece);
            }
        };
        thread::scope(|scope| {
            // If a thread cannot be created, the others take its part.
            (1..threads).for_each(|_| drop(start_on_a_core(scope, drain)));
            drain();
        });
    }

    /// The digests of many messages, in order.
    pub fn finalize_many(all: impl Iterator<Item = Self>) -> Vec<Digest> {
        let mut others = Vec::new();
        let hashers = all.enumerate().filter_map(|(index, running)| match running {
            Self::Lanes(hasher) => Some(hasher),
            other => {
                others.push((index, other.finalize()));
                None
            }
        });
        let mut digests = Hasher::finalize_many(hashers);
        // A batch has a few hundred digests at most, so moving them up is cheap.
        for (index, digest) in others {
            digests.insert(index, digest);
        }
        digests
    }
}
