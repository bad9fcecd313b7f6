"""Random chains of reductions, maps and matmuls keep to random limits, and agree with -O0.

KILN_LIMIT_TRIALS asks for more of them.
"""

import os
import random

import loops
import products
import pytest
from check import judge, reproducer
from compiled import Bench, Setting
from generate import generate

STEPS = {
    loops.elementwise: 5,
    loops.reduction: 2,
    loops.layer_norm: 1,
    loops.softmax: 1,
    products.matmul: 5,
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("limits")


@pytest.mark.parametrize("seed", range(int(os.environ.get("KILN_LIMIT_TRIALS", 24))))
def test_chain_keeps_its_limits(kiln, folder, seed):
    bench = Bench(folder, kiln.program, kiln.environment)
    choices = random.Random(seed)
    program = generate(seed, STEPS)
    cpu = choices.choice(["native", "native", "x86-64"])

    unlimited_code = bench.compile([program], Setting(cpu))["code_bytes"]
    plain = Setting(cpu, flags=("-O0",))
    report = bench.compile([program], plain)
    [(expected, _)] = bench.run([program], plain, report)

    # Plain loops show that the lower end can be met.
    code_limit = choices.randint(report["code_bytes"], max(report["code_bytes"], unlimited_code))
    stack_limit = max(round(1024 * (140000 / 1024) ** choices.random() ** 3), report["stack_bytes"])
    flags = ("--stack-limit", str(stack_limit), "--code-size-limit", str(code_limit))
    limited = Setting(cpu, choices.choice([2, 3]), flags)
    report = bench.compile([program], limited)
    assert bench.code_bytes() <= code_limit
    # The run holds the code to the stack that is reported.
    assert report["stack_bytes"] <= stack_limit
    [outcome] = bench.run([program], limited, report)
    failure = judge(program, outcome, expected)
    assert not failure, reproducer(program, failure, limited)
