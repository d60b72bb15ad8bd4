//! What is done between the frames of a conversion.

use crate::border::{self, Failure, HACHURE_STATUS_REFUSED, Result, attempt, given, invalid, meaning};
use crate::frame::HachureFrame;
use hachure::pixel::{self, Axis, Conversion, Converter, Dither, Frame, Kernel, Lut, Rect, Size, ToneMap, Turn};

/// What is done between two frames. The picture is set upright, cropped, rotated, flipped, resized and padded. Its
/// colours are converted, looked up in a table and given to the effects.
pub struct HachureConversion {
    /// Its frames are stand-ins.
    settings: Conversion,
    rotation: Turn,
    flip: Turn,
    threads: usize,
    lut: Option<Lut>,
    #[cfg(feature = "render")]
    effects: Vec<hachure::render::Effect>,
}

/// A setting of a conversion that holds a number. Each is 0 at first, which is its default.
pub type HachureConversionOption = u32;
/// A `HachureFilter`, for resizing. The default is bicubic.
pub const HACHURE_CONVERSION_FILTER: HachureConversionOption = 0;
/// A `HachureFilter`, for chroma where the picture is not resized. The default is the area.
pub const HACHURE_CONVERSION_CHROMA_FILTER: HachureConversionOption = 1;
/// 1 for ordered dither in place of rounding.
pub const HACHURE_CONVERSION_DITHER: HachureConversionOption = 2;
/// 1 if a frame is two interleaved fields.
pub const HACHURE_CONVERSION_INTERLACED: HachureConversionOption = 3;
/// The most slices to cut a large frame into, which run side by side. With 0 or 1, all is done on the caller's thread.
pub const HACHURE_CONVERSION_THREADS: HachureConversionOption = 4;
/// The input's orientation in EXIF, from 1 to 8.
pub const HACHURE_CONVERSION_ORIENTATION: HachureConversionOption = 5;
/// 90, 180 or 270 degrees clockwise.
pub const HACHURE_CONVERSION_ROTATE: HachureConversionOption = 6;
/// A `HachureFlip`.
pub const HACHURE_CONVERSION_FLIP: HachureConversionOption = 7;
/// 1 to resize light rather than coded values.
pub const HACHURE_CONVERSION_LINEAR_LIGHT: HachureConversionOption = 8;
/// A `HachureToneMap`.
pub const HACHURE_CONVERSION_TONE_MAP: HachureConversionOption = 9;
/// The nits that become white from HDR to SDR, up to 10,000. The default is 1000.
pub const HACHURE_CONVERSION_PEAK: HachureConversionOption = 10;

/// How to resample.
pub type HachureFilter = u32;
/// That of `hachure convert`.
pub const HACHURE_FILTER_DEFAULT: HachureFilter = 0;
/// The nearest sample.
pub const HACHURE_FILTER_NEAREST: HachureFilter = 1;
/// Bilinear.
pub const HACHURE_FILTER_BILINEAR: HachureFilter = 2;
/// Bicubic.
pub const HACHURE_FILTER_BICUBIC: HachureFilter = 3;
/// Lanczos.
pub const HACHURE_FILTER_LANCZOS: HachureFilter = 4;
/// The mean of what a new sample covers.
pub const HACHURE_FILTER_AREA: HachureFilter = 5;

/// How to mirror a picture.
pub type HachureFlip = u32;
/// Not at all.
pub const HACHURE_FLIP_NONE: HachureFlip = 0;
/// Left and right change places.
pub const HACHURE_FLIP_HORIZONTAL: HachureFlip = 1;
/// Top and bottom change places.
pub const HACHURE_FLIP_VERTICAL: HachureFlip = 2;

/// How to go from an HDR transfer to an SDR one.
pub type HachureToneMap = u32;
/// The curve of BT.2390, which leaves all below its knee alone.
pub const HACHURE_TONE_MAP_BT2390: HachureToneMap = 0;
/// John Hable's filmic curve.
pub const HACHURE_TONE_MAP_HABLE: HachureToneMap = 1;
/// Each channel is clipped.
pub const HACHURE_TONE_MAP_CLIP: HachureToneMap = 2;

impl Default for HachureConversion {
    fn default() -> HachureConversion {
        let frame = Frame::new(pixel::Format::all().next().expect("a format"), Size::new(1, 1));
        HachureConversion {
            settings: Conversion::new(frame, frame),
            rotation: Turn::NONE,
            flip: Turn::NONE,
            threads: 1,
            lut: None,
            #[cfg(feature = "render")]
            effects: Vec::new(),
        }
    }
}

impl HachureConversion {
    fn between(&self, input: &HachureFrame, output: &HachureFrame) -> Conversion {
        let mut conversion = self.settings;
        (conversion.input, conversion.output, conversion.turn) = (input.0, output.0, self.rotation.then(self.flip));
        conversion
    }

    pub(crate) fn compile(
        &self,
        input: &HachureFrame,
        output: &HachureFrame,
    ) -> std::result::Result<Converter, pixel::Error> {
        let conversion = self.between(input, output);
        #[cfg(feature = "render")]
        return Converter::with_effects(
            &conversion.list_with(self.lut.as_ref(), self.effects.len())?,
            &self.effects,
            self.threads,
        );
        #[cfg(not(feature = "render"))]
        Converter::with_threads(&conversion.list_with(self.lut.as_ref(), 0)?, self.threads)
    }

    fn set(&mut self, option: HachureConversionOption, value: u32) -> Result<()> {
        let (settings, usual) = (&mut self.settings, HachureConversion::default().settings);
        let kernel = |usual: Kernel| {
            meaning(
                value,
                &[usual, Kernel::Nearest, Kernel::Bilinear, Kernel::Bicubic, Kernel::Lanczos, Kernel::Area],
                "filter",
            )
        };
        let (switch, unknown) =
            (|| meaning(value, &[false, true], "switch"), |what| invalid(format_args!("{value} is no {what}")));
        let rotations = [(0, Turn::NONE), (90, Turn::ROTATE_90), (180, Turn::ROTATE_180), (270, Turn::ROTATE_270)];
        match option {
            HACHURE_CONVERSION_FILTER => settings.filter = kernel(usual.filter)?,
            HACHURE_CONVERSION_CHROMA_FILTER => settings.chroma_filter = kernel(usual.chroma_filter)?,
            HACHURE_CONVERSION_DITHER => settings.dither = meaning(value, &[Dither::None, Dither::Ordered], "switch")?,
            HACHURE_CONVERSION_INTERLACED => settings.interlaced = switch()?,
            HACHURE_CONVERSION_THREADS => self.threads = value.max(1) as usize,
            HACHURE_CONVERSION_ORIENTATION => {
                settings.orientation = Turn::from_exif(value.max(1)).ok_or_else(|| unknown("orientation"))?;
            }
            HACHURE_CONVERSION_ROTATE => {
                self.rotation = rotations.iter().find(|row| row.0 == value).ok_or_else(|| unknown("rotation"))?.1;
            }
            HACHURE_CONVERSION_FLIP => {
                self.flip = meaning(value, &[Turn::NONE, Turn::FLIP_HORIZONTAL, Turn::FLIP_VERTICAL], "flip")?
            }
            HACHURE_CONVERSION_LINEAR_LIGHT => settings.linear_light = switch()?,
            HACHURE_CONVERSION_TONE_MAP => {
                settings.tone_map = meaning(value, &[ToneMap::Bt2390, ToneMap::Hable, ToneMap::Clip], "tone map")?;
            }
            HACHURE_CONVERSION_PEAK if value > Conversion::MAX_PEAK => return Err(unknown("peak")),
            HACHURE_CONVERSION_PEAK => settings.peak = if value == 0 { usual.peak } else { value },
            _ => return Err(invalid(format_args!("{option} is no option of a conversion"))),
        }
        Ok(())
    }
}

/// Makes one with the defaults.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_conversion_new() -> Option<Box<HachureConversion>> {
    border::create(|| Ok(HachureConversion::default()))
}

/// Frees a conversion. Its converters do not need it.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_conversion_free(conversion: Option<Box<HachureConversion>>) {
    drop(conversion);
}

/// Sets an option that holds a number.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_conversion_set(
    conversion: Option<&mut HachureConversion>,
    option: HachureConversionOption,
    value: u32,
) -> bool {
    attempt(|| given(conversion, "conversion")?.set(option, value))
}

/// A size, unless both sides are 0.
fn stated(width: u32, height: u32) -> Option<Size> {
    ((width, height) != (0, 0)).then_some(Size::new(width, height))
}

/// Keeps only a part of the upright input. A size of 0 by 0 keeps it all.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_conversion_set_crop(
    conversion: Option<&mut HachureConversion>,
    x: u32,
    y: u32,
    width: u32,
    height: u32,
) -> bool {
    attempt(|| {
        given(conversion, "conversion")
            .map(|it| it.settings.crop = stated(width, height).map(|size| Rect { x, y, size }))
    })
}

/// Resizes the picture to less than the output, and centres it on black. With 0 by 0, it fills the output.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_conversion_set_picture_size(
    conversion: Option<&mut HachureConversion>,
    width: u32,
    height: u32,
) -> bool {
    attempt(|| given(conversion, "conversion").map(|it| it.settings.picture = stated(width, height)))
}

/// Reads a lookup table from the bytes of a .cube file. NULL removes it. A broken file is `HACHURE_STATUS_REFUSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_conversion_set_lut(
    conversion: Option<&mut HachureConversion>,
    file: *const std::ffi::c_void,
    size: usize,
) -> bool {
    attempt(|| {
        // SAFETY: the header's rule for pointers.
        let (conversion, bytes) =
            (given(conversion, "conversion")?, unsafe { border::slice(file.cast(), size, "file") }?);
        let lut = (!file.is_null()).then(|| Lut::from_cube(bytes)).transpose();
        conversion.lut = lut.map_err(|error| Failure(HACHURE_STATUS_REFUSED, error.to_string()))?;
        Ok(())
    })
}

/// Adds a copy of an effect after the others. The frame is the input of a colour filter, or the first child of a shader
/// that is not set.
#[cfg(feature = "render")]
#[unsafe(no_mangle)]
pub extern "C" fn hachure_conversion_add_effect(
    conversion: Option<&mut HachureConversion>,
    effect: Option<&crate::render::HachureEffect>,
) -> bool {
    attempt(|| {
        given(conversion, "conversion")?.effects.push(given(effect, "effect")?.effect.clone());
        Ok(())
    })
}

/// Fills in whichever of `*width` and `*height` is 0, so that square pixels show the cropped and turned input in its own
/// shape. Its pixels are `pixel_width` wide to `pixel_height` high. `conversion` may be NULL.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_conversion_keep_shape(
    conversion: Option<&HachureConversion>,
    input: Option<&HachureFrame>,
    pixel_width: u32,
    pixel_height: u32,
    width: Option<&mut u32>,
    height: Option<&mut u32>,
) -> bool {
    attempt(|| {
        let (defaults, input, width, height) =
            (HachureConversion::default(), given(input, "input")?, given(width, "width")?, given(height, "height")?);
        let (axis, length) = match (*width, *height) {
            (length @ 1.., 0) => (Axis::Horizontal, length),
            (0, length @ 1..) => (Axis::Vertical, length),
            _ => return Err(invalid("one of `width` and `height` must be 0, and the other not")),
        };
        let conversion = conversion.unwrap_or(&defaults).between(input, input);
        Size { width: *width, height: *height } =
            conversion.size_keeping_shape(axis, length, [pixel_width, pixel_height]).map_err(invalid)?;
        Ok(())
    })
}
