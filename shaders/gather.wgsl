// This kernel rearranges 32-bit words on the device, so that few cross to or from the host. It
// spreads a batch's varied parameters into whole records, and picks the wanted fields of the
// results into columns. src/engine/gpu/gather.rs sets it up.

// from host import WORKGROUP

// Where one word of every row comes from: row i reads `first + i * stride` of buffer `source`.
struct GatheredWord {
    source: u32,
    first: u32,
    stride: u32,
}

struct Plan {
    rows: u32,
    count: u32,
    // How far apart the rows are in the destination, and the words of a row.
    row_stride: u32,
    word_stride: u32,
    words: array<GatheredWord>,
}

@group(0) @binding(0) var<storage, read> plan: Plan;
@group(0) @binding(1) var<storage, read_write> destination: array<u32>;
@group(0) @binding(2) var<storage, read> source_0: array<u32>;
@group(0) @binding(3) var<storage, read> source_1: array<u32>;
@group(0) @binding(4) var<storage, read> source_2: array<u32>;

fn fetch(word: GatheredWord, row: u32) -> u32 {
    let at = word.first + row * word.stride;
    switch word.source {
        case 0u: { return source_0[at]; }
        case 1u: { return source_1[at]; }
        default: { return source_2[at]; }
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) invocation: vec3u) {
    let row = invocation.x;
    if row >= plan.rows {
        return;
    }
    for (var word = 0u; word < plan.count; word++) {
        destination[row * plan.row_stride + word * plan.word_stride] = fetch(plan.words[word], row);
    }
}
