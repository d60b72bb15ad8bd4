//! Tile modes, filters and mipmaps, against their definitions.

use crate::{Pixel, check, effect, glsl, picture};
use hachure::Source;
use hachure::render::{Filter, Format, Layout, Picture, Sampling, Tile};

const TILES: [Tile; 4] = [Tile::Clamp, Tile::Repeat, Tile::Mirror, Tile::Decal];

struct Level {
    size: [i32; 2],
    texels: Vec<Pixel>,
}

impl Level {
    fn patterned(size: [i32; 2]) -> Level {
        let texel = |index: i32| [3, 5, 7, 11].map(|step| (index * index * step + step) as f32 % 17.0 / 16.0);
        Level { size, texels: (0..size[0] * size[1]).map(texel).collect() }
    }

    fn picture(&self) -> Picture {
        picture(self.size.map(|side| side as u32), &self.texels)
    }

    /// Cuts each texel into as many parts as the smaller level has texels, and gives each of those its share.
    fn halved(&self) -> Level {
        let ([width, height], size) = (self.size, self.size.map(|side| (side / 2).max(1)));
        let mut texels = vec![[0.0; 4]; (size[0] * size[1]) as usize];
        for (x, y) in (0..width * size[0]).flat_map(|x| (0..height * size[1]).map(move |y| (x, y))) {
            let part = self.texels[(y / size[1] * width + x / size[0]) as usize];
            let sum = &mut texels[(y / height * size[0] + x / width) as usize];
            *sum = add(*sum, part, 1.0 / (width * height) as f32);
        }
        Level { size, texels }
    }

    fn texel(&self, place: [i32; 2], tile: Tile) -> Pixel {
        let fold = |index: i32, len: i32| match tile {
            Tile::Clamp => Some(index.clamp(0, len - 1)),
            Tile::Repeat => Some(index.rem_euclid(len)),
            Tile::Mirror => Some(index.rem_euclid(2 * len).min((-1 - index).rem_euclid(2 * len))),
            _ => (0..len).contains(&index).then_some(index),
        };
        let place = fold(place[0], self.size[0]).zip(fold(place[1], self.size[1]));
        place.map_or([0.0; 4], |(x, y)| self.texels[(y * self.size[0] + x) as usize])
    }

    /// `at` goes from 0 to 1 across the level.
    fn bilinear(&self, at: [f32; 2], tile: Tile) -> Pixel {
        let [x, y] = [0, 1].map(|axis| at[axis] * self.size[axis] as f32 - 0.5);
        [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].into_iter().fold([0.0; 4], |sum, [right, down]| {
            let (column, row) = (x.floor() + right, y.floor() + down);
            let weight = (1.0 - (column - x).abs()) * (1.0 - (row - y).abs());
            add(sum, self.texel([column as i32, row as i32], tile), weight)
        })
    }
}

fn add(sum: Pixel, part: Pixel, weight: f32) -> Pixel {
    std::array::from_fn(|channel| sum[channel] + part[channel] * weight)
}

/// What a function makes of the centres of 9 by 8 pixels.
fn each_centre(colour: impl Fn(f32, f32) -> Pixel) -> Vec<Pixel> {
    (0..72).map(|index| colour((index % 9) as f32 + 0.5, (index / 9) as f32 + 0.5)).collect()
}

#[test]
fn every_tile_mode_works_with_nearest_and_linear() {
    let mut effect =
        effect(Source::sksl("uniform shader image; half4 main(float2 p) { return image.eval(p * 1.3 - 5); }"));
    let level = Level::patterned([3, 2]);
    effect.set_child("image", &level.picture()).unwrap();
    for tile in TILES {
        effect.set_sampling("image", Sampling::new(tile, Filter::Nearest)).unwrap();
        let nearest = each_centre(|x, y| level.texel([x, y].map(|p| (p * 1.3 - 5.0).floor() as i32), tile));
        check(&effect, [9, 8], &nearest, &format!("{tile:?}, nearest"));
        effect.set_sampling("image", Sampling::new(tile, Filter::Linear)).unwrap();
        let linear = each_centre(|x, y| level.bilinear([(x * 1.3 - 5.0) / 3.0, (y * 1.3 - 5.0) / 2.0], tile));
        check(&effect, [9, 8], &linear, &format!("{tile:?}, linear"));
    }
}

#[test]
fn mipmaps_mix_the_two_levels_that_suit_the_scale() {
    let text =
        "uniform shader image; uniform float scale; half4 main(float2 p) { return image.eval((p - 2) * scale); }";
    let mut effect = effect(Source::sksl(text));
    let levels = Vec::from_iter(std::iter::successors(Some(Level::patterned([22, 7])), |it| Some(it.halved())).take(5));
    effect.set_child("image", &levels[0].picture()).unwrap();
    for (tile, scale) in
        TILES.into_iter().zip([1.5f32, 3.0, 5.5, 2.0]).chain([(Tile::Repeat, 0.7), (Tile::Clamp, 99.0)])
    {
        effect.set_sampling("image", Sampling::new(tile, Filter::Mipmap)).unwrap();
        effect.set_uniform("scale", &[scale]).unwrap();
        let lod = scale.log2().clamp(0.0, 4.0);
        let expected = each_centre(|x, y| {
            let read =
                |level: f32| levels[level as usize].bilinear([(x - 2.0) * scale / 22.0, (y - 2.0) * scale / 7.0], tile);
            add(add([0.0; 4], read(lod.floor()), 1.0 - lod.fract()), read(lod.ceil()), lod.fract())
        });
        check(&effect, [9, 8], &expected, &format!("{tile:?} at {scale}"));
    }
}

#[test]
fn glsl_can_name_a_level() {
    let mut effect = effect(glsl(
        "#version 330
        uniform sampler2D image; out vec4 colour;
        void main() {
            vec4[] reads = vec4[](textureLod(image, vec2(0.25, 0.75), 1.0), texelFetch(image, ivec2(1, 0), 1),
                textureGrad(image, vec2(0.5), vec2(1, 0), vec2(0)), textureSize(image, 1).xyxy, texelFetch(image, ivec2(2, 0), 1));
            colour = reads[int(gl_FragCoord.x)];
        }",
    ));
    let first = Level::patterned([4, 4]);
    let (second, third) = (first.halved(), first.halved().halved());
    effect.set_child("image", &first.picture()).unwrap();
    effect.set_sampling("image", Sampling::new(Tile::Clamp, Filter::Mipmap)).unwrap();
    check(&effect, [5, 1], &[second.texels[0], second.texels[3], third.texels[0], [2.0; 4], [0.0; 4]], "levels");
}

#[test]
fn a_pass_keeps_its_floats_and_can_read_itself() {
    let text = "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, p / iResolution.xy) + vec4(p, -3, 0.25); }";
    let (mut effect, mut state) = (effect(glsl(text)), Picture::transparent([1000, 3]).unwrap());
    for _ in 0..4 {
        effect.draw_into(&mut state).unwrap();
        effect.set_child("iChannel0", &state).unwrap();
    }
    let mut drawn = vec![0; 3000 * 16];
    state.copy_to(&mut drawn, Layout::new(Format::RgbaF32, [1000, 3])).unwrap();
    let pixel = |index: usize| [(index % 1000) as f32 * 4.0 + 2.0, 10.0 - (index / 1000) as f32 * 4.0, -12.0, 1.0];
    assert_eq!(hachure_testkit::values::<f32>(&drawn), Vec::from_iter((0..3000).flat_map(pixel)));
}
