"""Builds what write_programs wrote, with the vendors' compilers. scripts/gpu-compilers is the way to run it."""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Result:
    program: Path
    options: str
    registers: int = 0
    spilled_bytes: int = 0
    error: str = ""


def run_unpacked(root: Path, pattern: str, arguments: list[str]) -> subprocess.CompletedProcess[str]:
    """Runs a program of an unpacked Debian, on that one's C library."""
    libraries = root / "usr/lib/x86_64-linux-gnu"
    loader = [str(libraries / "ld-linux-x86-64.so.2"), "--library-path", str(libraries)]
    return subprocess.run([*loader, str(next(root.glob(pattern))), *arguments], capture_output=True, text=True)


def build_for_intel(work: Path, program: Path, options: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["compile", "-file", str(program), "-device", program.parent.name, "-options", options]
        done = run_unpacked(work / "intel", "usr/bin/ocloc*", [*arguments, "-out_dir", folder])
        if done.returncode != 0:
            raise RuntimeError(done.stdout + done.stderr)
        # The binary has a section of YAML.
        binary = next(Path(folder).glob("*.bin")).read_bytes().decode("latin-1")
        return "\n".join(re.findall(r"(?:grf_count|spill_size): +\d+", binary))


def build_for_amd(work: Path, program: Path, options: str) -> str:
    resources = next((work / "amd").glob("usr/lib/llvm-*/lib/clang/*"))
    arguments = ["-no-canonical-prefixes", "-fintegrated-cc1", f"-resource-dir={resources}", "-x", "cl", "-O3", "-S"]
    arguments += ["-target", "amdgcn-amd-amdhsa", f"-mcpu={program.parent.name}", "-o", "-", str(program)]
    arguments += [f"--rocm-device-lib-path={resources}/amdgcn/bitcode", *options.split()]
    done = run_unpacked(work / "amd", "usr/lib/llvm-*/bin/clang-[0-9]*", arguments)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return "\n".join(re.findall(r"vgpr_(?:spill_)?count: +\d+", done.stdout))


def build(work: Path, program: Path) -> Result:
    result = Result(program, program.read_text().partition("\n")[0].removeprefix("// "))
    device = program.parent.name
    # A program's name holds the hash of its text, so an earlier run's figures still hold.
    kept = work / "figures" / device / program.stem
    if not kept.exists():
        try:
            figures = (build_for_amd if device.startswith("gfx") else build_for_intel)(work, program, result.options)
        except RuntimeError as error:
            result.error = str(error)
            return result
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(figures)

    def largest(name: str) -> int:
        return max(map(int, re.findall(name + r": +(\d+)", kept.read_text())), default=0)

    result.registers = largest("(?:grf|vgpr)_count")
    result.spilled_bytes = largest("spill_size") + 4 * largest("vgpr_spill_count")
    if result.registers == 0:
        result.error = "the compiler's output names no registers"
    return result


def kernel_of(program: Path) -> str:
    return program.stem.rpartition("-")[0]


def report(results: list[Result]) -> None:
    groups = defaultdict(list)
    for result in results:
        groups[result.program.parent.name, kernel_of(result.program)].append(result)
    print(f"{'device':8} {'kernel':18} programs  most registers  most bytes spilled")
    for (device, kernel), group in sorted(groups.items()):
        registers, spilled = max(one.registers for one in group), max(one.spilled_bytes for one in group)
        print(f"{device:8} {kernel:18} {len(group):8} {registers:15} {spilled:19}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--devices", type=lambda names: names.split(","))
    parser.add_argument("--kernels", type=lambda names: names.split(","))
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    programs = [
        program
        for program in sorted(args.work.glob("programs/*/*.cl"))
        if (not args.devices or program.parent.name in args.devices)
        and (not args.kernels or kernel_of(program) in args.kernels)
    ]
    if not programs:
        parser.error("no program is for those devices and kernels")
    print(f"== Building {len(programs)} programs", file=sys.stderr)
    with ThreadPoolExecutor(args.jobs) as pool:
        results = list(pool.map(lambda program: build(args.work, program), programs))

    report(results)
    faulty = [result for result in results if result.error or result.spilled_bytes]
    for result in faulty:
        print(f"\n{result.program} {result.options}\n  {result.error or f'spills {result.spilled_bytes} bytes'}")
    print(f"\n{len(results) - len(faulty)} of {len(results)} programs build without a spill")
    return 1 if faulty else 0


if __name__ == "__main__":
    sys.exit(main())
