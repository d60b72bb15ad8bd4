//! Gives each resource a slot of the target.
//!
//! What the host has mapped comes first. Then each resource gets the slot of its own binding, if that is free. The rest
//! take the lowest that are left.

use super::arrays::fixed_lengths;
use super::lowerings;
use super::query::{globals_where, is_resource};
use super::remap::Remap;
use super::resources::Resources;
use hachure_ir::{
    Decoration, Global, GlobalId, Lowering, Module, Result, Span, StorageClass, Type, bail, ensure, sort_by_key,
};
use std::ops::Range;

/// The most resources in one stage.
const MAX_RESOURCES: usize = 4096;

/// A set and a binding, or a target's group and slot.
pub type Place = (u32, u32);

/// The slots that the host has chosen.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bindings<'a> {
    /// Those of resources.
    pub resources: &'a [Remap],
    /// Those of the samplers of combined samplers.
    pub samplers: &'a [Remap],
    /// That of the push constants.
    pub push_constants: Option<Place>,
    /// That of the block in which it supplies values.
    pub host_values: Option<Place>,
}

/// The kind of slot that a resource needs.
#[derive(Clone, Debug)]
pub struct Class {
    /// What the reflection calls it.
    pub name: &'static str,
    /// Classes with the same number share their slots.
    pub table: u8,
    /// The slots that there are.
    pub slots: Range<u32>,
    /// Whether each set has slots of its own.
    pub has_sets: bool,
    /// What is added to the resource's binding, to get the slot that it wishes for. Without a binding, this is that slot.
    pub shift: u32,
}

/// What makes a resource the same one in another stage.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Identity {
    class: StorageClass,
    is_storage: bool,
    place: [Option<u32>; 2],
    element: Vec<u32>,
    roles: [bool; 3],
}

#[derive(Debug)]
struct Taken {
    /// The table, the set, and the first slot.
    at: (u8, u32, u32),
    end: u32,
    /// What has it, unless that belongs to one stage.
    owner: Option<Identity>,
    is_in_this_stage: bool,
}

/// The slots that the stages so far have taken, in order.
#[derive(Debug, Default)]
pub struct Slots(Vec<Taken>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Mapped,
    Own,
    /// Its binding is of another set, or is another resource's too.
    Borrowed,
    Any,
}

struct Request {
    id: GlobalId,
    class: Class,
    claim: Claim,
    wish: Place,
    count: u32,
    identity: Option<Identity>,
}

impl Slots {
    /// Sets the `Binding` and `DescriptorSet` of every resource. One that the code does not use may get none.
    pub fn assign(
        &mut self,
        module: &mut Module,
        resources: &Resources,
        bindings: &Bindings<'_>,
        class_of: &dyn Fn(&Module, GlobalId) -> Class,
    ) -> Result<()> {
        let ids = globals_where(module, |global| is_resource(module, global));
        ensure!(ids.len() <= MAX_RESOURCES, Span::NONE, "the shader has over {MAX_RESOURCES} resources");
        self.0.iter_mut().for_each(|taken| taken.is_in_this_stage = false);
        let mut requests = Vec::with_capacity(ids.len());
        for id in ids {
            let class = class_of(module, id);
            module.note(id).slot_class = Some(class.name);
            requests.push(request(module, id, class, bindings, resources.is_used(id))?);
        }
        sort_by_key(&mut requests, |it| (it.claim, !resources.is_used(it.id), it.count == u32::MAX, it.wish));
        requests.retain(|request| !self.take_known(module, request));
        let mut rest = Vec::new();
        for request in requests {
            match self.lowest(&request, request.wish) {
                Some(place) if place == request.wish && request.claim != Claim::Any => {
                    self.take(module, &request, place)
                }
                _ if request.claim == Claim::Mapped && resources.is_used(request.id) => {
                    let (global, Request { class, wish, .. }) = (&module[request.id], request);
                    bail!(
                        global.span,
                        "`{}` is mapped to {} {}, which is taken or does not exist",
                        title(module, global),
                        class.name,
                        wish.1
                    );
                }
                _ => rest.push(request),
            }
        }
        sort_by_key(&mut rest, |it| (!resources.is_used(it.id), it.count == u32::MAX));
        rest.iter().try_for_each(|request| self.take_any(module, request, resources.is_used(request.id)))
    }

    /// Gives a resource the slot that it has in an earlier stage.
    fn take_known(&mut self, module: &mut Module, request: &Request) -> bool {
        let is_it = |taken: &&mut Taken| {
            !taken.is_in_this_stage
                && taken.at.0 == request.class.table
                && taken.owner.is_some()
                && taken.owner == request.identity
        };
        let fits = |taken: &&mut Taken| {
            taken.at.2 >= request.class.slots.start && taken.end >= taken.at.2.saturating_add(request.count)
        };
        let Some(taken) = self.0.iter_mut().find(|taken| is_it(taken) && fits(taken)) else { return false };
        taken.is_in_this_stage = true;
        bind(module, request, (taken.at.1, taken.at.2));
        true
    }

    fn take_any(&mut self, module: &mut Module, request: &Request, is_used: bool) -> Result<()> {
        let (set, class) = (request.wish.0, &request.class);
        // An array without a length takes the whole rest of a set, so a second one needs another.
        let unused_set =
            self.0.iter().map(|taken| taken.at.1.saturating_add(1)).max().filter(|_| request.count == u32::MAX);
        let mut sets = [Some(set), unused_set].into_iter().flatten();
        match sets.find_map(|set| self.lowest(request, (set, class.shift)).or_else(|| self.lowest(request, (set, 0)))) {
            Some(place) => self.take(module, request, place),
            None if is_used => {
                let (global, count) = (&module[request.id], class.slots.len());
                bail!(
                    global.span,
                    "the target has {count} slots of the class `{}`, and none is left for `{}`",
                    class.name,
                    title(module, global)
                );
            }
            None => module[request.id]
                .decorations
                .retain(|kind| !matches!(kind, Decoration::Binding | Decoration::DescriptorSet)),
        }
        Ok(())
    }

    /// The first place from some slot on that has room.
    fn lowest(&self, request: &Request, (set, from): Place) -> Option<Place> {
        let (class, mut start) = (&request.class, from.max(request.class.slots.start));
        for taken in self.0.iter().filter(|taken| (taken.at.0, taken.at.1) == (class.table, set)) {
            if taken.at.2 < start.saturating_add(request.count) {
                start = start.max(taken.end);
            }
        }
        (start < class.slots.end && start.saturating_add(request.count) <= class.slots.end).then_some((set, start))
    }

    fn take(&mut self, module: &mut Module, request: &Request, (set, slot): Place) {
        let (at, end) = ((request.class.table, set, slot), slot.saturating_add(request.count));
        let taken = Taken { at, end, owner: request.identity.clone(), is_in_this_stage: true };
        self.0.insert(self.0.partition_point(|other| other.at < at), taken);
        bind(module, request, (set, slot));
    }
}

fn bind(module: &mut Module, request: &Request, (set, slot): Place) {
    let decorations = &mut module[request.id].decorations;
    decorations.retain(|kind| !matches!(kind, Decoration::Binding | Decoration::DescriptorSet));
    decorations.push(Decoration::Binding, &[slot]);
    if request.class.has_sets {
        decorations.push(Decoration::DescriptorSet, &[set]);
    }
}

/// What a message calls a resource.
fn title<'a>(module: &'a Module, global: &Global) -> &'a str {
    let block = module.types.as_struct(module.types.innermost(global.ty)).filter(|_| global.name.is_none());
    &module[block.map_or(global.name, |block| block.name)]
}

fn request(module: &Module, id: GlobalId, class: Class, bindings: &Bindings<'_>, is_used: bool) -> Result<Request> {
    let (global, has) = (&module[id], |lowering: Lowering| module[id].has_lowering(lowering));
    let (place, element) =
        global.note.as_ref().map(|note| ([note.set, note.binding], note.element.clone())).unwrap_or_default();
    let count = match module.types.get(global.ty) {
        Type::Array { len: None, .. } if class.slots.end == u32::MAX && is_used => u32::MAX,
        Type::Array { .. } if is_used => fixed_lengths(module, global)?.into_iter().fold(1, u32::saturating_mul),
        _ => 1,
    };
    let from = place[1].map(|binding| (place[0].unwrap_or(0), binding));
    // The elements of an array that was split follow each other.
    let number = global.decorations.get(Decoration::Binding).unwrap_or(0).saturating_sub(place[1].unwrap_or(0));
    let look_up = |remaps: &[Remap]| remaps.iter().find(|remap| Some(remap.from) == from).map(|remap| remap.to);
    let (is_half, is_second) = (has(lowerings::SAMPLER_OF_COMBINED), has(lowerings::SECOND_SAMPLER));
    let mapped = match global.class {
        StorageClass::PushConstant => bindings.push_constants,
        _ if has(lowerings::HOST_VALUES) => bindings.host_values,
        _ if is_second => None,
        _ => look_up(if is_half { bindings.samplers } else { bindings.resources }),
    };
    let (claim, (set, slot)) = match (mapped, look_up(bindings.resources).or(from)) {
        (Some(place), _) => (Claim::Mapped, place),
        (None, Some((set, slot))) => {
            let is_own = (class.has_sets || set == 0) && number == 0 && !is_second;
            (if is_own { Claim::Own } else { Claim::Borrowed }, (set, slot.saturating_add(class.shift)))
        }
        (None, None) => (Claim::Any, (0, class.shift)),
    };
    let identity = (!has(lowerings::HOST_VALUES) && !has(lowerings::GATHERED_UNIFORMS)).then(|| Identity {
        class: if global.class.is_buffer() { StorageClass::Uniform } else { global.class },
        is_storage: module.is_storage_buffer(global)
            || module.types.as_image(module.types.innermost(global.ty)).is_some_and(|it| it.storage),
        place,
        element,
        roles: [is_half, is_second, has(lowerings::COUNTERS_AS_BUFFER)],
    });
    let wish = (if class.has_sets { set } else { 0 }, slot.saturating_add(number));
    Ok(Request { id, class, claim, wish, count, identity })
}
