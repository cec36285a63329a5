// Draws the built-in market's returns about their means, for returns.wgsl. Each has three parts:
// one market factor, one of ten sectors, and the asset's own noise.

// from host import FIRST_ASSET_BLOCK, SECTOR_VOLATILITY
// from market/returns import AssetQuad, shared_draws
// from normal import four_normals
// from team import quad_index

fn draw_factors(seed: u32, round: u32) {}

fn deviations(seed: u32, round: u32, quad: u32, assets: AssetQuad) -> vec4f {
    let position = quad_index(0u, quad);
    return assets.beta * shared_draws[2].z
        + SECTOR_VOLATILITY * sector_draws(position)
        + assets.volatility * four_normals(seed, round, FIRST_ASSET_BLOCK + position);
}

// Asset i is in sector i mod 10, so the pattern repeats every five quads.
fn sector_draws(position: u32) -> vec4f {
    let phase = position % 5u;
    var draws = shared_draws[0];
    draws = select(draws, shared_draws[1], phase == 1u);
    draws = select(draws, vec4f(shared_draws[2].xy, shared_draws[0].xy), phase == 2u);
    draws = select(draws, vec4f(shared_draws[0].zw, shared_draws[1].xy), phase == 3u);
    return select(draws, vec4f(shared_draws[1].zw, shared_draws[2].xy), phase == 4u);
}
