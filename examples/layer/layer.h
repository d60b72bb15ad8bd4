// The shader half of a small layer that runs desktop OpenGL's programs on OpenGL ES 3. docs/gles.md explains it.

#include <GLES3/gl32.h>
#include <hachure.h>

// The state that OpenGL ES lacks. A program has a variant for each value of this.
typedef struct {
  GLenum alpha_function;
  GLuint clip_planes, two_sided, clamp_colors, flat_shading, sprite_units, sprite_lower_left, draw_buffers;
} LayerState;

// The rest of that state, which only goes into uniforms.
typedef struct {
  GLfloat alpha_reference, planes[8][4], outer_levels[4], inner_levels[2];
} LayerValues;

typedef struct LayerProgram LayerProgram;

// glCompileShader. It gives NULL if that fails, and hachure_compiler_log has the log either way.
HachureObject *layer_compile_shader(HachureCompiler *compiler, GLenum type, const char *text);

LayerProgram *layer_create_program(void);
void layer_delete_program(LayerProgram *program);
void layer_bind_attribute(LayerProgram *program, GLuint location, const char *name);
void layer_bind_output(LayerProgram *program, GLuint location, const char *name);
void layer_capture(LayerProgram *program, size_t count, const char *const *names);
bool layer_link(HachureCompiler *compiler, LayerProgram *program, size_t count, const HachureObject *const *shaders);

// glGetActiveUniform, or NULL after the last. The index serves as its location too.
const HachureResource *layer_active_uniform(const LayerProgram *program, size_t index);
// glUniform, for the whole of a uniform with up to 16 numbers.
void layer_uniform(LayerProgram *program, size_t index, size_t count, const GLfloat *numbers);

// Makes the driver's program for a state current, just before a draw.
bool layer_use(HachureCompiler *compiler, LayerProgram *program, const LayerState *state, const LayerValues *values);
