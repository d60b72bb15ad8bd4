//! Replaces calls by the callee's code.
//!
//! The code goes into a block, and its returns become exits. Expansion runs from the entry points down, so that no
//! body is copied more often than it appears in the result.

use crate::{Goal, debug_verify};
use hachure_ir::view::Call;
use hachure_ir::{
    Body, Effect, Flags, FuncId, Function, Inst, InstId, Mode, Module, Op, Result, Rewriter, StorageClass, TypeId,
    Value, ensure,
};

/// How deep calls are expanded inside each other, which is how deep the expansion recurses.
const MAX_CALL_DEPTH: usize = 64;
/// How deep constructs may come to nest. SPIR-V allows 1,023 levels.
const MAX_NESTING: usize = 768;
/// Instructions that inlining may add to any module. A large one may also grow by half.
const FREE_GROWTH: usize = 20_000;
/// Required inlining may make a function of that many instructions, or of that many times the module's.
const MAX_SIZE: usize = 1 << 20;
const MAX_GROWTH: usize = 4;

/// What the head of a function weighs in text, beside its parameters.
const DECLARATION_WEIGHT: usize = 3;

#[derive(Clone, Copy, Default)]
struct Facts {
    calls: usize,
    /// Those of its instructions that text would show, with the chosen callees expanded.
    weight: usize,
    /// Its instructions, the depth of its constructs and that of its calls, with the chosen callees expanded.
    size: usize,
    nesting: usize,
    call_depth: usize,
    is_chosen: bool,
}

impl Facts {
    fn fits(&self, nesting: usize) -> bool {
        self.is_chosen && nesting + self.nesting < MAX_NESTING && self.call_depth < MAX_CALL_DEPTH
    }

    /// Whether its copies weigh no more than it does with its calls.
    fn shortens(&self, params: usize) -> bool {
        self.weight.saturating_mul(self.calls - 1) <= self.calls + DECLARATION_WEIGHT + params
    }
}

/// Inlines every call of the functions that `which` picks, or says why it cannot.
pub fn inline(module: &mut Module, which: impl Fn(&Module, FuncId) -> bool) -> Result<()> {
    let facts = choose(module, |module, function, _| which(module, function))?;
    if facts.is_empty() {
        return Ok(());
    }
    let limit = MAX_SIZE.max(MAX_GROWTH * size(module));
    for (function, Function { span, .. }) in module.functions() {
        let is_bounded = facts[function.index()].size <= limit;
        ensure!(is_bounded, *span, "this target needs inlining that makes over {limit} instructions");
    }
    expand_all(module, &facts);
    let mut left = module.functions().flat_map(|(_, function)| callees(&function.body));
    let span = left.find(|callee| facts[callee.index()].is_chosen).map(|callee| module[callee].span);
    ensure!(
        span.is_none(),
        span.unwrap_or_default(),
        "this target needs a function inlined, but calls nest too deeply"
    );
    debug_verify(module, "inline");
    Ok(())
}

fn size(module: &Module) -> usize {
    module.functions().map(|(_, function)| function.body.len()).sum()
}

/// Inlines what serves a goal, unless it asks not to be. Says whether there was any.
pub(crate) fn inline_for(module: &mut Module, goal: Goal) -> Result<bool> {
    let mut budget = FREE_GROWTH + size(module) / 2;
    let facts = choose(module, |module, function, facts| {
        let growth = facts.size.saturating_mul(facts.calls.saturating_sub(1));
        let Function { control, result, ref body, .. } = module[function];
        // A handle or pointer that several returns choose would need a `Param`, which cannot hold one.
        let can_return = result == TypeId::VOID
            || module.is_storable(result)
            || body.iter().filter(|inst| inst.op == Op::ReturnValue).count() < 2;
        let pays = goal == Goal::Speed || facts.shortens(body.params().len());
        let is_wanted = control & Function::DONT_INLINE == 0 && growth <= budget && pays && can_return;
        budget -= if is_wanted { growth } else { 0 };
        is_wanted
    })?;
    let has_any = expand_all(module, &facts);
    debug_verify(module, "inline");
    Ok(has_any)
}

/// The functions that would appear three times or more if all calls were inlined.
pub(crate) fn often_copied(module: &Module) -> Result<Vec<FuncId>> {
    let (mut order, mut copies) = (module.call_order()?, vec![0_u32; module.function_bound()]);
    for &caller in order.iter().rev() {
        let own = copies[caller.index()].max(1);
        callees(&module[caller].body).for_each(|it| copies[it.index()] = copies[it.index()].saturating_add(own));
    }
    order.retain(|function| copies[function.index()] >= 3);
    Ok(order)
}

/// Whether text has a word or a sign for an operation once variables have been promoted.
fn has_weight(op: Op) -> bool {
    op.is_label() || !op.is_structure() && !matches!(op, Op::Variable | Op::Load | Op::Store)
}

fn callees(body: &Body) -> impl Iterator<Item = FuncId> {
    body.operands().iter().filter_map(|operand| operand.as_function())
}

fn callee_of(inst: Inst<'_>) -> Option<FuncId> {
    (inst.op == Op::FunctionCall).then(|| Call::unpack(inst.args).callee)
}

/// Asks about each function, callees first. Gives nothing if there are no calls.
fn choose(module: &Module, mut which: impl FnMut(&Module, FuncId, &Facts) -> bool) -> Result<Vec<Facts>> {
    if !module.has(Op::FunctionCall) {
        return Ok(Vec::new());
    }
    let (order, mut all) = (module.call_order()?, vec![Facts::default(); module.function_bound()]);
    order
        .iter()
        .flat_map(|&function| callees(&module[function].body))
        .for_each(|callee| all[callee.index()].calls += 1);
    for function in order {
        let (body, mut facts, mut nesting) = (&module[function].body, all[function.index()], 1);
        (facts.size, facts.weight) = (body.len(), body.iter().filter(|inst| has_weight(inst.op)).count());
        for inst in body.iter().filter(|inst| inst.op.effect() == Effect::Writes) {
            nesting = nesting + usize::from(inst.op.is_label()) - usize::from(inst.op == Op::End);
            let callee = callee_of(inst).map(|callee| all[callee.index()]).filter(|callee| callee.fits(nesting));
            facts.nesting = facts.nesting.max(nesting + callee.map_or(0, |callee| callee.nesting));
            if let Some(callee) = callee {
                facts.size = facts.size.saturating_add(callee.size);
                facts.weight = (facts.weight - 1).saturating_add(callee.weight);
                facts.call_depth = facts.call_depth.max(callee.call_depth + 1);
            }
        }
        facts.is_chosen = facts.calls > 0 && which(module, function, &facts);
        all[function.index()] = facts;
    }
    Ok(all)
}

/// Says whether any function was chosen.
fn expand_all(module: &mut Module, facts: &[Facts]) -> bool {
    if !facts.iter().any(|facts| facts.is_chosen) {
        return false;
    }
    let mut bodies: Vec<Body> = (0..facts.len() as u32).map(|function| module.take_body(FuncId(function))).collect();
    let mut pending: Vec<FuncId> = module.entry_points.iter().map(|entry| entry.function).collect();
    while let Some(function) = pending.pop() {
        if !module[function].body.is_empty() {
            continue;
        }
        let is_chosen = |function: FuncId| facts[function.index()].is_chosen;
        if is_chosen(function) || callees(&bodies[function.index()]).any(is_chosen) {
            let mut b = Rewriter::new(module, &bodies[function.index()], Mode::Exact);
            Expansion { bodies: &bodies, facts }.copy(&mut b, None);
            b.finish(function);
        } else {
            module[function].body = std::mem::take(&mut bodies[function.index()]);
        }
        pending.extend(callees(&module[function].body));
    }
    bodies.into_iter().for_each(|body| module.recycle(body));
    true
}

#[derive(Clone, Copy)]
struct Expansion<'a> {
    bodies: &'a [Body],
    facts: &'a [Facts],
}

impl<'a> Expansion<'a> {
    /// Copies the body that `b` reads. If it is a callee's, its returns exit `block`.
    fn copy(self, b: &mut Rewriter<'a>, block: Option<hachure_ir::Label>) {
        let (old, mut nesting) = (b.old(), 1);
        let first = if block.is_some() { old.params().len() } else { 0 };
        for inst in old.range(InstId(first as u32)..InstId(old.len() as u32)) {
            if inst.op.effect() < Effect::Writes {
                b.copy(inst);
                continue;
            }
            nesting = nesting + usize::from(inst.op.is_label()) - usize::from(inst.op == Op::End);
            match (callee_of(inst), block) {
                (Some(callee), _) if self.facts[callee.index()].fits(nesting) && !b.is_dead() => {
                    let result = self.expand(b, callee, inst);
                    b.replace(inst.id, result);
                }
                (_, Some(block)) if matches!(inst.op, Op::Return | Op::ReturnValue) => {
                    let results = b.args(inst);
                    b.exit(block, &results);
                }
                _ => b.copy(inst),
            }
        }
    }

    fn expand(self, b: &mut Rewriter<'a>, callee: FuncId, call: Inst<'_>) -> Value {
        let (body, mut arguments) = (&self.bodies[callee.index()], b.map_all(Call::unpack(call.args).arguments));
        for (param, argument) in body.params().zip(&mut arguments) {
            let is_local = || matches!(b.module.types.as_pointer(param.ty), Some((StorageClass::Function, _)));
            if param.flags.contains(Flags::NON_UNIFORM) && !is_local() {
                *argument = b.emit_with(Flags::NON_UNIFORM, Op::CopyObject, param.ty, &[*argument]);
            }
        }
        let block = b.begin_block();
        b.with_body(body, &arguments, |b| self.copy(b, Some(block)));
        let Some(&result) = b.end().first() else {
            return if call.ty == TypeId::VOID { Value::NONE } else { b.module.consts.undef(call.ty) };
        };
        b.set_param_flags(result, call.flags & Flags::RELAXED);
        match call.flags.contains(Flags::NON_UNIFORM) {
            true => b.emit_with(call.flags, Op::CopyObject, call.ty, &[result]),
            false => result,
        }
    }
}
