"""Workloads on disk: cases as the conformance tests have them, in $KILN_CASES/GROUP/NAME."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cases import Array, matches, numbered

BUILD = Path(__file__).resolve().parents[2] / "build"
ROOT = Path(os.environ.get("KILN_CASES", BUILD / "benchmarks/cases"))
KILN = os.environ.get("KILN", str(BUILD / "bin/kiln"))


@dataclass
class Exported:
    folder: Path
    tolerance: float
    flops: int = 0

    @classmethod
    def load(cls, folder: Path) -> "Exported":
        return cls(folder, **json.loads((folder / "case.json").read_text()))

    @property
    def module(self) -> Path:
        return self.folder / "model.mlir"

    def files(self, stem: str) -> list[Path]:
        return numbered(self.folder, stem)

    def arrays(self, stem: str) -> list[Array]:
        return [np.load(path) for path in self.files(stem)]

    def accepts(self, results: list[Array]) -> bool:
        pairs = zip(results, self.arrays("expected"), strict=True)
        return all(matches(np.asarray(got), want, self.tolerance) for got, want in pairs)


def named(names: list[str]) -> list[Exported]:
    """The workloads that have these names, or are in groups that do."""
    folders = [path.parent for path in sorted(ROOT.glob("*/*/case.json"))]
    cases = [Exported.load(f) for f in folders if {f.name, f.parent.name} & set(names)]
    if not cases:
        raise SystemExit("no such workload: run export.py first")
    return cases
