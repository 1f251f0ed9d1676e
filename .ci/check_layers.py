"""Fails if a folder includes from one below it, or any but storage includes LMDB."""

import re
import sys
from pathlib import Path

LAYERS = [
    "src/base", "src/bson", "src/storage", "src/expr", "src/index", "src/catalog", "src/query",
    "src/ttl", "src/commands", "src/client", "src/wire", "src/transfer", "src/api", "shell", "cli",
]  # fmt: skip
RANKS = {Path(layer).name: rank for rank, layer in enumerate(LAYERS)}
INCLUDE = re.compile(r'^#include ["<]([^">]+)[">]', re.MULTILINE)


def is_allowed(layer: str, header: str) -> bool:
    if header in ("lmdb.h", "storage/lmdb.h"):
        return layer == "storage"
    folder = header.split("/")[0]
    return RANKS.get(folder, -1) <= RANKS[layer] and (layer, folder) != ("expr", "storage")


def main() -> int:
    faults = [
        f"{path} includes {header}"
        for layer in map(Path, LAYERS)
        for path in layer.rglob("*")
        if path.suffix in (".h", ".cpp")
        for header in INCLUDE.findall(path.read_text())
        if not is_allowed(layer.name, header)
    ]
    print(*faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
