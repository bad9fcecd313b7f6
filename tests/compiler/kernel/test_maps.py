"""Elementwise kernels: their shuffles, gathers and shortcuts."""

import numpy as np
import pytest
from modules import Module, random


@pytest.mark.parametrize("dtype", [np.float32, np.int8])
@pytest.mark.parametrize("shape", [(2, 131), (3, 131), (131, 2), (131, 3), (3, 5)])
def test_a_short_dimension_is_transposed(kiln, shape, dtype):
    x, module = (random(*shape) * 30).astype(dtype), Module()
    value = module.argument(x)
    out = module.emit("tensor.empty() : TYPE", shape[::-1], value.element)
    text = f"linalg.transpose ins({value.name} : {value.type}) outs({out.name} : TYPE)"
    result = module.emit(f"{text} permutation = [1, 0]", out.shape, out.element)
    np.testing.assert_array_equal(module.run(kiln, result)[0], x.T)


def test_gathers_from_near_and_far(kiln):
    """Steps of every size, a fall between two rises, and the table's very end."""
    runs = [np.arange(48) * step // 15 for step in (0, 7, 15, 16, 17, 18, 40)]
    runs += [np.arange(48)[::-1], np.tile([5, 4, 6, 9], 12), np.tile([5, 9, 6, 7], 12)]
    indices = np.concatenate([*runs, 149 - np.arange(50)[::-1] // 3]).astype(np.int32)
    x, module = random(3, 150), Module()
    table, operands = module.argument(x), [(module.argument(indices), "j")]
    body = f"""
        %i = linalg.index 0 : index
        %k = arith.index_cast %x0 : i32 to index
        %y = tensor.extract {table.name}[%i, %k] : {table.type}"""
    result = module.generic("ij", operands, (module.filled((3, len(indices))), "i, j"), body)
    np.testing.assert_array_equal(module.run(kiln, result)[0], x[:, indices])


@pytest.mark.parametrize("threshold", [3.0, 20.0])
def test_mish_takes_one_exponential(kiln, threshold):
    x = np.float32([*np.linspace(-80, 100, 1000), np.inf, -np.inf, np.nan, 0, 3e38])
    module = Module()
    body = f"""
        %limit = arith.constant {threshold} : f32
        %power = math.exp %x0 : f32
        %log = math.log1p %power : f32
        %large = arith.cmpf ogt, %x0, %limit : f32
        %soft = arith.select %large, %x0, %log : f32
        %y = math.tanh %soft : f32"""
    result = module.generic("i", [(module.argument(x), "i")], (module.filled(x.shape), "i"), body)
    found, report = module.run(kiln, result)
    with np.errstate(invalid="ignore"):
        soft = np.where(x > threshold, x, np.logaddexp(0, x.astype(float)))
    np.testing.assert_allclose(found, np.tanh(soft), rtol=6e-7)
    assert ("tanh" in report["kernels"][0]["description"]) == (threshold < 10)


@pytest.mark.parametrize("exponent", [0.5, -1.0, 2.0])
def test_plain_powers_keep_their_special_cases(kiln, exponent):
    x, module = np.float32([0, -0.0, np.inf, -np.inf, np.nan, -4, 1e-42, 2, 3e38]), Module()
    body = f"%e = arith.constant {exponent} : f32\n%y = math.powf %x0, %e : f32"
    result = module.generic("i", [(module.argument(x), "i")], (module.filled(x.shape), "i"), body)
    found, _ = module.run(kiln, result)
    with np.errstate(all="ignore"):
        expected = np.power(x.astype(float), np.full(len(x), exponent)).astype(np.float32)
    np.testing.assert_array_equal(found, expected)
    np.testing.assert_array_equal(np.signbit(found[:4]), np.signbit(expected[:4]))


def test_what_follows_from_the_column_alone_is_a_table(kiln):
    x, module = random(40, 50), Module()
    body = """
        %j = linalg.index 1 : index
        %whole = arith.index_cast %j : index to i32
        %real = arith.sitofp %whole : i32 to f32
        %sine = math.sin %real : f32
        %y = arith.mulf %x0, %sine : f32"""
    out = (module.filled(x.shape), "i, j")
    result = module.generic("ij", [(module.argument(x), "i, j")], out, body)
    found, report = module.run(kiln, result)
    np.testing.assert_allclose(found, x * np.sin(np.arange(50)), rtol=1e-6)
    assert "sin(" not in report["kernels"][0]["description"]
