//! Subgroups through shared memory, beside a model that runs each statement for a set of invocations.

use crate::{assert_has, essl, text_of, try_compile, with};
use hachure::{Options, Workaround};
use hachure_testkit::gl::{Api, Gl};
use hachure_testkit::{Random, seeds};

/// The second subgroup is not full.
const COUNT: usize = 44;

/// A value from the invocation's lane and the active lanes of its subgroup, each with its `x`.
type Model = fn(u32, &[(u32, u32)]) -> u32;

fn values(all: &[(u32, u32)], is_counted: impl Fn(u32) -> bool) -> impl Iterator<Item = u32> {
    all.iter().filter(move |it| is_counted(it.0)).map(|it| it.1)
}

fn ballot(all: &[(u32, u32)], test: fn(u32) -> bool) -> u32 {
    all.iter().map(|&(lane, x)| u32::from(test(x)) << lane).sum()
}

const OPERATIONS: [(&str, Model); 14] = [
    ("subgroupAdd(x)", |_, all| values(all, |_| true).fold(0, u32::wrapping_add)),
    ("subgroupMin(ivec2(0, x)).y", |_, all| values(all, |_| true).map(u32::cast_signed).min().unwrap() as u32),
    ("subgroupInclusiveXor(x)", |own, all| values(all, |lane| lane <= own).fold(0, |a, b| a ^ b)),
    ("subgroupExclusiveAdd(float(x & 7u))", |own, all| values(all, |lane| lane < own).map(|x| x & 7).sum()),
    ("subgroupClusteredMax(x, 4u)", |own, all| values(all, |lane| lane / 4 == own / 4).max().unwrap()),
    ("subgroupOr(x % 16u == 0u)", |_, all| (ballot(all, |x| x % 16 == 0) != 0).into()),
    ("subgroupAll(x % 32u != 0u)", |_, all| (ballot(all, |x| x % 32 == 0) == 0).into()),
    ("subgroupAllEqual(x % 32u == 0u)", |_, all| all.iter().all(|it| (it.1 % 32 == 0) == (all[0].1 % 32 == 0)).into()),
    ("subgroupElect()", |own, all| (all[0].0 == own).into()),
    ("subgroupBroadcastFirst(x)", |_, all| all[0].1),
    ("subgroupShuffle(x, subgroupBallotFindMSB(subgroupBallot(true)))", |_, all| all[all.len() - 1].1),
    ("(subgroupBallot(x % 2u == 0u) & gl_SubgroupGtMask).x", |own, all| ballot(all, |x| x % 2 == 0) & !1 << own),
    ("subgroupBallotExclusiveBitCount(subgroupBallot(true))", |own, all| values(all, |lane| lane < own).count() as u32),
    ("total(x)", |_, all| values(all, |_| true).filter(|x| x % 3 != 0).count() as u32),
];

enum Statement {
    Operation(usize),
    /// These test a bit of `x`.
    If(u32, Vec<Statement>, Vec<Statement>),
    Jump(u32, &'static str),
    Loop(Vec<Statement>),
    /// The first case falls through.
    Switch([Vec<Statement>; 3]),
}

fn random_block(random: &mut Random, depth: u32, jumps: &[&'static str]) -> Vec<Statement> {
    let statement = |random: &mut Random| match random.below(if depth == 0 { 3 } else { 7 }) {
        0 | 1 => Statement::Operation(random.below(OPERATIONS.len())),
        2 => Statement::Jump(3 << random.below(8), random.pick(jumps)),
        3 | 4 => Statement::If(
            1 << random.below(8),
            random_block(random, depth - 1, jumps),
            random_block(random, depth - 1, jumps),
        ),
        5 => Statement::Loop(random_block(random, depth - 1, &["break", "continue", "return"])),
        _ => Statement::Switch([(); 3].map(|()| random_block(random, depth - 1, &[jumps, &["break"]].concat()))),
    };
    (0..1 + random.below(3)).map(|_| statement(random)).collect()
}

fn spell(block: &[Statement]) -> String {
    let one = |statement: &Statement| match statement {
        Statement::Operation(at) => format!("x = x * 5u + uint({}); results[own] = x;\n", OPERATIONS[*at].0),
        Statement::If(bit, yes, no) => {
            format!("if ((x & {bit}u) != 0u) {{\n{}}} else {{\n{}}}\n", spell(yes), spell(no))
        }
        Statement::Jump(bits, word) => format!("if ((x & {bits}u) == 0u) {word};\n"),
        Statement::Loop(body) => format!("for (uint left = x % 3u; left > 0u; left--) {{\n{}}}\n", spell(body)),
        Statement::Switch([a, b, c]) => format!(
            "switch (x % 4u) {{ case 0u: case 3u:\n{}default:\n{}break; case 1u:\n{}}}\n",
            spell(a),
            spell(b),
            spell(c)
        ),
    };
    block.iter().map(one).collect()
}

/// The invocations as sets of bits.
struct Run {
    x: [u32; COUNT],
    broken: u64,
    continued: u64,
}

impl Run {
    fn those(&self, active: u64, test: impl Fn(usize, u32) -> bool) -> u64 {
        (0..COUNT).map(|at| u64::from(test(at, self.x[at])) << at).sum::<u64>() & active
    }

    /// Gives those that reach the end.
    fn block(&mut self, block: &[Statement], active: u64) -> u64 {
        block.iter().fold(active, |active, statement| self.statement(statement, active))
    }

    fn statement(&mut self, statement: &Statement, active: u64) -> u64 {
        match statement {
            Statement::Operation(index) => {
                let (before, members) = (self.x, Vec::from_iter((0..COUNT).filter(|at| active >> at & 1 == 1)));
                for &own in &members {
                    let all = Vec::from_iter(
                        members.iter().filter(|&&at| at / 32 == own / 32).map(|&at| (at as u32 % 32, before[at])),
                    );
                    self.x[own] = before[own].wrapping_mul(5).wrapping_add(OPERATIONS[*index].1(own as u32 % 32, &all));
                }
                active
            }
            Statement::If(bit, yes, no) => {
                let taken = self.those(active, |_, x| x & bit != 0);
                self.block(yes, taken) | self.block(no, active & !taken)
            }
            Statement::Jump(bits, word) => {
                let taken = self.those(active, |_, x| x & bits == 0);
                self.broken |= if *word == "break" { taken } else { 0 };
                self.continued |= if *word == "continue" { taken } else { 0 };
                active & !taken
            }
            Statement::Loop(body) => {
                let (outer, rounds, mut inside) = ((self.broken, self.continued), self.x.map(|x| x % 3), active);
                self.broken = 0;
                for round in 0..3 {
                    let going = self.those(inside, |at, _| rounds[at] > round);
                    (self.broken, self.continued) = (self.broken | inside & !going, 0);
                    inside = self.block(body, going) | self.continued;
                }
                self.continued = outer.1;
                std::mem::replace(&mut self.broken, outer.0)
            }
            Statement::Switch([a, b, c]) => {
                let outer = std::mem::take(&mut self.broken);
                let [first, second, third] =
                    [[0, 3], [2, 2], [1, 1]].map(|cases| self.those(active, |_, x| cases.contains(&(x % 4))));
                let fallen = self.block(a, first);
                let ended = self.block(b, fallen | second) | self.block(c, third);
                ended | std::mem::replace(&mut self.broken, outer)
            }
        }
    }
}

fn shader(code: &str) -> String {
    let extensions = "basic vote arithmetic ballot shuffle shuffle_relative clustered quad".split(' ');
    String::from_iter(extensions.map(|it| format!("#extension GL_KHR_shader_subgroup_{it} : require\n")))
        + &format!(
            "layout(local_size_x = {}, local_size_y = 2) in; layout(binding = 0) buffer B {{ uint results[]; }};
        uint total(uint x) {{ return subgroupBallotBitCount(subgroupBallot(x % 3u != 0u)); }}
        void main() {{ uint own = gl_LocalInvocationIndex, x = results[own];\n{code}}}",
            COUNT / 2
        )
}

fn without_extensions() -> Options {
    with(essl(), |it| it.gl.extensions = Some(Vec::new()))
}

#[test]
fn random_control_flow_gives_each_operation_its_active_lanes() {
    let gl = Gl::new(Api::Es);
    for seed in seeds(0..24) {
        let mut random = Random::new(seed);
        let block = random_block(&mut random, 2 + seed as u32 % 2, &["return"]);
        let mut results = [(); COUNT].map(|()| random.word());
        let mut model = Run { x: results, broken: 0, continued: 0 };
        model.block(&block, (1 << COUNT) - 1);
        let text =
            text_of(("comp", &shader(&spell(&block))), &with(without_extensions(), |it| it.optimize = seed % 3 != 0));
        gl.compute(&text, [1; 3], &mut results);
        assert_eq!(results, model.x, "seed {seed}\n{}\n{text}", spell(&block));
    }
}

#[test]
fn lanes_find_each_other_by_their_numbers() {
    let (gl, options) = (Gl::new(Api::Es), with(essl(), |it| it.gl.workarounds.push(Workaround::EmulateSubgroups)));
    type Expected = fn(u32) -> u32;
    let cases: [(&str, Expected); 6] = [
        ("x = gl_SubgroupID * 1000u + gl_SubgroupInvocationID + gl_NumSubgroups * gl_SubgroupSize;", |at| {
            at / 32 * 1000 + at % 32 + 64
        }),
        ("x = subgroupQuadSwapVertical(x) + subgroupQuadBroadcast(x, 3u) * 100u;", |at| (at ^ 2) + (at | 3) * 100),
        ("x = subgroupShuffleXor(uvec3(x), 1u).z + subgroupBroadcast(x, 5u) * 100u;", |at| {
            (at ^ 1) + (at / 32 * 32 + 5) * 100
        }),
        ("uint below = subgroupShuffleUp(x, 1u); x = gl_SubgroupInvocationID > 0u ? below : 0u;", |at| {
            if at % 32 > 0 { at - 1 } else { 0 }
        }),
        (
            "if (gl_SubgroupID == 1u) { results[own] = x * 2u; subgroupBarrier(); x = results[own ^ 1u]; subgroupBarrier(); }",
            |at| if at < 32 { at } else { (at ^ 1) * 2 },
        ),
        ("uint kept[2] = uint[](1u, 2u); kept[x & 1u] += subgroupMax(x); x = kept[0];", |at| {
            1 + (1 - at % 2) * if at < 32 { 31 } else { 43 }
        }),
    ];
    for (code, expected) in cases {
        let mut results: [u32; COUNT] = std::array::from_fn(|at| at as u32);
        gl.compute(&text_of(("comp", &shader(&format!("{code} results[own] = x;"))), &options), [1; 3], &mut results);
        assert_eq!(results, std::array::from_fn(|at| expected(at as u32)), "{code}");
    }
}

#[test]
fn a_driver_that_may_have_subgroups_is_left_to_do_them() {
    let text = shader("results[own] = subgroupAdd(x);");
    assert_has(&text_of(("comp", &text), &essl()), &["subgroupAdd("]);
    let doubles = shader("results[own] = uint(subgroupAdd(double(x)));");
    assert_has(&try_compile(("comp", &doubles), &without_extensions()).unwrap_err(), &["32 bits"]);
}
