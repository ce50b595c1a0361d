#!/usr/bin/env python3
"""Prints the results of `perf_oclnet --gtest_output=xml:FILE` as Markdown tables.

Times are medians in milliseconds. The ratio after a peer's time is that time over oclnet's: above 1, oclnet is faster.
"""

import argparse
import statistics
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

Times = dict[str, float]


def times_of(case: ElementTree.Element) -> Times:
    """Milliseconds by the name of what was timed."""
    values = {item.attrib["name"]: item.attrib["value"] for item in case.iter("property")}
    return {
        key.removesuffix("median").rstrip("_") or "oclnet": 1e3 * float(value) / float(values["frequency"])
        for key, value in values.items()
        if key.endswith("median") and "frequency" in values
    }


def ratio(times: Times, peer: str) -> float | None:
    return times[peer] / times["oclnet"] if peer != "oclnet" and peer in times else None


def cell(times: Times, column: str) -> str:
    if column not in times:
        return ""
    time = f"{times[column]:.3g}" if times[column] < 1000 else f"{times[column]:.0f}"
    factor = ratio(times, column)
    return time if factor is None else f"{time} ({factor:.2f}×)"


def print_table(name: str, cases: dict[str, Times]) -> None:
    columns = list(dict.fromkeys(column for times in cases.values() for column in times))
    rows = [[name, *columns], ["---", *["--:"] * len(columns)]]
    rows += [[case, *(cell(times, column) for column in columns)] for case, times in cases.items()]
    ratios = [[factor for times in cases.values() if (factor := ratio(times, column))] for column in columns]
    for label, summary in (("geometric mean", statistics.geometric_mean), ("lowest", min)):
        rows.append([label, *(f"{summary(factors):.2f}×" if factors else "" for factors in ratios)])
    print()
    for row in rows:
        print("| " + " | ".join(row) + " |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--only", default="", metavar="TEXT", help="keep cases with this in their parameters")
    arguments = parser.parse_args()
    try:
        results = ElementTree.parse(arguments.file).getroot()
    except (OSError, ElementTree.ParseError) as error:
        parser.exit(1, f"{arguments.file}: {error}\n")

    tests: dict[str, dict[str, Times]] = defaultdict(dict)
    for case in results.iter("testcase"):
        parameters = case.get("value_param", "").strip("()").replace('"', "")
        if arguments.only in parameters and (times := times_of(case)):
            tests[case.attrib["name"].split("/")[0]][parameters] = times
    print(f"{results.get('device')}, OpenCV {results.get('cv_version')}")
    for name, cases in tests.items():
        print_table(name, cases)


if __name__ == "__main__":
    main()
