#include <hachure.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                                               \
  do {                                                                                                                 \
    if (!(condition)) {                                                                                                \
      fprintf(stderr, "%s:%d: %s\nlast error: %s\n", __FILE__, __LINE__, #condition, hachure_last_error());            \
      exit(1);                                                                                                         \
    }                                                                                                                  \
  } while (0)

// The call fails in this way, and the message has these words.
#define FAILS(call, status, words)                                                                                     \
  CHECK(!(call) && hachure_last_status() == HACHURE_STATUS_##status && strstr(hachure_last_error(), words))

static inline HachureSource text_source(HachureLanguage language, HachureKind kind, const char *text) {
  HachureSource source = {language, kind, text, strlen(text), "test"};
  return source;
}

// Desktop GLSL, with an image format that GLSL ES lacks.
static const char *const SWAP_AND_NEGATE = "#version 450\n"
                                           "layout(local_size_x = 2) in;\n"
                                           "layout(binding = 0, rg16_snorm) readonly uniform image2D before;\n"
                                           "layout(binding = 1) writeonly uniform image2D after;\n"
                                           "void main() {\n"
                                           "  ivec2 at = ivec2(gl_GlobalInvocationID);\n"
                                           "  imageStore(after, at, -imageLoad(before, at).grba);\n"
                                           "}\n";

enum { RG16_SNORM = 0x8F99 };
