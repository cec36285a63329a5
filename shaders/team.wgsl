// Gives the race and rows kernels their layout and their sums across lanes. A team is the LANES
// invocations that share one vector of FEATURES numbers, in quads of four. Lane l holds quads l, l
// + LANES, l + 2·LANES and so on, so that a team's loads are contiguous.
//
// A reduction runs through shuffles within groups of SHUFFLED lanes, then through workgroup
// memory in up to two stages. Every lane gets the same bits, and so takes the same branches.
// All invocations of the workgroup must make the same calls.

// from host import EXCHANGE_SLOTS, FAR_GROUPS, FEATURES, LANES, NEAR_GROUPS, QUADS, SHUFFLED
// from host import SHUFFLE_STAGES, WORKGROUP_SIZE
// from chunk import chunk, conceal
// from math import LARGEST
// from <lanes> import Invocation, all_shuffling, seat_of, shuffle_xor

const TEAMS = WORKGROUP_SIZE / LANES;
const USES_MEMORY = LANES > SHUFFLED;

const SUM = 0u;
const MAX = 1u;

// This invocation's place in its workgroup, and in its team.
var<private> seat: u32;
var<private> lane: u32;

var<workgroup> exchange: array<vec4f, EXCHANGE_SLOTS>;
var<workgroup> someone_objects: atomic<u32>;

// Sets `seat` and `lane`, and returns the team's number within the dispatch.
fn join_team(invocation: Invocation) -> u32 {
    seat = seat_of(invocation);
    lane = seat % LANES;
    return invocation.workgroup.x * TEAMS + seat / LANES;
}

// Where this lane's quad number `quad` lies in vector number `vector` of a buffer.
fn quad_index(vector: u32, quad: u32) -> u32 {
    return (vector * QUADS + quad) * LANES + lane;
}

// The same, for a learner's vector number `number`. The buffer of the race holds the first vector
// of every learner, then the second, and so on.
fn vector_index(number: u32, learner: u32, quad: u32) -> u32 {
    return quad_index(number * chunk.settings * chunk.streams + learner, quad);
}

// Which components of this lane's quad number `quad` are features, not padding.
fn is_feature(quad: u32) -> vec4<bool> {
    if (quad + 1u) * LANES * 4u <= FEATURES {
        return vec4(true);
    }
    return (quad * LANES + lane) * 4u + vec4u(0u, 1u, 2u, 3u) < vec4u(FEATURES);
}

fn team_sum(values: vec4f) -> vec4f {
    return reduce(SUM, values);
}

fn team_max(values: vec4f) -> vec4f {
    return reduce(MAX, values);
}

// Whether `agrees` holds in every team that has to leave a loop together with this one.
fn everyone(agrees: bool) -> bool {
    if !USES_MEMORY {
        return all_shuffling(agrees);
    }
    if seat == 0u {
        atomicStore(&someone_objects, 0u);
    }
    workgroupBarrier();
    if !agrees {
        atomicStore(&someone_objects, 1u);
    }
    return workgroupUniformLoad(&someone_objects) == 0u;
}

fn reduce(operation: u32, values: vec4f) -> vec4f {
    // A multiplication fused into the first addition would round differently in each lane.
    var result = conceal(values);
    for (var stage = 0u; stage < SHUFFLE_STAGES; stage++) { // unroll
        result = combine(operation, result, shuffle_xor(result, 1u << stage));
    }
    if NEAR_GROUPS > 1u {
        let first = publish(result, SHUFFLED * NEAR_GROUPS);
        result = select(vec4f(-LARGEST), vec4f(), operation == SUM);
        for (var group = 0u; group < NEAR_GROUPS; group++) { // unroll
            result = combine(operation, result, exchange[first + group]);
        }
    }
    if FAR_GROUPS > 1u {
        let first = publish(result, LANES);
        result = select(vec4f(-LARGEST), vec4f(), operation == SUM);
        for (var group = 0u; group < FAR_GROUPS; group++) { // unroll
            result = combine(operation, result, exchange[first + group * NEAR_GROUPS]);
        }
    }
    return result;
}

// Writes one value for each shuffled group, and returns the first slot of the `span` lanes
// around this one.
fn publish(value: vec4f, span: u32) -> u32 {
    workgroupBarrier();
    if seat % SHUFFLED == 0u {
        exchange[seat / SHUFFLED] = value;
    }
    workgroupBarrier();
    return (seat - seat % span) / SHUFFLED;
}

fn combine(operation: u32, a: vec4f, b: vec4f) -> vec4f {
    return select(max(a, b), a + b, operation == SUM);
}
