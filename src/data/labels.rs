//! Maps the two classes of a classification to ±1, however a file spells them. The file readers
//! encode each label, and `spec::loading` decodes them once all are known.

use std::cmp::Ordering;

use itertools::Itertools;

use super::Table;

/// The labels met so far. A training and a test file share one of these.
#[derive(Debug, Default)]
pub struct Labels {
    known: Vec<Label>,
}

#[derive(Debug)]
struct Label {
    text: String,
    number: Option<f64>,
}

impl Label {
    /// Compares by value if both labels are numbers, so that 1, +1 and 1.0 are one label.
    fn compare(&self, other: &Self) -> Ordering {
        let by_value = self.number.zip(other.number).and_then(|(a, b)| a.partial_cmp(&b));
        by_value.unwrap_or_else(|| self.text.to_lowercase().cmp(&other.text.to_lowercase()))
    }
}

impl Labels {
    /// Returns a code, 0 or 1, that stands for the label until [`Self::decode`]. `number` is the
    /// text's value, if it has one.
    pub fn encode(&mut self, text: &str, number: Option<f64>) -> Result<f64, String> {
        let label = Label { text: text.into(), number };
        match self.known.iter().position(|known| known.compare(&label).is_eq()) {
            Some(code) => Ok(code as f64),
            None if self.known.len() < 2 => {
                self.known.push(label);
                Ok((self.known.len() - 1) as f64)
            }
            None => Err(format!(
                "{text:?} is a third label, after {}; classification takes two",
                self.known.iter().map(|known| format!("{:?}", known.text)).join(" and ")
            )),
        }
    }

    /// Replaces the codes by +1 for the greater label, by value or else by name, and −1 for the
    /// other.
    pub fn decode(&self, table: Table) -> Result<Table, String> {
        let first_sign = match &self.known[..] {
            [first, second] => f64::from(first.compare(second) as i8),
            [Label { number: Some(1.0), .. }] => 1.0,
            [Label { number: Some(0.0 | -1.0), .. }] | [] => -1.0,
            [only, ..] => return Err(format!("{:?} is the only label; two are needed", only.text)),
        };
        let signs = table.targets().mapv(|code| if code == 0.0 { first_sign } else { -first_sign });
        Ok(table.with_targets(signs))
    }

    /// Turns a table's two values of the target into ±1.
    pub fn of_numbers(table: Table) -> Result<Table, String> {
        let mut labels = Self::default();
        let targets = table.targets().into_iter();
        let codes = targets.map(|&y| labels.encode(&y.to_string(), Some(y))).try_collect()?;
        labels.decode(table.with_targets(codes))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    fn signs(cells: [&str; 3]) -> Result<Vec<f64>, String> {
        let mut labels = Labels::default();
        let codes =
            cells.iter().map(|cell| labels.encode(cell, cell.parse().ok())).try_collect()?;
        Ok(labels.decode(Table::unchecked(Array2::zeros((3, 1)), codes))?.targets().to_vec())
    }

    #[test]
    fn the_greater_label_is_positive_wherever_it_first_stands() {
        let spellings =
            [["+1", "-1", "1.0"], ["1", "0", "1"], ["10", "9", "10"], ["Spam", "ham", "SPAM"]];
        for [a, b, c] in spellings {
            assert_eq!(signs([a, b, c]).unwrap(), [1.0, -1.0, 1.0]);
            assert_eq!(signs([b, a, c]).unwrap(), [-1.0, 1.0, 1.0]);
        }
    }

    #[test]
    fn one_label_must_say_its_own_sign_and_three_are_refused() {
        assert_eq!(signs(["1"; 3]).unwrap(), [1.0; 3]);
        assert_eq!(signs(["0"; 3]).unwrap(), [-1.0; 3]);
        assert!(signs(["cat"; 3]).unwrap_err().contains("\"cat\" is the only label"));
        assert!(signs(["-1", "1", "0"]).unwrap_err().contains("\"0\" is a third label"));
    }
}
