//! Moves transposes out of products. Storing matrices by rows leaves many.
//!
//! This also keeps from Mesa 26.2 a product of two transposes, to which it gives the wrong shape unless it is square.

use super::edit::rewrite_ops;
use hachure_ir::{Body, Inst, Module, Op, Result, Value, op_set};

/// What a matrix is the transpose of.
fn source(body: &Body, matrix: Value) -> Option<Value> {
    body.def(matrix).filter(|inst| inst.op == Op::Transpose).map(|inst| inst.args[0])
}

fn can_fold(body: &Body, inst: Inst<'_>) -> bool {
    match inst.op {
        Op::Transpose | Op::MatrixTimesVector => source(body, inst.args[0]).is_some(),
        Op::VectorTimesMatrix => source(body, inst.args[1]).is_some(),
        Op::MatrixTimesMatrix => inst.args.iter().all(|&matrix| source(body, matrix).is_some()),
        _ => false,
    }
}

/// Reverses each product whose matrices are all transposes, and drops a transpose of a transpose.
pub fn fold_transposes(module: &mut Module) -> Result<()> {
    if !module.has(Op::Transpose) {
        return Ok(());
    }
    rewrite_ops(
        module,
        &op_set!(Transpose | MatrixTimesVector | VectorTimesMatrix | MatrixTimesMatrix),
        &|_, body, inst| can_fold(body, inst),
        &mut |b, inst| {
            Ok(can_fold(b.body(), inst).then(|| {
                let [first, last] =
                    [0, inst.args.len() - 1].map(|at| source(b.body(), inst.args[at]).unwrap_or(inst.args[at]));
                match inst.op {
                    Op::Transpose => first,
                    Op::MatrixTimesVector => b.emit(Op::VectorTimesMatrix, inst.ty, &[last, first]),
                    Op::VectorTimesMatrix => b.emit(Op::MatrixTimesVector, inst.ty, &[last, first]),
                    _ => {
                        let scalar = inst.ty.scalar().unwrap_or(hachure_ir::Scalar::F32);
                        let product =
                            b.emit(inst.op, scalar.matrix(inst.ty.lanes(), inst.ty.columns()), &[last, first]);
                        b.emit(Op::Transpose, inst.ty, &[product])
                    }
                }
            }))
        },
    )
}
