//! Reads a file of what a user holds: a row for each asset, with its weight or the amount of money in
//! it. `sweep::current` sets the result beside the prices.

use std::path::Path;

use csv::StringRecord;
use itertools::Itertools;
use jiff::civil::DateTime;

use super::column_names::{key, rank};
use super::file::CsvFile;
use super::header::{MOST_ROWS_ABOVE, SEPARATORS, is_note, starts_afresh, width};
use super::numbers::is_number;
use crate::data::dates::read_dates;
use crate::data::table::is_within_limits;
use crate::data::text_file;
use crate::error::Result;
use crate::limits;

const ASSET_NAMES: [&str; 7] = ["asset", "ticker", "symbol", "permno", "stock", "security", "name"];
const WEIGHT_NAMES: [&str; 4] = ["weight", "weights", "allocation", "percent"];
const AMOUNT_NAMES: [&str; 5] = ["amount", "amounts", "marketvalue", "currentvalue", "value"];
const COUNT_NAMES: [&str; 5] = ["shares", "quantity", "qty", "units", "position"];
/// Weights that were rounded for print may sum to this much more than the whole.
const ROUNDING_SLACK: f64 = 0.01;

/// What a user holds. Whatever the weights leave of 1 is cash.
#[derive(Debug, PartialEq)]
pub struct Holdings {
    /// Each row's name and weight. A name may recur, as for several lots.
    pub weights: Vec<(String, f64)>,
    /// The sum of the amounts, if the file has amounts.
    pub worth: Option<f64>,
    /// The date on which the weights were bought, if the file is a run's `weights.csv`.
    pub as_of: Option<DateTime>,
}

/// What a file's header says about its numbers.
#[derive(Clone, Copy, PartialEq)]
enum Unit {
    Weight,
    Amount,
    Unstated,
}

struct HoldingsLayout {
    separator: u8,
    rows_above: usize,
    header: StringRecord,
    asset: usize,
    value: usize,
    unit: Unit,
}

impl Holdings {
    pub fn read(path: &Path) -> Result<Self> {
        let text = &text_file::read(path, limits::SPEC_FILE_BYTES)?;
        let file = CsvFile::new(path, text);
        let layout = HoldingsLayout::find(&file)?;
        let rows = layout.rows(&file);
        let advice = "write the numbers without thousands marks";
        let decimal =
            file.find_decimal(layout.separator, rows.iter().cloned(), &[layout.value], advice)?;
        let entry = |row: &StringRecord| {
            let [name, cell] =
                [layout.asset, layout.value].map(|at| row.get(at).unwrap_or_default());
            let cause = match decimal.read(cell).filter(|&value| is_within_limits(value)) {
                _ if width(row) > layout.header.len() => {
                    "the row has too many cells; does a number have a separator in it?".into()
                }
                _ if name.is_empty() => "the row names no asset".into(),
                None => format!("{name:?} has {cell:?}, which is no weight or amount"),
                // A run puts an apostrophe before a name that looks like a formula.
                Some(value) => {
                    return Ok((name.strip_prefix('\'').unwrap_or(name).to_owned(), value));
                }
            };
            Err(file.fault(row, cause))
        };
        let mut weights: Vec<(String, f64)> = rows.iter().map(entry).try_collect()?;
        let sum: f64 = weights.iter().map(|(_, value)| value).sum();
        // A company may be called Total too.
        weights.pop_if(|(name, value)| {
            key(name) == "total" && (sum / *value - 2.0).abs() <= ROUNDING_SLACK
        });
        let whole = layout.whole(&weights).map_err(|cause| file.fault_in_file(cause))?;
        weights.iter_mut().for_each(|(_, value)| *value /= whole);

        let dated =
            layout.column("asof").and_then(|at| Some((rows.first()?, rows.first()?.get(at)?)));
        let as_of = dated.filter(|(_, cell)| !cell.is_empty()).map(|(row, cell)| {
            read_dates(&[cell])
                .map(|dates| dates[0])
                .map_err(|_| file.fault(row, format!("write the date {cell:?} like 2024-01-31")))
        });
        let worth = (layout.unit != Unit::Weight && whole != 1.0).then_some(whole);
        Ok(Self { weights, worth, as_of: as_of.transpose()? })
    }
}

impl HoldingsLayout {
    /// The header is the first row that names the assets' column and another that is known. A file of
    /// two columns needs none.
    fn find(file: &CsvFile) -> Result<Self> {
        let tops = SEPARATORS.map(|it| (it, file.records(it).take(MOST_ROWS_ABOVE).collect_vec()));
        let rows = || {
            tops.iter()
                .flat_map(|(separator, rows)| rows.iter().enumerate().map(|it| (*separator, it)))
        };
        let named = rows().find_map(|(separator, (above, header))| {
            let weight = best_named(header, &WEIGHT_NAMES).map(|at| (at, Unit::Weight));
            let amount = best_named(header, &AMOUNT_NAMES).map(|at| (at, Unit::Amount));
            let (value, unit) = amount.or(weight)?;
            let asset = best_named(header, &ASSET_NAMES).or((value == 1).then_some(0))?;
            Some(Self {
                separator,
                rows_above: above + 1,
                header: header.clone(),
                asset,
                value,
                unit,
            })
        });
        if let Some(layout) = named {
            return Ok(layout);
        } else if let Some((_, (_, header))) =
            rows().find(|(_, (_, row))| best_named(row, &COUNT_NAMES).is_some())
        {
            return Err(file.fault(header, "these may be numbers of shares; give what each holding is worth, in a column named amount"));
        }
        // A comma is tried last, as it may be a decimal mark.
        let pairs = rows().filter(|(_, (_, row))| width(row) == 2 && is_number(&row[1]));
        let (separator, (rows_above, first)) =
            pairs.min_by_key(|(separator, _)| *separator == b',').ok_or_else(|| {
                file.fault_in_file("it needs a column named asset, and one named weight or amount")
            })?;
        let header = std::iter::repeat_n("", first.len()).collect();
        Ok(Self { separator, rows_above, header, asset: 0, value: 1, unit: Unit::Unstated })
    }

    fn column(&self, name: &str) -> Option<usize> {
        best_named(&self.header, &[name])
    }

    /// The rows of holdings, without any footer. Of a `weights.csv` they are the chosen
    /// setting's, which come first.
    fn rows(&self, file: &CsvFile) -> Vec<StringRecord> {
        let mut rows = file.records(self.separator).skip(self.rows_above).collect_vec();
        let is_footer = |&at: &usize| {
            width(&rows[at]) == 1
                && rows[at][0].contains(' ')
                && is_note(&rows[at])
                && starts_afresh(rows[at..].iter().cloned())
        };
        rows.truncate((0..rows.len()).find(is_footer).unwrap_or(rows.len()));
        if let Some((at, first)) = self.column("setting").zip(rows.first().cloned()) {
            rows.retain(|row| row.get(at) == first.get(at));
        }
        rows
    }

    /// The number that stands for the whole portfolio.
    fn whole(&self, values: &[(String, f64)]) -> Result<f64, String> {
        let sum: f64 = values.iter().map(|(_, value)| value).sum();
        let is_in_percent =
            self.header[self.value].contains('%') || key(&self.header[self.value]) == "percent";
        match self.unit {
            _ if values.is_empty() => {
                Err("it lists no holding; if you hold none, write the row cash,1".into())
            }
            Unit::Weight | Unit::Unstated if sum <= 1.0 + ROUNDING_SLACK => Ok(1.0),
            Unit::Weight
                if (sum / 100.0 - 1.0).abs() <= ROUNDING_SLACK
                    || (is_in_percent && sum < 100.0) =>
            {
                Ok(100.0)
            }
            Unit::Weight => Err(format!(
                "the weights sum to {sum}, and not to 1 or 100; add a row for cash, or name the column amount"
            )),
            _ if sum > 0.0 => Ok(sum),
            _ => Err(format!("the amounts sum to {sum}, so the portfolio is worth nothing")),
        }
    }
}

/// The column whose name is the earliest of `names`.
fn best_named(header: &StringRecord, names: &[&str]) -> Option<usize> {
    header
        .iter()
        .enumerate()
        .filter_map(|(at, name)| Some((rank(name, names)?, at)))
        .min()
        .map(|(_, at)| at)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Holdings> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        Holdings::read(file.path())
    }

    #[test]
    fn weights_and_amounts_are_read_as_people_write_them() {
        let cases = [
            ("asset,weight\nA,0.75\nB,0.25", None),
            ("A,75%\r\nB,25%\r\n", None),
            ("A;0,75\nB;0,25", None),
            ("Ticker\tWeight (%)\nA\t75\nB\t25\nTotal\t100", None),
            (
                "My fund\n\nName;Symbol;Shares;Market Value\na;A;9;1.500,00\nb;B;9;500,00\nAs of today",
                Some(2000.0),
            ),
            ("A,\"$1,500.00\"\nB,$500", Some(2000.0)),
            ("setting,learner,as_of,asset,weight\n7,pa,,A,0.75\n7,pa,,B,0.25\n2,pa,,A,1", None),
        ];
        for (text, worth) in cases {
            let weights = vec![("A".into(), 0.75), ("B".into(), 0.25)];
            assert_eq!(read(text).unwrap(), Holdings { weights, worth, as_of: None }, "{text}");
        }
    }

    #[test]
    fn a_last_row_named_total_is_a_holding_unless_it_is_the_sum() {
        assert_eq!(read("A,300\nTOTAL,100").unwrap().weights[1], ("TOTAL".into(), 0.25));
    }

    #[test]
    fn a_file_that_could_be_misread_is_refused_with_the_cause() {
        let cases = [
            ("", "needs a column named asset"),
            ("asset,weight", "lists no holding"),
            ("ticker,shares\nA,10", ":1: these may be numbers of shares"),
            ("asset,weight\nA,60\nB,30", "sum to 90"),
            ("asset,amount\nA,1,500\nB,500", ":2: the row has too many cells"),
            ("asset;amount\nA;1,500", "could be 1500 or 1.5"),
            ("asset,amount\nA,5\nB", ":3: \"B\" has \"\""),
            ("asset,amount\nA,5\nB,-5", "worth nothing"),
        ];
        for (text, cause) in cases {
            let message = read(text).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
