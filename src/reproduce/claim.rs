//! What a paper says of an experiment, and what our run of it says.

use itertools::Itertools;

use super::Variation;
use crate::analysis::{Difference, Estimate, Standing, Summary};
use crate::figure::{Figure, PerFigure};
use crate::report::words;
use crate::spec::{Axis, Spec};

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
}

/// What one run found.
pub struct Evidence {
    variation: &'static Variation,
    settings: Vec<Setting>,
    pub differences: Vec<Difference>,
}

struct Setting {
    label: String,
    /// The label without its longest axis, which names a curve along that.
    family: String,
    estimates: PerFigure<Estimate>,
}

impl Evidence {
    pub fn new(variation: &'static Variation) -> Self {
        Self { variation, settings: Vec::new(), differences: Vec::new() }
    }

    pub fn add(&mut self, spec: &Spec, summary: &Summary) {
        let grid = spec.settings.grid(summary.setting);
        let along = grid.axes().filter(|axis| axis.len() > 1).max_by_key(|axis| axis.len());
        let label = |unsaid: Option<&Axis>| {
            words::learner(grid, summary.setting, unsaid.map(|axis| axis.parameter).as_slice())
        };
        let (label, family) = (label(None), label(along));
        self.settings.push(Setting { label, family, estimates: summary.estimates });
    }

    /// The settings that have the figure, from its least mean to its greatest.
    fn ranked(&self, figure: Figure) -> Vec<(&str, f64)> {
        let means = self
            .settings
            .iter()
            .filter_map(|each| Some((&*each.label, each.estimates[figure]?.mean)));
        means.sorted_by(|a, b| a.1.total_cmp(&b.1)).collect()
    }

    fn values(&self, figure: Figure, paper: &[f64]) -> Vec<[String; 3]> {
        let row = |(place, setting): (usize, &Setting)| {
            let paper = paper.get(place);
            let ours = setting.estimates[figure].map_or(
                "diverged".into(),
                |Estimate { mean, spread, .. }| {
                    let gap =
                        paper.map(|paper| format!(" ({:+.0}%)", 100.0 * (mean / paper - 1.0)));
                    words::estimate(mean, spread.map(|spread| spread.margin))
                        + &gap.unwrap_or_default()
                },
            );
            let subject = format!("{} {}", self.variation.name, setting.label).trim().into();
            [subject, paper.map_or("not given".into(), |&paper| words::number(paper)), ours]
        };
        self.settings.iter().enumerate().map(row).collect()
    }

    /// A row for each stretch of a learner's curve on which its standing is the same.
    fn standings(&self, paper: &str) -> Vec<[String; 3]> {
        let family = |difference: &Difference| &self.settings[difference.setting as usize].family;
        let stretches = self
            .differences
            .chunk_by(|a, b| family(a) == family(b) && a.standing() == b.standing());
        let row = |stretch: &[Difference]| {
            let at = span(stretch.iter().filter_map(|difference| difference.at));
            let by =
                span(stretch.iter().filter_map(|difference| {
                    Some(difference.gap.or(difference.beyond)?.mean.abs())
                }));
            let ours = match stretch[0].standing() {
                Some(Standing::Lower) => format!("at {at}, the baseline is ahead by {by}"),
                Some(Standing::Higher) => format!("at {at}, the baseline is behind by {by}"),
                Some(Standing::Unclear) => format!("at {at}, too close to tell"),
                Some(Standing::OutOfRange) => format!("at {at}, past the baseline's range by {by}"),
                None => "diverged".into(),
            };
            [format!("against {}", family(&stretch[0])), paper.into(), ours]
        };
        stretches.map(row).collect()
    }
}

impl Claim {
    pub fn judge(&self, evidence: &[Evidence]) -> Vec<[String; 3]> {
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
        }
    }
}

fn span(values: impl Iterator<Item = f64>) -> String {
    let ends = values.minmax().into_option().map(<[f64; 2]>::from);
    ends.into_iter().flatten().map(words::number).dedup().join(" to ")
}
