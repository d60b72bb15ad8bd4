#!/usr/bin/env python3
"""Starts the fuzzers' corpora from the shaders and pictures in some folders: fuzz/seed.py FOLDER..."""

import hashlib
import sys
from pathlib import Path

CORPORA = Path(__file__).parent / "work" / "corpus"
MAX_BYTES = {"spirv": 8192, "glsl": 4096, "sksl": 4096, "picture": 4096}
# For each extension, its target and the place of its kind in src/shader.rs.
EXTENSIONS = {
    ".spv": ("spirv", 0),
    ".vert": ("glsl", 1),
    ".tesc": ("glsl", 2),
    ".tese": ("glsl", 3),
    ".geom": ("glsl", 4),
    ".frag": ("glsl", 5),
    ".glsl": ("glsl", 0),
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
    add("cube", b'TITLE "a"\nLUT_3D_SIZE 2\nDOMAIN_MIN 0 0 0\nDOMAIN_MAX 1 2 1\n' + b"0 .5 1e0\n" * 8)
    add("cube", b"# b\r\nLUT_1D_SIZE 2\r\nLUT_1D_INPUT_RANGE 0 2\r\nLUT_3D_SIZE 2\r\n" + b"0 1 -1\r\n" * 10)
    for path in (path for folder in sys.argv[1:] for path in Path(folder).rglob("*")):
        if path.suffix in (".png", ".jpg", ".icc") and path.stat().st_size <= MAX_BYTES["picture"]:
            add("picture", path.read_bytes())
        if path.suffix in EXTENSIONS and path.is_file():
            target, kind = EXTENSIONS[path.suffix]
            seed = path.read_bytes() + bytes([kind, 0, 0])
            if len(seed) <= MAX_BYTES[target]:
                add(target, seed)


if __name__ == "__main__":
    main()
