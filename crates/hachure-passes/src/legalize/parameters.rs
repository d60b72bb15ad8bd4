//! Inlines the calls that a target's parameters cannot carry.
//!
//! SPIR-V passes a pointer. Other languages copy in and out, or forbid aliases. All agree for a local variable that is
//! passed once.

use crate::{inline, promote, simplify};
use hachure_ir::{Args, Body, FuncId, Inst, Module, Op, OpSet, Result, StorageClass, Type, TypeId, sort_by_key};

/// What a target's calls can carry.
#[derive(Clone, Copy, Debug)]
pub struct Calls {
    /// Whether an argument can be a part of a variable, and not only a whole one.
    pub take_parts: bool,
    /// Whether an argument can be a texture, a sampler or a loose uniform.
    pub take_handles: bool,
    /// Whether a result can be an array.
    pub give_arrays: bool,
}

/// Inlines the functions that are given pointers which may alias, those that return a reference, and those that need
/// more than the target's calls can carry.
pub fn inline_references(module: &mut Module, calls: Calls) -> Result<()> {
    let has_handle_variables = module.has(Op::Variable)
        && module.types.iter().any(|(_, ty)| is_pointer_to_local_handle(module, ty))
        && module.functions().any(|(_, function)| function.body.iter().any(|inst| is_handle_variable(module, inst)));
    // An interlock must stand in the entry point.
    if has_handle_variables || module.has(Op::BeginInvocationInterlockEXT) && module.has(Op::FunctionCall) {
        inline(module, |_, _| true)?;
        promote(module);
        simplify(module);
    }
    inline_calls(module, &|module, body, call| !is_fit(module, body, call, calls)).map(drop)
}

/// Inlines functions until no call is left that `is_unfit` accepts, and tells whether there was one.
pub fn inline_calls(module: &mut Module, is_unfit: &dyn Fn(&Module, &Body, Inst<'_>) -> bool) -> Result<bool> {
    let mut has_inlined = false;
    // Inlining hands a caller's pointers to further calls, so it repeats.
    while module.has(Op::FunctionCall) {
        let mut chosen = Vec::<FuncId>::new();
        for (_, function) in module.functions() {
            let own = function.body.iter().filter(|inst| inst.op == Op::FunctionCall);
            let unfit = own.filter(|&call| is_unfit(module, &function.body, call));
            chosen.extend(unfit.filter_map(|call| call.args[0].as_function()));
        }
        if chosen.is_empty() {
            break;
        }
        sort_by_key(&mut chosen, |&each| each);
        let size = |module: &Module| module.functions().count();
        let before = size(module);
        inline(module, |_, function| chosen.binary_search(&function).is_ok())?;
        crate::remove_unreachable_functions(module)?;
        hachure_ir::ensure!(
            size(module) < before,
            module[chosen[0]].span,
            "the target cannot pass this function its pointers"
        );
        has_inlined = true;
    }
    Ok(has_inlined)
}

/// Inlines the functions that take an image or sampler, so that each access can be traced to its variable.
pub fn inline_handles(module: &mut Module) -> Result<()> {
    let takes_handle = |module: &Module, function: FuncId| {
        module[function].body.params().any(|param| module.types.is_handle(pointee_or_self(module, param.ty)))
    };
    if module.functions().any(|(function, _)| takes_handle(module, function)) {
        inline(module, takes_handle)?;
        crate::remove_unreachable_functions(module)?;
    }
    Ok(())
}

/// Inlines functions until only the entry point has one of some operations.
pub fn inline_where(module: &mut Module, ops: &OpSet) -> Result<()> {
    let main = module.entry_points[0].function;
    if !module.functions().any(|(id, function)| id != main && function.body.has_any(ops)) {
        return Ok(());
    }
    let mut is_chosen = vec![false; module.function_bound()];
    for function in module.call_order()? {
        let body = &module[function].body;
        let mut callees = body.operands().iter().filter_map(|operand| operand.as_function());
        is_chosen[function.index()] = body.has_any(ops) || callees.any(|callee| is_chosen[callee.index()]);
    }
    inline(module, |_, function| is_chosen[function.index()])?;
    crate::remove_unreachable_functions(module)
}

fn pointee_or_self(module: &Module, ty: TypeId) -> TypeId {
    module.types.as_pointer(ty).map_or(ty, |(_, pointee)| pointee)
}

fn is_pointer_to_local_handle(module: &Module, ty: Type) -> bool {
    matches!(ty, Type::Pointer { class: StorageClass::Function, pointee, .. } if !pointee.is_numeric() && module.types.is_handle(pointee))
}

fn is_handle_variable(module: &Module, inst: Inst<'_>) -> bool {
    inst.op == Op::Variable && module.types.is_handle(pointee_or_self(module, inst.ty))
}

fn is_fit(module: &Module, body: &Body, call: Inst<'_>, calls: Calls) -> bool {
    let mut roots = Args::new();
    for &argument in &call.args[1..] {
        let ty = module.type_of(body, argument);
        let image = module.types.as_image(module.types.innermost(pointee_or_self(module, ty)));
        match module.types.as_pointer(ty) {
            // A parameter would lose the image's format and memory qualifiers.
            _ if image.is_some_and(|image| image.storage) => return false,
            None if !calls.take_handles && module.types.is_handle(ty) => return false,
            None => {}
            Some((StorageClass::UniformConstant, _)) if calls.take_handles => {}
            Some(_) if !calls.take_parts && body.root(argument) != argument => return false,
            Some((StorageClass::Function, _)) if !roots.contains(&body.root(argument)) => {
                roots.push(body.root(argument))
            }
            Some(_) => return false,
        }
    }
    match module.types.get(call.ty) {
        Type::Pointer { .. } => false,
        Type::Array { .. } if !calls.give_arrays => false,
        _ => !module.types.is_handle(call.ty),
    }
}
