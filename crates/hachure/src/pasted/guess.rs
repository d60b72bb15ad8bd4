//! Tells a pasted effect from other text, for a caller that has no file name to go by.

use super::text::{includes_flutter, without_comments, words};

/// A way of writing effects in GLSL that a host other than OpenGL or Vulkan defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Dialect {
    /// A function `mainImage` and no `main`.
    Shadertoy,
    /// A fragment shader that writes `gl_FragColor` or `gl_FragData`, as those of WebGL 1 do.
    WebGl,
    /// A fragment shader that includes `flutter/runtime_effect.glsl`.
    Flutter,
}

impl Dialect {
    /// The dialect that the contents of a file seem to be in. Any of them is GLSL for the fragment stage.
    pub fn guess(bytes: &[u8]) -> Option<Dialect> {
        let code = without_comments(&hachure_lang::decode(bytes));
        let has = |word| words(&code).any(|each| each == word);
        if includes_flutter(&code) {
            Some(Dialect::Flutter)
        } else if code.split('(').any(|before| words(before.trim_end()).next_back() == Some("main")) {
            (has("gl_FragColor") || has("gl_FragData")).then_some(Dialect::WebGl)
        } else {
            has("mainImage").then_some(Dialect::Shadertoy)
        }
    }
}
