// Gives market/returns.wgsl the random scale that turns a normal draw into one of Student's t. Twin
// of src/data/student.rs.

// from host import LEAST_CHI_SQUARED
// from normal import four_normals

// √((ν − 2)/χ²), which keeps the variance; or 1 if `freedom` is 0.
fn student_scale(seed: u32, round: u32, first_block: u32, freedom: u32) -> f32 {
    if freedom == 0u {
        return 1.0;
    }
    var chi_squared = LEAST_CHI_SQUARED;
    for (var block = 0u; block * 4u < freedom; block++) {
        let is_used = block * 4u + vec4u(0u, 1u, 2u, 3u) < vec4u(freedom);
        let draws = select(vec4f(), four_normals(seed, round, first_block + block), is_used);
        chi_squared += dot(draws, draws);
    }
    return sqrt((f32(freedom) - 2.0) / chi_squared);
}
