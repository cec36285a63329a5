// Back-tests the weights as a portfolio, as the `<backtest>` of race.wgsl. Twin of
// src/engine/cpu/trades.rs.

// from host import BOOK_VECTOR, HAS_BOOK, LEAST_HOLDING, QUADS, REBALANCE
// from book import bought, purchase
// from chunk import chunk, conceal, opaque
// from math import LARGEST, is_within, ln_1p, sum_of
// from race import place, row, weights, x
// from scores import require_sound
// from sum import KahanSum, add
// from team import team_sum, vector_index

// Sums over the scored rounds, where n is a round's return after costs.
struct BacktestSums {
    traded: KahanSum,
    // Σ log(1 + n) − log(1 + y)
    net_excess: KahanSum,
    // Σ (n − y), and the sum of the squares.
    active_sum: KahanSum,
    active_squares: KahanSum,
    holdings: KahanSum,
    // The logarithm of the portfolio's peak over its value, now and at its greatest.
    drawdown: f32,
    deepest: f32,
}

@group(0) @binding(6) var<storage, read_write> all_trades: array<BacktestSums>;

var<private> trades: BacktestSums;
// The portfolio of the round under way.
var<private> portfolio: array<vec4f, QUADS>;

// Without a book, the portfolio is the learner's weights, and need not be stored.
fn load_trades() {
    trades = all_trades[place.learner];
    if !HAS_BOOK || chunk.first_round == 0u {
        purchase();
        portfolio = bought;
        return;
    }
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        portfolio[quad] = weights[vector_index(BOOK_VECTOR, place.learner, quad)];
    }
}

fn store_trades() {
    if place.is_writer {
        all_trades[place.learner] = trades;
    }
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        if HAS_BOOK { weights[vector_index(BOOK_VECTOR, place.learner, quad)] = portfolio[quad]; }
    }
}

// Buys from the learner's weights, after a round with the return `gross`. Returns how much was traded.
fn trade(gross: f32) -> f32 {
    purchase();
    var changes = vec4f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        // The step less the drift. A difference of whole weights would lose their digits.
        changes += abs(conceal(bought[quad] - portfolio[quad]) - drift(quad, gross));
        portfolio[quad] = bought[quad];
    }
    return team_sum(vec4f(sum_of(changes))).x;
}

// How the round's returns change a quad of the portfolio.
fn drift(quad: u32, gross: f32) -> vec4f {
    return portfolio[quad] * (x[quad] - gross) / (1.0 + gross);
}

// Ends a round. Nothing is scored in the warm-up, so a book rests until its last round.
fn observe_trades(round: u32) {
    if HAS_BOOK && round + 1u < chunk.warmup {
        return;
    }
    var products = vec4f();
    var counts = vec4f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        products = fma(portfolio[quad], x[quad], products);
        counts += vec4f(abs(portfolio[quad]) > vec4f(LEAST_HOLDING));
    }
    let sums = team_sum(vec4f(sum_of(products), sum_of(counts), 0.0, 0.0));
    let gross = sums.x;

    var traded = 0.0;
    if REBALANCE == 1u || (round + 1u - chunk.warmup) % REBALANCE == 0u {
        traded = trade(gross);
    } else {
        for (var quad = 0u; quad < QUADS; quad++) { // unroll
            portfolio[quad] += conceal(drift(quad, gross));
        }
    }
    if round < chunk.warmup {
        return;
    }

    let paid = (1.0 + gross) * traded * chunk.fee;
    let net = gross - paid;
    let gain = opaque(gross - row.target_value) - paid;
    trades.traded = add(trades.traded, traded);
    trades.net_excess = add(trades.net_excess, ln_1p(gain / (1.0 + row.target_value)));
    trades.active_sum = add(trades.active_sum, gain);
    trades.active_squares = add(trades.active_squares, gain * gain);
    trades.holdings = add(trades.holdings, sums.y);
    trades.drawdown = max(trades.drawdown - ln_1p(net), 0.0);
    trades.deepest = max(trades.deepest, trades.drawdown);
    require_sound(round, gross > -1.0 && net > -1.0 && is_within(traded, LARGEST));
}
