//! Runtime effects on the CPU, against Skia and against llvmpipe running hachure's GLSL ES.

use hachure_bench::peers::{llvmpipe, skia::Skia};
use hachure_bench::{Arguments, Scene, median, seconds};
use std::num::NonZeroUsize;

const SIDE: u32 = 1024;
const FIRST_SIDE: u32 = 64;

/// The peer's time or ratio, which is void if more than one byte in 200 of its picture is over 3 away from ours.
fn checked(time: f64, scene: &Scene, peer: &str, ours: &[u8], theirs: &[u8]) -> f64 {
    let outliers = ours.iter().zip(theirs).filter(|&(a, &b)| a.abs_diff(b) > 3).count();
    if outliers > ours.len() / 200 {
        eprintln!("{}: {outliers} bytes differ from {peer}'s", scene.name);
        return f64::NAN;
    }
    time
}

fn main() {
    let (arguments, mut skia) = (Arguments::parse(), Skia::start());
    let rounds = arguments.rounds;
    let mut ratios = Vec::new();
    println!("| effect | hachure | Skia | ratio | llvmpipe | ratio | first picture: hachure | Skia | ratio |");
    println!("| --- |{}", " ---: |".repeat(8));
    for (scene, small) in Scene::all(&arguments, SIDE).iter().zip(&Scene::all(&arguments, FIRST_SIDE)) {
        let mut effect = scene.compile(&scene.load_pictures());
        let (mut pixels, mut others) = (vec![1; scene.layout().bytes()], vec![1; scene.layout().bytes()]);
        effect.set_threads(NonZeroUsize::MIN);
        let mut draw =
            || median((0..3).map(|_| seconds(|| effect.draw(&mut pixels, scene.layout()).expect("a picture"))));
        let times = Vec::from_iter((0..rounds).map(|_| [draw(), skia.draw(scene, false, &mut others)]));
        let [one, peer] = [0, 1].map(|side| median(times.iter().map(|round| round[side])));
        let peer = checked(peer, scene, "Skia", &pixels, &others);
        let once = || seconds(|| effect.draw(&mut pixels, scene.layout()).expect("a picture"));
        let [mesa, gain] = llvmpipe::draw(scene, rounds, &mut others, once).unwrap_or([f64::NAN; 2]);
        let gain = checked(gain, scene, "llvmpipe", &pixels, &others);

        let (pictures, pixels) = (small.load_pictures(), &mut pixels[..small.layout().bytes()]);
        let first = median((0..3 * rounds).map(|_| seconds(|| small.compile(&pictures).draw(pixels, small.layout()))));
        let peer_first = median((0..3 * rounds).map(|_| skia.draw(small, true, pixels)));
        let row @ [a, b, c] = [peer / one, gain, peer_first / first];
        let [one, peer, mesa, first, peer_first] = [one, peer, mesa, first, peer_first].map(|time| time * 1e3);
        println!(
            "| {} | {one:.2} ms | {peer:.1} ms | {a:.1} | {mesa:.1} ms | {b:.1} | {first:.2} ms | {peer_first:.2} ms | {c:.1} |",
            scene.name
        );
        ratios.push(row);
    }
    let mean = |column: usize| (ratios.iter().map(|row| row[column].ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!("| geometric mean | | | {:.1} | | {:.1} | | | {:.1} |", mean(0), mean(1), mean(2));
}
