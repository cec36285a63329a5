// Starts the race or rows kernel on a device without subgroups, and supplies team.wgsl's `<lanes>`.
// SHUFFLED is 1, so each lane is a group by itself.

// from host import WORKGROUP_SIZE
// from <kernel> import run

struct Invocation {
    workgroup: vec3u,
    in_workgroup: u32,
}

@compute @workgroup_size(WORKGROUP_SIZE)
fn main(
    @builtin(workgroup_id) workgroup: vec3u,
    @builtin(local_invocation_index) in_workgroup: u32,
) {
    run(Invocation(workgroup, in_workgroup));
}

fn seat_of(invocation: Invocation) -> u32 {
    return invocation.in_workgroup;
}

fn all_shuffling(agrees: bool) -> bool {
    return agrees;
}

fn lanes_are_sound(invocation: Invocation) -> bool {
    return true;
}
