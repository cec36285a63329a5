// Draws a market's returns, as the `<generator>` of rows.wgsl. This folder is the twin of
// src/data/market/mod.rs.
//
// factors.wgsl or fitted.wgsl supplies `draw_factors`, and then each quad's `deviations`.

// from host import NOISE_DF, NOISE_TAIL_BLOCK, RETURNS_DF, RETURNS_TAIL_BLOCK, WORST_RETURN
// from normal import four_normals
// from student import student_scale
// from team import quad_index
// from <drift> import current_truth
// from <market> import deviations, draw_factors

// The constants of four assets, and zeros for padding.
struct AssetQuad {
    mean: vec4f,
    beta: vec4f,
    volatility: vec4f,
    index_weight: vec4f,
}

struct Market {
    noise: f32,
    quads: array<AssetQuad>,
}

@group(0) @binding(3) var<storage, read> constants: Market;

// Blocks 0 to 2: ten sectors' draws, the market's and the index's. The assets' blocks follow.
var<private> shared_draws: array<vec4f, 3>;
var<private> tail_scale: f32;

fn begin_row(seed: u32, round: u32) {
    shared_draws = array(
        four_normals(seed, round, 0u),
        four_normals(seed, round, 1u),
        four_normals(seed, round, 2u),
    );
    draw_factors(seed, round);
    tail_scale = student_scale(seed, round, RETURNS_TAIL_BLOCK, RETURNS_DF);
}

fn draw_quad(seed: u32, round: u32, quad: u32) -> vec4f {
    let assets = constants.quads[quad_index(0u, quad)];
    return max(deviations(seed, round, quad, assets) * tail_scale + assets.mean, vec4f(WORST_RETURN));
}

fn truth_of(quad: u32) -> vec4f {
    return current_truth(quad, constants.quads[quad_index(0u, quad)].index_weight);
}

fn target_of(seed: u32, round: u32, portfolio_return: f32) -> f32 {
    let noise = shared_draws[2].w * student_scale(seed, round, NOISE_TAIL_BLOCK, NOISE_DF);
    return max(portfolio_return + constants.noise * noise, WORST_RETURN);
}
