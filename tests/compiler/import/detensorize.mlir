// RUN: kiln-opt %s --kiln-detensorize --kiln-simplify | FileCheck %s

// CHECK-LABEL: func @branches
// CHECK-SAME: (%[[X:.*]]: tensor<f32>, %{{.*}}: i1) -> tensor<f32>
// CHECK: tensor.extract %[[X]][]
// CHECK: cf.br ^[[LOOP:.*]](%{{.*}} : f32)
// CHECK: ^[[LOOP]](%[[NOW:.*]]: f32)
// CHECK-NEXT: %[[NEXT:.*]] = arith.mulf %[[NOW]], %{{.*}} : f32
// CHECK-NEXT: cf.cond_br %{{.*}}, ^[[LOOP]](%[[NEXT]] : f32), ^[[EXIT:.*]](%[[NOW]] : f32)
// CHECK: ^[[EXIT]](%[[LAST:.*]]: f32)
// CHECK-NEXT: tensor.from_elements %[[LAST]] : tensor<f32>
func.func @branches(%x: tensor<f32>, %again: i1) -> tensor<f32> {
  cf.br ^loop(%x : tensor<f32>)
^loop(%now: tensor<f32>):
  %next = linalg.mul ins(%now, %x : tensor<f32>, tensor<f32>) outs(%now : tensor<f32>) -> tensor<f32>
  cf.cond_br %again, ^loop(%next : tensor<f32>), ^exit(%now : tensor<f32>)
^exit(%last: tensor<f32>):
  return %last : tensor<f32>
}

// CHECK-LABEL: func @structured
// CHECK: scf.for {{.*}} -> (f32, tensor<4xf32>)
// CHECK-NOT: tensor<f32>
// CHECK: scf.if %{{.*}} -> (f32)
// CHECK-NOT: tensor<f32>
// CHECK: arith.addf
// CHECK-NOT: tensor<f32>
// CHECK: scf.yield %{{.*}}, %{{.*}} : f32, tensor<4xf32>
func.func @structured(%x: tensor<f32>, %row: tensor<4xf32>, %n: index, %flag: i1) -> tensor<f32> {
  %0:2 = scf.for %i = %n to %n step %n iter_args(%total = %x, %same = %row) -> (tensor<f32>, tensor<4xf32>) {
    %next = scf.if %flag -> tensor<f32> {
      %sum = linalg.map {arith.addf} ins(%total, %x : tensor<f32>, tensor<f32>) outs(%x : tensor<f32>)
      scf.yield %sum : tensor<f32>
    } else {
      %element = tensor.extract %same[%i] : tensor<4xf32>
      %set = tensor.insert %element into %total[] : tensor<f32>
      %either = arith.select %flag, %set, %x : tensor<f32>
      scf.yield %either : tensor<f32>
    }
    scf.yield %next, %same : tensor<f32>, tensor<4xf32>
  }
  return %0#0 : tensor<f32>
}

// CHECK-LABEL: func @straight
// CHECK-NEXT: linalg.exp
func.func @straight(%x: tensor<f32>) -> tensor<f32> {
  %0 = linalg.exp ins(%x : tensor<f32>) outs(%x : tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
