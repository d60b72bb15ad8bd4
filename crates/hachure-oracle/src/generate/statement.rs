//! Random statements and control flow.

use super::Generator;
use hachure_ir::{Args, Flags, Label, Op, StorageClass, TypeId, Value};

const MAX_DEPTH: usize = 6;
const MAX_TRIPS: u32 = 4;
/// Loops and calls stop being added where a statement could run more often than this, or a function this long.
const MAX_NESTED_TRIPS: u32 = 64;
const MAX_COST: u32 = 1500;

/// An open construct, with the types that jumps to it carry.
#[derive(Clone)]
pub(super) struct Target {
    label: Label,
    results: Vec<TypeId>,
    /// For a loop whose body is being made, what a `Continue` carries.
    continues: Option<Vec<TypeId>>,
}

impl Generator<'_> {
    pub fn function_body(&mut self) {
        let hash = self.b.load(self.program.hash);
        self.values.push(hash);
        while self.statements_left > 0 && !self.b.is_dead() {
            self.statement();
        }
        for _ in 0..2 {
            let place = self.place();
            let value = self.b.load(place);
            self.observe(value);
        }
        self.leave_function();
    }

    fn statement(&mut self) {
        self.statements_left = self.statements_left.saturating_sub(1);
        self.cost += self.trips;
        let can_nest = self.b.depth() < MAX_DEPTH && self.statements_left > 0;
        match self.program.random.below(22) {
            0..=2 if can_nest => self.selection(),
            3 if can_nest => self.switch(),
            4 if can_nest => self.block(),
            5 | 6 if can_nest && self.trips * MAX_TRIPS <= MAX_NESTED_TRIPS => self.counted_loop(),
            7 | 8 | 20 | 21 if !self.targets.is_empty() => self.guarded_jump(),
            9 | 10 => self.affordable_call(),
            11 | 12 => {
                let ty = self.any_type();
                self.declare(ty);
            }
            13..=15 => {
                let place = self.place();
                let value = self.value(self.b.pointee(place));
                self.b.store(place, value);
            }
            16 | 17 => {
                let place = self.place();
                let value = self.b.load(place);
                self.keep(&[value]);
            }
            _ => {
                let ty = self.any_type();
                let value = self.computed(ty, 2);
                self.keep(&[value]);
            }
        }
    }

    /// Brings values into scope, and mixes most of them into the hash.
    fn keep(&mut self, values: &[Value]) {
        for &value in values {
            self.values.push(value);
            if !self.program.random.one_in(4) {
                self.observe(value);
            }
        }
    }

    fn some_types(&mut self) -> Vec<TypeId> {
        (0..self.program.random.pick(&[0, 0, 1, 1, 2])).map(|_| self.any_type()).collect()
    }

    fn values_of(&mut self, types: &[TypeId]) -> Args {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    /// The statements of a region, whose values go out of scope after `end`. One in `jump_odds` ends in a jump first.
    fn region(&mut self, jump_odds: u32, end: impl FnOnce(&mut Self)) {
        let scope = self.values.len();
        // Some regions are left without effects, for the optimizer to remove or flatten.
        if !self.program.random.one_in(6) {
            self.mark();
        }
        for _ in 0..self.program.random.below(5).min(self.statements_left) {
            if !self.b.is_dead() {
                self.statement();
            }
        }
        if self.program.random.one_in(jump_odds) {
            self.jump();
        }
        end(self);
        self.values.truncate(scope);
    }

    fn exit(&mut self, target: &Target) {
        let results = self.values_of(&target.results);
        self.b.exit(target.label, &results);
    }

    fn open(&mut self, label: Label, continues: Option<Vec<TypeId>>) -> Target {
        let target = Target { label, results: self.some_types(), continues };
        self.targets.push(target.clone());
        target
    }

    fn close(&mut self) {
        self.targets.pop();
        let results = self.b.end();
        self.keep(&results);
    }

    fn selection(&mut self) {
        let condition = self.condition();
        let label = self.b.begin_if(condition);
        let target = self.open(label, None);
        let mut odds = [4, 30];
        odds.rotate_left(self.program.random.below(2) as usize);
        self.region(odds[0], |this| this.exit(&target));
        if !target.results.is_empty() || self.program.random.one_in(2) {
            self.b.begin_else();
            self.region(odds[1], |this| this.exit(&target));
        }
        self.close();
    }

    fn block(&mut self) {
        let label = self.b.begin_block();
        let target = self.open(label, None);
        self.region(30, |this| {
            this.guarded(|this| this.exit(&target));
            this.region(30, |this| this.exit(&target));
        });
        self.close();
    }

    fn switch(&mut self) {
        let ty = self.program.random.pick(&[TypeId::U32, TypeId::I32]);
        let selector = self.below(ty, 8);
        let label = self.b.begin_switch(selector);
        let target = self.open(label, None);
        let cases = 1 + self.program.random.below(4);
        let (default, mut number) = (self.program.random.below(cases), self.program.random.below(8));
        for case in 0..cases {
            let count = if case == default { 0 } else { 1 + self.program.random.below(2) };
            let constants = (0..count).map(|_| {
                number = (number + 3) % 8;
                self.b.number(ty, number.into())
            });
            let constants: Args = constants.collect();
            self.b.begin_case(&constants);
            let falls_through = case + 1 < cases && self.program.random.one_in(3);
            self.region(8, |this| if falls_through { this.b.fallthrough() } else { this.exit(&target) });
        }
        self.close();
    }

    /// A loop that counts in a parameter or in a variable, and tests the count first or last.
    ///
    /// Half of them have a constant limit, and ask to be unrolled or index an array by their count.
    fn counted_loop(&mut self) {
        let (is_fixed, zero) = (self.program.random.one_in(2), self.b.u32(0));
        let limit = if is_fixed {
            self.b.u32(self.program.random.below(MAX_TRIPS))
        } else {
            self.below(TypeId::U32, MAX_TRIPS)
        };
        let array = (is_fixed && self.program.random.one_in(2)).then(|| {
            let ty = self.b.module.array(TypeId::U32, MAX_TRIPS);
            self.declare(ty)
        });
        let variable = self.program.random.one_in(3).then(|| self.b.variable(TypeId::U32));
        variable.inspect(|&variable| self.b.store(variable, zero));
        let (carried, continues) = (self.some_types(), self.some_types());
        let mut initial = self.values_of(&carried);
        initial.extend(variable.is_none().then_some(zero));
        let ((label, params), scope) = (self.b.begin_loop(&initial), self.values.len());
        if is_fixed && array.is_none() {
            self.b.hint(label, Flags::FLATTEN);
        }
        let target = self.open(label, Some(continues.clone()));
        let count = |this: &mut Self| variable.map_or_else(|| params[carried.len()], |variable| this.b.load(variable));
        let test = |this: &mut Self, count: Value| {
            let (results, stays) = (this.values_of(&target.results), this.program.random.one_in(2));
            let condition = this.b.compare(if stays { Op::ULessThanEqual } else { Op::UGreaterThan }, count, limit);
            this.b.begin_if(condition);
            if stays {
                this.b.begin_else();
            }
            this.b.exit(label, &results);
            this.b.end();
        };
        let tests_last = self.program.random.one_in(3);
        self.values.extend(&params);
        self.trips *= MAX_TRIPS;
        if !tests_last {
            let count = count(self);
            test(self, count);
        }
        if let Some(array) = array {
            let (index, scope) = (count(self), self.values.len());
            let element = self.b.access(array, &[index]);
            let (old, new) = (self.b.load(element), self.value(TypeId::U32));
            self.b.store(element, new);
            self.observe(old);
            self.values.truncate(scope);
        }
        self.region(20, |this| {
            let values = this.values_of(&continues);
            this.b.continue_loop(label, &values);
        });
        let received = self.b.begin_continuing();
        self.keep(&received);
        self.continuing_statements();
        let (mut next, count) = (self.values_of(&carried), count(self));
        let count = self.b.binary_number(Op::IAdd, count, 1.0);
        variable.map_or_else(|| next.push(count), |variable| self.b.store(variable, count));
        if tests_last {
            test(self, count);
        }
        self.b.repeat(&next);
        self.trips /= MAX_TRIPS;
        self.values.truncate(scope);
        self.close();
    }

    /// Code for a continuing region. Mostly it is sealed, as in SPIR-V: nothing but the loop's test leaves it.
    fn continuing_statements(&mut self) {
        if self.program.random.one_in(5) {
            self.targets.last_mut().expect("the loop").continues = None;
            return self.guarded_jump();
        }
        let outer = (std::mem::take(&mut self.targets), std::mem::replace(&mut self.is_sealed, true));
        for _ in 0..self.program.random.pick(&[0, 0, 1, 2]).min(self.statements_left) {
            self.statement();
        }
        (self.targets, self.is_sealed) = outer;
    }

    fn guarded(&mut self, jump: impl FnOnce(&mut Self)) {
        let condition = self.condition();
        self.b.begin_if(condition);
        if self.program.random.one_in(4) {
            self.b.begin_else();
        }
        jump(self);
        self.b.end();
    }

    fn guarded_jump(&mut self) {
        self.guarded(Self::jump);
    }

    /// Exits or continues any enclosing construct, or returns.
    fn jump(&mut self) {
        let choice = self.program.random.below(self.targets.len() as u32 * 2 + 1) as usize;
        match self.targets.get(choice / 2).cloned() {
            Some(Target { label, continues: Some(types), .. }) if !self.program.random.one_in(3) => {
                let values = self.values_of(&types);
                self.b.continue_loop(label, &values);
            }
            Some(target) => self.exit(&target),
            None if self.is_sealed => {}
            None => self.leave_function(),
        }
    }

    fn leave_function(&mut self) {
        match self.result {
            Some(TypeId::VOID) => {}
            Some(ty) => {
                let value = self.value(ty);
                self.b.return_value(value);
            }
            None => self.write_output(),
        }
        self.b.terminate(Op::Return, &[]);
    }

    /// A new variable, set by an initializer, whole, or part by part.
    fn declare(&mut self, ty: TypeId) -> Value {
        let way = self.program.random.below(3);
        let variable = if way == 0 {
            let (initializer, pointer) = (self.constant(ty), self.b.module.types.pointer(StorageClass::Function, ty));
            self.b.emit(Op::Variable, pointer, &[initializer])
        } else {
            self.b.variable(ty)
        };
        let places = match self.b.module.part_count(ty) {
            _ if way == 0 => Args::new(),
            Some(count) if way == 1 => (0..count).map(|index| self.b.access_at(variable, index)).collect(),
            _ => Args::from_slice(&[variable]),
        };
        for place in places {
            let value = self.value(self.b.pointee(place));
            self.b.store(place, value);
        }
        self.values.push(variable);
        variable
    }

    fn affordable_call(&mut self) {
        let count = self.program.callees.len() as u32;
        let Some(index) = count.checked_sub(1 + self.program.random.below(count.clamp(1, 4))) else { return };
        if self.cost + self.trips * self.program.callees[index as usize].cost <= MAX_COST && !self.b.is_dead() {
            self.call(index as usize);
        }
    }

    /// No variable is passed twice, so that it does not matter whether a target copies arguments in and out.
    pub fn call(&mut self, index: usize) {
        self.program.callees[index].is_called = true;
        let (callee, mut arguments) = (self.program.callees[index].clone(), Args::new());
        for &ty in &callee.params {
            let argument = match self.b.module.types.as_pointer(ty) {
                Some((_, pointee)) => self
                    .in_scope(ty)
                    .filter(|variable| !arguments.contains(variable))
                    .unwrap_or_else(|| self.declare(pointee)),
                None => self.value(ty),
            };
            arguments.push(argument);
        }
        self.cost += self.trips * callee.cost;
        let result = self.b.call(callee.id, &arguments);
        if self.b.type_of(result) != TypeId::VOID {
            self.keep(&[result]);
        }
    }
}
