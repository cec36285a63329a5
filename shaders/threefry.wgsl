// Gives normal.wgsl and uniform.wgsl their random bits, by Threefry-4x32 with 13 rounds (Salmon et
// al., SC 2011). Twin of src/data/threefry.rs.

fn threefry(key: vec4u, counter: vec4u) -> vec4u {
    let parity = key.x ^ key.y ^ key.z ^ key.w ^ 0x1bd11bdau;
    var words = four_rounds(counter + key, vec4u(10, 11, 13, 23), vec4u(26, 21, 27, 5));
    words += vec4u(key.yzw, parity + 1u);
    words = four_rounds(words, vec4u(6, 17, 25, 18), vec4u(20, 11, 10, 20));
    words += vec4u(key.zw, parity, key.x + 2u);
    words = four_rounds(words, vec4u(10, 11, 13, 23), vec4u(26, 21, 27, 5));
    words += vec4u(key.w, parity, key.x, key.y + 3u);
    return one_round(words, 6u, 20u).xwzy;
}

fn four_rounds(words: vec4u, first: vec4u, second: vec4u) -> vec4u {
    let halfway = one_round(one_round(words, first.x, second.x), first.y, second.y);
    return one_round(one_round(halfway, first.z, second.z), first.w, second.w);
}

// Mixes the two pairs of words, then swaps words 1 and 3.
fn one_round(words: vec4u, first_rotation: u32, second_rotation: u32) -> vec4u {
    let sums = words.xz + words.yw;
    let rotations = vec2u(first_rotation, second_rotation);
    let mixed = ((words.yw << rotations) | (words.yw >> (32u - rotations))) ^ sums;
    return vec4u(sums.x, mixed.y, sums.y, mixed.x);
}
