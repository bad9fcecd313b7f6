"""A quick slice of what check.py sweeps, and proof that its checks can fail."""

import json
from dataclasses import replace

import pytest
import reference
from check import BATCH, check_seeds, failures_among, reproducer
from compiled import Bench, Setting
from generate import generate

SETTINGS = [
    Setting("native", 2),
    Setting("native", 7),
    Setting("native", 3, ("--fp", "strict")),
    Setting("native", 2, ("--no-data-tiling", "--no-microkernels")),
    Setting("x86-64", 3),
    Setting("x86-64", 2, ("-O0",)),
    Setting("neoverse-v1", 2),
]


@pytest.fixture
def bench(kiln):
    return Bench(kiln.folder, kiln.program, kiln.environment)


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_agrees_with_upstream(bench, setting):
    first = SETTINGS.index(setting) * BATCH
    failures = check_seeds(bench, range(first, first + BATCH), setting)
    assert not failures, "\n".join(reproducer(*failure, setting) for failure in failures)


def test_special_schedules_agree_with_upstream(bench):
    setting = Setting("native", 3)
    failures = check_seeds(bench, range(BATCH), setting, layer_share=1)
    assert not failures, "\n".join(reproducer(*failure, setting) for failure in failures)
    kernels = json.loads((bench.folder / "report.json").read_text())["kernels"]
    assert {"attention", "winograd", "contraction"} <= {kernel["family"] for kernel in kernels}


def test_notices_a_changed_operation(bench):
    programs = [p for p in map(generate, range(BATCH)) if "arith.addf" in p.text()]
    changed = [
        replace(p, steps={k: v.replace("arith.addf", "arith.subf") for k, v in p.steps.items()})
        for p in programs
    ]
    failures = failures_among(bench, changed, Setting(), reference.run(programs, bench.folder))
    # Some changes hide behind a maximum, a NaN or an empty tensor.
    assert len(failures) > 0.7 * len(programs)
