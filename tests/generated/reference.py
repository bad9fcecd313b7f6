"""Runs programs through upstream MLIR alone: its loop lowering, under mlir-runner."""

import io
import subprocess
from pathlib import Path

from program import Failure, decode, listed, types_of

LLVM = Path("/usr/lib/llvm-22")
PASSES = [
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops}",
    "func.func(convert-linalg-to-loops)",
    "expand-strided-metadata",
    "lower-affine",
    "arith-expand",
    "cse",
    "convert-scf-to-cf",
    "convert-math-to-llvm",
    "convert-math-to-libm",
    "convert-to-llvm",
    "reconcile-unrealized-casts",
]
# Spares the JIT a third of its time, which is more than the loops take.
UNOPTIMIZED = ' attributes {passthrough = ["noinline", "optnone"]}'
DECLARATIONS = """
func.func private @read(i32, index, index) -> index
func.func private @write(i32, index, index) -> index
"""


def transfer(call, name, value):
    """Allocates the buffer `name` for `value`, and gives the lines that read or write it."""
    static = "memref<" + "".join(f"{dim.size}x" for dim in value.dims) + value.element + ">"
    kind = value.type.replace("tensor", "memref")
    allocation = [
        f"{name}.static = memref.alloc() : {static}",
        f"{name} = memref.cast {name}.static : {static} to {kind}",
    ]
    move = [
        f"{name}.at = memref.extract_aligned_pointer_as_index {name} : {kind} -> index",
        f"{name}.bytes = arith.constant {value.byte_count} : index",
        f"func.call @{call}(%{call}, {name}.at, {name}.bytes) : (i32, index, index) -> index",
    ]
    return kind, allocation, move


def caller_of(program):
    """A function that reads the inputs from stdin, and writes the results to stdout."""
    lines = ["%read = arith.constant 0 : i32", "%write = arith.constant 1 : i32"]
    for i, value in enumerate(program.inputs):
        kind, allocation, move = transfer("read", f"%in{i}", value)
        lines += [*allocation, *move]
        lines += [f"%x{i} = bufferization.to_tensor %in{i} restrict : {kind} to {value.type}"]
    lines += [
        f"%y:{len(program.results)} = func.call @{program.name}"
        f"({listed(f'%x{i}' for i in range(len(program.inputs)))})"
        f" : ({types_of(program.inputs)}) -> ({types_of(program.results)})"
    ]
    for i, value in enumerate(program.results):
        kind, allocation, move = transfer("write", f"%out{i}", value)
        store = "bufferization.materialize_in_destination"
        lines += [
            *allocation,
            f"{store} %y#{i} in writable %out{i} : ({value.type}, {kind}) -> ()",
            *move,
        ]
    return (
        f"func.func @call_{program.name}(){UNOPTIMIZED} {{\n" + "\n".join(lines) + "\nreturn\n}\n"
    )


def read_results(program, stream):
    return [decode(value.element, stream.read(value.byte_count)) for value in program.results]


def upstream(command, **options):
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True, **options)
    if done.returncode:
        raise Failure(f"{command[0].name} fails, so there is no reference\n{done.stderr}")


def run(programs, folder):
    """Returns each program's results."""
    calls = "".join(f"func.call @call_{program.name}() : () -> ()\n" for program in programs)
    module = DECLARATIONS + "".join(p.text(UNOPTIMIZED) + caller_of(p) for p in programs)
    (folder / "reference.mlir").write_text(f"{module}func.func @main() {{\n{calls}return\n}}\n")
    inputs = b"".join(p.data[value.name] for p in programs for value in p.inputs)
    (folder / "inputs").write_bytes(inputs)
    lower = [LLVM / "bin/mlir-opt", "reference.mlir", "-o", "lowered.mlirbc", "--emit-bytecode"]
    lower += ["--mlir-disable-threading", "--verify-each=false"]
    lower += [f"--pass-pipeline=builtin.module({','.join(PASSES)})"]
    upstream(lower, cwd=folder)
    runner = [LLVM / "bin/mlir-runner", "lowered.mlirbc", "-O0", "--entry-point-result=void"]
    runner += [f"--shared-libs={LLVM}/lib/libmlir_c_runner_utils.so"]
    with open(folder / "inputs", "rb") as stdin, open(folder / "outputs", "wb") as stdout:
        upstream(runner, cwd=folder, stdin=stdin, stdout=stdout)
    outputs = io.BytesIO((folder / "outputs").read_bytes())
    return [read_results(program, outputs) for program in programs]
