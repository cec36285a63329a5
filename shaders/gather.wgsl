// Copies the words of the learners' records that the host wants, each into a column of its own.

// Learner i has this word at `first + i * stride` of the buffer `source`.
struct Word {
    source: u32,
    first: u32,
    stride: u32,
}

struct Plan {
    learners: u32,
    count: u32,
    words: array<Word>,
}

@group(0) @binding(0) var<storage, read> plan: Plan;
@group(0) @binding(1) var<storage, read_write> columns: array<u32>;
@group(0) @binding(2) var<storage, read> tallies: array<u32>;
@group(0) @binding(3) var<storage, read> trades: array<u32>;
@group(0) @binding(4) var<storage, read> points: array<u32>;

fn fetch(word: Word, learner: u32) -> u32 {
    let at = word.first + learner * word.stride;
    switch word.source {
        case SOURCE_TALLIES: { return tallies[at]; }
        case SOURCE_TRADES: { return trades[at]; }
        default: { return points[at]; }
    }
}

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) invocation: vec3u) {
    let learner = invocation.x;
    if learner >= plan.learners {
        return;
    }
    for (var column = 0u; column < plan.count; column++) {
        columns[column * plan.learners + learner] = fetch(plan.words[column], learner);
    }
}
