// RUN: kiln-opt %s --kiln-lower-scalars | FileCheck %s --implicit-check-not=" index."

// CHECK-LABEL: func @sizes
// CHECK-SAME: (%[[N:.*]]: index)
// CHECK: %[[THREE:.*]] = arith.constant 3 : index
// CHECK: %[[PARTS:.*]] = arith.ceildivui %[[N]], %[[THREE]]
// CHECK: %[[BITS:.*]] = arith.constant 64 : index
// CHECK: arith.cmpi ule, %[[PARTS]], %[[BITS]]
// CHECK: arith.index_castui
// CHECK: arith.constant true
func.func @sizes(%n: index) -> (i1, i32, i1) {
  %three = index.constant 3
  %parts = index.ceildivu %n, %three
  %bits = index.sizeof
  %fits = index.cmp ule(%parts, %bits)
  %narrow = index.castu %parts : index to i32
  %true = index.bool.constant true
  return %fits, %narrow, %true : i1, i32, i1
}

// The verifier refuses any name here that `arith` lacks.
// CHECK-LABEL: func @names
func.func @names(%n: index) -> i64 {
  %0 = index.add %n, %n
  %1 = index.sub %0, %n
  %2 = index.mul %1, %n
  %3 = index.divs %2, %n
  %4 = index.divu %3, %n
  %5 = index.ceildivs %4, %n
  %6 = index.floordivs %5, %n
  %7 = index.rems %6, %n
  %8 = index.remu %7, %n
  %9 = index.maxs %8, %n
  %10 = index.maxu %9, %n
  %11 = index.mins %10, %n
  %12 = index.minu %11, %n
  %13 = index.shl %12, %n
  %14 = index.shrs %13, %n
  %15 = index.shru %14, %n
  %16 = index.and %15, %n
  %17 = index.or %16, %n
  %18 = index.xor %17, %n
  %19 = index.casts %18 : index to i64
  return %19 : i64
}

// CHECK-LABEL: func @product
// CHECK-NOT: complex.mul
// CHECK-COUNT-4: arith.mulf
// CHECK: complex.create
func.func @product(%z: complex<f32>) -> complex<f32> {
  %0 = complex.mul %z, %z : complex<f32>
  return %0 : complex<f32>
}
