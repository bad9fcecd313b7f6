"""Reductions along each axis, and the shortcuts that rows take."""

import numpy as np
import pytest
from modules import MINUS_INFINITY, Module, assert_close, random, softmax


def reduce(module, x, kept, combiner, start):
    shape = [x.shape["abc".index(loop)] for loop in kept]
    out = (module.filled(tuple(shape), start), ", ".join(kept))
    return module.generic("abc", [(x, "a, b, c")], out, f"%y = arith.{combiner} %x0, %x1 : f32")


@pytest.mark.parametrize("kept", ["", "a", "b", "c", "ab", "ac", "bc"])
def test_sums_over_any_axes(kiln, kept):
    x, module = random(37, 101, 67), Module()
    found, _ = module.run(kiln, reduce(module, module.argument(x), kept, "addf", "0.0"))
    assert_close(found, np.einsum(f"abc->{kept}", x.astype(float)), 1e-3)


@pytest.mark.parametrize("kept", ["ab", "ac"])
def test_maxima_keep_nan_and_the_sign_of_zero(kiln, kept):
    rows = -abs(random(8, 29))
    rows[0, 3], rows[1, 28], rows[2, 9], rows[3] = np.nan, -np.nan, np.inf, -np.inf
    rows[4, 5], rows[5, [2, 20]], rows[6, 0] = -0.0, [0.0, -0.0], 3
    expected = np.float32([np.nan, np.nan, np.inf, -np.inf, -0.0, 0.0, 3, rows[7].max()])
    x, module = (rows if kept == "ab" else rows.T.copy())[None], Module()
    result = reduce(module, module.argument(x), kept, "maximumf", MINUS_INFINITY)
    found = module.run(kiln, result)[0][0]
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(np.signbit(found[2:]), np.signbit(expected[2:]))


def test_a_shared_divisor_may_be_tiny_or_huge(kiln):
    x = abs(random(1, 4, 21)) * np.float32([1e-42, 1, 1e37, 0])[:, None]
    module = Module()
    value = module.argument(x)
    operands = [(value, "a, b, c"), (reduce(module, value, "ab", "addf", "0.0"), "a, b")]
    out = (module.filled(x.shape), "a, b, c")
    result = module.generic("abc", operands, out, "%y = arith.divf %x0, %x1 : f32")
    with np.errstate(invalid="ignore"):
        assert_close(module.run(kiln, result)[0], x / x.sum(-1, float, keepdims=True), 1e-5)


@pytest.mark.parametrize("logarithm", [False, True])
@pytest.mark.parametrize("length", [3, 37, 150])
def test_softmax_of_rows_that_are_not_finite(kiln, length, logarithm):
    x, lowest = random(1, 9, length), np.finfo(np.float32).min
    x[0, 0, 1], x[0, 1, -1], x[0, 2, 0], x[0, 3, 1:] = np.nan, np.inf, np.nan, -np.inf
    x[0, 4], x[0, 5], x[0, 6], x[0, 6, 2], x[0, 7] = -np.inf, lowest, -np.inf, lowest, np.nan
    module = Module()
    found, _ = module.run(kiln, softmax(module, module.argument(x), logarithm))
    with np.errstate(invalid="ignore"):
        lowered = x.astype(float) - x.max(-1, keepdims=True)
        expected = lowered - np.log(np.exp(lowered).sum(-1, keepdims=True))
    assert_close(found, expected if logarithm else np.exp(expected), 1e-5)


@pytest.mark.parametrize("length", [9, 1001])
def test_a_wide_variance_takes_one_pass_and_survives_any_row(kiln, length):
    x = random(7, length)
    x[0], x[1], x[2, 0], x[3, 0], x[4, 5], x[5, 0] = 3e37, x[1] + 1e6, 1e18, np.inf, np.inf, np.nan
    module = Module()
    value, zeros = (module.argument(x), "i, j"), (module.filled((7,), element="f64"), "i")
    widen = "%w = arith.extf %x0 : f32 to f64\n"
    total = module.generic("ij", [value], zeros, widen + "%y = arith.addf %w, %x1 : f64")
    body = f"%n = arith.constant {length}.0 : f64\n%y = arith.divf %x0, %n : f64"
    mean = module.generic("i", [(total, "i")], zeros, body)
    body = "%d = arith.subf %w, %x1 : f64\n%s = arith.mulf %d, %d : f64\n"
    body = widen + body + "%y = arith.addf %s, %x2 : f64"
    squares = module.generic("ij", [value, (mean, "i")], zeros, body)
    found, report = module.run(kiln, squares)
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(found, x.astype(float).var(-1) * length, rtol=1e-11)
    assert "div(" not in report["kernels"][0]["description"]


@pytest.mark.parametrize("axis", [0, 2])
def test_a_map_is_cut_at_the_edges_of_a_concatenation(kiln, axis):
    arrays = [np.moveaxis(random(size, 41, 37), 0, axis).copy() for size in range(4, 37, 3)]
    module, expected = Module(), np.concatenate(arrays, axis)
    whole = module.concat(list(map(module.argument, arrays)), axis)
    found, report = module.run(kiln, module.emit(f"arith.negf {whole.name} : TYPE", whole.shape))
    np.testing.assert_array_equal(found, -expected)
    [kernel] = report["kernels"]
    assert "select" not in kernel["description"]
