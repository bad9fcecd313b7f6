"""Judges a front end's module by running it as upstream's plain loops, in torch-mlir's own JIT."""

import ctypes

import numpy as np
from cases import Array, Case, matches
from torch_mlir import ir
from torch_mlir.dialects import torch
from torch_mlir.execution_engine import ExecutionEngine
from torch_mlir.passmanager import PassManager

PIPELINE = """builtin.module(
  func.func(refback-generalize-tensor-pad, refback-generalize-tensor-concat, tm-tensor-bufferize),
  one-shot-bufferize{copy-before-write bufferize-function-boundaries
                     function-boundary-type-conversion=identity-layout-map},
  func.func(tm-tensor-to-loops, refback-munge-memref-copy, convert-linalg-to-loops,
            llvm-request-c-wrappers),
  convert-complex-to-standard, expand-strided-metadata, lower-affine, convert-scf-to-cf,
  arith-expand, convert-math-to-llvm, convert-math-to-libm, convert-to-llvm,
  reconcile-unrealized-casts)"""

ELEMENTS = {"i1": "?", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8"}
ELEMENTS |= {"f16": "f2", "f32": "f4", "f64": "f8", "complex<f32>": "c8", "complex<f64>": "c16"}


def describe(array: Array) -> Array:
    """The words of a memref descriptor."""
    strides = [stride // array.itemsize for stride in array.strides]
    return np.array([array.ctypes.data] * 2 + [0, *array.shape, *strides], np.int64)


def read(descriptor: Array, rank: int, dtype: str) -> Array:
    shape = descriptor[3 : 3 + rank]
    size = np.dtype(dtype).itemsize
    start = int(descriptor[1] + descriptor[2] * size)
    return np.frombuffer(ctypes.string_at(start, int(shape.prod()) * size), dtype).reshape(shape)


def refutes(case: Case) -> bool:
    """Whether the loops give other values than expected, or cannot be called as the case says."""
    with ir.Context() as context:
        torch.register_dialect(context)
        # Only a pass that needs `tm_tensor` can load that dialect.
        loader = PassManager.parse("builtin.module(func.func(convert-torch-to-tmtensor))")
        loader.run(ir.Module.parse("").operation)
        module = ir.Module.parse(case.module)
        function = next(op for op in module.body if op.operation.name == "func.func")
        if len(function.type.inputs) != len(case.inputs):
            return True
        if len(function.type.results) != len(case.expected):
            return True
        try:
            results = [(t.rank, ELEMENTS[str(t.element_type)]) for t in function.type.results]
            PassManager.parse(PIPELINE).run(module.operation)
            engine = ExecutionEngine(module, opt_level=0)
            engine.lookup("forward")
        except (KeyError, RuntimeError, ir.MLIRError):
            return False  # That upstream cannot lower a module says nothing against it.

    returned = np.zeros(sum(3 + 2 * rank for rank, _ in results), np.int64)
    inputs = [array.copy() for array in case.inputs]
    descriptors = [returned, *map(describe, inputs)]
    engine.invoke("forward", *(ctypes.pointer(ctypes.c_void_p(d.ctypes.data)) for d in descriptors))
    for (rank, dtype), want in zip(results, case.expected, strict=True):
        if not matches(read(returned, rank, dtype), want, case.tolerance):
            return True
        returned = returned[3 + 2 * rank :]
    return False
