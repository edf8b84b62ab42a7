//! FOX128 (Junod and Vaudenay, 2004), also called IDEA NXT128.
//!
//! A round changes a block's four quarters `a b c d` by one function of `a ^ b` and `c ^ d`, and
//! then applies the *orthomorphism* to `a` and `c`. The function never has to be inverted. So
//! decryption differs only in the order of its keys, and in using the inverse orthomorphism.

mod key_schedule;
mod planes;
mod sliced;
mod table;

use abreast_lanes::field::Field;

use crate::Backend;
use crate::cipher::Definition;
use crate::kernel::modes::entry;
use crate::kernel::{Family, entries};
pub use key_schedule::expand;

pub static DEFINITION: Definition = Definition {
    family: Family {
        name: "FOX128",
        entries: entries! {
            any: [
                // Listed first, these are never preferred.
                entry::<table::Table, 1>("table", Backend::Portable),
                entry::<table::Table, 2>("table-x2", Backend::Portable),
                entry::<planes::Planes, 8>("portable", Backend::Portable),
            ],
            x86: [
                entry::<sliced::Sliced<sliced::ByNibbles<Ssse3>>, 16>("ssse3", Backend::Sse2),
                entry::<sliced::Sliced<sliced::ByNibbles<Avx2>>, 16>("avx2", Backend::Avx2),
                entry::<sliced::Sliced<sliced::ByNibbles<Avx512>>, 16>("avx512", Backend::Avx512),
                entry::<sliced::Sliced<sliced::ByGfni>, 16>("gfni", Backend::Avx512),
            ],
            arm: [entry::<sliced::Sliced<sliced::ByNibbles<Neon>>, 16>("neon", Backend::Neon)],
        },
    },
    few_blocks: 1,
};

/// Modulo `x^8 + x^7 + x^6 + x^5 + x^4 + x^3 + 1`.
const FIELD: Field = Field { reduction: 0xf9 };

/// The three tables of the S-box, the entry for 0 in the highest nibble.
const NIBBLE_TABLES: [u64; 3] =
    [0x2519_eac8_647f_db03, 0xb41f_03ed_a875_c296, 0xdab1_4389_572c_f06e];

/// A one in every byte. Multiplying a byte by this repeats it eight times.
const ONES: u64 = u64::MAX / 0xff;

/// Looks up the low nibble of each byte in one of the three tables. Every entry is read and masked,
/// so no address depends on the nibbles.
const fn look_up(table: usize, nibbles: u64) -> u64 {
    let (mut entries, mut index) = (0, 0);
    while index < 16 {
        let differs = ((nibbles ^ (index * ONES)) + 15 * ONES) >> 4;
        entries |= (!differs & ONES) * (NIBBLE_TABLES[table] << (4 * index) >> 60);
        index += 1;
    }
    entries
}

/// The orthomorphism on the low nibble of each byte, whose halves have two bits each.
const fn ortho_nibbles(nibbles: u64) -> u64 {
    (nibbles & (3 * ONES)) << 2 | ((nibbles >> 2 ^ nibbles) & (3 * ONES))
}

/// The S-box on each byte, in constant time.
const fn substitute(bytes: u64) -> u64 {
    let (mut high, mut low, mut table) = (bytes >> 4 & (15 * ONES), bytes & (15 * ONES), 0);
    while table < 3 {
        let t = look_up(table, high ^ low);
        (high, low) = (if table < 2 { ortho_nibbles(high ^ t) } else { high ^ t }, low ^ t);
        table += 1;
    }
    high << 4 | low
}

const S: [u8; 256] = {
    let (mut s, mut byte) = ([0; 256], 0);
    while byte < 256 {
        s[byte] = substitute(byte as u64) as u8;
        byte += 1;
    }
    s
};

/// Rows 1 to 7 of the matrix are these seven, rotated, and a 1.
const CYCLE: [u8; 7] = [0x01, 0x03, 0x82, 0x02, 0x04, 0xfc, 0x7e];

const fn matrix(row: usize, column: usize) -> u8 {
    match (row, column) {
        (0, 7) => 3,
        (0, _) | (_, 7) => 1,
        _ => CYCLE[(row - 1 + column) % 7],
    }
}

/// The end of a round: XORs the function's result `f` into the quarters, which are little-endian
/// words, and applies `ortho` to `a` and `c`. Decryption passes the inverse orthomorphism, and the
/// last round passes the identity.
#[inline(always)]
fn finish_round([a, b, c, d]: [u32; 4], f: u64, ortho: impl Fn(u32) -> u32) -> [u32; 4] {
    let (u, w) = (f as u32, (f >> 32) as u32);
    [ortho(a ^ u), b ^ u, ortho(c ^ w), d ^ w]
}

/// The orthomorphism, `or` in the paper. It takes the halves `p q` to `q p^q`.
#[inline(always)]
fn ortho(quarter: u32) -> u32 {
    quarter.rotate_left(16) ^ (quarter & 0xffff_0000)
}

/// Its inverse, `io` in the paper.
#[inline(always)]
fn inverse_ortho(quarter: u32) -> u32 {
    quarter.rotate_left(16) ^ (quarter & 0xffff)
}

/// The input of a round's function.
#[inline(always)]
fn fold([a, b, c, d]: [u32; 4]) -> u64 {
    u64::from(a ^ b) | u64::from(c ^ d) << 32
}
