//! Features that no kernel uses, but that tell one kind of core from another.

use crate::isa::has_all;

/// Whether the CPU has SSE4a, as only AMD's do.
pub fn has_sse4a() -> bool {
    has_all!("sse4a")
}

/// Whether the CPU has VP2INTERSECT, which among AMD's began with Zen 5.
pub fn has_vp2intersect() -> bool {
    has_all!("avx512vp2intersect")
}
