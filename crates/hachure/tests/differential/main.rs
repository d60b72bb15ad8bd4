//! Every route through the compiler must compute the same thing, on the evaluator and on drivers that are not ours.
//!
//! `HACHURE_SEEDS=100..5000` runs other and more random cases. A failure names its seed.

mod corruption;
mod graph;
mod platforms;
mod random;
mod routes;
mod shapes;

use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use graph::Graph;
use hachure_oracle::generate;
use hachure_testkit::{Random, tools};
use routes::{Judge, Trial};

/// The seeds of the random graphs that both drivers of Mesa 22.3 miscompile, also when they are given as plain GLSL.
/// For these, the evaluator runs the very code that the drivers would get.
const MESA_FAULTS: &[u64] = &[7, 53, 57];

#[test]
fn random_programs_compute_the_same_on_every_route() {
    let judge = Judge::new();
    for_each_seed(0..40, |seed| {
        let module = generate::compute(seed, 10 + seed as u32 % 5 * 15);
        let inputs = inputs(seed);
        let trial = Trial { expected: generate::outputs(&module, &inputs).unwrap(), inputs };
        let spirv = routes::to_spirv(&module);
        judge.check(&spirv, &trial);
        judge.check_after_spirv_opt(&spirv, &trial);
    });
}

#[test]
fn random_programs_evaluate_the_same_after_optimization() {
    for_each_seed(1000..1200, |seed| {
        let module = generate::compute(seed, 10 + seed as u32 % 7 * 15);
        let inputs = inputs(seed);
        let trial = Trial { expected: generate::outputs(&module, &inputs).unwrap(), inputs };
        routes::evaluate(&routes::to_spirv(&module), &trial);
    });
}

#[test]
fn random_programs_and_graphs_evaluate_the_same_as_essl() {
    for_each_seed(0..60, |seed| {
        let (module, inputs) = (generate::compute(seed, 10 + seed as u32 % 5 * 15), inputs(seed));
        let trial = Trial { expected: generate::outputs(&module, &inputs).unwrap(), inputs: inputs.clone() };
        routes::evaluate_as_essl(&routes::to_spirv(&module), &trial);
        let (spirv, trial) = prepare(&random::graph(&mut Random::new(seed)), inputs);
        if routes::is_accepted(&spirv) {
            routes::evaluate_as_essl(&spirv, &trial);
        } else {
            assert!(tools::validate(&spirv, "vulkan1.1").is_err(), "a valid module was refused");
        }
    });
}

#[test]
fn awkward_shapes_compute_the_same_on_every_route() {
    let judge = Judge::new();
    for &(name, text) in shapes::VALID {
        println!("{name}");
        let (spirv, trial) = prepare(&Graph::parse(text), 0..16);
        assert!(trial.inputs.len() >= 8, "the shape should end");
        tools::assert_valid(&spirv);
        judge.check(&spirv, &trial);
    }
}

#[test]
fn invalid_shapes_are_refused_or_translated_faithfully() {
    let (judge, mut accepted) = (Judge::new(), 0);
    for &(name, text) in shapes::INVALID {
        println!("{name}");
        let (spirv, trial) = prepare(&Graph::parse(text), 0..16);
        assert!(trial.inputs.len() >= 4, "the shape should end");
        if routes::is_accepted(&spirv) {
            judge.check(&spirv, &trial);
            accepted += 1;
        }
    }
    assert!(accepted > 0, "nothing was translated");
}

#[test]
fn random_graphs_compute_the_same_on_every_route() {
    let judge = Judge::new();
    for_each_seed(0..150, |seed| {
        let (spirv, trial) = prepare(&random::graph(&mut Random::new(seed)), inputs(seed));
        if MESA_FAULTS.contains(&seed) {
            routes::evaluate(&spirv, &trial).iter().for_each(|written| tools::assert_valid(written));
            routes::evaluate_as_essl(&spirv, &trial);
        } else if routes::is_accepted(&spirv) {
            judge.check(&spirv, &trial);
        } else {
            assert!(tools::validate(&spirv, "vulkan1.1").is_err(), "a valid module was refused");
        }
    });
}

#[test]
fn rewired_graphs_are_refused_or_translated_faithfully() {
    let accepted = Cell::new(0);
    for_each_seed(0..150, |seed| {
        let random = &mut Random::new(seed);
        let mut graph = random::graph(random);
        (0..=seed % 2).for_each(|_| random::rewire(&mut graph, random));
        let (spirv, trial) = prepare(&graph, inputs(seed));
        if routes::is_accepted(&spirv) {
            routes::evaluate(&spirv, &trial).iter().for_each(|written| tools::assert_valid(written));
            accepted.update(|count| count + 1);
        }
    });
    assert!(accepted.get() >= 5, "too few were translated");
}

/// A graph's module, and what it gives for those inputs on which it ends.
fn prepare(graph: &Graph, inputs: impl IntoIterator<Item = u32>) -> (Vec<u32>, Trial) {
    println!("{graph}");
    let (inputs, expected) = inputs.into_iter().filter_map(|input| Some((input, graph.run(input)?))).unzip();
    (tools::assemble(&graph.to_assembly()), Trial { inputs, expected })
}

fn inputs(seed: u64) -> Vec<u32> {
    let mut random = Random::new(!seed);
    (0..4).chain((0..12).map(|_| random.word())).collect()
}

/// Runs a case for each seed, and names all that fail.
fn for_each_seed(usual: Range<u64>, case: impl Fn(u64)) {
    let seeds = hachure_testkit::seeds(usual);
    let fails = |&seed: &u64| {
        let failed = catch_unwind(AssertUnwindSafe(|| case(seed))).is_err();
        if failed {
            println!("that was seed {seed}");
        }
        failed
    };
    let failed = Vec::from_iter(seeds.filter(fails).take(20));
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
}
