//! The ratios that we aim for. They show in the terminal, and never on a page.

use abreast::Backend;

use crate::machine;
use crate::timing::{Estimate, Timing, fastest};

/// A ratio to reach, which may depend on the CPU.
#[derive(Clone, Copy)]
pub struct Target {
    /// Over the fastest peer, on a CPU that `higher` does not cover.
    ratio: f64,
    higher: Option<(Cpus, f64)>,
    /// The library that `higher` refers to, if not the fastest.
    peer: Option<&'static str>,
}

#[derive(Clone, Copy)]
enum Cpus {
    WithAvx512,
    Zen5,
}

impl Cpus {
    fn include_this_one(self) -> bool {
        match self {
            Self::WithAvx512 => Backend::Avx512.is_available(),
            Self::Zen5 => machine::CPU.name == "Zen 5",
        }
    }
}

impl Target {
    pub const PARITY: Self = Self::new(1.0);

    /// The same ratio on every CPU.
    pub const fn new(ratio: f64) -> Self {
        Self { ratio, higher: None, peer: None }
    }

    /// Parity, but `ratio` on a CPU with AVX-512.
    pub const fn avx512(ratio: f64) -> Self {
        Self { higher: Some((Cpus::WithAvx512, ratio)), ..Self::PARITY }
    }

    /// Parity, but `ratio` on Zen 5, whose four vector units leave room for more.
    pub const fn zen5(ratio: f64) -> Self {
        Self { higher: Some((Cpus::Zen5, ratio)), ..Self::PARITY }
    }

    /// The ratio in place of parity, on the remaining CPUs.
    pub const fn elsewhere(self, ratio: f64) -> Self {
        Self { ratio, ..self }
    }

    /// Makes any ratio but parity refer to one library.
    pub const fn over(self, peer: &'static str) -> Self {
        Self { peer: Some(peer), ..self }
    }

    /// Says whether `ratio` reaches the target.
    pub fn judge(self, ratio: Estimate) -> String {
        let (target, _) = self.on_this_cpu();
        verdict(&format!("{target}x"), ratio.reaches(target))
    }

    /// The same for a race, in which the first of `timings` is ours and the rest are the peers'.
    pub fn judge_race(self, timings: &[Timing]) -> String {
        let (target, name) = self.on_this_cpu();
        let peers = timings[1..].iter().filter(|peer| peer.name.starts_with(name.unwrap_or("")));
        let ratio = timings[0].speedup_over(fastest(peers).expect("a target's peer is racing"));
        let Some(name) = name else { return self.judge(ratio) };
        let verdict = verdict(&format!("{target}x {name}"), ratio.reaches(target));
        format!("{verdict} at {:.2}x", ratio.median)
    }

    fn on_this_cpu(self) -> (f64, Option<&'static str>) {
        match self.higher {
            Some((cpus, ratio)) if cpus.include_this_one() => (ratio, self.peer),
            _ => (self.ratio, self.peer.filter(|_| self.ratio != 1.0)),
        }
    }
}

/// A target, and whether it was met.
pub fn verdict(target: &str, is_met: bool) -> String {
    format!("{target}: {}", if is_met { "met" } else { "MISSED" })
}
