//! The exact encoding of rows, which `docs/row-keys.md` specifies. Users store its keys, so it must
//! never change.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, UnionArray, downcast_integer_array};
use arrow_buffer::{ArrowNativeType, i256};
use arrow_schema::{DataType, Field, IntervalUnit, TimeUnit};
use pyo3::prelude::*;

use super::{Column, Rows, Writer, Written};
use crate::arrow_values::damaged;
use crate::value_error;

pub const NULL: &[u8] = b"0";
/// Stands for the extension type of a column of bytes that Python has encoded already.
pub const ENCODED: &str = "abreast.encoded";
const MILLISECONDS_PER_DAY: i64 = 86_400_000;

/// Appends `tag` and then each number: a count of bytes, and the fewest bytes that hold it.
#[inline(always)]
fn put<const N: usize>(rows: &mut Rows, tag: &[u8], numbers: [i128; N]) -> Written {
    let (room, mut len) = (rows.room(tag.len() + 17 * N)?, tag.len());
    room[..len].copy_from_slice(tag);
    for number in numbers {
        // A bit differs from the one below it only up to the sign bit.
        let count = (135 - (number ^ number << 1).leading_zeros() as usize) / 8;
        room[len] = count as u8;
        room[len + 1..][..16].copy_from_slice(&number.to_le_bytes());
        len += 1 + count;
    }
    rows.len += len;
    Ok(())
}

#[inline(always)]
fn put_bytes(rows: &mut Rows, tag: &[u8; 1], bytes: &[u8]) -> Written {
    put(rows, tag, [bytes.len() as i128])?;
    rows.push(bytes)
}

#[inline(always)]
fn put_float(rows: &mut Rows, value: f64) -> Written {
    // Adding zero turns a negative zero into a positive one.
    let bits = if value.is_nan() { 0x7ff8 << 48 } else { (value + 0.0).to_bits() };
    rows.push(b"r")?;
    rows.push(&bits.to_le_bytes())
}

#[inline(always)]
fn put_decimal(rows: &mut Rows, units: i128, mut scale: i8) -> Written {
    let (Ok(mut units), 0..) = (i64::try_from(units), scale) else {
        return put_wide_decimal(rows, i256::from_i128(units), scale);
    };
    while scale > 0 && units % 10 == 0 {
        (units, scale) = (units / 10, scale - 1);
    }
    put(rows, b"n", [units.into(), scale.into()])
}

#[inline(never)]
fn put_wide_decimal(rows: &mut Rows, mut units: i256, mut scale: i8) -> Written {
    let ten = i256::from_i128(10);
    while scale > 0 && units % ten == i256::ZERO {
        (units, scale) = (units / ten, scale - 1);
    }
    for _ in scale..0 {
        let too_large = || value_error("a decimal has over 76 digits, which is the limit");
        units = units.checked_mul(ten).ok_or_else(too_large)?;
    }
    let changes = (units ^ units << 1).to_le_bytes();
    let count = changes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    rows.push(&[b'n', count as u8])?;
    rows.push(&units.to_le_bytes()[..count])?;
    put(rows, b"", [scale.max(0).into()])
}

pub fn writer(column: Column<'_>) -> PyResult<Writer<'_>> {
    use DataType::*;
    use TimeUnit::*;
    let array = column.array;
    Ok(match *array.data_type() {
        // What these mean also depends on their types' parameters, such as a period's unit.
        _ if column.extension.is_some_and(|name| name.starts_with("pandas.")) => {
            return Err(
                column.refuse("its storage does not tell its values apart; use .astype('string')")
            );
        }
        LargeBinary | BinaryView if column.extension == Some(ENCODED) => {
            column.stored(|bytes, rows| rows.push(bytes))
        }
        Int8 if column.extension == Some("arrow.bool8") => column
            .numbers::<Int8Type>(|value, rows| rows.push(if value == 0 { b"f" } else { b"t" })),
        Boolean => {
            let values = array.as_boolean();
            column.cells(move |row, rows| rows.push(&[b"ft"[usize::from(values.value(row))]]))
        }
        Float16 => column.numbers::<Float16Type>(|value, rows| put_float(rows, value.into())),
        Float32 => column.numbers::<Float32Type>(|value, rows| put_float(rows, value.into())),
        Float64 => column.numbers::<Float64Type>(|value, rows| put_float(rows, value)),
        Decimal32(_, scale) => column
            .numbers::<Decimal32Type>(move |units, rows| put_decimal(rows, units.into(), scale)),
        Decimal64(_, scale) => column
            .numbers::<Decimal64Type>(move |units, rows| put_decimal(rows, units.into(), scale)),
        Decimal128(_, scale) => {
            column.numbers::<Decimal128Type>(move |units, rows| put_decimal(rows, units, scale))
        }
        Decimal256(_, scale) => column
            .numbers::<Decimal256Type>(move |units, rows| put_wide_decimal(rows, units, scale)),
        Utf8 | LargeUtf8 | Utf8View => column.stored(|bytes, rows| put_bytes(rows, b"s", bytes)),
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => {
            column.stored(|bytes, rows| put_bytes(rows, b"b", bytes))
        }
        Date32 => column.numbers::<Date32Type>(|days, rows| put(rows, b"d", [days.into()])),
        Date64 => column.numbers::<Date64Type>(|time, rows| match time % MILLISECONDS_PER_DAY {
            0 => put(rows, b"d", [(time / MILLISECONDS_PER_DAY).into()]),
            _ => Err(damaged("a date is no whole day").into()),
        }),
        Time32(Second) => times::<Time32SecondType>(column, b'c', Second),
        Time32(Millisecond) => times::<Time32MillisecondType>(column, b'c', Millisecond),
        Time64(Microsecond) => times::<Time64MicrosecondType>(column, b'c', Microsecond),
        Time64(Nanosecond) => times::<Time64NanosecondType>(column, b'c', Nanosecond),
        Duration(unit) => match unit {
            Second => times::<DurationSecondType>(column, b'e', unit),
            Millisecond => times::<DurationMillisecondType>(column, b'e', unit),
            Microsecond => times::<DurationMicrosecondType>(column, b'e', unit),
            Nanosecond => times::<DurationNanosecondType>(column, b'e', unit),
        },
        Timestamp(unit, ref zone) => {
            let tag = if zone.is_some() { b'z' } else { b'p' };
            match unit {
                Second => times::<TimestampSecondType>(column, tag, unit),
                Millisecond => times::<TimestampMillisecondType>(column, tag, unit),
                Microsecond => times::<TimestampMicrosecondType>(column, tag, unit),
                Nanosecond => times::<TimestampNanosecondType>(column, tag, unit),
            }
        }
        Interval(IntervalUnit::YearMonth) => {
            column.numbers::<IntervalYearMonthType>(|months, rows| {
                put(rows, b"i", [months.into(), 0, 0])
            })
        }
        Interval(IntervalUnit::DayTime) => column.numbers::<IntervalDayTimeType>(|it, rows| {
            put(rows, b"i", [0, it.days.into(), i128::from(it.milliseconds) * 1_000_000])
        }),
        Interval(IntervalUnit::MonthDayNano) => {
            column.numbers::<IntervalMonthDayNanoType>(|it, rows| {
                put(rows, b"i", [it.months.into(), it.days.into(), it.nanoseconds.into()])
            })
        }
        _ => downcast_integer_array!(
            array => column.cells(move |row, rows| put(rows, b"n", [array.values()[row].into(), 0])),
            _ => nested(column)?,
        ),
    })
}

fn times<T: ArrowPrimitiveType<Native: Into<i64>>>(
    column: Column<'_>,
    tag: u8,
    unit: TimeUnit,
) -> Writer<'_> {
    let nanoseconds: i64 = match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
    };
    column.numbers::<T>(move |ticks, rows| {
        put(rows, &[tag], [i128::from(ticks.into()) * i128::from(nanoseconds)])
    })
}

fn nested(column: Column<'_>) -> PyResult<Writer<'_>> {
    let array = column.array;
    macro_rules! between_offsets {
        ($lists:expr, $field:expr) => {{
            let (lists, offsets) = ($lists, $lists.value_offsets());
            let items = column.part(lists.values(), Some($field));
            list(column, items.array.len(), items.writer()?, |row| {
                offsets[row].to_usize().zip(offsets[row + 1].to_usize())
            })
        }};
    }
    macro_rules! viewed {
        ($lists:expr, $field:expr) => {{
            let (lists, items) = ($lists, column.part($lists.values(), Some($field)));
            list(column, items.array.len(), items.writer()?, |row| {
                let start = lists.value_offset(row).to_usize()?;
                Some((start, start.checked_add(lists.value_size(row).to_usize()?)?))
            })
        }};
    }
    Ok(match array.data_type() {
        DataType::List(field) => between_offsets!(array.as_list::<i32>(), field),
        DataType::LargeList(field) => between_offsets!(array.as_list::<i64>(), field),
        DataType::ListView(field) => viewed!(array.as_list_view::<i32>(), field),
        DataType::LargeListView(field) => viewed!(array.as_list_view::<i64>(), field),
        &DataType::FixedSizeList(ref field, size) => {
            let (items, size) =
                (column.part(array.as_fixed_size_list().values(), Some(field)), size as usize);
            list(column, items.array.len(), items.writer()?, move |row| {
                Some((row * size, (row + 1) * size))
            })
        }
        DataType::Map(..) => {
            let (offsets, entries) = (array.as_map().value_offsets(), array.as_map().entries());
            let fields = ["key", "value"].into_iter().zip(entries.fields());
            let write =
                record(column.part(entries, None), fields.map(|(name, field)| (name, &**field)))?;
            list(column, entries.len(), write, |row| {
                offsets[row].to_usize().zip(offsets[row + 1].to_usize())
            })
        }
        DataType::Struct(fields) => {
            record(column, fields.iter().map(|it| (it.name().as_str(), &**it)))?
        }
        DataType::Union(..) => union(column, array.as_union())?,
        _ => return Err(column.refuse("Arrow has no such type")),
    })
}

/// `bounds` gives where a row's items start and end among all `count` of them.
fn list<'a>(
    column: Column<'a>,
    count: usize,
    write_item: Writer<'a>,
    bounds: impl Fn(usize) -> Option<(usize, usize)> + Sync + 'a,
) -> Writer<'a> {
    let nulls = column.array.nulls();
    // A null's bounds are checked too, as they may be the only sign that a neighbour's are wrong.
    Box::new(move |row, rows| {
        match bounds(row).filter(|&(start, end)| start <= end && end <= count) {
            None => Err(damaged("a list lies outside its items").into()),
            Some(_) if nulls.is_some_and(|nulls| nulls.is_null(row)) => rows.push(NULL),
            Some((start, end)) => {
                put(rows, b"l", [(end - start) as i128])?;
                (start..end).try_for_each(|item| write_item(item, rows))
            }
        }
    })
}

fn record<'a>(
    column: Column<'a>,
    fields: impl Iterator<Item = (&'a str, &'a Field)>,
) -> PyResult<Writer<'a>> {
    let fields = fields.zip(column.array.as_struct().columns());
    let fields = fields
        .map(|((name, field), values)| Ok((name, column.part(values, Some(field)).writer()?)));
    let mut fields = fields.collect::<PyResult<Vec<_>>>()?;
    fields.sort_by_key(|&(name, _)| name);
    Ok(column.cells(move |row, rows| {
        put(rows, b"m", [fields.len() as i128])?;
        fields.iter().try_for_each(|(name, write)| {
            put_bytes(rows, b"s", name.as_bytes())?;
            write(row, rows)
        })
    }))
}

fn union<'a>(column: Column<'a>, union: &'a UnionArray) -> PyResult<Writer<'a>> {
    let choices = union.fields().iter().map(|(id, field)| {
        let values = union.child(id);
        Ok((id, values.len(), column.part(values, Some(field)).writer()?))
    });
    let choices = choices.collect::<PyResult<Vec<_>>>()?;
    Ok(Box::new(move |row, rows| {
        let at = union.offsets().map_or(row, |offsets| offsets[row] as usize);
        match choices.iter().find(|&&(id, count, _)| id == union.type_id(row) && at < count) {
            Some((_, _, write)) => write(at, rows),
            None => Err(damaged("a union points outside its values").into()),
        }
    }))
}
