#version 460
#extension GL_EXT_shader_tile_image : require
layout(non_coherent_depth_attachment_readEXT) in;
layout(location = 2) tileImageEXT attachmentEXT below;
layout(location = 0) out vec4 colour;
void main() { colour = colorAttachmentReadEXT(below) * depthAttachmentReadEXT(1); }
