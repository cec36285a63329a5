//! Reads a table that was stored as Parquet, for `frames` and `rows`.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use parquet::basic::Type as PhysicalType;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::file::reader::{FileReader, SerializedFileReader};

use super::{ALTERED, ReadError};
use crate::report::tables::{Column, TextCodes};

pub struct ParquetTable(SerializedFileReader<File>);

impl ParquetTable {
    pub fn is_at(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == "parquet")
    }

    pub fn open(path: &Path) -> Result<Self, ReadError> {
        Ok(Self(SerializedFileReader::new(File::open(path)?)?))
    }

    pub fn groups(&self) -> usize {
        self.0.num_row_groups()
    }

    /// Reads some row groups, up to `columns` columns from the first.
    pub fn read(
        &self,
        groups: Range<usize>,
        columns: usize,
    ) -> Result<Vec<(String, Column)>, ReadError> {
        let schema = self.0.metadata().file_metadata().schema_descr();
        let mut read = Vec::new();
        for (at, descriptor) in schema.columns().iter().take(columns).enumerate() {
            let foreign =
                || format!("its column {} has another type, {ALTERED}", descriptor.name());
            let mut column = match descriptor.physical_type() {
                PhysicalType::INT64 => Column::Counts(Vec::new()),
                PhysicalType::DOUBLE => Column::Numbers(Vec::new()),
                PhysicalType::BYTE_ARRAY => Column::Texts(Vec::new(), Vec::new()),
                _ => return Err(foreign().into()),
            };
            let mut known = TextCodes::default();
            for group in groups.clone() {
                let group = self.0.get_row_group(group)?;
                let rows = group.metadata().num_rows().try_into()?;
                match (&mut column, group.get_column_reader(at)?) {
                    (Column::Counts(counts), ColumnReader::Int64ColumnReader(reader)) => {
                        for cell in cells(reader, rows)? {
                            counts.push(cell.ok_or_else(foreign)?);
                        }
                    }
                    (Column::Numbers(numbers), ColumnReader::DoubleColumnReader(reader)) => {
                        numbers.extend(cells(reader, rows)?.map(|cell| cell.unwrap_or(f64::NAN)))
                    }
                    (Column::Texts(texts, codes), ColumnReader::ByteArrayColumnReader(reader)) => {
                        for cell in cells(reader, rows)? {
                            known.push(
                                texts,
                                codes,
                                cell.as_ref().map_or(Ok(""), |it| it.as_utf8())?,
                            );
                        }
                    }
                    _ => return Err(foreign().into()),
                }
            }
            read.push((descriptor.name().into(), column));
        }
        Ok(read)
    }
}

/// One column of a row group, with `None` for each null.
fn cells<T: DataType>(
    mut reader: ColumnReaderImpl<T>,
    rows: usize,
) -> Result<impl Iterator<Item = Option<T::T>>, ReadError> {
    let (mut levels, mut values) = (Vec::new(), Vec::new());
    let (found, ..) = reader.read_records(rows, Some(&mut levels), None, &mut values)?;
    if found < rows {
        return Err(format!("a column is short of rows, {ALTERED}").into());
    }
    // A column that cannot be null has no levels.
    levels.resize(rows, 1);
    let mut values = values.into_iter();
    Ok(levels.into_iter().map(move |level| if level > 0 { values.next() } else { None }))
}
