"""Times `kiln compile` beside `iree-compile`, and prints Markdown tables of time and memory."""

import argparse
import mmap
import re
import shutil
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from measure import Run, fastest, run, server
from memory import Usage, peak_during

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
    cold_peak: Usage
    retrained_peak: Usage
    iree_peak: Usage


def retrain(text: mmap.mmap, attempt: int) -> None:
    """Changes the first element of each blob of floats, in bits that bf16 has too."""
    start = text.find(b"dialect_resources")
    while (start := text.find(b'"0x04000000', start + 1)) >= 0:
        text[start + 16] = ord(f"{int(chr(text[start + 16]), 16) ^ 1 << attempt:X}")


def edit(text: mmap.mmap, attempt: int) -> None:
    """Changes one op: the last sum of floats that is left becomes a difference."""
    if (place := text.rfind(b"arith.addf")) >= 0:
        text[place : place + 10] = b"arith.subf"


def measure(module: Path, iree: str, cpu: str, tries: int) -> Row:
    with server() as kilnd:
        cold_flags = ["--cpu", cpu, "--no-cache"]
        kilnd.compile(module, *cold_flags)
        cold = fastest(kilnd.compile(module, *cold_flags) for _ in range(tries))
        cold_peak = peak_during(lambda: kilnd.compile(module, *cold_flags))

        copy = Path(shutil.copyfile(module, kilnd.folder / "model.mlir"))
        kilnd.compile(copy, "--cpu", cpu)

        def recompile(change: Callable[[mmap.mmap, int], None], attempt: int) -> Run:
            with copy.open("r+b") as file, mmap.mmap(file.fileno(), 0) as text:
                change(text, attempt)
                text.flush()
            return kilnd.compile(copy, "--cpu", cpu, "--time-report")

        retrained = fastest(recompile(retrain, attempt) for attempt in range(tries))
        retrained_peak = peak_during(lambda: recompile(retrain, tries))
        edited = recompile(edit, 0)
        tcp = fastest(kilnd.compile(module, *cold_flags, tcp=True) for _ in range(tries))

    with tempfile.TemporaryDirectory() as folder:
        target = f"--iree-llvmcpu-target-cpu={'host' if cpu == 'native' else cpu}"
        command = [iree, str(module), *IREE_FLAGS, target, f"-o={folder}/model.vmfb"]
        # The linker that IREE starts is left out, since it maps the same library.
        iree_peak = peak_during(lambda: run(command), generations=1)
        peer = fastest(run(command) for _ in range(tries))
    name = module.parent.name if module.stem == "model" else module.stem
    return Row(name, peer, cold, tcp, retrained, edited, cold_peak, retrained_peak, iree_peak)


def kernels_compiled(run: Run) -> str:
    """A dash if the module did not change."""
    counts = re.search(r"(\d+) kernels? compiled and (\d+) reused", run.output)
    return f"{counts[1]} of {int(counts[1]) + int(counts[2])}" if counts else "–"


def print_cells(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_heading(*cells: str) -> None:
    print_cells("Module", *cells)
    print("|---|" + "--:|" * len(cells))


def print_times(row: Row) -> None:
    def timed(run: Run) -> str:
        return f"{run.seconds * 1e3:.0f} ({row.iree.seconds / run.seconds:.1f}x)"

    rebuilt = kernels_compiled(row.retrained)
    cells = [row.name, f"{row.iree.seconds * 1e3:.0f}", timed(row.cold), timed(row.tcp)]
    cells += ["–" if rebuilt == "–" else timed(row.retrained), rebuilt]
    print_cells(*cells, kernels_compiled(row.edited))


def print_means(rows: list[Row]) -> None:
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
    print_cells("geometric mean", "", *means, "", "")


def print_peaks(row: Row) -> None:
    peaks = [row.iree_peak, row.cold_peak, row.retrained_peak]
    print_cells(row.name, *(f"{peak.resident >> 20} ({peak.unbacked >> 20})" for peak in peaks))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", type=Path, nargs="+", help="MLIR text")
    parser.add_argument("--iree", required=True, help="the iree-compile binary, not its wrapper")
    parser.add_argument("--cpu", default="native")
    parser.add_argument("--tries", type=int, default=3, choices=range(1, 4))
    arguments = parser.parse_args()

    print_heading(
        "IREE, ms", "Cold", "Cold, TCP", "New weights", "Their kernels compiled", "One op edited"
    )
    rows = []
    for module in arguments.modules:
        rows.append(measure(module, arguments.iree, arguments.cpu, arguments.tries))
        print_times(rows[-1])
    print_means(rows)
    print()
    print_heading("IREE, MiB", "Cold", "New weights")
    for row in rows:
        print_peaks(row)


if __name__ == "__main__":
    main()
