//! The values of an Arrow column of text or bytes.
//!
//! Nothing checks a column on its way through Arrow's C interface, and one that was read from a
//! damaged file can point anywhere. So every offset, view and key is checked here before it is used.

use std::fmt::Display;

use arrow_array::cast::AsArray;
use arrow_array::types::{ByteArrayType, ByteViewType};
use arrow_array::{Array, ArrayRef, FixedSizeBinaryArray, GenericByteArray, GenericByteViewArray};
use arrow_buffer::{ArrowNativeType, NullBuffer};
use arrow_schema::DataType;
use pyo3::prelude::*;

use crate::value_error;
use crate::work::Signals;

/// A view holds a value of up to this many bytes itself.
pub const MAX_INLINE_LEN: usize = 12;

#[cold]
pub fn damaged(fault: impl Display) -> PyErr {
    value_error(format!("the Arrow column is damaged: {fault}"))
}

/// Runs [`check_layout`] on the chunks of one column, and on their dictionaries.
pub fn check_chunks<'a>(
    chunks: impl Iterator<Item = &'a ArrayRef>,
    signals: &Signals,
) -> PyResult<()> {
    let mut last_checked = None;
    signals.for_each(chunks, |chunk| {
        check_layout(chunk, signals)?;
        if let Some(dictionary) = chunk.as_any_dictionary_opt() {
            // Many small chunks may share one large dictionary.
            let data = dictionary.values().to_data();
            if !last_checked.as_ref().is_some_and(|last| data.ptr_eq(last)) {
                check_layout(dictionary.values(), signals)?;
                last_checked = Some(data);
            }
        }
        Ok(())
    })
}

/// Checks all offsets before any row is read. In the offsets `0, 9, 6, 9`, the first row looks sound
/// but has swallowed the others. Only the second row shows the damage, and that one may never be read
/// because it is a null, or a value of a dictionary that no key uses.
fn check_layout(values: &dyn Array, signals: &Signals) -> PyResult<()> {
    if let Some(nulls) = values.nulls()
        && NullBuffer::new(nulls.inner().clone()).null_count() != nulls.null_count()
    {
        return Err(damaged("its count of nulls is wrong"));
    }
    match values.data_type() {
        DataType::Utf8 => check_offsets(values.as_string::<i32>(), signals),
        DataType::LargeUtf8 => check_offsets(values.as_string::<i64>(), signals),
        DataType::Binary => check_offsets(values.as_binary::<i32>(), signals),
        DataType::LargeBinary => check_offsets(values.as_binary::<i64>(), signals),
        _ => Ok(()),
    }
}

fn check_offsets<T: ByteArrayType>(
    values: &GenericByteArray<T>,
    signals: &Signals,
) -> PyResult<()> {
    const AT_ONCE: usize = 1 << 20;
    let (offsets, data_len) = (values.value_offsets(), values.value_data().len());
    let is_inside = |offset: T::Offset| offset.to_usize().is_some_and(|offset| offset <= data_len);
    if !is_inside(offsets[0]) || !is_inside(offsets[values.len()]) {
        return Err(damaged("an offset lies outside its data"));
    }
    let slices = offsets.chunks(AT_ONCE).zip(offsets[1..].chunks(AT_ONCE));
    signals.for_each(slices, |(starts, ends)| {
        // Without an early exit, the compiler turns this loop into vector code.
        if starts.iter().zip(ends).fold(false, |falls, (start, end)| falls | (end < start)) {
            return Err(damaged("an offset is below the one before it"));
        }
        Ok(())
    })
}

pub fn is_stored(kind: &DataType) -> bool {
    use DataType::*;
    matches!(
        kind,
        Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView | FixedSizeBinary(_)
    )
}

/// Evaluates `$body` with `$values` as the [`Stored`] that `$array` is.
macro_rules! with_stored_bytes {
    ($array:expr, $values:ident => $body:expr) => {
        $crate::arrow_values::with_stored_bytes!($array, $values => $body;
            Utf8 => as_string::<i32>, LargeUtf8 => as_string::<i64>, Utf8View => as_string_view,
            Binary => as_binary::<i32>, LargeBinary => as_binary::<i64>, BinaryView => as_binary_view)
    };
    ($array:expr, $values:ident => $body:expr; $($kind:ident => $cast:ident $(::<$offset:ty>)?),+) => {
        match $array.data_type() {
            $(DataType::$kind => {
                let $values = $array.$cast$(::<$offset>)?();
                $body
            })+
            _ => {
                let $values = $array.as_fixed_size_binary();
                $body
            }
        }
    };
}
pub(crate) use with_stored_bytes;

/// A column for which [`is_stored`] holds.
pub trait Stored {
    /// `None` if the row's offsets or view are damaged.
    fn get(&self, row: usize) -> Option<&[u8]>;

    #[inline(always)]
    fn at(&self, row: usize) -> Result<&[u8], Box<PyErr>> {
        self.get(row)
            .ok_or_else(|| damaged("an offset or a view does not point at its value").into())
    }
}

impl<T: ByteArrayType> Stored for GenericByteArray<T> {
    #[inline(always)]
    fn get(&self, row: usize) -> Option<&[u8]> {
        let offsets = self.value_offsets();
        self.value_data().get(offsets[row].as_usize()..offsets[row + 1].as_usize())
    }
}

impl Stored for FixedSizeBinaryArray {
    #[inline(always)]
    fn get(&self, row: usize) -> Option<&[u8]> {
        Some(self.value(row))
    }
}

/// A view has 16 bytes: the length, and then either the value itself, or its first four bytes, the
/// number of its buffer and its offset there.
impl<T: ByteViewType + ?Sized> Stored for GenericByteViewArray<T> {
    #[inline(always)]
    fn get(&self, row: usize) -> Option<&[u8]> {
        let view = &self.views()[row];
        let [len, _, buffer, offset] = bytemuck::cast::<u128, [u32; 4]>(*view).map(|n| n as usize);
        let inline = &bytemuck::bytes_of(view)[4..];
        if len <= MAX_INLINE_LEN {
            return Some(&inline[..len]);
        }
        let value = self.data_buffers().get(buffer)?.get(offset..)?.get(..len)?;
        (value[..4] == inline[..4]).then_some(value)
    }
}
