//! Backends: ceilings on the instructions that kernels may use.

use core::fmt;
use core::str::FromStr;
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::Error;

/// The widest instruction set that an [`Engine`](crate::Engine) may use.
///
/// The default is the best that the CPU has; choose a lower one to compare or to test. Every
/// backend but `Portable` also uses the CPU's SHA instructions, if it has them.
///
/// ```
/// use abreast::Backend;
///
/// let available: Vec<Backend> = Backend::available().collect();
/// assert_eq!(available.first(), Some(&Backend::Portable));
/// assert_eq!(available.last(), Some(&Backend::best()));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Backend {
    /// Plain integer code.
    Portable,
    /// x86-64, 128 bits.
    Sse2,
    /// x86-64, 256 bits, with BMI1 and BMI2.
    Avx2,
    /// x86-64, 512 bits (F, BW and VL); with VBMI and GFNI if the CPU has them.
    Avx512,
    /// 64-bit Arm, 128 bits.
    Neon,
    /// WebAssembly, 128 bits. It is there if the build enables the target feature `simd128`.
    Simd128,
}

impl Backend {
    /// Every backend, whether or not this CPU has it.
    pub const ALL: &'static [Self] =
        &[Self::Portable, Self::Sse2, Self::Avx2, Self::Avx512, Self::Neon, Self::Simd128];
    /// How many backends this target can have.
    pub(crate) const LEVELS: usize = if cfg!(x86) { 4 } else { 2 };

    /// The backends that this CPU has, from the lowest to the best.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|backend| backend.is_available())
    }

    /// The best backend that this CPU has.
    // Inlined, this makes `Algorithm::into` too large to be inlined itself where a call seems rare. The
    // algorithm is then no constant there, and the program links other hashes.
    #[inline(never)]
    pub fn best() -> Self {
        static BEST: AtomicU8 = AtomicU8::new(u8::MAX);
        Self::ALL.get(usize::from(BEST.load(Relaxed))).copied().unwrap_or_else(|| {
            let best = Self::available().last().unwrap_or(Self::Portable);
            BEST.store(best as u8, Relaxed);
            best
        })
    }

    /// Whether this CPU has the backend.
    pub fn is_available(self) -> bool {
        #[allow(unused_imports)]
        use abreast_lanes::*;
        match self {
            Self::Portable => true,
            #[cfg(x86)]
            Self::Sse2 => x86::Sse2::detect().is_some(),
            #[cfg(x86)]
            Self::Avx2 => x86::Avx2::detect().is_some(),
            #[cfg(x86)]
            Self::Avx512 => x86::Avx512::detect().is_some(),
            #[cfg(arm)]
            Self::Neon => arm::Neon::detect().is_some(),
            #[cfg(wasm)]
            Self::Simd128 => true,
            _ => false,
        }
    }

    /// The name in lower case, such as `avx2`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Portable => "portable",
            Self::Sse2 => "sse2",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
            Self::Simd128 => "simd128",
        }
    }

    /// Its place among the backends of its architecture.
    #[inline]
    pub(crate) fn level(self) -> usize {
        (self as usize).min(Self::LEVELS - 1)
    }

    /// Whether `other`, a backend of the same architecture, is at or below this one.
    pub(crate) fn includes(self, other: Self) -> bool {
        other as u8 <= self as u8
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Backend {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let known = Self::ALL.iter().find(|backend| backend.name().eq_ignore_ascii_case(name));
        known.copied().ok_or_else(|| Error::UnknownBackend { name: crate::error::kept(name) })
    }
}
