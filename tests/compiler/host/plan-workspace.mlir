// RUN: kiln-opt %s --kiln-host | FileCheck %s

// Four temporaries take turns in two places, and the result needs none.
// CHECK-LABEL: @chain
// CHECK: kiln.workspace %c8192 scratch %c0 tasks 1
// CHECK-NOT: kiln_rt_copy
func.func @chain(%x: tensor<1024xf32>) -> tensor<1024xf32> {
  %0 = linalg.exp ins(%x : tensor<1024xf32>) outs(%x : tensor<1024xf32>) -> tensor<1024xf32>
  %1 = linalg.exp ins(%0 : tensor<1024xf32>) outs(%x : tensor<1024xf32>) -> tensor<1024xf32>
  %2 = linalg.exp ins(%1 : tensor<1024xf32>) outs(%x : tensor<1024xf32>) -> tensor<1024xf32>
  %3 = linalg.exp ins(%2 : tensor<1024xf32>) outs(%x : tensor<1024xf32>) -> tensor<1024xf32>
  %4 = linalg.exp ins(%3 : tensor<1024xf32>) outs(%x : tensor<1024xf32>) -> tensor<1024xf32>
  return %4 : tensor<1024xf32>
}

// CHECK-LABEL: @dynamic
// CHECK: %[[ROWS:.*]] = arith.maxsi %arg1, %c0
// CHECK: arith.muli %[[ROWS]], %c64
// CHECK: %[[WORKSPACE:.*]] = kiln.workspace
// CHECK: kiln.view %[[WORKSPACE]][%c0]
func.func @dynamic(%x: memref<?x16xf32>) {
  %c0 = arith.constant 0 : index
  %rows = memref.dim %x, %c0 : memref<?x16xf32>
  %copy = memref.alloc(%rows) : memref<?x16xf32>
  linalg.exp ins(%x : memref<?x16xf32>) outs(%copy : memref<?x16xf32>)
  memref.copy %copy, %x : memref<?x16xf32> to memref<?x16xf32>
  return
}

// Only the small alloca stays on the stack, and only the unbounded one is on the heap.
// CHECK-LABEL: @allocas
// CHECK: %[[WORKSPACE:.*]] = kiln.workspace %c400000
// CHECK: scf.for
// CHECK-NEXT: memref.alloca() {{.*}} : memref<4xf32>
// CHECK: kiln.view %[[WORKSPACE]]{{.*}} to memref<100000xf32>
// CHECK: kiln.reserve
func.func @allocas(%out: memref<4xf32>, %n: index, %value: f32) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    %small = memref.alloca() : memref<4xf32>
    %large = memref.alloca() : memref<100000xf32>
    %any = memref.alloca(%i) : memref<?xf32>
    memref.store %value, %small[%c1] : memref<4xf32>
    memref.store %value, %large[%i] : memref<100000xf32>
    memref.store %value, %any[%c1] : memref<?xf32>
  }
  return
}

// Equal nests share a function.
// CHECK-COUNT-2: func.func private @loops
// CHECK-NOT: func.func
