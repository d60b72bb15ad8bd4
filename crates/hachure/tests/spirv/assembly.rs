//! SPIR-V as text.

use hachure::{Compiler, Environment, Kind, Options, Source, SpirvText, Target};
use hachure_testkit::tools;

const SHADER: &str = r#"#version 450
    #extension GL_EXT_shader_explicit_arithmetic_types : require
    #extension GL_EXT_debug_printf : require
    layout(constant_id = 1) const int count = -3;
    layout(binding = 0) uniform sampler2D map;
    layout(binding = 1) buffer Out { double d; float16_t h; int16_t s; int64_t l; float f[count + 9]; mat3 m; } float_1;
    void main() {
        float_1.d = 0.1lf + 1e-310lf * float_1.d;
        float_1.h = 0.1hf; float_1.s = -2s; float_1.l = -5000000000l;
        float_1.f[0] = uintBitsToFloat(0x7fc00001u); float_1.f[1] = -0.0; float_1.f[2] = 1e-40; float_1.f[3] = 1e30;
        [[unroll]] for (int i = 0; i < 2; i++) switch (float_1.s) { case -1: float_1.f[4] = 1.0; }
        float_1.f[5] = sin(textureLodOffset(map, vec2(0), 1.0, ivec2(1)).x);
        debugPrintfEXT("a \"quote\" and a \\ %f", float_1.f[0]);
    }"#;

fn compile(change: impl FnOnce(&mut Options)) -> hachure::Output {
    let mut options = Options::new(Target::Spirv);
    (options.environment, options.lenient) = (Some(Environment::Vulkan1_1), true);
    change(&mut options);
    Compiler::new().compile(&Source::glsl(SHADER, Kind::Compute), &options).unwrap()
}

#[test]
fn assembly_assembles_to_the_same_module() {
    for debug_info in [false, true] {
        let words = compile(|options| options.debug_info = debug_info);
        let text =
            compile(|options| (options.debug_info, options.spirv_text) = (debug_info, Some(SpirvText::Assembly)));
        let text = text.text().unwrap();
        // The assembler numbers the ids in its own order, so ours go through it too.
        let wanted = tools::assemble(&tools::disassemble(words.spirv().unwrap()));
        assert_eq!(tools::assemble(text), wanted, "{text}");
        assert!(text.contains("OpEntryPoint GLCompute %main \"main\"") && text.contains("Lod|ConstOffset"), "{text}");
    }
}

#[test]
fn a_c_array_has_every_word() {
    let words = compile(|_| {});
    let [array, numbers] = [SpirvText::CArray, SpirvText::Numbers].map(|form| compile(|it| it.spirv_text = Some(form)));
    let numbers = numbers.text().unwrap().trim();
    assert_eq!(array.text().unwrap(), format!("{{{numbers}}}\n"));
    let parsed =
        numbers.split(',').map(|word| u32::from_str_radix(word.trim().strip_prefix("0x").unwrap(), 16).unwrap());
    assert_eq!(Vec::from_iter(parsed), words.spirv().unwrap());
}
