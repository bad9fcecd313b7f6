func.func @loops(%x: memref<?x12xf32>, %y: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : memref<?x12xf32>
  affine.for %i = 0 to %n {
    affine.prefetch %x[%i, 0], read, locality<3>, data : memref<?x12xf32>
    %sum = affine.for %j = max affine_map<(i) -> (1, i - 2)>(%i) to min affine_map<(i) -> (12, i * 3 + 4)>(%i) step 2 iter_args(%now = %zero) -> f32 {
      %element = affine.if affine_set<(i, j) : (j - i >= 0, j mod 3 - 1 >= 0)>(%i, %j) -> f32 {
        %turned = affine.load %x[%i, (%j - 7) mod 12] : memref<?x12xf32>
        affine.yield %turned : f32
      } else {
        %half = affine.load %x[%i, %j ceildiv 2] : memref<?x12xf32>
        affine.yield %half : f32
      }
      %next = arith.addf %now, %element : f32
      affine.yield %next : f32
    }
    affine.store %sum, %y[symbol(%n) - %i - 1] : memref<?xf32>
  }
  return
}

// -----

func.func @parallel(%x: memref<6x8xf32>, %peak: memref<f32>) {
  %0 = affine.parallel (%i, %j) = (0, 0) to (6, 8) step (1, 4) reduce ("maximumf") -> f32 {
    %row = affine.vector_load %x[%i, %j] : memref<6x8xf32>, vector<4xf32>
    %squares = arith.mulf %row, %row : vector<4xf32>
    affine.vector_store %squares, %x[%i, %j] : memref<6x8xf32>, vector<4xf32>
    %first = vector.extract %row[0] : f32 from vector<4xf32>
    affine.yield %first : f32
  }
  affine.store %0, %peak[] : memref<f32>
  return
}

// -----

func.func @indices(%x: tensor<24xindex>) -> tensor<24xindex> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : tensor<24xindex>) {
  ^bb0(%given: index):
    %i = linalg.index 0 : index
    %parts:3 = affine.delinearize_index %i into (2, 3, 4) : index, index, index
    %turned = affine.linearize_index [%parts#2, %parts#0, %parts#1] by (4, 2, 3) : index
    %moved = affine.apply affine_map<(i, j) -> (i + j floordiv 4 + j mod 3)>(%turned, %given)
    %low = affine.min affine_map<(i) -> (i, 20)>(%moved)
    %high = affine.max affine_map<(i) -> (i, 2)>(%low)
    linalg.yield %high : index
  } -> tensor<24xindex>
  return %0 : tensor<24xindex>
}
