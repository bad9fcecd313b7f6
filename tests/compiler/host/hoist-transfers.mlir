// RUN: kiln-opt %s --kiln-describe-entries --kiln-hoist-transfers | FileCheck %s

// Uses outside the loop do not block a read; a write through a view does.
// CHECK-LABEL: @reads
// CHECK: %[[FIXED:.*]] = memref.alloc
// CHECK: %[[MOVING:.*]] = memref.alloc
// CHECK: vector.transfer_read %[[FIXED]]
// CHECK-NEXT: scf.for
// CHECK-NEXT: vector.transfer_read %[[MOVING]]
func.func @reads(%pad: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %fixed = memref.alloc() : memref<4xf32>
  %moving = memref.alloc() : memref<4xf32>
  %view = memref.cast %moving : memref<4xf32> to memref<?xf32>
  linalg.fill ins(%pad : f32) outs(%fixed : memref<4xf32>)
  scf.for %i = %c0 to %c9 step %c1 {
    %a = vector.transfer_read %fixed[%c0], %pad : memref<4xf32>, vector<4xf32>
    %b = vector.transfer_read %moving[%c0], %pad : memref<4xf32>, vector<4xf32>
    %product = arith.mulf %a, %b : vector<4xf32>
    %sum = vector.reduction <add>, %product : vector<4xf32> into f32
    memref.store %sum, %view[%c1] : memref<?xf32>
  }
  memref.dealloc %fixed : memref<4xf32>
  return
}

// A pair leaves both loops, behind a test of each that may not run.
// CHECK-LABEL: @accumulator
// CHECK: %[[START:.*]] = scf.if
// CHECK-NEXT: scf.if
// CHECK-NEXT: vector.load
// CHECK: %[[END:.*]] = scf.for {{.*}} iter_args(%[[OUTER:.*]] = %[[START]])
// CHECK-NEXT: scf.for {{.*}} iter_args(%[[INNER:.*]] = %[[OUTER]])
// CHECK-NEXT: arith.addf %[[INNER]], %[[INNER]]
// CHECK-NEXT: scf.yield
// CHECK: scf.if
// CHECK-NEXT: scf.if
// CHECK-NEXT: vector.store %[[END]]
func.func @accumulator(%sums: memref<?xf32>, %m: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %m step %c1 {
    scf.for %j = %c0 to %n step %c1 {
      %sum = vector.load %sums[%c0] : memref<?xf32>, vector<4xf32>
      %next = arith.addf %sum, %sum : vector<4xf32>
      vector.store %next, %sums[%c0] : memref<?xf32>, vector<4xf32>
    }
  }
  return
}

// CHECK-LABEL: @arguments_may_overlap
// CHECK: scf.for
// CHECK-NEXT: vector.load
// CHECK-NEXT: vector.store
func.func @arguments_may_overlap(%from: memref<4xf32>, %to: memref<?xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %row = vector.load %from[%c0] : memref<4xf32>, vector<4xf32>
    vector.store %row, %to[%i] : memref<?xf32>, vector<4xf32>
  }
  return
}

// CHECK-LABEL: @checked
// CHECK: cf.assert
// CHECK-NEXT: vector.load
func.func @checked(%from: memref<?xf32>, %inside: i1, %n: index, %start: vector<4xf32>) -> vector<4xf32> {
  %c1 = arith.constant 1 : index
  %end = scf.for %i = %c1 to %n step %c1 iter_args(%sum = %start) -> vector<4xf32> {
    cf.assert %inside, "out of bounds"
    %row = vector.load %from[%n] : memref<?xf32>, vector<4xf32>
    %next = arith.addf %sum, %row : vector<4xf32>
    scf.yield %next : vector<4xf32>
  }
  return %end : vector<4xf32>
}
