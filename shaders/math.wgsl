// Gives the other shaders accurate elementary functions. WGSL's own log, sin and cos promise only
// an absolute error, which for sin and cos is 5e-4. Twin of src/vector_math.rs.

const LARGEST = 3.4e38;
const EPSILON = 1.0 / 8388608.0;
const LN_2 = 0.6931471805599453;
const SQRT_HALF_BITS = 0x3f3504f3u;

// Whether |x| < limit, and so x is a number. Drivers assume that floats are never NaN.
fn is_within(x: f32, limit: f32) -> bool {
    return (bitcast<u32>(x) & 0x7fffffffu) < bitcast<u32>(limit);
}

// The float with this key. Keys ascend as the floats do, so a float can be sought bit by bit.
fn float_of(key: u32) -> f32 {
    return bitcast<f32>(select(~key, key ^ 0x80000000u, key >= 0x80000000u));
}

// The natural logarithm of a positive normal number.
fn ln(x: f32) -> f32 {
    // Splits x into 2^exponent · mantissa with the mantissa in [√½, √2).
    let offset = bitcast<u32>(x) - SQRT_HALF_BITS;
    let exponent = f32(bitcast<i32>(offset) >> 23u);
    let mantissa = bitcast<f32>((offset & 0x007fffffu) + SQRT_HALF_BITS);
    return exponent * LN_2 + twice_atanh((mantissa - 1.0) / (mantissa + 1.0));
}

// ln(1 + z) for z > −1, accurate also where 1 + z would round z away.
fn ln_1p(z: f32) -> f32 {
    if abs(z) <= 0.25 {
        return twice_atanh(z / (z + 2.0));
    }
    return ln(z + 1.0);
}

// ln((1 + s)/(1 − s)) for |s| < 0.172.
fn twice_atanh(s: f32) -> f32 {
    let z = s * s;
    return s * ((((z * (2.0 / 9.0) + 2.0 / 7.0) * z + 2.0 / 5.0) * z + 2.0 / 3.0) * z + 2.0);
}

// eᶻ − 1 − z for |z| ≤ 0.35, by its Taylor series.
fn exp_remainder(z: f32) -> f32 {
    let tail = ((z * (1.0 / 5040.0) + 1.0 / 720.0) * z + 1.0 / 120.0) * z + 1.0 / 24.0;
    return z * z * ((tail * z + 1.0 / 6.0) * z + 0.5);
}

// The sine and cosine of an angle within ±π/4, by their Taylor series.
fn sin_cos(angle: f32) -> vec2f {
    let z = angle * angle;
    let sinc = (((z * (1.0 / 362880.0) - 1.0 / 5040.0) * z + 1.0 / 120.0) * z - 1.0 / 6.0) * z;
    let cosine = (((z * (1.0 / 40320.0) - 1.0 / 720.0) * z + 1.0 / 24.0) * z - 0.5) * z + 1.0;
    return vec2f(angle * (sinc + 1.0), cosine);
}

fn sum_of(quad: vec4f) -> f32 {
    return (quad.x + quad.y) + (quad.z + quad.w);
}

fn max_of(quad: vec4f) -> f32 {
    return max(max(quad.x, quad.y), max(quad.z, quad.w));
}
