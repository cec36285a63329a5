//! Whole runs, on the engine and on the reference.
//!
//! A comparison such as ε < ζ now and then flips between float32 and float64, and the two runs
//! part for a while. So these tolerances bound the sample's quantiles, not each learner.

use super::Verification;
use super::sample::Sample;
use crate::engine::reference::ReferenceEngine;
use crate::error::Result;
use crate::sweep::{Figure, Outcome};

/// The quantiles of the relative error, and their tolerances.
const QUANTILES: [(&str, f64, f64); 2] =
    [("whole run, median", 0.5, 1e-5), ("whole run, 99%", 0.99, 1e-3)];

/// An error far below the targets is mostly their rounding, so it is judged against this share
/// of their size.
const LEAST_SCALE: f64 = 0.05;

/// The relative error of each of the sample's `outcomes`, and whose it is.
pub fn errors(sample: &Sample, outcomes: &[Outcome]) -> Result<Vec<(f64, String)>> {
    let expected = sample.run_on(&ReferenceEngine::new(None)?)?;
    let batch = &sample.batch;
    let rows = batch.source.rows(batch.seeds[0], sample.rounds.saturating_sub(256)..sample.rounds);
    let target_size = rows.targets().pow2().mean().unwrap_or_default().sqrt();
    let scored_rounds = f64::from(sample.rounds - batch.observers.warmup);

    let error = |(found, expected): (&Outcome, &Outcome)| {
        let gap = |figure| match (found.figure(figure), expected.figure(figure)) {
            (Some(found), Some(expected)) => (found - expected).abs(),
            (None, None) => 0.0,
            _ => f64::INFINITY,
        };
        let scale = expected.figure(Figure::Rmse).unwrap_or(1.0).max(LEAST_SCALE * target_size);
        // The excess return is a sum of residuals, and may be near 0 by chance.
        let excess_scale = expected
            .figure(Figure::ExcessReturn)
            .unwrap_or(0.0)
            .abs()
            .max(scale * scored_rounds.sqrt());
        let error = (gap(Figure::Rmse) / scale.max(f64::MIN_POSITIVE))
            .max(gap(Figure::ExcessReturn) / excess_scale.max(f64::MIN_POSITIVE));
        (error, format!("setting {}, seed {}", found.setting, found.seed))
    };
    Ok(outcomes.iter().zip(&expected).map(error).collect())
}

pub fn record(mut errors: Vec<(f64, String)>, findings: &mut Verification) {
    errors.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (name, quantile, tolerance) in QUANTILES {
        let rank = (quantile * errors.len().saturating_sub(1) as f64) as usize;
        if let Some((error, place)) = errors.get(rank) {
            findings.record(name, *error, tolerance, || place.clone());
        }
    }
}
