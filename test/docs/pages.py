"""The manual's pages and the public headers, read as text."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(r"^(?:<!-- from (?P<origin>\S+) -->\n)?```(?P<language>\w*)\n(?P<code>.*?)^```$", re.M | re.S)
DOXYGEN_CODE = re.compile(r"@code\n(?P<code>.*?)^[ /!]*@endcode", re.M | re.S)


@dataclass
class Block:
    """Some C++, with the place of its first line."""

    file: Path
    line: int
    code: str
    origin: str | None = None  # the source file that it quotes


def read(file: Path) -> str:
    return file.read_text(encoding="utf-8")


def pages() -> list[Path]:
    others = ("README.md", "CHANGELOG.md", "CONTRIBUTING.md", "models/README.md")
    return [*(ROOT / name for name in others), *sorted(ROOT.glob("docs/*.md"))]


def prose(page: Path) -> str:
    """A page without its code blocks."""
    return FENCED.sub("", read(page))


def line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start("code")) + 1


def cpp_blocks() -> list[Block]:
    blocks = []
    for page in pages():
        for match in FENCED.finditer(read(page)):
            if match["language"] == "cpp":
                blocks.append(Block(page, line_of(match), match["code"], match["origin"]))
    for header in sorted(ROOT.glob("modules/oclnet/include/**/*.hpp")):
        for match in DOXYGEN_CODE.finditer(read(header)):
            blocks.append(Block(header, line_of(match), re.sub(r"(?m)^ *//!", "", match["code"])))
    return blocks
