//! Does in the shaders what OpenGL's fixed-function state does between and after them.

use super::{StageError, supplied};
use crate::formula;
use crate::legalize::colours::VERTEX_COLOURS;
use crate::legalize::edit::{
    BuiltInPlace, access_through, add_varying, before_output, built_in_input, host_uniform, part_at, redirect,
};
use crate::legalize::origin::mirror;
use crate::legalize::query::{globals_where, is_built_in, stage};
use hachure_ir::{
    BuiltIn, Capability, Decoration, Decorations, Error, ExecutionModel, GlobalId, Module, Op, Result, Scalar, Span,
    StorageClass, Type, TypeId, ensure,
};

/// The most user clip planes, and the most sets of texture coordinates.
const UNITS: u32 = 8;

/// The fragment shader's names for the two colours.
const FRAGMENT_COLOURS: [&str; 2] = ["gl_Color", "gl_SecondaryColor"];

/// When a fragment passes the alpha test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passes {
    /// Never.
    Never,
    /// If this comparison of its alpha with the reference holds.
    If(Op),
}

/// The state that a program is drawn with.
#[derive(Clone, Copy, Debug, Default)]
pub struct State {
    /// The alpha test, unless all fragments pass.
    pub alpha_test: Option<Passes>,
    /// Whether alpha is clamped before that.
    pub clamps_colours: bool,
    /// How many user clip planes there are.
    pub clip_planes: u32,
    /// Whether back faces have colours of their own.
    pub is_two_sided: bool,
    /// Whether a primitive has the colours of one of its vertices.
    pub is_flat: bool,
    /// A bit for each set of texture coordinates that a point's own replace.
    pub sprite_coordinates: u32,
    /// Whether those count from the bottom.
    pub has_lower_left_sprites: bool,
}

/// Applies the state to linked stages. Says whether planes now give the clip distances.
pub fn apply(stages: &mut [Module], state: &State) -> Result<bool, StageError> {
    let fragment = stages.iter().position(|module| stage(module) == ExecutionModel::Fragment);
    let is_rasterized =
        |module: &Module| !matches!(stage(module), ExecutionModel::Fragment | ExecutionModel::GLCompute);
    let last = stages.iter().rposition(is_rasterized);
    if let Some(at) = fragment {
        if let ([.., before, reader], Some(_)) = (&mut *stages, last) {
            choose_colours(before, reader, state).map_err(|error| (at, error))?;
        } else if let Some(id) = FRAGMENT_COLOURS.iter().find_map(|name| find(&stages[at], StorageClass::Input, name))
            && (state.is_flat || state.is_two_sided)
        {
            return Err((
                at,
                Error::new(stages[at][id].span, "flat and two-sided colours need the stage before in the same program"),
            ));
        }
        replace_coordinates(&mut stages[at], state)
            .and_then(|()| test_alpha(&mut stages[at], state))
            .map_err(|error| (at, error))?;
    }
    let clips = last.map_or(Ok(false), |at| clip(&mut stages[at], state.clip_planes).map_err(|error| (at, error)))?;
    stages.iter().for_each(|module| crate::debug_verify(module, "state"));
    Ok(clips)
}

/// The input or output that stands for a fixed-function vector.
fn find(module: &Module, class: StorageClass, name: &str) -> Option<GlobalId> {
    let mut vectors = module.globals().filter(|(_, it)| it.class == class && it.ty == TypeId::VEC4);
    vectors.find(|(_, it)| supplied(module, it) == name).map(|(id, _)| id)
}

fn choose_colours(before: &mut Module, reader: &mut Module, state: &State) -> Result<()> {
    const INTERPOLATION: [Decoration; 4] =
        [Decoration::Flat, Decoration::NoPerspective, Decoration::Centroid, Decoration::Sample];
    for (name, sides) in FRAGMENT_COLOURS.into_iter().zip(VERTEX_COLOURS.chunks(2)) {
        let Some(front) = find(reader, StorageClass::Input, name) else { continue };
        let outputs = [0, 1].map(|side| find(before, StorageClass::Output, sides[side]));
        // A colour with a qualifier of its own keeps it.
        let is_smooth = reader[front].note.as_ref().is_some_and(|note| note.is_smooth);
        if state.is_flat && !is_smooth && !reader[front].decorations.has(Decoration::NoPerspective) {
            reader[front].decorations.retain(|kind| !INTERPOLATION.contains(&kind));
            reader[front].decorations.add(Decoration::Flat);
            let mut namesakes = globals_where(before, |it| {
                it.class == StorageClass::Output && before[it.name] == reader[reader[front].name]
            });
            namesakes.extend(outputs[0]);
            namesakes.into_iter().for_each(|id| before[id].decorations.add(Decoration::Flat));
        }
        let Some(output) = outputs[1].filter(|_| state.is_two_sided) else { continue };
        before[output].decorations.retain(|kind| !INTERPOLATION.contains(&kind));
        let mut decorations = reader[front].decorations.clone();
        for kind in INTERPOLATION.into_iter().filter(|&kind| decorations.has(kind)) {
            before[output].decorations.add(kind);
        }
        decorations.remove(Decoration::Location);
        before[output].decorations.get(Decoration::Location).inspect(|&at| decorations.set(Decoration::Location, at));
        let back = add_varying(reader, &before[before[output].name], StorageClass::Input, TypeId::VEC4, decorations);
        reader.note(back).builtin = reader.strings.add(sides[1]);
        let facing = built_in_input(reader, BuiltIn::FrontFacing, TypeId::BOOL);
        redirect(reader, &[front], &mut |b, inst, _, indices| {
            let [front, back] = [front, back].map(|side| {
                let pointer = b.access(side.into(), indices);
                access_through(b, inst, pointer)
            });
            let is_front = b.load(facing.into());
            Ok(b.select(is_front, front, back))
        })?;
    }
    Ok(())
}

fn replace_coordinates(module: &mut Module, state: &State) -> Result<()> {
    ensure!(state.sprite_coordinates >> UNITS == 0, Span::NONE, "there are only {UNITS} sets of texture coordinates");
    let replaced = globals_where(module, |it| {
        let unit =
            module[it.name].bytes().next_back().map_or(UNITS, |digit| u32::from(digit.wrapping_sub(b'0')).min(UNITS));
        it.class == StorageClass::Input
            && supplied(module, it) == "gl_TexCoord"
            && state.sprite_coordinates >> unit & 1 != 0
    });
    redirect(module, &replaced, &mut |b, _, _, indices| {
        let input = built_in_input(b.module, BuiltIn::PointCoord, TypeId::VEC2);
        let parts = [b.load(input.into()), b.f32(0.0), b.f32(1.0)];
        let whole = b.vector(&parts);
        Ok(part_at(b, whole, indices))
    })?;
    if state.has_lower_left_sprites { mirror(module, BuiltIn::PointCoord, &|b| b.f32(1.0)) } else { Ok(()) }
}

/// The output that goes to the first draw buffer: the one at location 0, or else the first that is written.
fn first_colour(module: &Module) -> Option<GlobalId> {
    let number = |id: GlobalId, kind| module[id].decorations.get(kind);
    let mut colours = globals_where(module, |it| it.class == StorageClass::Output && !is_built_in(module, it));
    colours.retain(|&id| number(id, Decoration::Index).unwrap_or(0) == 0);
    let is_last_lane = |id: GlobalId| {
        number(id, Decoration::Component).unwrap_or(0) + module.types.innermost(module[id].ty).lanes() == 4
    };
    let placed = colours.iter().find(|&&id| number(id, Decoration::Location) == Some(0) && is_last_lane(id));
    let is_free = colours.iter().all(|&id| number(id, Decoration::Location) != Some(0));
    let unplaced =
        || colours.iter().find(|&&id| is_free && number(id, Decoration::Location).is_none() && module.mentions(id));
    placed.or_else(unplaced).copied().filter(|&id| is_last_lane(id))
}

fn test_alpha(module: &mut Module, state: &State) -> Result<()> {
    let Some(passes) = state.alpha_test else { return Ok(()) };
    let colour = first_colour(module);
    // OpenGL skips the test for integers, and leaves an alpha that is not written undefined.
    let is_integer = colour.is_some_and(|id| !module.types.innermost(module[id].ty).is_float());
    before_output(module, 0, |b, _| {
        let fails = match (passes, colour) {
            _ if is_integer => return Ok(()),
            (Passes::Never, _) => b.bool(true),
            (Passes::If(_), None) => return Ok(()),
            (Passes::If(op), Some(id)) => {
                let is_array = matches!(b.module.types.get(b.module[id].ty), Type::Array { .. });
                let pointer = if is_array { b.access_at(id.into(), 0) } else { id.into() };
                let lanes = b.load(pointer);
                let alpha = b.extract(lanes, b.type_of(lanes).lanes() - 1);
                let mut alpha = b.convert(alpha, Scalar::F32);
                if state.clamps_colours {
                    alpha = formula!(b, (FClamp alpha 0 1));
                }
                let reference = host_uniform(b.module, "AlphaReference", TypeId::F32);
                let reference = b.load(reference.into());
                let holds = b.compare(op, alpha, reference);
                b.unary(Op::LogicalNot, holds)
            }
        };
        b.begin_if(fails);
        b.terminate(Op::Kill, &[]);
        b.end();
        Ok(())
    })
}

/// Says whether it added clip distances. A shader that writes its own has no use for planes.
fn clip(module: &mut Module, planes: u32) -> Result<bool> {
    ensure!(planes <= UNITS, Span::NONE, "there are at most {UNITS} clip planes, not {planes}");
    let own = BuiltInPlace::find(module, 0, StorageClass::Output, BuiltIn::ClipDistance);
    if planes == 0 || own.is_some_and(|it| is_used(module, it)) {
        return Ok(false);
    }
    let culled =
        BuiltInPlace::find(module, 0, StorageClass::Output, BuiltIn::CullDistance).filter(|it| is_used(module, *it));
    let culled = culled.and_then(|it| {
        let whole = module[it.global].ty;
        module.part_count(it.member.map_or(Some(whole), |member| module.types.part(whole, member))?)
    });
    ensure!(
        culled.unwrap_or(0) <= UNITS - planes,
        Span::NONE,
        "there are at most {UNITS} clip planes and cull distances together"
    );
    let vertex = find(module, StorageClass::Output, "gl_ClipVertex").filter(|&id| module.mentions(id));
    let position = BuiltInPlace::find(module, 0, StorageClass::Output, BuiltIn::Position);
    let Some(source) = vertex.map(|global| BuiltInPlace { global, member: None }).or(position) else {
        return Ok(false);
    };
    let distances = declare_distances(module, own, planes)?;
    module.require(Capability::ClipDistance);
    let ty = module.array(TypeId::VEC4, planes);
    let equations = host_uniform(module, "ClipPlane", ty);
    before_output(module, 0, |b, _| {
        let (source, distances) = (source.pointer(b), distances.pointer(b));
        let vertex = b.load(source);
        ensure!(b.type_of(vertex) == TypeId::VEC4, Span::NONE, "the position is no `vec4`");
        for index in 0..planes {
            let (plane, place) = (b.access_at(equations.into(), index), b.access_at(distances, index));
            let distance = formula!(b, (Dot vertex {b.load(plane)}));
            b.store(place, distance);
        }
        Ok(())
    })?;
    Ok(true)
}

fn is_used(module: &Module, place: BuiltInPlace) -> bool {
    super::locations::may_read(module, place.global, place.member.map(|member| member as usize))
}

/// Gives the stage some clip distances, in place of those that it declares and does not use.
fn declare_distances(module: &mut Module, unused: Option<BuiltInPlace>, count: u32) -> Result<BuiltInPlace> {
    let ty = module.array(TypeId::F32, count);
    if let Some(place @ BuiltInPlace { global, member: Some(member) }) = unused
        && let Type::Struct(block) = module.types.get(module[global].ty)
    {
        let is_shared =
            module.globals().any(|(id, it)| id != global && module.types.innermost(it.ty) == module[global].ty);
        ensure!(
            !is_shared,
            Span::NONE,
            "clip planes need a stage whose inputs and outputs differ in their `gl_PerVertex`"
        );
        module.types[block].members[member as usize].ty = ty;
        return Ok(place);
    }
    unused.inspect(|place| module.remove_global(place.global));
    let decorations = Decorations::default().with(Decoration::BuiltIn, &[BuiltIn::ClipDistance.0]);
    Ok(BuiltInPlace {
        global: add_varying(module, "gl_ClipDistance", StorageClass::Output, ty, decorations),
        member: None,
    })
}
