//! A name from a module cannot inject text into the GLSL or the JSON that hachure writes.

use crate::routes;
use hachure::{Compiler, Source};
use hachure_testkit::{bytes, tools, values};

const SHADER: &str = "#version 450
    layout(constant_id = 0) const int count = 2;
    struct Light { vec4 power; };
    layout(binding = 0) uniform Scene { Light lights[count]; } scene;
    layout(binding = 1) uniform texture2D albedo;
    layout(binding = 2) uniform sampler linear;
    layout(push_constant) uniform Push { float gain; };
    layout(location = 0) in Varyings { vec2 uv; } varyings;
    layout(location = 0) out vec4 colour;
    vec4 shade(vec2 at) { vec4 texel = texture(sampler2D(albedo, linear), at); return texel * texel; }
    void main() { colour = shade(varyings.uv) * scene.lights[1].power * gain; }";

const NAMES: [&str; 12] = [
    "a; void attack() {} //",
    "a\n#error attack\n",
    "*/ attack() /*",
    "a\\",
    "\", \"attack\": \"",
    "\u{1b}[2J\u{2028}\u{202e}名",
    "gl_FragDepth",
    "__LINE__",
    "GL_ES",
    "main",
    "float",
    "9",
];

/// Gives everything in a module the same name.
fn renamed(module: &[u32], name: &str) -> Vec<u32> {
    const NAME: u32 = 5;
    const MEMBER_NAME: u32 = 6;
    let text: Vec<u32> = values(&[name.as_bytes(), &[0; 4]].concat());
    let (mut renamed, mut rest) = (module[..5].to_vec(), &module[5..]);
    while let Some(&head) = rest.first() {
        let words = rest.split_off(..head as usize >> 16).unwrap();
        match head & 0xffff {
            opcode @ (NAME | MEMBER_NAME) => {
                let targets = &words[1..if opcode == NAME { 2 } else { 3 }];
                renamed.push(opcode | ((1 + targets.len() + text.len()) as u32) << 16);
                renamed.extend([targets, &text].concat());
            }
            _ => renamed.extend(words),
        }
    }
    renamed
}

#[test]
fn any_name_is_only_a_name() {
    let module = tools::glsl_to_spirv("frag", SHADER);
    let punctuation = |text: &str| text.replace(|each: char| each.is_ascii_alphanumeric() || each == '_', "");
    for (route, options) in routes().enumerate() {
        let compile = |name| Compiler::new().compile(&Source::spirv(bytes(&renamed(&module, name))), &options).unwrap();
        let harmless = compile("harmless");
        for (index, name) in NAMES.into_iter().enumerate() {
            let output = compile(name);
            let reflection = output.reflection().unwrap();
            let json: serde_json::Value = serde_json::from_str(&reflection.to_json()).unwrap();
            assert_eq!(json["outputs"][0]["name"], reflection.outputs[0].name);
            let Some(text) = output.text() else {
                assert_eq!(reflection.outputs[0].name, name);
                continue;
            };
            assert_eq!(punctuation(text), punctuation(harmless.text().unwrap()), "{text}");
            // glslang is slow to start, so each name gets one route.
            if route == index % 2 {
                tools::assert_valid_glsl("frag", text);
            }
        }
    }
}
