//! Text that is not UTF-8: what is read all the same, and what is told why it is not.

use crate::{assert_draws, assert_refused, compile_glsl};

const TEXT: &str = "#version 450\nout vec4 o; void main() { o = vec4(1); }\n";

#[test]
fn a_character_that_ends_in_the_byte_of_a_backslash_continues_no_comment() {
    // Shift-JIS, Big5, and GBK whose bytes before the backslash happen to be valid UTF-8.
    for comment in [&b"\x95\x5c"[..], b"\xb3\x5c", b"\xb1\xc4\xa3\x5c"] {
        let code = b"#version 450\n#define ONE /* \xe9 */ \\\n1\nout vec4 o; void main() { o = vec4(ONE); // ";
        assert_draws(compile_glsl(&[&[code, comment, b"\r\no += 1; }"].concat()], false), [2.0; 4]);
    }
    let unicode = "#version 450\nout vec4 o; void main() { o = vec4(1); // \u{8868}\\\no += 1;\n}";
    assert_draws(compile_glsl(&[unicode.as_bytes()], false), [1.0; 4]);
}

#[test]
fn unmarked_utf_16_and_utf_32_are_told_why_they_are_refused() {
    let marked = format!("\u{feff}{TEXT}");
    let utf16 = [u16::to_le_bytes, u16::to_be_bytes].map(|order| Vec::from_iter(TEXT.encode_utf16().flat_map(order)));
    let utf32 = |text: &str| {
        [u32::to_le_bytes, u32::to_be_bytes].map(|order| Vec::from_iter(text.chars().map(u32::from).flat_map(order)))
    };
    for bytes in [utf16, utf32(TEXT), utf32(&marked)].concat() {
        let why = "1: the text has zero bytes, as UTF-32 or UTF-16 without a byte-order mark does (save it as UTF-8)";
        assert_refused(compile_glsl(&[&bytes], false), &[why]);
    }
}

#[test]
fn bytes_that_are_not_utf_8_are_refused_outside_comments() {
    assert_refused(compile_glsl(&[b"void main() {\nfloat caf\xe9; }"], false), &["2: the bytes here are not UTF-8"]);
    let print = b"#version 450\n#extension GL_EXT_debug_printf : require\nvoid main() { debugPrintfEXT(\"caf\xe9\"); }";
    assert_refused(compile_glsl(&[print], false), &["3: the bytes here are not UTF-8"]);
    for include in [&b"#include \"caf\xe9\"\nvoid main() {}"[..], b"#include <caf\xe9>\nvoid main() {}"] {
        assert_refused(compile_glsl(&[include], false), &["the bytes here are not UTF-8"]);
    }
}
