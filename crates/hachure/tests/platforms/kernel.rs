//! Runs a compute shader down many routes.

use hachure::{Kind, Source};
use hachure_testkit::platforms::{Dispatch, Host, Inputs, Language, Route, listing};
use hachure_testkit::tools;

pub const HLSL: [Language; 2] = [Language::Hlsl(50), Language::Hlsl(60)];
pub const PLATFORMS: [Language; 4] = [Language::Msl, Language::Wgsl, HLSL[0], HLSL[1]];
/// With SPIR-V among them, a failure tells whether the test's own expectation is at fault.
pub const ALL: [Language; 5] = [Language::Spirv, Language::Msl, Language::Wgsl, HLSL[0], HLSL[1]];
pub const WITHOUT_HLSL: [Language; 3] = [Language::Spirv, Language::Msl, Language::Wgsl];

pub const NARROW_TYPES: &str = "#extension GL_EXT_shader_explicit_arithmetic_types : require\n";

/// The dispatches of some GLSL, one for each text that the routes lead to.
pub fn dispatches(languages: &[Language], glsl: &str, groups: [u32; 3], inputs: &Inputs) -> Vec<Dispatch> {
    dispatches_of(languages, &Source::glsl(&format!("#version 460\n{glsl}"), Kind::Compute), groups, inputs)
}

/// The SPIR-V of some GLSL, with operations exchanged for others that GLSL cannot spell.
pub fn with_other_operations(glsl: &str, exchanges: &[(&str, &str)]) -> Vec<u32> {
    let plain = Route::REFERENCE.compile(&Source::glsl(&format!("#version 460\n{glsl}"), Kind::Compute));
    let exchange = |text: String, (from, to): &(&str, &str)| {
        assert!(text.contains(&format!(" {from} ")), "{from} should be in\n{text}");
        text.replace(&format!(" {from} "), &format!(" {to} "))
    };
    tools::assemble(&exchanges.iter().fold(listing(&plain), exchange))
}

/// [`dispatches`], for any source.
pub fn dispatches_of(languages: &[Language], source: &Source<'_>, groups: [u32; 3], inputs: &Inputs) -> Vec<Dispatch> {
    let mut all = Vec::<Dispatch>::new();
    for route in Route::through(languages) {
        let shader = route.compile(source);
        if all.iter().all(|earlier| earlier.shader.to_bytes() != shader.to_bytes()) {
            all.push(Dispatch { route, shader, groups, inputs: inputs.clone() });
        }
    }
    all
}

/// Runs the dispatches, and fails with all that `judge` finds wrong. It gets the index of one, and what that has left.
#[track_caller]
pub fn judge_all(dispatches: &[Dispatch], judge: impl Fn(usize, &Inputs) -> Result<(), String>) {
    let mut faults = Vec::new();
    for (index, (dispatch, result)) in dispatches.iter().zip(Host::new().compute(dispatches)).enumerate() {
        if let Err(fault) = result.and_then(|after| judge(index, &after)) {
            println!("{:?}\n{}", dispatch.route, listing(&dispatch.shader));
            faults.push(format!("{:?}: {fault}", dispatch.route));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Checks the integers that a shader leaves in `results`, which is declared for it at binding 0.
#[track_caller]
pub fn check(languages: &[Language], glsl: &str, groups: [u32; 3], inputs: Inputs, expected: &[i32]) {
    // Unlike zero, this tells a store that is missing.
    let inputs = inputs.buffer(0, &vec![0x5555_5555; expected.len()]);
    let glsl = format!("{NARROW_TYPES}layout(binding = 0) buffer Results {{ int results[]; }};\n{glsl}");
    judge_all(&dispatches(languages, &glsl, groups, &inputs), |_, after| match after.read::<i32>(0) {
        results if results == expected => Ok(()),
        results => Err(format!("{results:?}, not {expected:?}")),
    });
}
