use crate::{assemble, compile_with};
use hachure::{Compiler, Diagnostic, Options, Source, Target};

fn refusal(spirv: &[u32]) -> Diagnostic {
    compile_with(spirv, |_| {}).unwrap_err().diagnostics()[0].clone()
}

#[test]
fn a_fault_is_pinned_to_its_instruction() {
    const F_ADD: u32 = 129;
    let spirv = assemble("%file = OpString \"sum.comp\"", "", "OpLine %file 7 3\n%sum = OpFAdd %float %half %one");
    let fault = refusal(&spirv);
    assert_eq!(spirv[fault.word_offset.unwrap() as usize] & 0xffff, F_ADD);
    assert!(fault.to_string().contains("(sum.comp:7:3): error: ill-typed OpFAdd"), "{fault}");
}

#[test]
fn each_kind_of_fault_is_named() {
    let vector = "%vec2 = OpTypeVector %float 2\n%pair = OpConstantComposite %vec2 %half %half";
    let subpass = "%subpass = OpTypeImage %float SubpassData 0 0 0 2 Unknown\n%input = OpUndef %subpass";
    let integers =
        "%line = OpTypeImage %int 1D 1 0 0 1 Unknown\n%both = OpTypeSampledImage %line\n%map = OpUndef %both";
    let cases = [
        ("", "%a = OpIAdd %int %one %b\n%b = OpIAdd %int %one %one", "not defined before it"),
        ("", "%a = OpIAdd %int %one %int", "ill-typed OpIAdd"),
        ("", "%a = OpLoad %int %one", "needs a pointer"),
        ("", "%a = OpFunctionCall %void %main", "calls itself"),
        ("", "OpBranchConditional %one %next %next\n%next = OpLabel", "must be a boolean"),
        (vector, "%a = OpCompositeExtract %float %pair 2", "out of range"),
        (vector, "%a = OpVectorShuffle %vec2 %pair %pair 0 4", "lanes do not fit"),
        ("%vec2 = OpTypeVector %float 2\n%pair = OpConstantComposite %vec2 %half %one", "", "ill-typed constant"),
        ("%zero = OpConstant %int 0\n%empty = OpTypeArray %int %zero", "", "length must be from 1"),
        ("%odd = OpTypeInt 24 0", "", "24 bits"),
        ("%odd = OpTypeImage %float Rect 0 1 0 1 Unknown", "", "this shape"),
        ("%odd = OpTypeImage %float 3D 0 1 0 2 Rgba8", "", "this shape"),
        ("%odd = OpTypeImage %float Cube 0 0 1 1 Unknown", "", "this shape"),
        ("%odd = OpTypeImage %float SubpassData 0 0 0 1 Unknown", "", "this shape"),
        (subpass, "%a = OpImageQuerySize %int %input", "can only be read"),
        (integers, "%a = OpImageSampleDrefExplicitLod %int %map %half %half Lod %half", "hold no depths"),
    ];
    for (declarations, code, cause) in cases {
        let fault = refusal(&assemble("", declarations, code));
        assert!(fault.message.contains(cause) && fault.word_offset.is_some(), "{fault} should say {cause}");
    }
}

#[test]
fn every_truncation_is_refused_with_an_offset() {
    let spirv = assemble("", "", "%sum = OpIAdd %int %one %one");
    let bytes = hachure_testkit::bytes(&spirv);
    for len in 0..bytes.len() {
        let error = Compiler::new().compile(&Source::spirv(&bytes[..len]), &Options::new(Target::Spirv)).unwrap_err();
        assert!(error.diagnostics()[0].word_offset.is_some(), "{error}");
    }
}
