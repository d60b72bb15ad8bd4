// glslang's C interface preprocesses a source twice, so the race calls the C++ one, as its users do.

#include <glslang/Public/ResourceLimits.h>
#include <glslang/Public/ShaderLang.h>
#include <glslang/SPIRV/GlslangToSpv.h>
#include <spirv-tools/optimizer.hpp>

using Sink = void (*)(void *out, const uint32_t *words, size_t count);

extern "C" bool bench_spirv_opt(const uint32_t *words, size_t count, Sink sink, void *out) {
  // A run uses its passes up, so an optimizer cannot be kept.
  spvtools::Optimizer optimizer(SPV_ENV_UNIVERSAL_1_6);
  optimizer.SetMessageConsumer([](spv_message_level_t, const char *, const spv_position_t &, const char *) {});
  optimizer.RegisterPerformancePasses();
  spvtools::OptimizerOptions options;
  options.set_run_validator(false);
  std::vector<uint32_t> optimized;
  if (!optimizer.Run(words, count, &optimized, options)) return false;
  sink(out, optimized.data(), optimized.size());
  return true;
}

extern "C" bool bench_glslang_checks(const char *source, int length, const char *preamble, int stage) {
  static const bool ready = glslang::InitializeProcess();
  glslang::TShader shader{EShLanguage(stage)};
  shader.setStringsWithLengths(&source, &length, 1);
  shader.setPreamble(preamble);
  return ready && shader.parse(GetDefaultResources(), 100, false, EShMsgDefault);
}

// A negative `vulkan_minor` means OpenGL.
extern "C" bool bench_glslang(const char *source, int length, const char *preamble, int stage, int vulkan_minor,
                              Sink sink, void *out) {
  using namespace glslang;
  static const bool ready = InitializeProcess();
  static const EShTargetLanguageVersion spirv[] = {EShTargetSpv_1_0, EShTargetSpv_1_3, EShTargetSpv_1_5,
                                                   EShTargetSpv_1_6, EShTargetSpv_1_6};
  const bool vulkan = vulkan_minor >= 0;
  if (!ready || vulkan_minor > 4) return false;
  const auto language = EShLanguage(stage);
  const auto client = vulkan ? EShClientVulkan : EShClientOpenGL;
  const auto version = vulkan ? EShTargetClientVersion(EShTargetVulkan_1_0 | vulkan_minor << 12) : EShTargetOpenGL_450;
  const auto rules = EShMessages(EShMsgSpvRules | (vulkan ? EShMsgVulkanRules : 0));

  TShader shader(language);
  shader.setStringsWithLengths(&source, &length, 1);
  shader.setPreamble(preamble);
  shader.setEnvInput(EShSourceGlsl, language, client, 100);
  shader.setEnvClient(client, version);
  shader.setEnvTarget(EShTargetSpv, spirv[vulkan ? vulkan_minor : 0]);
  shader.setAutoMapBindings(true);
  shader.setAutoMapLocations(true);
  if (!shader.parse(GetDefaultResources(), 100, false, rules)) return false;

  TProgram program;
  program.addShader(&shader);
  if (!program.link(rules) || !program.mapIO()) return false;
  std::vector<uint32_t> words;
  GlslangToSpv(*program.getIntermediate(language), words);
  if (words.empty()) return false;
  sink(out, words.data(), words.size());
  return true;
}
