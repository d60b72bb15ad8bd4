#version 460
#extension GL_EXT_mesh_shader : require
layout(location = 1) perprimitiveEXT in Face { flat uint cell; vec3 normal; } face;
layout(location = 0) out vec4 colour;
void main() { colour = vec4(face.normal, face.cell); }
