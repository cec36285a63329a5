// This kernel plays a chunk of rounds, with one team for each learner. Weights stay in
// registers from the chunk's first round to its last. src/engine/gpu/race.rs dispatches it.
//
// The `<family>` module supplies `play(round)`, the `predictor(quad)` that is scored, and
// `load_vectors` and `store_vectors` for any vectors beside the weights and the rule's.

// from host import FAULT_LANES, FAULT_LOOPS, GRID, HAS_LOSS, OBSERVES_COST, OBSERVES_EXCESS_RETURN
// from host import OBSERVES_MISTAKES, QUADS, THRESHOLD, THRESHOLD_HEDGE
// from canary import loops_still_run
// from chunk import RowSummary, chunk
// from math import sum_of
// from sum import KahanSum
// from team import is_feature, join_team, lane, quad_index, team_sum
// from <backtest> import load_trades, observe_trades, store_trades
// from <family> import load_vectors, play, store_vectors
// from <lanes> import Invocation, lanes_are_sound
// from <rule> import load_rule, store_rule

// One setting's parameters, filled from the host's `Float32Parameters`.
struct Setting {
    initial_epsilon: f32,
    initial_weight: f32,
    lambda: f32,
    c: f32,
    epsilon_min: f32,
    epsilon_max: f32,
    threshold_rate: f32,
    lower: f32,
    upper: f32,
    radius: f32,
    penalty_weight: f32,
    l1: f32,
    l2: f32,
}

// A learner's running sums. src/engine/tally.rs explains the fields.
struct Tally {
    epsilon: f32,
    prediction: f32,
    updates: u32,
    // The round in which the learner diverged, counted from 1, or 0 for never.
    diverged_in: u32,
    squared_error: KahanSum,
    excess_return: KahanSum,
    mistakes: u32,
    loss: KahanSum,
    cost: KahanSum,
    // The greatest Rₜ/√t and gradient so far, and AdaHedge's Δ.
    peak: f32,
    steepest: f32,
    mixability_gap: KahanSum,
    // The host checks these two, to catch a driver that skips work or cannot do it.
    rounds_played: u32,
    faults: u32,
}

// Which learner of the batch a team plays.
struct Place {
    setting: u32,
    stream: u32,
    learner: u32,
    // Whether the team is past the last learner. It cannot leave, as the other teams' reductions
    // need it, so it replays the last learner and stores nothing.
    is_spare: bool,
    // Whether this lane stores the learner's scalars.
    is_writer: bool,
}

@group(0) @binding(1) var<storage, read> features: array<vec4f>;
@group(0) @binding(2) var<storage, read> summaries: array<RowSummary>;
@group(0) @binding(3) var<storage, read> settings: array<Setting>;
@group(0) @binding(4) var<storage, read_write> weights: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> tallies: array<Tally>;

// The learner's state, with this lane's share of its weights.
var<private> place: Place;
var<private> setting: Setting;
var<private> tally: Tally;
var<private> w: array<vec4f, QUADS>;
// The current round's row, with this lane's share of its features.
var<private> row: RowSummary;
var<private> x: array<vec4f, QUADS>;

fn run(invocation: Invocation) {
    place = place_of(join_team(invocation));
    load_learner();
    tally.faults |= select(FAULT_LANES, 0u, lanes_are_sound(invocation));
    for (var offset = 0u; offset < chunk.rounds; offset++) {
        load_row(offset * chunk.streams + place.stream);
        play(chunk.first_round + offset);
        observe_trades(chunk.first_round + offset);
    }
    tally.faults |= select(FAULT_LOOPS, 0u, loops_still_run());
    if !place.is_spare {
        store_learner();
    }
}

fn place_of(team: u32) -> Place {
    let shadowed = min(team, chunk.settings * chunk.streams - 1u);
    // Neighbouring teams share a stream, and so share their loads.
    let stream = shadowed / chunk.settings;
    let setting_index = shadowed % chunk.settings;
    let learner = setting_index * chunk.streams + stream;
    return Place(setting_index, stream, learner, team != shadowed, (team == shadowed) & (lane == 0u));
}

fn predict() -> f32 {
    var products = vec4f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        products = fma(w[quad], x[quad], products);
    }
    return team_sum(vec4f(sum_of(products))).x;
}

fn load_row(index: u32) {
    row = summaries[index];
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        x[quad] = features[quad_index(index, quad)];
    }
}

// The host clears the buffers to zeros, which is the start of everything but ε and the weights.
fn load_learner() {
    setting = settings[place.setting];
    tally = tallies[place.learner];
    clear_unobserved();
    let is_new = chunk.first_round == 0u;
    tally.epsilon = select(tally.epsilon, setting.initial_epsilon, is_new);
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        let initial = select(vec4f(), vec4f(setting.initial_weight), is_feature(quad));
        w[quad] = select(weights[quad_index(place.learner, quad)], initial, is_new);
    }
    load_rule(is_new);
    load_vectors();
    load_trades();
    // The writing lane must not store the tally before the other lanes have read it.
    storageBarrier();
}

// A field that this kernel never changes is zero already. Saying so frees its registers.
fn clear_unobserved() {
    if !OBSERVES_EXCESS_RETURN { tally.excess_return = KahanSum(); }
    if !OBSERVES_MISTAKES { tally.mistakes = 0u; }
    if !HAS_LOSS { tally.loss = KahanSum(); }
    if !OBSERVES_COST { tally.cost = KahanSum(); }
    if GRID == 0u { tally.peak = 0.0; }
    if GRID == 0u && !OBSERVES_COST { tally.steepest = 0.0; }
    if THRESHOLD != THRESHOLD_HEDGE { tally.mixability_gap = KahanSum(); }
}

fn store_learner() {
    // Hides that the stores have the loads' addresses, or registers would hold them in every round.
    place.learner ^= chunk.zero;
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        weights[quad_index(place.learner, quad)] = w[quad];
    }
    store_rule();
    store_vectors();
    store_trades();
    if place.is_writer {
        tallies[place.learner] = tally;
    }
}
