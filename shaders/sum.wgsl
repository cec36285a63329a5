// Sums over many rounds. Twin of src/engine/cpu/sum.rs.

// from chunk import opaque

// Kahan's compensated sum, whose error does not grow with the number of terms.
struct Sum {
    rounded: f32,
    lost: f32,
}

// Without `opaque`, compilers simplify the lost part to zero.
fn add(sum: Sum, term: f32) -> Sum {
    let owed = term + sum.lost;
    let rounded = opaque(sum.rounded + owed);
    return Sum(rounded, owed - opaque(rounded - sum.rounded));
}
