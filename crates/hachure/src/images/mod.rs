//! Storage image formats: which format to allocate a texture in, and how to convert its texels for upload and readback.
//!
//! GLSL ES has only 13 of desktop OpenGL's 39 storage image formats, which are called the *core* formats here. hachure
//! *widens* each of the others to its *carrier*, a core format that can hold all of its values. The shader is rewritten
//! to use the carrier, and the host allocates the texture in that format.
//!
//! ```
//! use hachure::images::{ImageFormat, Rows};
//!
//! let format = ImageFormat::from_gl(0x822B).unwrap(); // GL_RG8
//! assert_eq!(format.carrier().name(), "rgba8");
//!
//! let mut upload = [0; 8];
//! format.to_carrier(&[1, 2, 3, 4], &mut upload, Rows::new(2, 1))?;
//! assert_eq!(upload, [1, 2, 0, 255, 3, 4, 0, 255]);
//! # Ok::<(), hachure::images::SizeError>(())
//! ```

mod texels;

pub use texels::{Rows, SizeError};

use crate::{Diagnostic, Error, Options, Severity, Target};
use hachure_ir::format::{Class, FORMATS, Format};
use hachure_ir::{Module, Type};
use hachure_passes::images::{Request, SharedImages, is_storage, lower_images};
use std::fmt;
use std::ops::RangeInclusive;

/// One of the 39 storage image formats.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ImageFormat(pub(crate) &'static Format);

impl ImageFormat {
    /// Iterates over all the formats.
    pub fn all() -> impl Iterator<Item = ImageFormat> {
        FORMATS.iter().map(ImageFormat)
    }

    /// Looks up a format by its layout qualifier (`rg16f`), by the name of its OpenGL enumerant (`GL_RG16F`), or by
    /// that enumerant in hexadecimal (`0x822F`). Case does not matter.
    pub fn from_name(name: &str) -> Option<ImageFormat> {
        let name = name.to_ascii_lowercase();
        match name.strip_prefix("0x") {
            Some(digits) => ImageFormat::from_gl(u32::from_str_radix(digits, 16).ok()?),
            None => Format::named(name.strip_prefix("gl_").unwrap_or(&name)).map(ImageFormat),
        }
    }

    /// Looks up a format by its OpenGL internal format.
    pub fn from_gl(internal_format: u32) -> Option<ImageFormat> {
        ImageFormat::all().find(|format| format.gl() == internal_format)
    }

    /// Looks up a format by its `VkFormat`.
    pub fn from_vulkan(format: u32) -> Option<ImageFormat> {
        ImageFormat::all().find(|each| each.vulkan() == format)
    }

    /// The format's layout qualifier, such as `rg16f`.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// The format's OpenGL internal format.
    pub fn gl(self) -> u32 {
        self.0.gl
    }

    /// The format's `VkFormat`.
    pub fn vulkan(self) -> u32 {
        self.0.vulkan
    }

    /// The number of channels.
    pub fn channels(self) -> u32 {
        self.0.channels()
    }

    /// The size of a texel, in bytes.
    pub fn bytes(self) -> u32 {
        self.0.bytes()
    }

    /// Whether GLSL ES has this format.
    pub fn is_core(self) -> bool {
        self.0.is_core()
    }

    /// The format in which to allocate a texture of this format when it is widened. A core format is its own carrier.
    /// Buffer images are never widened.
    pub fn carrier(self) -> ImageFormat {
        ImageFormat(self.0.carrier())
    }

    /// Whether the carrier stores this format's normalized values as integer codes. A sampler that reads such a texture
    /// must be listed in [`Options::sampler_formats`].
    pub fn travels_as_codes(self) -> bool {
        self.0.travels_as_codes()
    }

    /// The range of the integers that a channel of an integer or normalized format stores. For a normalized channel,
    /// the ends of the range stand for 0 and 1, or for -1 and 1.
    pub fn code_range(self, channel: u32) -> Option<RangeInclusive<i64>> {
        let max = i64::from(self.0.max_code(channel));
        match self.0.class {
            _ if channel >= self.channels() => None,
            Class::Float => None,
            Class::Unorm | Class::Uint => Some(0..=max),
            Class::Snorm => Some(-max..=max),
            Class::Sint => Some(-max - 1..=max),
        }
    }
}

impl fmt::Display for ImageFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for ImageFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl serde::Serialize for ImageFormat {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// Which of the formats that GLSL ES lacks are replaced by their carriers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Widen {
    /// All of them for GLSL ES output, and none for other targets.
    #[default]
    Auto,
    /// All of them, for every target.
    All,
    /// Only the listed formats. The list may be empty.
    Only(Vec<ImageFormat>),
}

/// A summary of a shader's storage images, from which the host learns whether it must track their formats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Scan {
    /// Whether any image has no declared format. Only then does the output depend on [`Options::image_formats`].
    pub has_formatless: bool,
    /// Whether any image declares a format that GLSL ES lacks.
    pub has_non_core: bool,
}

impl Scan {
    /// Scans the declarations of a SPIR-V binary, without checking or compiling it.
    ///
    /// For other languages, use [`Shader::scan`](crate::Shader::scan).
    pub fn of_spirv(bytes: &[u8]) -> Result<Scan, Error> {
        let mut scan = Scan::default();
        match hachure_spirv::scan_storage_formats(bytes, |format| scan.note(format)) {
            Ok(()) => Ok(scan),
            Err(error) => {
                let diagnostic = Diagnostic {
                    word_offset: Some(error.span().0),
                    ..Diagnostic::new(Severity::Error, "shader", &error)
                };
                Err(Error { diagnostics: vec![diagnostic] })
            }
        }
    }

    pub(crate) fn of_module(module: &Module) -> Scan {
        let mut scan = Scan::default();
        for (_, ty) in module.types.iter() {
            if let Type::Image(image) = ty
                && is_storage(&image)
            {
                scan.note(image.format);
            }
        }
        scan
    }

    fn note(&mut self, format: hachure_ir::ImageFormat) {
        self.has_formatless |= format == hachure_ir::ImageFormat::Unknown;
        self.has_non_core |= Format::of(format).is_some_and(|format| !format.is_core());
    }
}

/// Bakes and widens as the options say.
pub(crate) fn lower(
    module: &mut Module,
    options: &Options,
    shared: Option<&mut SharedImages>,
) -> hachure_ir::Result<()> {
    let find = |list: &[(String, ImageFormat)], name: &str| {
        list.iter().rfind(|(each, _)| each == name).map(|(_, format)| format.0)
    };
    let is_es = options.target == Target::Essl;
    let widens = |format: &Format| match &options.widen {
        Widen::Auto => is_es,
        Widen::All => true,
        Widen::Only(formats) => formats.iter().any(|each| each.0 == format),
    };
    let bound = &|name: &str| find(&options.image_formats, name);
    let sampled = &|name: &str| find(&options.sampler_formats, name).filter(|&format| widens(format));
    let sampled = (!options.sampler_formats.is_empty()).then_some(sampled as _);
    if lower_images(module, &Request { bound, sampled, widens: &widens, is_es }, shared)? && options.optimize {
        hachure_passes::simplify(module);
        hachure_passes::remove_dead_code(module);
    }
    Ok(())
}
