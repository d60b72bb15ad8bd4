//! hachure's HLSL writer. This crate is internal: use `hachure` instead.
//!
//! What it writes for shader model 5 FXC accepts, and what it writes for 6 DXC does, as HLSL 2018 and 2021 alike.

mod buffers;
mod dialect;
mod globals;
mod lower;
mod patch;
mod reserved;
mod signature;
mod spelling;
mod stage;
mod sync;
mod texture;
mod types;

use hachure_ir::{Decoration, ExecutionModel, Module, Result, Span, StorageClass, ensure};
use hachure_passes::legalize::phases::{Choices, Linkage};
use hachure_text::Writer;
use std::fmt;

/// The Direct3D that is written for.
#[derive(Clone, Copy, Debug)]
pub struct Target<'a> {
    /// The shader model, such as 51 for 5.1.
    pub model: u32,
    /// Whether a storage buffer that is only read is still of class `u`.
    pub binds_all_buffers_as_uav: bool,
    /// Whether a storage image that is only read is of class `t`.
    pub binds_read_images_as_srv: bool,
    /// Whether varyings are packed even where the other stage is unknown.
    pub packs_varyings: bool,
    /// How many control points a tessellation stage is given.
    pub patch_vertices: Option<u32>,
    /// The semantics of vertex attributes, by location, in place of `TEXCOORDn`.
    pub semantics: &'a [(u32, String)],
}

impl Target<'_> {
    /// The semantic that the host has chosen for an attribute.
    fn semantic(&self, location: u32) -> Option<&str> {
        self.semantics.iter().rfind(|semantic| semantic.0 == location).map(|semantic| &*semantic.1)
    }
}

impl fmt::Display for Target<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HLSL for shader model {}.{}", self.model / 10, self.model % 10)
    }
}

/// Gives the text of the module's only entry point. The module then describes what was written.
pub fn write(
    writer: &mut Writer,
    module: &mut Module,
    target: Target<'_>,
    choices: &Choices<'_>,
    linkage: Option<&mut Linkage>,
) -> Result<String> {
    for (_, semantic) in target.semantics {
        let is_name = semantic.starts_with(|it: char| it.is_ascii_alphabetic())
            && semantic.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        ensure!(is_name, Span::NONE, "the semantic {semantic:?} is no identifier");
    }
    let lowered = lower::lower(module, target, choices, linkage)?;
    check_attributes(module, target)?;
    let functions = writer.prepare(module, &reserved::WORDS, choices, "main")?;
    dialect::print(writer, module, target, &lowered, &functions)
}

/// No two attributes may have one semantic. Case does not tell two apart, and one without a number has 0.
fn check_attributes(module: &Module, target: Target<'_>) -> Result<()> {
    if target.semantics.is_empty() || module.entry_points[0].model != ExecutionModel::Vertex {
        return Ok(());
    }
    let inputs = module.globals().filter(|(_, global)| global.class == StorageClass::Input);
    let mut seen = std::collections::BTreeSet::new();
    for location in inputs.filter_map(|(_, global)| global.decorations.get(Decoration::Location)) {
        let semantic = target.semantic(location).map_or_else(|| format!("TEXCOORD{location}"), str::to_ascii_uppercase);
        let (stem, number) = semantic.split_at(semantic.trim_end_matches(|it: char| it.is_ascii_digit()).len());
        let is_new = seen.insert((stem.to_owned(), number.parse().unwrap_or(0_u32)));
        ensure!(is_new, Span::NONE, "two attributes have the semantic {semantic}");
    }
    Ok(())
}
