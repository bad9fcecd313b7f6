"""Makes a case of each of ONNX's operator tests that torch-mlir lowers."""

import argparse
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from cases import Case
from exporter import Exporter
from onnx.backend.test.case import node
from torch_mlir import ir
from torch_mlir.dialects import torch
from torch_mlir.extras.onnx_importer import ModelInfo, NodeImporter
from torch_mlir.passmanager import PassManager

STAGES = "torch-onnx-to-torch-backend", "torch-backend-to-linalg-on-tensors-backend"


@cache
def tests_of_numbers() -> dict[str, Any]:
    """The other tests hold strings, sequences or types that NumPy lacks."""
    return {
        test.name: test
        for test in node.collect_testcases(None)
        if all(
            isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc"
            for values in test.data_sets[0]
            for value in values
        )
    }


def lower(name: str) -> Case:
    test = tests_of_numbers()[name]
    test.model.graph.name = "forward"
    with ir.Context() as context:
        torch.register_dialect(context)
        info = ModelInfo(test.model)
        module = info.create_module(context=context).operation
        NodeImporter.define_function(info.main_graph, module).import_all()
        for stage in STAGES:
            PassManager.parse(f"builtin.module({stage}-pipeline)").run(module)
    inputs, expected = ([np.asarray(value) for value in values] for values in test.data_sets[0])
    is_half = any(array.dtype == "float16" for array in expected)
    return Case(str(module), inputs, expected, tolerance=1e-2 if is_half else test.rtol)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--match", default="", help="a part of the names to export")
    args = parser.parse_args()
    with np.errstate(all="ignore"):
        names = [name for name in tests_of_numbers() if args.match in name]
    with Exporter(args.folder) as exporter:
        for name in names:
            exporter.add(name, lower, name)


if __name__ == "__main__":
    main()
