//! Descriptor heaps: arrays of resources that have no binding, and all stand for one of two arrays of descriptors.
//!
//! Each is made as an ordinary array. Its accesses are sent to its heap last, when nothing else looks at its qualifiers.

use crate::diagnostic::error;
use crate::feature::Feature;
use crate::lower::{Program, foreign_type};
use crate::parse::Parser;
use crate::qualifier::{Key, Qualifiers};
use crate::tree::Tree;
use hachure_ir::view::Chain;
use hachure_ir::{
    BuiltIn, Capability, Const, Decoration, Decorations, Flags, Foreign, FuncId, Global, GlobalId, Member, Mode,
    Module, Op, Result, StorageClass, Struct, Type, TypeId, Value, ensure, joined, lit, rewrite,
};

/// An array in a heap, with the distance between its descriptors if the source gives one.
pub type Array = (GlobalId, Option<u32>);

/// Checks the qualifiers of a declaration that says it is in a heap, and gives those that are about something else.
#[inline]
pub fn check(p: &mut Parser<'_>, qualifiers: &Qualifiers, is_array_of_descriptors: bool) -> Option<Qualifiers> {
    let layout = Some(&qualifiers.layout).filter(|layout| layout.has(Key::Heap))?;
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

pub fn move_to_heaps(module: &mut Module, arrays: &[Array]) -> Result<()> {
    for &(id, stride) in arrays {
        ensure!(module.version.0 >= 3, module[id].span, "SPIR-V has descriptor heaps only for Vulkan 1.1 and later");
        if module.mentions(id) {
            redirect(module, id, stride);
        }
        ensure!(!module.mentions(id), module[id].span, "an array in a heap can only be indexed");
        module.remove_global(id);
    }
    Ok(())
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
        module.push_global(Global {
            name,
            class,
            ty: TypeId::VOID,
            pointer,
            decorations,
            note: None,
            ..module[like].clone()
        })
    })
}

/// The type to take a heap as, and the index of the array in that. An image's qualifiers need a member to stand on.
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

fn redirect(module: &mut Module, id: GlobalId, stride: Option<u32>) {
    module.require(Capability::UntypedPointersKHR);
    let (class, element) = (module[id].class, module.types.innermost(module[id].ty));
    let descriptor = if class.is_buffer() { foreign_type(module, Op::TypeBufferEXT, &[lit(class.0)]) } else { element };
    let stride = match stride {
        Some(stride) => module.consts.u32(stride),
        None => module.consts.add_spec(
            TypeId::U32,
            Const::Foreign(Op::ConstantSizeOfEXT, &[descriptor.into()]),
            Default::default(),
        ),
    };
    let decorations = Decorations::default().with(Decoration::ArrayStrideIdEXT, &[stride.to_bits()]);
    let array = module.types.add_foreign(Foreign {
        op: Op::TypeRuntimeArray,
        args: [descriptor.into()][..].into(),
        decorations,
    });
    let built_in =
        if module.types.get(element) == Type::Sampler { BuiltIn::SamplerHeapEXT } else { BuiltIn::ResourceHeapEXT };
    let heap = heap(module, built_in, id);
    let (array, member) = qualified(module, array, id);
    let (array, untyped) = (Value::from(array), module[heap].pointer);
    rewrite(module, Mode::Exact, |b, inst| {
        if inst.op == Op::ImageTexelPointer && b.def(inst.args[0])?.args.first() == Some(&array) {
            let ty = untyped_pointer(b.module, StorageClass::Image);
            return Some(b.emit_with(
                inst.flags,
                Op::UntypedImageTexelPointerEXT,
                ty,
                &joined(&[element.into()], inst.args),
            ));
        }
        let chain =
            (inst.op == Op::AccessChain).then(|| Chain::unpack(inst.args)).filter(|chain| chain.base == id.into())?;
        let (&index, members) = chain.indices.split_first()?;
        // Every index into a heap may differ between invocations.
        b.flags = Flags::empty();
        let place = b.emit(
            Op::UntypedAccessChainKHR,
            untyped,
            &Vec::from_iter([array, heap.into()].into_iter().chain(member).chain([index])),
        );
        if !class.is_buffer() {
            return Some(place);
        }
        let pointer = b.module.types.pointer(class, element);
        let block = b.emit(Op::BufferPointerEXT, pointer, &[place]);
        Some(b.access(block, members))
    });
}
