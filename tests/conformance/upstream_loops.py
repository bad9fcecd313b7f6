"""Runs a module as upstream's plain loops, in the MLIR and the JIT that torch-mlir ships."""

import ctypes

import numpy as np
from cases import Array, Case, matches
from torch_mlir import ir
from torch_mlir.dialects import torch
from torch_mlir.execution_engine import ExecutionEngine
from torch_mlir.passmanager import PassManager

FROM_TOSA = """builtin.module(func.func(
  tosa-optional-decompositions, tosa-to-scf, tosa-to-linalg-named, tosa-to-linalg, tosa-to-tensor,
  tosa-to-arith{include-apply-rescale}, canonicalize))"""
TO_LLVM = """builtin.module(
  func.func(refback-generalize-tensor-pad, refback-generalize-tensor-concat, tm-tensor-bufferize,
            lower-affine),
  one-shot-bufferize{copy-before-write bufferize-function-boundaries
                     function-boundary-type-conversion=identity-layout-map},
  func.func(tm-tensor-to-loops, refback-munge-memref-copy, convert-linalg-to-loops, expand-realloc,
            memref-expand, lower-vector-mask, lower-vector-multi-reduction, convert-vector-to-scf,
            affine-expand-index-ops, llvm-request-c-wrappers),
  convert-bufferization-to-memref, convert-complex-to-standard, expand-strided-metadata,
  lower-affine, convert-vector-to-llvm, convert-math-to-funcs,
  convert-scf-to-cf, arith-expand, convert-math-to-llvm,
  convert-math-to-libm, convert-to-llvm, reconcile-unrealized-casts)"""

ELEMENTS = {"i1": "?", "i8": "i1", "i16": "i2", "i32": "i4", "i64": "i8", "index": "i8"}
ELEMENTS |= {"f16": "f2", "f32": "f4", "f64": "f8", "complex<f32>": "c8", "complex<f64>": "c16"}


class CannotLower(Exception):
    """That says nothing against the module."""


def describe(array: Array) -> Array:
    """The words of a memref descriptor."""
    strides = [stride // array.itemsize for stride in array.strides]
    return np.array([array.ctypes.data] * 2 + [0, *array.shape, *strides], np.int64)


def read(descriptor: Array, rank: int, dtype: str) -> Array:
    shape, strides = descriptor[3 : 3 + rank], descriptor[3 + rank : 3 + 2 * rank]
    size = np.dtype(dtype).itemsize
    count = int(((shape - 1) * strides).sum() + 1) if shape.all() else 0
    data = ctypes.string_at(int(descriptor[1] + descriptor[2] * size), count * size)
    return np.ndarray(shape, dtype, data, strides=strides * size).copy()


def parse(text: str) -> ir.Module:
    torch.register_dialect(ir.Context.current)
    # Only a pass that needs `tm_tensor` can load that dialect.
    loader = PassManager.parse("builtin.module(func.func(convert-torch-to-tmtensor))")
    loader.run(ir.Module.parse("").operation)
    return ir.Module.parse(text)


def evaluate(text: str, inputs: list[Array]) -> list[Array] | None:
    """The results of `forward`, and then its buffers. None if it takes other inputs."""
    with ir.Context():
        module = parse(text)
        signature = ir.SymbolTable(module.operation)["forward"].type
        if len(signature.inputs) != len(inputs):
            return None
        pipelines = [PassManager.parse(each) for each in (FROM_TOSA, TO_LLVM)]
        try:
            results = [(each.rank, ELEMENTS[str(each.element_type)]) for each in signature.results]
            for pipeline in pipelines["tosa." not in text :]:
                pipeline.run(module.operation)
            engine = ExecutionEngine(module, opt_level=0)
            engine.lookup("forward")
        except (KeyError, RuntimeError, ir.MLIRError) as error:
            raise CannotLower(str(error)) from None

    returned = np.zeros(sum(3 + 2 * rank for rank, _ in results), np.int64)
    inputs = [array.copy() for array in inputs]
    descriptors = [returned] * bool(results) + [describe(array) for array in inputs]
    engine.invoke("forward", *(ctypes.pointer(ctypes.c_void_p(d.ctypes.data)) for d in descriptors))
    outputs = []
    for rank, dtype in results:
        outputs.append(read(returned, rank, dtype))
        returned = returned[3 + 2 * rank :]
    arguments = zip(inputs, signature.inputs, strict=True)
    return outputs + [array for array, kind in arguments if isinstance(kind, ir.MemRefType)]


def refutes(case: Case) -> bool:
    """Whether the loops give other values than expected, or cannot be called as the case says."""
    try:
        outputs = evaluate(case.module, case.inputs)
    except CannotLower:
        return False
    if outputs is None or len(outputs) != len(case.expected):
        return True
    pairs = zip(outputs, case.expected, strict=True)
    return not all(matches(got, want, case.tolerance) for got, want in pairs)
