"""Collects the cases that torch-mlir lowers, less those whose module is itself wrong.

A module is wrong if upstream's loops crash on it, or give other values than the framework. Such
cases go to the folder `left_out`, where run.py does not look.
"""

import faulthandler
import gc
import multiprocessing
import os
import signal
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

import upstream_loops
from cases import Case

SECONDS = 120


def silence() -> None:
    faulthandler.disable()
    null = os.open(os.devnull, os.O_WRONLY)
    os.dup2(null, 1)
    os.dup2(null, 2)


def timed(work: Callable[..., Any], *arguments: Any) -> Any:
    signal.alarm(SECONDS)
    try:
        return work(*arguments)
    finally:
        signal.alarm(0)


def attempt(lower: Callable[..., Case], *arguments: Any) -> Case | None:
    try:
        return lower(*arguments)
    except Exception:
        return None


class Exporter:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.kept = self.left_out = 0
        gc.freeze()
        self.start()

    def __enter__(self) -> "Exporter":
        return self

    def __exit__(self, *_: object) -> None:
        self.pool.shutdown()
        print(f"{self.kept} cases, {self.left_out} left out")

    def start(self) -> None:
        self.pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"), silence)

    def isolated(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """None if `work` hangs or aborts, as torch-mlir does on some of what it lacks."""
        try:
            return self.pool.submit(timed, work, *arguments).result()
        except BrokenProcessPool:
            self.pool.shutdown()
            self.start()
            return None

    def add(self, name: str, lower: Callable[..., Case], *arguments: Any) -> bool:
        """Returns whether torch-mlir lowered the case."""
        case = self.isolated(attempt, lower, *arguments)
        if case is None:
            return False
        if self.isolated(upstream_loops.refutes, case) is False:
            self.kept += 1
            case.save(self.folder / name)
        else:
            self.left_out += 1
            case.save(self.folder / "left_out" / name)
        return True
