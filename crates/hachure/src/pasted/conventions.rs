//! What an effect expects of the host that draws it, and the pass that builds that into its code.

use super::turn::turn_over;
use crate::front::pasted::is_shadertoy;
use crate::{Environment, Language, Options};
use hachure_ir::{
    Builder, BuiltIn, Decoration, Decorations, ExecutionMode, ExecutionModel, Global, GlobalId, Member, Module, Op,
    Result, StorageClass, Struct, TypeId, Value, bail,
};
use hachure_lang::Frontend;
use hachure_passes::formula;
use hachure_passes::legalize::edit::{built_in_input, part_at, redirect, retire, rewrite_all};
use serde::Serialize;

/// The members of the block in which the target is described.
pub(super) const TARGET_SIZE: &str = "hachure_TargetSize";
pub(super) const KEEPS_ALPHA: &str = "hachure_KeepsAlpha";

/// GLSL Sandbox's varying, which is zero in the middle and grows by 1 over the picture's height.
const CENTRED_VARYING: &str = "surfacePosition";

/// Words of GLSL that was written for an origin at the top left.
const TOP_LEFT_WORDS: [&str; 2] = ["origin_upper_left", "FlutterFragCoord"];
/// Words that only GLSL for Vulkan has, beside the layout `set`.
const VULKAN_WORDS: [&str; 4] = ["VULKAN", "GL_KHR_vulkan_glsl", "push_constant", "constant_id"];

/// What an effect expects of the host that draws it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Conventions {
    /// Whether it counts positions and texture coordinates from the bottom, as OpenGL does. hachure turns those over by
    /// itself, but the host must count a position that it passes in a uniform, such as the mouse's, from the bottom.
    pub is_bottom_up: bool,
    /// Whether it is Shadertoy's. Its picture is then opaque, and its textures are not premultiplied.
    pub is_shadertoy: bool,
    /// Whether it is an SkSL runtime effect, whose children are read at positions in pixels.
    pub is_sksl_effect: bool,
}

/// Where a shader learns about its target.
#[derive(Clone, Copy)]
enum Target {
    Block(GlobalId),
    Known([u32; 2]),
}

/// The uniform block that [`Conventions::apply`] may add. It holds the target's width and height, and 1 to keep alpha.
pub(crate) type TargetBlock = Option<GlobalId>;

impl Conventions {
    /// Those of the module that was read last.
    pub(super) fn find(
        frontend: &Frontend,
        module: &Module,
        language: Language,
        options: &Options,
        is_sksl_effect: bool,
    ) -> Conventions {
        let is_shadertoy = language == Language::Glsl && is_shadertoy(frontend);
        let is_bottom_up = match (language, options.environment) {
            _ if is_shadertoy => true,
            (Language::Glsl, _) if TOP_LEFT_WORDS.iter().any(|word| frontend.has_word(word)) => false,
            (Language::Glsl, Some(environment)) => environment == Environment::OpenGl,
            (Language::Glsl, None) => !is_for_vulkan(frontend),
            (Language::Sksl, _) => false,
            _ => module.entry_points.iter().any(|entry| entry.mode(ExecutionMode::OriginLowerLeft).is_some()),
        };
        Conventions { is_bottom_up, is_shadertoy, is_sksl_effect }
    }

    /// Makes a shader of one function need nothing but `FragCoord`, counted from the top left, and pictures whose
    /// first row is the top one. Without a `size`, it learns what it needs of the target from a new block.
    pub(crate) fn apply(self, module: &mut Module, size: Option<[u32; 2]>) -> Result<TargetBlock> {
        if self.is_sksl_effect {
            return Ok(None);
        }
        let [entry] = &module.entry_points[..] else { bail!(hachure_ir::Span::NONE, "choose one entry point to draw") };
        if entry.model != ExecutionModel::Fragment {
            bail!(hachure_ir::Span::NONE, "only fragment shaders can be drawn");
        }
        let varying = position_varying(module)?;
        if varying.is_none() && !self.is_bottom_up {
            return Ok(None);
        }
        let target = size.map_or_else(|| Target::Block(add_target_block(module)), Target::Known);
        if let Some(varying) = varying {
            supply_position(module, varying, target)?;
        }
        if self.is_bottom_up {
            turn_over(module, &|b| {
                let size = target.size(b);
                b.extract(size, 1)
            })?;
        }
        if self.is_shadertoy {
            make_opaque(module, target)?;
        }
        Ok(if let Target::Block(block) = target { Some(block) } else { None })
    }
}

fn is_for_vulkan(frontend: &Frontend) -> bool {
    let mut is_in_layout = false;
    let has_set = frontend.tokens().any(|(text, _)| {
        is_in_layout = text == "layout" || is_in_layout && text != ")";
        is_in_layout && text == "set"
    });
    has_set || VULKAN_WORDS.iter().any(|word| frontend.has_word(word))
}

impl Target {
    fn size(self, b: &mut Builder<'_>) -> Value {
        match self {
            Target::Block(block) => member(b, block, 0),
            Target::Known(size) => {
                let sides = size.map(|side| b.f32(side as f32));
                b.vector(&sides)
            }
        }
    }
}

fn member(b: &mut Builder<'_>, block: GlobalId, index: u32) -> Value {
    let pointer = b.access_at(block.into(), index);
    b.load(pointer)
}

fn add_target_block(module: &mut Module) -> GlobalId {
    let members = [(TARGET_SIZE, TypeId::VEC2, 0), (KEEPS_ALPHA, TypeId::F32, 8)].map(|(name, ty, offset)| Member {
        name: module.strings.add(name),
        ty,
        decorations: Decorations::default().with(Decoration::Offset, &[offset]),
    });
    let (name, decorations) =
        (module.strings.add("HachureTarget"), Decorations::default().with(Decoration::Block, &[]));
    let ty = module.types.add_struct(Struct { name, decorations, members: members.into() });
    module.add_global(Default::default(), StorageClass::Uniform, ty, Decorations::default())
}

/// The one varying that the code reads, if any. It is taken to be the position across the picture.
fn position_varying(module: &Module) -> Result<Option<GlobalId>> {
    let is_varying = |global: &Global| global.class == StorageClass::Input && global.decorations.built_in().is_none();
    let mut found = None;
    for (id, global) in module.globals().filter(|&(id, global)| is_varying(global) && module.mentions(id)) {
        let name = &module[global.name];
        let is_position = global.ty == TypeId::VEC2 || global.ty == TypeId::VEC4 && name == "compat_TexCoord0";
        if !is_position || found.replace(id).is_some() {
            bail!(
                global.span,
                "no vertex shader supplies `{name}`: an effect can read one `vec2` varying, which is its position from 0 to 1"
            );
        }
    }
    Ok(found)
}

fn supply_position(module: &mut Module, varying: GlobalId, target: Target) -> Result<()> {
    let coordinate = built_in_input(module, BuiltIn::FragCoord, TypeId::VEC4);
    let is_integer = module.entry_points[0].mode(ExecutionMode::PixelCenterInteger).is_some();
    let is_centred = &module[module[varying].name] == CENTRED_VARYING;
    redirect(module, &[varying], &mut |b, inst, _, indices| {
        if inst.op != Op::Load {
            bail!(b.span, "the position of an effect cannot be interpolated");
        }
        let whole = b.load(coordinate.into());
        let pixel = b.truncate(whole, 2);
        let centre = if is_integer { formula!(b, (FAdd pixel 0.5)) } else { pixel };
        let size = target.size(b);
        let across = if is_centred {
            let height = b.extract(size, 1);
            formula!(b, (FDiv (FSub centre (FMul size 0.5)) {b.splat(height, 2)}))
        } else {
            formula!(b, (FDiv centre size))
        };
        let parts = [across, b.f32(0.0), b.f32(1.0)];
        let position = b.vector(&parts);
        let lanes = b.module[varying].ty.lanes();
        let position = b.truncate(position, lanes);
        Ok(part_at(b, position, indices))
    })?;
    module.entry_points[0].interface.retain(|&id| id != varying);
    retire(module, &[varying])
}

/// Shadertoy shows its picture without alpha, and many effects leave there whatever their arithmetic made.
fn make_opaque(module: &mut Module, target: Target) -> Result<()> {
    let is_colour = |it: &Global| it.class == StorageClass::Output && it.ty == TypeId::VEC4;
    let Some((colour, _)) = module.globals().filter(|(_, global)| is_colour(global)).last() else { return Ok(()) };
    rewrite_all(module, |b, inst| {
        if inst.op != Op::Return && !inst.op.is_abort() {
            return Ok(None);
        }
        let own = if inst.op == Op::Return { b.load(colour.into()) } else { b.number(TypeId::VEC4, 0.0) };
        let alpha = match target {
            Target::Block(block) => formula!(b, (Select (FOrdEqual {member(b, block, 1)} 0.0) 1.0 {b.extract(own, 3)})),
            Target::Known(_) => b.f32(1.0),
        };
        let shown = b.insert(own, 3, alpha);
        b.store(colour.into(), shown);
        b.terminate(Op::Return, &[]);
        Ok(Some(Value::NONE))
    })
}
