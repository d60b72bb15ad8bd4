//! `GL_EXT_spirv_intrinsics`.

use crate::inputs::{Listing, assert_refused, input};
use crate::{assert_has, assert_spirv_has, spirv};
use hachure::Kind;
use hachure_ir::Op;
use hachure_testkit::tools;

const HEAD: &str = "#version 460\n#extension GL_EXT_spirv_intrinsics : require\n";

#[test]
fn instructions_modes_and_decorations_are_written_as_they_are_spelled() {
    let (text, kind) = input("intrinsics.comp");
    for output in spirv(&text, kind) {
        let assembly = tools::disassemble(output.spirv().unwrap());
        let pieces = [
            "DenormPreserve 32",
            "SPV_KHR_float_controls",
            "%B 0 Coherent",
            "%uint_5 Volatile",
            "OpLoad %float %whole",
        ];
        assert_has(&assembly, &pieces);
        // The function works on the buffer itself, not on a copy.
        assert!(assembly.contains("OpAtomicIAdd") && !assembly.contains("OpFunctionCall"), "{assembly}");
    }
}

#[test]
fn what_the_grammar_lacks_is_kept_with_all_that_it_might_touch() {
    let text = format!(
        "{HEAD}#define Token spirv_type(capabilities = [60000], id = 60001, 7, spirv_id 8u)
        spirv_instruction(id = 60002) uint mystery(spirv_by_reference uint x, spirv_by_reference Token token, spirv_literal float f);
        spirv_storage_class(60003) spirv_decorate(60004, -1) uint odd;
        void main() {{ Token token; uint x = 1; mystery(x, token, 1.0); mystery(x, token, 1.0); odd = x; }}"
    );
    for listing in Listing::both(&(text, Kind::Compute)) {
        let with = |opcode| Vec::from_iter(listing.0.iter().filter(|it| it.0 == opcode).map(|it| &it.1[..]));
        let [&[_, 7, eight]] = with(60001)[..] else { panic!() };
        assert_eq!((listing.constants(&[eight]), &*listing.capabilities()), (vec![8], "60000"));
        let [&[_, _, x, _, 0x3f80_0000], _] = with(60002)[..] else { panic!() };
        assert_eq!(listing.one(Op::Load)[2], x);
        assert_eq!(listing.one(Op::Decorate)[1..], [60004, u32::MAX]);
        assert_eq!(listing.all(Op::Variable)[0][2], 60003);
    }
}

#[test]
fn a_header_can_define_an_extension() {
    let text = format!(
        r#"{HEAD}#define GL_EXT_mine 1
        spirv_execution_mode(5027);
        spirv_decorate(extensions = ["SPV_EXT_shader_stencil_export"], capabilities = [5013], 11, 5014) out int gl_Stencil;
        layout(location = 0) spirv_decorate_string(5635, "TEXCOORD") in float v;
        spirv_instruction(id = 252) void stop();
        void main() {{ if (v > 0.0) stop(); gl_Stencil = GL_EXT_mine; }}"#
    );
    assert_spirv_has(
        &text,
        Kind::Fragment,
        &["StencilRefReplacingEXT", "BuiltIn FragStencilRefEXT", "\"TEXCOORD\"", "OpKill"],
    );
}

#[test]
fn what_the_grammar_knows_to_be_wrong_is_refused() {
    assert_refused(
        "intrinsics.comp",
        &[
            ("id = 234", "id = 128", "no valid OpIAdd"),
            ("id = 62", "id = 253", "structure of the code"),
            ("id = 62", "id = 70000", "no valid use of `spirv_instruction`"),
            ("4459, 32", "4459", "no valid use of `spirv_execution_mode`"),
            ("spirv_decorate(23)", "spirv_decorate_id(23, 1)", "no valid use of `spirv_decorate_id`"),
            ("5, 1)", "5, int(x))", "must be a known scalar"),
            ("split(x, whole)", "split(x, 1.0)", "must be a variable"),
            ("uint bump(spirv_by_reference", "uint bump(spirv_literal", "only a `spirv_instruction`"),
            ("int access);", "int access) {}", "has no body"),
        ],
    );
}
