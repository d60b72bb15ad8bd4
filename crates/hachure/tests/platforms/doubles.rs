//! HLSL computes most functions of doubles from simpler ones. MSL and WGSL have no doubles.
//!
//! glslang lacks the `asuint` that takes a double apart, so the evaluator runs those that need it, before and after the
//! lowering.

use crate::kernel::HLSL;
use crate::library::{Match, agree};
use hachure::{Kind, Source};
use hachure_ir::{Module, Op, Scalar};
use hachure_oracle::generate;
use hachure_passes::legalize::library::{expand_library, is_derived_for_doubles, is_particular_to_glsl};
use hachure_testkit::Random;
use hachure_testkit::platforms::Route;

/// Subtracting the leading digits shows those that a float would have lost.
///
/// `min` is not here, because glslang computes it with floats.
#[test]
fn doubles_keep_their_precision_in_hlsl() {
    let rows = [
        "sign(d - e)",
        "step(d, e)",
        "mix(d, e, dvec4(c)) - 1e10lf",
        "dot(d, dvec4(1, -1, 1, -1))",
        "smoothstep(d - 9.0lf, d + 9.0lf, e)",
        "dmat2(d) * dvec2(1, -1), dvec2(1, -1) * dmat2(e)",
    ];
    let rows = rows.map(|row| format!("dvec4 d = dvec4(a) + 1e10lf, e = dvec4(b) + 1e10lf; {row}"));
    agree(&HLSL, Match::Within(1e-3), &rows.each_ref().map(String::as_str));
}

/// Each row comes with how many of the last bits of its result may differ.
#[test]
fn functions_of_doubles_evaluate_the_same_when_spelled_out() {
    let rows = [
        ("trunc(x)", 0),
        ("floor(x)", 0),
        ("ceil(x)", 0),
        ("roundEven(x)", 0),
        ("roundEven(double(int(word) >> 20) / 2.0lf)", 0),
        ("fract(x)", 0),
        ("modf(x, whole) + 2.0lf * whole", 0),
        ("frexp(x * x * 1e-280lf, exponent)", 0),
        ("frexp(x * 1e280lf, exponent) * double(exponent)", 0),
        ("ldexp(x, int(word % 1800u) - 900)", 0),
        ("double(isinf(x * 1e300lf)) + 2.0lf * double(isnan(x * 1e300lf - x * 2e300lf))", 0),
        ("sqrt(abs(x))", 2),
        ("sqrt(ldexp(abs(x), int(word % 1800u) - 900))", 2),
        ("inversesqrt(abs(x) + 1e-9lf)", 3),
        ("length(dvec3(x, 3, x))", 3),
        ("normalize(dvec2(x, 3)).y", 3),
        ("determinant(dmat2(x, -1, 5, x))", 2),
    ];
    let mut random = Random::new(0);
    let words = Vec::from_iter((0..4).chain((0..60).map(|_| random.word())));
    for (row, loose_bits) in rows {
        let [(low, lowered_low), (high, lowered_high)] = ["x", "y"].map(|half| evaluate(row, half, &words));
        for (at, word) in words.iter().enumerate() {
            let join = |low: &[u32], high: &[u32]| u64::from(high[at]) << 32 | u64::from(low[at]);
            let (expected, found) = (join(&low, &high), join(&lowered_low, &lowered_high));
            let (x, y) = (f64::from_bits(found), f64::from_bits(expected));
            assert!(x == y || found.abs_diff(expected) < 1 << loose_bits, "`{row}` is {x:e}, not {y:e}, for {word:#x}");
        }
    }
}

/// One half of a row's results, before and after the lowering. `x` has any sign, and up to 63 bits before its point.
fn evaluate(row: &str, half: &str, words: &[u32]) -> (Vec<u32>, Vec<u32>) {
    let glsl = format!(
        "layout(binding = 0) buffer Given {{ uint given[]; }};
        layout(binding = 1) buffer Results {{ uint results[]; }};
        layout(local_size_x = 1) in;
        void main() {{
            uint word = given[gl_GlobalInvocationID.x];
            double x = double(int(word)) * double(1u << (word & 31u)) / double(3u << (word >> 5 & 30u)), whole;
            int exponent;
            results[gl_GlobalInvocationID.x] = unpackDouble2x32({row}).{half};
        }}"
    );
    let source = format!("#version 460\n{glsl}");
    let spirv = Route::REFERENCE.compile(&Source::glsl(&source, Kind::Compute)).to_bytes();
    let mut module = Module::default();
    hachure_spirv::Reader::default().read(&spirv, &mut module).unwrap();
    let before = generate::outputs(&module, words).unwrap_or_else(|error| panic!("`{row}`: {error}"));
    expand_library(&mut module, &|module, body, inst| {
        let is_double = inst.ty.scalar() == Some(Scalar::F64);
        is_double && (is_derived_for_doubles(inst.op) || inst.op == Op::Ldexp)
            || is_particular_to_glsl(module, body, inst)
    })
    .unwrap();
    assert!(
        !module.has_op(|op| matches!(op, Op::Trunc | Op::Floor | Op::Ldexp | Op::UnpackDouble2x32)),
        "`{row}` was not lowered"
    );
    (before, generate::outputs(&module, words).unwrap_or_else(|error| panic!("`{row}`, lowered: {error}")))
}
