// A progress ring, written for Flutter.
#include <flutter/runtime_effect.glsl>

uniform vec2 uSize;
uniform float uTime;
uniform vec3 uColor; // = vec3(0.9, 0.35, 0.2)
uniform float uWidth; // = 0.2

out vec4 fragColor;

void main() {
    vec2 p = (2.0 * FlutterFragCoord() - uSize) / uSize.y;
    float inside = 0.5 * uWidth - abs(length(p) - 0.6);
    float ring = smoothstep(-1.0, 1.0, inside * 0.5 * uSize.y);
    float tail = fract(atan(p.y, p.x) / radians(360.0) - 0.4 * uTime);
    fragColor = vec4(uColor, 1.0) * ring * tail;
}
