"""Small modules for the command's tests."""

import numpy as np

DOUBLE = """\
func.func @forward(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %y = arith.addf %x, %x : tensor<2x3xf32>
  return %y : tensor<2x3xf32>
}
"""
SYNTAX_ERROR = DOUBLE.replace("%x, %x", "%x %x")
VERIFIER_ERROR = DOUBLE.replace("-> tensor<2x3xf32>", "-> tensor<3x2xf32>")


def identity(type):
    return f"func.func @forward(%x: {type}) -> {type} {{\n  return %x : {type}\n}}\n"


def norm_and_matmul(weights=None):
    """Scales 24 rows of 64 to unit length, and multiplies by 64x48 `weights`, or elided ones."""
    value = "dense_resource<__elided__>"
    if weights is not None:
        value = f'dense<"0x{weights.astype(np.float32).tobytes().hex()}">'
    return f"""\
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
func.func @forward(%x: tensor<24x64xf32>) -> tensor<24x48xf32> {{
  %weights = arith.constant {value} : tensor<64x48xf32>
  %zeros = arith.constant dense<0.0> : tensor<24xf32>
  %sums = linalg.generic
      {{indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}}
      ins(%x : tensor<24x64xf32>) outs(%zeros : tensor<24xf32>) {{
  ^bb0(%in: f32, %sum: f32):
    %square = arith.mulf %in, %in : f32
    %next = arith.addf %sum, %square : f32
    linalg.yield %next : f32
  }} -> tensor<24xf32>
  %empty = tensor.empty() : tensor<24x64xf32>
  %unit = linalg.generic
      {{indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}}
      ins(%x, %sums : tensor<24x64xf32>, tensor<24xf32>) outs(%empty : tensor<24x64xf32>) {{
  ^bb0(%in: f32, %sum: f32, %out: f32):
    %scale = math.rsqrt %sum : f32
    %scaled = arith.mulf %in, %scale : f32
    linalg.yield %scaled : f32
  }} -> tensor<24x64xf32>
  %zero = arith.constant 0.0 : f32
  %room = tensor.empty() : tensor<24x48xf32>
  %start = linalg.fill ins(%zero : f32) outs(%room : tensor<24x48xf32>) -> tensor<24x48xf32>
  %y = linalg.matmul ins(%unit, %weights : tensor<24x64xf32>, tensor<64x48xf32>)
                     outs(%start : tensor<24x48xf32>) -> tensor<24x48xf32>
  return %y : tensor<24x48xf32>
}}
"""


WEIGHTS = np.random.default_rng(0).standard_normal((64, 48)).astype(np.float32)
LAYER = norm_and_matmul(WEIGHTS)
