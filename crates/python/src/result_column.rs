//! The memory of a column of results, which all have one width.
//!
//! Checking a column of text for UTF-8 would cost a quarter as much as making it. So only this module
//! writes to one, and it writes nothing but ASCII.

use std::mem::{self, MaybeUninit};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use arrow_array::builder::make_view;
use arrow_array::{
    ArrayRef, BinaryViewArray, FixedSizeBinaryArray, LargeStringArray, StringViewArray,
};
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow_schema::DataType;
use pyo3::prelude::*;

use crate::arrow_values::MAX_INLINE_LEN;
use crate::memory::{ask_for_huge_pages, reserve, zeros};
use crate::value_error;

/// A view's offset into its buffer has only 31 bits. So the results, which lie in one allocation, are
/// handed to Arrow as several buffers of this many rows each.
const ROWS_PER_BUFFER: usize = 1 << 22;
const UUID_TEXT_LEN: usize = 36;

/// How a digest is written.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Binary,
    Hex,
    /// The text of a version 5 UUID (RFC 9562, 5.5), made from a SHA-1 digest.
    Uuid,
}

impl Form {
    /// The bytes of each result.
    pub fn width(self, digest_len: usize) -> usize {
        match self {
            Self::Binary => digest_len,
            Self::Hex => 2 * digest_len,
            Self::Uuid => UUID_TEXT_LEN,
        }
    }

    /// Writes digests that lie back to back in this form.
    pub fn write(self, digests: &[u8], results: &mut [u8]) -> PyResult<()> {
        match self {
            Self::Binary => results.copy_from_slice(digests),
            Self::Hex => const_hex::encode_to_slice(digests, results).map_err(value_error)?,
            Self::Uuid => write_uuids(digests, results),
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Results back to back, which Arrow takes as `fixed_size_binary` or `large_string`.
    Packed,
    /// Also a view of each result. Polars would otherwise make these in a second pass over memory.
    Views,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub digest_len: usize,
    pub form: Form,
    pub layout: Layout,
}

impl Shape {
    fn width(self) -> usize {
        self.form.width(self.digest_len)
    }

    pub fn data_type(self) -> DataType {
        match (self.layout, self.form) {
            (Layout::Packed, Form::Binary) => DataType::FixedSizeBinary(self.width() as i32),
            (Layout::Packed, _) => DataType::LargeUtf8,
            (Layout::Views, Form::Binary) => DataType::BinaryView,
            (Layout::Views, _) => DataType::Utf8View,
        }
    }
}

pub struct ResultColumn {
    shape: Shape,
    bytes: Vec<u8>,
    /// Stays empty until `into_array`, and the writers fill its spare capacity. Zeroing that first
    /// would add 4% to SHA-256 of short values (Zen 3). It has none unless the layout has views.
    views: Vec<u128>,
    /// The number of views that the writers have filled in.
    views_written: AtomicUsize,
}

impl ResultColumn {
    pub fn new(shape: Shape, count: usize) -> PyResult<Self> {
        let mut views = Vec::new();
        if shape.layout == Layout::Views {
            reserve(&mut views, count)?;
            ask_for_huge_pages(views.spare_capacity_mut());
        }
        let bytes = zeros(count, shape.width())?;
        Ok(Self { shape, bytes, views, views_written: AtomicUsize::new(0) })
    }

    /// Writers for runs of `rows_each` rows, which different threads may fill.
    pub fn writers(&mut self, rows_each: usize) -> impl Iterator<Item = Writer<'_>> {
        self.views_written = AtomicUsize::new(0);
        let (shape, views_written) = (self.shape, &self.views_written);
        let mut views = self.views.spare_capacity_mut().chunks_mut(rows_each);
        self.bytes.chunks_mut(rows_each * shape.width()).enumerate().map(move |(index, bytes)| {
            Writer {
                shape,
                next_row: index * rows_each,
                bytes,
                views: views.next().unwrap_or_default(),
                views_written,
                digests: Vec::new(),
            }
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The writers must have written every row.
    pub fn into_array(mut self, nulls: Option<NullBuffer>) -> PyResult<ArrayRef> {
        let (shape, width, bytes) = (self.shape, self.shape.width(), Buffer::from(self.bytes));
        let count = bytes.len() / width;
        assert!(nulls.as_ref().is_none_or(|nulls| nulls.len() == count));
        if shape.layout == Layout::Views {
            assert_eq!(self.views_written.into_inner(), count);
            // SAFETY: a writer fills each view of its own rows at most once, and counts it. So all
            // of the first `count` are initialised.
            unsafe { self.views.set_len(count) };
            let (views, step) = (self.views.into(), ROWS_PER_BUFFER * width);
            let buffers: Vec<_> = (0..bytes.len())
                .step_by(step)
                .map(|start| bytes.slice_with_length(start, step.min(bytes.len() - start)))
                .collect();
            // SAFETY: there is a view for each row, and `Writer::write_views` made it for these
            // buffers. Any form but the binary one is ASCII.
            return Ok(unsafe {
                if shape.form == Form::Binary {
                    Arc::new(BinaryViewArray::new_unchecked(views, buffers.into(), nulls))
                } else {
                    Arc::new(StringViewArray::new_unchecked(views, buffers.into(), nulls))
                }
            });
        }
        if shape.form == Form::Binary {
            let array = FixedSizeBinaryArray::try_new(width as i32, bytes, nulls);
            return Ok(Arc::new(array.map_err(value_error)?));
        }
        let mut offsets = zeros::<i64>(count + 1, 1)?;
        for (row, offset) in offsets.iter_mut().enumerate() {
            *offset = (row * width) as i64;
        }
        // SAFETY: the offsets rise from zero to the length, there is one more of them than of nulls,
        // and any part of ASCII is UTF-8.
        Ok(Arc::new(unsafe {
            LargeStringArray::new_unchecked(
                OffsetBuffer::new_unchecked(offsets.into()),
                bytes,
                nulls,
            )
        }))
    }
}

/// Fills a run of a column's rows, from first to last.
pub struct Writer<'a> {
    shape: Shape,
    next_row: usize,
    /// The run's results and views that are still to be written.
    bytes: &'a mut [u8],
    views: &'a mut [MaybeUninit<u128>],
    views_written: &'a AtomicUsize,
    /// Room for digests on their way to becoming text.
    digests: Vec<u8>,
}

impl Writer<'_> {
    /// The rows of the column that are still to be written.
    pub fn rows(&self) -> Range<usize> {
        self.next_row..self.next_row + self.bytes.len() / self.shape.width()
    }

    /// Writes the next `count` rows. `hash` puts their digests back to back.
    pub fn write(
        &mut self,
        count: usize,
        hash: impl FnOnce(&mut [u8]) -> PyResult<()>,
    ) -> PyResult<()> {
        let Shape { digest_len, form, layout } = self.shape;
        let (results, rest) = mem::take(&mut self.bytes).split_at_mut(count * self.shape.width());
        self.bytes = rest;
        if form == Form::Binary {
            hash(results)?;
        } else {
            self.digests.resize(count * digest_len, 0);
            hash(&mut self.digests)?;
            form.write(&self.digests, results)?;
        }
        if layout == Layout::Views {
            self.write_views(results);
        }
        self.next_row += count;
        Ok(())
    }

    /// [`arrow_values`](crate::arrow_values) describes a view.
    fn write_views(&mut self, results: &[u8]) {
        let width = self.shape.width();
        let (views, rest) = mem::take(&mut self.views).split_at_mut(results.len() / width);
        self.views = rest;
        for ((view, result), row) in
            views.iter_mut().zip(results.chunks_exact(width)).zip(self.next_row..)
        {
            let (buffer, offset) = (row / ROWS_PER_BUFFER, row % ROWS_PER_BUFFER * width);
            view.write(if width <= MAX_INLINE_LEN {
                make_view(result, 0, 0)
            } else {
                let start = bytemuck::pod_read_unaligned(&result[..4]);
                bytemuck::cast([width as u32, start, buffer as u32, offset as u32])
            });
        }
        self.views_written.fetch_add(views.len(), Ordering::Relaxed);
    }
}

fn write_uuids(sha1_digests: &[u8], texts: &mut [u8]) {
    // One call for all digests runs in vector registers, which a call for each group of digits cannot.
    let digits = const_hex::encode(sha1_digests);
    let digests =
        sha1_digests.as_chunks::<20>().0.iter().zip(digits.as_bytes().as_chunks::<40>().0);
    for (text, (digest, digits)) in texts.as_chunks_mut::<UUID_TEXT_LEN>().0.iter_mut().zip(digests)
    {
        text.fill(b'-');
        text[..8].copy_from_slice(&digits[..8]);
        text[9..13].copy_from_slice(&digits[8..12]);
        text[14..18].copy_from_slice(&digits[12..16]);
        text[19..23].copy_from_slice(&digits[16..20]);
        text[24..].copy_from_slice(&digits[20..32]);
        // One digit is the version, and the upper two bits of another are the variant.
        text[14] = b'5';
        text[19] = b"89ab"[usize::from(digest[8] >> 4 & 3)];
    }
}
