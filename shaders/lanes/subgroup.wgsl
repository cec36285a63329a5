// Starts the race or rows kernel on a device with subgroups, and supplies team.wgsl's `<lanes>`.

// from host import SHUFFLED, WORKGROUP_SIZE
// from <kernel> import run

struct Invocation {
    workgroup: vec3u,
    subgroup: u32,
    subgroup_size: u32,
    in_subgroup: u32,
}

// The built-ins are separate arguments, as in a struct naga turns them into HLSL that DXC rejects.
@compute @workgroup_size(WORKGROUP_SIZE)
fn main(
    @builtin(workgroup_id) workgroup: vec3u,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_size) subgroup_size: u32,
    @builtin(subgroup_invocation_id) in_subgroup: u32,
) {
    run(Invocation(workgroup, subgroup, subgroup_size, in_subgroup));
}

// local_invocation_index need not follow the subgroups, so the seat is built from them.
fn seat_of(invocation: Invocation) -> u32 {
    return invocation.subgroup * invocation.subgroup_size + invocation.in_subgroup;
}

fn shuffle_xor(value: vec4f, mask: u32) -> vec4f {
    return subgroupShuffleXor(value, mask);
}

fn all_shuffling(agrees: bool) -> bool {
    return subgroupAll(agrees);
}

// Whether the subgroup is full, and at least as wide as the host assumed.
fn lanes_are_sound(invocation: Invocation) -> bool {
    let size = invocation.subgroup_size;
    return size >= SHUFFLED && subgroupAdd(invocation.in_subgroup) == size * (size - 1u) / 2u;
}
