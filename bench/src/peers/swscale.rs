//! FFmpeg's libswscale, on one thread.

use std::ffi::{CString, c_char, c_int, c_void};
use std::marker::PhantomData;

use hachure::pixel::{Conversion, Frame};

/// The ways to run it. Where it has no operation list, the last falls back on the first.
pub const MODES: [&str; 3] = ["default", "accurate", "operation lists"];

unsafe extern "C" {
    fn scaler_new(
        mode: c_int,
        from: *const c_char,
        from_size: &[u32; 2],
        input: *const u8,
        to: *const c_char,
        to_size: &[u32; 2],
        output: *mut u8,
    ) -> *mut c_void;
    fn scaler_run(scaler: *mut c_void) -> c_int;
    fn scaler_free(scaler: *mut c_void);
}

/// A context with its two frames.
pub struct Scaler<'a>(*mut c_void, PhantomData<&'a mut [u8]>);

impl<'a> Scaler<'a> {
    /// The frames have no padding between rows, but need some after their end.
    pub fn new(mode: usize, conversion: &Conversion, input: &'a [u8], output: &'a mut [u8]) -> Self {
        let describe = |frame: Frame, len: usize| {
            assert!(frame.shape().unwrap().frame_bytes() < len);
            (CString::new(frame.format.to_string()).unwrap(), [frame.size.width, frame.size.height])
        };
        let (from, to) = (describe(conversion.input, input.len()), describe(conversion.output, output.len()));
        let (input, output) = (input.as_ptr(), output.as_mut_ptr());
        // SAFETY: the memory holds the frames, and stays borrowed.
        Self(
            unsafe { scaler_new(mode as c_int, from.0.as_ptr(), &from.1, input, to.0.as_ptr(), &to.1, output) },
            PhantomData,
        )
    }

    /// Converts the frame.
    pub fn run(&mut self) {
        // SAFETY: the scaler is alive.
        assert!(unsafe { scaler_run(self.0) } >= 0);
    }
}

impl Drop for Scaler<'_> {
    fn drop(&mut self) {
        // SAFETY: the scaler is alive.
        unsafe { scaler_free(self.0) }
    }
}
