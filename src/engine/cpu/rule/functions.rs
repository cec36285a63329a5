//! Gives each operation of a program its meaning in SIMD lanes, for the machine and the
//! interpreter. As in NumPy, a NaN in an operand makes a NaN. Its twin is `shaders/functions.wgsl`.

use fearless_simd::prelude::*;

use crate::rule::Operation;
use crate::vector_math::{GREATEST_EXP, exp, exp_remainder, ln, ln_1p};

#[inline(always)]
pub fn apply<S: Simd>(operation: Operation, [a, b, c]: [S::f32s; 3]) -> S::f32s {
    let (zero, one) = (S::f32s::splat(a.token(), 0.0), S::f32s::splat(a.token(), 1.0));
    match operation {
        Operation::Copy => a,
        Operation::Abs => a.abs(),
        Operation::Sign => a.abs().simd_gt(0.0).select(one.copysign(a), a),
        Operation::Sqrt => a.sqrt(),
        Operation::Add => a + b,
        Operation::Subtract => a - b,
        Operation::Multiply => a * b,
        Operation::Divide => a / b,
        Operation::Less => a.simd_lt(b).select(one, zero),
        Operation::LessOrEqual => a.simd_le(b).select(one, zero),
        Operation::Equal => a.simd_eq(b).select(one, zero),
        // On x86 and on Arm, `min` and `max` pass on a NaN in their second operand.
        Operation::Minimum => a.simd_eq(a).select(a.min(b), a),
        Operation::Maximum => a.simd_eq(a).select(a.max(b), a),
        Operation::Soft => {
            let size = zero.max(a.abs() - b);
            a.simd_eq(0.0).select(size * 0.0, size.copysign(a))
        }
        Operation::Where => a.simd_eq(0.0).select(c, b),
        Operation::AddProduct => a.mul_add(b, c),
        Operation::SubtractProduct => (-a).mul_add(b, c),
        Operation::SignOfPower if a.simd_ge(0.0).all_true() => one,
        _ => {
            // In place, or every arm above would pass its operands and result through the stack.
            let mut operands = [a, b];
            transcendental::<S>(operation, &mut operands);
            operands[0]
        }
    }
}

/// `soft(value, threshold)`, in half the time, for a threshold that is not negative.
#[inline(always)]
pub fn shrink<S: Simd>(value: S::f32s, threshold: S::f32s) -> S::f32s {
    value - value.max(-threshold).min(threshold)
}

/// Replaces the first operand by the result. These operations are long, and so are compiled once and
/// not into every loop.
#[inline(never)]
fn transcendental<S: Simd>(operation: Operation, operands: &mut [S::f32s; 2]) {
    operands[0].token().vectorize(
        #[inline(always)]
        || {
            let [a, b] = *operands;
            operands[0] = match operation {
                Operation::Exp => whole_exp::<S>(a),
                Operation::Log => whole_ln::<S>(a, ln::<S>(a)),
                Operation::Log1p => whole_ln::<S>(a + 1.0, ln_1p::<S>(a)),
                Operation::Expm1 => {
                    let (is_small, series) = (a.abs().simd_le(0.35), a + exp_remainder::<S>(a));
                    if is_small.all_true() {
                        series
                    } else {
                        is_small.select(series, whole_exp::<S>(a) - 1.0)
                    }
                }
                Operation::SignOfPower => {
                    let one = S::f32s::splat(a.token(), 1.0);
                    let of_whole = (b * 0.5).floor().simd_eq(b * 0.5).select(one, -one);
                    a.simd_lt(0.0)
                        .select(b.floor().simd_eq(b).select(of_whole, one * f32::NAN), one)
                }
                _ => unreachable!("a program has no {operation:?}"),
            }
        },
    )
}

/// eˣ for any x.
#[inline(always)]
fn whole_exp<S: Simd>(x: S::f32s) -> S::f32s {
    x.simd_le(GREATEST_EXP).select(exp::<S>(x), x * f32::INFINITY)
}

/// The logarithm of any x, given the `logarithm` that holds for a positive normal one.
#[inline(always)]
fn whole_ln<S: Simd>(x: S::f32s, logarithm: S::f32s) -> S::f32s {
    let [of_zero, of_negative] = [f32::NEG_INFINITY, f32::NAN];
    let of_small = x
        .simd_ge(0.0)
        .select(S::f32s::splat(x.token(), of_zero), S::f32s::splat(x.token(), of_negative));
    x.simd_ge(f32::MIN_POSITIVE).select(x.simd_le(f32::MAX).select(logarithm, x), of_small)
}

/// The square root of a number from 0 up, to about a unit in the last place. This is faster than the
/// CPU's own, and leaves its divider free.
#[inline(always)]
pub fn iterated_sqrt<S: Simd>(x: S::f32s) -> S::f32s {
    // Halving and negating the exponent guesses 1/√x up to a factor. The two constants are those
    // with which one step of Newton's form then errs least, by 9e-4.
    let guess = S::f32s::from_bits(S::u32s::splat(x.token(), 0x5f0b_3800) - (x.to_bits() >> 1));
    let reciprocal = guess * (-(x * guess)).mul_add(guess, 1.890_99);
    // The true root is this one over √(1 − shortfall), of whose series two terms are enough.
    let root = x * reciprocal;
    let shortfall = (-root).mul_add(reciprocal, 1.0);
    (root * shortfall).mul_add(shortfall.mul_add(0.375, 0.5), root)
}

/// Where a number is finite and not negative. As integers, all others lie at or above infinity.
#[inline(always)]
pub fn is_ordinary<S: Simd>(x: S::f32s) -> S::mask32s {
    x.to_bits().simd_lt(f32::INFINITY.to_bits())
}

/// The square root of any number, with the bits of [`iterated_sqrt`] where that applies.
#[inline(always)]
pub fn any_sqrt<S: Simd>(x: S::f32s) -> S::f32s {
    let is_ordinary = is_ordinary::<S>(x);
    let ordinary = is_ordinary.select(x, S::f32s::splat(x.token(), 0.0));
    is_ordinary.select(iterated_sqrt::<S>(ordinary), x.sqrt())
}

#[cfg(test)]
mod tests {
    use fearless_simd::Level;

    use super::*;
    use crate::vector_math::with_simd;

    fn root(x: f32) -> f32 {
        fn first_lane<S: Simd>(simd: S, x: f32) -> f32 {
            any_sqrt::<S>(S::f32s::splat(simd, x))[0]
        }
        with_simd!(Level::new(), simd => first_lane(simd, x))
    }

    #[test]
    fn a_root_is_at_most_one_float_from_the_rounded_one() {
        let normal = f32::MIN_POSITIVE.to_bits()..=f32::MAX.to_bits();
        for x in normal.step_by(9973).map(f32::from_bits) {
            assert!(root(x).to_bits().abs_diff(x.sqrt().to_bits()) <= 1, "{x:e}");
        }
    }

    #[test]
    fn roots_of_whole_squares_and_of_special_numbers_are_exact() {
        for whole in (0..=4096_u16).map(f32::from) {
            assert_eq!(root(whole * whole), whole);
        }
        assert_eq!(root(f32::INFINITY), f32::INFINITY);
        assert!(root(-1e-30).is_nan() && root(f32::NAN).is_nan());
    }
}
