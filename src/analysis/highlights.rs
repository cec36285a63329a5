//! What a user wants to hear first: the best settings, and those that went wrong.

use super::{Summary, Verdict};
use crate::figure::Figure;
use crate::named::Named;
use crate::spec::Spec;

/// Settings kept in each ranking.
const PLACES: usize = 5;
/// Settings whose regret is listed one by one.
const LISTED_REGRETS: usize = 16;

/// The best settings by the mean of one figure, best first. Ties go to the earlier setting.
pub struct Ranking {
    pub figure: Figure,
    pub is_higher_better: bool,
    pub leaders: Vec<Summary>,
}

impl Ranking {
    fn cost(&self, summary: &Summary) -> Option<f64> {
        let mean = summary.estimates[self.figure]?.mean;
        Some(if self.is_higher_better { -mean } else { mean })
    }

    fn add(&mut self, summary: &Summary) {
        let Some(cost) = self.cost(summary) else { return };
        let place = self.leaders.partition_point(|leader| self.cost(leader) <= Some(cost));
        if place < PLACES {
            self.leaders.insert(place, summary.clone());
            self.leaders.truncate(PLACES);
        }
    }
}

/// How many settings something befell, and the first of them.
#[derive(Clone, Copy, Default)]
pub struct Occurrences {
    pub count: u64,
    pub first: Option<u64>,
}

impl Occurrences {
    fn add(&mut self, setting: u64) {
        self.count += 1;
        self.first.get_or_insert(setting);
    }
}

pub struct Highlights {
    pub rankings: Vec<Ranking>,
    /// Settings that diverged on some seed.
    pub diverged: Occurrences,
    /// Settings whose ε was above every residual on every seed.
    pub never_updated: Occurrences,
    /// The first settings that have a regret.
    pub regrets: Vec<Summary>,
    /// How many settings got each verdict.
    pub verdicts: [u64; Verdict::ALL.len()],
}

impl Highlights {
    pub fn new(spec: &Spec) -> Self {
        let ranking = |figure: Figure| Ranking {
            figure,
            is_higher_better: figure.is_higher_better(),
            leaders: Vec::new(),
        };
        Self {
            rankings: spec.leading_figures().into_iter().map(ranking).collect(),
            diverged: Occurrences::default(),
            never_updated: Occurrences::default(),
            regrets: Vec::new(),
            verdicts: Default::default(),
        }
    }

    pub fn add(&mut self, summary: &Summary) {
        self.rankings.iter_mut().for_each(|ranking| ranking.add(summary));
        if let Some(finding) = &summary.regret {
            self.verdicts[finding.verdict as usize] += 1;
            self.regrets.extend((self.regrets.len() < LISTED_REGRETS).then(|| summary.clone()));
        }
        if summary.diverged > 0 {
            self.diverged.add(summary.setting);
        }
        if summary.estimates[Figure::Updates].is_some_and(|updates| updates.mean == 0.0) {
            self.never_updated.add(summary.setting);
        }
    }
}
