//! The speed to expect of a kernel before it has been timed.

/// The kinds of CPU on which kernels differ by too much for one fixed preference.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(x86), allow(dead_code))]
pub(crate) enum Cpu {
    /// Intel with AVX-512. One message nearly fills its SHA unit, so interleaving gains little, and
    /// vector lanes win even for a few messages.
    IceLake,
    /// It has twice the 512-bit units of other cores, but each operation takes twice as long. So
    /// interleaving a second vector gains speed, and hashing one message in a vector register
    /// loses.
    Zen5,
    Other,
}

impl Cpu {
    pub fn detect() -> Self {
        #[cfg(x86)]
        if crate::Backend::Avx512.is_available() {
            if !abreast_lanes::x86::has_sse4a() {
                return Self::IceLake;
            } else if abreast_lanes::x86::has_vp2intersect() {
                return Self::Zen5;
            }
        }
        Self::Other
    }
}

/// What to expect of a kernel on long messages with all its lanes full, in GB/s at 3 GHz. Only the
/// ratios within one list matter much.
#[derive(Clone, Copy)]
pub(crate) struct ExpectedSpeed {
    /// From Zen 3, or for AVX-512 from Ice Lake. For Arm it is an estimate.
    pub usual: f32,
    pub exceptions: &'static [(Cpu, f32)],
}

impl ExpectedSpeed {
    pub fn on(self, cpu: Cpu) -> f32 {
        match self.exceptions.iter().find(|(other, _)| *other == cpu) {
            Some(&(_, speed)) => speed,
            None => self.usual,
        }
    }
}
