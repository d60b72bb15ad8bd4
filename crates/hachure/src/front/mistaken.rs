//! Tells what a file seems to be, once it has been refused as something else.

use crate::Language;

/// How much of a file is looked at.
const SAMPLE_BYTES: usize = 1 << 16;

struct Lookalike {
    /// The language, if hachure reads it.
    language: Option<Language>,
    /// Text that files of this sort have, and those further down the list do not.
    marks: &'static [&'static str],
    hint: &'static str,
}

const LOOKALIKES: &[Lookalike] = &[
    Lookalike {
        language: None,
        marks: &["OpCapability", "OpMemoryModel"],
        hint: "it seems to be SPIR-V assembly text; assemble it with spirv-as first",
    },
    Lookalike {
        language: None,
        marks: &["0x07230203,"],
        hint: "it seems to be SPIR-V spelled as numbers for C; give the binary",
    },
    Lookalike { language: Some(Language::Glsl), marks: &["#version "], hint: "it seems to be GLSL source" },
    Lookalike {
        language: None,
        marks: &[": SV_", ":SV_", "[numthreads(", "cbuffer ", "SamplerState ", ": register(", ": COLOR", ": POSITION"],
        hint: "it seems to be HLSL; compile it with `dxc -spirv` first",
    },
    Lookalike {
        language: None,
        marks: &["@vertex", "@fragment", "@compute"],
        hint: "it seems to be WGSL; translate it to SPIR-V with naga or Tint first",
    },
    Lookalike { language: None, marks: &["<metal_stdlib>"], hint: "it seems to be Metal, which hachure does not read" },
];

/// What a file seems to be, if that is something other than `language`.
pub fn hint(bytes: &[u8], language: Language) -> Option<&'static str> {
    if let Some(found) = Language::detect(bytes) {
        return (found != language).then_some("it seems to be a SPIR-V binary");
    }
    let text = hachure_lang::decode(&bytes[..bytes.len().min(SAMPLE_BYTES)]);
    let text = text.trim_end_matches('\0').replace('\t', " ");
    if bytes.len() <= SAMPLE_BYTES && text.trim().is_empty() {
        return Some("it is empty");
    }
    if text.starts_with("DXBC") {
        return Some("it seems to be DXBC or DXIL; have DXC write SPIR-V with -spirv");
    }
    // A port often quotes its original.
    let code = Vec::from_iter(text.split(['\n', '\r']).filter_map(|line| line.split("//").next()));
    let found =
        LOOKALIKES.iter().find(|each| each.marks.iter().any(|mark| code.iter().any(|line| line.contains(mark))))?;
    // SkSL has a `#version` of its own.
    (found.language.is_none() || language == Language::Spirv).then_some(found.hint)
}
