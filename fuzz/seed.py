#!/usr/bin/env python3
"""Starts the fuzzers' corpora from the shaders in some folders: fuzz/seed.py FOLDER..."""

import hashlib
import sys
from pathlib import Path

CORPORA = Path(__file__).parent / "work" / "corpus"
MAX_BYTES = {"spirv": 8192, "glsl": 4096, "sksl": 4096}
# For each extension, its target and the place of its kind in src/shader.rs.
EXTENSIONS = {
    ".spv": ("spirv", 0),
    ".vert": ("glsl", 1),
    ".tesc": ("glsl", 2),
    ".tese": ("glsl", 3),
    ".geom": ("glsl", 4),
    ".frag": ("glsl", 5),
    ".comp": ("glsl", 6),
    ".task": ("glsl", 10),
    ".mesh": ("glsl", 11),
    ".rgen": ("glsl", 12),
    ".rint": ("glsl", 13),
    ".rahit": ("glsl", 14),
    ".rchit": ("glsl", 15),
    ".rmiss": ("glsl", 16),
    ".rcall": ("glsl", 17),
    ".sksl": ("sksl", 0),
    ".compute": ("sksl", 6),
    ".rts": ("sksl", 7),
    ".rtcf": ("sksl", 8),
    ".rtb": ("sksl", 9),
}


def add(target: str, seed: bytes) -> None:
    (CORPORA / target).mkdir(parents=True, exist_ok=True)
    (CORPORA / target / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


def main() -> None:
    for space in [b"420jpeg", b"422p10", b"444alpha", b"mono16"]:
        add("y4m", b"YUV4MPEG2 W2 H4 F30000:1001 Ip A1:1 C" + space + b"\nFRAME\n" + bytes(64))
    for path in (path for folder in sys.argv[1:] for path in Path(folder).rglob("*")):
        if path.suffix in EXTENSIONS and path.is_file():
            target, kind = EXTENSIONS[path.suffix]
            seed = path.read_bytes() + bytes([kind, 0, 0])
            if len(seed) <= MAX_BYTES[target]:
                add(target, seed)


if __name__ == "__main__":
    main()
