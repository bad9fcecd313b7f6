"""Samples the memory that this process's descendants hold at one moment."""

import os
import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SAMPLE_SECONDS = 0.001
PROC = Path("/proc")


@dataclass
class Usage:
    """In bytes. `unbacked` leaves out mapped files, which Linux can drop and read again."""

    resident: int
    unbacked: int


def descendants(process: Path, generations: int) -> Iterator[Path]:
    if generations == 0:
        return
    with suppress(OSError):
        for thread in (process / "task").iterdir():
            with suppress(OSError):
                for child in [PROC / pid for pid in (thread / "children").read_text().split()]:
                    # Until it runs a program of its own, a child shows its parent's memory.
                    if (child / "cmdline").read_bytes() != (process / "cmdline").read_bytes():
                        yield child
                        yield from descendants(child, generations - 1)


def memory_files(process: Path) -> Iterator[os.stat_result]:
    for descriptor in (process / "fd").iterdir():
        with suppress(OSError):
            if os.readlink(descriptor).startswith("/memfd:"):
                yield descriptor.stat()


def sample(generations: int) -> Usage:
    """A file in memory counts once and in full, whether it is mapped twice or not at all."""
    kibibytes = {"Anon": 0, "File": 0}
    blocks: dict[int, int] = {}
    for process in descendants(PROC / "self", generations):
        # A process may exit at any point.
        with suppress(OSError):
            status = (process / "status").read_text()
            for kind, size in re.findall(r"Rss(Anon|File):\s*(\d+)", status):
                kibibytes[kind] += int(size)
            blocks.update((file.st_ino, file.st_blocks) for file in memory_files(process))
    unbacked = 1024 * kibibytes["Anon"] + 512 * sum(blocks.values())
    return Usage(unbacked + 1024 * kibibytes["File"], unbacked)


def peak_during(action: Callable[[], object], generations: int = 2) -> Usage:
    """Sampling takes much of a core, so do not time `action`."""
    done = threading.Event()

    def watch() -> Usage:
        samples = [sample(generations)]
        while not done.wait(SAMPLE_SECONDS):
            samples.append(sample(generations))
        return Usage(max(s.resident for s in samples), max(s.unbacked for s in samples))

    with ThreadPoolExecutor() as pool:
        peak = pool.submit(watch)
        try:
            action()
        finally:
            done.set()
        return peak.result()
