"""Starts servers, and times whole processes."""

import os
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
    output: str


def run(command: Sequence[str | Path]) -> Run:
    """Runs a command that must succeed."""
    start = time.perf_counter()
    process = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    seconds = time.perf_counter() - start
    if process.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{process.stdout}")
    return Run(seconds, process.stdout)


def fastest(runs: Iterator[Run]) -> Run:
    return min(runs, key=lambda run: run.seconds)


@dataclass
class Server:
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
                yield Server(Path(folder), local, tcp)
            finally:
                process.terminate()
