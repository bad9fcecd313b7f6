// RUN: kiln-opt %s --kiln-check-extents | FileCheck %s

// The second sum needs no check of its own, and the extent comes from an argument.
// CHECK-LABEL: @sums
// CHECK: %[[EXTENT:.*]] = tensor.dim %arg0
// CHECK: cf.assert %{{.*}}, "extents disagree on line 11"
// CHECK-NOT: cf.assert
// CHECK: return %{{.*}}, %[[EXTENT]]
func.func @sums(%x: tensor<?xf32>, %y: tensor<?xf32>) -> (tensor<?xf32>, index) {
  %c0 = arith.constant 0 : index
  %0 = linalg.add ins(%x, %y : tensor<?xf32>, tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  %1 = linalg.add ins(%0, %y : tensor<?xf32>, tensor<?xf32>) outs(%x : tensor<?xf32>) -> tensor<?xf32>
  %extent = tensor.dim %1, %c0 : tensor<?xf32>
  return %1, %extent : tensor<?xf32>, index
}

// CHECK-LABEL: @slice
// CHECK: cf.assert %{{.*}}, "a slice is out of bounds on line 20"
func.func @slice(%x: tensor<8xf32>, %at: index) -> tensor<2xf32> {
  %0 = tensor.extract_slice %x[%at] [2] [1] : tensor<8xf32> to tensor<2xf32>
  return %0 : tensor<2xf32>
}
