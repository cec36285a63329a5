//! Writes CSV a cell or a block at a time, for the writers in `tables`.
//!
//! A fast GPU yields millions of rows a second. Numbers never need quoting and most columns never
//! change, so only texts go through the `csv` crate, and a block's constant cells are formatted
//! once.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::PathBuf;

use super::{Cell, Row, TableBlock, TableColumn};
use crate::error::{Error, Result};
use crate::report::OutputFile;
use crate::report::folder::RunFolder;
use crate::report::output::escape_formula;

const BUFFER_BYTES: usize = 1 << 18;

/// Rows that are not yet in a file. Each cell is followed by a comma, until its row ends.
#[derive(Default)]
pub struct CsvBuffer(Vec<u8>);

/// Adjacent columns of a block: one that varies, and before it any that do not.
struct ColumnSpan<'b> {
    constant: CsvBuffer,
    varied: Option<&'b TableColumn<'b>>,
    /// Where in the buffer this span's cells are in the row above.
    above: Range<usize>,
}

impl CsvBuffer {
    pub fn of(block: &TableBlock) -> Self {
        let columns = block.columns.split_inclusive(|(_, column)| !column.is_constant());
        let mut spans: Vec<ColumnSpan> = columns.map(ColumnSpan::new).collect();
        let mut cells = Self::default();
        for row in 0..block.rows {
            spans.iter_mut().for_each(|span| span.write(row, &mut cells));
            cells.end_row();
            if row == 0 {
                cells.0.reserve(cells.0.len() * block.rows * 3 / 2);
            }
        }
        cells
    }

    pub fn bytes(&self) -> usize {
        self.0.len()
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.0
    }

    pub fn add_row(&mut self, fill: impl FnOnce(&mut dyn Row)) {
        fill(self);
        self.end_row();
    }

    fn end_row(&mut self) {
        self.0.pop();
        self.0.push(b'\n');
    }

    fn write_count(&mut self, count: impl itoa::Integer) {
        self.0.extend_from_slice(itoa::Buffer::new().format(count).as_bytes());
    }

    fn write_text(&mut self, text: &str) {
        let mut writer = csv::WriterBuilder::new().buffer_capacity(64).from_writer(&mut self.0);
        writer.write_record([escape_formula(text)]).expect("a Vec accepts any record");
        drop(writer);
        self.0.pop();
    }
}

impl Row for CsvBuffer {
    /// A number gets the shortest digits that read back as the same number.
    #[inline]
    fn push(&mut self, cell: Cell) {
        match cell {
            Cell::Number(None) | Cell::Text("") => {}
            Cell::Count(count) => self.write_count(count),
            Cell::Number(Some(whole)) if f64::from(whole as u32) == whole => {
                self.write_count(whole as u32)
            }
            Cell::Number(Some(number)) => {
                self.0.extend_from_slice(zmij::Buffer::new().format(number).as_bytes())
            }
            Cell::Text(text) => self.write_text(text),
        }
        self.0.push(b',');
    }
}

impl<'b> ColumnSpan<'b> {
    fn new(columns: &'b [(String, TableColumn<'b>)]) -> Self {
        let mut span = Self { constant: CsvBuffer::default(), varied: None, above: 0..0 };
        for (_, column) in columns {
            match column.is_constant() {
                true => span.constant.column(column, 0),
                false => span.varied = Some(column),
            }
        }
        span
    }

    /// Appends this span's cells of a row. A parameter repeats over a setting's seeds, and while a
    /// faster axis varies; its digits are then copied from the row above.
    fn write(&mut self, row: usize, cells: &mut CsvBuffer) {
        let start = cells.0.len();
        if row > 0 && self.varied.is_none_or(|column| column.repeats_in(row)) {
            // The last of those bytes may have become the end of the line.
            cells.0.extend_from_within(self.above.start..self.above.end - 1);
            cells.0.push(b',');
        } else {
            cells.0.extend_from_slice(&self.constant.0);
            self.varied.into_iter().for_each(|column| cells.column(column, row));
        }
        self.above = start..cells.0.len();
    }
}

pub struct CsvWriter {
    file: BufWriter<File>,
    path: PathBuf,
    row: CsvBuffer,
}

impl CsvWriter {
    pub fn new(
        folder: &mut RunFolder,
        output: OutputFile,
        header: &[impl AsRef<str>],
    ) -> Result<Self> {
        let (file, path) = folder.draft(output)?;
        let file = BufWriter::with_capacity(BUFFER_BYTES, file);
        let mut writer = Self { file, path, row: CsvBuffer::default() };
        writer.add_row(|row| header.iter().for_each(|name| row.text(name.as_ref())))?;
        Ok(writer)
    }

    pub fn add_row(&mut self, fill: impl FnOnce(&mut dyn Row)) -> Result<()> {
        let mut row = std::mem::take(&mut self.row);
        row.0.clear();
        row.add_row(fill);
        self.add_rows(&row).map(|()| self.row = row)
    }

    pub fn add_rows(&mut self, rows: &CsvBuffer) -> Result<()> {
        self.file.write_all(&rows.0).map_err(|cause| Error::unwritable(&self.path, cause))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.file.flush().map_err(|cause| Error::unwritable(&self.path, cause))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::values::Values::{Each, Same};

    #[test]
    fn texts_are_quoted_and_never_formulas() {
        let mut cells = CsvBuffer::default();
        ["a, \"b\"\n", " =1+1", "", "x-1"].into_iter().for_each(|text| cells.text(text));
        assert_eq!(String::from_utf8(cells.0).unwrap(), "\"a, \"\"b\"\"\n\",' =1+1,,x-1,");
    }

    #[test]
    fn constant_and_varied_columns_keep_their_order() {
        let mut block = TableBlock::new(OutputFile::Results, 3);
        block.counts("a", Each(vec![7, 8, 9]));
        block.texts("b", Same("x,y"));
        block.numbers("c", Same(f64::NAN));
        block.texts("d", Each(vec!["=", "=", ""]));
        block.numbers("e", Each(vec![0.1, f64::NAN, 2.0]));
        block.numbers("f", Same(1e-7));
        assert_eq!(
            String::from_utf8(CsvBuffer::of(&block).0).unwrap(),
            "7,\"x,y\",,'=,0.1,1e-7\n8,\"x,y\",,'=,,1e-7\n9,\"x,y\",,,2,1e-7\n"
        );
    }
}
