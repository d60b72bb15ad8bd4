//! The options for HLSL, MSL and WGSL that hold more than a number.

use crate::border::optional_text;
use crate::options::{HachureOptions, change, replace};
use std::ffi::c_char;

/// In HLSL, MSL and WGSL, sets the slot for the sampler half of the combined sampler at a set and a binding.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_options_remap_sampler(
    options: Option<&mut HachureOptions>,
    set: u32,
    binding: u32,
    new_set: u32,
    slot: u32,
) -> bool {
    change(options, |options| replace(&mut options.slots.samplers, (set, binding), Some((new_set, slot))))
}

/// In HLSL, MSL and WGSL, sets the slot of the push constants.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_options_set_push_constant_slot(
    options: Option<&mut HachureOptions>,
    set: u32,
    slot: u32,
) -> bool {
    change(options, |options| {
        options.slots.push_constants = Some((set, slot));
        Ok(())
    })
}

/// In HLSL, MSL and WGSL, sets the slot of the block in which the host supplies values.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_options_set_host_slot(options: Option<&mut HachureOptions>, set: u32, slot: u32) -> bool {
    change(options, |options| {
        options.slots.host_values = Some((set, slot));
        Ok(())
    })
}

/// In HLSL, MSL and WGSL, names the entry point. NULL restores the default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_set_entry_name(
    options: Option<&mut HachureOptions>,
    name: *const c_char,
) -> bool {
    change(options, |options| {
        // SAFETY: the header's rule for pointers.
        options.entry_name = unsafe { optional_text(name, "name") }?.map(String::from);
        Ok(())
    })
}

/// In HLSL, sets the semantic of the vertex attribute at a location. NULL restores the default, which is `TEXCOORD`
/// followed by the location.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_set_semantic(
    options: Option<&mut HachureOptions>,
    location: u32,
    name: *const c_char,
) -> bool {
    change(options, |options| {
        // SAFETY: the header's rule for pointers.
        let name = unsafe { optional_text(name, "name") }?;
        replace(&mut options.hlsl.semantics, location, name.map(String::from))
    })
}

/// Makes the shader read the input attachment with this index from the colour output at this location, by framebuffer
/// fetch. This works in MSL, and in GLSL if the driver offers framebuffer fetch.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_options_fetch_attachment(
    options: Option<&mut HachureOptions>,
    index: u32,
    location: u32,
) -> bool {
    change(options, |options| {
        replace(&mut options.gl.fetched_attachments, index, Some(location))?;
        replace(&mut options.msl.fetched_attachments, index, Some(location))
    })
}
