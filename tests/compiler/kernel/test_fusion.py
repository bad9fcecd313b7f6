"""Programs in which one optimization must not disturb another."""

import numpy as np
import pytest
from modules import Module, assert_close, families, random, softmax
from test_convolutions import convolve, filters


def assert_like_plain_loops(kiln, module, result):
    found, report = module.run(kiln, result)
    assert_close(found, module.run(kiln, result, "-O0")[0])
    return report


def test_rows_beside_a_window_keep_their_own_exponentials(kiln):
    module = Module()
    x, y, taps = map(module.argument, [random(1, 16, 64), random(1, 16, 66), random(3, 64)])
    shares, out = softmax(module, x), (module.filled(x.shape), "h, i, j")
    window = module.contract("hijk", (y, "h, i, j + k"), (taps, "k, j"), out)
    result = module.emit(f"arith.mulf {shares.name}, {window.name} : TYPE", x.shape)
    assert families(assert_like_plain_loops(kiln, module, result)) == ["window"]


def test_a_gather_whose_indices_are_computed_after_its_table(kiln):
    low, high, numbers = random(40), random(24), np.arange(64, dtype=np.int32) * 37
    module = Module()
    first, second, raw = map(module.argument, (low, high, numbers))
    powers = module.emit(f"math.exp {first.name} : TYPE", first.shape)
    table = module.concat([powers, second], 0)
    mask = module.filled(raw.shape, "63", "i32")
    indices = module.emit(f"arith.andi {raw.name}, {mask.name} : TYPE", raw.shape, "i32")
    text = f"tensor.extract_slice {indices.name}[32] [32] [1] : {indices.type} to TYPE"
    body = (
        "%k = arith.index_cast %x0 : i32 to index\n"
        f"%y = tensor.extract {table.name}[%k] : {table.type}"
    )
    operands = [(module.emit(text, [32], "i32"), "i")]
    found, _ = module.run(kiln, module.generic("i", operands, (module.filled((32,)), "i"), body))
    assert_close(found, np.concatenate([np.exp(low), high])[numbers[32:] & 63])


def test_what_attention_reads_is_not_left_in_strips(kiln):
    module = Module()
    wide = convolve(module, module.argument(random(1, 8, 64, 64)), filters(64, 8, 1))
    keys, values = (module.argument(random(64, 20, 64, seed=i) / 8) for i in range(2))
    taps, shape = module.constant(random(64, 3)), (64, 64, 64)
    out = (module.filled((64, 64, 20)), "h, i, j")
    scores = module.contract("hijd", (wide, "0, d, h, i"), (keys, "h, j, d"), out)
    out = (module.filled(shape), "h, i, d")
    mixed = module.contract("hidj", (softmax(module, scores), "h, i, j"), (values, "h, j, d"), out)
    out = (module.filled((62, 64, 64)), "y, x, c")
    window = module.contract("yxci", (wide, "0, c, y + i, x"), (taps, "c, i"), out)
    result = module.concat([mixed, window], 0)
    assert "attention" in families(assert_like_plain_loops(kiln, module, result))


@pytest.mark.parametrize(
    "hashing",
    ["arith.muli %at, %large", "arith.muli %square, %square", "arith.muli %twice, %small"],
)
def test_index_arithmetic_wraps_beside_a_dynamic_extent(kiln, hashing):
    module = Module()
    x = module.argument(random(300, 400), ("?", 400))
    body = f"""
        %zero = arith.constant 0 : index
        %small = arith.constant 1664525237 : index
        %large = arith.constant 6364136223846793005 : index
        %rows = tensor.dim %arg0, %zero : {x.type}
        %i = linalg.index 0 : index
        %j = linalg.index 1 : index
        %start = arith.muli %j, %rows : index
        %at = arith.addi %start, %i : index
        %square = arith.muli %at, %at : index
        %twice = arith.muli %at, %small : index
        %hash = {hashing} : index
        %flips = arith.cmpi slt, %hash, %zero : index
        %negated = arith.negf %x0 : f32
        %y = arith.select %flips, %negated, %x0 : f32"""
    result = module.generic("ij", [(x, "i, j")], (module.filled(x.shape), "i, j"), body)
    assert_like_plain_loops(kiln, module, result)


def test_sizes_that_build_on_each_other_stay_small(kiln):
    module = Module()
    value, length = module.argument(random(5), ("?",)), 5
    zero, three = (module.emit(f"arith.constant {n} : index").name for n in (0, 3))
    fill = module.emit("arith.constant 0.0 : f32").name
    for _ in range(20):
        size = module.emit(f"tensor.dim {value.name}, {zero} : {value.type}").name
        a, b = (
            module.emit(f"arith.{op} {size}, {three} : index").name for op in ("divui", "remui")
        )
        more = module.emit(f"arith.maxsi {a}, {b} : index").name
        body = f"{{ ^bb0(%i: index): tensor.yield {fill} : f32 }}"
        text = f"tensor.pad {value.name} low[0] high[{more}] {body} : TYPE to TYPE"
        value, length = module.emit(text, ("?",)), length + max(divmod(length, 3))
    np.testing.assert_array_equal(module.run(kiln, value)[0], np.pad(random(5), (0, length - 5)))
