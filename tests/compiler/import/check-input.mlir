// RUN: kiln-opt %s --kiln-import --split-input-file --verify-diagnostics

// expected-error @+2 {{'tensor<*xf32>' is unranked}}
// expected-note @+1 {{give it a rank}}
func.func @unranked(%x: tensor<*xf32>) { return }

// -----

// expected-error @+1 {{scalable vectors}}
func.func @scalable(%x: vector<[4]xf32>) { return }

// -----

// expected-error @+1 {{kiln does not take values of type 'f80'}}
func.func @wide(%x: tensor<4xf80>) { return }

// -----

// expected-error @+2 {{kiln does not take elements of type 'i24'}}
// expected-note @+1 {{widen them}}
func.func @odd(%x: tensor<4xi24>) { return }

// -----

// expected-error @+1 {{more than the limit of 1099511627776 elements}}
func.func @huge(%x: tensor<4294967296x4294967296x4xf32>) { return }

// -----

// expected-error @+1 {{more than the limit of 16384 elements}}
func.func @hugeVector(%x: vector<1000000xf32>) { return }

// -----

// expected-error @+1 {{rank 33 is above the limit of 32}}
func.func @deep(%x: tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) { return }

// -----

func.func @assembly() {
  // expected-error @+2 {{kiln does not take the 'llvm' dialect}}
  // expected-note @+1 {{from before its lowering to LLVM}}
  llvm.inline_asm has_side_effects "nop", "" : () -> ()
  return
}

// -----

func.func @internal() -> tensor<4xf32> {
  // expected-error @+2 {{kiln does not take the 'kiln' dialect}}
  // expected-note @+1 {{lower it}}
  %0 = kiln.data "weights" : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @print(%x: f32) {
  // expected-error @+2 {{kiln does not take 'vector.print'}}
  // expected-note @+1 {{return the value instead}}
  vector.print %x : f32
  return
}

// -----

func.func @transfer(%tag: memref<i32>, %n: index) {
  // expected-error @+2 {{kiln does not take 'memref.dma_wait'}}
  // expected-note @+1 {{use 'memref.copy'}}
  memref.dma_wait %tag[], %n : memref<i32>
  return
}

// -----

// expected-error @+2 {{global 'count' is mutable}}
// expected-note @+1 {{a call keeps no state}}
memref.global @count : memref<i32> = dense<0>

// -----

// expected-error @+2 {{global 'seed' is mutable}}
// expected-note @+1 {{a call keeps no state}}
ml_program.global private mutable @seed(dense<0> : tensor<i64>) : tensor<i64>
func.func @random() -> tensor<i64> {
  %0 = ml_program.global_load @seed : tensor<i64>
  return %0 : tensor<i64>
}

// -----

// expected-error @+1 {{global 'table' has no value}}
memref.global constant @table : memref<4xi32>

// -----

// expected-error @+1 {{is outside any function}}
%0 = memref.alloc() : memref<4xf32>
memref.dealloc %0 : memref<4xf32>

// -----

// expected-error @+2 {{the module has no public function}}
// expected-note @+1 {{becomes an entry point}}
module {
  func.func private @hidden() { return }
}
