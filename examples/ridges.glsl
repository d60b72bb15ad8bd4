// Ridges at dusk, written for Shadertoy.
// Drag in the picture to move the sun.

float hash(float n) { return fract(sin(n * 12.9898) * 43758.5453); }

float noise(float x) {
    float t = smoothstep(0.0, 1.0, fract(x));
    return mix(hash(floor(x)), hash(floor(x) + 1.0), t);
}

float ridge(float x) {
    return 0.6 * noise(x) + 0.28 * noise(2.3 * x)
        + 0.09 * noise(5.9 * x) + 0.03 * noise(15.0 * x);
}

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    float pixel = 1.0 / iResolution.y;
    vec2 p = fragCoord * pixel;
    vec2 sun = iMouse.x > 0.0 ? iMouse.xy : iResolution.xy * 0.72;
    float reach = distance(p, sun * pixel);

    vec3 haze = vec3(1.0, 0.68, 0.45), night = vec3(0.1, 0.11, 0.24);
    vec3 colour = mix(haze, 2.0 * night, smoothstep(0.45, 1.15, p.y));
    colour += vec3(0.5, 0.3, 0.12) * exp(-4.5 * reach);
    float disc = 1.0 - smoothstep(-pixel, pixel, reach - 0.075);
    colour = mix(colour, vec3(1.0, 0.97, 0.86), disc);

    for (float near = 0.0; near <= 1.0; near += 0.25) {
        float x = p.x * (3.4 - 1.8 * near) + 68.0 * near;
        float height = ridge(x + iTime * (0.02 + 0.1 * near));
        float depth = 0.5 - 0.47 * near + 0.26 * height - p.y;

        // Hachures: thick under the crest, and thin downhill.
        float stroke = abs(fract((p.x + 0.6 * p.y) * 44.0) - 0.5);
        float width = 0.4 * exp(-9.0 * max(depth, 0.0)) - 0.15;
        float ink = smoothstep(-44.0, 44.0, (width - stroke) / pixel);
        vec3 rock = mix(haze, night, 0.35 + 0.65 * pow(near, 0.8));
        rock = mix(rock, haze, 0.25 * ink);
        colour = mix(colour, rock, smoothstep(-pixel, pixel, depth));
    }
    fragColor = vec4(colour, 1.0);
}
