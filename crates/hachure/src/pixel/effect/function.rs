//! Turns an effect's fragment shader into a function that a conversion's compute shader calls.
//!
//! Its inputs and outputs become private variables. Reading the frame's texture becomes the colour that was passed in,
//! or for a shader calls that decode the pixels around the position.

use super::import::Importer;
use super::{Reading, check, frame_child, is_plain, other_children, size_of_floats, why_drawn};
use crate::pixel::shader::first_effect_binding;
use crate::pixel::{Error, List, Size};
use crate::render::Effect;
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{
    Builder, BuiltIn, Decoration, Decorations, FuncId, GlobalId, Inst, Mode, Module, Op, Rewriter, Scalar,
    StorageClass, TypeId, Value, try_rewrite,
};
use hachure_pixel::shader::Hooks;
use std::ops::RangeFrom;

/// What stands in for the frame's texture.
#[derive(Clone, Copy)]
struct Frame {
    reader: Reader,
    size: Size,
    is_straight: bool,
}

#[derive(Clone, Copy)]
enum Reader {
    /// The variable that holds this pixel.
    Pixel(GlobalId),
    /// The function that decodes any.
    Source(FuncId),
}

/// One module with a function for each effect. Their resources take one binding after another.
pub(crate) fn as_functions(list: &List, effects: &[Effect]) -> Result<(Module, Vec<Hooks>), Error> {
    let (mut joined, mut all, mut bindings) = (Module::default(), Vec::new(), first_effect_binding(list)..);
    for (effect, decoding) in super::fitted(list, effects)?.iter().zip(check(list, effects)?) {
        let (module, Hooks { effect, source }) = as_function(effect, size_of_floats(&decoding), &mut bindings)?;
        if all.is_empty() {
            joined = module;
            all.push(Hooks { effect, source });
        } else {
            let imported = Importer::run(&module, format!("effect{}_", all.len() + 1), &mut joined);
            all.push(Hooks {
                effect: imported.function(effect),
                source: source.map(|source| imported.function(source)),
            });
        }
    }
    Ok((joined, all))
}

fn as_function(effect: &Effect, size: Size, bindings: &mut RangeFrom<u32>) -> Result<(Module, Hooks), Error> {
    if let Some(cause) = why_drawn(effect) {
        return Err(Error::new(format_args!("an effect that {cause} cannot be part of one compute shader")));
    }
    let mut module = effect.code.module.clone();
    let blocks = effect.code.program.interface().blocks.iter().map(|&(id, _)| id);
    for (id, binding) in blocks.chain(other_children(effect).map(|child| child.global)).zip(bindings) {
        if module[id].class == StorageClass::PushConstant {
            return Err(Error::new("an effect in a conversion's shader cannot have push constants"));
        }
        module[id].decorations.set(Decoration::DescriptorSet, 0);
        module[id].decorations.set(Decoration::Binding, binding);
    }
    let position = privatize(&mut module, |it| it.decorations.built_in() == Some(BuiltIn::FragCoord));
    let result = privatize(&mut module, |it| {
        it.class == StorageClass::Output && it.ty == TypeId::VEC4 && it.decorations.get(Decoration::Location) == Some(0)
    });
    let result = result.ok_or_else(|| Error::new("the effect gives no colour of four floats"))?;
    while privatize(&mut module, |it| matches!(it.class, StorageClass::Input | StorageClass::Output)).is_some() {}

    let name = module.strings.add("frame");
    let texture = frame_child(effect).map(|child| child.global);
    let reader = match Reading::of(effect) {
        Reading::Anywhere(_) => Reader::Source(module.add_function(name, TypeId::VEC4)),
        _ => Reader::Pixel(module.add_global(name, StorageClass::Private, TypeId::VEC4, Decorations::default())),
    };
    let frame = Frame { reader, size, is_straight: effect.conventions().is_shadertoy };
    try_rewrite(&mut module, Mode::Simplify, |b, inst| lower(b, inst, texture, frame))?;
    texture.into_iter().for_each(|texture| module.remove_global(texture));

    let function = wrap_main(&mut module, frame, position, result);
    Ok((
        module,
        Hooks { effect: function, source: if let Reader::Source(source) = reader { Some(source) } else { None } },
    ))
}

/// Makes the first global that fits a private variable.
fn privatize(module: &mut Module, fits: impl Fn(&hachure_ir::Global) -> bool) -> Option<GlobalId> {
    let (id, ty) = module.globals().find(|(_, global)| fits(global)).map(|(id, global)| (id, global.ty))?;
    module.retype_global(id, StorageClass::Private, ty);
    (module[id].decorations, module[id].name) = Default::default();
    Some(id)
}

/// The function of [`Hooks::effect`]. An invocation calls it for many pixels, each with fresh variables.
fn wrap_main(module: &mut Module, frame: Frame, position: Option<GlobalId>, result: GlobalId) -> FuncId {
    let (main, name) = (module.entry_points[0].function, module.strings.add("effect"));
    module[main].name = module.strings.add("effect_main");
    let function = module.add_function(name, TypeId::VEC4);
    let privates = module.globals().filter(|(_, global)| global.class == StorageClass::Private);
    let privates: Vec<_> = privates.map(|(id, global)| (id, global.ty, global.init)).collect();
    let mut b = Builder::new(module, Mode::Simplify);
    let (colour, centre) = (b.param(TypeId::VEC4), b.param(TypeId::VEC2));
    for (id, ty, init) in privates {
        let value = init.unwrap_or_else(|| b.module.consts.zero(ty));
        b.store(id.into(), value);
    }
    if let Reader::Pixel(pixel) = frame.reader {
        let colour = as_read(&mut b, frame, colour);
        b.store(pixel.into(), colour);
    }
    if let Some(position) = position {
        let parts = [centre, b.f32(0.0), b.f32(1.0)];
        let coordinate = b.vector(&parts);
        b.store(position.into(), coordinate);
    }
    b.call(main, &[]);
    let colour = b.load(result.into());
    let (alpha, zero, one) = (b.extract(colour, 3), b.f32(0.0), b.f32(1.0));
    let (is_visible, limited) = (b.compare(Op::FOrdGreaterThan, alpha, zero), b.binary(Op::FMin, alpha, one));
    let inverse = b.binary(Op::FDiv, one, limited);
    let factor = b.select(is_visible, inverse, zero);
    let straight = scale_colour(&mut b, colour, factor);
    b.return_value(straight);
    b.finish(function);
    function
}

fn scale_colour(b: &mut Builder<'_>, colour: Value, factor: Value) -> Value {
    let parts = [factor, factor, factor, b.f32(1.0)];
    let factors = b.vector(&parts);
    b.binary(Op::FMul, colour, factors)
}

/// A straight colour of the frame, as the effect expects it.
fn as_read(b: &mut Builder<'_>, frame: Frame, colour: Value) -> Value {
    let alpha = b.extract(colour, 3);
    if frame.is_straight { colour } else { scale_colour(b, colour, alpha) }
}

fn lower(
    b: &mut Rewriter<'_>,
    inst: Inst<'_>,
    texture: Option<GlobalId>,
    frame @ Frame { reader, size, .. }: Frame,
) -> Result<Option<Value>, Error> {
    // The frame's handle is mapped to its variable, which no true handle is.
    let handle = texture.map(Value::from).filter(|handle| inst.args.contains(handle));
    Ok(Some(match (inst.op, handle, Access::unpack(inst.op, inst.args).map(|access| (access.kind, access))) {
        (_, None, _) => return Ok(None),
        (Op::Load | Op::Image | Op::CopyObject, Some(handle), _) => handle,
        (Op::ImageQuerySize | Op::ImageQuerySizeLod, ..) => extent(b, inst.ty, size, 0),
        (_, _, Some((kind @ (AccessKind::Sample | AccessKind::Fetch), access))) if is_plain(&access) => match reader {
            Reader::Pixel(pixel) => b.load(pixel.into()),
            Reader::Source(source) if kind == AccessKind::Fetch => texel(b, source, frame, access.coordinate),
            Reader::Source(source) => {
                let place = in_pixels(b, inst, access.coordinate, size);
                sample(b, source, frame, place)
            }
        },
        (op, ..) => return Err(Error::new(format_args!("an effect in a conversion cannot use {op:?} on the frame"))),
    }))
}

/// The size as a vector of that type, less a number.
fn extent(b: &mut Builder<'_>, ty: TypeId, size: Size, less: u32) -> Value {
    let sides = [size.width, size.height].map(|side| b.number(ty.with_lanes(1), (side - less).into()));
    b.vector(&sides)
}

/// The coordinate of a sampling instruction, in pixels.
///
/// An effect divides its position by the size only to suit a sampler. Multiplying again would round it off the centre of
/// a pixel and let the neighbours in, so the division is undone: in the old code, as the new may have folded it.
fn in_pixels(b: &mut Rewriter<'_>, inst: Inst<'_>, coordinate: Value, size: Size) -> Value {
    let (sides, old) = (extent(b, TypeId::VEC2, size, 0), b.old().get(inst.id));
    match Access::unpack(old.op, old.args).and_then(|access| b.old().def(access.coordinate)) {
        Some(Inst { op: Op::FDiv, args: &[place, divisor], .. }) if b.map(divisor) == sides => b.map(place),
        _ => b.binary(Op::FMul, coordinate, sides),
    }
}

/// The pixel that is nearest to a column and row.
fn texel(b: &mut Builder<'_>, source: FuncId, frame @ Frame { size, .. }: Frame, place: Value) -> Value {
    let ty = Scalar::I32.vector(2);
    let (place, first, last) = (b.bitcast(place, Scalar::I32), b.number(ty, 0.0), extent(b, ty, size, 1));
    let place = b.ternary(Op::SClamp, place, first, last);
    let place = [b.extract(place, 0), b.extract(place, 1)];
    let colour = b.call(source, &place);
    as_read(b, frame, colour)
}

/// Bilinear filtering. It is a loop, so that the decoding stands in the code once.
fn sample(b: &mut Builder<'_>, source: FuncId, frame @ Frame { size, .. }: Frame, place: Value) -> Value {
    let last = extent(b, TypeId::VEC2, size, 1);
    let (place, origin) = (b.binary_number(Op::FSub, place, 0.5), b.number(TypeId::VEC2, 0.0));
    let place = b.ternary(Op::FClamp, place, origin, last);
    let (corner, start) = (b.unary(Op::Floor, place), [b.i32(0), b.number(TypeId::VEC4, 0.0)]);

    let (label, params) = b.begin_loop(&start);
    let (index, sum, count) = (params[0], params[1], b.i32(4));
    let is_done = b.compare(Op::IEqual, index, count);
    b.begin_if(is_done);
    b.exit(label, &[sum]);
    b.end();
    let steps = [b.binary_number(Op::BitwiseAnd, index, 1.0), b.binary_number(Op::ShiftRightArithmetic, index, 1.0)];
    let steps = b.vector(&steps);
    let steps = b.convert(steps, Scalar::F32);
    let neighbour = b.binary(Op::FAdd, corner, steps);
    let offset = b.binary(Op::FSub, neighbour, place);
    let (distance, one) = (b.unary(Op::FAbs, offset), b.number(TypeId::VEC2, 1.0));
    let nearness = b.binary(Op::FSub, one, distance);
    let [across, down] = [0, 1].map(|axis| b.extract(nearness, axis));
    let (weight, neighbour) = (b.binary(Op::FMul, across, down), b.convert(neighbour, Scalar::I32));
    let colour = texel(b, source, frame, neighbour);
    let term = b.binary(Op::VectorTimesScalar, colour, weight);
    let sum = b.binary(Op::FAdd, sum, term);
    b.continue_loop(label, &[sum]);
    let carried = b.begin_continuing();
    let next = b.binary_number(Op::IAdd, index, 1.0);
    b.repeat(&[next, carried[0]]);
    b.end()[0]
}
