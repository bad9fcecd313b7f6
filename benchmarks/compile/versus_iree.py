"""Times `kiln compile` beside `iree-compile`, and prints a Markdown table."""

import argparse
import mmap
import re
import shutil
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import Run, Server, fastest, peak_bytes, run, server

# IREE's documented flags, and a stack limit that admits transformers.
IREE_FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-stack-allocation-limit=1048576",
    "--iree-opt-level=O2",
    "--iree-opt-data-tiling",
]


@dataclass
class Row:
    name: str
    iree: Run
    cold: Run
    tcp: Run
    retrained: Run
    edited: Run
    peak_bytes: int


def retrain(text: mmap.mmap, attempt: int) -> None:
    """Changes the first element of each blob of floats, in bits that bf16 has too."""
    start = text.find(b"dialect_resources")
    while (start := text.find(b'"0x04000000', start + 1)) >= 0:
        text[start + 16] = ord(f"{int(chr(text[start + 16]), 16) ^ 1 << attempt:X}")


def edit(text: mmap.mmap, attempt: int) -> None:
    """Changes one op: the last sum of floats that is left becomes a difference."""
    if (place := text.rfind(b"arith.addf")) >= 0:
        text[place : place + 10] = b"arith.subf"


def recompile(
    kilnd: Server, module: Path, cpu: str, tries: int, change: Callable[[mmap.mmap, int], None]
) -> Run:
    def attempt(number: int) -> Run:
        with module.open("r+b") as file, mmap.mmap(file.fileno(), 0) as text:
            change(text, number)
            text.flush()
        return kilnd.compile(module, "--cpu", cpu, "--time-report")

    return fastest(map(attempt, range(tries)))


def measure(module: Path, iree: str, cpu: str, tries: int) -> Row:
    with server() as kilnd:
        cold_flags = ["--cpu", cpu, "--no-cache"]
        kilnd.compile(module, *cold_flags)
        cold = fastest(kilnd.compile(module, *cold_flags) for _ in range(tries))
        peak = cold.peak_bytes + peak_bytes(kilnd.pid)
        tcp = fastest(kilnd.compile(module, *cold_flags, tcp=True) for _ in range(tries))

        target = f"--iree-llvmcpu-target-cpu={'host' if cpu == 'native' else cpu}"
        command = [iree, str(module), *IREE_FLAGS, target, f"-o={kilnd.folder}/model.vmfb"]
        peer = fastest(run(command) for _ in range(tries))

        copy = Path(shutil.copyfile(module, kilnd.folder / "model.mlir"))
        kilnd.compile(copy, "--cpu", cpu)
        retrained = recompile(kilnd, copy, cpu, tries, retrain)
        edited = recompile(kilnd, copy, cpu, 1, edit)
    name = module.parent.name if module.stem == "model" else module.stem
    return Row(name, peer, cold, tcp, retrained, edited, peak)


def kernels_compiled(run: Run) -> str:
    """A dash if the module did not change."""
    counts = re.search(r"(\d+) kernels? compiled and (\d+) reused", run.output)
    return f"{counts[1]} of {int(counts[1]) + int(counts[2])}" if counts else "–"


def print_row(row: Row) -> None:
    def timed(run: Run) -> str:
        return f"{run.seconds * 1e3:.0f} ({row.iree.seconds / run.seconds:.1f}x)"

    rebuilt = kernels_compiled(row.retrained)
    cells = [row.name, f"{row.iree.seconds * 1e3:.0f}", timed(row.cold), timed(row.tcp)]
    cells += ["–" if rebuilt == "–" else timed(row.retrained), rebuilt]
    cells += [kernels_compiled(row.edited), f"{row.peak_bytes >> 20} / {row.iree.peak_bytes >> 20}"]
    print("|", " | ".join(cells), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", type=Path, nargs="+", help="MLIR text")
    parser.add_argument("--iree", required=True, help="the iree-compile binary, not its wrapper")
    parser.add_argument("--cpu", default="native")
    parser.add_argument("--tries", type=int, default=3, choices=range(1, 5))
    arguments = parser.parse_args()

    print(
        "| Module | IREE, ms | Cold | Cold, TCP | New weights | Their kernels compiled "
        "| One op edited | Peak MiB, kiln / IREE |\n|---|--:|--:|--:|--:|--:|--:|--:|"
    )
    rows = []
    for module in arguments.modules:
        rows.append(measure(module, arguments.iree, arguments.cpu, arguments.tries))
        print_row(rows[-1])
    ratios = [
        [row.iree.seconds / row.cold.seconds for row in rows],
        [row.iree.seconds / row.tcp.seconds for row in rows],
        [
            row.iree.seconds / row.retrained.seconds
            for row in rows
            if kernels_compiled(row.retrained) != "–"
        ],
    ]
    means = [f"{statistics.geometric_mean(column):.1f}x" if column else "–" for column in ratios]
    print("| geometric mean | |", " | ".join(means), "| | | |")


if __name__ == "__main__":
    main()
