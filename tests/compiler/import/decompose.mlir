// RUN: kiln-opt %s --kiln-decompose --kiln-simplify | FileCheck %s

// CHECK-LABEL: func @softmax
// CHECK: arith.maximumf
// CHECK: math.exp
// CHECK-NOT: math.exp
// CHECK: arith.divf
func.func @softmax(%x: tensor<2x?xf32>) -> tensor<2x?xf32> {
  %0 = linalg.softmax dimension(1) ins(%x : tensor<2x?xf32>) outs(%x : tensor<2x?xf32>) -> tensor<2x?xf32>
  return %0 : tensor<2x?xf32>
}

// CHECK-LABEL: func @pack
// CHECK: tensor.pad %{{.*}} low[0, 0] high[0, 1]
// CHECK: tensor.expand_shape {{.*}} into tensor<2x2x3xf32>
// CHECK: linalg.transpose {{.*}} permutation = [1, 0, 2]
func.func @pack(%x: tensor<2x5xf32>, %filler: f32, %into: tensor<2x2x3xf32>) -> tensor<2x2x3xf32> {
  %0 = linalg.pack %x padding_value(%filler : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [3] into %into : tensor<2x5xf32> -> tensor<2x2x3xf32>
  return %0 : tensor<2x2x3xf32>
}

// CHECK-LABEL: func @reshape
// CHECK: tensor.collapse_shape
// CHECK: cf.assert %{{.*}}, "extents disagree"
// CHECK: tensor.expand_shape
func.func @reshape(%x: tensor<?x4xf32>, %shape: tensor<2xi64>) -> tensor<?x?xf32> {
  %0 = tensor.reshape %x(%shape) : (tensor<?x4xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: func @arithmetic
// CHECK: linalg.generic
// CHECK: arith.cmpf olt, %{{.*}} : f32
func.func @arithmetic(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xi1> {
  %0 = arith.cmpf olt, %x, %y : tensor<?xf32>
  return %0 : tensor<?xi1>
}

// CHECK-LABEL: func @unchanged
// CHECK-NEXT: arith.select %{{.*}} : tensor<2xf32>
// CHECK-NEXT: tensor.concat
func.func @unchanged(%flag: i1, %x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<4xf32> {
  %0 = arith.select %flag, %x, %y : tensor<2xf32>
  %1 = tensor.concat dim(0) %0, %x : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
