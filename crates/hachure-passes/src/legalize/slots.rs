//! Gives each resource a slot of the target.
//!
//! What the host has mapped comes first. Then each resource gets the slot of its own binding, if that is free. The rest
//! take the lowest that are left. The stages of a program are first written as if each stood alone, and again if they
//! then disagree.

use super::arrays::fixed_lengths;
use super::lowerings;
use super::query::{globals_where, is_resource};
use super::remap::Remap;
use super::resources::{Resources, Usage};
use hachure_ir::{
    Decoration, Global, GlobalId, Lowering, Module, Result, Span, StorageClass, Type, bail, ensure, sort_by_key,
};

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
#[derive(Clone, Copy, Debug)]
pub struct Class {
    /// What the reflection calls it.
    pub name: &'static str,
    /// Classes with the same number, from 0 to 3, share their slots.
    pub table: u8,
    /// How many slots there are.
    pub slots: u32,
    /// Whether each set has slots of its own.
    pub has_sets: bool,
    /// What is added to the resource's binding, to get the slot that it wishes for. Without a binding, this is that slot.
    pub shift: u32,
}

/// Which of the input's resources a variable is, or is a part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Source {
    class: StorageClass,
    is_storage: bool,
    place: [Option<u32>; 2],
}

/// What makes a variable the same one in another stage.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Identity {
    source: Source,
    element: Vec<u32>,
    class: &'static str,
    roles: [bool; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    Mapped,
    Own,
    /// Its binding is of another set, or is another resource's too.
    Borrowed,
    Any,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Answer {
    At(Place),
    NoRoom,
    /// This stage does not use it, and the one that does knows better what it is.
    Elsewhere,
}

#[derive(Clone, Debug)]
struct Request {
    /// The place of the stage's first request.
    stage: usize,
    class: Class,
    claim: Claim,
    wish: Place,
    count: u32,
    is_used: bool,
    /// What belongs to one stage has none.
    identity: Option<Identity>,
    answer: Answer,
}

/// What the stages so far have asked for.
#[derive(Debug, Default)]
pub struct Slots {
    requests: Vec<Request>,
    /// By table, the first slot that is free for resources.
    floors: [u32; 4],
    /// Once the program's slots are settled, the first request of the next stage.
    next: Option<usize>,
}

impl Slots {
    /// Keeps the first slots of a table for something else, in every stage.
    pub fn reserve(&mut self, table: u8, count: u32) {
        self.floors[usize::from(table)] = self.floors[usize::from(table)].max(count);
    }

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
        if ids.is_empty() {
            return Ok(());
        }
        let start = self.next.unwrap_or(self.requests.len());
        if let Some(next) = &mut self.next {
            *next += ids.len();
        } else {
            self.requests.reserve(ids.len());
            for &id in &ids {
                module.note(id);
                self.requests.push(request(module, id, start, class_of(module, id), bindings, resources.usage(id))?);
            }
            answer(&mut self.requests[start..], self.floors);
        }
        ids.iter().zip(&self.requests[start..]).try_for_each(|(&id, request)| bind(module, id, request))
    }

    /// Answers the requests of all stages together. Says whether they must be written again, in the same order.
    pub fn settle(&mut self) -> bool {
        let mut joint: Vec<Request> = Vec::new();
        let places = Vec::from_iter(self.requests.iter().map(|request| {
            let source = |it: &Request| it.identity.as_ref().map(|identity| identity.source);
            let stands_in = |it: &Request| it.is_used && it.stage != request.stage && source(it) == source(request);
            let is_elsewhere = !request.is_used && request.identity.is_some() && self.requests.iter().any(stands_in);
            (!is_elsewhere).then(|| join(&mut joint, request))
        }));
        answer(&mut joint, self.floors);
        let mut has_changed = false;
        for (request, at) in self.requests.iter_mut().zip(places) {
            let new = at.map_or(Answer::Elsewhere, |at| joint[at].answer);
            has_changed |= std::mem::replace(&mut request.answer, new) != new;
        }
        self.next = Some(0);
        has_changed
    }
}

/// Adds a stage's request to the program's, and gives its place among them.
fn join(joint: &mut Vec<Request>, request: &Request) -> usize {
    let is_same = |it: &Request| it.stage != request.stage && it.identity.is_some() && it.identity == request.identity;
    if let Some(at) = joint.iter().position(is_same) {
        (joint[at].stage, joint[at].count) = (request.stage, joint[at].count.max(request.count));
        return at;
    }
    // The stages' own blocks follow each other from the one slot that the host can name for them.
    let is_mapped_block = |it: &&Request| it.identity.is_none() && it.claim == Claim::Mapped;
    let earlier = if is_mapped_block(&request) { joint.iter().filter(is_mapped_block).count() as u32 } else { 0 };
    joint.push(Request { wish: (request.wish.0, request.wish.1.saturating_add(earlier)), ..request.clone() });
    joint.len() - 1
}

fn answer(requests: &mut [Request], floors: [u32; 4]) {
    let mut order = Vec::from_iter(0..requests.len());
    let rank = |it: &Request| (!it.is_used, it.count == u32::MAX);
    sort_by_key(&mut order, |&at| (requests[at].claim, rank(&requests[at]), requests[at].wish));
    let mut taken = Taken { runs: Vec::with_capacity(order.len()), floors };
    order.retain(|&at| {
        let request = &mut requests[at];
        let wished =
            taken.lowest(request, request.wish).filter(|&it| it == request.wish && request.claim != Claim::Any);
        request.answer = taken.take(request, wished);
        wished.is_none() && !(request.claim == Claim::Mapped && request.is_used)
    });
    sort_by_key(&mut order, |&at| rank(&requests[at]));
    for at in order {
        requests[at].answer = taken.take(&requests[at], taken.any(&requests[at]));
    }
}

struct Taken {
    /// In order: the table, the set, the first slot, and the one after the last.
    runs: Vec<(u8, u32, u32, u32)>,
    floors: [u32; 4],
}

impl Taken {
    /// The first place from some slot on that has room.
    fn lowest(&self, request: &Request, (set, from): Place) -> Option<Place> {
        let class = &request.class;
        let mut start = from.max(self.floors[usize::from(class.table)]);
        for &(.., first, end) in self.runs.iter().filter(|run| (run.0, run.1) == (class.table, set)) {
            if first < start.saturating_add(request.count) {
                start = start.max(end);
            }
        }
        (start < class.slots && start.saturating_add(request.count) <= class.slots).then_some((set, start))
    }

    fn any(&self, request: &Request) -> Option<Place> {
        // An array without a length takes the whole rest of a set, so a second one needs another.
        let unused_set =
            self.runs.iter().map(|run| run.1.saturating_add(1)).max().filter(|_| request.count == u32::MAX);
        let mut sets = [Some(request.wish.0), unused_set].into_iter().flatten();
        sets.find_map(|set| self.lowest(request, (set, request.class.shift)).or_else(|| self.lowest(request, (set, 0))))
    }

    fn take(&mut self, request: &Request, place: Option<Place>) -> Answer {
        let Some((set, slot)) = place else { return Answer::NoRoom };
        let run = (request.class.table, set, slot, slot.saturating_add(request.count));
        self.runs.insert(self.runs.partition_point(|&other| other < run), run);
        Answer::At((set, slot))
    }
}

fn bind(module: &mut Module, id: GlobalId, request: &Request) -> Result<()> {
    let (global, Class { name, slots, has_sets, .. }) = (&module[id], request.class);
    if request.answer == Answer::NoRoom && request.is_used {
        let (title, wish) = (title(module, global), request.wish.1);
        let is_mapped = request.claim == Claim::Mapped;
        ensure!(!is_mapped, global.span, "`{title}` is mapped to {name} {wish}, which is taken or does not exist");
        bail!(global.span, "the target has {slots} slots of the class `{name}`, and none is left for `{title}`");
    }
    module.note(id).slot_class = Some(name);
    module[id].decorations.retain(|kind| !matches!(kind, Decoration::Binding | Decoration::DescriptorSet));
    match request.answer {
        Answer::At((set, slot)) => {
            module[id].decorations.push(Decoration::Binding, &[slot]);
            if has_sets {
                module[id].decorations.push(Decoration::DescriptorSet, &[set]);
            }
        }
        Answer::NoRoom => {}
        Answer::Elsewhere => module.remove_global(id),
    }
    Ok(())
}

/// What a message calls a resource.
fn title<'a>(module: &'a Module, global: &Global) -> &'a str {
    let block = module.types.as_struct(module.types.innermost(global.ty)).filter(|_| global.name.is_none());
    &module[block.map_or(global.name, |block| block.name)]
}

fn request(
    module: &Module,
    id: GlobalId,
    stage: usize,
    class: Class,
    bindings: &Bindings<'_>,
    usage: Usage,
) -> Result<Request> {
    let is_used = !usage.is_empty();
    let (global, has) = (&module[id], |lowering: Lowering| module[id].has_lowering(lowering));
    let (place, element) =
        global.note.as_ref().map(|note| ([note.set, note.binding], note.element.clone())).unwrap_or_default();
    let count = match module.types.get(global.ty) {
        Type::Array { len: None, .. } if class.slots == u32::MAX && is_used => u32::MAX,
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
    let source = Source {
        class: if global.class.is_buffer() { StorageClass::Uniform } else { global.class },
        is_storage: module.is_storage_buffer(global) || module.is_storage_image(global),
        place,
    };
    let roles =
        [is_half, is_second, has(lowerings::COUNTERS_AS_BUFFER), usage.intersects(Usage::COMPARES | Usage::DEPTH)];
    let is_shared = !has(lowerings::HOST_VALUES) && !has(lowerings::GATHERED_UNIFORMS);
    let identity = is_shared.then_some(Identity { source, element, class: class.name, roles });
    let wish = (if class.has_sets { set } else { 0 }, slot.saturating_add(number));
    Ok(Request { stage, class, claim, wish, count, is_used, identity, answer: Answer::NoRoom })
}
