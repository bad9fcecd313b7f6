"""What the C ABI promises of a call, each against a known answer."""

import ctypes
import threading

import numpy as np
import pytest
from loaded import Context, Failure, Loaded, address, guarded
from numpy.testing import assert_array_equal


@pytest.fixture
def calls(load):
    return load("calls.mlir")


@pytest.mark.parametrize("rows", [0, 1, 5])
def test_an_argument_can_be_two_results(calls, rows):
    x = np.arange(rows * 3).reshape(rows, 3)
    assert_array_equal(calls("same", x), [x, x])


def test_scalars_go_by_value_and_all_else_by_pointer(calls):
    lanes = np.arange(6).reshape(2, 3)
    *numbers, twice = calls("scalars", True, -3, 1.5, 0.25, 1 << 40, 1 + 2j, lanes)
    assert numbers == [False, -3, 2.25, 1 << 38, -3 + 4j]
    assert_array_equal(twice, 2 * lanes)


def test_extents_that_disagree_fail(calls):
    assert_array_equal(calls("add", [1, 2], [3, 5]), [4, 7])
    with pytest.raises(Failure, match="^extents disagree on line 8$"):
        calls("add", [1, 2], [3])


@pytest.mark.parametrize(
    ("at", "message"), [([], 'nothing "to" look up */'), ([0, -1], "too low"), ([4], "too high")]
)
def test_an_assert_gives_its_message(calls, at, message):
    assert_array_equal(calls("lookup", [5, 6, 7, 8], [3, 0]), [8, 5])
    with pytest.raises(Failure) as failure:
        calls("lookup", [5, 6, 7, 8], at)
    assert str(failure.value) == message


def test_any_status_has_a_message(calls):
    messages = [calls.library.m_status_message(status) for status in (0, -1, 9, 1 << 30)]
    assert messages == [b"success", *[b"unknown status"] * 3]


@pytest.mark.parametrize("size", [0, 1, 300])
def test_values_may_decide_a_size(calls, size):
    x = np.random.default_rng(size).integers(-5, 9, size)
    assert_array_equal(calls("positives", x), x[x > 0])
    assert calls.header.replace("\n  ", "").count("may call malloc") == 1


def run_tiles(calls, context, size):
    x = np.ones(10, np.float32)
    calls.check(calls.library.m_tiles(context, address(x), ctypes.c_int64(size)))
    return x


def test_a_workspace_has_any_alignment_or_is_missing(calls):
    needed = calls.workspace_bytes("tiles", 10)
    assert 10 * 10 * 7 * 4 <= needed <= 10 * 10 * 7 * 4 + 128
    for shift in (0, 1, 33, 63):
        memory = guarded(needed + shift, np.uint8)
        assert_array_equal(
            run_tiles(calls, ctypes.byref(Context(address(memory), needed)), 10), 101
        )
        assert all(memory[needed:] == 0xA5)
    assert_array_equal(run_tiles(calls, None, 10), 101)
    assert_array_equal(run_tiles(calls, ctypes.byref(Context()), 10), 101)


@pytest.mark.parametrize(
    ("size", "shortage", "message"),
    [
        (10, 1, "the workspace is too small"),
        (1 << 32, 0, "the workspace is too small"),
        (1 << 32, None, "out of memory"),
        (-1, 0, "an extent is negative"),
    ],
)
def test_a_size_that_cannot_be_served_fails(calls, size, shortage, message):
    memory = guarded(calls.workspace_bytes("tiles", 10), np.uint8)
    context = Context() if shortage is None else Context(address(memory), memory.size - shortage)
    with pytest.raises(Failure, match=message):
        run_tiles(calls, ctypes.byref(context), size)


def test_memrefs_may_overlap(calls):
    x = np.ones(9, np.int32)
    calls("accumulate", x[:8], x[1:])
    assert_array_equal(x, np.arange(1, 10))


def test_a_tensor_keeps_what_its_memref_held(calls):
    state = np.arange(4, dtype=np.int32)
    assert_array_equal([calls("snapshot", state), state], [range(4), [9] * 4])


def test_a_vector_of_i1_takes_a_byte_for_each(calls):
    x = np.arange(11) % 3 == 0
    assert_array_equal(calls("flags", x).view(np.uint8), ~x)


@pytest.mark.parametrize("cpu", ["x86-64", "native"])
def test_narrow_floats_round_to_nearest_even(load, cpu):
    high = np.arange(0x7F00, dtype=np.uint32) << 16
    bits = np.concatenate([high + low for low in (0, 0x1000, 0x7FFF, 0x8000, 0x8001)])
    x = bits.view(np.float32)
    half, brain = guarded(x.size, np.float16), guarded(x.size, np.uint16)
    load("calls.mlir", "--cpu", cpu)("narrow", x, half, brain)
    odd = bits >> 16 & 1
    rounded = ((bits >> 16) + (bits % 0x10000 + odd > 0x8000) << 16).view(np.float32)
    with np.errstate(over="ignore"):
        assert_array_equal(half, x.astype(np.float16))
        assert_array_equal(brain, (rounded * 2).view(np.uint32) >> 16)


@pytest.mark.parametrize(("outer", "inner"), [(0, 3), (3, 0), (1, 1), (2, 5)])
def test_accumulators_are_right_and_an_idle_loop_touches_nothing(load, outer, inner):
    size = 8 if outer * inner else 0
    expected = start = np.arange(size)
    steps = np.arange(size // 2) + 10
    for _ in range(outer * inner):
        expected = np.r_[expected[4:], expected[:4] + expected[4:] + steps]
    module = load("accumulators.mlir")
    assert_array_equal(module("fibonacci", start, steps, outer, inner), expected)


def test_a_read_sees_a_write_through_another_argument(load):
    sums = np.ones(4, np.float32)
    load("accumulators.mlir")("sum_rows", np.ones((3, 4), np.float32), sums, sums, 2)
    assert_array_equal(sums, 2**6)


def backwards(_, count, task, closure):
    for i in reversed(range(count)):
        task(closure, i)


def at_once(_, count, task, closure):
    threads = [threading.Thread(target=task, args=(closure, i)) for i in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


@pytest.mark.parametrize("parallel_for", [backwards, at_once])
@pytest.mark.parametrize(("rows", "threads"), [(0, 2), (2, 2), (8, 3), (301, 100)])
def test_threads_share_a_parallel_loop(calls, parallel_for, rows, threads):
    x = guarded((rows, 300), np.int32)
    x[...] = np.arange(rows)[:, None]
    expected = x.copy()
    expected[1::2] = expected[1::2].cumsum(1)
    calls("cumulate", x, threads=threads, parallel_for=parallel_for)
    assert_array_equal(x, expected)


def chain(size, steps):
    """Each step reverses a buffer into another, so each thread needs the others' results."""
    type = f"memref<{size}xi32>"
    step = """linalg.generic {{
        indexing_maps = [affine_map<(i) -> ({3} - i)>, affine_map<(i) -> (i)>],
        iterator_types = ["parallel"]}} ins(%b{0} : {2}) outs(%b{1} : {2}) {{
    ^bb0(%in: i32, %out: i32):
      %positive = arith.cmpi sge, %in, %zero : i32
      cf.assert %positive, "negative"
      %sum = arith.addi %in, %one : i32
      linalg.yield %sum : i32 }}"""
    steps = "\n".join(step.format(i % 2, 1 - i % 2, type, size - 1) for i in range(steps))
    return f"""func.func @chain(%x: tensor<{size}xi32>) -> {type} {{
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %b0 = bufferization.to_buffer %x : tensor<{size}xi32> to {type}
      %b1 = memref.alloc() : {type}
      {steps}
      return %b0 : {type} }}"""


@pytest.mark.parametrize(("size", "handoffs"), [(1000, 0), (1 << 17, 1)])
def test_a_call_hands_off_once_and_small_work_never(kiln, size, handoffs):
    counts = []

    def counting(user, count, task, closure):
        counts.append(count)
        backwards(user, count, task, closure)

    module = Loaded(kiln, chain(size, 40))
    x = np.arange(size)
    assert_array_equal(module("chain", x, threads=3, parallel_for=counting), x + 40)
    assert counts == [3] * handoffs
    for threads in (2, 3, 4):
        assert_array_equal(module("chain", x, threads=threads, parallel_for=at_once), x + 40)
        with pytest.raises(Failure, match="negative"):
            module("chain", x - 1, threads=threads, parallel_for=at_once)


def test_copies_between_slices(calls):
    x, expected = (np.arange(24, dtype=np.int16).reshape(4, 6) for _ in range(2))
    expected[3] = expected[1]
    expected[2:, 3:] = expected[:2, 1::2]
    calls("copy_slices", x)
    assert_array_equal(x, expected)


@pytest.mark.parametrize(("rows", "columns"), [(2, 80), (3, 32), (4, 80), (3, 16)])
def test_the_last_tile_reads_no_row_past_a_dynamic_number(kiln, rows, columns):
    left, right, result = (
        f"tensor<{shape}xf32>"
        for shape in (f"?x{rows}x2048", f"2048x{columns}", f"?x{rows}x{columns}")
    )
    product = Loaded(
        kiln,
        f"""
        func.func @product(%a: {left}, %b: {right}, %c: {result}) -> {result} {{
          %d = linalg.contract indexing_maps = [affine_map<(n, i, j, k) -> (n, i, k)>,
              affine_map<(n, i, j, k) -> (k, j)>, affine_map<(n, i, j, k) -> (n, i, j)>]
              ins(%a, %b : {left}, {right}) outs(%c : {result}) -> {result}
          return %d : {result}
        }}""",
    )
    for count in range(1, 9):
        shapes = (count, rows, 2048), (2048, columns), (count, rows, columns)
        assert_array_equal(product("product", *map(np.ones, shapes)), 2049)
