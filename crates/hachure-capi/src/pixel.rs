//! Converting between pixel formats on the CPU.

use crate::border::{self, attempt, create, given, invalid};
use crate::conversion::HachureConversion;
use crate::frame::HachureFrame;
use crate::images::HachureRows;
use hachure::pixel::{Converter, MAX_PLANES, Plane};

/// Converts frames from one pixel format, size and colour space to another. It allocates nothing for a frame.
pub struct HachureConverter(Converter);

/// Compiles a conversion for the CPU. `conversion` may be NULL, for the defaults.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_converter_compile(
    input: Option<&HachureFrame>,
    output: Option<&HachureFrame>,
    conversion: Option<&HachureConversion>,
) -> Option<Box<HachureConverter>> {
    create(|| {
        let (defaults, input, output) =
            (HachureConversion::default(), given(input, "input")?, given(output, "output")?);
        conversion.unwrap_or(&defaults).compile(input, output).map(HachureConverter).map_err(invalid)
    })
}

/// Sets a uniform, as `hachure_effect_set_uniform` does, in each of the converter's effects that has it. A name such as
/// "2:gain" is for the second effect alone.
#[cfg(feature = "render")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_converter_set_uniform(
    converter: Option<&mut HachureConverter>,
    name: *const std::ffi::c_char,
    numbers: *const f64,
    count: usize,
) -> bool {
    attempt(|| {
        // SAFETY: the header's rule for pointers.
        let (name, numbers) = unsafe { (border::text(name, "name")?, border::slice(numbers, count, "numbers")?) };
        given(converter, "converter")?.0.set_uniform(name, numbers).map_err(invalid)
    })
}

/// Copies other pixels, such as the next frame of a second video, into a child that had some when the converter was
/// compiled. Its name picks the effects as a uniform's does.
#[cfg(feature = "render")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_converter_set_child(
    converter: Option<&mut HachureConverter>,
    name: *const std::ffi::c_char,
    bitmap: Option<&crate::render::HachureBitmap>,
) -> bool {
    attempt(|| {
        // SAFETY: the header's rule for pointers.
        let (name, picture) = unsafe { (border::text(name, "name")?, given(bitmap, "bitmap")?.picture()?) };
        given(converter, "converter")?.0.set_child(name, &picture).map_err(invalid)
    })
}

/// Frees a converter.
#[unsafe(no_mangle)]
pub extern "C" fn hachure_converter_free(converter: Option<Box<HachureConverter>>) {
    drop(converter);
}

/// Converts a frame, given as arrays of planes. All sizes are checked first, and no output may overlap another plane.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn hachure_convert(
    converter: Option<&mut HachureConverter>,
    input: *const HachureRows,
    input_planes: usize,
    output: *const HachureRows,
    output_planes: usize,
) -> bool {
    attempt(|| {
        if input_planes.max(output_planes) > MAX_PLANES {
            return Err(invalid(format_args!("a frame has at most {MAX_PLANES} planes")));
        }
        let mut from = [Plane { data: &[][..], stride: 0 }; MAX_PLANES];
        let mut to: [Plane<&mut [u8]>; MAX_PLANES] = std::array::from_fn(|_| Plane { data: &mut [][..], stride: 0 });
        // SAFETY: the header's rule for pointers. What is written is apart from all else.
        unsafe {
            let (input, output) =
                (border::slice(input, input_planes, "input")?, border::slice(output, output_planes, "output")?);
            for (index, rows) in output.iter().enumerate() {
                input.iter().chain(&output[..index]).try_for_each(|other| rows.check_apart_from(other))?;
                to[index] = Plane { data: rows.output()?, stride: rows.stride };
            }
            for (plane, rows) in from.iter_mut().zip(input) {
                *plane = Plane { data: rows.input()?, stride: rows.stride };
            }
        }
        given(converter, "converter")?.0.convert(&from[..input_planes], &mut to[..output_planes]).map_err(invalid)
    })
}
