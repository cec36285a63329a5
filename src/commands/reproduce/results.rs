//! Holds what one run of an experiment found, and words it as rows to set beside a claim.
//! `cli::reproduce` gathers the results, and `Claim` asks for the rows.

use itertools::Itertools;

use super::ExperimentRun;
use crate::analysis::{
    BaselineDifference, ComparisonVerdict, MeanEstimate, RegretAnalysis, SettingSummary,
};
use crate::learner::{Metric, PerMetric};
use crate::named::Named;
use crate::report::words;
use crate::spec::Axis;
use crate::sweep::Sweep;
use crate::values::sorted_by_number;

/// What is compared, what is claimed of it, and what we find.
pub type ClaimRow = [String; 3];

/// The summaries and baseline differences from one run of an experiment.
pub struct ExperimentResults {
    variation: &'static ExperimentRun,
    settings: Vec<ExperimentSetting>,
    differences: Vec<BaselineDifference>,
}

struct ExperimentSetting {
    label: String,
    /// The label without the grid's longest axis, which all settings along that axis share.
    family: String,
    estimates: PerMetric<MeanEstimate>,
    /// The points of the curve, each with the number of passes over the data made by then.
    curve: Vec<(f64, PerMetric<MeanEstimate>)>,
    regret: Option<RegretAnalysis>,
}

impl ExperimentSetting {
    fn new(sweep: &Sweep, summary: &SettingSummary) -> Self {
        let grid = sweep.spec.settings.grid(summary.setting);
        let along = grid.axes().filter(|axis| axis.len() > 1).max_by_key(|axis| axis.len());
        let label = |unsaid: Option<&Axis>| {
            words::learner(grid, summary.setting, unsaid.map(|axis| axis.parameter).as_slice())
        };
        let passes = |round: u32| f64::from(round) / f64::from(sweep.split.training);
        Self {
            label: label(None),
            family: label(along),
            estimates: summary.estimates,
            curve: summary.curve.iter().map(|&(round, point)| (passes(round), point)).collect(),
            regret: summary.regret.clone(),
        }
    }

    fn mean(&self, metric: Metric) -> Option<f64> {
        Some(self.estimates[metric]?.mean)
    }
}

impl ExperimentResults {
    pub fn new<'a>(
        variation: &'static ExperimentRun,
        sweep: &Sweep,
        summaries: impl Iterator<Item = &'a SettingSummary>,
        differences: Vec<BaselineDifference>,
    ) -> Self {
        let settings = summaries.map(|summary| ExperimentSetting::new(sweep, summary)).collect();
        Self { variation, settings, differences }
    }

    /// The settings that have the metric, from its least mean to its greatest.
    pub(super) fn ranked(&self, metric: Metric) -> Vec<(&str, f64)> {
        let means =
            self.settings.iter().filter_map(|each| Some((&*each.label, each.mean(metric)?)));
        sorted_by_number(means, |it| it.1).collect()
    }

    pub(super) fn values(&self, metric: Metric, paper: &[f64]) -> Vec<ClaimRow> {
        let row = |(place, setting): (usize, &ExperimentSetting)| {
            let paper = paper.get(place);
            let ours = setting.estimates[metric].map_or(
                "diverged".into(),
                |MeanEstimate { mean, margin, .. }| {
                    let gap =
                        paper.map(|paper| format!(" ({:+.0}%)", 100.0 * (mean / paper - 1.0)));
                    words::estimate(mean, margin) + &gap.unwrap_or_default()
                },
            );
            let subject = format!("{} {}", self.variation.name, setting.label).trim().into();
            [subject, paper.map_or("not given".into(), |&paper| words::number(paper)), ours]
        };
        self.settings.iter().enumerate().map(row).collect()
    }

    /// A row for each stretch of a learner's curve on which its standing is the same.
    pub(super) fn standings(&self, paper: &str) -> Vec<ClaimRow> {
        let family =
            |difference: &BaselineDifference| &self.settings[difference.setting as usize].family;
        let stretches = self
            .differences
            .chunk_by(|a, b| family(a) == family(b) && a.standing() == b.standing());
        let row = |stretch: &[BaselineDifference]| {
            let at = span(stretch.iter().filter_map(|difference| difference.at));
            let by =
                span(stretch.iter().filter_map(|difference| {
                    Some(difference.gap.or(difference.beyond)?.mean.abs())
                }));
            let ours = match stretch[0].standing() {
                Some(ComparisonVerdict::Lower) => format!("at {at}, the baseline is ahead by {by}"),
                Some(ComparisonVerdict::Higher) => {
                    format!("at {at}, the baseline is behind by {by}")
                }
                Some(ComparisonVerdict::Unclear) => format!("at {at}, too close to tell"),
                Some(ComparisonVerdict::OutOfRange) => {
                    format!("at {at}, past the baseline's range by {by}")
                }
                None => "diverged".into(),
            };
            [format!("against {}", family(&stretch[0])), paper.into(), ours]
        };
        stretches.map(row).collect()
    }

    pub(super) fn under_bound(&self, metric: Metric, bound: Metric) -> ClaimRow {
        let ratio =
            |each: &ExperimentSetting| Some(each.estimates[metric]?.greatest / each.mean(bound)?);
        let ours = span(self.settings.iter().filter_map(ratio));
        [format!("{metric} ÷ bound, on the worst seed"), "at most 1".into(), ours]
    }

    pub(super) fn growth(&self, claimed: &[&str]) -> Vec<ClaimRow> {
        let describe = |finding: &RegretAnalysis| {
            let [low, high] = finding.interval;
            let exponent = words::exponent(finding.exponent?, low.zip(high).map(Into::into));
            let shape = finding.shape.map_or("unclear", Named::name);
            Some(format!("growth {shape}, exponent {exponent}, {}", finding.verdict))
        };
        let row = |(each, claimed): (&ExperimentSetting, &&str)| {
            let ours = each.regret.as_ref().and_then(describe).unwrap_or_default();
            [format!("regret, {}", each.label), (*claimed).into(), ours]
        };
        self.settings.iter().zip(claimed).map(row).collect()
    }

    pub(super) fn spans(&self, metric: Metric, claimed: &[&str]) -> Vec<ClaimRow> {
        self.by_family(metric, claimed, |family| {
            span(family.iter().filter_map(|each| each.mean(metric)))
        })
    }

    pub(super) fn best(&self, metric: Metric, claimed: &[&str]) -> Vec<ClaimRow> {
        self.by_family(metric, claimed, |family| {
            let measured =
                family.iter().filter_map(|each| Some((each.estimates[metric]?, &each.label)));
            let best = measured.min_by(|a, b| a.0.mean.total_cmp(&b.0.mean));
            best.map_or("diverged".into(), |(MeanEstimate { mean, margin, .. }, label)| {
                format!("{} ({label})", words::estimate(mean, margin))
            })
        })
    }

    fn by_family(
        &self,
        metric: Metric,
        claimed: &[&str],
        ours: impl Fn(&[ExperimentSetting]) -> String,
    ) -> Vec<ClaimRow> {
        let families = self.settings.chunk_by(|a, b| a.family == b.family);
        let row = |(family, claimed): (&[ExperimentSetting], &&str)| {
            [format!("{metric}, {}", family[0].family), (*claimed).into(), ours(family)]
        };
        families.zip(claimed).map(row).collect()
    }

    pub(super) fn overtaking(
        &self,
        metric: Metric,
        settings: [usize; 2],
        claimed: &str,
    ) -> ClaimRow {
        let [one, other] = settings.map(|setting| &self.settings[setting]);
        let points = one.curve.iter().zip(&other.curve);
        let leads = points
            .filter_map(|((pass, one), (_, other))| {
                Some((*pass, other[metric]?.mean - one[metric]?.mean))
            })
            .collect_vec();
        let last_stretch = leads.chunk_by(|a, b| (a.1 > 0.0) == (b.1 > 0.0)).next_back();
        let ours = last_stretch.map_or("diverged".into(), |stretch| {
            let ((since, _), (_, lead)) = (stretch[0], stretch[stretch.len() - 1]);
            let side = if lead > 0.0 { "ahead" } else { "behind" };
            format!(
                "{side} from pass {} on, at last by {}",
                words::number(since),
                words::number(lead.abs())
            )
        });
        [format!("{} against {}", one.label, other.label), claimed.into(), ours]
    }
}

pub fn span(values: impl Iterator<Item = f64>) -> String {
    let ends = values.minmax().into_option().map(<[f64; 2]>::from);
    ends.into_iter().flatten().map(words::number).dedup().join(" to ")
}
