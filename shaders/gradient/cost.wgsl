// Sums the learner's regularised loss for round.wgsl, which is the learner's side of weight regret.
// It also tracks the bound on the gradients' norms.

// from host import HAS_L2_IN_GRADIENT
// from gradient/projection import norms
// from loss import loss_value
// from race import row, setting, tally
// from sum import add

fn observe_cost(prediction: f32, slope: f32) {
    let sums = norms();
    let penalty = setting.l1 * sums.x + 0.5 * setting.l2 * sums.y;
    tally.cost = add(tally.cost, loss_value(prediction) + penalty);
    let decay = select(0.0, setting.l2, HAS_L2_IN_GRADIENT);
    tally.steepest = max(tally.steepest, abs(slope) * sqrt(row.squared_norm) + decay * sqrt(sums.y));
}
