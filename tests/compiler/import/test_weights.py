"""Weights reach the program bit for bit, however the module stores them."""

import numpy as np
import pytest

TYPES = {"i8": "i1", "i16": "i2", "i64": "i8", "f16": "f2", "f32": "f4", "complex<f32>": "c8"}
# Around the sizes at which a literal leaves the text, and a blob is skipped unread.
COUNTS = 1, 17, 63, 65, 2047, 2049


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


@pytest.mark.parametrize("form", ["resource", "inline", "windows", "bytecode"])
def test_values(kiln, form):
    dice = np.random.default_rng(0)
    weights = [
        (element, dice.uniform(-100, 100, count).astype(dtype))
        for element, dtype in TYPES.items()
        for count in COUNTS
    ]
    text = module_of(weights, inline=form == "inline")
    kiln.write("m.mlir", "\ufeff" + text.replace("\n", "\r\n") if form == "windows" else text)
    if form == "bytecode":
        kiln.write(
            "m.mlir", kiln.run("mlir-opt-22", "--emit-bytecode", "m.mlir", text=False).stdout
        )
    kiln("run", "m.mlir", *(f"--output={i}.npy" for i in range(len(weights))))
    for i, (_, array) in enumerate(weights):
        assert np.load(kiln.folder / f"{i}.npy").tobytes() == array.tobytes()


@pytest.mark.parametrize("place", [0, 4001, 8197])
def test_bad_digit_in_a_skipped_blob(kiln, place):
    lines = module_of([("i8", np.arange(4099).astype("i1"))]).split("\n")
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
