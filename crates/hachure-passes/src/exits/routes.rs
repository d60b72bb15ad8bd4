//! Splits a jump that leaves too many constructs into steps.
//!
//! The jump sets a flag, parks its values in variables and breaks out of the innermost construct. After that construct
//! the flag is tested and the next step taken. An `If` that is exited from within another construct gets a block around
//! it, which can be broken out of.

use super::Jumps;
use hachure_ir::{
    Args, Body, Flags, FuncId, Inst, InstId, Label, Mode, Module, Op, Rewriter, StorageClass, TypeId, Value,
    sort_by_key,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Where a jump goes: `Exit` or `Continue`, and the label; or `Return`, and the outermost loop that it leaves.
type Route = (Op, InstId);

/// The constructs that are open at some place, and which jumps they allow.
struct Nest<'a> {
    body: &'a Body,
    jumps: Jumps,
    /// The `If`s that get a block around them, in order.
    wrapped: Vec<InstId>,
    open: SmallVec<[InstId; 16]>,
    /// Those of the open constructs that a `break` can leave.
    breakable: SmallVec<[InstId; 16]>,
}

impl<'a> Nest<'a> {
    fn new(body: &'a Body, jumps: Jumps) -> Nest<'a> {
        Nest { body, jumps, wrapped: Vec::new(), open: SmallVec::new(), breakable: SmallVec::new() }
    }

    fn is_wrapped(&self, label: InstId) -> bool {
        self.wrapped.binary_search(&label).is_ok()
    }

    #[inline]
    fn step(&mut self, inst: Inst<'_>) {
        if inst.op.is_label() {
            self.open.push(inst.id);
            if inst.op != Op::If || self.is_wrapped(inst.id) {
                self.breakable.push(inst.id);
            }
        } else if inst.op == Op::End && self.open.pop() == self.breakable.last().copied() {
            self.breakable.pop();
        }
    }

    /// The constructs that a jump from here must break out of one by one, innermost first.
    fn obstacles(&self, (op, target): Route) -> impl Iterator<Item = InstId> {
        let is_outside = |&label: &InstId| label < target || label == target && op != Op::Return;
        let between = &self.breakable[self.breakable.partition_point(is_outside)..];
        let passable = match op {
            Op::Continue => self.jumps.continue_depth,
            _ if self.jumps.breaks_through_switches && self.body.op(target) == Op::Loop => usize::MAX,
            _ => 0,
        };
        let passed = between.iter().take(passable).take_while(|&&label| self.body.op(label) != Op::Loop).count();
        between[passed..].iter().rev().copied()
    }

    fn leaves_outer_if(&self, inst: Inst<'_>) -> bool {
        inst.op == Op::Exit && self.body.op(inst.target()) == Op::If && self.open.last() != Some(&inst.target())
    }

    fn route_of(&self, inst: Inst<'_>) -> Option<Route> {
        match inst.op {
            Op::Exit | Op::Continue => Some((inst.op, inst.target())),
            Op::Return | Op::ReturnValue if !self.jumps.returns_from_loops => {
                self.breakable.iter().find(|&&label| self.body.op(label) == Op::Loop).map(|&label| (Op::Return, label))
            }
            _ => None,
        }
    }
}

pub(super) fn is_legal(body: &Body, jumps: Jumps) -> bool {
    let mut nest = Nest::new(body, jumps);
    body.iter().all(|inst| {
        nest.step(inst);
        match nest.route_of(inst) {
            Some(route) => !nest.leaves_outer_if(inst) && nest.obstacles(route).next().is_none(),
            None => inst.op != Op::Block || jumps.has_blocks,
        }
    })
}

/// Says whether it made variables.
pub(super) fn reroute(module: &mut Module, function: FuncId, jumps: Jumps) -> bool {
    if is_legal(&module[function].body, jumps) {
        return false;
    }
    let mut has_variables = false;
    Rewriter::walk(module, function, Mode::Exact, |b, old| {
        let mut router = Router::plan(old, b.module[function].result, jumps);
        has_variables = !router.parked.is_empty();
        for inst in old.iter() {
            router.rewrite(b, inst);
        }
    });
    has_variables
}

/// The variables of a route.
#[derive(Clone)]
struct Parking {
    flag: Value,
    values: Args,
}

struct Router<'a> {
    nest: Nest<'a>,
    /// The type that the function returns.
    result: TypeId,
    /// For each construct, the routes that break out of it on their way.
    passing: FxHashMap<InstId, Vec<Route>>,
    parked: FxHashMap<Route, Parking>,
    /// The construct that has just ended, whose routes go on after its `Param`s.
    ended: Option<InstId>,
}

impl<'a> Router<'a> {
    fn plan(body: &'a Body, result: TypeId, jumps: Jumps) -> Router<'a> {
        let (mut nest, mut wrapped) = (Nest::new(body, jumps), Vec::new());
        for inst in body.iter() {
            nest.step(inst);
            wrapped.extend(nest.leaves_outer_if(inst).then(|| inst.target()));
        }
        sort_by_key(&mut wrapped, |&each| each);
        nest.wrapped = wrapped;
        let (mut passing, mut parked) = (FxHashMap::<_, Vec<Route>>::default(), FxHashMap::default());
        for inst in body.iter() {
            nest.step(inst);
            let Some(route) = nest.route_of(inst) else { continue };
            for obstacle in nest.obstacles(route) {
                let routes = passing.entry(obstacle).or_default();
                if routes.contains(&route) {
                    break;
                }
                routes.push(route);
                parked.insert(route, Parking { flag: Value::NONE, values: Args::new() });
            }
        }
        Router { nest, result, passing, parked, ended: None }
    }

    fn rewrite(&mut self, b: &mut Rewriter<'_>, inst: Inst<'_>) {
        if inst.op != Op::Param
            && let Some(label) = self.ended.take()
        {
            self.go_on(b, label, inst);
        }
        // The store that starts a loop's counter stays next to the loop, and so can stand in its header.
        let next = InstId(inst.id.0 + 1);
        if inst.op == Op::Store && self.nest.body.op(next) == Op::Loop {
            self.declare_exits(b, next);
        }
        self.nest.step(inst);
        match self.nest.route_of(inst) {
            Some(route) => self.jump(b, inst, route),
            None if inst.op.is_label() => self.open(b, inst),
            None if inst.op == Op::End => self.close(b, inst),
            None => b.copy(inst),
        }
    }

    fn begin_block(&self, b: &mut Rewriter<'_>) -> Label {
        if self.nest.jumps.has_blocks {
            return b.begin_block();
        }
        let zero = b.u32(0);
        let label = b.begin_switch(zero);
        b.begin_case(&[]);
        label
    }

    fn open(&mut self, b: &mut Rewriter<'_>, inst: Inst<'_>) {
        self.declare_exits(b, inst.id);
        let block = (inst.op == Op::Block || self.nest.is_wrapped(inst.id)).then(|| self.begin_block(b));
        if inst.op != Op::Block {
            b.copy(inst);
        }
        block.into_iter().for_each(|block| b.set_label(inst.id, block));
        // Inside the loop, so that each round starts with the flag clear.
        self.declare(b, (Op::Continue, inst.id));
    }

    fn close(&mut self, b: &mut Rewriter<'_>, end: Inst<'_>) {
        let label = self.nest.body.next_marker(end.id);
        if self.nest.is_wrapped(label) {
            let (results, block) = (b.end(), b.label(label));
            b.exit(block, &results);
        }
        b.copy(end);
        self.ended = Some(label);
    }

    /// The types of the values that a route carries.
    fn types(&self, (op, label): Route) -> Vec<TypeId> {
        let body = self.nest.body;
        let marker = match op {
            Op::Return => return Vec::from_iter(Some(self.result).filter(|&ty| ty != TypeId::VOID)),
            Op::Continue => body.next_marker(label),
            _ => body.end_of(label),
        };
        body.params_of(marker).map(|param| param.ty).collect()
    }

    fn declare_exits(&mut self, b: &mut Rewriter<'_>, label: InstId) {
        [Op::Exit, Op::Return].into_iter().for_each(|op| self.declare(b, (op, label)));
    }

    fn declare(&mut self, b: &mut Rewriter<'_>, route: Route) {
        if self.parked.get(&route).is_none_or(|parking| parking.flag != Value::NONE) {
            return;
        }
        let (pointer, clear) = (b.module.types.pointer(StorageClass::Function, TypeId::BOOL), b.bool(false));
        let flag = b.emit_with(Flags::empty(), Op::Variable, pointer, &[clear]);
        let name = b.module.strings.add(if route.0 == Op::Continue { "skip" } else { "leave" });
        b.name(flag, name);
        let values = self.types(route).into_iter().map(|ty| b.variable(ty)).collect();
        self.parked.insert(route, Parking { flag, values });
    }

    fn jump(&mut self, b: &mut Rewriter<'_>, inst: Inst<'_>, route: Route) {
        let values = b.map_all(inst.args_without_label());
        b.span = self.nest.body.span(inst.id);
        if let Some(obstacle) = self.nest.obstacles(route).next() {
            let (parking, set) = (&self.parked[&route], b.bool(true));
            parking.values.iter().zip(values).for_each(|(&variable, value)| b.store(variable, value));
            b.store(parking.flag, set);
            return self.break_out(b, obstacle);
        }
        match b.innermost().filter(|_| route == (Op::Exit, *self.nest.open.last().unwrap_or(&inst.id))) {
            Some(own) => b.exit(own, &values),
            None => b.copy(inst),
        }
    }

    fn break_out(&self, b: &mut Rewriter<'_>, obstacle: InstId) {
        let unused: Args = self.types((Op::Exit, obstacle)).into_iter().map(|ty| b.module.consts.undef(ty)).collect();
        let label = b.label(obstacle);
        b.exit(label, &unused);
    }

    /// Takes the next step of each route that broke out of the construct `label`, which `next` follows.
    fn go_on(&self, b: &mut Rewriter<'_>, label: InstId, next: Inst<'_>) {
        let routes = self.passing.get(&label).map_or(&[][..], Vec::as_slice);
        for (index, &route) in routes.iter().enumerate() {
            let parking = &self.parked[&route];
            let is_certain = next.op == Op::Unreachable && index + 1 == routes.len();
            if !is_certain {
                let is_taken = b.load(parking.flag);
                b.begin_if(is_taken);
            }
            if let Some(obstacle) = self.nest.obstacles(route).next() {
                self.break_out(b, obstacle);
            } else {
                let (values, label): (Args, _) =
                    (parking.values.iter().map(|&variable| b.load(variable)).collect(), b.label(route.1));
                match route.0 {
                    Op::Exit => b.exit(label, &values),
                    Op::Continue => b.continue_loop(label, &values),
                    _ => b.terminate(if values.is_empty() { Op::Return } else { Op::ReturnValue }, &values),
                }
            }
            if !is_certain {
                b.end();
            }
        }
    }
}
