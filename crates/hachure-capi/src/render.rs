//! Drawing effects on the CPU.

use crate::border::{
    self, Failure, HACHURE_STATUS_REFUSED, Result, attempt, c_string, create, given, invalid, meaning,
};
use crate::compiler::{HachureCompiler, HachureSource, read};
use crate::images::HachureRows;
use crate::options::HachureOptions;
use hachure::render::{self, Effect, ErrorKind, Filter, Format, Layout, Picture, Sampling, Tile};
use hachure::{Compiler, Options, Target};
use std::ffi::{CString, c_char};
use std::ptr::null;

/// A shader that is ready to draw, with its uniforms and children.
pub struct HachureEffect {
    pub(crate) effect: Effect,
    uniforms: Vec<CString>,
    children: Vec<CString>,
}

/// Pixels that one effect has drawn for others to read.
pub struct HachurePicture(Picture);

/// What lies beyond the edges of a child.
pub type HachureTile = u32;
/// The nearest texel of the edge.
pub const HACHURE_TILE_CLAMP: HachureTile = 0;
/// The picture again.
pub const HACHURE_TILE_REPEAT: HachureTile = 1;
/// The picture again, mirrored at each edge.
pub const HACHURE_TILE_MIRROR: HachureTile = 2;
/// Transparent black.
pub const HACHURE_TILE_DECAL: HachureTile = 3;

/// How a position between the texels of a child gets its colour.
pub type HachureSampling = u32;
/// It has that of the texel that it lies in.
pub const HACHURE_SAMPLING_NEAREST: HachureSampling = 0;
/// The four nearest texels are mixed.
pub const HACHURE_SAMPLING_LINEAR: HachureSampling = 1;
/// The same, in the two levels of a mipmap that suit best.
pub const HACHURE_SAMPLING_MIPMAP: HachureSampling = 2;

/// How a pixel of an effect is stored.
pub type HachureColorFormat = u32;
/// Bytes of red, green, blue and alpha, premultiplied.
pub const HACHURE_COLOR_RGBA8: HachureColorFormat = 0;
/// Bytes of blue, green, red and alpha, premultiplied.
pub const HACHURE_COLOR_BGRA8: HachureColorFormat = 1;
/// Bytes of red, green, blue and alpha that are not premultiplied, as in a PNG.
pub const HACHURE_COLOR_STRAIGHT_RGBA8: HachureColorFormat = 2;
/// Four floats, premultiplied and not clamped.
pub const HACHURE_COLOR_RGBA_F32: HachureColorFormat = 3;

/// Pixels that an effect reads or draws.
#[repr(C)]
pub struct HachureBitmap {
    /// How a pixel is stored.
    pub format: HachureColorFormat,
    /// The pixels in a row.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
    /// Where they are.
    pub rows: HachureRows,
}

impl HachureBitmap {
    fn layout(&self) -> Result<Layout> {
        let format =
            meaning(self.format, &[Format::Rgba8, Format::Bgra8, Format::StraightRgba8, Format::RgbaF32], "format")?;
        Ok(Layout::new(format, [self.width, self.height]).with_stride(self.rows.stride))
    }

    /// A copy of the pixels.
    pub(crate) unsafe fn picture(&self) -> Result<Picture> {
        // SAFETY: the header's rule for pointers.
        Ok(Picture::new(unsafe { self.rows.input() }?, self.layout()?)?)
    }
}

impl From<render::Error> for Failure {
    fn from(error: render::Error) -> Failure {
        match error.kind() {
            ErrorKind::StepBudget => Failure(HACHURE_STATUS_REFUSED, error.to_string()),
            _ => invalid(error),
        }
    }
}

/// Compiles an effect to be drawn: SkSL, Shadertoy's, or a fragment shader that needs no vertices. `options` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_effect_new(
    compiler: Option<&mut HachureCompiler>,
    source: Option<&HachureSource>,
    options: Option<&HachureOptions>,
) -> Option<Box<HachureEffect>> {
    create(|| {
        let defaults = HachureOptions { options: Options::new(Target::Spirv), includes: Default::default() };
        // SAFETY: the header's rule for pointers.
        let effect =
            unsafe { read(compiler, source, options.or(Some(&defaults)), Compiler::effect, Effect::warnings) }?;
        let uniforms = effect.uniforms().iter().map(|uniform| c_string(uniform.name())).collect();
        let children = effect.children().iter().map(|child| c_string(child.name())).collect();
        Ok(HachureEffect { effect, uniforms, children })
    })
}

/// Frees an effect.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_effect_free(effect: Option<Box<HachureEffect>>) {
    drop(effect);
}

/// The name of a uniform, or NULL after the last. It lives as long as the effect.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_effect_uniform_name(effect: Option<&HachureEffect>, index: usize) -> *const c_char {
    effect.and_then(|it| it.uniforms.get(index)).map_or(null(), |name| name.as_ptr())
}

/// How many numbers a uniform takes, or 0 after the last.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_effect_uniform_count(effect: Option<&HachureEffect>, index: usize) -> usize {
    effect.and_then(|it| it.effect.uniforms().get(index)).map_or(0, render::Uniform::count)
}

/// The name of a child, or NULL after the last. It lives as long as the effect.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_effect_child_name(effect: Option<&HachureEffect>, index: usize) -> *const c_char {
    effect.and_then(|it| it.children.get(index)).map_or(null(), |name| name.as_ptr())
}

/// Sets a uniform of floats or integers from a flat list. Matrices go by column, and there is no padding.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_effect_set_uniform(
    effect: Option<&mut HachureEffect>,
    name: *const c_char,
    numbers: *const f64,
    count: usize,
) -> bool {
    attempt(|| {
        // SAFETY: the header's rule for pointers.
        let (name, numbers) = unsafe { (border::text(name, "name")?, border::slice(numbers, count, "numbers")?) };
        Ok(given(effect, "effect")?.effect.set_uniform(name, numbers)?)
    })
}

/// Copies pixels into a child. With a NULL name, they are the image that a colour filter reads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_effect_set_child(
    effect: Option<&mut HachureEffect>,
    name: *const c_char,
    bitmap: Option<&HachureBitmap>,
) -> bool {
    attempt(|| {
        let (effect, bitmap) = (&mut given(effect, "effect")?.effect, given(bitmap, "bitmap")?);
        // SAFETY: the header's rule for pointers.
        let (name, picture) = unsafe { (border::optional_text(name, "name")?, bitmap.picture()?) };
        Ok(match name {
            Some(name) => effect.set_child(name, &picture),
            None => effect.set_input(&picture),
        }?)
    })
}

/// Sets how a child is read. A change compiles the effect again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_effect_set_sampling(
    effect: Option<&mut HachureEffect>,
    name: *const c_char,
    tile: HachureTile,
    sampling: HachureSampling,
) -> bool {
    attempt(|| {
        let tile = meaning(tile, &[Tile::Clamp, Tile::Repeat, Tile::Mirror, Tile::Decal], "tile")?;
        let filter = meaning(sampling, &[Filter::Nearest, Filter::Linear, Filter::Mipmap], "sampling")?;
        // SAFETY: the header's rule for pointers.
        let name = unsafe { border::text(name, "name") }?;
        Ok(given(effect, "effect")?.effect.set_sampling(name, Sampling::new(tile, filter))?)
    })
}

/// Makes a transparent picture, for `hachure_effect_draw_into` to fill.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_picture_new(width: u32, height: u32) -> Option<Box<HachurePicture>> {
    create(|| Ok(HachurePicture(Picture::transparent([width, height])?)))
}

/// Frees a picture. The children that were set to it keep their pixels.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_picture_free(picture: Option<Box<HachurePicture>>) {
    drop(picture);
}

/// Sets a child to the pixels that a picture has now, without copying them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_effect_set_child_picture(
    effect: Option<&mut HachureEffect>,
    name: *const c_char,
    picture: Option<&HachurePicture>,
) -> bool {
    attempt(|| {
        // SAFETY: the header's rule for pointers.
        let name = unsafe { border::text(name, "name") }?;
        Ok(given(effect, "effect")?.effect.set_child(name, &given(picture, "picture")?.0)?)
    })
}

/// Draws a pass on the CPU, keeping its floats and its alpha. The effect may be reading the same picture.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_effect_draw_into(
    effect: Option<&HachureEffect>,
    picture: Option<&mut HachurePicture>,
) -> bool {
    attempt(|| Ok(given(effect, "effect")?.effect.draw_into(&mut given(picture, "picture")?.0)?))
}

/// Caps the threads of a draw, which by default takes up to one for each core.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_effect_set_threads(effect: Option<&mut HachureEffect>, threads: usize) -> bool {
    attempt(|| {
        given(effect, "effect")?.effect.set_threads(threads.try_into().map_err(|_| invalid("a draw needs a thread"))?);
        Ok(())
    })
}

/// Sets about how many operations a pixel may spend in loops. The default stops an endless loop in about a second.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_effect_set_step_budget(effect: Option<&mut HachureEffect>, steps: u64) -> bool {
    attempt(|| given(effect, "effect").map(|it| it.effect.set_step_budget(steps)))
}

/// Draws on the CPU, replacing every pixel.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_effect_draw(effect: Option<&HachureEffect>, bitmap: Option<&HachureBitmap>) -> bool {
    attempt(|| {
        let (effect, bitmap) = (&given(effect, "effect")?.effect, given(bitmap, "bitmap")?);
        // SAFETY: the header's rule for pointers.
        Ok(effect.draw(unsafe { bitmap.rows.output() }?, bitmap.layout()?)?)
    })
}
