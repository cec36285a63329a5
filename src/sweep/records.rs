//! Outcomes as bytes, for checkpoints. `docs/formats.md` describes them.

use super::{Outcome, Sweep};
use crate::figure::{Figure, Figures};

/// A record is the round in which the learner diverged, and then each figure at each stop. Every
/// number is a little-endian float64, and NaN stands for none.
pub struct Records<'a> {
    pub sweep: &'a Sweep,
    pub figures: Vec<Figure>,
}

impl<'a> Records<'a> {
    pub fn new(sweep: &'a Sweep) -> Self {
        Self { sweep, figures: sweep.spec.figures() }
    }

    /// Of one record, in bytes.
    pub fn size(&self, stops: usize) -> usize {
        size_of::<f64>() * (1 + stops * self.figures.len())
    }

    pub fn encode(&self, outcomes: &[Outcome]) -> Vec<u8> {
        let stops = outcomes.first().map_or(0, |outcome| outcome.history.len() + 1);
        let mut bytes = Vec::with_capacity(outcomes.len() * self.size(stops));
        let mut write =
            |number: Option<f64>| bytes.extend(number.unwrap_or(f64::NAN).to_le_bytes());
        for outcome in outcomes {
            write(outcome.diverged_in.map(f64::from));
            outcome.at_each_stop().for_each(|figures| {
                self.figures.iter().for_each(|&figure| write(figures.get(figure)))
            });
        }
        bytes
    }

    /// The outcomes of `learners`, given by setting and stream, at the sweep's first `stops` stops.
    pub fn decode(
        &self,
        bytes: &[u8],
        learners: impl Iterator<Item = (u64, u32)>,
        stops: usize,
    ) -> Vec<Outcome> {
        let read =
            |word: &[u8; 8]| Some(f64::from_le_bytes(*word)).filter(|number| !number.is_nan());
        let at_stop = |words: &[[u8; 8]]| {
            let mut figures = Figures::default();
            self.figures
                .iter()
                .zip(words)
                .for_each(|(&figure, word)| figures.set(figure, read(word)));
            figures
        };
        let outcome = |(record, (setting, stream)): (&[u8], _)| {
            let (words, spec) = (record.as_chunks().0, &self.sweep.spec);
            let mut history: Vec<Figures> =
                words[1..].chunks(self.figures.len()).map(at_stop).collect();
            Outcome {
                setting,
                seed: spec.seeds().get(stream),
                diverged_in: read(&words[0]).map(|round| round as u32),
                parameters: spec.settings.parameters(setting),
                figures: history.pop().unwrap_or_default(),
                history,
            }
        };
        bytes.chunks_exact(self.size(stops)).zip(learners).map(outcome).collect()
    }
}
