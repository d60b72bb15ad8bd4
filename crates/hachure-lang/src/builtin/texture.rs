//! Texture and image functions. Their signatures follow from the texture's type and a few flags.

use super::common::pair_type;
use super::{Call, Passing};
use crate::Span;
use crate::diagnostic::error;
use crate::feature::Feature;
use crate::parse::Parser;
use crate::qualifier::{Precision, Words};
use crate::tree::{ExprId, ExprKind, Operation, Traits};
use crate::ty::{Length, Texture, Ty, Usage};
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{Builder, Dim, Flags, Op, Scalar, StorageClass, Type, TypeId, Value};
use smallvec::SmallVec;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Sample,
    Fetch,
    Gather,
    Read,
    Write,
    /// The pointer to a texel, for an atomic function.
    Point,
    Size,
    Lod,
    Levels,
    Samples,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Extras: u8 {
        const PROJ = 1;
        const LOD = 2;
        const GRAD = 4;
        const OFFSET = 8;
        const OFFSETS = 16;
        const CLAMP = 32;
        const SPARSE = 64;
        /// A comparison gives a whole colour.
        const WIDE = 128;
    }
}

/// One overload of a texture function.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    pub action: Action,
    pub extras: Extras,
    pub texture: Texture,
}

/// What an argument after the texture is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    Coordinate,
    Reference,
    Level,
    Sample,
    Gradient,
    Offset,
    Offsets,
    LeastLevel,
    /// Where a sparse access puts its texel.
    Output,
    Texel,
    Bias,
    Component,
}

type Roles = SmallVec<[Role; 8]>;

impl Form {
    pub fn gives_pointer(self) -> bool {
        self.action == Action::Point
    }

    fn has(self, extras: Extras) -> bool {
        self.extras.intersects(extras)
    }

    fn has_levels(self) -> bool {
        let Texture { usage, is_multisampled, .. } = self.texture;
        usage != Usage::Storage && !is_multisampled && !matches!(self.texture.dim(), Dim::Rect | Dim::Buffer)
    }

    /// Whether the texture has levels only in the IR.
    fn needs_level(self, b: &Builder<'_>) -> bool {
        self.texture.stands_in_as_2d(b.module) && self.texture.usage != Usage::Storage
    }

    /// The lanes of a position with its layer.
    fn position_lanes(self) -> u32 {
        let is_cube_image = self.texture.usage == Usage::Storage && self.texture.dim() == Dim::Cube;
        self.texture.image().axes() + u32::from(self.texture.is_arrayed && !is_cube_image && self.action != Action::Lod)
    }

    /// The lane of the coordinate that holds the depth to compare with.
    fn reference_lane(self) -> Option<u32> {
        Some(self.position_lanes().max(2))
            .filter(|&lane| self.texture.is_shadow && self.action == Action::Sample && lane < 4)
    }

    /// Whether the texture's type has such a function.
    fn exists(self) -> bool {
        let (texture, dim) = (self.texture, self.texture.dim());
        let is_filtered = texture.usage == Usage::Sampled && !texture.is_multisampled && dim != Dim::Buffer;
        let is_flat = dim != Dim::Cube && dim != Dim::Buffer && !texture.is_multisampled;
        if texture.is_external {
            return matches!(self.action, Action::Sample | Action::Fetch | Action::Size)
                && (self.extras - Extras::PROJ).is_empty();
        }
        let allows_extras = (is_flat || !self.has(Extras::OFFSET | Extras::OFFSETS | Extras::PROJ))
            && !(self.has(Extras::PROJ) && texture.is_arrayed)
            && (self.has_levels() || !self.has(Extras::LOD | Extras::CLAMP));
        allows_extras
            && match self.action {
                Action::Sample => is_filtered,
                Action::Gather => is_filtered && matches!(dim, Dim::Dim2D | Dim::Cube | Dim::Rect),
                Action::Lod => is_filtered && self.has_levels(),
                Action::Fetch => texture.usage != Usage::Storage && !texture.is_shadow && dim != Dim::Cube,
                Action::Read => texture.usage == Usage::Storage,
                Action::Write | Action::Point => texture.usage == Usage::Storage && dim != Dim::SubpassData,
                Action::Size => dim != Dim::SubpassData,
                Action::Levels => self.has_levels(),
                Action::Samples => texture.is_multisampled,
            }
    }

    /// The roles of the arguments, and whether the last may be left out.
    fn roles(self) -> (Roles, bool) {
        use Action::*;
        let (action, texture) = (self.action, self.texture);
        let is_access = !matches!(action, Size | Lod | Levels | Samples);
        let optional = match action {
            Sample if self.has_levels() && !self.has(Extras::LOD | Extras::GRAD) => Some(Role::Bias),
            Gather if !texture.is_shadow => Some(Role::Component),
            _ => None,
        };
        let roles = [
            (Role::Coordinate, (is_access || action == Lod) && texture.dim() != Dim::SubpassData),
            (Role::Reference, is_access && texture.is_shadow && self.reference_lane().is_none()),
            (Role::Level, self.has(Extras::LOD) || matches!(action, Fetch | Size) && self.has_levels()),
            (Role::Sample, is_access && texture.is_multisampled),
            (Role::Gradient, self.has(Extras::GRAD)),
            (Role::Gradient, self.has(Extras::GRAD)),
            (Role::Offset, self.has(Extras::OFFSET)),
            (Role::Offsets, self.has(Extras::OFFSETS)),
            (Role::LeastLevel, self.has(Extras::CLAMP)),
            (Role::Output, self.has(Extras::SPARSE)),
            (Role::Texel, action == Write),
        ];
        (
            roles.iter().filter(|(_, is_there)| *is_there).map(|&(role, _)| role).chain(optional).collect(),
            optional.is_some(),
        )
    }

    fn texel(self) -> Ty {
        let is_comparison = self.texture.is_shadow && self.action == Action::Sample;
        Ty::vector(self.texture.scalar, if is_comparison { 1 } else { 4 })
    }

    fn result(self) -> Ty {
        match self.action {
            _ if self.has(Extras::SPARSE) => Ty::INT,
            _ if self.has(Extras::WIDE) => self.texel().with_lanes(4),
            Action::Write => Ty::Void,
            Action::Point => self.texel().component(),
            Action::Size => Ty::vector(Scalar::I32, self.texture.image().size_lanes()),
            Action::Lod => Ty::vector(Scalar::F32, 2),
            Action::Levels | Action::Samples => Ty::INT,
            _ => self.texel(),
        }
    }
}

impl Parser<'_> {
    fn role_type(&mut self, form: Form, role: Role, arg: Ty) -> Ty {
        let is_filtered = matches!(form.action, Action::Sample | Action::Gather | Action::Lod);
        let (measure, axes) = (if is_filtered { Scalar::F32 } else { Scalar::I32 }, form.texture.image().axes());
        match role {
            Role::Coordinate if form.has(Extras::PROJ) => {
                let is_long = form.texture.is_shadow || arg.id().lanes() == 4;
                Ty::vector(measure, if is_long { 4 } else { axes + 1 })
            }
            Role::Coordinate => {
                Ty::vector(measure, form.reference_lane().map_or(form.position_lanes(), |lane| lane + 1))
            }
            Role::Level => Ty::vector(measure, 1),
            Role::Reference | Role::LeastLevel | Role::Bias => Ty::FLOAT,
            Role::Sample | Role::Component => Ty::INT,
            Role::Gradient => Ty::vector(Scalar::F32, axes),
            Role::Offset => Ty::vector(Scalar::I32, axes),
            Role::Offsets => self.tree.types.array(Ty::vector(Scalar::I32, 2), Length::Fixed(4)),
            Role::Output | Role::Texel => form.texel(),
        }
    }

    /// The function of a call whose first argument is the texture, and the roles of the others, if there is one.
    #[inline]
    fn texture_form(&self, action: Action, extras: Extras, args: &[ExprId]) -> Option<(Form, Roles)> {
        let Ty::Texture(texture) = self.tree[*args.first()?].ty else { return None };
        let form = Form { action, extras, texture };
        let (roles, has_optional) = form.roles();
        let has_count = args.len() == roles.len() + 1 || has_optional && args.len() == roles.len();
        (form.exists() && has_count).then_some((form, roles))
    }

    /// Whether a texture has a function that takes these arguments without converting any.
    pub fn is_exact_texture_call(&mut self, action: Action, extras: Extras, args: &[ExprId]) -> bool {
        self.texture_form(action, extras, args).is_some_and(|(form, roles)| {
            roles
                .iter()
                .zip(&args[1..])
                .all(|(&role, &arg)| self.role_type(form, role, self.tree[arg].ty) == self.tree[arg].ty)
        })
    }

    /// A call whose first argument is the texture. Gives nothing if the texture has no such function.
    pub fn texture_call(&mut self, action: Action, extras: Extras, args: &[ExprId], span: Span) -> Option<ExprId> {
        let (form, roles) = self.texture_form(action, extras, args)?;
        let (handle, rest, texture) = (args[0], &args[1..], form.texture);
        self.check_texture_use(form, handle, span);
        let passing = if form.gives_pointer() { Passing::Address } else { Passing::Value };
        let mut operands = SmallVec::<[ExprId; 6]>::from_slice(&[self.argument(handle, Ty::Texture(texture), passing)]);
        for (&role, &arg) in roles.iter().zip(rest) {
            let passing = match role {
                Role::Output => Passing::Out,
                Role::Offset if action != Action::Gather && !self.has(Feature::VariableOffsets) => Passing::Constant,
                Role::Component if self.known(arg).is_some_and(|component| !(0.0..4.0).contains(&component)) => {
                    error!(self, self.tree[arg].span, "the component to gather is 0, 1, 2 or 3");
                    Passing::Constant
                }
                Role::Offsets | Role::Component => Passing::Constant,
                Role::Bias if !self.has_derivatives() => {
                    self.pedantic(self.tree[arg].span, "only a fragment shader can bias the level of detail");
                    Passing::Value
                }
                _ => Passing::Value,
            };
            let ty = self.role_type(form, role, self.tree[arg].ty);
            if passing == Passing::Out {
                self.cost(ty, self.tree[arg].ty)?;
            }
            operands.push(self.argument(arg, ty, passing));
        }
        let kind = ExprKind::Apply(Operation::Texture(form), self.tree.expr_list(&operands));
        let call = self.node(kind, form.result(), span, &operands, Traits::EFFECT);
        let gives_texel = form.result() == form.texel() && action != Action::Size || form.has(Extras::WIDE);
        self.tree[call].precision = if gives_texel { self.tree[handle].precision } else { Precision::High };
        Some(call)
    }

    /// Reports an access to an image that has one of the `forbidding` qualifiers.
    pub fn check_image_qualifiers(&mut self, handle: ExprId, forbidding: Words, span: Span) {
        if let Some(variable) =
            self.tree.root(handle).map(|id| &self.tree[id]).filter(|each| each.qualifiers.has(forbidding))
        {
            let word = (variable.qualifiers.words & forbidding).spelling();
            error!(self, span, "`{}` is `{word}`, which forbids this access", &self.names[variable.name]);
        }
    }

    fn check_texture_use(&mut self, form: Form, handle: ExprId, span: Span) {
        match form.action {
            Action::Read => self.check_image_qualifiers(handle, Words::WRITEONLY, span),
            Action::Write => self.check_image_qualifiers(handle, Words::READONLY, span),
            _ => {}
        }
        if form.action == Action::Lod && !self.has_derivatives() {
            error!(self, span, "only a fragment shader can query the level of detail");
        } else if form.texture.usage == Usage::Separate && form.texture.dim() != Dim::Buffer {
            self.require(Feature::SamplerlessTextures, span, "using a texture without a sampler");
        }
    }
}

/// The image inside a handle that may have a sampler.
fn image_of(b: &mut Builder<'_>, handle: Value) -> Value {
    match b.module.types.get(b.type_of(handle)) {
        Type::SampledImage(image) => b.emit_with(b.flags & Flags::NON_UNIFORM, Op::Image, image, &[handle]),
        _ => handle,
    }
}

pub fn lower(b: &mut Builder<'_>, form: Form, call: Call<'_>) -> Value {
    let op = match form.action {
        Action::Size if form.has_levels() => Op::ImageQuerySizeLod,
        Action::Size if form.needs_level(b) => return base_size(b, call.args[0]),
        Action::Size => Op::ImageQuerySize,
        Action::Levels => Op::ImageQueryLevels,
        Action::Samples => Op::ImageQuerySamples,
        Action::Lod if !call.has_neighbours() => return b.number(call.result, 0.0),
        Action::Lod => return b.emit(Op::ImageQueryLod, call.result, call.args),
        Action::Point => {
            let sample = call.args.get(2).copied().unwrap_or_else(|| b.u32(0));
            let pointer = b.module.types.pointer(StorageClass::Image, call.result);
            return b.emit_with(
                b.flags & Flags::NON_UNIFORM,
                Op::ImageTexelPointer,
                pointer,
                &[call.args[0], call.args[1], sample],
            );
        }
        _ => return lower_access(b, form, call),
    };
    let mut args = hachure_ir::Args::from_slice(call.args);
    args[0] = image_of(b, args[0]);
    b.emit(op, call.result, &args)
}

fn lower_access(b: &mut Builder<'_>, form: Form, call: Call<'_>) -> Value {
    let (kind, image) = match form.action {
        Action::Sample => (AccessKind::Sample, call.args[0]),
        Action::Gather => (AccessKind::Gather, call.args[0]),
        Action::Fetch => (AccessKind::Fetch, image_of(b, call.args[0])),
        Action::Read => (AccessKind::Read, call.args[0]),
        _ => (AccessKind::Write, call.args[0]),
    };
    let mut access = Access::new(kind, image, Value::NONE);
    (access.sparse, access.projective) = (form.has(Extras::SPARSE), form.has(Extras::PROJ));
    let mut output = None;
    for (&role, &arg) in form.roles().0.iter().zip(&call.args[1..]) {
        match role {
            Role::Coordinate => take_coordinate(b, form, arg, &mut access),
            Role::Reference => access.dref = Some(arg),
            Role::Level => access.lod = Some(arg),
            Role::Sample => access.sample = Some(arg),
            Role::Gradient => access.grad = Some([access.grad.map_or(arg, |[x, _]| x), arg]),
            Role::Offset => access.offset = Some(arg),
            Role::Offsets => access.offsets = Some(arg),
            Role::LeastLevel => access.min_lod = Some(arg),
            Role::Output => output = Some(arg),
            Role::Texel => access.texel = Some(arg),
            Role::Bias => access.bias = Some(arg),
            Role::Component => access.component = Some(arg),
        }
    }
    match kind {
        AccessKind::Read if access.coordinate == Value::NONE => {
            access.coordinate = b.number(Scalar::I32.vector(2), 0.0)
        }
        AccessKind::Gather if access.dref.is_none() && access.component.is_none() => access.component = Some(b.i32(0)),
        // Without neighbours to take derivatives from, the base level is the implicit one.
        AccessKind::Sample if !call.has_neighbours() && access.lod.is_none() && access.grad.is_none() => {
            access.lod = access.min_lod.take().or(access.bias.take()).or_else(|| Some(b.f32(0.0)));
        }
        _ => {}
    }
    if form.needs_level(b) {
        address_as_2d(b, &mut access);
    }
    let texel = if kind == AccessKind::Write { TypeId::VOID } else { form.texel().id() };
    if let Some(output) = output {
        let ty = pair_type(b, [TypeId::I32, texel]);
        let pair = b.image_access(ty, &access);
        let texel = b.extract(pair, 1);
        b.store(output, texel);
        return b.extract(pair, 0);
    }
    let value = b.image_access(texel, &access);
    if texel == call.result {
        return value;
    }
    let alpha = b.f32(1.0);
    b.vector(&[value, value, value, alpha])
}

fn base_size(b: &mut Builder<'_>, handle: Value) -> Value {
    let args = [image_of(b, handle), b.i32(0)];
    b.emit_with(Flags::empty(), Op::ImageQuerySizeLod, Scalar::I32.vector(2), &args)
}

/// Makes an access to a rectangle, which counts in texels, fit the 2D texture that stands in for it.
fn address_as_2d(b: &mut Builder<'_>, access: &mut Access) {
    if access.kind == AccessKind::Fetch {
        access.lod = Some(b.i32(0));
        return;
    }
    let (flags, size) = (std::mem::take(&mut b.flags), base_size(b, access.image));
    let size = b.convert(size, Scalar::F32);
    let one = b.f32(1.0);
    let divisor = if access.projective { b.vector(&[size, one]) } else { size };
    access.coordinate = b.binary(Op::FDiv, access.coordinate, divisor);
    access.grad = access.grad.map(|both| both.map(|gradient| b.binary(Op::FDiv, gradient, size)));
    b.flags = flags;
}

/// Splits a coordinate into the position, the divisor and the depth to compare with.
fn take_coordinate(b: &mut Builder<'_>, form: Form, coordinate: Value, access: &mut Access) {
    // These parts keep their precision, whatever that of the texel.
    let flags = std::mem::take(&mut b.flags);
    access.dref = form.reference_lane().map(|lane| b.extract(coordinate, lane));
    let divisor = access.projective.then(|| b.type_of(coordinate).lanes() - 1);
    let lanes: SmallVec<[u32; 4]> = (0..form.position_lanes()).chain(divisor).collect();
    access.coordinate = b.swizzle(coordinate, &lanes);
    b.flags = flags;
}
