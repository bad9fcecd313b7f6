// RUN: kiln-opt %s --kiln-inline-globals --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-NOT: ml_program
ml_program.global private @table(dense<[1, 2]> : tensor<2xi32>) : tensor<?xi32>

// CHECK-LABEL: func @load
// CHECK: %[[TABLE:.*]] = arith.constant dense<[1, 2]>
// CHECK: tensor.cast %[[TABLE]]
func.func @load() -> tensor<?xi32> {
  %0 = ml_program.global_load_const @table : tensor<?xi32>
  return %0 : tensor<?xi32>
}

// -----

// expected-error @+1 {{global 'table' has no value of type 'tensor<2xf32>'}}
ml_program.global private @table(dense<[1, 2]> : tensor<2xi32>) : tensor<2xf32>

func.func @mistyped() -> tensor<2xf32> {
  %0 = ml_program.global_load @table : tensor<2xf32>
  return %0 : tensor<2xf32>
}
