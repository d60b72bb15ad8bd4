//! Finds out whether a shader reads its frame only at the pixel that it is drawing. It then costs what a colour filter
//! does, since the frame need not be kept.

use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{Body, BuiltIn, GlobalId, Inst, Module, Op, Value, lit};
use rustc_hash::FxHashMap;

/// What a value has to do with the frame, on the way that `frame.eval(position)` takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Handle,
    Size,
    /// The pixel's position over that size.
    Coordinate,
}

pub fn reads_only_own_pixel(module: &Module, frame: GlobalId) -> bool {
    module.functions().all(|(_, function)| {
        let mut roles = FxHashMap::from_iter([(Value::from(frame), Role::Handle)]);
        function.body.iter().all(|inst| {
            let role = |value: &Value| roles.get(value).copied();
            let own = match (inst.op, inst.args.iter().find_map(role)) {
                (_, None) => return true,
                (Op::Load | Op::Image, Some(Role::Handle)) => Role::Handle,
                (Op::ImageQuerySizeLod, Some(Role::Handle)) | (Op::ConvertSToF, Some(Role::Size)) => Role::Size,
                (Op::FDiv, Some(Role::Size)) if is_position(module, &function.body, inst.args[0]) => Role::Coordinate,
                (_, Some(Role::Handle)) => {
                    return Access::unpack(inst.op, inst.args).is_some_and(|access| {
                        access.kind == AccessKind::Sample
                            && super::is_plain(&access)
                            && role(&access.coordinate) == Some(Role::Coordinate)
                    });
                }
                _ => return false,
            };
            roles.insert(inst.value(), own);
            true
        })
    })
}

fn is_position(module: &Module, body: &Body, value: Value) -> bool {
    let Some(Inst { op: Op::VectorShuffle, args: &[vector, _, x, y], .. }) = body.def(value) else { return false };
    let Some(Inst { op: Op::Load, args: &[pointer, ..], .. }) = body.def(vector) else { return false };
    let is_coordinate = |global: GlobalId| module[global].decorations.built_in() == Some(BuiltIn::FragCoord);
    [x, y] == [lit(0), lit(1)] && pointer.as_global().is_some_and(is_coordinate)
}
