//! Compares what two SPIR-V modules of one source ask of a device.

use crate::tools::disassemble;
use hachure_ir::{Capability, Scope};
use std::collections::{BTreeMap, BTreeSet};

const MEMORY_DECORATIONS: [&str; 5] = ["Coherent", "Volatile", "Restrict", "NonWritable", "NonReadable"];

/// What a module asks for.
#[derive(Debug, Default)]
pub struct Demands {
    /// Its capabilities with those that they imply, its extensions, and the scopes of its instructions.
    features: BTreeSet<String>,
    /// The memory decorations of its images and of the members of its structs, by their names.
    memory: BTreeMap<String, BTreeSet<String>>,
}

impl Demands {
    /// Reads a module that has its names.
    pub fn of(module: &[u32]) -> Demands {
        let (text, mut demands) = (disassemble(module), Demands::default());
        let lines = Vec::from_iter(text.lines().map(|line| Vec::from_iter(line.split_whitespace())));
        assert!(lines.iter().any(|words| words.first() == Some(&"OpMemoryModel")), "{text}");
        // Names, by an id and for a member its number.
        let mut names = BTreeMap::new();
        let mut images = BTreeSet::new();
        for words in &lines {
            match words[..] {
                ["OpCapability", name] => demands.add_capability(name),
                ["OpExtension", name] => _ = demands.features.insert(format!("the extension {name}")),
                ["OpName", id, name] => _ = names.insert((id, ""), name),
                ["OpMemberName", id, member, name] => _ = names.insert((id, member), name),
                [id, "=", "OpVariable", _, "UniformConstant"] => _ = images.insert(id),
                [_, "=", op, _, ref operands @ ..] | [op, ref operands @ ..] => demands.add_scopes(op, operands),
                [] => {}
            }
        }
        let key = |id, member| {
            let name = names.get(&(id, member)).filter(|_| !member.is_empty() || images.contains(id))?;
            Some(if member.is_empty() { (*name).to_owned() } else { format!("{name} of {}", names.get(&(id, ""))?) })
        };
        demands.memory.extend(names.keys().filter_map(|&(id, member)| Some((key(id, member)?, BTreeSet::new()))));
        for words in &lines {
            let (name, decoration) = match words[..] {
                ["OpDecorate", id, decoration] => (key(id, ""), decoration),
                ["OpMemberDecorate", id, member, decoration] => (key(id, member), decoration),
                _ => continue,
            };
            if let Some(name) = name.filter(|_| MEMORY_DECORATIONS.contains(&decoration)) {
                demands.memory.entry(name).or_default().insert(decoration.to_owned());
            }
        }
        demands
    }

    fn add_capability(&mut self, name: &str) {
        let info = Capability::from_name(name).and_then(Capability::info);
        self.features.insert(format!("the capability {name}"));
        info.iter().flat_map(|info| info.capabilities).for_each(|implied| self.add_capability(&implied.to_string()));
    }

    fn add_scopes(&mut self, op: &str, operands: &[&str]) {
        let is_flushed = operands.iter().any(|mask| mask.contains("MakePointer") || mask.contains("MakeTexel"));
        let (what, scopes) = match op {
            "OpControlBarrier" => ("a barrier", &operands[..2]),
            "OpMemoryBarrier" => ("a barrier", &operands[..1]),
            _ if op.starts_with("OpAtomic") => ("an atomic", &operands[1..2]),
            _ if is_flushed => ("an access", &operands[operands.len() - 1..]),
            _ => return,
        };
        // The disassembler names a constant after its type and value, as in `%uint_5`.
        for scope in scopes.iter().filter_map(|id| id.split('_').nth(1)?.parse().ok()).map(Scope) {
            self.features.insert(format!("the scope {scope} on {what}"));
        }
    }

    /// What this module asks for and `reference` does not, and the memory that the two decorate differently.
    pub fn beyond(&self, reference: &Demands) -> Vec<String> {
        let decorated = self.memory.iter().filter_map(|(name, own)| {
            let other = reference.memory.get(name).filter(|&other| other != own)?;
            Some(format!("{own:?} on {name}, and not {other:?}"))
        });
        self.features.difference(&reference.features).cloned().chain(decorated).collect()
    }
}
