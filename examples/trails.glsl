// A spark that leaves a trail. It is a Shadertoy buffer: iChannel0 is its own picture of the frame before.

void mainImage(out vec4 fragColor, in vec2 fragCoord) {
    vec2 spark = iResolution.xy * (0.5 + 0.35 * sin(iTime * vec2(2.0, 3.0)));
    float glow = exp(-60.0 * distance(fragCoord, spark) / iResolution.y);
    vec4 before = texture(iChannel0, fragCoord / iResolution.xy);
    fragColor = before * vec4(0.99, 0.97, 0.93, 0.0) + glow;
}
