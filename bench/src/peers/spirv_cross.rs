//! SPIRV-Cross.

use spirv_cross2::compile::glsl::GlslVersion;
use spirv_cross2::compile::{CompilableTarget, CompiledArtifact};
use spirv_cross2::targets::Glsl;
use spirv_cross2::{Compiler, Module};

/// Translates the first entry point to GLSL ES 3.20, with samplers combined.
pub fn to_essl(spirv: &[u32]) -> Option<CompiledArtifact<Glsl>> {
    let mut compiler = Compiler::<Glsl>::new(Module::from_words(spirv)).ok()?;
    let proof = compiler.create_dummy_sampler_for_combined_images().ok()?;
    compiler.build_combined_image_samplers(proof).ok()?;
    let mut options = Glsl::options();
    options.version = GlslVersion::Glsl320Es;
    compiler.compile(&options).ok()
}
