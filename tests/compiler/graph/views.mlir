// RUN: kiln-opt %s --kiln-import --kiln-graph | FileCheck %s

// CHECK-LABEL: func @views_are_indexing
// CHECK-NOT: tensor.{{expand_shape|extract_slice|concat}}
// CHECK: %[[Y:.*]] = kiln.launch "map_{{.*}} ins(%arg0 :
// CHECK-NEXT: return %[[Y]]
func.func @views_are_indexing(%x: tensor<600xf32>) -> tensor<20x14xf32> {
  %square = tensor.expand_shape %x [[0, 1]] output_shape [30, 20] : tensor<600xf32> into tensor<30x20xf32>
  %empty = tensor.empty() : tensor<20x30xf32>
  %turned = linalg.transpose ins(%square : tensor<30x20xf32>) outs(%empty : tensor<20x30xf32>) permutation = [1, 0]
  %part = tensor.extract_slice %turned[0, 3] [20, 7] [1, 2] : tensor<20x30xf32> to tensor<20x7xf32>
  %twice = tensor.concat dim(1) %part, %part : (tensor<20x7xf32>, tensor<20x7xf32>) -> tensor<20x14xf32>
  return %twice : tensor<20x14xf32>
}

// CHECK-LABEL: func @constants_fold
// CHECK-NOT: kiln.launch
// CHECK: %[[Y:.*]] = kiln.data
// CHECK-NEXT: return %[[Y]]
func.func @constants_fold() -> tensor<3xf32> {
  %x = arith.constant dense<[1.0, 4.0, 9.0]> : tensor<3xf32>
  %roots = math.rsqrt %x : tensor<3xf32>
  %y = math.tanh %roots : tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: func @large_constant_stays_a_kernel
// CHECK: kiln.launch "map_
func.func @large_constant_stays_a_kernel() -> tensor<10000000x3xf32> {
  %x = arith.constant dense<[1.0, 4.0, 9.0]> : tensor<3xf32>
  %empty = tensor.empty() : tensor<10000000x3xf32>
  %y = linalg.broadcast ins(%x : tensor<3xf32>) outs(%empty : tensor<10000000x3xf32>) dimensions = [0]
  return %y : tensor<10000000x3xf32>
}

// The first product is stored for just the one row that the second needs.
// CHECK-LABEL: func @slices_move_up
// CHECK: kiln.launch {{.*}} -> tensor<160xi8>
// CHECK: kiln.launch {{.*}} -> tensor<1x40xf32>
func.func @slices_move_up(%x: tensor<50x40xf32>, %w: tensor<40x40xf32>) -> tensor<1x40xf32> {
  %first = linalg.matmul ins(%x, %w : tensor<50x40xf32>, tensor<40x40xf32>) outs(%x : tensor<50x40xf32>) -> tensor<50x40xf32>
  %second = linalg.matmul ins(%first, %w : tensor<50x40xf32>, tensor<40x40xf32>) outs(%x : tensor<50x40xf32>) -> tensor<50x40xf32>
  %last = tensor.extract_slice %second[49, 0] [1, 40] [1, 1] : tensor<50x40xf32> to tensor<1x40xf32>
  return %last : tensor<1x40xf32>
}
