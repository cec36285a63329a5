//! The multiplier of a constraint `Σu = 1`, as the level by which all of v is lowered.

/// Halvings after which an interval is below float64's precision of its first width.
const HALVINGS: u32 = 64;

/// Where `total` is 1, if it falls with the level, and linearly between `kinks`.
pub fn by_sorting(mut kinks: Vec<f64>, total: impl Fn(f64) -> f64) -> f64 {
    kinks.retain(|kink| kink.is_finite());
    kinks.sort_unstable_by(f64::total_cmp);
    let passed = kinks.partition_point(|&kink| total(kink) > 1.0);
    let low = passed.checked_sub(1).map_or(kinks[0] - 1.0, |last| kinks[last]);
    let high = kinks.get(passed).copied().unwrap_or(low + 1.0);
    let (at_low, at_high) = (total(low), total(high));
    if at_low > at_high { low + (high - low) * (at_low - 1.0) / (at_low - at_high) } else { low }
}

/// Where `total` is 1, if it falls with the level and does so within ±`reach`.
pub fn by_bisection(reach: f64, total: impl Fn(f64) -> f64) -> f64 {
    let halve = |[low, high]: [f64; 2], _| {
        let middle = low.midpoint(high);
        if total(middle) > 1.0 { [middle, high] } else { [low, middle] }
    };
    (0..HALVINGS).fold([-reach, reach], halve)[1]
}
