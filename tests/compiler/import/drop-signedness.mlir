// RUN: kiln-opt %s --kiln-drop-signedness --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func @pixels
// CHECK-SAME: (%[[X:.*]]: tensor<4xi8> {kiln.unsigned}) -> tensor<4xf32>
// CHECK-NEXT: arith.uitofp %[[X]]
func.func @pixels(%x: tensor<4xui8>) -> tensor<4xf32> {
  %0 = builtin.unrealized_conversion_cast %x : tensor<4xui8> to tensor<4xi8>
  %1 = arith.uitofp %0 : tensor<4xi8> to tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: func @constant
// CHECK: dense<[1, -1]> : tensor<2xi8>
func.func @constant() -> tensor<2xui8> {
  %0 = "tosa.const"() {values = dense<[1, 255]> : tensor<2xui8>} : () -> tensor<2xui8>
  return %0 : tensor<2xui8>
}

// -----

func.func @unrelated(%x: f32) -> i64 {
  // expected-error @+1 {{kiln cannot cast 'f32' to 'i64'}}
  %0 = builtin.unrealized_conversion_cast %x : f32 to i64
  return %0 : i64
}
