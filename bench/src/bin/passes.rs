//! A blur across and down on the CPU: as two passes, and with the first linked into the second, beside one pass alone.

use hachure::render::{Effect, Format, Layout, Picture};
use hachure::{Child, Compiler, Options, Source, Target};
use hachure_bench::{Arguments, median, seconds};
use std::num::NonZeroUsize;

const BLUR: &str = include_str!("../../../examples/blur.sksl");
const SIZE: [u32; 2] = [1280, 720];

fn blur(options: &Options, direction: [f32; 2]) -> Effect {
    let mut effect = Compiler::new().effect(&Source::sksl(BLUR), options).expect("an effect");
    effect.set_uniform("direction", &direction).expect("a uniform");
    effect.set_threads(NonZeroUsize::MIN);
    effect
}

fn main() -> Result<(), hachure::render::Error> {
    let (rounds, layout) = (Arguments::parse().rounds, Layout::new(Format::Rgba8, SIZE));
    let photo = Picture::new(&Vec::from_iter((0..layout.bytes()).map(|at| (at * at / 7) as u8)), layout)?;
    let mut options = Options::new(Target::Spirv);
    let (mut across, mut down) = (blur(&options, [1.0, 0.0]), blur(&options, [0.0, 1.0]));
    across.set_child("image", &photo)?;
    options.sksl.children.push(("image".into(), Child::Effect(BLUR.into())));
    let mut linked = blur(&options, [0.0, 1.0]);
    linked.set_uniform("image_direction", &[1.0, 0.0])?;
    linked.set_child("image_image", &photo)?;

    let (mut between, mut times) = ([Picture::transparent(SIZE)?, Picture::transparent(SIZE)?], Vec::new());
    let [mut once, mut chained, mut inlined] = [(); 3].map(|()| vec![0; layout.bytes()]);
    for _ in 0..rounds + 2 {
        let mut chain = || {
            between.reverse();
            across.draw_into(&mut between[0])?;
            down.set_child("image", &between[0])?;
            down.draw(&mut chained, layout)
        };
        times.push([
            seconds(|| across.draw(&mut once, layout).expect("a picture")),
            seconds(|| chain().expect("a picture")),
            seconds(|| linked.draw(&mut inlined, layout).expect("a picture")),
        ]);
    }
    assert!(chained.iter().zip(&inlined).all(|(a, &b)| a.abs_diff(b) <= 1), "the two blurs differ");
    let medians = [0, 1, 2].map(|way| median(times[2..].iter().map(|round| round[way])));
    println!("| blur | time | times one pass |\n| --- | ---: | ---: |");
    for (name, time) in ["one pass", "two, by `--pass`", "two, by `--link`"].into_iter().zip(medians) {
        println!("| {name} | {:.1} ms | {:.1} |", time * 1e3, time / medians[0]);
    }
    Ok(())
}
