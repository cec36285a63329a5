//! Turns a cell's text into a number or a gap. `wide` and `long` call it for every value.

use super::numbers::is_number;
use super::{CsvOptions, DecimalMark};
use crate::data::ValueKind;
use crate::data::table::is_within_limits;
use crate::limits;

/// The spellings of a missing value, in any letter case. The lone point is FRED's.
const NO_VALUE: [&str; 9] = ["", "NA", "N/A", "#N/A", "#N/A N/A", "NaN", "null", ".", "-"];

pub struct CellReader<'a> {
    pub options: &'a CsvOptions,
    pub decimal: DecimalMark,
    /// The numbers that the user has declared to mean no value.
    codes: Vec<f64>,
}

/// Why a cell has no value, and whether it is a number at all.
pub struct CellError {
    pub cause: String,
    pub is_number: bool,
}

/// The value of a cell that is true or false, in any letter case.
pub fn boolean(cell: &str) -> Option<bool> {
    cell.to_ascii_lowercase().parse().ok()
}

impl<'a> CellReader<'a> {
    pub fn new(options: &'a CsvOptions, decimal: DecimalMark) -> Self {
        let codes = options.missing_codes.iter().filter_map(|code| code.parse().ok()).collect();
        Self { options, decimal, codes }
    }

    pub fn is_gap(&self, cell: &str) -> bool {
        let mut spellings =
            NO_VALUE.into_iter().chain(self.options.missing_codes.iter().map(String::as_str));
        spellings.any(|spelling| spelling.eq_ignore_ascii_case(cell))
    }

    /// A price, a feature, or a return as a fraction; or NaN for a gap.
    pub fn read(&self, cell: &str) -> Result<f64, CellError> {
        match self.decimal.read(cell) {
            Some(number) if self.codes.contains(&number) => Ok(f64::NAN),
            Some(number) => {
                self.value(cell, number).map_err(|cause| CellError { cause, is_number: true })
            }
            None if self.is_gap(cell) => Ok(f64::NAN),
            None if let Some(flag) = boolean(cell).filter(|_| self.options.booleans) => {
                self.value(cell, flag.into()).map_err(|cause| CellError { cause, is_number: true })
            }
            None if is_number(cell) => {
                let cause =
                    format!("{cell:?} does not have the file's decimal mark, \"{}\"", self.decimal);
                Err(CellError { cause, is_number: true })
            }
            None => Err(CellError {
                cause: match cell.contains(char::REPLACEMENT_CHARACTER) {
                    true => {
                        format!("{cell:?} has bytes that are not UTF-8; save the file as UTF-8")
                    }
                    false => format!(
                        "{cell:?} is not a finite number; if it means no value, set missing_codes = {cell:?}"
                    ),
                },
                is_number: false,
            }),
        }
    }

    fn value(&self, cell: &str, number: f64) -> Result<f64, String> {
        let (values, has_sign) = (self.options.values, cell.ends_with('%'));
        let value = match values {
            // Written out, the percent sign gives the same bits as the fraction would.
            ValueKind::Percent if !has_sign => {
                self.decimal.read(&format!("{cell}%")).unwrap_or(number / 100.0)
            }
            ValueKind::Relatives => number - 1.0,
            _ => number,
        };
        let or_a_gap = || format!("if it means no value, set missing_codes = {number}");
        Err(match values {
            _ if !is_within_limits(number) => format!("{cell} is beyond ±{:e}", limits::MAGNITUDE),
            ValueKind::Prices if value <= 0.0 || has_sign => format!(
                "{cell} is not a positive price; if these are returns, set values = \"returns\"; {}",
                or_a_gap()
            ),
            ValueKind::Returns if value <= -1.0 => format!(
                "the return {cell} is a loss of 100% or more; if the file is in percent, set values = \"percent\"; {}",
                or_a_gap()
            ),
            ValueKind::Percent | ValueKind::Relatives if value <= -1.0 => {
                format!("{cell} is a loss of 100% or more; {}", or_a_gap())
            }
            // Fama and French's code is a possible return, and so would pass unseen.
            ValueKind::Percent if number == -99.99 => {
                format!("{cell} is a loss of all but 0.01%; {}", or_a_gap())
            }
            _ => return Ok(value),
        })
    }
}
