"""Holds the manual against the tree: its links, its quotations, its messages and its flags."""

import os
import re
import runpy
import subprocess
import unittest
from pathlib import Path

from pages import FENCED, ROOT, cpp_blocks, pages, prose, read

COMMAND = os.environ.get("OCLNET_COMMAND")
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z0-9-]*")


def anchors(page: Path) -> set[str]:
    headings = re.findall(r"(?m)^#+ (.*)$", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page: Path) -> list[tuple[Path, str]]:
    """The file and the anchor of each link into the tree."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in targets]


def words(code: str) -> str:
    return " ".join(code.split())


def help_of(*subcommand: str) -> str:
    return subprocess.run([str(COMMAND), *subcommand, "--help"], capture_output=True, check=True, text=True).stdout


class Manual(unittest.TestCase):
    def test_links_lead_somewhere(self) -> None:
        for page in pages():
            for file, anchor in links(page):
                with self.subTest(page=page.name, file=file, anchor=anchor):
                    self.assertTrue(file.exists())
                    self.assertTrue(not anchor or anchor in anchors(file))

    def test_the_readme_links_every_page(self) -> None:
        linked = {file for file, _ in links(ROOT / "README.md")}
        self.assertEqual(set(ROOT.glob("docs/*.md")) - linked, set())

    def test_the_files_that_it_names_exist(self) -> None:
        bases = [ROOT, ROOT / "modules/oclnet/src"]
        folders = {entry.name for base in bases for entry in base.iterdir()} - {"build", "models"}
        for page in pages():
            for folder, rest in re.findall(r"`([\w.]+)/([\w./-]+)[` ]", prose(page)):
                with self.subTest(page=page.name, path=f"{folder}/{rest}"):
                    self.assertTrue(folder not in folders or any((base / folder / rest).exists() for base in bases))

    def test_every_block_names_its_language(self) -> None:
        """C++ in a block that is marked otherwise would not be compiled."""
        for page in pages():
            languages = {match["language"] for match in FENCED.finditer(read(page))}
            self.assertLessEqual(languages, {"cpp", "cmake", "python", "sh", "json", "text"}, page.name)

    def test_quoted_code_is_in_its_file(self) -> None:
        for block in cpp_blocks():
            if block.origin:
                with self.subTest(page=block.file.name, line=block.line):
                    self.assertTrue(words(block.code) in words(read(ROOT / block.origin)))

    def test_quoted_messages_are_in_the_sources(self) -> None:
        files = [*ROOT.glob("modules/oclnet/src/**/*.cpp"), *ROOT.glob("apps/**/*.cpp")]
        sources = re.sub(r'"\s+"', "", "".join(map(read, files)))
        cells = re.findall(r"(?m)^\| (`[^|]*`) \|", prose(ROOT / "docs/troubleshooting.md"))
        self.assertTrue(cells)
        for message in re.findall(r"`([^`]*)`", "".join(cells)):
            with self.subTest(message=message):
                self.assertTrue(all(part in sources for part in message.split("…")))

    def test_the_chart_shows_the_measured_figures(self) -> None:
        chart = runpy.run_path(str(ROOT / "perf/chart.py"))["chart"]
        is_current = chart(read(ROOT / "docs/performance.md")) == read(ROOT / "docs/speed.svg")
        self.assertTrue(is_current, "run perf/chart.py")

    @unittest.skipUnless(COMMAND, "the command is not built")
    def test_it_has_the_flags_of_the_command_and_no_others(self) -> None:
        subcommands = re.findall(r"(?m)^  ([a-z]+)  ", help_of())
        offered = set(FLAG.findall(help_of() + "".join(map(help_of, subcommands))))
        described = set(FLAG.findall(read(ROOT / "docs/command.md") + read(ROOT / "docs/upscaling.md")))
        self.assertEqual(described, offered)


if __name__ == "__main__":
    unittest.main()
