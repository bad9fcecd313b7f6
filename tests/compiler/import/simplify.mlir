// RUN: kiln-opt %s --kiln-simplify | FileCheck %s

// CHECK-LABEL: func @extents
// CHECK-SAME: (%[[X:.*]]: tensor<?x4xf32>)
// CHECK-DAG: %[[ROWS:.*]] = tensor.dim %[[X]]
// CHECK-DAG: %[[COLUMNS:.*]] = arith.constant 4 : index
// CHECK-DAG: %[[PADDED:.*]] = affine.apply {{.*}}[%[[ROWS]]]
// CHECK-NOT: linalg
// CHECK: return %[[PADDED]], %[[COLUMNS]], %[[ROWS]]
func.func @extents(%x: tensor<?x4xf32>) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %0 = linalg.exp ins(%x : tensor<?x4xf32>) outs(%x : tensor<?x4xf32>) -> tensor<?x4xf32>
  %1 = tensor.pad %0 low[1, 0] high[2, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<?x4xf32> to tensor<?x4xf32>
  %2 = tensor.cast %1 : tensor<?x4xf32> to tensor<?x?xf32>
  %padded = tensor.dim %2, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %2, %c1 : tensor<?x?xf32>
  %rows = tensor.dim %0, %c0 : tensor<?x4xf32>
  return %padded, %columns, %rows : index, index, index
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
