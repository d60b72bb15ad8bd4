//! Replaces the built-ins that a target lacks, or means differently.

use super::Linkage;
use super::lowerings;
use super::point_size::point_size_input;
use super::{Choices, Feature, Target};
use hachure_ir::{
    Body, Builder, BuiltIn, Environment, ExecutionMode, ExecutionModel, GlobalId, Inst, Module, Op, Result, Scalar,
    Span, StorageClass, TypeId, Value, bail, ensure,
};
use hachure_passes::legalize::edit::{
    add_private, at_start, built_in_input, host_uniform, make_private, report, retire, rewrite_all, rewrite_where,
};
use hachure_passes::legalize::query::{built_in_at, globals_where, stage};

const DRAW_PARAMETERS: [(BuiltIn, &str); 3] = [
    (BuiltIn::BaseVertex, "gl_BaseVertex"),
    (BuiltIn::BaseInstance, "gl_BaseInstance"),
    (BuiltIn::DrawIndex, "gl_DrawID"),
];

/// Computes Vulkan's built-ins from OpenGL's, reads draw parameters from uniforms, and moves `gl_FragCoord`.
pub fn replace_built_ins(module: &mut Module, target: Target<'_>, linkage: Option<&Linkage>) -> Result<()> {
    let is_replaced = |which| match which {
        BuiltIn::InstanceIndex | BuiltIn::DeviceIndex => true,
        BuiltIn::BaseVertex | BuiltIn::BaseInstance | BuiltIn::DrawIndex => !target.reaches(Feature::DrawParameters),
        _ => false,
    };
    let replaced = globals_where(module, |global| global.decorations.built_in().is_some_and(is_replaced));
    if !replaced.is_empty() {
        let which_of = |module: &Module, body: &Body, inst: Inst<'_>| {
            built_in_at(module, body, *inst.args.first().filter(|_| inst.op == Op::Load)?)
                .filter(|it| is_replaced(it.1))
        };
        rewrite_all(module, |b, inst| {
            let Some((_, which)) = which_of(b.module, b.body(), inst) else { return Ok(None) };
            let value = compute(b, which, target);
            Ok(Some(b.convert(value, inst.ty.scalar().unwrap_or(Scalar::I32))))
        })?;
        retire(module, &replaced)?;
    }
    match stage(module) {
        ExecutionModel::Fragment => move_frag_coord(module, target)?,
        ExecutionModel::GLCompute => return Ok(()),
        _ => {}
    }
    drop_unsupported(module, target, linkage)
}

/// Gives a vertex stage its number of views, which Vulkan sets in the pipeline.
pub fn declare_views(module: &mut Module, choices: &Choices<'_>, linkage: Option<&Linkage>) -> Result<()> {
    if stage(module) != ExecutionModel::Vertex {
        return Ok(());
    }
    let entry = &mut module.entry_points[0];
    if let Some((own, chosen)) = entry.views.zip(choices.views) {
        ensure!(own == chosen, Span::NONE, "the shader declares {own} views, but {chosen} were asked for");
    }
    entry.views = entry.views.or(choices.views);
    let view = module.globals().find(|(_, it)| it.decorations.built_in() == Some(BuiltIn::ViewIndex));
    let is_read_later = linkage.is_some_and(|it| it.stages[1..].iter().any(|stage| stage.reads_view));
    ensure!(
        module.entry_points[0].views.is_some() || !(is_read_later || view.is_some_and(|(id, _)| module.mentions(id))),
        view.map_or(Span::NONE, |(_, it)| it.span),
        "OpenGL wants the number of views in a multiview shader; give it, as in --views 2"
    );
    Ok(())
}

fn compute(b: &mut Builder<'_>, which: BuiltIn, target: Target<'_>) -> Value {
    let read = |b: &mut Builder<'_>, id: GlobalId| {
        let value = b.load(id.into());
        b.convert(value, Scalar::I32)
    };
    if let Some(&(_, name)) = DRAW_PARAMETERS.iter().find(|&&(each, _)| each == which) {
        let source = match target.has(Feature::DrawParameters) {
            true => built_in_input(b.module, which, TypeId::I32),
            false => host_uniform(b.module, name, TypeId::I32),
        };
        return read(b, source);
    }
    if which == BuiltIn::DeviceIndex {
        return b.i32(0);
    }
    // Vulkan counts instances from the first one drawn, and OpenGL from zero.
    let instance = built_in_input(b.module, BuiltIn::InstanceId, TypeId::I32);
    let (instance, base) = (read(b, instance), compute(b, BuiltIn::BaseInstance, target));
    b.binary(Op::IAdd, instance, base)
}

fn move_frag_coord(module: &mut Module, target: Target<'_>) -> Result<()> {
    let entry = &mut module.entry_points[0];
    let is_flipped = module.environment == Environment::OpenGl && entry.mode(ExecutionMode::OriginUpperLeft).is_some();
    let is_integer = entry.mode(ExecutionMode::PixelCenterInteger).is_some();
    if !(is_flipped || is_integer) || target.has(Feature::FragCoordConventions) {
        return Ok(());
    }
    entry.modes.retain(|it| !matches!(it.mode, ExecutionMode::OriginUpperLeft | ExecutionMode::PixelCenterInteger));
    entry.set_mode(ExecutionMode::OriginLowerLeft, &[]);
    let Some(&moved) = globals_where(module, |it| it.decorations.built_in() == Some(BuiltIn::FragCoord)).first() else {
        return Ok(());
    };
    make_private(module, moved, "frag_coord");
    rewrite_all(module, |_, _| Ok(None))?;
    let native = built_in_input(module, BuiltIn::FragCoord, TypeId::VEC4);
    let height = is_flipped.then(|| host_uniform(module, "FramebufferHeight", TypeId::F32));
    at_start(module, |b| {
        let mut position = b.load(native.into());
        if let Some(height) = height {
            let (height, y) = (b.load(height.into()), b.extract(position, 1));
            let y = b.binary(Op::FSub, height, y);
            position = b.insert(position, 1, y);
        }
        if is_integer {
            let (half, zero) = (b.f32(0.5), b.f32(0.0));
            let shift = b.vector(&[half, half, zero, zero]);
            position = b.binary(Op::FSub, position, shift);
        }
        b.store(moved.into(), position);
        Ok(())
    })
}

/// Makes ordinary variables of the point size, layer, viewport index and depth, where they have no effect or the host
/// has said that the driver lacks them.
fn drop_unsupported(module: &mut Module, target: Target<'_>, linkage: Option<&Linkage>) -> Result<()> {
    let (model, lacks) = (stage(module), |feature| target.route(feature).is_none());
    let size =
        if model == ExecutionModel::Geometry { Feature::GeometryPointSize } else { Feature::TessellationPointSize };
    let input = point_size_input(module);
    if let Some((_, span)) = input.filter(|_| lacks(size)) {
        bail!(span, "the driver offers this stage no point sizes to read; link the stages, as with `hachure link`");
    }
    let has_mode = |mode| module.entry_points[0].mode(mode).is_some();
    let is_size_used = input.is_some()
        || match model {
            ExecutionModel::Geometry => has_mode(ExecutionMode::OutputPoints),
            // A stage that stands alone may be followed by one that reads it.
            _ => linkage.is_none_or(|it| it.next_vertex_stage(model).is_none() && has_mode(ExecutionMode::PointMode)),
        };
    let drops_size = if is_size_used { lacks(size) } else { !target.reaches(size) };
    // Early tests ignore the depth that a shader writes, and ES forbids writing it.
    let ignores_depth = target.es && module.entry_points[0].mode(ExecutionMode::EarlyFragmentTests).is_some();
    let is_dropped = |which| match (which, model) {
        (BuiltIn::PointSize, _) => model != ExecutionModel::Vertex && drops_size,
        (BuiltIn::ViewportIndex, _) if lacks(Feature::ViewportIndex) => true,
        (BuiltIn::Layer | BuiltIn::ViewportIndex, ExecutionModel::Geometry | ExecutionModel::Fragment) => false,
        (BuiltIn::Layer | BuiltIn::ViewportIndex, _) => lacks(Feature::EarlyLayer),
        (BuiltIn::FragDepth, _) => ignores_depth,
        _ => false,
    };
    let has_point_size = !matches!(model, ExecutionModel::Vertex | ExecutionModel::Fragment);
    if !has_point_size && !module.globals().any(|(_, global)| global.decorations.built_in().is_some_and(is_dropped)) {
        return Ok(());
    }
    let dropped = |module: &Module, body: &Body, inst: Inst<'_>| {
        let pointer = *inst.args.first().filter(|_| matches!(inst.op, Op::Load | Op::Store))?;
        built_in_at(module, body, pointer).filter(|&(_, which)| is_dropped(which))
    };
    let mut stand_ins: Vec<((GlobalId, BuiltIn), GlobalId)> = Vec::new();
    rewrite_where(
        module,
        |module, body, inst| dropped(module, body, inst).is_some(),
        |b, inst| {
            let Some(key) = dropped(b.module, b.body(), inst) else { return Ok(None) };
            let known = stand_ins.iter().find(|known| known.0 == key).map(|known| known.1);
            let variable = known.unwrap_or_else(|| stand_in(b, key, inst.args[0]));
            stand_ins.extend(known.is_none().then_some((key, variable)));
            let args = [variable.into(), inst.args.get(1).copied().unwrap_or(Value::NONE)];
            Ok(Some(b.emit(inst.op, inst.ty, &args[..1 + usize::from(inst.op == Op::Store)])))
        },
    )
}

fn stand_in(b: &mut Builder<'_>, (id, which): (GlobalId, BuiltIn), pointer: Value) -> GlobalId {
    let ty = b.pointee(pointer);
    let (name, lowering, initial) = match which {
        BuiltIn::FragDepth => return add_private(b.module, "depth", ty, None),
        BuiltIn::PointSize => ("point_size", lowerings::NO_POINT_SIZE, 1.0),
        BuiltIn::Layer => ("layer", lowerings::NO_LAYER, 0.0),
        _ => ("viewport_index", lowerings::NO_VIEWPORT_INDEX, 0.0),
    };
    if b.module[id].class == StorageClass::Output {
        report(b.module, id, lowering);
    }
    let initial = b.number(ty, initial);
    add_private(b.module, name, ty, Some(initial))
}
