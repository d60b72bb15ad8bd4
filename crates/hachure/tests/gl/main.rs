//! GLSL and GLSL ES output: what it reads like, and that each lowering draws what desktop OpenGL does.

mod buffers;
mod harness;
mod interface;
mod meaning;
mod old;
mod outputs;
mod stages;
mod text;
mod textures;
