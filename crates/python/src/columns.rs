//! Arrow's tables and columns, and NumPy's arrays, whose rows are the messages.

use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, RecordBatch, RecordBatchReader, new_empty_array};
use arrow_schema::extension::EXTENSION_TYPE_NAME_KEY;
use arrow_schema::{DataType, Field};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyByteArray;

use crate::arrow_capsules::{Results, import_stream, read_all};
use crate::arrow_values::{Stored, check_chunks, is_stored, with_stored_bytes};
use crate::buffer::Bytes;
use crate::cells::exact::ENCODED;
use crate::cells::{Column, Encoding, Rows, Writer};
use crate::column_job::{ColumnJob, Part};
use crate::digests::WINDOW;
use crate::result_column::Layout;
use crate::work::{self, SLICE_LEN};

/// This many usual rows are still in the cache when they are hashed.
const WRITTEN_WINDOW: usize = 512;

/// Hashes `rows` of a column of text or bytes where they lie.
fn hash_stored(column: &dyn Array, rows: Range<usize>, part: &mut Part<'_>) -> PyResult<()> {
    let nulls = column.nulls();
    with_stored_bytes!(column, values => {
        let mut window = vec![&[][..]; rows.len().min(WINDOW)];
        for first in rows.clone().step_by(WINDOW) {
            let window = &mut window[..WINDOW.min(rows.end - first)];
            for (message, row) in window.iter_mut().zip(first..) {
                let is_null = nulls.is_some_and(|nulls| nulls.is_null(row));
                *message = if is_null { &[] } else { values.at(row).map_err(|error| *error)? };
            }
            part.hash(window)?;
        }
    });
    Ok(())
}

/// Hashes what `writers` make of `rows`, with `separator` between the cells.
fn hash_written(
    writers: &[Writer<'_>],
    separator: &[u8],
    mut rows: Range<usize>,
    part: &mut Part<'_>,
) -> Result<(), Box<PyErr>> {
    let (mut written, mut ends) = (Rows::default(), Vec::new());
    while !rows.is_empty() {
        for row in rows.by_ref().take(WRITTEN_WINDOW) {
            for (column, write) in writers.iter().enumerate() {
                if column > 0 && !separator.is_empty() {
                    written.push(separator)?;
                }
                write(row, &mut written)?;
            }
            ends.push(written.len);
            // Long rows are written a few at a time, to bound the memory.
            if written.len >= SLICE_LEN {
                break;
            }
        }
        let (bytes, mut start) = (written.bytes(), 0);
        let messages = ends.drain(..).map(|end| &bytes[std::mem::replace(&mut start, end)..end]);
        part.hash(&messages.collect::<Vec<_>>())?;
        written.len = 0;
    }
    Ok(())
}

fn writers<'a>(
    batch: &'a RecordBatch,
    fields: &'a [Field],
    encoding: Encoding<'a>,
) -> PyResult<Vec<Writer<'a>>> {
    let columns = batch.columns().iter().zip(fields).map(|(array, field)| Column {
        array,
        encoding,
        extension: field.extension_type_name(),
        name: field.name(),
        depth: 0,
    });
    columns.map(Column::writer).collect()
}

/// With `views`, the result has the layout that Polars keeps.
fn hash_table(
    job: &ColumnJob,
    table: &Bound<'_, PyAny>,
    encoding: Encoding<'_>,
    encoded: &[bool],
    views: bool,
) -> PyResult<Results> {
    let reader = import_stream(table)?;
    let (schema, (batches, stored_len)) = (reader.schema(), read_all(reader)?);
    let mut fields: Vec<_> = schema.fields().iter().map(|field| Field::clone(field)).collect();
    for (field, _) in fields.iter_mut().zip(encoded).filter(|(_, is_encoded)| **is_encoded) {
        field.metadata_mut().insert(EXTENSION_TYPE_NAME_KEY.to_owned(), ENCODED.to_owned());
    }
    let (fields, is_column) = (&fields[..], matches!(encoding, Encoding::Alone));
    if is_column && fields.len() != 1 {
        return Err(PyTypeError::new_err("one column is required"));
    }
    let is_in_place =
        is_column && is_stored(fields[0].data_type()) && fields[0].extension_type_name().is_none();
    // A type is refused even if there are no rows.
    if !is_in_place && batches.is_empty() {
        let columns = fields.iter().map(|field| new_empty_array(field.data_type())).collect();
        writers(
            &RecordBatch::try_new(schema.clone(), columns).map_err(crate::value_error)?,
            fields,
            encoding,
        )?;
    }
    let (separator, null) = match encoding {
        Encoding::Joined { separator, null } => (separator, null),
        _ => Default::default(),
    };
    let count: usize = batches.iter().map(RecordBatch::num_rows).sum();
    let glue_len = count.saturating_mul(fields.len()).saturating_mul(separator.len() + null.len());
    let cost = job.cost(stored_len.saturating_add(glue_len), count);
    work::run(table.py(), cost, |signals| {
        for index in 0..fields.len() {
            check_chunks(batches.iter().map(|batch| batch.column(index)), signals)?;
        }
        let nulls =
            |batch: &RecordBatch| is_column.then(|| batch.column(0).logical_nulls()).flatten();
        let shapes: Vec<_> = batches.iter().map(|batch| (batch.num_rows(), nulls(batch))).collect();
        let written =
            batches.iter().filter(|_| !is_in_place).map(|batch| writers(batch, fields, encoding));
        let written = written.collect::<PyResult<Vec<_>>>()?;
        job.run_for_arrow(&shapes, views, cost, signals, &|index, rows, part| match written
            .get(index)
        {
            Some(writers) => hash_written(writers, separator, rows, part).map_err(|error| *error),
            None => hash_stored(batches[index].column(0), rows, part),
        })
    })
}

#[pyfunction]
pub fn hash_arrow(job: &ColumnJob, table: &Bound<'_, PyAny>, views: bool) -> PyResult<Results> {
    hash_table(job, table, Encoding::Alone, &[], views)
}

/// `glue` is the separator and the null of joined text. Without it the encoding is the exact one, in which
/// some columns may be `encoded` already.
#[pyfunction]
pub fn hash_rows(
    job: &ColumnJob,
    table: &Bound<'_, PyAny>,
    encoded: Vec<bool>,
    glue: Option<(String, String)>,
    views: bool,
) -> PyResult<Results> {
    let encoding = glue.as_ref().map_or(Encoding::Exact, |(separator, null)| Encoding::Joined {
        separator: separator.as_bytes(),
        null: null.as_bytes(),
    });
    hash_table(job, table, encoding, &encoded, views)
}

/// Hashes `count` rows of equal length. With `trim`, as in NumPy's strings, NULs at a row's end are
/// padding.
#[pyfunction]
pub fn hash_fixed<'py>(
    py: Python<'py>,
    job: &ColumnJob,
    data: Bytes,
    count: usize,
    trim: bool,
) -> PyResult<Bound<'py, PyByteArray>> {
    let data = data.as_ref();
    let (len, cost) = (data.len() / count.max(1), job.cost(data.len(), count));
    let unpadded_len = |row: &[u8]| row.iter().rposition(|&byte| byte != 0).map_or(0, |at| at + 1);
    let row = |index: usize| {
        let row = &data[index * len..][..len];
        if trim { &row[..unpadded_len(row)] } else { row }
    };
    let results = work::run(py, cost, |signals| {
        job.run(&[count], Layout::Packed, cost, signals, &|_, rows, part| {
            for first in rows.clone().step_by(WINDOW) {
                part.hash(&(first..rows.end.min(first + WINDOW)).map(row).collect::<Vec<_>>())?;
            }
            Ok(())
        })
    })?;
    Ok(PyByteArray::new(py, results[0].bytes()))
}
