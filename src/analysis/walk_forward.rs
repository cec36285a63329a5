//! This module runs the walk-forward test for `report::decision`. It holds each fold's pick through
//! that fold, beside the in-sample best and the baselines on the same rounds.

use itertools::Itertools;
use ndarray::{Array1, aview1};

use super::luck::ReturnShape;
use super::sparse_baseline::SlaitBaseline;
use super::{SelectionCandidate, Trials};
use crate::error::Result;
use crate::learner::{Metric, PerMetric};
use crate::metrics::{DriftingBook, HostBacktest};
use crate::named::named_enum;
use crate::sweep::{ReplaySpan, Replayer, Sweep};

named_enum! {
    pub enum WalkForwardStrategy {
        /// Each fold holds the best setting on the rounds before it, as could be done at the time.
        WalkForward = "walk-forward",
        /// The setting that is best on all rounds, which nobody could have known.
        InSampleBest = "in-sample-best",
        EqualWeight = "equal-weight",
        /// The sparse tracker, with as many assets as the book may have.
        Slait = "slait",
    }
}

/// How a strategy did from the first fold on.
pub struct StrategyMetrics {
    pub strategy: WalkForwardStrategy,
    /// The back-test's metrics, which are missing if the strategy diverged or had no pick.
    pub metrics: PerMetric<f64>,
    /// The strategy's net excess return after each round.
    pub path: Vec<Option<f64>>,
    /// For the in-sample best, the confidence that its edge on all scored rounds is more than luck.
    pub deflated_ratio: Option<f64>,
}

/// A callback that takes a setting, a round, and the weights that the round begins with.
pub type WeightsCallback<'a> = &'a mut dyn FnMut(u64, u32, &Array1<f64>) -> Result<()>;

/// Back-tests the strategies, walk-forward first. `picks` has the best setting at each of the sweep's
/// choice rounds. A book turns to a new pick at its next trade, and the last pick is for tomorrow.
pub fn walk_forward(
    replayer: Replayer,
    picks: &[Option<SelectionCandidate>],
    trials: Option<Trials>,
    on_weights: WeightsCallback,
) -> Result<Vec<StrategyMetrics>> {
    use WalkForwardStrategy::{EqualWeight, Slait, WalkForward};
    let sweep = replayer.sweep;
    let (choices, tomorrow) = (&sweep.stops.choices, sweep.rounds + 1);
    let span = |pick: &Option<SelectionCandidate>, rounds| {
        pick.map(|pick| ReplaySpan { setting: pick.setting, rounds, extra_purchase: choices[0] })
    };
    let folds = choices.iter().zip(choices[1..].iter().chain([&tomorrow]));
    let spans = picks.iter().zip(folds).filter_map(|(pick, (&start, &end))| span(pick, start..end));
    // Each replay starts from the first round, so a pick that stays is replayed only once.
    let spans =
        spans.coalesce(|a, b| match a.setting == b.setting && a.rounds.end == b.rounds.start {
            true => Ok(ReplaySpan { rounds: a.rounds.start..b.rounds.end, ..a }),
            false => Err((a, b)),
        });

    let mut walked = StrategyBacktest::new(sweep, WalkForward);
    for span in spans {
        replayer.replay(&span, |round, purchase| match walked.hold(round, purchase) {
            Some(weights) if round < sweep.rounds => on_weights(span.setting, round, &weights),
            _ => Ok(()),
        })?;
    }
    let best = in_sample_best(replayer, picks[picks.len() - 1], trials)?;
    let equal = |round| sweep.source.eligible(round).equal_weights(sweep.source.features());
    let mut strategies = vec![walked.close(), best, baseline(sweep, EqualWeight, equal)];

    let has_slait = sweep.spec.select.as_ref().is_some_and(|select| select.has_slait);
    if let Some(most) = sweep.spec.max_holdings().filter(|_| has_slait) {
        let (settings, first_pick) = (&sweep.spec.settings, picks[0].map_or(0, |it| it.setting));
        let cap = settings.parameters(first_pick).cap(settings.grid(first_pick).structure);
        let fits = SlaitBaseline::fit(replayer, most, cap)?;
        strategies.push(baseline(sweep, Slait, |round| fits.purchase(round)));
    }
    Ok(strategies)
}

/// Back-tests the last pick from the first fold on. Its ratio is deflated on all the rounds by which
/// it was chosen.
fn in_sample_best(
    replayer: Replayer,
    pick: Option<SelectionCandidate>,
    trials: Option<Trials>,
) -> Result<StrategyMetrics> {
    let sweep = replayer.sweep;
    let mut shown = StrategyBacktest::new(sweep, WalkForwardStrategy::InSampleBest);
    let Some(SelectionCandidate { setting, .. }) = pick else { return Ok(shown.close()) };
    let (feed, seed) = (sweep.plain_feed(), sweep.spec.seeds().get(0));
    let (warmup, first) = (sweep.spec.evaluate.warmup(sweep.rounds), sweep.stops.choices[0]);
    let (mut book, mut whole) =
        (DriftingBook::new(feed, seed), HostBacktest::new(feed, seed, sweep.trading(), warmup));
    let (span, mut returns) = (
        ReplaySpan { setting, rounds: warmup..sweep.rounds + 1, extra_purchase: first },
        Vec::new(),
    );
    replayer.replay(&span, |round, purchase| {
        let weights = book.enter(round, purchase.filter(|_| sweep.trades_before(round)));
        returns.extend(weights.and_then(|weights| whole.hold(round, weights)));
        if round >= first {
            shown.hold(round, purchase);
        }
        Ok(())
    })?;
    let deflated_ratio =
        ReturnShape::of(aview1(&returns)).zip(trials).map(|(it, trials)| it.deflated_ratio(trials));
    Ok(StrategyMetrics { deflated_ratio, ..shown.close() })
}

/// Back-tests a strategy that buys `purchase(round)` whenever the learners' books trade.
fn baseline(
    sweep: &Sweep,
    strategy: WalkForwardStrategy,
    purchase: impl Fn(u32) -> Array1<f64>,
) -> StrategyMetrics {
    let (mut backtest, first) = (StrategyBacktest::new(sweep, strategy), sweep.stops.choices[0]);
    for round in first..=sweep.rounds {
        backtest.hold(
            round,
            (round == first || sweep.trades_before(round)).then(|| purchase(round)).as_ref(),
        );
    }
    backtest.close()
}

struct StrategyBacktest<'a> {
    sweep: &'a Sweep,
    strategy: WalkForwardStrategy,
    book: DriftingBook<'a>,
    backtest: HostBacktest<'a>,
    path: Vec<Option<f64>>,
}

impl<'a> StrategyBacktest<'a> {
    fn new(sweep: &'a Sweep, strategy: WalkForwardStrategy) -> Self {
        let (feed, seed, first) =
            (sweep.plain_feed(), sweep.spec.seeds().get(0), sweep.stops.choices[0]);
        Self {
            sweep,
            strategy,
            book: DriftingBook::new(feed, seed),
            backtest: HostBacktest::new(feed, seed, sweep.trading(), first),
            path: vec![None; (sweep.rounds - first) as usize],
        }
    }

    /// Begins a round, after any `purchase`. Returns the weights that are held through it.
    fn hold(&mut self, round: u32, purchase: Option<&Array1<f64>>) -> Option<Array1<f64>> {
        let weights = self.book.enter(round, purchase)?;
        self.backtest.hold(round, weights);
        if let Some(ended) = round.checked_sub(self.sweep.stops.choices[0] + 1) {
            self.path[ended as usize] = self.backtest.metrics(round)[Metric::NetExcessReturn];
        }
        Some(weights.clone())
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
        StrategyMetrics { strategy: self.strategy, metrics, path: self.path, deflated_ratio: None }
    }
}
