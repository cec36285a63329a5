// Fills a generator's `<drift>` when its true weights never change.

fn current_truth(quad: u32, fixed: vec4f) -> vec4f {
    return fixed;
}
