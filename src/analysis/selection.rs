//! The best setting at each point of choice, and the Pareto front. A choice sees only the figures
//! as they stood at its own round.

use super::{Estimate, Summary};
use crate::figure::PerFigure;
use crate::spec::Select;

/// A setting, with its means of the selection's two figures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub setting: u64,
    pub value: f64,
    pub against: Option<f64>,
    /// By how much it misses the limit.
    pub excess: f64,
}

impl Candidate {
    pub fn is_within_limit(&self) -> bool {
        self.excess == 0.0
    }
}

pub struct Selector<'a> {
    select: &'a Select,
    /// For each of the sweep's choices, unless no setting has its figures.
    picks: Vec<Option<Candidate>>,
    /// The front so far, followed by newcomers.
    front: Vec<Candidate>,
    pruned_length: usize,
}

impl<'a> Selector<'a> {
    pub fn new(select: &'a Select) -> Self {
        Self {
            select,
            picks: vec![None; select.folds as usize + 1],
            front: Vec::new(),
            pruned_length: 0,
        }
    }

    /// The best is the nearest to the limit, then the best by the aim, then the first.
    pub fn add(&mut self, summary: &Summary) {
        let select = self.select;
        let rank = |candidate: Candidate| (candidate.excess, select.aim.cost(candidate.value));
        for (pick, estimates) in self.picks.iter_mut().zip(&summary.choices) {
            let Some(candidate) = candidate(select, summary.setting, estimates) else { continue };
            if pick.is_none_or(|pick| rank(candidate) < rank(pick)) {
                *pick = Some(candidate);
            }
        }
        self.front.extend(candidate(select, summary.setting, &summary.estimates));
        if self.front.len() > 2 * self.pruned_length {
            self.prune();
        }
    }

    /// The picks, and the front from the best by its second figure to the best by the aim.
    pub fn finish(mut self) -> (Vec<Option<Candidate>>, Vec<Candidate>) {
        self.prune();
        (self.picks, self.front)
    }

    fn prune(&mut self) {
        let Select { aim, against, .. } = *self.select;
        let costs = |each: &Candidate| {
            [
                against.zip(each.against).map_or(0.0, |(aim, value)| aim.cost(value)),
                aim.cost(each.value),
            ]
        };
        self.front.sort_by(|a, b| costs(a).partial_cmp(&costs(b)).expect("figures are numbers"));
        self.front.dedup_by(|later, kept| costs(later)[1] >= costs(kept)[1]);
        self.pruned_length = self.front.len();
    }
}

fn candidate(select: &Select, setting: u64, estimates: &PerFigure<Estimate>) -> Option<Candidate> {
    let mean = |figure| {
        estimates[figure].map(|estimate: Estimate| estimate.mean).filter(|mean| mean.is_finite())
    };
    let excess = match select.limit {
        Some((aim, bound)) => aim.cost(mean(aim.figure)? - bound).max(0.0),
        None => 0.0,
    };
    let against = match select.against {
        Some(aim) => Some(mean(aim.figure)?),
        None => None,
    };
    Some(Candidate { setting, value: mean(select.aim.figure)?, against, excess })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Figure, Spec};

    /// Each point is a tracking error and a return.
    fn choose(limit: f64, points: &[[f64; 2]]) -> (Candidate, Vec<u64>) {
        let spec = Spec::parse(&format!(
            "backtest = {{}}
             learner = [{{ algorithm = 'pa' }}]
             select = {{ maximise = 'net_excess_return', at_most.annual_tracking_error = {limit} }}"
        ));
        let select = spec.unwrap().select.unwrap();
        let mut selector = Selector::new(&select);
        for (setting, &[error, gain]) in (0..).zip(points) {
            let estimates = PerFigure::from_fn(|figure| {
                let mean = if figure == Figure::NetExcessReturn { gain } else { error };
                Some(Estimate { mean, greatest: mean, spread: None })
            });
            let (parameters, choices) = (Default::default(), vec![estimates]);
            selector.add(&Summary {
                setting,
                parameters,
                diverged: 0,
                estimates,
                curve: vec![],
                choices,
                regret: None,
                groups: vec![],
            });
        }
        let (picks, front) = selector.finish();
        (picks[0].unwrap(), front.iter().map(|each| each.setting).collect())
    }

    #[test]
    fn the_best_is_within_the_limit_or_else_nearest_to_it_and_the_front_is_undominated() {
        let points = [[3.0, 9.0], [2.0, 4.0], [2.0, 5.0], [1.0, -1.0], [2.5, 5.0], [2.0, 5.0]];
        let (best, front) = choose(2.0, &points);
        assert_eq!((best.setting, best.is_within_limit(), front), (2, true, vec![3, 2, 0]));
        let (nearest, _) = choose(0.5, &points);
        assert_eq!((nearest.setting, nearest.is_within_limit()), (3, false));
    }
}
