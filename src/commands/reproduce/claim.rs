//! What a paper or a theorem says of an experiment.

use super::results::{Evidence, Row, span};
use crate::learner::Figure;
use crate::report::words;

#[derive(Debug)]
pub enum Claim {
    /// A figure for each variation and setting, with the paper's values if it has any.
    Values(Figure, &'static [&'static [f64]]),
    /// The least and the greatest mean of a figure.
    Span(Figure, [f64; 2]),
    /// Which learner has the least of a figure.
    Least(Figure, &'static str),
    /// Which has the most.
    Most(Figure, &'static str),
    /// How each of the other learners stands beside the baseline.
    Standings(&'static str),
    /// The first figure is at most the second, on every seed.
    UnderBound(Figure, Figure),
    /// How each setting's regret grows.
    Growth(&'static [&'static str]),
    /// The range of a figure along each learner's longest axis.
    Spans(Figure, &'static [&'static str]),
    /// The least of a figure along each learner's longest axis.
    Best(Figure, &'static [&'static str]),
    /// From which pass on one setting has less of a figure than another.
    Overtakes(Figure, [usize; 2], &'static str),
}

impl Claim {
    pub fn judge(&self, evidence: &[Evidence]) -> Vec<Row> {
        let first = &evidence[0];
        let extreme = |subject: String, paper: &str, found: Option<&(&str, f64)>| {
            let ours = found.map(|(label, mean)| format!("{label} ({})", words::number(*mean)));
            vec![[subject, paper.into(), ours.unwrap_or_default()]]
        };
        match *self {
            Self::Values(figure, paper) => (evidence.iter().enumerate())
                .flat_map(|(run, each)| each.values(figure, paper.get(run).unwrap_or(&&[][..])))
                .collect(),
            Self::Span(figure, paper) => {
                let ours = span(first.ranked(figure).into_iter().map(|(_, mean)| mean));
                vec![[format!("range of {figure}"), span(paper.into_iter()), ours]]
            }
            Self::Least(figure, paper) => {
                extreme(format!("least {figure}"), paper, first.ranked(figure).first())
            }
            Self::Most(figure, paper) => {
                extreme(format!("most {figure}"), paper, first.ranked(figure).last())
            }
            Self::Standings(paper) => first.standings(paper),
            Self::UnderBound(figure, bound) => vec![first.under_bound(figure, bound)],
            Self::Growth(claimed) => first.growth(claimed),
            Self::Spans(figure, claimed) => first.spans(figure, claimed),
            Self::Best(figure, claimed) => first.best(figure, claimed),
            Self::Overtakes(figure, settings, claimed) => {
                vec![first.overtaking(figure, settings, claimed)]
            }
        }
    }
}
