//! Random programs, in which neighbouring pixels take different paths.

use crate::draw;
use hachure_cpu::Bindings;
use hachure_ir::{Decoration, Module};
use hachure_oracle::eval::{Datum, Evaluator};
use hachure_oracle::generate;

const SIZE: [u32; 2] = [7, 3];

fn expected(module: &Module) -> Vec<[f32; 4]> {
    let global = |kind| module.globals().find(|(_, global)| global.decorations.has(kind)).unwrap().0;
    let pixel = |index: u32| {
        let mut evaluator = Evaluator::new(module);
        evaluator.set(
            global(Decoration::BuiltIn),
            Datum::of([(index % SIZE[0]) as f32 + 0.5, (index / SIZE[0]) as f32 + 0.5, 0.0, 1.0]),
        );
        evaluator.run().unwrap();
        let colour = evaluator.get(global(Decoration::Location)).scalars().unwrap();
        std::array::from_fn(|channel| f32::from_bits(colour[channel] as u32))
    };
    (0..SIZE[0] * SIZE[1]).map(pixel).collect()
}

/// Set `HACHURE_SEEDS` to try more.
#[test]
fn random_programs_agree_with_the_evaluator() {
    for seed in 0..std::env::var("HACHURE_SEEDS").map_or(60, |count| count.parse().unwrap()) {
        let mut module = generate::fragment(seed, 15 + seed as u32 % 50);
        let expected = expected(&module);
        assert_eq!(draw(&module, &Bindings::default(), SIZE), expected, "seed {seed}");
        hachure_passes::optimize(&mut module, hachure_passes::Goal::Speed).unwrap();
        assert_eq!(draw(&module, &Bindings::default(), SIZE), expected, "seed {seed}, optimized");
    }
}
