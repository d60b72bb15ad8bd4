//! Descriptor heaps: arrays of resources that have no binding, and all stand for one of two arrays of descriptors.
//!
//! Each is made as an ordinary array. Its accesses are sent to its heap last, when nothing else looks at its qualifiers.

use crate::diagnostic::error;
use crate::feature::{EXTRAS, Feature};
use crate::lower::{Program, foreign_type};
use crate::parse::Parser;
use crate::qualifier::{Key, Qualifiers};
use crate::tree::Tree;
use hachure_ir::view::{Chain, TexelPointer};
use hachure_ir::{
    Args, Builder, BuiltIn, Capability, Const, Decoration, Decorations, Flags, Foreign, FuncId, Global, GlobalId, Inst,
    Member, Mode, Module, Op, Result, StorageClass, Struct, Type, TypeId, Value, ValueKind, ensure, joined, lit,
    rewrite,
};

const MAX_ARRAYS: usize = 1024;

/// An array in a heap, with the distance between its descriptors if the source gives one.
pub type Array = (GlobalId, Option<u32>);

/// Checks the qualifiers of a declaration that says it is in a heap, and gives those that are about something else.
#[inline]
pub fn check(p: &mut Parser<'_>, qualifiers: &Qualifiers, is_array_of_descriptors: bool) -> Option<Qualifiers> {
    let layout = Some(&qualifiers.layout).filter(|layout| EXTRAS && layout.has(Key::Heap))?;
    let is_placed = [Key::Binding, Key::Set, Key::PushConstant, Key::ShaderRecord].iter().any(|&key| layout.has(key));
    if !is_array_of_descriptors || is_placed || !p.has(Feature::Vulkan) {
        error!(p, qualifiers.span, "`descriptor_heap` is for Vulkan's arrays of descriptors that have no binding")
            .help("a texture and its sampler are in different heaps, so declare them apart");
    } else if layout.get(Key::HeapStride).is_some_and(|stride| !stride.is_power_of_two()) {
        error!(p, qualifiers.span, "a `descriptor_stride` must be a power of two");
    }
    p.module.require_spirv(qualifiers.span.into(), "descriptor heaps");
    let mut rest = qualifiers.clone();
    [Key::Heap, Key::HeapStride].into_iter().for_each(|key| rest.layout.remove(key));
    Some(rest)
}

pub fn arrays(tree: &Tree, program: &Program<'_>) -> Vec<Array> {
    let declared = tree.globals().filter(|(_, each)| each.qualifiers.layout.has(Key::Heap));
    declared
        .filter_map(|(id, each)| Some((program.global_of(id)?, each.qualifiers.layout.get(Key::HeapStride))))
        .collect()
}

/// Whether a function takes a pointer to a resource. One into a heap has no type, so it cannot be passed.
pub fn takes_handle(module: &Module, function: FuncId) -> bool {
    let class = |ty| module.types.as_pointer(ty).map(|(class, _)| class);
    module[function].body.params().any(|param| class(param.ty) == Some(StorageClass::UniformConstant))
}

/// How the descriptors of one array are reached.
#[derive(Clone, Copy)]
struct Route {
    heap: GlobalId,
    /// The type to take the heap as, and the index of the array in that type if it is a member.
    ty: TypeId,
    member: Option<Value>,
}

pub fn move_to_heaps(module: &mut Module, arrays: &[Array]) -> Result<()> {
    let Some(&(last, _)) = arrays.last().filter(|_| EXTRAS) else { return Ok(()) };
    let span = module[last].span;
    ensure!(module.version.0 >= 3, span, "SPIR-V has descriptor heaps only for Vulkan 1.1 and later");
    ensure!(arrays.len() <= MAX_ARRAYS, span, "a stage can have at most {MAX_ARRAYS} arrays in heaps");
    let (mut routes, is_used) = (vec![None; module.global_bound()], used_globals(module));
    for &(id, stride) in arrays.iter().filter(|(id, _)| is_used[id.index()]) {
        routes[id.index()] = Some(route(module, id, stride));
    }
    rewrite(module, Mode::Exact, |b, inst| match inst.op {
        Op::AccessChain => {
            let Chain { base, indices } = Chain::unpack(inst.args);
            let id = base.as_global()?;
            Some(access(b, id, routes[id.index()]?, indices))
        }
        Op::ImageTexelPointer => texel_pointer(b, inst),
        _ => None,
    });
    let is_used = used_globals(module);
    for &(id, _) in arrays {
        ensure!(!is_used[id.index()], module[id].span, "an array in a heap can only be indexed");
        module.remove_global(id);
    }
    Ok(())
}

fn used_globals(module: &Module) -> Vec<bool> {
    let mut is_used = vec![false; module.global_bound()];
    for (_, function) in module.functions() {
        function.body.operands().iter().filter_map(|it| it.as_global()).for_each(|id| is_used[id.index()] = true);
    }
    is_used
}

fn untyped_pointer(module: &mut Module, class: StorageClass) -> TypeId {
    foreign_type(module, Op::TypeUntypedPointerKHR, &[lit(class.0)])
}

/// The variable of a heap, which is made when it is first needed.
fn heap(module: &mut Module, built_in: BuiltIn, like: GlobalId) -> GlobalId {
    let known = module.globals().find(|(_, global)| global.decorations.built_in() == Some(built_in)).map(|(id, _)| id);
    known.unwrap_or_else(|| {
        let name =
            module.strings.add(if built_in == BuiltIn::SamplerHeapEXT { "sampler_heap" } else { "resource_heap" });
        let (class, decorations) =
            (StorageClass::UniformConstant, Decorations::default().with(Decoration::BuiltIn, &[built_in.0]));
        let pointer = untyped_pointer(module, class);
        let like = module[like].clone();
        module.push_global(Global { name, class, ty: TypeId::VOID, pointer, decorations, note: None, ..like })
    })
}

/// Makes the array a member if its images have qualifiers, which need one to stand on.
fn qualified(module: &mut Module, array: TypeId, id: GlobalId) -> (TypeId, Option<Value>) {
    let mut decorations = module[id].decorations.clone();
    decorations.remove(Decoration::RelaxedPrecision);
    if decorations.is_empty() {
        return (array, None);
    }
    let zero = module.consts.u32(0);
    decorations.push(Decoration::OffsetIdEXT, &[zero.to_bits()]);
    let members = vec![Member { name: module[id].name, ty: array, decorations }];
    let block =
        Struct { members, decorations: Decorations::default().with(Decoration::Block, &[]), ..Struct::default() };
    (module.types.add_struct(block), Some(zero))
}

fn route(module: &mut Module, id: GlobalId, stride: Option<u32>) -> Route {
    module.require(Capability::UntypedPointersKHR);
    let (class, element) = (module[id].class, module.types.innermost(module[id].ty));
    let descriptor = if class.is_buffer() { foreign_type(module, Op::TypeBufferEXT, &[lit(class.0)]) } else { element };
    let args = Args::from_slice(&[descriptor.into()]);
    let stride = match stride {
        Some(stride) => module.consts.u32(stride),
        None => module.consts.add_spec(TypeId::U32, Const::Foreign(Op::ConstantSizeOfEXT, &args), Default::default()),
    };
    let decorations = Decorations::default().with(Decoration::ArrayStrideIdEXT, &[stride.to_bits()]);
    let array = module.types.add_foreign(Foreign { op: Op::TypeRuntimeArray, args, decorations });
    let is_sampler = module.types.get(element) == Type::Sampler;
    let heap = heap(module, if is_sampler { BuiltIn::SamplerHeapEXT } else { BuiltIn::ResourceHeapEXT }, id);
    let (ty, member) = qualified(module, array, id);
    Route { heap, ty, member }
}

fn access(b: &mut Builder<'_>, id: GlobalId, Route { heap, ty, member }: Route, indices: &[Value]) -> Value {
    let (&index, members) = indices.split_first().expect("an index into the array");
    let (class, element) = (b.module[id].class, b.module.types.innermost(b.module[id].ty));
    let (untyped, args) = (b.module[heap].pointer, [ty.into(), heap.into()].into_iter().chain(member).chain([index]));
    // Every index into a heap may differ between invocations.
    b.flags = Flags::empty();
    let place = b.emit(Op::UntypedAccessChainKHR, untyped, &args.collect::<Args>());
    if !class.is_buffer() {
        return place;
    }
    let pointer = b.module.types.pointer(class, element);
    let block = b.emit(Op::BufferPointerEXT, pointer, &[place]);
    b.access(block, members)
}

/// The pointer to a texel, if its image is in a heap.
fn texel_pointer(b: &mut Builder<'_>, inst: Inst<'_>) -> Option<Value> {
    let chain = b.def(TexelPointer::unpack(inst.args).image).filter(|def| def.op == Op::UntypedAccessChainKHR)?;
    let ValueKind::Type(taken_as) = chain.args[0].kind() else { return None };
    let Type::Foreign(array) = b.module.types.get(b.module.types.part(taken_as, 0).unwrap_or(taken_as)) else {
        return None;
    };
    let args = joined(&b.module.types[array].args, inst.args);
    let ty = untyped_pointer(b.module, StorageClass::Image);
    Some(b.emit_with(inst.flags, Op::UntypedImageTexelPointerEXT, ty, &args))
}
