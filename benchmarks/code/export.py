"""Exports workloads from PyTorch: MLIR for the compilers, ONNX and .pt2 for the other peers."""

import argparse
from pathlib import Path

import catalog
import fifth
import first
import fourth
import second
import third
import torch
from cases import Case
from exported import ROOT
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.flop_counter import FlopCounterMode
from torch_mlir import fx

# Each group's workloads, and the tolerance of their results.
GROUPS = {"kernels": (catalog.KERNELS, 1e-4), "models": (catalog.MODELS, 1e-3)}
for fresh in first, second, third, fourth, fifth:
    GROUPS[f"{fresh.__name__}_kernels"] = fresh.KERNELS, 1e-4
    GROUPS[f"{fresh.__name__}_models"] = fresh.MODELS, 1e-3


def prepared(model: torch.nn.Module) -> torch.nn.Module:
    for part in model.modules():  # torch-mlir cannot import a buffer that is not persistent.
        part._non_persistent_buffers_set.clear()
    return model.eval()


def module_of(program: torch.export.ExportedProgram) -> str:
    return str(fx.export_and_import(program, output_type="linalg-on-tensors", func_name="forward"))


@torch.no_grad()
def export(workload: catalog.Workload, folder: Path, tolerance: float) -> None:
    model, inputs = prepared(workload[0]), workload[1]
    if any(weight.dtype == torch.bfloat16 for weight in model.parameters()):
        tolerance = 2e-2
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        expected = model(*inputs)

    folder.mkdir(parents=True, exist_ok=True)
    program = torch.export.export(model, inputs)
    torch.export.save(program, folder / "model.pt2")
    try:
        torch.onnx.export(model, inputs, folder / "model.onnx", verbose=False)
    except torch.onnx.OnnxExporterError:
        print(f"{folder.name}: no ONNX form")
    arrays = [tensor.numpy() for tensor in inputs]
    flops = counter.get_total_flops()
    Case(module_of(program), arrays, [expected.numpy()], tolerance, flops).save(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help="workloads or groups; default: all that are missing"
    )
    args = parser.parse_args()
    for group, (workloads, tolerance) in GROUPS.items():
        for name, build in workloads.items():
            folder = ROOT / group / name
            wanted = not args.names or {name, group} & set(args.names)
            if wanted and not (folder / "case.json").exists():
                torch.manual_seed(0)
                export(build(), folder, tolerance)
                print(folder, flush=True)


if __name__ == "__main__":
    main()
