// RUN: kiln-opt %s --kiln-import --kiln-graph | FileCheck %s

#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>

// CHECK-LABEL: func @prologue_and_epilogue
// CHECK-NOT: linalg
// CHECK: %[[Y:.*]] = kiln.launch "contraction_
// CHECK-NEXT: return %[[Y]]
func.func @prologue_and_epilogue(%a: tensor<9x200xf32>, %b: tensor<200x21xf32>) -> tensor<9x21xbf16> {
  %zero = arith.constant 0.0 : f32
  %wide = tensor.empty() : tensor<9x21xf32>
  %start = linalg.fill ins(%zero : f32) outs(%wide : tensor<9x21xf32>) -> tensor<9x21xf32>
  %sums = linalg.matmul ins(%a, %b : tensor<9x200xf32>, tensor<200x21xf32>) outs(%start : tensor<9x21xf32>) -> tensor<9x21xf32>
  %narrow = arith.truncf %sums : tensor<9x21xf32> to tensor<9x21xbf16>
  return %narrow : tensor<9x21xbf16>
}

// CHECK-LABEL: func @costly_factor_is_stored
// CHECK: %[[POWERS:.*]] = kiln.launch "map_
// CHECK: kiln.launch "contraction_{{.*}} ins({{.*}}%[[POWERS]]
func.func @costly_factor_is_stored(%a: tensor<9x200xf32>, %b: tensor<200x21xf32>, %c: tensor<9x21xf32>) -> tensor<9x21xf32> {
  %powers = math.exp %a : tensor<9x200xf32>
  %sums = linalg.matmul ins(%powers, %b : tensor<9x200xf32>, tensor<200x21xf32>) outs(%c : tensor<9x21xf32>) -> tensor<9x21xf32>
  return %sums : tensor<9x21xf32>
}

// CHECK-LABEL: func @costly_broadcast_is_stored
// CHECK: %[[POWERS:.*]] = kiln.launch "map_
// CHECK: kiln.launch "map_{{.*}} ins({{.*}}%[[POWERS]]
func.func @costly_broadcast_is_stored(%x: tensor<50x30xf32>, %v: tensor<30xf32>) -> tensor<50x30xf32> {
  %powers = math.exp %v : tensor<30xf32>
  %y = linalg.generic {indexing_maps = [#column, #all], iterator_types = ["parallel", "parallel"]}
      ins(%powers : tensor<30xf32>) outs(%x : tensor<50x30xf32>) {
  ^bb0(%power: f32, %value: f32):
    %sum = arith.addf %power, %value : f32
    linalg.yield %sum : f32
  } -> tensor<50x30xf32>
  return %y : tensor<50x30xf32>
}

// CHECK-LABEL: func @row_and_its_sum
// CHECK: %[[Y:.*]] = kiln.launch "rows_{{.*}} ins(%arg{{.}}, %arg{{.}} :
// CHECK-NEXT: return %[[Y]]
func.func @row_and_its_sum(%x: tensor<50x30xf32>, %start: tensor<50xf32>) -> tensor<50x30xf32> {
  %powers = math.exp %x : tensor<50x30xf32>
  %sums = linalg.reduce { arith.addf } ins(%powers : tensor<50x30xf32>) outs(%start : tensor<50xf32>) dimensions = [1]
  %y = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
      ins(%sums : tensor<50xf32>) outs(%powers : tensor<50x30xf32>) {
  ^bb0(%sum: f32, %power: f32):
    %share = arith.divf %power, %sum : f32
    linalg.yield %share : f32
  } -> tensor<50x30xf32>
  return %y : tensor<50x30xf32>
}

// Only the fused operand gave loop i its extent.
// CHECK-LABEL: func @extent_outlives_its_operand
// CHECK: tensor.dim %arg0
// CHECK: %[[Y:.*]] = kiln.launch
// CHECK-NEXT: return %[[Y]]
func.func @extent_outlives_its_operand(%shape: tensor<?xi32>, %start: tensor<30xi32>) -> tensor<30xi32> {
  %positions = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%shape : tensor<?xi32>) {
  ^bb0(%unused: i32):
    %i = linalg.index 0 : index
    %narrow = arith.index_cast %i : index to i32
    linalg.yield %narrow : i32
  } -> tensor<?xi32>
  %y = linalg.generic {indexing_maps = [#row, #column], iterator_types = ["parallel", "parallel"]}
      ins(%positions : tensor<?xi32>) outs(%start : tensor<30xi32>) {
  ^bb0(%position: i32, %unused: i32):
    linalg.yield %position : i32
  } -> tensor<30xi32>
  return %y : tensor<30xi32>
}

// CHECK-LABEL: func @unknown_op_stays
// CHECK-NOT: kiln.launch
// CHECK: math.ctpop
func.func @unknown_op_stays(%x: tensor<30xi32>) -> tensor<30xi32> {
  %y = math.ctpop %x : tensor<30xi32>
  return %y : tensor<30xi32>
}
