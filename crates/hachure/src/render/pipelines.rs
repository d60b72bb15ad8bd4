//! An effect's code as a device's pipelines: compute for a storage image where that can serve, and else fragment.

use crate::back::Backs;
use crate::output::Code;
use crate::{Language, Options, Target};
use hachure_cpu::Interface;
use hachure_ir::layout::{Extent, Major, Rules};
use hachure_ir::{
    Decoration, Decorations, Environment, GlobalId, ImageFormat, Member, Module, Op, StorageClass, Type, TypeId,
};
use hachure_passes::to_compute::{self, WORKGROUP};
use hachure_vulkan::Error::Unsupported;
use hachure_vulkan::vk::{self, ImageUsageFlags as Usage};
use hachure_vulkan::{Device, Frame, Image, Kind, PUSH_CONSTANT_BYTES, Pipeline, Resource, Result};

/// The formats of colours that every device can store without a feature.
const STORAGE_FORMATS: [(vk::Format, ImageFormat); 3] = [
    (vk::Format::R8G8B8A8_UNORM, ImageFormat::Rgba8),
    (vk::Format::R16G16B16A16_SFLOAT, ImageFormat::Rgba16f),
    (vk::Format::R32G32B32A32_SFLOAT, ImageFormat::Rgba32f),
];

/// The target's format and, if it is written as a storage image, the shader's name for that.
type Key = (vk::Format, Option<ImageFormat>);

pub(super) struct Pipelines {
    device: Device,
    /// The fragment shader, with the bindings below.
    module: Module,
    /// The uniform blocks, then the textures.
    bindings: Vec<(u32, Kind)>,
    can_compute: bool,
    made: Vec<(Key, Pipeline)>,
}

impl Pipelines {
    pub fn new(device: &Device, module: &Module, interface: &Interface) -> Result<Pipelines> {
        check_interface(module, interface)?;
        let blocks = interface.blocks.iter().filter(|&&(id, _)| module[id].class != StorageClass::PushConstant);
        let textures = interface.textures.iter().map(|&id| (id, Kind::Texture(vk::Filter::LINEAR)));
        let resources = blocks.map(|&(id, _)| (id, Kind::UniformBuffer)).chain(textures);
        // An effect that read a varying would have been refused, but even an unused one must match the vertex shader.
        let varyings =
            module.globals().filter(|(_, it)| it.class == StorageClass::Input && it.decorations.built_in().is_none());

        let (mut module, mut bindings) = (module.clone(), Vec::new());
        for ((id, kind), number) in resources.zip(0..) {
            module[id].decorations.set(Decoration::DescriptorSet, 0);
            module[id].decorations.set(Decoration::Binding, number);
            bindings.push((number, kind));
        }
        varyings.for_each(|(id, _)| module.remove_global(id));
        hachure_passes::split_divisions(&mut module);
        let can_compute = to_compute::can_become_compute(&module);
        Ok(Pipelines { device: device.clone(), module, bindings, can_compute, made: Vec::new() })
    }

    /// The usage by which an image of one of the [`STORAGE_FORMATS`] is best drawn into.
    pub fn best_usage(&self) -> Usage {
        if self.can_compute { Usage::STORAGE } else { Usage::COLOR_ATTACHMENT }
    }

    /// The pipeline for such images, which the driver compiles when it is first asked for.
    pub fn get(&mut self, format: vk::Format, usage: Usage) -> Result<Pipeline> {
        let stored = STORAGE_FORMATS.iter().find(|&&(each, _)| each == format).map(|&(_, stored)| stored);
        let key @ (_, stored) = (format, stored.filter(|_| self.can_compute && usage.contains(Usage::STORAGE)));
        if let Some((_, pipeline)) = self.made.iter().find(|(each, _)| *each == key) {
            return Ok(pipeline.clone());
        }
        let mut module = self.module.clone();
        let pipeline = match stored {
            Some(stored) => {
                let target = (self.bindings.len() as u32, Kind::StorageImage);
                to_compute::fragment_to_compute(&mut module, stored, target.0);
                hachure_passes::promote(&mut module);
                hachure_passes::remove_dead_code(&mut module);
                Pipeline::compute(&self.device, &write(module)?, &[&self.bindings[..], &[target]].concat())?
            }
            None => Pipeline::fragment(&self.device, &write(module)?, &self.bindings, format)?,
        };
        self.made.push((key, pipeline.clone()));
        Ok(pipeline)
    }

    /// Records a draw into `target`, with a resource for each uniform block and texture.
    pub fn record<'r>(
        &mut self,
        frame: &mut Frame<'_>,
        resources: impl Iterator<Item = Resource<'r>> + Clone,
        push: &[u8],
        target: &'r Image,
    ) -> Result<()> {
        let desc = target.desc();
        let pipeline = self.get(desc.format, desc.usage)?;
        if !pipeline.is_compute() {
            return frame.draw(&pipeline, resources, push, target);
        }
        target.check_unread(resources.clone())?;
        let [x, y] = [0, 1].map(|axis| desc.size[axis].div_ceil(WORKGROUP[axis]));
        frame.dispatch(&pipeline, resources.chain([Resource::Image(target)]), push, [x, y, 1])
    }
}

/// Refuses the shaders that the CPU draws, but whose interface these pipelines cannot serve.
fn check_interface(module: &Module, Interface { textures, blocks, .. }: &Interface) -> Result<()> {
    let is_pushed = |id: GlobalId| module[id].class == StorageClass::PushConstant;
    let rules = |id| if is_pushed(id) { Rules::Std430 } else { Rules::Std140 };
    let is_partial = |(_, global): (_, &hachure_ir::Global)| {
        global.class == StorageClass::Output
            && global.decorations.get(Decoration::Location) == Some(0)
            && global.ty != TypeId::VEC4
    };
    let problem = if module.environment != Environment::Vulkan {
        "follows OpenGL's rules"
    } else if textures.iter().any(|&id| !matches!(module.types.get(module[id].ty), Type::SampledImage(_))) {
        "has a texture apart from its sampler"
    } else if module.globals().any(is_partial) {
        "has a colour that is not four floats"
    } else if module.has(Op::DemoteToHelperInvocation) {
        "demotes"
    } else if blocks.iter().any(|(id, words)| is_pushed(*id) && 4 * words.len() > PUSH_CONSTANT_BYTES as usize) {
        "has more push constants than every device takes"
    } else if blocks.iter().any(|&(id, _)| !is_aligned(module, rules(id), module[id].ty, &Decorations::default(), 0)) {
        "has a block with the scalar layout, or uniforms with std430"
    } else {
        return Ok(());
    };
    Err(Unsupported(format!("only the CPU can draw a shader that {problem}")))
}

/// Whether a member at some offset meets Vulkan 1.1's rules of alignment.
fn is_aligned(module: &Module, rules: Rules, ty: TypeId, decorations: &Decorations, offset: u32) -> bool {
    let Extent { size, align } = rules.measure(module, ty, Major::of(decorations));
    let fits = |bytes: u32| bytes.is_multiple_of(align);
    match module.types.get(ty) {
        Type::Array { element, stride, .. } => {
            fits(offset) && fits(stride) && is_aligned(module, rules, element, decorations, 0)
        }
        Type::Struct(id) => {
            let is_placed = |Member { ty, decorations, .. }: &Member| {
                is_aligned(module, rules, *ty, decorations, decorations.get(Decoration::Offset).unwrap_or(0))
            };
            fits(offset) && module.types[id].members.iter().all(is_placed)
        }
        _ if ty.is_matrix() => fits(offset) && decorations.get(Decoration::MatrixStride).is_none_or(fits),
        _ => fits(offset) || offset % 16 + size <= 16,
    }
}

fn write(mut module: Module) -> Result<Vec<u32>> {
    match Backs::default()
        .write(&mut module, Language::Ir, &Options::new(Target::Spirv), None)
        .map(|written| written.code)
    {
        Ok(Code::Spirv(words)) => Ok(words),
        Ok(Code::Text(_)) => unreachable!("the target is SPIR-V"),
        Err(error) => Err(Unsupported(error.to_string())),
    }
}
