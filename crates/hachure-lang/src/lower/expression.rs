//! The order in which expressions are evaluated: from left to right, and each part once.

use super::operation::compute;
use super::place::Place;
use super::{Lowerer, Pointers, Slot};
use crate::feature::{EXTRAS, Rules};
use crate::qualifier::Words;
use crate::tree::{ExprId, ExprKind, FunctionId, List, Operator, Traits};
use crate::ty::Contents;
use hachure_ir::{Args, Flags, Function, Op, StorageClass, TypeId, Value};
use smallvec::SmallVec;

/// The most operations of an arm that is computed without a branch, though it may not be needed.
const MAX_SPECULATED: u8 = 12;

impl Lowerer<'_, '_> {
    /// Sets the span and the flags for the instructions of an expression.
    #[inline]
    pub fn enter(&mut self, id: ExprId) {
        let expr = &self.tree[id];
        let mut flags = Flags::empty();
        flags.set(Flags::RELAXED, self.program.is_relaxed(expr.ty, expr.precision));
        flags.set(Flags::NON_UNIFORM, expr.traits.contains(Traits::NON_UNIFORM));
        // Whatever feeds a `precise` variable is precise too. Taking that to be all arithmetic is safe.
        let is_arithmetic = matches!(
            expr.kind,
            ExprKind::Binary(..) | ExprKind::Update { .. } | ExprKind::Apply(crate::tree::Operation::Builtin(_), _)
        );
        flags.set(Flags::PRECISE, self.tree.has_precise && is_arithmetic && expr.ty.id().is_float());
        (self.b.span, self.b.flags) = (expr.span.into(), flags);
    }

    /// Evaluates an expression whose value is not needed.
    pub fn effects(&mut self, id: ExprId) {
        if self.tree[id].traits.contains(Traits::GUARDED) {
            if self.is_place(id) { _ = self.place(id) } else { _ = self.value(id) }
        }
    }

    pub fn value(&mut self, id: ExprId) -> Value {
        match self.tree[id].kind {
            ExprKind::Const(value) => value,
            ExprKind::Variable(variable) => match self.program.slots[variable.0 as usize] {
                Slot::Value(value) => value,
                _ => self.read(id),
            },
            ExprKind::Pointee(..) => self.read(id),
            ExprKind::Function(function) => self.program.instance(self.b.module, function, Pointers::new()).into(),
            ExprKind::Member(..) | ExprKind::Index(..) | ExprKind::Swizzle(..) => self.part(id),
            ExprKind::Binary(..) => self.chain(id),
            ExprKind::Conditional(condition, if_true, if_false) => self.conditional(id, condition, [if_true, if_false]),
            ExprKind::Assign(target, value) => self.assign(target, value),
            ExprKind::Update { .. } => self.update(id),
            ExprKind::Apply(_, args) | ExprKind::Call(_, args) => self.call(id, args),
            ExprKind::Address(target) => {
                let place = self.place(target);
                self.enter(target);
                self.pointer(&place)
            }
            ExprKind::LateLength(array) => self.late_length(array),
            ExprKind::Error | ExprKind::Output { .. } => unreachable!("this has no value"),
        }
    }

    fn read(&mut self, id: ExprId) -> Value {
        let place = self.place(id);
        self.load(&place, id)
    }

    #[inline]
    fn compute(&mut self, id: ExprId, args: &[Value]) -> Value {
        let result = self.plain(self.tree[id].ty);
        self.enter(id);
        self.operate(self.tree[id].kind, result, args)
    }

    #[inline]
    fn operate(&mut self, kind: ExprKind, result: TypeId, args: &[Value]) -> Value {
        let operate = if EXTRAS && self.tree.has_long_vectors { super::long::compute } else { compute };
        operate(&mut self.b, kind, result, args, self.program.stage)
    }

    fn part(&mut self, id: ExprId) -> Value {
        if self.is_place(id) || self.needs_memory(id) {
            return self.read(id);
        }
        let args = match self.tree[id].kind {
            ExprKind::Index(base, index) => [self.value(base), self.value(index)],
            ExprKind::Member(base, _) | ExprKind::Swizzle(base, _) => [self.value(base), Value::NONE],
            _ => unreachable!("only these are parts"),
        };
        self.compute(id, &args)
    }

    /// Whether an element or column is picked by a variable index on the way to a part.
    fn needs_memory(&self, mut id: ExprId) -> bool {
        loop {
            id = match self.tree[id].kind {
                ExprKind::Index(base, index) => {
                    let is_known =
                        self.tree[index].constant().is_some_and(|value| self.b.module.consts.bits(value).is_some());
                    if !is_known {
                        return !self.tree[base].ty.id().is_vector();
                    }
                    base
                }
                ExprKind::Member(base, _) => base,
                _ => return false,
            }
        }
    }

    /// A binary operation, and in a loop all those on its left.
    fn chain(&mut self, id: ExprId) -> Value {
        let mut links = SmallVec::<[ExprId; 6]>::new();
        let mut first = id;
        while let ExprKind::Binary(_, left, _) = self.tree[first].kind {
            links.push(first);
            first = left;
        }
        let mut left = self.value(first);
        while let Some(link) = links.pop() {
            let ExprKind::Binary(operator, _, right) = self.tree[link].kind else { unreachable!("a link is binary") };
            left = match operator {
                Operator::And | Operator::Or if !self.is_cheap(right) => self.short_circuit(operator, left, right),
                Operator::Equal | Operator::NotEqual
                    if !self.b.type_of(left).is_numeric() && !self.may_unroll(self.tree[right].ty) =>
                {
                    self.b.bool(false)
                }
                _ => {
                    let right = self.value(right);
                    self.compute(link, &[left, right])
                }
            };
        }
        left
    }

    fn is_cheap(&self, id: ExprId) -> bool {
        !self.tree[id].traits.intersects(Traits::GUARDED | Traits::CONDITIONAL)
            && self.tree[id].weight <= MAX_SPECULATED
    }

    fn short_circuit(&mut self, operator: Operator, left: Value, right: ExprId) -> Value {
        let label = self.b.begin_if(left);
        for is_needed in [operator == Operator::And, operator == Operator::Or] {
            let value = if is_needed { self.value(right) } else { self.b.bool(operator == Operator::Or) };
            self.b.exit(label, &[value]);
            if is_needed == (operator == Operator::And) {
                self.b.begin_else();
            }
        }
        self.end_with(TypeId::BOOL)
    }

    /// Ends a construct that has one result, or none if `ty` is void.
    fn end_with(&mut self, ty: TypeId) -> Value {
        match self.b.end().first() {
            Some(&value) => value,
            None if ty == TypeId::VOID => Value::NONE,
            None => self.b.module.consts.undef(ty),
        }
    }

    fn conditional(&mut self, id: ExprId, condition: ExprId, arms: [ExprId; 2]) -> Value {
        let (condition, ty) = (self.value(condition), self.plain(self.tree[id].ty));
        if ty.columns() == 1 && arms.iter().all(|&arm| self.is_cheap(arm)) {
            let [if_true, if_false] = arms.map(|arm| self.value(arm));
            return self.compute(id, &[condition, if_true, if_false]);
        }
        let label = self.b.begin_if(condition);
        for (index, arm) in arms.into_iter().enumerate() {
            if index == 1 {
                self.b.begin_else();
            }
            let value = self.value(arm);
            self.b.exit(label, &[value][..usize::from(ty != TypeId::VOID)]);
        }
        let value = self.end_with(ty);
        self.enter(id);
        self.b.set_param_flags(value, self.b.flags & Flags::RELAXED);
        value
    }

    fn assign(&mut self, target: ExprId, value: ExprId) -> Value {
        let place = self.place(target);
        let value = self.value(value);
        self.store(&place, value, target);
        value
    }

    fn update(&mut self, id: ExprId) -> Value {
        let ExprKind::Update { operator, target, operand, gives_old } = self.tree[id].kind else {
            unreachable!("an update")
        };
        let place = self.place(target);
        let early = self.program.rules.contains(Rules::TARGET_FIRST).then(|| self.load(&place, target));
        let operand = self.value(operand);
        let old = early.unwrap_or_else(|| self.load(&place, target));
        self.enter(id);
        let ty = self.plain(self.tree[id].ty);
        let new = self.operate(ExprKind::Binary(operator, id, id), ty, &[old, operand]);
        self.store(&place, new, target);
        if gives_old { old } else { new }
    }

    /// Outputs go through fresh variables, so the callee sees no aliasing. They are copied back from left to right.
    fn call(&mut self, id: ExprId, args: List) -> Value {
        let (mut values, mut outputs) = (Args::new(), Vec::new());
        if let ExprKind::Call(function, _) = self.tree[id].kind
            && cfg!(feature = "glslang")
            && self.program.rules.contains(Rules::LATE_ARGUMENTS)
        {
            values = self.late_arguments(function, args, &mut outputs);
        } else {
            for &arg in self.tree.exprs_of(args) {
                let value = if self.is_output(arg) { self.output(arg, None, &mut outputs) } else { self.value(arg) };
                values.push(value);
            }
        }
        let result = match self.tree[id].kind {
            ExprKind::Call(function, _) => {
                let is_address = |(arg, _): &(&ExprId, &Value)| matches!(self.tree[**arg].kind, ExprKind::Address(_));
                let addresses = self.tree.exprs_of(args).iter().zip(&values).filter(is_address);
                let pointers: Pointers = addresses.clone().map(|(_, &value)| self.b.type_of(value)).collect();
                let function = self.program.instance(self.b.module, function, pointers);
                if addresses.clone().any(|(&arg, &pointer)| !self.can_pass(arg, pointer)) {
                    self.b.module[function].control |= Function::INLINE;
                }
                self.enter(id);
                self.b.call(function, &values)
            }
            _ => self.compute(id, &values),
        };
        for (place, variable, target) in outputs {
            self.enter(target);
            let value = self.b.load(variable);
            self.store(&place, value, target);
        }
        result
    }

    /// Evaluates arguments as glslang does: it finds the places of all, and only then reads those that are not `const`.
    fn late_arguments(&mut self, function: FunctionId, args: List, outputs: &mut Vec<(Place, Value, ExprId)>) -> Args {
        let (tree, args) = (self.tree, self.tree.exprs_of(args));
        let (mut values, mut places) = (Args::new(), SmallVec::<[_; 4]>::new());
        for (index, (&arg, param)) in args.iter().zip(tree[function].params()).enumerate() {
            let place = match tree[arg].kind {
                ExprKind::Output { target, .. } => Some(target),
                ExprKind::Address(_) => None,
                _ => Some(arg).filter(|&arg| self.is_place(arg) && !tree[param].qualifiers.has(Words::CONST)),
            };
            places.extend(place.map(|place| (index, self.place(place))));
            values.push(if place.is_some() { Value::NONE } else { self.value(arg) });
        }
        for (index, place) in places {
            let arg = args[index];
            values[index] =
                if self.is_output(arg) { self.output(arg, Some(place), outputs) } else { self.load(&place, arg) };
        }
        values
    }

    /// Whether SPIR-V lets a function take a pointer. Apart from resources, it takes only an invocation's whole variables.
    fn can_pass(&self, arg: ExprId, pointer: Value) -> bool {
        match self.b.module.types.as_pointer(self.b.type_of(pointer)) {
            _ if self.tree.types.contains(self.tree[arg].ty, Contents::ATOMIC) => true,
            Some((StorageClass::Function | StorageClass::Private, _)) => {
                self.b.def(pointer).is_none_or(|def| def.op == Op::Variable)
            }
            class => matches!(class, None | Some((StorageClass::UniformConstant | StorageClass::AtomicCounter, _))),
        }
    }

    fn output(&mut self, arg: ExprId, place: Option<Place>, outputs: &mut Vec<(Place, Value, ExprId)>) -> Value {
        let ExprKind::Output { target, is_read } = self.tree[arg].kind else { unreachable!("an output") };
        let (place, ty) = (place.unwrap_or_else(|| self.place(target)), self.plain(self.tree[arg].ty));
        let start = match is_read {
            true => Some(self.load(&place, target)),
            false => self.program.rules.contains(Rules::ZEROED_VARIABLES).then(|| self.b.module.consts.zero(ty)),
        };
        self.b.flags = Flags::empty();
        let variable = self.b.variable(ty);
        if let Some(start) = start {
            let start = super::operation::reshape(&mut self.b, start, ty);
            self.b.store(variable, start);
        }
        outputs.push((place, variable, target));
        variable
    }
}
