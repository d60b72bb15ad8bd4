//! Text that FXC or Tint would refuse or warn of, although the other compilers take it.

use crate::kernel::{HLSL, check};
use hachure::{Compiler, Kind, Options, Source, Target};
use hachure_testkit::platforms::Inputs;
use hachure_testkit::tools;

fn kernel_for(shader_model: u32, glsl: &str) -> String {
    let text = format!("#version 460\nlayout(binding = 0) buffer Results {{ int results[]; }};{glsl}");
    let mut options = Options::new(Target::Hlsl);
    (options.hlsl.shader_model, options.optimize) = (shader_model, false);
    Compiler::new().compile(&Source::glsl(&text, Kind::Compute), &options).unwrap().text().unwrap().to_owned()
}

#[test]
fn fxc_sees_a_variable_index_into_a_struct_only_within_an_array() {
    let glsl = "
        layout(local_size_x = 3) in;
        struct Stack { int depth; int items[3]; };
        Stack kept = Stack(0, int[](1, 2, 3));
        void push(inout Stack stack, int item) { stack.items[stack.depth++] = item; }
        void main() {
            int id = int(gl_LocalInvocationIndex);
            Stack own = Stack(0, int[](7, 8, 9));
            for (int i = 0; i < id; i++) { push(own, 4 + i); kept.items[id] += 10; }
            if (id == 2) push(own, 6);
            results[id] = 100 * kept.items[id] + own.items[id];
        }";
    check(&HLSL, glsl, [1; 3], Inputs::default(), &[107, 1208, 2306]);
    let text = kernel_for(50, glsl);
    let places = text.lines().filter_map(|line| line.split_once("= ")).filter(|it| it.0.contains(".items["));
    assert_eq!(Vec::from_iter(places.map(|it| it.0.contains("[0].items["))), [true; 3], "{text}");
    assert!(!kernel_for(60, glsl).contains("kept[1]"));
}

#[test]
fn fxc_sees_a_store_to_each_shared_variable() {
    let glsl = "
        layout(local_size_x = 2) in;
        shared int total;
        void main() {
            if (gl_LocalInvocationIndex == 0) atomicExchange(total, 5);
            barrier();
            atomicAdd(total, 2);
            barrier();
            results[gl_LocalInvocationIndex] = atomicOr(total, 0);
        }";
    check(&HLSL, glsl, [1; 3], Inputs::default(), &[9, 9]);
    assert!(kernel_for(50, glsl).contains(" total = 0;") && !kernel_for(60, glsl).contains(" total = 0;"));
}

#[test]
fn fxc_sees_no_array_of_inputs_beside_a_narrow_one() {
    let write = |shader_model, narrow| {
        let text = format!(
            "#version 450
            layout(location = 0) in vec4 a; layout(location = 1) in vec4 b; layout(location = 2) flat in {narrow} which;
            layout(location = 0) out vec4 colour; void main() {{ colour = vec4[](a, b)[which.x]; }}"
        );
        let mut options = Options::new(Target::Hlsl);
        options.hlsl.shader_model = shader_model;
        Compiler::new().compile(&Source::glsl(&text, Kind::Fragment), &options).unwrap().text().unwrap().to_owned()
    };
    assert!(
        write(50, "ivec2").contains("asfloat(reversebits(reversebits(asuint(input.a))))"),
        "{}",
        write(50, "ivec2")
    );
    assert!(!write(50, "ivec4").contains("reversebits(") && !write(60, "ivec2").contains("reversebits("));
}

fn wgsl(fragment: &str) -> Result<String, String> {
    let mut options = Options::new(Target::Wgsl);
    options.optimize = false;
    let output = Compiler::new().compile(&Source::glsl(&format!("#version 450\n{fragment}"), Kind::Fragment), &options);
    output.map(|output| output.text().unwrap().to_owned()).map_err(|error| error.to_string())
}

#[test]
fn wgsl_does_not_divide_a_constant_coordinate_when_it_compiles() {
    let text = wgsl(
        "layout(binding = 0) uniform sampler2D map; layout(location = 0) out vec4 colour;
        void main() { colour = textureProj(map, vec3(0)); }",
    );
    let text = text.unwrap();
    assert!(text.contains("let _1 = vec3f(0.0f);") && text.contains("_1.xy / "), "{text}");
}

#[test]
fn wgsl_has_nothing_after_a_switch_whose_cases_all_return() {
    let ends_in_zero = |first_case: &str| {
        let text = wgsl(&format!(
            "layout(location = 0) out float shade;
            float pick(int x) {{ switch (x) {{ case 1: {first_case} default: return 3.0; }} }}
            void main() {{ shade = pick(int(gl_FragCoord.x)); }}"
        ));
        text.unwrap().contains("return 0.0f;")
    };
    assert!(!ends_in_zero("return 2.0;") && !ends_in_zero("if (shade > 0.0) return 2.0; else return 4.0;"));
    assert!(ends_in_zero("while (true) if (shade++ > 9.0) return 2.0;"));
}

#[test]
fn wgsl_refuses_a_second_colour_source_without_the_first_or_beside_others() {
    let second = "layout(location = 0, index = 1) out vec4 second; void main() { second = vec4(1); }";
    let (first, other) = ("layout(location = 0) out vec4 first;", "layout(location = 1) out vec4 other;");
    assert!(wgsl(&format!("{first} {second}")).unwrap().contains("@blend_src(0)"));
    for outputs in ["", other, &format!("{first} {other}")] {
        assert!(wgsl(&format!("{outputs} {second}")).unwrap_err().contains("a second colour source"));
    }
}

#[test]
fn dxc_picks_from_no_cast_however_deep_the_part() {
    let spirv = tools::assemble(
        "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"
         OpExecutionMode %main LocalSize 1 1 1 %void = OpTypeVoid %action = OpTypeFunction %void %int = OpTypeInt 32 1
         %two = OpConstant %int 2 %row = OpTypeArray %int %two %grid = OpTypeArray %row %two %null = OpConstantNull %grid
         %to_int = OpTypePointer Workgroup %int %cell = OpVariable %to_int Workgroup
         %main = OpFunction %void None %action %entry = OpLabel %first = OpCompositeExtract %row %null 0
         %corner = OpCompositeExtract %int %first 1 OpStore %cell %corner OpReturn OpFunctionEnd",
    );
    let mut options = Options::new(Target::Hlsl);
    options.optimize = false;
    let output = Compiler::new().compile(&Source::spirv_words(&spirv), &options).unwrap();
    assert!(output.text().unwrap().contains(" = 0;"), "{}", output.text().unwrap());
}

#[test]
fn a_function_gets_the_built_ins_that_its_subgroup_operations_need() {
    let text = "#version 450
        #extension GL_KHR_shader_subgroup_ballot : require
        layout(local_size_x = 4) in; shared uint count;
        uint below(bool vote) { return subgroupBallotExclusiveBitCount(subgroupBallot(vote)); }
        void main() { count = below(count > 1); }";
    for (target, copy) in [(Target::Wgsl, "var<private> gl_Subgroup"), (Target::Msl, "thread uint& gl_Subgroup")] {
        let mut options = Options::new(target);
        (options.optimize, options.wgsl.subgroups) = (false, true);
        let output = Compiler::new().compile(&Source::glsl(text, Kind::Compute), &options).unwrap();
        assert!(output.text().unwrap().contains(copy), "{}", output.text().unwrap());
    }
}

#[test]
fn direct3d_has_eight_distances_in_all() {
    let compile = |clip: u32, cull: u32| {
        let text = format!(
            "#version 450
            out float gl_ClipDistance[{clip}], gl_CullDistance[{cull}];
            void main() {{ gl_ClipDistance[0] = 1; gl_CullDistance[0] = 2; }}"
        );
        Compiler::new().compile(&Source::glsl(&text, Kind::Vertex), &Options::new(Target::Hlsl))
    };
    assert!(compile(5, 3).unwrap().text().unwrap().contains("SV_ClipDistance1"));
    assert!(compile(5, 4).unwrap_err().to_string().contains("over 8 clip and cull distances"));
}

#[test]
fn fxc_sees_a_way_out_of_a_loop_before_a_table_is_read() {
    let glsl = "
        layout(local_size_x = 3) in;
        const ivec2 stops[4] = ivec2[](ivec2(1, 10), ivec2(2, 20), ivec2(5, 50), ivec2(9, 90));
        void main() {
            int id = int(gl_LocalInvocationIndex), at = 0;
            ivec2 stop;
            do stop = stops[at++]; while (stop.x <= id);
            for (int i = 0; i < id; i++) stop.y += stops[i].x;
            results[id] = stop.y;
        }";
    check(&HLSL, glsl, [1; 3], Inputs::default(), &[10, 21, 53]);
    let text = kernel_for(50, glsl);
    assert_eq!(text.matches("rounds++").count(), 1, "{text}");
    assert!(text.find("rounds++") < text.find("= stops["), "{text}");
    assert!(!kernel_for(60, glsl).contains("rounds"));
}

#[test]
fn dxc_sees_no_global_array_assigned_to_itself() {
    let glsl = "
        layout(local_size_x = 2) in;
        int kept[2] = int[](4, 5);
        void main() {
            kept[gl_LocalInvocationIndex] += 2;
            kept = kept;
            results[gl_LocalInvocationIndex] = kept[0] * kept[1];
        }";
    check(&HLSL, glsl, [1; 3], Inputs::default(), &[30, 28]);
    assert!(!kernel_for(60, glsl).contains("    kept = "));
    assert!(!kernel_for(60, &glsl.replace("kept = kept;", "int copy[2] = kept; kept = copy;")).contains("    kept = "));
    assert!(!kernel_for(60, &glsl.replace("kept[2] = int[](4, 5)", "kept[300]")).contains("    kept = "));
}
