//! Writes `trades.csv`, which leads from what the user holds to the chosen weights, and words what
//! that costs. `decision` calls it.

use itertools::{Itertools, izip};
use ndarray::Array1;

use super::tables::RowWriter;
use super::{Destination, OutputFile, words};
use crate::error::Result;
use crate::sweep::{CurrentPortfolio, Sweep};

/// Writes a row for each asset that is held before or after. There are none without `chosen`
/// weights. Returns a sentence on the trades, if there are such weights.
pub fn write(
    sweep: &Sweep,
    current: &CurrentPortfolio,
    chosen: Option<&Array1<f64>>,
    destination: &mut Destination,
) -> Result<Option<String>> {
    let mut table =
        RowWriter::new(destination, OutputFile::Trades, &["asset", "current", "weight", "trade"])?;
    let Some(chosen) = chosen else { return table.finish(destination).map(|()| None) };
    let names = sweep.source.names();
    let priced = izip!(&names, &current.weights, chosen).map(|(name, &from, &to)| (name, from, to));
    let unpriced = current.unpriced.iter().map(|(name, from)| (name, *from, 0.0));
    let rows =
        priced.filter(|&(_, from, to)| from != 0.0 || to != 0.0).chain(unpriced).collect_vec();
    for &(name, from, to) in &rows {
        table.add_row(|row| {
            row.text(name);
            [from, to, to - from].into_iter().for_each(|weight| row.number(Some(weight)));
        })?;
    }
    table.finish(destination)?;

    let turnover: f64 = rows.iter().map(|(_, from, to)| (to - from).abs()).sum();
    let cost = turnover * sweep.trading().fee;
    let in_money = current.worth.map(|worth| format!(", or {:.2} of its {worth:.2}", cost * worth));
    let drift = current.drifted_since.as_ref().map(|date| {
        format!("\nThe current weights are those of {date}, moved by the prices since.")
    });
    Ok(Some(format!(
        "Trades: those in trades.csv have a turnover of {}, and cost {}% of the portfolio{}.{}",
        words::with_digits(turnover, 4),
        words::number(100.0 * cost),
        in_money.unwrap_or_default(),
        drift.unwrap_or_default()
    )))
}
