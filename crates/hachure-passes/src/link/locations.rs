//! Matches inputs with outputs as Vulkan does: by location, whatever their names and whichever blocks hold them.

use super::matching::shape_text;
use super::{link_name, varyings, vertex_type};
use hachure_ir::{
    Decoration, Decorations, Environment, GlobalId, Module, Result, StorageClass, Type, TypeId, bail, ensure,
};
use rustc_hash::FxHashMap;

/// A variable, or a member of a block, with the location and the component at which it starts.
#[derive(Clone, Copy)]
struct Slot {
    place: (u32, u32),
    id: GlobalId,
    member: Option<usize>,
    ty: TypeId,
}

/// The inputs or outputs of a stage, if all have locations.
fn slots(stages: &[Module], stage: usize, class: StorageClass) -> Option<Vec<Slot>> {
    let (module, mut slots) = (&stages[stage], Vec::new());
    for id in varyings(stages, stage, class).map(|entry| entry.id) {
        let (ty, mut next) = (vertex_type(module, &module[id]), module[id].decorations.get(Decoration::Location));
        let component = |decorations: &Decorations| decorations.get(Decoration::Component).unwrap_or(0);
        let Some(block) = module.types.as_struct(ty).filter(|it| it.decorations.has(Decoration::Block)) else {
            slots.push(Slot { place: (next?, component(&module[id].decorations)), id, member: None, ty });
            continue;
        };
        for (index, member) in block.members.iter().enumerate() {
            let location = member.decorations.get(Decoration::Location).or(next)?;
            next = Some(location.saturating_add(module.locations(member.ty)));
            slots.push(Slot {
                place: (location, component(&member.decorations)),
                id,
                member: Some(index),
                ty: member.ty,
            });
        }
    }
    Some(slots)
}

/// The inputs of a stage, each with the output that feeds it.
pub(super) struct Pairs(Vec<(Slot, Option<Slot>)>);

impl Pairs {
    /// Gives nothing unless the stage and the one before it follow Vulkan's rules and place everything.
    pub fn find(stages: &[Module], stage: usize) -> Option<Pairs> {
        (stages[stage].environment == Environment::Vulkan).then_some(())?;
        let outputs = slots(stages, stage - 1, StorageClass::Output)?.into_iter().map(|slot| (slot.place, slot));
        let outputs: FxHashMap<_, _> = outputs.collect();
        let inputs = slots(stages, stage, StorageClass::Input)?.into_iter();
        Some(Pairs(inputs.map(|input| (input, outputs.get(&input.place).copied())).collect()))
    }

    /// Whether a part of an input has an output.
    pub fn feeds(&self, id: GlobalId) -> bool {
        self.0.iter().any(|(input, output)| input.id == id && output.is_some())
    }

    /// The outputs of which a part feeds an input.
    pub fn feeding(&self) -> impl Iterator<Item = GlobalId> {
        self.0.iter().filter_map(|(_, output)| output.map(|it| it.id))
    }

    /// Checks that each input that is read has an output of its type, or a longer vector.
    pub fn check(&self, before: &Module, module: &Module) -> Result<()> {
        for &(input, output) in &self.0 {
            let (global, location) = (&module[input.id], input.place.0);
            let name = link_name(module, global);
            let Some(output) = output else {
                if may_read(module, input.id, input.member) {
                    bail!(global.span, "the stage before has no output for the input `{name}` at location {location}");
                }
                continue;
            };
            let (ours, theirs) = (shape_text(module, input.ty), shape_text(before, output.ty));
            let is_start =
                output.ty.is_vector() && (1..output.ty.lanes()).any(|it| output.ty.with_lanes(it) == input.ty);
            ensure!(
                ours == theirs || is_start,
                global.span,
                "the input `{name}` is `{ours}` at location {location}, but the stage before writes `{theirs}`"
            );
        }
        Ok(())
    }

    /// Gives each output some decorations exactly if its input has them.
    pub fn copy_back(&self, before: &mut Module, module: &Module, kinds: &[Decoration]) {
        for (input, output) in self.0.iter().filter_map(|&(input, output)| Some((input, output?))) {
            let block = module.types.as_struct(vertex_type(module, &module[input.id]));
            let member = block.zip(input.member).map(|(block, index)| &block.members[index].decorations);
            for &kind in kinds {
                let has = module[input.id].decorations.has(kind) || member.is_some_and(|it| it.has(kind));
                let own = match (output.member, before.types.get(before.types.innermost(before[output.id].ty))) {
                    (Some(index), Type::Struct(id)) => {
                        if before[output.id].decorations.remove(kind) {
                            before.types[id].members.iter_mut().for_each(|member| member.decorations.add(kind));
                        }
                        &mut before.types[id].members[index].decorations
                    }
                    _ => &mut before[output.id].decorations,
                };
                if has { own.add(kind) } else { _ = own.remove(kind) }
            }
        }
    }
}

/// Whether code may read an input, or a member of its block. Only a direct access to another member is known not to.
pub(super) fn may_read(module: &Module, id: GlobalId, member: Option<usize>) -> bool {
    let depth = 1 + usize::from(vertex_type(module, &module[id]) != module[id].ty);
    let mut uses = module.functions().flat_map(|(_, it)| it.body.iter()).filter(|it| it.args.contains(&id.into()));
    uses.any(|inst| {
        let picked =
            inst.args.get(depth).filter(|_| inst.op.is_access_chain()).and_then(|&it| module.consts.as_u32(it));
        picked.zip(member).is_none_or(|(picked, member)| picked as usize == member)
    })
}
