//! Cells as SQL's text: which types have one, and what to do about the others.

use arrow_array::cast::AsArray;
use arrow_array::downcast_integer_array;
use arrow_array::types::*;
use arrow_schema::{DataType, TimeUnit};
use pyo3::prelude::*;

use super::sql_text::{CellText, MAX_CELL_LEN};
use super::{Column, Encoding, Rows, Writer, Written};
use crate::arrow_values::is_stored;

const MILLISECONDS_PER_DAY: i64 = 86_400_000;

const ABOUT_FLOATS: &str = "systems write floats differently, so keys would not agree; cast it to a decimal \
    or to text. If it holds IDs, long ones are rounded already: read the file again with the IDs \
    as text, or in pandas with dtype_backend=\"pyarrow\" (for JSON also engine=\"pyarrow\")";

#[inline(always)]
fn text(rows: &mut Rows, write: impl FnOnce(&mut CellText<'_>)) -> Written {
    let mut cell = CellText::new(rows.room(MAX_CELL_LEN)?);
    write(&mut cell);
    rows.len += cell.len;
    Ok(())
}

pub fn writer(column: Column<'_>) -> PyResult<Writer<'_>> {
    use DataType::*;
    macro_rules! numbers {
        ($type:ty, |$cell:ident, $value:ident| $write:expr) => {
            column.numbers::<$type>(move |$value, rows| text(rows, |$cell| $write))
        };
    }
    let array = column.array;
    let (precision, scale, is_zoned) = match *array.data_type() {
        Decimal32(precision, scale)
        | Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale) => (usize::from(precision), scale as usize, false),
        ref kind => (0, 0, matches!(kind, Timestamp(_, Some(_)))),
    };
    match (column.extension, array.data_type()) {
        (Some("arrow.uuid"), FixedSizeBinary(16)) => {
            return Ok(column.stored(|bytes, rows| text(rows, |cell| cell.uuid(bytes))));
        }
        (Some("arrow.bool8"), _) => return Err(column.refuse("cast it to a plain boolean")),
        (None, _) if precision <= 38 && scale <= precision => {}
        _ => {
            return Err(column.refuse(
                "it has no one form as text; make it text with str() on each value but nulls",
            ));
        }
    }
    Ok(downcast_integer_array!(
        array => column.cells(move |row, rows| text(rows, |cell| cell.integer(array.values()[row]))),
        Utf8 | LargeUtf8 | Utf8View => column.stored(|bytes, rows| rows.push(bytes)),
        kind if is_stored(kind) && matches!(column.encoding, Encoding::Alone) => {
            column.stored(|bytes, rows| rows.push(bytes))
        }
        Boolean => {
            let values = array.as_boolean();
            column.cells(move |row, rows| text(rows, |cell| cell.boolean(values.value(row))))
        }
        Date32 => numbers!(Date32Type, |cell, days| cell.date(days.into())),
        Date64 => numbers!(Date64Type, |cell, time| cell.date(time / MILLISECONDS_PER_DAY)),
        Timestamp(unit, _) => match unit {
            TimeUnit::Second => numbers!(TimestampSecondType, |cell, t| cell.timestamp::<1>(t, is_zoned)),
            TimeUnit::Millisecond => numbers!(TimestampMillisecondType, |cell, t| cell.timestamp::<1000>(t, is_zoned)),
            TimeUnit::Microsecond => numbers!(TimestampMicrosecondType, |cell, t| cell.timestamp::<1_000_000>(t, is_zoned)),
            TimeUnit::Nanosecond => numbers!(TimestampNanosecondType, |cell, t| cell.timestamp::<1_000_000_000>(t, is_zoned)),
        },
        Decimal32(..) => numbers!(Decimal32Type, |cell, units| cell.decimal(units.into(), precision, scale)),
        Decimal64(..) => numbers!(Decimal64Type, |cell, units| cell.decimal(units.into(), precision, scale)),
        Decimal128(..) => numbers!(Decimal128Type, |cell, units| cell.decimal(units, precision, scale)),
        Decimal256(..) => numbers!(Decimal256Type, |cell, units| cell.decimal(units.as_i128(), precision, scale)),
        kind => {
            let why = match kind {
                Float16 | Float32 | Float64 => ABOUT_FLOATS,
                Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => {
                    "systems write bytes differently; make it text. Polars loads UUIDs as bytes, so read such data with pyarrow"
                }
                _ if kind.is_nested() => "nested values have no one form as text; make columns of their parts",
                _ => "it has no one form as text; cast it to text or to an integer",
            };
            let other_way = "hash_rows without separator and null takes every type";
            return Err(column.refuse(&format!("{why}. Or use exact keys: {other_way}")));
        }
    ))
}
