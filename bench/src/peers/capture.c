// Preloaded into a program, this saves each shader that it gives to shaderc in the folder $CAPTURE. A file's first line
// has numbers: the kind, the optimization level, the environment and its version, the version of SPIR-V, and then each
// limit with its value.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static __thread int level, environment, version, spirv;
static __thread char limits[1024];

void shaderc_compile_options_set_optimization_level(void *options, int value) {
  REAL(shaderc_compile_options_set_optimization_level)(options, level = value);
}

void shaderc_compile_options_set_target_env(void *options, int target, int value) {
  REAL(shaderc_compile_options_set_target_env)(options, environment = target, version = value);
}

void shaderc_compile_options_set_target_spirv(void *options, int value) {
  REAL(shaderc_compile_options_set_target_spirv)(options, spirv = value);
}

void shaderc_compile_options_set_limit(void *options, int limit, int value) {
  size_t used = strlen(limits);
  snprintf(limits + used, sizeof limits - used, " %d %d", limit, value);
  REAL(shaderc_compile_options_set_limit)(options, limit, value);
}

void *shaderc_compile_into_spv(void *compiler, const char *text, size_t size, int kind, const char *name,
                               const char *entry_point, void *options) {
  static int count;
  char path[4096];
  snprintf(path, sizeof path, "%s/%d-%03d.shader", getenv("CAPTURE"), getpid(), __sync_fetch_and_add(&count, 1));
  FILE *file = fopen(path, "w");
  if (!file) abort();
  fprintf(file, "%d %d %d %d %d%s\n%.*s", kind, level, environment, version, spirv, limits, (int)size, text);
  fclose(file);
  limits[0] = 0;
  return REAL(shaderc_compile_into_spv)(compiler, text, size, kind, name, entry_point, options);
}
