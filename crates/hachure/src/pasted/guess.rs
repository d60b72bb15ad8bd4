//! Tells a pasted effect from other text, for a caller that has no file name to go by.

use crate::front::pasted::includes_flutter;

/// A way of writing effects in GLSL that a host other than OpenGL or Vulkan defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Dialect {
    /// A function `mainImage` and no `main`.
    Shadertoy,
    /// A fragment shader that writes `gl_FragColor`, as those of WebGL 1 do.
    WebGl,
    /// A fragment shader that includes `flutter/runtime_effect.glsl`.
    Flutter,
}

impl Dialect {
    /// The dialect that the contents of a file seem to be in. Any of them is GLSL for the fragment stage.
    pub fn guess(bytes: &[u8]) -> Option<Dialect> {
        let code = without_comments(&hachure_lang::decode(bytes));
        let has = |word| code.split(|c: char| !c.is_alphanumeric() && c != '_').any(|each| each == word);
        if includes_flutter(&code) {
            Some(Dialect::Flutter)
        } else if has("main") {
            has("gl_FragColor").then_some(Dialect::WebGl)
        } else {
            has("mainImage").then_some(Dialect::Shadertoy)
        }
    }
}

fn without_comments(mut text: &str) -> String {
    let mut code = String::new();
    while let Some((before, rest)) = text.split_once('/') {
        code += before;
        let (kept, after) = match rest.as_bytes().first() {
            Some(b'/') => ('\n', rest.split_once(['\n', '\r']).unwrap_or_default().1),
            Some(b'*') => (' ', rest[1..].split_once("*/").unwrap_or_default().1),
            _ => ('/', rest),
        };
        code.push(kept);
        text = after;
    }
    code + text
}
