//! What the page and the plots show of some settings. A run takes it from its summaries, and
//! `regretta report` from the stored tables; both give the same numbers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::analysis::{Difference, Estimate, Standing, Summary, Verdict};
use crate::learner::PerFigure;
use crate::spec::Quantity;

/// A value, with its 95% interval if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub value: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<[f64; 2]>,
}

impl Reading {
    fn around(value: f64, margin: Option<f64>) -> Option<Self> {
        let interval = margin.map(|margin| [value - margin, value + margin]);
        value.is_finite().then_some(Self { value, interval })
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct SettingReadings {
    pub has_diverged: bool,
    pub figures: PerFigure<Reading>,
    /// Each point with its round. Only the settings that are plotted over rounds need have one.
    pub curve: Vec<(u32, PerFigure<Reading>)>,
    pub exponent: Option<Reading>,
    /// The bound on its regret after the last round.
    pub bound: Option<f64>,
    pub verdict: Option<Verdict>,
    /// Its value less the baseline's.
    pub difference: Option<Reading>,
    pub standing: Option<Standing>,
}

impl SettingReadings {
    fn new(summary: &Summary, difference: Option<&Difference>) -> Self {
        let readings = |estimates: &PerFigure<Estimate>| {
            PerFigure::from_fn(|it| Reading::around(estimates[it]?.mean, estimates[it]?.margin))
        };
        let finding = summary.regret.as_ref();
        let exponent = finding.and_then(|finding| {
            let [low, high] = finding.interval;
            Some(Reading { value: finding.exponent?, interval: low.zip(high).map(Into::into) })
        });
        Self {
            has_diverged: summary.has_diverged,
            figures: readings(&summary.estimates),
            curve: summary.curve.iter().map(|(round, point)| (*round, readings(point))).collect(),
            exponent,
            bound: finding.and_then(|finding| finding.bound),
            verdict: finding.map(|finding| finding.verdict),
            difference: difference.and_then(|it| Reading::around(it.gap?.mean, it.gap?.margin)),
            standing: difference.and_then(Difference::standing),
        }
    }
}

/// By setting. Under `keep`, it is stored as `plotted.json`.
#[derive(Default, Serialize, Deserialize)]
pub struct Readings(pub BTreeMap<u64, SettingReadings>);

impl Readings {
    /// Of two summaries of one setting, the later counts. `differences` are in the sweep's order.
    pub fn new<'a>(
        summaries: impl Iterator<Item = &'a Summary>,
        differences: &[Difference],
    ) -> Self {
        let entry = |summary: &Summary| {
            let at = differences.binary_search_by_key(&summary.setting, |it| it.setting).ok();
            (summary.setting, SettingReadings::new(summary, at.map(|at| &differences[at])))
        };
        Self(summaries.map(entry).collect())
    }

    pub fn get(&self, setting: u64) -> Option<&SettingReadings> {
        self.0.get(&setting)
    }

    pub fn has_diverged(&self, setting: u64) -> bool {
        self.get(setting).is_some_and(|own| own.has_diverged)
    }

    pub fn reading(&self, setting: u64, quantity: Quantity) -> Option<Reading> {
        match quantity {
            Quantity::Figure(figure) => self.get(setting)?.figures[figure],
            Quantity::Exponent => self.get(setting)?.exponent,
            Quantity::Difference => self.get(setting)?.difference,
        }
    }

    pub fn curve(&self, setting: u64) -> &[(u32, PerFigure<Reading>)] {
        self.get(setting).map_or(&[], |own| &own.curve)
    }
}
