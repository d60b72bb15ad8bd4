//! Pointers, which GLSL spells as the variable or the part of one that they point to.

use crate::builtins::native_scalar;
use crate::expression::Prec;
use crate::names::is_nameless;
use crate::printer::Printer;
use hachure_ir::{
    Args, BuiltIn, Decoration, ExecutionModel, Global, GlobalId, Inst, Module, Op, StorageClass, Type, TypeId, Value,
};
use hachure_passes::lower::{Feature, is_built_in, is_per_vertex, trace};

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

impl Printer<'_> {
    /// What a pointer points to.
    pub fn place(&mut self, pointer: Value) {
        match pointer.as_global() {
            Some(global) => self.global_place(global, &[]),
            None if self.inline(pointer).is_none_or(|inst| inst.op == Op::Variable) => self.root(pointer),
            None => {
                let (root, indices) = trace(self.body, pointer);
                self.path(root, &indices);
            }
        }
    }

    fn root(&mut self, root: Value) {
        match self.body.def(root) {
            Some(Inst { op: Op::Variable | Op::Param, .. }) => self.expression(root, Prec::Postfix),
            Some(inst) => self.refuse(format_args!("a pointer that comes from {}", inst.op)),
            None => self.refuse("a null or undefined pointer"),
        }
    }

    pub fn path(&mut self, root: Value, indices: &[Value]) {
        if let Some(global) = root.as_global() {
            return self.global_place(global, indices);
        }
        self.root(root);
        let pointee = self.module.types.as_pointer(self.type_of(root)).map_or(TypeId::VOID, |(_, pointee)| pointee);
        self.subscripts(pointee, indices);
    }

    #[inline]
    pub fn subscripts(&mut self, ty: TypeId, indices: &[Value]) {
        indices.iter().fold(ty, |ty, &index| self.subscript(ty, index));
    }

    fn global_place(&mut self, id: GlobalId, indices: &[Value]) {
        let global = &self.module[id];
        let name = self.names.globals[id.index()];
        if name.is_spelled() {
            if picks_resource_at_run_time(self.module, global, indices) {
                self.require(Feature::DynamicIndexing);
            }
            self.name(name);
            return self.subscripts(global.ty, indices);
        }
        if is_built_in(self.module, global) {
            return self.built_in_place(id, indices);
        }
        debug_assert!(is_nameless(self.module, global));
        let Some(member) = indices.first().and_then(|&index| self.module.consts.as_u32(index)) else {
            return self.refuse("a block without an instance name as a whole");
        };
        self.name(self.names.member(global.ty, member));
        self.subscripts(self.module.types.part(global.ty, member).unwrap_or(global.ty), &indices[1..]);
    }

    fn built_in_place(&mut self, id: GlobalId, mut indices: &[Value]) {
        let (module, global) = (self.module, &self.module[id]);
        let mut ty = global.ty;
        if is_per_vertex(module, self.entry.model, global) {
            let Some(vertex) = indices.split_off_first() else {
                return self.refuse("a copy of all vertices' built-ins");
            };
            self.put(if global.class == StorageClass::Input { "gl_in" } else { "gl_out" });
            ty = self.subscript(ty, *vertex);
            self.put(".");
        }
        let mut decorations = &global.decorations;
        if let Some(block) = module.types.as_struct(ty) {
            let index = indices.split_off_first().and_then(|&index| module.consts.as_u32(index));
            let Some(member) = index.and_then(|index| block.members.get(index as usize)) else {
                return self.refuse("a copy of a whole block of built-ins");
            };
            (ty, decorations) = (member.ty, &member.decorations);
        }
        if ty.is_numeric() && decorations.built_in() == Some(BuiltIn::SampleMask) {
            return self.refuse("a sample mask that is no array");
        }
        self.built_in(id, ty, decorations);
        self.subscripts(ty, indices);
    }

    /// The type that GLSL gives a place of type `ty`. SPIR-V lets built-ins be signed or unsigned.
    #[inline]
    pub fn native_type(&self, pointer: Value, ty: TypeId) -> TypeId {
        let built_in = || self.module[self.body.root(pointer).as_global()?].decorations.built_in();
        match ty.is_int().then(built_in).flatten().and_then(native_scalar) {
            Some(scalar) => ty.with_scalar(scalar),
            None => ty,
        }
    }

    pub fn load(&mut self, pointer: Value, ty: TypeId) {
        let own = self.module.types.as_pointer(self.type_of(pointer)).map_or(ty, |(_, pointee)| pointee);
        let (is_cast, _) = self.open_cast(self.native_type(pointer, own), ty, Prec::Lowest);
        self.place(pointer);
        self.close(is_cast);
    }

    pub fn require_interpolant(&mut self, pointer: Value) {
        let root = self
            .body
            .root(pointer)
            .as_global()
            .map(|id| self.names.globals[id.index()].is_spelled().then(|| self.module[id].ty));
        if self.target.es && root.flatten().is_some_and(|ty| !self.module.types.innermost(ty).is_numeric()) {
            self.refuse("the interpolation of a block's member at a sample, an offset or the centroid");
        }
    }

    /// A place that is assigned to.
    pub fn written_place(&mut self, pointer: Value) {
        if self.entry.model != ExecutionModel::TessellationControl {
            return self.place(pointer);
        }
        let (root, mut indices): (Value, Args) = trace(self.body, pointer);
        let is_own_vertex = |id: GlobalId| is_per_vertex(self.module, self.entry.model, &self.module[id]);
        if root.as_global().is_some_and(is_own_vertex) {
            // GLSL wants to see the very name `gl_InvocationID` there.
            match indices.first_mut().and_then(|index| Some((self.invocation_id(*index)?, index))) {
                Some((pointer, index)) => *index = pointer,
                None => {
                    self.refuse("a write to another invocation's vertex, or to one that cannot be told to be its own")
                }
            }
        }
        self.path(root, &indices);
    }

    /// The variable `gl_InvocationID`, if a value is known to be a copy of it.
    fn invocation_id(&self, mut value: Value) -> Option<Value> {
        loop {
            let inst = self.body.def(value)?;
            value = *inst.args.first()?;
            if inst.op == Op::Load {
                let built_in = self.module[value.as_global()?].decorations.get(Decoration::BuiltIn);
                return (built_in == Some(BuiltIn::InvocationId.0)).then_some(value);
            }
            if !matches!(inst.op, Op::CopyObject | Op::Bitcast) {
                return None;
            }
        }
    }

    /// Whether two pointers are printed alike, and so name the same place when evaluated together.
    pub fn is_same_place(&self, one: Value, other: Value) -> bool {
        let (Some(first), Some(second)) = (self.inline(one), self.inline(other)) else { return one == other };
        let is_alike = |(&one, &other)| self.is_same_place(one, other);
        one == other
            || first.op == second.op
                && (first.op == Op::Load || first.op.is_access_chain())
                && first.args.len() == second.args.len()
                && first.args.iter().zip(second.args).all(is_alike)
    }

    pub fn array_length(&mut self, inst: Inst<'_>) {
        let (root, indices) = trace(self.body, inst.args[0]);
        let Some((_, block)) = self.module.types.as_pointer(self.type_of(inst.args[0])) else { return };
        let (is_cast, _) = self.open_cast(TypeId::I32, inst.ty, Prec::Lowest);
        if root.as_global().is_none_or(|id| !is_nameless(self.module, &self.module[id])) {
            self.path(root, &indices);
            self.put(".");
        }
        if matches!(self.module.types.get(block), Type::Struct(_)) {
            self.name(self.names.member(block, inst.args[1].literal()));
        }
        self.put(".length()");
        self.close(is_cast);
    }
}
