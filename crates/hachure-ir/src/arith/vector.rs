//! Operations on whole vectors and matrices. Sums of products run from the first lane to the last, unfused.

use super::float::round;
use super::{Num, from_f64};
use crate::{Op, Scalar, TypeId};

/// Whether the operation works on whole vectors or matrices, as opposed to lane by lane.
pub fn mixes_lanes(op: Op) -> bool {
    use Op::*;
    matches!(op, Select | Any | All | Determinant | MatrixInverse | CompositeConstructReplicateEXT)
        || (VectorExtractDynamic..=Transpose).contains(&op)
        || (VectorTimesMatrix..=Dot).contains(&op)
        || (SDot..=SUDotAccSat).contains(&op)
        || (Length..=Refract).contains(&op)
}

pub(super) fn evaluate(op: Op, result: TypeId, args: &[Num]) -> Option<Num> {
    use Op::*;
    let index_into = |vector: &Num, index: &Num| (index.at(0) < vector.count() as u64).then(|| index.at(0) as usize);
    Some(match (op, args) {
        (Select, [choice, x, y]) => Num::from_fn(result, |lane| if choice.at(lane) != 0 { x } else { y }.lanes[lane]),
        (Any, [x]) => Num::from_fn(result, |_| x.components().contains(&1).into()),
        (All, [x]) => Num::from_fn(result, |_| (!x.components().contains(&0)).into()),
        (VectorExtractDynamic, [x, index]) => x.part(index_into(x, index).filter(|_| x.ty.is_vector())?),
        (VectorInsertDynamic, [x, part, index]) => {
            let index = index_into(x, index)?;
            Num::from_fn(result, |lane| if lane == index { part.at(0) } else { x.lanes[lane] })
        }
        (CompositeConstruct, _) => {
            let mut components = args.iter().flat_map(Num::components).copied();
            Num::try_from_fn(result, |_| components.next())?
        }
        (CompositeConstructReplicateEXT, [x]) => Num::from_fn(result, |lane| x.lanes[lane % x.count()]),
        (Transpose, [x]) => by_cell(result, |column, row| x.lanes[row * x.ty.lanes() as usize + column]),
        (SDot | UDot | SUDot, [x, y]) => Num::from_fn(result, |_| integer_dot(op, x, y) as u64),
        (SDotAccSat | UDotAccSat | SUDotAccSat, [x, y, sum]) => {
            let (half, signed) = (1i128 << (result.bits() - 1), op != UDotAccSat);
            let (least, sum) = if signed { (-half, sum.signed(0).into()) } else { (0, sum.at(0).into()) };
            let range = least..least + 2 * half;
            let dot = Some(integer_dot(op, x, y)).filter(|dot| range.contains(dot))?;
            Num::from_fn(result, |_| dot.saturating_add(sum).clamp(range.start, range.end - 1) as u64)
        }
        _ => Rounded(result.scalar()?).evaluate(op, result, args)?,
    })
}

fn by_cell(ty: TypeId, cell: impl Fn(usize, usize) -> u64) -> Num {
    let rows = ty.lanes() as usize;
    Num::from_fn(ty, |lane| cell(lane / rows, lane % rows))
}

fn integer_dot(op: Op, x: &Num, y: &Num) -> i128 {
    let read = |num: &Num, lane, signed| if signed { i128::from(num.signed(lane)) } else { num.at(lane).into() };
    let (x_signed, y_signed) = (!matches!(op, Op::UDot | Op::UDotAccSat), matches!(op, Op::SDot | Op::SDotAccSat));
    let products = (0..x.count()).map(|lane| read(x, lane, x_signed).wrapping_mul(read(y, lane, y_signed)));
    products.fold(0, i128::wrapping_add)
}

fn cell(matrix: &Num, column: usize, row: usize) -> f64 {
    matrix.float(column * matrix.ty.lanes() as usize + row)
}

/// Arithmetic that rounds each step to one width.
#[derive(Clone, Copy)]
struct Rounded(Scalar);

impl Rounded {
    fn mul(self, x: f64, y: f64) -> f64 {
        round(self.0, x * y)
    }

    fn sub(self, x: f64, y: f64) -> f64 {
        round(self.0, x - y)
    }

    fn sum(self, count: u32, factors: impl Fn(usize) -> (f64, f64)) -> f64 {
        let products = (0..count as usize).map(factors).map(|(x, y)| self.mul(x, y));
        products.reduce(|sum, product| round(self.0, sum + product)).unwrap_or(0.0)
    }

    fn dot(self, x: &Num, y: &Num) -> f64 {
        self.sum(x.ty.lanes(), |lane| (x.float(lane), y.float(lane)))
    }

    fn length(self, x: &Num) -> f64 {
        if x.ty.is_scalar() { x.float(0).abs() } else { round(self.0, self.dot(x, x).sqrt()) }
    }

    /// The determinant of the columns and rows whose bits are set, expanded along the first of those columns.
    fn minor(self, matrix: &Num, columns: u32, rows: u32) -> f64 {
        if columns == 0 {
            return 1.0;
        }
        let column = columns.trailing_zeros() as usize;
        self.sum(rows.count_ones(), |nth| {
            let row = (0..4).filter(|row| rows >> row & 1 == 1).nth(nth).unwrap_or(0);
            let rest = self.minor(matrix, columns & (columns - 1), rows & !(1 << row));
            (cell(matrix, column, row), if nth % 2 == 0 { rest } else { -rest })
        })
    }

    fn evaluate(self, op: Op, result: TypeId, args: &[Num]) -> Option<Num> {
        use Op::*;
        let make = |number: &dyn Fn(usize, usize) -> f64| by_cell(result, |c, r| from_f64(self.0, number(c, r)));
        let all = (1 << args[0].ty.lanes()) - 1;
        Some(match (op, args) {
            (Dot, [x, y]) => make(&|_, _| self.dot(x, y)),
            (OuterProduct, [x, y]) => make(&|column, row| x.float(row) * y.float(column)),
            (VectorTimesMatrix, [x, m]) => make(&|_, at| self.sum(x.ty.lanes(), |k| (x.float(k), cell(m, at, k)))),
            (MatrixTimesVector | MatrixTimesMatrix, [m, n]) => {
                make(&|column, row| self.sum(m.ty.columns(), |k| (cell(m, k, row), cell(n, column, k))))
            }
            (Determinant, [m]) => make(&|_, _| self.minor(m, all, all)),
            (MatrixInverse, [m]) => {
                let determinant = Some(self.minor(m, all, all)).filter(|&determinant| determinant != 0.0)?;
                make(&|column, row| {
                    let sign = if (column + row) % 2 == 0 { 1.0 } else { -1.0 };
                    sign * self.minor(m, all & !(1 << row), all & !(1 << column)) / determinant
                })
            }
            (Length, [x]) => make(&|_, _| self.length(x)),
            (Distance, [x, y]) => {
                let difference = super::evaluate(FSub, x.ty, &[*x, *y])?;
                make(&|_, _| self.length(&difference))
            }
            (Normalize, [x]) if self.length(x) != 0.0 => make(&|_, lane| x.float(lane) / self.length(x)),
            (Cross, [x, y]) => make(&|_, lane| {
                let (next, last) = ((lane + 1) % 3, (lane + 2) % 3);
                self.mul(x.float(next), y.float(last)) - self.mul(y.float(next), x.float(last))
            }),
            (FaceForward, [normal, incident, reference]) if self.dot(reference, incident) < 0.0 => *normal,
            (FaceForward, [normal, _, _]) => make(&|_, lane| -normal.float(lane)),
            (Reflect, [i, n]) => make(&|_, lane| i.float(lane) - self.mul(2.0 * self.dot(n, i), n.float(lane))),
            (Refract, [i, n, eta]) => {
                let (eta, cosine) = (eta.float(0), self.dot(n, i));
                let k = self.sub(1.0, self.mul(self.mul(eta, eta), self.sub(1.0, self.mul(cosine, cosine))));
                if k < 0.0 {
                    return Some(Num::zero(result));
                }
                let scale = round(self.0, self.mul(eta, cosine) + round(self.0, k.sqrt()));
                make(&|_, lane| self.mul(eta, i.float(lane)) - self.mul(scale, n.float(lane)))
            }
            _ => return None,
        })
    }
}
