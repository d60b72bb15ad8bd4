#!/usr/bin/env python3
"""Passes all that compiles of a corpus through spirv-val and glslang: fuzz/validate.py glsl|sksl [SAMPLE]

It prints each kind of complaint once, with its count and its shortest input.
"""

import os
import random
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

FUZZ = Path(__file__).parent
# glslang takes longer to start than to check a shader.
BATCH = 200
# What is no fault of the output.
EXCUSED = re.compile(
    # The limits of glslang's imaginary driver.
    r"too large|not less than gl_Max|'texel offset' : value is out of range"
    # Extensions that it lacks, or lacks in these versions.
    r"|extension not supported: GL_(ARB_arrays_of_arrays|ARB_fragment_layer_viewport|EXT_clip_cull_distance)"
    r"|compute shaders require|'64-bit (unsigned )?integer' : not supported with this profile: es"
    # An index that the source has out of range too, but which only glslang folds.
    r"|index out of range"
)


def said(*command: str | Path) -> str:
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return (result.stdout + result.stderr or "it crashed") if result.returncode else ""


def spirv_complaints(modules: list[Path]) -> Iterator[tuple[Path, str]]:
    for module in modules:
        environment = module.stem.split(".", 2)[2]
        if complaint := said("spirv-val", "--target-env", environment, "--scalar-block-layout", module):
            yield module, complaint.splitlines()[0]


def glsl_complaints(shaders: list[Path]) -> Iterator[tuple[Path, str]]:
    for start in range(0, len(shaders), BATCH):
        report = said("glslangValidator", *shaders[start : start + BATCH])
        for name, complaint in re.findall(r"^(\S+)\n(?:WARNING.*\n)*ERROR: (.*)", report, re.MULTILINE):
            if not EXCUSED.search(complaint):
                yield Path(name), complaint


def main() -> int:
    target = sys.argv[1]
    folder = FUZZ / "work" / "outputs" / target
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    inputs = sorted((FUZZ / "work" / "corpus" / target).iterdir())
    inputs = random.sample(inputs, int(sys.argv[2])) if len(sys.argv) > 2 else inputs
    [binary] = FUZZ.glob(f"target/*/debug/{target}")
    variables = {"HACHURE_FUZZ_OUTPUTS": str(folder), "HACHURE_FUZZ_FINDINGS": str(folder.parent)}
    for start in range(0, len(inputs), BATCH):
        subprocess.run([binary, *inputs[start : start + BATCH]], env=os.environ | variables, capture_output=True, check=True)

    # The two levels often agree.
    outputs = list({path.read_bytes(): path for path in sorted(folder.glob("*.O?.*"), reverse=True)}.values())
    modules, shaders = ([path for path in outputs if (path.suffix == ".spv") == wanted] for wanted in (True, False))
    kinds: dict[str, list[tuple[Path, str]]] = defaultdict(list)
    for output, complaint in [*spirv_complaints(modules), *glsl_complaints(shaders)]:
        kinds[re.sub(r"'[^']*'|%?\w*\d+\w*", "", complaint)[:100]].append((output, complaint))
    for cases in sorted(kinds.values(), key=len, reverse=True):
        output, complaint = min(cases, key=lambda case: (folder / case[0].name.split(".")[0]).stat().st_size)
        print(f"{len(cases):5} {output.name}: {complaint}")
    print(f"{sum(map(len, kinds.values()))} of {len(outputs)} outputs are refused, from {len(inputs)} inputs")
    return 1 if kinds else 0


if __name__ == "__main__":
    sys.exit(main())
