//! Builds the sweep that chooses an index tracker. `cli::track` and the Python package call it, and
//! `docs/guides/index-tracking.md` explains its grids.

use std::path::{Path, PathBuf};

use clap::Args;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::data::Table;
use crate::error::{Error, Result};
use crate::limits;
use crate::report::words;
use crate::spec::{Spec, TRADING_DAYS};
use crate::sweep::Sweep;

/// The warm-up, which is learned from but not scored, is the first of this many equal parts.
const PARTS: u32 = 5;
/// The floor on a scale, which would be 0 if, say, the index were exactly the assets' mean.
const LEAST_SCALE: f64 = 1e-6;

/// What is asked of an index tracker. The fields are the flags of `regretta track`.
#[derive(Args, Clone, Debug, Deserialize)]
#[command(about = None, long_about = None)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TrackOptions {
    /// The cost of each unit bought or sold; 0.001 is ten basis points
    #[arg(long, default_value_t = TrackOptions::default().cost)]
    pub cost: f64,
    /// The greatest annualised tracking error to accept; 0.02 is 2%
    #[arg(long, default_value_t = TrackOptions::default().max_tracking_error, value_name = "SHARE")]
    pub max_tracking_error: f64,
    /// The greatest weight of any asset
    #[arg(long, value_name = "SHARE")]
    pub cap: Option<f64>,
    /// The most assets to hold at any time [default: all]
    #[arg(long, value_name = "K")]
    pub max_holdings: Option<u32>,
    /// Trade only every so many rounds; 21 trading days are a month [default: 1]
    #[arg(long, value_name = "ROUNDS")]
    pub rebalance: Option<u32>,
    /// How often to choose anew in the walk-forward test
    #[arg(long, default_value_t = TrackOptions::default().folds, value_name = "N")]
    pub folds: u32,
    /// Rounds in a year [default: by the dates, or 252]
    #[arg(long, value_name = "N")]
    pub periods: Option<f64>,
    /// What you hold now, as weights, amounts or an earlier weights.csv; writes trades.csv
    #[arg(long, value_name = "FILE")]
    pub current: Option<PathBuf>,
    /// Also write the weights of every round
    #[arg(long)]
    pub history: bool,
}

impl Default for TrackOptions {
    fn default() -> Self {
        Self {
            cost: 0.001,
            max_tracking_error: 0.02,
            cap: None,
            max_holdings: None,
            rebalance: None,
            folds: 8,
            periods: None,
            current: None,
            history: false,
        }
    }
}

impl TrackOptions {
    /// Reads a JSON object whose keys are some of the fields.
    ///
    /// # Errors
    ///
    /// [`Error::Input`], naming the key at fault.
    pub fn from_json(text: &str) -> Result<Self> {
        let fault = |cause: String| Error::Input(cause.trim_end().replace('\n', " "));
        // TOML's errors name the key, and JSON's only the position.
        let keys: toml::Table = serde_json::from_str(text).map_err(|it| fault(it.to_string()))?;
        keys.try_into().map_err(|it: toml::de::Error| fault(it.to_string()))
    }

    /// The sweep that chooses a tracker on files. `data` is a spec's `[data]` section, as JSON.
    ///
    /// # Errors
    ///
    /// [`Error::Input`] if an option is wrong, or the data are faulty or too few.
    pub fn sweep_of_files(&self, data: &str) -> Result<Sweep> {
        let data = serde_json::from_str(data)
            .map_err(|cause| Error::Input(format!("the data section is not JSON: {cause}")))?;
        self.sweep(data, Sweep::new).map_err(without_snippet)
    }

    /// The sweep that chooses a tracker on a table of the assets' and the index's simple returns.
    ///
    /// # Errors
    ///
    /// As [`Self::sweep_of_files`].
    pub fn sweep_of_table(&self, table: Table) -> Result<Sweep> {
        let load = |spec| Sweep::with_table(spec, table);
        self.sweep(json!({ "source": "table" }), load).map_err(without_snippet)
    }

    /// The grids depend on the data, so `load` first joins those to a spec of one plain learner.
    fn sweep(&self, data: Value, load: impl FnOnce(Spec) -> Result<Sweep>) -> Result<Sweep> {
        if !(0.0..1.0).contains(&self.max_tracking_error) {
            return Err(Error::Input(
                "--max-tracking-error is a share below 1, such as 0.02 for 2%".into(),
            ));
        }
        let read = |sections| Spec::from_value("the options", sections, Path::new(""));
        let probe =
            load(read(json!({ "data": data, "learner": [{ "algorithm": "equal-weight" }] }))?)?;
        let mut sections = sections(&probe, self)?;
        sections["data"] = data;
        probe.with_spec(read(sections)?)
    }
}

/// Drops the spec's lines from an error, as the user never saw that spec.
fn without_snippet(error: Error) -> Error {
    match error {
        Error::Input(cause) => Error::Input(cause.lines().next().unwrap_or_default().into()),
        other => other,
    }
}

/// A path as text that is the same from any folder.
pub fn absolute(path: &Path) -> Result<String> {
    let whole = std::path::absolute(path).map_err(|cause| Error::unreadable(path, cause))?;
    whole
        .into_os_string()
        .into_string()
        .map_err(|_| Error::unreadable(path, "its name is not Unicode"))
}

/// All sections of the spec but `[data]`, scaled to the data that `probe` has loaded.
fn sections(probe: &Sweep, options: &TrackOptions) -> Result<Value> {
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
            "current": options.current.as_deref().map(absolute).transpose()?,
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
