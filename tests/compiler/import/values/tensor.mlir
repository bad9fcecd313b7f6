// DEFINE: %{run} = kiln run %s --function

// RUN: %{run} softmax --input 2x2xf32=1.098612,500,0,500 --expect 2x2xf32=0.75,0.5,0.25,0.5
func.func @softmax(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %0 = linalg.softmax dimension(0) ins(%x : tensor<?x2xf32>) outs(%x : tensor<?x2xf32>) -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}

// RUN: %{run} softmaxOfBuffer --input 2xf32=1.098612,0 --expect 2xf32=0.75,0.25
func.func @softmaxOfBuffer(%x: memref<2xf32>) {
  linalg.softmax dimension(0) ins(%x : memref<2xf32>) outs(%x : memref<2xf32>)
  return
}

// RUN: %{run} pack --input 2x5xi8=1,2,3,4,5,6,7,8,9,10 --input 2x2x3xi8=0 \
// RUN:   --expect 2x2x3xi8=1,2,3,6,7,8,4,5,-1,9,10,-1 --expect 2x5xi8=1,2,3,4,5,6,7,8,9,10
func.func @pack(%x: tensor<2x?xi8>, %into: tensor<?x2x3xi8>) -> (tensor<?x2x3xi8>, tensor<2x?xi8>) {
  %filler = arith.constant -1 : i8
  %0 = linalg.pack %x padding_value(%filler : i8) outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [3] into %into : tensor<2x?xi8> -> tensor<?x2x3xi8>
  %1 = linalg.unpack %0 outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [3] into %x : tensor<?x2x3xi8> -> tensor<2x?xi8>
  return %0, %1 : tensor<?x2x3xi8>, tensor<2x?xi8>
}

// RUN: %{run} packTransposed --input 2x4xi32=1,2,3,4,5,6,7,8 --expect 1x2x2x2xi32=1,5,2,6,3,7,4,8
func.func @packTransposed(%x: tensor<2x4xi32>) -> tensor<1x2x2x2xi32> {
  %into = tensor.empty() : tensor<1x2x2x2xi32>
  %0 = linalg.pack %x inner_dims_pos = [1, 0] inner_tiles = [2, 2] into %into : tensor<2x4xi32> -> tensor<1x2x2x2xi32>
  return %0 : tensor<1x2x2x2xi32>
}

// RUN: %{run} reshape --input 3x2xi32=1,2,3,4,5,6 --input 2xi64=2,3 --expect 2x3xi32=1,2,3,4,5,6
// RUN: not %{run} reshape --input 3x2xi32=1 --input 2xi64=2,4 2>&1 | FileCheck %s --check-prefix=EXTENTS
// EXTENTS: extents disagree
func.func @reshape(%x: tensor<?x2xi32>, %shape: tensor<2xi64>) -> tensor<?x?xi32> {
  %0 = tensor.reshape %x(%shape) : (tensor<?x2xi32>, tensor<2xi64>) -> tensor<?x?xi32>
  return %0 : tensor<?x?xi32>
}

// RUN: %{run} gather --input 2x3xi32=1,2,3,4,5,6 --input 2x1xi32=2,0 --expect 2x2xi32=3,6,1,4 --expect 2x3xi32=3,2,1,6,5,4
// RUN: not %{run} gather --input 2x3xi32=1 --input 2x1xi32=3,0 2>&1 | FileCheck %s --check-prefix=RANGE
// RANGE: an index is out of range
func.func @gather(%x: tensor<2x3xi32>, %at: tensor<2x1xi32>) -> (tensor<2x2xi32>, tensor<2x3xi32>) {
  %0 = tensor.gather %x[%at] gather_dims([1]) : (tensor<2x3xi32>, tensor<2x1xi32>) -> tensor<2x2xi32>
  %to = arith.constant dense<[[0], [2]]> : tensor<2x1xindex>
  %1 = tensor.scatter %0 into %x[%to] scatter_dims([1]) unique : (tensor<2x2xi32>, tensor<2x3xi32>, tensor<2x1xindex>) -> tensor<2x3xi32>
  return %0, %1 : tensor<2x2xi32>, tensor<2x3xi32>
}

// RUN: %{run} generate --input 3xi32=10,20,30 --expect 3xi32=70,147,224
func.func @generate(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = index.constant 0
  %seven = arith.constant 7 : i32
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %steps = tensor.generate %n {
  ^bb0(%i: index):
    %step = index.casts %i : index to i32
    tensor.yield %step : i32
  } : tensor<?xi32>
  %sevens = tensor.splat %seven[%n] : tensor<?xi32>
  %0 = arith.addi %x, %steps : tensor<?xi32>
  %1 = arith.muli %0, %sevens : tensor<?xi32>
  return %1 : tensor<?xi32>
}

// RUN: %{run} crop --input 3xi32=1,2,3 --input i64=-1 --input i64=2 --expect 4xi32=2,3,9,9
// RUN: %{run} crop --input 3xi32=1,2,3 --input i64=1 --input i64=-2 --expect 2xi32=9,1
// RUN: %{run} crop --input 3xi32=1,2,3 --input i64=-5 --input i64=4 --expect 2xi32=9
// RUN: %{run} crop --input 3xi32=1,2,3 --input i64=5 --input i64=-6 --expect 2xi32=9
// RUN: not %{run} crop --input 3xi32=1 --input i64=-2 --input i64=-2 2>&1 | FileCheck %s --check-prefix=CROP
// CROP: a pad crops more than there is
func.func @crop(%x: tensor<3xi32>, %low: index, %high: index) -> tensor<?xi32> {
  %nine = arith.constant 9 : i32
  %0 = tensor.pad %x low[%low] high[%high] {
  ^bb0(%i: index):
    tensor.yield %nine : i32
  } : tensor<3xi32> to tensor<?xi32>
  return %0 : tensor<?xi32>
}

// RUN: %{run} cropKnown --input 2x3xi32=1,2,3,4,5,6 --expect 3x2xi32=9,9,2,3,5,6
func.func @cropKnown(%x: tensor<2x3xi32>) -> tensor<3x2xi32> {
  %nine = arith.constant 9 : i32
  %0 = tensor.pad %x low[1, -1] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %nine : i32
  } : tensor<2x3xi32> to tensor<3x2xi32>
  return %0 : tensor<3x2xi32>
}

// RUN: %{run} knownEmpty --input i64=7 --expect 0xi64=0 --expect i64=7
func.func @knownEmpty(%x: i64) -> (tensor<?xi64>, tensor<i64>) {
  %c0 = arith.constant 0 : index
  %none = tensor.splat %x[%c0] : tensor<?xi64>
  %start = tensor.from_elements %x : tensor<i64>
  %sum = linalg.reduce {arith.addi} ins(%none : tensor<?xi64>) outs(%start : tensor<i64>) dimensions = [0]
  return %none, %sum : tensor<?xi64>, tensor<i64>
}
