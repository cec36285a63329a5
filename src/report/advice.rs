//! Words what a sweep's results suggest doing next. `job::writer` asks at the end of a run, and
//! keeps the sentences in `run.json` for the terminal and the page.

use itertools::Itertools;

use super::words;
use crate::analysis::{AxisBins, Importance, MeanDifference, Subject, Survey};
use crate::learner::{Loss, Metric};
use crate::spec::{Axis, DataSource, Grid, Spec};

/// A parameter with a smaller share than this explains next to nothing alone.
const NOTABLE_SHARE: f64 = 0.02;
/// If the shares sum to less than this, a parameter with a small share may still matter.
const MOSTLY_EXPLAINED: f64 = 0.95;
/// With fewer random samples, chance alone gives a parameter a notable share over its 32 bins.
const LEAST_SAMPLES: u64 = (32.0 / NOTABLE_SHARE) as u64;

/// The advice about a run whose winner is the setting `winner`, a few sentences on each topic. A command
/// that `wrote_the_spec` itself has no `--set`.
pub fn advice(spec: &Spec, survey: &Survey, winner: u64, wrote_the_spec: bool) -> Vec<String> {
    let verb = if wrote_the_spec {
        "give `regretta run` the spec.toml of these results, with"
    } else {
        "add"
    };
    let adviser = Adviser { spec, survey, winner, grid: spec.settings.grid(winner), verb };
    let edges = adviser.grid.axes().enumerate().filter_map(|(place, it)| adviser.edge(place, it));
    adviser
        .idle_metric()
        .into_iter()
        .chain(adviser.importance())
        .chain(edges)
        .chain(adviser.rivals())
        .collect()
}

struct Adviser<'a> {
    spec: &'a Spec,
    survey: &'a Survey,
    winner: u64,
    /// The winner's grid.
    grid: &'a Grid,
    /// The words that come before a `--set`.
    verb: &'static str,
}

impl Adviser<'_> {
    /// That the winner was chosen by an error which its loss does not try to lower.
    fn idle_metric(&self) -> Option<String> {
        let Self { spec, grid, verb, .. } = self;
        let is_linear = grid.structure.has_loss() && grid.structure.loss == Loss::Linear;
        (is_linear && spec.aim().metric == Metric::Rmse).then(|| {
            format!(
                "It has the least rmse, but under a linear loss predictions do not aim at the target. \
                 To choose by the loss, {verb} --set select.minimise=mean_loss"
            )
        })
    }

    /// Which of the winner's parameters matter.
    fn importance(&self) -> Option<String> {
        let Self { spec, grid, .. } = self;
        let is_too_small = grid.axes().any(Axis::is_drawn) && grid.len() < LEAST_SAMPLES;
        if is_too_small || !grid.has_rival_axes() {
            return None;
        }
        let (number, metric) = (spec.settings.grid_number(self.winner), spec.aim().metric);
        let mut shares = self.survey.importance(spec);
        shares.retain(|each| (each.grid, each.metric) == (number, metric));
        shares.sort_by(|a, b| b.share.total_cmp(&a.share));
        let (notable, slight) =
            shares.split_at(shares.partition_point(|it| it.share >= NOTABLE_SHARE));
        let part =
            |it: &Importance| format!("{} explains {}", it.parameter, words::percent(it.share));
        let found = match notable {
            [] => format!("no parameter alone explains {}", words::percent(NOTABLE_SHARE)),
            _ => words::list(notable.iter().map(part)),
        };
        let mut text =
            format!("Of the variation in {metric} among the settings of {}, {found}.", grid.label);
        let (names, is_plural) =
            (words::list(slight.iter().map(|it| it.parameter)), slight.len() > 1);
        let has_slight = !notable.is_empty() && !slight.is_empty();
        if shares.iter().map(|it| it.share).sum::<f64>() < MOSTLY_EXPLAINED {
            text += " The rest comes from parameters that act together, or from noise";
            text += &if has_slight { format!(", so {names} may matter too.") } else { ".".into() };
        } else if has_slight {
            let verb = if is_plural { "matter" } else { "matters" };
            text += &format!(" Averaged over the others, {names} hardly {verb}.");
        }
        (!shares.is_empty()).then_some(text)
    }

    /// That the winner lies at an end of an axis, and how to look beyond it.
    fn edge(&self, place: usize, axis: &Axis) -> Option<String> {
        let Self { spec, grid, winner, verb, .. } = *self;
        let (number, metric) = (spec.settings.grid_number(winner), spec.aim().metric);
        let along = &self.survey.best(&Subject::BestAlong { grid: number, metric, axis: place })?.0;
        let bin = usize::from(AxisBins::new(axis).of_settings(grid, &[winner])[0]);
        let costs = along.iter().enumerate().filter_map(|(bin, it)| Some((bin, it.best()?.1)));
        // Of two values, one must be an end. Where the next is as good, there is no slope to follow.
        let costs = costs.collect_vec();
        let (is_upwards, [own, next]) = match costs[..] {
            [first, next, _, ..] if bin == 0 => (false, [first, next]),
            [_, .., next, last] if bin == along.len() - 1 => (true, [last, next]),
            _ => return None,
        };
        let assignment = spec.widening(grid, axis, is_upwards).filter(|_| own.1 < next.1)?;
        Some(format!(
            "The winner's {}, {}, is at the {} end of its axis, so a better one may lie beyond. To \
             look there, {verb} --set '{assignment}'",
            axis.parameter,
            words::with_digits(grid.value(axis, winner), 4),
            if is_upwards { "upper" } else { "lower" },
        ))
    }

    /// Whether the winner is clearly ahead of the next best settings.
    fn rivals(&self) -> Option<String> {
        let Self { spec, winner, verb, .. } = *self;
        let (behind, metric) = (self.survey.contenders.behind(winner), spec.aim().metric);
        let those = |holds: fn(&MeanDifference) -> bool| {
            let found = behind.iter().filter(|(_, gap)| holds(gap)).map(|it| it.0).collect_vec();
            let noun = if found.len() > 1 { "settings" } else { "setting" };
            (!found.is_empty()).then(|| format!("{noun} {}", words::list(found)))
        };
        let (runner_up, gap) = behind.first()?;
        let seeds = spec.seeds().len();
        if let Some(tied) = those(|gap| gap.mean == 0.0 && gap.margin.is_none_or(|it| it == 0.0)) {
            Some(format!(
                "The winner has exactly the same {metric} as {tied}, and wins by coming first."
            ))
        } else if let Some(close) = those(|gap| gap.margin.is_some_and(|it| gap.mean.abs() <= it)) {
            Some(format!(
                "The winner cannot be told apart from {close}: paired over the {seeds} seeds, the \
                 95% interval of the difference in {metric} includes 0. More seeds would narrow it."
            ))
        } else if gap.margin.is_some() {
            Some(format!(
                "Paired over the {seeds} seeds, the winner is ahead of setting {runner_up}, the next \
                 best, by {} in {metric}.",
                words::estimate(gap.mean.abs(), gap.margin)
            ))
        } else {
            let source = spec.data.as_ref().map(|data| &data.source);
            let is_fixed = matches!(source, None | Some(DataSource::File(_) | DataSource::Table));
            let remedy = if is_fixed {
                String::new()
            } else {
                format!(" To find out, {verb} --set data.seeds=16")
            };
            Some(format!(
                "All settings ran on one stream of data, so the winner's lead may be luck.{remedy}"
            ))
        }
    }
}
