//! Whole runs, on the engine and on the reference.
//!
//! A comparison such as ε < ζ now and then flips between float32 and float64, and the two runs
//! part for a while. So these tolerances bound the sample's quantiles, not each learner.

use super::Verification;
use super::sample::Sample;
use crate::engine::reference;
use crate::error::Result;
use crate::figure::Figure;
use crate::sweep::Outcome;

const MEDIAN_TOLERANCE: f64 = 1e-5;
const TAIL_TOLERANCE: f64 = 1e-3;

/// An error far below the targets is mostly their rounding, so it is judged against this share
/// of their size.
const LEAST_SCALE: f64 = 0.05;

/// APAS with a small λ is chaotic: its steps in ε overshoot, and any rounding grows. A learner
/// counts as such if scaling its parameters by `1 + NUDGE` moves the reference's own result by
/// over `CHAOTIC_GAIN` times that.
const NUDGE: f64 = 1e-4;
const CHAOTIC_GAIN: f64 = 3.0;

/// So does one whose prediction came this near a kink of its loss, as a share of its terms' size: a
/// whole step then hangs on the rounding that has built up.
const NEAR_KINK: f64 = 1e-4;

/// The relative errors of the learners that whole runs can judge, and whose they are.
#[derive(Default)]
pub struct WholeRuns {
    errors: Vec<(f64, String)>,
}

impl WholeRuns {
    pub fn add(
        &mut self,
        sample: &Sample,
        outcomes: &[Outcome],
        findings: &mut Verification,
    ) -> Result<()> {
        let (tallies, kinks) = reference::run_to(&sample.batch, sample.rounds)?;
        let expected = sample.outcomes(&tallies);
        let errors = relative_errors(sample, outcomes, &expected);
        let sensitivities = if errors.iter().all(|&error| error <= MEDIAN_TOLERANCE) {
            vec![0.0; errors.len()]
        } else {
            let (nudged, _) = reference::run_to(&sample.scaled(1.0 + NUDGE).batch, sample.rounds)?;
            relative_errors(sample, &sample.outcomes(&nudged), &expected)
        };
        for (error, sensitivity, kink, outcome) in
            itertools::izip!(errors, sensitivities, kinks, outcomes)
        {
            if (sensitivity > CHAOTIC_GAIN * NUDGE || kink < NEAR_KINK) && error > MEDIAN_TOLERANCE
            {
                findings.chaotic += 1;
            } else {
                self.errors
                    .push((error, format!("setting {}, seed {}", outcome.setting, outcome.seed)));
            }
        }
        Ok(())
    }

    pub fn record(mut self, findings: &mut Verification) {
        self.errors.sort_by(|a, b| a.0.total_cmp(&b.0));
        let quantiles = [
            ("whole run, median", 0.5, MEDIAN_TOLERANCE),
            ("whole run, 99%", 0.99, TAIL_TOLERANCE),
        ];
        for (name, quantile, tolerance) in quantiles {
            let rank = (quantile * self.errors.len().saturating_sub(1) as f64) as usize;
            if let Some((error, place)) = self.errors.get(rank) {
                findings.record(name, *error, tolerance, || place.clone());
            }
        }
    }
}

fn relative_errors(sample: &Sample, found: &[Outcome], expected: &[Outcome]) -> Vec<f64> {
    let batch = &sample.batch;
    let rows = batch.feed.rows(batch.seeds[0], sample.rounds.saturating_sub(256)..sample.rounds);
    let target_size = rows.targets().pow2().mean().unwrap_or_default().sqrt();
    let least_scale = (LEAST_SCALE * target_size).max(f64::MIN_POSITIVE);
    let scored_rounds = f64::from(sample.rounds - batch.observers.warmup);

    let error = |(found, expected): (&Outcome, &Outcome)| {
        let relative =
            |figure, least_scale: f64| match (found.figure(figure), expected.figure(figure)) {
                (Some(found), Some(expected)) => {
                    (found - expected).abs() / expected.abs().max(least_scale)
                }
                (None, None) => 0.0,
                _ => f64::INFINITY,
            };
        // The excess return is a sum of residuals, and may be near 0 by chance.
        let residual = expected.figure(Figure::Rmse).unwrap_or_default().max(least_scale);
        if batch.observers.mistakes {
            return relative(Figure::MeanLoss, least_scale);
        }
        relative(Figure::Rmse, least_scale)
            .max(relative(Figure::ExcessReturn, residual * scored_rounds.sqrt()))
    };
    found.iter().zip(expected).map(error).collect()
}
