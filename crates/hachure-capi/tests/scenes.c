// Draws scenes on desktop OpenGL, and from the same sources on OpenGL ES through the example layer.

#include "check.h"
#include "layer.h"
#include <EGL/egl.h>
#include <EGL/eglext.h>

enum { SIDE = 16, BUFFERS = 2, CAPTURED = 6 * 6 };
enum { ALPHA_TEST = 0xBC0, CLIP_PLANE0 = 0x3000, TWO_SIDE = 0x8643, CLAMP_VERTEX_COLOR = 0x891A, FLAT = 0x1D00 };
enum { POINT_SPRITE = 0x8861, COORD_REPLACE = 0x8862, PROGRAM_POINT_SIZE = 0x8642, SPRITE_ORIGIN = 0x8CA0 };
enum { LOWER_LEFT = 0x8CA1, OUTER_LEVEL = 0x8E74, INNER_LEVEL = 0x8E73 };

// A function that only desktop OpenGL has.
#define DESKTOP(name, parameters) ((void (*) parameters)eglGetProcAddress(name))

typedef struct {
  const char *name;
  GLenum mode;
  LayerState state;
  struct {
    GLenum type;
    const char *text;
  } shaders[3];
} Scene;

typedef struct {
  unsigned char pixels[BUFFERS][SIDE * SIDE * 4];
  float captured[CAPTURED];
} Picture;

// A front face and a back face.
static const float CORNERS[6][2] = {{-1, -1}, {.9f, -.8f}, {-.8f, .9f}, {1, 1}, {1, -.7f}, {-.7f, 1}};
static const float TINT[4] = {1, .5f, .25f, 1};
static const LayerState USUAL = {.clamp_colors = 1, .draw_buffers = 1};
static const LayerValues VALUES = {.4f, {{1, 0, 0, .52f}, {0}, {0, -1, 0, .27f}}, {2, 3, 4, 1}, {3, 1}};
static const char *const NAMES[] = {"extra", "gl_Position"};

#define VERTEX GL_VERTEX_SHADER,
#define FRAGMENT GL_FRAGMENT_SHADER,
#define OLD                                                                                                            \
  {VERTEX "void main() { gl_Position = gl_Vertex; gl_ClipVertex = gl_Vertex.yxzw; gl_PointSize = 6.0;"                 \
          "gl_FrontColor = gl_Vertex + 0.9; gl_BackColor = 0.3 - gl_Vertex;"                                           \
          "gl_TexCoord[0] = gl_TexCoord[1] = gl_Vertex; }"},                                                           \
      {FRAGMENT "uniform vec4 tint; vec4 shade();"                                                                     \
                "void main() { gl_FragColor = vec4(shade().rgb * tint.rgb, gl_FragCoord.x / 16.0); }"},                \
      {FRAGMENT "vec4 shade() { return gl_Color * 0.4 + gl_TexCoord[0] * 0.1 + gl_TexCoord[1].yyxw * 0.3; }"}
#define STATE(...) {.clamp_colors = 1, .draw_buffers = 1, __VA_ARGS__}

static const Scene SCENES[] = {
    {"never", GL_TRIANGLES, STATE(.alpha_function = GL_NEVER), {OLD}},
    {"less", GL_TRIANGLES, STATE(.alpha_function = GL_LESS), {OLD}},
    {"greater or equal", GL_TRIANGLES, STATE(.alpha_function = GL_GEQUAL), {OLD}},
    {"clip planes", GL_TRIANGLES, STATE(.clip_planes = 3), {OLD}},
    {"two sides", GL_TRIANGLES, STATE(.two_sided = 1), {OLD}},
    {"flat shading", GL_TRIANGLES, STATE(.flat_shading = 1), {OLD}},
    {"two flat sides", GL_TRIANGLES, STATE(.two_sided = 1, .flat_shading = 1), {OLD}},
    {"unclamped colours", GL_TRIANGLES, {.draw_buffers = 1}, {OLD}},
    {"draw buffers", GL_TRIANGLES, {.clamp_colors = 1, .draw_buffers = 2}, {OLD}},
    {"sprites", GL_POINTS, STATE(.sprite_units = 2), {OLD}},
    {"sprites from below", GL_POINTS, STATE(.sprite_units = 3, .sprite_lower_left = 1), {OLD}},
    {"names",
     GL_TRIANGLES,
     {.clamp_colors = 1, .draw_buffers = 2},
     {{VERTEX "#version 130\nin vec2 corner; out vec2 extra, uv; uniform float gain = 0.5;"
              "void main() { gl_Position = vec4(corner, 0, 1); uv = corner * gain; extra = corner + 3.0; }"},
      {FRAGMENT "#version 130\nin vec2 uv; out vec4 second, first; uniform vec4 tint;"
                "void main() { first = uv.xyxy + 0.5; second = tint; }"}}},
    {"patches",
     GL_PATCHES,
     STATE(.alpha_function = GL_LESS),
     {{VERTEX "#version 400\nin vec2 corner; out vec2 at; void main() { at = corner; }"},
      {GL_TESS_EVALUATION_SHADER,
       "#version 400\nlayout(triangles) in; in vec2 at[]; out vec4 shade; void main() { vec3 t = gl_TessCoord;"
       "gl_Position = vec4(at[0] * t.x + at[1] * t.y + at[2] * t.z, 0, 1); shade = vec4(t * t, t.x); }"},
      {FRAGMENT "#version 400\nin vec4 shade; out vec4 first; void main() { first = shade; }"}}},
};

static bool captures(const Scene *scene) { return !strcmp(scene->name, "names"); }

// Draws with the current program, into a cleared framebuffer.
static Picture draw(const Scene *scene, GLuint draw_buffers) {
  static const GLenum ATTACHMENTS[BUFFERS] = {GL_COLOR_ATTACHMENT0, GL_COLOR_ATTACHMENT1};
  Picture picture = {0};
  GLuint framebuffer, targets[BUFFERS], buffers[2];
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glGenRenderbuffers(BUFFERS, targets);
  for (int i = 0; i < BUFFERS; i++) {
    glBindRenderbuffer(GL_RENDERBUFFER, targets[i]);
    glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, SIDE, SIDE);
    glFramebufferRenderbuffer(GL_FRAMEBUFFER, ATTACHMENTS[i], GL_RENDERBUFFER, targets[i]);
  }
  glDrawBuffers(BUFFERS, ATTACHMENTS);
  glClear(GL_COLOR_BUFFER_BIT);
  glDrawBuffers((GLsizei)draw_buffers, ATTACHMENTS);
  glViewport(0, 0, SIDE, SIDE);
  glGenBuffers(2, buffers);
  glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
  glBufferData(GL_ARRAY_BUFFER, sizeof CORNERS, CORNERS, GL_STATIC_DRAW);
  for (GLuint location = 0; location <= 3; location += 3) {
    glVertexAttribPointer(location, 2, GL_FLOAT, GL_FALSE, 0, NULL);
    glEnableVertexAttribArray(location);
  }
  glBindBufferBase(GL_TRANSFORM_FEEDBACK_BUFFER, 0, buffers[1]);
  glBufferData(GL_TRANSFORM_FEEDBACK_BUFFER, sizeof picture.captured, picture.captured, GL_STREAM_READ);
  if (captures(scene)) glBeginTransformFeedback(scene->mode);
  // The APIs clip a point differently, so only those that are well inside are drawn.
  if (scene->mode == GL_POINTS) glDrawArrays(GL_POINTS, 1, 2);
  else glDrawArrays(scene->mode, 0, 6);
  if (captures(scene)) glEndTransformFeedback();
  for (int i = 0; i < BUFFERS; i++) {
    glReadBuffer(ATTACHMENTS[i]);
    glReadPixels(0, 0, SIDE, SIDE, GL_RGBA, GL_UNSIGNED_BYTE, picture.pixels[i]);
  }
  const void *mapped = glMapBufferRange(GL_TRANSFORM_FEEDBACK_BUFFER, 0, sizeof picture.captured, GL_MAP_READ_BIT);
  CHECK(mapped);
  memcpy(picture.captured, mapped, sizeof picture.captured);
  glUnmapBuffer(GL_TRANSFORM_FEEDBACK_BUFFER);
  CHECK(glGetError() == GL_NO_ERROR);
  return picture;
}

static void set_desktop_state(const Scene *scene) {
  const LayerState *state = &scene->state;
  if (state->alpha_function) {
    glEnable(ALPHA_TEST);
    DESKTOP("glAlphaFunc", (GLenum, GLfloat))(state->alpha_function, VALUES.alpha_reference);
  }
  for (GLuint i = 0; i < state->clip_planes; i++) {
    const float *plane = VALUES.planes[i];
    const double equation[4] = {plane[0], plane[1], plane[2], plane[3]};
    DESKTOP("glClipPlane", (GLenum, const double *))(CLIP_PLANE0 + i, equation);
    if (plane[3] != 0) glEnable(CLIP_PLANE0 + i);
  }
  if (state->two_sided) glEnable(TWO_SIDE);
  if (state->flat_shading) DESKTOP("glShadeModel", (GLenum))(FLAT);
  DESKTOP("glClampColor", (GLenum, GLenum))(CLAMP_VERTEX_COLOR, state->clamp_colors);
  glEnable(PROGRAM_POINT_SIZE);
  glEnable(POINT_SPRITE);
  for (GLuint unit = 0; unit < 2; unit++) {
    glActiveTexture(GL_TEXTURE0 + unit);
    DESKTOP("glTexEnvi", (GLenum, GLenum, GLint))(POINT_SPRITE, COORD_REPLACE, state->sprite_units >> unit & 1);
  }
  if (state->sprite_lower_left) DESKTOP("glPointParameteri", (GLenum, GLint))(SPRITE_ORIGIN, LOWER_LEFT);
  if (scene->mode == GL_PATCHES) {
    DESKTOP("glPatchParameterfv", (GLenum, const GLfloat *))(OUTER_LEVEL, VALUES.outer_levels);
    DESKTOP("glPatchParameterfv", (GLenum, const GLfloat *))(INNER_LEVEL, VALUES.inner_levels);
  }
}

static Picture draw_on_desktop(const Scene *scene) {
  GLuint program = glCreateProgram();
  for (int i = 0; i < 3 && scene->shaders[i].text; i++) {
    GLuint shader = glCreateShader(scene->shaders[i].type);
    glShaderSource(shader, 1, &scene->shaders[i].text, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
  }
  glBindAttribLocation(program, 3, "corner");
  DESKTOP("glBindFragDataLocation", (GLuint, GLuint, const char *))(program, 0, "first");
  DESKTOP("glBindFragDataLocation", (GLuint, GLuint, const char *))(program, 1, "second");
  if (captures(scene)) glTransformFeedbackVaryings(program, 2, NAMES, GL_INTERLEAVED_ATTRIBS);
  glLinkProgram(program);
  glUseProgram(program);
  glUniform4fv(glGetUniformLocation(program, "tint"), 1, TINT);
  set_desktop_state(scene);
  return draw(scene, scene->state.draw_buffers);
}

// Gives the picture for the scene's state, and in `usual` that for the usual one.
static Picture draw_through_layer(const Scene *scene, Picture *usual) {
  HachureCompiler *compiler = hachure_compiler_new();
  HachureObject *shaders[3];
  size_t count = 0;
  for (; count < 3 && scene->shaders[count].text; count++) {
    CHECK(shaders[count] = layer_compile_shader(compiler, scene->shaders[count].type, scene->shaders[count].text));
  }
  LayerProgram *program = layer_create_program();
  layer_bind_attribute(program, 3, "corner");
  layer_bind_output(program, 0, "first");
  layer_bind_output(program, 1, "second");
  if (captures(scene)) layer_capture(program, 2, NAMES);
  CHECK(layer_link(compiler, program, count, (const HachureObject *const *)shaders));
  while (count) hachure_object_free(shaders[--count]);
  const HachureResource *it;
  for (size_t i = 0; (it = layer_active_uniform(program, i)); i++) {
    if (!strcmp(it->name, "tint") && it->gl_type == GL_FLOAT_VEC4) layer_uniform(program, i, 4, TINT);
  }
  CHECK(layer_use(compiler, program, &USUAL, &VALUES));
  *usual = draw(scene, USUAL.draw_buffers);
  CHECK(layer_use(compiler, program, &scene->state, &VALUES));
  Picture picture = draw(scene, scene->state.draw_buffers);
  layer_delete_program(program);
  hachure_compiler_free(compiler);
  return picture;
}

static bool are_alike(const Picture *one, const Picture *other) {
  for (int buffer = 0; buffer < BUFFERS; buffer++) {
    for (int i = 0; i < SIDE * SIDE * 4; i++) {
      if (abs(one->pixels[buffer][i] - other->pixels[buffer][i]) > 1) return false;
    }
  }
  return !memcmp(one->captured, other->captured, sizeof one->captured);
}

// Each scene has fresh contexts, so no state is left over.
static void start_context(EGLDisplay display, EGLenum api) {
  const EGLint es[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
  EGLContext old = eglGetCurrentContext();
  if (old) CHECK(eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT) && eglDestroyContext(display, old));
  if (api == EGL_NONE) return;
  CHECK(eglBindAPI(api));
  EGLContext context = eglCreateContext(display, EGL_NO_CONFIG_KHR, EGL_NO_CONTEXT, api == EGL_OPENGL_API ? NULL : es);
  CHECK(context && eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, context));
}

// With an argument it leaves out tessellation, which softpipe lacks.
int main(int count, char **arguments) {
  (void)arguments;
  EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
  CHECK(eglInitialize(display, NULL, NULL));
  for (const Scene *scene = SCENES; scene < SCENES + sizeof SCENES / sizeof *SCENES; scene++) {
    if (count > 1 && scene->mode == GL_PATCHES) continue;
    fprintf(stderr, "%s\n", scene->name);
    start_context(display, EGL_OPENGL_API);
    Picture expected = draw_on_desktop(scene), usual;
    start_context(display, EGL_OPENGL_ES_API);
    Picture drawn = draw_through_layer(scene, &usual);
    CHECK(are_alike(&drawn, &expected));
    CHECK(!are_alike(&drawn, &usual));
    CHECK(!captures(scene) || drawn.captured[0] == 2);
  }
  start_context(display, EGL_NONE);
  eglTerminate(display);
  return 0;
}
