"""Attention from its parts, and what may be skipped under a mask."""

import numpy as np
import pytest
from modules import Module, assert_close, families, random, remarks, softmax


def attend(kiln, q, k, v, mask=None, dynamic=False, unit=1):
    """Each head of `k` and `v` serves a group of those of `q`."""
    module = Module()
    shapes = [(a.shape[0], "?", a.shape[2]) if dynamic else a.shape for a in (q, k, v)]
    queries, keys, values = map(module.argument, (q, k, v), shapes)
    head = f"h floordiv {len(q) // len(k)}"
    out = (module.filled((*queries.shape[:2], keys.shape[1])), "h, i, j")
    scores = module.contract("hijd", (queries, "h, i, d"), (keys, f"{head}, j, d"), out)
    if mask is not None:
        operands = [(scores, "h, i, j"), (module.constant(mask), "i, j")]
        scores = module.generic("hij", operands, out, "%y = arith.addf %x0, %x1 : f32")
    out = (module.filled((*queries.shape[:2], v.shape[2])), "h, i, d")
    weights = (softmax(module, scores), "h, i, j")
    found, report = module.run(
        kiln, module.contract("hidj", weights, (values, f"{head}, j, d"), out)
    )
    assert families(report) == ["attention"]

    k, v = (np.repeat(a.astype(float), len(q) // len(a), 0) for a in (k, v))
    with np.errstate(invalid="ignore"):
        scores = q @ k.transpose(0, 2, 1) + (0 if mask is None else mask)
        powers = np.exp(scores - scores.max(-1, keepdims=True))
        expected = np.einsum("hij,hjd->hid", powers / powers.sum(-1, keepdims=True), v)
    assert_close(found / unit, expected / unit)
    return report


def causal(rows, columns, offset=0):
    return np.triu(np.full((rows, columns), -np.inf, np.float32), offset + 1)


def test_grouped_heads_never_store_all_scores(kiln):
    report = attend(kiln, random(6, 403, 20), random(2, 601, 20), random(2, 601, 27))
    assert report["entries"][0]["workspace_bytes"] < 403 * 601 * 4


@pytest.mark.parametrize("length", [1, 5, 101])
def test_dynamic_lengths(kiln, length):
    attend(kiln, *(random(3, length, 12, seed=i) for i in range(3)), dynamic=True)


@pytest.mark.parametrize("offset", [0, 17, -3])
def test_masked_blocks_are_skipped(kiln, offset):
    """With a negative offset the first rows are wholly masked, and so NaN."""
    inputs = random(2, 203, 9), random(2, 227, 9), random(2, 227, 18)
    assert "skipped" in remarks(attend(kiln, *inputs, causal(203, 227, offset)))


@pytest.mark.parametrize("wild", [np.nan, np.inf])
@pytest.mark.parametrize("which", [0, 1, 2])
def test_a_mask_hides_no_nan(kiln, which, wild):
    inputs = [random(2, 203, 9), random(2, 227, 9), random(2, 227, 18)]
    inputs[which][1, 200, 4] = wild
    attend(kiln, *inputs, causal(203, 227))


@pytest.mark.parametrize("rows", [101, 203, 251])
def test_rows_that_two_blocks_share_round_alike(kiln, rows):
    """With a thread for each block, the earlier one may be the last to write."""
    attend(kiln, random(1, rows, 40), random(1, 307, 40), random(1, 307, 24), causal(rows, 307))
    inputs = [word for i in range(3) for word in ("--input", f"{i}.npy")]
    for threads in (1, 2, 5, 16):
        kiln("run", "m.mlir", *inputs, "--threads", threads, "--output", f"{threads}.out.npy")
    assert len({kiln.read(f"{threads}.out.npy") for threads in (1, 2, 5, 16)}) == 1


@pytest.mark.parametrize("columns", [7, 64, 227])
def test_values_near_the_largest_float_do_not_overflow(kiln, columns):
    """Equal scores give powers of 1, whose products add up to more than the result."""
    values = np.full((2, columns, 18), 3e38, np.float32)
    attend(kiln, np.zeros((2, 50, 9), np.float32), random(2, columns, 9), values)


@pytest.mark.parametrize("dynamic", [False, True])
def test_tiny_values_keep_their_digits(kiln, dynamic):
    q, k, v = (random(1, 32, 16, seed=i) for i in range(3))
    attend(kiln, q, k, v * np.float32(1e-37), dynamic=dynamic, unit=1e-37)
