// This kernel draws a chunk's rows of data, with one team for each row. src/engine/gpu/rows.rs
// dispatches it. Twin of src/data/feed.rs.
//
// A generator fills the first DRAWN features. It supplies `begin_row`, then each quad's
// `draw_quad` and `truth_of`, and last `target_of(truth·x)`.

// from host import DRAWN, FEATURES, IS_REORDERED, QUADS
// from chunk import RowSummary, chunk
// from math import LARGEST, max_of, sum_of
// from team import is_feature, join_team, lane, quad_index, team_max, team_sum
// from <generator> import begin_row, draw_quad, target_of, truth_of
// from <lanes> import Invocation

@group(0) @binding(1) var<storage, read_write> features: array<vec4f>;
@group(0) @binding(2) var<storage, read_write> summaries: array<RowSummary>;
@group(0) @binding(4) var<storage, read> seeds: array<u32>;
// The position in its stream of each row of the chunk. Filled only if IS_REORDERED.
@group(0) @binding(5) var<storage, read> positions: array<u32>;

// The row that this team draws.
struct RowPlace {
    stream: u32,
    position: u32,
}

var<private> current: RowPlace;

fn run(invocation: Invocation) {
    let team = join_team(invocation);
    let is_spare = team >= chunk.rounds * chunk.streams;
    let seed = seeds[team % chunk.streams];
    var position = chunk.first_round + select(team / chunk.streams, 0u, is_spare);
    if IS_REORDERED {
        position = positions[select(team, 0u, is_spare)];
    }
    current = RowPlace(team % chunk.streams, position);
    begin_row(seed, position);

    var sums = vec4f();
    var extremes = vec2f(-LARGEST);
    for (var quad = 0u; quad < QUADS; quad++) {
        let is_real = is_feature(quad);
        var x = draw_quad(seed, position, quad);
        if DRAWN < FEATURES {
            x = select(vec4f(1.0), x, quad_index(0u, quad) * 4u + vec4u(0u, 1u, 2u, 3u) < vec4u(DRAWN));
        }
        x = select(vec4f(), x, is_real);
        if !is_spare {
            features[quad_index(team, quad)] = x;
        }
        sums += vec4f(dot(x, truth_of(quad)), dot(x, x), sum_of(x), 0.0);
        let greatest = max_of(select(vec4f(-LARGEST), x, is_real));
        extremes = max(extremes, vec2f(max_of(select(vec4f(-LARGEST), -x, is_real)), greatest));
    }
    sums = team_sum(sums);
    extremes = team_max(extremes.xyxy).xy;

    if lane == 0u && !is_spare {
        let mean = clamp(sums.z / f32(FEATURES), -extremes.x, extremes.y);
        summaries[team] = RowSummary(target_of(seed, position, sums.x), sums.y, mean, -extremes.x, extremes.y);
    }
}
