//! libyuv, on frames of even sizes without padding. Its names give the bytes of a pixel from the last to the first.

use std::ffi::c_int;

const BILINEAR: c_int = 2;

#[link(name = "yuv")]
#[rustfmt::skip]
unsafe extern "C" {
    static kYvuI601Constants: u8;
    fn I420ToARGBMatrixFilter(
        y: *const u8, y_stride: c_int, u: *const u8, u_stride: c_int, v: *const u8, v_stride: c_int,
        argb: *mut u8, argb_stride: c_int, constants: &u8, width: c_int, height: c_int, filter: c_int,
    ) -> c_int;
    fn NV12ToARGB(
        y: *const u8, y_stride: c_int, uv: *const u8, uv_stride: c_int,
        argb: *mut u8, argb_stride: c_int, width: c_int, height: c_int,
    ) -> c_int;
    fn ARGBToNV12(
        argb: *const u8, argb_stride: c_int, y: *mut u8, y_stride: c_int, uv: *mut u8, uv_stride: c_int,
        width: c_int, height: c_int,
    ) -> c_int;
}

/// The pixels of a frame, if the memory holds it both as 4:2:0 and in four bytes each.
fn pixels([width, height]: [c_int; 2], yuv: &[u8], rgb: &[u8]) -> usize {
    let pixels = (width * height) as usize;
    assert!(yuv.len() >= pixels * 3 / 2 && rgb.len() >= 4 * pixels);
    pixels
}

/// yuv420p to rgba. Chroma is interpolated about its centre, or else repeated.
pub fn yuv420p_to_rgba(size @ [width, height]: [c_int; 2], interpolates: bool, input: &[u8], output: &mut [u8]) {
    let pixels = pixels(size, input, output);
    let [y, u, v] = [0, pixels, pixels * 5 / 4].map(|start| input[start..].as_ptr());
    let (rgba, half, filter) = (output.as_mut_ptr(), width / 2, if interpolates { BILINEAR } else { 0 });
    // SAFETY: the memory was checked. With U and V swapped, red and blue trade places.
    let status = unsafe {
        I420ToARGBMatrixFilter(y, width, v, half, u, half, rgba, 4 * width, &kYvuI601Constants, width, height, filter)
    };
    assert_eq!(status, 0);
}

/// nv12 to bgra. Chroma is repeated: libyuv cannot interpolate it here.
pub fn nv12_to_bgra(size @ [width, height]: [c_int; 2], input: &[u8], output: &mut [u8]) {
    let (uv, bgra) = (input[pixels(size, input, output)..].as_ptr(), output.as_mut_ptr());
    // SAFETY: the memory was checked.
    assert_eq!(unsafe { NV12ToARGB(input.as_ptr(), width, uv, width, bgra, 4 * width, width, height) }, 0);
}

/// bgra to nv12. Chroma is the mean of four pixels.
pub fn bgra_to_nv12(size @ [width, height]: [c_int; 2], input: &[u8], output: &mut [u8]) {
    let (y, uv) = output.split_at_mut(pixels(size, output, input));
    let (y, uv) = (y.as_mut_ptr(), uv.as_mut_ptr());
    // SAFETY: the memory was checked.
    assert_eq!(unsafe { ARGBToNV12(input.as_ptr(), 4 * width, y, width, uv, width, width, height) }, 0);
}
