"""Runs programs through kiln, and calls its objects from driver.c."""

import io
import json
import os
import signal
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

from program import Failure
from reference import LLVM, read_results

HERE = Path(__file__).resolve().parent
# The stack that a report leaves out: that of libc's and libm's functions.
OUTSIDE_STACK = 1024


@dataclass(frozen=True)
class Setting:
    cpu: str = "native"
    threads: int = 2
    flags: tuple = ()

    @property
    def architecture(self):
        return "aarch64" if self.cpu.startswith(("neoverse", "cortex")) else "x86_64"

    @property
    def options(self):
        return ["--cpu", self.cpu, *self.flags]

    def __str__(self):
        return " ".join([*self.options, "--threads", str(self.threads)])


def words(*numbers):
    return struct.pack(f"{len(numbers)}q", *numbers)


def counted(numbers):
    return words(len(numbers), *numbers)


def dynamic_extents(*values):
    return counted([dim.size for value in values for dim in value.dims if dim.dynamic])


def call_of(program, threads, stack_bytes):
    parts = [words(threads, stack_bytes, len(program.inputs))]
    for value in program.inputs:
        parts += [words(value.byte_count), program.data[value.name], dynamic_extents(value)]
    parts += [dynamic_extents(*program.results), counted([v.byte_count for v in program.results])]
    return b"".join(parts)


class Bench:
    """A folder in which to compile and run. `kiln` is the command, `environment` its own."""

    def __init__(self, folder, kiln, environment=None):
        self.folder, self.kiln, self.environment = folder, kiln, environment

    def driver(self, architecture):
        """The command that runs the driver, which is built on first use."""
        path = self.folder / f"driver-{architecture}"
        target = f"{architecture}-linux-gnu"
        if not path.exists():
            build = ["clang-22", f"--target={target}", "-fuse-ld=lld-22", "-Wl,-z,now", "-O1"]
            subprocess.run([*build, HERE / "driver.c", "-o", path], check=True)
        if architecture == os.uname().machine:
            return [path]
        return [f"qemu-{architecture}", "-L", f"/usr/{target}", path]

    def compile(self, programs, setting):
        """Makes programs.so, and returns its report."""
        (self.folder / "programs.mlir").write_text("".join(p.text() for p in programs))
        command = [self.kiln, "compile", "programs.mlir", *setting.options, "--prefix", "p_"]
        command += ["--emit", "so", "-o", "programs.so", "--report", "report.json", "--no-cache"]
        done = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        if done.returncode:
            raise Failure(f"exit {done.returncode}: {done.stderr}")
        return json.loads((self.folder / "report.json").read_text())

    def code_bytes(self):
        sizes = subprocess.check_output([LLVM / "bin/llvm-size", "-A", self.folder / "programs.so"])
        return sum(int(line.split()[1]) for line in sizes.splitlines() if line.startswith(b".text"))

    def run(self, programs, setting, report):
        """For each program: a Failure, or its results on one thread and on several."""
        outside = OUTSIDE_STACK if set(report["outside_calls"]) - {"malloc", "free"} else 0
        stacks = {entry["name"]: entry["stack_bytes"] + outside for entry in report["entries"]}
        names = [f"p_{program.name}" for program in programs]
        for name, program in zip(names, programs, strict=True):
            call = call_of(program, setting.threads, stacks[program.name])
            (self.folder / f"{name}.call").write_bytes(call)
        command = [*self.driver(setting.architecture), "./programs.so", *names]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            raise Failure(done.stderr)
        return [
            self.collect(name, program, int(status), stacks[program.name])
            for name, program, status in zip(names, programs, done.stdout.split(), strict=True)
        ]

    def collect(self, name, program, status, stack_bytes):
        _, log, out = (self.take(f"{name}.{suffix}") for suffix in ("call", "log", "out"))
        if os.WIFSIGNALED(status):
            return Failure(signal.strsignal(os.WTERMSIG(status)))
        if status:
            return Failure(log.decode())
        stream = io.BytesIO(out)
        (used,) = struct.unpack("q", stream.read(8))
        if used > stack_bytes:
            return Failure(f"uses more stack than reported\n{used} bytes, of {stack_bytes}")
        return read_results(program, stream), read_results(program, stream)

    def take(self, name):
        content = (self.folder / name).read_bytes()
        (self.folder / name).unlink()
        return content
