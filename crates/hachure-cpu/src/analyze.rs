//! What the emitter needs to know about each node.

use crate::code::Alu;
use crate::graph::{Graph, Id, Node};

pub struct Facts {
    /// Whether the colour depends on the node.
    pub is_live: Vec<bool>,
    /// Whether its value may differ between active lanes.
    pub is_varying: Vec<bool>,
    /// Whether something reads its value in all lanes.
    pub is_read_wide: Vec<bool>,
}

pub fn analyze(graph: &mut Graph) -> Facts {
    let mut is_live = find_live(graph);
    graph.setup.retain(|id| is_live[id.index()]);
    graph.body.retain(|id| is_live[id.index()]);
    let is_varying = find_varying(graph);
    fuse(graph, &is_varying, &mut is_live);
    graph.body.retain(|id| is_live[id.index()]);
    // What is equal in all lanes goes first, so that it does not break up the runs that can become machine code.
    let is_arithmetic = |id: &Id| matches!(graph.nodes[id.index()], Node::Alu(..));
    for run in graph.body.chunk_by_mut(|a, b| is_arithmetic(a) && is_arithmetic(b)) {
        run.sort_by_key(|id| is_varying[id.index()]);
    }
    let mut is_read_wide = vec![false; graph.nodes.len()];
    for &id in graph.setup.iter().chain(&graph.body) {
        let reads_wide = match graph.node(id) {
            Node::Alu(..) => is_varying[id.index()],
            Node::Move { is_masked, param, .. } => is_masked && is_varying[param.index()],
            Node::Branch { .. } => false,
            _ => true,
        };
        graph.node(id).operands().for_each(|operand| is_read_wide[operand.index()] |= reads_wide);
    }
    graph.colour.iter().chain(&[Id::ZERO]).for_each(|id| is_read_wide[id.index()] = true);
    Facts { is_live, is_varying, is_read_wide }
}

/// Sets a flag, and says whether that changed it.
fn raise(flag: &mut bool) -> bool {
    !std::mem::replace(flag, true)
}

fn find_live(graph: &Graph) -> Vec<bool> {
    let (mut is_live, mut is_loaded) = (vec![false; graph.nodes.len()], vec![false; graph.variables.len()]);
    graph.colour.iter().chain(&[Id::ZERO]).for_each(|id| is_live[id.index()] = true);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &id in graph.setup.iter().chain(&graph.body).rev() {
            let node = graph.node(id);
            is_live[id.index()] |= match node {
                Node::Move { param, .. } => is_live[param.index()],
                Node::Clear(variable) => is_loaded[variable as usize],
                Node::Store(slot, _) => is_loaded[slot.variable as usize],
                Node::Open(_)
                | Node::Branch { .. }
                | Node::Jump(_)
                | Node::Place(_)
                | Node::Loop(_)
                | Node::Repeat(_) => true,
                _ => false,
            };
            if !is_live[id.index()] {
                continue;
            }
            // Only parameters and variables can be set further down, where this walk has been.
            for operand in node.operands() {
                has_changed |= raise(&mut is_live[operand.index()]) && matches!(graph.node(operand), Node::Param(_));
            }
            if let Node::Load(slot) = node {
                has_changed |= raise(&mut is_loaded[slot.variable as usize]);
            }
        }
    }
    is_live
}

/// A loop's parameters vary only if their values do, as the active lanes repeat together. Those of any other label also
/// vary if lanes parted while it was open.
fn find_varying(graph: &Graph) -> Vec<bool> {
    let (mut is_varying, mut opened_at) = (vec![false; graph.nodes.len()], vec![0; graph.labels.len()]);
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        let mut parted_at = 0;
        for (at, &id) in graph.body.iter().enumerate() {
            let node = graph.node(id);
            let inherits = node.operands().any(|operand| is_varying[operand.index()]);
            match node {
                Node::Alu(..) | Node::LoadUniform(_) => is_varying[id.index()] = inherits,
                Node::Move { param, .. } if inherits => has_changed |= raise(&mut is_varying[param.index()]),
                Node::Open(label) => opened_at[label.0 as usize] = at,
                Node::Branch { .. } if inherits => parted_at = at,
                Node::Place(label) if parted_at > opened_at[label.0 as usize] => {
                    graph.labels[label.0 as usize].params.iter().for_each(|param| is_varying[param.index()] = true);
                }
                _ => is_varying[id.index()] = true,
            }
        }
    }
    is_varying
}

/// Merges a sum or product into its only user, which saves the trip through memory that is most of an operation's cost.
fn fuse(graph: &mut Graph, is_varying: &[bool], is_live: &mut [bool]) {
    let mut uses = vec![0u32; graph.nodes.len()];
    let operands = graph.body.iter().flat_map(|&id| graph.node(id).operands());
    operands.chain(graph.colour).for_each(|id| uses[id.index()] += 1);
    for &id in &graph.body {
        let Node::Alu(op, [x, y, ..]) = graph.node(id) else { continue };
        let part = |operand: Id, wanted: Alu| match graph.node(operand) {
            Node::Alu(op, [a, b, ..]) if op == wanted && uses[operand.index()] == 1 && is_varying[operand.index()] => {
                (graph.regions[operand.index()] == graph.regions[id.index()]).then_some([a, b])
            }
            _ => None,
        };
        let with = |inner: Id, wanted, other, fused| {
            part(inner, wanted).map(|[a, b]| (fused, [a, b, other, Id::ZERO], [inner; 2]))
        };
        let either = |wanted, fused| with(x, wanted, y, fused).or_else(|| with(y, wanted, x, fused));
        let fusion = match op {
            Alu::FAdd => match (part(x, Alu::FMul), part(y, Alu::FMul)) {
                (Some([a, b]), Some([c, d])) => Some((Alu::Dot2, [a, b, c, d], [x, y])),
                _ => either(Alu::FMul, Alu::MulAdd),
            },
            Alu::FSub => with(x, Alu::FMul, y, Alu::MulSub).or_else(|| with(y, Alu::FMul, x, Alu::NegMulAdd)),
            Alu::FMul => either(Alu::FAdd, Alu::AddMul).or_else(|| either(Alu::FSub, Alu::SubMul)),
            Alu::FMin => with(x, Alu::FMax, y, Alu::Clamp),
            _ => None,
        };
        if let Some((fused, args, absorbed)) = fusion {
            graph.nodes[id.index()] = Node::Alu(fused, args);
            absorbed.iter().for_each(|inner| is_live[inner.index()] = false);
        }
    }
}
