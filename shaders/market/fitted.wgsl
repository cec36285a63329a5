// Draws a fitted market's returns about their means, for returns.wgsl: L·z, where L·Lᵀ = Σ and z is
// standard normal.

// from host import DRAWN, FIRST_ASSET_BLOCK, QUADS
// from market/returns import AssetQuad
// from normal import four_normals
// from team import quad_index

// The columns of L, each stored as a team's vector.
@group(0) @binding(6) var<storage, read> loadings: array<vec4f>;

var<private> product: array<vec4f, QUADS>;

// Every lane draws all of z, which costs less than passing it round.
fn draw_factors(seed: u32, round: u32) {
    for (var block = 0u; block * 4u < DRAWN; block++) {
        let z = four_normals(seed, round, FIRST_ASSET_BLOCK + block);
        for (var quad = 0u; quad < QUADS; quad++) { // unroll
            product[quad] += z.x * loadings[quad_index(block * 4u, quad)]
                + z.y * loadings[quad_index(block * 4u + 1u, quad)]
                + z.z * loadings[quad_index(block * 4u + 2u, quad)]
                + z.w * loadings[quad_index(block * 4u + 3u, quad)];
        }
    }
}

fn deviations(seed: u32, round: u32, quad: u32, assets: AssetQuad) -> vec4f {
    return product[quad];
}
