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

/// Holds for any size of subgroup, and for any choice of who shares one. The test device's own count misses a partial one.
#[test]
fn subgroups_are_numbered_without_gaps() {
    let sizes = [
        ("local_size_x = 1", 1),
        ("local_size_x = 70", 70),
        ("local_size_x = 8, local_size_y = 5, local_size_z = 4", 160),
        ("local_size_x = 100, local_size_x_id = 0", 100),
    ];
    for (size, count) in sizes {
        let glsl = format!(
            "#extension GL_KHR_shader_subgroup_arithmetic : require
            layout({size}) in;
            shared uint members[{count}], elected;
            uint own() {{ return gl_SubgroupID; }}
            void main() {{
                uint index = gl_LocalInvocationIndex;
                members[index] = 0;
                if (index == 0) elected = 0;
                barrier();
                atomicAdd(members[own()], 1);
                if (subgroupElect()) atomicAdd(elected, 1);
                barrier();
                bool is_alone = members[own()] == subgroupAdd(1u), agrees = subgroupMin(own()) == subgroupMax(own());
                results[index] = int(is_alone) + 2 * int(agrees) + 4 * int(own() < elected) + 8 * int(gl_NumSubgroups == elected);
            }}"
        );
        check(&BOTH[1..], &glsl, [1; 3], Inputs::default(), &vec![15; count]);
    }
}

/// Many shaders assume this, and drivers grant it.
#[test]
fn the_subgroups_of_a_row_are_numbered_in_order() {
    let glsl = "#extension GL_KHR_shader_subgroup_basic : require
        layout(local_size_x = 256) in;
        void main() { results[gl_LocalInvocationIndex] = int(gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID); }";
    check(&BOTH, glsl, [1; 3], Inputs::default(), &Vec::from_iter(0..256));
}
