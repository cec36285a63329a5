// The sums behind the figures of merit. Twin of src/engine/cpu/scores.rs.

// Scores a prediction. False if it lost everything, and so has no log return.
fn observe_scores(round: u32, prediction: f32) -> bool {
    if round < chunk.warmup {
        return true;
    }
    let error = prediction - row.target_value;
    tally.squared_error = add(tally.squared_error, error * error);
    if !OBSERVES_EXCESS_RETURN {
        return true;
    }
    // One logarithm of the ratio, as the difference of two would cancel.
    let relative_gain = error / (row.target_value + 1.0);
    tally.excess_return = add(tally.excess_return, ln_1p(relative_gain));
    return relative_gain > -1.0;
}
