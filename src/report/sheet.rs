//! A CSV file, written a cell at a time.
//!
//! A fast GPU yields millions of rows a second. Numbers never need quoting and a grid's texts
//! never change, so only [`Texts`] go through the `csv` crate, and each of them once.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use super::folder::{Folder, Output};
use crate::error::{Error, Result};

const BUFFER_BYTES: usize = 1 << 18;

/// Consecutive cells of text, ready to write.
pub struct Texts(Vec<u8>);

impl Texts {
    /// A leading apostrophe keeps a spreadsheet from taking a text for a formula.
    pub fn new(texts: &[impl AsRef<str>]) -> Self {
        let inert = |text: &str| match text.trim_start().starts_with(['=', '+', '-', '@']) {
            true => format!("'{text}"),
            false => text.into(),
        };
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

pub struct Sheet {
    file: File,
    path: PathBuf,
    /// Each cell is followed by a comma, until its row ends.
    buffer: Vec<u8>,
}

impl Sheet {
    pub fn new(folder: &mut Folder, output: Output, header: &[impl AsRef<str>]) -> Result<Self> {
        let (file, path) = folder.draft(output)?;
        let mut sheet = Self { file, path, buffer: Vec::new() };
        sheet.texts(&Texts::new(header));
        sheet.end_row()?;
        Ok(sheet)
    }

    pub fn texts(&mut self, texts: &Texts) {
        self.cell(&texts.0);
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

    pub fn end_row(&mut self) -> Result<()> {
        self.buffer.pop();
        self.buffer.push(b'\n');
        if self.buffer.len() < BUFFER_BYTES { Ok(()) } else { self.flush() }
    }

    pub fn flush(&mut self) -> Result<()> {
        self.file.write_all(&self.buffer).map_err(|cause| Error::unwritable(&self.path, cause))?;
        self.buffer.clear();
        Ok(())
    }

    fn cell(&mut self, bytes: &[u8]) {
        self.buffer.extend_from_slice(bytes);
        self.buffer.push(b',');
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
