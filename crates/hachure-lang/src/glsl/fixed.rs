//! The variables of old versions. Each becomes an ordinary input, output or uniform, named `compat_` for `gl_`.

use super::Glsl;
use super::variables::{FRAGMENT, LAST, VERTEX};
use crate::Span;
use crate::diagnostic::error;
use crate::feature::{Feature, Stages};
use crate::names::{Name, Table};
use crate::parse::Parser;
use crate::qualifier::{Key, Precision, Qualifiers};
use crate::tree::{Facts, Stmt, StmtId, Storage, VarId, Variable};
use crate::ty::{Length, Member, Ty};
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
    /// What the other stage calls it.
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
    ("TexCoord", Row { length: OPEN, ..row(Shape::Plain(VEC4), Storage::Private, VERTEX.union(FRAGMENT)) }),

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
    let is_type = |text: &str| text.starts_with("gl_") && (text.ends_with("Parameters") || text.ends_with("Products"));
    let named: Vec<Name> = p.names.iter().filter(|(_, text)| is_type(text)).map(|(name, _)| name).collect();
    for name in named {
        let is_it = |shape: &Shape| matches!(shape, Shape::Struct(own, _) if **own == p.names[name][3..]);
        if let Some(shape) = STATE.rows.iter().map(|(_, row)| row.shape).find(is_it) {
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
            error!(p, span, "a {} shader has no `gl_{text}`", p.stage.name());
        } else if !p.has(row.needs) {
            p.lacks(row.needs, span, &format!("`gl_{text}`"));
        }
        if let Some(id) = self.stage.fixed(p, &format!("gl_{text}")) {
            return Some(id);
        }
        let element = type_of(p, row.shape, span);
        let ty = row.length.map_or(element, |length| p.tree.types.array(element, length));
        let mut variable = Variable::new(
            p.names.intern(&format!("{PREFIX}{}", row.link_name.unwrap_or(text))),
            ty,
            row.storage,
            high_precision(),
            span,
        );
        (variable.facts, variable.supplies) = (Facts::IMPLICIT, name);
        if (row.storage, p.stage) == (Storage::Output, FRAGMENT) {
            variable.qualifiers.layout.set(Key::Location, 0);
        }
        let id = p.tree.add_variable(variable);
        self.stage.built_ins.borrow_mut().push(id);
        Some(id)
    }

    /// The statements that copy `gl_TexCoord` from or to its varyings.
    pub(super) fn copy_coordinates(&self, p: &mut Parser<'_>) -> Vec<StmtId> {
        let Some(array) = self.stage.fixed(p, "gl_TexCoord").filter(|&id| p.tree[id].facts.contains(Facts::USED))
        else {
            return Vec::new();
        };
        let Variable { ty, span, supplies, .. } = p.tree[array];
        p.tree[array].supplies = Name::NONE;
        let Some((_, Length::Open(count) | Length::Fixed(count))) = p.parts_of(ty) else { return Vec::new() };
        let storage = if p.stage == FRAGMENT { Storage::Input } else { Storage::Output };
        if count > UNITS {
            error!(p, span, "`gl_TexCoord` has at most {UNITS} elements");
        }
        p.tree[array].facts |= Facts::WRITTEN;
        let copy = |index: u32| {
            let name = p.names.intern(&format!("{PREFIX}TexCoord{index}"));
            let varying = p.tree.add_variable(Variable {
                supplies,
                ..Variable::new(name, VEC4, storage, p.tree[array].qualifiers.clone(), span)
            });
            let (varying, array, index) =
                (p.variable(varying, span), p.variable(array, span), p.number_of(Ty::INT, index.into(), span));
            let element = p.index(array, index, span);
            let assignment =
                if storage == Storage::Input { p.assign(element, varying) } else { p.assign(varying, element) };
            p.tree.add_stmt(Stmt::Evaluate(assignment))
        };
        (0..count.min(UNITS)).map(copy).collect()
    }
}
