//! Mends the uses of values whose region has ended.
//!
//! SPIR-V lets a value be used wherever its definition dominates, such as after the loop that computed it. Such a value
//! goes through a variable, which promotion removes. Pointers and handles cannot be stored, so they are made again at
//! the use. Dominance ensures that their operands still have the values that they had.

use hachure_ir::{
    Args, Body, Effect, Flags, FuncId, Inst, InstId, Mode, Module, Op, Result, Rewriter, Scalar, TypeId, Value, ensure,
};

/// How many instructions it may take to make one pointer or handle again.
const MAX_REMADE: u32 = 64;

/// Says whether it made a variable of a type that only values may be allowed to have: a narrow or a laid-out one.
pub fn mend(module: &mut Module, function: FuncId) -> Result<bool> {
    let mut is_doubtful = false;
    Rewriter::run(module, function, Mode::Exact, |b, old| {
        let mut mender =
            Mender { old, scope_ends: scope_ends(old), variables: vec![Value::NONE; old.len()], budget: 0 };
        let params = old.params().len();
        old.params().for_each(|param| b.copy(param));
        for inst in old.iter() {
            mender.budget = MAX_REMADE;
            mender.declare(b, inst, inst.id)?;
        }
        let is_plain = |ty: TypeId| ty.is_numeric() && (ty.bits() >= 32 || ty.is_bool());
        is_doubtful = old.iter().any(|def| mender.variables[def.id.index()] != Value::NONE && !is_plain(def.ty));
        let mut unsaved = params;
        for inst in old.iter().skip(params) {
            // Nothing may stand among `Param`s, so they are saved together.
            if inst.op != Op::Param {
                let pending = old.range(InstId(unsaved as u32)..inst.id);
                pending.for_each(|def| mender.save(b, def.id));
                unsaved = inst.id.index();
            }
            b.span = old.span(inst.id);
            let args = mender.args(b, inst, inst.id);
            b.copy_as(Inst { args: &args, ..inst });
        }
        Ok(())
    })?;
    Ok(is_doubtful)
}

/// The type in which a value leaves its region. A module that may only store a narrow type can have no phi of it.
fn carried_type(module: &Module, ty: TypeId) -> TypeId {
    match ty.scalar().filter(|&scalar| !module.can_compute_with(scalar) && !ty.is_matrix()) {
        Some(Scalar::F16) => ty.with_scalar(Scalar::F32),
        Some(narrow) => ty.with_scalar(Scalar::I32.to_int(narrow.is_signed())),
        None => ty,
    }
}

/// For each instruction, the marker where its scope ends.
fn scope_ends(body: &Body) -> Vec<InstId> {
    let mut open = vec![InstId(body.len() as u32)];
    let mut loop_end = None;
    let end_of_scope = |inst: Inst<'_>| {
        if inst.op.is_marker() && !inst.op.is_label() {
            open.pop();
        }
        if inst.op.is_marker() && inst.op != Op::End {
            open.push(body.next_marker(inst.id));
        }
        if inst.op != Op::Param {
            loop_end = (inst.op == Op::Loop).then(|| body.end_of(inst.id));
        }
        loop_end.or(open.last().copied()).unwrap_or(inst.id)
    };
    body.iter().map(end_of_scope).collect()
}

struct Mender<'a> {
    old: &'a Body,
    scope_ends: Vec<InstId>,
    /// The variable of each value that escapes.
    variables: Vec<Value>,
    budget: u32,
}

impl<'a> Mender<'a> {
    /// The definition of an operand, if that is out of scope at `place`.
    fn escaped(&self, operand: Value, place: InstId) -> Option<Inst<'a>> {
        self.old.def(operand).filter(|def| !def.op.is_label() && self.scope_ends[def.id.index()] < place)
    }

    fn is_remade(b: &Rewriter<'_>, def: Inst<'_>) -> bool {
        let is_handle_load = || b.module.types.as_pointer(def.ty).is_none() && def.op == Op::Load;
        let is_untyped_step = matches!(def.op, Op::UntypedAccessChainKHR | Op::BufferPointerEXT);
        !b.module.is_storable(def.ty) && (def.op.effect() <= Effect::Guarded || is_handle_load() || is_untyped_step)
    }

    /// Declares the variables that `user` needs at `place`.
    fn declare(&mut self, b: &mut Rewriter<'_>, user: Inst<'_>, place: InstId) -> Result<()> {
        for &operand in user.args {
            let Some(def) = self.escaped(operand, place) else { continue };
            if Mender::is_remade(b, def) {
                ensure!(self.budget > 0, self.old.span(place), "a pointer takes over {MAX_REMADE} steps to make");
                self.budget -= 1;
                self.declare(b, def, place)?;
            } else if self.variables[def.id.index()] == Value::NONE {
                (b.span, b.flags) = (self.old.span(def.id), def.flags & Flags::RELAXED);
                let ty = carried_type(b.module, def.ty);
                let variable = b.variable(ty);
                b.name(variable, self.old.name(def.id));
                self.variables[def.id.index()] = variable;
            }
        }
        Ok(())
    }

    fn save(&self, b: &mut Rewriter<'_>, def: InstId) {
        if self.variables[def.index()] != Value::NONE {
            let (variable, value) = (self.variables[def.index()], b.map(def.into()));
            let value = b.pointee(variable).scalar().map_or(value, |scalar| b.convert(value, scalar));
            b.store(variable, value);
        }
    }

    /// The new operands of `user` at `place`.
    fn args(&self, b: &mut Rewriter<'_>, user: Inst<'_>, place: InstId) -> Args {
        let operand = |&operand: &Value| {
            let Some(def) = self.escaped(operand, place) else { return b.map(operand) };
            if Mender::is_remade(b, def) {
                let args = self.args(b, def, place);
                return b.emit_with(def.flags, def.op, def.ty, &args);
            }
            let variable = self.variables[def.id.index()];
            let ty = b.pointee(variable);
            let value = b.emit_with(def.flags - Flags::PRECISE, Op::Load, ty, &[variable]);
            def.ty.scalar().map_or(value, |scalar| b.convert(value, scalar))
        };
        user.args.iter().map(operand).collect()
    }
}
