"""Weights reach the program bit for bit, however the module stores them."""

import re
from pathlib import Path

import numpy as np
import pytest

TYPES = {"i8": "i1", "i16": "i2", "i64": "i8", "f16": "f2", "f32": "f4", "complex<f32>": "c8"}
# Around the sizes at which a literal leaves the text, and a blob is skipped unread.
COUNTS = 1, 17, 63, 65, 2047, 2049
# With these the server reads the module from the client's file, a part at a time.
LARGE_COUNTS = 3, 200_003


def module_of(weights, inline=False):
    """Returns each of `weights`, which are pairs of an element type and an array."""
    types = [f"tensor<{array.size}x{element}>" for element, array in weights]
    lines, blobs = [f"func.func @weights() -> ({', '.join(types)}) {{"], []
    for i, (_, array) in enumerate(weights):
        digits = array.tobytes().hex()
        digits = digits.upper() if i % 2 else digits
        value = f'dense<"0x{digits}">' if inline else f"dense_resource<w{i}>"
        lines.append(f"  %{i} = arith.constant {value} : {types[i]}")
        blobs.append(f'w{i}: "0x08000000{digits}"')
    lines += [f"  return {', '.join(f'%{i}' for i in range(len(types)))} : {', '.join(types)}", "}"]
    if not inline:
        lines += ["{-# dialect_resources: {builtin: {", ",\n".join(blobs), "}} #-}"]
    return "\n".join(lines)


def as_bytecode(kiln, name):
    kiln.write(name, kiln.run("mlir-opt-22", "--emit-bytecode", name, text=False).stdout)


@pytest.mark.parametrize("flags", [[], ["--no-cache"]])
@pytest.mark.parametrize("counts", [COUNTS, LARGE_COUNTS])
@pytest.mark.parametrize("form", ["resource", "inline", "windows", "bytecode"])
def test_values(kiln, form, counts, flags):
    dice = np.random.default_rng(0)
    weights = [
        (element, dice.uniform(-100, 100, count).astype(dtype))
        for element, dtype in TYPES.items()
        for count in counts
    ]
    text = module_of(weights, inline=form == "inline")
    kiln.write("m.mlir", "\ufeff" + text.replace("\n", "\r\n") if form == "windows" else text)
    if form == "bytecode":
        as_bytecode(kiln, "m.mlir")
    kiln("run", "m.mlir", *flags, *(f"--output={i}.npy" for i in range(len(weights))))
    for i, (_, array) in enumerate(weights):
        assert np.load(kiln.folder / f"{i}.npy").tobytes() == array.tobytes()


def worker_memory(kiln, field):
    """In bytes, for the one worker that has run."""
    threads = Path("/proc", kiln.status()["pid"], "task").iterdir()
    (worker,) = " ".join((thread / "children").read_text() for thread in threads).split()
    status = Path("/proc", worker, "status").read_text()
    return 1024 * int(re.search(rf"{field}:\s*(\d+)", status)[1])


@pytest.mark.parametrize("flags", [[], ["--no-cache"]])
def test_a_worker_holds_the_object_but_not_the_text(lone_kiln, flags):
    peaks, size = [], 64 << 20
    for count in 1 << 20, size:
        lone_kiln.write("m.mlir", module_of([("i8", np.full(count, 7, "i1"))]))
        lone_kiln("compile", "m.mlir", *flags)
        peaks.append(worker_memory(lone_kiln, "VmHWM"))
    assert peaks[1] - peaks[0] < 1.5 * size


def test_an_idle_worker_holds_no_bytecode(lone_kiln):
    size = 64 << 20
    lone_kiln.write("m.mlir", module_of([("i8", np.full(size, 7, "i1"))]))
    as_bytecode(lone_kiln, "m.mlir")
    lone_kiln("compile", "m.mlir")
    assert worker_memory(lone_kiln, "RssAnon") < size


@pytest.mark.parametrize("size, place", [(4099, 0), (4099, 4001), (4099, 8197), (1 << 20, 999_999)])
def test_bad_digit_in_a_skipped_blob(kiln, size, place):
    lines = module_of([("i8", np.arange(size).astype("i1"))]).split("\n")
    column = lines[5].index("0x") + 10 + place
    lines[5] = lines[5][:column] + "g" + lines[5][column + 1 :]
    kiln.write("m.mlir", "\n".join(lines))
    error = kiln("compile", "m.mlir", code=1).stderr
    assert f"m.mlir:6:{column + 1}: error: expected a hex digit" in error
    assert kiln.files() == {"m.mlir"}


def test_blob_shorter_than_its_type(kiln):
    text = module_of([("i8", np.zeros(4099, "i1"))])
    kiln.write("m.mlir", text.replace('00"', '"'))
    assert "has 4098 bytes of data" in kiln("compile", "m.mlir", code=1).stderr


def test_locations_open_no_file(kiln):
    secret = kiln.write("secret.txt", "a line that the module must not reveal\n")
    kiln.write("m.mlir", f'func.func @f(%x: tensor<*xf32>) {{ return }} loc("{secret}":1:1)')
    kiln.run("mlir-opt-22", "--emit-bytecode", "m.mlir", "-o", "m.mlirbc")
    for name, place in ("m.mlir", "m.mlir:1:1"), ("m.mlirbc", f"{secret}:1:1"):
        error = kiln("compile", name, code=1).stderr
        assert f"{place}: error:" in error and "reveal" not in error
