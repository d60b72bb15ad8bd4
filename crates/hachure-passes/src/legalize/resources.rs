//! Finds out how the code uses each resource, and gives each texture that is filtered a sampler of its own.
//!
//! The code stays as it is: a writer asks [`Resources::sampler`] which variable an access needs.

use super::edit::report;
use super::lowerings;
use super::query::{has_anywhere, is_declared_read_only, mentioned, with_innermost};
use super::shapes::is_image_use;
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::view::SampledImage;
use hachure_ir::{Body, Decoration, Global, GlobalId, Inst, Module, Op, OpSet, Result, Type, Value, bail, op_set};

bitflags::bitflags! {
    /// What the code does with a global.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Usage: u8 {
        /// Anything.
        const MENTIONED = 1;
        /// It reads the texels of a storage image.
        const READ = 1 << 1;
        /// It writes.
        const WRITTEN = 1 << 2;
        /// It has an atomic operation.
        const ATOMIC = 1 << 3;
        /// A texture is compared with.
        const DEPTH = 1 << 4;
        /// A sampler compares.
        const COMPARES = 1 << 5;
        /// A sampler is used without comparing.
        const FILTERS = 1 << 6;
    }
}

/// The pointers to what an access or a query works with. A combined sampler is both.
#[derive(Clone, Copy, Debug)]
pub struct Handles {
    /// The texture or image.
    pub texture: Value,
    /// The sampler, if the access has one.
    pub sampler: Value,
}

impl Handles {
    /// Those behind an image or a sampled image.
    pub fn of(body: &Body, mut image: Value) -> Option<Handles> {
        let mut sampler = None;
        loop {
            let inst = body.def(image)?;
            match inst.op {
                Op::Load => {
                    return Some(Handles { texture: inst.pointer(), sampler: sampler.unwrap_or(inst.pointer()) });
                }
                Op::SampledImage if sampler.is_none() => {
                    let mut source = body.def(SampledImage::unpack(inst.args).sampler)?;
                    while source.op == Op::CopyObject {
                        source = body.def(source.args[0])?;
                    }
                    sampler = Some(Some(source).filter(|it| it.op == Op::Load)?.pointer());
                }
                Op::SampledImage | Op::Image | Op::CopyObject => {}
                _ => return None,
            }
            image = inst.args[0];
        }
    }
}

/// The operations that do more with a global than load from it.
const NOTED: OpSet =
    op_set!(op => matches!(op, Op::Store | Op::ImageTexelPointer) || op.is_atomic() || is_image_use(op));

/// What is known about the globals of a module.
#[derive(Debug, Default)]
pub struct Resources {
    usage: Vec<Usage>,
    /// The samplers that were added: what each was made for, whether it compares, and itself.
    added: Vec<(GlobalId, bool, GlobalId)>,
    /// Whether a sampler that compares has another type than one that does not.
    has_two_kinds: bool,
}

impl Resources {
    /// Looks at a module whose functions take no handles, and adds the samplers that it needs.
    pub fn survey(module: &mut Module, has_two_kinds: bool) -> Result<Resources> {
        let usage = mentioned(module).iter().map(|&it| if it { Usage::MENTIONED } else { Usage::empty() }).collect();
        let mut resources = Resources { usage, added: Vec::new(), has_two_kinds };
        for body in module.functions().map(|(_, function)| &function.body) {
            body.among(&NOTED).try_for_each(|inst| resources.note(body, inst))?;
        }
        for id in (0..module.global_bound() as u32).map(GlobalId) {
            resources.add_samplers(module, id);
        }
        Ok(resources)
    }

    fn mark(&mut self, body: &Body, pointer: Value, usage: Usage) {
        body.root(pointer).as_global().into_iter().for_each(|id| self.usage[id.index()] |= usage);
    }

    #[inline]
    fn note(&mut self, body: &Body, inst: Inst<'_>) -> Result<()> {
        let atomic = Usage::READ | Usage::WRITTEN | Usage::ATOMIC;
        match inst.op {
            Op::Store => self.mark(body, inst.pointer(), Usage::WRITTEN),
            Op::ImageTexelPointer => self.mark(body, inst.args[0], atomic),
            op if op.is_atomic() => self.mark(body, inst.pointer(), atomic),
            op if is_image_use(op) => {
                let is_traced =
                    |it: &Handles| [it.texture, it.sampler].iter().all(|&it| body.root(it).as_global().is_some());
                let Some(Handles { texture, sampler }) = Handles::of(body, inst.args[0]).filter(is_traced) else {
                    bail!(body.span(inst.id), "the target cannot express a choice between images or samplers");
                };
                let (of_texture, of_sampler) = match Access::unpack(op, inst.args).map(|access| access.kind) {
                    _ if op.compares_depth() => (Usage::DEPTH, Usage::COMPARES),
                    Some(AccessKind::Read) => (Usage::READ, Usage::empty()),
                    Some(AccessKind::Write) => (Usage::WRITTEN, Usage::empty()),
                    Some(AccessKind::Sample | AccessKind::Gather) => (Usage::empty(), Usage::FILTERS),
                    _ => (Usage::empty(), if op == Op::ImageQueryLod { Usage::FILTERS } else { Usage::empty() }),
                };
                self.mark(body, texture, of_texture);
                self.mark(body, sampler, of_sampler);
            }
            _ => {}
        }
        Ok(())
    }

    fn add_samplers(&mut self, module: &mut Module, id: GlobalId) {
        let usage = self.usage[id.index()];
        if !usage.intersects(Usage::DEPTH | Usage::COMPARES | Usage::FILTERS) {
            return;
        }
        if usage.contains(Usage::DEPTH) {
            report(module, id, lowerings::DEPTH_TEXTURE);
        }
        let is_combined = matches!(module.types.get(module.types.innermost(module[id].ty)), Type::SampledImage(_));
        let kinds = [Usage::COMPARES, Usage::FILTERS].into_iter().filter(|&kind| usage.contains(kind));
        for (index, kind) in kinds.take(1 + usize::from(self.has_two_kinds)).enumerate() {
            let mut sampler = id;
            if is_combined || index > 0 {
                sampler = add_sampler(module, id, is_combined, index > 0);
                self.added.push((id, kind == Usage::COMPARES, sampler));
                self.usage.push(Usage::empty());
            }
            self.usage[sampler.index()] = Usage::MENTIONED | kind;
            if kind == Usage::COMPARES {
                report(module, sampler, lowerings::COMPARISON_SAMPLER);
            }
        }
    }

    /// What the code does with a global.
    pub fn usage(&self, id: GlobalId) -> Usage {
        self.usage[id.index()]
    }

    /// Whether the code uses a global.
    pub fn is_used(&self, id: GlobalId) -> bool {
        !self.usage[id.index()].is_empty()
    }

    /// The samplers that were added for a global, each with whether it compares.
    pub fn added_for(&self, id: GlobalId) -> impl Iterator<Item = (bool, GlobalId)> {
        let from = &self.added[self.added.partition_point(|added| added.0 < id)..];
        from.iter().take_while(move |added| added.0 == id).map(|&(_, compares, sampler)| (compares, sampler))
    }

    /// The variable that stands for a sampler, or for that of a combined sampler, in one kind of access.
    pub fn sampler(&self, id: GlobalId, compares: bool) -> GlobalId {
        self.added_for(id).find(|&(own, _)| own == compares || !self.has_two_kinds).map_or(id, |(_, sampler)| sampler)
    }

    /// Whether a storage buffer or image is declared as only read, and the code keeps to that.
    pub fn is_read_only(&self, module: &Module, id: GlobalId) -> bool {
        is_declared_read_only(module, id) && !self.usage(id).contains(Usage::WRITTEN)
    }
}

/// Whether other invocations' writes must show in a buffer or an image.
pub fn is_coherent(module: &Module, global: &Global) -> bool {
    let is_storage = module.is_storage_buffer(global) || module.is_storage_image(global);
    // Under Vulkan's memory model each access says so, and not the variable.
    is_storage
        && (module.vulkan_memory_model
            || [Decoration::Coherent, Decoration::Volatile].iter().any(|&kind| has_anywhere(module, global, kind)))
}

fn add_sampler(module: &mut Module, like: GlobalId, is_combined: bool, is_second: bool) -> GlobalId {
    let (id, sampler) = (module.push_global(module[like].clone()), module.types.intern(Type::Sampler));
    let ty = with_innermost(module, module[like].ty, sampler);
    module.retype_global(id, module[id].class, ty);
    module[id].decorations.retain(|kind| matches!(kind, Decoration::DescriptorSet | Decoration::Binding));
    module.note(id).lowerings.retain(|&lowering| lowering == lowerings::SPLIT_ARRAY);
    module.note(id).format = None;
    for (applies, lowering) in [(is_combined, lowerings::SAMPLER_OF_COMBINED), (is_second, lowerings::SECOND_SAMPLER)] {
        if applies {
            report(module, id, lowering);
        }
    }
    if !module[like].name.is_none() {
        let suffix = if is_second { "_plain_sampler" } else { "_sampler" };
        module[id].name = module.strings.add(&[&module[module[like].name], suffix].concat());
    }
    id
}
