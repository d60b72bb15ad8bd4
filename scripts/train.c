// Compiles each shader that is named for every target, so that scripts/build-trained can see which code runs.

#include <hachure.h>
#include <stdio.h>
#include <string.h>

static const struct {
  const char *extension;
  HachureLanguage language;
  HachureKind kind;
} SORTS[] = {
    {".vert", HACHURE_LANGUAGE_GLSL, HACHURE_KIND_VERTEX},
    {".tesc", HACHURE_LANGUAGE_GLSL, HACHURE_KIND_TESS_CONTROL},
    {".tese", HACHURE_LANGUAGE_GLSL, HACHURE_KIND_TESS_EVALUATION},
    {".geom", HACHURE_LANGUAGE_GLSL, HACHURE_KIND_GEOMETRY},
    {".frag", HACHURE_LANGUAGE_GLSL, HACHURE_KIND_FRAGMENT},
    {".comp", HACHURE_LANGUAGE_GLSL, HACHURE_KIND_COMPUTE},
    {".sksl", HACHURE_LANGUAGE_SKSL, HACHURE_KIND_SHADER},
    {".spv", HACHURE_LANGUAGE_SPIRV, HACHURE_KIND_AUTO},
};

// Enough for the counts of the usual paths to stand clear of those that run once.
enum { ROUNDS = 20 };

static HachureOutput *compile(HachureCompiler *compiler, const HachureSource *source, HachureTarget target, bool optimize) {
  HachureOptions *options = hachure_options_new(target);
  hachure_options_set(options, HACHURE_OPTION_OPTIMIZE, optimize);
  HachureOutput *output = hachure_compile(compiler, source, options);
  hachure_options_free(options);
  return output;
}

static void compile_for_all(HachureCompiler *compiler, const HachureSource *source) {
  for (int round = 0; round < ROUNDS; round++)
    for (HachureTarget target = HACHURE_TARGET_SPIRV; target <= HACHURE_TARGET_WGSL; target++)
      hachure_output_free(compile(compiler, source, target, true));
}

// Trains on a shader and on its unoptimized SPIR-V. Says whether it compiles.
static bool train(HachureCompiler *compiler, const HachureSource *source) {
  HachureOutput *words = compile(compiler, source, HACHURE_TARGET_SPIRV, false);
  compile_for_all(compiler, source);
  if (!words) return false;
  HachureSource binary = {.data = hachure_output_spirv(words), .size = hachure_output_size(words)};
  binary.language = HACHURE_LANGUAGE_SPIRV;
  compile_for_all(compiler, &binary);
  hachure_output_free(words);
  return true;
}

int main(int count, char **paths) {
  static char bytes[32 << 20];
  HachureCompiler *compiler = hachure_compiler_new();
  int compiled = 0;
  for (int index = 1; index < count; index++) {
    const char *extension = strrchr(paths[index], '.');
    for (size_t sort = 0; extension && sort < sizeof SORTS / sizeof *SORTS; sort++) {
      if (strcmp(extension, SORTS[sort].extension) != 0) continue;
      FILE *file = fopen(paths[index], "rb");
      if (!file) return perror(paths[index]), 1;
      HachureSource source = {SORTS[sort].language, SORTS[sort].kind, bytes, fread(bytes, 1, sizeof bytes, file), NULL};
      fclose(file);
      compiled += train(compiler, &source);
    }
  }
  hachure_compiler_free(compiler);
  printf("trained on %d shaders\n", compiled);
  return compiled == 0;
}
