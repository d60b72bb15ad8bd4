//! The words that FXC and DXC keep, and those that the text needs for itself.

use hachure_text::reserved::{Reserved, Words, is_of_clang, without_shape};

const KEYWORDS: &str = "alignas alignof asm asm_fragment auto break case catch cbuffer centroid char class column_major \
compile compile_fragment const const_cast constexpr continue decltype default delete discard do dynamic_cast else enum \
explicit export extern false for friend fxgroup globallycoherent goto groupshared if in indices inline inout interface \
line lineadj linear long matrix mutable namespace new nointerpolation noperspective NULL nullptr operator out \
packoffset pass payload pixelfragment point precise primitives private protected public register reinterpret_cast \
return row_major sample sampler sampler1D sampler2D sampler3D samplerCUBE sampler_state shared short signed sizeof snorm \
stateblock stateblock_state static static_assert static_cast string struct switch tbuffer technique technique10 \
technique11 template texture this throw triangle triangleadj true try typedef typeid typename typeof uniform union unorm \
unsigned using vector vertexfragment vertices virtual void volatile while defined center reordercoherent \
texture1D texture2D texture3D textureCUBE \
AppendStructuredBuffer BlendState Buffer ByteAddressBuffer CompileShader ComputeShader ConstantBuffer \
ConsumeStructuredBuffer DepthStencilState DepthStencilView DomainShader GeometryShader HullShader InputPatch LineStream \
OutputPatch PixelShader PointStream RasterizerState RayDesc RayQuery RenderTargetView RWBuffer RWByteAddressBuffer \
RWStructuredBuffer SamplerComparisonState SamplerState StructuredBuffer TriangleStream VertexShader \
RaytracingAccelerationStructure ResourceDescriptorHeap SamplerDescriptorHeap TextureBuffer TextureCube \
TextureCubeArray Texture1D Texture1DArray Texture2D Texture2DArray Texture2DMS Texture2DMSArray Texture3D \
RWTexture1D RWTexture1DArray RWTexture2D RWTexture2DArray RWTexture2DMS RWTexture2DMSArray RWTexture3D vk dx hlsl std";

const FUNCTIONS: &str = "Inputs Outputs Patch input output patch stream location run_patch patch_constants \
pack_halves unpack_halves double_from words_of \
abs acos all and any asdouble asfloat asfloat16 asin asint asint16 asuint asuint16 atan atan2 ceil clamp clip cos cosh \
countbits cross ddx ddx_coarse ddx_fine ddy ddy_coarse ddy_fine degrees determinant distance dot dst exp exp2 f16tof32 \
f32tof16 faceforward firstbithigh firstbitlow floor fma fmod frac frexp fwidth isfinite isinf isnan ldexp length lerp \
lit log log10 log2 mad max min modf mul noise normalize or pow printf radians rcp reflect refract reversebits round \
rsqrt saturate select sign sin sincos sinh smoothstep sqrt step tan tanh transpose trunc abort \
AllMemoryBarrier AllMemoryBarrierWithGroupSync DeviceMemoryBarrier DeviceMemoryBarrierWithGroupSync GroupMemoryBarrier \
GroupMemoryBarrierWithGroupSync EvaluateAttributeAtSample EvaluateAttributeCentroid EvaluateAttributeSnapped \
GetRenderTargetSamplePosition IsHelperLane NonUniformResourceIndex QuadAny QuadAll Barrier TraceRay \
CheckAccessFullyMapped D3DCOLORtoUBYTE4 dot2add dot4add_i8packed dot4add_u8packed msad4 isnormal tex1D tex2D tex3D texCUBE";

#[rustfmt::skip]
const SCALARS: [&[u8]; 24] = [
    b"bool", b"int", b"uint", b"dword", b"half", b"float", b"double", b"min10float", b"min16float", b"min12int",
    b"min16int", b"min16uint", b"int8_t", b"uint8_t", b"int16_t", b"uint16_t", b"int32_t", b"uint32_t", b"int64_t",
    b"uint64_t", b"float16_t", b"float32_t", b"float64_t", b"fixed",
];

/// FXC takes these in any case.
const CASELESS: [&[u8]; 10] = [
    b"asm",
    b"decl",
    b"pass",
    b"technique",
    b"texture",
    b"matrix",
    b"vector",
    b"string",
    b"pixelshader",
    b"vertexshader",
];
const INTRINSICS: [&[u8]; 7] =
    [b"WaveMatch", b"WaveMultiPrefix", b"WaveActive", b"WavePrefix", b"WaveGet", b"WaveRead", b"QuadRead"];

/// The starts of the names that DXC declares for rays, nodes, feedback, packed bytes and ordered views.
#[rustfmt::skip]
const DECLARED: [&str; 16] = [
    "RAY_FLAG_", "RAYQUERY_FLAG_", "RAYTRACING_", "COMMITTED_", "CANDIDATE_", "HIT_KIND_", "SAMPLER_FEEDBACK_",
    "STATE_OBJECT_", "BuiltInTriangle", "FeedbackTexture", "RasterizerOrdered", "SubpassInput", "pack_clamp_",
    "unpack_u8", "unpack_s8", "EmptyNode",
];
#[rustfmt::skip]
const DECLARED_ENDS: [&str; 8] = [
    "NodeInputRecord", "NodeInputRecords", "NodeOutputRecords", "NodeOutput", "NodeOutputArray", "_t4_packed", "pack_u8", "pack_s8",
];

fn is_of_dxc(word: &[u8]) -> bool {
    let is_flag = || {
        matches!(
            word,
            b"UAV_MEMORY" | b"GROUP_SHARED_MEMORY" | b"NODE_INPUT_MEMORY" | b"NODE_OUTPUT_MEMORY" | b"ALL_MEMORY"
        ) || matches!(word, b"GROUP_SYNC" | b"GROUP_SCOPE" | b"DEVICE_SCOPE" | b"REORDER_SCOPE")
    };
    word.len() >= 7
        && (DECLARED.iter().any(|start| word.starts_with(start.as_bytes()))
            || DECLARED_ENDS.iter().any(|end| word.ends_with(end.as_bytes()))
            || is_flag())
}

fn families(word: &[u8]) -> Option<Reserved> {
    let is_type = SCALARS.contains(&without_shape(word)) || matches!(word, b"DWORD" | b"FLOAT");
    let is_function = word.starts_with(b"Interlocked") || INTRINSICS.iter().any(|start| word.starts_with(start));
    match is_type || is_of_clang(word) || is_of_dxc(word) || CASELESS.iter().any(|each| each.eq_ignore_ascii_case(word))
    {
        true => Some(Reserved::Keyword),
        false => (is_function || word == b"WaveIsFirstLane").then_some(Reserved::Function),
    }
}

pub(crate) static WORDS: Words = Words::new(KEYWORDS, FUNCTIONS, families).like_cpp();
