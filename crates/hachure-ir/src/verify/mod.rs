//! Checks a module's invariants, and pins a failure to the instruction at fault.
//!
//! The rules are those that passes, writers and executors rely on. They are not all of Vulkan's: a module that passes
//! may still misuse a built-in, say, and is then written out as wrong as it came in.

mod built_ins;
mod bulk;
mod images;
mod operations;
mod structure;
mod subgroups;

pub use built_ins::built_ins;
pub use bulk::Bulk;
pub use structure::fits_grammar;

use crate::{Body, Const, Error, Flags, FuncId, Inst, InstId, Module, Op, Result, Span, TypeId, Value, ensure};

/// Checks everything. Debug builds run this after every pass.
pub fn verify(module: &Module) -> Result<()> {
    declarations(module)?;
    for function in module.call_order()? {
        structure::check(module, function)?;
        types(module, function)?;
    }
    Ok(())
}

/// Checks the entry points, globals and constants.
pub fn declarations(module: &Module) -> Result<()> {
    for entry in &module.entry_points {
        let function = &module[entry.function];
        let is_plain =
            !function.body.is_empty() && function.result == TypeId::VOID && function.body.params().len() == 0;
        ensure!(is_plain, function.span, "entry point `{}` must take and return nothing", &module[entry.name]);
        let is_size = |&size: &Value| matches!(module.consts.type_of(size), TypeId::I32 | TypeId::U32);
        let has_sizes = entry.workgroup_size.iter().flatten().all(is_size);
        ensure!(has_sizes, function.span, "a workgroup size must be a 32-bit integer constant");
    }
    for (_, global) in module.globals() {
        let fits = |init: Value| init.as_inst().is_none() && module.type_of(&Body::default(), init) == global.ty;
        ensure!(global.init.is_none_or(fits), global.span, "the initializer is no constant of the variable's type");
    }
    Ok(())
}

/// Checks that the parts or operands of a constant suit its type.
pub fn constant(module: &Module, ty: TypeId, constant: Const<'_>, span: Span) -> Result<()> {
    let (op, args) = match constant {
        Const::Composite(parts) | Const::SpecComposite(parts) => {
            let is_whole = !ty.is_vector() || parts.len() == ty.lanes() as usize;
            ensure!(is_whole, span, "a constant vector needs one scalar for each lane");
            if ty.is_vector() && parts.iter().all(|&part| module.consts.type_of(part) == ty.with_lanes(1)) {
                return Ok(());
            }
            (Op::CompositeConstruct, parts)
        }
        Const::SpecOp(op, args) => (op, args),
        _ => return Ok(()),
    };
    let inst = Inst { id: InstId(0), op, flags: Flags::empty(), ty, args };
    ensure!(structure::has_right_operands(inst), span, "the operands of a constant do not fit {op}");
    let check = operations::Check { module, body: &Body::default(), returns: TypeId::VOID, inst };
    check.run().map_err(|rule| Error::new(span, format_args!("ill-typed constant: {rule}")))
}

/// Checks the operands of an instruction that is no marker or jump, and that `body` is about to get.
pub fn instruction(module: &Module, body: &Body, op: Op, ty: TypeId, args: &[Value]) -> operations::Rule {
    let inst = Inst { id: InstId(0), op, flags: Flags::empty(), ty, args };
    operations::require(structure::has_right_operands(inst), "its operands are not those of the grammar")?;
    let check = operations::Check { module, body, returns: TypeId::VOID, inst };
    check.run().or_else(|rule| operations::require(check.touches_foreign() && op != Op::SampledImage, rule))
}

/// Checks the types in a function whose structure and operand counts are known to be right.
pub fn types(module: &Module, function: FuncId) -> Result<()> {
    let (body, returns) = (&module[function].body, module[function].result);
    for inst in body.iter() {
        if let Err(rule) = (operations::Check { module, body, returns, inst }).run_in_loop() {
            return Err(Error::new(body.span(inst.id), format_args!("ill-typed {}: {rule}", inst.op)));
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_constant_with_too_few_operands_is_refused() {
        for op in [Op::Select, Op::VectorShuffle, Op::CompositeInsert, Op::BitFieldInsert] {
            assert!(constant(&Module::default(), TypeId::U32, Const::SpecOp(op, &[]), Span::NONE).is_err(), "{op}");
        }
    }
}
