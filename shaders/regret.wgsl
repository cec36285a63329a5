// Tracks threshold regret, against a grid of GRID fixed values of ε, for passive_aggressive.wgsl.
// Twin of src/engine/cpu/regret.rs.
//
// The whole team solves each point's prox, but only its writing lane reads and writes the points.

// from host import GRID
// from chunk import chunk
// from math import LARGEST, is_within
// from prox import ProxProblem, Prox
// from race import place, row, setting, tally
// from side import side_loss
// from step import passive_aggressive
// from sum import KahanSum, add
// from team import everyone
// from threshold import derivative
// from <solver> import displacement, find_prox

struct GridPoint {
    // The learner's loss in this round, less this point's.
    advantage: f32,
    // The sum of the earlier rounds' advantages.
    regret: KahanSum,
}

// Each setting's values of ε, in ascending order.
@group(0) @binding(7) var<storage, read> grids: array<f32>;
@group(0) @binding(8) var<storage, read_write> points: array<GridPoint>;

fn grid_epsilon(point: u32) -> f32 {
    return grids[place.setting * GRID + point];
}

fn point_index(point: u32) -> u32 {
    return point * chunk.settings * chunk.streams + place.learner;
}

// The Moreau envelope, less a constant of the round.
fn envelope(problem: ProxProblem, prox: Prox) -> f32 {
    let moved = displacement(problem, prox);
    let distance = moved.squared_distance / (2.0 * setting.lambda);
    return side_loss(problem.prediction, moved.gain) + distance + moved.penalty;
}

// Sets each point's advantage. Returns whether every prox was solved.
fn compare_with_grid(own: ProxProblem, own_prox: Prox) -> bool {
    let own_loss = envelope(own, own_prox);
    var is_open = own.is_wanted;
    var is_solved = is_within(own_loss, LARGEST);
    var is_sloped = false;
    var loss = own_loss;
    for (var point = 0u; point < GRID; point++) {
        // Once a point takes no step, the later ones share its loss.
        if !everyone(!is_open) {
            let tried = passive_aggressive(row.target_value - own.prediction, grid_epsilon(point));
            let problem = ProxProblem(own.prediction, tried.size, is_open);
            let prox = find_prox(problem);
            let tried_loss = envelope(problem, prox);
            is_sloped |= tried.size != 0.0;
            if is_open {
                loss = tried_loss;
                is_solved &= prox.is_solved & is_within(loss, LARGEST);
                let steeper = max(tally.steepest, abs(derivative(tried, prox.pull)));
                tally.steepest = select(tally.steepest, steeper, is_sloped);
            }
            is_open &= tried.size != 0.0;
        }
        if place.is_writer {
            points[point_index(point)].advantage = own_loss - loss;
        }
    }
    return is_solved;
}

// Adds the advantages of `round`, counted from 0, to the totals. Only the writing lane calls this.
fn settle_regret(round: u32) {
    let scale = inverseSqrt(f32(round + 1u));
    for (var point = 0u; point < GRID; point++) {
        let index = point_index(point);
        let regret = add(points[index].regret, points[index].advantage);
        points[index].regret = regret;
        tally.peak = max(tally.peak, regret.rounded * scale);
    }
}
