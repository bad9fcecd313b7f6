func.func @contract(%a: tensor<7x3x19xf32>, %b: tensor<19x9xf32>, %c: tensor<9x3x7xf32>) -> tensor<9x3x7xf32> {
  %0 = linalg.contract indexing_maps = [affine_map<(m, b, n, k) -> (m, b, k)>, affine_map<(m, b, n, k) -> (k, n)>, affine_map<(m, b, n, k) -> (n, b, m)>]
      ins(%a, %b : tensor<7x3x19xf32>, tensor<19x9xf32>) outs(%c : tensor<9x3x7xf32>) -> tensor<9x3x7xf32>
  return %0 : tensor<9x3x7xf32>
}

// -----

func.func @unsignedMatmul(%a: tensor<19x7xi8>, %b: tensor<9x19xi8>, %c: tensor<7x9xi32>) -> tensor<7x9xi32> {
  %0 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k, m)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : tensor<19x7xi8>, tensor<9x19xi8>) outs(%c : tensor<7x9xi32>) -> tensor<7x9xi32>
  return %0 : tensor<7x9xi32>
}

// -----

func.func @complexMatmul(%a: tensor<?x3xcomplex<f32>>, %b: tensor<3x?xcomplex<f32>>, %c: tensor<?x?xcomplex<f32>>) -> tensor<?x?xcomplex<f32>> {
  %0 = linalg.matmul ins(%a, %b : tensor<?x3xcomplex<f32>>, tensor<3x?xcomplex<f32>>) outs(%c : tensor<?x?xcomplex<f32>>) -> tensor<?x?xcomplex<f32>>
  return %0 : tensor<?x?xcomplex<f32>>
}

// -----

func.func @elementwise(%a: tensor<9x?xf32>, %b: tensor<9xf32>, %c: tensor<?x9xf32>) -> tensor<?x9xf32> {
  %0 = linalg.elementwise kind = #linalg.elementwise_kind<sub>
      indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>]
      ins(%a, %b : tensor<9x?xf32>, tensor<9xf32>) outs(%c : tensor<?x9xf32>) -> tensor<?x9xf32>
  return %0 : tensor<?x9xf32>
}

// -----

func.func @movement(%a: tensor<3x?xi16>, %b: tensor<3x4x?xi16>, %c: tensor<?x3x4xi16>, %d: tensor<3xi16>) -> (tensor<?x3x4xi16>, tensor<3xi16>) {
  %0 = linalg.broadcast ins(%a : tensor<3x?xi16>) outs(%b : tensor<3x4x?xi16>) dimensions = [1]
  %1 = linalg.map {arith.muli} ins(%0, %b : tensor<3x4x?xi16>, tensor<3x4x?xi16>) outs(%b : tensor<3x4x?xi16>)
  %2 = linalg.transpose ins(%1 : tensor<3x4x?xi16>) outs(%c : tensor<?x3x4xi16>) permutation = [2, 0, 1]
  %3 = linalg.reduce {arith.addi} ins(%2 : tensor<?x3x4xi16>) outs(%d : tensor<3xi16>) dimensions = [0, 2]
  return %2, %3 : tensor<?x3x4xi16>, tensor<3xi16>
}

// -----

func.func @noise(%x: tensor<4x9xf32>) -> tensor<4x9xf32> {
  %low = arith.constant -1.0 : f64
  %high = arith.constant 3.0 : f64
  %seed = arith.constant 42 : i32
  %0 = linalg.fill_rng_2d ins(%low, %high, %seed : f64, f64, i32) outs(%x : tensor<4x9xf32>) -> tensor<4x9xf32>
  return %0 : tensor<4x9xf32>
}

// -----

func.func @onBuffers(%a: memref<?x7xf32>, %b: memref<7x?xf32>, %c: memref<?x?xf32>) {
  %one = arith.constant 1.0 : f32
  linalg.fill ins(%one : f32) outs(%c : memref<?x?xf32>)
  linalg.matmul ins(%a, %b : memref<?x7xf32>, memref<7x?xf32>) outs(%c : memref<?x?xf32>)
  linalg.exp ins(%a : memref<?x7xf32>) outs(%a : memref<?x7xf32>)
  return
}

// -----

func.func @rareScalars(%a: tensor<37xi32>, %x: tensor<37xf32>) -> (tensor<37xi32>, tensor<37xf32>) {
  %0:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%a, %x : tensor<37xi32>, tensor<37xf32>) {
  ^bb0(%i: i32, %f: f32):
    %big = arith.constant 2000000000 : i32
    %sum, %carry = arith.addui_extended %i, %big : i32, i1
    %low, %high = arith.mulsi_extended %sum, %big : i32
    %lowu, %highu = arith.mului_extended %i, %big : i32
    %either = arith.select %carry, %high, %highu : i32
    %sin, %cos = math.sincos %f : f32
    %power = math.fpowi %cos, %i : f32, i32
    %z = complex.create %sin, %cos : complex<f32>
    %turned = complex.powi %z, %i : complex<f32>, i32
    %real = complex.re %turned : complex<f32>
    %result = arith.addf %power, %real : f32
    linalg.yield %either, %result : i32, f32
  } -> (tensor<37xi32>, tensor<37xf32>)
  return %0#0, %0#1 : tensor<37xi32>, tensor<37xf32>
}
