//! These macros write the interpreter's loops over a block of `K` entries out in full.

/// Runs `$body` for each `$at` below `K`. The accumulator stays in registers only if all its indices
/// are constants, and the compiler would leave the longer loops rolled.
macro_rules! unrolled {
    ($at:ident, $body:expr) => {{
        const { assert!(K <= 20) };
        unrolled!($at, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19)
    }};
    ($at:ident, $body:expr, $($index:literal)+) => {{
        $(if const { $index < K } {
            let $at: usize = $index % K;
            $body;
        })+
    }};
}

/// Sets each entry `$acc` of the accumulator to `$value`, in which each `$name` is its operand's
/// entry. The loop is written once for each mix of scalars and vectors.
macro_rules! update {
    ($block:ident, $at:ident, |$acc:pat_param| $value:expr) => {
        unrolled!($at, {
            let $acc = $block.accumulator[$at];
            $block.accumulator[$at] = $value;
        })
    };
    ($block:ident, $at:ident, |$acc:pat_param, $name:ident $(, $rest:ident)*| $value:expr) => {
        if $name.extent == Extent::Scalar {
            let $name = $block.memory[$name.address as usize];
            update!($block, $at, |$acc $(, $rest)*| $value)
        } else {
            let entries = &$block.memory[$name.at($block.first)..][..K];
            update!($block, $at, |$acc $(, $rest)*| {
                let $name = entries[$at];
                $value
            })
        }
    };
}
