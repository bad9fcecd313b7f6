"""IREE at the best of its flag sets, timed by its own benchmark tool."""

import json
import math
import statistics
import subprocess
import sysconfig
import tempfile
from pathlib import Path

import numpy as np
from exported import Exported

# The binary itself: the command of the same name would add Python's start to IREE's time.
COMPILER = f"{sysconfig.get_path('platlib')}/iree/compiler/_mlir_libs/iree-compile"
TILED = ["--iree-opt-level=O3", "--iree-opt-data-tiling"]
CONVS = "--iree-dispatch-creation-experimental-set-data-tiling-ops=matmul,convolution"
IM2COL = "--iree-global-opt-use-im2col-for-convs"
EARLY = "--iree-opt-experimental-early-data-tiling"
FLAG_SETS = {
    "documented": ["--iree-opt-level=O2", "--iree-opt-data-tiling"],
    "untiled": ["--iree-opt-level=O3"],
    "early": [*TILED, EARLY],
    "global": ["--iree-opt-level=O3", "--iree-global-opt-data-tiling"],
    "conv-im2col": [*TILED, IM2COL],
    "conv-early-im2col": [*TILED, EARLY, IM2COL],
    "conv-early": [*TILED, EARLY, CONVS],
}


def _compile_command(case: Exported, cpu: str, flag_set: str, output: Path) -> list[str]:
    return [
        COMPILER,
        str(case.module),
        "--iree-hal-target-device=local",
        "--iree-hal-local-target-device-backends=llvm-cpu",
        f"--iree-llvmcpu-target-cpu={'host' if cpu == 'native' else cpu}",
        "--iree-llvmcpu-stack-allocation-limit=1048576",  # The default refuses most transformers.
        *FLAG_SETS[flag_set],
        f"-o={output}",
    ]


def _tool(name: str, case: Exported, module: Path, threads: int, *flags: str) -> str:
    device = ["--device=local-sync"]
    if threads > 1:
        device = ["--device=local-task", f"--task_topology_group_count={threads}"]
        device.append("--task_worker_stack_size=4194304")
    inputs = [f"--input=@{path}" for path in case.files("input")]
    command = [name, f"--module={module}", "--function=forward", *device, *inputs, *flags]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def seconds(case: Exported, module: Path, threads: int) -> float:
    def timed(*flags: str) -> float:
        repeat = [
            "--benchmark_format=json",
            "--benchmark_repetitions=5",
            "--benchmark_min_time=0.1s",
        ]
        text = _tool(
            "iree-benchmark-module", case, module, threads, "--time_unit=us", *repeat, *flags
        )
        runs = [run for run in json.loads(text)["benchmarks"] if run["run_type"] == "iteration"]
        return statistics.median(run["real_time"] for run in runs) / 1e6

    # Spinning workers and a caching allocator are what the other runtimes have by default.
    tuned = ["--device_allocator=caching", "--task_worker_spin_us=200"]
    fewer = seconds(case, module, 1) if threads > 1 else math.inf  # Often faster on small work.
    return min(timed(), timed(*tuned), fewer)


def _is_right(case: Exported, module: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        outputs = [Path(folder) / path.name for path in case.files("expected")]
        _tool("iree-run-module", case, module, 1, *(f"--output=@{path}" for path in outputs))
        return case.accepts([np.load(path) for path in outputs])


def best_module(case: Exported, cpu: str) -> Path | None:
    """Tries each flag set once, and keeps the fastest right one beside the case."""
    best, log = case.folder / f"iree-{cpu}.vmfb", case.folder / f"iree-{cpu}.json"
    if not log.exists():
        with case.module.open("rb") as text:
            has_conv = b"conv_" in text.read(1 << 22)  # The ops come before the weights.
        trial = case.folder / "trial.vmfb"
        times: dict[str, float] = {}
        for flag_set in FLAG_SETS:
            if flag_set.startswith("conv") and not has_conv:
                continue
            try:
                command = _compile_command(case, cpu, flag_set, trial)
                subprocess.run(command, check=True, capture_output=True, timeout=300)
                time = seconds(case, trial, 1) if _is_right(case, trial) else math.inf
            except subprocess.SubprocessError:
                time = math.inf
            if time < min(times.values(), default=math.inf):
                trial.replace(best)
            times[flag_set] = time
        trial.unlink(missing_ok=True)
        log.write_text(json.dumps(times))
    return best if best.exists() else None
