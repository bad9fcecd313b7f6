// RUN: kiln-opt %s --kiln-inline-calls --split-input-file --verify-diagnostics | FileCheck %s

// CHECK: func private @external
func.func private @external(f32) -> f32

// CHECK-NOT: @twice
func.func private @twice(%x: f32) -> f32 {
  %0 = arith.addf %x, %x : f32
  return %0 : f32
}

func.func private @maybe(%x: f32, %flag: i1) -> f32 {
  cf.cond_br %flag, ^yes, ^no
^yes:
  %0 = call @twice(%x) : (f32) -> f32
  return %0 : f32
^no:
  return %x : f32
}

// CHECK-LABEL: func @blocks
// CHECK-SAME: (%[[X:.*]]: f32,
// CHECK: %[[SUM:.*]] = arith.addf %[[X]], %[[X]]
// CHECK: cf.br ^[[AFTER:.*]](%[[SUM]] : f32)
// CHECK: cf.br ^[[AFTER]](%[[X]] : f32)
// CHECK: ^[[AFTER]](%[[RESULT:.*]]: f32)
// CHECK: call @external(%[[RESULT]])
func.func @blocks(%x: f32, %flag: i1) -> f32 {
  %0 = call @maybe(%x, %flag) : (f32, i1) -> f32
  %1 = call @external(%0) : (f32) -> f32
  return %1 : f32
}

// CHECK-LABEL: func @nested
// CHECK: scf.for
// CHECK: scf.execute_region
// CHECK: arith.addf
func.func @nested(%x: f32, %flag: i1, %n: index) -> f32 {
  %0 = scf.for %i = %n to %n step %n iter_args(%y = %x) -> f32 {
    %1 = func.call @maybe(%y, %flag) : (f32, i1) -> f32
    scf.yield %1 : f32
  }
  return %0 : f32
}

// -----

// expected-error @+2 {{function 'forever' is recursive}}
// expected-note @+1 {{write it as a loop}}
func.func @forever() {
  call @forever() : () -> ()
  return
}
