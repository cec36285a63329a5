// Declares the chunk of rounds that one dispatch covers and the form of its rows, for the race and
// rows kernels. It also has `opaque` and `conceal`, which stop a compiler from regrouping floats.

struct RoundChunk {
    first_round: u32,
    rounds: u32,
    settings: u32,
    streams: u32,
    warmup: u32,
    // The number of groups in the group penalty.
    groups: u32,
    // The back-test's fee for each unit traded.
    fee: f32,
    // Always 0, but the compiler cannot know.
    zero: u32,
}

// The scalars of one round. Row number `round·streams + stream` has one of these, and
// `QUADS·LANES` quads of features padded with zeros.
struct RowSummary {
    target_value: f32,
    squared_norm: f32,
    mean: f32,
    least: f32,
    greatest: f32,
}

@group(0) @binding(0) var<uniform> chunk: RoundChunk;

// The same number, with its origin hidden, so that fast-math cannot rearrange across it. It is an
// OR, because a compiler cancels two XORs in a row.
fn opaque(x: f32) -> f32 {
    return bitcast<f32>(bitcast<u32>(x) | chunk.zero);
}

// The same as `opaque`, for four numbers.
fn conceal(values: vec4f) -> vec4f {
    return bitcast<vec4f>(bitcast<vec4u>(values) | vec4u(chunk.zero));
}
