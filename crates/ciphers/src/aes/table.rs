//! AES by four tables of 1 KiB, the method that Matsui and Fukuda tuned. The look-ups leak the key
//! through the cache, so this is a baseline for the benchmark and nothing else.

use abreast_lanes::field::Field;
use abreast_lanes::{Portable, unroll};

use crate::kernel::{Core, Keys, Plain};

pub const FIELD: Field = Field { reduction: 0x1b };

/// The S-box and its inverse.
pub static S_BOXES: [[u8; 256]; 2] = {
    let mut boxes = [[0; 256]; 2];
    // 3 generates the field, and 0xf6 is its inverse. Zero goes with zero.
    let (mut element, mut inverse, mut done) = (0_u8, 0_u8, 0);
    while done < 256 {
        let b = inverse;
        let s =
            b ^ b.rotate_left(1) ^ b.rotate_left(2) ^ b.rotate_left(3) ^ b.rotate_left(4) ^ 0x63;
        (boxes[0][element as usize], boxes[1][s as usize]) = (s, element);
        (element, inverse) = if done == 0 {
            (1, 1)
        } else {
            (FIELD.multiply(element, 3), FIELD.multiply(inverse, 0xf6))
        };
        done += 1;
    }
    boxes
};

/// For each row, what its byte contributes to a column, held with row 0 least significant.
const fn tables(s_box: &[u8; 256], column: [u8; 4]) -> [[u32; 256]; 4] {
    let (mut tables, mut at) = ([[0; 256]; 4], 0);
    while at < 4 * 256 {
        let (row, s) = (at / 256, s_box[at % 256]);
        let [a, b, c, d] = column;
        let products = [
            FIELD.multiply(s, a),
            FIELD.multiply(s, b),
            FIELD.multiply(s, c),
            FIELD.multiply(s, d),
        ];
        tables[row][at % 256] = u32::from_le_bytes(products).rotate_left(8 * row as u32);
        at += 1;
    }
    tables
}

/// For encryption and for decryption.
pub static TABLES: [[[u32; 256]; 4]; 2] =
    [tables(&S_BOXES[0], [2, 1, 1, 3]), tables(&S_BOXES[1], [14, 9, 13, 11])];

/// A round, in which a byte in `row` adds `term(row, byte)` to the column that it is shifted to.
#[inline(always)]
fn apply_round<const DECRYPT: bool>(
    columns: [u32; 4],
    key: Plain,
    term: impl Fn(usize, usize) -> u32,
) -> [u32; 4] {
    let mut next = key.words();
    unroll!(COLUMN in 0..4 {
        unroll!(ROW in 0..4 {
            let from = if DECRYPT { COLUMN + 4 - ROW } else { COLUMN + ROW } % 4;
            next[COLUMN] ^= term(ROW, usize::from((columns[from] >> (8 * ROW)) as u8));
        });
    });
    next
}

pub struct Table;

impl Core<1> for Table {
    type Isa = Portable;
    type Reg = Plain;
    const IS_CONSTANT_TIME: bool = false;

    #[inline(always)]
    fn base(isa: Portable) -> Portable {
        isa
    }

    #[inline(always)]
    fn rounds<const DECRYPT: bool>(
        isa: Portable,
        [state]: &mut [Plain; 1],
        keys: impl Keys<Self, 1>,
    ) {
        let direction = usize::from(DECRYPT);
        let last = keys.count() - 1;
        let mut columns = Plain(state.0 ^ keys.get(isa, 0, 0).0).words();
        for round in 1..last {
            columns = apply_round::<DECRYPT>(columns, keys.get(isa, round, 0), |row, byte| {
                TABLES[direction][row][byte]
            });
        }
        *state = Plain::from_words(apply_round::<DECRYPT>(
            columns,
            keys.get(isa, last, 0),
            |row, byte| u32::from(S_BOXES[direction][byte]) << (8 * row),
        ));
    }
}
