//! OpenGL's shader objects and programs, and what its host says before it links.

use crate::border::{self, attempt, create, given, text};
use crate::compiler::{HachureCompiler, HachureSource, read};
use crate::options::{HachureOptions, change, replace};
use crate::program::{HachureProgram, with_sources};
use crate::reflection::Forms;
use hachure::{Compiler, Linked, ShaderObject};
use std::ffi::c_char;
use std::mem::MaybeUninit;

/// A source that has been compiled but not linked, like a shader object in OpenGL.
pub struct HachureObject(ShaderObject);

/// A program that has been linked and optimized. hachure_emit_program generates code from it for a given draw state.
pub struct HachureLinked {
    pub(crate) linked: Linked,
    pub(crate) forms: Forms,
}

/// A SHA-256 hash.
#[repr(C)]
pub struct HachureKey {
    /// The bytes of the hash.
    pub bytes: [u8; 32],
}

/// Compiles GLSL as glCompileShader does, or reads a SPIR-V module. The source may lack `main`, and may call functions
/// in other objects of the same stage.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_compile_object(
    compiler: Option<&mut HachureCompiler>,
    source: Option<&HachureSource>,
    options: Option<&HachureOptions>,
) -> Option<Box<HachureObject>> {
    create(|| {
        // SAFETY: the header's rule for pointers.
        unsafe { read(compiler, source, options, Compiler::compile_object, ShaderObject::warnings) }.map(HachureObject)
    })
}

/// Frees an object. Programs that were linked from it stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_object_free(object: Option<Box<HachureObject>>) {
    drop(object);
}

/// Links objects as glLinkProgram does. A feature that the target cannot express is reported only later, by
/// hachure_emit_program.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_link_objects(
    compiler: Option<&mut HachureCompiler>,
    objects: *const *const HachureObject,
    count: usize,
    options: Option<&HachureOptions>,
) -> Option<Box<HachureLinked>> {
    create(|| {
        let (compiler, options) = (HachureCompiler::start(compiler)?, &given(options, "options")?.options);
        // SAFETY: the header's rule for pointers.
        let objects =
            unsafe { border::slice(objects, count, "objects")?.iter().map(|it| Ok(&given(it.as_ref(), "object")?.0)) };
        let objects = objects.collect::<border::Result<Vec<_>>>()?;
        let link = |compiler: &mut Compiler| {
            let linked = compiler.link_objects(&objects, options)?;
            Ok((Vec::from_iter(linked.warnings().cloned()), linked))
        };
        let (_, linked) = compiler.run(link, |(warnings, _)| warnings)?;
        Ok(HachureLinked { linked, forms: Forms::default() })
    })
}

/// Generates the code of a linked program, for the fixed-function state, the units and the image formats in these
/// options.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_emit_program(
    compiler: Option<&mut HachureCompiler>,
    linked: Option<&HachureLinked>,
    options: Option<&HachureOptions>,
) -> Option<Box<HachureProgram>> {
    create(|| {
        let compiler = HachureCompiler::start(compiler)?;
        let (linked, options) = (&given(linked, "linked")?.linked, &given(options, "options")?.options);
        compiler.run(|it| it.emit_program(linked, options), |_| &[]).map(HachureProgram::new)
    })
}

/// Frees a linked program. Programs that were emitted from it stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_linked_free(linked: Option<Box<HachureLinked>>) {
    drop(linked);
}

/// Computes a cache key from everything that compiling or linking the sources depends on: the sources, the files that
/// they include, the options and hachure's version.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_cache_key(
    compiler: Option<&mut HachureCompiler>,
    sources: *const HachureSource,
    count: usize,
    options: Option<&HachureOptions>,
    key: Option<&mut MaybeUninit<HachureKey>>,
) -> bool {
    attempt(|| {
        let (compiler, key) = (HachureCompiler::start(compiler)?, given(key, "key")?);
        let hash = |sources: &[hachure::Source<'_>], options: &_| {
            compiler.run(|it| Ok(it.cache_key(sources, options)), |_| &[])
        };
        // SAFETY: the header's rule for pointers.
        key.write(HachureKey { bytes: unsafe { with_sources((sources, count), options, hash) }? });
        Ok(())
    })
}

/// Sets the location that linking gives to a vertex attribute which declares none, as glBindAttribLocation does. The
/// name may be that of a built-in attribute, such as `gl_Vertex`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_bind_attribute(
    options: Option<&mut HachureOptions>,
    name: *const c_char,
    location: u32,
) -> bool {
    change(options, |options| {
        // SAFETY: the header's rule for pointers.
        replace(&mut options.link.attributes, unsafe { text(name, "name") }?.into(), Some(location))
    })
}

/// Sets the location and the index that linking gives to a colour output which declares none, as
/// glBindFragDataLocationIndexed does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_bind_output(
    options: Option<&mut HachureOptions>,
    name: *const c_char,
    location: u32,
    index: u32,
) -> bool {
    change(options, |options| {
        // SAFETY: the header's rule for pointers.
        replace(&mut options.link.outputs, unsafe { text(name, "name") }?.into(), Some((location, index)))
    })
}

/// Names the outputs that transform feedback captures, as glTransformFeedbackVaryings does. They take effect when
/// linking.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_capture(
    options: Option<&mut HachureOptions>,
    names: *const *const c_char,
    count: usize,
) -> bool {
    change(options, |options| {
        // SAFETY: the header's rule for pointers.
        let names =
            unsafe { border::slice(names, count, "names")?.iter().map(|&name| Ok(text(name, "name")?.to_owned())) };
        options.link.capture = names.collect::<border::Result<_>>()?;
        Ok(())
    })
}

/// Sets the driver's value for one of GLSL's built-in constants, such as `gl_MaxDrawBuffers` or
/// `gl_MaxComputeWorkGroupSize.x`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_options_set_limit(
    options: Option<&mut HachureOptions>,
    name: *const c_char,
    value: i32,
) -> bool {
    // SAFETY: the header's rule for pointers.
    change(options, |options| replace(&mut options.limits, unsafe { text(name, "name") }?.into(), Some(value)))
}
