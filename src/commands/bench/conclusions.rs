//! Words the sentences that sum up a benchmark. `suite` adds them to the results as it goes.

use itertools::Itertools;

use super::stopwatch::SweepTiming;
use super::tables::{percent, rate};
use super::whole_run::{OutputMode, WholeRunTiming};
use crate::engine::EngineKind;

/// Another lane count is advised only if it gains more than the noise of a timing.
const LEAST_GAIN: f64 = 1.05;

/// A sentence on how many learners the GPU needs to beat the CPU, if both were timed.
pub fn crossover(title: &str, spacing: &[SweepTiming]) -> Option<String> {
    let [gpu, cpu] = [EngineKind::Gpu, EngineKind::Cpu].map(|engine| {
        let own = spacing.iter().filter(|row| row.engine == engine);
        own.map(|row| (row.learners, row.steps_per_second)).collect_vec()
    });
    let rival = subject(EngineKind::Gpu, spacing.iter().any(|row| row.software));
    let verdict = gpu_wins_from(&gpu, &cpu).map_or("never beats the CPU".into(), |learners| {
        format!("beats the CPU from {learners} learners")
    });
    (!gpu.is_empty() && !cpu.is_empty()).then(|| format!("{title}: {rival} {verdict}."))
}

/// A sentence on the speed of a whole run, if it used `keep`, which is the fastest output mode.
pub fn whole_run(run: &WholeRunTiming) -> Option<String> {
    let share = run.kernel_share.map(|share| format!(", {} of its kernel's rate", percent(share)));
    (run.output == OutputMode::Keep).then(|| {
        format!(
            "A whole run with keep on {} does {} learner-steps a second{}.",
            subject(run.engine, run.software),
            rate(run.steps_per_second),
            share.unwrap_or_default()
        )
    })
}

/// A sentence on whether any lane count in `others` beats the default.
pub fn lanes(default: &SweepTiming, others: &[SweepTiming]) -> String {
    let gains =
        others.iter().map(|row| (row.lanes, row.steps_per_second / default.steps_per_second));
    let advice = match gains.max_by(|a, b| a.1.total_cmp(&b.1)) {
        _ if default.software => {
            "a software adapter's timings say nothing about lanes on a GPU".into()
        }
        Some((lanes, gain)) if gain > LEAST_GAIN => {
            format!("--lanes {lanes} is {gain:.2}× the default")
        }
        _ => format!("keep the default of {} lanes", default.lanes),
    };
    format!("N = {}: {advice}.", default.features)
}

fn subject(engine: EngineKind, is_software: bool) -> &'static str {
    match engine {
        _ if is_software => "the software adapter",
        EngineKind::Gpu => "the GPU",
        _ => "the CPU",
    }
}

/// The fewest learners from which the GPU stays ahead, given each engine's `(learners, rate)` in
/// ascending order. Past its last size, the CPU is taken to keep its best rate.
fn gpu_wins_from(gpu: &[(u64, f64)], cpu: &[(u64, f64)]) -> Option<u64> {
    let best = cpu.iter().map(|&(_, rate)| rate).max_by(f64::total_cmp)?;
    let cpu_rate =
        |learners| cpu.iter().find(|&&(size, _)| size == learners).map_or(best, |&(_, rate)| rate);
    let winning = gpu.iter().rev().take_while(|&&(learners, rate)| rate > cpu_rate(learners));
    winning.last().map(|&(learners, _)| learners)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lead_counts_only_if_it_lasts() {
        let cpu = [(1, 1.0), (4, 5.0), (16, 6.0)];
        assert_eq!(gpu_wins_from(&[(1, 2.0), (4, 4.0), (16, 7.0), (64, 9.0)], &cpu), Some(16));
        assert_eq!(gpu_wins_from(&[(1, 2.0), (4, 6.0), (16, 7.0), (64, 5.0)], &cpu), None);
        assert_eq!(gpu_wins_from(&[(1, 2.0)], &[]), None);
    }
}
