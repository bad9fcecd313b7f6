"""What a dynamic batch or sequence length costs: the same inputs, through both modules."""

import argparse
import subprocess
from pathlib import Path

import catalog
import torch
from bench import in_turns
from export import module_of, prepared
from exported import KILN, Exported, named

# The axis of each input that is left open.
AXES = {
    **dict.fromkeys(["resnet18", "resnet50", "mobilenetv2", "dinov2", "whisper"], 0),
    **dict.fromkeys(["minilm", "distilgpt2", "smollm2"], 1),
}


@torch.no_grad()
def export(name: str, path: Path) -> None:
    torch.manual_seed(0)
    model, inputs = catalog.MODELS[name]()
    axis = AXES[name]
    # PyTorch takes an extent of 1 for a constant.
    examples = tuple(torch.cat((x, x), axis) if x.shape[axis] == 1 else x for x in inputs)
    shapes = torch.export.ShapesCollection()  # type: ignore[no-untyped-call]
    for example in examples:
        shapes[example] = {axis: torch.export.Dim.DYNAMIC}
    path.write_text(
        module_of(torch.export.export(prepared(model), examples, dynamic_shapes=shapes))
    )


def check(case: Exported, module: Path) -> None:
    given = [str(module), *(f"--input={path}" for path in case.files("input"))]
    results = [module.with_name(f"result{i}.npy") for i, _ in enumerate(case.files("expected"))]
    subprocess.run([KILN, "run", *given, *(f"--output={path}" for path in results)], check=True)
    if not case.accepts(case.arrays("result")):
        raise SystemExit(f"{module}: wrong values")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", help="exported models, or `models`")
    print(f"{'ms':<18} {'static':>10} {'dynamic':>10} {'ratio':>10}")
    for case in named(parser.parse_args().names):
        name, module = case.folder.name, case.folder / "dynamic.mlir"
        if not module.exists():
            export(name, module)
        check(case, module)
        static, dynamic = in_turns(case, [str(case.module)], [str(module)])
        print(f"{name:<18} {static * 1e3:10.3f} {dynamic * 1e3:10.3f} {dynamic / static:10.2f}")


if __name__ == "__main__":
    main()
