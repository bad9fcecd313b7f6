"""The scalar code inside a loop, and `linalg.generic` around it."""

import math
from dataclasses import replace

from program import ROUNDING, Value, all_typed, is_float, listed, literal

FLOATS = ["f32", "f32", "f32", "f32", "f64", "f16", "bf16"]
INTEGERS = ["i8", "i16", "i32", "i32", "i64"]
SELECTING = ["maximumf", "minimumf", "maxnumf", "minnumf"]
INTEGER_OPS = ["addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minsi", "maxui", "minui"]
DIVISIONS = ["divsi", "divui", "remsi", "remui", "floordivsi", "ceildivsi", "ceildivui"]
COMPARISONS = {
    True: "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno".split(),
    False: "eq ne slt sle sgt sge ult ule ugt uge".split(),
}


def width_of(element):
    return int(element.lstrip("bfi"))


class Body:
    """Builds scalar code. The methods that choose at random give defined results on any data."""

    def __init__(self, builder):
        self.builder = builder
        self.lines = []

    def emit(self, text, like):
        name = f"%s{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return replace(like, name=name)

    def constant(self, element, number):
        if self.builder.chance(0.7):
            return self.builder.scalar(element, number)
        like = Value("", element, None, abs(number) if math.isfinite(number) else 0)
        return self.emit(f"arith.constant {literal(element, number)}", like)

    def operand(self, x, like):
        return x if isinstance(x, Value) else self.constant(like.element, x)

    def index(self, loop):
        return self.emit(f"linalg.index {loop} : index", Value("", "index"))

    def binary(self, op, a, b):
        b = self.operand(b, a)
        size, noise = math.hypot(a.size, b.size), a.noise + b.noise
        if op == "mulf":
            size, noise = a.size * b.size, a.noise * b.size + b.noise * a.size
        elif op == "divf":
            # Every divisor here is at least 1.
            size, noise = a.size, a.noise + b.noise * a.size / max(b.size, 1)
        elif op in SELECTING:
            size = max(a.size, b.size)
        result = self.emit(
            f"arith.{op} {a.name}, {b.typed}", Value("", a.element, None, size, noise)
        )
        return result if op in SELECTING else result.rounded()

    def math(self, op, *xs, size=None, slope=1):
        """A function whose derivative is at most about `slope`."""
        noise = slope * sum(x.noise for x in xs)
        like = replace(xs[0], size=size or xs[0].size, noise=noise)
        result = self.emit(f"math.{op} {listed(x.name for x in xs)} : {xs[0].element}", like)
        return result.rounded(3) if size else result

    def compare(self, predicate, a, b):
        op = "cmpf" if is_float(a.element) else "cmpi"
        return self.emit(
            f"arith.{op} {predicate}, {a.name}, {self.operand(b, a).typed}", Value("", "i1")
        )

    def select(self, condition, a, b):
        b = self.operand(b, a)
        like = replace(a, size=max(a.size, b.size), noise=max(a.noise, b.noise))
        return self.emit(f"arith.select {condition.name}, {a.name}, {b.typed}", like)

    def cast(self, op, x, element):
        return self.emit(f"arith.{op} {x.typed} to {element}", replace(x, element=element))

    def clamp(self, x, low, high, ops=("maximumf", "minimumf")):
        bounded = self.binary(ops[1], self.binary(ops[0], x, low), high)
        return replace(bounded, size=min(max(x.size, low), max(-low, high)))

    def convert(self, x, element):
        """`x` in another type. Only a float without noise may become an integer."""
        pick = self.builder.pick
        if x.element == element:
            return x
        if x.element == "index":
            return self.convert(self.cast("index_cast", x, pick("i32", "i64")), element)
        is_wider = width_of(element) > width_of(x.element)
        if is_float(x.element) and is_float(element):
            if "f32" not in (x.element, element):
                return self.convert(self.convert(x, "f32"), element)
            result = self.cast("extf" if is_wider else "truncf", x, element)
            return result.rounded(0 if is_wider or not x.noise else 1)
        if is_float(x.element):
            if element == "i1":
                return self.compare(pick(*COMPARISONS[True]), x, pick(0.0, 0.5))
            op, low = pick(("fptosi", -100.0), ("fptoui", 0.0))
            bounded = self.clamp(self.convert(x, "f32"), low, 100.0, ("maxnumf", "minnumf"))
            return self.cast(op, bounded, element)
        if is_float(element):
            if x.element == "i1":
                return replace(self.cast("uitofp", x, element), size=1)
            if x.element != "i8":
                x = self.binary("remsi", x, 127)
            whole = replace(
                self.cast(
                    pick("sitofp", "sitofp", "uitofp") if x.element == "i8" else "sitofp",
                    x,
                    element,
                ),
                size=64,
            )
            return replace(self.binary("mulf", whole, 1 / 64), noise=0)
        return self.cast(pick("extsi", "extui") if is_wider else "trunci", x, element)

    def adapt(self, x, like):
        """`x` in the type of `like`, or `like` itself where that cannot be done."""
        return like if x.noise and not is_float(like.element) else self.convert(x, like.element)

    def relu(self, x):
        if self.builder.chance(0.5):
            return self.binary("maximumf", x, 0.0)
        return self.select(self.compare("ugt", x, 0.0), x, 0.0)

    def gelu(self, x):
        smooth = self.math(self.builder.pick("erf", "tanh"), self.binary("mulf", x, 0.7071), size=1)
        return self.binary("mulf", x, self.binary("mulf", self.binary("addf", smooth, 1.0), 0.5))

    def silu(self, x):
        power = self.math("exp", self.emit(f"arith.negf {x.typed}", x), size=1)
        return self.binary("divf", x, self.binary("addf", power, 1.0))

    def at_least_one(self, x):
        return self.binary("addf", self.math("absf", x), 1.0)

    def cube(self, x):
        like = replace(x, size=2 * x.size**3, noise=3 * x.size**2 * x.noise)
        return self.emit(
            f"math.fpowi {x.name}, {self.constant('i64', 3).name} : {x.element}, i64", like
        ).rounded(2)

    def smooth_function(self, x, y):
        pick = self.builder.pick
        match pick("bounded", "bounded", "growing", "positive", "inner", "pair"):
            case "bounded":
                return self.math(pick("tanh", "erf", "sin", "cos", "atan"), x, size=1)
            case "growing":
                op = pick("exp", "exp", "exp2", "expm1", "sinh", "cosh")
                return self.math(op, self.clamp(x, -8.0, 1.0), size=1.5, slope=2)
            case "positive":
                op = pick("sqrt", "rsqrt", "log", "log2", "log10", "log1p", "cbrt")
                return self.math(op, self.at_least_one(x), size=1 + math.sqrt(x.size))
            case "inner":
                op = pick("asin", "acos", "atanh", "tan")
                return self.math(op, self.clamp(x, -0.75, 0.75), size=1, slope=2)
        if self.builder.chance(0.5):
            return self.math("atan2", x, self.at_least_one(y), size=1)
        return self.math("powf", self.clamp(x, 0.5, 2.0), self.clamp(y, -2.0, 2.0), size=2, slope=3)

    def float_step(self, x, y):
        pick = self.builder.pick
        if not x.noise and not y.noise and self.builder.chance(0.25):
            if self.builder.chance(0.4):
                return self.math(pick("floor", "ceil", "round", "roundeven", "trunc"), x)
            return self.select(self.compare(pick(*COMPARISONS[True]), x, y), y, pick(x, 0.0, 2.0))
        match pick(*["arithmetic"] * 4, "constant", "activation", "activation", "smooth", "other"):
            case "arithmetic":
                return self.binary(
                    pick("addf", "addf", "subf", "mulf", "mulf", pick(*SELECTING)), x, y
                )
            case "constant":
                return self.binary(*pick(("addf", x, -0.375), ("mulf", x, -1.25), ("divf", x, 3.0)))
            case "activation":
                return pick(
                    self.relu, self.relu, self.gelu, self.silu, lambda x: self.clamp(x, 0.0, 1.5)
                )(x)
            case "smooth":
                return self.smooth_function(x, y)
        if self.builder.chance(0.3):
            return self.cube(x)
        return self.binary("divf", x, self.at_least_one(y))

    def integer_step(self, x, y):
        pick = self.builder.pick
        if x.element == "i1":
            return self.binary(pick("andi", "ori", "xori"), x, pick(y, y, 1))
        match pick("plain", "plain", "plain", "division", "shift", "select"):
            case "plain":
                return self.binary(pick(*INTEGER_OPS), x, pick(y, y, pick(-1, 3, 100)))
            case "division":
                # Never 0 on real data, but 0 in a lane that a mask has cleared.
                divisor = self.binary("remui", self.binary("ori", y, 1), 64)
                return self.binary(pick(*DIVISIONS), x, pick(divisor, divisor, 7, 8))
            case "shift":
                count = self.binary("andi", y, width_of(x.element) - 1)
                return self.binary(pick("shli", "shrsi", "shrui"), x, pick(count, 3))
        return self.select(self.compare(pick(*COMPARISONS[False]), x, y), x, pick(y, 5))

    def mix(self, xs):
        """A few random steps that start from the first of `xs`, and use the others."""
        x, *others = xs
        for y in others + [xs[0]] * self.builder.pick(not others, 1, 2):
            if y.element == "i1" and self.builder.chance(0.6):
                x = self.select(y, x, 0)
            else:
                step = self.float_step if is_float(x.element) else self.integer_step
                x = step(x, self.adapt(y, x))
            if is_float(x.element) and x.size > 6:
                x = self.binary("mulf", x, 2.0 ** -round(math.log2(x.size)))
        return x

    def combine(self, op, total, term, count):
        """One of `count` steps of a reduction, with the size and noise of the last."""
        if op != "addf":
            return self.binary(op, *self.builder.pick((total, term), (term, total)))
        return summed(self.binary(op, total, term), term, count)


def summed(start, term, count):
    """`start` after `count` terms have been added, which may all have one sign."""
    size = start.size + term.size * max(count, 1) ** 0.75
    noise = start.noise + term.noise * max(count, 1) ** 0.75
    return replace(
        start, size=size, noise=noise + size * ROUNDING.get(start.element, 0) * count**0.5
    )


def affine_map(loops, indices):
    results = listed(f"d{index}" if isinstance(index, int) else index for index in indices)
    return f"affine_map<({listed(f'd{loop}' for loop in range(loops))}) -> ({results})>"


def generic(builder, loops, ins, outs, compute, reduced=()):
    """`ins` and `outs` pair each tensor with its indices: loop numbers, or affine expressions.

    `compute(body, *scalars)` returns one scalar for each of `outs`. An output that is only a
    list of Dims is a new tensor, of the type of its scalar.
    """
    body = Body(builder)
    arguments = [
        replace(value, name=f"%a{i}", dims=None) if isinstance(value, Value) else None
        for i, (value, _) in enumerate(ins + outs)
    ]
    yields = compute(body, *filter(None, arguments))
    tensors = [value for value, _ in ins]
    for (out, _), scalar in zip(outs, yields, strict=True):
        tensors.append(out if isinstance(out, Value) else builder.empty(out, scalar.element))
    maps = listed(affine_map(loops, indices) for _, indices in ins + outs)
    kinds = listed('"reduction"' if loop in reduced else '"parallel"' for loop in range(loops))
    groups = [
        f"{word}({all_typed(group)})"
        for word, group in (("ins", tensors[: len(ins)]), ("outs", tensors[len(ins) :]))
        if group
    ]
    results = tensors[len(ins) :]
    text = "\n".join(
        [
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}",
            f"    {' '.join(groups)} {{",
            f"^bb0({listed(f'%a{i}: {v.element}' for i, v in enumerate(tensors))}):",
            *(f"  {line}" for line in body.lines),
            f"  linalg.yield {all_typed(yields)}",
            f"}} -> ({listed(v.type for v in results)})",
        ]
    )
    return builder.tensors(
        text, [replace(y, dims=v.dims) for y, v in zip(yields, results, strict=True)]
    )


def pointwise(builder, compute, x, *others):
    """Maps over `x`. Each of `others` is a tensor of its shape, or a tensor and its indices."""
    loops = list(range(x.rank))
    ins = [(v, loops) if isinstance(v, Value) else v for v in (x, *others)]
    return generic(builder, x.rank, ins, [(x.dims, loops)], lambda *xs: [compute(*xs)])[0]
