//! Writes a run's large tables, in CSV or Parquet, as blocks of results arrive. `job::collector`
//! encodes the rows on any thread, and then appends them to the files in order.

mod block;
mod columns;
mod csv_file;
mod description;
mod parquet;

use rayon::ThreadPool;

pub use self::block::{TableBlock, TableColumn};
pub use self::columns::TableBuilder;
pub use self::csv_file::{CsvBuffer, CsvWriter};
use self::parquet::ParquetFile;
use super::OutputFile;
use super::folder::RunFolder;
use crate::error::Result;
use crate::spec::TableFormat;

/// The next rows of some tables, encoded as far as they can be without access to the files.
#[derive(Default)]
pub struct EncodedRows<'a>(Vec<(OutputFile, EncodedBlock<'a>)>);

enum EncodedBlock<'a> {
    Csv(CsvBuffer),
    /// Rows still to be encoded, as Parquet's row groups do not line up with the blocks.
    Parquet(TableBlock<'a>),
}

impl<'a> EncodedRows<'a> {
    pub fn new(blocks: impl Iterator<Item = TableBlock<'a>>, format: TableFormat) -> Self {
        let encode = |block: TableBlock<'a>| match format {
            TableFormat::Csv => (block.table, EncodedBlock::Csv(CsvBuffer::of(&block))),
            TableFormat::Parquet => (block.table, EncodedBlock::Parquet(block)),
        };
        Self(blocks.map(encode).collect())
    }
}

/// Writes a small table, whose one block has all its rows.
pub fn write_csv(block: &TableBlock, folder: &mut RunFolder) -> Result<()> {
    let mut writer = CsvWriter::new(folder, block.table, &block.names())?;
    writer.add_rows(&CsvBuffer::of(block)).and_then(|()| writer.flush())
}

/// The open files of a sweep's large tables: the results, and any summary, curves and regrets.
pub struct TableWriters<'a>(Vec<(OutputFile, TableFile<'a>)>);

enum TableFile<'a> {
    Csv(CsvWriter),
    Parquet(Box<ParquetFile<'a>>),
}

impl<'a> TableWriters<'a> {
    /// Starts a file for each table. `pool` encodes Parquet's columns in parallel.
    pub fn new(
        columns: &TableBuilder<'a>,
        folder: &mut RunFolder,
        pool: &'a ThreadPool,
    ) -> Result<Self> {
        let open = |header: TableBlock<'a>| {
            let (table, rows) = (header.table, columns.most_rows(header.table));
            let file = match columns.sweep.spec.output.format {
                TableFormat::Csv => TableFile::Csv(CsvWriter::new(folder, table, &header.names())?),
                TableFormat::Parquet => {
                    TableFile::Parquet(Box::new(ParquetFile::new(folder, header, rows, pool)?))
                }
            };
            Ok((table, file))
        };
        columns.headers().into_iter().map(open).collect::<Result<_>>().map(Self)
    }

    pub fn add(&mut self, rows: EncodedRows<'a>) -> Result<()> {
        rows.0.into_iter().try_for_each(|(table, encoded)| {
            match (self.0.iter_mut().find(|(own, _)| *own == table), encoded) {
                (Some((_, TableFile::Csv(file))), EncodedBlock::Csv(rows)) => file.add_rows(&rows),
                (Some((_, TableFile::Parquet(file))), EncodedBlock::Parquet(rows)) => {
                    file.add(&rows)
                }
                _ => unreachable!("the files and the rows follow the same spec"),
            }
        })
    }

    pub fn finish(self) -> Result<()> {
        self.0.into_iter().try_for_each(|(_, file)| match file {
            TableFile::Csv(mut file) => file.flush(),
            TableFile::Parquet(file) => file.finish(),
        })
    }
}
