"""Steps that multiply and sum: matrix products, convolutions, pooling and attention."""

import math
from dataclasses import replace

from body import generic, pointwise, summed
from loops import converted, full_precision, shape_key, softmax
from movement import broadcast_to, concatenated, factor_of, padded, split, transposed
from program import Dim, Value, count_of, is_float

# Each operation's layouts: input, filter, output. `d`, `h` and `w` are spatial, and are the
# window's in the filter. `f` is a new axis; `c` is summed over unless the output has it.
CONVOLUTIONS = {
    "conv_1d_ncw_fcw": ("ncw", "fcw", "nfw"),
    "conv_1d_nwc_wcf": ("nwc", "wcf", "nwf"),
    "conv_2d_nchw_fchw": ("nchw", "fchw", "nfhw"),
    "conv_2d_nhwc_hwcf": ("nhwc", "hwcf", "nhwf"),
    "conv_2d_nhwc_fhwc": ("nhwc", "fhwc", "nhwf"),
    "conv_2d_ngchw_gfchw": ("ngchw", "gfchw", "ngfhw"),
    "conv_2d_ngchw_fgchw": ("ngchw", "fgchw", "ngfhw"),
    "conv_2d_nhwgc_gfhwc": ("nhwgc", "gfhwc", "nhwgf"),
    "conv_3d_ncdhw_fcdhw": ("ncdhw", "fcdhw", "nfdhw"),
    "conv_3d_ndhwc_dhwcf": ("ndhwc", "dhwcf", "ndhwf"),
    "depthwise_conv_1d_ncw_cw": ("ncw", "cw", "ncw"),
    "depthwise_conv_1d_nwc_wc": ("nwc", "wc", "nwc"),
    "depthwise_conv_2d_nchw_chw": ("nchw", "chw", "nchw"),
    "depthwise_conv_2d_nhwc_hwc": ("nhwc", "hwc", "nhwc"),
    "depthwise_conv_2d_nhwc_hwcm": ("nhwc", "hwcf", "nhwcf"),
}
QUANTIZED = ["conv_2d_nchw_fchw", "conv_2d_nhwc_hwcf", "depthwise_conv_2d_nhwc_hwc"]
POOLING = {
    "ncw": ["max", "sum"],
    "nwc": ["max", "min", "sum"],
    "nchw": ["max", "max", "sum"],
    "nhwc": ["max", "min", "sum"],
    "ndhwc": ["max", "sum"],
}


def as_factor(builder, x):
    """`x` in a type that products take, and the type of their sum."""
    if is_float(x.element):
        return x, "f64" if x.element == "f64" else "f32"
    if x.element == "i1" or builder.chance(0.5):
        x = converted(builder, x, "i8")
    return x, "i64" if x.element == "i64" else "i32"


def accumulator(builder, dims, element, channel):
    match builder.pick("zero", "zero", "zero", "constant", "bias", "bias", "tensor"):
        case "constant":
            return builder.filled(dims, element, 2)
        case "bias" if len(dims) > 1:
            others = [axis for axis in range(len(dims)) if axis != channel % len(dims)]
            return broadcast_to(builder, builder.weights([dims[channel]], element), dims, others)
        case "tensor":
            return builder.weights(dims, element)
    return builder.filled(dims, element, 0)


def product_of(a, b, init, depth, slack=1):
    """The size and noise of a sum of products, where the signs of `b` are random."""
    root = math.sqrt(max(depth, 1))
    size = math.hypot(init.size, a.size * b.size * root)
    noise = init.noise + (a.noise * b.size + b.noise * a.size) * root
    return Value("", init.element, None, size, noise).rounded(slack * (1 + root))


def weights_for(builder, x, dims, depth):
    """To multiply `x` by. Some are stored narrow, with a scale along one axis."""
    size = 1 / math.sqrt(max(depth, 1))
    if x.element != "f32" or builder.chance(0.85):
        return builder.weights(dims, x.element, size)
    stored = converted(
        builder, builder.weights(dims, builder.pick("i8", "f16", "bf16"), size), "f32"
    )
    if stored.size == size:
        return stored
    axis = builder.random.randrange(len(dims))
    scales = builder.weights([dims[axis]], "f32", size)
    return pointwise(builder, lambda b, a, s: b.binary("mulf", a, s), stored, (scales, [axis]))


def factor_for(builder, x, dims, depth):
    if len(dims) < 2 or builder.chance(0.6):
        return weights_for(builder, x, dims, depth)
    swapped = weights_for(builder, x, [*dims[:-2], dims[-1], dims[-2]], depth)
    return transposed(builder, swapped, [*range(len(dims) - 2), len(dims) - 1, len(dims) - 2])


def zero_points(builder):
    return [builder.scalar("i32", builder.pick(0, -128, 3, 127)) for _ in range(2)]


def matmul(builder, x, columns=None):
    if not 0 < x.rank < 4:
        return None
    x, element = as_factor(builder, x)
    *rows, depth = x.dims
    most = min(builder.room(rows, depth.size), 8 * builder.room([*rows[:-1], depth]))
    columns = columns or builder.dim(most, may_vary=builder.chance(0.4))
    shapes = [(["vecmat", "matmul", "batch_matmul"], [columns])] * 9
    shapes.append((["dot", "matvec", "batch_matvec"], []))
    ops, added = builder.pick(*shapes)
    op = ops[x.rank - 1]
    y = factor_for(builder, x, [*rows[:-1], depth, *added], depth.size)
    ins, dims = [x, y], [*rows, *added]
    if op == "matmul" and builder.chance(0.2):
        ins, dims = [transposed(builder, v, [1, 0]) for v in (y, x)], dims[::-1]
    if op.endswith("matmul") and x.element == "i8" and builder.chance(0.4):
        op, ins = f"quantized_{op}", ins + zero_points(builder)
    elif op == "matmul" and x.element == "i8" and builder.chance(0.2):
        op += " {cast = #linalg.type_fn<cast_unsigned>}"
    init = accumulator(builder, dims, element, -1)
    return builder.named(op, ins, init, product_of(x, y, init, depth.size))


def gram(builder, x):
    """`x` times its own transpose."""
    if x.rank != 2 or builder.room([x.dims[0]] * 2, x.dims[1].size) < 2:
        return None
    x, element = as_factor(builder, x)
    init = accumulator(builder, [x.dims[0]] * 2, element, -1)
    # On the diagonal, no signs cancel.
    like = product_of(x, x, init, x.dims[1].size ** 1.5)
    return builder.named("matmul", [x, transposed(builder, x, [1, 0])], init, like)


def einsum(builder, x):
    """A generic contraction, with every operand's axes and the loops in any order."""
    if not 0 < x.rank < 5:
        return None
    x, element = as_factor(builder, x)
    roles = [builder.pick("row", "row", "batch", "sum") for _ in x.dims]
    roles[builder.random.randrange(x.rank)] = "sum"
    dims = list(x.dims)

    def having(*wanted):
        return [axis for axis, role in enumerate(roles) if role in wanted]

    depth = count_of([dims[axis] for axis in having("sum")])
    for _ in range(builder.pick(0, 1, 1, 1, 2)):
        out, right = (
            [dims[axis] for axis in having(role, "batch", "column")] for role in ("row", "sum")
        )
        dims.append(builder.dim(min(builder.room(out, depth), 4 * builder.room(right))))
        roles.append("column")
    right = builder.shuffled(having("batch", "sum", "column"))
    out = having("row", "batch", "column")
    out = builder.shuffled(out) if builder.chance(0.4) else out
    y = builder.weights([dims[axis] for axis in right], x.element, 1 / math.sqrt(max(depth, 1)))
    init = accumulator(builder, [dims[axis] for axis in out], element, -1)
    loop_of = builder.shuffled(range(len(dims)))
    multiply, add = ("mulf", "addf") if is_float(element) else ("muli", "addi")

    def compute(body, a, b, total):
        product = body.binary(multiply, body.convert(a, element), body.convert(b, element))
        name = body.binary(add, total, product).name
        return [replace(product_of(x, y, init, depth), name=name)]

    left, right, out, reduced = (
        [loop_of[axis] for axis in axes] for axes in (range(x.rank), right, out, having("sum"))
    )
    return generic(builder, len(dims), [(x, left), (y, right)], [(init, out)], compute, reduced)[0]


def slide(builder, x, layout, border, keeps_shape=False):
    """Pads `x` and picks a window. Returns it, the window, the positions, and the attributes."""
    axes = [axis for axis, letter in enumerate(layout) if letter in "dhw"]
    common = builder.pick((3, 1, 1, 1), (3, 1, 1, 1), (1, 1, 1, 0), (3, 2, 1, 1), None, None, None)
    if keeps_shape:
        common = builder.pick((3, 1, 1, 1), (3, 1, 1, 1), (1, 1, 1, 0), (5, 1, 1, 2), (3, 1, 2, 2))
    low, high = [0] * x.rank, [0] * x.rank
    windows = []
    for axis in axes:
        size, stride, dilation, low[axis] = common or (
            builder.pick(1, 2, 2, 3, 3, 5, 7) if len(axes) < 3 else builder.pick(1, 2, 3),
            builder.pick(1, 1, 2, 2, 3),
            builder.pick(1, 1, 1, 2),
            builder.pick(0, 0, 1, 2, 3),
        )
        span = (size - 1) * dilation + 1
        high[axis] = low[axis] if keeps_shape or builder.chance(0.7) else builder.pick(0, 1)
        high[axis] = max(high[axis], span - low[axis] - x.dims[axis].size)
        windows.append((size, stride, dilation, span))
    if any(low + high):
        x = padded(builder, x, low, high, border)
    window, positions = {}, {}
    for axis, (size, stride, _, span) in zip(axes, windows, strict=True):
        window[layout[axis]] = Dim(size)
        positions[layout[axis]] = builder.extent(
            "divui", builder.extent("addi", x.dims[axis], stride - span), stride
        )
    strides, dilations = ([w[i] for w in windows] for i in (1, 2))
    vector = f"vector<{len(axes)}xi64>"
    return (
        x,
        window,
        positions,
        f"{{strides = dense<{strides}> : {vector}, dilations = dense<{dilations}> : {vector}}}",
    )


def suits(builder, layout, rank):
    """Mostly keeps to the program's own place for channels."""
    return len(layout) == rank and (
        layout.endswith("c") == builder.channels_last or builder.chance(0.1)
    )


def convolution(builder, x, keeps_shape=False):
    if x.rank == 4 and not keeps_shape and builder.chance(0.1):
        axis = 3 if builder.channels_last else 1
        x = split(builder, x, axis, factor_of(builder, x.dims[axis]), True)
    ops = [op for op, layouts in CONVOLUTIONS.items() if suits(builder, layouts[0], x.rank)]
    if not ops:
        return None
    op = builder.pick(*ops, *(op for op in ops if op in QUANTIZED[:2]))
    layout, filter_layout, out_layout = CONVOLUTIONS[op]
    x, element = as_factor(builder, x)
    x, window, positions, attributes = slide(
        builder, x, layout, builder.pick(*[0] * 9, 1), keeps_shape
    )
    dims = dict(zip(layout, x.dims, strict=True))
    depth = count_of(window.values()) * (1 if "c" in out_layout else dims["c"].size)
    known = [(dims | positions)[letter] for letter in out_layout if letter != "f"]
    if count_of(known) * depth > builder.most_work:
        return None
    most = 3 if "c" in out_layout else min(builder.room(known, depth), 100_000 // max(depth, 1))
    dims["f"] = builder.dim(most, most // 8, may_vary=builder.chance(0.2))
    if keeps_shape and "c" not in out_layout and dims["c"].size <= 2 * most:
        dims["f"] = dims["c"]
    y = weights_for(builder, x, [(dims | window)[c] for c in filter_layout], depth)
    channel = out_layout.index("f" if "f" in out_layout else "c")
    init = accumulator(builder, [(dims | positions)[c] for c in out_layout], element, channel)
    ins = [x, y]
    if op in QUANTIZED and x.element == "i8" and builder.chance(0.5):
        op, ins = f"{op}_q", ins + zero_points(builder)
    # The slack is for Winograd's transforms.
    return builder.named(f"{op} {attributes}", ins, init, product_of(x, y, init, depth, slack=4))


def pooling(builder, x, keeps_shape=False):
    layouts = [layout for layout in POOLING if suits(builder, layout, x.rank)]
    if not layouts or x.element == "i1":
        return None
    layout = builder.pick(*layouts)
    kind = builder.pick(*POOLING[layout])
    neutral = {"sum": 0, "max": -1, "min": 1}[kind] * (1e4 if is_float(x.element) else 127)
    if is_float(x.element) and kind != "sum":
        neutral *= math.inf
    border = builder.pick(neutral, 0) if builder.has_specials or not is_float(x.element) else 0
    x, window, positions, attributes = slide(
        builder, x, layout, builder.pick(border, neutral) if kind == "max" else border, keeps_shape
    )
    dims = [(dict(zip(layout, x.dims, strict=True)) | positions)[letter] for letter in layout]
    if count_of(dims) * count_of(window.values()) > builder.most_work:
        return None
    init = builder.filled(dims, x.element, neutral)
    like = summed(init, x, count_of(window.values())) if kind == "sum" else x
    ins = [x, builder.empty(list(window.values()), x.element)]
    return builder.named(f"pooling_{layout}_{kind} {attributes}", ins, init, like)


def masked(builder, scores):
    """Hides the keys after each query's own, or outside a band. Some rows may keep none."""
    kind = builder.pick("none", "none", "select", "select", "sum", "sum", "bias")
    if kind == "none":
        return scores
    if kind == "bias":
        bias = builder.weights(scores.dims[1:], scores.element)
        return pointwise(builder, lambda b, a, c: b.binary("addf", a, c), scores, (bias, [1, 2]))
    ahead, behind = builder.pick(0, 0, 0, 0, 5, -3), builder.pick(None, None, 9, 40)

    def hide(body, a, query):
        distance = body.binary("subi", body.index(query + 1), body.index(query))
        visible = body.compare("sle", distance, ahead)
        if behind:
            visible = body.binary("andi", visible, body.compare("sge", distance, -behind))
        return body.select(visible, a, -math.inf)

    if kind == "select":
        return pointwise(builder, lambda b, a: hide(b, a, 1), scores)
    zeros = builder.filled(scores.dims[1:], scores.element, 0)
    mask = pointwise(builder, lambda b, a: hide(b, a, 0), zeros)
    return pointwise(builder, lambda b, a, c: b.binary("addf", a, c), scores, (mask, [1, 2]))


def attention(builder, x, least_keys=1):
    if x.rank == 2:
        x = transposed(
            builder, split(builder, x, 1, factor_of(builder, x.dims[1]), False), [1, 0, 2]
        )
    if x.rank != 3:
        return None
    x = full_precision(builder, x)
    heads, queries, depth = x.dims
    most = builder.room([heads, queries], depth.size)
    keys = (
        queries
        if queries.size <= most and builder.chance(0.6)
        else builder.dim(min(most, 300), least_keys)
    )

    def product(a, b):
        init = builder.filled([heads, a.dims[1], b.dims[2]], x.element, 0)
        return builder.named("batch_matmul", [a, b], init, product_of(a, b, init, b.dims[1].size))

    def activations(dims):
        return x if keys is queries and builder.chance(0.3) else builder.argument(dims, x.element)

    scores = product(x, transposed(builder, activations([heads, keys, depth]), [0, 2, 1]))
    scale = 1 / max(scores.size, 1)
    scores = pointwise(builder, lambda b, a: b.binary("mulf", a, scale), scores)
    shares = softmax(builder, masked(builder, scores), 2)
    values = activations([heads, keys, builder.pick(depth, builder.dim(depth.size))])
    # The shares sum to 1.
    root = math.sqrt(max(keys.size, 1))
    return product(replace(shares, size=1 / root, noise=shares.noise / root), values)


def branch(builder, x):
    """Something that mostly has the shape of `x`, or differs from it in channels."""
    if x.rank > 3:
        return builder.pick(convolution, convolution, pooling)(builder, x, keeps_shape=True)
    if x.rank and builder.room(x.dims, x.dims[-1].size) > 1 and x.dims[-1].size < 400:
        return matmul(builder, x, x.dims[-1])
    return None


def fork_and_join(builder, x):
    """A residual block, a gate, or branches that are concatenated."""
    a, b = branch(builder, x), builder.pick(lambda *_: x, branch)(builder, x)
    if a and builder.chance(0.5):
        a = pointwise(builder, lambda body, v: body.mix([v]), a)
        a = builder.pick(lambda *_: a, branch)(builder, a)
    if not a or not b or (a.rank, a.element) != (b.rank, b.element):
        return None
    pairs = zip(shape_key(a.dims), shape_key(b.dims), strict=True)
    differing = [axis for axis, (one, other) in enumerate(pairs) if one != other]
    if differing:
        return concatenated(builder, [a, b], differing[0]) if len(differing) == 1 else None
    return pointwise(builder, lambda body, *xs: body.mix(xs), a, b)
