//! Refuses the languages that this build lacks. Each is a Cargo feature.

/// Returns an error unless a Cargo feature is on. A third argument converts the error.
///
/// The test is a constant, so the compiler drops the code after it, and the API is the same in every build.
macro_rules! require {
    ($feature:literal, $job:literal $(, $convert:expr)?) => {
        if !cfg!(feature = $feature) {
            let message = concat!($job, " needs the Cargo feature `", $feature, "`, which this build of hachure lacks");
            return Err(hachure_ir::Error::new(hachure_ir::Span::NONE, message))$(.map_err($convert))?;
        }
    };
}
pub(crate) use require;
