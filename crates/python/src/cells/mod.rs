//! The cells of Arrow's columns as the bytes that are hashed, in each encoding.
//!
//! A column's type is looked at once, to make its [`Writer`]. What the encodings share is here:
//! nulls, dictionaries and runs, and the buffer that rows are written to.

pub mod exact;
pub mod joined;
mod sql_text;

use arrow_array::cast::AsArray;
use arrow_array::types::{ArrowPrimitiveType, RunEndIndexType};
use arrow_array::{Array, RunArray, downcast_integer_array, downcast_run_array};
use arrow_buffer::ArrowNativeType;
use arrow_schema::{DataType, Field};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::arrow_values::{Stored, damaged, with_stored_bytes};
use crate::memory::reserve;

/// The error is boxed, so that a result fits a register.
pub type Written = Result<(), Box<PyErr>>;
/// Appends the cell of the row with this number.
pub type Writer<'a> = Box<dyn Fn(usize, &mut Rows) -> Written + Sync + 'a>;

/// Rows that lie back to back.
#[derive(Default)]
pub struct Rows {
    /// All of it is initialised, and the first `len` bytes are in use.
    memory: Vec<u8>,
    pub len: usize,
}

impl Rows {
    /// At least `len` bytes after those in use.
    #[inline(always)]
    pub fn room(&mut self, len: usize) -> Result<&mut [u8], Box<PyErr>> {
        if self.memory.len() - self.len < len {
            self.grow(len)?;
        }
        Ok(&mut self.memory[self.len..])
    }

    #[cold]
    fn grow(&mut self, len: usize) -> Written {
        let more = len.max(64 << 10);
        reserve(&mut self.memory, more)?;
        self.memory.resize(self.memory.len() + more, 0);
        Ok(())
    }

    #[inline(always)]
    pub fn push(&mut self, bytes: &[u8]) -> Written {
        match (self.room(bytes.len())?, bytes) {
            // The usual separator needs no call to copy it.
            (room, &[byte]) => room[0] = byte,
            (room, _) => room[..bytes.len()].copy_from_slice(bytes),
        }
        self.len += bytes.len();
        Ok(())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.memory[..self.len]
    }
}

#[derive(Clone, Copy)]
pub enum Encoding<'a> {
    Exact,
    Joined {
        separator: &'a [u8],
        null: &'a [u8],
    },
    /// For `hash_column`: as in joined text, but bytes are taken as they are, and a null has no digest.
    Alone,
}

/// One chunk of a column, or a part of a nested one.
#[derive(Clone, Copy)]
pub struct Column<'a> {
    pub array: &'a dyn Array,
    pub encoding: Encoding<'a>,
    /// The name of its extension type, if it has one.
    pub extension: Option<&'a str>,
    /// The name of the table's column, for messages.
    pub name: &'a str,
    /// The number of columns that it is a part of.
    pub depth: usize,
}

impl<'a> Column<'a> {
    const MAX_DEPTH: usize = 64;

    pub fn writer(self) -> PyResult<Writer<'a>> {
        let array = self.array;
        if self.depth > Self::MAX_DEPTH {
            return Err(self.refuse("its values are nested over 64 levels deep"));
        } else if let Some(dictionary) = array.as_any_dictionary_opt() {
            let (keys, values) = (dictionary.keys(), dictionary.values());
            let (write, count) = (self.part(values, None).writer()?, values.len());
            return downcast_integer_array!(
                keys => Ok(self.cells(move |row, rows| match keys.value(row).to_usize() {
                    Some(key) if key < count => write(key, rows),
                    _ => Err(damaged("a key is outside its dictionary").into()),
                })),
                other => Err(damaged(format!("its keys are {other}"))),
            );
        }
        downcast_run_array!(
            array => self.runs(array),
            DataType::Null => Ok(Box::new(move |_, rows| rows.push(self.null()))),
            _ if matches!(self.encoding, Encoding::Exact) => exact::writer(self),
            _ => joined::writer(self),
        )
    }

    fn runs<R: RunEndIndexType>(self, runs: &'a RunArray<R>) -> PyResult<Writer<'a>> {
        let DataType::RunEndEncoded(_, field) = runs.data_type() else { unreachable!() };
        let write = self.part(runs.values(), Some(field)).writer()?;
        let (ends, first) = (runs.run_ends().values(), runs.run_ends().offset());
        Ok(Box::new(move |row, rows| {
            match ends.partition_point(|end| end.as_usize() <= first + row) {
                run if run < runs.values().len() => write(run, rows),
                _ => Err(damaged("a row lies after its last run").into()),
            }
        }))
    }

    /// The column that `array` is within this one. A dictionary's values have no field of their own.
    fn part(self, array: &'a dyn Array, field: Option<&'a Field>) -> Self {
        let extension = field.map_or(self.extension, Field::extension_type_name);
        Self { array, extension, depth: self.depth + 1, ..self }
    }

    fn null(self) -> &'a [u8] {
        match self.encoding {
            Encoding::Exact => exact::NULL,
            Encoding::Joined { null, .. } => null,
            Encoding::Alone => &[],
        }
    }

    /// The writer that calls `write` for each row that is not null.
    fn cells(self, write: impl Fn(usize, &mut Rows) -> Written + Sync + 'a) -> Writer<'a> {
        let (nulls, null) = (self.array.nulls(), self.null());
        Box::new(move |row, rows| {
            if nulls.is_some_and(|nulls| nulls.is_null(row)) {
                rows.push(null)
            } else {
                write(row, rows)
            }
        })
    }

    fn numbers<T: ArrowPrimitiveType>(
        self,
        write: impl Fn(T::Native, &mut Rows) -> Written + Sync + 'a,
    ) -> Writer<'a> {
        let numbers = &self.array.as_primitive::<T>().values()[..];
        self.cells(move |row, rows| write(numbers[row], rows))
    }

    /// For a column of text or bytes.
    fn stored(self, write: impl Fn(&[u8], &mut Rows) -> Written + Sync + 'a) -> Writer<'a> {
        with_stored_bytes!(self.array, values => self.cells(move |row, rows| write(values.at(row)?, rows)))
    }

    fn refuse(self, why: &str) -> PyErr {
        let kind = self.extension.map_or_else(|| self.array.data_type().to_string(), String::from);
        PyTypeError::new_err(format!("column {:?} is {kind}: {why}", self.name))
    }
}
