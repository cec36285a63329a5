// The kernel that draws a chunk's rows of a market, with one team for each row. This folder is the
// twin of src/data/market/mod.rs.
//
// factors.wgsl or fitted.wgsl supplies `draw_factors`, and then each quad's `deviations`.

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

@group(0) @binding(1) var<storage, read_write> features: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> summaries: array<Summary>;
@group(0) @binding(3) var<storage, read> constants: Market;
@group(0) @binding(4) var<storage, read> seeds: array<u32>;

// Blocks 0 to 2: ten sectors' draws, the market's and the index's. The assets' blocks follow.
var<private> shared_draws: array<vec4f, 3>;

@compute @workgroup_size(WORKGROUP_SIZE)
fn market(invocation: Invocation) {
    let team = join_team(invocation);
    let is_spare = team >= chunk.rounds * chunk.streams;
    let seed = seeds[team % chunk.streams];
    let round = chunk.first_round + team / chunk.streams;
    shared_draws = array(
        four_normals(seed, round, 0u),
        four_normals(seed, round, 1u),
        four_normals(seed, round, 2u),
    );
    draw_factors(seed, round);
    let scale = student_scale(seed, round, RETURNS_TAIL_BLOCK, RETURNS_DF);

    var sums = vec4f();
    var extremes = vec2f(-LARGEST);
    for (var quad = 0u; quad < QUADS; quad++) {
        let assets = constants.quads[quad_index(0u, quad)];
        let returns = max(deviations(seed, round, quad, assets) * scale + assets.mean, vec4f(WORST_RETURN));
        let is_real = is_feature(quad);
        let x = select(vec4f(), returns, is_real);
        if !is_spare {
            features[quad_index(team, quad)] = x;
        }
        sums += vec4f(dot(x, assets.index_weight), dot(x, x), sum_of(x), 0.0);
        let greatest = max_of(select(vec4f(-LARGEST), x, is_real));
        extremes = max(extremes, vec2f(max_of(select(vec4f(-LARGEST), -x, is_real)), greatest));
    }
    sums = team_sum(sums);
    extremes = team_max(extremes.xyxy).xy;

    if lane == 0u && !is_spare {
        let noise = shared_draws[2].w * student_scale(seed, round, NOISE_TAIL_BLOCK, NOISE_DF);
        let index_return = max(sums.x + constants.noise * noise, WORST_RETURN);
        let mean = clamp(sums.z / f32(FEATURES), -extremes.x, extremes.y);
        summaries[team] = Summary(index_return, sums.y, mean, -extremes.x, extremes.y);
    }
}
