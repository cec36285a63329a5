//! These options say how to read a CSV file. `spec::data` fills them from a spec's `[data]`
//! section.

use jiff::civil::Date;
use serde::Serialize;

use super::DecimalMark;
use crate::data::ValueKind;
use crate::data::dates::DateOrder;
use crate::named::named_enum;

named_enum! {
    /// A remedy for missing values.
    pub enum GapPolicy {
        /// Leaves out every feature that has a gap.
        DropAsset = "drop-asset",
        /// Leaves out every row that has a gap. The next return from prices then spans it.
        DropRound = "drop-round",
        /// Repeats the last price, which is a return of 0.
        Hold = "hold",
        /// Lets an asset be held only while it has prices.
        Universe = "universe",
    }
}

/// The fields are keys of `[data]`, and `docs/reference/data-files.md` explains them.
#[derive(Clone, Debug, Serialize)]
pub struct CsvOptions {
    /// The series to predict, or `None` if all are assets of a portfolio.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    pub values: ValueKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub header: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub decimal: Option<DecimalMark>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dates: Option<DateOrder>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exclude: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Date>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<Date>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing_codes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub missing: Vec<GapPolicy>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub booleans: bool,
}

impl CsvOptions {
    #[cfg(test)]
    pub fn new(target: &str, values: ValueKind) -> Self {
        Self {
            target: Some(target.into()),
            values,
            header: None,
            decimal: None,
            dates: None,
            field: None,
            columns: Vec::new(),
            exclude: Vec::new(),
            from: None,
            to: None,
            missing_codes: Vec::new(),
            missing: Vec::new(),
            booleans: false,
        }
    }

    pub fn has_universe(&self) -> bool {
        self.missing.contains(&GapPolicy::Universe)
    }

    pub(super) fn is_target(&self, name: &str) -> bool {
        self.target.as_ref().is_some_and(|target| is_same_name(name, target))
    }

    pub(super) fn excludes(&self, name: &str) -> bool {
        self.exclude.iter().any(|listed| is_same_name(name, listed))
    }

    pub(super) fn wants(&self, name: &str) -> bool {
        let is_listed =
            self.columns.is_empty() || self.columns.iter().any(|it| is_same_name(name, it));
        self.is_target(name) || (is_listed && !self.excludes(name))
    }
}

pub(super) fn is_same_name(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

/// The error message for a `wanted` column that is missing, with the nearest of `names`.
pub(super) fn no_such_column<'a>(wanted: &str, names: impl Iterator<Item = &'a str>) -> String {
    let likeness = |name: &&str| strsim::jaro_winkler(&name.to_lowercase(), &wanted.to_lowercase());
    let nearest = names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).unwrap_or_default();
    format!("no column is named {wanted:?}; the nearest name is {nearest:?}")
}
