//! Writes a run's tables to its [`Destination`]: as CSV or Parquet files, as frames in memory, or
//! both. The large tables arrive as blocks, which `job::collector` encodes on any thread and then
//! appends in order. The small ones are written a row at a time.

mod block;
mod columns;
mod csv_file;
mod description;
mod frame;
mod parquet;
mod row;

use itertools::Itertools;
use rayon::ThreadPool;

pub use self::block::{TableBlock, TableColumn};
pub use self::columns::TableBuilder;
pub use self::csv_file::CsvBuffer;
use self::csv_file::CsvWriter;
pub use self::frame::{Column, Frame, FrameBuilder, TextCodes, is_text};
use self::parquet::ParquetFile;
pub use self::row::{Cell, Row};
use super::{Destination, OutputFile};
use crate::error::Result;
use crate::spec::TableFormat;

/// The writer of a small table, whose file is always CSV.
pub struct RowWriter {
    table: OutputFile,
    file: Option<CsvWriter>,
    frame: Option<FrameBuilder>,
}

impl RowWriter {
    pub fn new(
        destination: &mut Destination,
        table: OutputFile,
        header: &[impl AsRef<str>],
    ) -> Result<Self> {
        let file = destination.folder().map(|it| CsvWriter::new(it, table, header)).transpose()?;
        let frame = destination.holds(table).then(|| FrameBuilder::new(table.stem(), header));
        Ok(Self { table, file, frame })
    }

    pub fn add_row(&mut self, fill: impl Fn(&mut dyn Row)) -> Result<()> {
        self.frame.iter_mut().for_each(|frame| fill(frame));
        self.file.as_mut().map_or(Ok(()), |file| file.add_row(fill))
    }

    pub fn finish(self, destination: &mut Destination) -> Result<()> {
        self.frame.into_iter().for_each(|frame| destination.hold(self.table, frame.finish()));
        self.file.map_or(Ok(()), |mut file| file.flush())
    }
}

/// Writes a small table, whose one block has all its rows.
pub fn write_block(block: &TableBlock, destination: &mut Destination) -> Result<()> {
    let mut writer = RowWriter::new(destination, block.table, &block.names())?;
    for at in 0..block.rows {
        writer.add_row(|row| block.columns.iter().for_each(|(_, it)| row.column(it, at)))?;
    }
    writer.finish(destination)
}

/// The next rows of some large tables, each with its text if it goes to a CSV file. Parquet cannot
/// be encoded so early, as its row groups do not line up with the blocks.
#[derive(Default)]
pub struct EncodedRows<'a>(Vec<(TableBlock<'a>, Option<CsvBuffer>)>);

impl<'a> EncodedRows<'a> {
    /// Encodes `blocks` for files of this `format`, if there are to be any.
    pub fn new(blocks: impl Iterator<Item = TableBlock<'a>>, format: Option<TableFormat>) -> Self {
        let encode = |block: TableBlock<'a>| {
            let text = (format == Some(TableFormat::Csv)).then(|| CsvBuffer::of(&block));
            (block, text)
        };
        Self(blocks.map(encode).collect())
    }
}

/// The writers of a sweep's large tables: the results, and any summary, curves and regrets.
pub struct TableWriters<'a>(Vec<BlockWriter<'a>>);

struct BlockWriter<'a> {
    table: OutputFile,
    file: Option<TableFile<'a>>,
    /// All rows so far, if they are to become a frame.
    held: Option<TableBlock<'a>>,
}

enum TableFile<'a> {
    Csv(CsvWriter),
    Parquet(Box<ParquetFile<'a>>),
}

impl<'a> TableWriters<'a> {
    /// Starts each table. `pool` encodes Parquet's columns in parallel.
    pub fn new(
        columns: &TableBuilder<'a>,
        destination: &mut Destination,
        pool: &'a ThreadPool,
    ) -> Result<Self> {
        let start = |header: TableBlock<'a>| {
            let (table, rows) = (header.table, columns.most_rows(header.table));
            let held = destination.holds(table).then(|| header.clone());
            let open = |folder| match columns.sweep.spec.output.format {
                TableFormat::Csv => {
                    CsvWriter::new(folder, table, &header.names()).map(TableFile::Csv)
                }
                TableFormat::Parquet => ParquetFile::new(folder, header, rows, pool)
                    .map(|file| TableFile::Parquet(file.into())),
            };
            Ok(BlockWriter { table, file: destination.folder().map(open).transpose()?, held })
        };
        columns.headers().into_iter().map(start).try_collect().map(Self)
    }

    pub fn add(&mut self, rows: EncodedRows<'a>) -> Result<()> {
        for (block, text) in rows.0.into_iter().filter(|(block, _)| block.rows > 0) {
            let writer = self.0.iter_mut().find(|writer| writer.table == block.table);
            let BlockWriter { file, held, .. } = writer.expect("the tables follow the spec");
            held.iter_mut().for_each(|held| held.append(&block, 0..block.rows));
            match file {
                Some(TableFile::Csv(file)) => file.add_rows(&text.expect("the rows are CSV"))?,
                Some(TableFile::Parquet(file)) => file.add(&block)?,
                None => {}
            }
        }
        Ok(())
    }

    pub fn finish(self, destination: &mut Destination) -> Result<()> {
        self.0.into_iter().try_for_each(|BlockWriter { table, file, held }| {
            held.into_iter().for_each(|rows| destination.hold(table, Frame::of_block(rows)));
            match file {
                Some(TableFile::Csv(mut file)) => file.flush(),
                Some(TableFile::Parquet(file)) => file.finish(),
                None => Ok(()),
            }
        })
    }
}
