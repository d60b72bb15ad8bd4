//! SPIR-V output.

use crate::features::require;
use crate::{Language, Options, SpirvText};
use hachure_ir::{Module, Result};
use hachure_passes::legalize::position::{DepthRange, adjust_position};
use hachure_passes::legalize::{indexing, remap};
use hachure_passes::{self as passes, Jumps};
use hachure_spirv::Writer;
use std::fmt::Write;

/// Refuses source text that SPIR-V cannot hold.
pub fn check(module: &Module) -> Result<()> {
    module.unfit_for_spirv.clone().map_or(Ok(()), Err)
}

pub fn keeps_debug_info(options: &Options) -> bool {
    options.debug_info || !options.optimize && !options.strip_names
}

pub fn write(writer: &mut Writer, module: &mut Module, from: Language, options: &Options) -> Result<Vec<u32>> {
    require!("spirv-out", "writing SPIR-V");
    check(module)?;
    let depth = if options.fix_depth_range { DepthRange::ToVulkan } else { DepthRange::Keep };
    adjust_position(module, options.invert_y, depth)?;
    remap::remap_bindings(module, &super::remaps(&options.remaps));
    if options.optimize {
        indexing::unsign_negative_indices(module)?;
    }
    if passes::legalize_exits(module, Jumps::SPIRV) && options.optimize {
        // The flags that it made are worth promoting, which may undo some of its work.
        passes::promote(module);
        passes::remove_dead_code(module);
        passes::legalize_exits(module, Jumps::SPIRV);
    }
    passes::settle_loop_values(module);
    passes::negate_tests_of_starts(module);
    passes::widen_arguments(module);
    passes::mask_constant_lanes(module);
    writer.strip_names = options.strip_names;
    // SPIR-V input has declared its own, and the passes add theirs.
    if from != Language::Spirv {
        hachure_spirv::declare_requirements(module);
    }
    writer.keep_lines = keeps_debug_info(options);
    let mut words = Vec::new();
    writer.write(module, &mut words)?;
    Ok(words)
}

/// A module as text.
pub fn spell(words: &[u32], form: SpirvText) -> Result<String> {
    require!("spirv-text-out", "writing SPIR-V as text");
    let (open, close) = match form {
        SpirvText::Assembly => return hachure_spirv::disassemble(words),
        SpirvText::CArray => ("{", "}\n"),
        SpirvText::Numbers => ("", "\n"),
    };
    let mut text = String::with_capacity(12 * words.len());
    for (index, word) in words.iter().enumerate() {
        let before = if index == 0 {
            open
        } else if index % 4 == 0 {
            ",\n"
        } else {
            ","
        };
        _ = write!(text, "{before}{word:#010x}");
    }
    Ok(text + close)
}
