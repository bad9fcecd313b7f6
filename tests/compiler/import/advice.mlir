// RUN: kiln-opt %s --split-input-file --verify-diagnostics

func.func @stablehlo(%x: tensor<4xf32>) {
  // expected-error @+2 {{kiln does not take the 'stablehlo' dialect}}
  // expected-note @+1 {{--stablehlo-legalize-to-linalg}}
  %0 = stablehlo.add %x, %x : tensor<4xf32>
}

// -----

func.func @generic(%x: tensor<4xf32>) {
  // expected-error @+2 {{kiln does not take the 'onnx' dialect}}
  // expected-note @+1 {{torch-mlir-import-onnx}}
  %0 = "onnx.Relu"(%x) : (tensor<4xf32>) -> tensor<4xf32>
}

// -----

// expected-error @+2 {{kiln does not take the 'torch' dialect}}
// expected-note @+1 {{output_type="linalg-on-tensors"}}
func.func @torch(%x: !torch.vtensor<[4],f32>) { return }

// -----

// expected-error @+2 {{kiln does not take the 'sparse_tensor' dialect}}
// expected-note @+1 {{drop the encodings}}
#csr = #sparse_tensor.encoding<{map = (i, j) -> (i : dense, j : compressed)}>

// -----

// expected-error @+2 {{kiln does not take the 'gpu' dialect}}
// expected-note @+1 {{kiln compiles for CPUs}}
gpu.module @kernels {}

// -----

// expected-error @+2 {{custom op 'func' is unknown}}
// expected-note @+1 {{today it is 'func.func'}}
func @bare() { return }

// -----

func.func @initTensor() {
  // expected-error @+2 {{'linalg.init_tensor' is unknown}}
  // expected-note @+1 {{today it is 'tensor.empty'}}
  %0 = linalg.init_tensor [4] : tensor<4xf32>
}

// -----

func.func @maxf(%x: f32) {
  // expected-error @+2 {{'arith.maxf'}}
  // expected-note @+1 {{today it is 'arith.maximumf'}}
  %0 = "arith.maxf"(%x, %x) : (f32, f32) -> f32
  return
}

// -----

func.func @standard(%x: f32) {
  // expected-error @+2 {{'addf' is unknown}}
  // expected-note @+1 {{today it is 'arith.addf'}}
  %0 = addf %x, %x : f32
}

// -----

func.func @expand(%x: tensor<4xf32>) {
  // expected-error @+2 {{expected 'output_shape'}}
  // expected-note @+1 {{the syntax of an older MLIR}}
  %0 = tensor.expand_shape %x [[0, 1]] : tensor<4xf32> into tensor<2x2xf32>
}

// -----

// expected-error @+2 {{'import' is unknown}}
// expected-note @+1 {{kiln reads MLIR}}
import torch
