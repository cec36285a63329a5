//! A CSV file, written a cell at a time.
//!
//! A fast GPU yields millions of rows a second. Numbers never need quoting and a grid's texts
//! never change, so only [`Texts`] go through the `csv` crate, and each of them once.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use super::folder::{Folder, Output};
use crate::error::{Error, Result};

const BUFFER_BYTES: usize = 1 << 18;

/// A leading apostrophe keeps a spreadsheet from taking a text for a formula.
pub fn inert(text: &str) -> String {
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text.into()
    }
}

/// Consecutive cells of text, ready to write.
pub struct Texts(Vec<u8>);

impl Texts {
    pub fn new(texts: &[impl AsRef<str>]) -> Self {
        let mut writer = csv::Writer::from_writer(Vec::new());
        let bytes = writer
            .write_record(texts.iter().map(|text| inert(text.as_ref())))
            .ok()
            .and(writer.into_inner().ok());
        let mut bytes = bytes.expect("a Vec accepts any record");
        bytes.pop();
        Self(bytes)
    }
}

/// Rows that are not yet in a file. Each cell is followed by a comma, until its row ends.
#[derive(Default)]
pub struct Cells(Vec<u8>);

impl Cells {
    pub fn texts(&mut self, texts: &Texts) {
        self.cell(&texts.0);
    }

    pub fn text(&mut self, text: &str) {
        if text.is_empty() { self.cell(b"") } else { self.texts(&Texts::new(&[text])) }
    }

    /// One of this program's own words, which need no quoting.
    pub fn word(&mut self, word: &'static str) {
        self.cell(word.as_bytes());
    }

    pub fn count(&mut self, count: impl itoa::Integer) {
        self.cell(itoa::Buffer::new().format(count).as_bytes());
    }

    /// The shortest digits that read back as the same number, or an empty cell.
    pub fn number(&mut self, number: Option<f64>) {
        match number {
            None => self.cell(b""),
            Some(whole) if f64::from(whole as u32) == whole => self.count(whole as u32),
            Some(number) => self.cell(zmij::Buffer::new().format(number).as_bytes()),
        }
    }

    pub fn end_row(&mut self) {
        self.0.pop();
        self.0.push(b'\n');
    }

    fn cell(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
        self.0.push(b',');
    }
}

pub struct Sheet {
    file: BufWriter<File>,
    path: PathBuf,
    row: Cells,
}

impl Sheet {
    pub fn new(folder: &mut Folder, output: Output, header: &[impl AsRef<str>]) -> Result<Self> {
        let (file, path) = folder.draft(output)?;
        let file = BufWriter::with_capacity(BUFFER_BYTES, file);
        let mut sheet = Self { file, path, row: Cells::default() };
        sheet.add_row(|row| row.texts(&Texts::new(header)))?;
        Ok(sheet)
    }

    pub fn add_row(&mut self, fill: impl FnOnce(&mut Cells)) -> Result<()> {
        let mut row = std::mem::take(&mut self.row);
        row.0.clear();
        fill(&mut row);
        row.end_row();
        self.add_rows(&row).map(|()| self.row = row)
    }

    pub fn add_rows(&mut self, rows: &Cells) -> Result<()> {
        self.file.write_all(&rows.0).map_err(|cause| Error::unwritable(&self.path, cause))
    }

    pub fn flush(&mut self) -> Result<()> {
        self.file.flush().map_err(|cause| Error::unwritable(&self.path, cause))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texts_are_quoted_and_never_formulas() {
        let texts = Texts::new(&["a, \"b\"\n", " =1+1", "", "x-1"]);
        assert_eq!(String::from_utf8(texts.0).unwrap(), "\"a, \"\"b\"\"\n\",' =1+1,,x-1");
    }
}
