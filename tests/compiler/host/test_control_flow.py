"""Random control flow on tensors, against NumPy. It finds any buffer that is reused too soon."""

import os
import random

import numpy as np
import pytest
from loaded import Loaded

FUNCTIONS = 12


class Function:
    """Writes MLIR, and gives each value as a Python function of the values around it."""

    def __init__(self, name, seed):
        self.random = random.Random(seed)
        self.length = self.random.choice(["5", "?"])
        self.grows = self.length == "?" and self.random.random() < 0.4
        self.type = f"tensor<{self.length}xi64>"
        self.count = 0
        self.lines = [f"%c{n} = arith.constant {n} : index" for n in range(4)]
        names = ["%a", "%b"]
        self.steps = self.block(names, ["%n"], depth=0)
        self.results = self.pick(names, 3)
        self.text = "\n".join(
            [
                f"func.func @{name}(%a: {self.type}, %b: {self.type}, %n: index)",
                f"-> ({self.types(3)}) {{",
                *self.lines,
                f"return {', '.join(self.results)} : {self.types(3)} }}",
            ]
        )

    def __call__(self, a, b, n):
        values = {"%a": a, "%b": b, "%n": n} | {f"%c{i}": i for i in range(4)}
        return run(self.steps, values, self.results)

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def emit(self, text):
        name = self.fresh()
        self.lines.append(f"{name} = {text}")
        return name

    def types(self, count):
        return ", ".join([self.type] * count)

    def pick(self, names, count):
        return self.random.choices(
            names,
            [2**i for i in range(len(names))] if self.random.random() < 0.5 else None,
            k=count,
        )

    def block(self, names, counters, depth):
        """Adds its tensors to `names`."""
        kinds = [self.mix, self.mix, self.insert, self.shift] + [self.grow] * self.grows
        if depth < 2:
            kinds += [self.counted, self.branch, self.repeat] + [self.jump] * (depth == 0)
        steps = []
        for _ in range(self.random.randint(1, 6 - 2 * depth)):
            made, step = self.random.choice(kinds)(names, counters, depth)
            names += made
            steps.append((made, step))
        return steps

    def mix(self, names, counters, depth):
        """Reads one tensor backwards, so that updating it in place would show."""
        other, target = self.pick(names, 2)
        size = self.emit(f"tensor.dim {other}, %c0 : {self.type}")
        keeps = self.random.random() < 0.5
        old, i, far, at, read, new = (self.fresh() for _ in range(6))
        made = self.emit(f"""linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>],
            iterator_types = ["parallel"]}} outs({target} : {self.type}) {{ ^bb0({old}: i64):
          {i} = linalg.index 0 : index
          {far} = affine.apply affine_map<(i, n) -> (n * 1000 - 1 - i)>({i}, {size})
          {at} = arith.remui {far}, {size} : index
          {read} = tensor.extract {other}[{at}] : {self.type}
          {new} = arith.addi {read}, {old if keeps else read} : i64
          linalg.yield {new} : i64 }} -> {self.type}""")
        return [made], lambda v: [
            np.resize(v[other][::-1], v[target].size) * (2 - keeps) + v[target] * keeps
        ]

    def insert(self, names, counters, depth):
        (target,), counter = self.pick(names, 1), self.random.choice(counters)
        number = self.emit(f"arith.index_cast {counter} : index to i64")
        made = self.emit(f"tensor.insert {number} into {target}[{counter}] : {self.type}")
        return [made], lambda v: [
            np.where(np.arange(v[target].size) == v[counter], v[counter], v[target])
        ]

    def shift(self, names, counters, depth):
        source, target = self.pick(names, 2)
        part = self.emit(f"tensor.extract_slice {source}[0] [3] [1] : {self.type} to tensor<3xi64>")
        made = self.emit(
            f"tensor.insert_slice {part} into {target}[1] [3] [1] : tensor<3xi64> into {self.type}"
        )
        return [made], lambda v: [np.r_[v[target][:1], v[source][:3], v[target][4:]]]

    def grow(self, names, counters, depth):
        (source,) = self.pick(names, 1)
        made = self.emit(f"tensor.concat dim(0) %a, {source} : ({self.types(2)}) -> {self.type}")
        return [made], lambda v: [np.r_[v["%a"], v[source]]]

    def loop(self, names, counters, depth, head, tail):
        """`head` and `tail` write the text around a body that runs `bound` times."""
        count = self.random.randint(1, 3)
        starts, bound = self.pick(names, count), self.random.choice([*counters, "%c2", "%c3"])
        made, carried = ([self.fresh() for _ in starts] for _ in range(2))
        counter = self.fresh()
        self.lines.append(head(made, starts, carried, counter, bound))
        inner = names + carried
        body = self.block(inner, [*counters, counter], depth + 1)
        ends = self.pick(inner, count)
        self.lines.append(tail(made, ends, counter))

        def step(values):
            state = [values[start] for start in starts]
            for i in range(values[bound]):
                state = run(
                    body, values | dict(zip(carried, state, strict=True)) | {counter: i}, ends
                )
            return state

        return made, step

    def typed(self, names):
        return ", ".join(f"{name}: {self.type}" for name in names)

    def passed(self, counter, names):
        return f"{counter}, {', '.join(names)} : index, {self.types(len(names))}"

    def counted(self, *scope):
        def head(made, starts, carried, counter, bound):
            pairs = ", ".join(map("{} = {}".format, carried, starts))
            return f"""{", ".join(made)} = scf.for {counter} = %c0 to {bound} step %c1
                iter_args({pairs}) -> ({self.types(len(made))}) {{"""

        def tail(made, ends, counter):
            return f"scf.yield {', '.join(ends)} : {self.types(len(made))} }}"

        return self.loop(*scope, head, tail)

    def repeat(self, *scope):
        def head(made, starts, carried, counter, bound):
            before = [f"{name}.0" for name in carried]
            pairs = ", ".join(map("{} = {}".format, before, starts))
            types = f"(index, {self.types(len(made))})"
            return f"""{counter}.end, {", ".join(made)} =
              scf.while ({counter}.0 = %c0, {pairs}) : {types} -> {types} {{
                {counter}.go = arith.cmpi slt, {counter}.0, {bound} : index
                scf.condition({counter}.go) {self.passed(counter + ".0", before)}
              }} do {{ ^bb0({counter}: index, {self.typed(carried)}):"""

        def tail(made, ends, counter):
            return f"""{counter}.1 = arith.addi {counter}, %c1 : index
                scf.yield {self.passed(counter + ".1", ends)} }}"""

        return self.loop(*scope, head, tail)

    def jump(self, *scope):
        def head(made, starts, carried, counter, bound):
            label = f"^{counter[1:]}"
            return f"""cf.br {label}({self.passed("%c0", starts)})
              {label}({counter}: index, {self.typed(carried)}):
                {counter}.go = arith.cmpi slt, {counter}, {bound} : index
                cf.cond_br {counter}.go, {label}.body, {label}.end({self.passed(counter, carried)})
              {label}.body:"""

        def tail(made, ends, counter):
            label = f"^{counter[1:]}"
            return f"""{counter}.1 = arith.addi {counter}, %c1 : index
                cf.br {label}({self.passed(counter + ".1", ends)})
              {label}.end({counter}.end: index, {self.typed(made)}):"""

        return self.loop(*scope, head, tail)

    def branch(self, names, counters, depth):
        counter = self.random.choice(counters)
        made = [self.fresh() for _ in range(self.random.randint(1, 2))]
        test = self.emit(f"arith.cmpi eq, {counter}, %c1 : index")
        self.lines.append(f"{', '.join(made)} = scf.if {test} -> ({self.types(len(made))}) {{")
        arms = []
        for end in ("} else {", "}"):
            inner = list(names)
            arms.append((self.block(inner, counters, depth + 1), self.pick(inner, len(made))))
            self.lines.append(f"scf.yield {', '.join(arms[-1][1])} : {self.types(len(made))} {end}")

        def step(values):
            body, ends = arms[values[counter] != 1]
            return run(body, dict(values), ends)

        return made, step


def run(steps, values, results):
    for made, step in steps:
        values.update(zip(made, step(values), strict=True))
    return [values[name] for name in results]


@pytest.mark.parametrize("batch", range(int(os.environ.get("KILN_BATCHES", 4))))
def test_agrees_with_numpy(kiln, batch):
    functions = {f"f{i}": Function(f"f{i}", batch * FUNCTIONS + i) for i in range(FUNCTIONS)}
    text = "\n".join(function.text for function in functions.values())
    module = Loaded(kiln, text, *["-O0"] * (batch % 2))
    for name, function in functions.items():
        for n, length in enumerate([4, 9, 17, 8]):
            a, b = np.random.default_rng(n).integers(
                1000, size=(2, length if function.length == "?" else 5)
            )
            for got, expected in zip(module(name, a, b, n), function(a, b, n), strict=True):
                np.testing.assert_array_equal(got, expected, f"{name}, n = {n}")
        allocates = "may call malloc" in module.header.split(f"/* @{name}\n")[1].split("*/")[
            0
        ].replace("\n  ", "")
        assert function.grows or not allocates, name
