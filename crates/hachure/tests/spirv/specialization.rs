use crate::{compile_with, round_trip};
use hachure::SpecValue::{Bool, Float, Int};
use hachure_testkit::tools;
use hachure_testkit::vulkan::{Binding, Vulkan};

fn shader() -> Vec<u32> {
    let source = "#version 450
        layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const int count = 2;
        layout(constant_id = 2) const bool doubles = false;
        layout(constant_id = 3) const float scale = 1.0;
        const int total = count * 3 + 1;
        layout(binding = 0) buffer Data { uint data[]; };
        shared uint scratch[total];
        void main() {
            uint value = uint(float(scratch.length()) * scale) + gl_WorkGroupSize.x * 100u;
            if (doubles) value *= 2u;
            scratch[gl_LocalInvocationIndex] = value;
            data[gl_LocalInvocationIndex] = scratch[gl_LocalInvocationIndex];
        }";
    tools::glsl_to_spirv("comp", source)
}

#[test]
fn fixed_constants_reach_arrays_workgroups_and_branches() {
    let vulkan = Vulkan::new();
    for optimize in [false, true] {
        let output = compile_with(&shader(), |options| {
            options.optimize = optimize;
            options.specializations = vec![(0, Int(3)), (1, Int(5)), (2, Bool(true)), (3, Float(0.5))];
        });
        let spirv = output.unwrap().spirv().unwrap().to_vec();
        tools::assert_valid(&spirv);
        assert!(!tools::disassemble(&spirv).contains("OpSpec"));
        let mut data = [0; 4];
        vulkan.compute(&spirv, [1; 3], &mut [(0, Binding::Storage(&mut data))]);
        assert_eq!(data, [616, 616, 616, 0]);
    }
}

#[test]
fn the_others_stay_specializable() {
    let text = round_trip(&shader(), |options| options.specializations = vec![(2, Bool(false))]);
    assert!(text.contains("SpecId 0") && text.contains("SpecId 1") && text.contains("OpSpecConstantOp"), "{text}");
    assert!(!text.contains("SpecId 2") && !text.contains("OpBranchConditional"), "{text}");
}

#[test]
fn a_value_that_does_not_fit_is_refused() {
    for (id, value, cause) in [
        (1, Float(1.5), "an integer"),
        (1, Int(1 << 31), "an integer"),
        (2, Int(2), "true or false"),
        (1, Int(-1), "size -2"),
        (0, Int(0), "size 0"),
    ] {
        let error = compile_with(&shader(), |options| options.specializations = vec![(id, value)]).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn an_unknown_id_is_a_warning() {
    let output = compile_with(&shader(), |options| options.specializations = vec![(9, Int(1))]).unwrap();
    assert!(output.warnings()[0].message.contains("id 9"));
}

#[test]
fn an_array_cannot_outgrow_its_place_in_a_block() {
    for members in ["float a[N]; float z;", "vec4 a[N]; layout(offset = 84) float z;", "S s[2];", "S s; float z;"] {
        let source = format!(
            "#version 450
            layout(constant_id = 0) const int N = 4;
            struct S {{ float a[N]; }};
            layout(binding = 0) buffer B {{ float first; {members} }};
            void main() {{ first = 1; }}"
        );
        let shader = tools::glsl_to_spirv("comp", &source);
        let compile = |len| compile_with(&shader, |options| options.specializations = vec![(0, Int(len))]);
        [3, 4].into_iter().for_each(|len| tools::assert_valid(compile(len).unwrap().spirv().unwrap()));
        assert!(compile(5).unwrap_err().to_string().contains("overlap"), "{members}");
    }
}
