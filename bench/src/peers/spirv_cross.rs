//! SPIRV-Cross.

use spirv_cross2::compile::glsl::GlslVersion;
use spirv_cross2::compile::hlsl::HlslShaderModel;
use spirv_cross2::compile::msl::MslVersion;
use spirv_cross2::compile::{CompilableTarget, CompiledArtifact};
use spirv_cross2::targets::{Glsl, Hlsl, Msl};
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

/// Translates the first entry point to HLSL for shader model 6.0.
pub fn to_hlsl(spirv: &[u32]) -> Option<CompiledArtifact<Hlsl>> {
    let mut options = Hlsl::options();
    options.shader_model = HlslShaderModel::ShaderModel6_0;
    Compiler::<Hlsl>::new(Module::from_words(spirv)).ok()?.compile(&options).ok()
}

/// Translates the first entry point to MSL 3.0.
pub fn to_msl(spirv: &[u32]) -> Option<CompiledArtifact<Msl>> {
    let mut options = Msl::options();
    options.version = MslVersion::new(3, 0, 0);
    Compiler::<Msl>::new(Module::from_words(spirv)).ok()?.compile(&options).ok()
}
