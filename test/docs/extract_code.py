"""Writes the manual's C++ as two source files, whose errors point at the manual's own lines.

    extract_code.py PROGRAMS.cpp FRAGMENTS.cpp

A block with `int main` is a program, and sees only what it includes. One under `<!-- from PATH -->` quotes that file,
which pages_test.py checks. Any other is the body of a function, and sees context.hpp.
"""

import re
import sys
from pathlib import Path

from pages import Block, cpp_blocks

INCLUDE = re.compile(r"^#include.*$", re.M)


def enclosed(block: Block, opening: str) -> str:
    """The block's includes, and then the rest of it between braces."""
    lines = [*INCLUDE.findall(block.code), opening + " {"]
    lines += [f'#line {block.line} "{block.file.as_posix()}"', INCLUDE.sub("", block.code), "}"]
    if re.search(r"\bdnn::", block.code):
        lines = ["#ifdef OCLNET_WITH_DNN", *lines, "#endif"]
    return "\n".join(lines) + "\n"


def main(programs_file: str, fragments_file: str) -> None:
    programs, fragments = "", '#include "docs/context.hpp"\n'
    for number, block in enumerate(cpp_blocks()):
        if block.origin:
            continue
        if "int main(" in block.code:
            programs += enclosed(block, f"namespace program{number}")
        else:
            fragments += enclosed(block, f"void fragment{number}()")
    Path(programs_file).write_text(programs, encoding="utf-8")
    Path(fragments_file).write_text(fragments, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
