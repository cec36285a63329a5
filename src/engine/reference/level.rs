//! This module finds the level by which all of v is lowered to meet `Σu = 1`, which is that
//! constraint's multiplier. The reference's `set` and `penalty` call it.

/// The number of halvings that shrinks an interval below float64's precision of its first width.
const HALVINGS: u32 = 64;

/// The level at which `total` is 1. `total` must fall with the level, linearly between `kinks`.
pub fn by_sorting(mut kinks: Vec<f64>, total: impl Fn(f64) -> f64) -> f64 {
    kinks.retain(|kink| kink.is_finite());
    // A binary search, which sorts the kinks only as far as it needs their medians.
    let (mut open, mut low, mut high) = (&mut kinks[..], None, None);
    while !open.is_empty() {
        let (below, &mut median, above) =
            open.select_nth_unstable_by(open.len() / 2, f64::total_cmp);
        if total(median) > 1.0 {
            (open, low) = (above, Some(median));
        } else {
            (open, high) = (below, Some(median));
        }
    }
    let low = low.or(high.map(|high| high - 1.0)).expect("some kink is finite");
    let high = high.unwrap_or(low + 1.0);
    let (at_low, at_high) = (total(low), total(high));
    if at_low > at_high { low + (high - low) * (at_low - 1.0) / (at_low - at_high) } else { low }
}

/// The level at which `total` is 1. `total` must fall with the level, and pass 1 within ±`reach`.
pub fn by_bisection(reach: f64, total: impl Fn(f64) -> f64) -> f64 {
    let halve = |[low, high]: [f64; 2], _| {
        let middle = low.midpoint(high);
        if total(middle) > 1.0 { [middle, high] } else { [low, middle] }
    };
    (0..HALVINGS).fold([-reach, reach], halve)[1]
}
