//! A column of values is stored as one value if all its rows agree. Parameters, metrics and table
//! cells travel in this form from `spec`, through the engines, to `analysis` and `report`.

use std::borrow::Cow;
use std::ops::{Index, Range};

use serde::{Deserialize, Serialize};

/// The values of a column. Most columns of a sweep are constant, and so need no memory per row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Values<T> {
    /// One value for every row.
    Same(T),
    /// A value for each row.
    Each(Vec<T>),
}

impl Values<f64> {
    /// The column in which no row has a value. NaN stands for a missing number in every column.
    pub const MISSING: Self = Self::Same(f64::NAN);

    /// The number in `row`, unless it is missing.
    pub fn number(&self, row: usize) -> Option<f64> {
        Some(self[row]).filter(|number| !number.is_nan())
    }

    /// Whether the column is [`Self::MISSING`].
    pub fn is_missing(&self) -> bool {
        matches!(self, Self::Same(number) if number.is_nan())
    }
}

impl<T: Copy> Values<T> {
    pub fn map<U>(&self, change: impl Fn(T) -> U) -> Values<U> {
        match self {
            Self::Same(value) => Values::Same(change(*value)),
            Self::Each(values) => values.iter().map(|&value| change(value)).collect(),
        }
    }

    /// Combines two columns row by row.
    pub fn zip<U: Copy, V>(&self, other: &Values<U>, combine: impl Fn(T, U) -> V) -> Values<V> {
        match (self, other) {
            (_, &Values::Same(other)) => self.map(|own| combine(own, other)),
            (&Self::Same(own), _) => other.map(|other| combine(own, other)),
            (Self::Each(own), Values::Each(other)) => {
                own.iter().zip(other).map(|(&own, &other)| combine(own, other)).collect()
            }
        }
    }

    /// A column of the given rows, which may repeat.
    pub fn select(&self, rows: impl Iterator<Item = usize>) -> Self {
        match self {
            Self::Same(value) => Self::Same(*value),
            Self::Each(values) => rows.map(|row| values[row]).collect(),
        }
    }

    /// Turns a column of settings into one of learners, by repeating each value `seeds` times.
    pub fn repeat_each(self, seeds: usize) -> Self {
        match self {
            Self::Each(values) if seeds > 1 => {
                values.iter().flat_map(|&value| std::iter::repeat_n(value, seeds)).collect()
            }
            unchanged => unchanged,
        }
    }

    /// Sets the value in `row`. `rows` is the column's length.
    pub fn set(&mut self, rows: usize, row: usize, value: T) {
        match self {
            Self::Each(values) => values[row] = value,
            &mut Self::Same(rest) => {
                *self = (0..rows).map(|each| if each == row { value } else { rest }).collect()
            }
        }
    }

    /// Appends a range of `other` to this column, whose length is `rows`. The column stays
    /// [`Self::Same`] for as long as `is_same` holds between all its values.
    pub fn append(
        &mut self,
        rows: usize,
        other: &Self,
        range: Range<usize>,
        is_same: impl Fn(T, T) -> bool,
    ) {
        if rows == 0 {
            *self = Self::Same(other[range.start]);
        }
        match (&mut *self, other) {
            (Self::Each(own), Self::Each(other)) => own.extend_from_slice(&other[range]),
            (Self::Each(own), &Self::Same(other)) => own.resize(rows + range.len(), other),
            (&mut Self::Same(own), &Self::Same(other)) if is_same(own, other) => {}
            (&mut Self::Same(own), Self::Each(other))
                if other[range.clone()].iter().all(|&other| is_same(own, other)) => {}
            (&mut Self::Same(own), _) => {
                *self = std::iter::repeat_n(own, rows).chain(range.map(|row| other[row])).collect()
            }
        }
    }

    /// The column as a slice of length `rows`.
    pub fn expanded(&self, rows: usize) -> Cow<'_, [T]> {
        match self {
            Self::Same(value) => vec![*value; rows].into(),
            Self::Each(values) => values.into(),
        }
    }
}

impl<T> Index<usize> for Values<T> {
    type Output = T;

    fn index(&self, row: usize) -> &T {
        match self {
            Self::Same(value) => value,
            Self::Each(values) => &values[row],
        }
    }
}

impl<T> FromIterator<T> for Values<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self::Each(values.into_iter().collect())
    }
}

/// Sorts `items` by a number, with ties in their given order. Each use of the standard library's
/// sort is compiled anew, and slowly, so code that is in no hurry shares this one.
pub fn sorted_by_number<T>(
    items: impl IntoIterator<Item = T>,
    number: impl Fn(&T) -> f64,
) -> impl Iterator<Item = T> {
    let mut items: Vec<_> = items.into_iter().map(Some).collect();
    let order = argsort(items.iter().flatten().map(number).collect());
    order.into_iter().filter_map(move |at| items[at].take())
}

fn argsort(numbers: Vec<f64>) -> Vec<usize> {
    let mut order: Vec<_> = (0..numbers.len()).collect();
    order.sort_by(|&a, &b| numbers[a].total_cmp(&numbers[b]));
    order
}
