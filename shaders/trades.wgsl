// Back-tests the weights as a portfolio, as the `<backtest>` of race.wgsl. Twin of
// src/engine/cpu/trades.rs.

// from host import LEAST_HOLDING, QUADS
// from chunk import chunk, conceal, opaque
// from math import LARGEST, is_within, ln_1p, sum_of
// from race import place, row, x
// from scores import require_sound
// from sum import KahanSum, add
// from team import team_sum
// from <family> import predictor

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

fn load_trades() {
    trades = all_trades[place.learner];
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        portfolio[quad] = predictor(quad);
    }
}

fn store_trades() {
    all_trades[place.learner] = trades;
}

// Ends a round with a trade to the new weights.
fn observe_trades(round: u32) {
    var products = vec4f();
    var counts = vec4f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        products = fma(portfolio[quad], x[quad], products);
        counts += vec4f(abs(portfolio[quad]) > vec4f(LEAST_HOLDING));
    }
    let sums = team_sum(vec4f(sum_of(products), sum_of(counts), 0.0, 0.0));
    let gross = sums.x;

    var changes = vec4f();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        // The step less the drift. A difference of whole weights would lose their digits.
        let next = conceal(predictor(quad));
        changes += abs(conceal(next - portfolio[quad]) - portfolio[quad] * (x[quad] - gross) / (1.0 + gross));
        portfolio[quad] = next;
    }
    let traded = team_sum(vec4f(sum_of(changes))).x;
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
