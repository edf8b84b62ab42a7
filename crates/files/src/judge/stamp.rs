//! What a file's size and time tell of whether it has been written to.

use crate::Fingerprint;

pub const SECOND_NS: i64 = 1_000_000_000;
/// How precisely storage keeps times: NTFS to 100 ns, exFAT to 10 ms, tar and SFTP to a second, and
/// FAT to two.
const TIME_STEPS_NS: [i64; 7] = [1, 100, 1000, 1_000_000, 10_000_000, SECOND_NS, 2 * SECOND_NS];
/// FAT keeps local times, so all of them shift with the time zone or with summer time.
const ZONE_STEP_NS: i64 = 900 * SECOND_NS;
const DAY_NS: i64 = 86_400 * SECOND_NS;

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Stamp {
    pub len: u64,
    /// In nanoseconds since 1970.
    pub modified: i64,
}

impl Stamp {
    pub fn of(content: &Fingerprint) -> Option<Self> {
        Some(Self { len: content.len?, modified: content.modified? })
    }

    /// Whether this time is the `listed` one, or only that one rounded up or down and shifted to
    /// another zone.
    pub fn has_time_of(self, listed: Self) -> bool {
        let gap = self.modified.saturating_sub(listed.modified).clamp(-DAY_NS, DAY_NS);
        let shift = (gap + ZONE_STEP_NS / 2).div_euclid(ZONE_STEP_NS) * ZONE_STEP_NS;
        let is_rounded =
            |step_ns: i64| (gap - shift).abs() < step_ns && self.modified % step_ns == 0;
        shift.abs() < DAY_NS && TIME_STEPS_NS.into_iter().any(is_rounded)
    }

    /// Whether this is `listed`, or what a copy to other storage makes of it.
    pub fn is_copy_of(self, listed: Self) -> bool {
        self.len == listed.len && self.has_time_of(listed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_rounding_and_zones_leave_a_time_the_same() {
        let at = |seconds: i64, ns| Stamp { len: 0, modified: seconds * SECOND_NS + ns };
        let listed = at(1001, 234_567_891);
        for same in [listed, at(1001, 234_567_900), at(1001, 230_000_000), at(1000, 0), at(1002, 0)]
        {
            for shift in [0, 3600, -20_700] {
                assert!(at(shift, same.modified).has_time_of(listed), "{shift} {}", same.modified);
            }
        }
        let others = [at(1001, 234_567_892), at(1003, 0), at(999, 0), at(1061, 234_567_891)];
        for other in others.into_iter().chain([at(86_400, listed.modified), at(0, i64::MIN)]) {
            assert!(!other.has_time_of(listed), "{}", other.modified);
        }
    }
}
