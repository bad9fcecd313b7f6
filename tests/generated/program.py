"""One generated function: its values, its operations, and data for its inputs."""

import math
import random
import re
from dataclasses import dataclass, field, replace

import numpy as np

STORAGE = {
    "i1": np.uint8,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "f16": np.float16,
    "bf16": np.uint16,
    "f32": np.float32,
    "f64": np.float64,
}
ROUNDING = {"f16": 2.0**-11, "bf16": 2.0**-8, "f32": 2.0**-23, "f64": 2.0**-52}
# The most elements of a tensor, and the most iterations of an operation.
SMALL, LARGE = (12_000, 200_000), (150_000, 8_000_000)
NAME = re.compile(r"%v\d+")


class Failure(Exception):
    """What went wrong with a program. Failures with one first line are of one kind."""


def is_float(element):
    return element in ROUNDING


def encode(element, numbers):
    if element == "bf16":
        return (numbers.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16).tobytes()
    return numbers.astype(STORAGE[element]).tobytes()


def decode(element, data):
    numbers = np.frombuffer(data, STORAGE[element])
    if element == "bf16":
        numbers = (numbers.astype(np.uint32) << 16).view(np.float32)
    with np.errstate(invalid="ignore"):
        return numbers.astype(np.float64) if is_float(element) else numbers


@dataclass(eq=False)
class Dim:
    """An extent. A dynamic one has an SSA value, from the first argument that has it."""

    size: int
    dynamic: bool = False
    name: str = ""


@dataclass(frozen=True)
class Value:
    """A tensor, or a scalar in a loop body if it has no `dims`.

    `size` is the typical magnitude of a float, and `noise` how far two correct compilers may
    typically differ on it. Only a value without noise may reach a discontinuous operation.
    """

    name: str
    element: str
    dims: tuple = None
    size: float = 1.0
    noise: float = 0.0
    has_outliers: bool = False

    @property
    def type(self):
        return self.element if self.dims is None else tensor_type(self.dims, self.element)

    @property
    def typed(self):
        return f"{self.name} : {self.type}"

    @property
    def rank(self):
        return len(self.dims)

    @property
    def byte_count(self):
        return count_of(self.dims) * np.dtype(STORAGE[self.element]).itemsize

    def rounded(self, times=1):
        """After that many roundings, which compilers need not do alike."""
        return replace(self, noise=self.noise + times * self.size * ROUNDING.get(self.element, 0))


def tensor_type(dims, element):
    return "tensor<" + "".join("?x" if d.dynamic else f"{d.size}x" for d in dims) + element + ">"


def count_of(dims):
    return math.prod(d.size for d in dims)


def listed(items):
    return ", ".join(map(str, items))


def types_of(values):
    return listed(value.type for value in values)


def all_typed(values):
    return f"{listed(value.name for value in values)} : {types_of(values)}"


def literal(element, number):
    if element == "i1":
        return "true" if number else "false"
    if not is_float(element):
        return f"{int(number)} : {element}"
    if math.isinf(number):
        return f"0x{encode(element, np.array([number]))[::-1].hex()} : {element}"
    return f"{number:.9e} : {element}"


@dataclass
class Program:
    """A function with only what its results need. `steps` maps results' names to operations."""

    name: str
    seed: int
    values: dict
    steps: dict
    data: dict
    results: list
    inputs: list = field(init=False)

    def __post_init__(self):
        live = {value.name for value in self.results}
        kept = {}
        for names, text in reversed(self.steps.items()):
            if names not in self.data and live.intersection(names.split(", ")):
                kept[names] = text
                live.update(NAME.findall(text))
        self.steps = dict(reversed(kept.items()))
        self.inputs = [self.values[name] for name in self.data if name in live]

    def text(self, attributes=""):
        types = types_of(self.results)
        parameters = listed(f"{value.name}: {value.type}" for value in self.inputs)
        body = [*self.steps.values(), f"return {all_typed(self.results)}"]
        lines = "\n".join(body).replace("\n", "\n  ")
        return f"func.func @{self.name}({parameters}) -> ({types}){attributes} {{\n  {lines}\n}}\n"


class Builder:
    """Appends operations to a function. All choices come from `seed`."""

    def __init__(self, seed):
        self.seed = seed
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.values, self.steps, self.data = {}, {}, {}
        self.names = 0
        self.dynamic_share = self.pick(0, 0, 0, 0, 0.3, 0.7)
        self.has_specials = self.chance(0.1)
        self.channels_last = self.chance(0.35)
        self.most_elements, self.most_work = LARGE if self.chance(0.08) else SMALL

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, share):
        return self.random.random() < share

    def shuffled(self, items):
        return self.random.sample(list(items), len(items))

    def dim(self, most=300, least=1, may_vary=True):
        """Favours 1, primes, and the neighbours of vector and tile sizes."""
        sizes = [1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 13, 15, 16, 17, 24, 31, 32, 33, 48, 61, 64, 65]
        sizes += [96, 127, 128, 130, 192, 256, 257, 300, 512, 769, 1031, 2048, 4099, 70001]
        sizes = [size for size in sizes if least <= size <= most] or [least]
        size = max(self.random.choices(sizes, k=1 + (self.most_work > 1e6)))
        dynamic = may_vary and self.chance(self.dynamic_share)
        is_empty = least == 1 and may_vary and self.chance(0.02 if dynamic else 0.001)
        return Dim(0 if is_empty else size, dynamic)

    def room(self, dims, work=1):
        """The greatest extent that a tensor of `dims`, with `work` for each element, can gain."""
        count = max(count_of(dims), 1)
        return max(min(self.most_elements, self.most_work // max(work, 1)) // count, 1)

    def fresh(self):
        self.names += 1
        return f"%v{self.names}"

    def emit(self, text):
        name = self.fresh()
        self.steps[name] = f"{name} = {text}"
        return name

    def tensor(self, text, like, dims=None):
        """The result of `text`, in which `$type` is its type; otherwise it is `like`."""
        value = replace(like, dims=like.dims if dims is None else tuple(dims))
        return self.note(replace(value, name=self.emit(text.replace("$type", value.type))))

    def tensors(self, text, likes):
        """The results of an operation that may have several."""
        values = [self.note(replace(like, name=self.fresh())) for like in likes]
        names = listed(value.name for value in values)
        self.steps[names] = f"{names} = {text}"
        return values

    def note(self, value):
        self.values[value.name] = value
        return value

    def index(self, dim):
        return dim.name if dim.dynamic else self.emit(f"arith.constant {dim.size} : index")

    def extent(self, op, a, b):
        """`a op b` as an extent, where each is a Dim or a number."""
        a, b = (Dim(x) if isinstance(x, int) else x for x in (a, b))
        compute = {"addi": int.__add__, "muli": int.__mul__, "divui": int.__floordiv__}[op]
        if not (a.dynamic or b.dynamic):
            return Dim(compute(a.size, b.size))
        name = self.emit(f"arith.{op} {self.index(a)}, {self.index(b)} : index")
        return Dim(compute(a.size, b.size), True, name)

    def sizes(self, dims):
        return listed(d.name if d.dynamic else d.size for d in dims)

    def scalar(self, element, number):
        name = self.emit(f"arith.constant {literal(element, number)}")
        return Value(name, element, None, abs(number) if math.isfinite(number) else 0)

    def sample(self, element, count, size):
        if element == "i1":
            return self.numbers.integers(0, 2, count)
        if not is_float(element):
            most = self.pick(4, 128, 128, 1 << 15, 1 << 62)
            return self.numbers.integers(-most, most, count)
        numbers = self.numbers.uniform(-1.7, 1.7, count)
        has_ties = not self.has_specials and self.chance(0.2)
        return (np.round(numbers * 4) / 4 if has_ties else numbers) * size

    def argument(self, dims, element, size=1.0):
        value = self.note(Value(self.fresh(), element, tuple(dims), size))
        numbers = self.sample(element, count_of(dims), size)
        if self.has_specials and is_float(element) and numbers.size and self.chance(0.6):
            for _ in range(self.pick(1, 1, 3)):
                numbers[self.random.randrange(numbers.size)] = self.pick(np.nan, np.inf, -np.inf)
        self.data[value.name] = encode(element, numbers)
        for i, dim in enumerate(dims):
            if dim.dynamic and not dim.name:
                dim.name = self.emit(
                    f"tensor.dim {value.name}, {self.index(Dim(i))} : {value.type}"
                )
        return value

    def weights(self, dims, element, size=1.0):
        """Mostly a constant, where the extents allow it."""
        if (
            any(d.dynamic for d in dims)
            or element == "i1"
            or not count_of(dims)
            or self.chance(0.3)
        ):
            return self.argument(dims, element, size)
        return self.constant(dims, element, size)

    def constant(self, dims, element, size):
        count = 1 if self.chance(0.04) else count_of(dims)
        numbers = self.sample(element, count, size)
        if element == "f32" and self.chance(0.1 if count < 30_000 else 0.5):
            numbers = decode("bf16", encode("bf16", numbers))
        text = f'arith.constant dense<"0x{encode(element, numbers).hex()}"> : $type'
        return self.tensor(text, Value("", element, tuple(dims), size))

    def empty(self, dims, element):
        extents = listed(d.name for d in dims if d.dynamic)
        name = self.emit(f"tensor.empty({extents}) : {tensor_type(dims, element)}")
        return Value(name, element, tuple(dims), 0)

    def filled(self, dims, element, number):
        scalar, empty = self.scalar(element, number), self.empty(dims, element)
        text = f"linalg.fill ins({scalar.typed}) outs({empty.typed}) -> $type"
        return self.tensor(text, scalar, dims)

    def named(self, op, ins, out, like):
        """A named linalg operation; `op` includes its attributes."""
        return self.tensor(
            f"linalg.{op} ins({all_typed(ins)}) outs({out.typed}) -> $type", like, out.dims
        )

    def finish(self, results):
        return Program(f"f{self.seed}", self.seed, self.values, self.steps, self.data, results)
