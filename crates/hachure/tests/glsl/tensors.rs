//! `GL_NV_cooperative_matrix2`.

use crate::inputs::{Listing, assert_refused, input};
use hachure_ir::{Op, Scope};

#[test]
fn a_tensor_access_has_its_memory_operands_before_its_view_and_decoders() {
    const VISIBLE: u32 = 0x30;
    const AVAILABLE: u32 = 0x28;
    for listing in Listing::both(&input("tensors.comp")) {
        let &[.., memory, scope, addressing, view, one, two] = listing.one(Op::CooperativeMatrixLoadTensorNV) else {
            panic!()
        };
        assert_eq!((memory, listing.constants(&[scope]), addressing), (VISIBLE, vec![Scope::QueueFamily.0], 7));
        assert_eq!(view, listing.one(Op::CreateTensorViewNV)[1]);
        assert_eq!([one, two].map(|id| listing.name(id)), ["decode", "decode_two"]);
        assert!(matches!(listing.one(Op::CooperativeMatrixStoreTensorNV), [_, _, _, AVAILABLE, _, 0]));
        assert_eq!(listing.constants(&listing.one(Op::TypeTensorLayoutNV)[1..]), [2, 1]);
        assert_eq!(listing.constants(&listing.one(Op::TypeTensorViewNV)[3..]), [1, 0]);
        assert_eq!(listing.constants(&listing.one(Op::TensorLayoutSliceNV)[3..]), [8, 32, 16, 32]);
    }
}

#[test]
fn functions_that_are_operands_survive_with_the_globals_that_they_read() {
    for listing in Listing::both(&input("tensors.comp")) {
        let &[_, _, _, mask, combine] = listing.one(Op::CooperativeMatrixReduceNV) else { panic!() };
        assert_eq!((mask, &*listing.name(combine)), (2, "larger"));
        let &[_, _, _, operation, _, limit] = listing.one(Op::CooperativeMatrixPerElementOpNV) else { panic!() };
        assert_eq!((&*listing.name(operation), listing.constants(&[limit])), ("shift", vec![20]));
        assert_eq!(listing.all(Op::Function).len(), 5);
        assert!(listing.all(Op::Store).iter().any(|words| listing.name(words[0]) == "scale"));
        listing.one(Op::CooperativeMatrixConvertNV);
        let features =
            ["BlockLoads", "Conversions", "DecodeVector", "PerElementOperations", "Reductions", "TensorAddressing"];
        assert!(features.iter().all(|name| listing.capabilities().contains(&format!("CooperativeMatrix{name}NV"))));
    }
}

#[test]
fn misuses_are_refused() {
    assert_refused(
        "tensors.comp",
        &[
            ("decode, decode_two", "decode_two", "`decode_two` does not take and return what this call needs"),
            ("shift, top, 20u", "shift, top", "`shift` does not take"),
            ("64, 96", "64", "no function matches `setTensorLayoutDimensionNV(tensorLayoutNV, int)`"),
            ("<2, false, 1, 0>", "<2, false, 1, 1>", "not the arguments of a `tensorViewNV`"),
            ("(right, sum)", "(top, sum)", "no function matches"),
            ("(sum), right", "(right), right", "has no constructor"),
            ("scale = data[0]", "scale = decode", "expected `float16_t`, but found `function`"),
        ],
    );
}

#[cfg(feature = "pasted-effects")]
#[test]
fn a_shader_that_names_functions_but_calls_none_is_refused_as_an_effect() {
    use hachure::{Compiler, Options, Source, Target};
    let (text, kind) = input("tensors.comp");
    assert!(Compiler::new().compile_effect(&Source::glsl(&text, kind), &Options::new(Target::Wgsl)).is_err());
}
