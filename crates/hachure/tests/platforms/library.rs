//! The functions of GLSL's library give what they give as SPIR-V, whether a target has them or they are spelled out.

use crate::kernel::{HLSL, NARROW_TYPES, PLATFORMS, check, dispatches_of, judge_all, with_other_operations};
use hachure::Source;
use hachure_testkit::Random;
use hachure_testkit::platforms::{Host, Inputs, Language};

const INVOCATIONS: usize = 96;

/// How the words of two results are compared.
#[derive(Clone, Copy)]
pub enum Match {
    Bits,
    /// As floats, within this share of the larger of 1 and the expected value.
    Within(f32),
}

impl Match {
    fn holds(self, found: u32, expected: u32) -> bool {
        let (x, y) = (f32::from_bits(found), f32::from_bits(expected));
        let is_near = |share: f32| (x - y).abs() <= share * y.abs().max(1.0) || x.is_nan() && y.is_nan();
        found == expected || matches!(self, Match::Within(share) if is_near(share))
    }
}

/// The operands of one invocation: `a`, `b` and `c`, the `special` floats, and `u` and `v`.
fn operands(random: &mut Random) -> [[u32; 4]; 6] {
    let edges = [0, 1, 2, 0x7f, 0x80, 0xff, 0x7fff, 0x8000, 0xffff, 0x7fff_ffff, 0x8000_0000, 0xffff_fffe, u32::MAX];
    let specials = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 0.0, -0.0, 1.0, -2.5, f32::MAX, f32::MIN_POSITIVE];
    let mut lane = |operand| match operand {
        // Many are halves and whole numbers, where rounding differs. None is zero.
        0..3 if random.below(3) == 0 => (random.pick(&[-0.5, 0.5_f32]) * (1 + random.below(8)) as f32).to_bits(),
        0..3 => ((random.below(512) as f32 - 255.5) / 64.0).to_bits(),
        3 => random.pick(&specials).to_bits(),
        _ if random.below(2) == 0 => random.pick(&edges),
        _ => random.word() >> random.pick(&[0, 0, 9, 23]),
    };
    std::array::from_fn(|operand| std::array::from_fn(|_| lane(operand)))
}

/// Runs each row, which is an expression of up to four lanes, or statements and then such an expression.
#[track_caller]
pub fn agree(languages: &[Language], how: Match, rows: &[&str]) {
    agree_with_exchanges(languages, how, rows, &[]);
}

#[track_caller]
fn agree_with_exchanges(languages: &[Language], how: Match, rows: &[&str], exchanges: &[(&str, &str)]) {
    let mut glsl = format!(
        "{NARROW_TYPES}struct Operands {{ vec4 a, b, c, special; uvec4 u, v; }};
        layout(binding = 0) writeonly buffer Results {{ uvec4 results[]; }};
        layout(binding = 1) readonly buffer Given {{ Operands given[]; }};
        layout(local_size_x = 1) in;
        void main() {{
            uint id = gl_GlobalInvocationID.x;
            vec4 a = given[id].a, b = given[id].b, c = given[id].c, special = given[id].special;
            uvec4 u = given[id].u, v = given[id].v;
            ivec4 i = ivec4(u), j = ivec4(v);\n"
    );
    for (index, row) in rows.iter().enumerate() {
        let (statements, value) = row.rsplit_once(';').unwrap_or(("", row));
        let value = match how {
            Match::Bits => format!("uvec4({value})"),
            Match::Within(_) => format!("floatBitsToUint(vec4({value}))"),
        };
        glsl += &format!("{{ {statements}; results[id * {} + {index}] = {value}; }}\n", rows.len());
    }
    let spirv = with_other_operations(&(glsl + "}"), exchanges);
    let (source, mut random, groups) = (Source::spirv_words(&spirv), Random::new(0), [INVOCATIONS as u32, 1, 1]);
    let given = Vec::from_iter((0..INVOCATIONS).map(|_| operands(&mut random)));
    let inputs = Inputs::default().buffer(0, &vec![[0x5555_5555; 4]; INVOCATIONS * rows.len()]).buffer(1, &given);
    let reference = Host::new().compute(&dispatches_of(&[Language::Spirv], &source, groups, &inputs)[..1]).remove(0);
    let expected = reference.unwrap().read::<[u32; 4]>(0);
    judge_all(&dispatches_of(languages, &source, groups, &inputs), |_, after| {
        let found = after.read::<[u32; 4]>(0);
        let differs = |&at: &usize| (0..4).any(|lane| !how.holds(found[at][lane], expected[at][lane]));
        let faults = String::from_iter(rows.iter().enumerate().filter_map(|(index, row)| {
            let at = (index..found.len()).step_by(rows.len()).find(differs)?;
            Some(format!("\n`{row}` is {:x?}, not {:x?}, for {:x?}", found[at], expected[at], given[at / rows.len()]))
        }));
        if faults.is_empty() { Ok(()) } else { Err(faults) }
    });
}

#[test]
fn rounding_and_exponents_are_exact() {
    let rows = [
        "roundEven(a)",
        "trunc(a)",
        "floor(a)",
        "ceil(a)",
        "fract(a)",
        "sign(a)",
        "abs(a)",
        "step(a, b)",
        "min(a, b)",
        "max(a, b.x)",
        "clamp(a, -abs(b), abs(c))",
        "mix(a, b, lessThan(a, c))",
        "vec4 whole; modf(a, whole)",
        "vec4 whole; modf(a, whole); whole",
        "ivec4 e; frexp(a * 1e20, e)",
        "ivec4 e; frexp(a * 1e-20, e); e",
        "int e; float m = frexp(a.x - a.x * float(id % 2), e); m, e, 0, 0",
        "ldexp(a, ivec4(u % 230u) - 115)",
        "ldexp(a.x, 100)",
        "ivec4(a * 3.0)",
        "uvec4(abs(a) * 1e9)",
        "i >> 8",
        "u >> 8",
    ];
    agree(&PLATFORMS, Match::Within(0.0), &rows);
}

#[test]
fn functions_of_floats_are_close() {
    let rows = [
        "mod(a, b + 0.001)",
        "mod(a, 0.5)",
        "mod(a.x, -2.0)",
        "radians(a)",
        "degrees(a)",
        "fma(a, b, c)",
        "mix(a, b, c)",
        "smoothstep(-abs(a), abs(b), c)",
        "inversesqrt(abs(a))",
        "pow(abs(a), b)",
        "exp(a)",
        "log2(abs(a))",
        "sin(a)",
        "cos(a)",
        "tan(a / 4.0)",
        "asin(a / 4.1)",
        "acos(a / 4.1)",
        "atan(a)",
        "atan(a, b)",
        "sinh(a)",
        "cosh(a)",
        "tanh(a)",
        "asinh(a)",
        "acosh(abs(a) + 1.0)",
        "atanh(a / 4.1)",
        "length(a), length(a.x), distance(a.xy, b.xy), distance(a.x, b.x)",
        "normalize(a.xyz), normalize(a.w)",
        "cross(a.xyz, b.xyz), dot(a.w, b.w)",
        "reflect(a.xyz, normalize(b.xyz)), reflect(a.w, sign(b.w))",
        "refract(normalize(a.xyz), normalize(b.xyz), 1.3), refract(a.w / 4.0, sign(b.w), 1.3)",
        "faceforward(a.xyz, b.xyz, c.xyz), faceforward(a.w, b.w, c.w)",
        "faceforward(a.xy, b.xy, vec2(b.y, -b.x)), 0, 0",
    ];
    // The driver's arcsine is this coarse.
    agree(&PLATFORMS, Match::Within(1e-3), &rows);
}

#[test]
fn matrices_multiply_and_invert() {
    let rows = [
        "mat2x4(a, b) * c.xy",
        "c * mat2x4(a, b), 0, 0",
        "mat2(a) * mat2(b)",
        "mat4x2(a, b) * mat2x4(b, c)",
        "(mat2x3(a, b.xy) * mat3x2(b, c.xy))[id % 3], 0",
        "transpose(mat3x4(a, b, c))[id % 4], 0",
        "outerProduct(a, b.xyz)[id % 3]",
        "matrixCompMult(mat2(a), mat2(b))",
        "mat2(a) / mat2(b) - mat2(c) * a.x",
        "-mat2(a) + b.x",
        "mat2 m = mat2(a); m *= mat2(b); m",
        "vec2 p = a.xy; p *= mat2(b); p, p",
        "mat4(mat2(a))[id % 4]",
        "determinant(mat2(a)), determinant(mat3(a, b, c.x)), determinant(mat4(a, b, c, a.wzyx)), 0",
        "10.0 * inverse(mat2(a) + mat2(9))",
        "10.0 * inverse(mat3(a, b, c.x) + mat3(13))[id % 3], 0",
        "10.0 * inverse(mat4(a, b, c, a.wzyx) + mat4(17))[id % 4]",
        "mat2(a) == mat2(a.xyz, id % 2 == 0 ? a.w : b.w)",
    ];
    agree(&PLATFORMS, Match::Within(1e-4), &rows);
}

#[test]
fn infinities_and_nans_are_told_apart() {
    let rows = [
        "isnan(special)",
        "isinf(special)",
        "isnan(special.x), isinf(special.y), special.z > special.w, special.z == special.w",
        "lessThan(special, a)",
        "not(greaterThanEqual(special, a))",
        "!(special.x < a.x), !(special.x > a.x), !(special.x <= a.x), special.x >= a.x",
        "lessThan(special, vec4(uintBitsToFloat(0x7f800000u)))",
    ];
    agree(&PLATFORMS, Match::Bits, &rows);
    // WGSL leaves `!=` open for a NaN, and naga makes it false.
    agree(&[Language::Msl, HLSL[1]], Match::Bits, &["notEqual(special, special.yzwx)"]);
}

#[test]
fn operations_that_only_spirv_has_keep_their_meaning() {
    let floats = ["mod(a, b + 0.001)", "min(special, a)", "max(a, special)", "clamp(special, -abs(a), abs(b))"];
    let exchanges = [("OpFMod", "OpFRem"), ("FMin", "NMin"), ("FMax", "NMax"), ("FClamp", "NClamp")];
    agree_with_exchanges(&PLATFORMS, Match::Within(1e-4), &floats, &exchanges);
    let rows =
        ["lessThan(special, a)", "equal(special, special.yzwx)", "u >> (v & 31u)", "max(i, j)", "lessThan(u, v)"];
    let exchanges = [
        ("OpFOrdLessThan", "OpFUnordLessThan"),
        ("OpFOrdEqual", "OpFUnordEqual"),
        ("OpShiftRightLogical", "OpShiftRightArithmetic"),
        ("SMax", "UMax"),
        ("OpULessThan", "OpSLessThan"),
    ];
    agree_with_exchanges(&PLATFORMS, Match::Bits, &rows, &exchanges);
    agree_with_exchanges(
        &PLATFORMS,
        Match::Within(1e-3),
        &["-(a * 1.2345)", "isinf(-(a * 1e7))", "1e9 * -(a * 1e-6)"],
        &[("OpFNegate", "OpQuantizeToF16")],
    );
}

#[test]
fn integers_wrap_and_keep_their_signs() {
    let rows = [
        "i + j",
        "i - j",
        "i * j",
        "-i",
        "~i",
        "abs(i)",
        "sign(i)",
        "i.x * j.x + i.y, -i.x, abs(i.y), i.z - j.z",
        "i / (j >> 1 << 1 | 2)",
        "u / (v | 1u)",
        "u % (v | 1u)",
        "(i & 0x7fffffff) % (j & 0xffff | 1)",
        "i << (v & 31u)",
        "i >> (j & 31)",
        "u >> (j.x & 31)",
        "min(i, j)",
        "max(u, v)",
        "clamp(i, -5, j & 0xffff)",
        "lessThan(i, j)",
        "lessThan(u, v)",
        "mix(i, j, equal(u & 1u, uvec4(0)))",
        "any(lessThan(i, j)), all(lessThan(u, v)), i.x < 0 ^^ j.x < 0, i == j",
        "bvec4 m = lessThan(i, j); m[id % 4] = u.x > v.x; m",
        "ivec4 w = i; w[id % 4] = j[u.x % 4]; w.zx = w.xy; w",
    ];
    agree(&PLATFORMS, Match::Bits, &rows);
}

/// lavapipe gets these wrong as SPIR-V: a remainder has the dividend's sign there, and 2 to the 128th overflows.
#[test]
fn remainders_and_extreme_exponents_have_known_values() {
    let glsl = "
        layout(binding = 1) readonly buffer Given { ivec4 dividends, divisors; int exponent; float tiny; };
        layout(local_size_x = 1) in;
        void main() {
            for (int i = 0; i < 4; i++) results[i] = (dividends % divisors)[i];
            results[4] = int(ldexp(tiny, exponent));
        }";
    let given = [7, -7, 7, -6, 3, 3, -3, -3, 128, 0x0240_0000, 0, 0];
    check(&PLATFORMS, glsl, [1; 3], Inputs::default().buffer(1, &given), &[1, 2, -2, 0, 48]);
}

#[test]
fn bits_are_counted_moved_and_carried() {
    let field = "int at = int(v.x % 33u), count = int(v.y % uint(33 - at));";
    let fields = [
        "bitfieldExtract(u, at, count)",
        "bitfieldExtract(i, at, count)",
        "bitfieldInsert(u, v, at, count)",
        "bitfieldInsert(i.x, j.z, at, count)",
    ];
    let fields = fields.map(|row| format!("{field} {row}"));
    let rows = [
        "bitfieldExtract(i, 0, 32)",
        "bitfieldInsert(u, v, 0, 32)",
        "bitfieldExtract(i, 32, 0)",
        "bitfieldExtract(i, 7, 9)",
        "bitCount(u)",
        "bitCount(i)",
        "bitfieldReverse(u)",
        "bitfieldReverse(i)",
        "findLSB(u)",
        "findLSB(i)",
        "findMSB(u)",
        "findMSB(i)",
        "findMSB(i.x), findMSB(u.y), findLSB(i.z), bitCount(i.w)",
        "uvec2 carry; uvec2 sum = uaddCarry(u.xy, v.xy, carry); sum, carry",
        "uvec2 borrow; uvec2 rest = usubBorrow(u.xy, v.xy, borrow); rest, borrow",
        "uvec2 high, low; umulExtended(u.xy, v.xy, high, low); high, low",
        "ivec2 high, low; imulExtended(i.xy, j.xy, high, low); high, low",
        "int high, low; imulExtended(i.z, j.z, high, low); high, low, 0, 0",
    ];
    agree(&PLATFORMS, Match::Bits, &Vec::from_iter(fields.iter().map(String::as_str).chain(rows)));
}

#[test]
fn floats_are_packed_and_unpacked() {
    // A tie may round either way, so the operands are moved off the halves.
    let packed = [
        "packUnorm4x8(a * 0.37), packSnorm4x8(a * 0.37), packUnorm2x16(a.xy * 0.37), packSnorm2x16(a.xy * 0.37)",
        "packHalf2x16(a.xy), packHalf2x16(b.zw * 1024.0), floatBitsToInt(a.x), floatBitsToUint(intBitsToFloat(i.x & 0x3fffffff | 0x800000))",
    ];
    agree(&PLATFORMS, Match::Bits, &packed);
    let unpacked = [
        "unpackUnorm4x8(u.x)",
        "unpackSnorm4x8(u.x)",
        "unpackUnorm2x16(u.x), unpackSnorm2x16(u.y)",
        "unpackHalf2x16(u.x & 0xbfffbfffu), unpackHalf2x16(u.y & 0xfbfffbffu)",
    ];
    agree(&PLATFORMS, Match::Within(2e-7), &unpacked);
}
