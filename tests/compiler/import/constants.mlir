// RUN: kiln-opt %s --zero-fill-elided --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @constants
func.func @constants() {
  // A long literal leaves the text, and what follows it keeps its column.
  // CHECK: dense_resource<"literal#0"> : tensor<16xf32> loc("<input>":[[@LINE+2]]:8)
  // CHECK: arith.negf {{.*}} loc("<input>":[[@LINE+1]]:185)
  %0 = arith.constant dense<"0x01010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101"> : tensor<16xf32> %1 = arith.negf %0 : tensor<16xf32>
  // CHECK: dense<1> : vector<64xi8>
  %2 = arith.constant dense<"0x01010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101"> : vector<64xi8>

  // Both layouts of i1: MLIR 22 packs bits, and later versions take a byte each.
  // CHECK: dense<"0x01010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101"> : tensor<512xi1>
  %3 = arith.constant dense<"0x01010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101010101"> : tensor<512xi1>
  // CHECK: dense_resource<"literal#2"> : tensor<66xi1>
  %4 = arith.constant dense<"0x010000010000010000010000010000010000010000010000010000010000010000010000010000010000010000010000010000010000010000010000010000010000"> : tensor<66xi1>

  // Folders must see scalars and shapes.
  // CHECK: dense<[7, -2]> : tensor<2xi16>
  %5 = arith.constant dense_resource<shape> : tensor<2xi16>
  // CHECK: dense<[true, false, true]>
  %6 = arith.constant dense_resource<"odd \22name"> : tensor<3xi1>
  // CHECK: dense_resource<__elided__> : tensor<f32>
  %7 = arith.constant dense_resource<__elided__> : tensor<f32>

  // The text's own position wins over a `loc`, but not where that is a value.
  // CHECK: arith.constant {origin = loc("kept")} 1 : i32 loc("<input>":[[@LINE+1]]:8)
  %8 = arith.constant {origin = loc("kept")} 1 : i32 loc(callsite("a)b" at #caller))
  // Neither this dense<"0x is a literal, nor the next.
  // CHECK: "dense<\220xno {-# ((("
  %9 = arith.constant {text = "dense<\"0xno {-# ((("} 2 : i32
  return
}
#caller = loc("model.py":10:4)

{-#
  dialect_resources: {builtin: {shape: "0x020000000700feFF", "odd \"name": "0x01000000010001"}},
  external_resources: {mlir_reproducer: {pipeline: "any(cse)", verify_each: true}}
#-}
