// The learner's side of weight regret.

fn observe_cost(prediction: f32, slope: f32) {
    let sums = norms();
    let penalty = setting.l1 * sums.x + 0.5 * setting.l2 * sums.y;
    tally.cost = add(tally.cost, loss_value(prediction) + penalty);
    let decay = select(setting.l2, 0.0, RULE == RULE_DUAL_AVERAGING);
    tally.steepest = max(tally.steepest, abs(slope) * sqrt(row.squared_norm) + decay * sqrt(sums.y));
}
