func.func @slices(%x: tensor<?x12xf32>, %y: tensor<9x?xf32>) -> (tensor<9x?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x12xf32>
  %column = tensor.extract_slice %x[0, 7] [%n, 1] [1, 1] : tensor<?x12xf32> to tensor<?xf32>
  %block = tensor.extract_slice %x[1, 2] [2, 3] [2, 3] : tensor<?x12xf32> to tensor<2x3xf32>
  %0 = tensor.insert_slice %column into %y[8, 0] [1, %n] [1, 1] : tensor<?xf32> into tensor<9x?xf32>
  %1 = tensor.insert_slice %block into %0[2, 0] [2, 3] [3, 2] : tensor<2x3xf32> into tensor<9x?xf32>
  %flat = tensor.collapse_shape %x [[0, 1]] : tensor<?x12xf32> into tensor<?xf32>
  %2 = tensor.concat dim(0) %column, %flat, %column : (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %1, %2 : tensor<9x?xf32>, tensor<?xf32>
}

// -----

func.func @padByPosition(%x: tensor<?x3xindex>) -> tensor<?x6xindex> {
  %rank = tensor.rank %x : tensor<?x3xindex>
  %0 = tensor.pad %x low[%rank, 1] high[0, 2] {
  ^bb0(%i: index, %j: index):
    %sum = index.add %i, %j
    tensor.yield %sum : index
  } : tensor<?x3xindex> to tensor<?x6xindex>
  return %0 : tensor<?x6xindex>
}

// -----

func.func @forall(%x: tensor<8x6xf32>, %y: tensor<8x6xf32>) -> tensor<8x6xf32> {
  %0 = scf.forall (%i, %j) = (0, 0) to (8, 6) step (4, 3) shared_outs(%out = %y) -> tensor<8x6xf32> {
    %from = tensor.extract_slice %x[%i, %j] [4, 3] [1, 1] : tensor<8x6xf32> to tensor<4x3xf32>
    %into = tensor.extract_slice %out[%i, %j] [4, 3] [1, 1] : tensor<8x6xf32> to tensor<4x3xf32>
    %sum = linalg.add ins(%from, %into : tensor<4x3xf32>, tensor<4x3xf32>) outs(%into : tensor<4x3xf32>) -> tensor<4x3xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %sum into %out[%i, %j] [4, 3] [1, 1] : tensor<4x3xf32> into tensor<8x6xf32>
    }
  }
  return %0 : tensor<8x6xf32>
}

// -----

func.func @swapInLoop(%x: tensor<?xi32>, %y: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %0:2 = scf.for %i = %c0 to %c5 step %c1 iter_args(%a = %x, %b = %y) -> (tensor<?xi32>, tensor<?xi32>) {
    %next = scf.index_switch %i -> tensor<?xi32>
    case 1 {
      scf.yield %x : tensor<?xi32>
    }
    default {
      %sum = linalg.add ins(%a, %b : tensor<?xi32>, tensor<?xi32>) outs(%a : tensor<?xi32>) -> tensor<?xi32>
      scf.yield %sum : tensor<?xi32>
    }
    scf.yield %b, %next : tensor<?xi32>, tensor<?xi32>
  }
  return %0#0, %0#1 : tensor<?xi32>, tensor<?xi32>
}

// -----

func.func @besideBuffers(%x: tensor<6xf32>, %in: memref<6xf32>, %out: memref<6xf32>) -> tensor<6xf32> {
  %y = bufferization.to_tensor %in restrict : memref<6xf32> to tensor<6xf32>
  %fresh = bufferization.alloc_tensor() copy(%x) : tensor<6xf32>
  %0 = linalg.mul ins(%x, %y : tensor<6xf32>, tensor<6xf32>) outs(%fresh : tensor<6xf32>) -> tensor<6xf32>
  bufferization.materialize_in_destination %0 in writable %out : (tensor<6xf32>, memref<6xf32>) -> ()
  %buffer = bufferization.to_buffer %0 read_only : tensor<6xf32> to memref<6xf32>
  %c2 = arith.constant 2 : index
  %element = memref.load %buffer[%c2] : memref<6xf32>
  %1 = tensor.insert %element into %x[%c2] : tensor<6xf32>
  return %1 : tensor<6xf32>
}

// -----

func.func @vectorsOfTensors(%x: tensor<?x10xf32>) -> tensor<?x10xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %filler = arith.constant 7.0 : f32
  %0 = vector.transfer_read %x[%c4, %c4], %filler : tensor<?x10xf32>, vector<2x8xf32>
  %1 = vector.transfer_write %0, %x[%c0, %c0] : vector<2x8xf32>, tensor<?x10xf32>
  return %1 : tensor<?x10xf32>
}
