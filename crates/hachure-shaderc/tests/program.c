// Uses shaderc's interface as applications do. All of it holds for the real library too, but for `only_ours`.

#include <pthread.h>
#include <shaderc/shaderc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                                               \
  do {                                                                                                                 \
    if (!(condition)) {                                                                                                \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);                                                  \
      exit(1);                                                                                                         \
    }                                                                                                                  \
  } while (0)

enum { THREADS = 4, ROUNDS = 3 };

typedef shaderc_compilation_result_t Result;
typedef Result Compile(shaderc_compiler_t, const char *, size_t, shaderc_shader_kind, const char *, const char *,
                       shaderc_compile_options_t);

static shaderc_compiler_t compiler;
static shaderc_compile_options_t shared_options;

static const char *const EMPTY = "#version 450\nvoid main() {}\n";
static const char *const INCLUDER = "#version 450\n"
                                    "#include \"outer\"\n"
                                    "uniform U { vec4 tint; } block;\n"
                                    "out vec4 colour;\n"
                                    "void main() { colour = block.tint * GAIN * SCALE; }\n";

static Result run(Compile *how, const char *text, shaderc_shader_kind kind, shaderc_compile_options_t options) {
  Result result = how(compiler, text, strlen(text), kind, "main.glsl", "main", options);
  CHECK(result);
  return result;
}

// Whether a result has this status, and these words in its text or else its messages. It is released.
static bool has(Result result, shaderc_compilation_status status, const char *words) {
  size_t length = shaderc_result_get_length(result);
  char *text = calloc(length + 1, 1);
  if (length) memcpy(text, shaderc_result_get_bytes(result), length);
  const char *messages = shaderc_result_get_error_message(result);
  bool is_so = shaderc_result_get_compilation_status(result) == status && strstr(length ? text : messages, words);
  if (!is_so) fprintf(stderr, "%s%s", text, messages);
  free(text);
  shaderc_result_release(result);
  return is_so;
}

static shaderc_include_result *resolve(void *user_data, const char *name, int type, const char *from, size_t depth) {
  shaderc_include_result *result = calloc(1, sizeof *result);
  CHECK(user_data == &compiler);
  if (!strcmp(name, "outer")) {
    CHECK(type == shaderc_include_type_relative && !strcmp(from, "main.glsl") && depth == 1);
    result->source_name = "caf\xe9/outer", result->content = "#include <inner>\n";
  } else if (!strcmp(name, "inner")) {
    CHECK(type == shaderc_include_type_standard && !strcmp(from, "caf\xe9/outer") && depth == 2);
    result->source_name = "inner", result->content = "#define GAIN 0.25\n";
  } else {
    result->source_name = "", result->content = "it is not there";
  }
  result->source_name_length = strlen(result->source_name), result->content_length = strlen(result->content);
  return result;
}

static void release(void *user_data, shaderc_include_result *result) {
  CHECK(user_data == &compiler);
  free(result);
}

static void options_and_texts(void) {
  shaderc_compile_options_t options = shaderc_compile_options_clone(shared_options);
  shaderc_compile_options_add_macro_definition(options, "SCALE!", 5, "8.0!", 3);
  shaderc_compile_options_set_binding_base(options, shaderc_uniform_kind_buffer, 3);
  shaderc_compile_options_set_binding_base_for_stage(options, shaderc_fragment_shader, shaderc_uniform_kind_buffer, 7);
  shaderc_compile_options_set_binding_base_for_stage(options, shaderc_vertex_shader, shaderc_uniform_kind_buffer, 9);
  shaderc_compile_options_set_target_env(options, shaderc_target_env_vulkan, shaderc_env_version_vulkan_1_2);
  CHECK(has(run(shaderc_compile_into_preprocessed_text, INCLUDER, shaderc_fragment_shader, options), 0, "0.25 * 8.0"));
  CHECK(has(run(shaderc_compile_into_spv_assembly, INCLUDER, shaderc_fragment_shader, options), 0, "%block Binding 7"));
  CHECK(has(run(shaderc_compile_into_spv_assembly, EMPTY, shaderc_vertex_shader, options), 0, "Version: 1.5"));
  shaderc_compile_options_set_target_spirv(options, shaderc_spirv_version_1_4);
  CHECK(has(run(shaderc_compile_into_spv_assembly, EMPTY, shaderc_vertex_shader, options), 0, "Version: 1.4"));
  shaderc_compile_options_set_generate_debug_info(options);
  CHECK(has(run(shaderc_compile_into_spv_assembly, EMPTY, shaderc_vertex_shader, options), 0, "void main() {}"));
  shaderc_compile_options_set_limit(options, shaderc_limit_max_samples, 77);
  const char *limit = "#version 450\nvoid main() { gl_PointSize = gl_MaxSamples; }";
  CHECK(has(run(shaderc_compile_into_spv_assembly, limit, shaderc_vertex_shader, options), 0, "%float_77"));
  shaderc_compile_options_release(options);
  shaderc_compile_options_release(NULL);

  int version;
  shaderc_profile profile;
  CHECK(shaderc_parse_version_profile("310es", &version, &profile) && version == 310 && profile == shaderc_profile_es);
  CHECK(!shaderc_parse_version_profile("451", &version, &profile));
  unsigned spirv, revision;
  shaderc_get_spv_version(&spirv, &revision);
  CHECK(spirv == 0x10600);
}

static void stages_and_errors(void) {
  const char *staged = "#version 450\n#pragma shader_stage(compute)\nvoid main() {}\n";
  Compile *assembly = shaderc_compile_into_spv_assembly;
  CHECK(has(run(assembly, staged, shaderc_glsl_infer_from_source, NULL), 0, "GLCompute"));
  CHECK(has(run(assembly, staged, shaderc_glsl_default_vertex_shader, NULL), 0, "GLCompute"));
  CHECK(has(run(assembly, staged, shaderc_fragment_shader, NULL), 0, "Fragment"));
  CHECK(has(run(assembly, EMPTY, shaderc_glsl_default_fragment_shader, NULL), 0, "Fragment"));
  CHECK(has(run(assembly, EMPTY, shaderc_glsl_infer_from_source, NULL), shaderc_compilation_status_invalid_stage, ""));

  const char *wrong = "#version 450\n#extension GL_ABC_new : enable\n#include \"gone\"\nvoid main() { oops; }\n";
  Result result = run(shaderc_compile_into_spv, wrong, shaderc_vertex_shader, shared_options);
  const char *messages = shaderc_result_get_error_message(result);
  CHECK(shaderc_result_get_num_warnings(result) == 1 && shaderc_result_get_num_errors(result) == 2);
  CHECK(strstr(messages, "main.glsl:2: warning: ") && strstr(messages, "it is not there"));
  CHECK(has(result, shaderc_compilation_status_compilation_error, "main.glsl:4: error: "));
}

// All threads share the compiler and the options, and must get the words that one thread got alone.
static void *compile_again(void *wanted) {
  for (int round = 0; round < ROUNDS; round++) {
    Result result = run(shaderc_compile_into_spv, INCLUDER, shaderc_fragment_shader, shared_options);
    size_t length = shaderc_result_get_length(result);
    CHECK(length == shaderc_result_get_length(wanted));
    CHECK(!memcmp(shaderc_result_get_bytes(result), shaderc_result_get_bytes(wanted), length));
    shaderc_result_release(result);
    stages_and_errors();
  }
  return NULL;
}

static void only_ours(void) {
  shaderc_compilation_status error = shaderc_compilation_status_compilation_error;
  CHECK(has(shaderc_assemble_into_spv(compiler, "OpNop", 5, NULL), error, "does not assemble"));
  CHECK(has(shaderc_compile_into_spv(compiler, NULL, 0, shaderc_vertex_shader, NULL, NULL, NULL), error, "error"));
  shaderc_compile_options_t options = shaderc_compile_options_clone(NULL);
  shaderc_compile_options_set_target_spirv(options, (shaderc_spirv_version)0x10700);
  CHECK(has(run(shaderc_compile_into_spv, EMPTY, shaderc_vertex_shader, options), error, "version of SPIR-V"));
  shaderc_compile_options_set_target_spirv(options, shaderc_spirv_version_1_0);
  shaderc_compile_options_set_source_language(options, shaderc_source_language_hlsl);
  CHECK(has(run(shaderc_compile_into_spv, EMPTY, shaderc_vertex_shader, options), error, "HLSL"));
  shaderc_compile_options_release(options);
}

int main(void) {
  compiler = shaderc_compiler_initialize();
  shared_options = shaderc_compile_options_initialize();
  shaderc_compile_options_set_include_callbacks(shared_options, resolve, release, &compiler);
  shaderc_compile_options_add_macro_definition(shared_options, "SCALE", 5, "2.0", 3);
  shaderc_compile_options_set_auto_bind_uniforms(shared_options, true);
  shaderc_compile_options_set_auto_map_locations(shared_options, true);
  options_and_texts();

  shaderc_compile_options_set_optimization_level(shared_options, shaderc_optimization_level_performance);
  Result alone = run(shaderc_compile_into_spv, INCLUDER, shaderc_fragment_shader, shared_options);
  const uint32_t *words = (const uint32_t *)shaderc_result_get_bytes(alone);
  CHECK(shaderc_result_get_compilation_status(alone) == shaderc_compilation_status_success && words[0] == 0x07230203);
  pthread_t threads[THREADS];
  for (int each = 0; each < THREADS; each++) CHECK(!pthread_create(&threads[each], NULL, compile_again, alone));
  for (int each = 0; each < THREADS; each++) CHECK(!pthread_join(threads[each], NULL));

  if (words[2] == 0) only_ours();
  shaderc_compile_options_release(shared_options);
  shaderc_compiler_release(compiler);
  printf("%u\n", (unsigned)(words[2] >> 16));
  shaderc_result_release(alone);
  return 0;
}
