//! From the checked tree to the IR. Only what the entry point reaches is made.
//!
//! A variable that is set once becomes a value. The others become plain variables, for promotion to deal with.

mod expression;
mod fold;
mod global;
pub mod long;
mod operation;
mod place;
mod statement;
mod types;

use crate::feature::{Rules, Stages};
use crate::names::{Name, Names};
use crate::qualifier::{Key, Precision, Words};
use crate::tree::{ExprKind, Facts, FunctionId, Tree, VarId};
use crate::ty::{Contents, Grade, Ty};
pub use fold::fold;
pub use global::{LooseUniforms, Placement};
use hachure_ir::{
    Builder, Decoration, Decorations, Error, Flags, FuncId, Function, GlobalId, Label, Mode, Module, Result, TypeId,
    Value,
};
pub use operation::{by_columns, by_kind, compute};
use rustc_hash::FxHashMap;
pub use types::{Maker, Setting, TypeCache, foreign_type};

/// The most scalars that are compared or converted one by one.
pub const MAX_UNROLLED: u32 = 1 << 16;
/// The same, for all that a program does so.
const MAX_UNROLLED_IN_ALL: u32 = 1 << 19;

/// Where a variable's value is found.
#[derive(Clone, Copy, Debug)]
enum Slot {
    /// It has not been declared, or is left out.
    None,
    Value(Value),
    Pointer(Value),
    /// A member of the block that the loose uniforms are gathered in.
    Gathered(GlobalId, u32),
}

/// The types of the pointers that a function is called with, which tell apart image formats and storage classes.
type Pointers = Vec<TypeId>;

/// What the functions of one program share while they are made.
pub struct Program<'a> {
    tree: &'a Tree,
    names: &'a Names,
    types: &'a mut TypeCache,
    rules: Rules,
    stage: Stages,
    slots: Vec<Slot>,
    instances: FxHashMap<(FunctionId, Pointers), FuncId>,
    /// The instances that have been called but not built.
    queue: Vec<(FunctionId, Pointers, FuncId)>,
    /// The globals that hold constants for variable indices to pick from.
    tables: FxHashMap<Value, GlobalId>,
    /// The first variable that holds each constant. It is filled when the first table needs a name.
    holders: Option<FxHashMap<Value, Name>>,
    /// The globals that the host or another stage sees.
    pub interface: Vec<GlobalId>,
    /// The block that the loose uniforms were gathered in.
    pub loose_block: Option<GlobalId>,
    /// The scalars that have been compared or converted one by one.
    unrolled: u32,
    error: Option<Error>,
}

/// Makes one function.
struct Lowerer<'a, 'p> {
    b: Builder<'p>,
    program: &'p mut Program<'a>,
    tree: &'a Tree,
    /// What `break` and `continue` name.
    breakable: Option<Label>,
    continuable: Option<Label>,
}

impl<'a> Program<'a> {
    pub fn new(tree: &'a Tree, names: &'a Names, types: &'a mut TypeCache, rules: Rules, stage: Stages) -> Self {
        let slots = vec![Slot::None; tree.variables.len()];
        let (instances, queue, tables, interface) = Default::default();
        Program {
            tree,
            names,
            types,
            rules,
            stage,
            slots,
            instances,
            queue,
            tables,
            holders: None,
            interface,
            loose_block: None,
            unrolled: 0,
            error: None,
        }
    }

    /// Makes a function and all that it calls.
    pub fn functions(&mut self, module: &mut Module, root: FunctionId) -> Result<FuncId> {
        let entry = self.declare(module, root);
        let mut first = Some((root, Pointers::new(), entry));
        while let Some((id, pointers, function)) = first.take().or_else(|| self.queue.pop()) {
            let b = Builder::new(module, Mode::Exact);
            let mut lowerer = Lowerer { b, tree: self.tree, program: self, breakable: None, continuable: None };
            lowerer.body(id, &pointers);
            lowerer.b.finish(function);
        }
        self.error.take().map_or(Ok(entry), Err)
    }

    fn instance(&mut self, module: &mut Module, id: FunctionId, pointers: Pointers) -> FuncId {
        let key = (id, pointers);
        if let Some(&function) = self.instances.get(&key) {
            return function;
        }
        let function = self.declare(module, id);
        self.queue.push((id, key.1.clone(), function));
        self.instances.insert(key, function);
        function
    }

    fn declare(&mut self, module: &mut Module, id: FunctionId) -> FuncId {
        let source = &self.tree[id];
        let (name, result) = (module.strings.add(&self.names[source.name]), self.plain(module, source.result));
        let function = module.add_function(name, result);
        module[function].span = source.span.into();
        if self.is_relaxed(source.result, source.qualifiers.precision) {
            module[function].decorations.add(Decoration::RelaxedPrecision);
        }
        self.tree.types.add_decorations(&source.qualifiers, &mut module[function].decorations);
        for (word, bit) in [(Words::INLINE, Function::INLINE), (Words::NOINLINE, Function::DONT_INLINE)] {
            module[function].control |= if source.qualifiers.has(word) { bit } else { 0 };
        }
        function
    }

    #[inline]
    fn plain(&mut self, module: &mut Module, ty: Ty) -> TypeId {
        self.types.plain(module, &self.tree.types, self.names, ty)
    }

    #[inline]
    fn is_relaxed(&self, ty: Ty, precision: Precision) -> bool {
        self.types.keeps_precision && is_relaxed(self.tree.types.innermost(ty), precision)
    }

    /// What the source calls a constant that an expression gives, or nothing. Folding has dropped the variable.
    fn name_of_constant(&mut self, expr: crate::tree::ExprId, value: Value) -> &'a str {
        let (tree, names) = (self.tree, self.names);
        if let ExprKind::Variable(id) = tree[expr].kind {
            return &names[tree[id].name];
        }
        let holders = || tree.variables.iter().rev().filter_map(|each| Some((each.value?, each.name))).collect();
        self.holders.get_or_insert_with(holders).get(&value).map_or("", |&name| &names[name])
    }

    fn fail(&mut self, span: hachure_ir::Span, message: impl std::fmt::Display) {
        self.error.get_or_insert_with(|| Error::new(span, message));
    }
}

/// Whether a value of a type that is no array has reduced precision.
#[inline]
fn is_relaxed(ty: Ty, precision: Precision) -> bool {
    match ty {
        Ty::Numeric(id, grade) => grade == Grade::Relaxed || precision == Precision::Relaxed && id.bits() == 32,
        Ty::Texture(_) => precision == Precision::Relaxed,
        _ => false,
    }
}

impl Lowerer<'_, '_> {
    fn plain(&mut self, ty: Ty) -> TypeId {
        self.program.plain(self.b.module, ty)
    }

    /// Whether there is room left to take a value of this type apart.
    fn may_unroll(&mut self, ty: Ty) -> bool {
        self.program.unrolled = self.program.unrolled.saturating_add(self.tree.types.summary(ty).scalars);
        let has_room = self.program.unrolled <= MAX_UNROLLED_IN_ALL;
        if !has_room {
            let message = format_args!(
                "the comparisons and copies of arrays and structs take over {MAX_UNROLLED_IN_ALL} scalars"
            );
            self.program.fail(self.b.span, message);
        }
        has_room
    }

    /// Sets the flags for the instructions that hold a variable.
    fn enter_variable(&mut self, id: VarId) {
        let variable = &self.tree[id];
        self.b.span = variable.span.into();
        self.b.flags = Flags::empty();
        self.b.flags.set(Flags::RELAXED, self.program.is_relaxed(variable.ty, variable.qualifiers.precision));
    }

    fn name(&mut self, value: Value, id: VarId) {
        if value.as_inst().is_some_and(|inst| self.b.body().name(inst).is_none()) {
            let name = self.b.module.strings.add(&self.program.names[self.tree[id].name]);
            self.b.name(value, name);
        }
    }

    fn body(&mut self, id: FunctionId, pointers: &[TypeId]) {
        let (function, mut pointers) = (&self.tree[id], pointers.iter());
        for param in function.params() {
            let variable = &self.tree[param];
            self.enter_variable(param);
            let is_addressed = self.tree.types.contains(variable.ty, Contents::OPAQUE | Contents::ATOMIC)
                || variable.qualifiers.has(Words::SPIRV_BY_REFERENCE);
            let ty = match (is_addressed, variable.qualifiers.has(Words::OUT)) {
                (true, _) => *pointers.next().expect("a pointer for each opaque parameter"),
                (_, true) => {
                    let pointee = self.plain(variable.ty);
                    self.b.module.types.pointer(hachure_ir::StorageClass::Function, pointee)
                }
                _ => self.plain(variable.ty),
            };
            if self.own_decorations(param).is_some() {
                self.program.fail(self.b.span, "a parameter of a function cannot be decorated");
            }
            let value = self.b.param(ty);
            self.name(value, param);
            let is_pointer = is_addressed || variable.qualifiers.has(Words::OUT);
            self.program.slots[param.0 as usize] = if is_pointer { Slot::Pointer(value) } else { Slot::Value(value) };
        }
        for param in function.params() {
            if let Slot::Value(value) = self.program.slots[param.0 as usize] {
                self.define(param, Some(value));
            }
        }
        match function.body {
            Some(body) => self.statement(body),
            None => {
                let message = format!("`{}` is declared, but never defined", &self.program.names[function.name]);
                self.program.fail(function.span.into(), message);
            }
        }
    }

    /// The decorations that the source has spelled on a variable.
    #[inline]
    fn own_decorations(&self, id: VarId) -> Option<Decorations> {
        let index = self.tree[id].qualifiers.layout.get(Key::Decorations)?;
        Some(self.tree.types.decorations[index as usize].clone())
    }

    /// Brings a local variable into being.
    fn define(&mut self, id: VarId, value: Option<Value>) {
        let variable = &self.tree[id];
        self.enter_variable(id);
        let value = value.or_else(|| {
            let ty = self.program.rules.contains(Rules::ZEROED_VARIABLES).then(|| self.plain(variable.ty))?;
            Some(self.b.module.consts.zero(ty))
        });
        let slot = match value {
            Some(value) if !variable.facts.intersects(Facts::WRITTEN | Facts::ADDRESSED) => Slot::Value(value),
            _ => {
                let ty = self.plain(variable.ty);
                let pointer = match self.own_decorations(id) {
                    Some(more) => {
                        let pointer = self.b.module.types.pointer(hachure_ir::StorageClass::Function, ty);
                        self.b.emit_decorated(self.b.flags, hachure_ir::Op::Variable, pointer, &[], more)
                    }
                    None => self.b.variable(ty),
                };
                value.inspect(|&value| self.b.store(pointer, value));
                Slot::Pointer(pointer)
            }
        };
        if let Slot::Value(value) | Slot::Pointer(value) = slot {
            self.name(value, id);
        }
        self.program.slots[id.0 as usize] = slot;
    }

    fn is_output(&self, expr: crate::tree::ExprId) -> bool {
        matches!(self.tree[expr].kind, ExprKind::Output { .. })
    }
}
