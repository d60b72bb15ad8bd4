//! A damaged module is refused or compiled. It never panics.

use hachure::Target;
use hachure_oracle::generate;
use hachure_testkit::{Random, damage, tools};

use crate::{for_each_seed, routes};

const FRAGMENT: &str = "#version 450
    layout(constant_id = 0) const int taps = 3;
    struct Light { vec3 position; mediump float power[taps + 1]; };
    layout(set = 1, binding = 0, row_major) uniform Scene { mat3x4 view; Light lights[2]; } scene;
    layout(push_constant) uniform Push { uint mode; };
    layout(binding = 0) uniform texture2DArray layers;
    layout(binding = 1) uniform sampler linear;
    layout(binding = 2) uniform sampler2DShadow shadow;
    layout(binding = 3) uniform sampler1D ramp;
    layout(binding = 4, input_attachment_index = 0) uniform subpassInput below;
    layout(location = 0) in Varyings { noperspective vec2 uv; flat int layer; };
    layout(location = 0) out vec4 colour;
    vec4 tap(texture2DArray image, inout float weight) {
        weight *= 0.5;
        return textureOffset(sampler2DArray(image, linear), vec3(uv, layer), ivec2(1, -1)) * weight;
    }
    void main() {
        float weight = scene.lights[layer].power[1], whole;
        colour = subpassLoad(below) + textureGather(shadow, uv, modf(uv.x, whole)) + texture(ramp, fwidth(whole));
        for (int i = 0; i < taps && weight > 0.1; i++) colour += tap(layers, weight);
        switch (mode) { case 1: discard; case 2: colour.zx = uv; default: colour.xyz = colour * scene.view; }
        gl_FragDepth = textureSize(shadow, 0).y;
    }";

const COMPUTE: &str = "#version 450
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(local_size_x_id = 1, local_size_y = 2) in;
    layout(binding = 0) buffer Data { uint count; mat2 turns[]; };
    layout(binding = 1, r32ui) uniform uimage2D counts;
    layout(binding = 2, rg16_snorm) uniform image3D field;
    shared uint total[4];
    void main() {
        uint carry, sum = uaddCarry(subgroupAdd(count), turns.length(), carry);
        atomicAdd(total[carry], bitfieldExtract(sum, 1, 3));
        barrier();
        ivec3 at = ivec3(gl_GlobalInvocationID + gl_WorkGroupSize);
        imageStore(field, at, imageLoad(field, at.zyx) * unpackHalf2x16(imageAtomicMax(counts, at.xy, total[1])).x);
        turns[sum] = inverse(turns[0]) * outerProduct(vec2(sum), vec2(1, 2));
    }";

const GEOMETRY: &str = "#version 450
    layout(triangles) in;
    layout(line_strip, max_vertices = 3) out;
    layout(location = 0) in vec2 before[][2];
    layout(location = 1, component = 1) out float after;
    void main() {
        int i = 0;
        do { gl_Position = gl_in[i].gl_Position; gl_ClipDistance[0] = after = before[i][1].y; EmitVertex(); } while (++i < 3);
    }";

#[test]
fn damaged_modules_never_panic() {
    let mut modules = vec![routes::to_spirv(&generate::compute(1, 25))];
    for (stage, source) in [("frag", FRAGMENT), ("comp", COMPUTE), ("geom", GEOMETRY)] {
        let module = tools::glsl_to_spirv(stage, source);
        modules.extend([tools::spirv_opt(&module).unwrap(), module]);
    }
    assert!(modules.iter().all(|module| routes::is_accepted(module)));
    for_each_seed(0..1500, |seed| {
        let random = &mut Random::new(seed);
        let mut module = random.pick(&modules);
        damage::spirv(&mut module, random);
        if routes::compile(&module, Target::Spirv, false).is_ok() {
            for (target, optimize) in
                [(Target::Spirv, true), (Target::Essl, false), (Target::Essl, true), (Target::Glsl, true)]
            {
                _ = routes::compile(&module, target, optimize);
            }
        }
    });
}
