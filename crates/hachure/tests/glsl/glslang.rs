//! Where GLSL means something else to glslang, `like_glslang` follows it.

use crate::compile;
use hachure::{Environment, Kind, Options, Target};
use hachure_testkit::tools;
use hachure_testkit::vulkan::{Binding, Vulkan};

/// What a statement leaves in the first eight bytes of a buffer: by hachure's own rules, like glslang, and by glslang.
fn results(vulkan: &Vulkan, declarations: &str, statement: &str) -> [[u32; 2]; 3] {
    let text = format!(
        "#version 450\n{declarations}
        layout(binding = 0) buffer Out {{ uvec2 bits; }};
        void put(double value) {{ bits = unpackDouble2x32(value); }}
        void main() {{\n{statement}\n}}"
    );
    let ours = |like| compile(&text, Kind::Compute, Target::Spirv, |options| options.like_glslang = like).unwrap();
    let [own, like] = [false, true].map(|like| ours(like).spirv().unwrap().to_vec());
    [own, like, tools::glsl_to_spirv("comp", &text)].map(|module| {
        let mut bits = [0; 2];
        vulkan.compute(&module, [1; 3], &mut [(0, Binding::Storage(&mut bits))]);
        bits
    })
}

#[test]
fn silent_differences_go_glslangs_way() {
    let vulkan = Vulkan::new();
    for (declarations, statement) in [
        ("", "put(0.1);"),
        ("", "put(1.0 / 3.0);"),
        ("", "put(sqrt(2.0f));"),
        ("", "put(-vec3(0.1, 0.2, 0.3).y);"),
        ("", "put(float(16777217));"),
        ("", "put(int(16777219.0));"),
        ("", "float small = 16777217.0 - 16777216.0; put(small);"),
        ("", "put(round(2.5));"),
        ("const float TENTH = 0.1;", "put(TENTH * 3.0lf);"),
        ("struct S { float a[2]; }; const S s = S(float[](0.1, 0.7));", "put(s.a[1]);"),
        ("const mat2 m = mat2(0.1, 0.2, 0.3, 0.4);", "put(m[1].x);"),
        ("int digits(int a, int b) { return 10 * a + b; }", "int x = 1; put(digits(x, x++));"),
        ("void add(inout int sum, int more) { sum += more; }", "int x[2] = int[](1, 5); add(x[0], ++x[0]); put(x[0]);"),
        ("", "#if 0x7fffffff + 1 < 0\nput(1);\n#endif"),
        ("", "#if 0xffffffff == -1\nput(1);\n#endif"),
        ("", "#ifdef GL_NV_mesh_shader\nput(1);\n#endif"),
        ("", "#ifndef GL_ARB_arrays_of_arrays\nput(1);\n#endif"),
        ("#define SAME(x) x\n#define HERE __LINE__", "put(SAME(100 * HERE + __LINE__\n));"),
        ("", "put(gl_MaxVertexUniformComponents);"),
    ] {
        let [own, like, glslang] = results(&vulkan, declarations, statement);
        assert_eq!(like, glslang, "{statement}");
        assert_ne!(own, glslang, "{statement}");
    }
}

#[test]
fn the_power_of_a_negative_constant_is_known() {
    let [_, like, glslang] = results(&Vulkan::new(), "", "put(pow(vec2(-2.0), vec2(2.0, 3.0)).y);");
    assert_eq!(like, glslang);
}

#[test]
fn digits_are_lost_in_a_variable_and_in_bits() {
    for statement in ["float tenth = 0.1; put(tenth);", "put(floatBitsToUint(0.1));"] {
        let [own, like, glslang] = results(&Vulkan::new(), "", statement);
        assert!(own == like && like == glslang, "{statement}");
    }
}

#[test]
fn the_further_digits_need_no_doubles_of_the_target() {
    let text = "#version 450\nlayout(location = 0) out vec4 c; void main() { c = vec4(0.1 + 0.2, sin(0.3), 0, 1); }";
    let like = |target| compile(text, Kind::Fragment, target, |options| options.like_glslang = true).unwrap();
    assert!(!tools::disassemble(like(Target::Spirv).spirv().unwrap()).contains("64"));
    for target in [Target::Essl, Target::Wgsl, Target::Msl, Target::Hlsl] {
        assert!(like(target).text().unwrap().contains("0.3"));
    }
}

#[test]
fn a_const_parameter_is_read_in_its_turn() {
    let digits = "int digits(const int a, int b) { return 10 * a + b; }";
    let [own, like, glslang] = results(&Vulkan::new(), digits, "int x = 1; put(digits(x, x++));");
    assert!(own == like && like == glslang);
}

#[test]
fn discard_demotes_from_spirv_1_6_on() {
    let text = "#version 450\nlayout(location = 0) out vec4 c;
        float keep(float x) { if (x < 1.0) return x; discard; }
        void main() { c = vec4(dFdx(keep(gl_FragCoord.x))); }";
    for (environment, like, op) in [
        (Environment::Vulkan1_3, true, "OpDemoteToHelperInvocation"),
        (Environment::Vulkan1_2, true, "OpKill"),
        (Environment::Vulkan1_3, false, "OpKill"),
    ] {
        let change = |it: &mut Options| (it.environment, it.like_glslang) = (Some(environment), like);
        let output = compile(text, Kind::Fragment, Target::Spirv, change).unwrap();
        tools::validate(output.spirv().unwrap(), "vulkan1.3").unwrap();
        assert!(tools::disassemble(output.spirv().unwrap()).contains(op));
    }
}

#[test]
fn halves_keep_their_digits_and_then_drop_them() {
    for value in
        ["0.3hf", "2049.0hf - 2048.0hf", "float16_t(65535.0)", "float16_t(1e5) / float16_t(100.0)", "f16vec2(-0.3).y"]
    {
        let text = format!(
            "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require
            layout(binding = 0) buffer B {{ float16_t a; }}; void main() {{ a = {value}; }}"
        );
        let constant = |module: &[u32]| {
            let listing = tools::disassemble(module);
            let stored =
                listing.lines().find(|line| line.contains("OpStore")).unwrap().rsplit(' ').next().unwrap().to_owned();
            listing
                .lines()
                .find(|line| line.trim_start().starts_with(&format!("{stored} =")))
                .unwrap()
                .rsplit(' ')
                .next()
                .unwrap()
                .to_owned()
        };
        let like = compile(&text, Kind::Compute, Target::Spirv, |options| options.like_glslang = true).unwrap();
        assert_eq!(constant(like.spirv().unwrap()), constant(&tools::glsl_to_spirv("comp", &text)), "{value}");
    }
}

/// The right-hand numbers are what glslc 2026.3 stores.
#[test]
fn the_smallest_floats_drop_their_further_digits_too() {
    for (ty, given, stored) in [
        ("bfloat16_t", "1.999", "1.9921875"),
        ("floate5m2_t", "1.9", "1.75"),
        ("floate4m3_t", "-31", "-30.0"),
        ("float16_t", "2051", "2050.0"),
    ] {
        let [given, stored] = [given, stored].map(|value| {
            let text = format!(
                "#version 450\n#extension GL_EXT_bfloat16 : require\n#extension GL_EXT_float_e5m2 : require
                #extension GL_EXT_float_e4m3 : require\n#extension GL_EXT_shader_explicit_arithmetic_types : require
                layout(binding = 0) buffer B {{ {ty} a; }}; void main() {{ a = {ty}({value}); }}"
            );
            compile(&text, Kind::Compute, Target::Spirv, |options| options.like_glslang = true).unwrap().to_bytes()
        });
        assert!(given == stored, "{ty}");
    }
}
