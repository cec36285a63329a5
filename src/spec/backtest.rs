//! Reads the `[backtest]` section: the cost of trading, the length of a year and the terms of the
//! book. `Sweep` hands them to the engines.

use serde::Serialize;

use super::document::TomlNode;
use super::fields::TomlSection;
use super::{DataSource, Spec, Task};
use crate::data::calendar::Calendar;
use crate::error::Result;
use crate::limits;

pub const TRADING_DAYS: f64 = 252.0;

#[derive(Clone, Debug, Default, Serialize)]
pub struct BacktestSpec {
    /// The fee for each unit bought or sold.
    pub cost: f64,
    /// Rounds in a year. If the spec does not give it, it is found from the data's dates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub periods: Option<f64>,
    /// The rounds from one trade to the next, if the spec gives them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rebalance: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_holdings: Option<u32>,
}

impl BacktestSpec {
    pub(super) fn read(node: TomlNode, task: Task) -> Result<Self> {
        if !task.holds_assets() {
            return Err(node
                .origin
                .fault("a back-test needs task = \"tracking\" or \"portfolio\""));
        }
        let mut section =
            TomlSection::new(node, &["cost", "periods", "rebalance", "max_holdings"])?;
        Ok(Self {
            cost: section.read_or("cost", 0.0, |node| {
                node.number("cost, a share of what is traded,", 0.0..=0.1)
            })?,
            periods: section.read_if_any("periods", |node| node.number("periods", 1.0..=1e9))?,
            rebalance: section
                .read_if_any("rebalance", |node| node.count("rebalance", 1..=limits::ROUNDS))?,
            max_holdings: section.read_if_any("max_holdings", |node| {
                node.count("max_holdings", 1..=limits::FEATURES as u32)
            })?,
        })
    }

    pub fn rounds_in_a_year(&self) -> f64 {
        self.periods.unwrap_or(TRADING_DAYS)
    }
}

impl Spec {
    pub(crate) fn max_holdings(&self) -> Option<u32> {
        self.backtest.as_ref()?.max_holdings
    }

    /// Finds the rounds in a year from the dates, if a back-test needs them.
    pub(crate) fn settle_periods(&mut self, calendar: &Calendar) {
        let is_file =
            self.data.as_ref().is_some_and(|data| matches!(data.source, DataSource::File(_)));
        let Some(BacktestSpec { periods: periods @ None, .. }) = &mut self.backtest else { return };
        *periods = calendar.periods().or(Some(TRADING_DAYS));
        if (is_file || calendar.0.len() > 1) && calendar.periods().is_none() {
            self.warnings.push(format!("the rounds have no dates that are days, weeks or months apart; unless a year has {TRADING_DAYS} rounds, set periods = N for a year of N rounds"));
        }
    }
}
