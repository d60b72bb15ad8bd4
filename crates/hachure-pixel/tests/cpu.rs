//! The optimizer and the CPU's kernels against the oracle.

use hachure_oracle::pixel::{self as oracle, Random, Trial};
use hachure_pixel::Format;
use hachure_pixel::cpu::Program;

/// The seeds of a test. `HACHURE_ROUNDS=100` makes them that many times more.
fn seeds(count: u64) -> impl Iterator<Item = Random> {
    (0..count * std::env::var("HACHURE_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap())).map(Random)
}

fn check(trial: &Trial, random: &mut Random, what: &dyn std::fmt::Debug) {
    let mut programs = Program::for_each_level(&trial.list, random.pick(&[1, 1, 2, 5]));
    // The best instruction set always runs, and one of the others beside it.
    for level in [0, random.below(programs.len() as u32) as usize] {
        let (program, mut output) = (&mut programs[level], trial.canvas.clone());
        program.run(&trial.input.planes(), &mut output.planes_mut()).unwrap();
        trial.check(&output).unwrap_or_else(|fault| panic!("{fault}\n{what:?}\n{}{program}level {level}", trial.list));
    }
}

fn check_conversion(from: Format, to: Format, random: &mut Random) {
    let conversion = random.conversion(from, to);
    check(&Trial::of_conversion(&conversion, 1, random), random, &conversion);
}

#[test]
fn random_conversions_stay_within_a_code() {
    for mut random in seeds(300) {
        check_conversion(random.format(), random.format(), &mut random);
    }
}

#[test]
fn every_format_is_read_and_written() {
    for mut random in seeds(1) {
        for format in Format::all() {
            check_conversion(format, random.format(), &mut random);
            check_conversion(random.format(), format, &mut random);
        }
    }
}

#[test]
fn random_geometry_stays_within_a_code() {
    for mut random in seeds(300) {
        let from = random.format();
        let to = if random.below(3) == 0 { from } else { random.format() };
        let conversion = random.geometry(from, to);
        check(&Trial::of_conversion(&conversion, 1, &mut random), &mut random, &conversion);
    }
}

#[test]
fn random_colour_stays_within_its_doubt() {
    for mut random in seeds(200) {
        let (from, to) = (random.format(), random.format());
        let (conversion, lut) = random.colour(from, to);
        check(&Trial::with_lut(&conversion, lut.as_ref(), 1, &mut random), &mut random, &conversion);
    }
}

#[test]
fn random_lists_keep_their_meaning() {
    for mut random in seeds(150) {
        let list = random.list();
        let mut trial = Trial::of_list(&list, 1, &mut random);
        let mut output = trial.canvas.clone();
        oracle::run(&trial.list, &trial.input.planes(), &mut output.planes_mut()).unwrap();
        trial.check(&output).unwrap_or_else(|fault| panic!("{fault}\n{list}became\n{}", trial.list));
        check(&trial, &mut random, &list);
        trial.list = list;
        check(&trial, &mut random, &"not optimized");
    }
}
