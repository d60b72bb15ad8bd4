#version 120
varying vec3 normal;
void main() {
    gl_Position = ftransform();
    normal = gl_NormalMatrix * gl_Normal;
    gl_FrontColor = gl_Color * gl_LightSource[0].diffuse;
    gl_TexCoord[0] = gl_TextureMatrix[0] * gl_MultiTexCoord0;
}
