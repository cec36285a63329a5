// Finds what the back-test of trades.wgsl buys from the learner's weights. Twin of
// src/engine/cpu/book.rs.

// from host import IS_CAPPED, MAX_HOLDINGS, POSITION_BITS, QUADS, UNBOUNDED
// from chunk import conceal
// from math import LARGEST, float_of, is_within, sum_of
// from race import setting
// from team import is_feature, quad_index, team_sum
// from <family> import predictor

// This lane's share of the purchase.
var<private> bought: array<vec4f, QUADS>;

// Takes the weights, or if MAX_HOLDINGS is not 0, so many of the largest, projected onto the simplex.
fn purchase() {
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        bought[quad] = conceal(predictor(quad));
    }
    if MAX_HOLDINGS > 0u {
        keep_largest();
        fill_simplex();
    }
}

// Moves the weights that are not bought far below the others. A tie goes to the earlier asset.
fn keep_largest() {
    var key = 0u;
    for (var trip = 0u; trip < 32u; trip++) {
        let tried = key | (0x80000000u >> trip);
        let is_reached = count_ahead(float_of(tried), 1u << POSITION_BITS) >= f32(MAX_HOLDINGS);
        key = select(key, tried, is_reached & is_within(float_of(tried), LARGEST));
    }
    let last = float_of(key);
    var end = 0u;
    for (var trip = 1u; trip <= POSITION_BITS; trip++) {
        let tried = end | (1u << (POSITION_BITS - trip));
        end = select(end, tried, count_ahead(last, tried) <= f32(MAX_HOLDINGS));
    }
    // A common shift changes no projection, and this one keeps large weights from rounding the 1 away.
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        bought[quad] = select(vec4f(-UNBOUNDED), conceal(bought[quad] - last), is_ahead(quad, last, end));
    }
}

// Which of a quad's weights are above `level`, or are at it and lie before the position `end`.
fn is_ahead(quad: u32, level: f32, end: u32) -> vec4<bool> {
    let is_early = quad_index(0u, quad) * 4u + vec4u(0u, 1u, 2u, 3u) < vec4u(end);
    return is_feature(quad) & ((bought[quad] > vec4f(level)) | ((bought[quad] == vec4f(level)) & is_early));
}

fn count_ahead(level: f32, end: u32) -> f32 {
    var counts = vec4f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        counts += vec4f(is_ahead(quad, level, end));
    }
    return team_sum(vec4f(sum_of(counts))).x;
}

// Lowers all weights alike, within 0 and any cap, as far as their sum stays at least 1.
fn fill_simplex() {
    let cap = select(1.0, setting.upper, IS_CAPPED);
    var key = 0u;
    for (var trip = 0u; trip < 32u; trip++) {
        let tried = key | (0x80000000u >> trip);
        let level = float_of(tried);
        var sums = vec4f();
        for (var quad = 0u; quad < QUADS; quad++) { // unroll
            sums += clamp(bought[quad] - level, vec4f(), vec4f(cap));
        }
        // From −cap down every weight is at its cap, though their sum may round to under 1.
        let is_full = (team_sum(vec4f(sum_of(sums))).x >= 1.0) | (level <= -cap);
        key = select(key, tried, is_full & is_within(level, LARGEST));
    }
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        bought[quad] = clamp(bought[quad] - float_of(key), vec4f(), vec4f(cap));
    }
}
