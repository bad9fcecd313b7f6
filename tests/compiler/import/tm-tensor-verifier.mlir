// RUN: kiln-opt %s --split-input-file --verify-diagnostics

func.func @counts(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{has the wrong number of inputs or outputs}}
  %0 = tm_tensor.attention ins(%x : tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @results(%x: tensor<2xf32>, %flag: i1) {
  // expected-error @+1 {{must have one result of each output's type}}
  tm_tensor.sort dimension(0) outs(%x : tensor<2xf32>) {
    tm_tensor.yield %flag : i1
  }
  return
}

// -----

func.func @dimension(%x: tensor<2xf32>, %flag: i1) {
  // expected-error @+1 {{has no dimension 1}}
  %0 = tm_tensor.sort dimension(1) outs(%x : tensor<2xf32>) {
    tm_tensor.yield %flag : i1
  } -> tensor<2xf32>
  return
}

// -----

func.func @body(%x: tensor<2xf32>, %flag: i1) {
  // expected-error @+1 {{needs a body from ('f32', 'f32') to 'i1'}}
  %0 = tm_tensor.sort dimension(0) outs(%x : tensor<2xf32>) {
    tm_tensor.yield %flag : i1
  } -> tensor<2xf32>
  return
}

// -----

func.func @shapes(%x: tensor<2x2xf32>, %y: tensor<2x3xf32>) {
  // expected-error @+1 {{has operands whose shapes or types do not fit}}
  %0 = tm_tensor.attention ins(%x, %y, %x : tensor<2x2xf32>, tensor<2x3xf32>, tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @attribute(%x: tensor<2x2xf32>) {
  // expected-error @+1 {{has the unknown attribute "is_causal"}}
  %0 = tm_tensor.attention {is_causal} ins(%x, %x, %x : tensor<2x2xf32>, tensor<2x2xf32>, tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}
