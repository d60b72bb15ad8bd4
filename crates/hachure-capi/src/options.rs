//! How to compile.

use crate::border::{Result, attempt, create, given, invalid, meaning, optional_text, text};
use crate::images::image_format;
use crate::includes::Includes;
use hachure::images::Widen;
use hachure::{AlphaTest, Child, Environment, Options, SpecValue, SpirvText, Target, Workaround};
use std::ffi::c_char;

/// The options for compiling. Any number of compilers can use one set of options at the same time.
pub struct HachureOptions {
    pub(crate) options: Options,
    pub(crate) includes: Includes,
}

/// The language to write.
pub type HachureTarget = u32;
/// SPIR-V.
pub const HACHURE_TARGET_SPIRV: HachureTarget = 0;
/// GLSL ES.
pub const HACHURE_TARGET_ESSL: HachureTarget = 1;
/// Desktop GLSL.
pub const HACHURE_TARGET_GLSL: HachureTarget = 2;
/// HLSL.
pub const HACHURE_TARGET_HLSL: HachureTarget = 3;
/// The Metal Shading Language.
pub const HACHURE_TARGET_MSL: HachureTarget = 4;
/// WGSL.
pub const HACHURE_TARGET_WGSL: HachureTarget = 5;

/// An option that hachure_options_set sets to a number. A switch is 0 or 1, and its default is 0 unless stated
/// otherwise.
pub type HachureOption = u32;
/// A switch, by default 1: optimize. The shader's interface is the same either way.
pub const HACHURE_OPTION_OPTIMIZE: HachureOption = 0;
/// A switch: generate the reflection.
pub const HACHURE_OPTION_REFLECT: HachureOption = 1;
/// A switch: leave out debug names. The names that the target needs for linking are kept.
pub const HACHURE_OPTION_STRIP_NAMES: HachureOption = 2;
/// A switch: accept, with warnings, code that breaks the language's rules but that drivers accept.
pub const HACHURE_OPTION_LENIENT: HachureOption = 3;
/// The API whose rules apply to source text and to the SPIR-V made from it: 10 to 14 for Vulkan 1.0 to 1.4, 1 for
/// OpenGL, or 0 for the target's default.
pub const HACHURE_OPTION_ENVIRONMENT: HachureOption = 4;
/// The version of GLSL or GLSL ES to write, such as 310. With 0, it is 310 or 450, unless the shader needs 320 or 460.
pub const HACHURE_OPTION_GLSL_VERSION: HachureOption = 5;
/// A switch: negate `gl_Position.y`.
pub const HACHURE_OPTION_INVERT_Y: HachureOption = 6;
/// A switch: map `gl_Position.z` from Vulkan's depth range to OpenGL's in GLSL and GLSL ES output, and from OpenGL's to
/// Vulkan's for every other target.
pub const HACHURE_OPTION_FIX_DEPTH_RANGE: HachureOption = 7;
/// In GLSL output, binding b of set s gets the unit s * N + b, where N is this value. With 0, hachure assigns the
/// units.
pub const HACHURE_OPTION_BINDINGS_PER_SET: HachureOption = 8;
/// A switch, by default 1 for GLSL ES: replace every storage image format that GLSL ES lacks with its carrier.
pub const HACHURE_OPTION_WIDEN: HachureOption = 9;
/// A switch: SkSL's `half` and `short` get full precision.
pub const HACHURE_OPTION_SKSL_HIGH_PRECISION: HachureOption = 10;
/// A switch: SkSL gets the uniform `sk_RTFlip`, for targets whose origin is at the bottom left.
pub const HACHURE_OPTION_SKSL_FLIP_Y: HachureOption = 11;
/// A switch: an SkSL effect becomes a compute shader.
pub const HACHURE_OPTION_SKSL_COMPUTE: HachureOption = 12;
/// For a fragment shader that is compiled alone, how many clip distances the previous stage writes. If the driver does
/// not support clip distances, the fragment shader does the clipping.
pub const HACHURE_OPTION_CLIP_DISTANCES: HachureOption = 13;
/// In GLSL output, store atomic counters in storage buffers. Each buffer's binding is that of its counters plus this
/// value. The default, UINT32_MAX, turns this off.
pub const HACHURE_OPTION_COUNTER_BINDINGS: HachureOption = 14;
/// A switch: in GLSL, compute with floats in place of doubles. Buffers keep their layout.
pub const HACHURE_OPTION_DEMOTE_DOUBLES: HachureOption = 15;
/// In GLSL, the number of views that a multiview shader draws, or 0 if it is not known.
pub const HACHURE_OPTION_VIEWS: HachureOption = 16;
/// How many draw buffers `gl_FragColor` is written to, or 0 for as many as every driver of the target has.
pub const HACHURE_OPTION_DRAW_BUFFERS: HachureOption = 17;
/// A switch, by default 1: clamp `gl_FrontColor` and the other built-in vertex colours.
pub const HACHURE_OPTION_CLAMP_COLORS: HachureOption = 18;
/// The driver's GL_MAX_UNIFORM_BUFFER_BINDINGS, or 0 for what its version guarantees.
pub const HACHURE_OPTION_MAX_UNIFORM_BUFFERS: HachureOption = 19;
/// The driver's GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS, or 0 for what its version guarantees.
pub const HACHURE_OPTION_MAX_STORAGE_BUFFERS: HachureOption = 20;
/// The driver's GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS, or 0 for what its version guarantees.
pub const HACHURE_OPTION_MAX_TEXTURES: HachureOption = 21;
/// The driver's GL_MAX_IMAGE_UNITS, or 0 for what its version guarantees.
pub const HACHURE_OPTION_MAX_IMAGES: HachureOption = 22;
/// A switch: in GLSL, turn uniform blocks and push constants into plain uniforms.
pub const HACHURE_OPTION_PLAIN_UNIFORMS: HachureOption = 23;
/// A switch: in HLSL, MSL and WGSL, every draw starts at vertex 0 and instance 0.
pub const HACHURE_OPTION_ZERO_BASES: HachureOption = 24;
/// The shader model of HLSL, without its point: 50, 51, or 60 to 69. The default is 60.
pub const HACHURE_OPTION_SHADER_MODEL: HachureOption = 25;
/// A switch: in HLSL, read-only storage buffers get `u` registers.
pub const HACHURE_OPTION_HLSL_READ_BUFFERS_AS_UAV: HachureOption = 26;
/// A switch: in HLSL, read-only storage images get `t` registers.
pub const HACHURE_OPTION_HLSL_READ_IMAGES_AS_SRV: HachureOption = 27;
/// In HLSL, the number of control points in the input patch of a tessellation stage, or 0 if that is not known.
pub const HACHURE_OPTION_HLSL_PATCH_VERTICES: HachureOption = 28;
/// The newest version of MSL that the output may use, such as 23 for 2.3, or 0 for no limit.
pub const HACHURE_OPTION_MSL_VERSION: HachureOption = 29;
/// A switch: write MSL for iOS.
pub const HACHURE_OPTION_MSL_IOS: HachureOption = 30;
/// A switch: in MSL, each descriptor set becomes an argument buffer.
pub const HACHURE_OPTION_MSL_ARGUMENT_BUFFERS: HachureOption = 31;
/// A switch: in MSL, leave out the run-time checks on indices, texel coordinates, divisors and loops.
pub const HACHURE_OPTION_MSL_TRUSTED: HachureOption = 32;
/// A switch: allow `enable subgroups` in WGSL.
pub const HACHURE_OPTION_WGSL_SUBGROUPS: HachureOption = 33;
/// A switch: SPIR-V output includes the source text and line numbers, at any level of optimization.
pub const HACHURE_OPTION_DEBUG_INFO: HachureOption = 34;
/// The format of SPIR-V output: 0 for binary, 1 for assembly, 2 for the initializer of a C array, or 3 for that
/// initializer without its braces.
pub const HACHURE_OPTION_SPIRV_TEXT: HachureOption = 35;
/// A switch: treat warnings as errors.
pub const HACHURE_OPTION_WARNINGS_AS_ERRORS: HachureOption = 36;
/// A switch: read GLSL as glslang does, where the same source would otherwise mean something else.
pub const HACHURE_OPTION_LIKE_GLSLANG: HachureOption = 37;
/// A switch: when linking, remove the varyings, the code and the resources that nothing uses.
pub const HACHURE_OPTION_PRUNE: HachureOption = 38;
/// A switch: each output that hachure_options_capture names goes to its own buffer, as with GL_SEPARATE_ATTRIBS.
pub const HACHURE_OPTION_CAPTURE_SEPARATELY: HachureOption = 39;
/// The function of a linked program's alpha test, from GL_NEVER to GL_ALWAYS, or 0 for no test.
pub const HACHURE_OPTION_ALPHA_TEST: HachureOption = 40;
/// How many user clip planes a program has, up to 8.
pub const HACHURE_OPTION_CLIP_PLANES: HachureOption = 41;
/// A switch: in a linked program, back faces use `gl_BackColor` and `gl_BackSecondaryColor`.
pub const HACHURE_OPTION_TWO_SIDED: HachureOption = 42;
/// A switch: a program's `gl_Color` and `gl_SecondaryColor` are flat.
pub const HACHURE_OPTION_FLAT_SHADING: HachureOption = 43;
/// For a linked program that draws points, a bit mask of the elements of `gl_TexCoord` for which GL_COORD_REPLACE is
/// enabled.
pub const HACHURE_OPTION_SPRITE_COORDINATES: HachureOption = 44;
/// A switch: GL_POINT_SPRITE_COORD_ORIGIN is GL_LOWER_LEFT.
pub const HACHURE_OPTION_SPRITE_ORIGIN_LOWER_LEFT: HachureOption = 45;
/// A switch: in GLSL output, declare `gl_Position` as `invariant`. This is the workaround `invariant-position`.
pub const HACHURE_OPTION_INVARIANT_POSITION: HachureOption = 46;
/// A switch: in GLSL output, emulate the subgroup operations of compute shaders through shared memory. This is the
/// workaround `emulate-subgroups`.
pub const HACHURE_OPTION_EMULATE_SUBGROUPS: HachureOption = 47;
/// A switch: a program may be only part of a pipeline, as with GL_PROGRAM_SEPARABLE.
pub const HACHURE_OPTION_SEPARABLE: HachureOption = 48;
/// A switch: optimize for size. No loop is unrolled, and a call is inlined only if the code does not grow.
pub const HACHURE_OPTION_PREFER_SIZE: HachureOption = 49;
/// A switch: in HLSL, a stage that is not linked declares its varyings as SPIRV-Cross does.
pub const HACHURE_OPTION_HLSL_PACK_VARYINGS: HachureOption = 50;

/// Creates the default options for a target.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_options_new(target: HachureTarget) -> Option<Box<HachureOptions>> {
    create(|| {
        let target = meaning(
            target,
            &[Target::Spirv, Target::Essl, Target::Glsl, Target::Hlsl, Target::Msl, Target::Wgsl],
            "target",
        )?;
        Ok(HachureOptions { options: Options::new(target), includes: Includes::default() })
    })
}

/// Frees options.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_options_free(options: Option<Box<HachureOptions>>) {
    drop(options);
}

pub(crate) fn change(options: Option<&mut HachureOptions>, how: impl FnOnce(&mut Options) -> Result<()>) -> bool {
    attempt(|| how(&mut given(options, "options")?.options))
}

/// Sets an option that holds a number.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_options_set(options: Option<&mut HachureOptions>, option: HachureOption, value: u32) -> bool {
    let (switch, number) = (|| meaning(value, &[false, true], "switch"), Some(value).filter(|&value| value != 0));
    change(options, |options| {
        match option {
            HACHURE_OPTION_OPTIMIZE => options.optimize = switch()?,
            HACHURE_OPTION_PREFER_SIZE => options.prefer_size = switch()?,
            HACHURE_OPTION_REFLECT => options.reflect = switch()?,
            HACHURE_OPTION_STRIP_NAMES => options.strip_names = switch()?,
            HACHURE_OPTION_LENIENT => options.lenient = switch()?,
            HACHURE_OPTION_ENVIRONMENT => options.environment = number.map(environment).transpose()?,
            HACHURE_OPTION_GLSL_VERSION => options.gl.version = number,
            HACHURE_OPTION_INVERT_Y => options.invert_y = switch()?,
            HACHURE_OPTION_FIX_DEPTH_RANGE => options.fix_depth_range = switch()?,
            HACHURE_OPTION_BINDINGS_PER_SET => options.gl.bindings_per_set = number,
            HACHURE_OPTION_WIDEN => options.widen = if switch()? { Widen::All } else { Widen::Only(Vec::new()) },
            HACHURE_OPTION_SKSL_HIGH_PRECISION => options.sksl.high_precision = switch()?,
            HACHURE_OPTION_SKSL_FLIP_Y => options.sksl.flip_y = switch()?,
            HACHURE_OPTION_SKSL_COMPUTE => options.sksl.compute = switch()?,
            HACHURE_OPTION_CLIP_DISTANCES => options.gl.clip_distances = value,
            HACHURE_OPTION_COUNTER_BINDINGS => options.gl.counter_bindings = (value != u32::MAX).then_some(value),
            HACHURE_OPTION_DEMOTE_DOUBLES => options.gl.demote_doubles = switch()?,
            HACHURE_OPTION_VIEWS => options.gl.views = number,
            HACHURE_OPTION_DRAW_BUFFERS => options.draw_buffers = number,
            HACHURE_OPTION_CLAMP_COLORS => options.clamp_colors = switch()?,
            HACHURE_OPTION_MAX_UNIFORM_BUFFERS => options.gl.limits.uniform_buffers = number,
            HACHURE_OPTION_MAX_STORAGE_BUFFERS => options.gl.limits.storage_buffers = number,
            HACHURE_OPTION_MAX_TEXTURES => options.gl.limits.textures = number,
            HACHURE_OPTION_MAX_IMAGES => options.gl.limits.images = number,
            HACHURE_OPTION_PLAIN_UNIFORMS => options.gl.plain_uniforms = switch()?,
            HACHURE_OPTION_ZERO_BASES => options.zero_bases = switch()?,
            HACHURE_OPTION_SHADER_MODEL => options.hlsl.shader_model = value,
            HACHURE_OPTION_HLSL_READ_BUFFERS_AS_UAV => options.hlsl.read_buffers_as_uav = switch()?,
            HACHURE_OPTION_HLSL_READ_IMAGES_AS_SRV => options.hlsl.read_images_as_srv = switch()?,
            HACHURE_OPTION_HLSL_PACK_VARYINGS => options.hlsl.pack_varyings = switch()?,
            HACHURE_OPTION_HLSL_PATCH_VERTICES => options.hlsl.patch_vertices = number,
            HACHURE_OPTION_MSL_VERSION => options.msl.version = number,
            HACHURE_OPTION_MSL_IOS => options.msl.ios = switch()?,
            HACHURE_OPTION_MSL_ARGUMENT_BUFFERS => options.msl.argument_buffers = switch()?,
            HACHURE_OPTION_MSL_TRUSTED => options.msl.trusted = switch()?,
            HACHURE_OPTION_WGSL_SUBGROUPS => options.wgsl.subgroups = switch()?,
            HACHURE_OPTION_DEBUG_INFO => options.debug_info = switch()?,
            HACHURE_OPTION_SPIRV_TEXT => {
                let forms = [None, Some(SpirvText::Assembly), Some(SpirvText::CArray), Some(SpirvText::Numbers)];
                options.spirv_text = meaning(value, &forms, "form of text")?;
            }
            HACHURE_OPTION_WARNINGS_AS_ERRORS => options.warnings_as_errors = switch()?,
            HACHURE_OPTION_LIKE_GLSLANG => options.like_glslang = switch()?,
            HACHURE_OPTION_SEPARABLE => options.link.separable = switch()?,
            HACHURE_OPTION_PRUNE => options.link.prune = switch()?,
            HACHURE_OPTION_CAPTURE_SEPARATELY => options.link.capture_separately = switch()?,
            HACHURE_OPTION_ALPHA_TEST => {
                options.fixed_function.alpha_test = number.map(alpha_test).transpose()?.unwrap_or_default()
            }
            HACHURE_OPTION_CLIP_PLANES => options.fixed_function.clip_planes = value,
            HACHURE_OPTION_TWO_SIDED => options.fixed_function.two_sided = switch()?,
            HACHURE_OPTION_FLAT_SHADING => options.fixed_function.flat_shading = switch()?,
            HACHURE_OPTION_SPRITE_COORDINATES => options.fixed_function.sprite_coordinates = value,
            HACHURE_OPTION_SPRITE_ORIGIN_LOWER_LEFT => options.fixed_function.sprite_origin_lower_left = switch()?,
            HACHURE_OPTION_INVARIANT_POSITION => work_around(options, Workaround::InvariantPosition, switch()?),
            HACHURE_OPTION_EMULATE_SUBGROUPS => work_around(options, Workaround::EmulateSubgroups, switch()?),
            _ => return Err(invalid(format_args!("{option} is no option"))),
        }
        Ok(())
    })
}

fn alpha_test(function: u32) -> Result<AlphaTest> {
    use AlphaTest::*;
    const GL_NEVER: u32 = 0x200;
    let tests = [Never, Less, Equal, LessOrEqual, Greater, NotEqual, GreaterOrEqual, Always];
    let test = tests.get(function.wrapping_sub(GL_NEVER) as usize);
    test.copied().ok_or_else(|| invalid(format_args!("{function} is no alpha test")))
}

fn work_around(options: &mut Options, workaround: Workaround, is_on: bool) {
    options.gl.workarounds.retain(|&each| each != workaround);
    options.gl.workarounds.extend(is_on.then_some(workaround));
}

fn environment(number: u32) -> Result<Environment> {
    Ok(match number {
        1 => Environment::OpenGl,
        10 => Environment::Vulkan1_0,
        11 => Environment::Vulkan1_1,
        12 => Environment::Vulkan1_2,
        13 => Environment::Vulkan1_3,
        14 => Environment::Vulkan1_4,
        _ => return Err(invalid(format_args!("{number} is no environment"))),
    })
}

/// Gives a key a new value, or with `None` forgets it.
pub(crate) fn replace<K: PartialEq, V>(list: &mut Vec<(K, V)>, key: K, value: Option<V>) -> Result<()> {
    list.retain(|(each, _)| *each != key);
    list.extend(value.map(|value| (key, value)));
    Ok(())
}

/// Selects a SPIR-V entry point by name. NULL clears the selection.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_set_entry_point(
    options: Option<&mut HachureOptions>,
    name: *const c_char,
) -> bool {
    change(options, |options| {
        // SAFETY: the header's rule for pointers.
        options.entry_point = unsafe { optional_text(name, "name") }?.map(String::from);
        Ok(())
    })
}

/// Defines a macro for GLSL input. A NULL value removes a definition that an earlier call made.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_define(
    options: Option<&mut HachureOptions>,
    name: *const c_char,
    value: *const c_char,
) -> bool {
    change(options, |options| {
        // SAFETY: the header's rule for pointers.
        let (name, value) = unsafe { (text(name, "name")?, optional_text(value, "value")?) };
        options.undefines.retain(|each| each != name);
        replace(&mut options.defines, name.into(), value.map(String::from))
    })
}

/// Undefines a macro, even a predefined one. A later call of hachure_options_define for that name reverses this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_undefine(options: Option<&mut HachureOptions>, name: *const c_char) -> bool {
    change(options, |options| {
        // SAFETY: the header's rule for pointers.
        let name = unsafe { text(name, "name") }?;
        options.undefines.retain(|each| each != name);
        options.undefines.push(name.into());
        Ok(())
    })
}

/// Fixes a specialization constant to an integer, or a boolean to 0 or 1.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_options_specialize_int(options: Option<&mut HachureOptions>, id: u32, value: i64) -> bool {
    change(options, |options| replace(&mut options.specializations, id, Some(SpecValue::Int(value.into()))))
}

/// Fixes a specialization constant to a float.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_options_specialize_float(options: Option<&mut HachureOptions>, id: u32, value: f64) -> bool {
    change(options, |options| replace(&mut options.specializations, id, Some(SpecValue::Float(value))))
}

/// Moves the resource at a set and a binding to a new set and binding. A target that has no sets ignores the new set.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_options_remap(
    options: Option<&mut HachureOptions>,
    set: u32,
    binding: u32,
    new_set: u32,
    new_binding: u32,
) -> bool {
    change(options, |options| replace(&mut options.remaps, (set, binding), Some((new_set, new_binding))))
}

/// In GLSL output, binds an image, a sampler or a block to a unit, as glUniform1i or glShaderStorageBlockBinding would.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_set_unit(
    options: Option<&mut HachureOptions>,
    name: *const c_char,
    unit: u32,
) -> bool {
    // SAFETY: the header's rule for pointers.
    change(options, |options| replace(&mut options.gl.units, unsafe { text(name, "name") }?.into(), Some(unit)))
}

/// Sets the set and binding of the block that collects the loose uniforms, which are those declared outside any block.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_options_set_uniform_block(
    options: Option<&mut HachureOptions>,
    set: u32,
    binding: u32,
) -> bool {
    change(options, |options| {
        options.uniform_block = Some((set, binding));
        Ok(())
    })
}

/// Sets the extensions that the driver offers, as names separated by spaces. NULL means that the list is not known.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_set_extensions(
    options: Option<&mut HachureOptions>,
    names: *const c_char,
) -> bool {
    change(options, |options| {
        // SAFETY: the header's rule for pointers.
        let names = unsafe { optional_text(names, "names") }?;
        options.gl.extensions = names.map(|names| names.split_whitespace().map(String::from).collect());
        Ok(())
    })
}

/// Sets the OpenGL internal format of the texture that is bound to a storage image. It is used if the image declares no
/// format. The format 0 clears the setting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_bind_image(
    options: Option<&mut HachureOptions>,
    name: *const c_char,
    gl_format: u32,
) -> bool {
    let format = || (gl_format != 0).then(|| image_format(gl_format)).transpose();
    // SAFETY: the header's rule for pointers.
    change(options, |options| replace(&mut options.image_formats, unsafe { text(name, "name") }?.into(), format()?))
}

/// Sets the original OpenGL internal format of a widened texture that a sampler reads, so that the shader can decode
/// it. The format 0 clears the setting.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_bind_sampler(
    options: Option<&mut HachureOptions>,
    name: *const c_char,
    gl_format: u32,
) -> bool {
    let format = || (gl_format != 0).then(|| image_format(gl_format)).transpose();
    // SAFETY: the header's rule for pointers.
    change(options, |options| replace(&mut options.sampler_formats, unsafe { text(name, "name") }?.into(), format()?))
}

/// Compiles the SkSL effect `source` in as the child with this name. NULL restores the child's default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_link_child(
    options: Option<&mut HachureOptions>,
    name: *const c_char,
    source: *const c_char,
) -> bool {
    change(options, |options| {
        // SAFETY: the header's rule for pointers.
        let (name, source) = unsafe { (text(name, "name")?, optional_text(source, "source")?) };
        replace(&mut options.sksl.children, name.into(), source.map(|source| Child::Effect(source.into())))
    })
}
