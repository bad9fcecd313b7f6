"""Draws a seeded sample of cases from PyTorch's operator database, half of them dynamic."""

import argparse
import random
from collections import Counter
from pathlib import Path
from typing import Any
from unittest import mock

import torch
from cases import Case
from exporter import Exporter
from torch.export import exported_program
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils import _pytree as pytree
from torch_mlir import fx
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

DTYPES = {torch.float32: 12, torch.float64: 2, torch.float16: 2, torch.complex64: 1}
DTYPES |= {torch.int64: 2, torch.int32: 1, torch.int8: 1, torch.uint8: 1, torch.bool: 1}
# An operator that fails to lower this often in a row is not drawn again.
PATIENCE = 3
COMPOSITES = set(exported_program._collect_all_valid_cia_ops())
DECOMPOSITIONS = get_decomposition_table()


class Call(torch.nn.Module):
    """One sample of an operator, with each of its tensors as an argument."""

    def __init__(self, operator: Any, sample: Any) -> None:
        super().__init__()
        self.operator = operator
        leaves, self.layout = pytree.tree_flatten((sample.input, sample.args, sample.kwargs))
        self.others = [... if torch.is_tensor(leaf) else leaf for leaf in leaves]
        self.example = lambda: tuple(
            leaf.clone(memory_format=torch.contiguous_format)
            for leaf in leaves
            if torch.is_tensor(leaf)
        )

    def forward(self, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        given = iter(tensors)
        leaves = [next(given) if leaf is ... else leaf for leaf in self.others]
        first, rest, named = pytree.tree_unflatten(leaves, self.layout)
        return tuple(pytree.tree_leaves(self.operator(first, *rest, **named)))


def lower(number: int, seed: int, dynamic: bool, dialect: str) -> Case:
    info = op_db[number]
    dice = random.Random(seed)
    torch.manual_seed(seed)
    dtypes = [dtype for dtype in DTYPES if dtype in info.supported_dtypes("cpu")]
    (dtype,) = dice.choices(dtypes, [DTYPES[dtype] for dtype in dtypes])
    call = Call(info.op, dice.choice(list(info.sample_inputs("cpu", dtype))))
    expected = [tensor.resolve_conj().contiguous().numpy() for tensor in call(*call.example())]

    inputs = call.example()
    free = tuple(dict.fromkeys(range(tensor.dim()), torch.export.Dim.AUTO) for tensor in inputs)
    program = torch.export.export(call, inputs, dynamic_shapes=(free,) if dynamic else None)
    # PyTorch would spend most of the time on patching composites that the graph lacks.
    used = COMPOSITES & {node.target for node in program.graph.nodes}
    table = {op: rule for op, rule in DECOMPOSITIONS.items() if op in used or op not in COMPOSITES}
    with mock.patch.object(exported_program, "_collect_all_valid_cia_ops", lambda: used):
        module = fx.export_and_import(
            program, output_type=dialect, func_name="forward", decomposition_table=table
        )
    is_half = dtype == torch.float16 or any(array.dtype == "float16" for array in expected)
    arrays = [tensor.numpy() for tensor in call.example()]
    return Case(str(module), arrays, expected, tolerance=1e-2 if is_half else 1e-3)


def has_one_answer(name: str) -> bool:
    """Random operators need a mutable seed, and `empty` has no values to compare."""
    marks = "rand", "empty", "bernoulli", "multinomial", "dropout", "normal", "uniform", "rrelu"
    return name == "nn.functional.normalize" or not any(mark in name for mark in marks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--dialect", default="linalg-on-tensors", help="or tosa")
    args = parser.parse_args()
    torch.set_num_threads(1)
    # Each fork then finds torch's lazy imports done.
    lower([info.name for info in op_db].index("abs"), 0, True, args.dialect)

    dice = random.Random(args.seed)
    operators = [number for number, info in enumerate(op_db) if has_one_answer(info.name)]
    misses: Counter[int] = Counter()
    with Exporter(args.folder) as exporter:
        while exporter.kept < args.count:
            dice.shuffle(operators)
            for number in operators:
                if misses[number] == PATIENCE or exporter.kept == args.count:
                    continue
                seed, dynamic = dice.getrandbits(24), exporter.kept % 2 == 1
                name = f"{op_db[number].full_name}-{seed}-{'dynamic' if dynamic else 'static'}"
                is_lowered = exporter.add(name, lower, number, seed, dynamic, args.dialect)
                misses[number] = 0 if is_lowered else misses[number] + 1


if __name__ == "__main__":
    main()
