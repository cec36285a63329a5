//! Supplies the elementary functions that `fearless_simd` lacks to `engine::cpu` and
//! `data::normal`. `shaders/math.wgsl` is the GPU's version.
//! Nothing here fuses a multiply with an add, so every CPU gives the same bits.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use fearless_simd::prelude::*;

/// `fearless_simd::dispatch!` without its copy for SSE4.2. Each copy of the CPU engine is slow to
/// compile, and the few processors without AVX2 get the same bits from SSE2.
macro_rules! with_simd {
    ($level:expr, $simd:pat => $work:expr) => {{
        let level: fearless_simd::Level = $level;
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!(level, $simd => $work);
        #[cfg(target_arch = "x86_64")]
        let result = match (level.as_avx512(), level.as_avx2(), level.as_sse2()) {
            (Some(simd @ $simd), ..) => Simd::vectorize(simd, #[inline(always)] || $work),
            (_, Some(simd @ $simd), _) => Simd::vectorize(simd, #[inline(always)] || $work),
            (.., Some($simd)) => $work,
            _ => unreachable!("every x86-64 processor has SSE2"),
        };
        result
    }};
}

pub(crate) use with_simd;

/// The natural logarithm of positive normal numbers, to 3e-7 relative.
#[inline(always)]
pub fn ln<S: Simd>(x: S::f32s) -> S::f32s {
    // Splits x into 2^exponent · mantissa with the mantissa in [√½, √2).
    let offset = x.to_bits() - FRAC_1_SQRT_2.to_bits();
    let exponent: S::f32s = (offset.cast_signed() >> 23).to_float();
    let mantissa = S::f32s::from_bits((offset & 0x007f_ffff) + FRAC_1_SQRT_2.to_bits());
    exponent * LN_2 + twice_atanh::<S>((mantissa - 1.0) / (mantissa + 1.0))
}

/// `ln(1 + z)` for z > −1, accurate also where `1 + z` would round z away.
#[inline(always)]
pub fn ln_1p<S: Simd>(z: S::f32s) -> S::f32s {
    let is_small = z.abs().simd_le(0.25);
    let series = twice_atanh::<S>(z / (z + 2.0));
    if is_small.all_true() { series } else { is_small.select(series, ln::<S>(z + 1.0)) }
}

/// `ln((1 + s)/(1 − s))` for |s| < 0.172.
#[inline(always)]
fn twice_atanh<S: Simd>(s: S::f32s) -> S::f32s {
    let z = s * s;
    s * ((((z * (2.0 / 9.0) + 2.0 / 7.0) * z + 2.0 / 5.0) * z + 2.0 / 3.0) * z + 2.0)
}

/// The greatest x for [`exp`], which is near the greatest whose result fits float32.
pub const GREATEST_EXP: f32 = 88.0;

/// eˣ for x up to [`GREATEST_EXP`], and 0 below −87.
#[inline(always)]
pub fn exp<S: Simd>(x: S::f32s) -> S::f32s {
    // ln 2 in two parts, the first so short that its multiples are exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    let twos = (x * LOG2_E).round_ties_even();
    let rest = x - twos * LN_2_HIGH - twos * LN_2_LOW;
    let power = S::f32s::from_bits(((twos.to_int::<S::i32s>() + 127) << 23).cast_unsigned());
    x.simd_ge(-87.0)
        .select(power * (exp_remainder::<S>(rest) + rest + 1.0), S::f32s::splat(x.token(), 0.0))
}

/// `eᶻ − 1 − z` for |z| ≤ 0.35, by its Taylor series.
#[inline(always)]
pub fn exp_remainder<S: Simd>(z: S::f32s) -> S::f32s {
    let tail = ((z * (1.0 / 5040.0) + 1.0 / 720.0) * z + 1.0 / 120.0) * z + 1.0 / 24.0;
    z * z * ((tail * z + 1.0 / 6.0) * z + 0.5)
}

/// The sine and cosine of an angle within ±π/4, by their Taylor series.
#[inline(always)]
pub fn sin_cos<S: Simd>(angle: S::f32s) -> (S::f32s, S::f32s) {
    let z = angle * angle;
    let sinc = (((z * (1.0 / 362_880.0) - 1.0 / 5040.0) * z + 1.0 / 120.0) * z - 1.0 / 6.0) * z;
    let cos = (((z * (1.0 / 40_320.0) - 1.0 / 720.0) * z + 1.0 / 24.0) * z - 0.5) * z + 1.0;
    (angle * (sinc + 1.0), cos)
}

/// The greatest float in each lane that `is_low_enough`, which must hold for all below it too. The
/// search goes bit by bit, on keys that ascend as the floats do.
#[inline(always)]
pub fn greatest_float<S: Simd>(simd: S, is_low_enough: impl Fn(S::f32s) -> S::mask32s) -> S::f32s {
    let mut key = S::u32s::splat(simd, 0);
    for bit in (0..32).rev() {
        let tried = key | (1 << bit);
        key = is_low_enough(float_of::<S>(tried)).select(tried, key);
    }
    float_of::<S>(key)
}

#[inline(always)]
fn float_of<S: Simd>(key: S::u32s) -> S::f32s {
    const SIGN: u32 = 1 << 31;
    S::f32s::from_bits(key.simd_ge(SIGN).select(key ^ SIGN, !key))
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    fn all_functions<S: Simd>(simd: S, x: f32) -> [f64; 6] {
        let x = S::f32s::splat(simd, x);
        let (sin, cos) = sin_cos::<S>(x);
        [ln::<S>(x), ln_1p::<S>(x), sin, cos, exp::<S>(x), exp_remainder::<S>(x)]
            .map(|lanes| f64::from(lanes[0]))
    }

    fn evaluate(x: f32) -> [f64; 6] {
        dispatch!(Level::new(), simd => all_functions(simd, x))
    }

    fn assert_close(found: f64, exact: f64) {
        assert!((found - exact).abs() <= 3e-7 * exact.abs(), "{found} is not {exact}");
    }

    #[test]
    fn logarithms_are_accurate_over_twenty_decades() {
        for x in (-1200..800).map(|step| 10f32.powf(step as f32 / 100.0)) {
            assert_close(evaluate(x)[0], f64::from(x).ln());
            assert_close(evaluate(x)[1], f64::from(x).ln_1p());
            if x < 1.0 {
                assert_close(evaluate(-x)[1], f64::from(-x).ln_1p());
            }
        }
    }

    #[test]
    fn exponentials_are_accurate_down_to_underflow() {
        for x in (-8700..8800).map(|step| step as f32 / 100.0) {
            assert_close(evaluate(x)[4], f64::from(x).exp());
            let z = x / 260.0;
            assert_close(evaluate(z)[5], f64::from(z).exp_m1() - f64::from(z));
        }
        assert_eq!([evaluate(-88.0)[4], evaluate(-1e30)[4]], [0.0; 2]);
    }

    #[test]
    fn sine_and_cosine_are_accurate_over_a_quarter_turn() {
        for angle in (-785..=785).map(|step| step as f32 / 1000.0) {
            assert_close(evaluate(angle)[2], f64::from(angle).sin());
            assert_close(evaluate(angle)[3], f64::from(angle).cos());
        }
    }
}
