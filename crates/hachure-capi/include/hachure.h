// hachure: a shader compiler for programs that compile shaders while they run.
// This file is generated from the crate hachure-capi. The manual is docs/c.md.
//
// Failure.    A function that fails returns NULL or false, and hachure_last_error says why. Nothing unwinds into C.
// Ownership.  A handle that is returned without `const` is yours, until you pass it to its `_free` function, which
//             also takes NULL. Handles may be freed in any order. Arguments are not kept after a call returns,
//             apart from a callback and its data.
// Pointers.   Each must be valid for what its type and size say, and strings are UTF-8 that ends in a NUL. A NULL that
//             is not allowed is an error, not a crash.
// Threads.    Handles share nothing. Several threads may use one at a time only through `const` pointers. Large
//             draws start a pool of threads that lasts as long as the process: after a fork, draw with one thread.
// Versions.   A struct that the caller allocates never changes. Functions and constants may be added.

#ifndef HACHURE_H
#define HACHURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Compiles shaders. Make one for each thread and keep it, since it reuses its memory from one shader to the next.
typedef struct HachureCompiler HachureCompiler;

// What is done between two frames. The picture is set upright, cropped, rotated, flipped, resized and padded. Its
// colours are converted, looked up in a table and given to the effects.
typedef struct HachureConversion HachureConversion;

// Converts frames from one pixel format, size and colour space to another. It allocates nothing for a frame.
typedef struct HachureConverter HachureConverter;

// A shader that is ready to draw, with its uniforms and children.
typedef struct HachureEffect HachureEffect;

// What the frames on one side of a conversion are.
typedef struct HachureFrame HachureFrame;

// Receives the callback's answer to one `#include`. It is valid only until the callback returns.
typedef struct HachureInclude HachureInclude;

// The reflection of a shader or a program, as a list of resources.
typedef struct HachureInterface HachureInterface;

// A program that has been linked and optimized. hachure_emit_program generates code from it for a given draw state.
typedef struct HachureLinked HachureLinked;

// A source that has been compiled but not linked, like a shader object in OpenGL.
typedef struct HachureObject HachureObject;

// The options for compiling. Any number of compilers can use one set of options at the same time.
typedef struct HachureOptions HachureOptions;

// A compiled shader.
typedef struct HachureOutput HachureOutput;

// Pixels that one effect has drawn for others to read.
typedef struct HachurePicture HachurePicture;

// The compiled stages of a program, whose interfaces agree.
typedef struct HachureProgram HachureProgram;

// A shader that has been read and optimized. hachure_emit can generate code from it any number of times.
typedef struct HachureShader HachureShader;

// The kind of a failure, as hachure_last_status returns it.
typedef uint32_t HachureStatus;

// An error or a warning about a shader. Later versions may add fields at the end.
typedef struct HachureDiagnostic {
  // True for an error, and false for a warning.
  bool is_error;
  // The cause.
  const char *message;
  // The name of the file or of the source.
  const char *file;
  // The line, counted from 1, or 0 if it is not known.
  uint32_t line;
  // The column in characters, counted from 1, or 0 if it is not known.
  uint32_t column;
  // For SPIR-V input, the offset of the instruction in words. Otherwise 0.
  uint32_t word_offset;
  // A suggestion for the fix, or NULL.
  const char *help;
} HachureDiagnostic;

// The language of a source.
typedef uint32_t HachureLanguage;

// The pipeline stage of a shader, or the kind of an SkSL runtime effect.
typedef uint32_t HachureKind;

// A shader to compile.
typedef struct HachureSource {
  // The language of the source.
  HachureLanguage language;
  // The stage, or the kind of effect.
  HachureKind kind;
  // The text or the binary. It needs no alignment and no terminating NUL.
  const void *data;
  // The size of `data` in bytes.
  size_t size;
  // The name that diagnostics use for this source, or NULL.
  const char *name;
} HachureSource;

// A setting of a conversion that holds a number. Each is 0 at first, which is its default.
typedef uint32_t HachureConversionOption;

// Something that a frame has beyond its format and size. Each is 0 at first, which is its default.
typedef uint32_t HachureFrameProperty;

// The properties of a storage image format.
typedef struct HachureImageFormat {
  // The OpenGL internal format.
  uint32_t gl_format;
  // The `VkFormat`.
  uint32_t vulkan_format;
  // The number of channels.
  uint32_t channels;
  // The size of a texel, in bytes.
  uint32_t bytes;
  // The carrier: the internal format in which to allocate the texture when this format is widened. A format that
  // GLSL ES has is its own carrier.
  uint32_t gl_carrier;
  // Whether the carrier stores normalized values as integer codes. A sampler that reads such a texture must be named
  // with hachure_options_bind_sampler.
  bool travels_as_codes;
} HachureImageFormat;

// Which way texels are converted.
typedef uint32_t HachureDirection;

// Rows of texels or pixels in memory, from the top. The last row needs no padding, and padding is never written.
typedef struct HachureRows {
  // The first byte, which needs no alignment. Rows that are an input are only read.
  void *data;
  // The number of bytes that may be accessed, starting at `data`.
  size_t size;
  // The distance in bytes from the start of one row to the start of the next.
  size_t stride;
} HachureRows;

// Finds the file for an `#include`, given the name as written and the name of the including file. `is_quoted` is true
// for `"name"` and false for `<name>`. The callback answers by calling hachure_include_set_file or
// hachure_include_set_error. If it calls neither, the file counts as missing.
typedef void (*HachureIncludeCallback)(void *user_data,
                                       const char *name,
                                       const char *from,
                                       bool is_quoted,
                                       struct HachureInclude *include);

// A SHA-256 hash.
typedef struct HachureKey {
  // The bytes of the hash.
  uint8_t bytes[32];
} HachureKey;

// The language to write.
typedef uint32_t HachureTarget;

// An option that hachure_options_set sets to a number. A switch is 0 or 1, and its default is 0 unless stated
// otherwise.
typedef uint32_t HachureOption;

// How a pixel of an effect is stored.
typedef uint32_t HachureColorFormat;

// Pixels that an effect reads or draws.
typedef struct HachureBitmap {
  // How a pixel is stored.
  HachureColorFormat format;
  // The pixels in a row.
  uint32_t width;
  // The number of rows.
  uint32_t height;
  // Where they are.
  struct HachureRows rows;
} HachureBitmap;

// What lies beyond the edges of a child.
typedef uint32_t HachureTile;

// How a position between the texels of a child gets its colour.
typedef uint32_t HachureSampling;

// The kind of a resource.
typedef uint32_t HachureResourceKind;

// In HLSL, MSL and WGSL, the kind of slot that a binding refers to. The manual and the JSON reflection call it
// `class`.
typedef uint32_t HachureSlot;

// The value that the host must supply in a variable.
typedef uint32_t HachureSupplied;

// A bit mask of lowerings. A lowering rewrites a feature that the target lacks, and these are the ones that the host
// has a part in. docs/gles.md and docs/targets.md explain each, under the names given here.
typedef uint64_t HachureLowerings;

// One resource, as glGetProgramResourceiv describes it: a block, or a variable or member that is not a struct and has
// at most one array dimension. A numeric field that does not apply is -1 if it is signed, and otherwise 0. Later
// versions may add fields at the end.
typedef struct HachureResource {
  // The kind of the resource.
  HachureResourceKind kind;
  // OpenGL's enumerant for the type, such as GL_FLOAT_VEC4.
  uint32_t gl_type;
  // The resource's name in OpenGL's form, such as `lights[1].colour`, `weights[0]` or `Block.member`.
  const char *name;
  // The resource's name in the input, in the same form. A part of a variable that was split has the name of the
  // whole variable.
  const char *source_name;
  // The number of array elements: 1 if the resource is not an array, and 0 if the length is not known.
  uint32_t array_size;
  // Whether the shader uses the resource, or another element of an array that contains it.
  bool is_used;
  // Whether a matrix is row-major.
  bool is_row_major;
  // The resource's location.
  int64_t location;
  // The resource's first component within the location.
  uint32_t component;
  // For a colour output, its index in dual-source blending.
  uint32_t index;
  // The resource's descriptor set.
  int64_t set;
  // The resource's binding or unit. For a captured output, the index of its transform feedback buffer.
  int64_t binding;
  // For a member of a block, the index of that block in the list of resources.
  int64_t block;
  // The offset in bytes within the block, the atomic counter buffer or the captured vertex.
  int64_t offset;
  // The stride between array elements, in bytes.
  uint32_t array_stride;
  // The stride between a matrix's columns or rows, in bytes.
  uint32_t matrix_stride;
  // For a member of a storage block that is inside an array of structs or of arrays, the length of the outermost
  // such array. Otherwise 1.
  uint32_t top_level_array_size;
  // The stride of that array.
  uint32_t top_level_array_stride;
  // For a block, the smallest size of its buffer in bytes. For a captured output, the stride between vertices.
  uint32_t size;
  // For a varying, the stage that reads it.
  HachureKind stage;
  // In HLSL, MSL and WGSL, the kind of slot that `binding` refers to.
  HachureSlot slot;
  // The value that the host must supply in this resource.
  HachureSupplied supplied;
  // What `supplied` refers to, such as the name of a texture. For a texture and a sampler that hachure has combined,
  // this is the sampler's name. It may be empty, but is never NULL.
  const char *subject;
  // The initializer as a flat list, with matrices in column-major order, or NULL if there is none.
  const double *defaults;
  // The number of values in `defaults`.
  size_t default_count;
  // The internal format that the application uses for an image, or the format whose codes a sampler decodes.
  uint32_t gl_format;
  // The internal format that the host must allocate for an image.
  uint32_t gl_carrier;
  // The lowerings that were applied to the resource.
  HachureLowerings lowerings;
} HachureResource;

// How to resample.
typedef uint32_t HachureFilter;

// How to mirror a picture.
typedef uint32_t HachureFlip;

// How to go from an HDR transfer to an SDR one.
typedef uint32_t HachureToneMap;

// The matrix between RGB and YUV.
typedef uint32_t HachureMatrix;

// The codes of black and white.
typedef uint32_t HachureRange;

// Where subsampled chroma lies.
typedef uint32_t HachureSiting;

// How a signal stands for light. The numbers are those of ITU-T H.273 and of FFmpeg's `color_trc`, so 2 is also the
// default, and 6, 14 and 15 are also BT.709.
typedef uint32_t HachureTransfer;

// Which red, green and blue a frame has. The numbers are those of ITU-T H.273 and of FFmpeg's `color_primaries`.
typedef uint32_t HachurePrimaries;

// Nothing has failed on this thread.
#define HACHURE_STATUS_OK 0

// The shader or the lookup table was refused, or a loop of an effect did not end.
#define HACHURE_STATUS_REFUSED 1

// An argument is NULL, out of range, unknown or too small.
#define HACHURE_STATUS_INVALID_ARGUMENT 2

// hachure hit a bug of its own. All handles can still be used.
#define HACHURE_STATUS_INTERNAL 3

// A SPIR-V binary, in either byte order.
#define HACHURE_LANGUAGE_SPIRV 0

// GLSL or GLSL ES.
#define HACHURE_LANGUAGE_GLSL 1

// SkSL.
#define HACHURE_LANGUAGE_SKSL 2

// Take the kind from the source. GLSL then needs `#pragma shader_stage`.
#define HACHURE_KIND_AUTO 0

// A vertex shader.
#define HACHURE_KIND_VERTEX 1

// A tessellation control shader.
#define HACHURE_KIND_TESS_CONTROL 2

// A tessellation evaluation shader.
#define HACHURE_KIND_TESS_EVALUATION 3

// A geometry shader.
#define HACHURE_KIND_GEOMETRY 4

// A fragment shader.
#define HACHURE_KIND_FRAGMENT 5

// A compute shader.
#define HACHURE_KIND_COMPUTE 6

// An SkSL runtime shader.
#define HACHURE_KIND_SHADER 7

// An SkSL colour filter.
#define HACHURE_KIND_COLOR_FILTER 8

// An SkSL blender.
#define HACHURE_KIND_BLENDER 9

// A task shader.
#define HACHURE_KIND_TASK 10

// A mesh shader.
#define HACHURE_KIND_MESH 11

// A ray generation shader.
#define HACHURE_KIND_RAY_GENERATION 12

// An intersection shader.
#define HACHURE_KIND_INTERSECTION 13

// An any-hit shader.
#define HACHURE_KIND_ANY_HIT 14

// A closest-hit shader.
#define HACHURE_KIND_CLOSEST_HIT 15

// A miss shader.
#define HACHURE_KIND_MISS 16

// A callable shader.
#define HACHURE_KIND_CALLABLE 17

// A `HachureFilter`, for resizing. The default is bicubic.
#define HACHURE_CONVERSION_FILTER 0

// A `HachureFilter`, for chroma where the picture is not resized. The default is the area.
#define HACHURE_CONVERSION_CHROMA_FILTER 1

// 1 for ordered dither in place of rounding.
#define HACHURE_CONVERSION_DITHER 2

// 1 if a frame is two interleaved fields.
#define HACHURE_CONVERSION_INTERLACED 3

// The most slices to cut a large frame into, which run side by side. With 0 or 1, all is done on the caller's thread.
#define HACHURE_CONVERSION_THREADS 4

// The input's orientation in EXIF, from 1 to 8.
#define HACHURE_CONVERSION_ORIENTATION 5

// 90, 180 or 270 degrees clockwise.
#define HACHURE_CONVERSION_ROTATE 6

// A `HachureFlip`.
#define HACHURE_CONVERSION_FLIP 7

// 1 to resize light rather than coded values.
#define HACHURE_CONVERSION_LINEAR_LIGHT 8

// A `HachureToneMap`.
#define HACHURE_CONVERSION_TONE_MAP 9

// The nits that become white from HDR to SDR, up to 10,000. The default is 1000.
#define HACHURE_CONVERSION_PEAK 10

// That of `hachure convert`.
#define HACHURE_FILTER_DEFAULT 0

// The nearest sample.
#define HACHURE_FILTER_NEAREST 1

// Bilinear.
#define HACHURE_FILTER_BILINEAR 2

// Bicubic.
#define HACHURE_FILTER_BICUBIC 3

// Lanczos.
#define HACHURE_FILTER_LANCZOS 4

// The mean of what a new sample covers.
#define HACHURE_FILTER_AREA 5

// Not at all.
#define HACHURE_FLIP_NONE 0

// Left and right change places.
#define HACHURE_FLIP_HORIZONTAL 1

// Top and bottom change places.
#define HACHURE_FLIP_VERTICAL 2

// The curve of BT.2390, which leaves all below its knee alone.
#define HACHURE_TONE_MAP_BT2390 0

// John Hable's filmic curve.
#define HACHURE_TONE_MAP_HABLE 1

// Each channel is clipped.
#define HACHURE_TONE_MAP_CLIP 2

// A loose uniform, sampler, image or atomic counter, or a member of a uniform block or of push constants.
#define HACHURE_RESOURCE_UNIFORM 0

// A uniform buffer.
#define HACHURE_RESOURCE_UNIFORM_BLOCK 1

// A member of a storage block.
#define HACHURE_RESOURCE_BUFFER_VARIABLE 2

// A storage buffer.
#define HACHURE_RESOURCE_STORAGE_BLOCK 3

// Push constants, or a block that has become plain uniforms.
#define HACHURE_RESOURCE_PLAIN_BLOCK 4

// An input of the first stage.
#define HACHURE_RESOURCE_INPUT 5

// An output of the last stage.
#define HACHURE_RESOURCE_OUTPUT 6

// An input of a later stage.
#define HACHURE_RESOURCE_VARYING 7

// An output that transform feedback captures. These are listed in the order to pass to glTransformFeedbackVaryings.
#define HACHURE_RESOURCE_CAPTURED 8

// Nothing: the variable is the application's own.
#define HACHURE_SUPPLIED_NOTHING 0

// The built-in that `source_name` names, such as `gl_Vertex` or `gl_LightSource[0].position`.
#define HACHURE_SUPPLIED_BUILT_IN 1

// The draw's base vertex.
#define HACHURE_SUPPLIED_BASE_VERTEX 2

// The draw's first instance.
#define HACHURE_SUPPLIED_BASE_INSTANCE 3

// The draw's index in a multi-draw.
#define HACHURE_SUPPLIED_DRAW_ID 4

// The index of the view that is being drawn.
#define HACHURE_SUPPLIED_VIEW_INDEX 5

// The number of workgroups in the dispatch.
#define HACHURE_SUPPLIED_WORKGROUP_COUNT 6

// A bit for each clip distance that is enabled.
#define HACHURE_SUPPLIED_CLIP_DISTANCE_MASK 7

// The user clip planes, with zeros for one that is disabled.
#define HACHURE_SUPPLIED_CLIP_PLANES 8

// The reference value of the alpha test.
#define HACHURE_SUPPLIED_ALPHA_REFERENCE 9

// The height of the framebuffer in pixels.
#define HACHURE_SUPPLIED_FRAMEBUFFER_HEIGHT 10

// GL_PATCH_DEFAULT_OUTER_LEVEL.
#define HACHURE_SUPPLIED_OUTER_LEVELS 11

// GL_PATCH_DEFAULT_INNER_LEVEL.
#define HACHURE_SUPPLIED_INNER_LEVELS 12

// The number of mipmap levels of the texture that is bound to the sampler `subject`.
#define HACHURE_SUPPLIED_TEXTURE_LEVELS 13

// The number of samples of the texture that is bound to the sampler `subject`.
#define HACHURE_SUPPLIED_TEXTURE_SAMPLES 14

// The size in texels of the texture that is bound to the sampler `subject`.
#define HACHURE_SUPPLIED_TEXTURE_SIZE 15

// The size in bytes of the storage buffer whose set and binding are in `subject`.
#define HACHURE_SUPPLIED_BUFFER_SIZE 16

// The index of a subroutine. `subject` lists the choices, as in `matte=0,glossy=1`.
#define HACHURE_SUPPLIED_SUBROUTINE 17

// The target is not HLSL, MSL or WGSL, or the resource has no slot.
#define HACHURE_SLOT_NONE 0

// HLSL's `b` registers, for constant buffers.
#define HACHURE_SLOT_B 1

// HLSL's `t` registers, for shader resource views.
#define HACHURE_SLOT_T 2

// HLSL's `u` registers, for unordered access views.
#define HACHURE_SLOT_U 3

// HLSL's `s` registers, for samplers.
#define HACHURE_SLOT_S 4

// `buffer`, in MSL.
#define HACHURE_SLOT_BUFFER 5

// `texture`, in MSL and WGSL.
#define HACHURE_SLOT_TEXTURE 6

// `sampler`, in MSL and WGSL.
#define HACHURE_SLOT_SAMPLER 7

// `id`, for a member of an argument buffer in MSL.
#define HACHURE_SLOT_ID 8

// `uniform`, in WGSL.
#define HACHURE_SLOT_UNIFORM 9

// `storage`, in WGSL.
#define HACHURE_SLOT_STORAGE 10

// `read-only-storage`, in WGSL.
#define HACHURE_SLOT_READ_ONLY_STORAGE 11

// `comparison-sampler`
#define HACHURE_SLOT_COMPARISON_SAMPLER 12

// `depth-texture`
#define HACHURE_SLOT_DEPTH_TEXTURE 13

// `read-only-storage-texture`, in WGSL.
#define HACHURE_SLOT_READ_ONLY_STORAGE_TEXTURE 14

// `write-only-storage-texture`, in WGSL.
#define HACHURE_SLOT_WRITE_ONLY_STORAGE_TEXTURE 15

// `read-write-storage-texture`, in WGSL.
#define HACHURE_SLOT_READ_WRITE_STORAGE_TEXTURE 16

// `1d-as-2d`
#define HACHURE_LOWERING_1D_AS_2D 1

// `advanced-blending`
#define HACHURE_LOWERING_ADVANCED_BLENDING 2

// `assigned-location`
#define HACHURE_LOWERING_ASSIGNED_LOCATION 4

// `buffer-as-2d`
#define HACHURE_LOWERING_BUFFER_AS_2D 8

// `buffer-as-words`
#define HACHURE_LOWERING_BUFFER_AS_WORDS 16

// `captured-copy`
#define HACHURE_LOWERING_CAPTURED_COPY 32

// `clip-distance`
#define HACHURE_LOWERING_CLIP_DISTANCE 64

// `combined-sampler`
#define HACHURE_LOWERING_COMBINED_SAMPLER 128

// `comparison-sampler`
#define HACHURE_LOWERING_COMPARISON_SAMPLER 256

// `counters-as-buffer`
#define HACHURE_LOWERING_COUNTERS_AS_BUFFER 512

// `cube-as-array`
#define HACHURE_LOWERING_CUBE_AS_ARRAY 1024

// `depth-texture`
#define HACHURE_LOWERING_DEPTH_TEXTURE 2048

// `double-as-float`
#define HACHURE_LOWERING_DOUBLE_AS_FLOAT 4096

// `external-texture`
#define HACHURE_LOWERING_EXTERNAL_TEXTURE 8192

// `flat-block-array`
#define HACHURE_LOWERING_FLAT_BLOCK_ARRAY 16384

// `framebuffer-fetch`
#define HACHURE_LOWERING_FRAMEBUFFER_FETCH 32768

// `gathered-uniforms`
#define HACHURE_LOWERING_GATHERED_UNIFORMS 65536

// `host-values`
#define HACHURE_LOWERING_HOST_VALUES 131072

// `integer-as-float`
#define HACHURE_LOWERING_INTEGER_AS_FLOAT 262144

// `linked-by-name`
#define HACHURE_LOWERING_LINKED_BY_NAME 524288

// `merged-varying`
#define HACHURE_LOWERING_MERGED_VARYING 1048576

// `no-layer`
#define HACHURE_LOWERING_NO_LAYER 2097152

// `no-point-size`
#define HACHURE_LOWERING_NO_POINT_SIZE 4194304

// `no-viewport-index`
#define HACHURE_LOWERING_NO_VIEWPORT_INDEX 8388608

// `noperspective`
#define HACHURE_LOWERING_NOPERSPECTIVE 16777216

// `plain-uniforms`
#define HACHURE_LOWERING_PLAIN_UNIFORMS 33554432

// `rectangle-as-2d`
#define HACHURE_LOWERING_RECTANGLE_AS_2D 67108864

// `sampler-of-combined`
#define HACHURE_LOWERING_SAMPLER_OF_COMBINED 134217728

// `second-sampler`
#define HACHURE_LOWERING_SECOND_SAMPLER 268435456

// `split-array`
#define HACHURE_LOWERING_SPLIT_ARRAY 536870912

// `split-varying`
#define HACHURE_LOWERING_SPLIT_VARYING 1073741824

// `subpass-input`
#define HACHURE_LOWERING_SUBPASS_INPUT 2147483648

// `texel-buffer-as-row`
#define HACHURE_LOWERING_TEXEL_BUFFER_AS_ROW 4294967296

// `uniform-initializer`
#define HACHURE_LOWERING_UNIFORM_INITIALIZER 8589934592

// `unsigned-as-int`
#define HACHURE_LOWERING_UNSIGNED_AS_INT 17179869184

// A `HachureMatrix`.
#define HACHURE_FRAME_MATRIX 0

// A `HachureRange`.
#define HACHURE_FRAME_RANGE 1

// A `HachureSiting`.
#define HACHURE_FRAME_SITING 2

// A `HachureTransfer`.
#define HACHURE_FRAME_TRANSFER 3

// A `HachurePrimaries`.
#define HACHURE_FRAME_PRIMARIES 4

// BT.709 for a frame that is at least 1280 wide or over 576 high, and else BT.601. From YUV, the output keeps the
// input's matrix whatever its size. `yuvj*` is always BT.601. Otherwise PQ and HLG imply BT.2020, and from them to an
// SDR transfer the output has BT.709.
#define HACHURE_MATRIX_DEFAULT 0

// BT.709.
#define HACHURE_MATRIX_BT709 1

// BT.2020, with non-constant luminance.
#define HACHURE_MATRIX_BT2020 2

// BT.601.
#define HACHURE_MATRIX_BT601 3

// Limited for YUV; full for `yuvj*`, grey and RGB.
#define HACHURE_RANGE_DEFAULT 0

// 16 to 235 at 8 bits.
#define HACHURE_RANGE_LIMITED 1

// Every code.
#define HACHURE_RANGE_FULL 2

// Centred for `yuvj*`. Any other output keeps the siting of a subsampled input, and the rest is on the left.
#define HACHURE_SITING_DEFAULT 0

// On the first column of its block, midway between the rows.
#define HACHURE_SITING_LEFT 1

// In the middle of its block.
#define HACHURE_SITING_CENTER 2

// On the first sample of its block.
#define HACHURE_SITING_TOP_LEFT 3

// The output keeps the input's. The input's is BT.709 for YUV, and sRGB for `yuvj*`, grey and RGB.
#define HACHURE_TRANSFER_DEFAULT 0

// The display of BT.1886: a power of 2.4.
#define HACHURE_TRANSFER_BT709 1

// A power of 2.2.
#define HACHURE_TRANSFER_GAMMA22 4

// Light itself, where 1 is 203 nits.
#define HACHURE_TRANSFER_LINEAR 8

// sRGB.
#define HACHURE_TRANSFER_SRGB 13

// The perceptual quantizer of HDR10.
#define HACHURE_TRANSFER_PQ 16

// Hybrid log-gamma.
#define HACHURE_TRANSFER_HLG 18

// The input's are BT.2020 for PQ and HLG, and else BT.709. The output keeps them, except that they become BT.709 from
// HDR to SDR, and BT.2020 from any other transfer to HDR.
#define HACHURE_PRIMARIES_DEFAULT 0

// BT.709, and sRGB.
#define HACHURE_PRIMARIES_BT709 1

// Standard definition with 625 lines.
#define HACHURE_PRIMARIES_BT470BG 5

// Standard definition with 525 lines.
#define HACHURE_PRIMARIES_SMPTE170M 6

// BT.2020.
#define HACHURE_PRIMARIES_BT2020 9

// Display P3.
#define HACHURE_PRIMARIES_DISPLAY_P3 12

// From the application's format to its carrier, for upload.
#define HACHURE_TO_CARRIER 0

// From the carrier to the application's format, after readback.
#define HACHURE_FROM_CARRIER 1

// SPIR-V.
#define HACHURE_TARGET_SPIRV 0

// GLSL ES.
#define HACHURE_TARGET_ESSL 1

// Desktop GLSL.
#define HACHURE_TARGET_GLSL 2

// HLSL.
#define HACHURE_TARGET_HLSL 3

// The Metal Shading Language.
#define HACHURE_TARGET_MSL 4

// WGSL.
#define HACHURE_TARGET_WGSL 5

// A switch, by default 1: optimize. The shader's interface is the same either way.
#define HACHURE_OPTION_OPTIMIZE 0

// A switch: generate the reflection.
#define HACHURE_OPTION_REFLECT 1

// A switch: leave out debug names. The names that the target needs for linking are kept.
#define HACHURE_OPTION_STRIP_NAMES 2

// A switch: accept, with warnings, code that breaks the language's rules but that drivers accept.
#define HACHURE_OPTION_LENIENT 3

// The API whose rules apply to source text and to the SPIR-V made from it: 10 to 14 for Vulkan 1.0 to 1.4, 1 for
// OpenGL, or 0 for the target's default.
#define HACHURE_OPTION_ENVIRONMENT 4

// The version of GLSL or GLSL ES to write, such as 310. With 0, it is 310 or 450, unless the shader needs 320 or 460.
#define HACHURE_OPTION_GLSL_VERSION 5

// A switch: negate `gl_Position.y`.
#define HACHURE_OPTION_INVERT_Y 6

// A switch: map `gl_Position.z` from Vulkan's depth range to OpenGL's in GLSL and GLSL ES output, and from OpenGL's to
// Vulkan's for every other target.
#define HACHURE_OPTION_FIX_DEPTH_RANGE 7

// In GLSL output, binding b of set s gets the unit s * N + b, where N is this value. With 0, hachure assigns the
// units.
#define HACHURE_OPTION_BINDINGS_PER_SET 8

// A switch, by default 1 for GLSL ES: replace every storage image format that GLSL ES lacks with its carrier.
#define HACHURE_OPTION_WIDEN 9

// A switch: SkSL's `half` and `short` get full precision.
#define HACHURE_OPTION_SKSL_HIGH_PRECISION 10

// A switch: SkSL gets the uniform `sk_RTFlip`, for targets whose origin is at the bottom left.
#define HACHURE_OPTION_SKSL_FLIP_Y 11

// A switch: an SkSL effect becomes a compute shader.
#define HACHURE_OPTION_SKSL_COMPUTE 12

// For a fragment shader that is compiled alone, how many clip distances the previous stage writes. If the driver does
// not support clip distances, the fragment shader does the clipping.
#define HACHURE_OPTION_CLIP_DISTANCES 13

// In GLSL output, store atomic counters in storage buffers. Each buffer's binding is that of its counters plus this
// value. The default, UINT32_MAX, turns this off.
#define HACHURE_OPTION_COUNTER_BINDINGS 14

// A switch: in GLSL, compute with floats in place of doubles. Buffers keep their layout.
#define HACHURE_OPTION_DEMOTE_DOUBLES 15

// In GLSL, the number of views that a multiview shader draws, or 0 if it is not known.
#define HACHURE_OPTION_VIEWS 16

// How many draw buffers `gl_FragColor` is written to, or 0 for as many as every driver of the target has.
#define HACHURE_OPTION_DRAW_BUFFERS 17

// A switch, by default 1: clamp `gl_FrontColor` and the other built-in vertex colours.
#define HACHURE_OPTION_CLAMP_COLORS 18

// The driver's GL_MAX_UNIFORM_BUFFER_BINDINGS, or 0 for what its version guarantees.
#define HACHURE_OPTION_MAX_UNIFORM_BUFFERS 19

// The driver's GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS, or 0 for what its version guarantees.
#define HACHURE_OPTION_MAX_STORAGE_BUFFERS 20

// The driver's GL_MAX_COMBINED_TEXTURE_IMAGE_UNITS, or 0 for what its version guarantees.
#define HACHURE_OPTION_MAX_TEXTURES 21

// The driver's GL_MAX_IMAGE_UNITS, or 0 for what its version guarantees.
#define HACHURE_OPTION_MAX_IMAGES 22

// A switch: in GLSL, turn uniform blocks and push constants into plain uniforms.
#define HACHURE_OPTION_PLAIN_UNIFORMS 23

// A switch: in HLSL, MSL and WGSL, every draw starts at vertex 0 and instance 0.
#define HACHURE_OPTION_ZERO_BASES 24

// The shader model of HLSL, without its point: 50, 51, or 60 to 69. The default is 60.
#define HACHURE_OPTION_SHADER_MODEL 25

// A switch: in HLSL, read-only storage buffers get `u` registers.
#define HACHURE_OPTION_HLSL_READ_BUFFERS_AS_UAV 26

// A switch: in HLSL, read-only storage images get `t` registers.
#define HACHURE_OPTION_HLSL_READ_IMAGES_AS_SRV 27

// In HLSL, the number of control points in the input patch of a tessellation stage, or 0 if that is not known.
#define HACHURE_OPTION_HLSL_PATCH_VERTICES 28

// The newest version of MSL that the output may use, such as 23 for 2.3, or 0 for no limit.
#define HACHURE_OPTION_MSL_VERSION 29

// A switch: write MSL for iOS.
#define HACHURE_OPTION_MSL_IOS 30

// A switch: in MSL, each descriptor set becomes an argument buffer.
#define HACHURE_OPTION_MSL_ARGUMENT_BUFFERS 31

// A switch: in MSL, leave out the run-time checks on indices, texel coordinates, divisors and loops.
#define HACHURE_OPTION_MSL_TRUSTED 32

// A switch: allow `enable subgroups` in WGSL.
#define HACHURE_OPTION_WGSL_SUBGROUPS 33

// A switch: SPIR-V output includes the source text and line numbers, at any level of optimization.
#define HACHURE_OPTION_DEBUG_INFO 34

// The format of SPIR-V output: 0 for binary, 1 for assembly, 2 for the initializer of a C array, or 3 for that
// initializer without its braces.
#define HACHURE_OPTION_SPIRV_TEXT 35

// A switch: treat warnings as errors.
#define HACHURE_OPTION_WARNINGS_AS_ERRORS 36

// A switch: read GLSL as glslang does, where the same source would otherwise mean something else.
#define HACHURE_OPTION_LIKE_GLSLANG 37

// A switch: when linking, remove the varyings, the code and the resources that nothing uses.
#define HACHURE_OPTION_PRUNE 38

// A switch: each output that hachure_options_capture names goes to its own buffer, as with GL_SEPARATE_ATTRIBS.
#define HACHURE_OPTION_CAPTURE_SEPARATELY 39

// The function of a linked program's alpha test, from GL_NEVER to GL_ALWAYS, or 0 for no test.
#define HACHURE_OPTION_ALPHA_TEST 40

// How many user clip planes a program has, up to 8.
#define HACHURE_OPTION_CLIP_PLANES 41

// A switch: in a linked program, back faces use `gl_BackColor` and `gl_BackSecondaryColor`.
#define HACHURE_OPTION_TWO_SIDED 42

// A switch: a program's `gl_Color` and `gl_SecondaryColor` are flat.
#define HACHURE_OPTION_FLAT_SHADING 43

// For a linked program that draws points, a bit mask of the elements of `gl_TexCoord` for which GL_COORD_REPLACE is
// enabled.
#define HACHURE_OPTION_SPRITE_COORDINATES 44

// A switch: GL_POINT_SPRITE_COORD_ORIGIN is GL_LOWER_LEFT.
#define HACHURE_OPTION_SPRITE_ORIGIN_LOWER_LEFT 45

// A switch: in GLSL output, declare `gl_Position` as `invariant`. This is the workaround `invariant-position`.
#define HACHURE_OPTION_INVARIANT_POSITION 46

// A switch: in GLSL output, emulate the subgroup operations of compute shaders through shared memory. This is the
// workaround `emulate-subgroups`.
#define HACHURE_OPTION_EMULATE_SUBGROUPS 47

// A switch: a program may be only part of a pipeline, as with GL_PROGRAM_SEPARABLE.
#define HACHURE_OPTION_SEPARABLE 48

// A switch: optimize for size. No loop is unrolled, and a call is inlined only if the code does not grow.
#define HACHURE_OPTION_PREFER_SIZE 49

// A switch: in HLSL, a stage that is not linked declares its varyings as SPIRV-Cross does.
#define HACHURE_OPTION_HLSL_PACK_VARYINGS 50

// The nearest texel of the edge.
#define HACHURE_TILE_CLAMP 0

// The picture again.
#define HACHURE_TILE_REPEAT 1

// The picture again, mirrored at each edge.
#define HACHURE_TILE_MIRROR 2

// Transparent black.
#define HACHURE_TILE_DECAL 3

// It has that of the texel that it lies in.
#define HACHURE_SAMPLING_NEAREST 0

// The four nearest texels are mixed.
#define HACHURE_SAMPLING_LINEAR 1

// The same, in the two levels of a mipmap that suit best.
#define HACHURE_SAMPLING_MIPMAP 2

// Bytes of red, green, blue and alpha, premultiplied.
#define HACHURE_COLOR_RGBA8 0

// Bytes of blue, green, red and alpha, premultiplied.
#define HACHURE_COLOR_BGRA8 1

// Bytes of red, green, blue and alpha that are not premultiplied, as in a PNG.
#define HACHURE_COLOR_STRAIGHT_RGBA8 2

// Four floats, premultiplied and not clamped.
#define HACHURE_COLOR_RGBA_F32 3

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Returns the library's version, such as "1.2.3". Do not free the string.
const char *hachure_version(void);

// Returns the kind of this thread's last failure. A later call that succeeds does not reset it.
HachureStatus hachure_last_status(void);

// Returns a readable message for this thread's last failure. It is never NULL, and stays valid until the thread's next
// failure.
const char *hachure_last_error(void);

// Creates a compiler. This is very cheap.
struct HachureCompiler *hachure_compiler_new(void);

// Frees a compiler and its diagnostics.
void hachure_compiler_free(struct HachureCompiler *compiler);

// Returns the error or warning with this index from the compiler's last job, or NULL if the index is past the end. It
// stays valid until the compiler's next job.
const struct HachureDiagnostic *hachure_compiler_diagnostic(const struct HachureCompiler *compiler, size_t index);

// Returns the errors and warnings of the compiler's last job as one text, suitable for glGetShaderInfoLog and
// glGetProgramInfoLog. It may be empty, and stays valid until the compiler's next job.
const char *hachure_compiler_log(const struct HachureCompiler *compiler);

// Compiles one shader.
struct HachureOutput *hachure_compile(struct HachureCompiler *compiler,
                                      const struct HachureSource *source,
                                      const struct HachureOptions *options);

// Preprocesses GLSL, and returns the result as text output. The target and the environment in the options determine
// the predefined macros.
struct HachureOutput *hachure_preprocess(struct HachureCompiler *compiler,
                                         const struct HachureSource *source,
                                         const struct HachureOptions *options);

// Does the first half of hachure_compile: it reads the source, selects the entry point, specializes and optimizes.
struct HachureShader *hachure_parse(struct HachureCompiler *compiler,
                                    const struct HachureSource *source,
                                    const struct HachureOptions *options);

// Does the second half of hachure_compile: it generates code for the target and the image formats in these options.
// Any compiler can emit any shader, for any target. The exception is GLSL that was read by OpenGL's rules, as it is by
// default when parsed for GLSL or GLSL ES: emitting that as SPIR-V fails unless HACHURE_OPTION_ENVIRONMENT is OpenGL.
struct HachureOutput *hachure_emit(struct HachureCompiler *compiler,
                                   const struct HachureShader *shader,
                                   const struct HachureOptions *options);

// Returns whether the shader has a storage image without a format. Only then does hachure_options_bind_image change
// its output.
bool hachure_shader_has_formatless_image(const struct HachureShader *shader);

// Frees a shader.
void hachure_shader_free(struct HachureShader *shader);

// Returns the words of binary SPIR-V output, or NULL if the output is text. They stay valid until the output is freed.
const uint32_t *hachure_output_spirv(const struct HachureOutput *output);

// Returns the generated text, or NULL if the output is binary SPIR-V. It stays valid until the output is freed.
const char *hachure_output_text(const struct HachureOutput *output);

// Returns the size in bytes of the SPIR-V, or of the text without its terminating NUL.
size_t hachure_output_size(const struct HachureOutput *output);

// Returns the reflection as JSON, or NULL if HACHURE_OPTION_REFLECT was not set. It stays valid until the output is
// freed.
const char *hachure_output_reflection(const struct HachureOutput *output);

// Frees an output.
void hachure_output_free(struct HachureOutput *output);

// Makes one with the defaults.
struct HachureConversion *hachure_conversion_new(void);

// Frees a conversion. Its converters do not need it.
void hachure_conversion_free(struct HachureConversion *conversion);

// Sets an option that holds a number.
bool hachure_conversion_set(struct HachureConversion *conversion, HachureConversionOption option, uint32_t value);

// Keeps only a part of the upright input. A size of 0 by 0 keeps it all.
bool hachure_conversion_set_crop(struct HachureConversion *conversion,
                                 uint32_t x,
                                 uint32_t y,
                                 uint32_t width,
                                 uint32_t height);

// Resizes the picture to less than the output, and centres it on black. With 0 by 0, it fills the output.
bool hachure_conversion_set_picture_size(struct HachureConversion *conversion, uint32_t width, uint32_t height);

// Reads a lookup table from the bytes of a .cube file. NULL removes it. A broken file is `HACHURE_STATUS_REFUSED`.
bool hachure_conversion_set_lut(struct HachureConversion *conversion, const void *file, size_t size);

// Adds a copy of an effect after the others. The frame is the input of a colour filter, or the first child of a shader
// that is not set.
bool hachure_conversion_add_effect(struct HachureConversion *conversion, const struct HachureEffect *effect);

// Fills in whichever of `*width` and `*height` is 0, so that square pixels show the cropped and turned input in its own
// shape. Its pixels are `pixel_width` wide to `pixel_height` high. `conversion` may be NULL.
bool hachure_conversion_keep_shape(const struct HachureConversion *conversion,
                                   const struct HachureFrame *input,
                                   uint32_t pixel_width,
                                   uint32_t pixel_height,
                                   uint32_t *width,
                                   uint32_t *height);

// Describes frames of a size and a pixel format, which has FFmpeg's name.
struct HachureFrame *hachure_frame_new(const char *format, uint32_t width, uint32_t height);

// Frees a description of frames.
void hachure_frame_free(struct HachureFrame *frame);

// Sets a property.
bool hachure_frame_set(struct HachureFrame *frame, HachureFrameProperty property, uint32_t value);

// Gives the bytes of a row without padding, and the number of rows, for one of a frame's planes. It fails after the last.
bool hachure_frame_plane_size(const struct HachureFrame *frame,
                              size_t plane,
                              size_t *row_bytes,
                              size_t *rows);

// Fills in the properties of the storage image format that has this OpenGL internal format.
bool hachure_image_format(uint32_t gl_format, struct HachureImageFormat *description);

// Returns the OpenGL internal format for a layout qualifier such as "rg16f", which is how the reflection names
// formats. Returns 0 for an unknown name.
uint32_t hachure_image_format_named(const char *name);

// Converts texels between a format and its carrier. `height` counts the rows of all layers.
bool hachure_convert_texels(HachureDirection direction,
                            uint32_t gl_format,
                            size_t width,
                            size_t height,
                            struct HachureRows from,
                            struct HachureRows to);

// Adds a file that GLSL input can `#include` by exactly this name. The contents are copied. hachure does not read
// files itself.
bool hachure_options_add_include(struct HachureOptions *options, const char *name, const void *data, size_t size);

// Sets the callback that finds included files which hachure_options_add_include has not added. NULL removes the
// callback. It is called on whichever thread compiles with these options, and must not use that thread's compiler.
bool hachure_options_set_include_callback(struct HachureOptions *options,
                                          HachureIncludeCallback callback,
                                          void *user_data);

// Answers an `#include` with a file, whose contents are copied. `name` identifies the file in diagnostics, for
// `#pragma once`, and as the including file of its own `#include`s.
bool hachure_include_set_file(struct HachureInclude *include, const char *name, const void *data, size_t size);

// Answers an `#include` with the reason why the file cannot be found.
bool hachure_include_set_error(struct HachureInclude *include, const char *message);

// Compiles GLSL as glCompileShader does, or reads a SPIR-V module. The source may lack `main`, and may call functions
// in other objects of the same stage.
struct HachureObject *hachure_compile_object(struct HachureCompiler *compiler,
                                             const struct HachureSource *source,
                                             const struct HachureOptions *options);

// Frees an object. Programs that were linked from it stay valid.
void hachure_object_free(struct HachureObject *object);

// Links objects as glLinkProgram does. A feature that the target cannot express is reported only later, by
// hachure_emit_program.
struct HachureLinked *hachure_link_objects(struct HachureCompiler *compiler,
                                           const struct HachureObject *const *objects,
                                           size_t count,
                                           const struct HachureOptions *options);

// Generates the code of a linked program, for the fixed-function state, the units and the image formats in these
// options.
struct HachureProgram *hachure_emit_program(struct HachureCompiler *compiler,
                                            const struct HachureLinked *linked,
                                            const struct HachureOptions *options);

// Frees a linked program. Programs that were emitted from it stay valid.
void hachure_linked_free(struct HachureLinked *linked);

// Computes a cache key from everything that compiling or linking the sources depends on: the sources, the files that
// they include, the options and hachure's version.
bool hachure_cache_key(struct HachureCompiler *compiler,
                       const struct HachureSource *sources,
                       size_t count,
                       const struct HachureOptions *options,
                       struct HachureKey *key);

// Sets the location that linking gives to a vertex attribute which declares none, as glBindAttribLocation does. The
// name may be that of a built-in attribute, such as `gl_Vertex`.
bool hachure_options_bind_attribute(struct HachureOptions *options, const char *name, uint32_t location);

// Sets the location and the index that linking gives to a colour output which declares none, as
// glBindFragDataLocationIndexed does.
bool hachure_options_bind_output(struct HachureOptions *options, const char *name, uint32_t location, uint32_t index);

// Names the outputs that transform feedback captures, as glTransformFeedbackVaryings does. They take effect when
// linking.
bool hachure_options_capture(struct HachureOptions *options, const char *const *names, size_t count);

// Sets the driver's value for one of GLSL's built-in constants, such as `gl_MaxDrawBuffers` or
// `gl_MaxComputeWorkGroupSize.x`.
bool hachure_options_set_limit(struct HachureOptions *options, const char *name, int32_t value);

// Creates the default options for a target.
struct HachureOptions *hachure_options_new(HachureTarget target);

// Frees options.
void hachure_options_free(struct HachureOptions *options);

// Sets an option that holds a number.
bool hachure_options_set(struct HachureOptions *options, HachureOption option, uint32_t value);

// Selects a SPIR-V entry point by name. NULL clears the selection.
bool hachure_options_set_entry_point(struct HachureOptions *options, const char *name);

// Defines a macro for GLSL input. A NULL value removes a definition that an earlier call made.
bool hachure_options_define(struct HachureOptions *options, const char *name, const char *value);

// Undefines a macro, even a predefined one. A later call of hachure_options_define for that name reverses this.
bool hachure_options_undefine(struct HachureOptions *options, const char *name);

// Fixes a specialization constant to an integer, or a boolean to 0 or 1.
bool hachure_options_specialize_int(struct HachureOptions *options, uint32_t id, int64_t value);

// Fixes a specialization constant to a float.
bool hachure_options_specialize_float(struct HachureOptions *options, uint32_t id, double value);

// Moves the resource at a set and a binding to a new set and binding. A target that has no sets ignores the new set.
bool hachure_options_remap(struct HachureOptions *options,
                           uint32_t set,
                           uint32_t binding,
                           uint32_t new_set,
                           uint32_t new_binding);

// In GLSL output, binds an image, a sampler or a block to a unit, as glUniform1i or glShaderStorageBlockBinding would.
bool hachure_options_set_unit(struct HachureOptions *options, const char *name, uint32_t unit);

// Sets the set and binding of the block that collects the loose uniforms, which are those declared outside any block.
bool hachure_options_set_uniform_block(struct HachureOptions *options, uint32_t set, uint32_t binding);

// Sets the extensions that the driver offers, as names separated by spaces. NULL means that the list is not known.
bool hachure_options_set_extensions(struct HachureOptions *options, const char *names);

// Sets the OpenGL internal format of the texture that is bound to a storage image. It is used if the image declares no
// format. The format 0 clears the setting.
bool hachure_options_bind_image(struct HachureOptions *options, const char *name, uint32_t gl_format);

// Sets the original OpenGL internal format of a widened texture that a sampler reads, so that the shader can decode
// it. The format 0 clears the setting.
bool hachure_options_bind_sampler(struct HachureOptions *options, const char *name, uint32_t gl_format);

// Compiles the SkSL effect `source` in as the child with this name. NULL restores the child's default.
bool hachure_options_link_child(struct HachureOptions *options, const char *name, const char *source);

// Compiles a conversion for the CPU. `conversion` may be NULL, for the defaults.
struct HachureConverter *hachure_converter_compile(const struct HachureFrame *input,
                                                   const struct HachureFrame *output,
                                                   const struct HachureConversion *conversion);

// Sets a uniform, as `hachure_effect_set_uniform` does, in each of the converter's effects that has it. A name such as
// "2:gain" is for the second effect alone.
bool hachure_converter_set_uniform(struct HachureConverter *converter,
                                   const char *name,
                                   const double *numbers,
                                   size_t count);

// Copies other pixels, such as the next frame of a second video, into a child that had some when the converter was
// compiled. Its name picks the effects as a uniform's does.
bool hachure_converter_set_child(struct HachureConverter *converter,
                                 const char *name,
                                 const struct HachureBitmap *bitmap);

// Frees a converter.
void hachure_converter_free(struct HachureConverter *converter);

// Converts a frame, given as arrays of planes. All sizes are checked first, and no output may overlap another plane.
bool hachure_convert(struct HachureConverter *converter,
                     const struct HachureRows *input,
                     size_t input_planes,
                     const struct HachureRows *output,
                     size_t output_planes);

// In HLSL, MSL and WGSL, sets the slot for the sampler half of the combined sampler at a set and a binding.
bool hachure_options_remap_sampler(struct HachureOptions *options,
                                   uint32_t set,
                                   uint32_t binding,
                                   uint32_t new_set,
                                   uint32_t slot);

// In HLSL, MSL and WGSL, sets the slot of the push constants.
bool hachure_options_set_push_constant_slot(struct HachureOptions *options, uint32_t set, uint32_t slot);

// In HLSL, MSL and WGSL, sets the slot of the block in which the host supplies values.
bool hachure_options_set_host_slot(struct HachureOptions *options, uint32_t set, uint32_t slot);

// In HLSL, MSL and WGSL, names the entry point. NULL restores the default.
bool hachure_options_set_entry_name(struct HachureOptions *options, const char *name);

// In HLSL, sets the semantic of the vertex attribute at a location. NULL restores the default, which is `TEXCOORD`
// followed by the location.
bool hachure_options_set_semantic(struct HachureOptions *options, uint32_t location, const char *name);

// Makes the shader read the input attachment with this index from the colour output at this location, by framebuffer
// fetch. This works in MSL, and in GLSL if the driver offers framebuffer fetch.
bool hachure_options_fetch_attachment(struct HachureOptions *options, uint32_t index, uint32_t location);

// Compiles and links GLSL or SPIR-V sources in one step. Several GLSL sources of the same kind are combined into one
// stage.
struct HachureProgram *hachure_link(struct HachureCompiler *compiler,
                                    const struct HachureSource *sources,
                                    size_t count,
                                    const struct HachureOptions *options);

// Returns the code of one stage, or NULL if the program does not have that stage. It stays valid until the program is
// freed.
const struct HachureOutput *hachure_program_stage(const struct HachureProgram *program, HachureKind kind);

// Returns the reflection of the whole program as JSON, or NULL if HACHURE_OPTION_REFLECT was not set. It stays valid
// until the program is freed.
const char *hachure_program_reflection(const struct HachureProgram *program);

// Frees a program and its stages.
void hachure_program_free(struct HachureProgram *program);

// Compiles an effect to be drawn: SkSL, Shadertoy's, or a fragment shader that needs no vertices. `options` may be NULL.
struct HachureEffect *hachure_effect_new(struct HachureCompiler *compiler,
                                         const struct HachureSource *source,
                                         const struct HachureOptions *options);

// Frees an effect.
void hachure_effect_free(struct HachureEffect *effect);

// The name of a uniform, or NULL after the last. It lives as long as the effect.
const char *hachure_effect_uniform_name(const struct HachureEffect *effect, size_t index);

// How many numbers a uniform takes, or 0 after the last.
size_t hachure_effect_uniform_count(const struct HachureEffect *effect, size_t index);

// The name of a child, or NULL after the last. It lives as long as the effect.
const char *hachure_effect_child_name(const struct HachureEffect *effect, size_t index);

// Sets a uniform of floats or integers from a flat list. Matrices go by column, and there is no padding.
bool hachure_effect_set_uniform(struct HachureEffect *effect, const char *name, const double *numbers, size_t count);

// Copies pixels into a child. With a NULL name, they are the image that a colour filter reads.
bool hachure_effect_set_child(struct HachureEffect *effect, const char *name, const struct HachureBitmap *bitmap);

// Sets how a child is read. A change compiles the effect again.
bool hachure_effect_set_sampling(struct HachureEffect *effect,
                                 const char *name,
                                 HachureTile tile,
                                 HachureSampling sampling);

// Makes a transparent picture, for `hachure_effect_draw_into` to fill.
struct HachurePicture *hachure_picture_new(uint32_t width, uint32_t height);

// Frees a picture. The children that were set to it keep their pixels.
void hachure_picture_free(struct HachurePicture *picture);

// Sets a child to the pixels that a picture has now, without copying them.
bool hachure_effect_set_child_picture(struct HachureEffect *effect,
                                      const char *name,
                                      const struct HachurePicture *picture);

// Draws a pass on the CPU, keeping its floats and its alpha. The effect may be reading the same picture.
bool hachure_effect_draw_into(const struct HachureEffect *effect, struct HachurePicture *picture);

// Caps the threads of a draw, which by default takes up to one for each core.
bool hachure_effect_set_threads(struct HachureEffect *effect, size_t threads);

// Sets about how many operations a pixel may spend in loops. The default stops an endless loop in about a second.
bool hachure_effect_set_step_budget(struct HachureEffect *effect, uint64_t steps);

// Draws on the CPU, replacing every pixel.
bool hachure_effect_draw(const struct HachureEffect *effect, const struct HachureBitmap *bitmap);

// Returns the interface of a shader. HACHURE_OPTION_REFLECT must have been set. It stays valid until the output is
// freed.
const struct HachureInterface *hachure_output_interface(const struct HachureOutput *output);

// Returns the interface of a program's generated code, which is what the driver sees. HACHURE_OPTION_REFLECT must have
// been set. It stays valid until the program is freed.
const struct HachureInterface *hachure_program_interface(const struct HachureProgram *program);

// Returns the interface of a program as its sources declare it, from which a translation layer answers its
// application's queries. HACHURE_OPTION_REFLECT must have been set. It stays valid until the linked program is freed.
const struct HachureInterface *hachure_linked_interface(const struct HachureLinked *linked);

// Returns the resource with this index, or NULL if the index is past the end. Unused resources are included. It stays
// valid as long as the interface does.
const struct HachureResource *hachure_interface_resource(const struct HachureInterface *interface, size_t index);

// Returns the three dimensions of a compute shader's workgroup, or NULL if there is no workgroup. They stay valid as
// long as the interface does.
const uint32_t *hachure_interface_workgroup_size(const struct HachureInterface *interface);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* HACHURE_H */
