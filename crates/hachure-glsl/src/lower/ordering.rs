//! Says with GLSL's qualifiers and barriers what SPIR-V says on each access.

use super::Linkage;
use super::{Feature, Target};
use hachure_ir::grammar::semantics;
use hachure_ir::{
    Args, Body, Decoration, Environment, ExecutionModel, FuncId, Inst, InstId, Module, Op, Result, Scope, Sharing,
    Span, StorageClass, Type, TypeId, Value, bail,
};
use hachure_passes::images::origin;
use hachure_passes::legalize::edit::{SHARED_ORDERING, rewrite_dyn};
use hachure_passes::legalize::parameters::inline_handles;
use hachure_passes::legalize::query::{stage, trace};

/// Makes a buffer or image `coherent` or `volatile` if an access to it is, as under Vulkan's memory model, and both
/// readable and writable if it is loaded or stored atomically, which GLSL does by adding zero and by exchanging.
pub fn qualify_resources(module: &mut Module, target: Target<'_>, linkage: Option<&Linkage>) -> Result<()> {
    if !module.vulkan_memory_model && !module.has(Op::AtomicLoad) && !module.has(Op::AtomicStore) {
        return Ok(());
    }
    inline_handles(module)?;
    let mut needs = Vec::new();
    for body in module.functions().map(|(_, function)| &function.body) {
        for inst in body.iter() {
            let (sharing, pointer) = match inst.op {
                Op::Load | Op::Store => (module.sharing(body, inst.op, inst.args), inst.args[0]),
                Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite => {
                    (module.texel_sharing(body, inst), inst.args[0])
                }
                Op::AtomicLoad | Op::AtomicStore => {
                    let texel = body.def(inst.args[0]).filter(|def| def.op == Op::ImageTexelPointer);
                    (Sharing::Plain, texel.unwrap_or(inst).args[0])
                }
                _ => continue,
            };
            needs.extend(origin(body, pointer).map(|id| (id, sharing, inst.op.is_atomic())));
        }
    }
    for (id, sharing, is_atomic) in needs {
        if module[id].class != StorageClass::UniformConstant && !module.is_storage_buffer(&module[id]) {
            continue;
        }
        // The other stages need not access it so, and OpenGL wants namesakes declared alike.
        if (is_atomic || module.vulkan_memory_model && sharing != Sharing::Plain)
            && linkage.is_some_and(|linkage| linkage.stages.len() > 1)
            && module.environment == Environment::Vulkan
            && module[id].decorations.has(Decoration::Binding)
            && target.has(Feature::Bindings)
        {
            module.note(id).is_named_by_stage = true;
        }
        match sharing {
            Sharing::Coherent if module.vulkan_memory_model => module[id].decorations.add(Decoration::Coherent),
            Sharing::Volatile if module.vulkan_memory_model => module[id].decorations.add(Decoration::Volatile),
            _ => {}
        }
        if is_atomic {
            let is_kept = |kind| !matches!(kind, Decoration::NonWritable | Decoration::NonReadable);
            module[id].decorations.retain(is_kept);
            if let Type::Struct(block) = module.types.get(module.types.innermost(module[id].ty)) {
                module.types[block].members.iter_mut().for_each(|member| member.decorations.retain(is_kept));
            }
        }
    }
    Ok(())
}

/// Brings a control stage's barriers to the top level of `main`, the only place where GLSL allows them.
pub fn lift_control_barriers(module: &mut Module) -> Result<()> {
    if stage(module) != ExecutionModel::TessellationControl || !module.has(Op::ControlBarrier) {
        return Ok(());
    }
    if misplaced_barrier(module).is_some() {
        hachure_passes::inline(module, |_, _| true)?;
        hachure_passes::simplify(module);
        hachure_passes::for_functions(module, |module, function| {
            _ = hachure_passes::nest_early_exits(module, function)
        });
    }
    if let Some(span) = misplaced_barrier(module) {
        bail!(span, "GLSL cannot express a tessellation control shader's barrier under control flow");
    }
    Ok(())
}

fn misplaced_barrier(module: &Module) -> Option<Span> {
    let nested = |body: &Body, mut depth: u32| {
        let is_nested = |inst: &Inst<'_>| {
            depth = depth + u32::from(inst.op.is_label()) - u32::from(inst.op == Op::End);
            inst.op == Op::ControlBarrier && depth > 0
        };
        body.iter().find(is_nested).map(|inst| body.span(inst.id))
    };
    module
        .functions()
        .find_map(|(id, function)| nested(&function.body, u32::from(id != module.entry_points[0].function)))
}

/// Puts a barrier before an atomic that stands between two stores to its place. Mesa drops the first store.
pub fn keep_stores_before_atomics(module: &mut Module) -> Result<()> {
    for function in (0..module.function_bound() as u32).map(FuncId) {
        let body = &module[function].body;
        let fenced = if body.has_op(Op::is_atomic) { atomics_between_stores(body) } else { Vec::new() };
        if !fenced.contains(&true) {
            continue;
        }
        rewrite_dyn(module, function, &mut |b, inst| {
            if fenced[inst.id.index()] {
                let (scope, ordering) = match b.module.types.as_pointer(b.type_of(inst.args[0])) {
                    Some((StorageClass::Workgroup, _)) => (Scope::Workgroup, SHARED_ORDERING),
                    _ => (Scope::Device, semantics::ACQUIRE_RELEASE | semantics::UNIFORM_MEMORY),
                };
                let operands = [b.u32(scope.0), b.u32(ordering)];
                b.emit(Op::MemoryBarrier, TypeId::VOID, &operands);
            }
            Ok(None)
        })?;
    }
    Ok(())
}

/// Marks such atomics. The driver only looks within a basic block, but may first fold branches and unroll loops.
fn atomics_between_stores(body: &Body) -> Vec<bool> {
    /// How many earlier accesses are compared with each one.
    const WINDOW: usize = 64;
    let (mut order, mut loop_end) = (Vec::new(), InstId(0));
    for inst in body.iter() {
        // A second round of each outermost loop shows what follows its back edge.
        if inst.op == Op::Loop && inst.id.0 >= loop_end.0 {
            loop_end = body.end_of(inst.id);
            order.extend(inst.id.0..loop_end.0);
        }
        order.push(inst.id.0);
    }
    // Without optimization, each use of an index loads it again.
    let origin = |index: Value| body.def(index).filter(|it| it.op == Op::Load).map_or(index, |load| load.args[0]);
    let (mut marks, mut earlier) = (vec![false; body.len()], Vec::<(Option<InstId>, Value, Args)>::new());
    for inst in order.into_iter().map(|id| body.get(InstId(id))) {
        if matches!(inst.op, Op::MemoryBarrier | Op::ControlBarrier) {
            earlier.clear();
        }
        let Some(&pointer) = inst.args.first().filter(|_| inst.op == Op::Store || inst.op.is_atomic()) else {
            continue;
        };
        let (root, path) = trace(body, pointer);
        let meets = |other: &Args| path.iter().zip(other).all(|(&a, &b)| origin(a) == origin(b));
        let mut follows_store = false;
        for (atomic, ..) in earlier.iter().rev().take(WINDOW).filter(|(_, other, path)| *other == root && meets(path)) {
            match atomic {
                Some(atomic) => marks[atomic.index()] |= inst.op == Op::Store,
                None => follows_store = true,
            }
        }
        if root.as_global().is_some() && (inst.op == Op::Store || follows_store) {
            earlier.push((inst.op.is_atomic().then_some(inst.id), root, path));
        }
    }
    marks
}
