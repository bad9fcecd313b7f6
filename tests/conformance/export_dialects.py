"""Makes a case of each op in the dialects that kiln admits, with upstream's loops as the answer.

Named linalg ops and scalar ops come from the tables here, and the others from dialects/*.mlir.
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import upstream_loops
from cases import Array, Case

Programs = Iterator[tuple[str, str]]

# Each op with the loops that index its operands, a letter each.
CONTRACTIONS = """
matmul:mk,kn,mn batch_matmul:bmk,bkn,bmn batch_reduce_matmul:bmk,bkn,mn matvec:mk,k,m vecmat:k,kn,n
batch_matvec:bmk,bk,bm batch_vecmat:bk,bkn,bn dot:k,k, mmt4d:mkxz,nkyz,mnxy
batch_mmt4d:bmkxz,bnkyz,bmnxy quantized_matmul:mk,kn,mn quantized_batch_matmul:bmk,bkn,bmn"""
CONVOLUTIONS = """
conv_1d:w,w,w conv_2d:hw,hw,hw conv_3d:dhw,dhw,dhw conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d_nchw_fchw
conv_2d_nchw_fchw_q conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw conv_2d_ngchw_gfchw_q conv_2d_nhwc_fhwc
conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf conv_2d_nhwc_hwcf_q conv_2d_nhwgc_gfhwc conv_2d_nhwgc_gfhwc_q
conv_3d_ncdhw_fcdhw conv_3d_ndhwc_dhwcf conv_3d_ndhwc_dhwcf_q depthwise_conv_1d_ncw_cw
depthwise_conv_1d_nwc_wc depthwise_conv_1d_nwc_wcm depthwise_conv_2d_nchw_chw
depthwise_conv_2d_nhwc_hwc depthwise_conv_2d_nhwc_hwc_q depthwise_conv_2d_nhwc_hwcm
depthwise_conv_2d_nhwc_hwcm_q depthwise_conv_3d_ncdhw_cdhw depthwise_conv_3d_ndhwc_dhwc
depthwise_conv_3d_ndhwc_dhwcm pooling_nchw_max pooling_nchw_sum pooling_ncw_max pooling_ncw_sum
pooling_ndhwc_max pooling_ndhwc_min pooling_ndhwc_sum pooling_nhwc_max pooling_nhwc_max_unsigned
pooling_nhwc_min pooling_nhwc_min_unsigned pooling_nhwc_sum pooling_nwc_max pooling_nwc_max_unsigned
pooling_nwc_min pooling_nwc_min_unsigned pooling_nwc_sum"""
EXTENTS = {"b": 3, "m": 7, "n": 2, "k": 19, "x": 4, "y": 8, "z": 2, "c": 5, "f": 18, "g": 2}
# The extents of a window's dimensions in the input, the filter and the output.
WINDOWS = {"d": (4, 2, 3), "h": (8, 3, 6), "w": (11, 2, 10)}
STRIDED = {"d": (5, 2, 2), "h": (9, 3, 3), "w": (13, 2, 6)}

# Ops by the kinds of their operands and result: f is a float, i an integer, c complex, b `i1`.
SCALAR_OPS = {
    "f>f": """arith.negf math.absf math.acos math.acosh math.asin math.asinh math.atan math.atanh
        math.cbrt math.ceil math.cos math.cosh math.erf math.erfc math.exp math.exp2 math.expm1
        math.floor math.log math.log10 math.log1p math.log2 math.round math.roundeven math.rsqrt
        math.sin math.sinh math.sqrt math.tan math.tanh math.trunc""",
    "ff>f": """arith.addf arith.divf arith.maximumf arith.maxnumf arith.minimumf arith.minnumf
        arith.mulf arith.remf arith.subf math.atan2 math.copysign math.powf""",
    "fff>f": "math.fma",
    "f>b": "math.isfinite math.isnan",
    "i>i": "math.absi math.ctlz math.ctpop math.cttz",
    "ii>i": """arith.addi arith.andi arith.ceildivsi arith.ceildivui arith.divsi arith.divui
        arith.floordivsi arith.maxsi arith.maxui arith.minsi arith.minui arith.muli arith.ori
        arith.remsi arith.remui arith.subi arith.xori math.ipowi""",
    "c>c": """complex.conj complex.cos complex.exp complex.expm1 complex.log complex.log1p
        complex.neg complex.rsqrt complex.sign complex.sin complex.sqrt complex.tan complex.tanh""",
    "cc>c": "complex.add complex.atan2 complex.div complex.mul complex.pow complex.sub",
    "c>f": "complex.abs complex.angle complex.im complex.re",
    "cc>b": "complex.eq complex.neq",
}
ELEMENTWISE_OPS = {
    "f>f": "abs ceil copy erf exp floor log negf reciprocal round rsqrt sqrt square tanh",
    "ff>f": "add div max min mul powf sub",
    "ii>i": "add div div_unsigned max min mul sub",
    "bff>f": "select",
}


def tensor(shape: list[int] | list[str], element: str) -> str:
    return f"tensor<{'x'.join([*map(str, shape), element])}>"


def function(operands: list[str], op: str, rest: str = "", zero_points: bool = False) -> str:
    """Applies a linalg op to arguments of these types, the last of which is its output."""
    names = [f"%a{i}" for i in range(len(operands))]
    arguments = ", ".join(map(": ".join, zip(names, operands, strict=True)))
    ins = ", ".join(names[:-1] + ["%p", "%q"] * zero_points)
    types = ", ".join(operands[:-1] + ["i32", "i32"] * zero_points)
    return f"""func.func @forward({arguments}) -> {operands[-1]} {{
  %p = arith.constant 3 : i32
  %q = arith.constant -2 : i32
  %0 = linalg.{op} ins({ins} : {types}) outs({names[-1]} : {operands[-1]}) {rest} -> {operands[-1]}
  return %0 : {operands[-1]}
}}"""


def layouts_of(name: str) -> list[str]:
    """The name of a convolution or a pooling spells out its layouts."""
    words = [word for word in name.split("_") if re.fullmatch("[ncdhwfgm]{2,}", word)]
    if name.startswith("pooling"):
        return [words[0], re.sub("[nc]", "", words[0]), words[0]]
    if name.startswith("depthwise"):
        return [*words, words[0] + "m" * ("m" in words[1])]
    return [*words, words[0].replace("c", "f")]


def named_ops() -> Programs:
    for entry in (CONTRACTIONS + CONVOLUTIONS).split():
        name, _, given = entry.partition(":")
        layouts = given.split(",") if given else layouts_of(name)
        is_quantized = name.startswith("quantized") or name.endswith("_q")
        mixes = [["i8", "i8", "i32"]]
        if not is_quantized and "unsigned" not in name:
            mixes += [["f32"] * 3, ["f16", "f16", "f32"]]
        for is_strided in [False] if given else [False, True]:
            windows = STRIDED if is_strided else WINDOWS
            shapes = [
                [windows[loop][i] if loop in windows else EXTENTS[loop] for loop in layout]
                for i, layout in enumerate(layouts)
            ]
            twos = f"dense<2> : tensor<{sum(loop in windows for loop in layouts[0])}xi64>"
            op = name + f" {{strides = {twos}, dilations = {twos}}}" * is_strided
            for mix in mixes:
                text = function(list(map(tensor, shapes, mix)), op, zero_points=is_quantized)
                yield f"linalg.{name}-{mix[0]}" + "-strided" * is_strided, text


def operands_of(kinds: str, width: int) -> list[str]:
    elements = {"f": f"f{width}", "i": f"i{width}", "c": f"complex<f{width}>", "b": "i1"}
    return [elements[kind] for kind in kinds.replace(">", "")]


def elementwise_ops() -> Programs:
    for kinds, names in ELEMENTWISE_OPS.items():
        operands = [tensor([3, 37], element) for element in operands_of(kinds, 32)]
        for name in names.split():
            yield f"linalg.{name}-{kinds[-1]}32", function(operands, name)
    for kinds, names in SCALAR_OPS.items():
        for width in (32, 64) if "c" in kinds or names == "math.fma" else (16, 32, 64):
            elements = operands_of(kinds, width)
            operands = [tensor([3, 37], element) for element in elements]
            maps = ", ".join(["affine_map<(i, j) -> (i, j)>"] * len(operands))
            op = f'generic {{indexing_maps = [{maps}], iterator_types = ["parallel", "parallel"]}}'
            block = ", ".join(f"%x{i}: {element}" for i, element in enumerate(elements))
            values = ", ".join(f"%x{i}" for i in range(len(elements) - 1))
            for name in names.split():
                body = f"{{ ^bb0({block}):\n    %y = {name} {values} : {elements[0]}"
                body += f"\n    linalg.yield %y : {elements[-1]}\n  }}"
                yield f"{name}-{width}", function(operands, op, body)


def written_programs() -> Programs:
    for path in sorted(Path(__file__).with_name("dialects").glob("*.mlir")):
        for part in path.read_text().split("// -----"):
            name = re.findall(r"func\.func @(\w+)", part)[0]
            yield f"{path.stem}-{name}", part.replace(f"@{name}(", "@forward(")


def draw_inputs(text: str) -> list[Array]:
    """Each `?` is 5. No integer is 0, so that all can be divisors."""
    dice = np.random.default_rng(0)
    signature = re.findall(r"@forward\((.*?)\)", text, re.DOTALL)[0]
    inputs = []
    for extents, element in re.findall(
        r"(?:tensor|memref)<((?:[\d?]+x)*)(\w+(?:<\w+>)?)>", signature
    ):
        shape = [int(extent) for extent in extents.replace("?", "5").split("x")[:-1]]
        dtype = np.dtype(upstream_loops.ELEMENTS[element])
        if dtype.kind in "fc":
            values = dice.uniform(-2, 2, shape) + 1j * dice.uniform(-2, 2, shape)
            inputs.append(np.asarray(values if dtype.kind == "c" else values.real, dtype))
        else:
            choices = [0, 1] if dtype.kind == "b" else [*range(-9, 0), *range(1, 10)]
            inputs.append(np.asarray(dice.choice(choices, shape), dtype))
    return inputs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--match", default="", help="a part of the names to export")
    args = parser.parse_args()
    for name, text in [*named_ops(), *elementwise_ops(), *written_programs()]:
        if args.match not in name:
            continue
        inputs = draw_inputs(text)
        try:
            expected = upstream_loops.evaluate(text, inputs)
        except upstream_loops.CannotLower as error:
            print(f"{name}: upstream cannot lower it: {str(error)[:300]}")
            continue
        is_half = any(array.dtype == "float16" for array in expected)
        Case(text, inputs, expected, 1e-2 if is_half else 1e-4).save(args.folder / name)


if __name__ == "__main__":
    main()
