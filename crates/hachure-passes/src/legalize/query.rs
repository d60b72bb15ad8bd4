//! Questions about a module that several lowerings, and the writer, ask.

use hachure_ir::{
    Args, Body, BuiltIn, Decoration, Decorations, ExecutionModel, Flags, Global, GlobalId, Inst, Module, Op, OpSet,
    StorageClass, StructId, Type, TypeId, Value, joined, op_set,
};
use smallvec::SmallVec;

/// What a pointer points into, and the indices that lead from there.
#[inline]
pub fn trace(body: &Body, mut pointer: Value) -> (Value, Args) {
    let chain = body.def(pointer).filter(|it| it.op.is_access_chain() && it.args[0].as_inst().is_none());
    if let Some(chain) = chain {
        return (chain.args[0], joined(&chain.args[1..], &[]));
    }
    let mut indices = Args::new();
    while let Some(step) = body.def(pointer).filter(|inst| inst.op.is_access_chain() || inst.op == Op::CopyObject) {
        step.args[1..].iter().rev().for_each(|&index| indices.push(index));
        pointer = step.args[0];
    }
    indices.reverse();
    (pointer, indices)
}

/// Whether a global is a built-in, or a block of them.
#[inline]
pub fn is_built_in(module: &Module, global: &Global) -> bool {
    let first_member = || module.types.as_struct(module.types.innermost(global.ty))?.members.first();
    matches!(global.class, StorageClass::Input | StorageClass::Output)
        && (global.decorations.has(Decoration::BuiltIn)
            || first_member().is_some_and(|member| member.decorations.has(Decoration::BuiltIn)))
}

/// Whether a global is one of several shared blocks, which all begin at the same address.
pub fn is_overlapping(module: &Module, global: &Global) -> bool {
    let definition = module.types.as_struct(module.types.innermost(global.ty));
    global.class == StorageClass::Workgroup
        && global.decorations.has(Decoration::Aliased)
        && definition.is_some_and(|it| it.decorations.has(Decoration::Block))
}

/// The struct of a global that is a block, or an array of blocks.
#[inline]
pub fn interface_block(module: &Module, global: &Global) -> Option<StructId> {
    let Type::Struct(id) = module.types.get(module.types.innermost(global.ty)) else { return None };
    match global.class {
        StorageClass::Uniform | StorageClass::StorageBuffer => Some(id),
        StorageClass::Input | StorageClass::Output => module.types[id].decorations.has(Decoration::Block).then_some(id),
        _ => None,
    }
}

/// Whether a variable, or a member of its block, has a decoration.
pub fn has_anywhere(module: &Module, global: &Global, kind: Decoration) -> bool {
    let members = interface_block(module, global).map_or(&[][..], |block| &module.types[block].members);
    global.decorations.has(kind) || members.iter().any(|member| member.decorations.has(kind))
}

/// Whether a variable, or a member of its block, has a location.
pub fn has_location(module: &Module, global: &Global) -> bool {
    has_anywhere(module, global, Decoration::Location)
}

/// Whether a global's outermost array has an element for each vertex of a primitive or patch.
pub fn is_per_vertex(module: &Module, stage: ExecutionModel, global: &Global) -> bool {
    let is_arrayed = match (stage, global.class) {
        (ExecutionModel::Geometry | ExecutionModel::TessellationEvaluation, StorageClass::Input) => true,
        (ExecutionModel::TessellationControl, StorageClass::Input | StorageClass::Output) => true,
        _ => return false,
    };
    let members = module.types.as_struct(module.types.innermost(global.ty)).map_or(&[][..], |it| &it.members);
    let per_vertex = [BuiltIn::Position, BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance];
    is_arrayed
        && matches!(module.types.get(global.ty), Type::Array { .. })
        && !global.decorations.has(Decoration::Patch)
        && !members.iter().any(|member| member.decorations.has(Decoration::Patch))
        && global.decorations.built_in().is_none_or(|which| per_vertex.contains(&which))
}

/// Whether a type has an array whose length can be specialized.
pub fn has_specializable_length(module: &Module, ty: TypeId) -> bool {
    let (mut pending, mut seen) = (vec![ty], rustc_hash::FxHashSet::default());
    while let Some(ty) = pending.pop() {
        match module.types.get(ty) {
            Type::Array { len: Some(len), .. } if module.consts.is_spec(len) => return true,
            Type::Array { element, .. } => pending.push(element),
            Type::Struct(id) if seen.insert(ty) => pending.extend(module.types[id].members.iter().map(|it| it.ty)),
            _ => {}
        }
    }
    false
}

/// Whether `test` accepts any scalar, vector, matrix or handle in a type.
pub fn contains(module: &Module, ty: TypeId, test: &dyn Fn(TypeId) -> bool) -> bool {
    let Some(outer) = module.types.as_struct(module.types.innermost(ty)) else {
        return test(module.types.innermost(ty));
    };
    let (mut pending, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    let mut outer = Some(outer);
    while let Some(definition) = outer.take().or_else(|| pending.pop()) {
        for part in definition.members.iter().map(|member| module.types.innermost(member.ty)) {
            match module.types.as_struct(part) {
                Some(inner) if seen.insert(part) => pending.push(inner),
                None if test(part) => return true,
                _ => {}
            }
        }
    }
    false
}

/// The type with the same levels of array around another element.
pub fn with_innermost(module: &mut Module, ty: TypeId, innermost: TypeId) -> TypeId {
    let Type::Array { element, len, stride } = module.types.get(ty) else { return innermost };
    let element = with_innermost(module, element, innermost);
    module.types.intern(Type::Array { element, len, stride })
}

/// The decorations of the variable that some indices lead into, and of the outermost member on their way.
pub fn decorations_along<'a>(module: &'a Module, id: GlobalId, indices: &[Value]) -> [Option<&'a Decorations>; 2] {
    let (mut ty, mut member) = (module[id].ty, None);
    for &index in indices {
        let index = module.consts.as_u32(index).unwrap_or(0);
        if let Some(definition) = module.types.as_struct(ty) {
            member = definition.members.get(index as usize).map(|member| &member.decorations);
            break;
        }
        ty = module.types.part(ty, index).unwrap_or(ty);
    }
    [Some(&module[id].decorations), member]
}

/// The built-in that a pointer points into.
pub fn built_in_at(module: &Module, body: &Body, pointer: Value) -> Option<(GlobalId, BuiltIn)> {
    let id = body.root(pointer).as_global().filter(|&id| is_built_in(module, &module[id]))?;
    let decorations = decorations_along(module, id, &trace(body, pointer).1);
    Some((id, decorations.into_iter().flatten().find_map(Decorations::built_in)?))
}

/// The globals that `test` accepts. The list allocates only if there are any.
#[inline]
pub fn globals_where(module: &Module, test: impl Fn(&Global) -> bool) -> Vec<GlobalId> {
    let mut found = Vec::new();
    for (id, _) in module.globals().filter(|(_, global)| test(global)) {
        found.push(id);
    }
    found
}

/// The built-in that a global stands for, or nothing.
pub fn supplied<'m>(module: &'m Module, global: &Global) -> &'m str {
    global.note.as_ref().map_or("", |note| &module[note.builtin])
}

/// The stage of the module's first entry point.
pub fn stage(module: &Module) -> ExecutionModel {
    module.entry_points[0].model
}

/// Whether a type is an array of scalars, vectors or matrices.
pub fn is_array_of_numbers(module: &Module, ty: TypeId) -> bool {
    matches!(module.types.get(ty), Type::Array { element, .. } if element.is_numeric())
}

/// The operations that read an input at another place in the pixel.
pub const INTERPOLATIONS: OpSet = op_set!(InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset);

/// Whether an operation is one of them.
#[inline]
pub fn interpolates(op: Op) -> bool {
    INTERPOLATIONS.contains(op)
}

/// Whether a global is an input or an output.
pub fn is_varying(global: &Global) -> bool {
    matches!(global.class, StorageClass::Input | StorageClass::Output)
}

/// Whether a global is a block in memory that the host lays out.
pub fn is_block(global: &Global) -> bool {
    global.class.is_buffer() || global.class == StorageClass::PushConstant
}

/// For each global, whether any function uses it.
pub fn mentioned(module: &Module) -> SmallVec<[bool; 32]> {
    mentioned_in(module, module.functions().map(|(_, function)| &function.body))
}

/// For each global, whether any of these bodies uses it.
pub fn mentioned_in<'a>(module: &Module, bodies: impl Iterator<Item = &'a Body>) -> SmallVec<[bool; 32]> {
    let bound = module.global_bound();
    let mut marks =
        if bound < 32 { SmallVec::from_buf_and_len([false; 32], bound + 1) } else { vec![false; bound + 1].into() };
    let places = &mut marks[..=bound];
    for body in bodies {
        // All other operands mark a spare place, which takes no branch.
        for operand in body.operands() {
            places[operand.global_place().min(bound)] = true;
        }
    }
    marks.truncate(bound);
    marks
}

/// Whether any instruction has one of some flags.
pub fn has_flags(module: &Module, flags: Flags) -> bool {
    module.functions().any(|(_, function)| function.body.iter().any(|inst| inst.flags.intersects(flags)))
}

/// Whether a global is something that the host binds: a block, a texture, an image or a sampler.
pub fn is_resource(module: &Module, global: &Global) -> bool {
    is_block(global) || global.class == StorageClass::UniformConstant && module.types.is_handle(global.ty)
}

/// Whether a storage buffer or image says that it is only read.
pub fn is_declared_read_only(module: &Module, id: GlobalId) -> bool {
    let members = interface_block(module, &module[id]).map(|block| &module.types[block].members);
    module[id].decorations.has(Decoration::NonWritable)
        || members.is_some_and(|members| members.iter().all(|it| it.decorations.has(Decoration::NonWritable)))
}

/// Where some indices lead in a block, in bytes.
#[derive(Debug, Default)]
pub struct ByteOffset {
    /// The part that is known.
    pub known: u32,
    /// The indices that are not, each with its stride.
    pub terms: Vec<(Value, u32)>,
    /// The distance between the columns of the matrix that they lead to, or 0 if its rows are stored.
    pub column_stride: u32,
    /// The distance between the lanes of the vector that they lead to, or 0 if they touch.
    pub lane_stride: u32,
}

/// Follows indices through a struct with an explicit layout.
pub fn byte_offset(module: &Module, mut ty: TypeId, indices: &[Value]) -> ByteOffset {
    let mut at = ByteOffset::default();
    for &index in indices {
        let known = module.consts.as_u32(index);
        let stride = match module.types.get(ty) {
            Type::Struct(id) => {
                let member = &module.types[id].members[known.unwrap_or(0) as usize].decorations;
                let stride = member.get(Decoration::MatrixStride).unwrap_or(0);
                (at.column_stride, at.lane_stride) =
                    if member.has(Decoration::RowMajor) { (0, stride) } else { (stride, 0) };
                at.known = at.known.wrapping_add(member.get(Decoration::Offset).unwrap_or(0));
                0
            }
            Type::Array { stride, .. } => stride,
            _ => part_stride(ty, at.column_stride, at.lane_stride),
        };
        match known {
            Some(known) => at.known = at.known.wrapping_add(known.wrapping_mul(stride)),
            None => at.terms.push((index, stride)),
        }
        ty = module.types.part(ty, known.unwrap_or(0)).unwrap_or(ty);
    }
    at
}

/// The distance between the parts of a matrix or a vector, given the strides of a [`ByteOffset`].
pub fn part_stride(ty: TypeId, column_stride: u32, lane_stride: u32) -> u32 {
    match if ty.is_matrix() { column_stride } else { lane_stride } {
        0 if ty.is_bool() => 4,
        0 => ty.bits() / 8,
        stride => stride,
    }
}

/// The offset and the stride of the runtime array that an `ArrayLength` asks about, given the type of its block.
pub fn runtime_array(module: &Module, block: TypeId, inst: Inst<'_>) -> (u32, u32) {
    let member = module.types.as_struct(block).map(|it| &it.members[inst.args[1].literal() as usize]);
    let stride = member.map(|it| if let Type::Array { stride, .. } = module.types.get(it.ty) { stride } else { 0 });
    (member.and_then(|it| it.decorations.get(Decoration::Offset)).unwrap_or(0), stride.unwrap_or(0).max(1))
}
