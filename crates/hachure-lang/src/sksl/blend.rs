//! The Porter-Duff and W3C blend modes, on premultiplied colours.
//!
//! The W3C's *Compositing and Blending* gives a mode as a function B of straight colours. Here each gives B times both
//! alphas, which needs no division by them, and [`Colors::compose`] adds what shows where only one colour covers.

use crate::builtin::{Builtin, Call, Code, Param};
use crate::names::Table;
use crate::ty::Ty;
use hachure_ir::{Builder, Op, Scalar, TypeId, Value};

/// A function of the source and the destination. One that serves several modes takes a vector to `choose` by first.
macro_rules! mode {
    (|$c:ident| $body:expr) => {
        mode!(@ [], |$c, _choice| $body)
    };
    (choose by $lanes:literal, |$c:ident, $choice:ident| $body:expr) => {
        mode!(@ [$lanes], |$c, $choice| $body)
    };
    (@ [$($lanes:literal)?], |$c:ident, $choice:ident| $body:expr) => {
        Builtin::fixed(
            Ty::half(4),
            &[$(Param::Fixed(Ty::half($lanes)),)? Param::Fixed(Ty::half(4)), Param::Fixed(Ty::half(4))],
            Code::Custom(|b, call| {
                let ($c, $choice) = (&mut Colors::new(b, &call), call.args[0]);
                $body
            }),
        )
        .impure()
    };
}

/// What a Porter-Duff mode multiplies one colour by, in terms of the other's alpha.
#[derive(Clone, Copy)]
enum Factor {
    Zero,
    One,
    Inside,
    Outside,
}
use Factor::*;

pub static FUNCTIONS: Table<Builtin> = Table::new(&[
    ("blend_clear", mode!(|c| c.porter_duff(Zero, Zero))),
    ("blend_src", mode!(|c| c.porter_duff(One, Zero))),
    ("blend_dst", mode!(|c| c.porter_duff(Zero, One))),
    ("blend_src_over", mode!(|c| c.porter_duff(One, Outside))),
    ("blend_dst_over", mode!(|c| c.porter_duff(Outside, One))),
    ("blend_src_in", mode!(|c| c.porter_duff(Inside, Zero))),
    ("blend_dst_in", mode!(|c| c.porter_duff(Zero, Inside))),
    ("blend_src_out", mode!(|c| c.porter_duff(Outside, Zero))),
    ("blend_dst_out", mode!(|c| c.porter_duff(Zero, Outside))),
    ("blend_src_atop", mode!(|c| c.porter_duff(Inside, Outside))),
    ("blend_dst_atop", mode!(|c| c.porter_duff(Outside, Inside))),
    ("blend_xor", mode!(|c| c.porter_duff(Outside, Outside))),
    ("blend_porter_duff", mode!(choose by 4, |c, factors| c.weighted_sum(factors))),
    ("blend_plus", mode!(|c| c.plus())),
    ("blend_modulate", mode!(|c| c.op(Op::FMul, c.src, c.dst))),
    ("blend_screen", mode!(|c| c.screen())),
    ("blend_darken", mode!(|c| c.extreme(Op::FMin))),
    ("blend_darken", mode!(choose by 1, |c, sign| c.signed_extreme(sign))),
    ("blend_lighten", mode!(|c| c.extreme(Op::FMax))),
    ("blend_multiply", mode!(|c| c.compose(|c, [s, _, d, _]| c.op(Op::FMul, s, d)))),
    ("blend_difference", mode!(|c| c.compose(Colors::difference))),
    ("blend_exclusion", mode!(|c| c.compose(Colors::exclusion))),
    ("blend_hard_light", mode!(|c| c.compose(Colors::hard_light))),
    ("blend_overlay", mode!(|c| c.compose(Colors::overlay))),
    ("blend_overlay", mode!(choose by 1, |c, flip| c.overlay_or_hard_light(flip))),
    ("blend_color_dodge", mode!(|c| c.compose(Colors::dodge))),
    ("blend_color_burn", mode!(|c| c.compose(Colors::burn))),
    ("blend_soft_light", mode!(|c| c.compose(Colors::soft_light))),
    ("blend_hue", mode!(|c| c.compose(|c, parts| c.mix_traits(parts, [0, 1, 1])))),
    ("blend_saturation", mode!(|c| c.compose(|c, parts| c.mix_traits(parts, [1, 0, 1])))),
    ("blend_color", mode!(|c| c.compose(|c, parts| c.mix_traits(parts, [0, 0, 1])))),
    ("blend_luminosity", mode!(|c| c.compose(|c, parts| c.mix_traits(parts, [1, 1, 0])))),
    ("blend_hslc", mode!(choose by 2, |c, flags| c.mix_chosen_traits(flags))),
]);

/// The source's colour and alpha, then the destination's.
type Parts = [Value; 4];

struct Colors<'b, 'm> {
    b: &'b mut Builder<'m>,
    src: Value,
    dst: Value,
}

impl<'b, 'm> Colors<'b, 'm> {
    fn new(b: &'b mut Builder<'m>, call: &Call<'_>) -> Self {
        let &[.., src, dst] = call.args else { unreachable!("a mode takes two colours") };
        Colors { b, src, dst }
    }

    /// A binary operation, in which a scalar is spread over a vector's lanes.
    fn op(&mut self, op: Op, left: Value, right: Value) -> Value {
        let (l, r) = (self.b.type_of(left), self.b.type_of(right));
        match op {
            Op::FMul if l.is_vector() && r.is_scalar() => self.b.binary(Op::VectorTimesScalar, left, right),
            _ => crate::lower::by_columns(self.b, op, if l.is_scalar() { r } else { l }, &[left, right]),
        }
    }

    fn with(&mut self, op: Op, left: Value, right: f64) -> Value {
        self.b.binary_number(op, left, right)
    }

    fn one_minus(&mut self, value: Value) -> Value {
        let one = self.b.number(self.b.type_of(value), 1.0);
        self.op(Op::FSub, one, value)
    }

    /// `if_so` in the lanes where `left <= right`.
    fn if_at_most(&mut self, left: Value, right: Value, if_so: Value, otherwise: Value) -> Value {
        let lanes = self.b.type_of(left).lanes();
        let [right, if_so] =
            [right, if_so].map(|each| if self.b.type_of(each).is_scalar() { self.b.splat(each, lanes) } else { each });
        let holds = self.b.compare(Op::FOrdLessThanEqual, left, right);
        self.b.select(holds, if_so, otherwise)
    }

    fn weigh(&mut self, color: Value, other: Value, factor: Factor) -> Option<Value> {
        let weight = match factor {
            Zero => return None,
            One => return Some(color),
            Inside | Outside => self.b.extract(other, 3),
        };
        let weight = if let Outside = factor { self.one_minus(weight) } else { weight };
        Some(self.op(Op::FMul, color, weight))
    }

    fn porter_duff(&mut self, source: Factor, destination: Factor) -> Value {
        match (self.weigh(self.src, self.dst, source), self.weigh(self.dst, self.src, destination)) {
            (Some(src), Some(dst)) => self.op(Op::FAdd, src, dst),
            (src, dst) => src.or(dst).unwrap_or_else(|| self.b.number(TypeId::VEC4, 0.0)),
        }
    }

    /// Weighs the source by `x + z * dst.a`, and the destination by `y + w * src.a`.
    fn weighted_sum(&mut self, factors: Value) -> Value {
        let (constants, slopes) = (self.b.truncate(factors, 2), self.b.swizzle(factors, &[2, 3]));
        let alphas = self.b.shuffle(self.dst, self.src, &[3, 7]);
        let sloped = self.op(Op::FMul, slopes, alphas);
        let weights = self.op(Op::FAdd, constants, sloped);
        let [src, dst] = [(self.src, 0), (self.dst, 1)].map(|(color, lane)| {
            let weight = self.b.extract(weights, lane);
            self.op(Op::FMul, color, weight)
        });
        self.op(Op::FAdd, src, dst)
    }

    /// The two in their order if `flag` is 0, and else the other way round.
    fn swap_if(&mut self, flag: Value, [first, second]: [Value; 2]) -> [Value; 2] {
        let is_set = self.b.convert(flag, Scalar::Bool);
        [self.b.select(is_set, second, first), self.b.select(is_set, first, second)]
    }

    fn plus(&mut self) -> Value {
        let sum = self.porter_duff(One, One);
        self.with(Op::FMin, sum, 1.0)
    }

    fn screen(&mut self) -> Value {
        let rest = self.one_minus(self.src);
        let shown = self.op(Op::FMul, rest, self.dst);
        self.op(Op::FAdd, self.src, shown)
    }

    fn extreme(&mut self, op: Op) -> Value {
        let (over, under) = (self.porter_duff(One, Outside), self.porter_duff(Outside, One));
        self.op(op, over, under)
    }

    /// Darkens for the sign 1, and lightens for -1.
    fn signed_extreme(&mut self, sign: Value) -> Value {
        let (over, under) = (self.porter_duff(One, Outside), self.porter_duff(Outside, One));
        let (first, second) = (self.op(Op::FMul, over, sign), self.op(Op::FMul, under, sign));
        let least = self.op(Op::FMin, first, second);
        let color = self.op(Op::FMul, least, sign);
        self.b.shuffle(color, over, &[0, 1, 2, 7])
    }

    fn compose(&mut self, mode: fn(&mut Self, Parts) -> Value) -> Value {
        let parts = self.parts();
        let mixed = mode(self, parts);
        self.complete(mixed, parts)
    }

    fn parts(&mut self) -> Parts {
        let [(s, sa), (d, da)] =
            [self.src, self.dst].map(|color| (self.b.truncate(color, 3), self.b.extract(color, 3)));
        [s, sa, d, da]
    }

    /// Adds what shows where only one colour covers to the colour where both do.
    fn complete(&mut self, mixed: Value, [_, sa, _, da]: Parts) -> Value {
        let both = [mixed, self.op(Op::FMul, sa, da)];
        let (both, either) = (self.b.vector(&both), self.porter_duff(Outside, Outside));
        self.op(Op::FAdd, both, either)
    }

    /// Each colour times the other's alpha.
    fn crossed(&mut self, [s, sa, d, da]: Parts) -> [Value; 2] {
        [self.op(Op::FMul, s, da), self.op(Op::FMul, d, sa)]
    }

    fn difference(&mut self, parts: Parts) -> Value {
        let [s, d] = self.crossed(parts);
        let difference = self.op(Op::FSub, s, d);
        self.b.unary(Op::FAbs, difference)
    }

    fn exclusion(&mut self, parts: Parts) -> Value {
        let ([s, d], product) = (self.crossed(parts), self.op(Op::FMul, parts[0], parts[2]));
        let (sum, twice) = (self.op(Op::FAdd, s, d), self.with(Op::FMul, product, 2.0));
        self.op(Op::FSub, sum, twice)
    }

    fn hard_light(&mut self, [s, sa, d, da]: Parts) -> Value {
        let twice = self.with(Op::FMul, s, 2.0);
        let (dark, full) = (self.op(Op::FMul, twice, d), self.op(Op::FMul, sa, da));
        let (s_rest, d_rest) = (self.op(Op::FSub, sa, s), self.op(Op::FSub, da, d));
        let rest = self.op(Op::FMul, s_rest, d_rest);
        let rest = self.with(Op::FMul, rest, 2.0);
        let light = self.op(Op::FSub, full, rest);
        self.if_at_most(twice, sa, dark, light)
    }

    fn overlay(&mut self, [s, sa, d, da]: Parts) -> Value {
        self.hard_light([d, da, s, sa])
    }

    fn overlay_or_hard_light(&mut self, flip: Value) -> Value {
        [self.src, self.dst] = self.swap_if(flip, [self.src, self.dst]);
        self.compose(Colors::overlay)
    }

    /// `min(da, d * sa / divisor)`: 0 where `d` is, and otherwise `da` where the divisor is 0.
    fn brighten(&mut self, d: Value, sa: Value, divisor: Value, da: Value) -> Value {
        let (scaled, zero) = (self.op(Op::FMul, d, sa), self.b.f32(0.0));
        let ratio = self.op(Op::FDiv, scaled, divisor);
        let ratio = self.op(Op::FMin, ratio, da);
        let ratio = self.if_at_most(divisor, zero, da, ratio);
        self.if_at_most(d, zero, zero, ratio)
    }

    fn dodge(&mut self, [s, sa, d, da]: Parts) -> Value {
        let rest = self.op(Op::FSub, sa, s);
        let bright = self.brighten(d, sa, rest, da);
        self.op(Op::FMul, bright, sa)
    }

    fn burn(&mut self, [s, sa, d, da]: Parts) -> Value {
        let rest = self.op(Op::FSub, da, d);
        let bright = self.brighten(rest, sa, s, da);
        let dark = self.op(Op::FSub, da, bright);
        self.op(Op::FMul, dark, sa)
    }

    fn soft_light(&mut self, [s, sa, d, da]: Parts) -> Value {
        let (zero, quarter, twice) = (self.b.f32(0.0), self.b.f32(0.25), self.with(Op::FMul, s, 2.0));
        let straight = self.op(Op::FDiv, d, da);
        let straight = self.if_at_most(d, zero, zero, straight);
        let cubic = [(16.0, -12.0), (1.0, 4.0)].into_iter().fold(straight, |value, (scale, offset)| {
            let scaled = if scale == 1.0 { value } else { self.with(Op::FMul, value, scale) };
            let moved = self.with(Op::FAdd, scaled, offset);
            self.op(Op::FMul, moved, straight)
        });
        let root = self.b.unary(Op::Sqrt, straight);
        let lifted = self.if_at_most(straight, quarter, cubic, root);
        let (light, rest) = (self.op(Op::FSub, lifted, straight), self.one_minus(straight));
        let (light, dark) = (self.op(Op::FMul, light, da), self.op(Op::FMul, d, rest));
        let (change, strength) = (self.if_at_most(twice, sa, dark, light), self.op(Op::FSub, twice, sa));
        let (change, base) = (self.op(Op::FMul, change, strength), self.op(Op::FMul, d, sa));
        self.op(Op::FAdd, base, change)
    }

    /// The least and the greatest channel.
    fn bounds(&mut self, color: Value) -> [Value; 2] {
        let channels = [0, 1, 2].map(|lane| self.b.extract(color, lane));
        [Op::FMin, Op::FMax].map(|op| channels[1..].iter().fold(channels[0], |bound, &each| self.op(op, bound, each)))
    }

    fn luminosity(&mut self, color: Value) -> Value {
        let weights = [0.3, 0.59, 0.11].map(|weight| self.b.f32(weight));
        let weights = self.b.vector(&weights);
        self.b.emit(Op::Dot, TypeId::F32, &[color, weights])
    }

    /// `color` times `wanted / own`, or times `fallback` where `own <= limit`.
    fn rescale(&mut self, color: Value, [wanted, own, limit]: [Value; 3], fallback: f32) -> Value {
        let (ratio, fallback) = (self.op(Op::FDiv, wanted, own), self.b.f32(fallback));
        let ratio = self.if_at_most(own, limit, fallback, ratio);
        self.op(Op::FMul, color, ratio)
    }

    /// Takes hue, saturation and luminosity each from the source (0) or the destination (1).
    fn mix_traits(&mut self, parts: Parts, [hue, saturation, luminosity]: [usize; 3]) -> Value {
        let colors = self.crossed(parts);
        let color = if hue == saturation { colors[hue] } else { self.saturate_like(colors[hue], colors[saturation]) };
        self.light_like(color, colors[luminosity], parts)
    }

    /// The first flag takes the hue from the destination. The second takes the saturation from the other colour, and
    /// the luminosity from the destination; without it the other colour gives the luminosity.
    fn mix_chosen_traits(&mut self, flags: Value) -> Value {
        let (parts, [flip, saturates]) = (self.parts(), [0, 1].map(|lane| self.b.extract(flags, lane)));
        let colors = self.crossed(parts);
        let [hue, other] = self.swap_if(flip, colors);
        let (saturated, saturates) = (self.saturate_like(hue, other), self.b.convert(saturates, Scalar::Bool));
        let (color, light) = (self.b.select(saturates, saturated, hue), self.b.select(saturates, colors[1], other));
        let mixed = self.light_like(color, light, parts);
        self.complete(mixed, parts)
    }

    /// `color` with the saturation of `model`.
    fn saturate_like(&mut self, color: Value, model: Value) -> Value {
        let ([low, high], [least, most], zero) = (self.bounds(color), self.bounds(model), self.b.f32(0.0));
        let (own, wanted, raised) =
            (self.op(Op::FSub, high, low), self.op(Op::FSub, most, least), self.op(Op::FSub, color, low));
        self.rescale(raised, [wanted, own, zero], 0.0)
    }

    /// `color` with the luminosity of `model`.
    fn light_like(&mut self, color: Value, model: Value, parts: Parts) -> Value {
        let (level, own, zero) = (self.luminosity(model), self.luminosity(color), self.b.f32(0.0));
        // The channels' distances from the luminosity shrink until they lie between 0 and the alpha.
        let mut spread = self.op(Op::FSub, color, own);
        let ([low, high], alpha) = (self.bounds(spread), self.op(Op::FMul, parts[1], parts[3]));
        let (depth, headroom) = (self.b.unary(Op::FNegate, low), self.op(Op::FSub, alpha, level));
        for (room, reach) in [(level, depth), (headroom, high)] {
            let limit = self.op(Op::FMax, room, zero);
            spread = self.rescale(spread, [room, reach, limit], 1.0);
        }
        self.op(Op::FAdd, spread, level)
    }
}
