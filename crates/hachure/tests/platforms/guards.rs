//! What a faulty shader does must not be undefined in MSL. On the CPU, each of these faults stops the kernel.

use crate::kernel::{dispatches, judge_all};
use hachure::{Compiler, Kind, Source};
use hachure_testkit::platforms::{Dispatch, Host, Inputs, Language, Route};

const START: &str = "
    layout(binding = 0) buffer Results { int is_done; int result; };
    layout(binding = 1) buffer Given { int zero, minus_one, least, far; ivec4 fixed_size[2]; int rest[]; };
    layout(binding = 2) uniform Table { mat2 matrices[2]; };
    shared int words[4];
    const int primes[3] = int[](2, 3, 5);
    layout(local_size_x = 1) in;";

const FAULTS: [&str; 14] = [
    "int local[3] = int[](zero, 1, 2); local[far] = 1; result = local[zero];",
    "int local[3] = int[](zero, 1, 2); result = local[minus_one];",
    "result = primes[far];",
    "words[zero] = 1; atomicAdd(words[least], 1); result = words[zero];",
    "ivec4 lanes = fixed_size[0]; lanes[far] = 1; result = lanes.x;",
    "result = fixed_size[zero][minus_one];",
    "fixed_size[far] = ivec4(1);",
    "result = int(matrices[1][far].x);",
    "rest[zero + 4] = 1;",
    "result = atomicAdd(rest[far], 1);",
    "result = far / zero;",
    "result = int(uint(far) % uint(zero));",
    "result = least / minus_one;",
    "result = (ivec2(far, least) / ivec2(1, minus_one)).y;",
];

fn shader(statements: &str) -> String {
    format!("{START} void main() {{ {statements} is_done = 1; }}")
}

fn inputs() -> Inputs {
    let given = [[0, -1, i32::MIN, 1 << 20], [0; 4], [0; 4], [0; 4]];
    Inputs::default().buffer(0, &[0; 2]).buffer(1, &given).buffer(2, &[0; 16])
}

#[test]
fn faulty_shaders_run_to_their_end() {
    let overflows =
        "result = -least + (least - far) * far + abs(least); for (int i = 0x7ffffffe; i > zero; i++) result++;";
    let guarded = |statements: &&str| dispatches(&[Language::Msl], &shader(statements), [1; 3], &inputs());
    judge_all(&Vec::from_iter(FAULTS.iter().chain([&overflows]).flat_map(guarded)), |_, after| {
        if after.read::<i32>(0)[0] == 1 { Ok(()) } else { Err("it ended early".into()) }
    });
}

/// This shows that the test above can fail, and that the option takes the guards away.
#[test]
fn the_same_shaders_crash_when_they_are_trusted() {
    let route = Route { language: Language::Msl, optimize: false };
    let mut options = route.options();
    options.msl.trusted = true;
    let trusted = FAULTS.map(|statements| {
        let text = format!("#version 460\n{}", shader(statements));
        let shader = Compiler::new().compile(&Source::glsl(&text, Kind::Compute), &options).unwrap();
        Dispatch { route, shader, groups: [1; 3], inputs: inputs() }
    });
    for (statements, result) in FAULTS.iter().zip(Host::new().compute(&trusted)) {
        assert!(result.as_ref().is_err_and(|said| said.contains("signal")), "{statements}: {result:?}");
    }
}
