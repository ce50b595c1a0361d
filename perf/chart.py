#!/usr/bin/env python3
"""Draws the README's chart, docs/speed.svg, from the tables in docs/performance.md. Run it when their figures change.

It takes every table that has both columns of a comparison, wherever they stand, under the heading of its section.
"""

from __future__ import annotations

import math
import re
from html import escape
from pathlib import Path
from typing import NamedTuple, Optional

DOCS = Path(__file__).resolve().parents[1] / "docs"


class Comparison(NamedTuple):
    title: str
    ours: str  # the headings of two columns of times
    theirs: str


COMPARISONS = (
    Comparison("fp16, against torch.compile", "oclnet fp16", "torch.compile"),
    Comparison("fp16, against cuDNN", "oclnet fp16", "cuDNN fp16"),
    Comparison("fp32, against cuDNN", "oclnet fp32", "cuDNN fp32"),
)

# For each network, how many times as fast oclnet is in each comparison, if that was measured.
Ratios = dict[str, list[Optional[float]]]

MARGIN, NAME_WIDTH, PANEL_WIDTH, LABEL_WIDTH, ROW_HEIGHT = 14, 190, 215, 55, 17
FASTER, SLOWER, INK = "#1f6fb5", "#d98a2b", "#24292f"


def cells(line: str) -> list[str]:
    return [re.sub(r"[*`]", "", cell).strip() for cell in line.strip()[1:-1].split("|")]


def ratio(row: dict[str, str], comparison: Comparison) -> float | None:
    try:
        return float(row[comparison.theirs]) / float(row[comparison.ours])
    except (KeyError, ValueError):
        return None


def read_sections(page: str) -> dict[str, Ratios]:
    sections: dict[str, Ratios] = {}
    section = ""
    for heading, table in re.findall(r"(?m)^#+ (.*)$|((?:^\|.*\n)+)", page + "\n"):
        if heading:
            section = heading
            continue
        columns, *rows = map(cells, table.splitlines())
        for row in rows:
            ratios = [ratio(dict(zip(columns, row)), comparison) for comparison in COMPARISONS]
            if any(ratios):
                sections.setdefault(section, {})[row[0]] = ratios
    for index, comparison in enumerate(COMPARISONS):
        if not any(ratios[index] for networks in sections.values() for ratios in networks.values()):
            raise ValueError(f'no table has times under both "{comparison.ours}" and "{comparison.theirs}"')
    return sections


def text(x: float, y: float, words: str, bold: bool = False) -> str:
    weight = ' font-weight="bold"' if bold else ""
    return f'<text x="{x:.0f}" y="{y:.0f}"{weight}>{escape(words, quote=False)}</text>'


def bar(left: float, baseline: float, value: float, unit: float) -> list[str]:
    colour = FASTER if value >= 1 else SLOWER
    return [
        f'<rect x="{left}" y="{baseline - 10}" width="{value * unit:.1f}" height="11" fill="{colour}"/>',
        text(left + max(value, 1) * unit + 4, baseline, f"{value:.2f}×"),
    ]


def chart(page: str) -> str:
    sections = read_sections(page)
    largest = max(value or 0 for networks in sections.values() for ratios in networks.values() for value in ratios)
    unit = (PANEL_WIDTH - LABEL_WIDTH) / math.ceil(largest)
    lefts = [MARGIN + NAME_WIDTH + index * PANEL_WIDTH for index in range(len(COMPARISONS))]

    y = MARGIN + 10
    shapes = [text(MARGIN, y, "Speed relative to PyTorch. Longer is faster, and the lines mark equal speed.", bold=True)]
    y += 2 * ROW_HEIGHT
    shapes += [text(left, y, comparison.title, bold=True) for left, comparison in zip(lefts, COMPARISONS)]
    for section, networks in sections.items():
        shapes.append(text(MARGIN, y, section, bold=True))
        top = y + 5
        for name, ratios in networks.items():
            y += ROW_HEIGHT
            shapes.append(text(MARGIN, y, name))
            for left, value in zip(lefts, ratios):
                shapes += bar(left, y, value, unit) if value else []
        shapes += [f'<path d="M{left + unit:.1f} {top}V{y + 4}" stroke="{INK}"/>' for left in lefts]
        y += ROW_HEIGHT + 8

    width, height = lefts[-1] + PANEL_WIDTH, y - ROW_HEIGHT + 8
    opening = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" height="{height}"',
        f'     font-family="Helvetica, Arial, sans-serif" font-size="12" fill="{INK}">',
        f'<rect width="{width}" height="{height}" fill="white"/>',
    ]
    return "\n".join([*opening, *shapes, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(chart((DOCS / "performance.md").read_text("utf-8")), "utf-8")
