"""Checks generated programs against upstream MLIR, and prints each kind of failure, shrunk.

/usr/bin/python3 tests/generated/check.py --count 20000 --failures /tmp/failures
"""

import argparse
import os
import random
import re
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import reference
from compiled import HERE, Bench, Setting
from generate import LAYER_SHARE, generate
from program import ROUNDING, Failure, Program, count_of, encode, is_float

BATCH = 25
# How many times its typical noise an element may be off.
MARGIN = 8
CPUS = [
    *["native"] * 4,
    "haswell",
    "x86-64",
    "x86-64-v2",
    "sandybridge",
    "neoverse-v1",
    "cortex-a53",
]
FLAGS = [
    *[()] * 8,
    ("-O0",),
    ("--fp", "strict"),
    ("--no-data-tiling",),
    ("--no-microkernels",),
    ("--stack-limit", "2048"),
]


def setting_for(batch):
    choose = random.Random(batch).choice
    return Setting(choose(CPUS), choose([2, 2, 3, 4, 7, 16]), choose(FLAGS))


def wrong_elements(value, found, expected):
    if not is_float(value.element) or not value.noise:
        return ~((found == expected) | (found != found) & (expected != expected))
    if value.has_outliers:
        tolerances = {"atol": MARGIN * value.noise, "rtol": MARGIN * value.noise / value.size}
        return ~np.isclose(found, expected, equal_nan=True, **tolerances)
    finite = np.abs(expected[np.isfinite(expected)])
    # Where values outgrow their typical size, so does their noise.
    growth = max(1, finite.max(initial=0) / (4 * value.size)) if value.size else 1
    tolerances = {"atol": MARGIN * value.noise * growth, "rtol": 4 * ROUNDING[value.element]}
    return ~np.isclose(found, expected, equal_nan=True, **tolerances)


def describe(kind, value, wrong, found, expected):
    at = np.flatnonzero(wrong)[0]
    position = list(map(int, np.unravel_index(at, [dim.size for dim in value.dims])))
    return Failure(
        f"{kind}\n{wrong.sum()} of {wrong.size} elements of {value.name}; at {position} "
        f"it is {found[at]}, not {expected[at]} (noise {value.noise:.1e})"
    )


def judge(program, outcome, expectations):
    """The Failure of one program, if any."""
    if isinstance(outcome, Failure):
        return outcome
    for value, alone, threaded, expected in zip(
        program.results, *outcome, expectations, strict=True
    ):
        if (wrong := wrong_elements(value, alone, expected)).any():
            kind = "wrong value" if np.isfinite(expected[wrong]).any() else "hides NaN or infinity"
            return describe(kind, value, wrong, alone, expected)
        if (wrong := wrong_elements(replace(value, noise=0), threaded, alone)).any():
            return describe("depends on the threads", value, wrong, threaded, alone)
    return None


def failures_among(bench, programs, setting, expectations=None):
    """Pairs of a program and its Failure. Halves a module that fails as a whole."""
    try:
        expectations = expectations or reference.run(programs, bench.folder)
        outcomes = bench.run(programs, setting, bench.compile(programs, setting))
    except Failure as failure:
        half = len(programs) // 2
        parts = [slice(half), slice(half, None)] if half else []
        found = [
            f
            for p in parts
            for f in failures_among(bench, programs[p], setting, expectations and expectations[p])
        ]
        return found or [(programs[0], failure)]
    judged = map(judge, programs, outcomes, expectations)
    return [
        (program, failure) for program, failure in zip(programs, judged, strict=True) if failure
    ]


def smaller_than(program):
    """The program with one of its tensors as the only result, or turned into an input."""
    made = [
        program.values[n]
        for names in program.steps
        for n in names.split(", ")
        if n in program.values
    ]
    choices = [({}, [value]) for value in made if [value] != program.results]
    for value in made:
        if value.name in program.steps and value not in program.results:
            numbers = np.random.default_rng(0).uniform(-1, 1, count_of(value.dims))
            scale = value.size if is_float(value.element) else 100
            numbers = numbers > 0 if value.element == "i1" else numbers * scale
            choices.append(({value.name: encode(value.element, numbers)}, program.results))
    return [
        Program(f"g{i}", program.seed, program.values, program.steps, program.data | data, results)
        for i, (data, results) in enumerate(choices)
    ]


def shrink(bench, program, failure, setting):
    while candidates := [p for p in smaller_than(program) if len(p.steps) < len(program.steps)]:
        failures = failures_among(bench, candidates, setting)
        if not failures:
            break
        program, failure = min(failures, key=lambda pair: len(pair[0].steps))
    return program, failure


def kind_of(program, failure):
    operations = set(re.findall(r"= ((?:linalg|tensor|scf)\.\w+)", "".join(program.steps.values())))
    operations -= {"tensor.empty", "tensor.dim", "linalg.fill", "linalg.index"}
    problem = re.sub(r"\d+", "N", str(failure).partition("\n")[0])
    return f"{problem} [{' '.join(sorted(operations))}]"


def reproducer(program, failure, setting):
    shapes = [
        f"{value.name}: {[dim.size for dim in value.dims]}"
        for value in program.inputs
        if "?" in value.type
    ]
    notes = [f"seed {program.seed}, {setting}", *shapes, *str(failure).splitlines()[:12]]
    return "".join(f"// {note}\n" for note in notes) + program.text()


def check_seeds(bench, seeds, setting, **options):
    return failures_among(bench, [generate(seed, **options) for seed in seeds], setting)


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--layers", type=float, default=LAYER_SHARE, help="their share of programs")
    parser.add_argument("--cpu", help="in place of each batch's own")
    parser.add_argument("--flags", help="likewise, as in --flags=-O0")
    parser.add_argument("--shrink", type=int, default=20, help="the most failures to shrink")
    parser.add_argument("--failures", type=Path, help="a folder for a reproducer of each")
    return parser.parse_args()


def sweep(bench, arguments):
    kinds = Counter()
    end = arguments.first + arguments.count
    for batch in range(arguments.first // BATCH, -(-end // BATCH)):
        setting = setting_for(batch)
        setting = replace(setting, cpu=arguments.cpu or setting.cpu)
        if arguments.flags is not None:
            setting = replace(setting, flags=tuple(arguments.flags.split()))
        seeds = range(max(batch * BATCH, arguments.first), min((batch + 1) * BATCH, end))
        for program, failure in check_seeds(bench, seeds, setting, layer_share=arguments.layers):
            if kinds.total() < arguments.shrink:
                program, failure = shrink(bench, program, failure, setting)
            kinds[kind := kind_of(program, failure)] += 1
            print(f"seed {program.seed}, {setting}: {kind}", flush=True)
            if arguments.failures:
                arguments.failures.mkdir(parents=True, exist_ok=True)
                path = arguments.failures / f"{program.seed}.mlir"
                path.write_text(reproducer(program, failure, setting))
        if seeds.stop % 1000 == 0:
            print(f"{kinds.total()} failures below seed {seeds.stop}", flush=True)
    print(f"{kinds.total()} of {arguments.count} programs failed, in {len(kinds)} ways")
    return kinds.total()


def main():
    arguments = parse_arguments()
    kiln = Path(os.environ.get("KILN", HERE.parents[1] / "build/bin/kiln")).resolve()
    with tempfile.TemporaryDirectory() as folder:
        return int(sweep(Bench(Path(folder), kiln), arguments) > 0)


if __name__ == "__main__":
    sys.exit(main())
