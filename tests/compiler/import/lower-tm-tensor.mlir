// RUN: kiln-opt %s --kiln-lower-tm-tensor | FileCheck %s --implicit-check-not=tm_tensor.

// CHECK-LABEL: func @scanOfConstants
// CHECK-NOT: scf.for
// CHECK: iterator_types = ["parallel", "reduction"]
func.func @scanOfConstants(%into: tensor<3xi64>, %total: tensor<i64>) -> tensor<3xi64> {
  %ones = arith.constant dense<1> : tensor<3xi64>
  %0:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%ones : tensor<3xi64>) outs(%into, %total : tensor<3xi64>, tensor<i64>) {
  ^bb0(%a: i64, %b: i64):
    %sum = arith.addi %a, %b : i64
    tm_tensor.yield %sum : i64
  } -> tensor<3xi64>, tensor<i64>
  return %0#0 : tensor<3xi64>
}

// CHECK-LABEL: func @scanOfArgument
// CHECK-NOT: linalg.generic
// CHECK: scf.for
func.func @scanOfArgument(%x: tensor<3xi64>, %total: tensor<i64>) -> tensor<3xi64> {
  %0:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%x : tensor<3xi64>) outs(%x, %total : tensor<3xi64>, tensor<i64>) {
  ^bb0(%a: i64, %b: i64):
    %sum = arith.addi %a, %b : i64
    tm_tensor.yield %sum : i64
  } -> tensor<3xi64>, tensor<i64>
  return %0#0 : tensor<3xi64>
}

// CHECK-LABEL: func @attention
// CHECK-NOT: scf.for
// CHECK: arith.extf {{.*}} : f16 to f32
// CHECK: math.exp {{.*}} : f32
// CHECK: arith.truncf {{.*}} : f32 to f16
func.func @attention(%x: tensor<1x2x4xf16>) -> tensor<1x2x4xf16> {
  %0 = tm_tensor.attention ins(%x, %x, %x : tensor<1x2x4xf16>, tensor<1x2x4xf16>, tensor<1x2x4xf16>) outs(%x : tensor<1x2x4xf16>) -> tensor<1x2x4xf16>
  return %0 : tensor<1x2x4xf16>
}
