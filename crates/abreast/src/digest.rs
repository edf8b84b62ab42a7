//! The result of a hash.

use core::fmt;
use core::ops::Deref;
use core::str::FromStr;

use abreast_lanes::Line;
use abreast_lanes::secret::wipe;

use crate::list::List;
use crate::output::Output;
use crate::{Algorithm, Error};

pub(crate) const MAX_DIGEST_LEN: usize = 64;

/// The digest of a message: up to 64 bytes that print as hex.
///
/// It dereferences to its bytes, converts to and compares with arrays, and does not record its algorithm. `==` is not constant-time:
/// check a MAC with [`Hmac::verify`](crate::Hmac::verify).
///
/// ```
/// use abreast::{Algorithm, Digest};
///
/// let digest = abreast::hash(Algorithm::Md5, "abc");
/// assert_eq!(digest.to_string(), "900150983cd24fb0d6963f7d28e17f72");
/// assert_eq!(digest, "900150983CD24FB0D6963F7D28E17F72".parse::<Digest>()?);
/// assert_eq!(digest[..2], [0x90, 0x01]);
/// let array: [u8; 16] = digest.try_into()?;
/// assert!(digest == array && Digest::from(array) == digest);
/// # Ok::<(), abreast::Error>(())
/// ```
// The array holds the bytes, then zeros up to 64, then the length. Being plain bytes, a whole `Vec`
// of digests can be written in place by a batch.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Digest([u8; 65]);

impl Digest {
    #[inline]
    fn zeros(len: usize) -> [u8; 65] {
        let mut bytes = [0; 65];
        bytes[64] = len as u8;
        bytes
    }

    #[inline]
    pub(crate) fn from_state(digest_len: usize, state: &[Line]) -> Self {
        // Masking all 64 bytes is cheaper than a copy that branches on the length.
        static ONES_THEN_ZEROS: [Line; 2] = [[0xff; 64], [0; 64]];
        let mask = &ONES_THEN_ZEROS.as_flattened()[MAX_DIGEST_LEN - digest_len..][..MAX_DIGEST_LEN];
        let mut bytes = Self::zeros(digest_len);
        for ((byte, from), mask) in bytes.iter_mut().zip(&state[0]).zip(mask) {
            *byte = from & mask;
        }
        Self(bytes)
    }

    /// `count` digests, written by `fill`.
    pub(crate) fn collect(
        digest_len: usize,
        count: usize,
        fill: impl FnOnce(Output<'_>),
    ) -> List<Self> {
        let mut digests: List<_> = core::iter::repeat_n(Self::zeros(digest_len), count).collect();
        fill(Output { bytes: digests.as_flattened_mut(), stride: 65, digest_len });
        digests.into_iter().map(Self).collect()
    }

    pub(crate) fn wipe(&mut self) {
        wipe(&mut self.0);
    }

    /// A digest of any length from 1 to 64 bytes, as [`Engine::with_digest_len`] allows. `try_from`
    /// and `parse` take only the algorithms' usual lengths.
    ///
    /// # Errors
    /// For any other length.
    ///
    /// [`Engine::with_digest_len`]: crate::Engine::with_digest_len
    pub fn from_bytes(digest: &[u8]) -> Result<Self, Error> {
        let len = digest.len();
        if !(1..=MAX_DIGEST_LEN).contains(&len) {
            return Err(Error::DigestLength { len });
        }
        let mut bytes = Self::zeros(len);
        bytes[..len].copy_from_slice(digest);
        Ok(Self(bytes))
    }

    fn hex(&self, is_upper: bool, write: impl FnOnce(&str) -> fmt::Result) -> fmt::Result {
        let digits = &mut [0; 2 * MAX_DIGEST_LEN][..2 * self.len()];
        let encode =
            if is_upper { const_hex::encode_to_slice_upper } else { const_hex::encode_to_slice };
        encode(self, digits).map_err(|_| fmt::Error)?;
        write(str::from_utf8(digits).map_err(|_| fmt::Error)?)
    }

    /// The digest's bytes.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.0[..usize::from(self.0[64])]
    }
}

impl Deref for Digest {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl AsRef<[u8]> for Digest {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

impl TryFrom<&[u8]> for Digest {
    type Error = Error;

    /// Fails unless this is the usual length of some algorithm's digests.
    fn try_from(digest: &[u8]) -> Result<Self, Error> {
        let len = digest.len();
        if !Algorithm::ALL.iter().any(|algorithm| algorithm.digest_len() == len) {
            return Err(Error::DigestLength { len });
        }
        Self::from_bytes(digest)
    }
}

impl FromStr for Digest {
    type Err = Error;

    /// Parses hex in either letter case, with or without `0x`.
    fn from_str(hex: &str) -> Result<Self, Error> {
        const_hex::check(hex).map_err(|_| Error::DigestNotHex { text: crate::error::kept(hex) })?;
        let (len, mut buffer) = (hex.trim_start_matches("0x").len() / 2, [0; MAX_DIGEST_LEN]);
        let bytes = buffer.get_mut(..len).ok_or(Error::DigestLength { len })?;
        const_hex::decode_to_slice(hex, bytes).map_err(|_| Error::DigestLength { len })?;
        Self::try_from(&*bytes)
    }
}

impl<const N: usize> From<[u8; N]> for Digest {
    /// An array of no bytes or of more than 64 does not compile.
    fn from(array: [u8; N]) -> Self {
        const { assert!(1 <= N && N <= MAX_DIGEST_LEN, "a digest has 1 to 64 bytes") };
        let mut bytes = Self::zeros(N);
        bytes[..N].copy_from_slice(&array);
        Self(bytes)
    }
}

impl<const N: usize> TryFrom<Digest> for [u8; N] {
    type Error = Error;

    /// Fails unless the digest has `N` bytes.
    #[inline]
    fn try_from(digest: Digest) -> Result<Self, Error> {
        Self::try_from(&*digest)
            .map_err(|_| Error::OutputLength { expected: digest.len(), actual: N })
    }
}

impl<const N: usize> PartialEq<[u8; N]> for Digest {
    fn eq(&self, array: &[u8; N]) -> bool {
        self.as_bytes() == array
    }
}

impl<const N: usize> PartialEq<Digest> for [u8; N] {
    fn eq(&self, digest: &Digest) -> bool {
        digest == self
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.hex(false, |digits| f.pad(digits))
    }
}

impl fmt::LowerHex for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.hex(false, |digits| f.pad_integral(true, "0x", digits))
    }
}

impl fmt::UpperHex for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.hex(true, |digits| f.pad_integral(true, "0x", digits))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Digest({self})")
    }
}
