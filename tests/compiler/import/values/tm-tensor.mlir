// DEFINE: %{run} = kiln run %s --function

// RUN: %{run} sums --input 2x3xi32=1,2,3,4,5,6 --input 2xi32=0 --expect 2x3xi32=1,3,6,4,9,15
// RUN: %{run} sums --input 2x0xi32=0 --input 2xi32=0 --expect 2x0xi32=0
// RUN: not %{run} sums --input 2x3xi32=1 --input 3xi32=0 2>&1 | FileCheck %s --check-prefix=EXTENTS
// EXTENTS: extents disagree
func.func @sums(%x: tensor<?x?xi32>, %total: tensor<?xi32>) -> tensor<?x?xi32> {
  %0:2 = tm_tensor.scan dimension(1) inclusive(true) ins(%x : tensor<?x?xi32>) outs(%x, %total : tensor<?x?xi32>, tensor<?xi32>) {
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    tm_tensor.yield %sum : i32
  } -> tensor<?x?xi32>, tensor<?xi32>
  return %0#0 : tensor<?x?xi32>
}

// RUN: %{run} exclusive --input 3x2xi32=1,2,3,4,5,6 --input 2xi32=10,20 --expect 3x2xi32=10,20,11,22,14,26 --expect 2xi32=14,26
func.func @exclusive(%x: tensor<3x2xi32>, %start: tensor<2xi32>) -> (tensor<3x2xi32>, tensor<2xi32>) {
  %0:2 = tm_tensor.scan dimension(0) inclusive(false) ins(%x : tensor<3x2xi32>) outs(%x, %start : tensor<3x2xi32>, tensor<2xi32>) {
  ^bb0(%a: i32, %b: i32):
    %sum = arith.addi %a, %b : i32
    tm_tensor.yield %sum : i32
  } -> tensor<3x2xi32>, tensor<2xi32>
  return %0#0, %0#1 : tensor<3x2xi32>, tensor<2xi32>
}

// RUN: %{run} constant --expect 3x2xi32=1,2,-2,-2,-7,-8
func.func @constant() -> tensor<3x2xi32> {
  %x = arith.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
  %total = tensor.empty() : tensor<2xi32>
  %0:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%x : tensor<3x2xi32>) outs(%x, %total : tensor<3x2xi32>, tensor<2xi32>) {
  ^bb0(%a: i32, %b: i32):
    %rest = arith.subi %a, %b : i32
    tm_tensor.yield %rest : i32
  } -> tensor<3x2xi32>, tensor<2xi32>
  return %0#0 : tensor<3x2xi32>
}

// RUN: %{run} scatter --input 3x2xi32=1,2,3,4,5,6 --input 3x1xi32=2,0,2 --input 3x2xi32=10 --expect 3x2xi32=13,14,10,10,16,18
// RUN: not %{run} scatter --input 3x2xi32=1 --input 3x1xi32=0,3,0 --input 3x2xi32=0 2>&1 | FileCheck %s --check-prefix=RANGE
// RUN: not %{run} scatter --input 3x2xi32=1 --input 3x1xi32=0,-1,0 --input 3x2xi32=0 2>&1 | FileCheck %s --check-prefix=RANGE
// RANGE: an index is out of range
func.func @scatter(%rows: tensor<3x2xi32>, %at: tensor<3x1xi32>, %x: tensor<3x2xi32>) -> tensor<3x2xi32> {
  %0 = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false) ins(%rows, %at : tensor<3x2xi32>, tensor<3x1xi32>) outs(%x : tensor<3x2xi32>) {
  ^bb0(%new: i32, %old: i32):
    %sum = arith.addi %new, %old : i32
    tm_tensor.yield %sum : i32
  } -> tensor<3x2xi32>
  return %0 : tensor<3x2xi32>
}

// Equal keys keep their order.
// RUN: %{run} sort --input 7xf32=3,1,3,-2,9,1,0 --input 7xi64=0,1,2,3,4,5,6 --expect 7xf32=-2,0,1,1,3,3,9 --expect 7xi64=3,6,1,5,0,2,4
// RUN: %{run} sort --input 1xf32=3 --input 1xi64=0 --expect 1xf32=3 --expect 1xi64=0
// RUN: %{run} sort --input 0xf32=0 --input 0xi64=0 --expect 0xf32=0 --expect 0xi64=0
func.func @sort(%keys: tensor<?xf32>, %tags: tensor<?xi64>) -> (tensor<?xf32>, tensor<?xi64>) {
  %0:2 = tm_tensor.sort dimension(0) outs(%keys, %tags : tensor<?xf32>, tensor<?xi64>) {
  ^bb0(%a: f32, %b: f32, %i: i64, %j: i64):
    %stays = arith.cmpf ole, %a, %b : f32
    tm_tensor.yield %stays : i1
  } -> tensor<?xf32>, tensor<?xi64>
  return %0#0, %0#1 : tensor<?xf32>, tensor<?xi64>
}

// RUN: %{run} topk --input 2x4xf32=1,7,7,3,4,0,2,5 --expect 2x2xf32=7,7,5,4 --expect 2x2xi32=1,2,3,0
func.func @topk(%x: tensor<2x4xf32>) -> (tensor<2x2xf32>, tensor<2x2xi32>) {
  %lowest = arith.constant dense<0xFF800000> : tensor<2x2xf32>
  %none = arith.constant dense<2147483647> : tensor<2x2xi32>
  %0:2 = tm_tensor.topk dimension(1) ins(%x : tensor<2x4xf32>) outs(%lowest, %none : tensor<2x2xf32>, tensor<2x2xi32>) {
  ^bb0(%a: f32, %b: f32):
    %beats = arith.cmpf ogt, %a, %b : f32
    tm_tensor.yield %beats : i1
  } -> tensor<2x2xf32>, tensor<2x2xi32>
  return %0#0, %0#1 : tensor<2x2xf32>, tensor<2x2xi32>
}

// The scores are ln 3 and 0, so the values weigh 3 to 1 where both are seen.
// RUN: %{run} attention --input 1x3x4xf32=1 --input 1x2x4xf32=0.549306,0.549306,0.549306,0.549306,0,0,0,0 \
// RUN:   --input 1x2x1xf32=4,8 --input 1x3x2xi1=1,1,0,1,0,0 --expect 1x3x1xf32=5,8,0
func.func @attention(%q: tensor<1x3x4xf32>, %k: tensor<1x2x4xf32>, %v: tensor<1x2x1xf32>, %mask: tensor<1x3x2xi1>) -> tensor<1x3x1xf32> {
  %into = tensor.empty() : tensor<1x3x1xf32>
  %0 = tm_tensor.attention ins(%q, %k, %v, %mask : tensor<1x3x4xf32>, tensor<1x2x4xf32>, tensor<1x2x1xf32>, tensor<1x3x2xi1>) outs(%into : tensor<1x3x1xf32>) -> tensor<1x3x1xf32>
  return %0 : tensor<1x3x1xf32>
}
