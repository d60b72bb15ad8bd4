"""Draws runtime effects with Skia's CPU back end and times it, for `skia.rs`.

Each line of standard input is a job as JSON. The answer is a line with the seconds taken, then the pixels.
"""

import json
import struct
import sys
import time
from typing import Any

import skia

SRGB = skia.ColorSpace.MakeSRGB()
Job = dict[str, Any]


def image_shader(side: int) -> skia.Shader:
    """Reads a picture from standard input."""
    pixels = sys.stdin.buffer.read(side * side * 4)
    image = skia.Image.frombytes(pixels, (side, side), skia.kRGBA_8888_ColorType, skia.kPremul_AlphaType, SRGB)
    return image.makeShader(skia.TileMode.kClamp, skia.TileMode.kClamp, skia.SamplingOptions(skia.FilterMode.kLinear))


def make_paint(job: Job, images: dict[str, skia.Shader]) -> skia.Paint:
    is_filter = job["kind"] == "color-filter"
    effect = (skia.RuntimeEffect.MakeForColorFilter if is_filter else skia.RuntimeEffect.MakeForShader)(job["source"])
    packed = b""
    for uniform in effect.uniforms():
        values = job["uniforms"][uniform.name]
        is_int = "Int" in uniform.type.name
        packed += struct.pack(f"<{len(values)}{'i' if is_int else 'f'}", *map(int if is_int else float, values))
    data = skia.Data.MakeWithCopy(packed) if packed else skia.Data.MakeEmpty()
    child = skia.RuntimeEffectChildPtr
    children = skia.VectorRuntimeEffectChildPtr(
        [child(images[each.name]) if each.name in images else child() for each in effect.children()]
    )
    paint = skia.Paint(BlendMode=skia.BlendMode.kSrc)
    if is_filter:
        paint.setShader(images["sk_Input"])
        paint.setColorFilter(effect.makeColorFilter(data, skia.SpanRuntimeEffectChildPtr(children)))
    else:
        paint.setShader(effect.makeShader(data, skia.SpanRuntimeEffectChildPtr(children)))
    return paint


def serve(job: Job) -> None:
    side = job["side"]
    images = {name: image_shader(side) for name in job["pictures"]}
    info = skia.ImageInfo.Make(side, side, skia.kRGBA_8888_ColorType, skia.kPremul_AlphaType, SRGB)
    pixels = bytearray(b"\1" * (side * side * 4))
    surface = skia.Surface.MakeRasterDirect(info, pixels)
    canvas = surface.getCanvas()
    start = time.perf_counter()
    paint = make_paint(job, images)
    if not job["compiles"]:
        start = time.perf_counter()
    canvas.drawPaint(paint)
    sys.stdout.buffer.write(f"{time.perf_counter() - start}\n".encode() + pixels)
    sys.stdout.buffer.flush()


for line in iter(sys.stdin.buffer.readline, b""):
    serve(json.loads(line))
