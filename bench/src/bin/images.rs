//! Storage images: emitting again after a rebind, what the image passes cost other shaders, and texel conversion.
//!
//! The folder holds `.spv` files.

use hachure::images::{ImageFormat, Rows};
use hachure::{Compiler, Options, Source, Target};
use hachure_bench::peers::spirv_cross;
use hachure_bench::{Arguments, Case, Outcome, median, race, seconds};
use hachure_ir::Module;
use hachure_passes::images::{Request, lower_images};
use std::hint::black_box;

fn main() {
    let arguments = Arguments::parse();
    let cases = arguments.cases("spirv", &["spv"]);
    let (with_images, without): (Vec<&Case>, Vec<&Case>) = cases.iter().partition(|case| !images(case).is_empty());
    Outcome::print_header();
    rebind(&arguments, &with_images).print("ESSL again after a rebind", "SPIRV-Cross");
    println!("\nThe image passes take {:.2}% of compiling a shader without images.\n", 100.0 * idle_share(&without));
    texels();
}

/// The storage images of a module.
fn images(case: &Case) -> Vec<hachure::reflection::Image> {
    let mut options = Options::new(Target::Spirv);
    options.reflect = true;
    let output = Compiler::new().compile(&Source::spirv(&case.bytes), &options);
    output.ok().and_then(|output| Some(output.reflection()?.images.clone())).unwrap_or_default()
}

/// Each image without a format is bound to one that has to be widened.
fn rebind(arguments: &Arguments, cases: &[&Case]) -> Outcome {
    let mut compiler = Compiler::new();
    let prepare = |&case: &&'_ Case| {
        let mut options = Options::new(Target::Essl);
        for image in images(case) {
            let name = [("ui", "rg16ui"), ("ii", "rg16i"), ("", "rg16")]
                .iter()
                .find(|(start, _)| image.ty.starts_with(start))?
                .1;
            options.image_formats.push((image.name, ImageFormat::from_name(name)?));
        }
        let shader = compiler.parse(&Source::spirv(&case.bytes), &options).ok()?;
        // What GLSL ES cannot express, such as multisampled images, is no race.
        compiler.emit(&shader, &options).ok()?;
        Some((shader, options, case.words()))
    };
    let prepared: Vec<_> = cases.iter().map(prepare).collect();
    let named = cases.iter().zip(prepared).filter_map(|(case, prepared)| Some((case.name.as_str(), prepared?)));
    race(
        arguments,
        named,
        |(shader, options, _)| compiler.emit(shader, options).ok(),
        |case| spirv_cross::to_essl(&case.2),
    )
}

/// The time of the image passes over that of compiling to GLSL ES without optimization.
fn idle_share(cases: &[&Case]) -> f64 {
    let (mut compiler, mut options) = (Compiler::new(), Options::new(Target::Essl));
    options.optimize = false;
    let request = Request { bound: &|_| None, sampled: None, widens: &|_| true, is_es: true };
    let (mut passes, mut whole, mut module) = (0.0, 0.0, Module::default());
    for case in cases.iter().filter(|case| case.suits("essl")) {
        whole += median((0..5).map(|_| seconds(|| compiler.compile(&Source::spirv(&case.bytes), &options))));
        hachure_spirv::Reader::default().read(&case.bytes, &mut module).expect("a valid module");
        passes += median((0..5).map(|_| seconds(|| lower_images(black_box(&mut module), &request, None))));
    }
    passes / whole
}

fn texels() {
    const SIDE: usize = 1024;
    let mut ratios = [Vec::new(), Vec::new()];
    for format in ImageFormat::all().filter(|format| !format.is_core()) {
        let filled =
            |format: ImageFormat| Vec::from_iter((0..SIDE * SIDE * format.bytes() as usize).map(|at| (at * 73) as u8));
        let (mut narrow, mut wide, other) = (filled(format), filled(format.carrier()), filled(format.carrier()));
        let mut times = [Vec::new(), Vec::new(), Vec::new()];
        for _ in 0..9 {
            times[0].push(seconds(|| format.to_carrier(&narrow, black_box(&mut wide), Rows::new(SIDE, SIDE))));
            times[1].push(seconds(|| format.from_carrier(&other, black_box(&mut narrow), Rows::new(SIDE, SIDE))));
            times[2].push(seconds(|| black_box(&mut wide).copy_from_slice(&other)));
        }
        let [upload, readback, copy] = times.map(median);
        ratios[0].push((upload / copy, format));
        ratios[1].push((readback / copy, format));
    }
    println!("| texels | median over formats, in copies of the carrier | worst |\n| --- | ---: | ---: |");
    for (direction, ratios) in ["to the carrier", "from the carrier"].iter().zip(ratios) {
        let (worst, format) = ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("some formats");
        println!("| {direction} | {:.2} | {worst:.2} ({format}) |", median(ratios.iter().map(|&(ratio, _)| ratio)));
    }
}
