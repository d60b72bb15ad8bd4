//! Copies one effect's code into the module of another, so that a shader can call both.

use hachure_ir::{
    Const, Flags, FuncId, GlobalId, Inst, Member, Mode, Module, Rewriter, Struct, Symbol, Type, TypeId, Value,
    ValueKind,
};
use rustc_hash::FxHashMap;

/// What the things of a module have become in another. The module has run on the CPU, and so has only plain types.
pub struct Importer<'a> {
    from: &'a Module,
    /// What keeps its names apart from those of the other module.
    prefix: String,
    types: FxHashMap<TypeId, TypeId>,
    values: FxHashMap<Value, Value>,
}

impl<'a> Importer<'a> {
    /// Copies all globals and functions.
    pub fn run(from: &'a Module, prefix: String, to: &mut Module) -> Importer<'a> {
        let mut this = Importer { from, prefix, types: FxHashMap::default(), values: FxHashMap::default() };
        from.globals().for_each(|(id, _)| this.global(id, to));
        // The function that reads the frame has no body yet.
        for id in (0..from.function_bound() as u32).map(FuncId) {
            let function = &from[id];
            let (name, result) = (this.name(function.name, to), this.ty(function.result, to));
            this.values.insert(id.into(), to.add_function(name, result).into());
        }
        from.functions().for_each(|(id, _)| this.body(id, to));
        this
    }

    pub fn function(&self, id: FuncId) -> FuncId {
        self.values[&id.into()].as_function().expect("a function")
    }

    fn name(&self, name: Symbol, to: &mut Module) -> Symbol {
        if name.is_none() { name } else { to.strings.add(&format!("{}{}", self.prefix, &self.from[name])) }
    }

    fn global(&mut self, id: GlobalId, to: &mut Module) {
        let global = &self.from[id];
        let (name, ty) = (self.name(global.name, to), self.ty(global.ty, to));
        let new = to.add_global(name, global.class, ty, global.decorations.clone());
        to[new].init = global.init.map(|init| self.value(init, to));
        self.values.insert(id.into(), new.into());
    }

    fn body(&mut self, id: FuncId, to: &mut Module) {
        let mut old = self.from[id].body.clone();
        if old.is_empty() {
            return;
        }
        old.strip_names();
        let mut b = Rewriter::new(to, &old, Mode::Exact);
        for inst in old.iter() {
            let args =
                Vec::from_iter(b.args(inst).into_iter().zip(inst.args).map(|(mapped, &arg)| match arg.as_inst() {
                    Some(_) => mapped,
                    None => self.value(arg, b.module),
                }));
            let ty = self.ty(inst.ty, b.module);
            b.copy_as(Inst { ty, args: &args, flags: inst.flags - Flags::DECORATED, ..inst });
        }
        b.finish(self.function(id));
    }

    fn ty(&mut self, id: TypeId, to: &mut Module) -> TypeId {
        if let Some(&known) = self.types.get(&id) {
            return known;
        }
        let from = self.from;
        let ty = match from.types.get(id) {
            Type::Void | Type::Numeric => return id,
            Type::Array { element, len, stride } => {
                Type::Array { element: self.ty(element, to), len: len.map(|len| self.value(len, to)), stride }
            }
            Type::Pointer { class, pointee, stride } => Type::Pointer { class, pointee: self.ty(pointee, to), stride },
            Type::SampledImage(image) => Type::SampledImage(self.ty(image, to)),
            Type::Struct(_) => {
                let Struct { name, decorations, members } = from.types.as_struct(id).expect("a struct");
                let member =
                    |it: &Member| Member { name: self.name(it.name, to), ty: self.ty(it.ty, to), ..it.clone() };
                let members = members.iter().map(member).collect();
                let definition = Struct { name: self.name(*name, to), decorations: decorations.clone(), members };
                return *self.types.entry(id).or_insert(to.types.add_struct(definition));
            }
            plain => plain,
        };
        *self.types.entry(id).or_insert(to.types.intern(ty))
    }

    /// An operand that is no instruction.
    fn value(&mut self, value: Value, to: &mut Module) -> Value {
        let consts = &self.from.consts;
        match value.kind() {
            _ if value == Value::NONE => value,
            ValueKind::Global(_) | ValueKind::Function(_) => self.values[&value],
            ValueKind::Type(ty) => self.ty(ty, to).into(),
            ValueKind::String(text) => to.strings.add(&self.from[text]).into(),
            ValueKind::WideLiteral(_) => to.consts.literal(consts.word(value).expect("a literal")),
            ValueKind::Const(_) => {
                let ty = self.ty(consts.type_of(value), to);
                match consts.get(value).expect("a constant") {
                    Const::Scalar(bits) | Const::Spec(bits) => to.consts.scalar(ty, bits),
                    Const::Composite(parts) | Const::SpecComposite(parts) => {
                        let parts = Vec::from_iter(parts.iter().map(|&part| self.value(part, to)));
                        to.consts.composite(ty, &parts)
                    }
                    Const::Null => to.consts.zero(ty),
                    _ => to.consts.undef(ty),
                }
            }
            ValueKind::Inst(_) | ValueKind::Literal(_) => value,
        }
    }
}
