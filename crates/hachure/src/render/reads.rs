//! Builds tile modes, filters and mipmaps out of reads that are clamped, bilinear and of the first level.
//!
//! Those are all that the CPU executor, a Vulkan device and a conversion's frame then need to have, so the three agree.

use super::{Filter, Sampling, Tile};
use crate::pasted::Conventions;
use crate::pasted::turn::{image_of, size_of_level};
use hachure_ir::image::{Access, AccessKind};
use hachure_ir::{
    Builder, Decorations, Dim, GlobalId, Inst, Mode, Module, Op, Result, Scalar, StorageClass, Type, TypeId, Value,
    try_rewrite,
};
use hachure_passes::formula;

/// A GPU tells 256 positions within a texel apart, so this close to a centre it reads one texel alone. Effects that
/// keep their state in a picture count on that.
const SNAP_DISTANCE: f64 = 1.0 / 512.0;

/// Lowers every read of a 2D texture. Gives the textures that have got a second one, which the host fills with
/// [their smaller levels](hachure_cpu::Texture::smaller_levels).
pub fn lower_reads(
    module: &mut Module,
    conventions: Conventions,
    sampling_of: &dyn Fn(GlobalId) -> Sampling,
) -> Result<Vec<GlobalId>> {
    let mut mipmapped = Vec::<(GlobalId, GlobalId)>::new();
    try_rewrite(module, Mode::Simplify, |b, inst| -> Result<_> {
        let access = Access::unpack(inst.op, inst.args).filter(|access| is_plain(access, inst.ty));
        let is_read = access.is_some() || inst.op == Op::ImageQuerySizeLod;
        let Some(texture) = inst.args.first().filter(|_| is_read).and_then(|&handle| texture_of(b, handle)) else {
            return Ok(None);
        };
        let sampling = sampling_of(texture);
        if conventions.is_sksl_effect && (sampling == Sampling::default() || access.is_none()) {
            return Ok(None);
        }
        let smaller = (sampling.filter == Filter::Mipmap).then(|| {
            let known = mipmapped.iter().find(|(each, _)| *each == texture).copied();
            let (_, levels) = known.unwrap_or_else(|| *mipmapped.push_mut((texture, add_levels(b.module, texture))));
            b.load(levels.into())
        });
        let first = b.i32(0);
        let size = size_of_level(b, inst.args[0], first);
        let reader = Reader { handle: inst.args[0], smaller, size, sampling, conventions };
        Ok(Some(match access {
            Some(access) if access.kind == AccessKind::Fetch => reader.fetch(b, &access),
            Some(access) => reader.sample(b, &access),
            None => reader.query_size(b, inst),
        }))
    })?;
    Ok(mipmapped.into_iter().map(|(texture, _)| texture).collect())
}

fn is_plain(access: &Access, result: TypeId) -> bool {
    matches!(access.kind, AccessKind::Sample | AccessKind::Fetch) && result == TypeId::VEC4
}

/// The global that a handle was loaded from, if that is one 2D texture of floats.
fn texture_of(b: &Builder<'_>, mut handle: Value) -> Option<GlobalId> {
    while let Some(inst) = b.def(handle) {
        matches!(inst.op, Op::Load | Op::Image | Op::SampledImage | Op::CopyObject).then_some(())?;
        handle = inst.args[0];
    }
    let (id, types) = (handle.as_global()?, &b.module.types);
    let image =
        types.as_image(b.module[id].ty).filter(|image| !image.arrayed && !image.multisampled && !image.storage)?;
    (image.dim == Dim::Dim2D && image.scalar == Scalar::F32).then_some(id)
}

fn add_levels(module: &mut Module, texture: GlobalId) -> GlobalId {
    let image = module.types.as_image(module[texture].ty).expect("a texture");
    let image = module.types.intern(Type::Image(image));
    let (name, ty) = (module.strings.add("smaller_levels"), module.types.intern(Type::SampledImage(image)));
    module.add_global(name, StorageClass::UniformConstant, ty, Decorations::default())
}

/// `then` where a condition holds, and else `otherwise`. Each is computed only where it is needed.
fn branch(
    b: &mut Builder<'_>,
    condition: Value,
    then: impl FnOnce(&mut Builder<'_>) -> Value,
    otherwise: impl FnOnce(&mut Builder<'_>) -> Value,
) -> Value {
    let label = b.begin_if(condition);
    let value = then(b);
    b.exit(label, &[value]);
    b.begin_else();
    let value = otherwise(b);
    b.exit(label, &[value]);
    b.end()[0]
}

fn mix(b: &mut Builder<'_>, from: Value, to: Value, weight: Value) -> Value {
    let step = formula!(b, (FSub to from));
    formula!(b, (FAdd from {b.binary(Op::VectorTimesScalar, step, weight)}))
}

fn lanes(b: &mut Builder<'_>, pair: Value) -> [Value; 2] {
    [0, 1].map(|axis| b.extract(pair, axis))
}

/// A child that is being read.
struct Reader {
    handle: Value,
    /// The texture of its smaller levels, if it has mipmaps.
    smaller: Option<Value>,
    /// The size of its first level, as integers.
    size: Value,
    sampling: Sampling,
    conventions: Conventions,
}

/// One level of a child. Its sizes are floats.
#[derive(Clone, Copy)]
struct Level {
    handle: Value,
    size: Value,
    /// Where it starts and how large the whole is, if it shares a texture with others.
    within: Option<[Value; 2]>,
}

impl Reader {
    fn first_level(&self, b: &mut Builder<'_>) -> Level {
        Level { handle: self.handle, size: b.convert(self.size, Scalar::F32), within: None }
    }

    /// The level with some number from 1 on.
    fn smaller_level(&self, b: &mut Builder<'_>, handle: Value, number: Value) -> Level {
        let (width, before) = (b.extract(self.size, 0), formula!(b, (ISub number 1)));
        let corner = [formula!(b, (IAdd (ISub width (ShiftRightLogical width before)) before)), b.i32(0)];
        let first = b.i32(0);
        let (corner, whole, size) = (b.vector(&corner), size_of_level(b, handle, first), self.size_at(b, number));
        let [corner, whole, size] = [corner, whole, size].map(|pair| b.convert(pair, Scalar::F32));
        Level { handle, size, within: Some([corner, whole]) }
    }

    fn size_at(&self, b: &mut Builder<'_>, number: Value) -> Value {
        formula!(b, (SMax (ShiftRightLogical {self.size} {b.splat(number, 2)}) 1))
    }

    /// The number of the last level. An image of the application's has no smaller ones: one texel stands in for them.
    fn last_level(&self, b: &mut Builder<'_>) -> Value {
        let first = b.i32(0);
        let Some(smaller) = self.smaller else { return first };
        let ([width, height], whole) = (lanes(b, self.size), size_of_level(b, smaller, first));
        formula!(b, (Select (SGreaterThan {b.extract(whole, 0)} 1) (FindUMsb (SMax width height)) first))
    }

    /// The level that the shader names, or the nearest that there is.
    fn named_level(&self, b: &mut Builder<'_>, number: Option<Value>) -> Value {
        let Some(number) = number.filter(|_| self.smaller.is_some()) else { return b.i32(0) };
        formula!(b, (SClamp {b.bitcast(number, Scalar::I32)} 0 {self.last_level(b)}))
    }

    fn query_size(&self, b: &mut Builder<'_>, inst: Inst<'_>) -> Value {
        let number = self.named_level(b, inst.args.get(1).copied());
        let size = if self.smaller.is_some() { self.size_at(b, number) } else { self.size };
        b.bitcast(size, inst.ty.scalar().unwrap_or(Scalar::I32))
    }

    /// As in WebGL, a texel outside the picture is zero.
    fn fetch(&self, b: &mut Builder<'_>, access: &Access) -> Value {
        let mut place = b.truncate(access.coordinate, 2);
        place = b.bitcast(place, Scalar::I32);
        if let Some(offset) = access.offset {
            place = formula!(b, (IAdd place {b.bitcast(offset, Scalar::I32)}));
        }
        let number = self.named_level(b, access.lod);
        let size = if self.smaller.is_some() { self.size_at(b, number) } else { self.size };
        let inside = formula!(b, (SClamp place 0 (ISub size 1)));
        let of_first = |b: &mut Builder<'_>| {
            let (image, lod) = (image_of(b, self.handle), Some(b.i32(0)));
            b.image_access(TypeId::VEC4, &Access { lod, ..Access::new(AccessKind::Fetch, image, inside) })
        };
        let texel = match self.smaller {
            Some(smaller) => {
                let is_first = formula!(b, (IEqual number 0));
                branch(b, is_first, of_first, |b| {
                    let centre = formula!(b, (FAdd {b.convert(inside, Scalar::F32)} 0.5));
                    self.smaller_level(b, smaller, number).tap(b, centre)
                })
            }
            None => of_first(b),
        };
        let is_inside = formula!(b, (All (IEqual place inside)));
        formula!(b, (Select {b.splat(is_inside, 4)} texel 0.0))
    }

    fn sample(&self, b: &mut Builder<'_>, access: &Access) -> Value {
        let first = self.first_level(b);
        let position = in_texels(b, access, first.size);
        let read = |b: &mut Builder<'_>, level: Level, position: Value| {
            let moved = |offset| formula!(b, (FAdd position {b.convert(offset, Scalar::F32)}));
            let position = access.offset.map_or(position, moved);
            self.read(b, level, position)
        };
        let Some(smaller) = self.smaller else { return read(b, first, position) };
        let read_smaller = |b: &mut Builder<'_>, number: Value| {
            let level = self.smaller_level(b, smaller, number);
            let scaled = formula!(b, (FMul position (FDiv {level.size} {first.size})));
            read(b, level, scaled)
        };
        let (wanted, last) = (self.level_of_detail(b, access, position, first.size), self.last_level(b));
        let lod = formula!(b, (FMin (FMax wanted 0.0) {b.convert(last, Scalar::F32)}));
        let number = b.convert(lod, Scalar::I32);
        let is_first = formula!(b, (SLessThan number 1));
        let finer = branch(b, is_first, |b| read(b, first, position), |b| read_smaller(b, number));
        let weight = formula!(b, (Fract lod));
        let is_between = formula!(b, (FOrdGreaterThan weight SNAP_DISTANCE));
        let mixed = |b: &mut Builder<'_>| {
            let next = formula!(b, (IAdd number 1));
            let coarser = read_smaller(b, next);
            mix(b, finer, coarser, weight)
        };
        branch(b, is_between, mixed, |_| finer)
    }

    /// The level at which neighbouring pixels read neighbouring texels. SkSL's `eval` names none, whatever its code says.
    fn level_of_detail(&self, b: &mut Builder<'_>, access: &Access, position: Value, size: Value) -> Value {
        let mut lod = access.lod.filter(|_| !self.conventions.is_sksl_effect).unwrap_or_else(|| {
            let [across, down] = match access.grad {
                Some(gradients) => gradients.map(|gradient| formula!(b, (FMul gradient size))),
                None => [Op::DPdx, Op::DPdy].map(|op| b.unary(op, position)),
            };
            let squared = formula!(b, (FMax (FMax (Dot across across) (Dot down down)) 1e-30));
            formula!(b, (FMul (Log2 squared) 0.5))
        });
        for (op, operand) in [(Op::FAdd, access.bias), (Op::FMax, access.min_lod)] {
            lod = operand.map_or(lod, |operand| b.binary(op, lod, operand));
        }
        lod
    }

    /// Reads one level at a position in its texels.
    fn read(&self, b: &mut Builder<'_>, level: Level, position: Value) -> Value {
        let (size, position) = (level.size, self.snap(b, position));
        match self.sampling.tile {
            Tile::Clamp => level.tap(b, position),
            Tile::Mirror => {
                let period = formula!(b, (FAdd size size));
                let folded = formula!(b, (FSub size (FAbs (FSub {wrap(b, position, period)} size))));
                level.tap(b, folded)
            }
            Tile::Decal => {
                let cover = formula!(b, (FClamp (FAdd (FMin position (FSub size position)) 0.5) 0.0 1.0));
                let ([across, down], colour) = (lanes(b, cover), level.tap(b, position));
                let covered = b.binary(Op::FMul, across, down);
                b.binary(Op::VectorTimesScalar, colour, covered)
            }
            Tile::Repeat => {
                let wrapped = wrap(b, position, size);
                let colour = level.tap(b, wrapped);
                if self.sampling.filter == Filter::Nearest { colour } else { level.mend_seams(b, wrapped, colour) }
            }
        }
    }

    /// Moves a position to the centre of its texel, if the filter is the nearest one or it is nearly there.
    fn snap(&self, b: &mut Builder<'_>, position: Value) -> Value {
        if self.conventions.is_sksl_effect && self.sampling.filter != Filter::Nearest {
            return position;
        }
        let centre = formula!(b, (FAdd (Floor position) 0.5));
        match self.sampling.filter {
            // On the border between two rows OpenGL takes the upper one.
            Filter::Nearest if self.conventions.is_bottom_up => {
                let y = formula!(b, (FSub (Ceil {b.extract(position, 1)}) 0.5));
                b.insert(centre, 1, y)
            }
            Filter::Nearest => centre,
            _ => formula!(b, (Select (FOrdLessThan (FAbs (FSub position centre)) SNAP_DISTANCE) centre position)),
        }
    }
}

impl Level {
    /// A bilinear read that is clamped to the level's edge.
    fn tap(self, b: &mut Builder<'_>, position: Value) -> Value {
        let coordinate = match self.within {
            Some([corner, whole]) => {
                formula!(b, (FDiv (FAdd (FClamp position 0.5 (FSub {self.size} 0.5)) corner) whole))
            }
            None => formula!(b, (FDiv position {self.size})),
        };
        let lod = Some(b.f32(0.0));
        b.image_access(TypeId::VEC4, &Access { lod, ..Access::new(AccessKind::Sample, self.handle, coordinate) })
    }

    /// Within half a texel of an edge, mixes the opposite edge into the `colour` that was read at `position`.
    fn mend_seams(self, b: &mut Builder<'_>, position: Value, colour: Value) -> Value {
        let opposite = formula!(b, (FSub {self.size} position));
        let weights = formula!(b, (FMax (FSub 0.5 (FMin position opposite)) 0.0));
        let is_on_seam = formula!(b, (Any (FOrdGreaterThan weights 0.0)));
        let mended = |b: &mut Builder<'_>| {
            let places = [b.shuffle(position, opposite, &[2, 1]), b.shuffle(position, opposite, &[0, 3]), opposite];
            let ([beside, below, diagonal], [across, down]) = (places.map(|it| self.tap(b, it)), lanes(b, weights));
            let (near, far) = (mix(b, colour, beside, across), mix(b, below, diagonal, across));
            mix(b, near, far, down)
        };
        branch(b, is_on_seam, mended, |_| colour)
    }
}

fn wrap(b: &mut Builder<'_>, position: Value, period: Value) -> Value {
    formula!(b, (FSub position (FMul period (Floor (FDiv position period)))))
}

/// The coordinate of a read, in texels. SkSL has it so, and divides it by the size only to suit a sampler.
fn in_texels(b: &mut Builder<'_>, access: &Access, size: Value) -> Value {
    let coordinate = b.truncate(access.coordinate, 2);
    if access.projective {
        let divisor = b.extract(access.coordinate, 2);
        return formula!(b, (FMul (FDiv coordinate {b.splat(divisor, 2)}) size));
    }
    match b.def(coordinate) {
        Some(Inst { op: Op::FDiv, args: &[texels, divisor], .. }) if divisor == size => texels,
        _ => formula!(b, (FMul coordinate size)),
    }
}
