//! How built-in functions are declared and matched. A row of a table stands for a whole family of overloads.

pub mod common;
pub mod texture;

use crate::Span;
use crate::diagnostic::error;
use crate::feature::{Feature, Stages};
use crate::names::Name;
use crate::parse::Parser;
use crate::qualifier::Precision;
use crate::tree::{ExprId, ExprKind, Operation, Traits};
use crate::ty::{Grade, Ty};
use hachure_ir::{Builder, Op, Scalar, TypeId, Value};
use smallvec::SmallVec;

/// The rows of one name in a language's tables.
pub type Overloads = [&'static [(&'static str, Builtin)]; 2];

/// How an argument reaches its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    /// By value, and a constant expression.
    Constant,
    /// The same, and no specialization constant.
    Known,
    Out,
    InOut,
    /// As a pointer.
    Address,
    /// The same, of a variable that may be changed through it.
    Reference,
    /// As a pointer to the global of one of these storage classes whose location the argument is.
    Located([u16; 2]),
    /// As a pointer into memory that invocations share.
    Atomic,
    /// The same, and only read.
    AtomicRead,
    /// As a pointer to an input.
    Input,
}

/// A type in a signature, in terms of the generic type `T` that a call picks.
#[derive(Clone, Copy, Debug)]
pub enum Param {
    /// `T`, a scalar or vector.
    Any,
    /// `T`, a vector.
    Vector,
    /// `T`, a matrix.
    Matrix,
    Square,
    Transposed,
    /// A column and a row of the matrix `T`.
    Column,
    Row,
    /// `T`, or its component, which is then copied to each lane.
    Spread,
    /// A vector of `T`'s component, or for 1 the component.
    Lanes(u32),
    /// The shape of `T`, with this component.
    Like(Scalar),
    Fixed(Ty),
    Passed(Passing, &'static Param),
}

/// What a built-in is called with.
pub struct Call<'a> {
    pub result: TypeId,
    pub args: &'a [Value],
    /// The stage. A compute shader whose invocations are grouped for derivatives counts as a fragment shader too.
    pub stage: Stages,
}

impl Call<'_> {
    /// Whether there are other invocations to take derivatives from.
    pub fn has_neighbours(&self) -> bool {
        self.stage.contains(Stages::FRAGMENT)
    }
}

/// How a built-in becomes code.
#[derive(Clone, Copy, Debug)]
pub enum Code {
    Op(Op),
    /// By the first argument's component: float, signed, unsigned.
    ByKind([Op; 3]),
    /// A derivative, which for a constant is the constant 0.
    Derivative(Op),
    Custom(fn(&mut Builder<'_>, Call<'_>) -> Value),
}

#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    /// The components that `T` may have.
    family: &'static [Ty],
    result: Param,
    params: &'static [Param],
    pub code: Code,
    needs: Feature,
    stages: Stages,
    traits: Traits,
    is_high_precision: bool,
}

impl Builtin {
    pub const fn new(family: &'static [Ty], result: Param, params: &'static [Param], code: Code) -> Builtin {
        let (needs, stages, traits) = (Feature::Always, Stages::all(), Traits::empty());
        Builtin { family, result, params, code, needs, stages, traits, is_high_precision: false }
    }

    /// One without a generic type.
    pub const fn fixed(result: Ty, params: &'static [Param], code: Code) -> Builtin {
        Builtin::new(&[Ty::FLOAT], Param::Fixed(result), params, code)
    }

    /// One for [`Parser::call_code`].
    pub const fn code(code: fn(&mut Builder<'_>, Call<'_>) -> Value) -> Builtin {
        Builtin::fixed(Ty::Void, &[], Code::Custom(code))
    }

    /// Whether it has no signature, as those for [`Parser::call_code`] have none.
    pub fn is_bare(&self) -> bool {
        self.params.is_empty()
    }

    pub const fn needs(self, needs: Feature) -> Builtin {
        Builtin { needs, ..self }
    }

    pub const fn only(self, stages: Stages) -> Builtin {
        Builtin { stages, ..self }
    }

    /// It does more than compute a result from its arguments.
    pub const fn impure(self) -> Builtin {
        Builtin { traits: Traits::EFFECT, ..self }
    }

    /// It must be called only where the program says so, though its result may be a constant.
    pub const fn guarded(self) -> Builtin {
        Builtin { traits: Traits::GUARDED, ..self }
    }

    /// Its result has full precision, whatever its arguments have.
    pub const fn high(self) -> Builtin {
        Builtin { is_high_precision: true, ..self }
    }

    /// The shape of `T` that some arguments suggest, unless they rule this row out.
    fn shape(&self, args: &[Ty]) -> Option<TypeId> {
        for (index, (param, arg)) in self.params.iter().zip(args).enumerate() {
            let id = arg.id();
            let fits = match param.unwrap().1 {
                Param::Any | Param::Like(_) => id.columns() == 1,
                Param::Vector => id.is_vector(),
                Param::Matrix => id.is_matrix(),
                Param::Square => id.is_matrix() && id.lanes() == id.columns(),
                Param::Column => {
                    let row = args.get(index + 1)?.id();
                    return (id.is_vector() && row.is_vector()).then(|| Scalar::F32.matrix(row.lanes(), id.lanes()));
                }
                _ => continue,
            };
            return fits.then_some(id);
        }
        Some(TypeId::F32)
    }

    /// Whether one of its overloads has exactly these parameters.
    pub fn has_signature(&self, params: &[Ty]) -> bool {
        let matches = |generic: Ty| self.params.iter().zip(params).all(|(param, &ty)| param.of(generic, ty) == ty);
        let shape = self.shape(params).filter(|_| params.len() == self.params.len());
        shape.is_some_and(|shape| self.family.iter().any(|component| matches(component.shaped(shape))))
    }
}

impl Param {
    #[inline]
    fn unwrap(self) -> (Passing, Param) {
        if let Param::Passed(passing, inner) = self { (passing, *inner) } else { (Passing::Value, self) }
    }

    /// The type that it stands for when `T` is `generic`, and the argument has the type `arg`.
    #[inline]
    fn of(self, generic: Ty, arg: Ty) -> Ty {
        let id = generic.id();
        match self.unwrap().1 {
            Param::Spread if arg.id().is_scalar() => generic.component(),
            Param::Transposed => generic.shaped(Scalar::F32.matrix(id.lanes(), id.columns())),
            Param::Column => generic.with_lanes(id.lanes()),
            Param::Row => generic.with_lanes(id.columns()),
            Param::Lanes(lanes) => generic.with_lanes(lanes),
            Param::Like(scalar) => Ty::of(id.with_scalar(scalar)),
            Param::Fixed(ty) => ty,
            _ => generic,
        }
    }
}

/// An overload that fits a call.
pub struct Candidate {
    pub cost: u32,
    builtin: &'static Builtin,
    generic: Ty,
}

impl Candidate {
    /// Whether it means the same for vectors of any length.
    pub fn is_lanewise(&self) -> bool {
        self.builtin.params.iter().chain([&self.builtin.result]).all(|param| match param.unwrap() {
            (Passing::Input, _) => false,
            (_, Param::Fixed(ty)) => ty.id().lanes() <= 1,
            (_, param) => !matches!(param, Param::Lanes(2..) | Param::Column),
        })
    }
}

/// What makes an overload that the version lacks lose against any that it has.
const LACKING: u32 = 1 << 16;

impl Parser<'_> {
    fn builtins(&self, name: Name) -> impl Iterator<Item = &'static Builtin> + use<> {
        self.language.builtin_functions(&self.names[name]).into_iter().flatten().map(|(_, builtin)| builtin)
    }

    pub fn best_builtin(&self, name: Name, args: &[ExprId]) -> Option<Candidate> {
        let types: SmallVec<[Ty; 6]> = args.iter().map(|&arg| self.tree[arg].ty).collect();
        let mut best: Option<Candidate> = None;
        for builtin in self.builtins(name).filter(|builtin| builtin.params.len() == args.len()) {
            let Some(shape) = builtin.shape(&types) else { continue };
            let penalty = if self.has(builtin.needs) { 0 } else { LACKING };
            for generic in builtin.family.iter().map(|component| component.shaped(shape)) {
                let pairs = builtin.params.iter().zip(&types);
                let cost: Option<u32> =
                    pairs.map(|(param, &arg)| self.passing_cost(arg, param.of(generic, arg), param.unwrap().0)).sum();
                match cost.map(|cost| cost + penalty) {
                    Some(0) => return Some(Candidate { cost: 0, builtin, generic }),
                    Some(cost) if best.as_ref().is_none_or(|best| cost < best.cost) => {
                        best = Some(Candidate { cost, builtin, generic })
                    }
                    _ => {}
                }
            }
        }
        best
    }

    pub fn call_builtin(&mut self, name: Name, candidate: &Candidate, args: &[ExprId], span: Span) -> ExprId {
        let &Candidate { builtin, generic, .. } = candidate;
        // Some lanes of an input have no pointer, so all are interpolated.
        if let [Param::Passed(Passing::Input, _), ..] = builtin.params
            && let ExprKind::Swizzle(input, lanes) = self.tree[args[0]].kind
        {
            let whole = Candidate { generic: self.tree[input].ty, ..*candidate };
            let call = self.call_builtin(name, &whole, &[&[input], &args[1..]].concat(), span);
            return self.swizzle(call, lanes, span);
        }
        if !self.has(builtin.needs) {
            let signature = self.signature(name, args.iter().map(|&arg| self.tree[arg].ty)).replace('$', "");
            self.lacks(builtin.needs, span, &signature);
        }
        let is_derivable = || matches!(builtin.code, Code::Derivative(_)) && self.has_derivatives();
        if !builtin.stages.contains(self.stage) && !is_derivable() {
            error!(self, span, "{} shader cannot call `{}`", self.stage.name(), &self.names[name]);
        }
        let mut result = builtin.result.of(generic, Ty::Void);
        // What is computed from literals alone adapts to its place as they do.
        if result == generic && args.iter().all(|&arg| self.tree[arg].ty.grade() == Grade::Literal) && !args.is_empty()
        {
            result = Ty::Numeric(result.id(), Grade::Literal);
        }
        let mut operands = SmallVec::<[ExprId; 6]>::new();
        for (&param, &arg) in builtin.params.iter().zip(args) {
            let operand = self.argument(arg, param.of(generic, self.tree[arg].ty), param.unwrap().0);
            let is_spread = matches!(param, Param::Spread) && self.tree[operand].ty != generic;
            operands.push(if is_spread { self.construct(generic, &[operand], span) } else { operand });
        }
        let kind = ExprKind::Apply(Operation::Builtin(builtin), self.tree.expr_list(&operands));
        let call = self.node(kind, result, span, &operands, builtin.traits);
        if builtin.is_high_precision {
            self.tree[call].precision = Precision::High;
        }
        call
    }

    /// Whether the stage may take derivatives, and so choose a level of detail.
    pub fn has_derivatives(&self) -> bool {
        self.stage == Stages::FRAGMENT || Stages::GROUPED.contains(self.stage) && self.has(Feature::ComputeDerivatives)
    }

    /// A call of some code that stands in no table, whose operands have been checked.
    pub fn call_code(&mut self, code: &'static Builtin, result: Ty, operands: &[ExprId], span: Span) -> ExprId {
        let kind = ExprKind::Apply(Operation::Builtin(code), self.tree.expr_list(operands));
        self.node(kind, result, span, operands, code.traits | Traits::RUN_TIME)
    }

    /// Calls a built-in that the language itself needs.
    pub fn call_by_name(&mut self, text: &str, args: &[ExprId], span: Span) -> Option<ExprId> {
        let name = self.names.intern(text);
        let candidate = self.best_builtin(name, args)?;
        Some(self.call_builtin(name, &candidate, args, span))
    }

    /// The overloads that come closest to some arguments, for a diagnostic.
    pub fn builtin_signatures(&self, name: Name, args: &[ExprId]) -> Vec<String> {
        let types: Vec<Ty> = args.iter().map(|&arg| self.tree[arg].ty).collect();
        let signature = |builtin: &Builtin| {
            let generic = builtin.family[0].shaped(builtin.shape(&types)?);
            Some(self.signature(name, builtin.params.iter().map(|param| param.of(generic, Ty::Void))))
        };
        self.builtins(name).filter(|builtin| self.has(builtin.needs)).filter_map(signature).collect()
    }

    /// Whether this version has a built-in of a name.
    pub fn has_builtin(&self, name: Name) -> bool {
        self.builtins(name).any(|builtin| self.has(builtin.needs) && builtin.stages.contains(self.stage))
    }

    /// Whether the language has a built-in with exactly this function's name and parameters.
    pub fn is_builtin_signature(&self, function: crate::tree::FunctionId) -> bool {
        let function = &self.tree[function];
        let types: SmallVec<[Ty; 6]> = function.params().map(|param| self.tree[param].ty).collect();
        self.builtins(function.name).any(|builtin| self.has(builtin.needs) && builtin.has_signature(&types))
    }
}
