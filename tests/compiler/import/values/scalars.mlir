// DEFINE: %{run} = kiln run %s --function

// (1 + 2i)(3 - i) is 5 + 5i; with the first factor again, -5 + 15i.
// RUN: %{run} complex --input i64=4611686019492741120 --expect f32=15 --expect i64=4715268813088620544
func.func @complex(%bits: i64) -> (f32, i64) {
  %z = complex.bitcast %bits : i64 to complex<f32>
  %w = complex.constant [3.0 : f32, -1.0 : f32] : complex<f32>
  %0 = complex.mul %z, %w : complex<f32>
  %1 = complex.mul %0, %z : complex<f32>
  %2 = complex.im %1 : complex<f32>
  %3 = complex.bitcast %1 : complex<f32> to i64
  return %2, %3 : f32, i64
}

// RUN: %{run} shifts --input 4xi32=-8 --input 4xi32=1,31,32,-1 --expect 4xi32=-16,0,0,0 --expect 4xi32=-4,-1,-1,-1 --expect 4xi32=2147483644,1,0,0
func.func @shifts(%x: tensor<4xi32>, %by: tensor<4xi32>) -> (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) {
  %0 = arith.shli %x, %by : tensor<4xi32>
  %1 = arith.shrsi %x, %by : tensor<4xi32>
  %2 = arith.shrui %x, %by : tensor<4xi32>
  return %0, %1, %2 : tensor<4xi32>, tensor<4xi32>, tensor<4xi32>
}

// Upstream has no lowering for these, so no sweep against it covers them.
// RUN: %{run} classes --input 6xf32=0,1e-40,-3,inf,-inf,nan --expect 6xi1=0,0,0,1,1,0 --expect 6xi1=0,0,1,0,0,0 --expect 6xf32=0,0,-1,1,-1,nan
func.func @classes(%x: tensor<6xf32>) -> (tensor<6xi1>, tensor<6xi1>, tensor<6xf32>) {
  %low = arith.constant dense<-1.0> : tensor<6xf32>
  %high = arith.constant dense<1.0> : tensor<6xf32>
  %0 = math.isinf %x : tensor<6xf32>
  %1 = math.isnormal %x : tensor<6xf32>
  %2 = math.clampf %x to [%low, %high] : tensor<6xf32>
  return %0, %1, %2 : tensor<6xi1>, tensor<6xi1>, tensor<6xf32>
}

// RUN: %{run} atomics --input f32=3 --input i32=5 --expect f32=5 --expect f32=9 --expect i32=25
func.func @atomics(%x: memref<f32>, %n: memref<i32>) -> f32 {
  %real = memref.load %x[] : memref<f32>
  %count = memref.load %n[] : memref<i32>
  %0 = memref.atomic_rmw mulf %real, %x[] : (f32, memref<f32>) -> f32
  %1 = memref.atomic_rmw muli %count, %n[] : (i32, memref<i32>) -> i32
  %2 = memref.atomic_rmw maximumf %0, %x[] : (f32, memref<f32>) -> f32
  %old = arith.sitofp %1 : i32 to f32
  return %old : f32
}
