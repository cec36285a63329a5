//! Reads a LIBSVM file, whose lines are `label index:value index:value …`, into dense rows.
//! `spec::loading` calls it.

use std::path::Path;

use ndarray::{Array1, Array2};

use super::table::{Table, is_within_limits};
use super::{Labels, text_file};
use crate::error::{Error, Result};
use crate::limits;

/// Reads a training file and, below its rows, a test file, with one numbering of the columns.
/// Returns the table and the number of training rows. If `labels` is given, the targets are the
/// codes that it assigns.
pub fn read(path: &Path, test: Option<&Path>, labels: Option<&mut Labels>) -> Result<(Table, u32)> {
    let open =
        |path| Ok(LibsvmFile { path, text: text_file::read(path, limits::DATA_FILE_BYTES)? });
    parse(&[path].into_iter().chain(test).map(open).collect::<Result<Vec<_>>>()?, labels)
}

/// The first pass finds the size, so that a table past the limits is never allocated.
fn parse(files: &[LibsvmFile], mut labels: Option<&mut Labels>) -> Result<(Table, u32)> {
    let mut size = LibsvmSize::default();
    let mut rows_so_far = Vec::new();
    for file in files {
        file.each_row(|_, cells| size.add(cells))?;
        rows_so_far.push(size.rows);
    }
    if size.columns() == 0 {
        return Err(files[0].fault("no row has a feature"));
    }

    let mut features = Array2::zeros((size.rows, size.columns()));
    let mut targets = Vec::with_capacity(size.rows);
    for file in files {
        file.each_row(|target, cells| {
            for &(index, value) in cells {
                features[[targets.len(), index - size.first_index()]] = value;
            }
            let value = number(target).map_err(|cause| format!("the target {cause}"));
            targets.push(match &mut labels {
                Some(labels) => labels.encode(target, value.ok())?,
                None => value?,
            });
            Ok(())
        })?;
    }
    let names = (size.first_index()..).take(size.columns()).map(|index| format!("x{index}"));
    let table = Table::unchecked(features, Array1::from(targets)).with_names(names)?;
    Ok((table, rows_so_far[0] as u32))
}

/// An index and its value.
type SparseEntry = (usize, f64);

struct LibsvmFile<'a> {
    path: &'a Path,
    text: String,
}

impl LibsvmFile<'_> {
    /// Calls `take` with each row's target, and its cells in the order of their indices.
    fn each_row(
        &self,
        mut take: impl FnMut(&str, &[SparseEntry]) -> Result<(), String>,
    ) -> Result<()> {
        let (mut cells, mut is_empty) = (Vec::new(), true);
        // `lines` does not end a line at a lone CR.
        for (number, line) in (1u64..).zip(self.text.lines().flat_map(|line| line.split('\r'))) {
            let content = line.split_once('#').map_or(line, |(content, _)| content);
            let mut words = content.split_whitespace();
            let Some(target) = words.next() else { continue };
            is_empty = false;
            read_cells(target, words, &mut cells).and_then(|()| take(target, &cells)).map_err(
                |cause| Error::Input(format!("{}:{number}: {cause}", self.path.display())),
            )?;
        }
        if is_empty { Err(self.fault("it has no rows")) } else { Ok(()) }
    }

    fn fault(&self, cause: &str) -> Error {
        Error::Input(format!("{}: {cause}", self.path.display()))
    }
}

fn read_cells<'a>(
    target: &str,
    words: impl Iterator<Item = &'a str>,
    cells: &mut Vec<SparseEntry>,
) -> Result<(), String> {
    if target.contains([':', ',', ';']) {
        return Err(format!("a row starts with one label, not with {}", quoted(target)));
    }
    cells.clear();
    for word in words.filter(|word| !word.starts_with("qid:")) {
        let pair =
            word.split_once(':').and_then(|(index, value)| Some((index.parse().ok()?, value)));
        let (index, value): (usize, _) =
            pair.ok_or_else(|| format!("{} is not index:value", quoted(word)))?;
        if index.max(cells.len()) > limits::FEATURES {
            return Err(format!(
                "index {index} is past the limit of {} features",
                limits::FEATURES
            ));
        }
        cells.push((index, number(value).map_err(|cause| format!("index {index}: {cause}"))?));
    }
    cells.sort_unstable_by_key(|&(index, _)| index);
    let repeated = cells.array_windows().find(|[a, b]| a.0 == b.0);
    repeated.map_or(Ok(()), |[(index, _), _]| Err(format!("index {index} is given twice")))
}

fn number(text: &str) -> Result<f64, String> {
    let fault = || format!("{} is not a number within ±{:e}", quoted(text), limits::MAGNITUDE);
    text.parse().ok().filter(|&value| is_within_limits(value)).ok_or_else(fault)
}

/// Quotes the start of a word, which in a file of another format may be as long as its whole line.
fn quoted(word: &str) -> String {
    format!("{:?}", word.chars().take(40).collect::<String>())
}

#[derive(Default)]
struct LibsvmSize {
    rows: usize,
    /// One past the greatest index.
    end: usize,
    /// Whether some index is 0, as scikit-learn writes them. Otherwise indices count from 1.
    has_zero: bool,
}

impl LibsvmSize {
    fn first_index(&self) -> usize {
        usize::from(!self.has_zero)
    }

    fn columns(&self) -> usize {
        self.end.saturating_sub(self.first_index())
    }

    fn add(&mut self, cells: &[SparseEntry]) -> Result<(), String> {
        self.rows += 1;
        self.has_zero |= cells.first().is_some_and(|&(index, _)| index == 0);
        self.end = self.end.max(cells.last().map_or(0, |&(index, _)| index + 1));
        let (rows, columns) = (self.rows, self.columns());
        if columns > limits::FEATURES {
            Err(format!("{columns} features are past the limit of {}", limits::FEATURES))
        } else if rows * columns > limits::TABLE_CELLS {
            let limit = limits::TABLE_CELLS;
            Err(format!("{rows} dense rows of {columns} are past the limit of {limit} cells"))
        } else {
            Ok(())
        }
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;
    use proptest::prelude::*;

    use super::*;

    fn read(texts: &[&str]) -> Result<(Table, u32)> {
        let file = |text: &&str| LibsvmFile { path: Path::new("f"), text: (*text).into() };
        parse(&texts.iter().map(file).collect::<Vec<_>>(), None)
    }

    #[test]
    fn every_spelling_of_a_file_reads_the_same() {
        let spellings = [
            "1 1:0.5 3:2\n-1\n2.5 2:-1\n",
            "# A title\r\n+1\t3:2e0  1:.5 # unsorted\r\n\r\n-1 \r\n2.5 qid:7 2:-1",
            "1 0:0.5 2:2\r-1\r2.5 1:-1\r",
        ];
        for text in spellings {
            let (table, _) = read(&[text]).unwrap();
            assert_eq!(table.features(), array![[0.5, 0.0, 2.0], [0.0; 3], [0.0, -1.0, 0.0]]);
            assert_eq!(table.targets(), array![1.0, -1.0, 2.5]);
        }
    }

    #[test]
    fn training_and_test_files_share_their_columns() {
        let (table, training) = read(&["1 1:5", "1 0:4\n1 2:6"]).unwrap();
        assert_eq!(table.features(), array![[0.0, 5.0, 0.0], [4.0, 0.0, 0.0], [0.0, 0.0, 6.0]]);
        assert_eq!(training, 1);
    }

    #[test]
    fn faults_are_named_with_their_line() {
        let tall = "1 8192:1\n".repeat(12_208);
        let cases = [
            ("1 1:1\r\n\r\n1 2:1 2:1", "f:3: index 2 is given twice"),
            ("1 1:nan", "f:1: index 1: \"nan\" is not a number"),
            ("1 1:0,5", "f:1: index 1: \"0,5\" is not a number"),
            ("1 -1:1", "\"-1:1\" is not index:value"),
            ("1:1 2:1", "a row starts with one label"),
            ("x,y\n1,2", "a row starts with one label"),
            ("cat 1:1", "the target \"cat\" is not a number"),
            ("1 4000000000:1", "past the limit of 8192 features"),
            ("1 0:1 8192:1", "8193 features are past the limit"),
            (&tall, "f:12208: 12208 dense rows of 8192 are past the limit"),
            ("# nothing\n", "it has no rows"),
            ("1\n-1", "no row has a feature"),
        ];
        for (text, cause) in cases {
            let message = read(&[text]).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn any_text_is_refused_or_gives_a_valid_table(text in "([-1e.é]{1,2}( [0-9]:[0-9]|[ :#]){0,4}[\r\n]){0,3}") {
            if let Ok((table, _)) = read(&[&text]) {
                prop_assert!(Table::new(table.features().to_owned(), table.targets().to_owned()).is_ok());
            }
        }
    }
}
