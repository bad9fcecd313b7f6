"""Starts servers, and times whole processes."""

import os
import re
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

KILN = Path(os.environ.get("KILN", Path(__file__).parents[2] / "build/bin/kiln"))


@dataclass
class Run:
    seconds: float
    peak_bytes: int
    output: str


def run(command: Sequence[str | Path]) -> Run:
    """Runs a command that must succeed."""
    # A child's peak starts at its parent's, so forget ours.
    Path("/proc/self/clear_refs").write_text("5")
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as process:
        assert process.stdout
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{output}")
    return Run(seconds, usage.ru_maxrss * 1024, output)


def fastest(runs: Iterator[Run]) -> Run:
    return min(runs, key=lambda run: run.seconds)


def peak_bytes(pid: int) -> int:
    """The sum of the peak resident sizes of a process and its descendants."""
    folder = Path(f"/proc/{pid}")
    own = int(re.findall(r"VmHWM:\s*(\d+)", (folder / "status").read_text())[0]) * 1024
    children = " ".join(path.read_text() for path in folder.glob("task/*/children"))
    return own + sum(peak_bytes(int(child)) for child in children.split())


@dataclass
class Server:
    pid: int
    folder: Path
    local: str
    tcp: str

    def compile(self, module: Path, *flags: str, tcp: bool = False) -> Run:
        address = self.tcp if tcp else self.local
        output = self.folder / "model.o"
        return run([KILN, "compile", module, "--server", address, "-o", output, *flags])


@contextmanager
def server() -> Iterator[Server]:
    """A server with an empty cache and its default workers."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        tcp = f"127.0.0.1:{probe.getsockname()[1]}"
    with tempfile.TemporaryDirectory() as folder:
        local = f"unix:{folder}/socket"
        kilnd = KILN.with_name("kilnd")
        flags = ["--listen", f"{local},{tcp}", "--cache-dir", f"{folder}/cache"]
        with subprocess.Popen([kilnd, *flags, "--log-level", "error"]) as process:
            try:
                probe_health = [str(kilnd), "--check-health", local]
                while subprocess.run(probe_health, capture_output=True).returncode != 0:
                    if process.poll() is not None:
                        raise SystemExit("kilnd did not start")
                yield Server(process.pid, Path(folder), local, tcp)
            finally:
                process.terminate()
