// Runs desktop GLSL with rg16_snorm images on OpenGL ES, as a translation layer would.

#include "check.h"
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl31.h>

static GLuint translate(void) {
  HachureCompiler *compiler = hachure_compiler_new();
  HachureOptions *options = hachure_options_new(HACHURE_TARGET_ESSL);
  HachureSource source = text_source(HACHURE_LANGUAGE_GLSL, HACHURE_KIND_COMPUTE, SWAP_AND_NEGATE);
  CHECK(hachure_options_bind_image(options, "after", RG16_SNORM));
  HachureOutput *output = hachure_compile(compiler, &source, options);
  CHECK(output);
  const char *text = hachure_output_text(output);
  GLuint program = glCreateShaderProgramv(GL_COMPUTE_SHADER, 1, &text);
  hachure_output_free(output);
  hachure_options_free(options);
  hachure_compiler_free(compiler);
  return program;
}

int main(void) {
  EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
  CHECK(eglInitialize(display, NULL, NULL));
  const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 1, EGL_NONE};
  EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, version);
  CHECK(context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));

  HachureImageFormat format;
  CHECK(hachure_image_format(RG16_SNORM, &format) && format.gl_carrier == GL_RGBA16UI);
  int16_t texels[4] = {1, -32767, 12345, 0}, carried[8];
  HachureRows narrow = {texels, sizeof texels, sizeof texels}, wide = {carried, sizeof carried, sizeof carried};
  CHECK(hachure_convert_texels(HACHURE_TO_CARRIER, RG16_SNORM, 2, 1, narrow, wide));

  GLuint textures[2], framebuffer;
  glGenTextures(2, textures);
  for (GLuint unit = 0; unit < 2; unit++) {
    glBindTexture(GL_TEXTURE_2D, textures[unit]);
    glTexStorage2D(GL_TEXTURE_2D, 1, format.gl_carrier, 2, 1);
    glTexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, 2, 1, GL_RGBA_INTEGER, GL_UNSIGNED_SHORT, carried);
    glBindImageTexture(unit, textures[unit], 0, GL_FALSE, 0, GL_READ_WRITE, format.gl_carrier);
  }
  glUseProgram(translate());
  glDispatchCompute(1, 1, 1);
  glMemoryBarrier(GL_ALL_BARRIER_BITS);

  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glFramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, textures[1], 0);
  glReadPixels(0, 0, 2, 1, GL_RGBA_INTEGER, GL_UNSIGNED_SHORT, carried);
  CHECK(glGetError() == GL_NO_ERROR);
  CHECK(hachure_convert_texels(HACHURE_FROM_CARRIER, RG16_SNORM, 2, 1, wide, narrow));
  CHECK(texels[0] == 32767 && texels[1] == -1 && texels[2] == 0 && texels[3] == -12345);

  eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  eglTerminate(display);
  return 0;
}
