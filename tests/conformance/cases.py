"""A case is a folder: model.mlir, input0.npy..., expected0.npy... and case.json."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]


@dataclass
class Case:
    module: str
    inputs: list[Array]
    expected: list[Array]
    tolerance: float
    flops: int = 0

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "model.mlir").write_text(self.module)
        for stem, arrays in ("input", self.inputs), ("expected", self.expected):
            for index, array in enumerate(arrays):
                np.save(folder / f"{stem}{index}.npy", np.asarray(array, order="C"))
        facts = {"tolerance": self.tolerance, "flops": self.flops}
        (folder / "case.json").write_text(json.dumps(facts))


def numbered(folder: Path, stem: str) -> list[Path]:
    return sorted(folder.glob(f"{stem}*.npy"), key=lambda path: int(path.stem[len(stem) :]))


def matches(got: Array, want: Array, tolerance: float) -> bool:
    """Integers match by their bits; floats at the scale of their own element and their tensor."""
    if got.shape != want.shape:
        return False
    if want.dtype.kind not in "fc":
        return got.tobytes() == want.tobytes()
    finite = np.abs(want[np.isfinite(want)]).astype(np.float64)
    scale = finite.mean() if finite.any() else 1e-3
    return bool(np.allclose(got, want, rtol=tolerance, atol=tolerance * scale, equal_nan=True))
