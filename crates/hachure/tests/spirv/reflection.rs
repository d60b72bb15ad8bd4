use crate::compile_with;
use hachure_testkit::tools;
use serde_json::{Value, json};

fn reflect(stage: &str, source: &str) -> Value {
    let output = compile_with(&tools::glsl_to_spirv(stage, source), |options| options.reflect = true).unwrap();
    serde_json::from_str(&output.reflection().unwrap().to_json()).unwrap()
}

#[test]
fn resources_are_listed_with_their_layouts() {
    let source = "#version 450
        layout(local_size_x = 8, local_size_y_id = 4) in;
        layout(constant_id = 7) const float gain = 0.1;
        struct Light { vec3 place; float reach; };
        layout(set = 1, binding = 2) uniform Scene { layout(row_major) mat3x2 turn; Light lights[2]; } scene;
        layout(binding = 0) buffer Sums { uint count; float sums[][3]; };
        layout(binding = 1) uniform sampler2DArrayShadow shadows[4];
        layout(binding = 3, rg16f) uniform image2D flow;
        void main() { sums[0][0] = gain; }";
    let found = reflect("comp", source);
    let named = |list: &str, name: &str| {
        found[list].as_array().unwrap().iter().find(|each| each["name"] == name).unwrap().clone()
    };
    assert_eq!(found["entry_points"], json!([{ "name": "main", "stage": "comp", "workgroup_size": [8, 1, 1] }]));
    let light = json!([{ "name": "place", "type": "vec3", "used": false, "offset": 0 }, { "name": "reach", "type": "float", "used": false, "offset": 12 }]);
    let scene = json!({
        "name": "Scene", "instance": "scene", "type": "Scene", "used": false, "kind": "uniform", "set": 1, "binding": 2, "size": 64,
        "members": [
            { "name": "turn", "type": "mat3x2", "used": false, "offset": 0, "matrix_stride": 16, "row_major": true },
            { "name": "lights", "type": "Light[2]", "used": false, "offset": 32, "array_strides": [16], "members": light },
        ],
    });
    assert_eq!(named("blocks", "Scene"), scene);
    let sums = named("blocks", "Sums");
    assert_eq!((&sums["kind"], &sums["instance"], &sums["size"]), (&json!("storage"), &json!(""), &json!(4)));
    assert_eq!(
        sums["members"][1],
        json!({ "name": "sums", "type": "float[][3]", "used": true, "offset": 4, "array_strides": [12, 4] })
    );
    assert_eq!(
        found["samplers"],
        json!([{ "name": "shadows", "type": "sampler2DArrayShadow[4]", "used": false, "set": 0, "binding": 1 }])
    );
    let flow = json!({ "name": "flow", "type": "image2D", "used": false, "set": 0, "binding": 3, "format": "rg16f", "carrier": "rg16f" });
    assert_eq!(named("images", "flow"), flow);
    assert_eq!(
        named("specialization_constants", "gain"),
        json!({ "id": 7, "name": "gain", "type": "float", "default": 0.1 })
    );
}

#[test]
fn varyings_are_listed_without_the_built_ins() {
    let source = "#version 450
        layout(location = 2, component = 1) in ivec2 cell;
        layout(location = 0) out Corner { vec2 uv; } corner;
        void main() { gl_Position = vec4(gl_VertexIndex); }";
    let found = reflect("vert", source);
    assert_eq!(
        found["inputs"],
        json!([{ "name": "cell", "type": "ivec2", "used": false, "location": 2, "component": 1 }])
    );
    let corner = json!({ "name": "corner", "type": "Corner", "used": false, "block": true, "location": 0, "members": [{ "name": "uv", "type": "vec2", "used": false }] });
    assert_eq!(found["outputs"], json!([corner]));
}
