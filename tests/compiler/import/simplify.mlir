// RUN: kiln-opt %s --kiln-simplify | FileCheck %s

// CHECK-LABEL: func @sizes
// CHECK-NEXT: %[[TWELVE:.*]] = arith.constant 12 : index
// CHECK-NEXT: return %[[TWELVE]]
func.func @sizes(%x: tensor<?x4xf32>) -> index {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %0 = linalg.exp ins(%x : tensor<?x4xf32>) outs(%x : tensor<?x4xf32>) -> tensor<?x4xf32>
  %columns = tensor.dim %0, %c1 : tensor<?x4xf32>
  %isWide = arith.cmpi sgt, %columns, %c3 : index
  cf.assert %isWide, "holds"
  %size = arith.muli %columns, %c3 : index
  return %size : index
}

// CHECK-LABEL: func @unchanged
// CHECK: math.exp
// CHECK: cf.assert
// CHECK: tensor.collapse_shape
func.func @unchanged(%flag: i1) -> (f32, tensor<2xf32>) {
  %one = arith.constant 1.0 : f32
  %0 = math.exp %one : f32
  cf.assert %flag, "kept"
  %weights = arith.constant dense<[[1.0, 2.0]]> : tensor<1x2xf32>
  %1 = tensor.collapse_shape %weights [[0, 1]] : tensor<1x2xf32> into tensor<2xf32>
  return %0, %1 : f32, tensor<2xf32>
}
