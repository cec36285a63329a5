//! This module builds the Pareto front for `selection`: the candidates that no other beats on both
//! of the selection's metrics.

use serde::{Deserialize, Serialize};

use super::SelectionCandidate;
use crate::spec::SelectSpec;
use crate::sweep::leaders::order;

/// Candidates that may yet be on the front.
///
/// A front can hold every setting of a sweep, so under `keep` its size has a limit. The second
/// metric is then rounded to fewer and fewer binary digits, until it takes no more values than the
/// limit, and each value has only its best candidate. What remains is part of the true front, and
/// does not depend on the order in which the candidates came.
#[derive(Default, Serialize, Deserialize)]
pub struct ParetoFront {
    candidates: Vec<SelectionCandidate>,
    /// The number of candidates after the last pruning.
    survivors: usize,
    dropped_digits: u32,
}

impl ParetoFront {
    pub fn new(
        candidates: Vec<SelectionCandidate>,
        select: &SelectSpec,
        limit: Option<usize>,
    ) -> Self {
        let mut front = Self { candidates, ..Self::default() };
        front.prune(select, limit);
        front
    }

    pub fn merge(&mut self, other: Self, select: &SelectSpec, limit: Option<usize>) {
        self.candidates.extend(other.candidates);
        self.dropped_digits = self.dropped_digits.max(other.dropped_digits);
        if self.candidates.len() > 2 * self.survivors {
            self.prune(select, limit);
        }
    }

    /// The front, from the best by its second metric to the best by the aim, and whether the limit
    /// may have left points out.
    pub fn finish(
        mut self,
        select: &SelectSpec,
        limit: Option<usize>,
    ) -> (Vec<SelectionCandidate>, bool) {
        self.prune(select, limit);
        self.prune(select, None);
        (self.candidates, self.dropped_digits > 0)
    }

    fn prune(&mut self, select: &SelectSpec, limit: Option<usize>) {
        let goal = |each: &SelectionCandidate| select.goal.cost(each.value);
        let against = |each: &SelectionCandidate| {
            select.against.zip(each.against).map_or(0.0, |(goal, value)| goal.cost(value))
        };
        let rank = |each: &SelectionCandidate| (against(each), goal(each), each.setting);
        self.candidates.sort_unstable_by(|a, b| order(&rank(a), &rank(b)));
        match limit {
            None => self.candidates.dedup_by(|later, kept| goal(later) >= goal(kept)),
            Some(limit) => loop {
                // Adding 0 turns −0 into 0, which sorts as its equal.
                let rounded =
                    |it: &SelectionCandidate| (against(it) + 0.0).to_bits() >> self.dropped_digits;
                self.candidates.dedup_by(|later, kept| {
                    let is_rival = rounded(later) == rounded(kept);
                    if is_rival && goal(later) < goal(kept) {
                        *kept = *later;
                    }
                    is_rival
                });
                if self.candidates.len() <= limit {
                    break;
                }
                self.dropped_digits += 1;
            },
        }
        self.survivors = self.candidates.len();
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;
    use crate::Spec;

    /// Each point is an RMSE and an excess return. They arrive in chunks, the last chunk first.
    fn front(points: &[[f64; 2]], chunk: usize, limit: Option<usize>) -> (Vec<u64>, bool) {
        let spec = "learner = [{ algorithm = 'pa' }]\nselect.maximise = 'excess_return'";
        let select = &Spec::parse(spec).unwrap().select.unwrap();
        let candidate = |(setting, &[error, value]): (u64, &[f64; 2])| SelectionCandidate {
            setting,
            value,
            against: Some(error),
            excess: 0.0,
        };
        let mut whole = ParetoFront::default();
        for some in (0..).zip(points).map(candidate).collect_vec().chunks(chunk).rev() {
            whole.merge(ParetoFront::new(some.into(), select, limit), select, limit);
        }
        let (front, is_thinned) = whole.finish(select, limit);
        (front.iter().map(|each| each.setting).collect(), is_thinned)
    }

    #[test]
    fn the_front_is_undominated_and_a_tie_goes_to_the_earlier_setting() {
        let points = [[3.0, 9.0], [2.0, 4.0], [2.0, 5.0], [1.0, -1.0], [2.5, 5.0], [2.0, 5.0]];
        for limit in [None, Some(4)] {
            assert_eq!(front(&points, 2, limit), (vec![3, 2, 0], false));
        }
    }

    proptest! {
        #[test]
        fn a_thinned_front_is_part_of_the_true_one_however_its_candidates_arrive(
            noisy in prop::collection::vec((-50..50, 0..10), 1..200),
            chunk in 1..50_usize,
            limit in 2..30_usize,
        ) {
            let points = noisy.iter().map(|&(x, noise)| [x, x + noise].map(f64::from)).collect_vec();
            let ((whole, _), (thinned, is_thinned)) =
                (front(&points, chunk, None), front(&points, chunk, Some(limit)));
            prop_assert_eq!(&thinned, &front(&points, points.len(), Some(limit)).0);
            prop_assert!(thinned.len() <= limit && thinned.iter().all(|it| whole.contains(it)));
            prop_assert_eq!(thinned.last(), whole.last());
            prop_assert!(is_thinned || thinned == whole);
        }
    }
}
