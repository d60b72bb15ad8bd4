"""Times Skia's creation of runtime effects: each line of input lists kinds and sources, each of output their seconds."""

import json
import sys
import time

import skia

MAKERS = {
    "shader": skia.RuntimeEffect.MakeForShader,
    "color-filter": skia.RuntimeEffect.MakeForColorFilter,
    "blender": skia.RuntimeEffect.MakeForBlender,
}


def seconds(kind: str, source: str) -> float | None:
    make = MAKERS[kind]
    start = time.perf_counter()
    try:
        make(source)
    except RuntimeError:
        return None
    return time.perf_counter() - start


for line in sys.stdin:
    print(json.dumps([seconds(kind, source) for kind, source in json.loads(line)]), flush=True)
