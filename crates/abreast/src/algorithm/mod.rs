//! The algorithms and their names. The rows are in [`table`]; this is what is made of them.

pub(crate) mod table;

use core::fmt;
use core::ops::RangeInclusive;
use core::str::FromStr;

use abreast_lanes::Line;
pub use table::Algorithm;

use crate::Error;
use crate::digest::MAX_DIGEST_LEN;
use crate::hashes::Family;

/// The state that a message starts from, which also says what lengths of digest there are.
#[derive(Clone, Copy)]
pub(crate) enum Initial {
    /// There is one length of digest.
    Fixed(&'static [Line]),
    /// A digest is as much of an endless output as the caller wants.
    Extendable(&'static [Line]),
    /// The state depends on the lengths of the digest and of a key.
    Parameters(&'static Parameters),
}

/// How BLAKE2 starts. Its digests and keys are at most as long as its usual digest.
pub(crate) struct Parameters {
    /// A state for each length of digest, from one byte up.
    pub by_digest_len: &'static [Line],
    /// Records in such a state that the first block is a key of this many bytes.
    pub set_key_len: fn(&mut [Line], u8),
}

/// A row of the table, without its family. Any program that prints an algorithm's name links all
/// the rows. If a row referred to its kernels, such a program would link every hash.
struct Definition {
    name: &'static str,
    tag: &'static str,
    aliases: &'static [&'static str],
    initial: Initial,
}

impl Definition {
    /// Fails to compile if a row contradicts its family.
    const fn checked(self, family: &Family, digest_len: usize, block_len: usize) -> Self {
        assert!(block_len == family.framing.block_len());
        // HMAC puts the digest of a long key in one block.
        assert!(digest_len <= MAX_DIGEST_LEN && digest_len <= block_len);
        let lines = family.state_lines;
        match self.initial {
            Initial::Fixed(state) => assert!(state.len() == lines),
            Initial::Extendable(state) => {
                assert!(state.len() == lines && family.framing.is_sponge())
            }
            Initial::Parameters(all) => assert!(all.by_digest_len.len() == digest_len * lines),
        }
        self
    }
}

/// Makes [`Algorithm`] and all that is particular to each algorithm from the rows of the table.
macro_rules! algorithms {
    ($(
        $(#[doc = $doc:literal])+
        $variant:ident = $number:literal $(if $feature:literal)? {
            name: $name:literal, tag: $tag:literal, aliases: $aliases:expr,
            digest_len: $digest_len:literal, block_len: $block_len:literal,
            family: $family:expr, $(loops: $loops:expr,)? initial: $initial:expr,
        }
    )+) => {
        /// A hash algorithm.
        ///
        /// **MD5 and SHA-1 are broken**: anyone can make two messages with the same digest.
        /// RIPEMD-128 is too short to resist that. Use these three only against accidents or where
        /// a format demands them.
        ///
        /// Names parse in any letter case and with any of `-`, `_` and `/` between their parts:
        ///
        /// ```
        /// use abreast::Algorithm;
        ///
        /// assert_eq!("SHA-512/256".parse(), Ok(Algorithm::Sha512_256));
        /// assert_eq!(Algorithm::Sha512_256.to_string(), "sha512-256");
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        pub enum Algorithm {
            $($(#[doc = $doc])+ $(#[cfg(feature = $feature)])? $variant = $number,)+
        }

        impl Algorithm {
            /// Every algorithm that the crate's features include.
            pub const ALL: &'static [Self] = &[$($(#[cfg(feature = $feature)])? Self::$variant),+];

            /// The usual length of a digest in bytes.
            #[inline]
            pub const fn digest_len(self) -> usize {
                match self {
                    $($(#[cfg(feature = $feature)])? Self::$variant => $digest_len,)+
                }
            }

            /// The length in bytes of the blocks that a message is cut into.
            #[inline]
            pub const fn block_len(self) -> usize {
                match self {
                    $($(#[cfg(feature = $feature)])? Self::$variant => $block_len,)+
                }
            }

            /// Only [`Engine::new`](crate::Engine::new) may call this, or every program would link
            /// every hash.
            #[inline(always)]
            pub(crate) fn family(self) -> &'static Family {
                match self {
                    $($(#[cfg(feature = $feature)])? Self::$variant => &$family,)+
                }
            }

            /// Only the public functions of PBKDF2 and of chains may call this, for the same reason.
            #[inline(always)]
            pub(crate) fn loops(self) -> Option<&'static crate::kernel::Loops> {
                match self {
                    $($(Self::$variant => Some(&$loops),)?)+
                    _ => None,
                }
            }

            #[inline]
            pub(super) fn definition(self) -> &'static super::Definition {
                match self {
                    $($(#[cfg(feature = $feature)])? Self::$variant => {
                        static ROW: super::Definition = super::Definition {
                            name: $name,
                            tag: $tag,
                            aliases: &$aliases,
                            initial: $initial,
                        }
                        .checked(&$family, $digest_len, $block_len);
                        &ROW
                    })+
                }
            }
        }

        #[cfg(feature = "digest")]
        pub(crate) mod adapters {
            $(
                $(#[cfg(feature = $feature)])?
                crate::rustcrypto::adapter!($variant, $digest_len, $block_len);
            )+
        }
    };
}
use algorithms;

impl Algorithm {
    /// The name in lower case, such as `sha256` or `sha512-224`.
    pub fn name(self) -> &'static str {
        self.definition().name
    }

    /// The name as checksum lists have it in a line like `SHA256 (file) = …`, such as `SHA512/224`,
    /// `SHA3-256` or `BLAKE2b`.
    pub fn tag(self) -> &'static str {
        self.definition().tag
    }

    /// The other names that parse as this algorithm, in lower case, such as `rmd160` or `b3`.
    pub fn aliases(self) -> &'static [&'static str] {
        self.definition().aliases
    }

    /// Whether it gives output of any length, through [`xof_into`](crate::xof_into).
    pub fn is_extendable(self) -> bool {
        matches!(self.definition().initial, Initial::Extendable(_))
    }

    /// The lengths that an engine's digests may have.
    pub(crate) fn digest_lens(self) -> RangeInclusive<usize> {
        match self.definition().initial {
            Initial::Fixed(_) => self.digest_len()..=self.digest_len(),
            Initial::Extendable(_) => 1..=MAX_DIGEST_LEN,
            Initial::Parameters(_) => 1..=self.digest_len(),
        }
    }

    pub(crate) fn parameters(self) -> Option<&'static Parameters> {
        match self.definition().initial {
            Initial::Parameters(parameters) => Some(parameters),
            Initial::Fixed(_) | Initial::Extendable(_) => None,
        }
    }

    #[inline]
    pub(crate) fn initial_state(self, digest_len: usize, lines: usize) -> &'static [Line] {
        match self.definition().initial {
            Initial::Fixed(state) | Initial::Extendable(state) => state,
            Initial::Parameters(parameters) => {
                &parameters.by_digest_len[(digest_len - 1) * lines..][..lines]
            }
        }
    }
}

impl fmt::Display for Algorithm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Algorithm {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        fn letters(name: &str) -> impl Iterator<Item = u8> {
            name.bytes().filter(|byte| !b"-_/".contains(byte)).map(|byte| byte.to_ascii_lowercase())
        }
        let matches = |known: &&str| letters(known).eq(letters(name));
        for &algorithm in Self::ALL {
            if matches(&algorithm.name()) || algorithm.aliases().iter().any(matches) {
                return Ok(algorithm);
            }
        }
        Err(Error::UnknownAlgorithm { name: crate::error::kept(name) })
    }
}
