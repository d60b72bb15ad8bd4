//! Input from strangers: huge, damaged, oddly saved or malicious.

mod giants;
mod mutants;
mod names;
mod regressions;
mod saved;
mod widths;

use hachure::{Options, Target};

/// Both levels of every target.
fn routes() -> impl Iterator<Item = Options> {
    [Target::Essl, Target::Spirv, Target::Glsl].into_iter().flat_map(|target| {
        [true, false].map(|optimize| {
            let mut options = Options::new(target);
            (options.optimize, options.reflect) = (optimize, true);
            options
        })
    })
}
