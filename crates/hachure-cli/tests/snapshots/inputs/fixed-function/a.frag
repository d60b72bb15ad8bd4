#version 120
uniform sampler2D texture;
varying vec3 normal;
void main() { gl_FragColor = mix(gl_Fog.color, texture2D(texture, gl_TexCoord[0].st) * gl_Color, normal.z); }
