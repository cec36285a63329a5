// Gives a generator the true weights of the current row's regime, as its `<drift>`. Twin of
// src/data/drift.rs.
// from host import DRAWN, SWITCH_EVERY
// from rows import current
// from team import quad_index

const QUADS_OF_TRUTH = (DRAWN + 3u) / 4u;

// Each regime's weights, padded with zeros to whole quads.
@group(0) @binding(7) var<storage, read> truths: array<vec4f>;

fn current_truth(quad: u32, fixed: vec4f) -> vec4f {
    let block = quad_index(0u, quad);
    let index = current.position / SWITCH_EVERY * QUADS_OF_TRUTH + min(block, QUADS_OF_TRUTH - 1u);
    return select(vec4f(), truths[index], block < QUADS_OF_TRUTH);
}
