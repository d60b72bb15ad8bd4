// Rings on water over a picture, written for WebGL 1.
precision mediump float;

varying vec2 uv;
uniform sampler2D image;
uniform vec2 u_resolution;
uniform float u_time;
uniform float strength; // = 0.4

void main() {
    vec2 shape = vec2(u_resolution.x / u_resolution.y, 2.5);
    vec2 away = (uv - vec2(0.5, 0.2)) * shape;
    float reach = max(length(away), 0.001);
    float wave = sin(45.0 * reach - 4.0 * u_time);
    wave *= strength * exp(-3.0 * reach);
    vec4 seen = texture2D(image, uv + 0.04 * wave * away / reach);
    gl_FragColor = vec4(seen.rgb + 0.3 * wave * seen.a, seen.a);
}
