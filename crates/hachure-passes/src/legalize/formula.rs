//! Formulas in prefix notation, so that a lowering reads like the mathematics that it stands for.

use hachure_ir::{Args, Builder, Op, Scalar, TypeId, Value};

/// An operand of a formula. A number takes the type of the values beside it.
#[derive(Clone, Copy, Debug)]
pub enum Term {
    /// A value.
    Value(Value),
    /// A number, in every lane.
    Number(f64),
}

impl From<Value> for Term {
    fn from(value: Value) -> Term {
        Term::Value(value)
    }
}

macro_rules! numbers {
    ($($ty:ty)*) => {$(
        impl From<$ty> for Term {
            fn from(number: $ty) -> Term {
                Term::Number(number.into())
            }
        }
    )*};
}
numbers!(f64 i32 u32);

/// Emits a formula such as `(FSub x (FMul y 2.0))`. Any other expression stands in braces.
#[macro_export]
macro_rules! formula {
    ($b:ident, ($op:ident $($operand:tt)+)) => {{
        let terms = [$($crate::legalize::formula::Term::from($crate::formula!($b, $operand))),+];
        $crate::legalize::formula::apply($b, hachure_ir::Op::$op, &terms)
    }};
    ($b:ident, { $operand:expr }) => { $operand };
    ($b:ident, $operand:expr) => { $operand };
}

/// Emits one operation, and works out its type. The numbers among the terms need a value beside them.
pub fn apply(b: &mut Builder<'_>, op: Op, terms: &[Term]) -> Value {
    let typed = |term: &Term| if let Term::Value(value) = *term { Some(b.type_of(value)) } else { None };
    let own = terms[usize::from(op == Op::Select)..].iter().find_map(typed).expect("a value among the terms");
    let operand = |term: &Term| match *term {
        Term::Value(value) => value,
        Term::Number(number) => b.number(own, number),
    };
    let mut args = Args::new();
    terms.iter().map(operand).for_each(|arg| args.push(arg));
    let ty = match op {
        Op::Dot | Op::Length => own.with_lanes(1),
        Op::Any | Op::All if own.is_scalar() => return args[0],
        Op::Any | Op::All => TypeId::BOOL,
        Op::IsNan | Op::IsInf => own.with_scalar(Scalar::Bool),
        _ if (Op::IEqual..=Op::FUnordGreaterThanEqual).contains(&op) => own.with_scalar(Scalar::Bool),
        _ => own,
    };
    b.emit(op, ty, &args)
}
