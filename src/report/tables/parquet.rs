//! Writes a Parquet file a row group at a time, for `Tables`.
//!
//! Row groups have a fixed size, so a file's bytes do not depend on how the sweep was cut into
//! batches or shards. Nothing is compressed: that would halve the float64 columns of float32
//! results, but take several times as long to write.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use itertools::Itertools;
use parquet::basic::{LogicalType, Repetition, Type as PhysicalType};
use parquet::column::writer::{
    ColumnCloseResult, ColumnWriter, get_column_writer, get_typed_column_writer_mut,
};
use parquet::data_type::{ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::{ColumnDescPtr, Type};
use rayon::ThreadPool;
use rayon::prelude::*;

use super::{TableBlock, TableColumn};
use crate::error::{Error, Result};
use crate::report::folder::RunFolder;
use crate::spec::TableFormat;
use crate::values::Values;

/// Rows in a group. One column of it is then 512 KiB, which stays in cache while it is encoded.
const ROWS_IN_GROUP: u64 = 1 << 16;
const ROWS_IN_BATCH: usize = 1024;
/// The most row groups in a file, as Parquet counts them in 16 bits.
const MOST_GROUPS: u64 = i16::MAX as u64;

pub struct ParquetFile<'a> {
    writer: SerializedFileWriter<File>,
    path: PathBuf,
    pool: &'a ThreadPool,
    rows_in_group: usize,
    /// The rows of the group under way.
    pending: TableBlock<'a>,
    /// Each column's chunk in the group that was written last.
    chunks: Vec<Option<ColumnChunk<'a>>>,
}

/// One column of one row group, encoded.
struct ColumnChunk<'a> {
    bytes: Bytes,
    metadata: ColumnCloseResult,
    /// The column, if it was constant. The next group can then use the same bytes.
    constant: Option<TableColumn<'a>>,
}

impl<'a> ParquetFile<'a> {
    /// Starts the file. `header` is a block without rows, which gives the columns.
    pub fn new(
        folder: &mut RunFolder,
        header: TableBlock<'a>,
        most_rows: u64,
        pool: &'a ThreadPool,
    ) -> Result<Self> {
        let (file, path) = folder.draft(header.table.in_format(TableFormat::Parquet))?;
        let writer = schema(&header)
            .and_then(|schema| SerializedFileWriter::new(file, schema, properties(false)))
            .map_err(|cause| Error::unwritable(&path, to_io_error(cause)))?;
        let rows_in_group = ROWS_IN_GROUP.max(most_rows.div_ceil(MOST_GROUPS)) as usize;
        let chunks = header.columns.iter().map(|_| None).collect();
        Ok(Self { writer, path, pool, rows_in_group, pending: header, chunks })
    }

    pub fn add(&mut self, block: &TableBlock<'a>) -> Result<()> {
        let mut start = 0;
        while start < block.rows {
            let end = block.rows.min(start + self.rows_in_group - self.pending.rows);
            self.pending.append(block, start..end);
            if self.pending.rows == self.rows_in_group {
                self.write_group().map_err(|cause| self.unwritable(cause))?;
            }
            start = end;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<()> {
        let last_group = if self.pending.rows > 0 { self.write_group() } else { Ok(()) };
        let finished = last_group.and_then(|()| self.writer.finish());
        finished.map(drop).map_err(|cause| self.unwritable(cause))
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let rows = std::mem::take(&mut self.pending.rows);
        let descriptors = self.writer.schema_descr().columns();
        let columns = (&mut self.chunks, &self.pending.columns, descriptors).into_par_iter();
        self.pool.install(|| {
            columns.try_for_each(|(chunk, (_, column), descriptor)| {
                if !chunk.as_ref().is_some_and(|chunk| chunk.holds(column, rows)) {
                    *chunk = Some(ColumnChunk::encode(column, rows, descriptor.clone())?);
                }
                Ok::<_, ParquetError>(())
            })
        })?;
        let mut group = self.writer.next_row_group()?;
        for ColumnChunk { bytes, metadata, .. } in self.chunks.iter().flatten() {
            group.append_column(bytes, metadata.clone())?;
        }
        group.close().map(drop)
    }

    fn unwritable(&self, cause: ParquetError) -> Error {
        Error::unwritable(&self.path, to_io_error(cause))
    }
}

impl<'a> ColumnChunk<'a> {
    fn holds(&self, column: &TableColumn, rows: usize) -> bool {
        self.metadata.rows_written == rows as u64
            && self.constant.as_ref().is_some_and(|own| own.is_same_constant(column))
    }

    fn encode(
        column: &TableColumn<'a>,
        rows: usize,
        descriptor: ColumnDescPtr,
    ) -> Result<Self, ParquetError> {
        let repeats = column.is_constant() || matches!(column, TableColumn::Texts(_));
        let mut sink = TrackedWrite::new(Vec::new());
        let pages = Box::new(SerializedPageWriter::new(&mut sink));
        let mut writer = get_column_writer(descriptor, properties(repeats), pages);
        match column {
            TableColumn::Counts(counts) => {
                write::<Int64Type, _>(&mut writer, counts, rows, |count| Some(count as i64))
            }
            TableColumn::Numbers(numbers) => {
                write::<DoubleType, _>(&mut writer, numbers, rows, |it| {
                    (!it.is_nan()).then_some(it)
                })
            }
            TableColumn::Texts(texts) => {
                // Copies of a `ByteArray` share its bytes.
                let mut last = ByteArray::from("");
                write::<ByteArrayType, _>(&mut writer, texts, rows, |text| {
                    if last.data() != text.as_bytes() {
                        last = text.into();
                    }
                    (!text.is_empty()).then(|| last.clone())
                })
            }
        }?;
        let metadata = writer.close()?;
        let constant = column.is_constant().then(|| column.clone());
        Ok(Self { bytes: sink.into_inner()?.into(), metadata, constant })
    }
}

/// Hands a column to its writer. `convert` gives `None` for a null.
fn write<D: DataType, T: Copy>(
    writer: &mut ColumnWriter,
    column: &Values<T>,
    rows: usize,
    mut convert: impl FnMut(T) -> Option<D::T>,
) -> Result<(), ParquetError> {
    // A row's definition level is 0 if it is null, and else 1.
    let (mut values, mut levels) = (Vec::new(), Vec::new());
    for start in (0..rows).step_by(ROWS_IN_BATCH) {
        let batch = start..rows.min(start + ROWS_IN_BATCH);
        if matches!(column, Values::Each(_)) || batch.len() != levels.len() {
            values.clear();
            levels.clear();
            for cell in batch.map(|row| convert(column[row])) {
                levels.push(i16::from(cell.is_some()));
                values.extend(cell);
            }
        }
        get_typed_column_writer_mut::<D>(writer).write_batch(&values, Some(&levels), None)?;
    }
    Ok(())
}

fn schema(header: &TableBlock) -> Result<Arc<Type>, ParquetError> {
    let field = |(name, column): &(String, TableColumn)| {
        let (physical, repetition, logical) = match column {
            TableColumn::Counts(_) => (PhysicalType::INT64, Repetition::REQUIRED, None),
            TableColumn::Numbers(_) => (PhysicalType::DOUBLE, Repetition::OPTIONAL, None),
            TableColumn::Texts(_) => {
                (PhysicalType::BYTE_ARRAY, Repetition::OPTIONAL, Some(LogicalType::String))
            }
        };
        let field = Type::primitive_type_builder(name, physical).with_repetition(repetition);
        field.with_logical_type(logical).build().map(Arc::new)
    };
    let fields = header.columns.iter().map(field).try_collect()?;
    Type::group_type_builder("schema").with_fields(fields).build().map(Arc::new)
}

/// The writer's options. A dictionary shrinks a column that `repeats` its values to almost nothing,
/// and slows any other.
fn properties(repeats: bool) -> Arc<WriterProperties> {
    let properties = WriterProperties::builder()
        .set_dictionary_enabled(repeats)
        .set_statistics_enabled(EnabledStatistics::None)
        .set_offset_index_disabled(true);
    Arc::new(properties.build())
}

/// Converts an error, keeping the operating system's own words, such as that the disk is full.
fn to_io_error(cause: ParquetError) -> io::Error {
    match cause {
        ParquetError::External(inner) => io::Error::other(inner),
        other => io::Error::other(other),
    }
}
