"""Starts of programs that are large and regular enough for the special schedules.

Each takes the builder, and returns a tensor.
"""

from dataclasses import replace

import products
from loops import converted
from movement import padded
from program import Dim, decode, encode


def filtered(builder, x):
    """A 3x3 convolution by constant weights, as Winograd's method takes it."""
    op = "conv_2d_nhwc_hwcf" if builder.channels_last else "conv_2d_nchw_fchw"
    layout, filter_layout, out_layout = products.CONVOLUTIONS[op]
    border = [builder.pick(1, 1, 1, 0, 2) if letter in "hw" else 0 for letter in layout]
    x = padded(builder, x, border, border, 0) if any(border) else x
    dims = dict(zip(layout, x.dims, strict=True)) | {"f": builder.dim(48, 13, may_vary=False)}
    depth = 9 * dims["c"].size
    shape = [Dim(3) if letter in "hw" else dims[letter] for letter in filter_layout]
    y = builder.constant(shape, "f32", depth**-0.5)
    shape = [Dim(dims[c].size - 2) if c in "hw" else dims[c] for c in out_layout]
    init = products.accumulator(builder, shape, "f32", out_layout.index("f"))
    return builder.named(op, [x, y], init, products.product_of(x, y, init, depth, slack=4))


def image(builder):
    dims = [builder.dim(2), *(Dim(builder.random.randint(7, 22)) for _ in range(2))]
    dims.insert(3 if builder.channels_last else 1, builder.dim(48, 13, may_vary=False))
    return builder.argument(dims, "f32")


def convolutions(builder):
    x = filtered(builder, image(builder))
    return filtered(builder, x) if builder.chance(0.25) else x


def outlier(builder):
    """One huge pixel must not spoil the results that do not read it."""
    x = image(builder)
    pixels = decode("f32", builder.data[x.name])
    if pixels.size:
        pixels[builder.random.randrange(pixels.size)] = builder.pick(1e3, -1e4, 1e6, 1e30)
    builder.data[x.name] = encode("f32", pixels)
    return replace(filtered(builder, x), has_outliers=True)


def long_attention(builder):
    dims = [builder.dim(3), builder.dim(192, 48), builder.dim(33, 4, may_vary=False)]
    return products.attention(builder, builder.argument(dims, "f32"), least_keys=48)


def wide_product(builder):
    """By constant weights that outgrow a cache, and may be stored narrow."""
    element = builder.pick("f32", "f32", "f32", "bf16", "i8")
    depth, columns = builder.pick((4099, 33), (2048, 65), (2500, 48), (257, 300), (512, 130))
    x = builder.argument([builder.dim(40, builder.pick(1, 24)), Dim(depth)], element)
    stored = builder.pick("f32", "f32", "bf16", "i8") if element == "f32" else element
    size = 1 if stored == "i8" else depth**-0.5
    y = converted(builder, builder.constant([Dim(depth), Dim(columns)], stored, size), element)
    init = products.accumulator(
        builder, [x.dims[0], y.dims[1]], "i32" if element == "i8" else "f32", -1
    )
    return builder.named("matmul", [x, y], init, products.product_of(x, y, init, depth))


LAYERS = [convolutions, convolutions, outlier, *[long_attention] * 3, wide_product]
