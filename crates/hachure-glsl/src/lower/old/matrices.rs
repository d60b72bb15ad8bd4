//! Computes the functions of matrices from their elements.

use hachure_ir::{Args, Builder, Op, TypeId, Value};
use rustc_hash::FxHashMap;

fn element(b: &mut Builder<'_>, matrix: Value, column: u32, row: u32) -> Value {
    let column = b.extract(matrix, column);
    b.extract(column, row)
}

/// A matrix, from the element for each column and row.
fn tabulate(b: &mut Builder<'_>, ty: TypeId, mut element: impl FnMut(&mut Builder<'_>, u32, u32) -> Value) -> Value {
    let column = |column| {
        let lanes: Args = (0..ty.lanes()).map(|row| element(b, column, row)).collect();
        b.vector(&lanes)
    };
    let columns: Args = (0..ty.columns()).map(column).collect();
    b.construct(ty, &columns)
}

pub(super) fn transpose(b: &mut Builder<'_>, matrix: Value, ty: TypeId) -> Value {
    tabulate(b, ty, |b, column, row| element(b, matrix, row, column))
}

pub(super) fn outer_product(b: &mut Builder<'_>, left: Value, right: Value, ty: TypeId) -> Value {
    let column = |column| {
        let factor = b.extract(right, column);
        b.binary(Op::VectorTimesScalar, left, factor)
    };
    let columns: Args = (0..ty.columns()).map(column).collect();
    b.construct(ty, &columns)
}

/// The determinants of the parts of a square matrix, by the sets of their columns and rows. Each is computed once.
struct Minors {
    matrix: Value,
    known: FxHashMap<(u32, u32), Value>,
}

impl Minors {
    /// Expands along the first column.
    fn of(&mut self, b: &mut Builder<'_>, columns: u32, rows: u32) -> Value {
        if let Some(&known) = self.known.get(&(columns, rows)) {
            return known;
        }
        let (column, mut sum) = (columns.trailing_zeros(), Value::NONE);
        for (index, row) in (0..4).filter(|row| rows & 1 << row != 0).enumerate() {
            let mut term = element(b, self.matrix, column, row);
            if columns.count_ones() > 1 {
                let rest = self.of(b, columns ^ 1 << column, rows ^ 1 << row);
                term = b.binary(Op::FMul, term, rest);
            }
            sum = if index == 0 { term } else { b.binary([Op::FAdd, Op::FSub][index % 2], sum, term) };
        }
        self.known.insert((columns, rows), sum);
        sum
    }
}

fn minors(b: &Builder<'_>, matrix: Value) -> (Minors, u32) {
    (Minors { matrix, known: FxHashMap::default() }, (1 << b.type_of(matrix).columns()) - 1)
}

pub(super) fn determinant(b: &mut Builder<'_>, matrix: Value) -> Value {
    let (mut minors, all) = minors(b, matrix);
    minors.of(b, all, all)
}

/// The transposed cofactors, divided by the determinant.
pub(super) fn inverse(b: &mut Builder<'_>, matrix: Value) -> Value {
    let ((mut minors, all), ty) = (minors(b, matrix), b.type_of(matrix));
    let (determinant, one) = (minors.of(b, all, all), b.number(ty.column().with_lanes(1), 1.0));
    let adjugate = tabulate(b, ty, |b, column, row| {
        let minor = minors.of(b, all ^ 1 << row, all ^ 1 << column);
        if (column + row) % 2 == 0 { minor } else { b.unary(Op::FNegate, minor) }
    });
    let scale = b.binary(Op::FDiv, one, determinant);
    b.binary(Op::MatrixTimesScalar, adjugate, scale)
}
