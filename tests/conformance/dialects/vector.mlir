func.func @contract(%a: memref<4x6xf32>, %b: memref<8x6xf32>, %c: memref<4x8xf32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %left = vector.transfer_read %a[%c0, %c0], %zero : memref<4x6xf32>, vector<4x6xf32>
  %right = vector.transfer_read %b[%c0, %c0], %zero {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<8x6xf32>, vector<6x8xf32>
  %start = vector.transfer_read %c[%c0, %c0], %zero {in_bounds = [true, true], permutation_map = affine_map<(i, j) -> (0, j)>} : memref<4x8xf32>, vector<4x8xf32>
  %0 = vector.contract {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
      iterator_types = ["parallel", "parallel", "reduction"]} %left, %right, %start : vector<4x6xf32>, vector<6x8xf32> into vector<4x8xf32>
  %column = vector.load %a[%c0, %c0] : memref<4x6xf32>, vector<4xf32>
  %row = vector.extract %right[2] : vector<8xf32> from vector<6x8xf32>
  %1 = vector.outerproduct %column, %row, %0 : vector<4xf32>, vector<8xf32>
  %2 = vector.fma %1, %0, %start : vector<4x8xf32>
  %3 = math.tanh %2 : vector<4x8xf32>
  vector.transfer_write %3, %c[%c0, %c0] : vector<4x8xf32>, memref<4x8xf32>
  return
}

// -----

func.func @shuffles(%x: memref<16xi32>, %y: memref<16xi32>) {
  %c0 = arith.constant 0 : index
  %all = vector.load %x[%c0] : memref<16xi32>, vector<16xi32>
  %even, %odd = vector.deinterleave %all : vector<16xi32> -> vector<8xi32>
  %mixed = vector.shuffle %even, %odd [15, 0, 3, 3, 8, 9, 1, 7] : vector<8xi32>, vector<8xi32>
  %joined = vector.interleave %mixed, %even : vector<8xi32> -> vector<16xi32>
  %square = vector.shape_cast %joined : vector<16xi32> to vector<4x4xi32>
  %turned = vector.transpose %square, [1, 0] : vector<4x4xi32> to vector<4x4xi32>
  %corner = vector.extract_strided_slice %square {offsets = [1, 2], sizes = [2, 2], strides = [1, 1]} : vector<4x4xi32> to vector<2x2xi32>
  %patched = vector.insert_strided_slice %corner, %turned {offsets = [0, 1], strides = [1, 1]} : vector<2x2xi32> into vector<4x4xi32>
  %parts:4 = vector.to_elements %corner : vector<2x2xi32>
  %row = vector.from_elements %parts#3, %parts#0, %parts#0, %parts#1 : vector<4xi32>
  %whole = vector.insert %row, %patched[3] : vector<4xi32> into vector<4x4xi32>
  %halves = vector.bitcast %whole : vector<4x4xi32> to vector<4x8xi16>
  %one = arith.constant 1 : i16
  %ones = vector.broadcast %one : i16 to vector<4x8xi16>
  %more = arith.addi %halves, %ones : vector<4x8xi16>
  %words = vector.bitcast %more : vector<4x8xi16> to vector<4x4xi32>
  %flat = vector.shape_cast %words : vector<4x4xi32> to vector<16xi32>
  vector.store %flat, %y[%c0] : memref<16xi32>, vector<16xi32>
  return
}

// -----

func.func @masks(%x: memref<?xf32>, %y: memref<32xf32>) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %c24 = arith.constant 24 : index
  %nines = arith.constant dense<9.0> : vector<8xf32>
  %zeros = arith.constant dense<0.0> : vector<8xf32>
  %n = memref.dim %x, %c0 : memref<?xf32>
  %inside = vector.create_mask %n : vector<8xi1>
  %three = vector.constant_mask [3] : vector<8xi1>
  %0 = vector.maskedload %x[%c0], %inside, %nines : memref<?xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  %positive = arith.cmpf ogt, %0, %zeros : vector<8xf32>
  vector.compressstore %y[%c0], %positive, %0 : memref<32xf32>, vector<8xi1>, vector<8xf32>
  %1 = vector.expandload %y[%c8], %positive, %nines : memref<32xf32>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  vector.maskedstore %y[%c8], %three, %1 : memref<32xf32>, vector<8xi1>, vector<8xf32>
  %steps = vector.step : vector<8xindex>
  %order = arith.constant dense<[7, 2, 4, 0, 1, 6, 5, 3]> : vector<8xi32>
  %2 = vector.gather %x[%c0] [%steps], %three, %1 : memref<?xf32>, vector<8xindex>, vector<8xi1>, vector<8xf32> into vector<8xf32>
  vector.scatter %y[%c16] [%order], %inside, %2 : memref<32xf32>, vector<8xi32>, vector<8xi1>, vector<8xf32>
  vector.mask %three { vector.transfer_write %0, %y[%c24] : vector<8xf32>, memref<32xf32> } : vector<8xi1>
  %sum = vector.mask %inside { vector.reduction <add>, %0 : vector<8xf32> into f32 } : vector<8xi1> -> f32
  memref.store %sum, %x[%c0] : memref<?xf32>
  return
}

// -----

func.func @reductions(%x: memref<3x8xi32>, %y: memref<8xi32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %start = vector.load %y[%c0] : memref<8xi32>, vector<8xi32>
  %all = vector.transfer_read %x[%c0, %c0], %zero : memref<3x8xi32>, vector<3x8xi32>
  %peaks = vector.multi_reduction <maxsi>, %all, %start [0] : vector<3x8xi32> to vector<8xi32>
  vector.store %peaks, %y[%c0] : memref<8xi32>, vector<8xi32>
  %bits = vector.reduction <xor>, %peaks : vector<8xi32> into i32
  memref.store %bits, %x[%c0, %c0] : memref<3x8xi32>
  return
}
