//! The places of globals: built-ins, members of blocks without a name, and vertices.

use crate::Feature;
use crate::dialect::Glsl;
use crate::names::{is_built_in_colour, is_nameless};
use hachure_ir::{
    Args, BuiltIn, Decoration, ExecutionModel, Global, GlobalId, Inst, Module, Op, StorageClass, Type, TypeId, Value,
};
use hachure_passes::legalize::query::{is_built_in, is_per_vertex, trace};
use hachure_text::{Prec, Printer};

fn picks_resource_at_run_time(module: &Module, global: &Global, indices: &[Value]) -> bool {
    let part = |ty, &index: &Value| module.types.part(ty, module.consts.as_u32(index).unwrap_or(0));
    match global.class {
        StorageClass::Uniform => indices.first().is_some_and(|index| !index.is_const()),
        StorageClass::UniformConstant if indices.iter().any(|index| !index.is_const()) => {
            indices.iter().try_fold(global.ty, part).is_some_and(|ty| module.types.is_handle(ty))
        }
        _ => false,
    }
}

impl Glsl<'_> {
    pub fn place_of(&self, p: &mut Printer<'_>, id: GlobalId, indices: &[Value]) {
        let global = &p.module[id];
        let name = p.names.globals[id.index()];
        if name.is_spelled() {
            if picks_resource_at_run_time(p.module, global, indices) {
                self.require(p, Feature::DynamicIndexing);
            }
            p.name(name);
            return p.subscripts(global.ty, indices);
        }
        if is_built_in(p.module, global) {
            return self.built_in_place(p, id, indices);
        }
        if is_built_in_colour(p.module, global, self.target) {
            for (kind, feature) in
                [(Decoration::Location, Feature::DrawBuffers), (Decoration::Index, Feature::DualSource)]
            {
                if global.decorations.get(kind).is_some_and(|number| number > 0) {
                    self.require(p, feature);
                }
            }
            p.put(&p.module[global.name]);
            return p.subscripts(global.ty, indices);
        }
        debug_assert!(is_nameless(p.module, global));
        let Some(member) = indices.first().and_then(|&index| p.module.consts.as_u32(index)) else {
            return p.refuse("a block without an instance name as a whole");
        };
        p.name(p.names.member(global.ty, member));
        p.subscripts(p.module.types.part(global.ty, member).unwrap_or(global.ty), &indices[1..]);
    }

    fn built_in_place(&self, p: &mut Printer<'_>, id: GlobalId, mut indices: &[Value]) {
        let (module, global) = (p.module, &p.module[id]);
        let mut ty = global.ty;
        if is_per_vertex(module, p.entry.model, global) {
            let Some(vertex) = indices.split_off_first() else {
                return p.refuse("a copy of all vertices' built-ins");
            };
            p.put(if global.class == StorageClass::Input { "gl_in" } else { "gl_out" });
            ty = p.subscript(ty, *vertex);
            p.put(".");
        }
        let mut decorations = &global.decorations;
        if let Some(block) = module.types.as_struct(ty) {
            let index = indices.split_off_first().and_then(|&index| module.consts.as_u32(index));
            let Some(member) = index.and_then(|index| block.members.get(index as usize)) else {
                return p.refuse("a copy of a whole block of built-ins");
            };
            (ty, decorations) = (member.ty, &member.decorations);
        }
        if ty.is_numeric() && decorations.built_in() == Some(BuiltIn::SampleMask) {
            return p.refuse("a sample mask that is no array");
        }
        self.built_in(p, id, ty, decorations);
        p.subscripts(ty, indices);
    }

    pub fn require_interpolant(&self, p: &mut Printer<'_>, pointer: Value) {
        let root = p
            .body
            .root(pointer)
            .as_global()
            .map(|id| p.names.globals[id.index()].is_spelled().then(|| p.module[id].ty));
        if self.target.es && root.flatten().is_some_and(|ty| !p.module.types.innermost(ty).is_numeric()) {
            p.refuse("the interpolation of a block's member at a sample, an offset or the centroid");
        }
    }

    /// A place that is assigned to.
    pub fn assigned_place(&self, p: &mut Printer<'_>, pointer: Value) {
        if p.entry.model != ExecutionModel::TessellationControl {
            return p.place(pointer);
        }
        let (root, mut indices): (Value, Args) = trace(p.body, pointer);
        let is_own_vertex = |id: GlobalId| is_per_vertex(p.module, p.entry.model, &p.module[id]);
        if root.as_global().is_some_and(is_own_vertex) {
            // GLSL wants to see the very name `gl_InvocationID` there.
            match indices.first_mut().and_then(|index| Some((self.invocation_id(p, *index)?, index))) {
                Some((pointer, index)) => *index = pointer,
                None => p.refuse("a write to another invocation's vertex, or to one that cannot be told to be its own"),
            }
        }
        p.path(root, &indices);
    }

    /// The variable `gl_InvocationID`, if a value is known to be a copy of it.
    fn invocation_id(&self, p: &Printer<'_>, mut value: Value) -> Option<Value> {
        loop {
            let inst = p.body.def(value)?;
            value = *inst.args.first()?;
            if inst.op == Op::Load {
                let built_in = p.module[value.as_global()?].decorations.get(Decoration::BuiltIn);
                return (built_in == Some(BuiltIn::InvocationId.0)).then_some(value);
            }
            if !matches!(inst.op, Op::CopyObject | Op::Bitcast) {
                return None;
            }
        }
    }

    pub fn array_length(&self, p: &mut Printer<'_>, inst: Inst<'_>) {
        let (root, indices) = trace(p.body, inst.args[0]);
        let Some((_, block)) = p.module.types.as_pointer(p.type_of(inst.args[0])) else { return };
        let (is_cast, _) = p.open_cast(TypeId::I32, inst.ty, Prec::Lowest);
        if root.as_global().is_none_or(|id| !is_nameless(p.module, &p.module[id])) {
            p.path(root, &indices);
            p.put(".");
        }
        if matches!(p.module.types.get(block), Type::Struct(_)) {
            p.name(p.names.member(block, inst.args[1].literal()));
        }
        p.put(".length()");
        p.close(is_cast);
    }
}
