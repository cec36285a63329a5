// Draws the textbook synthetic streams, as the `<generator>` of rows.wgsl. Twin of
// src/data/synthetic.rs.

// from host import FIRST_FEATURE_BLOCK, KIND, KIND_COIN_FLIP, KIND_LINEAR, KIND_NOISY_LABELS
// from host import KIND_SEPARABLE, LEAST_SQUARED_NORM, QUADS
// from normal import four_normals
// from team import quad_index, team_sum
// from <drift> import current_truth

// The constants of four features, and zeros past the last that is drawn.
struct TruthQuad {
    truth: vec4f,
    scale: vec4f,
}

struct Stream {
    noise: f32,
    margin: f32,
    quads: array<TruthQuad>,
}

@group(0) @binding(3) var<storage, read> constants: Stream;

const IS_ON_SPHERE = KIND == KIND_SEPARABLE || KIND == KIND_COIN_FLIP;

// On the sphere, x = factor·z + push·truth, and the label has the sign of `side`.
var<private> factor: f32;
var<private> push: f32;
var<private> side: f32;

// Draws the row once just for its sums, which costs less than keeping it in memory.
fn begin_row(seed: u32, position: u32) {
    if !IS_ON_SPHERE {
        return;
    }
    var sums = vec2f();
    for (var quad = 0u; quad < QUADS; quad++) {
        let z = scaled_draws(seed, position, quad);
        sums += vec2f(dot(z, truth_of(quad)), dot(z, z));
    }
    sums = team_sum(sums.xyxy).xy;
    let squared_norm = max(sums.y, LEAST_SQUARED_NORM);
    let shrink = inverseSqrt(squared_norm);
    factor = shrink;
    side = sums.x;
    if KIND == KIND_SEPARABLE {
        // A row inside the margin moves along the sphere to the margin's edge.
        let across = max(squared_norm - side * side, LEAST_SQUARED_NORM);
        factor = min(shrink, sqrt((1.0 - constants.margin * constants.margin) / across));
        push = max(abs(side) * shrink, constants.margin) * label_of(side) - factor * side;
    }
}

fn scaled_draws(seed: u32, position: u32, quad: u32) -> vec4f {
    let block = quad_index(0u, quad);
    return constants.quads[block].scale * four_normals(seed, position, FIRST_FEATURE_BLOCK + block);
}

fn draw_quad(seed: u32, position: u32, quad: u32) -> vec4f {
    let z = scaled_draws(seed, position, quad);
    return select(z, factor * z + push * truth_of(quad), IS_ON_SPHERE);
}

fn truth_of(quad: u32) -> vec4f {
    return current_truth(quad, constants.quads[quad_index(0u, quad)].truth);
}

fn target_of(seed: u32, position: u32, response: f32) -> f32 {
    let own = four_normals(seed, position, 0u).x;
    let noisy = response + constants.noise * own;
    switch KIND {
        case KIND_NOISY_LABELS { return label_of(noisy); }
        case KIND_SEPARABLE { return label_of(side); }
        case KIND_COIN_FLIP { return label_of(own); }
        case KIND_LINEAR, default { return noisy; }
    }
}

// The label ±1, taken from the sign bit so that it is never 0.
fn label_of(value: f32) -> f32 {
    return select(1.0, -1.0, bitcast<i32>(value) < 0);
}
