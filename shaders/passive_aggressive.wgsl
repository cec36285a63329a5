// Plays a round of PA, PAS or APAS, as the `<family>` of race.wgsl. Twin of
// src/engine/cpu/passive_aggressive.rs.

// from host import DIVERGED, GRID, LOSS, LOSS_HINGE, THRESHOLD, THRESHOLD_GRADIENT
// from host import THRESHOLD_HEDGE, THRESHOLD_RULE
// from functions import RuleInputs
// from hedge import Hedge, mixability_gap, new_hedge, pick
// from loss import loss_value
// from math import is_within
// from prox import ProxProblem
// from race import place, predict, row, setting, tally, w
// from regret import compare_with_grid, settle_regret
// from scores import close_round, observe_scores
// from step import passive_aggressive
// from sum import add
// from team import team_sum
// from threshold import descend, threshold_gradient
// from <rule> import apply_rule
// from <solver> import adopt, find_prox

fn play(round: u32) {
    let prediction = predict();
    let is_sound = observe_scores(round, prediction) & is_within(prediction, DIVERGED);

    var hedge: Hedge;
    if THRESHOLD == THRESHOLD_HEDGE {
        var picked = 0.0;
        if place.is_writer {
            hedge = new_hedge();
            picked = pick(hedge, round);
        }
        tally.epsilon = team_sum(vec4f(picked)).x;
    }
    var residual = row.target_value - prediction;
    if LOSS == LOSS_HINGE {
        residual = row.target_value * loss_value(prediction);
    }
    let taken = passive_aggressive(residual, tally.epsilon);
    let problem = ProxProblem(prediction, taken.size, is_sound);
    let prox = find_prox(problem);

    var is_solved = prox.is_solved;
    if GRID > 0u {
        is_solved &= compare_with_grid(problem, prox);
        if place.is_writer {
            if THRESHOLD == THRESHOLD_HEDGE {
                tally.mixability_gap = add(tally.mixability_gap, mixability_gap(hedge));
            }
            settle_regret(round);
        }
    }
    adopt(prox, round);

    if THRESHOLD == THRESHOLD_GRADIENT || THRESHOLD == THRESHOLD_RULE {
        let gradient = threshold_gradient(tally.epsilon, taken, prox.pull);
        if THRESHOLD == THRESHOLD_RULE {
            is_solved &= apply_rule(RuleInputs(f32(round + 1u), 0.0, 0.0, residual, gradient));
        } else {
            tally.epsilon = descend(tally.epsilon, round, residual, gradient);
        }
        tally.epsilon = clamp(tally.epsilon, setting.epsilon_min, setting.epsilon_max);
    }
    close_round(round, prediction, taken.size, is_sound & is_solved);
}

fn predictor(quad: u32) -> vec4f {
    return w[quad];
}

fn load_vectors() {}

fn store_vectors() {}
