// RUN: kiln-opt %s --kiln-bufferize --kiln-simplify-buffers | FileCheck %s

// The argument is copied once, and the loop then updates that copy in place.
// CHECK-LABEL: @in_place
// CHECK: %[[OWN:.*]] = memref.alloc
// CHECK-NEXT: memref.copy %arg0, %[[OWN]]
// CHECK-NEXT: scf.for %[[I:[^ ]*]] = %{{[^ ]*}} to %{{[^ ]*}} step %{{[^ ]*}} {
// CHECK-NEXT: memref.store %arg1, %[[OWN]][%[[I]]]
// CHECK: return %[[OWN]]
func.func @in_place(%x: tensor<8xf32>, %value: f32, %n: index) -> tensor<8xf32> {
  %c1 = arith.constant 1 : index
  %end = scf.for %i = %c1 to %n step %c1 iter_args(%old = %x) -> tensor<8xf32> {
    %new = tensor.insert %value into %old[%i] : tensor<8xf32>
    scf.yield %new : tensor<8xf32>
  }
  return %end : tensor<8xf32>
}

// CHECK-LABEL: @read_later
// CHECK: linalg.fill {{.*}} outs(%[[FULL:[^ ]*]]
// CHECK: memref.copy %[[FULL]], %[[COPY:[^ ]*]]
// CHECK: return %[[FULL]], %[[COPY]]
func.func @read_later(%value: f32, %i: index) -> (tensor<8xf32>, tensor<8xf32>) {
  %empty = tensor.empty() : tensor<8xf32>
  %full = linalg.fill ins(%value : f32) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  %new = tensor.insert %value into %full[%i] : tensor<8xf32>
  return %full, %new : tensor<8xf32>, tensor<8xf32>
}

// CHECK-LABEL: @borrowed
// CHECK-NOT: memref.copy
// CHECK: memref.load %arg0
func.func @borrowed(%state: memref<8xf32>, %value: f32, %i: index) -> f32 {
  memref.store %value, %state[%i] : memref<8xf32>
  %tensor = bufferization.to_tensor %state : memref<8xf32> to tensor<8xf32>
  %read = tensor.extract %tensor[%i] : tensor<8xf32>
  memref.store %read, %state[%i] : memref<8xf32>
  return %read : f32
}
