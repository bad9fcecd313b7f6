"""Convolutions in NCHW: their layouts, borders and folded scales, and Winograd's method."""

import numpy as np
import pytest
from modules import MINUS_INFINITY, Module, assert_close, families, random, remarks
from numpy.lib.stride_tricks import sliding_window_view


def convolve(module, x, weights, stride=1):
    size = weights.shape[-1]
    sides = [(extent - 1) // stride + 1 for extent in x.shape[2:]]
    sums = module.filled((x.shape[0], weights.shape[0], *sides))
    pixels = (module.pad(x, size // 2), f"n, c, y * {stride} + i, x * {stride} + j")
    taps = (module.constant(weights), "f, c, i, j")
    return module.contract("nfyxcij", pixels, taps, (sums, "n, f, y, x"))


def reference(x, weights, stride=1):
    size = weights.shape[-1]
    padded = np.pad(x.astype(float), [(0, 0), (0, 0)] + [(size // 2, size // 2)] * 2)
    windows = sliding_window_view(padded, (size, size), (2, 3))[:, :, ::stride, ::stride]
    with np.errstate(invalid="ignore"):
        return np.einsum("ncyxij,fcij->nfyx", windows, weights)


def filters(count, channels, size=3):
    return random(count, channels, size, size) / (size * channels**0.5)


def winograd(kiln, x, weights, *flags):
    module = Module()
    found, report = module.run(kiln, convolve(module, module.argument(x), weights), *flags)
    assert "winograd" in families(report)
    return found


def test_a_chain_changes_layout_once_and_pads_without_a_copy(kiln):
    x, scale = random(2, 5, 21, 17), random(11)
    first, second = filters(11, 5, 5), filters(13, 11)
    module = Module()
    sums = convolve(module, module.argument(x), first)
    operands = [(sums, "n, f, y, x"), (module.constant(scale), "f")]
    out = (module.filled(sums.shape), "n, f, y, x")
    scaled = module.generic("nfyx", operands, out, "%y = arith.mulf %x0, %x1 : f32")
    found, report = module.run(kiln, convolve(module, scaled, second, stride=2))
    assert_close(found, reference(reference(x, first) * scale[:, None, None], second, stride=2))
    assert families(report) == ["contraction", "contraction", "map"]
    assert "folded into the weights" in remarks(report)


@pytest.mark.parametrize(
    ("shape", "count", "cpu"),
    [
        ((1, 72, 23, 30), 80, "native"),
        ((3, 67, 13, 9), 75, "native"),
        ((1, 160, 7, 9), 192, "x86-64"),
    ],
)
def test_winograd_on_ragged_planes(kiln, shape, count, cpu):
    x, weights = random(*shape), filters(count, shape[1])
    assert_close(winograd(kiln, x, weights, "--cpu", cpu), reference(x, weights))


@pytest.mark.parametrize("pixel", [1e4, 1e6, 1e30, np.inf, np.nan])
def test_winograd_keeps_a_wild_pixel_to_the_results_that_read_it(kiln, pixel):
    x, weights = random(1, 72, 23, 30), filters(80, 72)
    x[0, 3, 8, 8] = x[0, 71, 22, 29] = x[0, 0, 1, 18] = pixel
    assert_close(winograd(kiln, x, weights), reference(x, weights))


def test_winograd_keeps_zeros_exact_beside_values(kiln):
    x, weights = random(1, 72, 23, 30), filters(80, 72)
    x[..., 11:] = 0
    assert not winograd(kiln, x, weights)[..., 12:].any()


def test_winograd_does_not_spread_an_infinite_weight(kiln):
    x, weights = abs(random(1, 72, 23, 30)), filters(80, 72)
    weights[5, 6, 1, 1] = np.inf
    assert_close(winograd(kiln, x, weights), reference(x, weights))


@pytest.mark.parametrize(("stride", "size"), [(1, 3), (2, 3), (2, 5)])
def test_an_inverted_bottleneck_runs_in_strips(kiln, stride, size):
    x, taps = random(2, 7, 91, 53), random(70, size, size) / size
    expand, project = filters(70, 7, 1), filters(9, 70, 1)
    module = Module()
    wide = module.pad(convolve(module, module.argument(x), expand), size // 2)
    sums = module.filled((2, 70, 90 // stride + 1, 52 // stride + 1))
    pixels = (wide, f"n, c, y * {stride} + i, x * {stride} + j")
    weights = (module.constant(taps), "c, i, j")
    filtered = module.contract("ncyxij", pixels, weights, (sums, "n, c, y, x"))
    found, report = module.run(kiln, convolve(module, filtered, project))
    diagonal = np.einsum("fc,cij->fcij", np.eye(70), taps)
    assert_close(found, reference(reference(reference(x, expand), diagonal, stride), project))
    assert families(report) == ["strips"]
    assert report["entries"][0]["workspace_bytes"] < 70 * 91 * 53


@pytest.mark.parametrize("count", [None, 40])
def test_pooling_keeps_only_the_rows_that_it_covers(kiln, count):
    """Those of the input, or of a convolution, whose layout is not the result's."""
    x, module = random(2, 9, 121, 150), Module()
    x[1, 2, 3, 4] = np.nan
    source = module.argument(x)
    if count:
        source, x = convolve(module, source, filters(count, 9)), reference(x, filters(count, 9))
    pixels = (module.pad(source, 1, MINUS_INFINITY), "n, c, y * 2 + i, x * 2 + j")
    operands = [pixels, (module.filled((3, 3)), "i, j")]
    out = (module.filled((*x.shape[:2], 61, 75), MINUS_INFINITY), "n, c, y, x")
    result = module.generic("ncyxij", operands, out, "%y = arith.maximumf %x0, %x2 : f32")
    found, report = module.run(kiln, result)
    padded = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=-np.inf)
    assert_close(found, sliding_window_view(padded, (3, 3), (2, 3))[:, :, ::2, ::2].max((4, 5)))
    assert "strips" in families(report)


def test_one_input_under_two_kinds_of_padding(kiln):
    x, weights, module = random(1, 3, 11, 14), filters(9, 3), Module()
    source, taps = module.argument(x), (module.constant(weights), "f, c, i, j")
    sums, parts = (module.filled((1, 9, 11, 14)), "n, f, y, x"), []
    negated = module.emit(f"arith.negf {source.name} : TYPE", x.shape)
    for fill in ("0.0", "2.0"):
        pixels = (module.pad(negated, 1, fill), "n, c, y + i, x + j")
        parts.append(module.contract("nfyxcij", pixels, taps, sums))
    shifted = reference(-x - 2, weights) + 2 * weights.sum((1, 2, 3))[:, None, None]
    found, _ = module.run(kiln, module.concat(parts, 1))
    assert_close(found, np.concatenate([reference(-x, weights), shifted], 1))


@pytest.mark.parametrize(("stride", "size"), [(2, 3), (3, 3), (2, 5), (3, 7)])
@pytest.mark.parametrize("wild", [0, np.inf])
def test_a_transposed_convolution_skips_its_zeros(kiln, stride, size, wild):
    x, weights = random(2, 10, 6, 9), filters(12, 10, size)
    x[1, 2, 3, 4] = wild
    spread = np.zeros((2, 10, 6 * stride + size, 9 * stride + size - 1), np.float32)
    spread[..., 2 : 2 + 6 * stride : stride, 1 : 1 + 9 * stride : stride] = x
    module = Module()
    source, zeros = module.argument(x), module.filled(spread.shape)
    place = f"[0, 0, 2, 1] {list(x.shape)} [1, 1, {stride}, {stride}]"
    text = f"tensor.insert_slice {source.name} into {zeros.name}{place} : {source.type} into TYPE"
    pixels = (module.emit(text, spread.shape), "n, c, y + i, x + j")
    sums = (module.filled((2, 12, 6 * stride + 1, 9 * stride)), "n, f, y, x")
    result = module.contract("nfyxcij", pixels, (module.constant(weights), "f, c, i, j"), sums)
    found, report = module.run(kiln, result)
    inner = slice(size // 2, -(size // 2))
    assert_close(found, reference(spread, weights)[..., inner, inner])
    assert sum(kernel["flops"] for kernel in report["kernels"]) < found.size * 10 * size**2 * 1.2
