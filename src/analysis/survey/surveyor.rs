//! This module folds a block of settings into a survey. The digest builder calls it during a run,
//! and `report` on the rows of a stored table.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use super::bins::AxisBins;
use super::contenders::Contenders;
use super::effect::{BinSums, SquareSum};
use super::levels::Levels;
use super::{BestCells, FrontOutline, Histogram, Statistic, Subject, Survey};
use crate::analysis::SummaryColumns;
use crate::learner::{Metric, MetricColumns};
use crate::named::Named;
use crate::spec::{Grid, Spec};
use crate::values::Values;

pub struct Surveyor<'a> {
    spec: &'a Spec,
    /// What is wanted of each grid, by the grid's number.
    plans: BTreeMap<usize, GridPlan<'a>>,
}

struct GridPlan<'a> {
    grid: &'a Grid,
    subjects: Vec<Subject>,
    /// The bins of each of the grid's axes.
    bins: Vec<AxisBins<'a>>,
}

impl<'a> Surveyor<'a> {
    pub fn new(spec: &'a Spec, subjects: &BTreeSet<Subject>) -> Self {
        let mut plans = BTreeMap::new();
        for subject in subjects {
            for &number in subject.grids() {
                let grid = &spec.settings.grids()[number];
                let plan = plans.entry(number).or_insert_with(|| GridPlan {
                    grid,
                    subjects: Vec::new(),
                    bins: grid.axes().map(AxisBins::new).collect(),
                });
                plan.subjects.push(subject.clone());
            }
        }
        Self { spec, plans }
    }

    pub fn of_summaries(&self, summaries: &SummaryColumns) -> Survey {
        let means = &summaries.means[summaries.last_stop()];
        Survey {
            contenders: Contenders::of(summaries, self.spec.aim()),
            ..self.survey(summaries.settings, means, &summaries.diverged)
        }
    }

    /// Surveys ascending `settings`, from their `means` over seeds and the number of seeds on which
    /// each `diverged`.
    pub fn survey(
        &self,
        settings: &[u64],
        means: &MetricColumns,
        diverged: &Values<u32>,
    ) -> Survey {
        let mut survey = Survey { settings: settings.len() as u64, ..Survey::default() };
        let Some((&first, &last)) = settings.first().zip(settings.last()) else { return survey };
        let [first, last] = [first, last].map(|setting| self.spec.settings.grid_number(setting));
        for plan in self.plans.range(first..=last).map(|(_, plan)| plan) {
            let own = plan.grid.settings();
            let [start, end] = [own.start, own.end].map(|it| settings.partition_point(|&s| s < it));
            let part = GridPart {
                spec: self.spec,
                plan,
                settings: &settings[start..end],
                start,
                means,
                diverged,
                metrics: Metric::ALL.iter().map(|_| OnceCell::new()).collect(),
                bins: plan.bins.iter().map(|_| OnceCell::new()).collect(),
            };
            for subject in &plan.subjects {
                survey.add(subject.clone(), (end - start) as u64, part.statistic(subject));
            }
        }
        survey
    }
}

/// The settings of a block that lie in one grid. Subjects share what is derived from them.
struct GridPart<'a> {
    spec: &'a Spec,
    plan: &'a GridPlan<'a>,
    settings: &'a [u64],
    /// The block's row of the first setting.
    start: usize,
    means: &'a MetricColumns,
    diverged: &'a Values<u32>,
    metrics: Vec<OnceCell<MetricReadings<'a>>>,
    bins: Vec<OnceCell<Vec<u8>>>,
}

struct MetricReadings<'a> {
    costs: Cow<'a, [f64]>,
    levels: Levels,
}

impl<'a> GridPart<'a> {
    fn statistic(&self, subject: &Subject) -> Statistic {
        let count = |axis: usize| self.plan.bins[axis].count;
        let levels = |metric| &self.metric(metric).levels;
        let costs = |metric| &*self.metric(metric).costs;
        match *subject {
            Subject::Squares { metric, .. } => {
                Statistic::Squares(SquareSum::of(costs(metric), &levels(metric).each))
            }
            Subject::Sums { metric, axis, .. } => {
                Statistic::Sums(BinSums::of(count(axis), self.bins(axis), &levels(metric).each))
            }
            Subject::BestAlong { metric, axis, .. } => {
                self.best(metric, count(axis), self.bins(axis).iter().map(|&bin| bin.into()))
            }
            Subject::BestOver { metric, axes: [x, y], .. } => {
                let (width, pairs) = (count(x), self.bins(x).iter().zip(self.bins(y)));
                let cells = pairs.map(|(&x, &y)| usize::from(y) * width + usize::from(x));
                self.best(metric, width * count(y), cells)
            }
            Subject::Density { metric, axis, .. } => Statistic::Counts(Histogram::of([
                &Levels::of_bins(self.bins(axis)),
                levels(metric),
            ])),
            Subject::Spread { metric, .. } => {
                let each = &levels(metric).each;
                Statistic::Spread(
                    BinSums::of(1, &vec![0; each.len()], each),
                    SquareSum::of(costs(metric), each),
                )
            }
            Subject::Cloud { metrics, .. } => Statistic::Counts(Histogram::of(metrics.map(levels))),
            Subject::Front { metrics, .. } => Statistic::Front(FrontOutline::of(
                self.settings,
                levels(metrics[0]),
                metrics.map(costs),
            )),
        }
    }

    /// The best setting in each of `size` cells, given the cell of each setting.
    fn best(&self, metric: Metric, size: usize, cells: impl Iterator<Item = usize>) -> Statistic {
        let (costs, has_diverged) =
            (&self.metric(metric).costs, |row| self.diverged[self.start + row] > 0);
        Statistic::Best(BestCells::of(size, cells, self.settings, costs, has_diverged))
    }

    fn bins(&self, axis: usize) -> &[u8] {
        let GridPlan { grid, bins, .. } = self.plan;
        self.bins[axis].get_or_init(|| bins[axis].of_settings(grid, self.settings))
    }

    fn metric(&self, metric: Metric) -> &MetricReadings<'a> {
        self.metrics[metric as usize].get_or_init(|| {
            let values: Cow<[f64]> = match &self.means[metric] {
                Values::Same(value) => vec![*value; self.settings.len()].into(),
                Values::Each(values) => values[self.start..][..self.settings.len()].into(),
            };
            let levels = Levels::of_metric(metric, &values);
            let costs = match self.spec.goal_of(metric).is_higher_better {
                true => values.iter().map(|value| -value).collect(),
                false => values,
            };
            MetricReadings { costs, levels }
        })
    }
}
