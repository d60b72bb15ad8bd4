#include "layer.h"
#include <stdlib.h>
#include <string.h>

enum { MAX_NUMBERS = 16, MAX_CAPTURED = 64, MAX_PLANES = 8, CLIP_DISTANCE0 = 0x3000 };

static const struct {
  GLenum type;
  HachureKind kind;
} STAGES[] = {
    {GL_VERTEX_SHADER, HACHURE_KIND_VERTEX},
    {GL_TESS_CONTROL_SHADER, HACHURE_KIND_TESS_CONTROL},
    {GL_TESS_EVALUATION_SHADER, HACHURE_KIND_TESS_EVALUATION},
    {GL_GEOMETRY_SHADER, HACHURE_KIND_GEOMETRY},
    {GL_FRAGMENT_SHADER, HACHURE_KIND_FRAGMENT},
    {GL_COMPUTE_SHADER, HACHURE_KIND_COMPUTE},
};
#define STAGE_COUNT (sizeof STAGES / sizeof *STAGES)

// The program as it is written for one state, and the driver's.
typedef struct Variant {
  LayerState state;
  HachureProgram *written;
  GLuint name;
  struct Variant *next;
} Variant;

// The layer keeps the application's values, as they must reach every variant.
typedef struct {
  const HachureResource *resource;
  GLfloat numbers[MAX_NUMBERS];
} Uniform;

struct LayerProgram {
  HachureOptions *options;
  HachureLinked *linked;
  Uniform *uniforms;
  size_t uniform_count;
  Variant *variants;
};

static GLint integer(GLenum name) {
  GLint value = 0;
  glGetIntegerv(name, &value);
  return value;
}

// Tells hachure what the driver has.
static HachureOptions *driver_options(void) {
  HachureOptions *options = hachure_options_new(HACHURE_TARGET_ESSL);
  hachure_options_set(options, HACHURE_OPTION_GLSL_VERSION, 300 + 10 * (uint32_t)integer(GL_MINOR_VERSION));
  hachure_options_set_extensions(options, (const char *)glGetString(GL_EXTENSIONS));
  hachure_options_set(options, HACHURE_OPTION_MAX_TEXTURES, (uint32_t)integer(GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS));
  hachure_options_set_limit(options, "gl_MaxDrawBuffers", integer(GL_MAX_DRAW_BUFFERS));
  hachure_options_set_limit(options, "gl_MaxVertexAttribs", integer(GL_MAX_VERTEX_ATTRIBS));
  hachure_options_set(options, HACHURE_OPTION_LENIENT, 1);
  hachure_options_set(options, HACHURE_OPTION_PRUNE, 1);
  hachure_options_set(options, HACHURE_OPTION_REFLECT, 1);
  return options;
}

HachureObject *layer_compile_shader(HachureCompiler *compiler, GLenum type, const char *text) {
  HachureSource source = {HACHURE_LANGUAGE_GLSL, HACHURE_KIND_AUTO, text, strlen(text), "0"};
  for (size_t i = 0; i < STAGE_COUNT; i++) {
    if (STAGES[i].type == type) source.kind = STAGES[i].kind;
  }
  HachureOptions *options = driver_options();
  HachureObject *object = hachure_compile_object(compiler, &source, options);
  hachure_options_free(options);
  return object;
}

LayerProgram *layer_create_program(void) {
  LayerProgram *program = calloc(1, sizeof *program);
  if (!program) abort();
  program->options = driver_options();
  // In OpenGL, attribute 0 is the vertex.
  layer_bind_attribute(program, 0, "gl_Vertex");
  return program;
}

static void unlink_program(LayerProgram *program) {
  while (program->variants) {
    Variant *variant = program->variants;
    program->variants = variant->next;
    glDeleteProgram(variant->name);
    hachure_program_free(variant->written);
    free(variant);
  }
  hachure_linked_free(program->linked);
  free(program->uniforms);
  *program = (LayerProgram){.options = program->options};
}

void layer_delete_program(LayerProgram *program) {
  unlink_program(program);
  hachure_options_free(program->options);
  free(program);
}

void layer_bind_attribute(LayerProgram *program, GLuint location, const char *name) {
  hachure_options_bind_attribute(program->options, name, location);
}

void layer_bind_output(LayerProgram *program, GLuint location, const char *name) {
  hachure_options_bind_output(program->options, name, location, 0);
}

void layer_capture(LayerProgram *program, size_t count, const char *const *names) {
  hachure_options_capture(program->options, names, count);
}

// Has the driver link what hachure wrote. It gives 0 if the driver refuses.
static GLuint build(const HachureProgram *written) {
  GLuint name = glCreateProgram();
  for (size_t i = 0; i < STAGE_COUNT; i++) {
    const char *text = hachure_output_text(hachure_program_stage(written, STAGES[i].kind));
    if (!text) continue;
    GLuint shader = glCreateShader(STAGES[i].type);
    glShaderSource(shader, 1, &text, NULL);
    glCompileShader(shader);
    glAttachShader(name, shader);
    glDeleteShader(shader);
  }
  const char *captured[MAX_CAPTURED];
  GLsizei count = 0;
  GLenum mode = GL_INTERLEAVED_ATTRIBS;
  const HachureResource *it;
  for (size_t i = 0; (it = hachure_interface_resource(hachure_program_interface(written), i)); i++) {
    if (it->kind != HACHURE_RESOURCE_CAPTURED || count == MAX_CAPTURED) continue;
    captured[count++] = it->name;
    if (it->binding > 0) mode = GL_SEPARATE_ATTRIBS;
  }
  glTransformFeedbackVaryings(name, count, captured, mode);
  glLinkProgram(name);
  GLint is_linked = 0;
  glGetProgramiv(name, GL_LINK_STATUS, &is_linked);
  if (!is_linked) glDeleteProgram(name);
  return is_linked ? name : 0;
}

static Variant *variant_for(HachureCompiler *compiler, LayerProgram *program, const LayerState *state) {
  for (Variant *known = program->variants; known; known = known->next) {
    if (!memcmp(&known->state, state, sizeof *state)) return known;
  }
  HachureOptions *options = program->options;
  hachure_options_set(options, HACHURE_OPTION_ALPHA_TEST, state->alpha_function);
  hachure_options_set(options, HACHURE_OPTION_CLIP_PLANES, state->clip_planes);
  hachure_options_set(options, HACHURE_OPTION_TWO_SIDED, state->two_sided);
  hachure_options_set(options, HACHURE_OPTION_CLAMP_COLORS, state->clamp_colors);
  hachure_options_set(options, HACHURE_OPTION_FLAT_SHADING, state->flat_shading);
  hachure_options_set(options, HACHURE_OPTION_SPRITE_COORDINATES, state->sprite_units);
  hachure_options_set(options, HACHURE_OPTION_SPRITE_ORIGIN_LOWER_LEFT, state->sprite_lower_left);
  hachure_options_set(options, HACHURE_OPTION_DRAW_BUFFERS, state->draw_buffers);
  HachureProgram *written = hachure_emit_program(compiler, program->linked, options);
  GLuint name = written ? build(written) : 0;
  Variant *variant = name ? malloc(sizeof *variant) : NULL;
  if (!variant) {
    hachure_program_free(written);
    return NULL;
  }
  *variant = (Variant){*state, written, name, program->variants};
  return program->variants = variant;
}

static bool link_program(HachureCompiler *compiler, LayerProgram *program, size_t count, const HachureObject *const *shaders) {
  program->linked = hachure_link_objects(compiler, shaders, count, program->options);
  if (!program->linked) return false;
  const HachureResource *it;
  for (size_t i = 0; (it = hachure_interface_resource(hachure_linked_interface(program->linked), i)); i++) {
    if (it->kind != HACHURE_RESOURCE_UNIFORM || !it->is_used || it->block >= 0) continue;
    program->uniforms = realloc(program->uniforms, (program->uniform_count + 1) * sizeof(Uniform));
    if (!program->uniforms) abort();
    Uniform *uniform = &program->uniforms[program->uniform_count++];
    *uniform = (Uniform){.resource = it};
    for (size_t n = 0; n < it->default_count && n < MAX_NUMBERS; n++) uniform->numbers[n] = (GLfloat)it->defaults[n];
    if (it->binding >= 0) uniform->numbers[0] = (GLfloat)it->binding;
  }
  // The application must learn now of what the driver cannot run.
  const LayerState usual = {.clamp_colors = 1, .draw_buffers = 1};
  return variant_for(compiler, program, &usual);
}

// If it fails, the program stays as it was, since the application may be drawing with it.
bool layer_link(HachureCompiler *compiler, LayerProgram *program, size_t count, const HachureObject *const *shaders) {
  LayerProgram fresh = {.options = program->options};
  bool is_linked = link_program(compiler, &fresh, count, shaders);
  unlink_program(is_linked ? program : &fresh);
  if (is_linked) *program = fresh;
  return is_linked;
}

const HachureResource *layer_active_uniform(const LayerProgram *program, size_t index) {
  return index < program->uniform_count ? program->uniforms[index].resource : NULL;
}

void layer_uniform(LayerProgram *program, size_t index, size_t count, const GLfloat *numbers) {
  if (index >= program->uniform_count || count > MAX_NUMBERS) return;
  memcpy(program->uniforms[index].numbers, numbers, count * sizeof *numbers);
}

// A whole layer has a line for each type.
static void upload(GLint location, const HachureResource *it, const GLfloat *numbers, size_t room) {
  size_t each = it->gl_type == GL_FLOAT_MAT4 ? 16 : it->gl_type == GL_FLOAT ? 1 : it->gl_type - GL_FLOAT_VEC2 + 2;
  GLsizei count = (GLsizei)(it->array_size * each <= room ? it->array_size : room / each);
  switch (it->gl_type) {
  case GL_FLOAT: glUniform1fv(location, count, numbers); break;
  case GL_FLOAT_VEC2: glUniform2fv(location, count, numbers); break;
  case GL_FLOAT_VEC3: glUniform3fv(location, count, numbers); break;
  case GL_FLOAT_VEC4: glUniform4fv(location, count, numbers); break;
  case GL_FLOAT_MAT4: glUniformMatrix4fv(location, count, GL_FALSE, numbers); break;
  case GL_INT:
  case GL_SAMPLER_2D: glUniform1i(location, (GLint)numbers[0]); break;
  }
}

// A whole layer keeps the matrices, the lights and the fog too.
static void upload_built_in(GLint location, const char *name) {
  GLfloat range[2];
  glGetFloatv(GL_DEPTH_RANGE, range);
  if (!strcmp(name, "gl_DepthRange.near")) glUniform1f(location, range[0]);
  if (!strcmp(name, "gl_DepthRange.far")) glUniform1f(location, range[1]);
  if (!strcmp(name, "gl_DepthRange.diff")) glUniform1f(location, range[1] - range[0]);
}

bool layer_use(HachureCompiler *compiler, LayerProgram *program, const LayerState *state, const LayerValues *values) {
  const Variant *variant = variant_for(compiler, program, state);
  if (!variant) return false;
  glUseProgram(variant->name);
  const HachureResource *it;
  for (size_t i = 0; (it = hachure_interface_resource(hachure_program_interface(variant->written), i)); i++) {
    if (it->kind != HACHURE_RESOURCE_UNIFORM) continue;
    GLint location = glGetUniformLocation(variant->name, it->name);
    switch (it->supplied) {
    case HACHURE_SUPPLIED_ALPHA_REFERENCE: upload(location, it, &values->alpha_reference, 1); break;
    case HACHURE_SUPPLIED_CLIP_PLANES: upload(location, it, values->planes[0], 4 * MAX_PLANES); break;
    case HACHURE_SUPPLIED_OUTER_LEVELS: upload(location, it, values->outer_levels, 4); break;
    case HACHURE_SUPPLIED_INNER_LEVELS: upload(location, it, values->inner_levels, 2); break;
    case HACHURE_SUPPLIED_BUILT_IN: upload_built_in(location, it->source_name); break;
    default:
      for (const Uniform *own = program->uniforms; own < program->uniforms + program->uniform_count; own++) {
        if (!strcmp(own->resource->source_name, it->source_name)) upload(location, it, own->numbers, MAX_NUMBERS);
      }
    }
  }
  // Without this extension, the fragment shader clips.
  if (strstr((const char *)glGetString(GL_EXTENSIONS), "GL_EXT_clip_cull_distance")) {
    for (GLuint i = 0; i < MAX_PLANES; i++) (i < state->clip_planes ? glEnable : glDisable)(CLIP_DISTANCE0 + i);
  }
  return true;
}
