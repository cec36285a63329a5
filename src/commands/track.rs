//! Builds the spec that `regretta track` runs on a table of returns. `cli::track` calls it, and
//! `docs/guides/index-tracking.md` explains its grids.

use serde_json::{Value, json};

use crate::error::{Error, Result};
use crate::limits;
use crate::report::words;
use crate::spec::TRADING_DAYS;
use crate::sweep::Sweep;

/// The warm-up, which is learned from but not scored, is the first of this many equal parts.
const PARTS: u32 = 5;
/// The floor on a scale, which would be 0 if, say, the index were exactly the assets' mean.
const LEAST_SCALE: f64 = 1e-6;

pub struct TrackOptions {
    pub cost: f64,
    pub periods: Option<f64>,
    pub max_tracking_error: f64,
    pub cap: Option<f64>,
    pub max_holdings: Option<u32>,
    pub rebalance: Option<u32>,
    /// The number of walk-forward folds wanted. Fewer are used if the rounds are too few.
    pub folds: u32,
    pub history: bool,
}

/// All sections of the spec but `[data]`, scaled to the data that `probe` has loaded.
pub fn sections(probe: &Sweep, options: &TrackOptions) -> Result<Value> {
    let TrackOptions {
        cost, periods, max_tracking_error, max_holdings, rebalance, history, ..
    } = *options;
    let warmup = (probe.rounds / PARTS).max(1);
    let most_folds = ((probe.rounds - warmup) / 2).saturating_sub(1);
    if most_folds == 0 {
        return Err(Error::Input(format!(
            "{} rounds are too few to choose on some and test on others; 5 are needed",
            probe.rounds
        )));
    }
    let folds = options.folds.min(most_folds);

    // The grids are scaled on the warm-up alone, or later rounds would leak into earlier choices.
    let mut learners = learners(scales(probe, warmup), cost);
    if max_holdings.is_some_and(|most| most <= limits::GREEDY_HOLDINGS) {
        let year = periods.or(probe.source.calendar().periods()).unwrap_or(TRADING_DAYS);
        learners.push(greedy(year, rebalance.unwrap_or(1)));
    }
    if let Some(cap) = options.cap {
        learners.iter_mut().for_each(|block| block["cap"] = cap.into());
    }
    let mut sections = json!({
        "evaluate": { "warmup": warmup },
        "backtest": { "cost": cost, "periods": periods, "rebalance": rebalance, "max_holdings": max_holdings },
        "learner": learners,
        "select": {
            "maximise": "net_excess_return",
            "at_most": { "annual_tracking_error": max_tracking_error },
            "folds": folds,
            "history": history,
            "baseline": max_holdings.map(|_| "slait"),
        },
    });
    for name in ["backtest", "select"] {
        sections[name]
            .as_object_mut()
            .into_iter()
            .for_each(|keys| keys.retain(|_, it| !it.is_null()));
    }
    Ok(sections)
}

/// The greedy tracker, fitted to the last year at about each month's trade.
fn greedy(year: f64, rebalance: u32) -> Value {
    let trades_a_fit = (year / 12.0 / f64::from(rebalance.max(1))).round().max(1.0);
    json!({
        "algorithm": "greedy",
        "window": year.round(),
        "rebalance": trades_a_fit * f64::from(rebalance),
        "loyalty": log_range(0.3, 30.0, 5),
    })
}

/// Two scales of the first `rounds`. One is the RMS residual of equal weights, which is what ε is
/// compared with at the start. The other is the mean of ‖x − x̄‖², and the side loss moves a
/// prediction by about λ times that.
fn scales(probe: &Sweep, rounds: u32) -> [f64; 2] {
    let (mut squares, mut spread) = (0.0, 0.0);
    for (round, (x, y)) in (0..).zip(probe.plain_feed().rows(0, 0..rounds).iter()) {
        let x = probe.source.eligible(round).narrow(&x.to_owned());
        squares += (y - x.mean().expect("some asset is eligible")).powi(2);
        spread += x.var(0.0) * x.len() as f64;
    }
    [(squares / f64::from(rounds)).sqrt(), spread / f64::from(rounds)].map(|it| it.max(LEAST_SCALE))
}

fn learners([residual, spread]: [f64; 2], cost: f64) -> Vec<Value> {
    let [least, greatest] = [0.05, 5.0].map(|factor| rounded(factor * residual));
    let epsilons = |count| log_range(least, greatest, count);
    let lambdas = |count| log_range(1e-3 * residual / spread, residual / spread, count);

    let mut blocks = vec![
        json!({ "algorithm": "pa", "epsilon": epsilons(25) }),
        json!({ "algorithm": "pas", "lambda": lambdas(10), "epsilon": epsilons(13) }),
        json!({
            "algorithm": "apas",
            "lambda": lambdas(19),
            "epsilon": rounded(residual),
            "epsilon_min": least,
            "epsilon_max": greatest,
        }),
    ];
    if cost > 0.0 {
        blocks.push(json!({
            "algorithm": "pas",
            "penalty": "switching",
            "lambda": lambdas(4),
            "epsilon": epsilons(7),
            "penalty_weight": log_range(cost, 30.0 * cost, 4),
        }));
    }
    blocks
}

fn log_range(first: f64, last: f64, count: u32) -> Value {
    json!({ "log": [rounded(first), rounded(last)], "count": count })
}

/// Rounds to two significant digits, for a spec that people will read.
fn rounded(value: f64) -> f64 {
    words::with_digits(value, 2).parse().expect("these are a number's digits")
}
