//! Works out the capabilities and extensions that a module's contents imply.

use hachure_ir::grammar::Enumerant;
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::view::{Chain, Group};
use hachure_ir::{
    Body, BuiltIn, Capability, Decoration, Decorations, Dim, Effect, ExecutionModel, Flags, Function, GroupOperation,
    ImageFormat, ImageType, Inst, Module, Op, Scalar, StorageClass, Symbol, Type, TypeId, ValueKind, Version,
};

/// Declares what the contents need and the module lacks. Nothing is taken away.
///
/// Where one of several capabilities would do and none is declared, it picks the grammar's first. Small scalars get
/// their arithmetic capability unless they are only loaded, stored and converted.
pub fn declare_requirements(module: &mut Module) {
    let (capabilities, seen) = (std::mem::take(&mut module.capabilities), vec![0; module.types.bound()]);
    let mut needs = Needs { module, capabilities, extensions: Vec::new(), seen };
    needs.collect();
    needs.small_operands();
    let Needs { capabilities, mut extensions, .. } = needs;
    let is_offered = |info: &Enumerant| info.since > module.version.0 && !info.extension.is_empty();
    // The extension for ray tracing pipelines offers this one too.
    let is_shared =
        |each| each == Capability::RayTraversalPrimitiveCullingKHR && capabilities.contains(&Capability::RayTracingKHR);
    let own = capabilities.iter().filter(|&&each| !is_shared(each));
    extensions.extend(own.filter_map(|each| each.info().filter(is_offered)).map(|info| info.extension));
    module.capabilities = capabilities;
    for name in extensions {
        // NVIDIA's extension and the one that Khronos made of it offer the same capabilities.
        let is_forerunner = |&known: &Symbol| {
            module[known].strip_prefix("SPV_NV_").is_some_and(|rest| name.strip_prefix("SPV_KHR_") == Some(rest))
        };
        if !module.extensions.iter().any(is_forerunner) {
            module.require_extension(name);
        }
    }
}

struct Needs<'a> {
    module: &'a Module,
    capabilities: Vec<Capability>,
    extensions: Vec<&'static str>,
    /// For each type, a bit for each storage class that it has been looked at in.
    seen: Vec<u16>,
}

/// Whether declaring one capability declares another.
fn implies(declared: Capability, wanted: Capability) -> bool {
    declared == wanted
        || declared.info().is_some_and(|info| info.capabilities.iter().any(|&each| implies(each, wanted)))
}

/// Whether every module may have values of a type.
fn is_common(ty: TypeId) -> bool {
    ty == TypeId::VOID || matches!(ty.bits(), 1 | 32)
}

fn only_moves(op: Op) -> bool {
    matches!(op, Op::Load | Op::CopyObject | Op::FConvert | Op::SConvert | Op::UConvert)
}

/// A quick test that passes most instructions. Their constants are looked at apart.
fn needs_nothing(module: &Module, inst: Inst<'_>) -> bool {
    // What a variable holds has been looked at, but for the built-ins in a block.
    let points_into_variable = || {
        let is_plain = |class: StorageClass| class.is_buffer() || class == StorageClass::Function;
        inst.op.is_access_chain() && module.types.as_pointer(inst.ty).is_some_and(|(class, _)| is_plain(class))
    };
    let is_ordinary = inst.op.effect() == Effect::Pure || matches!(inst.op, Op::Load | Op::Store | Op::Param);
    (is_ordinary || inst.op.is_marker() || inst.op.is_jump())
        && (is_common(inst.ty) || points_into_variable())
        && !inst.flags.intersects(Flags::NON_UNIFORM | Flags::DECORATED)
        && inst.op.capabilities().is_empty()
}

impl Needs<'_> {
    fn one(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    fn any_of(&mut self, choices: &[Capability]) {
        if choices.first().is_none_or(|first| self.capabilities.contains(first)) {
            return;
        }
        let is_met = choices.iter().any(|&wanted| self.capabilities.iter().any(|&declared| implies(declared, wanted)));
        let first = choices.iter().find(|&&choice| choice != Capability::Kernel).filter(|_| !is_met);
        self.capabilities.extend(first);
    }

    fn enumerant(&mut self, info: Option<Enumerant>) {
        let Some(info) = info else { return };
        self.any_of(info.capabilities);
        let has_own_capability = info.capabilities.iter().any(|&each| each != Capability::Shader);
        if info.since > self.module.version.0 && !info.extension.is_empty() && !has_own_capability {
            self.extensions.push(info.extension);
        }
    }

    fn extension_before(&mut self, version: Version, name: &'static str) {
        self.extensions.extend((self.module.version < version).then_some(name));
    }

    fn collect(&mut self) {
        let module = self.module;
        self.one(Capability::Shader);
        if module.vulkan_memory_model {
            self.one(Capability::VulkanMemoryModel);
        }
        if module.physical_addressing {
            self.one(Capability::PhysicalStorageBufferAddresses);
        }
        for entry in &module.entry_points {
            self.enumerant(entry.model.info());
            entry.modes.iter().for_each(|setting| self.enumerant(setting.mode.info()));
        }
        for (_, global) in module.globals() {
            self.enumerant(global.class.info());
            self.decorations(&global.decorations);
            global.decorations.built_in().into_iter().for_each(|built_in| self.built_in(built_in));
            let class = if module.is_storage_buffer(global) { StorageClass::StorageBuffer } else { global.class };
            if matches!(module.types.get(global.ty), Type::Array { len: None, .. }) {
                self.one(Capability::RuntimeDescriptorArray);
            }
            self.ty(global.ty, class);
        }
        for &(spec, _) in module.consts.specs() {
            self.ty(module.consts.type_of(spec), StorageClass::Private);
        }
        let has_rare_constants = module.consts.values().any(|value| !is_common(module.consts.type_of(value)));
        for (_, Function { body, .. }) in module.functions() {
            if has_rare_constants {
                let constants = body.operands().iter().filter(|operand| operand.is_const());
                constants.for_each(|&constant| self.ty(module.consts.type_of(constant), StorageClass::Private));
            }
            body.iter().filter(|&inst| !needs_nothing(module, inst)).for_each(|inst| self.inst(body, inst));
        }
    }

    fn decorations(&mut self, decorations: &Decorations) {
        use Decoration as D;
        let is_common = |kind| {
            matches!(kind, D::RelaxedPrecision | D::Offset | D::Binding | D::DescriptorSet | D::Block | D::Location)
        };
        decorations.iter().filter(|&(kind, _)| !is_common(kind)).for_each(|(kind, _)| self.enumerant(kind.info()));
    }

    fn built_in(&mut self, built_in: BuiltIn) {
        let has_stage = |model| self.module.entry_points.iter().any(|entry| entry.model == model);
        let (is_vertex, is_geometry) = (has_stage(ExecutionModel::Vertex), has_stage(ExecutionModel::Geometry));
        let is_evaluation = has_stage(ExecutionModel::TessellationEvaluation);
        match built_in {
            BuiltIn::PointSize if is_geometry => self.one(Capability::GeometryPointSize),
            BuiltIn::PointSize if is_evaluation || has_stage(ExecutionModel::TessellationControl) => {
                self.one(Capability::TessellationPointSize);
            }
            BuiltIn::Layer if (is_vertex || is_evaluation) && self.module.version >= Version(5) => {
                self.one(Capability::ShaderLayer)
            }
            BuiltIn::ViewportIndex if (is_vertex || is_evaluation) && self.module.version >= Version(5) => {
                self.one(Capability::ShaderViewportIndex);
            }
            BuiltIn::Layer | BuiltIn::ViewportIndex if is_vertex || is_evaluation => {
                self.one(Capability::ShaderViewportIndexLayerEXT)
            }
            _ if (BuiltIn::SubgroupEqMask..=BuiltIn::SubgroupLtMask).contains(&built_in)
                && self.module.version >= Version(3) =>
            {
                self.any_of(&[Capability::GroupNonUniformBallot, Capability::SubgroupBallotKHR]);
            }
            _ => self.enumerant(built_in.info()),
        }
    }

    fn ty(&mut self, ty: TypeId, class: StorageClass) {
        if let Some(scalar) = ty.scalar() {
            return self.scalar(scalar, class);
        }
        let has_own_needs = |(class, _)| matches!(class, StorageClass::Function | StorageClass::PhysicalStorageBuffer);
        // The classes with large numbers are all alike, but for that of buffer pointers.
        let like = if class == StorageClass::PhysicalStorageBuffer { StorageClass::StorageBuffer } else { class };
        let bit = 1 << like.0.min(u16::BITS - 1);
        if self.seen[ty.index()] & bit != 0 || !self.module.types.as_pointer(ty).is_none_or(has_own_needs) {
            return;
        }
        self.seen[ty.index()] |= bit;
        match self.module.types.get(ty) {
            Type::Array { element, .. } | Type::SampledImage(element) => self.ty(element, class),
            Type::Pointer { class: own, pointee, .. } => self.ty(pointee, own),
            Type::Struct(id) => {
                for member in &self.module.types[id].members {
                    self.decorations(&member.decorations);
                    self.ty(member.ty, class);
                }
            }
            Type::Image(image) => self.image(image),
            _ if let Some((scalar, _)) = self.module.types.as_long_vector(ty) => {
                self.one(Capability::LongVectorEXT);
                self.scalar(scalar, class);
            }
            Type::Foreign(id) => {
                let definition = &self.module.types[id];
                self.any_of(definition.op.capabilities());
                if let Some(ValueKind::Type(component)) = definition.args.first().map(|first| first.kind()) {
                    self.ty(component, StorageClass::Private);
                    let encoding = component
                        .scalar()
                        .and_then(Scalar::encoding)
                        .filter(|_| definition.op == Op::TypeCooperativeMatrixKHR);
                    encoding.and_then(|it| it.matrices).into_iter().for_each(|capability| self.one(capability));
                }
            }
            _ => {}
        }
    }

    #[inline]
    fn scalar(&mut self, scalar: Scalar, class: StorageClass) {
        use StorageClass as Class;
        if let Some(encoding) = scalar.encoding() {
            return self.one(encoding.capability);
        }
        self.one(match (scalar.bits(), class) {
            (1 | 32, _) => return,
            (64, _) if scalar.is_float() => Capability::Float64,
            (64, _) => Capability::Int64,
            (16, Class::StorageBuffer | Class::PhysicalStorageBuffer) => Capability::StorageBuffer16BitAccess,
            (16, Class::Uniform) => Capability::UniformAndStorageBuffer16BitAccess,
            (16, Class::PushConstant) => Capability::StoragePushConstant16,
            (16, Class::Input | Class::Output) => Capability::StorageInputOutput16,
            (_, Class::StorageBuffer | Class::PhysicalStorageBuffer) => Capability::StorageBuffer8BitAccess,
            (_, Class::Uniform) => Capability::UniformAndStorageBuffer8BitAccess,
            (_, Class::PushConstant) => Capability::StoragePushConstant8,

            (16, _) if scalar.is_float() => Capability::Float16,
            (16, _) => Capability::Int16,
            (_, _) => Capability::Int8,
        });
    }

    fn image(&mut self, image: ImageType) {
        let pick = |sampled, storage| Some(if image.storage { storage } else { sampled });
        let of_shape = match image.dim {
            Dim::Dim1D => pick(Capability::Sampled1D, Capability::Image1D),
            Dim::Rect => pick(Capability::SampledRect, Capability::ImageRect),
            Dim::Buffer => pick(Capability::SampledBuffer, Capability::ImageBuffer),
            Dim::Cube if image.arrayed => pick(Capability::SampledCubeArray, Capability::ImageCubeArray),
            Dim::SubpassData => Some(Capability::InputAttachment),
            _ => None,
        };
        let has_samples = image.multisampled && image.storage && image.dim != Dim::SubpassData;
        let others = [
            has_samples.then_some(Capability::StorageImageMultisample),
            (has_samples && image.arrayed).then_some(Capability::ImageMSArray),
            (image.scalar.bits() == 64).then_some(Capability::Int64ImageEXT),
        ];
        others.into_iter().chain([of_shape]).flatten().for_each(|capability| self.one(capability));
        self.enumerant(image.format.info());
        self.scalar(image.scalar, StorageClass::Private);
    }

    fn inst(&mut self, body: &Body, inst: Inst<'_>) {
        let module = self.module;
        // A converted value may be small only on its way to storage, which declares the type.
        if !only_moves(inst.op) || !inst.ty.is_computed() || inst.ty.bits() == 64 || !self.can_declare(inst.ty) {
            self.ty(inst.ty, StorageClass::Private);
        }
        if inst.flags.contains(Flags::NON_UNIFORM) {
            self.non_uniform(body, inst);
        }
        module.decorations_of(body, inst.id).into_iter().for_each(|more| self.decorations(more));
        match inst.op {
            Op::AccessChain | Op::InBoundsAccessChain => self.member_built_in(body, inst),
            Op::Dot if inst.ty.is_encoded() => self.one(Capability::BFloat16DotProductKHR),
            Op::BufferPointerEXT if let Some((class, block)) = module.types.as_pointer(inst.ty) => {
                self.ty(block, class)
            }
            Op::UntypedImageTexelPointerEXT if let ValueKind::Type(image) = inst.args[0].kind() => {
                self.ty(image, StorageClass::UniformConstant)
            }
            Op::TerminateInvocation => self.extension_before(Version(6), "SPV_KHR_terminate_invocation"),
            Op::ExtInst if matches!(inst.args[0].kind(), ValueKind::String(set) if module[set].starts_with("NonSemantic.")) =>
            {
                self.extension_before(Version(6), "SPV_KHR_non_semantic_info");
            }
            Op::ExtInst if inst.args[0] == Symbol::NONE.into() => {
                let op = inst.args[1].as_literal().and_then(|opcode| Op::from_opcode(opcode as u16));
                self.any_of(op.map_or(&[], Op::capabilities));
            }
            op if op.is_atomic() => self.atomic(body, inst),
            op if op.is_group_arithmetic() => {
                let is_clustered = Group::unpack(op, inst.args).operation == Some(GroupOperation::ClusteredReduce);
                self.one(if is_clustered {
                    Capability::GroupNonUniformClustered
                } else {
                    Capability::GroupNonUniformArithmetic
                });
            }
            op => self.any_of(op.capabilities()),
        }
        if let Some(access) = Access::unpack(inst.op, inst.args) {
            self.access(body, inst, &access);
        }
    }

    /// A small scalar may be computed with though no result is small, as when two are compared.
    fn small_operands(&mut self) {
        if !self.can_declare(Scalar::U8.ty()) && !self.can_declare(Scalar::U16.ty()) {
            return;
        }
        for body in self.module.functions().map(|(_, function)| &function.body) {
            let computations = body.iter().filter(|inst| !only_moves(inst.op) && inst.op != Op::Store);
            for ty in computations.flat_map(|inst| inst.args).filter_map(|arg| arg.as_inst()).map(|id| body.ty(id)) {
                ty.scalar().into_iter().for_each(|scalar| self.scalar(scalar, StorageClass::Private));
            }
        }
    }

    /// Whether a capability that is already needed lets a small type be declared.
    fn can_declare(&self, ty: TypeId) -> bool {
        let storage = match ty.bits() {
            16 => Capability::StorageBuffer16BitAccess..=Capability::StorageInputOutput16,
            _ => Capability::StorageBuffer8BitAccess..=Capability::StoragePushConstant8,
        };
        self.capabilities.iter().any(|each| storage.contains(each))
    }

    /// A built-in in a block needs its capability only if it is used.
    fn member_built_in(&mut self, body: &Body, chain: Inst<'_>) {
        let (module, Chain { base, indices }) = (self.module, Chain::unpack(chain.args));
        let Some((StorageClass::Input | StorageClass::Output, mut ty)) =
            module.types.as_pointer(module.type_of(body, base))
        else {
            return;
        };
        for &index in indices {
            let index = module.consts.as_u32(index).unwrap_or(0);
            let member = module.types.as_struct(ty).and_then(|block| block.members.get(index as usize));
            member
                .and_then(|member| member.decorations.built_in())
                .into_iter()
                .for_each(|built_in| self.built_in(built_in));
            ty = module.types.part(ty, index).unwrap_or(ty);
        }
    }

    fn non_uniform(&mut self, body: &Body, inst: Inst<'_>) {
        self.enumerant(Decoration::NonUniform.info());
        let root =
            inst.args.first().filter(|_| inst.op.is_access_chain()).and_then(|&base| body.root(base).as_global());
        let Some(global) = root.map(|root| &self.module[root]) else { return };
        let element = self.module.types.innermost(global.ty);
        self.one(match self.module.types.as_image(element) {
            _ if !self.picks_by_variable(body, inst, element) => return,
            Some(ImageType { dim: Dim::SubpassData, .. }) => Capability::InputAttachmentArrayNonUniformIndexing,
            Some(ImageType { dim: Dim::Buffer, storage: true, .. }) => {
                Capability::StorageTexelBufferArrayNonUniformIndexing
            }
            Some(ImageType { dim: Dim::Buffer, .. }) => Capability::UniformTexelBufferArrayNonUniformIndexing,
            Some(ImageType { storage: true, .. }) => Capability::StorageImageArrayNonUniformIndexing,
            _ if self.module.types.is_handle(element) => Capability::SampledImageArrayNonUniformIndexing,
            _ if self.module.is_storage_buffer(global) => Capability::StorageBufferArrayNonUniformIndexing,
            _ if global.class == StorageClass::Uniform => Capability::UniformBufferArrayNonUniformIndexing,
            _ => return,
        });
    }

    /// Whether a chain, or one that it goes on from, picks from an array of descriptors by an index that is not constant.
    fn picks_by_variable(&self, body: &Body, last: Inst<'_>, descriptor: TypeId) -> bool {
        let (types, mut next) = (&self.module.types, Some(last));
        while let Some(Chain { base, indices }) = next.map(|chain| Chain::unpack(chain.args)) {
            let mut ty = types.as_pointer(self.module.type_of(body, base)).map_or(descriptor, |(_, ty)| ty);
            for index in indices {
                let Type::Array { element, .. } = types.get(ty) else { break };
                if types.innermost(element) == descriptor && !index.is_const() {
                    return true;
                }
                ty = element;
            }
            next = body.def(base);
        }
        false
    }

    fn atomic(&mut self, body: &Body, inst: Inst<'_>) {
        let pointee =
            self.module.types.as_pointer(self.module.type_of(body, inst.pointer())).map(|(_, pointee)| pointee);
        self.one(match (inst.op, pointee.unwrap_or(inst.ty).scalar()) {
            (_, Some(Scalar::I64 | Scalar::U64)) => Capability::Int64Atomics,
            (Op::AtomicFAddEXT, Some(Scalar::F16)) => Capability::AtomicFloat16AddEXT,
            (Op::AtomicFAddEXT, Some(Scalar::F32)) => Capability::AtomicFloat32AddEXT,
            (Op::AtomicFAddEXT, _) => Capability::AtomicFloat64AddEXT,
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, Some(Scalar::F16)) => Capability::AtomicFloat16MinMaxEXT,
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, Some(Scalar::F32)) => Capability::AtomicFloat32MinMaxEXT,
            (Op::AtomicFMinEXT | Op::AtomicFMaxEXT, _) => Capability::AtomicFloat64MinMaxEXT,
            _ => return,
        });
    }

    fn access(&mut self, body: &Body, inst: Inst<'_>, access: &Access) {
        let image = self.module.types.as_image(self.module.type_of(body, access.image));
        let lacks_format =
            image.is_some_and(|image| image.format == ImageFormat::Unknown && image.dim != Dim::SubpassData);
        let needs = [
            (lacks_format && access.kind == AccessKind::Read, Capability::StorageImageReadWithoutFormat),
            (lacks_format && access.kind == AccessKind::Write, Capability::StorageImageWriteWithoutFormat),
            (access.offsets.is_some() || Access::has_plain_offset(inst.args), Capability::ImageGatherExtended),
            (access.min_lod.is_some(), Capability::MinLod),
        ];
        needs.into_iter().filter(|&(holds, _)| holds).for_each(|(_, capability)| self.one(capability));
    }
}
