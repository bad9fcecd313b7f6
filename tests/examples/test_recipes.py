"""Runs the manual's recipes as written. Each is skipped unless its large tools are on PATH."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from conftest import ROOT


def needs(program, *modules):
    found = shutil.which(program) and all(
        subprocess.run(["python", "-c", f"import {module}"], capture_output=True).returncode == 0
        for module in modules
    )
    if not found:
        pytest.skip(f"needs {', '.join([program, *modules])}")


def follow(kiln, page, heading, example):
    """Runs the first shell block under a heading, in a copy of an example, and gives its lines."""
    shutil.copytree(ROOT / "examples" / example, kiln.folder, dirs_exist_ok=True)
    text = (ROOT / "docs" / page).read_text()
    block = re.search(f"^## {heading}\n.*?```sh\n(.*?)```", text, re.MULTILINE | re.DOTALL)
    return kiln.run("bash", "-ec", block[1]).stdout.splitlines()


@pytest.mark.parametrize("heading, module", [("PyTorch", "torch"), ("ONNX", "onnxscript")])
def test_resnet(kiln, heading, module):
    needs("torch-mlir-opt", "timm", module)
    squares = (np.indices((256, 256)) // 32).sum(0) % 2 * 255
    # Pillow goes by a file's content, not its name.
    kiln.write("photo.jpg", b"P5 256 256 255\n" + squares.astype(np.uint8).tobytes())
    *_, expected, found = follow(kiln, "frameworks.md", heading, "resnet")
    assert found == expected.replace("PyTorch:", "kiln:")


def test_jax(kiln):
    needs("torch-mlir-opt", "jax")
    expected, found = follow(kiln, "frameworks.md", "JAX", "jax")
    assert found == expected.replace("JAX:", "kiln:")


def test_bazel(kiln):
    needs("bazel")
    try:
        assert follow(kiln, "build-systems.md", "Bazel", "digits")[-1].endswith("as expected")
    finally:
        kiln.run("bazel", "clean", "--expunge")
