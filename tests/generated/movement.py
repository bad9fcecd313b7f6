"""Steps that only move elements."""

from dataclasses import replace

from body import generic
from loops import similar
from program import Dim, Value, count_of, listed, types_of


def joined(a, b):
    return replace(a, size=max(a.size, b.size), noise=max(a.noise, b.noise))


def transposed(builder, x, order):
    out = builder.empty([x.dims[axis] for axis in order], x.element)
    text = f"linalg.transpose ins({x.typed}) outs({out.typed}) permutation = {list(order)}"
    return builder.tensor(text, x, out.dims)


def transpose(builder, x):
    return transposed(builder, x, builder.shuffled(range(x.rank))) if x.rank > 1 else None


def broadcast_to(builder, x, dims, added):
    out = builder.empty(dims, x.element)
    text = f"linalg.broadcast ins({x.typed}) outs({out.typed}) dimensions = {list(added)}"
    return builder.tensor(text, x, dims)


def broadcast(builder, x):
    if x.rank > 4:
        return None
    axis = builder.random.randint(0, x.rank)
    dim = builder.dim(builder.room(x.dims), may_vary=False)
    return broadcast_to(builder, x, [*x.dims[:axis], dim, *x.dims[axis:]], [axis])


def padded(builder, x, low, high, number):
    value = builder.scalar(x.element, number)
    dims = [
        builder.extent("addi", dim, before + after) if before + after else dim
        for dim, before, after in zip(x.dims, low, high, strict=True)
    ]
    indices = listed(f"%i{axis}: index" for axis in range(x.rank))
    text = (
        f"tensor.pad {x.name} low{low} high{high} {{\n^bb0({indices}):\n"
        f"  tensor.yield {value.typed}\n}} : {x.type} to $type"
    )
    return builder.tensor(text, joined(x, value), dims)


def pad(builder, x):
    if not x.rank or builder.room(x.dims) < 2:
        return None
    low, high = ([builder.pick(0, 0, 0, 1, 1, 2, 5) for _ in x.dims] for _ in range(2))
    return padded(builder, x, low, high, builder.pick(0, 0, 1))


def concat(builder, x):
    if not x.rank or builder.room(x.dims) < 2:
        return None
    axis = builder.random.randrange(x.rank)
    parts = [x]
    for _ in range(builder.pick(1, 1, 2)):
        dims = [*x.dims[:axis], builder.dim(x.dims[axis].size + 3), *x.dims[axis + 1 :]]
        parts.append(
            similar(builder, x) if builder.chance(0.5) else builder.weights(dims, x.element)
        )
    return concatenated(builder, builder.shuffled(parts), axis)


def concatenated(builder, parts, axis):
    like, dims = parts[0], list(parts[0].dims)
    for part in parts[1:]:
        like, dims[axis] = joined(like, part), builder.extent("addi", dims[axis], part.dims[axis])
    text = (
        f"tensor.concat dim({axis}) {listed(v.name for v in parts)} : ({types_of(parts)}) -> $type"
    )
    return builder.tensor(text, like, dims)


def window_in(builder, x):
    """The extents of a random slice, and its offsets, sizes and strides as text."""
    offsets, dims, strides = [], [], []
    for dim in x.dims:
        offset, stride = 0, 1
        if dim.size > 1 and builder.chance(0.5):
            offset, stride = (
                builder.random.randrange(dim.size // 2 + 1),
                builder.pick(1, 1, 1, 2, 3),
            )
            if dim.dynamic and builder.chance(0.7):
                dim = builder.extent(
                    "divui", builder.extent("addi", dim, stride - 1 - offset), stride
                )
            else:
                most = (dim.size - offset - 1) // stride + 1
                dim = Dim(builder.pick(most, 1, builder.random.randint(1, most)))
        offsets.append(offset)
        dims.append(dim)
        strides.append(stride)
    return dims, f"{offsets} [{builder.sizes(dims)}] {strides}"


def extract_slice(builder, x):
    if not x.rank or not count_of(x.dims):
        return None
    dims, window = window_in(builder, x)
    if builder.chance(0.3):
        dims = [dim for dim in dims if dim.dynamic or dim.size != 1]
    return builder.tensor(f"tensor.extract_slice {x.name}{window} : {x.type} to $type", x, dims)


def insert_slice(builder, x):
    if not x.rank or not count_of(x.dims):
        return None
    dims, window = window_in(builder, x)
    if builder.chance(0.5):
        part, whole = builder.weights(dims, x.element), x
    else:
        part = builder.tensor(f"tensor.extract_slice {x.name}{window} : {x.type} to $type", x, dims)
        whole = similar(builder, x)
    text = f"tensor.insert_slice {part.name} into {whole.name}{window} : {part.type} into $type"
    return builder.tensor(text, joined(whole, part))


def groups_with_pair(rank, axis):
    """Groups `rank` axes singly, but for `axis` and the next."""
    return [[i, i + 1] if i == axis else [i] for i in range(rank) if i != axis + 1]


def collapse(builder, x):
    if x.rank < 2:
        return None
    axis = builder.random.randrange(x.rank - 1)
    dims = [*x.dims[:axis], builder.extent("muli", *x.dims[axis : axis + 2]), *x.dims[axis + 2 :]]
    text = f"tensor.collapse_shape {x.name} {groups_with_pair(x.rank, axis)} : {x.type} into $type"
    return builder.tensor(text, x, dims)


def split(builder, x, axis, factor, factor_first):
    pair = [builder.extent("divui", x.dims[axis], factor), Dim(factor)]
    dims = [*x.dims[:axis], *(pair[::-1] if factor_first else pair), *x.dims[axis + 1 :]]
    text = (
        f"tensor.expand_shape {x.name} {groups_with_pair(x.rank + 1, axis)} "
        f"output_shape [{builder.sizes(dims)}] : {x.type} into $type"
    )
    return builder.tensor(text, x, dims)


def factor_of(builder, dim):
    return builder.pick(*(factor for factor in range(1, 33) if dim.size % factor == 0))


def expand(builder, x):
    if not 0 < x.rank < 6:
        return None
    axis = builder.random.randrange(x.rank)
    return split(builder, x, axis, factor_of(builder, x.dims[axis]), builder.chance(0.5))


def reshape(builder, x):
    x = collapse(builder, x)
    return x and expand(builder, x)


def gather(builder, x):
    """Picks along one axis, by a tensor of indices."""
    if not x.rank or not count_of(x.dims):
        return None
    axis = builder.random.randrange(x.rank)
    dims = list(x.dims)
    dims[axis] = builder.dim(builder.room(dims[:axis] + dims[axis + 1 :]))
    loops = list(range(x.rank))
    over = builder.pick([axis], [axis], loops)
    choices = builder.weights([dims[loop] for loop in over], builder.pick("i32", "i64"))
    extent = Value(builder.index(x.dims[axis]), "index")

    def compute(body, choice):
        at = [body.index(loop).name for loop in loops]
        wide = body.cast("index_cast", choice, "index")
        position = body.binary("remui", wide, extent)
        if builder.chance(0.4):
            inside = body.compare("slt", position, extent)
            body.lines.append(f'cf.assert {inside.name}, "index is too large"')
        at[axis] = position.name
        return [
            body.emit(f"tensor.extract {x.name}[{listed(at)}] : {x.type}", replace(x, dims=None))
        ]

    return generic(builder, x.rank, [(choices, over)], [(dims, loops)], compute)[0]


def forget_extent(builder, x):
    """Makes a static extent dynamic."""
    static = [axis for axis, dim in enumerate(x.dims) if not dim.dynamic]
    if not static or not builder.dynamic_share:
        return None
    dims = list(x.dims)
    axis = builder.pick(*static)
    dims[axis] = dim = Dim(dims[axis].size, True)
    y = builder.tensor(f"tensor.cast {x.typed} to $type", x, dims)
    dim.name = builder.emit(f"tensor.dim {y.name}, {builder.index(Dim(axis))} : {y.type}")
    return y
