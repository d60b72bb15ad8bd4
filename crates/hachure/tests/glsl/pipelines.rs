//! The task, mesh and ray tracing stages, tile images and descriptor heaps.

use crate::inputs::{Listing, assert_refused, input};
use crate::{assert_has, compile, spirv};
use hachure::{Environment, Target};
use hachure_ir::{BuiltIn, Decoration, Op};
use hachure_testkit::demands::Demands;
use hachure_testkit::tools;

/// The assembly of an input, as written and optimized. It is valid, and asks for no more than glslang's.
#[track_caller]
fn assembly(name: &str) -> [String; 2] {
    let (text, kind) = input(name);
    let stage = name.rsplit('.').next().unwrap();
    let reference = Demands::of(&tools::glslang(stage, text.as_bytes(), &["--target-env", "vulkan1.2"]).unwrap());
    spirv(&text, kind).map(|output| {
        assert_eq!(Demands::of(output.spirv().unwrap()).beyond(&reference), [""; 0], "{name}");
        tools::disassemble(output.spirv().unwrap())
    })
}

#[test]
fn each_stage_has_its_instructions_classes_and_built_ins() {
    let cases: [(&str, &[&str]); 9] = [
        (
            "grid.task",
            &[
                "OpEntryPoint TaskEXT",
                "%uint_1 %uint_1 %batch",
                "OpControlBarrier %uint_2 %uint_2 %uint_264",
                "LocalSize 8 1 1",
            ],
        ),
        (
            "grid.mesh",
            &[
                "OutputVertices 4",
                "OpSetMeshOutputsEXT",
                "BuiltIn CullPrimitiveEXT",
                "%faces PerPrimitive",
                "OpTypeArray %v3uint %uint_2",
                "OpTypeArray %v2float %uint_4",
            ],
        ),
        ("grid.frag", &["OpCapability MeshShadingEXT", "%face PerPrimitive"]),
        (
            "scene.rgen",
            &[
                "%float_100 %radiance",
                "%float_9 %shadowed",
                "%uint_1 %uint_255 %uint_2 %uint_3 %uint_4",
                "OpExecuteCallableKHR %uint_7 %toned",
                "1 Offset 16",
            ],
        ),
        ("scene.rint", &["OpReportIntersectionKHR", "%gl_RayTmaxEXT Volatile"]),
        ("scene.rahit", &["OpIgnoreIntersectionKHR", "OpTerminateRayKHR", "%uint_255"]),
        (
            "scene.rchit",
            &[
                "%gl_HitTEXT BuiltIn RayTmax",
                "%gl_InstanceID BuiltIn InstanceId",
                "OpTranspose",
                "%gl_SubgroupInvocationID Volatile",
            ],
        ),
        ("scene.rmiss", &["BuiltIn CullMaskKHR", "BuiltIn IncomingRayFlags"]),
        ("scene.rcall", &["IncomingCallableData"]),
    ];
    for (name, pieces) in cases {
        assembly(name).iter().for_each(|text| assert_has(text, pieces));
    }
}

#[test]
fn what_a_call_may_change_is_read_again_after_it() {
    let loads = |name, variable| {
        assembly(name)[1].lines().filter(|line| line.contains("OpLoad") && line.ends_with(variable)).count()
    };
    assert_eq!(loads("scene.rint", "%gl_RayTmaxEXT"), 2);
    assert_eq!(loads("scene.rgen", "%toned"), 1);
}

#[test]
fn under_the_memory_model_a_volatile_built_in_has_volatile_loads() {
    let (text, kind) = input("scene.rint");
    let model = "#extension GL_KHR_memory_scope_semantics : require\n#pragma use_vulkan_memory_model\nhitAttributeEXT";
    let [_, output] = spirv(&text.replace("hitAttributeEXT", model), kind);
    assert_has(&tools::disassemble(output.spirv().unwrap()), &["OpLoad %float %gl_RayTmaxEXT Volatile"]);
}

#[test]
fn a_ray_tracing_stage_needs_ray_queries_only_if_it_has_one() {
    let (text, kind) = input("scene.rgen");
    let head = "#extension GL_EXT_ray_query : require\n#extension GL_EXT_ray_flags_primitive_culling : require
        layout(primitive_culling); layout(binding = 0)";
    let culling = text.replace("layout(binding = 0)", head);
    for (text, has_query) in [
        (culling.replace("void main() {", "void main() { rayQueryEXT q; rayQueryProceedEXT(q);"), true),
        (culling, false),
    ] {
        let assembly = tools::disassemble(spirv(&text, kind)[1].spirv().unwrap());
        assert_has(&assembly, &["RayTraversalPrimitiveCullingKHR"]);
        assert_eq!(assembly.contains("SPV_KHR_ray_query"), has_query);
    }
}

#[test]
fn the_reflection_has_the_stage_and_its_resources() {
    let reflect = |name| {
        let (text, kind) = input(name);
        compile(&text, kind, Target::Spirv, |_| {}).unwrap().reflection().unwrap().clone()
    };
    let mesh = reflect("grid.mesh");
    assert_eq!((mesh.entry_points[0].stage, mesh.workgroup_size), ("mesh", Some([4, 1, 1])));
    let outputs = Vec::from_iter(mesh.outputs.iter().map(|it| (&*it.ty, it.location)));
    assert_eq!(outputs, [("vec2[4]", Some(0)), ("Face[2]", Some(1)), ("float[4]", Some(3))]);
    let rays = reflect("scene.rgen");
    assert_eq!(rays.entry_points[0].stage, "rgen");
    assert_eq!((&*rays.blocks[0].name, rays.blocks[0].binding, rays.blocks[0].size), ("Record", None, 24));
}

#[test]
fn other_targets_and_older_environments_refuse_a_stage_by_name() {
    let (text, kind) = input("grid.mesh");
    assert_has(
        &compile(&text, kind, Target::Hlsl, |_| {}).unwrap_err(),
        &["only SPIR-V output can express a mesh shader"],
    );
    let within =
        |environment| compile(&text, kind, Target::Spirv, |it| it.environment = Some(environment)).unwrap_err();
    assert_has(&within(Environment::Vulkan1_1), &["task and mesh shaders only for Vulkan 1.2"]);
    assert_has(&within(Environment::OpenGl), &["OpenGL's SPIR-V cannot hold a mesh shader"]);
}

#[test]
fn inputs_for_each_primitive_need_the_version_of_mesh_shaders() {
    let (text, kind) = input("grid.frag");
    let usual = compile(&text, kind, Target::Spirv, |it| it.environment = None).unwrap();
    tools::validate(usual.spirv().unwrap(), "vulkan1.2").unwrap();
    let refusal = compile(&text, kind, Target::Spirv, |it| it.environment = Some(Environment::Vulkan1_1)).unwrap_err();
    assert_has(&refusal, &[":3:", "`perprimitiveEXT` only for Vulkan 1.2"]);
}

#[test]
fn misuses_of_the_stages_are_refused() {
    assert_refused(
        "grid.mesh",
        &[
            (", max_primitives = 2) out;", ") out; void f() { }", "length of this array"),
            ("float depth[]", "float depth[2]", "must have 4 elements"),
            ("float depth[]", "float depth", "must be an array"),
            ("location = 3", "location = 2", "overlaps"),
            ("(triangles", "(lines", "a mesh of lines has no `gl_PrimitiveTriangleIndicesEXT`"),
            ("depth[i] = 0.5", "batch.count = 0", "only given"),
            ("depth[i] = 0.5", "EmitMeshTasksEXT(1, 1, 1)", "a mesh shader cannot call"),
            ("faces.length()", "3", "more than `max_primitives`"),
            ("Batch batch;", "Batch batch, more;", "only one"),
            ("perprimitiveEXT out Face { flat", "out Face { perprimitiveEXT flat", "all must be"),
        ],
    );
    assert_refused(
        "scene.rgen",
        &[
            ("100.0, 0)", "100.0, 2)", "layout(location = 2)"),
            ("location = 1", "location = 0", "another variable has this location"),
            ("toned = vec4", "eye = vec3(0); toned = vec4", "only given"),
            ("rayPayloadEXT bool", "rayPayloadInEXT bool", "a ray generation shader has no `rayPayloadInEXT`"),
            ("layout(shaderRecordEXT", "layout(shaderRecordEXT, binding = 3", "`layout(binding)` cannot be used"),
            ("executeCallableEXT(7, 0)", "terminateRayEXT", "only an any-hit shader"),
            ("gl_LaunchSizeEXT", "gl_HitKindEXT", "has no `gl_HitKindEXT`"),
        ],
    );
    assert_refused("scene.rchit", &[("depth =", "place.x =", "only given")]);
    assert_refused(
        "tiles.frag",
        &[("tileImageEXT", "uniform", "must be `tileImageEXT`"), ("layout(location = 2)", "", "needs a `location`")],
    );
    assert_refused(
        "heap.comp",
        &[("uniform texture2D", "uniform sampler2D", "arrays of descriptors"), ("= 64", "= 48", "power of two")],
    );
}

#[test]
fn a_hit_object_takes_its_payload_before_the_hint() {
    for listing in Listing::both(&input("reorder.rgen")) {
        assert_eq!(listing.capabilities(), "RayTracingKHR ShaderInvocationReorderEXT");
        let operands = listing.one(Op::HitObjectReorderExecuteShaderEXT);
        assert_eq!((&*listing.name(operands[1]), listing.constants(&operands[2..])), ("radiance", vec![5, 3]));
        assert_eq!(listing.name(listing.one(Op::HitObjectGetAttributesEXT)[1]), "place");
        // An element of an array cannot be passed by its pointer.
        assert!(listing.all(Op::FunctionCall).is_empty());
    }
}

#[test]
fn tile_images_need_only_the_aspects_that_are_read() {
    for listing in Listing::both(&input("tiles.frag")) {
        assert_eq!(listing.capabilities(), "TileImageColorReadAccessEXT TileImageDepthReadAccessEXT");
        assert_eq!(listing.one(Op::TypeImage)[2..], [4173, 0, 0, 0, 2, 0]);
        assert_eq!(listing.constants(&listing.one(Op::DepthAttachmentReadEXT)[2..]), [1]);
    }
}

#[test]
fn arrays_in_heaps_become_two_variables_without_bindings() {
    for listing in Listing::both(&input("heap.comp")) {
        assert_eq!(listing.capabilities(), "DescriptorHeapEXT UntypedPointersKHR");
        let decorations = listing.all(Op::Decorate);
        let of_kind =
            |kind: Decoration| Vec::from_iter(decorations.iter().filter(|it| it[1] == kind.0).map(|it| it[2]));
        assert_eq!(of_kind(Decoration::BuiltIn), [BuiltIn::SamplerHeapEXT.0, BuiltIn::ResourceHeapEXT.0]);
        assert!(of_kind(Decoration::Binding).is_empty());
        assert_eq!((listing.all(Op::DecorateId).len(), listing.all(Op::ConstantSizeOfEXT).len()), (5, 4));
        listing.one(Op::UntypedImageTexelPointerEXT);
        let is_images = |words: &&[u32]| words[0] == listing.one(Op::MemberDecorateIdEXT)[0];
        assert_eq!(listing.all(Op::MemberDecorate).into_iter().find(is_images).unwrap()[2], Decoration::Coherent.0);
    }
}
