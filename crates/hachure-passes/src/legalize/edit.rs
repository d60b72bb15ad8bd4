//! Changes that several lowerings make.

use super::query::{interpolates, trace};
use hachure_ir::grammar::semantics;
use hachure_ir::{
    Args, Body, Builder, BuiltIn, Decoration, Decorations, ExecutionModel, Flags, FuncId, GlobalId, Inst, InstId,
    Lowering, Mode, Module, Op, OpSet, Result, Rewriter, Scalar, Scope, StorageClass, TypeId, Value, bail, ensure,
    joined, rewrite_function, rewrite_picked,
};

/// The most parts that one load, store or copy is split into.
pub const MAX_PARTS: u32 = 1 << 16;

/// The most instructions that one lowering makes in place of others.
const MAX_MADE: usize = 1 << 21;

/// Rewrites the functions that have an instruction which `test` accepts. `lower` sees all their instructions.
#[inline]
pub fn rewrite_where(
    module: &mut Module,
    test: impl Fn(&Module, &Body, Inst<'_>) -> bool,
    mut lower: impl FnMut(&mut Rewriter<'_>, Inst<'_>) -> Result<Option<Value>>,
) -> Result<()> {
    rewrite_bodies(module, &|module, body| body.iter().any(|inst| test(module, body, inst)), &mut lower)
}

fn rewrite_bodies(module: &mut Module, test: &dyn Fn(&Module, &Body) -> bool, lower: &mut Replace<'_>) -> Result<()> {
    let mut made = 0;
    for function in (0..module.function_bound() as u32).map(FuncId) {
        if test(module, &module[function].body) {
            rewrite_counting(module, function, lower, &mut made)?;
        }
    }
    Ok(())
}

/// [`rewrite_where`], where both closures see only the instructions with one of some operations. A replacement must
/// have the type of what it replaces.
pub fn rewrite_ops(
    module: &mut Module,
    ops: &OpSet,
    test: &dyn Fn(&Module, &Body, Inst<'_>) -> bool,
    lower: &mut Replace<'_>,
) -> Result<()> {
    let mut made = 0;
    for function in (0..module.function_bound() as u32).map(FuncId) {
        let body = &module[function].body;
        if body.among(ops).any(|inst| test(module, body, inst)) {
            rewrite_picked(
                module,
                function,
                Mode::Exact,
                |_, inst| ops.contains(inst.op),
                |b, inst| counting(b, inst, lower, &mut made),
            )?;
        }
    }
    Ok(())
}

/// Gives the value that replaces an instruction, or nothing to keep it.
pub type Replace<'a> = dyn FnMut(&mut Rewriter<'_>, Inst<'_>) -> Result<Option<Value>> + 'a;

/// One copy of the walk serves all lowerings, which seldom run.
pub fn rewrite_dyn(module: &mut Module, function: FuncId, lower: &mut Replace<'_>) -> Result<()> {
    rewrite_counting(module, function, lower, &mut 0)
}

fn rewrite_counting(module: &mut Module, function: FuncId, lower: &mut Replace<'_>, made: &mut usize) -> Result<()> {
    rewrite_function(module, function, Mode::Exact, |b, inst| counting(b, inst, lower, made))
}

/// Lowers an instruction, and adds what that makes to a total that has a limit.
#[inline]
fn counting(b: &mut Rewriter<'_>, inst: Inst<'_>, lower: &mut Replace<'_>, made: &mut usize) -> Result<Option<Value>> {
    let before = b.body().len();
    let value = lower(b, inst)?;
    *made += b.body().len().saturating_sub(before);
    ensure!(*made <= MAX_MADE, b.span, "the target needs over {MAX_MADE} instructions for operations like this one");
    Ok(value)
}

/// Rewrites every function.
pub fn rewrite_all(
    module: &mut Module,
    lower: impl FnMut(&mut Rewriter<'_>, Inst<'_>) -> Result<Option<Value>>,
) -> Result<()> {
    rewrite_where(module, |_, _, _| true, lower)
}

/// Emits an instruction like `inst`, with other operands.
pub fn emit_like(b: &mut Builder<'_>, inst: Inst<'_>, args: &[Value]) -> Value {
    b.emit_with(inst.flags, inst.op, inst.ty, args)
}

/// What a barrier orders when invocations meet in shared memory.
pub const SHARED_ORDERING: u32 = semantics::ACQUIRE_RELEASE | semantics::WORKGROUP_MEMORY;

/// Waits for the whole workgroup.
pub fn barrier(b: &mut Builder<'_>, ordering: u32) {
    let (scope, ordering) = (b.u32(Scope::Workgroup.0), b.u32(ordering));
    b.emit(Op::ControlBarrier, TypeId::VOID, &[scope, scope, ordering]);
}

/// Puts code before all else that the entry point does.
pub fn at_start(module: &mut Module, emit: impl FnOnce(&mut Builder<'_>) -> Result<()>) -> Result<()> {
    let mut emit = Some(emit);
    rewrite_dyn(module, module.entry_points[0].function, &mut |b, _| {
        emit.take().map_or(Ok(()), |emit| emit(b)).map(|()| None)
    })
}

/// Puts code wherever a stage hands its outputs on: before it emits a vertex, or else before it returns.
///
/// `emit` lists the outputs that it changes, with their old values. They are put back after a vertex, since shaders
/// rely on outputs that they set only once.
pub fn before_output(
    module: &mut Module,
    entry: usize,
    mut emit: impl FnMut(&mut Builder<'_>, &mut Vec<(Value, Value)>) -> Result<()>,
) -> Result<()> {
    before_output_dyn(module, entry, &mut emit)
}

type Emit<'a> = dyn FnMut(&mut Builder<'_>, &mut Vec<(Value, Value)>) -> Result<()> + 'a;

fn before_output_dyn(module: &mut Module, entry: usize, emit: &mut Emit<'_>) -> Result<()> {
    let (main, is_geometry) =
        (module.entry_points[entry].function, module.entry_points[entry].model == ExecutionModel::Geometry);
    let hands_on =
        |op| if is_geometry { matches!(op, Op::EmitVertex | Op::EmitStreamVertex) } else { op == Op::Return };
    for function in if is_geometry { module.call_order_from([main].into_iter())? } else { vec![main] } {
        rewrite_dyn(module, function, &mut |b, inst| {
            let mut changed = Vec::new();
            if hands_on(inst.op) {
                emit(b, &mut changed)?;
            }
            if changed.is_empty() || !is_geometry {
                return Ok(None);
            }
            emit_like(b, inst, inst.args);
            changed.into_iter().for_each(|(pointer, value)| b.store(pointer, value));
            Ok(Some(Value::NONE))
        })?;
    }
    Ok(())
}

/// Where a built-in is: a global, and perhaps a member of it.
#[derive(Clone, Copy)]
pub struct BuiltInPlace {
    /// The variable.
    pub global: GlobalId,
    /// Its member.
    pub member: Option<u32>,
}

impl BuiltInPlace {
    /// Finds one of an entry point's built-ins.
    pub fn find(module: &Module, entry: usize, class: StorageClass, which: BuiltIn) -> Option<BuiltInPlace> {
        let is_listed = |id| module.entry_points.len() == 1 || module.entry_points[entry].interface.contains(&id);
        module.globals().filter(|&(id, global)| global.class == class && is_listed(id)).find_map(|(id, global)| {
            if global.decorations.built_in() == Some(which) {
                return Some(BuiltInPlace { global: id, member: None });
            }
            let members = &module.types.as_struct(global.ty)?.members;
            let member = members.iter().position(|member| member.decorations.built_in() == Some(which))?;
            Some(BuiltInPlace { global: id, member: Some(member as u32) })
        })
    }

    /// The pointer to it.
    pub fn pointer(self, b: &mut Builder<'_>) -> Value {
        self.member.map_or(self.global.into(), |member| b.access_at(self.global.into(), member))
    }
}

/// A new input or output of the entry point.
pub fn add_varying(module: &mut Module, name: &str, class: StorageClass, ty: TypeId, more: Decorations) -> GlobalId {
    let name = module.strings.add(name);
    let id = module.add_global(name, class, ty, more);
    module.entry_points[0].interface.push(id);
    id
}

/// The built-in input, which is added with this type if the module lacks it.
pub fn built_in_input(module: &mut Module, which: BuiltIn, ty: TypeId) -> GlobalId {
    match BuiltInPlace::find(module, 0, StorageClass::Input, which) {
        Some(BuiltInPlace { global, member: None }) => global,
        _ => add_varying(
            module,
            "",
            StorageClass::Input,
            ty,
            Decorations::default().with(Decoration::BuiltIn, &[which.0]),
        ),
    }
}

/// The uniform in which the host supplies something. It is called after that, with `hachure_` for `gl_`.
pub fn host_uniform(module: &mut Module, supplied: &str, ty: TypeId) -> GlobalId {
    let is_it = |note: &hachure_ir::HostNote| module[note.builtin] == *supplied;
    if let Some((id, _)) = module.globals().find(|(_, global)| global.note.as_deref().is_some_and(is_it)) {
        return id;
    }
    let name = format!("hachure_{}", supplied.trim_start_matches("gl_").trim_end_matches(')').replace(['(', ','], "_"));
    let name = module.strings.add(&name);
    let id = module.add_global(name, StorageClass::UniformConstant, ty, Decorations::default());
    module.note(id).builtin = module.strings.add(supplied);
    id
}

/// A new private variable.
pub fn add_private(module: &mut Module, name: &str, ty: TypeId, init: Option<Value>) -> GlobalId {
    let name = module.strings.add(name);
    let id = module.add_global(name, StorageClass::Private, ty, Decorations::default());
    module[id].init = init;
    id
}

/// Makes an input or output an ordinary variable. A rewrite of all functions must follow, to retype its pointers.
pub fn make_private(module: &mut Module, id: GlobalId, name: &str) {
    module.retype_global(id, StorageClass::Private, module[id].ty);
    module[id].decorations = Decorations::default();
    module[id].name = module.strings.add(name);
    module.entry_points[0].interface.retain(|&each| each != id);
}

/// Removes globals whose accesses have all been replaced.
pub fn retire(module: &mut Module, globals: &[GlobalId]) -> Result<()> {
    crate::remove_dead_code(module);
    globals.iter().for_each(|&id| module.remove_global(id));
    for body in module.functions().map(|(_, function)| &function.body) {
        let removed =
            |inst: Inst<'_>| inst.args.iter().filter_map(|arg| arg.as_global()).find(|&id| module[id].removed);
        if let Some((inst, id)) = body.iter().find_map(|inst| Some((inst, removed(inst)?))) {
            bail!(body.span(inst.id), "the target cannot express this use of `{}`", &module[module[id].name]);
        }
    }
    Ok(())
}

/// Tells the host that a global went through a lowering.
pub fn report(module: &mut Module, id: GlobalId, lowering: Lowering) {
    let lowerings = &mut module.note(id).lowerings;
    if !lowerings.contains(&lowering) {
        lowerings.push(lowering);
    }
}

/// The number of parts of a composite that is to be taken apart, which are taken from a budget.
pub fn spend(b: &Builder<'_>, ty: TypeId, budget: &mut u32) -> Result<u32> {
    let Some(count) = b.module.part_count(ty).filter(|count| count <= budget) else {
        bail!(b.span, "the target needs this copied part by part, but it is huge or its length can be specialized");
    };
    *budget -= count;
    Ok(count)
}

/// Emits code for one element of an array, given its index.
pub type Element<'a> = dyn FnMut(&mut Builder<'_>, Value) -> Result<()> + 'a;

/// Emits a loop over the indices of an array.
pub fn for_each_element(b: &mut Builder<'_>, len: Value, emit: &mut Element<'_>) -> Result<()> {
    let (len, first) = (b.convert(len, Scalar::I32), b.i32(0));
    let (label, index) = b.begin_loop(&[first]);
    let is_inside = b.compare(Op::SLessThan, index[0], len);
    b.exit_unless(is_inside, label);
    emit(b, index[0])?;
    b.begin_continuing();
    let next = b.binary_number(Op::IAdd, index[0], 1.0);
    b.repeat(&[next]);
    b.end();
    Ok(())
}

/// Gives the value that replaces an access, from the global that it reaches into and the indices that lead there.
pub type Redirect<'a> = dyn FnMut(&mut Rewriter<'_>, Inst<'_>, GlobalId, &[Value]) -> Result<Value> + 'a;

/// Replaces every access to some globals, which are sorted. Their pointers vanish, so they may have been retyped.
pub fn redirect(module: &mut Module, globals: &[GlobalId], access: &mut Redirect<'_>) -> Result<()> {
    let (Some(&first), Some(&last)) = (globals.first(), globals.last()) else { return Ok(()) };
    let is_near = |operand: Value| (Value::from(first)..=last.into()).contains(&operand);
    let picked =
        |operand: Value| operand.as_global().filter(|id| is_near(operand) && globals.binary_search(id).is_ok());
    let mut made = 0;
    for function in (0..module.function_bound() as u32).map(FuncId) {
        if !module[function].body.operands().iter().any(|&operand| picked(operand).is_some()) {
            continue;
        }
        let may_access = |b: &Rewriter<'_>, inst: Inst<'_>| inst.args.iter().any(|&operand| is_near(b.map(operand)));
        rewrite_picked(module, function, Mode::Exact, may_access, |b, inst| {
            let Some(id) = inst.args.iter().find_map(|&operand| picked(operand)) else { return Ok(None) };
            match inst.op {
                op if op.is_access_chain() || op == Op::CopyObject => return Ok(Some(id.into())),
                Op::Load | Op::Store | Op::ArrayLength | Op::ImageTexelPointer => {}
                op if op.is_atomic() || interpolates(op) => {}
                op => {
                    bail!(b.span, "the target cannot express {op} on a pointer to `{}`", &b.module[b.module[id].name])
                }
            }
            let indices = b.map_all(&trace(b.old(), b.old().get(inst.id).args[0]).1);
            counting(b, inst, &mut |b, inst| access(b, inst, id, &indices).map(Some), &mut made)
        })?;
    }
    Ok(())
}

/// Emits an access like `inst` through another pointer.
pub fn access_through(b: &mut Builder<'_>, inst: Inst<'_>, pointer: Value) -> Value {
    emit_like(b, inst, &joined(&[pointer], &inst.args[1..]))
}

/// The part of a value that the indices of an access chain lead to. Only the last may be a variable, and picks a lane.
pub fn part_at(b: &mut Builder<'_>, whole: Value, indices: &[Value]) -> Value {
    indices.iter().fold(whole, |whole, &index| {
        let (ty, count) = (b.type_of(whole), b.module.part_count(b.type_of(whole)).unwrap_or(1));
        match b.module.consts.as_u32(index) {
            Some(known) => b.extract(whole, known.min(count - 1)),
            None => b.emit(Op::VectorExtractDynamic, ty.with_lanes(1), &[whole, index]),
        }
    })
}

/// The functions that a pass has made to stand for operations: each with its operation and its parameters' types.
#[derive(Default)]
pub struct Helpers(Vec<(Op, Vec<TypeId>, FuncId)>);

impl Helpers {
    /// Calls the function for an operation with a result of type `ty`.
    pub fn call(&mut self, b: &mut Builder<'_>, op: Op, name: &str, ty: TypeId, operands: &[Value]) -> Value {
        let types: Vec<_> = operands.iter().map(|&operand| b.type_of(operand)).collect();
        let known = self.0.iter().find(|known| known.0 == op && known.1 == types && b.module[known.2].result == ty);
        let function = known.map(|known| known.2).unwrap_or_else(|| {
            let name = b.module.strings.add(name);
            self.0.push((op, types, b.module.add_function(name, ty)));
            self.0[self.0.len() - 1].2
        });
        b.call(function, operands)
    }

    /// Gives a body to each function that has none yet. `compute` gets the instruction that it stands for.
    pub fn build(&self, module: &mut Module, compute: &dyn Fn(&mut Builder<'_>, Inst<'_>) -> Value) {
        for &(op, ref types, function) in &self.0 {
            if !module[function].body.is_empty() {
                continue;
            }
            let (ty, mut b) = (module[function].result, Builder::new(module, Mode::Exact));
            let params: Args = types.iter().map(|&ty| b.param(ty)).collect();
            for (&param, name) in params.iter().zip(["a", "b", "c", "d"]) {
                let name = b.module.strings.add(name);
                b.name(param, name);
            }
            let result = compute(&mut b, Inst { id: InstId(0), op, flags: Flags::empty(), ty, args: &params });
            b.return_value(result);
            b.finish(function);
        }
    }
}
