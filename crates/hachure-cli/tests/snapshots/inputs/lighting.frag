#version 450
struct Light { vec3 position; float range; vec3 colour; bool casts; };
layout(std140, binding = 0) uniform Scene { mat4 to_shadow; Light lights[4]; int count; } scene;
layout(binding = 1) uniform sampler2D albedo;
layout(binding = 2) uniform sampler2DShadow shadows;
layout(location = 0) in vec3 position;
layout(location = 1) centroid in vec3 normal;
layout(location = 2) in vec2 uv;
layout(location = 3) flat in int material;
layout(location = 0) out vec4 colour;

float falloff(float distance, float range) {
    if (distance > range) return 0.0;
    float x = distance / range;
    return (1.0 - x) * (1.0 - x);
}

void main() {
    vec4 base = texture(albedo, uv);
    if (base.a < 0.5 && material != 0) discard;
    float lit = textureProj(shadows, scene.to_shadow * vec4(position, 1.0));
    vec3 sum = vec3(0.03);
    for (int i = 0; i < scene.count; i++) {
        vec3 to_light = scene.lights[i].position - position;
        float strength = max(dot(normalize(normal), normalize(to_light)), 0.0) * falloff(length(to_light), scene.lights[i].range);
        sum += scene.lights[i].colour * (scene.lights[i].casts ? strength * lit : strength);
    }
    colour = vec4(pow(base.rgb * sum, vec3(1.0 / 2.2)), base.a);
}
