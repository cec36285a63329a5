// Adds each round's prediction to the learner's tally. Both families of learners call it. Twin of
// src/engine/cpu/scores.rs.

// from host import HAS_LOSS, OBSERVES_EXCESS_RETURN, OBSERVES_MISTAKES
// from chunk import chunk
// from loss import loss_value
// from math import ln_1p
// from race import row, tally
// from sum import add

// Scores a prediction. False if the learner has diverged, or has just lost everything and so has no
// log return.
fn observe_scores(round: u32, prediction: f32) -> bool {
    let was_sound = tally.diverged_in == 0u;
    if round < chunk.warmup {
        return was_sound;
    }
    let error = prediction - row.target_value;
    tally.squared_error = add(tally.squared_error, error * error);
    if HAS_LOSS {
        tally.loss = add(tally.loss, loss_value(prediction));
    }
    if OBSERVES_MISTAKES {
        tally.mistakes += u32(prediction * row.target_value <= 0.0);
    }
    if !OBSERVES_EXCESS_RETURN {
        return was_sound;
    }
    // One logarithm of the ratio, as the difference of two would cancel.
    let relative_gain = error / (row.target_value + 1.0);
    tally.excess_return = add(tally.excess_return, ln_1p(relative_gain));
    return was_sound & (relative_gain > -1.0);
}

// Ends a round, in which the learner moved by some multiple of the row.
fn close_round(round: u32, prediction: f32, multiple: f32, is_sound: bool) {
    tally.prediction = prediction;
    tally.updates += u32(multiple != 0.0);
    tally.rounds_played += 1u;
    require_sound(round, is_sound);
}

fn require_sound(round: u32, is_sound: bool) {
    if (tally.diverged_in == 0u) & !is_sound {
        tally.diverged_in = round + 1u;
    }
}
