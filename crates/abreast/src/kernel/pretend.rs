//! For tests: kernels that hash nothing, and only count the time that they pretend to take.

use std::cell::Cell;

use abreast_lanes::{ByteOrder, Line, Portable, Rows};

use super::{Core, Run, kernels};
use crate::framing::Framing;
use crate::hashes::Family;

thread_local! {
    /// The nanoseconds that the kernels have pretended to take, and the calls of `compress`.
    pub static TIME: Cell<u64> = const { Cell::new(0) };
    pub static CALLS: Cell<usize> = const { Cell::new(0) };
}

/// A kernel that takes `BLOCK_TIME` nanoseconds for a block in all its lanes, and hashes nothing.
struct Pretend<const LANES: usize, const BLOCK_TIME: u64>;

impl<const LANES: usize, const BLOCK_TIME: u64> Core for Pretend<LANES, BLOCK_TIME> {
    type Isa = Portable;
    type States = ();
    const LANES: usize = LANES;
    const BLOCK_LEN: usize = 64;

    fn load(_: Portable, _: &[Line]) {}
    fn store(_: Portable, _: &(), _: &mut [Line]) {}
    fn compress(_: Portable, _: &mut (), run: Run<'_>, _: Rows<'_>) {
        TIME.set(TIME.get() + BLOCK_TIME * (run.rows.len() / 64) as u64);
        CALLS.set(CALLS.get() + 1);
    }
}

/// `one` and `eight` are as fast as expected. `sixteen` is expected to be slower than `eight`, and
/// is 4% faster. `hopeless` is the fastest of all, which nobody could expect.
pub static FAMILY: Family = Family::new(
    Framing::with_length(64, 8, ByteOrder::Little),
    16,
    kernels! {
        any: [
            "one" Portable at 0.64: Pretend<1, 100>,
            "eight" Portable at 4.0: Pretend<8, 128>,
            "sixteen" Portable at 3.6: Pretend<16, 246>,
            "hopeless" Portable at 1.0: Pretend<32, 250>,
        ],
        x86: [],
        arm: [],
        wasm: [],
    },
);
