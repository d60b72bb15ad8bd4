//! Takes instructions out of a body, which is much quicker than building it again.

use crate::body::{Side, Stored};
use crate::{FuncId, InstId, Module, Op, Value};

/// Keeps the instructions that `keeps` accepts, and nothing that is carried to a `Param` that it does not.
///
/// What is kept must be whole: with an instruction its operands, and with a construct its markers and jumps.
pub fn retain(module: &mut Module, function: FuncId, keeps: impl Fn(InstId) -> bool) {
    let (old, mut new) = (module.take_body(function), module.buffers.spare_body());
    let (places, mut count) = (&mut module.buffers.map, 0);
    places.clear();
    places.extend((0..old.len() as u32).map(|id| {
        let place = Value::from(InstId(count));
        count += u32::from(keeps(InstId(id)));
        place
    }));
    let moved = |arg: Value| arg.mapped(places);
    for (inst, &side) in old.iter().zip(&old.sides).filter(|(inst, _)| keeps(inst.id)) {
        let (fixed, marker) = match inst.op {
            Op::Exit | Op::Continue | Op::Repeat => (&inst.args[..1], old.destination(inst)),
            Op::Loop => (&[][..], inst.id),
            _ => (inst.args, inst.id),
        };
        let start = new.pool.len() as u32;
        fixed.iter().for_each(|&arg| new.pool.push(moved(arg)));
        for (param, &arg) in (marker.0 + 1..).map(InstId).zip(&inst.args[fixed.len()..]) {
            if keeps(param) {
                new.pool.push(moved(arg));
            }
        }
        let link = if inst.op.is_marker() { places[side.link as usize].to_bits() } else { side.link };
        new.insts.push(Stored {
            op: inst.op,
            flags: inst.flags,
            ty: inst.ty,
            start,
            len: new.pool.len() as u32 - start,
        });
        new.ops.insert(inst.op);
        new.sides.push(Side { link, ..side });
    }
    module[function].body = new;
    module.recycle(old);
}
