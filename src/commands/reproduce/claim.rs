//! Defines what a paper or a theorem can claim of an experiment, and sets each claim beside our
//! result. `paper` and `textbook` list the claims.

use super::results::{ClaimRow, ExperimentResults, span};
use crate::learner::Metric;
use crate::report::words;

#[derive(Debug)]
pub enum PublishedClaim {
    /// A metric for each variation and setting, with the paper's values if it has any.
    Values(Metric, &'static [&'static [f64]]),
    /// The least and the greatest mean of a metric.
    Span(Metric, [f64; 2]),
    /// Which learner has the least of a metric.
    Least(Metric, &'static str),
    /// Which learner has the most of a metric.
    Most(Metric, &'static str),
    /// How each of the other learners stands beside the baseline.
    Standings(&'static str),
    /// The first metric is at most the second, on every seed.
    UnderBound(Metric, Metric),
    /// How each setting's regret grows.
    Growth(&'static [&'static str]),
    /// The range of a metric along each learner's longest axis.
    Spans(Metric, &'static [&'static str]),
    /// The least of a metric along each learner's longest axis.
    Best(Metric, &'static [&'static str]),
    /// From which pass on one setting has less of a metric than another.
    Overtakes(Metric, [usize; 2], &'static str),
}

impl PublishedClaim {
    pub fn rows(&self, results: &[ExperimentResults]) -> Vec<ClaimRow> {
        let first = &results[0];
        let extreme = |subject: String, paper: &str, found: Option<&(&str, f64)>| {
            let ours = found.map(|(label, mean)| format!("{label} ({})", words::number(*mean)));
            vec![[subject, paper.into(), ours.unwrap_or_default()]]
        };
        match *self {
            Self::Values(metric, paper) => (results.iter().enumerate())
                .flat_map(|(run, each)| each.values(metric, paper.get(run).unwrap_or(&&[][..])))
                .collect(),
            Self::Span(metric, paper) => {
                let ours = span(first.ranked(metric).into_iter().map(|(_, mean)| mean));
                vec![[format!("range of {metric}"), span(paper.into_iter()), ours]]
            }
            Self::Least(metric, paper) => {
                extreme(format!("least {metric}"), paper, first.ranked(metric).first())
            }
            Self::Most(metric, paper) => {
                extreme(format!("most {metric}"), paper, first.ranked(metric).last())
            }
            Self::Standings(paper) => first.standings(paper),
            Self::UnderBound(metric, bound) => vec![first.under_bound(metric, bound)],
            Self::Growth(claimed) => first.growth(claimed),
            Self::Spans(metric, claimed) => first.spans(metric, claimed),
            Self::Best(metric, claimed) => first.best(metric, claimed),
            Self::Overtakes(metric, settings, claimed) => {
                vec![first.overtaking(metric, settings, claimed)]
            }
        }
    }
}
