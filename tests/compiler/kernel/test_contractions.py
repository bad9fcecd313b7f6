"""Each path of the register tile, on shapes that fill no tile evenly."""

import numpy as np
import pytest
from modules import Module, assert_close, families, random, remarks

SHAPES = [(1, 300, 77), (5, 33, 9), (61, 40, 53), (131, 210, 35), (29, 4999, 19), (13, 7, 5)]
# The last panel is trimmed, with and without a microkernel; and one vector is not filled.
SHAPES += [(50, 401, 205), (48, 24, 203), (40, 150, 7)]


def linear(x, weights, bias, constant=True, rows=None):
    module = Module()
    left = module.argument(x, (rows or x.shape[0], x.shape[1]))
    right = module.constant(weights) if constant else module.argument(weights)
    shape = (left.shape[0], weights.shape[0])
    sums = module.contract("mnk", (left, "m, k"), (right, "n, k"), (module.filled(shape), "m, n"))
    operands = [(sums, "m, n"), (module.constant(bias), "n")]
    body = "%y = arith.addf %x0, %x1 : f32"
    return module, module.generic("mn", operands, (module.filled(shape), "m, n"), body)


@pytest.mark.parametrize("rows", [None, "?"])
@pytest.mark.parametrize("constant", [True, False])
@pytest.mark.parametrize(("m", "k", "n"), SHAPES)
def test_matmul_and_bias_are_one_kernel(kiln, m, k, n, constant, rows):
    x, weights, bias = random(m, k), random(n, k, seed=1) / k**0.5, random(n)
    module, result = linear(x, weights, bias, constant, rows)
    found, report = module.run(kiln, result)
    assert_close(found, x.astype(float) @ weights.T + bias)
    assert families(report) == ["contraction" if constant or m > 3 or rows else "rows"]


@pytest.mark.parametrize(
    ("m", "k", "n"), [(50, 401, 205), (45, 150, 187), (9, 4999, 150), (45, 150, 45)]
)
def test_bare_sums_are_stored_from_the_tile(kiln, m, k, n):
    """All but those of the last panel, whose vectors overlap."""
    x, y, module = random(m, k), random(k, n) / k**0.5, Module()
    left, right = (module.argument(x), "m, k"), (module.argument(y), "k, n")
    result = module.contract("mnk", left, right, (module.filled((m, n)), "m, n"))
    assert_close(module.run(kiln, result)[0], x.astype(float) @ y)


def test_inline_tiles_and_untiled_data_give_the_same_bits(kiln):
    module, result = linear(random(47, 301), random(59, 301), random(59))
    expected, report = module.run(kiln, result)
    assert any(kernel["calls"] for kernel in report["kernels"])
    found, report = module.run(kiln, result, "--no-microkernels")
    assert [kernel["family"] for kernel in report["kernels"]] == ["contraction"]
    np.testing.assert_array_equal(found, expected)
    found, report = module.run(kiln, result, "--no-data-tiling")
    assert "packed" not in remarks(report)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("k", [37, 4100])
def test_strict_sums_round_as_the_plain_loops_do(kiln, k):
    module = Module()
    left, right = module.argument(random(23, k)), module.constant(random(k, 41))
    start = module.argument(random(23, 41))
    result = module.contract("mnk", (left, "m, k"), (right, "k, n"), (start, "m, n"))
    found, report = module.run(kiln, result, "--fp", "strict")
    assert families(report) == ["contraction"]
    np.testing.assert_array_equal(found, module.run(kiln, result, "-O0")[0])


@pytest.mark.parametrize("m", [3, 50])
def test_weights_that_fit_bf16_take_half_the_room(kiln, m):
    x, bias = random(m, 330), random(210)
    weights = (random(210, 330).view(np.uint32) & 0xFFFF0000).view(np.float32)
    module, result = linear(x, weights, bias)
    found, report = module.run(kiln, result)
    assert_close(found, x.astype(float) @ weights.T + bias)
    assert report["data_bytes"] < 0.7 * weights.nbytes

    weights[-1, -1] = np.nextafter(weights[-1, -1], np.float32(9))
    module, result = linear(x, weights, bias)
    assert module.run(kiln, result)[1]["data_bytes"] >= weights.nbytes


@pytest.mark.parametrize("constant", [True, False])
@pytest.mark.parametrize("k", [31, 402])
def test_bytes_multiply_exactly(kiln, k, constant):
    numbers = np.random.default_rng(k)
    x, weights = (numbers.integers(-128, 128, s, np.int8) for s in [(19, k), (k, 45)])
    x[0], weights[:, 0] = -128, -128
    module = Module()
    left = module.argument(x)
    right = module.constant(weights) if constant else module.argument(weights)
    sums = module.filled((19, 45), "7", "i32")
    result = module.contract("mnk", (left, "m, k"), (right, "k, n"), (sums, "m, n"))
    found, report = module.run(kiln, result)
    np.testing.assert_array_equal(found, x.astype(int) @ weights + 7)
    assert families(report) == ["contraction"]


@pytest.mark.parametrize("rows", [None, "?"])
def test_narrow_siblings_are_one_contraction(kiln, rows):
    x, module = random(75, 130), Module()
    left = module.argument(x, (rows or 75, 130))
    matrices = [random(130, n) for n in (3, 1, 6)]
    matrices[0][5, 2] = np.inf
    parts = []
    for matrix in matrices:
        sums = (module.filled((left.shape[0], matrix.shape[1])), "m, n")
        parts.append(
            module.contract("mnk", (left, "m, k"), (module.constant(matrix), "k, n"), sums)
        )
    found, report = module.run(kiln, module.concat(parts, 1))
    assert_close(found, x.astype(float) @ np.hstack(matrices))
    assert [kind for kind in families(report) if kind != "map"] == ["contraction"]


def test_siblings_that_read_their_input_differently_stay_apart(kiln):
    x, first, second, module = random(40, 40), random(40, 5), random(40, 6), Module()
    left = module.argument(x)
    parts = [
        module.contract(
            "mnk", (left, at), (module.constant(w), "k, n"), (module.filled(w.shape), "m, n")
        )
        for at, w in [("m, k", first), ("k, m", second)]
    ]
    found, _ = module.run(kiln, module.concat(parts, 1))
    assert_close(found, np.hstack([x.astype(float) @ first, x.T.astype(float) @ second]))


@pytest.mark.parametrize("m", [1, 2, 45])
@pytest.mark.parametrize("which", [0, -1])
def test_one_row_of_a_dynamic_number_is_computed_alone(kiln, m, which):
    x, weights, bias = random(m, 120), random(50, 120), random(50)
    module, hidden = linear(x, weights, bias, rows="?")
    out = (module.filled(("?",)), "m")
    totals = module.generic("mn", [(hidden, "m, n")], out, "%y = arith.addf %x0, %x1 : f32")
    zero, step = (module.emit(f"arith.constant {n} : index").name for n in (0, which))
    count = module.emit(f"tensor.dim %arg0, {zero} : {module.arguments[0].type}").name
    row = module.emit(f"arith.addi {count if which else zero}, {step} : index").name
    text = f"tensor.extract_slice {totals.name}[{row}] [1] [1] : {totals.type} to TYPE"
    found, report = module.run(kiln, module.emit(text, (1,)))
    assert_close(found[0], (x[which].astype(float) @ weights.T + bias).sum(), 1e-3)
    assert {k["tile_sizes"][0] for k in report["kernels"] if k["family"] == "microkernel"} == {1}
