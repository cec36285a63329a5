// Repeats the rows of each stream's cycle, as the `<generator>` of rows.wgsl. Twin of
// src/data/cycle/mod.rs.
// from host import DRAWN
// from rows import current
// from team import quad_index

// Three words for each stream: where its cells begin, its rows of lead-in, and its period. Then
// come the cells' bits. A row is DRAWN features and a target.
@group(0) @binding(3) var<storage, read> constants: array<u32>;

var<private> first_cell: u32;

fn begin_row(seed: u32, position: u32) {
    let header = 3u * current.stream;
    let lead_in = constants[header + 1u];
    let index = select(lead_in + (position - lead_in) % constants[header + 2u], 0u, position < lead_in);
    first_cell = constants[header] + index * (DRAWN + 1u);
}

fn cell_at(column: u32) -> f32 {
    return bitcast<f32>(constants[first_cell + min(column, DRAWN)]);
}

// The lanes past the last feature get the target, which rows.wgsl replaces.
fn draw_quad(seed: u32, position: u32, quad: u32) -> vec4f {
    let column = quad_index(0u, quad) * 4u;
    return vec4f(cell_at(column), cell_at(column + 1u), cell_at(column + 2u), cell_at(column + 3u));
}

fn truth_of(quad: u32) -> vec4f {
    return vec4f();
}

fn target_of(seed: u32, position: u32, response: f32) -> f32 {
    return cell_at(DRAWN);
}
