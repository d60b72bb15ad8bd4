//! What a second thread gains an effect on the CPU, beside what the machine allows.

use hachure::render::Effect;
use hachure_bench::{Arguments, Scene, median, seconds};
use std::sync::Barrier;
use std::thread;

const SIDE: u32 = 1024;
/// Draws in a row, as in an animation. The first also waits for a sleeping core.
const FRAMES: u32 = 3;

fn main() {
    let arguments = Arguments::parse();
    let mut gains = Vec::new();
    println!("| effect | one thread | two | gain | two draws that share nothing |");
    println!("| --- |{}", " ---: |".repeat(4));
    for scene in Scene::all(&arguments, SIDE) {
        let [one, two, apart] = [1, 2, 1].map(|threads: usize| {
            let mut effect = scene.compile(&scene.load_pictures());
            effect.set_threads(threads.try_into().expect("some threads"));
            effect
        });
        let [mut pixels, mut others] = [(); 2].map(|()| vec![1; scene.layout().bytes()]);
        let draw = |effect: &Effect, pixels: &mut [u8]| {
            median((0..FRAMES).map(|_| seconds(|| effect.draw(pixels, scene.layout()).expect("a picture"))))
        };
        let mut round = || {
            let (alone, shared, start) = (draw(&one, &mut pixels), draw(&two, &mut pixels), Barrier::new(2));
            let in_step = |effect, pixels| (start.wait(), draw(effect, pixels)).1;
            let [first, second] = thread::scope(|scope| {
                let other = scope.spawn(|| in_step(&apart, &mut others));
                [in_step(&one, &mut pixels), other.join().expect("no panic")]
            });
            [alone * 1e3, shared * 1e3, alone / shared, alone / first + alone / second]
        };
        let rounds = Vec::from_iter((0..2 * arguments.rounds).map(|_| round()));
        let [alone, shared, gain, ceiling] =
            [0, 1, 2, 3].map(|column| median(rounds.iter().map(|round| round[column])));
        println!("| {} | {alone:.2} ms | {shared:.2} ms | {gain:.2} | {ceiling:.2} |", scene.name);
        gains.push([gain, ceiling]);
    }
    let mean = |column: usize| (gains.iter().map(|row| row[column].ln()).sum::<f64>() / gains.len() as f64).exp();
    println!("| geometric mean | | | {:.2} | {:.2} |", mean(0), mean(1));
}
