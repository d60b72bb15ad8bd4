//! Lowering the operations on whole vectors, matrices and composites, with the evaluator's order of rounding.

use super::Lowering;
use crate::code::Alu;
use crate::graph::{Graph, Id, Scalars};
use hachure_ir::view::Insert;
use hachure_ir::{Op, Result, Span, TypeId, Value, bail};
use smallvec::SmallVec;
use std::ops::Range;

impl Lowering<'_> {
    /// The scalars of an operation that depends only on its operands.
    pub fn compute(&mut self, op: Op, result: TypeId, operands: &[Value]) -> Result<Scalars> {
        let (values, literals) = operands.split_at(operands.iter().take_while(|value| value.is_typed()).count());
        let (Some(&first), true) = (values.first(), op.effect() <= hachure_ir::Effect::Derivative) else {
            bail!(Span::NONE, "the CPU cannot run {op}");
        };
        let size = self.size(result)? as usize;
        match op {
            Op::CompositeExtract => {
                let range = self.locate(self.type_of(first), literals)?;
                return Ok(self.operand(first)?.scalars()[range].into());
            }
            Op::CompositeInsert => {
                let Insert { whole, part, indices } = Insert::unpack(op, operands);
                let (range, mut whole) = (self.locate(result, indices)?, self.scalars(&[whole])?);
                whole[range].copy_from_slice(&self.scalars(&[part])?);
                return Ok(whole);
            }
            Op::VectorShuffle => {
                let both = self.scalars(values)?;
                let pick = |lane: &Value| lane.as_literal().and_then(|lane| both.get(lane as usize).copied());
                return Ok(literals.iter().map(|lane| pick(lane).unwrap_or(Id::ZERO)).collect());
            }
            Op::CompositeConstruct | Op::CompositeConstructReplicateEXT | Op::Bitcast => {
                return Ok(self.scalars(values)?.iter().copied().cycle().take(size).collect());
            }
            _ => {}
        }
        let args = values.iter().map(|&value| self.scalars(&[value])).collect::<Result<SmallVec<[_; 4]>>>()?;
        let (rows, graph) = (self.type_of(first).lanes() as usize, &mut self.graph);
        let by_lane = |graph: &mut Graph, lane: usize| {
            graph.lane(op, &args.iter().map(|arg| arg[lane % arg.len()]).collect::<Scalars>())
        };
        match graph.whole(op, &args, rows, size).or_else(|| (0..size).map(|lane| by_lane(graph, lane)).collect()) {
            Some(scalars) => Ok(scalars),
            None => bail!(Span::NONE, "the CPU cannot run {op}"),
        }
    }

    /// The scalars of a composite that some literal indices lead to.
    fn locate(&mut self, mut ty: TypeId, indices: &[Value]) -> Result<Range<usize>> {
        let mut start = 0;
        for index in indices.iter().map(|index| index.literal()) {
            start += self.offset_of(ty, index)? as usize;
            ty = self.part(ty, index);
        }
        Ok(start..start + self.size(ty)? as usize)
    }
}

impl Graph {
    fn fold(&mut self, op: Alu, values: &[Id]) -> Id {
        values.iter().copied().reduce(|sum, value| self.alu(op, [sum, value])).unwrap_or(Id::ZERO)
    }

    fn sum(&mut self, count: usize, factors: impl Fn(usize) -> [Id; 2]) -> Id {
        let first = self.alu(Alu::FMul, factors(0));
        (1..count).fold(first, |sum, index| {
            let product = self.alu(Alu::FMul, factors(index));
            self.alu(Alu::FAdd, [sum, product])
        })
    }

    fn dot(&mut self, x: &[Id], y: &[Id]) -> Id {
        self.sum(x.len(), |lane| [x[lane], y[lane]])
    }

    fn length(&mut self, x: &[Id]) -> Id {
        if let [only] = *x {
            return self.abs(only);
        }
        let square = self.dot(x, x);
        self.alu(Alu::Sqrt, [square])
    }

    /// The determinant of the columns and rows whose bits are set, expanded along the first of those columns.
    fn minor(&mut self, matrix: &[Id], size: usize, columns: u32, rows: u32) -> Id {
        let mut sum = None;
        for (nth, row) in (0..size).filter(|row| rows >> row & 1 == 1).enumerate() {
            let rest = self.minor(matrix, size, columns & (columns - 1), rows & !(1 << row));
            let term = self.alu(Alu::FMul, [matrix[columns.trailing_zeros() as usize * size + row], rest]);
            sum = Some(sum.map_or(term, |sum| self.alu(if nth % 2 == 0 { Alu::FAdd } else { Alu::FSub }, [sum, term])));
        }
        sum.unwrap_or_else(|| self.float(1.0))
    }

    fn inverse(&mut self, matrix: &[Id], size: usize) -> Scalars {
        let all = (1 << size) - 1;
        let determinant = self.minor(matrix, size, all, all);
        self.each(matrix.len(), |g, cell| {
            let (column, row) = (cell / size, cell % size);
            let minor = g.minor(matrix, size, all & !(1 << row), all & !(1 << column));
            let cofactor = if (column + row) % 2 == 0 { minor } else { g.negate(minor) };
            g.alu(Alu::FDiv, [cofactor, determinant])
        })
    }

    fn refract(&mut self, incident: &[Id], normal: &[Id], eta: Id) -> Scalars {
        let (cosine, one, eta_squared) = (self.dot(normal, incident), self.float(1.0), self.alu(Alu::FMul, [eta, eta]));
        let sine_squared = self.alu(Alu::NegMulAdd, [cosine, cosine, one]);
        let k = self.alu(Alu::NegMulAdd, [eta_squared, sine_squared, one]);
        let (is_reflected, root) = (self.alu(Alu::FLess, [k, Id::ZERO]), self.alu(Alu::Sqrt, [k]));
        let scale = self.alu(Alu::MulAdd, [eta, cosine, root]);
        self.each(normal.len(), |g, lane| {
            let along = g.alu(Alu::FMul, [scale, normal[lane]]);
            let refracted = g.alu(Alu::MulSub, [eta, incident[lane], along]);
            g.alu(Alu::Select, [is_reflected, Id::ZERO, refracted])
        })
    }

    fn each(&mut self, count: usize, mut scalar: impl FnMut(&mut Graph, usize) -> Id) -> Scalars {
        (0..count).map(|index| scalar(self, index)).collect()
    }

    /// `if_equal` where `index` is `lane`, and else `otherwise`.
    fn pick(&mut self, index: Id, lane: usize, if_equal: Id, otherwise: Id) -> Id {
        let is_equal = self.with_bits(Alu::IEqual, index, lane as u32);
        self.alu(Alu::Select, [is_equal, if_equal, otherwise])
    }

    /// An operation that mixes lanes. Its first operand has `rows` lanes in a column, and its result `size` scalars.
    fn whole(&mut self, op: Op, args: &[Scalars], rows: usize, size: usize) -> Option<Scalars> {
        use Op::*;
        let columns = args[0].len() / rows.max(1);
        let one = |id| Scalars::from_elem(id, 1);
        Some(match (op, args) {
            (Any, [x]) => one(self.fold(Alu::Or, x)),
            (All, [x]) => one(self.fold(Alu::And, x)),
            (VectorExtractDynamic, [x, index]) => {
                one((1..rows).fold(x[0], |rest, lane| self.pick(index[0], lane, x[lane], rest)))
            }
            (VectorInsertDynamic, [x, part, index]) => {
                self.each(size, |g, lane| g.pick(index[0], lane, part[0], x[lane]))
            }
            (Transpose, [m]) => (0..size).map(|cell| m[cell % columns * rows + cell / columns]).collect(),
            (Dot, [x, y]) => one(self.dot(x, y)),
            (OuterProduct, [x, y]) => self.each(size, |g, cell| g.alu(Alu::FMul, [x[cell % rows], y[cell / rows]])),
            (VectorTimesMatrix, [x, m]) => m.chunks(rows).map(|column| self.dot(x, column)).collect(),
            (MatrixTimesVector | MatrixTimesMatrix, [m, n]) => {
                self.each(size, |g, cell| g.sum(columns, |k| [m[k * rows + cell % rows], n[cell / rows * columns + k]]))
            }
            (Determinant, [m]) => one(self.minor(m, rows, (1 << rows) - 1, (1 << rows) - 1)),
            (MatrixInverse, [m]) => self.inverse(m, rows),
            (Length, [x]) => one(self.length(x)),
            (Distance, [x, y]) => {
                let difference = self.each(rows, |g, lane| g.alu(Alu::FSub, [x[lane], y[lane]]));
                one(self.length(&difference))
            }
            (Normalize, [x]) => {
                let length = self.length(x);
                self.each(size, |g, lane| g.alu(Alu::FDiv, [x[lane], length]))
            }
            (Cross, [x, y]) => self.each(size, |g, lane| {
                let (next, last) = ((lane + 1) % 3, (lane + 2) % 3);
                let right = g.alu(Alu::FMul, [y[next], x[last]]);
                g.alu(Alu::MulSub, [x[next], y[last], right])
            }),
            (FaceForward, [normal, incident, reference]) => {
                let cosine = self.dot(reference, incident);
                let faces = self.alu(Alu::FLess, [cosine, Id::ZERO]);
                self.each(size, |g, lane| {
                    let flipped = g.negate(normal[lane]);
                    g.alu(Alu::Select, [faces, normal[lane], flipped])
                })
            }
            (Reflect, [incident, normal]) => {
                let cosine = self.dot(normal, incident);
                let twice = self.with_float(Alu::FMul, cosine, 2.0);
                self.each(size, |g, lane| g.alu(Alu::NegMulAdd, [twice, normal[lane], incident[lane]]))
            }
            (Refract, [incident, normal, eta]) => self.refract(incident, normal, eta[0]),
            (IAddCarry | ISubBorrow | UMulExtended | SMulExtended, [x, y]) => self.pairs(op, x, y),
            (ModfStruct | FrexpStruct, [x]) => self.pairs(op, x, x),
            (PackSnorm4x8 | PackUnorm4x8 | PackSnorm2x16 | PackUnorm2x16 | PackHalf2x16, [x]) => {
                let fields = self.each(rows, |g, lane| g.pack(op, x[lane], 32 / rows as u32, lane as u32));
                one(self.fold(Alu::Or, &fields))
            }
            (UnpackSnorm4x8 | UnpackUnorm4x8 | UnpackSnorm2x16 | UnpackUnorm2x16 | UnpackHalf2x16, [x]) => {
                self.each(size, |g, lane| g.unpack(op, x[0], 32 / size as u32, lane as u32))
            }
            _ => return None,
        })
    }

    /// An operation with two results: all lanes of the first, then all of the second.
    pub fn pairs(&mut self, op: Op, x: &[Id], y: &[Id]) -> Scalars {
        self.each(2 * x.len(), |g, at| g.pair(op, x[at % x.len()], y[at % x.len()])[at / x.len()])
    }

    fn pack(&mut self, op: Op, value: Id, width: u32, lane: u32) -> Id {
        let is_signed = matches!(op, Op::PackSnorm4x8 | Op::PackSnorm2x16);
        let field = if op == Op::PackHalf2x16 {
            self.alu(Alu::FloatToHalf, [value])
        } else {
            let [low, high] = [if is_signed { -1.0 } else { 0.0 }, 1.0].map(|limit| self.float(limit));
            let clamped = self.alu(Alu::Clamp, [value, low, high]);
            let scaled = self.with_float(Alu::FMul, clamped, ((1 << (width - u32::from(is_signed))) - 1) as f32);
            let integer = self.chain(scaled, &[Alu::Round, Alu::FloatToSigned]);
            self.with_bits(Alu::And, integer, (1 << width) - 1)
        };
        self.with_bits(Alu::ShiftLeft, field, width * lane)
    }

    fn unpack(&mut self, op: Op, word: Id, width: u32, lane: u32) -> Id {
        let is_signed = matches!(op, Op::UnpackSnorm4x8 | Op::UnpackSnorm2x16);
        let topmost = self.with_bits(Alu::ShiftLeft, word, 32 - width * (lane + 1));
        let field =
            self.with_bits(if is_signed { Alu::ShiftRightSigned } else { Alu::ShiftRight }, topmost, 32 - width);
        if op == Op::UnpackHalf2x16 {
            return self.alu(Alu::HalfToFloat, [field]);
        }
        let number = self.alu(Alu::SignedToFloat, [field]);
        let scaled = self.with_float(Alu::FDiv, number, ((1 << (width - u32::from(is_signed))) - 1) as f32);
        self.with_float(Alu::FMax, scaled, -1.0)
    }
}
