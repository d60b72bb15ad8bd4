//! Applies what OpenGL's host says by name before it links: the locations of attributes and colours, and what to capture.

use super::{MAX_LOCATIONS, check_locations, is_captured, link_name, supplied};
use crate::legalize::edit::{add_varying, before_output, report};
use crate::legalize::query::{decorations_along, interface_block, is_built_in};
use hachure_ir::layout::align_up;
use hachure_ir::{
    Args, Decoration, Decorations, ExecutionMode, GlobalId, Lowering, Module, Result, Span, StorageClass, TypeId, bail,
    ensure, sort_by_key,
};

/// An output that holds a copy of a built-in, a member or an element, so that it can be captured by itself.
pub const CAPTURED_COPY: Lowering = Lowering("captured-copy");

/// OpenGL guarantees four, and no driver has more.
const MAX_BUFFERS: u32 = 4;
/// More than any driver can capture.
const MAX_CAPTURES: usize = 256;

/// Gives inputs or outputs their locations and blending indices by name, unless they have their own. The last for a name holds.
pub fn place(
    module: &mut Module,
    class: StorageClass,
    places: &mut dyn DoubleEndedIterator<Item = (&str, (u32, u32))>,
) -> Result<()> {
    let mut has_placed = false;
    for (name, (location, index)) in places.rev() {
        ensure!(index <= 1, Span::NONE, "the blending index of `{name}` must be 0 or 1");
        ensure!(
            (location as usize) < MAX_LOCATIONS,
            Span::NONE,
            "the location of `{name}` must be under {MAX_LOCATIONS}"
        );
        let stem = name.strip_suffix("[0]").unwrap_or(name);
        let found = module.globals().find(|(_, it)| {
            it.class == class && !is_built_in(module, it) && (module[it.name] == *stem || supplied(module, it) == stem)
        });
        if let Some((id, _)) = found.filter(|(_, it)| !stem.is_empty() && !it.decorations.has(Decoration::Location)) {
            module[id].decorations.set(Decoration::Location, location);
            if index > 0 {
                module[id].decorations.set(Decoration::Index, index);
            }
            has_placed = true;
        }
    }
    // As in OpenGL, attributes may share a location.
    if has_placed { check_locations(module, true) } else { Ok(()) }
}

/// How the outputs that are named lie in their buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Capturing {
    /// Each has a buffer of its own.
    Separate,
    /// They follow each other, with any gaps that `gl_SkipComponents` leaves.
    Interleaved,
    /// The same, for a target that cannot leave a gap.
    WithoutGaps,
}

/// Lays out outputs for transform feedback, as `glTransformFeedbackVaryings` does. Says whether it did: a shader's own
/// layout overrules it.
pub fn capture(module: &mut Module, names: &[String], mode: Capturing) -> Result<bool> {
    if names.is_empty() || module.entry_points[0].mode(ExecutionMode::Xfb).is_some() {
        return Ok(false);
    }
    ensure!(names.len() <= MAX_CAPTURES, Span::NONE, "at most {MAX_CAPTURES} outputs can be captured");
    let (mut buffer, mut ends, mut captured) = (0, [0_u32; MAX_BUFFERS as usize], Vec::new());
    for name in names {
        let skipped = name
            .strip_prefix("gl_SkipComponents")
            .and_then(|it| it.parse::<u32>().ok())
            .filter(|it| (1..=4).contains(it));
        if skipped.is_some() || name == "gl_NextBuffer" {
            ensure!(mode != Capturing::Separate, Span::NONE, "`{name}` is only for interleaved capturing");
            ensure!(
                skipped.is_none() || mode == Capturing::Interleaved,
                Span::NONE,
                "the target cannot express `{name}`"
            );
        }
        ensure!(buffer < MAX_BUFFERS, Span::NONE, "there are only {MAX_BUFFERS} buffers for transform feedback");
        let end = &mut ends[buffer as usize];
        if let Some(count) = skipped {
            *end = end.saturating_add(4 * count);
        } else if name != "gl_NextBuffer" {
            let part = find(module, name)?;
            let overlaps = |(other, _): &(Part, _)| {
                other.id == part.id && other.indices.iter().zip(&part.indices).all(|(one, other)| one == other)
            };
            ensure!(!captured.iter().any(overlaps), Span::NONE, "`{name}` is captured twice");
            let scalar = module.types.innermost(part.ty).bits().max(32) / 8;
            ensure!(
                end.is_multiple_of(scalar),
                Span::NONE,
                "`{name}` must be captured at a multiple of {scalar} bytes"
            );
            let size = module.count_leaves(part.ty, |ty| ty.lanes() * ty.columns()).saturating_mul(scalar);
            let output = if part.is_plain { part.id } else { copy(module, &part, name, captured.len())? };
            module[output].decorations.set(Decoration::XfbBuffer, buffer);
            module[output].decorations.set(Decoration::Offset, *end);
            *end = end.saturating_add(size);
            captured.push((part, output));
        }
        buffer += u32::from(mode == Capturing::Separate || name == "gl_NextBuffer");
    }
    for &(_, id) in &captured {
        let buffer = module[id].decorations.get(Decoration::XfbBuffer);
        let own = captured.iter().filter(|other| module[other.1].decorations.get(Decoration::XfbBuffer) == buffer);
        let align = own.map(|(part, _)| module.types.innermost(part.ty).bits() / 8).fold(4, u32::max);
        module[id].decorations.set(Decoration::XfbStride, align_up(ends[buffer.unwrap_or(0) as usize], align));
    }
    module.entry_points[0].set_mode(ExecutionMode::Xfb, &[]);
    Ok(true)
}

/// Refuses what OpenGL ES cannot capture. It packs all outputs into one buffer, or gives each a buffer of its own.
pub fn check_captures_for_es(module: &Module) -> Result<()> {
    let mut parts = Vec::new();
    for (_, global) in module.globals().filter(|(_, it)| it.class == StorageClass::Output && is_captured(module, it)) {
        let block = interface_block(module, global).map(|block| &module.types[block].members[..]);
        let members = block.unwrap_or_default().iter().map(|member| (member.ty, &member.decorations));
        for (ty, own) in members.chain(block.is_none().then_some((global.ty, &global.decorations))) {
            let number = |kind| own.get(kind).or(global.decorations.get(kind));
            let Some(place) = number(Decoration::XfbBuffer).zip(own.get(Decoration::Offset)) else { continue };
            let is_array_of_blocks = block.is_some() && module.types.innermost(global.ty) != global.ty;
            ensure!(!is_array_of_blocks, global.span, "OpenGL ES cannot capture an array of blocks by its layout");
            let size = module.count_leaves(ty, |ty| ty.lanes() * ty.columns() * ty.bits().max(32) / 8);
            parts.push((place, size, number(Decoration::XfbStride), global.span));
        }
    }
    sort_by_key(&mut parts, |part| part.0);
    let (is_separate, mut end) = (parts.iter().any(|&((buffer, _), ..)| buffer > 0), 0_u32);
    for (index, &(place, size, stride, span)) in parts.iter().enumerate() {
        let packed = if is_separate { (index as u32, 0) } else { (0, end) };
        end = packed.1.saturating_add(size);
        let is_last = is_separate || index + 1 == parts.len();
        ensure!(
            place == packed && (!is_last || stride.is_none_or(|stride| stride == end)),
            span,
            "OpenGL ES captures outputs without gaps, and either all in buffer 0 or each in the next buffer"
        );
    }
    Ok(())
}

/// An output, or a part of one.
struct Part {
    id: GlobalId,
    indices: Args,
    ty: TypeId,
    /// Whether it is a whole variable that every target can capture as it is.
    is_plain: bool,
}

/// Finds what a name such as `Block.lights[1].colour` stands for.
fn find(module: &mut Module, name: &str) -> Result<Part> {
    // Each element of this array has a variable of its own.
    let unit = name.strip_prefix("gl_TexCoord[").and_then(|rest| rest.strip_suffix(']'));
    let path = unit.map_or_else(|| name.to_owned(), |unit| format!("compat_TexCoord{unit}"));
    let mut steps = path.split(['.', '[']).peekable();
    let first = steps.peek().copied().unwrap_or_default();
    let outputs = || module.globals().filter(|(_, it)| it.class == StorageClass::Output && !first.is_empty());
    let whole = outputs().find(|(_, it)| link_name(module, it) == first || supplied(module, it) == first);
    let has_member =
        |ty| module.types.as_struct(ty).is_some_and(|it| it.members.iter().any(|it| module[it.name] == *first));
    let found = whole
        .inspect(|_| _ = steps.next())
        .or_else(|| outputs().find(|(_, it)| it.name.is_none() && has_member(it.ty)));
    let Some((id, global)) = found else { bail!(Span::NONE, "there is no output `{name}` to capture") };
    let (mut ty, mut indices, span, is_own) = (global.ty, Args::new(), global.span, !is_built_in(module, global));
    for step in steps {
        let index = match (step.strip_suffix(']'), module.types.as_struct(ty)) {
            (Some(digits), None) if !ty.is_numeric() => {
                digits.parse().ok().filter(|&it| Some(it) < module.part_count(ty))
            }
            (None, Some(block)) => block.members.iter().position(|it| module[it.name] == *step).map(|it| it as u32),
            _ => None,
        };
        let Some((index, part)) = index.and_then(|index| Some((index, module.types.part(ty, index)?))) else {
            bail!(span, "there is no output `{name}` to capture");
        };
        ty = part;
        indices.push(module.consts.i32(index as i32));
    }
    ensure!(
        module.types.innermost(ty).is_numeric(),
        span,
        "`{name}` is a struct, of which only the members can be captured"
    );
    let is_nested = !ty.is_numeric() && module.types.part(ty, 0).is_some_and(|part| !part.is_numeric());
    ensure!(!is_nested, span, "`{name}` is an array of arrays, of which only the elements can be captured");
    Ok(Part { id, is_plain: is_own && indices.is_empty(), indices, ty })
}

fn copy(module: &mut Module, part: &Part, name: &str, number: usize) -> Result<GlobalId> {
    let mut decorations = Decorations::default();
    decorations.add_if(!module.types.innermost(part.ty).is_float(), Decoration::Flat);
    let stream = decorations_along(module, part.id, &part.indices)
        .into_iter()
        .flatten()
        .find_map(|it| it.get(Decoration::Stream));
    stream.inspect(|&stream| decorations.set(Decoration::Stream, stream));
    let id = add_varying(module, &format!("hachure_Captured{number}"), StorageClass::Output, part.ty, decorations);
    report(module, id, CAPTURED_COPY);
    module.note(id).name = module.strings.add(name);
    before_output(module, 0, |b, _| {
        let source = b.access(part.id.into(), &part.indices);
        let value = b.load(source);
        b.store(id.into(), value);
        Ok(())
    })?;
    Ok(id)
}
