//! Subgroup operations that no target has. Four invocations are one subgroup on any device, and the second sits out.
//!
//! Of the test host's routes, only SPIR-V and HLSL have subgroups.

use crate::kernel::check;
use hachure_testkit::platforms::{Inputs, Language};

const BOTH: [Language; 2] = [Language::Spirv, Language::Hlsl(60)];

fn check_lanes(languages: &[Language], expression: &str, [first, third, fourth]: [i32; 3]) {
    let glsl = format!(
        "#extension GL_KHR_shader_subgroup_arithmetic : require
        #extension GL_KHR_shader_subgroup_clustered : require
        layout(local_size_x = 4) in;
        void main() {{
            uint lane = gl_SubgroupInvocationID;
            int x = int[](5, 100, -3, 6)[lane];
            results[lane] = 0;
            if (lane != 1) results[lane] = int({expression});
        }}"
    );
    check(languages, &glsl, [1; 3], Inputs::default(), &[first, 0, third, fourth]);
}

/// The test device has no clusters of its own.
#[test]
fn a_cluster_combines_its_active_lanes() {
    check_lanes(&BOTH[1..], "subgroupClusteredAdd(x, 2)", [5, 3, 3]);
    check_lanes(&BOTH[1..], "subgroupClusteredMul(vec2(x), 4).y", [-90; 3]);
    check_lanes(&BOTH[1..], "subgroupClusteredAnd(x > 0, 2)", [1, 0, 0]);
}

#[test]
fn a_scan_combines_the_active_lanes_below() {
    check_lanes(&BOTH, "subgroupInclusiveMin(x)", [5, -3, -3]);
    check_lanes(&BOTH, "subgroupExclusiveMax(x)", [i32::MIN, 5, 5]);
    check_lanes(&BOTH, "subgroupExclusiveMin(uint(x))", [-1, 5, 5]);
    check_lanes(&BOTH, "subgroupInclusiveXor(x)", [5, 5 ^ -3, 5 ^ -3 ^ 6]);
    check_lanes(&BOTH, "min(subgroupExclusiveMin(float(x)), 50.0)", [50, 5, -3]);
}
