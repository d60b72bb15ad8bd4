//! Avoids what Microsoft's compilers refuse although it is well defined, or stands in code that never runs.

use hachure_ir::arith::Num;
use hachure_ir::image::Access;
use hachure_ir::view::{Atomic, Chain, Store};
use hachure_ir::{
    Body, Builder, BuiltIn, Decoration, Effect, ExecutionModel, Global, Inst, InstId, Module, Op, OpSet, Result,
    Scalar, Sharing, StorageClass, TypeId, Value, op_set,
};
use hachure_passes::formula;
use hachure_passes::legalize::copies::{aggregates_in, split_stores};
use hachure_passes::legalize::edit::{
    access_through, at_start, built_in_input, emit_like, rewrite_all, rewrite_ops, rewrite_where,
};
use hachure_passes::legalize::indexing::branch_on;
use hachure_passes::legalize::query::{contains, globals_where, has_specializable_length, is_block, stage, trace};

/// Divides by 1 where an integer's divisor is a zero that the compiler can see (FXC's X4010, and an error of DXC's
/// validator). FXC sees far, and into code that never runs, so for it every divisor that is not known is guarded.
/// DXC inlines, and so sees an argument.
pub fn avoid_zero_divisors(module: &mut Module, guards_all: bool) -> Result<()> {
    let is_doubtful = |module: &Module, body: &Body, inst: Inst<'_>| {
        let has_zero = |divisor: Num| divisor.lanes[..inst.ty.lanes() as usize].contains(&0);
        Num::of_const(&module.consts, inst.args[1]).map_or_else(|| guards_all || body.is_param(inst.args[1]), has_zero)
    };
    rewrite_ops(module, &OpSet::DIVISIONS, &is_doubtful, &mut |b, inst| {
        Ok(is_doubtful(b.module, b.body(), inst).then(|| {
            let divisor = formula!(b, (UMax {inst.args[1]} 1));
            emit_like(b, inst, &[inst.args[0], divisor])
        }))
    })
}

/// The first index of a store that picks a column or a lane and is not known, with what it indexes.
fn variable_lane(module: &Module, body: &Body, pointer: Value) -> Option<(usize, TypeId)> {
    let (root, indices) = trace(body, pointer);
    if root.as_global().is_some_and(|id| module[id].class.is_buffer()) {
        return None;
    }
    let mut ty = module.types.as_pointer(module.type_of(body, root))?.1;
    for (at, &index) in indices.iter().enumerate() {
        match module.consts.as_u32(index) {
            None if ty.is_numeric() => return Some((at, ty)),
            known => ty = module.types.part(ty, known.unwrap_or(0))?,
        }
    }
    None
}

/// Branches on the column or the lane that a store goes to. FXC could only unroll the loop around it (X3500, X3511).
pub fn store_at_known_lanes(module: &mut Module) -> Result<()> {
    let test = |module: &Module, body: &Body, inst: Inst<'_>| {
        inst.op == Op::Store && variable_lane(module, body, inst.pointer()).is_some()
    };
    rewrite_where(module, test, |b, inst| {
        test(b.module, b.body(), inst).then(|| store(b, inst, inst.pointer())).transpose()
    })
}

fn store(b: &mut Builder<'_>, inst: Inst<'_>, pointer: Value) -> Result<Value> {
    let Some((at, ty)) = variable_lane(b.module, b.body(), pointer) else {
        return Ok(access_through(b, inst, pointer));
    };
    let ((root, mut indices), count) = (trace(b.body(), pointer), b.module.part_count(ty).unwrap_or(1));
    branch_on(b, indices[at], count, |b, known| {
        indices[at] = known;
        let pointer = b.access(root, &indices);
        store(b, inst, pointer)
    })
}

/// Stores part by part into the global arrays and structs that are also copied from. If a copy comes back, as from an
/// `inout` parameter, DXC can lose the initializer.
pub fn split_returning_copies(module: &mut Module) -> Result<()> {
    /// Larger ones would fill the text.
    const MAX_LEAVES: u32 = 256;
    let is_at_risk = |it: &Global| {
        it.class == StorageClass::Private
            && !it.ty.is_numeric()
            && !it.decorations.has(Decoration::NonWritable)
            && module.count_leaves(it.ty, |_| 1) <= MAX_LEAVES
            && !has_specializable_length(module, it.ty)
    };
    let mut globals = globals_where(module, is_at_risk);
    if globals.is_empty() {
        return Ok(());
    }
    let mut is_copied = vec![false; module.global_bound()];
    for body in module.functions().map(|(_, function)| &function.body) {
        let copies = body.among(&op_set!(Load)).filter(|load| !load.ty.is_numeric());
        copies.filter_map(|load| body.root(load.pointer()).as_global()).for_each(|id| is_copied[id.index()] = true);
    }
    globals.retain(|id| is_copied[id.index()]);
    split_stores(module, &aggregates_in(&globals))
}

fn has_variable_index(chain: Inst<'_>) -> bool {
    !Chain::unpack(chain.args).indices.iter().all(|index| index.is_const())
}

/// Whether a loop reads uniforms or a table at a variable index before its first branch. If the value outlasts the loop, FXC
/// fails with "unread predicate" or X4014, unless some way out comes first.
pub fn looks_up_before_testing(module: &Module, body: &Body, label: InstId) -> bool {
    let is_constant = |global: &Global| {
        !module.is_storage_buffer(global)
            && (global.class.is_buffer() || global.decorations.has(Decoration::NonWritable))
    };
    let looks_up = |inst: Inst<'_>| {
        inst.op.is_access_chain()
            && has_variable_index(inst)
            && body.root(inst.args[0]).as_global().is_some_and(|id| is_constant(&module[id]))
    };
    body.range(body.region(label)).take_while(|inst| !inst.op.is_label()).any(looks_up)
}

/// FXC replaces an array that holds copies of four-lane inputs by a range of input registers. It takes all inputs into
/// that range, and fails if one is narrower (X8000). Reversing its bits twice makes an input no copy to FXC, and
/// unlike arithmetic keeps denormals and NaNs, in which a shader may have packed something else.
pub fn veil_inputs(module: &mut Module) -> Result<()> {
    let is_input = |global: &Global| global.class == StorageClass::Input;
    let indexes_own_vectors = |body: &Body, chain: Inst<'_>| {
        let root = body.root(chain.args[0]);
        let is_table = root.as_global().is_some_and(|id| module[id].decorations.has(Decoration::NonWritable));
        let holds_vectors = |(class, ty)| {
            matches!(class, StorageClass::Function | StorageClass::Private)
                && !TypeId::is_numeric(ty)
                && contains(module, ty, &|part| part.is_vector() && part.lanes() == 4)
        };
        !is_table
            && has_variable_index(chain)
            && module.types.as_pointer(module.type_of(body, root)).is_some_and(holds_vectors)
    };
    let is_at_risk = |body: &Body| body.iter().any(|inst| inst.op.is_access_chain() && indexes_own_vectors(body, inst));
    if !matches!(stage(module), ExecutionModel::Vertex | ExecutionModel::Fragment)
        || !module.globals().any(|(_, global)| is_input(global) && global.ty.lanes() < 4)
        || !module.functions().any(|(_, function)| is_at_risk(&function.body))
    {
        return Ok(());
    }
    let loads_input = |module: &Module, _: &Body, inst: Inst<'_>| {
        inst.op == Op::Load
            && (inst.ty.lanes(), inst.ty.bits()) == (4, 32)
            && inst.pointer().as_global().is_some_and(|id| is_input(&module[id]))
    };
    rewrite_where(module, loads_input, |b, inst| {
        Ok(loads_input(b.module, b.body(), inst).then(|| {
            let input = emit_like(b, inst, inst.args);
            let bits = b.bitcast(input, Scalar::U32);
            let same = formula!(b, (BitReverse (BitReverse bits)));
            b.bitcast(same, inst.ty.scalar().unwrap_or(Scalar::U32))
        }))
    })
}

/// Whether a value may plainly be the same for all invocations of a workgroup, and so for all of them one address.
fn is_common(module: &Module, body: &Body, value: Value, depth: u32) -> bool {
    match (body.def(value), value.as_global().map(|id| &module[id])) {
        // FXC inlines, and so sees the argument.
        _ if body.is_param(value) => true,
        (Some(inst), _) => {
            let follows = depth > 0 && (inst.op == Op::Load || inst.op.effect() <= Effect::Guarded);
            follows && inst.args.iter().all(|&operand| is_common(module, body, operand, depth - 1))
        }
        (_, Some(global)) => {
            global.class != StorageClass::Input || global.decorations.built_in() == Some(BuiltIn::WorkgroupId)
        }
        _ => true,
    }
}

/// Compares a square's remainder by 4 with 2, which it never is. The compilers do not see through that.
fn compare_square(b: &mut Builder<'_>, op: Op, number: Value) -> Value {
    let (remainder, two) = (formula!(b, (BitwiseAnd (IMul number number) 3)), b.number(b.type_of(number), 2.0));
    b.compare(op, remainder, two)
}

/// A number that differs between the invocations of a compute shader.
fn invocation_number(b: &mut Builder<'_>) -> Value {
    let position = built_in_input(b.module, BuiltIn::GlobalInvocationId, Scalar::U32.vector(3));
    let position = b.load(position.into());
    let [x, y, z] = [0, 1, 2].map(|lane| b.extract(position, lane));
    formula!(b, (IAdd (IAdd x y) z))
}

/// FXC does not count an atomic operation as giving a shared variable its first value (X4000). Each one that could do
/// that gets a store before it, under a condition that never holds.
pub fn seem_to_initialize(module: &mut Module) -> Result<()> {
    let setters = &op_set!(AtomicExchange | AtomicStore | AtomicAnd | AtomicUMin);
    let test = |module: &Module, body: &Body, inst: Inst<'_>| {
        let is_zero = |value| module.consts.bits(value) == Some(0);
        body.root(inst.pointer()).as_global().is_some_and(|id| module[id].class == StorageClass::Workgroup)
            && (matches!(inst.op, Op::AtomicExchange | Op::AtomicStore)
                || Atomic::unpack(inst.args).value.is_some_and(is_zero))
    };
    rewrite_ops(module, setters, &test, &mut |b, inst| {
        if test(b.module, b.body(), inst) {
            let (number, ty) = (invocation_number(b), b.pointee(inst.pointer()));
            let (never, zero) = (compare_square(b, Op::IEqual, number), b.number(ty, 0.0));
            b.begin_if(never);
            b.store(inst.pointer(), zero);
            b.end();
        }
        Ok(None)
    })
}

/// FXC refuses a store that all invocations make to one place (X3694, X3695), also where they store the same value.
/// It gets a condition that always holds.
pub fn allow_common_stores(module: &mut Module) -> Result<()> {
    const DEPTH: u32 = 8;
    let size = module.entry_points[0].workgroup_size;
    if size.is_none_or(|size| size.iter().all(|&part| module.consts.bits(part) == Some(1))) {
        return Ok(());
    }
    let is_shared = |module: &Module, body: &Body, pointer: Value| {
        let class = body.root(pointer).as_global().map(|id| module[id].class);
        class.is_some_and(|class| class.is_buffer() || class == StorageClass::Workgroup)
    };
    let test = |module: &Module, body: &Body, inst: Inst<'_>| match inst.op {
        Op::Store => {
            let is_known = Store::unpack(inst.args).value.is_const();
            !is_known && is_shared(module, body, inst.pointer()) && is_common(module, body, inst.pointer(), DEPTH)
        }
        Op::ImageWrite => {
            Access::unpack(inst.op, inst.args).is_some_and(|it| is_common(module, body, it.coordinate, DEPTH))
        }
        _ => false,
    };
    // The depths of the open `If`s that only some invocations enter, as FXC asks for.
    let mut guards = Vec::new();
    rewrite_where(module, test, |b, inst| {
        while guards.pop_if(|&mut depth| depth >= b.depth()).is_some() {}
        if inst.op == Op::If
            && b.def(inst.condition()).is_some_and(|it| it.op == Op::IEqual)
            && !is_common(b.module, b.body(), inst.condition(), DEPTH)
        {
            guards.push(b.depth());
        }
        Ok((guards.is_empty() && test(b.module, b.body(), inst)).then(|| {
            let number = invocation_number(b);
            let holds = compare_square(b, Op::INotEqual, number);
            b.begin_if(holds);
            emit_like(b, inst, inst.args);
            b.end();
            Value::NONE
        }))
    })
}

/// DXC refuses a geometry shader that emits nothing, as its position is not written. It gets a vertex under a condition
/// that never holds.
pub fn seem_to_emit(module: &mut Module) -> Result<()> {
    if stage(module) != ExecutionModel::Geometry || module.has(Op::EmitVertex) || module.has(Op::EmitStreamVertex) {
        return Ok(());
    }
    let primitive = built_in_input(module, BuiltIn::PrimitiveId, TypeId::I32);
    at_start(module, |b| {
        let number = b.load(primitive.into());
        let never = compare_square(b, Op::IEqual, number);
        b.begin_if(never);
        b.emit(Op::EmitVertex, TypeId::VOID, &[]);
        b.end();
        Ok(())
    })
}

/// Before shader model 6.6 no atomic has 64 bits. A store of what is the same for all invocations needs none, if
/// nothing else is atomic: whichever halves of two such stores meet, the value is whole.
pub fn store_common_longs(module: &mut Module) -> Result<()> {
    let atomics = || {
        module
            .functions()
            .flat_map(|(_, it)| it.body.iter().filter(|inst| inst.op.is_atomic()).map(|inst| (&it.body, inst)))
    };
    let is_fixed = |body: &Body, value: Value| {
        let is_uniform = |load: Inst<'_>| {
            load.op == Op::Load && module.sharing(body, Op::Load, load.args) == Sharing::Constant && {
                let (root, indices) = trace(body, load.pointer());
                root.as_global().is_some_and(|id| is_block(&module[id])) && indices.iter().all(|index| index.is_const())
            }
        };
        module.type_of(body, value).bits() == 64 && body.def(value).is_none_or(is_uniform)
    };
    let is_plain = |(body, inst): (&Body, Inst<'_>)| {
        inst.op == Op::AtomicStore && Atomic::unpack(inst.args).value.is_some_and(|it| is_fixed(body, it))
    };
    if !module.has(Op::AtomicStore) || atomics().count() != 1 || !atomics().all(is_plain) {
        return Ok(());
    }
    rewrite_all(module, |b, inst| {
        let value = (inst.op == Op::AtomicStore).then(|| Atomic::unpack(inst.args).value).flatten();
        Ok(value.map(|value| b.emit(Op::Store, TypeId::VOID, &[inst.pointer(), value])))
    })
}
