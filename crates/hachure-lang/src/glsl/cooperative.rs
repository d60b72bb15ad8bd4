//! Cooperative matrices, which the invocations of a subgroup hold and multiply together.

use crate::Span;
use crate::builtin::{Builtin, Call, Passing};
use crate::diagnostic::error;
use crate::feature::Feature;
use crate::language::ForeignUse;
use crate::lexer::Kind;
use crate::lower::{by_kind, foreign_type};
use crate::parse::Parser;
use crate::qualifier::Words;
use crate::tree::{ExprId, ExprKind, Facts, FunctionId, Operator, Storage, Traits};
use crate::ty::Ty;
use hachure_ir::{Args, Builder, Capability, Const, Module, Op, Scalar, Type, TypeId, Value, ValueKind, lit};

pub const MATRIX: Ty = Ty::template(0);

/// The uses of a matrix.
const LEFT: u32 = 0;
const RIGHT: u32 = 1;
const SUM: u32 = 2;

#[derive(Clone, Copy)]
pub enum Function {
    Load,
    Store,
    MultiplyAdd,
    Reduce,
    PerElement,
    Transpose,
}

impl Function {
    pub fn of(text: &str) -> Option<Function> {
        Some(match text {
            "coopMatLoad" => Function::Load,
            "coopMatStore" => Function::Store,
            "coopMatMulAdd" => Function::MultiplyAdd,
            "coopMatReduceNV" => Function::Reduce,
            "coopMatPerElementNV" => Function::PerElement,
            "coopMatTransposeNV" => Function::Transpose,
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
        (module.types[id].op == Op::TypeCooperativeMatrixKHR).then_some(())?;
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

/// The component of an expression, if it is a cooperative matrix.
pub fn component_of(p: &Parser<'_>, expr: ExprId) -> Option<TypeId> {
    shape(p, expr).map(|shape| shape.component)
}

/// Whether two sizes are known to differ. Those that can be specialized may yet turn out equal.
fn differ(p: &Parser<'_>, &(one, other): &(Value, Value)) -> bool {
    one != other && [one, other].iter().all(|&each| !p.module.consts.is_spec(each))
}

/// The components of a matrix type and of a matrix, if that can be converted to the type.
pub fn converted_components(p: &Parser<'_>, ty: Ty, value: ExprId) -> Option<(TypeId, TypeId)> {
    let (to, from) = (Shape::of(p.module, ty)?, shape(p, value)?);
    let may_change_role = p.has(Feature::Tensors) && p.module.consts.as_u32(from.role) == Some(SUM);
    let role = if may_change_role { to.role } else { from.role };
    (Shape { component: to.component, role, ..from } == to).then_some((to.component, from.component))
}

/// Declares what the conversion of a value needs if that changes a matrix's use, and says whether it does.
pub fn note_conversion(b: &mut Builder<'_>, value: Value, to: TypeId) -> bool {
    let [from, to] = [b.type_of(value), to].map(|ty| Shape::of_id(b.module, ty).map(|shape| shape.role));
    if from != to {
        b.module.require(Capability::CooperativeMatrixConversionsNV);
    }
    from != to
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
    } else if (args.len(), operands.len()) != (4, 5) || !component.id().is_scalar() || component.id().bits() < 8 {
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
        ForeignUse::Prefix(Kind::Operator(Operator::Subtract), matrix) => shape(p, matrix)
            .filter(|shape| !shape.component.is_encoded())
            .map(|_| p.call_code(by_component!(FNegate SNegate SNegate), p.tree[matrix].ty, &[matrix], span)),
        ForeignUse::Binary(operator, left, right) => binary(p, operator, left, right, span),
        ForeignUse::Index(matrix, index) => {
            Some(element_of(p, matrix, Ty::of(shape(p, matrix)?.component), index, span))
        }
        _ => None,
    }
}

/// An element of a cooperative matrix or a long vector.
pub fn element_of(p: &mut Parser<'_>, whole: ExprId, ty: Ty, index: ExprId, span: Span) -> ExprId {
    static ELEMENT: Builtin = Builtin::code(element);
    static PICK: Builtin = Builtin::code(pick).guarded();
    let Some(root) = p.tree.root(whole) else { return p.call_code(&PICK, ty, &[whole, index], span) };
    p.tree[root].facts |= Facts::ADDRESSED;
    let address = p.argument(whole, p.tree[whole].ty, Passing::Address);
    let pointer = p.call_code(&ELEMENT, ty, &[address, index], span);
    p.node(ExprKind::Pointee(root, pointer), ty, span, &[pointer], Traits::EFFECT)
}

fn construct(p: &mut Parser<'_>, ty: Ty, value: ExprId, span: Span) -> Option<ExprId> {
    static FILL: Builtin = Builtin::code(|b, call| b.emit(Op::CompositeConstruct, call.result, call.args));
    static CONVERT: Builtin = Builtin::code(convert);
    let to = Shape::of(p.module, ty)?;
    if shape(p, value).is_some() {
        return converted_components(p, ty, value).map(|_| p.call_code(&CONVERT, ty, &[value], span));
    }
    let scalar = p.tree[value].ty.id().is_scalar().then(|| p.convert(value, Ty::of(to.component)))?;
    match (ty, p.tree[scalar].constant()) {
        // A constant of a foreign type is written even if nothing uses it, so only a global's initializer becomes one.
        (Ty::Foreign(id), Some(value)) if p.function.is_none() => {
            let op = if p.module.consts.is_spec(value) { Op::SpecConstantComposite } else { Op::ConstantComposite };
            let matrix = p.module.consts.add_spec(id, Const::Foreign(op, &[value]), Default::default());
            Some(p.constant(matrix, ty, span))
        }
        _ => Some(p.call_code(&FILL, ty, &[scalar], span)),
    }
}

fn binary(p: &mut Parser<'_>, operator: Operator, left: ExprId, right: ExprId, span: Span) -> Option<ExprId> {
    static SCALE: Builtin = Builtin::code(scale);
    let matrix = if shape(p, left).is_some() { left } else { right };
    let (ty, component) = (p.tree[matrix].ty, Ty::of(shape(p, matrix)?.component));
    let code = match operator {
        _ if component.id().is_encoded() => return None,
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
        _ => return transform(p, function, args, span),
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

    let sizes =
        [(left.columns, right.rows), (left.rows, sum.rows), (right.columns, sum.columns), (left.scope, sum.scope)];
    if sizes.iter().any(|pair| differ(p, pair))
        || shapes.map(|each| p.module.consts.as_u32(each.role)) != [LEFT, RIGHT, SUM].map(Some)
    {
        return None;
    }
    let signs =
        (0..).zip([left, right, sum, sum]).map(|(bit, each)| u32::from(each.component.is_signed()) << bit).sum::<u32>();
    let mask = signs | more.first().and_then(|&more| p.natural(more, "this argument")).unwrap_or(0) & SATURATING;
    let mut operands = matrices.to_vec();
    operands.extend((mask != 0).then(|| p.constant(lit(mask), Ty::Void, span)));
    Some(p.call_code(&MULTIPLY_ADD, p.tree[matrices[2]].ty, &operands, span))
}

/// A function of `GL_NV_cooperative_matrix2` that sets its first argument from the matrix in its second.
fn transform(p: &mut Parser<'_>, function: Function, args: &[ExprId], span: Span) -> Option<ExprId> {
    macro_rules! setting {
        ($op:ident) => {{
            static CODE: Builtin = Builtin::code(|b, call| set_output(b, Op::$op, call)).impure();
            &CODE
        }};
    }
    const TWO_BY_TWO: u32 = 4;
    let (&[result, matrix], more) = args.split_first_chunk().filter(|_| p.has(Feature::Tensors))?;
    let (to, from) = (shape(p, result)?, shape(p, matrix)?);
    let (element, roles) = (Ty::of(from.component), [from, to].map(|each| p.module.consts.as_u32(each.role)));
    let (mut operands, mut sizes) = (vec![result, matrix], vec![(to.scope, from.scope)]);
    let code = match (function, more) {
        (Function::Transpose, []) if roles == [Some(SUM), Some(RIGHT)] => {
            sizes.extend([(to.rows, from.columns), (to.columns, from.rows)]);
            setting!(CooperativeMatrixTransposeNV)
        }
        (Function::Reduce, &[mask, combine]) if roles == [Some(SUM); 2] && to.component == from.component => {
            let mask = p.natural(mask, "the mask of a reduction").filter(|mask| (1..=TWO_BY_TWO).contains(mask))?;
            let mut half = |size| p.module.consts.as_u32(size).map(|size| p.module.consts.u32(size / 2));
            match mask {
                1 => sizes.push((to.rows, from.rows)),
                2 => sizes.push((to.columns, from.columns)),
                TWO_BY_TWO => sizes.extend(
                    [(to.rows, from.rows), (to.columns, from.columns)]
                        .into_iter()
                        .filter_map(|(to, from)| Some((to, half(from)?))),
                ),
                _ => {}
            }
            operands.push(p.constant(lit(mask), Ty::Void, span));
            operands.push(callback(p, combine, &|_, result, params| result == element && params == [element; 2])?);
            setting!(CooperativeMatrixReduceNV)
        }
        (Function::PerElement, &[operation, ref extra @ ..]) if to == from => {
            // Of a further matrix the function is given the element at the same place.
            let passed =
                extra.iter().map(|&arg| if p.tree[arg].ty == p.tree[matrix].ty { element } else { p.tree[arg].ty });
            let wanted: Vec<Ty> = [Ty::UINT, Ty::UINT, element].into_iter().chain(passed).collect();
            operands.push(callback(p, operation, &|_, result, params| result == element && params == wanted)?);
            operands.extend(extra);
            setting!(CooperativeMatrixPerElementOpNV)
        }
        _ => return None,
    };
    if to.component != from.component || sizes.iter().any(|pair| differ(p, pair)) {
        return None;
    }
    operands[0] = p.argument(result, p.tree[result].ty, Passing::Out);
    Some(p.call_code(code, Ty::Void, &operands, span))
}

/// The overload of a function's name whose result and parameters pass a test, as an operand.
pub fn callback(p: &mut Parser<'_>, name: ExprId, fits: &dyn Fn(&Parser<'_>, Ty, &[Ty]) -> bool) -> Option<ExprId> {
    let (ExprKind::Function(newest), span) = (p.tree[name].kind, p.tree[name].span) else { return None };
    let is_it = |&id: &FunctionId| {
        let function = &p.tree[id];
        let params: Vec<Ty> = function.params().map(|param| p.tree[param].ty).collect();
        function.params().all(|param| p.passing(param) == Passing::Value)
            && !function.qualifiers.has(Words::SPIRV_INSTRUCTION)
            && fits(p, function.result, &params)
    };
    let Some(id) = p.overloads(Some(newest)).find(is_it) else {
        error!(p, span, "`{}` does not take and return what this call needs", &p.names[p.tree[newest].name]);
        return Some(p.poison(span));
    };
    p.tree.calls.push((id, span));
    Some(p.leaf(ExprKind::Function(id), Ty::FUNCTION, span, Traits::RUN_TIME))
}

fn set_output(b: &mut Builder<'_>, op: Op, call: Call<'_>) -> Value {
    let (&output, inputs) = call.args.split_first().expect("an output");
    let matrix = b.emit(op, b.pointee(output), inputs);
    b.store(output, matrix);
    Value::NONE
}

/// The component of a cooperative matrix. Any other type is its own.
pub fn component(b: &Builder<'_>, ty: TypeId) -> TypeId {
    Shape::of_id(b.module, ty).map_or(ty, |shape| shape.component)
}

fn with_component(b: &mut Builder<'_>, matrix: TypeId, component: TypeId) -> TypeId {
    let Shape { scope, rows, columns, role, .. } = Shape::of_id(b.module, matrix).expect("a cooperative matrix");
    foreign_type(b.module, Op::TypeCooperativeMatrixKHR, &[component.into(), scope, rows, columns, role])
}

fn element(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let (class, _) = b.module.types.as_pointer(b.type_of(call.args[0])).expect("a pointer");
    let pointer = b.module.types.pointer(class, call.result);
    b.emit(Op::AccessChain, pointer, call.args)
}

/// An element of a matrix that is in no variable.
fn pick(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let &[matrix, index] = call.args else { unreachable!("an element has one index") };
    let variable = b.variable(b.type_of(matrix));
    b.store(variable, matrix);
    let pointer = element(b, Call { args: &[variable, index], ..call });
    b.load(pointer)
}

fn scale(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let matrix = usize::from(b.type_of(call.args[0]) != call.result);
    b.emit(Op::MatrixTimesScalar, call.result, &[call.args[matrix], call.args[1 - matrix]])
}

fn convert(b: &mut Builder<'_>, call: Call<'_>) -> Value {
    let [from, to] = [b.type_of(call.args[0]), call.result].map(|matrix| component(b, matrix));
    let changes_role = note_conversion(b, call.args[0], call.result);
    let op = match from.is_real() {
        _ if from == to && changes_role => Op::CooperativeMatrixConvertNV,
        _ if from == to => return call.args[0],
        true if to.is_real() => Op::FConvert,
        true => by_kind(to, [Op::Nop, Op::ConvertFToS, Op::ConvertFToU]),
        false if to.is_real() => by_kind(from, [Op::Nop, Op::ConvertSToF, Op::ConvertUToF]),
        false if from.bits() == to.bits() && changes_role => {
            let between = with_component(b, call.result, from);
            let moved = b.emit(Op::CooperativeMatrixConvertNV, between, call.args);
            return b.emit(Op::Bitcast, call.result, &[moved]);
        }
        false if from.bits() == to.bits() => Op::Bitcast,
        false if from.is_signed() => Op::SConvert,
        // An unsigned conversion must give an unsigned result.
        false if to.is_signed() => {
            let between = with_component(b, call.result, Scalar::int(to.bits(), false).expect("an integer").ty());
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
