// RUN: kiln-opt %s --kiln-guard-gathers | FileCheck %s

#row = affine_map<(i) -> (i)>

// Only the column comes from data.
// CHECK-LABEL: func @columns
// CHECK: %[[WIDTH:.*]] = tensor.dim
// CHECK: %[[ROW:.*]] = linalg.index 0
// CHECK: %[[COLUMN:.*]] = arith.index_cast
// CHECK: %[[FITS:.*]] = arith.cmpi ult, %[[COLUMN]], %[[WIDTH]]
// CHECK: %[[SAFE:.*]] = arith.select %[[FITS]], %[[COLUMN]]
// CHECK: %[[ELEMENT:.*]] = tensor.extract %{{.*}}[%[[ROW]], %[[SAFE]]]
// CHECK: arith.select %[[FITS]], %[[ELEMENT]]
// RUN: kiln run %s --function columns --input 4x2xi64=1,2,3,4,5,6,7,8 --input 4xi64=1,2,-1,1000000000000 --expect 4xi64=2,0,0,0
func.func @columns(%x: tensor<4x?xi64>, %at: tensor<4xi64>) -> tensor<4xi64> {
  %0 = linalg.generic {indexing_maps = [#row], iterator_types = ["parallel"]} outs(%at : tensor<4xi64>) {
  ^bb0(%given: i64):
    %row = linalg.index 0 : index
    %column = arith.index_cast %given : i64 to index
    %element = tensor.extract %x[%row, %column] : tensor<4x?xi64>
    linalg.yield %element : i64
  } -> tensor<4xi64>
  return %0 : tensor<4xi64>
}

// CHECK-LABEL: func @unchanged
// CHECK-NOT: arith.select
func.func @unchanged(%x: tensor<8xf32>, %into: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.generic {indexing_maps = [#row], iterator_types = ["parallel"]} outs(%into : tensor<4xf32>) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %twice = arith.addi %i, %i : index
    %element = tensor.extract %x[%twice] : tensor<8xf32>
    linalg.yield %element : f32
  } -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
