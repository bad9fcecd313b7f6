"""A small network as MLIR text, with its answer by NumPy."""

from dataclasses import dataclass

import numpy as np

ROWS, WIDTH = 67, 200
MATRIX, COLUMN = f"tensor<{ROWS}x{WIDTH}xf32>", f"tensor<{ROWS}xf32>"
WEIGHTS = f"tensor<{WIDTH}x{WIDTH}xf32>"

# softmax(x @ w) * WIDTH, without the usual shift: the values are small.
LAYER = f"""
  %w# = arith.constant dense<"0xHEX"> : {WEIGHTS}
  %p# = linalg.matmul ins(INPUT, %w# : {MATRIX}, {WEIGHTS}) outs(%zeros : {MATRIX}) -> {MATRIX}
  %e# = linalg.exp ins(%p# : {MATRIX}) outs(%empty : {MATRIX}) -> {MATRIX}
  %s# = linalg.reduce {{ arith.addf }} ins(%e# : {MATRIX}) outs(%sums : {COLUMN}) dimensions = [1]
  %x# = linalg.generic {{
    indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>,
                     affine_map<(i, j) -> (i, j)>],
    iterator_types = ["parallel", "parallel"]}}
    ins(%e#, %s# : {MATRIX}, {COLUMN}) outs(%empty : {MATRIX}) {{
  ^bb0(%e: f32, %s: f32, %unused: f32):
    %share = arith.divf %e, %s : f32
    %scaled = arith.mulf %share, %width : f32
    linalg.yield %scaled : f32
  }} -> {MATRIX}"""


@dataclass
class Network:
    text: str
    input: np.ndarray
    expected: np.ndarray


def network(layers: int = 2, seed: int = 0) -> Network:
    random = np.random.default_rng(seed)
    first = random.standard_normal((ROWS, WIDTH)).astype(np.float32)
    value, name, body = first.astype(np.float64), "%input", ""
    for layer in range(layers):
        weights = (random.standard_normal((WIDTH, WIDTH)) / 32).astype(np.float32)
        text = LAYER.replace("#", str(layer)).replace("INPUT", name)
        body += text.replace("HEX", weights.tobytes().hex())
        value = np.exp(value @ weights)
        value, name = value / value.mean(axis=1, keepdims=True), f"%x{layer}"
    text = f"""func.func @forward(%input: {MATRIX}) -> {MATRIX} {{
  %zero = arith.constant 0.0 : f32
  %width = arith.constant {WIDTH}.0 : f32
  %empty = tensor.empty() : {MATRIX}
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : {MATRIX}) -> {MATRIX}
  %column = tensor.empty() : {COLUMN}
  %sums = linalg.fill ins(%zero : f32) outs(%column : {COLUMN}) -> {COLUMN}{body}
  return {name} : {MATRIX}
}}
"""
    return Network(text, first, value)
