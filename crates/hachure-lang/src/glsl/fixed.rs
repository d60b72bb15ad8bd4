//! The variables of old versions. Each becomes an ordinary input, output or uniform, named `compat_` for `gl_`.

use super::Glsl;
use super::variables::{FRAGMENT, LAST, VERTEX};
use super::vertices::size_per_vertex;
use crate::Span;
use crate::builtin::Code;
use crate::diagnostic::error;
use crate::feature::{Feature, Stages};
use crate::names::{Name, Table};
use crate::parse::Parser;
use crate::qualifier::{Key, Precision, Qualifiers};
use crate::tree::{Expr, ExprId, ExprKind, Facts, Operation, Operator, Stmt, StmtId, Storage, VarId, Variable};
use crate::ty::{Length, Member, Ty};
use hachure_ir::Op;
use hachure_ir::Scalar::F32;

const PREFIX: &str = "compat_";
/// How many lights, clip planes, texture units and draw buffers there are.
pub const UNITS: u32 = 8;

#[derive(Clone, Copy)]
enum Shape {
    Plain(Ty),
    /// A struct's name and its members, in runs of one type.
    Struct(&'static str, &'static [(Ty, &'static str)]),
}

#[derive(Clone, Copy)]
struct Row {
    shape: Shape,
    length: Option<Length>,
    storage: Storage,
    stages: Stages,
    needs: Feature,
    /// What it is called in the output, if not by its own name.
    link_name: Option<&'static str>,
}

const VEC3: Ty = Ty::vector(F32, 3);
const VEC4: Ty = Ty::vector(F32, 4);

const fn row(shape: Shape, storage: Storage, stages: Stages) -> Row {
    Row { shape, length: None, storage, stages, needs: Feature::FixedFunction, link_name: None }
}

const fn attribute(ty: Ty) -> Row {
    row(Shape::Plain(ty), Storage::Input, VERTEX)
}

const fn written(ty: Ty) -> Row {
    row(Shape::Plain(ty), Storage::Output, LAST)
}

const fn read(ty: Ty, link_name: &'static str) -> Row {
    Row { link_name: Some(link_name), ..row(Shape::Plain(ty), Storage::Input, FRAGMENT) }
}

const fn uniform(shape: Shape) -> Row {
    row(shape, Storage::Uniform, Stages::all())
}

const fn units(row: Row) -> Row {
    Row { length: Some(Length::Fixed(UNITS)), ..row }
}

const COLOR: Row = Row { needs: Feature::Legacy, ..row(Shape::Plain(VEC4), Storage::Output, FRAGMENT) };
const SECONDARY: Row = Row { needs: Feature::DualSource, ..COLOR };
const LAST_COLOR: Row = Row { needs: Feature::FramebufferFetch, storage: Storage::Private, ..COLOR };
/// Only a hint, which nothing need read.
const BOUNDING_BOX: Row = Row {
    needs: Feature::BoundingBox,
    length: Some(Length::Fixed(2)),
    ..row(Shape::Plain(VEC4), Storage::Private, Stages::CONTROL)
};
const OPEN: Option<Length> = Some(Length::Open(0));
const MATRIX: Row = uniform(Shape::Plain(Ty::of(F32.matrix(4, 4))));
const PLANES: Row = units(uniform(Shape::Plain(VEC4)));
const MATERIAL: Row = uniform(Shape::Struct(
    "MaterialParameters",
    &[(VEC4, "emission ambient diffuse specular"), (Ty::FLOAT, "shininess")],
));
const MODEL_PRODUCT: Row = uniform(Shape::Struct("LightModelProducts", &[(VEC4, "sceneColor")]));
const PRODUCTS: Row = units(uniform(Shape::Struct("LightProducts", &[(VEC4, "ambient diffuse specular")])));
const LIGHT: &[(Ty, &str)] = &[
    (VEC4, "ambient diffuse specular position halfVector"),
    (VEC3, "spotDirection"),
    (Ty::FLOAT, "spotExponent spotCutoff spotCosCutoff constantAttenuation linearAttenuation quadraticAttenuation"),
];
const POINT: &str = "size sizeMin sizeMax fadeThresholdSize distanceConstantAttenuation distanceLinearAttenuation distanceQuadraticAttenuation";

/// Without `gl_`.
#[rustfmt::skip]
static STATE: Table<Row> = Table::new(&[
    ("FragColor", COLOR),
    ("FragData", Row { length: OPEN, ..COLOR }),
    ("SecondaryFragColorEXT", Row { link_name: Some("SecondaryFragColor"), ..SECONDARY }),
    ("SecondaryFragDataEXT", Row { link_name: Some("SecondaryFragData"), length: Some(Length::Fixed(1)), ..SECONDARY }),
    ("LastFragData", Row { length: OPEN, ..LAST_COLOR }),
    ("LastFragColorARM", LAST_COLOR),
    ("BoundingBox", BOUNDING_BOX), ("BoundingBoxEXT", BOUNDING_BOX), ("BoundingBoxOES", BOUNDING_BOX), ("BoundingBoxARB", BOUNDING_BOX),
    ("Vertex", attribute(VEC4)),
    ("Normal", attribute(VEC3)),
    ("Color", attribute(VEC4)),
    ("Color", read(VEC4, "FrontColor")),
    ("SecondaryColor", attribute(VEC4)),
    ("SecondaryColor", read(VEC4, "FrontSecondaryColor")),
    ("FogCoord", attribute(Ty::FLOAT)),
    ("MultiTexCoord0", attribute(VEC4)), ("MultiTexCoord1", attribute(VEC4)), ("MultiTexCoord2", attribute(VEC4)),
    ("MultiTexCoord3", attribute(VEC4)), ("MultiTexCoord4", attribute(VEC4)), ("MultiTexCoord5", attribute(VEC4)),
    ("MultiTexCoord6", attribute(VEC4)), ("MultiTexCoord7", attribute(VEC4)),
    ("FrontColor", written(VEC4)), ("FrontSecondaryColor", written(VEC4)),
    ("BackColor", written(VEC4)), ("BackSecondaryColor", written(VEC4)),
    ("ClipVertex", written(VEC4)),
    ("FogFragCoord", written(Ty::FLOAT)),
    ("FogFragCoord", read(Ty::FLOAT, "FogFragCoord")),
    // A private array, of which each element that is used travels in a varying of its own.
    ("TexCoord", Row { length: OPEN, ..row(Shape::Plain(VEC4), Storage::Private, LAST.union(FRAGMENT)) }),

    ("ModelViewMatrix", MATRIX), ("ModelViewMatrixInverse", MATRIX),
    ("ModelViewMatrixTranspose", MATRIX), ("ModelViewMatrixInverseTranspose", MATRIX),
    ("ProjectionMatrix", MATRIX), ("ProjectionMatrixInverse", MATRIX),
    ("ProjectionMatrixTranspose", MATRIX), ("ProjectionMatrixInverseTranspose", MATRIX),
    ("ModelViewProjectionMatrix", MATRIX), ("ModelViewProjectionMatrixInverse", MATRIX),
    ("ModelViewProjectionMatrixTranspose", MATRIX), ("ModelViewProjectionMatrixInverseTranspose", MATRIX),
    ("TextureMatrix", units(MATRIX)), ("TextureMatrixInverse", units(MATRIX)),
    ("TextureMatrixTranspose", units(MATRIX)), ("TextureMatrixInverseTranspose", units(MATRIX)),
    ("NormalMatrix", uniform(Shape::Plain(Ty::of(F32.matrix(3, 3))))),
    ("NormalScale", uniform(Shape::Plain(Ty::FLOAT))),
    ("ClipPlane", PLANES), ("TextureEnvColor", PLANES),
    ("EyePlaneS", PLANES), ("EyePlaneT", PLANES), ("EyePlaneR", PLANES), ("EyePlaneQ", PLANES),
    ("ObjectPlaneS", PLANES), ("ObjectPlaneT", PLANES), ("ObjectPlaneR", PLANES), ("ObjectPlaneQ", PLANES),
    ("FrontMaterial", MATERIAL), ("BackMaterial", MATERIAL),
    ("FrontLightModelProduct", MODEL_PRODUCT), ("BackLightModelProduct", MODEL_PRODUCT),
    ("FrontLightProduct", PRODUCTS), ("BackLightProduct", PRODUCTS),
    ("LightSource", units(uniform(Shape::Struct("LightSourceParameters", LIGHT)))),
    ("LightModel", uniform(Shape::Struct("LightModelParameters", &[(VEC4, "ambient")]))),
    ("Fog", uniform(Shape::Struct("FogParameters", &[(VEC4, "color"), (Ty::FLOAT, "density start end scale")]))),
    ("Point", uniform(Shape::Struct("PointParameters", &[(Ty::FLOAT, POINT)]))),
    ("DepthRange", Row { needs: Feature::Always, ..uniform(Shape::Struct("DepthRangeParameters", &[(Ty::FLOAT, "near far diff")])) }),
    ("NumSamples", Row { needs: Feature::SampleVariables, ..uniform(Shape::Plain(Ty::INT)) }),
]);

fn high_precision() -> Qualifiers {
    Qualifiers { precision: Precision::High, ..Qualifiers::default() }
}

fn type_of(p: &mut Parser<'_>, shape: Shape, span: Span) -> Ty {
    let (name, runs) = match shape {
        Shape::Plain(ty) => return ty,
        Shape::Struct(name, runs) => (p.names.intern(&format!("{PREFIX}{name}")), runs),
    };
    if let Some(index) = p.tree.types.structs.iter().position(|each| each.name == name) {
        return Ty::Struct(index as u32);
    }
    let named = runs.iter().flat_map(|&(ty, names)| names.split(' ').map(move |name| (ty, name)));
    let member = |(ty, name)| Member {
        name: p.names.intern(name),
        ty,
        qualifiers: high_precision(),
        span,
        built_in: None,
        is_used: false,
    };
    let members = named.map(member).collect();
    p.tree.types.add_struct(name, members, false)
}

/// Declares the struct types of the fixed-function state that the source names.
pub fn declare_types(p: &mut Parser<'_>) {
    let is_type = |text: &str| text.ends_with("Parameters") || text.ends_with("Products");
    let mut named: Vec<Name> = p.names.starting_with(b"gl_").filter(|&name| is_type(&p.names[name])).collect();
    hachure_ir::sort_by_key(&mut named, |&name| &p.names[name]);
    for name in named {
        let is_it = |shape: &Shape| matches!(shape, Shape::Struct(own, _) if **own == p.names[name][3..]);
        // The name may be from an earlier source.
        if let Some(shape) = STATE.rows.iter().map(|(_, row)| row.shape).find(is_it)
            && p.tokens().iter().any(|token| token.name == name)
        {
            let ty = type_of(p, shape, Span::NONE);
            p.scopes.bind_global(name, crate::parse::Binding::Type(ty));
        }
    }
}

impl Glsl<'_> {
    pub(super) fn fixed_function(&self, p: &mut Parser<'_>, name: Name, span: Span) -> Option<VarId> {
        let rows = STATE.all(p.names[name].strip_prefix("gl_")?);
        let fitting = rows.iter().find(|(_, row)| row.stages.contains(p.stage));
        let &(text, row) = fitting.or(rows.first())?;
        if fitting.is_none() {
            error!(p, span, "{} shader has no `gl_{text}`", p.stage.name());
        } else if !p.has(row.needs) {
            p.lacks(row.needs, span, &format!("`gl_{text}`"));
        }
        let supplies = format!("gl_{text}");
        Some(self.stage.fixed(p, &supplies).unwrap_or_else(|| self.add_fixed(p, text, row, &supplies, span)))
    }

    /// The array that holds, for each vertex, a variable that passes from stage to stage. `text` is without `gl_`.
    pub(super) fn passed_array(&self, p: &mut Parser<'_>, text: &str, storage: Storage, span: Span) -> Option<VarId> {
        let (_, row) =
            STATE.all(text).iter().find(|(_, row)| row.stages.contains(LAST) && row.storage != Storage::Uniform)?;
        let supplies = format!("gl_{}.gl_{text}", if storage == Storage::Input { "in" } else { "out" });
        if let Some(id) = self.stage.fixed(p, &supplies) {
            return Some(id);
        }
        let id = self.add_fixed(p, text, Row { storage, ..*row }, &supplies, span);
        p.tree[id].ty = p.tree.types.array(p.tree[id].ty, Length::Open(0));
        size_per_vertex(p, id);
        Some(id)
    }

    fn add_fixed(&self, p: &mut Parser<'_>, text: &str, row: Row, supplies: &str, span: Span) -> VarId {
        let element = type_of(p, row.shape, span);
        let ty = row.length.map_or(element, |length| p.tree.types.array(element, length));
        let name = p.names.intern(&format!("{PREFIX}{}", row.link_name.unwrap_or(text)));
        let mut variable = Variable::new(name, ty, row.storage, high_precision(), span);
        (variable.facts, variable.supplies) = (Facts::IMPLICIT, p.names.intern(supplies));
        if (row.storage, p.stage) == (Storage::Output, FRAGMENT) {
            variable.qualifiers.layout.set(Key::Location, 0);
        }
        if row.needs == Feature::DualSource {
            variable.qualifiers.layout.set(Key::Index, 1);
        }
        let id = p.tree.add_variable(variable);
        self.stage.built_ins.borrow_mut().push(id);
        id
    }

    /// Connects `gl_TexCoord` to its varyings, and gives the statements that must run after `main`.
    pub(super) fn settle_fixed_function(&self, p: &mut Parser<'_>) -> Vec<StmtId> {
        for name in ["gl_in.gl_TexCoord", "gl_out.gl_TexCoord"] {
            self.stage.used(p, name).inspect(|&array| split_coordinates(p, array));
        }
        let copies = self.stage.used(p, "gl_TexCoord").map_or_else(Vec::new, |array| copy_coordinates(p, array));
        check_names(p);
        if p.stage == Stages::GEOMETRY {
            before_each_vertex(p, &copies);
            return Vec::new();
        }
        let mut statements = Vec::from_iter(copies.into_iter().map(|copy| p.tree.add_stmt(Stmt::Evaluate(copy))));
        if p.stage == FRAGMENT {
            p.tree.prologue.splice(..0, statements.drain(..));
        }
        statements
    }
}

pub fn assignment(p: &mut Parser<'_>, target: ExprId, value: ExprId) -> StmtId {
    let assignment = p.assign(target, value);
    p.tree.add_stmt(Stmt::Evaluate(assignment))
}

/// The varyings for as many elements as are used of the array `gl_TexCoord`, whose type is `array`.
fn add_coordinates(p: &mut Parser<'_>, like: &Variable, array: Ty) -> Vec<VarId> {
    let Some((_, Length::Open(count) | Length::Fixed(count))) = p.parts_of(array) else { return Vec::new() };
    if count > UNITS {
        error!(p, like.span, "`gl_TexCoord` has at most {UNITS} elements");
    }
    let varying = |index| {
        let name = p.names.intern(&format!("{PREFIX}TexCoord{index}"));
        p.tree.add_variable(Variable { name, ..like.clone() })
    };
    (0..count.min(UNITS)).map(varying).collect()
}

/// The assignments that copy the private `gl_TexCoord` from or to its varyings.
fn copy_coordinates(p: &mut Parser<'_>, array: VarId) -> Vec<ExprId> {
    let Variable { ty, span, .. } = p.tree[array];
    let storage = if p.stage == FRAGMENT { Storage::Input } else { Storage::Output };
    let varyings = add_coordinates(p, &Variable { ty: VEC4, storage, ..p.tree[array].clone() }, ty);
    (p.tree[array].supplies, p.tree[array].qualifiers) = (Name::NONE, high_precision());
    let copy = |(index, varying): (u32, VarId)| {
        let (array, index) = (p.variable(array, span), p.number_of(Ty::INT, index.into(), span));
        let (element, varying) = (p.index(array, index, span), p.variable(varying, span));
        if storage == Storage::Input { p.assign(element, varying) } else { p.assign(varying, element) }
    };
    (0..).zip(varyings).map(copy).collect()
}

/// Turns each `gl_in[i].gl_TexCoord[N]` into `compat_TexCoordN[i]`, and likewise for `gl_out`.
fn split_coordinates(p: &mut Parser<'_>, array: VarId) {
    let Some((element, vertices)) = p.parts_of(p.tree[array].ty) else { return };
    let ty = p.tree.types.array(VEC4, vertices);
    let varyings = add_coordinates(p, &Variable { ty, ..p.tree[array].clone() }, element);
    let is_array = |expr: &Expr| matches!(expr.kind, ExprKind::Variable(id) if id == array);
    for id in (0..p.tree.exprs.len() as u32).map(ExprId) {
        if let ExprKind::Index(vertex, unit) = p.tree[id].kind
            && let ExprKind::Index(whole, _) = p.tree[vertex].kind
            && is_array(&p.tree[whole])
            && let Some(&varying) = p.known(unit).and_then(|unit| varyings.get(unit as usize))
        {
            p.tree[whole] = Expr { kind: ExprKind::Variable(varying), ty, ..p.tree[whole] };
            p.tree[id].kind = p.tree[vertex].kind;
        }
    }
    p.tree[array].facts -= Facts::USED;
    if let Some(span) = p.tree.exprs.iter().find(|expr| is_array(expr)).map(|expr| expr.span) {
        error!(p, span, "the `gl_TexCoord` of a vertex needs a constant index");
    }
}

/// Evaluates some expressions before each call that emits a vertex.
fn before_each_vertex(p: &mut Parser<'_>, exprs: &[ExprId]) {
    let Some(all) = exprs.iter().copied().reduce(|left, right| p.sequence(left, right)) else { return };
    for id in (0..p.tree.exprs.len() as u32).map(ExprId) {
        if let ExprKind::Apply(Operation::Builtin(builtin), _) = p.tree[id].kind
            && let Code::Op(Op::EmitVertex | Op::EmitStreamVertex) = builtin.code
        {
            let emission = p.tree.add_expr(p.tree[id]);
            p.tree[id].kind = ExprKind::Binary(Operator::Sequence, all, emission);
        }
    }
}

/// Reports a part of the program's own interface that has the name which a fixed-function variable takes.
fn check_names(p: &mut Parser<'_>) {
    let is_seen = |each: &&Variable| each.storage != Storage::Private && p.names[each.name].starts_with(PREFIX);
    let (ours, own): (Vec<_>, Vec<_>) =
        p.tree.globals().map(|(_, each)| each).filter(is_seen).partition(|each| each.facts.contains(Facts::IMPLICIT));
    for variable in own {
        if let Some(fixed) = ours.iter().find(|each| each.name == variable.name && each.facts.contains(Facts::USED)) {
            let (name, old) = (&p.names[variable.name], &p.names[fixed.supplies]);
            error!(p, variable.span, "`{name}` is the name that `{old}` is given in the output").help("rename it");
        }
    }
}
