//! Files as people save them give what clean ones give, and files of the wrong sort are told what they seem to be.

use crate::routes;
use hachure::{Compiler, Kind, Language, Options, Source, Target};
use hachure_testkit::{bytes, tools};

const GLSL: &str = "#version 450\n// NOTE\n#define TWICE(a) \\\n  (a + a)\nlayout(location = 0) out vec4 c;
void main() { c = vec4(TWICE(__LINE__)); /* NOTE */ }\n";
const SKSL: &str = "// NOTE\nuniform half4 tint;\nhalf4 main(float2 p) {\n  return tint; /* NOTE */\n}\n";

fn as_people_save(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let utf16 = |unit: fn(u16) -> [u8; 2]| format!("\u{feff}{text}").encode_utf16().flat_map(unit).collect();
    let with_note = |note: &[u8]| Vec::from_iter(text.split("NOTE").map(str::as_bytes)).join(note);
    vec![
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("CR", text.replace('\n', "\r").into()),
        ("a byte-order mark", format!("\u{feff}{text}").into()),
        ("UTF-16LE", utf16(u16::to_le_bytes)),
        ("UTF-16BE", utf16(u16::to_be_bytes)),
        ("Latin-1", with_note(b"caf\xe9")),
        ("CJK", with_note("影の色".as_bytes())),
        ("GBK", with_note(b"\xd2\xf5\xd3\xb0")),
        ("tabs", text.replace(' ', "\t").into()),
        ("a trailing NUL", format!("{text}\0").into()),
        ("no final newline", text.trim_end().into()),
    ]
}

#[test]
fn text_is_read_however_it_was_saved() {
    for (language, kind, text) in [(Language::Glsl, Kind::Fragment, GLSL), (Language::Sksl, Kind::Shader, SKSL)] {
        let compile = |bytes: &[u8]| {
            let output = Compiler::new().compile(&Source::new(language, bytes).kind(kind), &Options::new(Target::Essl));
            output.map(|output| output.text().unwrap().to_owned())
        };
        let clean = compile(text.as_bytes()).unwrap();
        for (how, saved) in as_people_save(text) {
            assert_eq!(compile(&saved).as_ref(), Ok(&clean), "{how}");
        }
    }
}

#[test]
fn spirv_is_read_in_either_byte_order() {
    let module = tools::glsl_to_spirv("frag", GLSL);
    let swapped = Vec::from_iter(module.iter().map(|word| word.swap_bytes()));
    for options in routes() {
        let compile = |words| Compiler::new().compile(&Source::spirv_words(words), &options).unwrap().to_bytes();
        assert_eq!(compile(&swapped), compile(&module));
    }
}

#[test]
fn other_sorts_of_file_are_recognized() {
    let help = |language, bytes: &[u8]| {
        let source = Source::new(language, bytes).kind(Kind::Fragment);
        let error = Compiler::new().check(&source, &Options::new(Target::Spirv)).unwrap_err();
        assert_eq!(error.diagnostics().len(), 1, "{error}");
        error.diagnostics()[0].help.clone().unwrap_or_default()
    };
    let module = tools::glsl_to_spirv("frag", GLSL);
    for (text, seems) in [
        ("\n", "empty"),
        (&*format!("; NOTE\n{}", tools::disassemble(&module)), "assembly"),
        ("// NOTE\nfloat4 main(float2 uv : TEXCOORD0) : SV_Target { return uv.xyxy; }", "HLSL"),
        ("@fragment fn main() -> @location(0) vec4f { return vec4f(1); }", "WGSL"),
    ] {
        for language in [Language::Spirv, Language::Glsl, Language::Sksl] {
            for (how, saved) in as_people_save(text) {
                assert!(help(language, &saved).contains(seems), "{seems} with {how} as {language:?}");
            }
        }
    }
    assert!(help(Language::Spirv, b"DXBC....").contains("DXBC"));
    assert!(help(Language::Spirv, GLSL.as_bytes()).contains("GLSL"));
    assert!(help(Language::Glsl, bytes(&module)).contains("SPIR-V binary"));
    assert!(!help(Language::Glsl, b"// From float4 main() : SV_Target\nvoid main() { oops; }").contains("HLSL"));
}
