//! Buffer layouts, and arithmetic that GLSL has no operator for.

use std::cmp::Ordering;

use crate::harness::{Desktop, assert_has, compile, draw, try_compile, vulkan};
use hachure::Target;
use hachure_testkit::gl::{Api, Gl, glow};
use hachure_testkit::tools;

#[test]
fn gaps_are_padded_and_block_arrays_branched_on() {
    let program = Desktop::fragment(
        "layout(std140, binding = 0) uniform Sparse { float first; layout(offset = 72) vec2 second; layout(row_major) mat2 turn; };
        layout(std430, binding = 0) buffer Item { float value; } items[2][1];
        uniform int which;
        void main() { colour = vec4(turn * uv * second, first, items[which][0].value); }",
    );
    program.check(
        |_| {},
        |gl, program, _| {
            let numbers: Vec<f32> = (1..=28_u8).map(f32::from).collect();
            let _bound =
                [gl.uniform_buffer(0, &numbers), gl.storage_buffer(0, &[5.0_f32]), gl.storage_buffer(1, &[6.0_f32])];
            draw(program.uniform("which", &[1.0]))
        },
    );
}

#[test]
fn demoted_doubles_keep_the_layout_of_buffers() {
    let program = Desktop::fragment(
        "layout(std140, binding = 0) uniform In { double scale; dvec3 points[2]; };
        layout(std430, binding = 0) buffer Out { dvec2 result; };
        uniform int which;
        void main() {
            dvec3 table[2] = points;
            dvec3 point = table[which] * scale + 0.5lf;
            result = point.xz;
            colour = vec4(point * uv.x, 1);
        }",
    );
    let refusal = try_compile(program.spirv(1), Target::Essl, |_| {}).unwrap_err().to_string();
    assert_has(&refusal, &["cannot express doubles"]);
    program.check(
        |options| options.gl.demote_doubles = true,
        |gl, program, _| {
            let numbers = [-1.5_f64, 0.0, 0.0, 0.0, 1.0, 2.0, 3.0, 0.0, 4.1, 1e-300, -6.25, 0.0];
            let (_input, result) = (gl.uniform_buffer(0, &numbers), gl.storage_buffer(0, &[0.0_f64; 2]));
            let mut picture = draw(program.uniform("which", &[1.0]));
            let result = result.read::<f64>();
            picture.push([result[0] as f32, result[1] as f32, 0.0, 0.0]);
            picture
        },
    );
}

#[test]
fn counters_keep_their_offsets_in_a_storage_buffer() {
    let program = Desktop::fragment(
        "layout(binding = 0, offset = 4) uniform atomic_uint up; layout(binding = 0, offset = 12) uniform atomic_uint down[2];
        uniform int which;
        void main() { atomicCounterIncrement(up); atomicCounterDecrement(down[which]); colour = uv.xyxy; }",
    );
    program.check(
        |options| options.gl.counter_bindings = Some(2),
        |gl, program, is_es| {
            let (target, binding) =
                if is_es { (glow::SHADER_STORAGE_BUFFER, 2) } else { (glow::ATOMIC_COUNTER_BUFFER, 0) };
            let counters = gl.buffer(&[100_u32; 5]).bind(target, binding);
            let mut picture = draw(program.uniform("which", &[1.0]));
            picture.extend(counters.read::<u32>().iter().map(|&count| [count as f32; 4]));
            picture
        },
    );
}

#[test]
fn a_scalar_layout_is_read_and_written_as_words() {
    let spirv = vulkan(
        "comp",
        "#extension GL_EXT_scalar_block_layout : require
        struct Vertex { float weight; vec3 position; int count; };
        layout(scalar, binding = 0) buffer Mesh { layout(row_major) mat2x3 turn; Vertex vertices[]; };
        void main() {
            uint last = vertices.length() - 1;
            vertices[0] = vertices[last];
            vertices[last].position = turn * vertices[last].position.xy;
            atomicAdd(vertices[last].count, -9);
        }",
    );
    let mut words: Vec<u32> = (1..=16_u8).map(|number| f32::from(number).to_bits()).collect();
    words[15] = 2;
    let mut expected = words.clone();
    expected.copy_within(11.., 6);
    expected[12..].copy_from_slice(&[41.0_f32.to_bits(), 95.0_f32.to_bits(), 149.0_f32.to_bits(), -7_i32 as u32]);
    Gl::new(Api::Es).compute(&compile(&spirv, Target::Essl, |_| {}), [1, 1, 1], &mut words);
    assert_eq!(words, expected);
}

/// Each line computes a word from the integers `%a` and `%b`, or from the floats `%x` and `%y` with the same bits.
#[test]
fn awkward_operations_compute_what_spirv_defines() {
    let operations = [
        "%r = OpSRem %uint %a %b",
        "%r = OpSMod %uint %a %b",
        "%r = OpSMod %uint %a %c4",
        "%r = OpSDiv %uint %a %b",
        "%r = OpShiftRightArithmetic %uint %a %c4",
        "%r = OpExtInst %uint %std SMin %a %b",
        "%t = OpFUnordLessThan %bool %x %y \n %r = OpSelect %uint %t %c1 %c4",
        "%t = OpFOrdNotEqual %bool %x %y \n %r = OpSelect %uint %t %c1 %c4",
        "%t = OpFUnordEqual %bool %x %y \n %r = OpSelect %uint %t %c1 %c4",
        "%t = OpExtInst %float %std NMax %x %half \n %r = OpBitcast %uint %t",
        "%t = OpISubBorrow %pair %a %b \n %r = OpCompositeExtract %uint %t 1",
    ];
    let body: String = (2..)
        .zip(operations)
        .map(|(at, operation)| {
            let operation = operation.replace("%r", &format!("%r{at}")).replace("%t", &format!("%t{at}"));
            format!("{operation}\n%p{at} = OpAccessChain %word %data %c0 %c{at}\nOpStore %p{at} %r{at}\n")
        })
        .collect();
    let constants: String = (0..13).map(|number| format!("%c{number} = OpConstant %uint {number}\n")).collect();
    let spirv = tools::assemble(&format!(
        "OpCapability Shader \n %std = OpExtInstImport \"GLSL.std.450\" \n OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\" \n OpExecutionMode %main LocalSize 1 1 1
        OpDecorate %words ArrayStride 4 \n OpDecorate %block Block \n OpMemberDecorate %block 0 Offset 0
        OpDecorate %data DescriptorSet 0 \n OpDecorate %data Binding 0
        %void = OpTypeVoid \n %fn = OpTypeFunction %void \n %bool = OpTypeBool \n %uint = OpTypeInt 32 0
        %float = OpTypeFloat 32 \n %pair = OpTypeStruct %uint %uint \n %words = OpTypeRuntimeArray %uint
        %block = OpTypeStruct %words \n %pointer = OpTypePointer StorageBuffer %block
        %word = OpTypePointer StorageBuffer %uint \n %data = OpVariable %pointer StorageBuffer
        {constants} %half = OpConstant %float 0.5
        %main = OpFunction %void None %fn \n %start = OpLabel
        %p0 = OpAccessChain %word %data %c0 %c0 \n %a = OpLoad %uint %p0 \n %x = OpBitcast %float %a
        %p1 = OpAccessChain %word %data %c0 %c1 \n %b = OpLoad %uint %p1 \n %y = OpBitcast %float %b
        {body} OpReturn \n OpFunctionEnd"
    ));
    let (text, es) = (compile(&spirv, Target::Essl, |_| {}), Gl::new(Api::Es));
    // As floats, the small negative numbers are NaNs.
    for (a, b) in
        [(-7, 3), (0x4000_0007, -3), (-7, -3), (-6, 3), (0x4000_0000, 0x3f80_0000), (0x4000_0000, 0x4000_0000)]
    {
        let [x, y] = [a, b].map(|bits: i32| f32::from_bits(bits as u32));
        let order = x.partial_cmp(&y);
        let [less, differs, equal] =
            [order.is_none_or(Ordering::is_lt), order.is_some_and(Ordering::is_ne), order.is_none_or(Ordering::is_eq)]
                .map(|holds| if holds { 1 } else { 4 });
        let (floored, most) = ((a % b + b) % b, x.max(0.5).to_bits() as i32);
        let borrow = i32::from((a as u32) < b as u32);
        let expected =
            [a, b, a % b, floored, a.rem_euclid(4), a / b, a >> 4, a.min(b), less, differs, equal, most, borrow];
        let mut got = [0; 13];
        got[..2].copy_from_slice(&[a, b]);
        es.compute(&text, [1, 1, 1], &mut got);
        assert_eq!(got, expected, "{a} and {b}\n{text}");
    }
}
