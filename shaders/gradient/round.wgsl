// Plays a round of a gradient learner, as the `<family>` of race.wgsl. It is the frame around the
// `<rule>`. This folder is the twin of src/engine/cpu/gradient/.

// from host import DIVERGED, IS_AVERAGED, IS_COMPENSATED, IS_PROJECTED, NEGLIGIBLE_NORM
// from host import OBSERVES_COST, QUADS, SKIPS_ROWS_OF_ZEROS
// from chunk import opaque
// from functions import RuleInputs
// from gradient/average import lag, lag_of_prediction, load_lag, store_lag, update_lag
// from gradient/carry import settle
// from gradient/cost import observe_cost
// from gradient/projection import project
// from loss import loss_slope
// from math import is_within
// from race import predict, row, w
// from scores import close_round, observe_scores
// from <rule> import apply_rule

fn play(round: u32) {
    // The loss must see the very prediction that is reported, as its slope may jump.
    let prediction = opaque(predict());
    var scored = prediction;
    if IS_AVERAGED {
        scored += lag_of_prediction();
    }
    let slope = loss_slope(prediction);
    var is_sound = observe_scores(round, scored)
        && is_within(prediction, DIVERGED)
        && is_within(slope * sqrt(row.squared_norm), DIVERGED);
    let has_direction = row.squared_norm > NEGLIGIBLE_NORM;
    let felt_slope = select(0.0, slope, has_direction);
    if OBSERVES_COST {
        observe_cost(scored, felt_slope);
    }

    let before = w;
    let inputs = RuleInputs(f32(round + 1u), prediction, slope, 0.0, 0.0);
    // Only a rule that sums across no lanes is ever skipped, so teams may differ here.
    if !SKIPS_ROWS_OF_ZEROS {
        is_sound &= apply_rule(inputs);
    } else if has_direction {
        apply_rule(inputs);
    }
    if IS_PROJECTED {
        let unprojected = w;
        let pull = project((has_direction | !SKIPS_ROWS_OF_ZEROS) & is_sound);
        for (var quad = 0u; quad < QUADS; quad++) { // unroll
            if IS_COMPENSATED { settle(quad, pull, unprojected[quad]); }
        }
        is_sound &= pull.is_solved;
    }
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        if IS_AVERAGED { update_lag(quad, inputs.t, before[quad]); }
    }
    close_round(round, prediction, felt_slope, is_sound);
}

fn predictor(quad: u32) -> vec4f {
    return w[quad] + select(vec4f(), lag[quad], IS_AVERAGED);
}

fn load_vectors() {
    if IS_AVERAGED { load_lag(); }
}

fn store_vectors() {
    if IS_AVERAGED { store_lag(); }
}
