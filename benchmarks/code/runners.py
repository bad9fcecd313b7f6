"""Times one case on one runtime, in a process of its own, and prints the seconds per call."""

import ctypes
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from cases import Array
from exported import KILN, Exported

Call = Callable[[], object]
Prepared = tuple[Call, list[Array]]

DRIVER = """
#include <stdlib.h>
#include "model.h"
static kiln_context context;
static void *const *p;
void prepare(void *const *pointers, int threads) {
  p = pointers;
  context.threads = threads;
  context.parallel_for = kiln_openmp_parallel_for;
  context.workspace_bytes = model_forward_workspace_bytes(threads);
  context.workspace = aligned_alloc(64, (context.workspace_bytes / 64 + 1) * 64);
}
int call(void) { return model_forward(&context, %s); }
"""


def aligned(array: Array) -> Array:
    """A copy on a cache line, as the peers' own allocators would place it."""
    raw = np.empty(array.nbytes + 64, np.uint8)
    start = -raw.ctypes.data % 64
    copy = raw[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def kiln(case: Exported, threads: int, cpu: str) -> Prepared:
    inputs = [aligned(array) for array in case.arrays("input")]
    results = [aligned(np.zeros_like(array)) for array in case.arrays("expected")]
    buffers = inputs + results
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        subprocess.run(
            [KILN, "compile", case.module, "--cpu", cpu, "-o", out / "model.o"], check=True
        )
        (out / "driver.c").write_text(DRIVER % ", ".join(f"p[{i}]" for i in range(len(buffers))))
        link = "cc -O2 -fopenmp -fPIC -shared driver.c model.o -lm -o model.so"
        subprocess.run(link.split(), cwd=out, check=True)
        library = ctypes.CDLL(str(out / "model.so"))
    pointers = (ctypes.c_void_p * len(buffers))(*(array.ctypes.data for array in buffers))
    library.prepare(pointers, threads)
    if library.call() != 0:
        sys.exit("the call failed")
    library.call.keep_alive = buffers, pointers  # type: ignore[attr-defined]
    return library.call, results


def ort(case: Exported, threads: int, _: str) -> Prepared:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(case.folder / "model.onnx", options)
    binding = session.io_binding()
    results = [aligned(np.zeros_like(array)) for array in case.arrays("expected")]
    values = [
        onnxruntime.OrtValue.ortvalue_from_numpy(array)
        for array in [*map(aligned, case.arrays("input")), *results]
    ]
    for port, value in zip(session.get_inputs(), values[: -len(results)], strict=True):
        binding.bind_ortvalue_input(port.name, value)
    for port, value in zip(session.get_outputs(), values[-len(results) :], strict=True):
        binding.bind_ortvalue_output(port.name, value)
    return lambda: (session.run_with_iobinding(binding), values), results


def openvino(case: Exported, threads: int, _: str) -> Prepared:
    import openvino

    # Left alone, OpenVINO narrows f32 to bf16 wherever the CPU has it.
    precision = "bf16" if case.tolerance > 1e-2 else "f32"
    options = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": precision}
    request = openvino.compile_model(
        case.folder / "model.onnx", "CPU", options
    ).create_infer_request()
    request.infer(case.arrays("input"))
    results = [tensor.data for tensor in request.output_tensors]
    return lambda: request.infer(share_outputs=True), results


def inductor(case: Exported, threads: int, _: str) -> Prepared:
    os.environ["TORCHINDUCTOR_FREEZING"] = "1"
    import torch

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    model = torch.compile(torch.export.load(case.folder / "model.pt2").module())
    inputs = [torch.from_numpy(array).clone() for array in case.arrays("input")]
    return lambda: model(*inputs), [model(*inputs).numpy()]


def median_seconds(call: Call, budget: float = 0.6) -> float:
    for _ in range(3):
        call()
    times: list[float] = []
    end = time.perf_counter() + budget
    while len(times) < 5 or time.perf_counter() < end:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    runtime, folder, threads, cpu = sys.argv[1:]
    case = Exported.load(Path(folder))
    prepare = {"kiln": kiln, "ort": ort, "openvino": openvino, "inductor": inductor}[runtime]
    call, results = prepare(case, int(threads), cpu)
    seconds = min(median_seconds(call) for _ in range(3))
    if not case.accepts(results):
        sys.exit("wrong values")
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
