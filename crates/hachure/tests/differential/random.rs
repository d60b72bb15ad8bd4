//! Random control-flow graphs, in shapes that no front end of ours would write.

use crate::graph::{Block, Graph};
use hachure_testkit::Random;

/// Nested constructs, which nearly always obey the rules of structured control flow.
pub fn graph(random: &mut Random) -> Graph {
    loop {
        let mut maker = Maker { random, graph: Graph::default(), labels: 2 };
        maker.region(0, 1, Exits::default(), 4);
        maker.add(1, &[], "return", &[]);
        if (5..40).contains(&maker.graph.blocks.len()) {
            return maker.graph;
        }
    }
}

/// Points one edge or one merge at another block, which nearly always breaks those rules.
pub fn rewire(graph: &mut Graph, random: &mut Random) {
    let (to, index) = (random.pick(&graph.blocks).name, random.below(graph.blocks.len()));
    let block = &mut graph.blocks[index];
    let mut labels = Vec::from_iter(block.targets.iter_mut().chain(&mut block.merges));
    if !labels.is_empty() {
        *labels.swap_remove(random.below(labels.len())) = to;
    }
}

type Label = u32;

/// Where a region may jump, besides to its end.
#[derive(Clone, Copy, Default)]
struct Exits {
    of_if: Option<Label>,
    of_switch: Option<Label>,
    /// The merge and the continue target.
    of_loop: Option<[Label; 2]>,
    is_in_continuing: bool,
}

struct Maker<'a> {
    random: &'a mut Random,
    graph: Graph,
    labels: Label,
}

impl Maker<'_> {
    fn labels<const N: usize>(&mut self) -> [Label; N] {
        self.labels += N as Label;
        std::array::from_fn(|index| self.labels - (N - index) as Label)
    }

    fn add(&mut self, label: Label, merges: &[Label], terminator: &str, targets: &[Label]) {
        let names = |labels: &[Label]| labels.iter().map(|label| format!("b{label}")).collect();
        let (name, terminator) = (format!("b{label}"), terminator.into());
        self.graph.blocks.push(Block { name, merges: names(merges), terminator, targets: names(targets) });
    }

    fn branch(&mut self, label: Label, merges: &[Label], mut targets: [Label; 2]) {
        targets.swap(0, self.random.below(2));
        self.add(label, merges, "if", &targets);
    }

    /// Adds blocks that start at `label` and lead to `end`.
    fn region(&mut self, label: Label, end: Label, exits: Exits, depth: usize) {
        let ways = Vec::from_iter(exits.of_loop.into_iter().flatten().chain(exits.of_switch).chain(exits.of_if));
        let [rest] = self.labels();
        let depth = depth.saturating_sub(1 + self.random.below(4) / 3);
        match self.random.below(if depth == 0 { 8 } else { 32 }) {
            0 if !exits.is_in_continuing => return self.add(label, &[], "return", &[]),
            1 | 2 if !ways.is_empty() => {
                let targets =
                    [self.random.pick(&ways), if self.random.below(2) == 0 { end } else { self.random.pick(&ways) }];
                return self.branch(label, &[], targets);
            }
            3 | 8..12 if !ways.is_empty() => {
                let way = self.random.pick(&ways);
                self.branch(label, &[], [way, rest]);
            }
            0..8 => return self.add(label, &[], "goto", &[end]),
            8..20 => self.selection(label, rest, exits, depth),
            20..27 => self.repetition(label, rest, exits, depth),
            _ => self.switch(label, rest, exits, depth),
        }
        self.region(rest, end, exits, depth);
    }

    fn selection(&mut self, label: Label, merge: Label, exits: Exits, depth: usize) {
        let ([yes, no, join], exits) = (self.labels(), Exits { of_if: Some(merge), ..exits });
        let form = self.random.below(5);
        self.branch(label, &[merge], [yes, if form == 0 { merge } else { no }]);
        // The arms may meet before the merge, and one may run into the other.
        let ends = [[merge, merge], [join, join], [no, merge], [merge, merge], [merge, merge]][form];
        self.region(yes, ends[0], exits, depth);
        if form != 0 {
            self.region(no, ends[1], exits, depth);
        }
        if form == 1 {
            self.region(join, merge, exits, depth);
        }
    }

    fn repetition(&mut self, label: Label, merge: Label, outer: Exits, depth: usize) {
        let [header, body, next, back] = self.labels();
        self.add(label, &[], "goto", &[header]);
        match self.random.below(6) {
            0 => return self.branch(header, &[merge, header], [header, merge]),
            1 | 2 => self.branch(header, &[merge, next], [body, merge]),
            _ => self.add(header, &[merge, next], "goto", &[body]),
        }
        let exits =
            Exits { of_loop: Some([merge, next]), is_in_continuing: outer.is_in_continuing, ..Exits::default() };
        self.region(body, next, exits, depth);
        self.region(next, back, Exits { is_in_continuing: true, ..Exits::default() }, depth);
        match self.random.below(3) {
            0 => self.add(back, &[], "goto", &[header]),
            _ => self.add(back, &[], "if", &[header, merge]),
        }
    }

    fn switch(&mut self, label: Label, merge: Label, exits: Exits, depth: usize) {
        let cases = &self.labels::<3>()[self.random.below(3)..];
        let mut targets = cases.to_vec();
        let default = match self.random.below(3) {
            0 => merge,
            1 => self.random.pick(cases),
            _ => targets.remove(self.random.below(cases.len())),
        };
        targets.insert(0, default);
        if self.random.below(4) == 0 {
            targets.push(merge);
        }
        self.add(label, &[merge], "switch", &targets);
        for (index, &case) in cases.iter().enumerate() {
            let end = cases.get(index + 1).filter(|_| self.random.below(2) == 0).unwrap_or(&merge);
            self.region(case, *end, Exits { of_if: None, of_switch: Some(merge), ..exits }, depth);
        }
    }
}
