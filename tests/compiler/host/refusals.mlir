// RUN: kiln-opt %s --kiln-import --kiln-host --split-input-file --verify-diagnostics

// expected-error @+2 {{argument 0 is not dense and row-major}}
// expected-note @+1 {{pass a memref without a layout}}
func.func @strided(%x: memref<4xf32, strided<[2]>>) { return }

// -----

// expected-error @+2 {{argument 0 has no C type}}
// expected-note @+1 {{pass numbers}}
func.func @nested(%x: memref<4xvector<4xf32>>) { return }

// -----

// expected-error @+1 {{kiln does not take memrefs as elements}}
func.func @pointers(%x: memref<4xmemref<4xf32>>) { return }

// -----

// expected-error @+1 {{must be a C identifier}}
func.func private @a.b()
func.func @caller() {
  call @a.b() : () -> ()
  return
}

// -----

// expected-error @+2 {{a result of an external function has a dynamic extent}}
// expected-note @+1 {{pass it a memref to fill}}
func.func private @make() -> tensor<?xf32>
func.func @caller() -> tensor<?xf32> {
  %0 = call @make() : () -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @layout(%value: f32, %i: index) {
  // expected-error @+1 {{kiln cannot allocate a buffer with the layout of}}
  %0 = memref.alloc(%i) : memref<?xf32, strided<[2]>>
  memref.store %value, %0[%i] : memref<?xf32, strided<[2]>>
  return
}
