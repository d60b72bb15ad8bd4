//! Random programs of loops, switches, jumps and arrays. Their integers stay small, so every version must agree exactly.
//!
//! `HACHURE_SEEDS=100..500` runs others. llvmpipe also draws the original, and Mesa 22.3 gets that wrong for seed 99.

use super::{COVER, Drivers, draw, fragment, options};
use hachure_testkit::Random;

/// Where a statement stands.
#[derive(Clone, Copy, Default)]
struct Place {
    depth: u32,
    /// The loops around it, whose counters are `i0`, `i1` and so on.
    loops: u32,
    can_break: bool,
}

struct Writer(Random);

impl Writer {
    fn below(&mut self, count: u32) -> u32 {
        self.0.below(count as usize) as u32
    }

    /// A number from 0 to 31.
    fn number(&mut self, place: Place, depth: u32) -> String {
        let mut inner = || self.number(place, depth.saturating_sub(1));
        let [a, b] = if depth > 0 { [inner(), inner()] } else { Default::default() };
        match self.below(if depth == 0 { 5 } else { 13 }) {
            0 => ["x", "y"][self.below(2) as usize].to_owned(),
            1 => self.below(8).to_string(),
            2 if place.loops > 0 => format!("i{}", self.below(place.loops)),
            2..=4 => self.variable(),
            5 => format!("(({a} + {b}) % 32)"),
            6 => format!("(({a} - {b}) & {})", self.below(32)),
            7 => format!("({a} ^ {})", self.below(32)),
            8 => format!("abs({a} - {b})"),
            9 => format!("({a} < {b} ? {} : {a} >> 1)", self.variable()),
            10 => format!("cells[{a} % 5]"),
            11 => format!("lanes[{a} / 8]"),
            _ => format!("pair.both[{a} & 1]"),
        }
    }

    fn variable(&mut self) -> String {
        ["a", "b", "c"][self.below(3) as usize].to_owned()
    }

    fn statements(&mut self, place: Place) -> String {
        (0..1 + self.below(3)).map(|_| self.statement(Place { depth: place.depth + 1, ..place })).collect()
    }

    fn statement(&mut self, place: Place) -> String {
        let ([a, b], variable) = ([1, 2].map(|depth| self.number(place, depth)), self.variable());
        let (i, inside) = (format!("i{}", place.loops), Place { loops: place.loops + 1, can_break: true, ..place });
        match self.below(if place.depth > 3 { 9 } else { 17 }) {
            0 => format!("cells[{a} % 5] = {b};\n"),
            1 => format!("lanes[{a} & 3] = {b};\n"),
            2 => format!("pair = Pair(int[](pair.both[1], {b}));\n"),
            3 => format!("{{ int held = a; a = b; b = held; cells = {a} > 4 ? cells : int[](a, b, c, x, y); }}\n"),
            4 if place.can_break => format!("if ({a} > {b}) break;\n"),
            5 if place.loops > 0 => format!("if ({a} < {b}) continue;\n"),
            6 if self.below(4) == 0 => format!("if ({a} == {b}) {{ colour = vec4(a, b, c, 99); return; }}\n"),
            4..=8 => format!("{variable} = ({variable} * 3 + {b}) % 32;\n"),
            9 => format!("if ({a} < {b}) {{\n{}}} else {{\n{}}}\n", self.statements(place), self.statements(place)),
            10 => format!("for (int {i} = 0; {i} < 3; {i}++) {{\n{}}}\n", self.statements(inside)),
            11 => format!(
                "for (int {i} = 4; {i} > {a} % 4; {i} -= 2, c = (c + 1) % 32) {{\n{}}}\n",
                self.statements(inside)
            ),
            12 => format!("{{ int {i} = {a} % 3; while ({i} < 3) {{ {i}++;\n{}}} }}\n", self.statements(inside)),
            13 => format!("{{ int {i} = 0; do {{\n{}}} while (++{i} < {a} % 4); }}\n", self.statements(inside)),
            14 => format!(
                "{{ int {i}; for ({i} = 1; 3 >= {i}; {i}++) {{\n{}}} {variable} = {i}; }}\n",
                self.statements(inside)
            ),
            _ => {
                let (mut text, default) = (format!("switch ({a} % 5) {{\n"), self.below(5));
                for case in 0..4 {
                    text += &if case == default { "default:\n".to_owned() } else { format!("case {case}:\n") };
                    text += &self.statement(Place { depth: place.depth + 2, can_break: true, ..place });
                    text += ["break;\n", ""][self.below(2) as usize];
                }
                text + "}\n"
            }
        }
    }
}

#[test]
fn random_programs_draw_the_same() {
    let drivers = Drivers::new();
    for seed in hachure_testkit::seeds(0..16) {
        let mut writer = Writer(Random::new(seed));
        let code = format!(
            "int a = x, b = y, c = x + y, cells[5] = int[](1, x, 2, y, 3); ivec4 lanes = ivec4(x, 5, y, 6);
            Pair pair = Pair(int[](y, x));\n{}
            colour = vec4(a * 32 + b, c * 32 + cells[x % 5], lanes[y / 2], pair.both[0] * 32 + pair.both[1]);",
            String::from_iter((0..2).map(|_| writer.statements(Place::default())))
        );
        let stages = [COVER, &fragment("struct Pair { int both[2]; };", &code)];
        let expected = drivers.original(stages, &|_, program, _| draw(program));
        for (version, optimize) in [(100, false), (100, true), (120, seed % 2 == 0)] {
            println!("seed {seed}, version {version}, optimized: {optimize}");
            let mut options = options(version);
            options.optimize = optimize;
            drivers.translated(stages, &options, &|_, program, _| draw(program), &expected);
        }
    }
}
