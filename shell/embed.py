"""Writes the C++ table of the shell's scripts: embed.py OUTPUT FILE..."""

import sys
from pathlib import Path


def main(output: str, *files: str) -> None:
    rows = "".join(
        f'    {{"{path.name}", R"embedded({path.read_text("utf-8")})embedded"}},\n'
        for path in map(Path, files)
    )
    Path(output).write_text(
        '#include "shell/scripts.h"\n\n'
        "namespace sheaf::shell {\n\n"
        f"constexpr Script kRows[] = {{\n{rows}}};\n\n"
        "constinit const std::span<const Script> kScripts = kRows;\n\n"
        "}\n",
        "utf-8",
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
