//! This module runs the walk-forward test for `report::decision`. It holds each fold's pick through
//! that fold, beside the in-sample best and equal weights on the same rounds.

use ndarray::Array1;

use super::SelectionCandidate;
use crate::error::Result;
use crate::learner::{Metric, PerMetric};
use crate::metrics::HostBacktest;
use crate::named::named_enum;
use crate::sweep::{ReplaySpan, Replayer, Sweep};

named_enum! {
    pub enum WalkForwardStrategy {
        /// Each fold holds the best setting on the rounds before it, as could be done at the time.
        WalkForward = "walk-forward",
        /// The setting that is best on all rounds, which nobody could have known.
        InSampleBest = "in-sample-best",
        EqualWeight = "equal-weight",
    }
}

/// How a strategy did from the first fold on.
pub struct StrategyMetrics {
    pub strategy: WalkForwardStrategy,
    /// The back-test's metrics, which are missing if the strategy diverged or had no pick.
    pub metrics: PerMetric<f64>,
    /// The strategy's net excess return after each round.
    pub path: Vec<Option<f64>>,
}

/// A callback that takes a setting, a round, and the weights that the round begins with.
pub type WeightsCallback<'a> = &'a mut dyn FnMut(u64, u32, &Array1<f64>) -> Result<()>;

/// Back-tests the three strategies. `picks` has the best setting at each of the sweep's choice
/// rounds. The last pick is bought at the end, to be held tomorrow.
pub fn walk_forward(
    replayer: Replayer,
    picks: &[Option<SelectionCandidate>],
    on_weights: WeightsCallback,
) -> Result<[StrategyMetrics; 3]> {
    let sweep = replayer.sweep;
    let (choices, tomorrow) = (&sweep.stops.choices, sweep.rounds + 1);
    let span = |pick: &Option<SelectionCandidate>, rounds| {
        pick.map(|pick| ReplaySpan { setting: pick.setting, rounds })
    };
    let folds = choices.iter().zip(choices[1..].iter().chain([&tomorrow]));
    let spans = picks.iter().zip(folds).filter_map(|(pick, (&start, &end))| span(pick, start..end));

    let [mut walked, mut best, mut even] = [
        WalkForwardStrategy::WalkForward,
        WalkForwardStrategy::InSampleBest,
        WalkForwardStrategy::EqualWeight,
    ]
    .map(|strategy| StrategyBacktest::new(sweep, strategy));
    for span in spans {
        replayer.replay(&span, |round, weights| {
            walked.hold(round, weights);
            if round < sweep.rounds { on_weights(span.setting, round, weights) } else { Ok(()) }
        })?;
    }
    if let Some(span) = span(&picks[picks.len() - 1], choices[0]..tomorrow) {
        replayer.replay(&span, |round, weights| {
            best.hold(round, weights);
            Ok(())
        })?;
    }
    let equal = Array1::from_elem(sweep.source.features(), 1.0 / sweep.source.features() as f64);
    (choices[0]..tomorrow).for_each(|round| even.hold(round, &equal));
    Ok([walked, best, even].map(StrategyBacktest::close))
}

struct StrategyBacktest<'a> {
    sweep: &'a Sweep,
    strategy: WalkForwardStrategy,
    backtest: HostBacktest<'a>,
    path: Vec<Option<f64>>,
}

impl<'a> StrategyBacktest<'a> {
    fn new(sweep: &'a Sweep, strategy: WalkForwardStrategy) -> Self {
        let first = sweep.stops.choices[0];
        Self {
            sweep,
            strategy,
            backtest: HostBacktest::new(
                sweep.plain_feed(),
                sweep.spec.seeds().get(0),
                sweep.trading(),
                first,
            ),
            path: vec![None; (sweep.rounds - first) as usize],
        }
    }

    fn hold(&mut self, round: u32, weights: &Array1<f64>) {
        self.backtest.hold(round, weights);
        if let Some(ended) = round.checked_sub(self.sweep.stops.choices[0] + 1) {
            self.path[ended as usize] = self.backtest.metrics(round)[Metric::NetExcessReturn];
        }
    }

    fn close(self) -> StrategyMetrics {
        let (found, mut metrics) = (self.backtest.metrics(self.sweep.rounds), PerMetric::default());
        for metric in Metric::OF_BACKTEST {
            self.sweep
                .spec
                .task
                .own_metric(metric)
                .into_iter()
                .for_each(|own| metrics[own] = found[metric]);
        }
        StrategyMetrics { strategy: self.strategy, metrics, path: self.path }
    }
}
