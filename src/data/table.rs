//! A table holds rounds in memory. The file readers, `Feed` and users of the library make tables,
//! and a sweep can take one as its source.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut1, Axis};

use super::Universe;
use super::calendar::Calendar;
use super::dates::read_dates;
use crate::error::{Error, Result};
use crate::limits;
use crate::named::named_enum;

/// Rounds held in memory, oldest first: a row of features and a target for each.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    features: Array2<f64>,
    targets: Array1<f64>,
    /// The features' names, or empty if they have none.
    names: Vec<String>,
    calendar: Calendar,
    /// The positions of the features that have no price of their own in the last row.
    delisted: Vec<usize>,
    /// Which features can be held when, unless all can throughout.
    universe: Option<Universe>,
}

impl Table {
    /// Makes a table from `rounds × N` features and `rounds` targets. For index tracking both
    /// are simple returns, and a portfolio ignores the targets. For classification they have two
    /// values, of which the greater counts as +1.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if the shapes differ, are empty or are past the limits, or if a value is
    /// not a finite number within ±1e12.
    pub fn new(features: Array2<f64>, targets: Array1<f64>) -> Result<Self> {
        let (rounds, columns) = features.dim();
        let table = Self::unchecked(features, targets);
        let fault = if rounds != table.targets.len() {
            format!("{rounds} rows of features but {} targets", table.targets.len())
        } else if rounds == 0 || !(1..=limits::FEATURES).contains(&columns) {
            format!(
                "{rounds} × {columns} features; it needs a row, and 1 to {} columns",
                limits::FEATURES
            )
        } else if rounds * columns > limits::TABLE_CELLS {
            format!("more than {} cells", limits::TABLE_CELLS)
        } else if let Some((row, value)) = table.find(|value| !is_within_limits(value)) {
            format!(
                "{value} in row {row}; values must be finite and within ±{:e}",
                limits::MAGNITUDE
            )
        } else {
            return Ok(table);
        };
        Err(Error::Input(format!("the table has {fault}")))
    }

    /// Names the features, so that a spec can refer to them.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] unless there is one name for each.
    pub fn with_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        let (given, columns) = (names.len(), self.features.ncols());
        if given != columns {
            return Err(Error::Input(format!(
                "the table has {columns} features but {given} names"
            )));
        }
        Ok(Self { names, ..self })
    }

    /// Dates the rounds, as in `2024-01-31`, `2024-01-31T16:00`, or any spelling that a CSV file
    /// may have. A back-test then finds the rounds in a year by itself, and a selection's tables
    /// have dates.
    ///
    /// ```
    /// use ndarray::array;
    ///
    /// let table = regretta::Table::new(array![[0.01, -0.02]], array![0.0])?.with_names(["A", "B"])?;
    /// assert!(table.clone().with_dates(["2024-01-31"]).is_ok());
    /// assert!(table.with_dates(["yesterday"]).is_err());
    /// # Ok::<(), regretta::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// [`Error::Input`] unless there is one date for each round, and the dates ascend.
    pub fn with_dates(self, dates: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self> {
        let texts: Vec<_> = dates.into_iter().collect();
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        let exact = texts.iter().map(|text| text.parse().ok()).collect::<Option<Vec<_>>>();
        let dates = exact.map_or_else(|| read_dates(&texts), Ok).map_err(Error::Input)?;
        if dates.len() != self.targets.len() || !dates.is_sorted_by(|a, b| a < b) {
            return Err(Error::Input(
                "the table needs a date for each round, oldest first and none repeated".into(),
            ));
        }
        Ok(self.with_calendar(Calendar(dates)))
    }

    /// Makes a table without validation, for rows that this crate made itself.
    pub(crate) fn unchecked(features: Array2<f64>, targets: Array1<f64>) -> Self {
        Self {
            features,
            targets,
            names: Vec::new(),
            calendar: Calendar::default(),
            delisted: Vec::new(),
            universe: None,
        }
    }

    /// The features, one row a round.
    pub fn features(&self) -> ArrayView2<'_, f64> {
        self.features.view()
    }

    /// The targets, one a round.
    pub fn targets(&self) -> ArrayView1<'_, f64> {
        self.targets.view()
    }

    pub(crate) fn targets_mut(&mut self) -> ArrayViewMut1<'_, f64> {
        self.targets.view_mut()
    }

    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    pub(crate) fn with_calendar(self, calendar: Calendar) -> Self {
        Self { calendar, ..self }
    }

    pub(crate) fn calendar(&self) -> &Calendar {
        &self.calendar
    }

    pub(crate) fn with_delisted(self, delisted: Vec<usize>) -> Self {
        Self { delisted, ..self }
    }

    pub(crate) fn delisted(&self) -> &[usize] {
        &self.delisted
    }

    pub(crate) fn with_universe(self, universe: Option<Universe>) -> Self {
        Self { universe, ..self }
    }

    pub(crate) fn universe(&self) -> Option<&Universe> {
        self.universe.as_ref()
    }

    pub(crate) fn rounds(&self) -> u32 {
        self.targets.len() as u32
    }

    /// Each round's features and target.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (ArrayView1<'_, f64>, f64)> {
        self.features.outer_iter().zip(self.targets.iter().copied())
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = f64> {
        self.features.iter().chain(&self.targets).copied()
    }

    /// The first value that `is_wanted`, with its row.
    pub(crate) fn find(&self, is_wanted: impl Fn(f64) -> bool) -> Option<(usize, f64)> {
        self.iter().enumerate().find_map(|(row, (features, target))| {
            let value = features.iter().copied().chain([target]).find(|&value| is_wanted(value))?;
            Some((row, value))
        })
    }

    pub(crate) fn with_targets(self, targets: Array1<f64>) -> Self {
        Self { targets, ..self }
    }

    /// The rounds with only the features at some positions, and without names or dates.
    pub(crate) fn of_assets(&self, positions: &[usize]) -> Self {
        Self::unchecked(self.features.select(Axis(1), positions), self.targets.clone())
    }

    /// Appends the rows of `later`, which has the same features.
    pub(crate) fn followed_by(mut self, later: &Self) -> Result<Self> {
        if self.features.len() + later.features.len() > limits::TABLE_CELLS {
            let limit = limits::TABLE_CELLS;
            return Err(Error::Input(format!(
                "the training and test files together are past the limit of {limit} cells"
            )));
        }
        self.features.append(Axis(0), later.features()).expect("the widths are equal");
        self.targets.append(Axis(0), later.targets()).expect("targets have one axis");
        Ok(self)
    }

    /// Puts the features in the order of `names`. The error is the first name that only one side
    /// has.
    pub(crate) fn arranged_as(self, names: &[String]) -> Result<Self, String> {
        if let Some(extra) = self.names.iter().find(|name| !names.contains(name)) {
            return Err(extra.clone());
        }
        let position = |name| self.names.iter().position(|own| own == name).ok_or(name);
        let positions = names.iter().map(position).collect::<Result<Vec<_>, _>>()?;
        Ok(Self {
            features: self.features.select(Axis(1), &positions),
            names: names.into(),
            ..self
        })
    }

    /// The table as a float32 engine sees it.
    pub(crate) fn rounded_to_f32(mut self) -> Self {
        let round = |value: f64| f64::from(value as f32);
        self.features.mapv_inplace(round);
        self.targets.mapv_inplace(round);
        self
    }
}

pub(super) fn is_within_limits(value: f64) -> bool {
    value.abs() <= limits::MAGNITUDE
}

named_enum! {
    /// The meaning of a file's numbers.
    pub enum ValueKind {
        /// Positive levels. Each pair of consecutive rows gives one round of simple returns.
        Prices = "prices",
        /// Simple returns as fractions, so above −1.
        Returns = "returns",
        /// Simple returns times 100.
        Percent = "percent",
        /// Each price over the one before.
        Relatives = "relatives",
        /// Any numbers, taken as they are.
        Features = "features",
    }
}

#[cfg(test)]
mod tests {
    use ndarray::array;

    use super::*;

    #[test]
    fn faulty_arrays_are_refused_with_the_cause() {
        let cases = [
            (array![[1.0], [2.0]], array![1.0], "2 rows of features but 1 targets"),
            (Array2::zeros((0, 3)), array![], "needs a row"),
            (Array2::zeros((1, 8193)), array![0.0], "1 to 8192 columns"),
            (array![[1.0], [f64::NAN]], array![1.0, 2.0], "NaN in row 1"),
            (array![[1.0], [2.0]], array![f64::INFINITY, 2.0], "inf in row 0"),
        ];
        for (features, targets, cause) in cases {
            let message = Table::new(features, targets).unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
