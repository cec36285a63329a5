// Runs AdaHedge over the grid of ε for passive_aggressive.wgsl, in a team's writing lane only. Twin
// of src/engine/cpu/hedge.rs.
//
// A point's total loss is a constant less the regret against it, so the regret's sums serve here.

// from host import GREATEST_EXPONENT, GRID, LEAST_MIXABILITY_GAP
// from chunk import opaque
// from math import LARGEST, exp_remainder, ln, ln_1p
// from race import place, tally
// from regret import grid_epsilon, point_index, points
// from uniform import learner_draw

@group(0) @binding(9) var<storage, read> seeds: array<u32>;

// One round's distribution over the grid's points.
struct Hedge {
    rate: f32,
    // The regret against the best point.
    lead: f32,
    log_total: f32,
}

fn new_hedge() -> Hedge {
    let rate = ln(f32(GRID)) / max(tally.mixability_gap.rounded, LEAST_MIXABILITY_GAP);
    var hedge = Hedge(rate, -LARGEST, 0.0);
    for (var point = 0u; point < GRID; point++) {
        hedge.lead = max(hedge.lead, points[point_index(point)].regret.rounded);
    }
    var total = 0.0;
    for (var point = 0u; point < GRID; point++) {
        total += exp(log_probability(hedge, point));
    }
    return Hedge(rate, hedge.lead, ln(total));
}

fn log_probability(hedge: Hedge, point: u32) -> f32 {
    return hedge.rate * opaque(points[point_index(point)].regret.rounded - hedge.lead) - hedge.log_total;
}

// The ε that the round's draw picks.
fn pick(hedge: Hedge, round: u32) -> f32 {
    let draw = learner_draw(seeds[place.stream], round);
    var picked = 0u;
    var before = 0.0;
    for (var point = 0u; point < GRID; point++) {
        picked = select(picked, point, draw >= before);
        before += exp(log_probability(hedge, point));
    }
    return grid_epsilon(picked);
}

// The round's expected loss less its mix loss: ln E[exp z] / rate, where z is the rate times a
// point's advantage over the mean. As E[z] = 0, summing exp z − 1 − z loses no digits.
fn mixability_gap(hedge: Hedge) -> f32 {
    var mean = 0.0;
    for (var point = 0u; point < GRID; point++) {
        mean += exp(log_probability(hedge, point)) * points[point_index(point)].advantage;
    }
    var greatest = 0.0;
    for (var point = 0u; point < GRID; point++) {
        let z = hedge.rate * opaque(points[point_index(point)].advantage - mean);
        greatest = max(greatest, log_probability(hedge, point) + z);
    }
    // Early on the rate is huge, and the terms must be scaled down to stay finite.
    let shift = max(greatest - GREATEST_EXPONENT, 0.0);
    var sum = 0.0;
    for (var point = 0u; point < GRID; point++) {
        let z = hedge.rate * opaque(points[point_index(point)].advantage - mean);
        let log_weight = log_probability(hedge, point) - shift;
        let weight = exp(log_weight);
        let direct = exp(min(log_weight + z, GREATEST_EXPONENT)) - weight * (z + 1.0);
        sum += select(direct, weight * exp_remainder(z), abs(z) < 0.35);
    }
    return (shift + ln_1p(max(sum, 0.0))) / hedge.rate;
}
