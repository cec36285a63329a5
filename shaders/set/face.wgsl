// Makes the passes over the weights for simplex.wgsl. Twin of src/engine/cpu/set/face.rs.

// from host import QUADS
// from chunk import opaque
// from race import w, x
// from team import is_feature, team_sum

// Keeps the coordinates where w + slope·d + shift ≥ 0, and clips the rest to zero.
struct ClipRule {
    slope: f32,
    shift: f32,
}

// Sums over the coordinates that a cut keeps, and over those that it clips.
struct FaceSums {
    kept: f32,
    kept_d: f32,
    kept_dd: f32,
    clipped_w: f32,
    clipped_wd: f32,
    // One bit for each of this lane's coordinates, set if it is kept. A lane has at most 128.
    members: vec4u,
}

// d = x − centre for one quad. Passes that shared d would hold a third vector in registers beside w
// and x, so a pass that follows another on the same centre hides it from the compiler.
fn offsets_afresh(centre: f32, quad: u32) -> vec4f {
    return x[quad] - opaque(centre);
}

fn keeps(cut: ClipRule, d: vec4f, quad: u32) -> vec4<bool> {
    return (fma(vec4f(cut.slope), d, w[quad]) >= vec4f(-cut.shift)) & is_feature(quad);
}

// One quad's bits of `Face.members`. Eight quads fill a word, and unused words cost nothing.
fn as_members(is_kept: vec4<bool>, quad: u32) -> vec4u {
    let bits = select(vec4u(), vec4u(1u, 2u, 4u, 8u) << vec4u(quad % 8u * 4u), is_kept);
    let word = bits.x | bits.y | bits.z | bits.w;
    return select(vec4u(), vec4u(word), vec4u(0u, 1u, 2u, 3u) == vec4u(quad / 8u));
}

fn measure(cut: ClipRule, centre: f32) -> FaceSums {
    var face = FaceSums();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        let d = x[quad] - centre;
        let is_kept = keeps(cut, d, quad);
        face.members |= as_members(is_kept, quad);
        absorb(&face, w[quad].x, d.x, is_kept.x);
        absorb(&face, w[quad].y, d.y, is_kept.y);
        absorb(&face, w[quad].z, d.z, is_kept.z);
        absorb(&face, w[quad].w, d.w, is_kept.w);
    }
    let count = dot(countOneBits(face.members), vec4u(1u));
    let kept = team_sum(vec4f(f32(count), face.kept_d, face.kept_dd, 0.0));
    let clipped = team_sum(vec4f(face.clipped_w, face.clipped_wd, 0.0, 0.0));
    return FaceSums(kept.x, kept.y, kept.z, clipped.x, clipped.y, face.members);
}

fn absorb(face: ptr<function, FaceSums>, weight: f32, d: f32, is_kept: bool) {
    let kept_d = select(0.0, d, is_kept);
    let clipped_w = select(weight, 0.0, is_kept);
    face.kept_d += kept_d;
    face.kept_dd = fma(kept_d, d, face.kept_dd);
    face.clipped_w += clipped_w;
    face.clipped_wd = fma(clipped_w, d, face.clipped_wd);
}

// Whether `cut` keeps the same coordinates as the one that gave `face`.
fn agree(face: FaceSums, cut: ClipRule, centre: f32) -> bool {
    var members = vec4u();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        members |= as_members(keeps(cut, offsets_afresh(centre, quad), quad), quad);
    }
    return team_sum(vec4f(f32(any(members != face.members)))).x == 0.0;
}
