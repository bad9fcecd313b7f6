"""Steps that are loops over one tensor: maps, reductions, norms and control flow.

A step takes the builder and a tensor, and returns a tensor, or None if it does not apply.
"""

import math
from dataclasses import replace

from body import FLOATS, INTEGER_OPS, INTEGERS, SELECTING, generic, pointwise
from program import Dim, count_of, is_float


def shape_key(dims):
    return [(d.size, d.dynamic) for d in dims]


def similar(builder, x):
    """Another tensor of the type of `x`: an earlier one where there is any."""
    earlier = [
        value
        for value in builder.values.values()
        if value.type == x.type and shape_key(value.dims) == shape_key(x.dims) and value.size
    ]
    if len(earlier) > 1 and builder.chance(0.7):
        return builder.pick(*earlier)
    return builder.weights(x.dims, x.element)


def strange_index(builder, loop, dim):
    """An extent, and an index into it that is not simply the loop's."""
    if dim.dynamic or dim.size < 2:
        return dim, loop
    period = builder.pick(2, 3, 4, 16)
    return builder.pick(
        (dim, f"{dim.size - 1} - d{loop}"),
        (Dim(period), f"d{loop} mod {period}"),
        (Dim((dim.size - 1) // period + 1), f"d{loop} floordiv {period}"),
        (Dim(2 * dim.size + 1), f"d{loop} * 2 + 1"),
    )


def operand_over(builder, dims, element):
    """A new tensor and its indices, which may permute, broadcast, reverse and wrap."""
    loops = [loop for loop in range(len(dims)) if builder.chance(0.7)]
    if builder.chance(0.3):
        loops = builder.shuffled(loops)
    pairs = [
        strange_index(builder, loop, dims[loop]) if builder.chance(0.15) else (dims[loop], loop)
        for loop in loops
    ]
    if builder.chance(0.15):
        pairs.insert(builder.random.randint(0, len(pairs)), (Dim(1), "0"))
    return builder.weights([dim for dim, _ in pairs], element), [index for _, index in pairs]


def operands_for(builder, x, count):
    return [
        (similar(builder, x), list(range(x.rank)))
        if builder.chance(0.4)
        else operand_over(builder, x.dims, builder.pick(*[x.element] * 6, "i1", "i8", "i32", "f32"))
        for _ in range(count)
    ]


def with_index(builder, body, scalars, loops):
    return (
        [*scalars, body.index(builder.random.randrange(loops))]
        if loops and builder.chance(0.15)
        else scalars
    )


def elementwise(builder, x):
    loops = list(range(x.rank))
    indices = [
        f"{dim.size - 1} - d{loop}"
        if not dim.dynamic and dim.size > 1 and builder.chance(0.04)
        else loop
        for loop, dim in enumerate(x.dims)
    ]
    ins = [(x, indices), *operands_for(builder, x, builder.pick(0, 1, 1, 1, 2))]
    order = builder.shuffled(loops) if builder.chance(0.1) else loops
    outs = [([x.dims[loop] for loop in order], order)]
    if builder.chance(0.1):
        outs.append((x.dims, loops))
    elif builder.chance(0.08):
        outs = [(similar(builder, x), loops)]

    def compute(body, *scalars):
        first = body.mix(with_index(builder, body, scalars, x.rank))
        if isinstance(outs[0][0], type(x)):
            first = body.convert(first, x.element)
        return [first, body.mix([scalars[0], first])] if len(outs) > 1 else [first]

    return builder.pick(*generic(builder, x.rank, ins, outs, compute))


def converted(builder, x, element):
    return x if x.element == element else pointwise(builder, lambda b, a: b.convert(a, element), x)


def convert(builder, x):
    return converted(builder, x, builder.pick(*FLOATS, *([] if x.noise else [*INTEGERS, "i1"])))


def reduce_over(builder, x, axes, op, keep_dims=False, others=(), term=None, start=None):
    """Returns the reduction, and the indices that broadcast it back over `x`."""
    loops = list(range(x.rank))
    indices = ["0" if loop in axes else loop for loop in loops if keep_dims or loop not in axes]
    dims = [Dim(1) if index == "0" else x.dims[index] for index in indices]
    neutral = -math.inf if op[:3] == "max" else math.inf if op[:3] == "min" else 0
    if start is None:
        init = builder.filled(
            dims, x.element, neutral if is_float(x.element) else builder.pick(0, 1, -1)
        )
    else:
        init = start(dims)
    count = count_of([x.dims[axis] for axis in axes])

    def compute(body, *scalars):
        *terms, total = scalars
        return [body.combine(op, total, term(body, *terms) if term else terms[0], count)]

    return generic(builder, x.rank, [(x, loops), *others], [(init, indices)], compute, axes)[
        0
    ], indices


def some_axes(builder, x):
    if builder.chance(0.5):
        return list(range(x.rank))[-builder.pick(1, 1, 1, 2) :]
    return sorted(builder.random.sample(range(x.rank), builder.random.randint(1, x.rank)))


def full_precision(builder, x):
    """`x` as a float that can hold a long sum."""
    return x if x.element == "f64" else converted(builder, x, "f32")


def reduction(builder, x):
    if not x.rank:
        return None
    if is_float(x.element):
        op = builder.pick("addf", "addf", builder.pick(*SELECTING))
        x = full_precision(builder, x) if op == "addf" else x
    else:
        op = (
            builder.pick("andi", "ori", "xori")
            if x.element == "i1"
            else builder.pick(*INTEGER_OPS[2:], *["addi"] * 5)
        )
    options = {"keep_dims": builder.chance(0.5)}
    if builder.chance(0.3):
        options["others"] = operands_for(builder, x, builder.pick(0, 1))
        options["term"] = lambda body, *xs: body.mix(with_index(builder, body, xs, x.rank))
    if builder.chance(0.15):
        options["start"] = lambda dims: builder.weights(dims, x.element)
    total, indices = reduce_over(builder, x, some_axes(builder, x), op, **options)
    if builder.chance(0.5):
        return total
    return pointwise(builder, lambda body, *xs: body.mix(xs), x, (total, indices))


def max_with_position(builder, x, axis):
    loops = list(range(x.rank))
    kept = [loop for loop in loops if loop != axis]
    dims = [x.dims[loop] for loop in kept]
    outs = [
        (builder.filled(dims, x.element, -math.inf), kept),
        (builder.filled(dims, "i64", 0), kept),
    ]

    def compute(body, a, best, position):
        here = body.cast("index_cast", body.index(axis), "i64")
        wins = body.compare(builder.pick("ogt", "ogt", "oge"), a, best)
        return [body.binary("maximumf", a, best), body.select(wins, here, position)]

    greatest, position = generic(builder, x.rank, [(x, loops)], outs, compute, [axis])
    if x.noise:
        del builder.values[position.name]
    return greatest, position, kept


def argmax(builder, x):
    if not x.rank or not is_float(x.element) or x.noise:
        return None
    return builder.pick(*max_with_position(builder, x, builder.random.randrange(x.rank))[:2])


def softmax(builder, x, axis=None):
    if not x.rank:
        return None
    x = full_precision(builder, x)
    axis = builder.pick(x.rank - 1, builder.random.randrange(x.rank)) if axis is None else axis
    if builder.chance(0.5):
        greatest, _, indices = max_with_position(builder, x, axis)
    else:
        greatest, indices = reduce_over(builder, x, [axis], "maximumf", builder.chance(0.5))
    shifted = pointwise(builder, lambda b, a, m: b.binary("subf", a, m), x, (greatest, indices))
    powers = pointwise(builder, lambda b, a: b.math("exp", a, size=1), shifted)
    total = reduce_over(builder, powers, [axis], "addf", builder.chance(0.5))
    return pointwise(builder, lambda b, a, s: b.binary("divf", a, s), powers, total)


def mean_of(builder, x, axes, term=None):
    total, indices = reduce_over(builder, x, axes, "addf", builder.chance(0.7), term=term)
    count = float(max(count_of([x.dims[axis] for axis in axes]), 1))

    def divide(body, a):
        return replace(body.binary("divf", a, count), size=x.size, noise=a.noise / count).rounded()

    return pointwise(builder, divide, total), indices


def scale_and_shift(builder, x, axis):
    for op in builder.pick(["mulf"], ["addf"], ["mulf", "addf"], ["subf", "mulf", "mulf", "addf"]):
        vector = builder.weights([x.dims[axis]], x.element)
        if op == "mulf" and builder.chance(0.4):
            vector = pointwise(
                builder, lambda b, a: b.math("rsqrt", b.at_least_one(a), size=1), vector
            )
        x = pointwise(builder, lambda b, a, v, op=op: b.binary(op, a, v), x, (vector, [axis]))
    return x


def batch_norm(builder, x):
    if not x.rank or not is_float(x.element):
        return None
    return scale_and_shift(builder, x, builder.pick(min(1, x.rank - 1), x.rank - 1))


def layer_norm(builder, x):
    """Or an RMS norm. The epsilon is large, so that a flat row does not magnify noise."""
    if not x.rank:
        return None
    x = full_precision(builder, x)
    axes = some_axes(builder, x)
    wide = converted(builder, x, builder.pick(x.element, x.element, "f64"))
    if builder.chance(0.7):
        mean = mean_of(builder, wide, axes)
        wide = pointwise(builder, lambda b, a, m: b.binary("subf", a, m), wide, mean)
    variance, indices = mean_of(builder, wide, axes, lambda b, a: b.binary("mulf", a, a))
    scale = pointwise(
        builder, lambda b, a: b.math("rsqrt", b.binary("addf", a, 0.25), size=1), variance
    )
    normal = pointwise(builder, lambda b, a, s: b.binary("mulf", a, s), wide, (scale, indices))
    return scale_and_shift(builder, converted(builder, normal, x.element), axes[-1])


def control_flow(builder, x):
    """A map inside a branch, or inside a loop that carries the tensor."""
    if x.element == "i1":
        return None
    trips = builder.pick(0, 1, 2, 3)
    bounds = [builder.index(Dim(bound)) for bound in (0, trips, 1)]
    flag = builder.emit(f"tensor.extract {builder.argument([], 'i1').name}[] : tensor<i1>")
    other = operand_over(builder, x.dims, x.element)
    is_loop = builder.chance(0.6)
    carried = replace(x, name=builder.fresh()) if is_loop else x
    outer, builder.steps = builder.steps, {}
    ops = ("mulf", "addf") if is_float(x.element) else ("muli", "addi")
    factor = -0.5 if is_float(x.element) else 3
    y = pointwise(
        builder, lambda b, a, c: b.binary(ops[1], b.binary(ops[0], a, factor), c), carried, other
    )
    inner = "\n".join(["", *builder.steps.values(), f"scf.yield {y.typed}"]).replace("\n", "\n  ")
    builder.steps = outer
    del builder.values[y.name]
    if is_loop:
        head = "scf.for {} = {} to {} step {}".format(builder.fresh(), *bounds)
        text = f"{head} iter_args({carried.name} = {x.name}) -> $type {{{inner}\n}}"
    else:
        text = f"scf.if {flag} -> $type {{{inner}\n}} else {{\n  scf.yield {x.typed}\n}}"
    return builder.tensor(text, replace(y, size=max(x.size, y.size), noise=2 * y.noise))
