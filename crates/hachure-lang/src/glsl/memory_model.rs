//! Vulkan's memory model, under which each access says what it is coherent with.
//!
//! Whether a shader has this model is known only once its code is made. Until then the code is that of the old model,
//! with the scope `Device` as the default. A scope that the source names is an `int`, and a default is a `uint`.

use super::memory::mask_position;
use super::spirv_version::find_instruction;
use crate::feature::{Feature, Features};
use crate::lexer::Token;
use crate::names::Names;
use hachure_ir::grammar::semantics::{ACQUIRE, ACQUIRE_RELEASE, OUTPUT_MEMORY, RELEASE};
use hachure_ir::image::{Access, AccessKind, VOLATILE_TEXEL};
use hachure_ir::{
    Args, Builder, Capability, Decoration, Decorations, GlobalId, Inst, Mode, Module, Op, Scope, Sharing, Span,
    StorageClass, Value, lit, rewrite,
};
use std::ops::Range;

const VOLATILE: u32 = 0x1;
const MAKE_POINTER_AVAILABLE: u32 = 0x8;
const MAKE_POINTER_VISIBLE: u32 = 0x10;
const NON_PRIVATE_POINTER: u32 = 0x20;
const NON_PRIVATE_TEXEL: u32 = 0x400;
const VOLATILE_SEMANTICS: u32 = 0x8000;

/// The qualifiers that make memory coherent, from the widest scope to the narrowest.
const COHERENCE: [(&str, Scope); 6] = [
    ("devicecoherent", Scope::Device),
    ("coherent", Scope::QueueFamily),
    ("volatile", Scope::QueueFamily),
    ("queuefamilycoherent", Scope::QueueFamily),
    ("workgroupcoherent", Scope::Workgroup),
    ("subgroupcoherent", Scope::Subgroup),
];

/// What the sources of a stage say about scopes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Coherence {
    /// The rows of [`COHERENCE`] that they may have, as bits.
    qualifiers: u8,
    /// Whether their functions can name scopes and semantics.
    has_scopes: bool,
}

impl Coherence {
    /// Takes in one source.
    pub fn take_in(&mut self, extensions: Features, tokens: &[Token], names: &Names) {
        let mut add = |word: &str| {
            COHERENCE.iter().position(|row| row.0 == word).inspect(|row| self.qualifiers |= 1 << row);
        };
        if extensions.has(Feature::MemoryScopes) {
            tokens.iter().for_each(|token| add(&names[token.name]));
            self.has_scopes = true;
        } else {
            add("coherent");
        }
    }

    /// The widest scope of any qualifier, which serves all coherent memory. `nonprivate` alone needs none.
    fn scope(self) -> Option<Scope> {
        COHERENCE.get(self.qualifiers.trailing_zeros() as usize).map(|&(_, scope)| scope)
    }

    /// The place of a scope or of semantics that only this model defines.
    pub fn first_use(self, module: &Module) -> Option<Span> {
        let word = |&operand: &Value| module.consts.as_u32(operand).unwrap_or(0);
        let needs_model = |inst: Inst<'_>| {
            ordering_operands(inst.op).is_some_and(|(scopes, semantics)| {
                inst.args[scopes].iter().map(word).any(|scope| scope == Scope::QueueFamily.0)
                    || inst.args[semantics].iter().map(word).any(|bits| bits >= OUTPUT_MEMORY)
            })
        };
        self.has_scopes.then(|| find_instruction(module, &needs_model))?
    }
}

/// Which operands of a barrier or atomic instruction are its scopes, and which its semantics.
fn ordering_operands(op: Op) -> Option<(Range<usize>, Range<usize>)> {
    match op {
        Op::ControlBarrier => Some((0..2, 2..3)),
        Op::MemoryBarrier => Some((0..1, 1..2)),
        Op::AtomicCompareExchange => Some((1..2, 2..4)),
        _ => op.is_atomic().then_some((1..2, 2..3)),
    }
}

/// Replaces the decorations `Coherent` and `Volatile` by operands of the accesses, and the default scopes by this model's.
pub fn apply(module: &mut Module, coherence: Coherence) {
    module.vulkan_memory_model = true;
    let handles = module.globals().filter(|(_, global)| global.class == StorageClass::UniformConstant);
    let any_image = handles.map(|(_, global)| declared(&global.decorations)).max().unwrap_or(Sharing::Plain);
    let model = Model { scope: coherence.scope(), any_image };
    rewrite(module, Mode::Exact, |b, inst| {
        let args = match Access::unpack(inst.op, inst.args) {
            Some(access) => model.texel_operands(b, access),
            None => model.ordered_operands(b, inst).or_else(|| model.pointer_operands(b, inst)),
        }?;
        Some(b.emit_with(inst.flags, inst.op, inst.ty, &args))
    });
    let strip = |decorations: &mut Decorations| {
        decorations.retain(|kind| !matches!(kind, Decoration::Coherent | Decoration::Volatile));
    };
    (0..module.global_bound() as u32).for_each(|id| strip(&mut module[GlobalId(id)].decorations));
    let members = module.types.structs_mut().iter_mut().flat_map(|definition| &mut definition.members);
    members.for_each(|member| strip(&mut member.decorations));
}

fn declared(decorations: &Decorations) -> Sharing {
    match (decorations.has(Decoration::Volatile), decorations.has(Decoration::Coherent)) {
        (true, _) => Sharing::Volatile,
        (_, true) => Sharing::Coherent,
        _ => Sharing::Plain,
    }
}

/// The operand for a scope. That of the whole device is a feature of its own.
fn scope_operand(b: &mut Builder<'_>, scope: Scope) -> Value {
    if scope == Scope::Device {
        b.module.require(Capability::VulkanMemoryModelDeviceScope);
    }
    b.u32(scope.0)
}

struct Model {
    scope: Option<Scope>,
    /// What holds for an image that is a parameter, which may be any of the stage's.
    any_image: Sharing,
}

impl Model {
    /// What the qualifiers say of the memory that a pointer or an image leads to.
    fn sharing(&self, b: &Builder<'_>, place: Value) -> Sharing {
        let Some(def) = b.def(place) else {
            return place.as_global().map_or(Sharing::Plain, |id| declared(&b.module[id].decorations));
        };
        let is_image =
            |ty| b.module.types.as_pointer(ty).is_none_or(|(class, _)| class == StorageClass::UniformConstant);
        match def.op {
            Op::AccessChain => {
                let (mut ty, mut sharing) = (b.pointee(def.args[0]), self.sharing(b, def.args[0]));
                for index in def.args[1..].iter().map(|&index| b.module.consts.as_u32(index).unwrap_or(0)) {
                    let member = b.module.types.as_struct(ty).map(|block| &block.members[index as usize]);
                    sharing = member.map_or(sharing, |member| sharing.max(declared(&member.decorations)));
                    ty = b.module.types.part(ty, index).unwrap_or(ty);
                }
                sharing
            }
            Op::ImageTexelPointer => self.sharing(b, def.args[0]),
            Op::Load if is_image(def.ty) => self.sharing(b, def.args[0]),
            _ if is_image(def.ty) => self.any_image,
            _ => Sharing::Plain,
        }
    }

    fn texel_operands(&self, b: &mut Builder<'_>, mut access: Access) -> Option<Args> {
        let is_storage = matches!(access.kind, AccessKind::Read | AccessKind::Write);
        let sharing = is_storage.then(|| self.sharing(b, access.image)).filter(|&each| each > Sharing::Plain)?;
        access.scope = self.scope.map(|scope| scope_operand(b, scope));
        access.other_bits |= NON_PRIVATE_TEXEL | if sharing == Sharing::Volatile { VOLATILE_TEXEL } else { 0 };
        Some(access.pack().1)
    }

    fn pointer_operands(&self, b: &mut Builder<'_>, inst: Inst<'_>) -> Option<Args> {
        let (position, mut args) = (mask_position(inst.op)?, Args::from_slice(inst.args));
        let (scope, sharing) = match b.module.types.as_pointer(b.type_of(args[0]))?.0 {
            StorageClass::Workgroup => (Some(Scope::Workgroup), Sharing::Coherent),
            StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer | StorageClass::Uniform => {
                (self.scope, Some(self.sharing(b, args[0])).filter(|&sharing| sharing > Sharing::Plain)?)
            }
            _ => return None,
        };
        let is_load = matches!(inst.op, Op::Load | Op::CooperativeMatrixLoadKHR);
        let bits = NON_PRIVATE_POINTER
            | scope.map_or(0, |_| if is_load { MAKE_POINTER_VISIBLE } else { MAKE_POINTER_AVAILABLE })
            | if sharing == Sharing::Volatile { VOLATILE } else { 0 };
        match args.get_mut(position) {
            Some(mask) => *mask = lit(mask.literal() | bits),
            None => args.push(lit(bits)),
        }
        args.extend(scope.map(|scope| scope_operand(b, scope)));
        Some(args)
    }

    /// The operands of a barrier or an atomic instruction.
    fn ordered_operands(&self, b: &mut Builder<'_>, inst: Inst<'_>) -> Option<Args> {
        let ((scopes, semantics), mut args) = (ordering_operands(inst.op)?, Args::from_slice(inst.args));
        // The barrier of a tessellation control shader no longer orders its outputs by itself.
        if inst.op == Op::ControlBarrier
            && b.module.consts.as_u32(args[1]) == Some(Scope::Invocation.0)
            && b.module.consts.as_u32(args[2])? & (ACQUIRE | RELEASE | ACQUIRE_RELEASE) == 0
        {
            (args[1], args[2]) = (args[0], b.u32(OUTPUT_MEMORY | ACQUIRE_RELEASE));
        }
        for operand in &mut args[scopes] {
            let is_default = *operand == b.u32(Scope::Device.0);
            let scope = if is_default { Scope::QueueFamily } else { Scope(b.module.consts.as_u32(*operand)?) };
            *operand = scope_operand(b, scope);
        }
        if inst.op.is_atomic() && self.sharing(b, args[0]) == Sharing::Volatile {
            for operand in &mut args[semantics] {
                *operand = b.u32(b.module.consts.as_u32(*operand)? | VOLATILE_SEMANTICS);
            }
        }
        Some(args)
    }
}
