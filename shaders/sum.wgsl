// Keeps the tallies' float32 sums accurate over many rounds. Twin of src/engine/cpu/sum.rs.

// from chunk import opaque

// Kahan's compensated sum, whose error does not grow with the number of terms.
struct KahanSum {
    rounded: f32,
    lost: f32,
}

// Without `opaque`, compilers simplify the lost part to zero.
fn add(sum: KahanSum, term: f32) -> KahanSum {
    let owed = term + sum.lost;
    let rounded = opaque(sum.rounded + owed);
    return KahanSum(rounded, owed - opaque(rounded - sum.rounded));
}
