// The passes over the weights that the simplex solver makes. Twin of src/engine/cpu/set/face.rs.

// Keeps the coordinates where w + slope·d + shift ≥ 0, and clips the rest to zero.
struct Cut {
    slope: f32,
    shift: f32,
}

// Sums over the coordinates that a cut keeps, and over those that it clips.
struct Face {
    kept: f32,
    kept_d: f32,
    kept_dd: f32,
    clipped_w: f32,
    clipped_wd: f32,
}

fn keeps(cut: Cut, weight: vec4f, d: vec4f) -> vec4<bool> {
    return fma(vec4f(cut.slope), d, weight) >= vec4f(-cut.shift);
}

fn measure(cut: Cut, centre: f32) -> Face {
    var face = Face();
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        let d = x[quad] - centre;
        let is_kept = keeps(cut, w[quad], d) & is_feature(quad);
        absorb(&face, w[quad].x, d.x, is_kept.x);
        absorb(&face, w[quad].y, d.y, is_kept.y);
        absorb(&face, w[quad].z, d.z, is_kept.z);
        absorb(&face, w[quad].w, d.w, is_kept.w);
    }
    let kept = team_sum(vec4f(face.kept, face.kept_d, face.kept_dd, 0.0));
    let clipped = team_sum(vec4f(face.clipped_w, face.clipped_wd, 0.0, 0.0));
    return Face(kept.x, kept.y, kept.z, clipped.x, clipped.y);
}

fn absorb(face: ptr<function, Face>, weight: f32, d: f32, is_kept: bool) {
    let kept_d = select(0.0, d, is_kept);
    let clipped_w = select(weight, 0.0, is_kept);
    face.kept += select(0.0, 1.0, is_kept);
    face.kept_d += kept_d;
    face.kept_dd = fma(kept_d, d, face.kept_dd);
    face.clipped_w += clipped_w;
    face.clipped_wd = fma(clipped_w, d, face.clipped_wd);
}

// Whether two cuts keep the same coordinates.
fn agree(a: Cut, b: Cut, centre: f32) -> bool {
    var differ = false;
    for (var quad = 0u; quad < QUADS; quad++) { // unroll
        let d = x[quad] - centre;
        differ |= any((keeps(a, w[quad], d) != keeps(b, w[quad], d)) & is_feature(quad));
    }
    return team_sum(vec4f(f32(differ))).x == 0.0;
}
