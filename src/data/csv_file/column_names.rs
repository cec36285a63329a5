//! Tells from a column's name whether it holds dates, tickers, or a field such as Close. `layout`
//! calls it.

use itertools::Itertools;

use super::CsvOptions;
use crate::data::ValueKind;

// Names, as `key` reduces them. Of several fields, the first listed is read.
pub const DATE_NAMES: [&str; 4] = ["date", "datetime", "time", "timestamp"];
pub const TICKER_NAMES: [&str; 7] =
    ["ticker", "symbol", "asset", "tic", "permno", "security", "name"];
const PRICE_FIELDS: [&str; 10] = [
    "adjclose",
    "adjustedclose",
    "adjusted",
    "closeadj",
    "close",
    "closelast",
    "closeprice",
    "price",
    "last",
    "value",
];
const RETURN_FIELDS: [&str; 4] = ["return", "returns", "ret", "value"];

/// Picks each ticker's best field from `(position, ticker, field)` columns. Returns the picked
/// positions with their tickers, and the fields that no ticker uses.
pub fn best_fields(
    columns: &[(usize, &str, &str)],
    options: &CsvOptions,
) -> (Vec<(usize, String)>, Vec<String>) {
    let of_ticker = columns.iter().into_group_map_by(|(_, ticker, _)| *ticker);
    let best = |ticker| {
        of_ticker[ticker]
            .iter()
            .filter_map(|&&column| Some((field_rank(column.2, options)?, column)))
            .min()
    };
    let read = columns
        .iter()
        .map(|&(_, ticker, _)| ticker)
        .unique()
        .filter_map(best)
        .map(|(_, column)| column)
        .collect_vec();
    let unused = columns
        .iter()
        .map(|&(.., field)| field)
        .unique()
        .filter(|field| read.iter().all(|column| column.2 != *field));
    (
        read.iter().map(|&(at, ticker, _)| (at, ticker.into())).collect(),
        unused.map(String::from).collect(),
    )
}

/// The position of a name in `known`, whatever its case and punctuation.
pub fn rank(name: &str, known: &[&str]) -> Option<usize> {
    let key = key(name);
    known.iter().position(|&known| known == key)
}

pub fn key(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

pub fn field_rank(name: &str, options: &CsvOptions) -> Option<usize> {
    // Some files number their fields, as in "4. close".
    let numbered = name.split_once(". ").filter(|(number, _)| number.parse::<u8>().is_ok());
    let bare = numbered.map_or(name, |(_, bare)| bare);
    match (&options.field, options.values) {
        (Some(field), _) => rank(name, &[&key(field)]).or(rank(bare, &[&key(field)])),
        (None, ValueKind::Prices) => rank(bare, &PRICE_FIELDS),
        (None, _) => rank(bare, &RETURN_FIELDS),
    }
}
