"""Makes a valid program from a seed, as a chain of random steps."""

import math

import loops
import movement
import products
from body import FLOATS, INTEGERS, pointwise
from layers import LAYERS
from program import LARGE, Builder, count_of, is_float

ANYWHERE = {
    loops.elementwise: 14,
    loops.convert: 2,
    loops.reduction: 4,
    loops.argmax: 1,
    loops.softmax: 1,
    loops.layer_norm: 1,
    loops.batch_norm: 1,
    loops.control_flow: 0.7,
    movement.transpose: 3,
    movement.broadcast: 1.5,
    movement.pad: 1.5,
    movement.concat: 1.5,
    movement.extract_slice: 2,
    movement.insert_slice: 1,
    movement.collapse: 1.5,
    movement.expand: 1.5,
    movement.reshape: 2,
    movement.gather: 1,
    movement.forget_extent: 1,
    products.matmul: 2,
    products.gram: 0.5,
    products.einsum: 2,
    products.convolution: 1,
    products.pooling: 0.5,
}
SEQUENCES = ANYWHERE | {
    products.matmul: 20,
    products.attention: 5,
    products.fork_and_join: 5,
    loops.softmax: 3,
    loops.layer_norm: 4,
}
IMAGES = ANYWHERE | {
    products.convolution: 40,
    products.pooling: 9,
    products.fork_and_join: 12,
    loops.batch_norm: 10,
}

# Past this share of noise, a wrong answer could pass for a right one.
MOST_NOISE = 0.01
MOST_ARGUMENT_WORDS = 36
LAYER_SHARE = 0.05


def first_dims(builder, steps):
    if steps is IMAGES:
        channels = builder.dim(130, may_vary=builder.chance(0.2))
        dims = [builder.dim(builder.pick(1, 1, 3))]
        rank = builder.pick(1, 2, 2, 2, 2, 2, 2, 3)
        side = int((builder.room([*dims, channels]) / 4) ** (1 / rank))
        dims += [builder.dim(side, side // 5) for _ in range(rank)]
        dims.insert(len(dims) if builder.channels_last else 1, channels)
        return dims
    dims = []
    rank = (
        builder.pick(2, 2, 2, 3, 3, 1)
        if steps is not ANYWHERE
        else builder.pick(0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5)
    )
    for left in range(rank, 0, -1):
        dims.append(builder.dim(int(builder.room(dims) ** (1 if left == 1 else 1.3 / left))))
    return builder.shuffled(dims)


def is_telling(value):
    return value.noise <= MOST_NOISE * value.size


def has_room(builder):
    words = sum(1 + builder.values[name].type.count("?") for name in builder.data)
    return words < MOST_ARGUMENT_WORDS


def first_tensor(builder, steps):
    element = builder.pick(*["f32"] * 20, *FLOATS, *FLOATS[4:], *INTEGERS, "i8", "i8", "i1")
    # What starts from a constant is computed at compile time.
    start = builder.weights if builder.chance(0.1) else builder.argument
    return start(first_dims(builder, steps), element)


def generate(seed, steps=None, layer_share=LAYER_SHARE):
    """`steps` gives the steps to choose from, and their odds."""
    builder = Builder(seed)
    if not steps and builder.chance(layer_share):
        builder.most_elements, builder.most_work = LARGE
        builder.has_specials = builder.chance(0.3)
        steps, chain = ANYWHERE, [builder.pick(*LAYERS)(builder)]
        length = 0 if chain[0].has_outliers else builder.pick(0, 1, 2)
    else:
        steps = steps or builder.pick(ANYWHERE, SEQUENCES, IMAGES)
        chain, length = [first_tensor(builder, steps)], builder.pick(2, 3, 4, 5, 6, 8)
    for step in builder.random.choices(list(steps), list(steps.values()), k=4 * length):
        if len(chain) > length or not has_room(builder):
            break
        # Going back gives a value several users.
        y = step(builder, builder.pick(*chain) if builder.chance(0.1) else chain[-1])
        if y is None or not is_telling(y) or count_of(y.dims) > 4 * builder.most_elements:
            continue
        if is_float(y.element) and y.size > 8:
            scale = 2.0 ** -round(math.log2(y.size))
            y = pointwise(builder, lambda body, a, scale=scale: body.binary("mulf", a, scale), y)
        chain.append(y)
    results = [chain[-1], *(value for value in chain if builder.chance(0.07))]
    return builder.finish(results)
