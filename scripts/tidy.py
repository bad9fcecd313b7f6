"""Runs clang-tidy on the named C++ files, from the project's root.

Walking MLIR's headers takes clang-tidy ten times as long as one of kiln's files does. So the files
of a folder are checked as one translation unit, and those that do not compile together go again
in a smaller one.
"""

import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

BUILD = Path("build").resolve()
FINDING = re.compile(r"^(?=\S.*: (?:error|warning): )", re.MULTILINE)
COMPILE_ERROR = "[clang-diagnostic-error]"


@dataclass
class Batch:
    flags: tuple[str, ...]
    sources: list[Path]


def batches_of(sources: list[Path]) -> list[Batch]:
    """Groups the sources that share their flags and their first two folders, largest first."""
    database = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): shlex.split(entry["command"]) for entry in database}
    groups = defaultdict(list)
    for source in sources:
        command = commands.get(source.resolve())
        if not command:
            sys.exit(f"{source} is not part of the build")
        flags = tuple(command[1 : command.index("-o")])
        groups[flags, source.parent.parts[:2]].append(source.resolve())
    batches = [Batch(flags, files) for (flags, _), files in groups.items()]
    return sorted(batches, key=lambda batch: -len(batch.sources))


def run_together(batch: Batch) -> list[str]:
    """Returns each finding with its notes."""
    with tempfile.NamedTemporaryFile("w", suffix=".cpp", dir=BUILD) as unit:
        unit.writelines(f'#include "{source}"\n' for source in batch.sources)
        unit.flush()
        command = ["clang-tidy-22", "--quiet", "--config-file=.clang-tidy", unit.name, "--"]
        command += [*batch.flags, "-Wno-error", "-ferror-limit=0"]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    findings = FINDING.split(done.stdout)[1:]
    return findings or ([done.stdout + done.stderr] if done.returncode else [])


def check(batch: Batch) -> set[str]:
    findings = run_together(batch)
    errors = [finding for finding in findings if COMPILE_ERROR in finding]
    if not errors or len(batch.sources) == 1:
        return set(findings)

    def blame(error: str) -> Path | None:
        """Of two files that clash, the later one."""
        return next((file for file in reversed(batch.sources) if f"{file}:" in error), None)

    blamed = {blame(error) for error in errors}
    again = [source for source in batch.sources if source in blamed]
    if None in blamed or again == batch.sources:
        evens, odds = (Batch(batch.flags, batch.sources[start::2]) for start in (0, 1))
        return check(evens) | check(odds)
    sound = {finding for finding in findings if blame(finding) not in blamed}
    return sound | check(Batch(batch.flags, again))


def main() -> None:
    batches = batches_of([Path(name) for name in sys.argv[1:]])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        findings = set().union(*pool.map(check, batches))
    print(*sorted(findings), sep="", end="")
    sys.exit(bool(findings))


if __name__ == "__main__":
    main()
