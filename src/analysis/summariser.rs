//! This module reduces a block of results over its seeds, to one summary for each setting. The
//! collector in `job` calls it, and passes the summaries to the tables and the digest.

use std::borrow::Cow;
use std::ops::Range;

use super::SummaryColumns;
use super::growth::Bootstrap;
use super::moments::{Moments, margin_factor};
use super::regret::RegretAnalysis;
use super::summary::GroupMeans;
use crate::learner::{Metric, MetricColumns};
use crate::metrics::ResultBlock;
use crate::spec::CompareSpec;
use crate::sweep::Sweep;
use crate::values::Values;

/// Seeds are reduced in at most this many fixed groups, which are then merged in order, so the
/// result does not depend on who ran which group. The bootstrap resamples the same groups.
const GROUPS: usize = 64;

/// Computes each setting's statistics over its seeds.
pub struct SeedSummariser<'a> {
    sweep: &'a Sweep,
    metrics: Vec<Metric>,
    aim: Metric,
    seeds: usize,
    groups: usize,
    /// The number of stops, and of points of rolling curves.
    readings: usize,
    margin_factor: f64,
    /// The bootstrap for regret's growth exponent, if the sweep measures regret.
    bootstrap: Option<Bootstrap>,
}

/// The moments of a setting's seeds so far. A setting with more seeds than a block holds is
/// summarised by carrying this from block to block.
#[derive(Default)]
pub struct PartialSetting {
    seen: usize,
    diverged: u32,
    /// The moments, ordered by stop, then by metric, then by group of seeds.
    moments: Vec<Moments>,
}

impl<'a> SeedSummariser<'a> {
    pub fn new(sweep: &'a Sweep) -> Self {
        let seeds = sweep.spec.seeds().len();
        let groups = GROUPS.min(seeds as usize);
        Self {
            sweep,
            metrics: sweep.spec.metrics(),
            aim: sweep.spec.aim().metric,
            seeds: seeds as usize,
            groups,
            readings: sweep.stops.all.len()
                + usize::from(sweep.spec.evaluate.is_rolling) * sweep.stops.curve.len(),
            margin_factor: margin_factor(seeds),
            bootstrap: sweep.spec.evaluate.takes_regret().then(|| Bootstrap::new(groups)),
        }
    }

    /// Summarises a block's settings. Returns `None` if the block has only some of a setting's
    /// seeds, and so needs [`Self::carry`].
    pub fn summarise<'b>(&'b self, block: &'b ResultBlock) -> Option<SummaryColumns<'b>> {
        if block.seeds.len() < self.seeds {
            return None;
        }
        let rolling = self.rolling(block);
        if self.seeds == 1
            && self.bootstrap.is_none()
            && self.sweep.spec.compare.is_none()
            && rolling.is_empty()
        {
            // The mean of one number is that number, so the columns need no copying.
            return Some(SummaryColumns {
                diverged: block.diverged_in.map(|round| u32::from(!round.is_nan())),
                means: Cow::Borrowed(&block.stops),
                greatest: Cow::Borrowed(&block.stops),
                ..self.without_columns(&block.settings)
            });
        }
        let (mut summaries, mut setting) = (self.blank(&block.settings), PartialSetting::default());
        for row in 0..block.settings.len() {
            self.add(&mut setting, block, &rolling, row * self.seeds..(row + 1) * self.seeds);
            self.conclude(&mut setting, &mut summaries, row);
        }
        Some(summaries)
    }

    /// Adds the next `part` of a setting, and returns the setting's summary with its last part.
    pub fn carry<'b>(
        &'b self,
        setting: &mut PartialSetting,
        part: &'b ResultBlock,
    ) -> Option<SummaryColumns<'b>> {
        self.add(setting, part, &self.rolling(part), 0..part.learners());
        (setting.seen == self.seeds).then(|| {
            let mut summaries = self.blank(&part.settings);
            self.conclude(setting, &mut summaries, 0);
            summaries
        })
    }

    fn without_columns<'b>(&'b self, settings: &'b [u64]) -> SummaryColumns<'b> {
        SummaryColumns {
            sweep: self.sweep,
            settings,
            diverged: Values::Same(0),
            means: Cow::default(),
            greatest: Cow::default(),
            deviations: Vec::new(),
            margin_factor: self.margin_factor,
            regrets: Vec::new(),
            groups: Vec::new(),
            aim_groups: Vec::new(),
        }
    }

    /// Summaries whose columns are all missing.
    pub fn blank<'b>(&'b self, settings: &'b [u64]) -> SummaryColumns<'b> {
        let missing = vec![MetricColumns::default(); self.readings];
        SummaryColumns {
            means: missing.clone().into(),
            greatest: missing.clone().into(),
            deviations: if self.seeds > 1 { missing } else { Vec::new() },
            ..self.without_columns(settings)
        }
    }

    /// The metrics at each point of rolling curves, if the spec has those.
    fn rolling(&self, block: &ResultBlock) -> Vec<MetricColumns> {
        let Sweep { spec, stops, rounds, .. } = self.sweep;
        let points = stops.positions(&stops.curve).zip(stops.curve.iter().copied());
        block.rolling(points.filter(|_| spec.evaluate.is_rolling), spec.evaluate.warmup(*rounds))
    }

    /// Adds some `rows` of a block, which are the setting's next seeds.
    fn add(
        &self,
        setting: &mut PartialSetting,
        block: &ResultBlock,
        rolling: &[MetricColumns],
        rows: Range<usize>,
    ) {
        let cells = self.readings * self.metrics.len() * self.groups;
        setting.moments.resize(cells, Moments::default());
        let columns = block
            .stops
            .iter()
            .chain(rolling)
            .flat_map(|stop| self.metrics.iter().map(|&it| &stop[it]));
        for (column, groups) in columns.zip(setting.moments.chunks_mut(self.groups)) {
            for (seed, row) in (setting.seen..).zip(rows.clone()) {
                let group = if self.seeds > GROUPS { seed * GROUPS / self.seeds } else { seed };
                column.number(row).into_iter().for_each(|value| groups[group].add(value));
            }
        }
        setting.seen += rows.len();
        setting.diverged += rows.filter_map(|row| block.diverged_in.number(row)).count() as u32;
    }

    /// Writes a complete setting into a row of `summaries`, and clears it for the next.
    fn conclude(&self, setting: &mut PartialSetting, summaries: &mut SummaryColumns, row: usize) {
        let rows = summaries.settings.len();
        let cells = itertools::iproduct!(0..self.readings, &self.metrics);
        for ((stop, &metric), groups) in cells.zip(setting.moments.chunks(self.groups)) {
            let mut all = Moments::default();
            groups.iter().for_each(|group| all.merge(group));
            if all.count as usize == self.seeds {
                summaries.means.to_mut()[stop][metric].set(rows, row, all.mean);
                summaries.greatest.to_mut()[stop][metric].set(rows, row, all.greatest);
                if let Some(deviation) = all.deviation() {
                    summaries.deviations[stop][metric].set(rows, row, deviation);
                }
            }
        }
        if setting.diverged > 0 {
            summaries.diverged.set(rows, row, setting.diverged);
        }
        if let Some(bootstrap) = &self.bootstrap {
            summaries.regrets.push(self.finding(bootstrap, setting, summaries, row));
        }
        if let Some(compare) = &self.sweep.spec.compare {
            summaries.groups.push(self.compared_groups(compare, setting));
        }
        let of_aim = self.groups(setting, summaries.last_stop(), self.aim);
        summaries.aim_groups.extend(of_aim.iter().map(|group| (group.count, group.mean)));
        setting.moments.clear();
        (setting.seen, setting.diverged) = (0, 0);
    }

    fn groups<'m>(&self, setting: &'m PartialSetting, stop: usize, of: Metric) -> &'m [Moments] {
        let place = self.metrics.iter().position(|&it| it == of).expect("the metric is measured");
        &setting.moments[(stop * self.metrics.len() + place) * self.groups..][..self.groups]
    }

    fn finding(
        &self,
        bootstrap: &Bootstrap,
        setting: &PartialSetting,
        summaries: &SummaryColumns,
        row: usize,
    ) -> Option<RegretAnalysis> {
        let Sweep { spec, stops, rounds, .. } = self.sweep;
        summaries.mean(Metric::Regret).number(row)?;
        let regrets =
            stops.positions(&stops.fit).map(|it| self.groups(setting, it, Metric::Regret).into());
        Some(RegretAnalysis::new(
            spec.settings.grid(summaries.settings[row]).structure,
            &spec.settings.parameters(summaries.settings[row]),
            *rounds,
            &summaries.estimates(summaries.last_stop(), row),
            bootstrap.fit(&stops.fit, &regrets.collect::<Vec<_>>()),
        ))
    }

    fn compared_groups(&self, compare: &CompareSpec, setting: &PartialSetting) -> Vec<GroupMeans> {
        let groups = |metric| self.groups(setting, self.sweep.stops.all.len() - 1, metric);
        let means = |(group, value): (usize, &Moments)| GroupMeans {
            seeds: value.count,
            at: compare.at.map_or(0.0, |at| groups(at)[group].mean),
            value: value.mean,
        };
        groups(compare.value).iter().enumerate().map(means).collect()
    }
}

#[cfg(test)]
mod tests {
    use crate::analysis::moments::t_quantile;

    /// The expected values are from scipy.stats.t.ppf.
    #[test]
    fn quantiles_match_scipy() {
        let cases = [
            (2, 12.706_204_7),
            (8, 2.364_624_3),
            (50, 2.009_575_2),
            (10_000, 1.960_201_3),
            (1 << 29, 1.959_964_0),
        ];
        for (count, quantile) in cases {
            assert!((t_quantile(count) - quantile).abs() < 1e-6, "{count}: {}", t_quantile(count));
        }
    }
}
