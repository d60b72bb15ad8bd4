//! The same programs and shapes as HLSL, MSL and WGSL.

use crate::graph::Graph;
use crate::routes::{self, Trial};
use crate::{MESA_FAULTS, inputs, prepare, random, shapes};
use hachure::Source;
use hachure_oracle::generate;
use hachure_testkit::platforms::{Dispatch, Host, Inputs, Language, Route, listing, stage};
use hachure_testkit::{Random, seeds};

/// Models 5.0 and 6.0 differ in their control flow.
const LANGUAGES: [Language; 4] = [Language::Msl, Language::Wgsl, Language::Hlsl(50), Language::Hlsl(60)];

/// The seeds of the random programs whose unoptimized HLSL is valid, but not to glslang. It folds a comparison
/// of two constant vectors into one boolean, and cannot index or assign an array that is cast from 0.
const GLSLANG_FAULTS: &[u64] = &[2, 4, 7, 8, 14];

/// How many cases share one run of clang.
const BATCH: usize = 20;

struct Case {
    name: String,
    spirv: Vec<u32>,
    trial: Trial,
    routes: Vec<Route>,
}

#[test]
fn random_programs_compute_the_same_on_every_platform() {
    check(seeds(0..20).map(|seed| {
        let (module, inputs) = (generate::compute(seed, 10 + seed as u32 % 5 * 15), inputs(seed));
        let trial = Trial { expected: generate::outputs(&module, &inputs).unwrap(), inputs };
        let is_judged = |route: &Route| {
            route.optimize || !matches!(route.language, Language::Hlsl(_)) || !GLSLANG_FAULTS.contains(&seed)
        };
        let routes = Route::through(&LANGUAGES).filter(is_judged).collect();
        Case { name: format!("seed {seed}"), spirv: routes::to_spirv(&module), trial, routes }
    }));
}

#[test]
fn awkward_shapes_compute_the_same_on_every_platform() {
    check(shapes::VALID.iter().chain(shapes::INVALID).map(|&(name, text)| {
        let (spirv, trial) = prepare(&Graph::parse(text), 0..16);
        Case { name: name.into(), spirv, trial, routes: Route::through(&LANGUAGES).collect() }
    }));
}

#[test]
fn random_graphs_compute_the_same_on_every_platform() {
    check(seeds(0..30).map(|seed| {
        let (spirv, trial) = prepare(&random::graph(&mut Random::new(seed)), inputs(seed));
        let languages = if MESA_FAULTS.contains(&seed) { &[Language::Msl][..] } else { &LANGUAGES };
        Case { name: format!("seed {seed}"), spirv, trial, routes: Route::through(languages).collect() }
    }));
}

/// lavapipe takes many minutes over such arrays, so the evaluator runs what naga makes of the text.
#[test]
fn a_table_may_be_longer_than_a_constructor_of_wgsl() {
    let elements = Vec::from_iter((0..2100).map(|index| (index * 3).to_string())).join(", ");
    let glsl = format!(
        "#version 450
        layout(binding = 0) readonly buffer Inputs {{ uint inputs[]; }};
        layout(binding = 1) buffer Outputs {{ uint outputs[]; }};
        const uint table[] = uint[]({elements});
        struct Holder {{ uint first; uint rest[2100]; }} held = Holder(7, table);
        void main() {{
            uint at = inputs[gl_GlobalInvocationID.x];
            held.rest[at % 7] = 1;
            outputs[gl_GlobalInvocationID.x] = table[at] + held.first + held.rest[at];
        }}"
    );
    let trial = Trial { inputs: vec![2, 2047, 2099], expected: vec![14, 12289, 12601] };
    for route in Route::through(&[Language::Wgsl]) {
        let shader = route.compile(&Source::glsl(&glsl, hachure::Kind::Compute));
        routes::evaluate(&stage(route.language, &shader, &Inputs::default()).unwrap().words, &trial);
    }
}

/// Runs the cases that the reader accepts, which other tests hold it to, and names all that fail.
fn check(cases: impl Iterator<Item = Case>) {
    let cases = Vec::from_iter(cases.filter(|case| !case.trial.inputs.is_empty() && routes::is_accepted(&case.spirv)));
    assert!(!cases.is_empty(), "nothing was translated");
    let (host, mut failed) = (Host::new(), Vec::new());
    for batch in cases.chunks(BATCH) {
        let (owners, dispatches): (Vec<_>, Vec<_>) =
            batch.iter().flat_map(|case| dispatches(case).into_iter().map(move |it| (case, it))).unzip();
        for ((case, dispatch), result) in owners.iter().zip(&dispatches).zip(host.compute(&dispatches)) {
            let outputs = result.map(|after| after.read::<u32>(1));
            if outputs.as_ref() != Ok(&case.trial.expected) {
                let name = format!("{}, {:?}", case.name, dispatch.route);
                println!("{}{name}: {outputs:?}, not {:?}", listing(&dispatch.shader), case.trial.expected);
                failed.push(name);
            }
        }
    }
    assert!(failed.is_empty(), "these fail: {failed:#?}");
}

/// One for each text that the routes lead to.
fn dispatches(Case { spirv, trial, routes, .. }: &Case) -> Vec<Dispatch> {
    let (count, mut all) = (trial.inputs.len(), Vec::<Dispatch>::new());
    let inputs = Inputs::default().buffer(0, &trial.inputs).buffer(1, &vec![0_u32; count]);
    for &route in routes {
        let shader = route.compile(&Source::spirv_words(spirv));
        if all.iter().all(|earlier| earlier.shader.text() != shader.text()) {
            all.push(Dispatch { route, shader, groups: [count as u32, 1, 1], inputs: inputs.clone() });
        }
    }
    all
}
