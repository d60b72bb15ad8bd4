//! Finds which variables, and which of their members, the code uses.

use hachure_ir::{GlobalId, Module, Op, Type};
use hachure_passes::legalize::lowerings::{SAMPLER_OF_COMBINED, SECOND_SAMPLER};
use hachure_passes::legalize::query::trace;
use rustc_hash::FxHashMap;

/// How much of a variable or a member is used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Used {
    No,
    /// The members that this node of the tree leads to.
    Partly(u32),
    Wholly,
}

/// A tree for each global, whose edges are members. All elements of an array count as one.
pub struct Usage {
    /// By node. The first ones are the globals.
    nodes: Vec<Used>,
    edges: FxHashMap<(u32, u32), u32>,
}

impl Usage {
    pub fn find(module: &Module) -> Usage {
        let mut usage = Usage { nodes: vec![Used::No; module.global_bound()], edges: FxHashMap::default() };
        for body in module.functions().map(|(_, function)| &function.body) {
            for inst in body.iter().filter(|inst| !inst.op.is_access_chain()) {
                for (root, indices) in inst.args.iter().map(|&operand| trace(body, operand)) {
                    let Some(id) = root.as_global() else { continue };
                    let measured = (inst.op == Op::ArrayLength).then(|| inst.args[1].as_literal());
                    usage.add(
                        module,
                        id,
                        &mut indices.iter().map(|&index| module.consts.as_u32(index)).chain(measured),
                    );
                }
            }
        }
        // These are added for a use, which only the text spells out.
        for (id, global) in module.globals() {
            if global.has_lowering(SAMPLER_OF_COMBINED) || global.has_lowering(SECOND_SAMPLER) {
                usage.nodes[id.index()] = Used::Wholly;
            }
        }
        usage
    }

    fn add(&mut self, module: &Module, id: GlobalId, path: &mut dyn Iterator<Item = Option<u32>>) {
        let note = module[id].note.as_deref();
        let (mut node, mut ty) = (note.and_then(|note| note.alias_of).unwrap_or(id).0, module[id].ty);
        // The path into another view of the same bytes tells nothing about the members.
        for index in path.take_while(|_| note.is_none_or(|note| note.alias_of.is_none() && note.declared.is_none())) {
            let Some(part) = module.types.part(ty, index.unwrap_or(0)) else { break };
            if self.nodes[node as usize] == Used::Wholly {
                return;
            }
            if let (Type::Struct(_), Some(member)) = (module.types.get(std::mem::replace(&mut ty, part)), index) {
                self.nodes[node as usize] = Used::Partly(node);
                let next = self.nodes.len() as u32;
                node = *self.edges.entry((node, member)).or_insert(next);
                self.nodes.extend((node == next).then_some(Used::No));
            }
        }
        self.nodes[node as usize] = Used::Wholly;
    }

    pub fn of(&self, id: GlobalId) -> Used {
        self.nodes[id.index()]
    }

    pub fn of_member(&self, outer: Used, member: u32) -> Used {
        let Used::Partly(node) = outer else { return outer };
        self.edges.get(&(node, member)).map_or(Used::No, |&inner| self.nodes[inner as usize])
    }
}
