//! Shows that an unsigned integer is small enough to be the same number as a signed one.
//!
//! It assumes what the manual asks of a shader for a version without unsigned integers: its uniforms, counters and
//! conversions from floats stay in the range that every driver has.

use super::loops::{continues_of, counting, stride};
use hachure_ir::{Body, Const, Inst, InstId, Module, Op, StorageClass, Value};
use rustc_hash::FxHashMap;

/// The largest integer that such a shader may count on.
pub(super) const LIMIT: u64 = 1 << 24;
/// What is taken for the largest value of a uniform, a counter or a converted float. Every driver has this range.
const USUAL: u64 = 1 << 15;
const UNKNOWN: u64 = u32::MAX as u64;

/// For each instruction, the most that any lane of it can be when it is read as unsigned.
pub(super) struct Ranges(Vec<u64>);

impl Ranges {
    pub fn find(module: &Module, body: &Body) -> Ranges {
        let (mut ranges, continues) = (Ranges(vec![UNKNOWN; body.len()]), continues_of(body));
        // What the jumps so far have carried to each `Param`. A loop's own are set by later jumps, and are not here.
        let mut carried = FxHashMap::<InstId, u64>::default();
        for inst in body.iter() {
            match inst.op {
                Op::Loop => {
                    let continues = continues.get(&inst.id).map_or(&[][..], Vec::as_slice);
                    for (slot, param) in body.params_of(inst.id).enumerate() {
                        let counted = counting(body, inst.id, slot, continues);
                        let rising = counted.filter(|&(_, step)| stride(module, step).is_some_and(|by| by >= 0));
                        carried.extend(rising.map(|(start, _)| (param.id, ranges.of(module, start).max(USUAL))));
                    }
                }
                Op::Exit | Op::Continue => {
                    for (param, &value) in body.params_of(body.destination(inst)).zip(inst.carried()) {
                        let most = carried.entry(param.id).or_default();
                        *most = ranges.of(module, value).max(*most);
                    }
                }
                Op::Param => ranges.0[inst.id.index()] = carried.remove(&inst.id).unwrap_or(UNKNOWN),
                _ if inst.ty.is_int() => ranges.0[inst.id.index()] = ranges.compute(module, body, inst).min(UNKNOWN),
                _ => {}
            }
        }
        ranges
    }

    /// Whether an operand is the same number with either sign.
    pub fn is_natural(&self, module: &Module, value: Value) -> bool {
        self.of(module, value) <= i32::MAX as u64
    }

    fn of(&self, module: &Module, value: Value) -> u64 {
        match module.consts.get(value) {
            Some(Const::Scalar(bits)) => bits.min(UNKNOWN),
            Some(Const::Composite(parts)) => parts.iter().map(|&part| self.of(module, part)).max().unwrap_or(0),
            Some(Const::Undef) => 0,
            Some(Const::Spec(_)) if !module.consts.type_of(value).is_signed() => USUAL,
            _ => value.as_inst().map_or(UNKNOWN, |id| self.0[id.index()]),
        }
    }

    fn compute(&self, module: &Module, body: &Body, inst: Inst<'_>) -> u64 {
        let of = |index: usize| self.of(module, inst.args[index]);
        let most = |operands: &[Value]| operands.iter().map(|&it| self.of(module, it)).max().unwrap_or(UNKNOWN);
        let is_uniform = |pointer| {
            let class = module.types.as_pointer(module.type_of(body, pointer)).map(|(class, _)| class);
            matches!(class, Some(StorageClass::UniformConstant | StorageClass::PushConstant | StorageClass::Input))
        };
        match inst.op {
            Op::Load if !inst.ty.is_signed() && is_uniform(inst.pointer()) => USUAL,
            Op::ConvertFToU | Op::ImageQuerySize | Op::ImageQuerySizeLod => USUAL,
            Op::Bitcast | Op::CopyObject | Op::CompositeExtract | Op::VectorExtractDynamic | Op::UDiv => of(0),
            Op::ShiftRightLogical => of(0),
            Op::ShiftLeftLogical => of(0) << of(1).min(32),
            Op::VectorShuffle | Op::CompositeInsert | Op::UMax => most(&inst.args[..2]),
            Op::CompositeConstruct => most(inst.args),
            Op::Select => most(&inst.args[1..]),
            Op::UMin | Op::UMod | Op::BitwiseAnd => of(0).min(of(1)),
            Op::UClamp => of(2),
            Op::IAdd | Op::BitwiseOr | Op::BitwiseXor => of(0) + of(1),
            Op::IMul => of(0) * of(1),
            _ => UNKNOWN,
        }
    }
}
