//! Types, constants and global variables, with their names and decorations.

use super::{Output, limits};
use crate::GLSL_SET;
use hachure_ir::grammar::Operand;
use hachure_ir::{
    Const, Decoration, Decorations, FuncId, GlobalId, Op, Scalar, StorageClass, StructId, Symbol, Type, TypeId, Value,
    ValueKind,
};
use smallvec::SmallVec;

type Words = SmallVec<[u32; 8]>;

impl Output<'_> {
    /// Writes what the application can see even if no code uses it.
    pub(super) fn declare_interface(&mut self) {
        let module = self.module;
        // In order, so that a long chain of operations is not written by recursion.
        for &(spec, _) in module.consts.specs() {
            self.shared(spec);
        }
        for (count, (id, global)) in (1..).zip(module.globals()) {
            self.span = global.span;
            self.check(limits::GLOBALS, count, global.span);
            let (pointer, id) = (self.ty(global.pointer), Output::global_id(id));
            let is_typed = module.types.as_pointer(global.pointer).is_some();
            let mut rest = Words::new();
            if !is_typed && global.ty != TypeId::VOID {
                rest.push(self.ty(global.ty));
            }
            let init = global.init.filter(|&init| !self.module.consts.is_undef(init));
            match init {
                // Vulkan allows only a zero, and only in this spelling.
                Some(init) if global.class == StorageClass::Workgroup && self.is_zero(init) => {
                    let (ty, null) = (self.ty(global.ty), self.ids.fresh());
                    self.sections.declarations.emit(Op::ConstantNull, &[ty, null]);
                    rest.push(null);
                }
                _ => rest.extend(init.map(|init| self.shared(init))),
            }
            self.name(id, global.name);
            self.decorate(id, None, &global.decorations);
            self.state_aliasing(id, global.pointer, Some(&global.decorations));
            let op = if is_typed { Op::Variable } else { Op::UntypedVariableKHR };
            self.sections.declarations.emit_both(op, &[pointer, id, global.class.0], &rest);
        }
    }

    /// Whether a constant is the zero of a scalar, a vector or a matrix.
    fn is_zero(&self, value: Value) -> bool {
        let is_zero = |&part: &Value| self.module.consts.splat_bits(part) == Some(0);
        if let Some(Const::Composite(parts)) = self.module.consts.get(value) {
            parts.iter().all(is_zero)
        } else {
            is_zero(&value)
        }
    }

    /// Says that a buffer pointer in a variable or parameter may alias, unless its decorations have a word on that.
    #[inline]
    pub(super) fn state_aliasing(&mut self, id: u32, ty: TypeId, decorations: Option<&Decorations>) {
        if !self.module.physical_addressing {
            return;
        }
        let types = &self.module.types;
        let is_reference =
            |ty| matches!(types.as_pointer(types.innermost(ty)), Some((StorageClass::PhysicalStorageBuffer, _)));
        let choices = match types.as_pointer(ty) {
            _ if is_reference(ty) => [Decoration::Aliased, Decoration::Restrict],
            Some((_, pointee)) if is_reference(pointee) => [Decoration::AliasedPointer, Decoration::RestrictPointer],
            _ => return,
        };
        if decorations.is_none_or(|own| !choices.iter().any(|&kind| own.has(kind))) {
            self.sections.annotations.emit(Op::Decorate, &[id, choices[0].0]);
        }
    }

    #[inline]
    pub(super) fn global_id(global: GlobalId) -> u32 {
        1 + global.0
    }

    #[inline]
    pub(super) fn function_id(&self, function: FuncId) -> u32 {
        1 + self.module.global_bound() as u32 + function.0
    }

    /// The word for an operand that is no instruction's result.
    #[inline]
    pub(super) fn shared(&mut self, value: Value) -> u32 {
        match value.kind() {
            ValueKind::Const(_) => match value.const_index().map(|index| self.ids.consts[index]) {
                Some(id @ 1..) => id,
                _ => self.write_constant(value),
            },
            ValueKind::Global(global) => Output::global_id(global),
            ValueKind::Literal(word) => word,
            ValueKind::WideLiteral(_) => self.module.consts.word(value).unwrap_or_default(),
            ValueKind::Type(ty) => self.ty(ty),
            ValueKind::Function(function) => self.function_id(function),
            ValueKind::String(text) => self.string(text),
            ValueKind::Inst(_) => unreachable!("a declaration uses a local value"),
        }
    }

    pub(super) fn all_shared(&mut self, values: &[Value]) -> Words {
        let mut words = Words::new();
        values.iter().for_each(|&value| words.push(self.shared(value)));
        words
    }

    pub(super) fn string(&mut self, text: Symbol) -> u32 {
        if let Some(&id) = self.ids.strings.get(&text) {
            return id;
        }
        let id = self.ids.fresh();
        self.ids.strings.insert(text, id);
        self.sections.strings.emit_text(Op::String, &[id], &self.module[text], &[]);
        id
    }

    #[inline]
    pub(super) fn glsl_set(&mut self) -> u32 {
        if self.ids.glsl_set == 0 {
            self.ids.glsl_set = self.import(GLSL_SET);
        }
        self.ids.glsl_set
    }

    pub(super) fn other_set(&mut self, name: &str) -> u32 {
        if name == GLSL_SET {
            return self.glsl_set();
        }
        if let Some(&(_, id)) = self.ids.sets.iter().find(|(each, _)| each == name) {
            return id;
        }
        let id = self.import(name);
        self.ids.sets.push((name.to_owned(), id));
        id
    }

    fn import(&mut self, name: &str) -> u32 {
        let id = self.ids.fresh();
        self.sections.imports.emit_text(Op::ExtInstImport, &[id], name, &[]);
        id
    }

    #[inline]
    pub(super) fn name(&mut self, id: u32, name: Symbol) {
        if !name.is_none() {
            self.sections.names.emit_text(Op::Name, &[id], &self.module[name], &[]);
        }
    }

    pub(super) fn decorate(&mut self, id: u32, member: Option<u32>, decorations: &Decorations) {
        for (kind, operands) in decorations.iter() {
            let ids;
            let (whole, of_member, operands) = match kind.info().map_or(&[][..], |info| info.operands) {
                [Operand::Text] => (Op::DecorateString, Op::MemberDecorateString, operands),
                [Operand::Id, ..] => {
                    let values: Vec<Value> = operands.iter().map(|&bits| Value::from_bits(bits)).collect();
                    if values.iter().any(|value| value.as_global().is_some_and(|global| self.module[global].removed)) {
                        continue;
                    }
                    ids = self.all_shared(&values);
                    (Op::DecorateId, Op::MemberDecorateIdEXT, &ids[..])
                }
                _ => (Op::Decorate, Op::MemberDecorate, operands),
            };
            match member {
                None => self.sections.annotations.emit_both(whole, &[id, kind.0], operands),
                Some(member) => self.sections.annotations.emit_both(of_member, &[id, member, kind.0], operands),
            }
        }
    }

    pub(super) fn signature(&mut self, result: TypeId, params: impl Iterator<Item = TypeId>) -> u32 {
        let key: SmallVec<[u32; 6]> = [result].into_iter().chain(params).map(|ty| self.ty(ty)).collect();
        if let Some(&id) = self.ids.signatures.get(&key) {
            return id;
        }
        let id = self.declare(Op::TypeFunction, &key);
        self.ids.signatures.insert(key, id);
        id
    }

    #[inline]
    pub(super) fn ty(&mut self, ty: TypeId) -> u32 {
        match self.ids.types[ty.index()] {
            0 => self.write_type(ty),
            id => id,
        }
    }

    #[inline]
    fn declare(&mut self, op: Op, operands: &[u32]) -> u32 {
        let id = self.ids.fresh();
        self.sections.declarations.emit_both(op, &[id], operands);
        id
    }

    fn write_type(&mut self, ty: TypeId) -> u32 {
        self.ids.nesting += 1;
        let id = match self.module.types.get(ty) {
            Type::Void => self.declare(Op::TypeVoid, &[]),
            Type::Numeric => self.write_numeric(ty),
            Type::Array { element, len, stride } => {
                let (element, len) = (self.ty(element), len.map(|len| self.shared(len)));
                let id = match len {
                    Some(len) => self.declare(Op::TypeArray, &[element, len]),
                    None => self.declare(Op::TypeRuntimeArray, &[element]),
                };
                self.with_stride(id, stride)
            }
            Type::Struct(definition) => self.write_struct(definition),
            Type::Pointer { class, pointee, stride } => self.write_pointer(ty, class, pointee, stride),
            Type::Image(image) => {
                let component = self.ty(image.scalar.ty());
                let [depth, arrayed, multisampled] =
                    [image.depth, image.arrayed.into(), image.multisampled.into()].map(u32::from);
                let sampled = 1 + u32::from(image.storage);
                self.declare(
                    Op::TypeImage,
                    &[component, image.dim.0, depth, arrayed, multisampled, sampled, image.format.0],
                )
            }
            Type::Sampler => self.declare(Op::TypeSampler, &[]),
            Type::SampledImage(image) => {
                let image = self.ty(image);
                self.declare(Op::TypeSampledImage, &[image])
            }
            Type::Foreign(definition) => {
                let foreign = &self.module.types[definition];
                let (operands, id) = (self.all_shared(&foreign.args), self.ids.fresh());
                self.decorate(id, None, &foreign.decorations);
                match (foreign.op, &operands[..]) {
                    (Op::ExtInst, [opcode, rest @ ..]) => self.sections.declarations.emit_opcode(*opcode, &[id], rest),
                    _ => self.sections.declarations.emit_both(foreign.op, &[id], &operands),
                }
                id
            }
        };
        self.ids.types[ty.index()] = id;
        if self.ids.nesting == 1 {
            self.define_forward_pointers();
        }
        self.ids.nesting -= 1;
        id
    }

    fn write_numeric(&mut self, ty: TypeId) -> u32 {
        if let Some(part) = self.module.types.part(ty, 0) {
            let (op, count) =
                if ty.is_matrix() { (Op::TypeMatrix, ty.columns()) } else { (Op::TypeVector, ty.lanes()) };
            let part = self.ty(part);
            return self.declare(op, &[part, count]);
        }
        match ty.scalar() {
            Some(Scalar::Bool) => self.declare(Op::TypeBool, &[]),
            _ if ty.is_float() => self.declare(Op::TypeFloat, &[ty.bits()]),
            Some(scalar) if let Some(encoding) = scalar.encoding() => {
                self.declare(Op::TypeFloat, &[ty.bits(), encoding.number])
            }
            _ => self.declare(Op::TypeInt, &[ty.bits(), ty.is_signed().into()]),
        }
    }

    fn with_stride(&mut self, id: u32, stride: u32) -> u32 {
        if stride != 0 {
            self.sections.annotations.emit(Op::Decorate, &[id, Decoration::ArrayStride.0, stride]);
        }
        id
    }

    fn write_struct(&mut self, definition: StructId) -> u32 {
        let definition = &self.module.types[definition];
        self.check(limits::MEMBERS, definition.members.len(), self.span);
        let members: Words = definition.members.iter().map(|member| self.ty(member.ty)).collect();
        let id = self.ids.fresh();
        self.name(id, definition.name);
        self.decorate(id, None, &definition.decorations);
        for (index, member) in (0..).zip(&definition.members) {
            if !member.name.is_none() {
                self.sections.names.emit_text(Op::MemberName, &[id, index], &self.module[member.name], &[]);
            }
            self.decorate(id, Some(index), &member.decorations);
        }
        self.sections.declarations.emit_both(Op::TypeStruct, &[id], &members);
        id
    }

    fn write_pointer(&mut self, ty: TypeId, class: StorageClass, pointee: TypeId, stride: u32) -> u32 {
        // A buffer pointer's struct may lead back to the pointer, or on through any number of others.
        let is_waiting = self.ids.types[pointee.index()] == 0 && self.module.types.as_struct(pointee).is_some();
        let id = if class == StorageClass::PhysicalStorageBuffer && is_waiting {
            self.ids.forward.push(ty);
            self.declare(Op::TypeForwardPointer, &[class.0])
        } else {
            let pointee = self.ty(pointee);
            self.declare(Op::TypePointer, &[class.0, pointee])
        };
        self.with_stride(id, stride)
    }

    fn define_forward_pointers(&mut self) {
        while let Some(pointer) = self.ids.forward.pop() {
            if let Some((class, pointee)) = self.module.types.as_pointer(pointer) {
                let operands = [self.ids.types[pointer.index()], class.0, self.ty(pointee)];
                self.sections.declarations.emit(Op::TypePointer, &operands);
            }
        }
    }

    fn write_constant(&mut self, value: Value) -> u32 {
        let consts = &self.module.consts;
        let (Some(constant), Some(index)) = (consts.get(value), value.const_index()) else { return 0 };
        let ty = consts.type_of(value);
        let type_id = self.ty(ty);
        let (op, operands) = match constant {
            Const::Scalar(bits) => scalar(ty, bits, [Op::Constant, Op::ConstantFalse, Op::ConstantTrue]),
            Const::Spec(bits) => scalar(ty, bits, [Op::SpecConstant, Op::SpecConstantFalse, Op::SpecConstantTrue]),
            Const::Composite(parts) => (Op::ConstantComposite, self.all_shared(parts)),
            Const::SpecComposite(parts) => (Op::SpecConstantComposite, self.all_shared(parts)),
            Const::Null => (Op::ConstantNull, Words::new()),
            Const::Undef => (Op::Undef, Words::new()),
            Const::SpecOp(op, args) => {
                let mut operands = self.all_shared(args);
                operands.insert(0, op.opcode().into());
                (Op::SpecConstantOp, operands)
            }
            Const::Foreign(op, args) => (op, self.all_shared(args)),
        };
        let id = self.ids.fresh();
        self.ids.consts[index] = id;
        if let Some(info) = constant.is_spec().then(|| consts.spec_info(value)).flatten() {
            self.name(id, info.name);
            self.decorate(id, None, &info.decorations);
        }
        self.sections.declarations.emit_both(op, &[type_id, id], &operands);
        id
    }
}

/// The instruction for a scalar, given those for a number, for false and for true.
fn scalar(ty: TypeId, bits: u64, [number, no, yes]: [Op; 3]) -> (Op, Words) {
    let mut words = Words::new();
    match ty.scalar() {
        Some(Scalar::Bool) => return (if bits == 0 { no } else { yes }, words),
        scalar => scalar.into_iter().for_each(|scalar| literal_words(scalar, bits).for_each(|word| words.push(word))),
    }
    (number, words)
}

/// A number as literal words. A short signed one fills its word with its sign.
pub(super) fn literal_words(scalar: Scalar, bits: u64) -> impl Iterator<Item = u32> {
    let bits = if scalar.is_signed() { scalar.sign_extend(bits) as u64 } else { bits };
    [bits as u32, (bits >> 32) as u32].into_iter().take(scalar.bits().div_ceil(32) as usize)
}
