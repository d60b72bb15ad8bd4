//! The output reads like the source.

use crate::harness::{assert_has, compile, vulkan};
use hachure::Target;
use hachure_testkit::tools;

#[test]
fn loops_operators_and_names_survive() {
    let spirv = vulkan(
        "frag",
        "layout(location = 0) in vec3 normal; layout(location = 0) out vec4 colour;
        layout(binding = 0) uniform Lights { int count; vec4 lights[4]; };
        void main() {
            float sum = 0.0;
            for (int i = 0; i < count; i++) {
                if (lights[i].w > 0.0 && lights[i].z < normal.z) sum += max(dot(normal, lights[i].xyz), 0.0) * (1.0 - normal.x);
            }
            while (sum > 8.0) sum *= 0.5;
            do { sum -= 1.0; } while (sum > 2.0);
            if (sum < -4.0) discard;
            colour = vec4(normalize(normal) * (count > 2 ? sqrt(sum) : 1.0), 1.0);
        }",
    );
    for optimize in [false, true] {
        let pieces = [
            "float sum = 0.0; for (int i = 0; i < count; i++) {",
            "lights[i].w > 0.0 && lights[i].z < normal.z",
            if optimize { "? sum + max(" } else { "{ sum += max(" },
            "max(dot(normal, lights[i].xyz), 0.0) * (1.0 - normal.x)",
            "while (sum > 8.0) { sum *= 0.5; } do { sum -= 1.0; } while (sum > 2.0); if (sum < -4.0) { discard; }",
            if optimize {
                "colour = vec4(normalize(normal) * (count > 2 ? sqrt(sum) : 1.0), 1.0);"
            } else {
                "_1 = sqrt(sum);"
            },
        ];
        assert_has(&compile(&spirv, Target::Essl, |options| options.optimize = optimize), &pieces);
    }
}

#[test]
fn what_a_loop_carries_stays_out_of_its_step() {
    let spirv = vulkan(
        "frag",
        "layout(location = 0) in float limit; layout(location = 0) out vec2 colour;
        void main() {
            float earlier = 0.0, later = 1.0;
            for (int i = 0; i < 8; i++) { if (later > limit) break; float sum = earlier + later; earlier = later; later = sum; }
            colour = vec2(earlier, later);
        }",
    );
    assert_has(&compile(&spirv, Target::Essl, |_| {}), &["while (i < 8) {", "earlier = later;"]);
}

#[test]
fn nothing_moves_past_what_changes_it() {
    let spirv = vulkan(
        "frag",
        "layout(location = 0) in vec2 uv; layout(location = 0) out vec4 colour; layout(binding = 0) uniform sampler2D map;
        float counter;
        float next() { return counter += 1.0; }
        void main() {
            vec4 texel = texture(map, uv);
            float slope = dFdx(uv.x);
            if (uv.y > 0.5) discard;
            precise float exact = uv.x * uv.y + 1.0;
            colour = texel + slope * exact + (counter - next());
        }",
    );
    let plain = compile(&spirv, Target::Glsl, |options| options.optimize = false);
    assert!(plain.rfind("= counter;") < plain.rfind("next()") && plain.contains("= counter;"), "{plain}");
    let optimized = compile(&spirv, Target::Glsl, |_| {});
    assert!(optimized.find("texture(").max(optimized.find("dFdx(")) < optimized.find("discard"), "{optimized}");
    assert_has(&optimized, &["precise float exact = uv.x * uv.y + 1.0;"]);
}

#[test]
fn split_inputs_are_interpolated_outside_any_condition() {
    let spirv = vulkan(
        "frag",
        "layout(location = 0) in vec4 grid[2][2]; layout(location = 4) flat in int row; layout(location = 0) out vec4 colour;
        void main() { colour = interpolateAtSample(grid[row][1], 0); }",
    );
    let text = compile(&spirv, Target::Essl, |_| {});
    assert_has(&text, &["= interpolateAtSample(grid_0[1], 0);", "= interpolateAtSample(grid_1[1], 0);"]);
}

#[test]
fn a_highp_operation_gets_a_highp_operand() {
    let spirv = tools::glsl_to_spirv(
        "frag",
        "#version 310 es
        layout(location = 0) in mediump float small; layout(location = 1) flat in mediump int bit;
        layout(location = 0) out highp vec2 colour;
        void main() {
            highp float wide = small;
            highp int offset = bit;
            colour = vec2(wide * 100000.0, bitfieldInsert(0xffffffffu, 0u, offset, 8));
        }",
    );
    let text = compile(&spirv, Target::Essl, |_| {});
    assert_has(&text, &["in mediump float small;", "uint _2 = 0xffffffffu;"]);
    assert!(!text.contains("small *"), "{text}");
}

#[test]
fn the_deepest_nesting_and_the_longest_chain_fit_a_small_stack() {
    let depth = 1000;
    let each = |line: &dyn Fn(usize) -> String| (0..depth).map(line).collect::<String>();
    let spirv = tools::assemble(&format!(
        "OpCapability Shader \n OpMemoryModel Logical GLSL450 \n OpEntryPoint Vertex %main \"main\" %in %out
        OpDecorate %in Location 0 \n OpDecorate %out Location 0
        %void = OpTypeVoid \n %fn = OpTypeFunction %void \n %float = OpTypeFloat 32 \n %bool = OpTypeBool
        %input = OpTypePointer Input %float \n %output = OpTypePointer Output %float
        %in = OpVariable %input Input \n %out = OpVariable %output Output
        %main = OpFunction %void None %fn \n %start = OpLabel \n %v0 = OpLoad %float %in \n {}
        %test = OpFOrdLessThan %bool %v0 %v{depth} \n {} OpStore %out %v0 \n {} OpReturn \n OpFunctionEnd",
        each(&|at| format!("%v{} = OpFSub %float %v0 %v{at}\n", at + 1)),
        each(&|at| format!(
            "OpSelectionMerge %m{at} None\nOpBranchConditional %test %t{at} %m{at}\n%t{at} = OpLabel\n"
        )),
        each(&|at| format!("OpBranch %m{0}\n%m{0} = OpLabel\n", depth - 1 - at)),
    ));
    let work = move || compile(&spirv, Target::Essl, |options| options.optimize = false);
    let text = std::thread::Builder::new().stack_size(512 << 10).spawn(work).unwrap().join().unwrap();
    assert_eq!(text.matches("if (").count(), depth);
}

/// glslang branches on the opposite of the left side.
#[test]
fn an_or_of_comparisons_survives() {
    let spirv = vulkan(
        "frag",
        "layout(location = 0) flat in ivec4 n; layout(location = 1) in vec3 x; layout(location = 0) out vec2 shade;
        layout(binding = 0) uniform sampler2D map;
        void main() {
            if (n.x < n.y || n.z + 1 == n.w) discard;
            if (x.x == x.y || textureLod(map, x.yz, 0.0).x > 0.5) shade.y = 1.0;
        }",
    );
    for optimize in [false, true] {
        let text = compile(&spirv, Target::Glsl, |options| options.optimize = optimize);
        assert_has(&text, &["n.x < n.y || n.z + 1 == n.w", "x.x == x.y || textureLod("]);
    }
}
