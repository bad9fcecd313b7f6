func.func @convolutions(%x: tensor<1x5x5x3xf32>, %w: tensor<4x3x3x3xf32>, %d: tensor<2x2x4x2xf32>, %b: tensor<1xf32>) -> tensor<1x5x5x8xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %0 = tosa.transpose_conv2d %x, %w, %b, %zero, %zero {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x5x5x3xf32>, tensor<4x3x3x3xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x11x11x4xf32>
  %1 = tosa.depthwise_conv2d %0, %d, %b, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
      : (tensor<1x11x11x4xf32>, tensor<2x2x4x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x10x10x8xf32>
  %2 = tosa.avg_pool2d %1, %zero, %zero {acc_type = f32, kernel = array<i64: 3, 3>, pad = array<i64: 1, 0, 1, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x10x10x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x5x5x8xf32>
  return %2 : tensor<1x5x5x8xf32>
}

// -----

func.func @conv3d(%x: tensor<?x4x5x5x3xf32>, %w: tensor<6x2x3x3x3xf32>, %b: tensor<6xf32>) -> tensor<?x3x5x5x6xf32> {
  %zero = "tosa.const"() {values = dense<0.0> : tensor<1xf32>} : () -> tensor<1xf32>
  %0 = tosa.conv3d %x, %w, %b, %zero, %zero {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 0, 0, 1, 1, 1, 1>, stride = array<i64: 1, 1, 1>}
      : (tensor<?x4x5x5x3xf32>, tensor<6x2x3x3x3xf32>, tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x3x5x5x6xf32>
  return %0 : tensor<?x3x5x5x6xf32>
}

// -----

func.func @quantized(%x: tensor<1x6x6x3xi8>, %w: tensor<2x3x3x3xi8>, %b: tensor<2xi32>, %table: tensor<256xi8>) -> tensor<1x3x3x2xi8> {
  %offset = "tosa.const"() {values = dense<-3> : tensor<1xi8>} : () -> tensor<1xi8>
  %none = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %multipliers = "tosa.const"() {values = dense<[1273741824, 1999999999]> : tensor<2xi32>} : () -> tensor<2xi32>
  %shifts = "tosa.const"() {values = dense<[32, 33]> : tensor<2xi8>} : () -> tensor<2xi8>
  %0 = tosa.conv2d %x, %w, %b, %offset, %none {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 1, 1>}
      : (tensor<1x6x6x3xi8>, tensor<2x3x3x3xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x6x6x2xi32>
  %1 = tosa.rescale %0, %multipliers, %shifts, %zero, %offset {scale32 = true, rounding_mode = DOUBLE_ROUND, per_channel = true, input_unsigned = false, output_unsigned = false}
      : (tensor<1x6x6x2xi32>, tensor<2xi32>, tensor<2xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x6x6x2xi8>
  %2 = tosa.avg_pool2d %1, %offset, %offset {acc_type = i32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
      : (tensor<1x6x6x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x3x2xi8>
  %3 = tosa.table %2, %table : (tensor<1x3x3x2xi8>, tensor<256xi8>) -> tensor<1x3x3x2xi8>
  return %3 : tensor<1x3x3x2xi8>
}

// -----

func.func @resize(%x: tensor<1x4x4x2xf32>) -> (tensor<1x7x7x2xf32>, tensor<1x7x7x2xf32>) {
  %scale = tosa.const_shape {values = dense<[2, 1, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %none = tosa.const_shape {values = dense<0> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.resize %x, %scale, %none, %none {mode = BILINEAR} : (tensor<1x4x4x2xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x7x7x2xf32>
  %1 = tosa.resize %x, %scale, %none, %none {mode = NEAREST_NEIGHBOR} : (tensor<1x4x4x2xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x7x7x2xf32>
  return %0, %1 : tensor<1x7x7x2xf32>, tensor<1x7x7x2xf32>
}

// -----

func.func @fourier(%x: tensor<2x4x8xf32>, %y: tensor<2x4x8xf32>) -> (tensor<2x4x5xf32>, tensor<2x4x5xf32>) {
  %real, %imaginary = tosa.fft2d %x, %y {inverse = false} : (tensor<2x4x8xf32>, tensor<2x4x8xf32>) -> (tensor<2x4x8xf32>, tensor<2x4x8xf32>)
  %sum = tosa.add %real, %imaginary : (tensor<2x4x8xf32>, tensor<2x4x8xf32>) -> tensor<2x4x8xf32>
  %0:2 = tosa.rfft2d %sum : (tensor<2x4x8xf32>) -> (tensor<2x4x5xf32>, tensor<2x4x5xf32>)
  return %0#0, %0#1 : tensor<2x4x5xf32>, tensor<2x4x5xf32>
}

// -----

func.func @movement(%x: tensor<2x5x3xi32>) -> (tensor<2x5x3xi32>, tensor<4x3xi32>) {
  %at = "tosa.const"() {values = dense<[[4, 0], [1, 3]]> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %twice = tosa.const_shape {values = dense<[2, 1, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %0 = tosa.gather %x, %at : (tensor<2x5x3xi32>, tensor<2x2xi32>) -> tensor<2x2x3xi32>
  %1 = tosa.reverse %0 {axis = 2 : i32} : (tensor<2x2x3xi32>) -> tensor<2x2x3xi32>
  %2 = tosa.clz %1 : (tensor<2x2x3xi32>) -> tensor<2x2x3xi32>
  %3 = tosa.scatter %x, %at, %2 : (tensor<2x5x3xi32>, tensor<2x2xi32>, tensor<2x2x3xi32>) -> tensor<2x5x3xi32>
  %4 = tosa.tile %3, %twice : (tensor<2x5x3xi32>, !tosa.shape<3>) -> tensor<4x5x3xi32>
  %5 = tosa.argmax %4 {axis = 1 : i32} : (tensor<4x5x3xi32>) -> tensor<4x3xi32>
  return %3, %5 : tensor<2x5x3xi32>, tensor<4x3xi32>
}

// -----

func.func @branch(%flag: tensor<i1>, %x: tensor<?x3xf32>, %y: tensor<1x3xf32>) -> tensor<?x3xf32> {
  %0 = tosa.cond_if %flag : tensor<i1> -> tensor<?x3xf32> {
    %sum = tosa.add %x, %y : (tensor<?x3xf32>, tensor<1x3xf32>) -> tensor<?x3xf32>
    tosa.yield %sum : tensor<?x3xf32>
  } else {
    %same = tosa.identity %x : (tensor<?x3xf32>) -> tensor<?x3xf32>
    tosa.yield %same : tensor<?x3xf32>
  }
  return %0 : tensor<?x3xf32>
}
