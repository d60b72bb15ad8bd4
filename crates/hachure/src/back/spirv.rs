//! SPIR-V output.

use crate::{Language, Options};
use hachure_ir::{Module, Result};
use hachure_passes::lower::{self, DepthRange};
use hachure_passes::{self as passes, Dialect};
use hachure_spirv::Writer;

pub fn write(writer: &mut Writer, module: &mut Module, from: Language, options: &Options) -> Result<Vec<u32>> {
    let depth = if options.fix_depth_range { DepthRange::ToVulkan } else { DepthRange::Keep };
    lower::adjust_position(module, options.invert_y, depth)?;
    lower::remap_bindings(module, &super::remaps(options));
    if options.optimize {
        lower::unsign_negative_indices(module)?;
    }
    passes::settle_loop_values(module);
    if passes::legalize_exits(module, Dialect::Spirv) && options.optimize {
        // The flags that it made are worth promoting, which may undo some of its work.
        passes::promote(module);
        passes::remove_dead_code(module);
        passes::legalize_exits(module, Dialect::Spirv);
    }
    passes::widen_arguments(module);
    writer.strip_names = options.strip_names;
    // SPIR-V input has declared its own, and the passes add theirs.
    if from != Language::Spirv {
        hachure_spirv::declare_requirements(module);
    }
    writer.keep_lines = !options.optimize && !options.strip_names;
    let mut words = Vec::new();
    writer.write(module, &mut words)?;
    Ok(words)
}
