// RUN: kiln-opt %s --kiln-drop-unused | FileCheck %s --implicit-check-not=@seed --implicit-check-not=@draw

ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>

func.func private @draw() -> tensor<i64> {
  %0 = ml_program.global_load @seed : tensor<i64>
  return %0 : tensor<i64>
}

// CHECK: func private @needed
func.func private @needed()

// CHECK: func @entry
func.func @entry() {
  call @needed() : () -> ()
  return
}
