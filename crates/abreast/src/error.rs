//! The library's one error type.

use core::fmt::{self, Display, Formatter};

use crate::{Algorithm, Backend};

/// The caller's own text, which an error repeats if there is a heap to keep it on.
#[cfg(feature = "alloc")]
type Text = alloc::string::String;
#[cfg(not(feature = "alloc"))]
type Text = &'static str;

#[cfg_attr(not(feature = "alloc"), allow(unused_variables))]
pub(crate) fn kept(text: &str) -> Text {
    #[cfg(feature = "alloc")]
    return text.into();
    #[cfg(not(feature = "alloc"))]
    "…"
}

/// An argument that cannot be used. A call that fails has written nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what the fields are")]
#[rustfmt::skip]
pub enum Error {
    #[non_exhaustive] UnknownAlgorithm { name: Text },
    #[non_exhaustive] UnknownBackend { name: Text },
    #[non_exhaustive] UnavailableBackend { backend: Backend },
    #[non_exhaustive] UnavailableKernel { algorithm: Algorithm, name: Text },
    #[non_exhaustive] DigestNotHex { text: Text },
    #[non_exhaustive] DigestLength { len: usize },
    #[non_exhaustive] UnavailableDigestLength { algorithm: Algorithm, len: usize },
    #[non_exhaustive] NotKeyed { algorithm: Algorithm },
    #[non_exhaustive] KeyLength { algorithm: Algorithm, len: usize, max: usize },
    #[non_exhaustive] SaltLength { algorithm: Algorithm, len: usize, max: usize },
    #[non_exhaustive] NotExtendable { algorithm: Algorithm },
    #[non_exhaustive] OutputLength { expected: usize, actual: usize },
    #[non_exhaustive] MessageLength { data_len: usize, message_len: usize },
    #[non_exhaustive] Offset { index: usize, data_len: usize },
    #[non_exhaustive] KeyCount { expected: usize, actual: usize },
    #[non_exhaustive] SaltCount { expected: usize, actual: usize },
    #[non_exhaustive] TagCount { expected: usize, actual: usize },
    #[non_exhaustive] StepCount { expected: usize, actual: usize },
    #[non_exhaustive] TooFewSteps { least: u32 },
    NoLeaves,
    #[non_exhaustive] LeafLength { index: usize, len: usize, expected: usize },
    #[non_exhaustive] NoSuchLeaf { index: usize, size: usize },
    #[non_exhaustive] NoSuchTree { old_size: usize, size: usize },
    NoConsistencyProofs,
    NoIterations,
    #[non_exhaustive] DerivedLength { len: usize, max: u64 },
    NoAlgorithms,
    SecretState,
    NotAState,
    #[non_exhaustive] StateVersion { version: u8 },
    #[non_exhaustive] ForeignState { algorithm: Algorithm, digest_len: usize },
    DamagedState,
}

impl core::error::Error for Error {}

// This is written out because a derive macro would be a third of the crate's build time.
impl Display for Error {
    #[rustfmt::skip]
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        use Error::*;
        let (algorithms, backends) = (Joined(|| Algorithm::ALL.iter()), Joined(Backend::available));
        match self {
            UnknownAlgorithm { name } => write!(f, "unknown algorithm {name:?}; the algorithms are {algorithms}"),
            UnknownBackend { name } => write!(f, "unknown backend {name:?}; this CPU has {backends}"),
            UnavailableBackend { backend } => write!(f, "this CPU lacks the backend {backend}; it has {backends}"),
            UnavailableKernel { algorithm, name } => {
                let more = if cfg!(feature = "all-kernels") { "" } else { ", and the Cargo feature `all-kernels` adds more" };
                write!(f, "{algorithm} has no kernel {name:?} that this CPU and backend allow; `kernels` lists them{more}")
            }
            DigestNotHex { text } => write!(f, "{text:?} is not a digest, which is written as pairs of hex digits"),
            DigestLength { len } => write!(f, "no algorithm has digests of {len} bytes"),
            UnavailableDigestLength { algorithm, len } => match algorithm.digest_lens().into_inner() {
                (least, most) if least == most => write!(f, "{algorithm} has digests of {least} bytes, not {len}"),
                (least, most) => write!(f, "{algorithm} has digests of {least} to {most} bytes, not {len}"),
            },
            NotKeyed { algorithm } => write!(f, "{algorithm} takes no key of its own; use HMAC"),
            KeyLength { algorithm, len, max } => {
                let bound = if algorithm.parameters().is_some() { "at most" } else { "exactly" };
                write!(f, "{algorithm} takes a key of {bound} {max} bytes, not {len}")
            }
            SaltLength { algorithm, max: 0, .. } => write!(f, "{algorithm} takes no salt or personalisation"),
            SaltLength { algorithm, len, max } => write!(f, "{algorithm} takes a salt and a personalisation of at most {max} bytes each, not {len}"),
            NotExtendable { algorithm } => write!(f, "{algorithm} cannot give output of any length, as SHAKE can"),
            OutputLength { expected, actual } => write!(f, "the output has {actual} bytes, but the results take {expected}"),
            MessageLength { data_len, message_len } => write!(f, "{data_len} bytes do not divide into messages or leaves of {message_len}"),
            Offset { index, data_len } => write!(f, "offset {index} is negative, below the one before it, or past the {data_len} bytes of data"),
            KeyCount { expected, actual } => write!(f, "there must be one key for all {expected} messages or one for each, not {actual}"),
            SaltCount { expected, actual } => write!(f, "there must be one salt for all {expected} passwords or one for each, not {actual}"),
            TagCount { expected, actual } => write!(f, "there must be a tag for each of {expected} messages, not {actual}"),
            StepCount { expected, actual } => write!(f, "there must be one number of steps for all {expected} chains or one for each, not {actual}"),
            TooFewSteps { least } => write!(f, "this chain gives a digest only from step {least} on"),
            NoLeaves => write!(f, "a Merkle tree needs at least one leaf"),
            LeafLength { index, len, expected } => write!(f, "leaf {index} has {len} bytes, but a padded tree's leaves are digests of {expected}"),
            NoSuchLeaf { index, size } => write!(f, "a tree of {size} leaves has no leaf {index}; the first is 0"),
            NoSuchTree { old_size, size } => write!(f, "the older tree must have 1 to {size} leaves, not {old_size}"),
            NoConsistencyProofs => write!(f, "only the trees of RFC 6962 have consistency proofs"),
            NoIterations => write!(f, "PBKDF2 needs at least one iteration"),
            DerivedLength { len, max } => write!(f, "PBKDF2 derives from 1 to {max} bytes, not {len}"),
            NoAlgorithms => write!(f, "a pool needs at least one algorithm"),
            SecretState => write!(f, "a state with a key, a salt or a personalisation is not saved, as it would give those away"),
            NotAState => write!(f, "these bytes are not a hash state that abreast has saved"),
            StateVersion { version } => write!(f, "the saved state has version {version}, and this release reads version 1"),
            ForeignState { algorithm, digest_len } => write!(f, "the saved state is not one of {algorithm} with digests of {digest_len} bytes"),
            DamagedState => write!(f, "the saved state is damaged: it is cut short, too long or changed"),
        }
    }
}

/// The items that a function gives, with commas between them.
struct Joined<F>(F);

impl<F: Fn() -> I, I: Iterator<Item: Display>> Display for Joined<F> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { ", " };
        self.0().enumerate().try_for_each(|(index, item)| write!(f, "{}{item}", comma(index)))
    }
}
