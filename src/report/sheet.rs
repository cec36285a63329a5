//! A CSV file, written a cell at a time.

use std::fs::File;
use std::path::PathBuf;

use super::folder::{Folder, Output};
use crate::error::{Error, Result};

pub struct Sheet {
    writer: csv::Writer<File>,
    path: PathBuf,
    row: csv::ByteRecord,
}

impl Sheet {
    pub fn new(folder: &mut Folder, output: Output, header: &[impl AsRef<str>]) -> Result<Self> {
        let (file, path) = folder.draft(output)?;
        let writer = csv::WriterBuilder::new().buffer_capacity(1 << 18).from_writer(file);
        let mut sheet =
            Self { writer, path, row: header.iter().map(|name| name.as_ref()).collect() };
        sheet.end_row()?;
        Ok(sheet)
    }

    /// A leading apostrophe keeps a spreadsheet from taking the text for a formula.
    pub fn text(&mut self, text: &str) {
        if text.trim_start().starts_with(['=', '+', '-', '@']) {
            self.row.push_field(format!("'{text}").as_bytes());
        } else {
            self.row.push_field(text.as_bytes());
        }
    }

    pub fn count(&mut self, count: impl itoa::Integer) {
        self.row.push_field(itoa::Buffer::new().format(count).as_bytes());
    }

    /// The shortest digits that read back as the same number, or an empty cell.
    pub fn number(&mut self, number: Option<f64>) {
        match number {
            None => self.row.push_field(b""),
            Some(whole) if f64::from(whole as u32) == whole => self.count(whole as u32),
            Some(number) => self.row.push_field(zmij::Buffer::new().format(number).as_bytes()),
        }
    }

    pub fn end_row(&mut self) -> Result<()> {
        let written = self.writer.write_byte_record(&self.row);
        self.row.clear();
        written.map_err(|cause| Error::unwritable(&self.path, cause))
    }

    pub fn finish(mut self) -> Result<()> {
        self.writer.flush().map_err(|cause| Error::unwritable(&self.path, cause))
    }
}
