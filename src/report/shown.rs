//! Holds the values that the page and the plots show. `job::writer` takes them from a run's
//! summaries and `regretta report` from the stored tables; both give the same numbers.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::words;
use crate::analysis::{
    BaselineDifference, ComparisonVerdict, MeanEstimate, RegretVerdict, SettingSummary,
};
use crate::learner::PerMetric;
use crate::spec::PlotQuantity;

/// A value, with its 95% interval if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ShownValue {
    pub value: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interval: Option<[f64; 2]>,
}

impl fmt::Display for ShownValue {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter
            .pad(&words::estimate(self.value, self.interval.map(|[_, high]| high - self.value)))
    }
}

impl ShownValue {
    pub fn exactly(value: f64) -> Self {
        Self { value, interval: None }
    }

    /// The value without its interval.
    pub fn alone(self) -> Self {
        Self::exactly(self.value)
    }

    /// Another value, with an interval as wide as this one's.
    pub fn moved_to(self, value: f64) -> Self {
        Self { value, interval: self.interval.map(|ends| ends.map(|end| end - self.value + value)) }
    }

    fn around(value: f64, margin: Option<f64>) -> Option<Self> {
        let interval = margin.map(|margin| [value - margin, value + margin]);
        value.is_finite().then_some(Self { value, interval })
    }
}

/// All that the page and the plots can show of one setting.
#[derive(Default, Serialize, Deserialize)]
pub struct ShownSetting {
    pub has_diverged: bool,
    #[serde(rename = "figures")]
    pub metrics: PerMetric<ShownValue>,
    /// The points of the curve, each with its round. May be empty unless a plot shows this setting
    /// over rounds.
    pub curve: Vec<(u32, PerMetric<ShownValue>)>,
    pub exponent: Option<ShownValue>,
    /// The bound on the regret after the last round.
    pub bound: Option<f64>,
    pub verdict: Option<RegretVerdict>,
    /// The compared metric's value minus the baseline's.
    pub difference: Option<ShownValue>,
    pub standing: Option<ComparisonVerdict>,
}

impl ShownSetting {
    fn new(summary: &SettingSummary, difference: Option<&BaselineDifference>) -> Self {
        let shown = |estimates: &PerMetric<MeanEstimate>| {
            PerMetric::from_fn(|it| ShownValue::around(estimates[it]?.mean, estimates[it]?.margin))
        };
        let finding = summary.regret.as_ref();
        let exponent = finding.and_then(|finding| {
            let [low, high] = finding.interval;
            Some(ShownValue { value: finding.exponent?, interval: low.zip(high).map(Into::into) })
        });
        Self {
            has_diverged: summary.has_diverged,
            metrics: shown(&summary.estimates),
            curve: summary.curve.iter().map(|(round, point)| (*round, shown(point))).collect(),
            exponent,
            bound: finding.and_then(|finding| finding.bound),
            verdict: finding.map(|finding| finding.verdict),
            difference: difference.and_then(|it| ShownValue::around(it.gap?.mean, it.gap?.margin)),
            standing: difference.and_then(BaselineDifference::standing),
        }
    }
}

/// The shown values, keyed by setting. A run with `keep` stores them as `plotted.json`.
#[derive(Default, Serialize, Deserialize)]
pub struct ShownSettings(pub BTreeMap<u64, ShownSetting>);

impl ShownSettings {
    /// Gathers the values to show. If a setting has two summaries, the later one counts.
    /// `differences` must be sorted by setting.
    pub fn new<'a>(
        summaries: impl Iterator<Item = &'a SettingSummary>,
        differences: &[BaselineDifference],
    ) -> Self {
        let entry = |summary: &SettingSummary| {
            let at = differences.binary_search_by_key(&summary.setting, |it| it.setting).ok();
            (summary.setting, ShownSetting::new(summary, at.map(|at| &differences[at])))
        };
        Self(summaries.map(entry).collect())
    }

    pub fn get(&self, setting: u64) -> Option<&ShownSetting> {
        self.0.get(&setting)
    }

    pub fn has_diverged(&self, setting: u64) -> bool {
        self.get(setting).is_some_and(|own| own.has_diverged)
    }

    pub fn reading(&self, setting: u64, quantity: PlotQuantity) -> Option<ShownValue> {
        match quantity {
            PlotQuantity::Metric(metric) => self.get(setting)?.metrics[metric],
            PlotQuantity::Exponent => self.get(setting)?.exponent,
            PlotQuantity::Difference => self.get(setting)?.difference,
        }
    }

    pub fn curve(&self, setting: u64) -> &[(u32, PerMetric<ShownValue>)] {
        self.get(setting).map_or(&[], |own| &own.curve)
    }
}
