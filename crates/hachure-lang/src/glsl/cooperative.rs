//! Cooperative matrices, which the invocations of a subgroup hold and multiply together.

use crate::Span;
use crate::builtin::{Builtin, Call, Passing};
use crate::diagnostic::error;
use crate::feature::Feature;
use crate::language::ForeignUse;
use crate::lower::{by_kind, foreign_type};
use crate::parse::Parser;
use crate::tree::{ExprId, ExprKind, Facts, Operator, Storage, Traits};
use crate::ty::Ty;
use hachure_ir::{Args, Builder, Module, Op, Scalar, Type, TypeId, Value, ValueKind, lit};

#[derive(Clone, Copy)]
pub enum Function {
    Load,
    Store,
    MultiplyAdd,
}

impl Function {
    pub fn of(text: &str) -> Option<Function> {
        Some(match text {
            "coopMatLoad" => Function::Load,
            "coopMatStore" => Function::Store,
            "coopMatMulAdd" => Function::MultiplyAdd,
            _ => return None,
        })
    }
}

/// The arguments of a matrix's type.
#[derive(Clone, Copy, PartialEq)]
struct Shape {
    component: TypeId,
    scope: Value,
    rows: Value,
    columns: Value,
    /// Whether it is the left factor, the right one or the sum.
    role: Value,
}

impl Shape {
    fn of_id(module: &Module, id: TypeId) -> Option<Shape> {
        let Type::Foreign(id) = module.types.get(id) else { return None };
        let [component, scope, rows, columns, role] = module.types[id].args[..] else { return None };
        let ValueKind::Type(component) = component.kind() else { return None };
        Some(Shape { component, scope, rows, columns, role })
    }

    fn of(module: &Module, ty: Ty) -> Option<Shape> {
        if let Ty::Foreign(id) = ty { Shape::of_id(module, id) } else { None }
    }
}

fn shape(p: &Parser<'_>, expr: ExprId) -> Option<Shape> {
    Shape::of(p.module, p.tree[expr].ty)
}

/// The type for `coopmat<component, scope, rows, columns, role>`.
pub fn instantiate(p: &mut Parser<'_>, component: Ty, args: &[ExprId], span: Span) -> Ty {
    let mut operands = Args::from_slice(&[component.id().into()]);
    for &arg in args {
        let arg = p.integer(arg, "an argument of `coopmat`");
        let arg = if p.known(arg).is_some() { p.convert(arg, Ty::UINT) } else { arg };
        operands.extend(p.tree[arg].constant());
    }
    if component == Ty::Error || p.is_poisoned(args) {
        return Ty::Error;
    } else if (args.len(), operands.len()) != (4, 5) || !component.id().is_scalar() || component == Ty::BOOL {
        error!(p, span, "`coopmat` takes the type of a number, and then four constants")
            .help("they are its scope, rows, columns and use");
        return Ty::Error;
    }
    Ty::Foreign(foreign_type(p.module, Op::TypeCooperativeMatrixKHR, &operands))
}

macro_rules! by_component {
    ($($op:ident)+) => {{
        static CODE: Builtin = Builtin::code(|b, call| b.emit(by_kind(component(b, call.result), [$(Op::$op),+]), call.result, call.args));
        &CODE
    }};
}

pub fn operate(p: &mut Parser<'_>, usage: ForeignUse<'_>, span: Span) -> Option<ExprId> {
    match usage {
        ForeignUse::Construct(ty, &[value]) => construct(p, ty, value, span),
        ForeignUse::Negate(matrix) => shape(p, matrix)
            .map(|_| p.call_code(by_component!(FNegate SNegate SNegate), p.tree[matrix].ty, &[matrix], span)),
        ForeignUse::Binary(operator, left, right) => binary(p, operator, left, right, span),
        ForeignUse::Index(matrix, index) => {
            static ELEMENT: Builtin = Builtin::code(element);
            let (ty, root) = (Ty::of(shape(p, matrix)?.component), p.tree.root(matrix)?);
            p.tree[root].facts |= Facts::ADDRESSED;
            let address = p.argument(matrix, p.tree[matrix].ty, Passing::Address);
            let pointer = p.call_code(&ELEMENT, ty, &[address, index], span);
            Some(p.node(ExprKind::Pointee(root, pointer), ty, span, &[pointer], Traits::EFFECT))
        }
        ForeignUse::Construct(..) => None,
    }
}

fn construct(p: &mut Parser<'_>, ty: Ty, value: ExprId, span: Span) -> Option<ExprId> {
    static FILL: Builtin = Builtin::code(|b, call| b.emit(Op::CompositeConstruct, call.result, call.args));
    static CONVERT: Builtin = Builtin::code(convert);
    let to = Shape::of(p.module, ty)?;
    if let Some(from) = shape(p, value) {
        return (Shape { component: to.component, ..from } == to).then(|| p.call_code(&CONVERT, ty, &[value], span));
    }
    let scalar = p.tree[value].ty.id().is_scalar().then(|| p.convert(value, Ty::of(to.component)))?;
    Some(p.call_code(&FILL, ty, &[scalar], span))
}

fn binary(p: &mut Parser<'_>, operator: Operator, left: ExprId, right: ExprId, span: Span) -> Option<ExprId> {
    static SCALE: Builtin = Builtin::code(scale);
    let matrix = if shape(p, left).is_some() { left } else { right };
    let (ty, component) = (p.tree[matrix].ty, Ty::of(shape(p, matrix)?.component));
    let code = match operator {
        Operator::Multiply if p.tree[left].ty != p.tree[right].ty => {
            let operands = [left, right].map(|each| if each == matrix { each } else { p.coerce(each, component) });
            return Some(p.call_code(&SCALE, ty, &operands, span));
        }
        _ if p.tree[left].ty != p.tree[right].ty => return None,
        Operator::Add => by_component!(FAdd IAdd IAdd),
        Operator::Subtract => by_component!(FSub ISub ISub),
        Operator::Multiply => by_component!(FMul IMul IMul),
        Operator::Divide => by_component!(FDiv SDiv UDiv),
        _ => return None,
    };
    Some(p.call_code(code, ty, &[left, right], span))
}

/// How many elements each invocation holds.
pub fn length(p: &mut Parser<'_>, matrix: ExprId, span: Span) -> Option<ExprId> {
    static LENGTH: Builtin = Builtin::code(|b, call| b.emit(Op::CooperativeMatrixLengthKHR, call.result, call.args));
    let (Ty::Foreign(id), _) = (p.tree[matrix].ty, shape(p, matrix)?) else { return None };
    let ty = p.constant(id.into(), Ty::Void, span);
    let length = p.call_code(&LENGTH, Ty::UINT, &[ty], span);
    Some(p.convert(length, Ty::INT))
}

pub fn call(p: &mut Parser<'_>, function: Function, args: &[ExprId], span: Span) -> Option<ExprId> {
    static LOAD: Builtin = Builtin::code(load).impure();
    static STORE: Builtin = Builtin::code(store).impure();
    shape(p, *args.first().filter(|_| p.has(Feature::CooperativeMatrices))?)?;
    let (code, passing) = match function {
        Function::Load => (&LOAD, Passing::Out),
        Function::Store => (&STORE, Passing::Value),
        Function::MultiplyAdd => return multiply_add(p, args, span),
    };
    let &[matrix, array, index, stride, layout] = args else { return None };
    let (element, root) = (p.tree.types.as_array(p.tree[array].ty)?.element, p.tree.root(array)?);
    if element.id().columns() != 1 || !matches!(p.tree[root].storage, Storage::Buffer | Storage::Workgroup) {
        error!(p, p.tree[array].span, "a cooperative matrix lives in a buffer's or shared array of scalars or vectors");
    }
    let first = p.index(array, index, span);
    if passing == Passing::Value {
        p.write_to(first);
    }
    let operands = [
        p.argument(matrix, p.tree[matrix].ty, passing),
        p.node(ExprKind::Address(first), element, span, &[first], Traits::RUN_TIME),
        p.coerce(stride, Ty::UINT),
        p.argument(layout, Ty::INT, Passing::Constant),
    ];
    Some(p.call_code(code, Ty::Void, &operands, span))
}

fn multiply_add(p: &mut Parser<'_>, args: &[ExprId], span: Span) -> Option<ExprId> {
    static MULTIPLY_ADD: Builtin =
        Builtin::code(|b, call| b.emit(Op::CooperativeMatrixMulAddKHR, call.result, call.args)).impure();
    const SATURATING: u32 = 0x10;
    let (matrices, more) = args.split_first_chunk::<3>().filter(|(_, more)| more.len() <= 1)?;
    let shapes = [shape(p, matrices[0])?, shape(p, matrices[1])?, shape(p, matrices[2])?];
    let [left, right, sum] = shapes;
    // Sizes that can be specialized may yet turn out equal.
    let differ = |&(one, other): &(Value, Value)| {
        one != other && [one, other].iter().all(|&each| !p.module.consts.is_spec(each))
    };
    let sizes =
        [(left.columns, right.rows), (left.rows, sum.rows), (right.columns, sum.columns), (left.scope, sum.scope)];
    if sizes.iter().any(differ) || shapes.map(|each| p.module.consts.as_u32(each.role)) != [Some(0), Some(1), Some(2)] {
        return None;
    }
    let signs =
        (0..).zip([left, right, sum, sum]).map(|(bit, each)| u32::from(each.component.is_signed()) << bit).sum::<u32>();
    let mask = signs | more.first().and_then(|&more| p.natural(more, "this argument")).unwrap_or(0) & SATURATING;
    let mut operands = matrices.to_vec();
    operands.extend((mask != 0).then(|| p.constant(lit(mask), Ty::Void, span)));
    Some(p.call_code(&MULTIPLY_ADD, p.tree[matrices[2]].ty, &operands, span))
}

fn component(b: &Builder<'_>, matrix: TypeId) -> TypeId {
    Shape::of_id(b.module, matrix).expect("a cooperative matrix").component
}

fn element(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let (class, _) = b.module.types.as_pointer(b.type_of(call.args[0])).expect("a pointer");
    let pointer = b.module.types.pointer(class, call.result);
    b.emit(Op::AccessChain, pointer, call.args)
}

fn scale(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let matrix = usize::from(b.type_of(call.args[0]) != call.result);
    b.emit(Op::MatrixTimesScalar, call.result, &[call.args[matrix], call.args[1 - matrix]])
}

fn convert(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let [from, to] = [b.type_of(call.args[0]), call.result].map(|matrix| component(b, matrix));
    let op = match from.is_float() {
        _ if from == to => return call.args[0],
        true => by_kind(to, [Op::FConvert, Op::ConvertFToS, Op::ConvertFToU]),
        false if to.is_float() => by_kind(from, [Op::Nop, Op::ConvertSToF, Op::ConvertUToF]),
        false if from.bits() == to.bits() => Op::Bitcast,
        false if from.is_signed() => Op::SConvert,
        // An unsigned conversion must give an unsigned result.
        false if to.is_signed() => {
            let Shape { scope, rows, columns, role, .. } =
                Shape::of_id(b.module, call.result).expect("a cooperative matrix");
            let unsigned = Scalar::int(to.bits(), false).expect("an integer").ty();
            let between =
                foreign_type(b.module, Op::TypeCooperativeMatrixKHR, &[unsigned.into(), scope, rows, columns, role]);
            let resized = b.emit(Op::UConvert, between, call.args);
            return b.emit(Op::Bitcast, call.result, &[resized]);
        }
        false => Op::UConvert,
    };
    b.emit(op, call.result, call.args)
}

fn load(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let &[output, pointer, stride, layout] = call.args else { unreachable!("a load has four operands") };
    let matrix = b.emit(Op::CooperativeMatrixLoadKHR, b.pointee(output), &[pointer, layout, stride]);
    b.store(output, matrix);
    Value::NONE
}

fn store(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let &[matrix, pointer, stride, layout] = call.args else { unreachable!("a store has four operands") };
    b.emit(Op::CooperativeMatrixStoreKHR, TypeId::VOID, &[pointer, matrix, layout, stride])
}
