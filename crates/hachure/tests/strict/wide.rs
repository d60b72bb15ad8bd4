//! The output handles 64-bit numbers in the ways that NVIDIA's OpenGL gets right, and still computes the same.

use crate::spellings::levels;
use crate::*;

const BLOCK: &str = "layout(std430, binding = 0) buffer B { int i, j; int64_t n; double d, e; dvec4 v; dvec4 w; } b;";

/// Checks that a compute shader does to a buffer of doubles what its source does. Gives both levels' text.
#[track_caller]
fn check_same(globals: &str, code: &str) -> [String; 2] {
    let source = complete(&format!(
        "#extension GL_ARB_gpu_shader_int64 : require
        layout(local_size_x = 1) in; {globals} void main() {{ {code} }}"
    ));
    let mut start = Vec::from_iter((0..64).map(|it| (f64::from(it) + 0.1).to_bits()));
    start[0] = 2 << 32 | 1;
    let (gl, mut expected) = (Gl::new(Api::Core), start.clone());
    gl.compute(&source, [1; 3], &mut expected);
    assert_ne!(expected, start);
    levels(Options::new(Target::Glsl)).map(|options| {
        let (text, mut data) = (text_of(("comp", &source), &options), start.clone());
        gl.compute(&text, [1; 3], &mut data);
        assert_eq!(data, expected, "{text}");
        text
    })
}

#[test]
fn an_indexed_variable_is_kept_as_words() {
    for (globals, code, declaration) in [
        ("", "double a[3] = double[](b.d, b.e, 7.5); a[b.i] += 1.0; b.d = a[b.j] + a[1];", "uint a[6]"),
        ("", "dmat2x3 a = dmat2x3(b.v.xyz, b.w.xyz); a[b.i][b.j] = 3.0; b.v.xyz = a * b.w.xy;", "uint a[12]"),
        ("const double a[3] = double[](0.1lf, 0.2lf, 0.3lf);", "b.d = a[b.j];", "[6] = uint[6](0x9999999au, "),
        (
            "struct S { bool f; float x; i64vec2 n[2]; }; S a[2];",
            "a[0] = a[1] = S(true, 2.0, i64vec2[](i64vec2(1), i64vec2(b.n))); a[b.i].n[1].y++;
            S s = a[1]; b.n = s.f ? s.n[1].y - s.n[0].x : 0l; b.d = s.x;",
            "uint a[20]",
        ),
        ("void f(inout double p[2]) { p[b.i] *= 2.0; }", "double a[2] = double[](b.d, b.e); f(a); b.d = a[1];", "[4];"),
        ("shared dvec4 a;", "a = b.v; barrier(); b.w = a.wzyx;", "shared uint a[8]"),
    ] {
        check_same(&format!("{BLOCK} {globals}"), code).iter().for_each(|text| assert_has(text, &[declaration]));
    }
}

#[test]
fn other_variables_keep_their_types() {
    let code = "float a[2] = float[](1.0, 2.0); a[b.i]++; s[b.i] = b.d; barrier(); b.e = s[b.j - 1] + a[b.j - 1];";
    for text in check_same(&format!("{BLOCK} shared double s[2];"), code) {
        assert_has(&text, &["shared double s[2]", "float a[2]"]);
    }
}

#[test]
fn no_variable_picks_a_lane() {
    let code = "dvec4 own = b.v * 2.0; own[b.i] = b.w[b.j]; b.w[b.i] = own[b.j]; b.v = own;";
    check_same(BLOCK, code).iter().for_each(|text| assert_lacks(text, &["[b.i]", "[b.j]", "[_"]));
}

#[test]
fn negations_and_long_shifts_have_safe_spellings() {
    let code = "b.d = double(-b.i); b.n = (b.n << 45) + packInt2x32(abs(ivec2(b.i, b.j) - 5));";
    for text in check_same(BLOCK, code) {
        assert_has(&text, &["double(0 - ", " << 22", " << 23"]);
        assert_lacks(&text, &["abs("]);
    }
}

#[test]
fn an_array_that_is_aligned_to_32_bytes_is_placed_outright() {
    let globals = |members| {
        format!("struct T {{ float x[3]; dmat4 m[2]; }}; layout(std140, binding = 0) buffer B {{ {members} }};")
    };
    for text in check_same(&globals("float x[3]; dmat4 m[2];"), "m[1][0].x = 7.0;") {
        assert_has(&text, &["layout(offset = 64) dmat4 m[2]"]);
    }
    let nested = format!("layout(local_size_x = 1) in; {} void main() {{ t.m[1][0].x = 7.0; }}", globals("T t;"));
    let from_vulkan = with(Options::new(Target::Glsl), |it| it.environment = Some(Environment::Vulkan1_1));
    assert_has(&text_of(("comp", &nested), &from_vulkan), &["B_words[48] = "]);
    assert_has(&text_of(("comp", &nested), &Options::new(Target::Glsl)), &["T t;"]);
    check_same(&globals("float x[3]; dvec4 v[2];"), "v[1].x = 7.0;")
        .iter()
        .for_each(|text| assert_lacks(text, &["offset"]));
}

#[test]
fn a_block_that_words_would_harm_keeps_its_members() {
    let options = with(Options::new(Target::Glsl), |it| it.environment = Some(Environment::Vulkan1_1));
    for (members, code) in
        [("T t; uvec4 a[N]; uint r[];", "a[0].x = r.length();"), ("uint64_t n; T t;", "atomicAdd(n, 1ul);")]
    {
        let source = format!(
            "#extension GL_ARB_gpu_shader_int64 : require\n#extension GL_EXT_shader_atomic_int64 : require
            layout(local_size_x = 1) in; layout(constant_id = 0) const int N = 2; struct T {{ float x[3]; dmat4 m[2]; }};
            layout(std140, binding = 0) buffer B {{ {members} }}; void main() {{ {code} }}"
        );
        assert_has(&text_of(("comp", &source), &options), &["T t;"]);
    }
}

#[test]
fn only_the_functions_that_reach_into_words_are_inlined() {
    let functions = "struct S { float x; double a[2]; }; void other(inout float x) { x++; }
        void part(inout float x) { x *= 3.0; } void array(inout double a[2]) { a[b.i] *= 2.0; }";
    let code =
        "S s = S(2.0, double[](b.d, b.e)); float y = 1.0; array(s.a); part(s.x); other(y); b.d = s.a[1] + s.x + y;";
    let [plain, _] = check_same(&format!("{BLOCK} {functions}"), code);
    assert_has(&plain, &["void other("]);
    assert_lacks(&plain, &["void array("]);
}

#[test]
fn copies_of_words_have_a_limit() {
    let copies = "b = a; barrier(); a = b;".repeat(2000);
    let source = format!("layout(local_size_x = 1) in; shared dvec4 a[2000], b[2000]; void main() {{ {copies} }}");
    let error =
        try_compile(("comp", &source), &with(Options::new(Target::Glsl), |it| it.optimize = false)).unwrap_err();
    assert_has(&error, &["over 2097152 instructions"]);
}

#[test]
fn words_start_with_the_initializer_of_their_variable() {
    let module = tools::assemble(
        "OpCapability Shader\nOpCapability Float64\nOpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %main \"main\"\nOpExecutionMode %main LocalSize 1 1 1
        OpDecorate %B Block\nOpMemberDecorate %B 0 Offset 0\nOpDecorate %b Binding 0\nOpDecorate %b DescriptorSet 0
        %void = OpTypeVoid\n%fn = OpTypeFunction %void\n%int = OpTypeInt 32 1\n%double = OpTypeFloat 64
        %zero = OpConstant %int 0\n%two = OpConstant %int 2\n%x = OpConstant %double 2.5
        %A = OpTypeArray %double %two\n%start = OpConstantComposite %A %x %x\n%B = OpTypeStruct %double
        %to_B = OpTypePointer StorageBuffer %B\n%to_member = OpTypePointer StorageBuffer %double
        %to_A = OpTypePointer Function %A\n%to_element = OpTypePointer Function %double
        %b = OpVariable %to_B StorageBuffer
        %main = OpFunction %void None %fn\n%entry = OpLabel\n%a = OpVariable %to_A Function %start
        %member = OpAccessChain %to_member %b %zero\n%given = OpLoad %double %member\n%i = OpConvertFToS %int %given
        %some = OpAccessChain %to_element %a %i\nOpStore %some %given
        %first = OpAccessChain %to_element %a %zero\n%kept = OpLoad %double %first\nOpStore %member %kept
        OpReturn\nOpFunctionEnd",
    );
    for options in levels(Options::new(Target::Glsl)) {
        let (output, mut data) = (Compiler::new().compile(&Source::spirv_words(&module), &options).unwrap(), [1.0]);
        Gl::new(Api::Core).compute::<f64>(output.text().unwrap(), [1; 3], &mut data);
        assert_eq!(data, [2.5], "{}", output.text().unwrap());
    }
}
