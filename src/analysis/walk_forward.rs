//! Holding each fold's pick through that fold, beside two yardsticks on the same rounds.

use ndarray::Array1;

use super::Candidate;
use crate::error::Result;
use crate::learner::{Figure, PerFigure};
use crate::metrics::Ledger;
use crate::named::named_enum;
use crate::sweep::{Replayer, Stint, Sweep};

named_enum! {
    pub enum Strategy {
        /// What could have been done at the time.
        WalkForward = "walk-forward",
        /// The setting that is best on all rounds, which nobody could have known.
        InSampleBest = "in-sample-best",
        EqualWeight = "equal-weight",
    }
}

/// How a strategy did from the first fold on.
pub struct Performance {
    pub strategy: Strategy,
    /// None if it diverged or had no pick.
    pub figures: PerFigure<f64>,
    /// Its net excess return after each round.
    pub path: Vec<Option<f64>>,
}

/// Takes a setting, a round, and the weights that it begins with.
pub type Onlooker<'a> = &'a mut dyn FnMut(u64, u32, &Array1<f64>) -> Result<()>;

/// `picks` are those of the sweep's choices. The last is bought at the end, to be held tomorrow.
pub fn walk_forward(
    replayer: Replayer,
    picks: &[Option<Candidate>],
    onlooker: Onlooker,
) -> Result<[Performance; 3]> {
    let sweep = replayer.sweep;
    let (choices, tomorrow) = (&sweep.stops.choices, sweep.rounds + 1);
    let stint =
        |pick: &Option<Candidate>, rounds| pick.map(|pick| Stint { setting: pick.setting, rounds });
    let spans = choices.iter().zip(choices[1..].iter().chain([&tomorrow]));
    let stints =
        picks.iter().zip(spans).filter_map(|(pick, (&start, &end))| stint(pick, start..end));

    let [mut walked, mut best, mut even] =
        [Strategy::WalkForward, Strategy::InSampleBest, Strategy::EqualWeight]
            .map(|strategy| Account::new(sweep, strategy));
    for stint in stints {
        replayer.replay(&stint, |round, weights| {
            walked.hold(round, weights);
            if round < sweep.rounds { onlooker(stint.setting, round, weights) } else { Ok(()) }
        })?;
    }
    if let Some(stint) = stint(&picks[picks.len() - 1], choices[0]..tomorrow) {
        replayer.replay(&stint, |round, weights| {
            best.hold(round, weights);
            Ok(())
        })?;
    }
    let equal = Array1::from_elem(sweep.source.features(), 1.0 / sweep.source.features() as f64);
    (choices[0]..tomorrow).for_each(|round| even.hold(round, &equal));
    Ok([walked, best, even].map(Account::close))
}

struct Account<'a> {
    sweep: &'a Sweep,
    strategy: Strategy,
    ledger: Ledger<'a>,
    path: Vec<Option<f64>>,
}

impl<'a> Account<'a> {
    fn new(sweep: &'a Sweep, strategy: Strategy) -> Self {
        let first = sweep.stops.choices[0];
        Self {
            sweep,
            strategy,
            ledger: Ledger::new(
                sweep.plain_feed(),
                sweep.spec.seeds().get(0),
                sweep.trading(),
                first,
            ),
            path: vec![None; (sweep.rounds - first) as usize],
        }
    }

    fn hold(&mut self, round: u32, weights: &Array1<f64>) {
        self.ledger.hold(round, weights);
        if let Some(ended) = round.checked_sub(self.sweep.stops.choices[0] + 1) {
            self.path[ended as usize] = self.ledger.figures(round)[Figure::NetExcessReturn];
        }
    }

    fn close(self) -> Performance {
        Performance {
            strategy: self.strategy,
            figures: self.ledger.figures(self.sweep.rounds),
            path: self.path,
        }
    }
}
