//! Numbers of 8, 16 or 64 bits where most shaders have 32.

use hachure::{Compiler, Kind, Options, Source, Target};
use hachure_testkit::tools;

#[test]
fn an_image_atomic_with_a_short_coordinate_is_guarded() {
    let module = tools::assemble(
        "OpCapability Shader OpCapability Int16 OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1 OpDecorate %counts DescriptorSet 0 OpDecorate %counts Binding 0
         %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0 %short = OpTypeInt 16 1
         %pair = OpTypeVector %short 2 %image = OpTypeImage %uint 2D 0 0 0 2 R32ui
         %to_image = OpTypePointer UniformConstant %image %counts = OpVariable %to_image UniformConstant
         %to_texel = OpTypePointer Image %uint %zero = OpConstant %uint 0 %one = OpConstant %uint 1
         %seven = OpConstant %short 7 %place = OpConstantComposite %pair %seven %seven
         %main = OpFunction %void None %action %entry = OpLabel
         %texel = OpImageTexelPointer %to_texel %counts %place %zero %old = OpAtomicIAdd %uint %texel %one %zero %one
         OpReturn OpFunctionEnd",
    );
    let output = Compiler::new().compile(&Source::spirv_words(&module), &Options::new(Target::Msl)).unwrap();
    let text = output.text().unwrap();
    assert!(text.contains(".get_width(") && text.contains("atomic_fetch_add"), "{text}");
}

const NARROW: &str = "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n";

#[test]
fn a_half_that_a_loop_carries_becomes_a_float() {
    let text = format!(
        "{NARROW} layout(location = 0) flat in int count; layout(location = 0) out float shade;
        void main() {{ float16_t sum = 0.0hf; for (int i = 0; i < count; i++) {{ shade += float(sum); sum += 0.5hf; }} }}"
    );
    let output = Compiler::new().compile(&Source::glsl(&text, Kind::Fragment), &Options::new(Target::Glsl)).unwrap();
    tools::check_glsl(&[("frag", output.text().unwrap())]).unwrap();
}

/// A fragment shader with halves, a ballot's types, and `%map` as the pointer to a texture of some kind.
fn with_texture(image: &str, declarations: &str, code: &str) -> Vec<u32> {
    tools::assemble(&format!(
        "OpCapability Shader OpCapability Float16 OpCapability Int64 OpCapability GroupNonUniformBallot
         OpMemoryModel Logical GLSL450 OpEntryPoint Fragment %main \"main\" OpExecutionMode %main OriginUpperLeft
         OpDecorate %map DescriptorSet 0 OpDecorate %map Binding 0
         %void = OpTypeVoid %action = OpTypeFunction %void %float = OpTypeFloat 32 %vec4 = OpTypeVector %float 4
         %half = OpTypeFloat 16 %half4 = OpTypeVector %half 4 %one = OpConstant %half 1
         %ones = OpConstantComposite %half4 %one %one %one %one %image = OpTypeImage %float {image} 0 1 Unknown
         %both = OpTypeSampledImage %image %to_both = OpTypePointer UniformConstant %both
         %map = OpVariable %to_both UniformConstant {declarations}
         %main = OpFunction %void None %action %entry = OpLabel {code} OpReturn OpFunctionEnd"
    ))
}

fn unoptimized(module: &[u32], target: Target) -> Result<hachure::Output, String> {
    let mut options = Options::new(target);
    options.optimize = false;
    Compiler::new().compile(&Source::spirv_words(module), &options).map_err(|error| error.to_string())
}

#[test]
fn a_level_or_a_bias_of_a_half_becomes_gradients() {
    for (kind, operand) in [("Explicit", "Lod"), ("Implicit", "Bias")] {
        let code = format!(
            "%it = OpLoad %both %map %lit = OpImageSampleDref{kind}Lod %float %it %ones %one {operand} %one OpStore %shade %lit"
        );
        let output = unoptimized(
            &with_texture(
                "2D 1 1",
                "%to_shade = OpTypePointer Private %float %shade = OpVariable %to_shade Private",
                &code,
            ),
            Target::Essl,
        )
        .unwrap();
        assert!(output.text().unwrap().contains("textureGrad("), "{}", output.text().unwrap());
    }
}

#[test]
fn a_rectangles_gradients_of_halves_are_scaled() {
    let declarations = "%half2 = OpTypeVector %half 2 %step = OpConstantComposite %half2 %one %one
        %to_colour = OpTypePointer Private %vec4 %colour = OpVariable %to_colour Private";
    let code = "%it = OpLoad %both %map %texel = OpImageSampleExplicitLod %vec4 %it %ones Grad %step %step
        OpStore %colour %texel";
    let output = unoptimized(&with_texture("Rect 0 0", declarations, code), Target::Essl).unwrap();
    tools::check_glsl(&[("frag", output.text().unwrap())]).unwrap();
}

#[test]
fn an_effect_reads_no_texture_at_a_position_of_halves() {
    let module =
        with_texture("2D 0 0", "", "%it = OpLoad %both %map %texel = OpImageSampleImplicitLod %vec4 %it %ones");
    let refusal = Compiler::new().compile_effect(&Source::spirv_words(&module), &Options::new(Target::Essl));
    assert!(refusal.unwrap_err().to_string().contains("32-bit numbers"));
}

#[test]
fn uses_of_odd_types_are_refused_by_name() {
    let cases = [
        (
            "%ulong = OpTypeInt 64 0 %four = OpTypeVector %ulong 4 %scope = OpConstant %ulong 3
             %bool = OpTypeBool %yes = OpConstantTrue %bool",
            "%ballot = OpGroupNonUniformBallot %four %scope %yes",
            Target::Msl,
            "ill-typed OpGroupNonUniformBallot",
        ),
        (
            "%uint = OpTypeInt 32 0 %open = OpTypeRuntimeArray %float %holder = OpTypeStruct %open
             %to_holder = OpTypePointer UniformConstant %holder %loose = OpVariable %to_holder UniformConstant",
            "%length = OpArrayLength %uint %loose 0",
            Target::Wgsl,
            "can only be loaded",
        ),
        (
            "%uint = OpTypeInt 32 0 %two = OpConstant %uint 2 %row = OpTypeArray %vec4 %two %rows = OpTypeArray %row %two
             %to_rows = OpTypePointer Uniform %rows %blocks = OpVariable %to_rows Uniform",
            "%all = OpLoad %rows %blocks",
            Target::Essl,
            "an array of blocks as a value",
        ),
        (
            "%uint = OpTypeInt 32 0 %two = OpConstant %uint 2
             %to_count = OpTypePointer Workgroup %uint %count = OpVariable %to_count Workgroup",
            "%least = OpAtomicFMinEXT %uint %count %two %two %two",
            Target::Glsl,
            "ill-typed OpAtomicFMinEXT",
        ),
        (
            "%int = OpTypeInt 32 1 %odd = OpTypeImage %int 2D 0 0 0 2 R11fG11fB10f
             %to_odd = OpTypePointer UniformConstant %odd %picture = OpVariable %to_odd UniformConstant",
            "%loaded = OpLoad %odd %picture",
            Target::Essl,
            "does not fit the format r11f_g11f_b10f",
        ),
        ("", "%rounded = OpQuantizeToF16 %half %one", Target::Essl, "floats of 32 bits"),
    ];
    for (declarations, code, target, cause) in cases {
        let refusal = unoptimized(&with_texture("2D 0 0", declarations, code), target).unwrap_err();
        assert!(refusal.contains(cause), "{refusal} should say {cause}");
    }
}

#[test]
fn two_casts_through_a_foreign_type_stay_two() {
    let declarations = "%long = OpTypeVector %half 8 %to_colour = OpTypePointer Private %vec4
        %colour = OpVariable %to_colour Private";
    let code = "%wide = OpBitcast %long %ones %floats = OpBitcast %vec4 %wide OpStore %colour %floats";
    let module = with_texture("2D 0 0", declarations, code);
    let output = Compiler::new().compile(&Source::spirv_words(&module), &Options::new(Target::Spirv)).unwrap();
    Compiler::new().check(&Source::spirv_words(output.spirv().unwrap()), &Options::new(Target::Spirv)).unwrap();
}

#[test]
fn a_matrix_of_halves_leaves_a_loop_as_it_is() {
    let module = tools::assemble(
        "OpCapability Shader OpCapability StorageBuffer16BitAccess OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1
         OpDecorate %Block Block OpDecorate %block DescriptorSet 0 OpDecorate %block Binding 0
         OpMemberDecorate %Block 0 Offset 0 OpMemberDecorate %Block 0 ColMajor OpMemberDecorate %Block 0 MatrixStride 4
         %void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 1 %zero = OpConstant %int 0
         %bool = OpTypeBool %no = OpConstantFalse %bool %half = OpTypeFloat 16 %half2 = OpTypeVector %half 2
         %matrix = OpTypeMatrix %half2 2 %Block = OpTypeStruct %matrix %to_block = OpTypePointer StorageBuffer %Block
         %to_matrix = OpTypePointer StorageBuffer %matrix %block = OpVariable %to_block StorageBuffer
         %main = OpFunction %void None %action %entry = OpLabel %at = OpAccessChain %to_matrix %block %zero OpBranch %head
         %head = OpLabel %read = OpLoad %matrix %at OpLoopMerge %after %head None OpBranchConditional %no %head %after
         %after = OpLabel OpStore %at %read OpReturn OpFunctionEnd",
    );
    let text = tools::disassemble(unoptimized(&module, Target::Spirv).unwrap().spirv().unwrap());
    assert!(text.contains("OpStore") && !text.contains("OpFConvert"), "{text}");
}

#[test]
fn an_array_with_a_short_specialized_length_is_not_searched() {
    let declarations = "%short = OpTypeInt 16 1 %length = OpSpecConstant %short 3 %row = OpTypeArray %float %length
        %to_row = OpTypePointer Private %row %values = OpVariable %to_row Private %to_float = OpTypePointer Private %float
        %int = OpTypeInt 32 1 %to_int = OpTypePointer Private %int %index = OpVariable %to_int Private
        %two = OpConstant %float 2";
    let code = "%i = OpLoad %int %index %at = OpAccessChain %to_float %values %i OpStore %at %two";
    let mut options = Options::new(Target::Essl);
    (options.optimize, options.gl.version) = (false, Some(100));
    let module = with_texture("2D 0 0", declarations, code);
    let refusal = Compiler::new().compile(&Source::spirv_words(&module), &options).unwrap_err().to_string();
    assert!(refusal.contains("a length of 32 bits"), "{refusal}");
}

/// A compute shader that stores `%result`, which some code makes from `%x`. Both are vectors of two such integers.
fn on_integers(bits: u32, code: &str) -> Vec<u32> {
    tools::assemble(&format!(
        "OpCapability Shader OpCapability Int{bits} %std = OpExtInstImport \"GLSL.std.450\" OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1
         %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0 %three = OpConstant %uint 3
         %float = OpTypeFloat 32 %vec2 = OpTypeVector %float 2 %lane = OpTypeInt {bits} 0 %t = OpTypeVector %lane 2
         %pair = OpTypeStruct %t %t %to_t = OpTypePointer Workgroup %t %cell = OpVariable %to_t Workgroup
         %main = OpFunction %void None %action %entry = OpLabel %x = OpLoad %t %cell {code} OpStore %cell %result
         OpReturn OpFunctionEnd"
    ))
}

#[test]
fn glsl_widens_a_bit_field_or_says_that_it_cannot() {
    for operation in ["OpBitFieldInsert %t %x %x", "OpBitFieldSExtract %t %x", "OpBitFieldUExtract %t %x"] {
        let glsl =
            |bits| unoptimized(&on_integers(bits, &format!("%result = {operation} %three %three")), Target::Glsl);
        for bits in [8, 16] {
            tools::assert_valid_glsl("comp", glsl(bits).unwrap().text().unwrap());
        }
        assert!(glsl(64).unwrap_err().contains("on 64 bits"));
    }
}

#[test]
fn glsl_carries_only_in_32_bits() {
    for (op, bits) in [("OpIAddCarry", 8), ("OpISubBorrow", 16), ("OpUMulExtended", 64), ("OpSMulExtended", 16)] {
        let module = on_integers(bits, &format!("%both = {op} %pair %x %x %result = OpCompositeExtract %t %both 1"));
        assert!(unoptimized(&module, Target::Glsl).unwrap_err().contains(&format!("{op} on {bits} bits")));
    }
}

#[test]
fn an_exponent_of_64_bits_is_limited_before_it_is_narrowed() {
    let code = "%real = OpConvertUToF %vec2 %x %scaled = OpExtInst %vec2 %std Ldexp %real %x
                %result = OpConvertFToU %t %scaled";
    for target in [Target::Glsl, Target::Hlsl, Target::Msl] {
        let mut options = Options::new(target);
        options.hlsl.shader_model = 60;
        let output = Compiler::new().compile(&Source::spirv_words(&on_integers(64, code)), &options).unwrap();
        let text = output.text().unwrap();
        assert!(text.lines().any(|line| line.contains("max(") && line.contains("-2147483648")), "{text}");
    }
}

#[test]
fn opengl_has_no_atomics_on_halves() {
    let text = format!(
        "{NARROW}#extension GL_EXT_shader_atomic_float2 : require
        layout(binding = 0) buffer Sums {{ float16_t sum; }}; void main() {{ atomicAdd(sum, 1.0hf); }}"
    );
    let mut options = Options::new(Target::Glsl);
    options.environment = Some(hachure::Environment::Vulkan1_1);
    let refusal = Compiler::new().compile(&Source::glsl(&text, Kind::Compute), &options).unwrap_err().to_string();
    assert!(refusal.contains("cannot express"), "{refusal}");
}
