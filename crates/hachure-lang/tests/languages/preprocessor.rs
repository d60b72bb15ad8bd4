//! GLSL's preprocessor, and the encodings of source text.

use crate::{Compiled, assert_draws, assert_refused, compile_glsl, glsl};

fn color(directives: &str, arguments: &str) -> Compiled {
    glsl(&format!("{directives}\nvoid main() {{ gl_FragColor = vec4({arguments}); }}"))
}

#[test]
fn macros_paste_nest_and_do_not_recurse() {
    let directives = "const int x = 1;\n#define x (x + 1)\n#define CAT(a, b) a##b\n#define TWICE(f, v) f(f(v))\n#define ADD(v) (v + \\\n 1)";
    assert_draws(color(directives, "x, CAT(1, 2), TWICE(ADD, 3), CAT(, 4)"), [2.0, 12.0, 5.0, 4.0]);
}

#[test]
fn conditionals_skip_what_they_do_not_take() {
    let directives = "#if defined(GL_ES) || 0 && 1 / 0\n' #if\n#if 1\n#endif\n#elif __VERSION__ == 110\n#define V 3\n#else\n#error no\n#endif";
    assert_draws(color(directives, "V"), [3.0; 4]);
}

#[test]
fn line_renumbers_diagnostics() {
    assert_draws(color("#line 41", "__LINE__"), [42.0; 4]);
    assert_draws(color("#line 41 \"a // b.glsl\"", "__LINE__"), [42.0; 4]);
    assert_refused(color("#define BAD nothing\n#line 41", "BAD"), &["42: unknown name `nothing`"]);
}

#[test]
fn includes_go_through_the_resolver() {
    assert_draws(color("#include \"once\"\n#include <once>", "INCLUDED"), [7.0; 4]);
    assert_refused(color("#include <self>", "0"), &["includes nest more than 64 levels deep"]);
    assert_refused(color("#include <other>", "0"), &["1: cannot include <other>: there is no such file"]);
}

#[test]
fn any_common_encoding_is_read() {
    let text = "\u{feff}#version 110\r\n// \u{e9}\r\nvoid ma\\\r\nin() { gl_FragColor = vec4(1); }\0";
    let latin1: Vec<u8> = text.chars().skip(1).map(|each| each as u8).collect();
    let [little, big] =
        [u16::to_le_bytes, u16::to_be_bytes].map(|order| text.encode_utf16().flat_map(order).collect::<Vec<u8>>());
    for bytes in [text.as_bytes(), &latin1, &little, &big] {
        assert_draws(compile_glsl(&[bytes], false), [1.0; 4]);
    }
}

#[test]
fn only_new_versions_continue_a_comment() {
    for (header, expected) in [
        ("", 2.0),
        ("#version 330 compatibility", 2.0),
        ("#version 420 compatibility", 1.0),
        ("#version 130\n#extension GL_ARB_shading_language_420pack : enable", 1.0),
    ] {
        let lines = "// a\\\n#define TAKEN\n/* // */ #define ONE \\\n1\n#ifdef TAKEN\n#define V 2\n#else\n#define V ONE\n#endif";
        assert_draws(color(&format!("{header}\n{lines}"), "V"), [expected; 4]);
    }
}

#[test]
fn line_takes_expressions() {
    assert_draws(color("#define L 40\n#line (L) + 1 2 * 3", "__LINE__, __FILE__, 0, 0"), [42.0, 6.0, 0.0, 0.0]);
    assert_refused(color("#line L", "0"), &["expected a line's number"]);
}

#[test]
fn half_a_character_in_shift_jis_continues_no_comment() {
    let text = b"#version 450\nout vec4 o; void main() { o = vec4(1); // \x95\x5c\no += 1; }";
    assert_draws(compile_glsl(&[text], false), [2.0; 4]);
}

#[test]
fn a_macros_body_has_the_last_line_of_its_call_and_each_argument_its_own() {
    let directives = "#version 330 compatibility\n#define HERE() __LINE__\n#define SWAP(a, b) __LINE__, b, a, HERE()";
    assert_draws(color(directives, "SWAP(__LINE__,\nHERE(\n)\n)"), [7.0, 6.0, 4.0, 7.0]);
}

#[test]
fn only_the_desktop_can_undefine_a_predefined_macro() {
    assert_draws(color("#undef __FILE__\n#ifndef __FILE__\n#define V 2\n#endif", "V"), [2.0; 4]);
    assert_refused(color("#version 100\n#undef __FILE__", "0"), &["belongs to the language"]);
    assert_refused(color("#undef GL_FRAGMENT_SHADER", "0"), &["belongs to the language"]);
}
