"""Integer arithmetic that kernels simplify, and loads that depend on it."""

import numpy as np
import pytest
from modules import Module, assert_close, random

NUMBERS = np.int32([5, -5, 7, 2**31 - 1, -(2**31), 0])


def mapped(kiln, steps):
    """The steps take %w, each number as an i64, to %z."""
    module = Module()
    body = f"%w = arith.extsi %x0 : i32 to i64\n{steps}\n%y = arith.trunci %z : i64 to i32"
    out = (module.filled(NUMBERS.shape, "0", "i32"), "i")
    result = module.generic("i", [(module.argument(NUMBERS), "i")], out, body)
    return module.run(kiln, result)[0].tolist()


def test_huge_divisors_do_not_wrap(kiln):
    twice = """%c = arith.constant 4294967296 : i64
        %d = arith.floordivsi %w, %c : i64
        %z = arith.floordivsi %d, %c : i64"""
    assert mapped(kiln, twice) == [0, -1, 0, 0, -1, 0]
    upward = """%c = arith.constant 9223372036854775807 : i64
        %z = arith.ceildivsi %w, %c : i64"""
    assert mapped(kiln, upward) == [1, 0, 1, 1, 0, 0]


def test_a_long_chain_of_remainders(kiln):
    steps = "%a = arith.constant 31 : i64\n%m = arith.constant 1009 : i64\n"
    steps += "%u = arith.extui %x0 : i32 to i64\n%h0 = arith.remui %u, %m : i64\n"
    numbers = NUMBERS.view(np.uint32).astype(int)
    expected = numbers % 1009
    for i in range(40):
        steps += f"%p{i} = arith.muli %h{i}, %a : i64\n%s{i} = arith.addi %p{i}, %u : i64\n"
        steps += f"%h{i + 1} = arith.remui %s{i}, %m : i64\n"
        expected = (expected * 31 + numbers) % 1009
    assert mapped(kiln, steps + "%z = arith.maxsi %h40, %h40 : i64") == expected.tolist()


def test_a_gather_by_the_result_of_a_matmul(kiln):
    a, b, table = random(600, 110).round(), random(110, 608).round(), random(2, 600, 608)
    module = Module()
    left, right, source = map(module.argument, (a, b, table))
    out = (module.filled((600, 608)), "m, n")
    sums = module.contract("mnk", (left, "m, k"), (right, "k, n"), out)
    body = f"""%zero = arith.constant 0.0 : f32
        %is_positive = arith.cmpf ogt, %x0, %zero : f32
        %which = arith.index_castui %is_positive : i1 to index
        %m = linalg.index 0 : index
        %n = linalg.index 1 : index
        %y = tensor.extract {source.name}[%which, %m, %n] : {source.type}"""
    found, _ = module.run(kiln, module.generic("mn", [(sums, "m, n")], out, body))
    assert_close(found, np.where(a @ b > 0, table[1], table[0]))


@pytest.mark.parametrize("shape", [(4, 0, 3), (4, 3, 0)])
def test_an_empty_reduction_checks_nothing(kiln, shape):
    module = Module()
    x = module.argument(random(*shape), (4, "?", "?"))
    indices = module.argument(np.full(4, 99, np.int32))
    body = """%limit = arith.constant 8 : i32
        %is_inside = arith.cmpi ult, %x1, %limit : i32
        cf.assert %is_inside, "outside"
        %wide = arith.sitofp %x1 : i32 to f32
        %term = arith.addf %x0, %wide : f32
        %y = arith.subf %x2, %term : f32"""
    out = (module.filled((4,), "2.0"), "i")
    found, _ = module.run(kiln, module.generic("ijk", [(x, "i, k, j"), (indices, "i")], out, body))
    assert found.tolist() == [2] * 4
