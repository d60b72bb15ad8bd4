//! bfloat16, the floats of 8 and 4 bits, and long vectors.

use crate::inputs::{Listing, assert_refused, input};
use crate::{assert_has, compile};
use hachure::reflection::Number;
use hachure::{Kind, SpecValue, Target};
use hachure_ir::{Decoration, Op};

/// A shader that stores an expression of a type.
fn storing(ty: &str, expression: &str) -> (String, Kind) {
    let extensions = "bfloat16 float_e5m2 float_e4m3 float_e2m1 shader_explicit_arithmetic_types".split(' ');
    let head: String = extensions.map(|name| format!("#extension GL_EXT_{name} : require\n")).collect();
    (format!("#version 460\n{head}buffer B {{ {ty} x; }}; void main() {{ {expression}; }}"), Kind::Compute)
}

#[test]
fn constants_have_the_bits_of_their_own_encoding() {
    let cases = [
        ("bfloat16_t", "bfloat16_t(1.5)", 0x3fc0),
        ("bfloat16_t", "bfloat16_t(-3)", 0xc040),
        ("bfloat16_t", "bfloat16_t(1.01171875)", 0x3f82),
        ("bfloat16_t", "bfloat16_t(1.5hf)", 0x3fc0),
        ("bfloat16_t", "floate4m3_t(448.0)", 0x43e0),
        ("floate5m2_t", "floate5m2_t(1.5)", 0x3e),
        ("floate4m3_t", "fe4m3vec2(0.0, 1.5).y", 0x3c),
        ("float", "uintBitsToBFloat16EXT(0x3c00us)", 0x3c00_0000),
        ("float", "-1.5fe2m1", 0xbfc0_0000),
        ("int", "int(bfloat16_t(300.7))", 300),
    ];
    for (ty, expression, bits) in cases {
        for listing in Listing::both(&storing(ty, &format!("x = {expression}"))) {
            assert_eq!(listing.constants(&listing.one(Op::Store)[1..]), [bits], "{expression}");
        }
    }
}

#[test]
fn the_optimizer_leaves_their_conversions_to_the_device() {
    let [_, optimized] = Listing::both(&storing("float", "float one; one = 1.1; x = bfloat16_t(one)"));
    assert_eq!(optimized.all(Op::FConvert).len(), 2);
    assert_eq!(optimized.capabilities(), "BFloat16TypeKHR");
}

#[test]
fn each_type_has_its_encoding_its_capability_and_its_size() {
    for listing in Listing::both(&input("encoded.comp")) {
        let mut floats = Vec::from_iter(listing.all(Op::TypeFloat).into_iter().map(|words| &words[1..]));
        floats.sort();
        assert_eq!(floats, [&[4, 4225][..], &[8, 4214], &[8, 4215], &[16, 0], &[32]]);
        let capabilities =
            "BFloat16DotProductKHR BFloat16TypeKHR BitcastExtractEXT Float4EXT Float8EXT Int8 StorageBuffer8BitAccess";
        assert_eq!(listing.capabilities(), capabilities);
        assert_eq!(Vec::from_iter(listing.all(Op::MemberDecorate).iter().map(|words| words[3])), [0, 2, 8, 14, 16, 32]);
        let mark = Decoration::SaturatedToLargestFloat8NormalConversionEXT.0;
        let saturated = listing.all(Op::Decorate).into_iter().find(|words| words[1] == mark).unwrap()[0];
        assert!(listing.all(Op::FConvert).iter().any(|words| words[1] == saturated));
    }
}

#[test]
fn a_specialization_constant_is_a_number_to_the_host() {
    let (text, kind) = storing("bfloat16_t", "x = k");
    let text = text.replace("buffer B", "layout(constant_id = 3) const bfloat16_t k = bfloat16_t(2.5); buffer B");
    let output = compile(&text, kind, Target::Spirv, |_| {}).unwrap();
    assert_eq!(output.reflection().unwrap().specialization_constants[0].default, Number::Float(2.5));
    let fixed = compile(&text, kind, Target::Ir, |options| options.specializations = vec![(3, SpecValue::Float(1.5))]);
    assert_has(fixed.unwrap().text().unwrap(), &["bf16(0x3fc0)"]);
    assert_has(&compile(&text, kind, Target::Msl, |_| {}).unwrap_err(), &["can express `bfloat16_t`"]);
}

#[test]
fn they_have_no_arithmetic() {
    let old = "float(brain) * 2.0";
    assert_refused(
        "encoded.comp",
        &[
            (old, "brain * brain", "`*` cannot take"),
            (old, "-brain", "`-` cannot take"),
            (old, "brain++", "`++` cannot take"),
            (old, "three == three", "`==` cannot take"),
            (old, "bool(brain)", "cannot be converted"),
            (old, "floate2m1_t(wide.x)", "cannot be converted"),
            ("bfloat16_t(coarse)", "1.0", "expected `bfloat16_t`"),
            ("uint8_t nibbles", "floate2m1_t nibbles", "a block cannot hold"),
        ],
    );
}

#[test]
fn a_long_vector_is_laid_out_and_computed_with_as_a_whole() {
    for listing in Listing::both(&input("long.comp")) {
        assert_eq!(listing.capabilities(), "LongVectorEXT");
        assert_eq!(Vec::from_iter(listing.all(Op::MemberDecorate).iter().map(|words| words[3])), [0, 16, 36]);
        let five = listing.one(Op::FMul)[0];
        assert!(
            listing
                .all(Op::TypeVectorIdEXT)
                .iter()
                .any(|words| words[0] == five && listing.constants(&words[2..]) == [5])
        );
        let lists = Vec::from_iter(listing.all(Op::CompositeConstruct).into_iter().filter(|words| words[0] == five));
        assert_eq!(listing.constants(&lists[0][2..]), [0.0, 1.0, 2.0, 3.0, 4.0].map(f32::to_bits));
        assert_eq!(listing.constants(&lists[1][2..]), [0.5f32.to_bits(); 5]);
        assert_eq!([Op::Dot, Op::FNegate, Op::Not, Op::SLessThan, Op::Select].map(|op| listing.all(op).len()), [1; 5]);
    }
    assert_refused(
        "long.comp",
        &[
            ("five * ramp", "five * vec4(1)", "`*` cannot take `vector<float, 5>` and `vec4`"),
            ("five * ramp", "five * some", "`*` cannot take"),
            ("dot(five, -five)", "packUnorm4x8(five)", "no function matches"),
            ("int(first)]", "5]", "out of range"),
            (", 1, 2)", ", 1)", "has no constructor"),
            ("float after;", "vector<int, N> after;", "a block cannot hold"),
        ],
    );
}
