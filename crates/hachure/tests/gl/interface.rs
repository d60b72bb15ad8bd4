//! Names, bindings, versions and refusals.

use crate::harness::{assert_has, compile, try_compile, vulkan};
use hachure::Target;
use hachure_testkit::tools;

#[test]
fn no_name_can_break_the_text() {
    let names =
        ["a; } void main() {", "gl_Position", "two__bars", "sample", "sample", "_1", "9", "grün", "mix", "GL_ES"];
    let each = |line: &dyn Fn(usize) -> String| (0..names.len()).map(line).collect::<String>();
    let spirv = tools::assemble(&format!(
        "OpCapability Shader \n OpMemoryModel Logical GLSL450 \n OpEntryPoint Fragment %main \"main\" %out {}
        OpExecutionMode %main OriginUpperLeft \n {} {} OpDecorate %out Location 0
        %void = OpTypeVoid \n %fn = OpTypeFunction %void \n %float = OpTypeFloat 32 \n %s0 = OpConstant %float 1
        %input = OpTypePointer Input %float \n %output = OpTypePointer Output %float \n %out = OpVariable %output Output
        {} %main = OpFunction %void None %fn \n %start = OpLabel \n {} OpStore %out %s10 \n OpReturn \n OpFunctionEnd",
        each(&|at| format!("%v{at} ")),
        each(&|at| format!("OpName %v{at} {:?}\n", names[at])),
        each(&|at| format!("OpDecorate %v{at} Location {at}\n")),
        each(&|at| format!("%v{at} = OpVariable %input Input\n")),
        each(&|at| format!(
            "%l{at} = OpLoad %float %v{at}\n%m{at} = OpFMul %float %s{at} %s{at}\n%s{} = OpFAdd %float %m{at} %l{at}\n",
            at + 1
        )),
    ));
    let output = try_compile(&spirv, Target::Essl, |_| {}).unwrap();
    tools::assert_valid_glsl("frag", output.text().unwrap());
    let renamed: Vec<_> = output.reflection().unwrap().renamed.iter().map(|rename| &*rename.to).collect();
    assert_eq!(
        renamed,
        ["a_void_main_", "_gl_Position", "two_bars_55828e51", "_sample", "_sample_1", "_9", "gr_n", "_mix", "_GL_ES"]
    );
}

/// The SPIR-V of some GLSL, with texts of its assembly exchanged.
fn edited(stage: &str, source: &str, exchanges: &[(&str, &str)]) -> Vec<u32> {
    let exchange = |text: String, (from, to): &(&str, &str)| {
        assert_has(&text, &[from]);
        text.replace(from, to)
    };
    tools::assemble(&exchanges.iter().fold(tools::disassemble(&vulkan(stage, source)), exchange))
}

#[test]
fn blocks_and_structs_of_attributes_and_colours_are_split() {
    let mode = "OpExecutionMode %main OriginUpperLeft";
    for (inputs, outputs) in [("in In { vec4 a, b; }", "out Out { vec4 a, b; }"), ("in Pair", "out Pair")] {
        let source = |input: &str, output: &str, code: &str| {
            format!(
                "struct Pair {{ vec4 a, b; }}; layout(location = 2) {input} i; layout(location = 2) {output} o;
                void main() {{ {code}; }}"
            )
        };
        let attributes = edited(
            "frag",
            &source(inputs, "out vec4", "o = i.a - i.b"),
            &[("OpEntryPoint Fragment", "OpEntryPoint Vertex"), (mode, "")],
        );
        let colours = edited(
            "vert",
            &source("in vec4", outputs, "o.a = i; o.b = -i"),
            &[("OpEntryPoint Vertex", "OpEntryPoint Fragment"), ("OpSource GLSL 450", mode)],
        );
        for target in [Target::Glsl, Target::Essl] {
            for (stage, spirv, class) in [("vert", &attributes, "in"), ("frag", &colours, "out")] {
                let text = compile(spirv, target, |_| {});
                tools::assert_valid_glsl(stage, &text);
                let second = text.lines().find(|line| line.starts_with(&format!("layout(location = 3) {class} ")));
                assert!(second.is_some_and(|line| line.ends_with("_b;")), "{text}");
            }
        }
    }
}

#[test]
fn a_sparse_line_is_refused() {
    let source = "#extension GL_ARB_sparse_texture2 : require
        layout(binding = 0) uniform sampler2D map; layout(location = 0) out vec4 colour;
        void main() { colour.x = sparseTexelFetchARB(map, ivec2(1), 0, colour); }";
    let exchanges = [(" 2D ", " 1D "), ("OpCapability Shader", "OpCapability Shader \n OpCapability Sampled1D")];
    let refusal = try_compile(&edited("frag", source, &exchanges), Target::Glsl, |_| {}).unwrap_err();
    assert_has(&refusal.to_string(), &["a sparse 1D texture"]);
}

#[test]
fn descriptor_sets_are_flattened_without_clashes() {
    let spirv = vulkan(
        "comp",
        "layout(set = 0, binding = 1) uniform sampler2D first[2];
        layout(set = 1, binding = 2) uniform sampler2D second;
        layout(set = 2, binding = 900) uniform sampler2D far;
        layout(set = 1, binding = 1) buffer Kind { vec4 sum; };
        void main() { sum = textureLod(first[1], sum.xy, 0.0) + textureLod(second, sum.xy, 0.0); }",
    );
    let bindings = |change: &dyn Fn(&mut hachure::Options)| {
        let output = try_compile(&spirv, Target::Glsl, change).unwrap();
        let reflection = output.reflection().unwrap();
        let samplers = reflection.samplers.iter().map(|sampler| sampler.binding);
        samplers.chain([reflection.blocks[0].binding]).flatten().collect::<Vec<_>>()
    };
    assert_eq!(bindings(&|_| {}), [1, 0, 3, 1]);
    assert_eq!(bindings(&|options| options.gl.bindings_per_set = Some(4)), [1, 6, 908, 5]);
    assert_eq!(bindings(&|options| options.remaps = vec![((1, 2), (0, 1)), ((1, 1), (0, 7))]), [2, 1, 0, 7]);

    let moved = try_compile(&spirv, Target::Spirv, |options| options.remaps = vec![((1, 2), (3, 5))]).unwrap();
    assert_has(&tools::disassemble(moved.spirv().unwrap()), &["%second DescriptorSet 3", "%second Binding 5"]);
}

#[test]
fn the_lowest_version_is_chosen_and_the_rest_is_refused_by_name() {
    let spirv = vulkan(
        "frag",
        "layout(binding = 0) uniform samplerCubeArray sky; layout(location = 0) out vec4 colour;
        void main() { colour = texture(sky, gl_FragCoord); }",
    );
    assert!(compile(&spirv, Target::Essl, |_| {}).starts_with("#version 320 es\nprecision"));
    let older = compile(&spirv, Target::Essl, |options| options.gl.version = Some(310));
    assert!(older.starts_with("#version 310 es\n#extension GL_EXT_texture_cube_map_array : require\n"));
    let refusal = |version, extensions| {
        let change =
            |options: &mut hachure::Options| (options.gl.version, options.gl.extensions) = (Some(version), extensions);
        try_compile(&spirv, Target::Essl, change).unwrap_err().to_string()
    };
    assert_has(&refusal(300, None), &["GLSL ES 3.00 cannot express cube map arrays"]);
    assert_has(&refusal(310, Some(Vec::new())), &["without GL_EXT_texture_cube_map_array"]);
    assert_has(&refusal(450, None), &["the versions are 100, 300, 310, 320"]);
    tools::assert_valid_glsl("frag", &compile(&spirv, Target::Glsl, |options| options.gl.version = Some(330)));
}

#[test]
fn specialization_constants_become_macros() {
    let spirv = vulkan(
        "comp",
        "layout(local_size_x_id = 0) in; layout(constant_id = 1) const int count = -7; const int rest = count % 4;
        layout(binding = 0) buffer Out { int result[]; }; shared int scratch[rest + 1];
        void main() { scratch[0] = 0; result[gl_LocalInvocationIndex] = rest * 100 + int(gl_WorkGroupSize.x); }",
    );
    let text = compile(&spirv, Target::Essl, |_| {}).replacen('\n', "\n#define SPEC_CONSTANT_0 2\n", 1);
    let mut result = [0_i32; 3];
    hachure_testkit::gl::Gl::new(hachure_testkit::gl::Api::Es).compute(&text, [1, 1, 1], &mut result);
    assert_eq!(result, [102, 102, 0], "{text}");
}
