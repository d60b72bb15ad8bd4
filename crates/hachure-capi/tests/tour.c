// Every part of the interface, used well and used badly. It is also valid C++.

#include "check.h"
#include <pthread.h>

static void compiling(HachureCompiler *compiler) {
  HachureOptions *to_spirv = hachure_options_new(HACHURE_TARGET_SPIRV);
  HachureSource glsl = text_source(HACHURE_LANGUAGE_GLSL, HACHURE_KIND_COMPUTE, SWAP_AND_NEGATE);
  HachureOutput *spirv = hachure_compile(compiler, &glsl, to_spirv);
  hachure_options_free(to_spirv);
  CHECK(spirv && hachure_output_spirv(spirv)[0] == 0x07230203);
  CHECK(!hachure_output_text(spirv) && !hachure_output_reflection(spirv));

  HachureOptions *options = hachure_options_new(HACHURE_TARGET_ESSL);
  CHECK(hachure_options_set(options, HACHURE_OPTION_REFLECT, 1));
  CHECK(hachure_options_set(options, HACHURE_OPTION_GLSL_VERSION, 320));
  HachureSource binary = {HACHURE_LANGUAGE_SPIRV, HACHURE_KIND_AUTO, hachure_output_spirv(spirv),
                          hachure_output_size(spirv), NULL};
  HachureShader *shader = hachure_parse(compiler, &binary, options);
  CHECK(hachure_shader_has_formatless_image(shader));
  binary.size -= 6;
  FAILS(hachure_parse(compiler, &binary, options), REFUSED, "error");
  hachure_output_free(spirv);

  FAILS(hachure_emit(compiler, shader, options), REFUSED, "after");
  FAILS(hachure_emit(compiler, NULL, options), INVALID_ARGUMENT, "shader");
  CHECK(!hachure_compiler_diagnostic(compiler, 0));
  CHECK(hachure_options_bind_image(options, "after", hachure_image_format_named("rgba32f")));
  CHECK(hachure_options_set_unit(options, "after", 7));
  HachureOutput *essl = hachure_emit(compiler, shader, options);
  hachure_shader_free(shader);
  CHECK(essl && !hachure_compiler_diagnostic(compiler, 0));
  CHECK(strstr(hachure_output_text(essl), "#version 320 es") && strstr(hachure_output_text(essl), "rgba32f"));
  CHECK(strstr(hachure_output_text(essl), "binding = 7"));
  CHECK(hachure_output_size(essl) == strlen(hachure_output_text(essl)));
  CHECK(strstr(hachure_output_reflection(essl), "\"rg16_snorm\""));
  hachure_output_free(essl);

  const char *text = "#version 450\n#include \"main.glsl\"\n", *included = "\nvoid main() { oops; }";
  HachureSource wrong = text_source(HACHURE_LANGUAGE_GLSL, HACHURE_KIND_VERTEX, text);
  CHECK(hachure_options_add_include(options, "main.glsl", included, strlen(included)));
  FAILS(hachure_compile(compiler, &wrong, options), REFUSED, "main.glsl:2:15");
  const HachureDiagnostic *first = hachure_compiler_diagnostic(compiler, 0);
  CHECK(first->is_error && first->line == 2 && first->column == 15);
  CHECK(!strcmp(first->file, "main.glsl") && strstr(first->message, "oops"));
  CHECK(hachure_options_define(options, "oops", "gl_PointSize = 1") && (essl = hachure_compile(compiler, &wrong, options)));
  hachure_output_free(essl);
  hachure_options_free(options);
}

static void find_include(void *user_data, const char *name, const char *from, bool is_quoted, HachureInclude *include) {
  const char *text = (const char *)user_data;
  if (is_quoted || strcmp(from, "test")) CHECK(hachure_include_set_error(include, "only libraries are known"));
  else if (!strcmp(name, "size")) CHECK(hachure_include_set_file(include, "lib/size.glsl", text, strlen(text)));
}

static void preprocessing(HachureCompiler *compiler) {
  char library[] = "#warning old\nfloat size = SIZE + VULKAN;";
  HachureOptions *options = hachure_options_new(HACHURE_TARGET_SPIRV);
  CHECK(hachure_options_set_include_callback(options, find_include, library));
  CHECK(hachure_options_define(options, "SIZE", "2.0") && hachure_options_undefine(options, "VULKAN"));
  const char *text = "#version 450\n#pragma shader_stage(vertex)\n#include <size>\nvoid main() { gl_PointSize = size; }";
  HachureSource source = text_source(HACHURE_LANGUAGE_GLSL, HACHURE_KIND_AUTO, text);
  HachureOutput *output = hachure_preprocess(compiler, &source, options);
  CHECK(output && strstr(hachure_output_text(output), "size = 2.0 + VULKAN;"));
  hachure_output_free(output);

  CHECK(hachure_options_define(options, "VULKAN", "1.0") && hachure_options_set(options, HACHURE_OPTION_LIKE_GLSLANG, 1));
  CHECK(hachure_options_set(options, HACHURE_OPTION_DEBUG_INFO, 1) && hachure_options_set(options, HACHURE_OPTION_SPIRV_TEXT, 1));
  output = hachure_compile(compiler, &source, options);
  CHECK(output && strstr(hachure_output_text(output), "OpString \"lib/size.glsl\"") && !hachure_output_spirv(output));
  hachure_output_free(output);
  CHECK(hachure_options_set(options, HACHURE_OPTION_WARNINGS_AS_ERRORS, 1));
  FAILS(hachure_compile(compiler, &source, options), REFUSED, "lib/size.glsl:1:1: error");

  source = text_source(HACHURE_LANGUAGE_GLSL, HACHURE_KIND_VERTEX, "#include \"size\"\n#include <other>");
  FAILS(hachure_preprocess(compiler, &source, options), REFUSED, "only libraries are known");
  CHECK(hachure_compiler_diagnostic(compiler, 1)->line == 2);
  hachure_options_free(options);
}

static void lowering(HachureCompiler *compiler) {
  HachureOptions *options = hachure_options_new(HACHURE_TARGET_ESSL);
  const char *text = "#version 450\nlayout(binding = 1) uniform atomic_uint hits; uniform double gain; out vec4 c;"
                     "void main() { c = vec4(gain * atomicCounter(hits)); }";
  HachureSource source = text_source(HACHURE_LANGUAGE_GLSL, HACHURE_KIND_FRAGMENT, text);
  FAILS(hachure_compile(compiler, &source, options), REFUSED, "doubles");
  CHECK(hachure_options_set(options, HACHURE_OPTION_DEMOTE_DOUBLES, 1));
  CHECK(hachure_options_set(options, HACHURE_OPTION_COUNTER_BINDINGS, 4));
  CHECK(hachure_options_set(options, HACHURE_OPTION_CLIP_DISTANCES, 1));
  HachureOutput *output = hachure_compile(compiler, &source, options);
  CHECK(output && strstr(hachure_output_text(output), "binding = 5") && strstr(hachure_output_text(output), "discard"));
  hachure_output_free(output);

  source.size = 0;
  CHECK(!hachure_compile(compiler, &source, options) && strstr(hachure_compiler_diagnostic(compiler, 0)->help, "empty"));
  hachure_options_free(options);
}

static void linking(HachureCompiler *compiler) {
  HachureOptions *options = hachure_options_new(HACHURE_TARGET_ESSL);
  CHECK(hachure_options_set(options, HACHURE_OPTION_REFLECT, 1));
  HachureSource sources[2] = {
      text_source(HACHURE_LANGUAGE_GLSL, HACHURE_KIND_VERTEX, "attribute vec4 at; varying vec4 v; void main() { v = at; }"),
      text_source(HACHURE_LANGUAGE_GLSL, HACHURE_KIND_FRAGMENT, "varying vec4 v; void main() { gl_FragColor = v; }")};
  HachureProgram *program = hachure_link(compiler, sources, 2, options);
  CHECK(program && strstr(hachure_program_reflection(program), "\"at\""));
  CHECK(strstr(hachure_output_text(hachure_program_stage(program, HACHURE_KIND_FRAGMENT)), "vec4 v;"));
  CHECK(!hachure_program_stage(program, HACHURE_KIND_GEOMETRY));
  hachure_program_free(program);

  sources[1] = text_source(HACHURE_LANGUAGE_GLSL, HACHURE_KIND_FRAGMENT, "varying float v; void main() { gl_FragDepth = v; }");
  FAILS(hachure_link(compiler, sources, 2, options), REFUSED, "`v`");
  hachure_options_free(options);
}

static void wrong_arguments(HachureCompiler *compiler) {
  HachureOptions *options = hachure_options_new(HACHURE_TARGET_GLSL);
  HachureSource source = {HACHURE_LANGUAGE_GLSL, 99, NULL, 0, NULL};
  FAILS(hachure_options_new(7), INVALID_ARGUMENT, "7 is no target");
  FAILS(hachure_options_set(options, 999, 0), INVALID_ARGUMENT, "999 is no option");
  FAILS(hachure_options_set(options, HACHURE_OPTION_OPTIMIZE, 2), INVALID_ARGUMENT, "2 is no switch");
  FAILS(hachure_options_bind_image(options, "a", 1), INVALID_ARGUMENT, "0x1 is no storage image format");
  FAILS(hachure_options_set_entry_point(options, "\xff"), INVALID_ARGUMENT, "not UTF-8");
  FAILS(hachure_compile(compiler, NULL, options), INVALID_ARGUMENT, "`source` is NULL");
  FAILS(hachure_compile(compiler, &source, options), INVALID_ARGUMENT, "99 is no kind");
  source.size = 4;
  FAILS(hachure_compile(compiler, &source, options), INVALID_ARGUMENT, "`data` is NULL");
  hachure_options_free(options);
  hachure_output_free(NULL);

  uint8_t bytes[16] = {0};
  HachureRows all = {bytes, 16, 8}, front = {bytes, 4, 4}, back = {bytes + 9, 7, 8};
  FAILS(hachure_convert_texels(HACHURE_TO_CARRIER, RG16_SNORM, 1, 1, front, all), INVALID_ARGUMENT, "overlap");
  FAILS(hachure_convert_texels(HACHURE_TO_CARRIER, RG16_SNORM, 1, 1, front, back), INVALID_ARGUMENT, "7");
}

static void drawing(HachureCompiler *compiler) {
  const char *text = "uniform shader photo; uniform half2 gain;"
                     "half4 main(float2 p) { return photo.eval(p) * gain.xy11; }";
  HachureSource source = text_source(HACHURE_LANGUAGE_SKSL, HACHURE_KIND_AUTO, text);
  HachureEffect *effect = hachure_effect_new(compiler, &source, NULL);
  CHECK(effect && !strcmp(hachure_effect_uniform_name(effect, 0), "gain") && !hachure_effect_uniform_name(effect, 1));
  CHECK(hachure_effect_uniform_count(effect, 0) == 2 && !strcmp(hachure_effect_child_name(effect, 0), "photo"));

  const double gain[2] = {0.5, 2};
  uint8_t pixel[4] = {100, 20, 7, 255};
  HachureBitmap bitmap = {HACHURE_COLOR_RGBA8, 1, 1, {pixel, 4, 4}};
  FAILS(hachure_effect_set_uniform(effect, "gian", gain, 2), INVALID_ARGUMENT, "it has `gain`");
  CHECK(hachure_effect_set_uniform(effect, "gain", gain, 2) && hachure_effect_set_child(effect, "photo", &bitmap));
  bitmap.format = HACHURE_COLOR_BGRA8;
  CHECK(hachure_effect_set_threads(effect, 1) && hachure_effect_draw(effect, &bitmap));
  CHECK(pixel[0] == 7 && pixel[1] == 40 && pixel[2] == 50 && pixel[3] == 255);
  bitmap.height = 2;
  FAILS(hachure_effect_draw(effect, &bitmap), INVALID_ARGUMENT, "8 bytes");
  hachure_effect_free(effect);
}

static void chaining(HachureCompiler *compiler) {
  const char *text = "void mainImage(out vec4 c, vec2 p) { c = texture(iChannel0, (p + vec2(1, 0)) / iResolution.xy);"
                     "                                     c += vec4(p.x < 1. ? 0.2 : 0., 0, 0, 0); }";
  HachureSource source = text_source(HACHURE_LANGUAGE_GLSL, HACHURE_KIND_AUTO, text);
  HachureEffect *effect = hachure_effect_new(compiler, &source, NULL);
  HachurePicture *state = hachure_picture_new(2, 1);
  FAILS(hachure_picture_new(0, 1), INVALID_ARGUMENT, "0x1");
  FAILS(hachure_effect_set_sampling(effect, "iChannel0", 4, 0), INVALID_ARGUMENT, "tile");
  CHECK(hachure_effect_set_sampling(effect, "iChannel0", HACHURE_TILE_REPEAT, HACHURE_SAMPLING_NEAREST));
  for (int frame = 0; frame < 2; frame++)
    CHECK(hachure_effect_draw_into(effect, state) && hachure_effect_set_child_picture(effect, "iChannel0", state));
  hachure_picture_free(state);

  uint8_t pixels[8];
  HachureBitmap bitmap = {HACHURE_COLOR_RGBA8, 2, 1, {pixels, 8, 8}};
  CHECK(hachure_effect_draw(effect, &bitmap) && !memcmp(pixels, "\x66\0\0\xff\x33\0\0\xff", 8));
  hachure_effect_free(effect);
}

static void converting(void) {
  HachureFrame *video = hachure_frame_new("nv12", 2, 2), *picture = hachure_frame_new("gray", 2, 2);
  size_t row_bytes, rows;
  CHECK(hachure_frame_plane_size(video, 1, &row_bytes, &rows) && row_bytes == 2 && rows == 1);
  FAILS(hachure_frame_plane_size(video, 2, &row_bytes, &rows), INVALID_ARGUMENT, "no plane 2");
  FAILS(hachure_frame_new("grey8", 2, 2), INVALID_ARGUMENT, "grey8");
  FAILS(hachure_frame_set(video, HACHURE_FRAME_TRANSFER, 17), INVALID_ARGUMENT, "17 is no transfer");

  HachureConverter *converter = hachure_converter_compile(video, picture, NULL);
  hachure_frame_free(video);
  hachure_frame_free(picture);
  uint8_t luma[4] = {16, 235, 235, 16}, chroma[2] = {128, 128}, grey[5] = {9, 9, 9, 9, 9};
  HachureRows input[2] = {{luma, 4, 2}, {chroma, 2, 2}}, output = {grey, 5, 3};
  CHECK(hachure_convert(converter, input, 2, &output, 1) && !memcmp(grey, "\x00\xff\x09\xff\x00", 5));
  FAILS(hachure_convert(converter, input, 2, input, 1), INVALID_ARGUMENT, "overlap");
  hachure_converter_free(converter);
}

// Converts a frame of one plane, and frees both descriptions.
static void convert_once(HachureFrame *from, HachureFrame *to, const HachureConversion *conversion, void *input, void *output) {
  size_t in_bytes, in_rows, out_bytes, out_rows;
  CHECK(hachure_frame_plane_size(from, 0, &in_bytes, &in_rows) && hachure_frame_plane_size(to, 0, &out_bytes, &out_rows));
  HachureRows in = {input, in_bytes * in_rows, in_bytes}, out = {output, out_bytes * out_rows, out_bytes};
  HachureConverter *converter = hachure_converter_compile(from, to, conversion);
  CHECK(hachure_convert(converter, &in, 1, &out, 1));
  hachure_converter_free(converter);
  hachure_frame_free(from);
  hachure_frame_free(to);
}

static void making_a_thumbnail(void) {
  HachureConversion *conversion = hachure_conversion_new();
  HachureFrame *photo = hachure_frame_new("gray", 3, 2);
  CHECK(hachure_conversion_set_crop(conversion, 1, 0, 2, 1) && hachure_conversion_set(conversion, HACHURE_CONVERSION_ROTATE, 270));
  FAILS(hachure_conversion_set(conversion, HACHURE_CONVERSION_ROTATE, 45), INVALID_ARGUMENT, "45 is no rotation");
  uint32_t width = 0, height = 2;
  CHECK(hachure_conversion_keep_shape(conversion, photo, 1, 1, &width, &height) && width == 1 && height == 2);
  CHECK(hachure_conversion_set_picture_size(conversion, width, height));
  uint8_t pixels[6] = {1, 2, 3, 4, 5, 6}, thumbnail[6];
  convert_once(photo, hachure_frame_new("gray", 3, 2), conversion, pixels, thumbnail);
  CHECK(!memcmp(thumbnail, "\0\3\0\0\2\0", 6));
  hachure_conversion_free(conversion);
}

static void grading(HachureCompiler *compiler) {
  // PQ of 203 nits is 0.783 of white after BT.2390, or 230 in codes. The table makes that 25, and the effect doubles it.
  HachureFrame *hdr = hachure_frame_new("gray16le", 1, 1), *sdr = hachure_frame_new("gray", 1, 1);
  CHECK(hachure_frame_set(hdr, HACHURE_FRAME_TRANSFER, HACHURE_TRANSFER_PQ));
  CHECK(hachure_frame_set(sdr, HACHURE_FRAME_TRANSFER, HACHURE_TRANSFER_BT709));
  HachureConversion *conversion = hachure_conversion_new();
  const char *negative = "LUT_1D_SIZE 2\n1 1 1\n0 0 0\n";
  FAILS(hachure_conversion_set_lut(conversion, negative, strlen(negative) - 3), REFUSED, "line 3");
  CHECK(hachure_conversion_set_lut(conversion, negative, strlen(negative)));
  const char *text = "uniform half gain; half4 main(half4 colour) { return (colour * gain).rgb1; }";
  HachureSource source = text_source(HACHURE_LANGUAGE_SKSL, HACHURE_KIND_AUTO, text);
  HachureEffect *effect = hachure_effect_new(compiler, &source, NULL);
  CHECK(hachure_conversion_add_effect(conversion, effect));
  hachure_effect_free(effect);

  HachureConverter *converter = hachure_converter_compile(hdr, sdr, conversion);
  uint8_t white[2] = {0xa8, 0x94}, result;
  const double gain = 2;
  HachureRows input = {white, 2, 2}, output = {&result, 1, 1};
  CHECK(hachure_converter_set_uniform(converter, "gain", &gain, 1) && hachure_convert(converter, &input, 1, &output, 1));
  CHECK(result == 49 || result == 50);
  hachure_converter_free(converter);
  hachure_conversion_free(conversion);
  hachure_frame_free(hdr);
  hachure_frame_free(sdr);
}

static void mixing_two_videos(HachureCompiler *compiler) {
  const char *text = "uniform shader video; uniform shader logo;"
                     "half4 main(float2 p) { return mix(video.eval(p), logo.eval(p), 0.5); }";
  HachureSource source = text_source(HACHURE_LANGUAGE_SKSL, HACHURE_KIND_AUTO, text);
  HachureEffect *effect = hachure_effect_new(compiler, &source, NULL);
  HachureConversion *conversion = hachure_conversion_new();
  HachureFrame *frame = hachure_frame_new("rgb24", 1, 1);
  uint8_t video[3] = {100, 100, 100}, logo[4] = {0, 0, 0, 255}, mixed[3];
  HachureBitmap bitmap = {HACHURE_COLOR_RGBA8, 1, 1, {logo, 4, 4}};
  CHECK(hachure_effect_set_child(effect, "logo", &bitmap) && hachure_conversion_add_effect(conversion, effect));

  HachureConverter *converter = hachure_converter_compile(frame, frame, conversion);
  HachureRows input = {video, 3, 3}, output = {mixed, 3, 3};
  CHECK(hachure_convert(converter, &input, 1, &output, 1) && mixed[0] == 50 && mixed[1] == 50);
  logo[0] = 200;
  CHECK(hachure_converter_set_child(converter, "logo", &bitmap));
  CHECK(hachure_convert(converter, &input, 1, &output, 1) && mixed[0] == 150 && mixed[1] == 50);
  FAILS(hachure_converter_set_child(converter, "video", &bitmap), INVALID_ARGUMENT, "had no picture");
  hachure_converter_free(converter);
  hachure_frame_free(frame);
  hachure_conversion_free(conversion);
  hachure_effect_free(effect);
}

// The luma of pure green in a row of that width.
static uint8_t green_luma(uint32_t width, HachureMatrix matrix) {
  uint8_t green[1280][3] = {{0, 255, 0}}, yuv[1280][3];
  HachureFrame *output = hachure_frame_new("vyu444", width, 1);
  CHECK(hachure_frame_set(output, HACHURE_FRAME_MATRIX, matrix));
  convert_once(hachure_frame_new("rgb24", width, 1), output, NULL, green, yuv);
  return yuv[0][1];
}

static void choosing_a_matrix(void) {
  CHECK(green_luma(1279, HACHURE_MATRIX_DEFAULT) == 145 && green_luma(1280, HACHURE_MATRIX_DEFAULT) == 173);
  CHECK(green_luma(1279, HACHURE_MATRIX_BT709) == 173 && green_luma(1280, HACHURE_MATRIX_BT601) == 145);
}

static void *tour(void *unused) {
  CHECK(hachure_last_status() == HACHURE_STATUS_OK && !*hachure_last_error());
  HachureCompiler *compiler = hachure_compiler_new();
  compiling(compiler);
  preprocessing(compiler);
  lowering(compiler);
  linking(compiler);
  wrong_arguments(compiler);
  drawing(compiler);
  chaining(compiler);
  converting();
  making_a_thumbnail();
  grading(compiler);
  mixing_two_videos(compiler);
  choosing_a_matrix();
  hachure_compiler_free(compiler);
  return unused;
}

int main(void) {
  pthread_t threads[2];
  for (int i = 0; i < 2; i++) CHECK(!pthread_create(&threads[i], NULL, tour, NULL));
  for (int i = 0; i < 2; i++) CHECK(!pthread_join(threads[i], NULL));
  puts(hachure_version());
  return 0;
}
