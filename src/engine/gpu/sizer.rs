//! Chooses how many rounds a race puts in one submission, from the kernel's measured speed.
//! Submissions must be short: a watchdog resets a GPU that stays busy for as little as 640 ms.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

const TARGET: Duration = Duration::from_millis(100);
/// One fast submission proves little, so the next may be at most this many times larger.
const MAX_GROWTH: f64 = 4.0;
/// Learner-steps in a kernel's first submission, which any adapter can manage in time.
const FIRST_STEPS: u64 = 1 << 12;

/// Learns how many learner-steps one kernel does in about [`TARGET`].
pub struct DispatchSizer {
    steps: AtomicU64,
}

impl Default for DispatchSizer {
    fn default() -> Self {
        Self { steps: FIRST_STEPS.into() }
    }
}

impl DispatchSizer {
    /// Rounds for the next submission: at least one.
    pub fn rounds(&self, learners: usize) -> u32 {
        (self.steps.load(Ordering::Relaxed) / learners as u64).clamp(1, u32::MAX.into()) as u32
    }

    #[cfg(test)]
    pub fn forget(&self) {
        self.steps.store(FIRST_STEPS, Ordering::Relaxed);
    }

    pub fn observe(&self, steps: u64, elapsed: Duration) {
        let allowed = self.steps.load(Ordering::Relaxed) as f64;
        let at_this_rate = steps as f64 * TARGET.div_duration_f64(elapsed);
        let ceiling = allowed.max(steps as f64 * MAX_GROWTH);
        // A short submission is mostly overhead, so only a long one can lower the allowance.
        let floor = if elapsed < TARGET { allowed } else { 1.0 };
        self.steps.store(at_this_rate.clamp(floor, ceiling) as u64, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The length of each submission on a device of the given speeds, in steps a second.
    fn simulate(speeds: impl Iterator<Item = f64>) -> Vec<f64> {
        let sizer = DispatchSizer::default();
        let submit = |speed| {
            let steps = u64::from(sizer.rounds(1000)) * 1000;
            sizer.observe(steps, Duration::from_secs_f64(steps as f64 / speed));
            steps as f64 / speed
        };
        speeds.map(submit).collect()
    }

    #[test]
    fn submissions_grow_to_the_target_without_passing_it() {
        for speed in [1e5, 1e7, 5e9] {
            let seconds = simulate(std::iter::repeat_n(speed, 12));
            assert!(seconds.iter().all(|&length| length <= 0.101), "{seconds:?}");
            assert!(seconds[11] >= 0.089, "{seconds:?}");
        }
    }

    #[test]
    fn a_slowdown_is_answered_at_once() {
        let seconds = simulate(std::iter::repeat_n(1e8, 12).chain([2e7, 2e7]));
        assert!(
            (seconds[12] - 0.5).abs() < 0.01 && (seconds[13] - 0.1).abs() < 0.01,
            "{seconds:?}"
        );
    }
}
